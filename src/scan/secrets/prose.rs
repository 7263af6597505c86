//! Passwords and keys in German and English sentences.

use super::name::{self, Name, PASSWORD};
use super::value::{Setting, Value, judge};
use crate::scan::finding::Level;
use crate::scan::hit::Hit;
use crate::scan::rules::Expect;
use crate::scan::text::{
    byte_at, is_plain_word, is_visible, line_around, run_end, run_start, skip_blanks, span_of,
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

/// "The password for the shop is now X", "Passwort (Admin): X", "mit dem Passwort X".
fn after(text: &str, name: &Name, expect: Expect) -> Option<(Value, Level)> {
    let start = run_end(text, name.span.end, 1, |byte| b"`\"',".contains(&byte));
    matches!(byte_at(text, start), b' ' | b'\n' | b':').then_some(())?;
    let sentence = &text[start..text.floor_char_boundary(start + MOST_BYTES)];
    // `None` while nothing but the name has been said, then the last word that leads to a value.
    let mut lead: Option<&str> = None;
    let (mut is_adjacent, mut is_on_topic) = (true, true);
    for (index, word) in sentence
        .split_ascii_whitespace()
        .take(MOST_WORDS)
        .enumerate()
    {
        let at = span_of(text, word).start;
        if text[..at].ends_with("\n\n") || word.contains('\0') {
            break;
        }
        if is_adjacent || lead.is_some() {
            let found = candidate(text, at, expect, lead, is_on_topic);
            if found.is_some() {
                return found;
            }
        }
        if word.ends_with(['.', '?', '!', ';']) {
            break;
        }
        let is_connector = word.ends_with(':') || VOCABULARY.connectors.has(word);
        if index == 0 {
            is_on_topic =
                is_connector || word.starts_with('(') || VOCABULARY.prepositions.has(word);
        }
        // A key's value looks like any id, so the sentence must be about nothing else.
        if expect != Expect::Password && (!is_on_topic || index == 7) {
            break;
        }
        if is_connector {
            lead = Some(word);
        } else if lead.is_some() && !VOCABULARY.fillers.has(word) {
            (lead, is_on_topic) = (None, lead.is_some_and(|lead| lead == "to") && is_on_topic);
        }
        is_adjacent = false;
    }
    None
}

fn candidate(
    text: &str,
    at: usize,
    expect: Expect,
    lead: Option<&str>,
    is_on_topic: bool,
) -> Option<(Value, Level)> {
    let mut value = Value::at(text, at);
    let word = &text[value.span.clone()];
    let ends_sentence = !matches!(byte_at(text, value.span.end), b' ' | b',');
    let is_stated = is_on_topic && lead.is_some_and(|lead| matches!(lead, "is" | "ist" | "lautet"));
    let is_spelt_out =
        is_stated && (value.setting == Setting::Literal || lead == Some("lautet") && ends_sentence);
    value.setting = if is_spelt_out {
        Setting::Literal
    } else {
        Setting::Bare
    };
    if !is_spelt_out && (is_plain_word(word) || is_ordinary(word)) {
        return None;
    }
    let level = value.judge(text, expect)?;
    // Off the beaten path, only what could hardly be anything but a password counts.
    (level == Level::Certain || is_on_topic && lead.is_some()).then_some((value, level))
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

/// "Login: admin / X", "Zugangsdaten für den Shop: redaktion:X".
pub fn login_pair(text: &str, at: usize) -> Option<Hit<'static>> {
    let line = &text[at..line_around(text, at, MOST_BYTES).end];
    let mut words = line.split(' ').skip(1).take(MOST_WORDS);
    words.find_map(|word| {
        let (user, password) = word.split_once(['/', ':'])?;
        let start = match (user, password) {
            ("", "") => skip_blanks(text, span_of(text, word).end),
            (_, "") | ("", _) => return None,
            _ if password.contains('/') || user.contains(['"', '=', '<']) => return None,
            _ => span_of(text, password).start,
        };
        let value = Value::at(text, start);
        let password = &text[value.span.clone()];
        let is_mixed =
            password.contains(char::is_uppercase) && password.contains(char::is_lowercase);
        let level = judge(password, Expect::Password, Setting::Bare)?;
        (level == Level::Certain && is_mixed && !is_ordinary(password))
            .then(|| PASSWORD.at(value.span, level))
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
        && word
            .split('-')
            .all(|part| is_plain_word(part) || part.len() <= 3);
    let is_figure =
        word.chars().filter(|c| c.is_alphabetic()).count() <= 2 && word.contains(['.', ':']);
    let is_measure = word.starts_with(char::is_numeric)
        && is_plain_word(word.trim_start_matches(char::is_numeric));
    let is_mention = word.starts_with(['@', '#', '(', '[', '-'])
        || word.starts_with("1Password")
        || word.contains(['<', '>']);
    let is_setting = word.trim_end_matches('=').contains('=');
    is_address || is_ticket || is_compound || is_figure || is_measure || is_mention || is_setting
}
