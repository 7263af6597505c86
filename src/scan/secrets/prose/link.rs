//! How the words between a name and a value tie the two together.
//!
//! Nouns are an open class and little words are not. So an unknown word right before a value is
//! taken for the value's own label, and only known words hand a value on.

use std::ops::Range;

use super::between::{Between, bare};
use super::passage::Candidate;
use crate::scan::text::{byte_at, line_around, run_end, segments, skip_blanks};
use crate::scan::vocabulary::VOCABULARY;

/// How many bytes a few words such as "open it with" take.
const SHORT_CLAUSE: usize = 24;

/// From the weakest to the firmest.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Link {
    /// The value is said to be something else: "request id X", "passwords like X".
    Foreign,
    /// It is close by, on another line or among words about something else.
    Loose,
    /// It is in the same line, and nothing else claims it.
    Near,
    /// It is offered with no label of its own: "open it with X", "the password from Tom, X".
    Handed,
    /// A colon, an "is" or a line of its own presents it, after a detour.
    Announced,
    /// "The password for the shop is now X", "mit dem Passwort X".
    Stated,
}

impl Link {
    /// The link to a value that follows its name.
    pub fn forward(text: &str, name: Range<usize>, candidate: &Candidate) -> Self {
        let between = Between::new(&text[name.end..candidate.at]);
        let Between { lead, gap, clause } = between;
        if gap.contains('\n') && !lead.contains('\n') && is_alone(text, candidate) {
            return below(&text[line_around(text, name.start, 160)], between);
        }
        if lead.contains("\n\n") || gap.contains("\n\n") || lead.matches('\n').count() > 2 {
            return Self::Foreign;
        }
        let mut words = clause.split_ascii_whitespace();
        let link = match words.rfind(|word| !VOCABULARY.fillers.has(word)) {
            Some(last) => {
                let joint = Joint::of(last, between, || speaks_of_change(text, name.start));
                through(joint, last, between)
            }
            None if between.has_line_break() || lead.ends_with('{') => Self::Loose,
            None if between.is_one_clause() => Self::Stated,
            None if lead.ends_with('.') => Self::Near,
            None => Self::Handed,
        };
        match link {
            // The name's record has ended.
            _ if link > Self::Loose && lead.contains('}') => Self::Loose,
            // Quotes set a value apart as a handing word does.
            Self::Near if candidate.is_quoted() => Self::Handed,
            _ => link,
        }
    }

    /// The link to a value that comes first: "use X as the password", "enter X in the PIN field".
    pub fn backward(text: &str, candidate: &Candidate, name_start: usize) -> Self {
        let between = &text[candidate.value.span.end..name_start];
        let lead = &text[line_around(text, candidate.at, 40).start..candidate.at];
        let label = segments(lead).last().unwrap_or_default();
        let is_claimed = is_label(label) || VOCABULARY.prepositions.has(label);
        let is_in_record = ["=", ",", "\":"]
            .iter()
            .any(|sign| lead.trim_end().ends_with(sign));
        let mut words = segments(between);
        if between.contains(". ") || is_label(label) {
            Self::Foreign
        } else if matches!(words.next(), Some("as" | "als" | "is" | "ist")) && words.count() <= 3 {
            Self::Announced
        } else if label == "value"
            || !is_claimed && segments(lead).any(|word| VOCABULARY.input_verbs.has(word))
        {
            Self::Handed
        } else if candidate.is_quoted() && !is_claimed && !is_in_record {
            Self::Near
        } else {
            Self::Loose
        }
    }
}

/// What the last word before a value does.
#[derive(Clone, Copy, PartialEq)]
enum Joint {
    /// "is", a colon or an arrow.
    Presents,
    /// The "to" of "changed to".
    Changes,
    /// A comma, a bracket, or a word such as "with".
    Hands,
    /// "id", "for" or "like": the value is something else.
    Claims,
    /// `class=`, "(safe:" or the bar of a table: the value has a label of its own.
    Labels,
    None,
}

impl Joint {
    fn of(last: &str, between: Between, speaks_of_change: impl Fn() -> bool) -> Self {
        let label = segments(last).last().unwrap_or_default();
        let is_direction =
            matches!(bare(last), "to" | "auf" | "zu") || matches!(between.lead, " from" | " von");
        let opens_aside = last.starts_with('(')
            && !last.contains([')', ','])
            && !VOCABULARY.handing_words.has(label);
        let is_noun = !label.is_empty() && !VOCABULARY.is_little_word(label);
        let is_recipient = matches!(last, "by:" | "to:" | "an:" | "von:" | "durch:");
        if is_direction && speaks_of_change() {
            Self::Changes
        } else if between.clause.contains(" WHERE ") || between.clause.ends_with("such as") {
            Self::Claims
        } else if (last.ends_with('=') || opens_aside) && is_noun || is_recipient {
            if is_label(label) {
                Self::Claims
            } else {
                Self::Labels
            }
        } else if last.ends_with([':', '=']) || VOCABULARY.connectors.has(last) {
            Self::Presents
        } else if last.ends_with(',')
            || between.gap.contains(['(', '['])
            || between.ends_in_enumeration()
        {
            Self::Hands
        } else if is_label(label) && !VOCABULARY.handing_words.has(label)
            || VOCABULARY.comparisons.has(bare(last))
        {
            Self::Claims
        } else if VOCABULARY.prepositions.has(last) {
            if is_direction {
                Self::Labels
            } else {
                Self::Claims
            }
        } else if last.ends_with('|') {
            Self::Labels
        } else if label.is_empty() || VOCABULARY.handing_words.has(label) {
            Self::Hands
        } else {
            Self::None
        }
    }
}

/// The link to a value in running text, given the last word before it.
fn through(joint: Joint, last: &str, between: Between) -> Link {
    let is_astray = between.is_about_topic() || between.has_line_break();
    match joint {
        Joint::Claims => Link::Foreign,
        Joint::Labels => Link::Loose,
        Joint::Presents | Joint::Changes => presented(joint, last, between),
        Joint::Hands | Joint::None if is_astray => Link::Loose,
        // Only the quote that closes the name.
        Joint::Hands if matches!(between.lead, "\"" | "'" | "`") => Link::Stated,
        Joint::Hands | Joint::None if between.names_other() && !last.ends_with(',') => Link::Loose,
        Joint::Hands if between.is_one_clause() || between.clause.len() <= SHORT_CLAUSE => {
            Link::Handed
        }
        Joint::Hands | Joint::None if between.ends_in_noun() => Link::Loose,
        Joint::Hands | Joint::None => Link::Near,
    }
}

/// The link to a value after an "is" or a colon, which depends on what the clause is about.
fn presented(joint: Joint, last: &str, between: Between) -> Link {
    let is_about_name = between.is_one_clause() && !between.is_about_topic();
    let is_only_statement =
        joint == Joint::Changes || !between.says_more() || between.clause.contains(" lautet");
    // "The new one is", "it's now".
    let has_no_noun = || segments(between.clause).all(|word| VOCABULARY.is_little_word(word));
    if is_about_name && between.has_name_as_subject() && is_only_statement {
        Link::Stated
    } else if segments(last).last().is_some_and(is_label) {
        // The noun that ends a long clause is less of a label: "it was pasted in the ticket: X".
        if between.clause.len() > SHORT_CLAUSE {
            Link::Loose
        } else {
            Link::Foreign
        }
    } else if is_about_name && !between.names_other()
        || !between.is_one_clause()
            && (has_no_noun() || between.is_aside() && !between.is_about_topic())
    {
        Link::Announced
    } else {
        Link::Loose
    }
}

/// The link to a value that stands alone below the name's line.
fn below(line: &str, between: Between) -> Link {
    let Between { lead, gap, .. } = between;
    if let Some((_, command)) = line.split_once("$ ") {
        let prints_other =
            command.contains("sum") || command.contains("--query") && !command.contains("value ");
        return match segments(command).any(|word| VOCABULARY.printing_commands.has(word)) {
            _ if prints_other => Link::Loose,
            true => Link::Announced,
            false => Link::Near,
        };
    }
    let is_code = lead.starts_with('(') || lead.ends_with([',', ';', '{']);
    let is_new_paragraph = gap.contains("\n\n") && !lead.ends_with(':');
    match lead {
        "" | ":" => Link::Stated,
        _ if is_code || is_new_paragraph || between.is_about_topic() || between.names_other() => {
            Link::Loose
        }
        _ => Link::Announced,
    }
}

/// Whether a word says that the value after it is no secret.
pub fn is_label(word: &str) -> bool {
    VOCABULARY.id_nouns.has(word)
        || VOCABULARY.descriptive_suffixes.has(word)
        || VOCABULARY.comparisons.has(word)
}

/// Whether only a "new:" or an arrow stands between two values.
pub fn is_succession(between: &str) -> bool {
    between.len() <= 24
        && between.contains(|c: char| c.is_alphabetic() || ">→|".contains(c))
        && !between.contains(['.', '(', '\n'])
        && segments(between).all(|word| VOCABULARY.is_little_word(word))
}

fn speaks_of_change(text: &str, at: usize) -> bool {
    let line = &text[line_around(text, at, 120)];
    segments(line).any(|word| VOCABULARY.change_verbs.has(word)) && !line.contains(" nicht ")
}

/// Whether a value has its line to itself.
fn is_alone(text: &str, candidate: &Candidate) -> bool {
    let closed = run_end(text, candidate.value.span.end, 3, |byte| {
        b"\"'`*.".contains(&byte)
    });
    matches!(byte_at(text, skip_blanks(text, closed)), 0 | b'\n' | b'\r')
}
