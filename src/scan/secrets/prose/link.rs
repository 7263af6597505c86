//! How the words between a name and a value tie the two together.
//!
//! Nouns are an open class and little words are not. So an unknown word right before a value is
//! taken for the value's own label, and only known words hand a value on.

use std::ops::Range;

use super::passage::Candidate;
use crate::scan::text::{byte_at, line_around, run_end, segments, skip_blanks};
use crate::scan::vocabulary::VOCABULARY;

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
            return between.link_to_line_below(command(text, name.start));
        }
        if lead.contains("\n\n") || gap.contains("\n\n") || lead.matches('\n').count() > 2 {
            return Self::Foreign;
        }
        let mut words = clause.split_ascii_whitespace();
        let link = match words.rfind(|word| !VOCABULARY.fillers.has(word)) {
            Some(last) => between.link_through(last, || speaks_of_change(text, name.start)),
            None if gap.contains('\n') || lead.contains('\n') => Self::Loose,
            None if clause.len() == lead.len() => Self::Stated,
            None if lead.ends_with('.') => Self::Near,
            None => Self::Handed,
        };
        // Quotes set a value apart as a handing word does.
        if link == Self::Near && candidate.is_quoted() {
            Self::Handed
        } else {
            link
        }
    }

    /// The link to a value that comes first: "use X as the password", "enter X in the PIN field".
    pub fn backward(text: &str, candidate: &Candidate, name_start: usize) -> Self {
        let between = &text[candidate.value.span.end..name_start];
        let lead = &text[line_around(text, candidate.at, 40).start..candidate.at];
        let label = segments(lead).last().unwrap_or_default();
        let is_claimed = is_label(label) || VOCABULARY.prepositions.has(label);
        let mut words = segments(between);
        if between.contains(". ") || is_label(label) {
            Self::Foreign
        } else if matches!(words.next(), Some("as" | "als" | "is" | "ist")) && words.count() <= 3 {
            Self::Announced
        } else if label == "value"
            || !is_claimed && segments(lead).any(|word| VOCABULARY.input_verbs.has(word))
        {
            Self::Handed
        } else if candidate.is_quoted()
            && !is_claimed
            && !lead.trim_end().ends_with(['=', ','])
            && !lead.trim_end().ends_with("\":")
        {
            Self::Near
        } else {
            Self::Loose
        }
    }
}

/// The text from a name to a value.
#[derive(Clone, Copy)]
struct Between<'t> {
    lead: &'t str,
    /// The white space and brackets after the lead.
    gap: &'t str,
    /// The last clause of the lead.
    clause: &'t str,
}

impl<'t> Between<'t> {
    fn new(text: &'t str) -> Self {
        // A quote's `>` belongs to the line break before it.
        let lead = text
            .strip_suffix("\n>")
            .or_else(|| text.strip_suffix("\n> "))
            .unwrap_or(text)
            .trim_end_matches(|c: char| c.is_whitespace() || "`*([".contains(c));
        Self {
            lead,
            gap: &text[lead.len()..],
            clause: last_clause(lead),
        }
    }

    /// Whether the name is the first half of a compound, as in "password policy" or "key id".
    fn is_about_topic(self) -> bool {
        match self.lead.trim_start_matches('"').as_bytes() {
            // "The token's audience", `passwords.txt`.
            [b'\'', b's', b' ', ..] => {
                !segments(self.lead).all(|word| VOCABULARY.is_little_word(word))
            }
            [b'.', b'a'..=b'z', ..] => true,
            [b' ', next, ..] if next.is_ascii_alphabetic() => {
                let next = segments(self.lead).next().unwrap_or_default();
                let is_topic =
                    VOCABULARY.descriptive_suffixes.has(next) || VOCABULARY.topics.has(next);
                is_topic && !VOCABULARY.containers.has(next) && !self.lead.starts_with(" reset to")
            }
            _ => false,
        }
    }

    fn names_other(self) -> bool {
        segments(self.clause).any(|word| VOCABULARY.id_nouns.has(word))
    }

    /// Whether the clause adds to the name, as in "the token, valid for a year: X".
    fn is_aside(self) -> bool {
        let before = &self.lead[..self.lead.len() - self.clause.len()];
        let is_worded = self.clause.trim().split(' ').count() > 1 && self.clause.ends_with(':');
        is_worded
            && before.ends_with(',')
            && !before.contains(['\n', ':', '='])
            && !self.names_other()
    }

    /// Whether the clause ends as "for widget" does, so that the value says which widget.
    fn ends_in_noun(self) -> bool {
        self.clause
            .split(' ')
            .nth_back(1)
            .is_some_and(|word| VOCABULARY.prepositions.has(word))
    }

    /// The link to a value that stands alone below the name's line, which may be a command.
    fn link_to_line_below(self, command: Option<&str>) -> Link {
        let prints = |command| segments(command).any(|word| VOCABULARY.printing_commands.has(word));
        let is_code = self.lead.starts_with('(') || self.lead.ends_with([',', ';', '{']);
        let is_new_paragraph = self.gap.contains("\n\n") && !self.lead.ends_with(':');
        match command {
            Some(command) if command.contains("sum") || command.contains("--query") => Link::Loose,
            Some(command) if prints(command) => Link::Announced,
            Some(_) => Link::Near,
            None if matches!(self.lead, "" | ":") => Link::Stated,
            None if is_code || is_new_paragraph || self.is_about_topic() || self.names_other() => {
                Link::Loose
            }
            None => Link::Announced,
        }
    }

    /// The link that the last word before the value makes.
    fn link_through(self, last: &str, speaks_of_change: impl Fn() -> bool) -> Link {
        let label = segments(last).last().unwrap_or_default();
        let is_same_clause = self.clause.len() == self.lead.len();
        let is_change = (matches!(bare(last), "to" | "auf" | "zu")
            || matches!(self.lead, " from" | " von"))
            && speaks_of_change();
        // In `class="…"` and "(safe: …)", the value has a label of its own.
        let has_own_label = (last.ends_with('=')
            || last.starts_with('(')
                && !last.contains([')', ','])
                && !VOCABULARY.handing_words.has(label))
            && !label.is_empty()
            && !VOCABULARY.is_little_word(label);
        let is_presented = is_change
            || last.ends_with([':', '=']) && !has_own_label
            || VOCABULARY.connectors.has(last);
        // "User and password: guest and X".
        let is_second = matches!(last, "and" | "und")
            && self
                .clause
                .split(' ')
                .nth_back(2)
                .is_some_and(|word| word.ends_with(':') || VOCABULARY.connectors.has(word));
        let is_handed = is_second || last.ends_with(',') || self.gap.contains(['(', '[']);
        let is_on_topic = !self.is_about_topic()
            && (is_change || !matches!(last, "by:" | "to:" | "an:" | "von:" | "durch:"));

        if self.clause.contains(" WHERE ") || self.clause.ends_with("such as") {
            Link::Foreign
        } else if is_presented
            && is_same_clause
            && is_on_topic
            && stays_on_topic(self.clause, is_change)
        {
            Link::Stated
        } else if !is_handed && (is_label(label) || VOCABULARY.comparisons.has(bare(last))) {
            Link::Foreign
        } else if is_presented {
            let is_of_name = match is_same_clause {
                true => is_on_topic && !self.names_other(),
                false => {
                    segments(self.clause).all(|word| VOCABULARY.is_little_word(word))
                        || is_on_topic && self.is_aside()
                }
            };
            if is_of_name {
                Link::Announced
            } else {
                Link::Loose
            }
        } else if !is_handed
            && VOCABULARY.prepositions.has(last)
            && !matches!(last, "to" | "auf" | "zu" | "from" | "von")
        {
            Link::Foreign
        } else if !is_on_topic
            || has_own_label
            || last.ends_with('|')
            || self.gap.contains('\n')
            || self.lead.contains('\n')
        {
            Link::Loose
        } else if matches!(self.lead, "\"" | "'" | "`") {
            Link::Stated
        } else if self.names_other() && !last.ends_with(',') || VOCABULARY.prepositions.has(last) {
            Link::Loose
        } else if (is_handed || label.is_empty() || VOCABULARY.handing_words.has(label))
            && (is_same_clause || self.clause.len() <= 24)
        {
            Link::Handed
        } else if self.ends_in_noun() {
            Link::Loose
        } else {
            Link::Near
        }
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
        && between.contains(|c: char| c.is_alphabetic() || ">→".contains(c))
        && !between.contains(['.', '('])
        && segments(between).all(|word| VOCABULARY.is_little_word(word))
}

fn bare(word: &str) -> &str {
    word.trim_matches(|c: char| !c.is_alphanumeric())
}

/// What follows the last full stop, comma or line break.
fn last_clause(lead: &str) -> &str {
    let bytes = lead.as_bytes();
    let mut depth = 0;
    let is_break = |&at: &usize| {
        depth += i32::from(bytes[at] == b')') - i32::from(bytes[at] == b'(');
        let ends_clause = matches!(bytes[at], b'.' | b',' | b';' | b'!' | b'?' | b'|')
            && byte_at(lead, at + 1) == b' ';
        matches!(bytes[at], b'\n' | b'{')
            || depth <= 0 && (ends_clause || bytes[at] == b',' && byte_at(lead, at + 1) == b'"')
    };
    (0..bytes.len())
        .rev()
        .find(is_break)
        .map_or(lead, |at| &lead[at + 1..])
}

/// Whether the name is still the subject at the end of a clause: it is followed by at most a
/// phrase such as "for the shop", and nothing else has been said about it.
fn stays_on_topic(clause: &str, is_change: bool) -> bool {
    let mut words = clause
        .split_ascii_whitespace()
        .map(|word| word.trim_start_matches(['"', '\'', '’', '`']));
    let opens_well = words
        .clone()
        .find(|word| !word.is_empty())
        .is_none_or(|word| {
            let is_conjunction = matches!(word, "and" | "und" | "but" | "aber");
            !word.starts_with(char::is_alphabetic)
                || !is_conjunction && VOCABULARY.is_little_word(bare(word))
        });
    let is_verb =
        |word: &&str| word.ends_with(':') || *word != "-" && VOCABULARY.connectors.has(word);
    let says_more = words.find(is_verb).is_some()
        && words
            .any(|word| !VOCABULARY.fillers.has(bare(word)) && !VOCABULARY.connectors.has(word));
    opens_well && (!says_more || is_change || clause.contains(" lautet"))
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

/// What follows the prompt, if the line is a command.
fn command(text: &str, at: usize) -> Option<&str> {
    let (_, command) = text[line_around(text, at, 160)].split_once("$ ")?;
    Some(command)
}
