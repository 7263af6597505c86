//! Passwords and keys in German and English sentences.

use super::name::{self, Name, PASSWORD};
use super::value::{Setting, Value, is_unmistakable, judge};
use crate::scan::finding::Level;
use crate::scan::hit::Hit;
use crate::scan::rules::Expect;
use crate::scan::text::{
    byte_at, is_plain_word, is_visible, is_word, line_around, run_start, segments, span_of,
};
use crate::scan::vocabulary::VOCABULARY;

/// Words that announce a user name and a password together.
pub const LOGIN_ANCHORS: &[&str] = &[
    "login",
    "log in",
    "sign in",
    "zugang",
    "credentials",
    "creds",
    "anmeld",
    "einloggen",
];

/// How far from its name a value may stand.
const MOST_WORDS: usize = 12;
const MOST_BYTES: usize = 160;

/// The value that a sentence gives for "the password" or "the API key".
pub fn value(text: &str, name: &Name, expect: Expect) -> Option<Hit<'static>> {
    let (value, level) = after(text, name, expect).or_else(|| before(text, name, expect))?;
    Some(name::hit(expect, value.span, level))
}

/// How a sentence has led from the name up to a word.
#[derive(Clone, Copy, PartialEq)]
enum Lead<'t> {
    /// The word follows the name at once: "mit dem Passwort X".
    Adjacent,
    /// "The password for the shop is now X", with the word that connects the two.
    Stated(&'t str),
    /// A colon or an "is" after the sentence has turned to something else.
    Loose,
    None,
}

/// The first word after the name that is a secret, given how the sentence leads to it.
fn after(text: &str, name: &Name, expect: Expect) -> Option<(Value, Level)> {
    let closers = ["'s", "’s", "`", "\"", "'", ","];
    let closer = closers
        .into_iter()
        .find(|closer| text[name.span.end..].starts_with(closer));
    let start = name.span.end + closer.map_or(0, str::len);
    matches!(byte_at(text, start), b' ' | b'\n' | b':').then_some(())?;
    let ahead = &text[start..text.floor_char_boundary(start + MOST_BYTES)];
    let speaks_of_change = || {
        let around =
            &text[text.ceil_char_boundary(name.span.start.saturating_sub(40))..start + ahead.len()];
        segments(around).any(|word| VOCABULARY.change_verbs.has(word))
    };
    let (mut lead, mut is_on_topic) = (Lead::Adjacent, true);
    for (index, word) in ahead.split_ascii_whitespace().take(MOST_WORDS).enumerate() {
        let at = span_of(text, word).start;
        if text[..at].ends_with("\n\n") || word.contains('\0') {
            break;
        }
        if let Some(found) = candidate(text, at, word, name, expect, lead) {
            return Some(found);
        }
        // "The key id is …" and "the password hash is …" give no secret away.
        let is_descriptive = VOCABULARY
            .descriptive_suffixes
            .has(word.trim_end_matches(':'));
        if word.ends_with(['.', '!', ';']) || is_descriptive {
            break;
        }
        let is_change =
            matches!(word, "to" | "auf" | "zu") && speaks_of_change() && !ahead.contains(" nicht ");
        let is_connector = is_change || word == ":" || VOCABULARY.connectors.has(word);
        if index == 0 {
            is_on_topic =
                is_connector || word.starts_with('(') || VOCABULARY.prepositions.has(word);
        }
        lead = match lead {
            _ if is_change || word == "lautet" => Lead::Stated(word),
            _ if is_connector || word.ends_with(':') => {
                if is_on_topic {
                    Lead::Stated(word)
                } else {
                    Lead::Loose
                }
            }
            Lead::Stated(_) | Lead::Loose if VOCABULARY.fillers.has(word) => lead,
            Lead::Stated(_) => {
                is_on_topic = false;
                Lead::None
            }
            Lead::Adjacent | Lead::Loose | Lead::None => Lead::None,
        };
    }
    None
}

fn candidate(
    text: &str,
    at: usize,
    word: &str,
    name: &Name,
    expect: Expect,
    lead: Lead,
) -> Option<(Value, Level)> {
    let is_spelt_out = lead == Lead::Stated("lautet");
    if word.len() < 6 || is_plain_word(word) && !is_spelt_out {
        return None;
    }
    let mut value = Value::at(text, at);
    let word = &text[value.span.clone()];
    // Only quotes or the end of the sentence show that a mere word is the password itself.
    let is_literal = match value.setting {
        Setting::Literal => is_spelt_out || matches!(lead, Lead::Stated("is" | "ist")),
        Setting::Bare => is_spelt_out && !matches!(byte_at(text, value.span.end), b' ' | b','),
    };
    value.setting = if is_literal {
        Setting::Literal
    } else {
        Setting::Bare
    };
    if !is_literal && (is_plain_word(word) || is_ordinary(word)) {
        return None;
    }
    let level = match (lead, expect) {
        (Lead::Stated(_), _) | (Lead::Adjacent, Expect::Token) => value.judge(text, expect)?,
        (Lead::Adjacent, _) if name.is_plain_password() => value.judge(text, expect)?,
        _ if !is_unmistakable(word) => return None,
        (Lead::Adjacent, _) => value.judge(text, expect)?,
        (Lead::Loose, _) if name.is_plain_password() => value.judge(text, expect)?,
        (Lead::Loose, _) => value.judge(text, expect).and(Some(Level::Doubtful))?,
        (Lead::None, _) if name.is_plain_password() => {
            value.judge(text, expect).and(Some(Level::Doubtful))?
        }
        (Lead::None, _) => return None,
    };
    Some((value, level))
}

/// "Use X as the password", "X ist das neue Passwort".
fn before(text: &str, name: &Name, expect: Expect) -> Option<(Value, Level)> {
    const LINKS: [&str; 4] = ["as", "als", "is", "ist"];
    const ARTICLES: [&str; 12] = [
        "the", "your", "our", "a", "new", "das", "der", "dein", "neue", "neues", "admin", "API",
    ];
    let lead =
        &text[text.ceil_char_boundary(name.span.start.saturating_sub(MOST_BYTES))..name.span.start];
    let mut words = lead
        .rsplit(' ')
        .skip(1)
        .skip_while(|word| ARTICLES.contains(word));
    words.next().filter(|link| LINKS.contains(link))?;
    let end = span_of(text, words.next()?).end;
    let value = Value::at(text, run_start(text, end, MOST_BYTES, is_visible));
    let word = &text[value.span.clone()];
    let level = judge(word, expect, Setting::Bare)
        .filter(|&level| level == Level::Certain && !is_ordinary(word))?;
    Some((value, level))
}

/// "Zugangsdaten für den Shop: redaktion / X", "log in as admin with X".
pub fn login_pair(text: &str, at: usize) -> Option<Hit<'static>> {
    let line = line_around(text, at, MOST_BYTES);
    // German puts the verb last.
    let is_verb = text[at..].starts_with("einloggen") || text[at..].starts_with("anmelden");
    let sentence = &text[if is_verb { line.start } else { at }..line.end];
    let (mut is_announced, mut previous) = (false, "");
    sentence.split(' ').take(2 * MOST_WORDS).find_map(|word| {
        let password = match word.split_once(['/', ':']) {
            _ if matches!(previous, "/" | "with" | "mit") => Some(word),
            Some((user, password)) if user.bytes().all(is_word) && !previous.is_empty() => {
                Some(password)
            }
            _ => None,
        };
        let announces =
            |word: &str| word.ends_with(':') || matches!(word, "are" | "sind" | "lauten");
        let is_slot = announces(previous) || is_announced && previous == "/";
        (is_announced, previous) = (is_announced || announces(word), word);

        let value = Value::at(
            text,
            span_of(text, password.filter(|password| password.len() >= 8)?).start,
        );
        let password = &text[value.span.clone()];
        let is_likely = (is_slot || is_unmistakable(password))
            && !password.contains('/')
            && !is_ordinary(password);
        let level = is_likely.then(|| judge(password, Expect::Password, Setting::Bare))??;
        (level == Level::Certain).then(|| PASSWORD.at(value.span, level))
    })
}

/// Whether a word that mixes letters with digits or signs is of a sort that sentences are full
/// of: an address, a ticket, a time, a version, or a compound such as `256-Bit-Schlüssel`.
pub fn is_ordinary(word: &str) -> bool {
    let is_number = |part: &str| !part.is_empty() && part.bytes().all(|byte| byte.is_ascii_digit());
    let is_address = word
        .split_once('@')
        .is_some_and(|(_, host)| host.contains('.') && !host.ends_with(char::is_numeric));
    let is_ticket = word.split_once('-').is_some_and(|(project, number)| {
        project.chars().all(char::is_uppercase) && number.split('-').all(is_number)
    });
    let is_compound = word.contains('-')
        && !word.ends_with(|c: char| !c.is_alphabetic())
        && word
            .split('-')
            .all(|part| is_plain_word(part) || part.len() <= 3);
    let is_figure =
        word.chars().filter(|c| c.is_alphabetic()).count() <= 2 && word.contains(['.', ':']);
    let is_measure = word.starts_with(char::is_numeric)
        && is_plain_word(word.trim_start_matches(char::is_numeric));
    let is_mention = word.ends_with("'s")
        || word.starts_with(['@', '#', '(', '[', '-'])
        || word.starts_with("1Password")
        || word.contains(['<', '>']);
    let is_setting = word.trim_end_matches('=').contains('=');
    is_address || is_ticket || is_compound || is_figure || is_measure || is_mention || is_setting
}
