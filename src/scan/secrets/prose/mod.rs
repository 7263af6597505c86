//! Passwords and keys near their name: in German and English sentences, and in any notation that
//! has no reader of its own.
//!
//! Words that stand out are picked first, since most passages have none. Each is then weighed:
//! the weaker its link to the name, the more its shape must say.

mod link;
mod login;
mod passage;

use self::link::Link;
pub use self::login::{LOGIN_ANCHORS, login_pair};
use self::passage::Candidate;
use super::name::{self, Name};
use super::value::{Setting, Shape, Value, is_ordinary};
use crate::scan::finding::Level;
use crate::scan::hit::Hit;
use crate::scan::randomness::is_wordy;
use crate::scan::rules::Expect;
use crate::scan::text::{byte_at, byte_before, is_plain_word, line_around, segments, span_of};
use crate::scan::vocabulary::VOCABULARY;

/// The value that a passage gives for "the password" or "the API key". An old and a new value
/// side by side are one hit.
pub fn value(text: &str, name: &Name, expect: Expect) -> Option<Hit<'static>> {
    // Code is full of keys, and only a sentence says anything about one.
    if expect == Expect::TokenOrId && !name.is_in_sentence(text) {
        return None;
    }
    let forward = |candidate: &Candidate| Link::forward(text, name.span.clone(), candidate);
    let backward = |candidate: &Candidate| Link::backward(text, candidate, name.span.start);
    let after = passage::after(text, name.span.end)
        .find_map(|candidate| weigh(text, name, expect, candidate, forward));
    let Some(mut hit) = after else {
        (expect != Expect::TokenOrId).then_some(())?;
        return passage::before(text, name.span.start)
            .find_map(|candidate| weigh(text, name, expect, candidate, backward))
            .or_else(|| spaced_passphrase(text, name));
    };
    let successor = passage::after(text, hit.span.end).next().filter(|next| {
        link::is_succession(&text[hit.span.end..next.at]) && next.value.shape(text).is_some()
    });
    hit.span.end = successor.map_or(hit.span.end, |next| next.value.span.end);
    Some(hit)
}

fn weigh(
    text: &str,
    name: &Name,
    expect: Expect,
    candidate: Candidate,
    link: impl Fn(&Candidate) -> Link,
) -> Option<Hit<'static>> {
    // A token is long, which rules out most candidates at no cost.
    (expect == Expect::Password || candidate.value.span.len() >= 10).then_some(())?;
    let shape = candidate.value.shape(text);
    if shape.is_none() && expect != Expect::Password {
        return None;
    }
    let link = match is_next_word(text, name, &candidate)
        && may_name_it(text, name, expect, &candidate, shape)
    {
        true => Link::Loose,
        false => link(&candidate),
    };
    let mut value = candidate.value;
    let expect = name.sharpen(text, expect);
    let level = match shape {
        Some(shape) if suffices(shape, link, name, expect) => {
            let word = &text[value.span.clone()];
            let is_id = match shape {
                Shape::Id => {
                    speaks_of_ids(text, name, word)
                        && (link != Link::Stated
                            || !name.is_unambiguous()
                            || byte_before(text, value.span.start) == b'(')
                }
                Shape::Token if expect == Expect::TokenOrId => {
                    segments(&text[name.span.start.min(value.span.start)..value.span.start])
                        .any(link::is_label)
                }
                Shape::Token => {
                    link < Link::Announced
                        && (has_type_prefix(word) || expect != Expect::Password && word.len() < 20)
                }
                Shape::Password | Shape::Numbered | Shape::Passphrase => false,
            };
            value.judge(text, expect).filter(|_| !is_id)?
        }
        None if link == Link::Stated => weak(text, name, expect, &mut value)?,
        _ => return None,
    };
    Some(name::hit(expect, value.span, level))
}

fn is_next_word(text: &str, name: &Name, candidate: &Candidate) -> bool {
    (name.span.end..name.span.end + 3).contains(&candidate.at)
        && !b":\n".contains(&byte_at(text, name.span.end))
}

/// Whether the word right after a name may say which one is meant, as in `secret "Shop2027"`, or
/// be the argument after `$PASSWORD`.
fn may_name_it(
    text: &str,
    name: &Name,
    expect: Expect,
    candidate: &Candidate,
    shape: Option<Shape>,
) -> bool {
    let is_stored_by_name = name.word.eq_ignore_ascii_case("secret") || name.word == "passwd";
    match shape {
        _ if name.sign == b'$' => true,
        Some(Shape::Numbered) => expect != Expect::Password || is_stored_by_name,
        Some(Shape::Id) => {
            !name.is_unambiguous() && text[candidate.value.span.clone()].contains('-')
        }
        Some(Shape::Password | Shape::Token | Shape::Passphrase) | None => false,
    }
}

/// Whether a value of this shape is the named secret, when it is linked to the name like this.
fn suffices(shape: Shape, link: Link, name: &Name, expect: Expect) -> bool {
    // "Secret", "pass" and "auth" have other uses, so they need a firmer link.
    let needed = match (shape, expect, name.is_unambiguous()) {
        (Shape::Password, Expect::Password, _) | (Shape::Password, Expect::Token, true) => {
            Link::Loose
        }
        (Shape::Token, Expect::Password | Expect::Token, true) => Link::Near,
        (Shape::Password | Shape::Token, Expect::Password | Expect::Token, _)
        | (Shape::Numbered | Shape::Passphrase, Expect::Password, true)
        | (Shape::Id, _, true) => Link::Handed,
        (Shape::Password | Shape::Token, Expect::TokenOrId, _) => Link::Announced,
        (Shape::Passphrase, _, _) => return false,
        (Shape::Numbered | Shape::Id, _, _) => Link::Stated,
    };
    link >= needed
}

/// `usr_…` and `req_…`: an API's ids say what they are the id of.
fn has_type_prefix(word: &str) -> bool {
    word.split_once('_').is_some_and(|(prefix, rest)| {
        prefix.bytes().all(|byte| byte.is_ascii_lowercase())
            && prefix.len() > 1
            && !rest.contains('_')
    })
}

/// The rest of the line in "Passphrase: some unrelated words".
fn spaced_passphrase(text: &str, name: &Name) -> Option<Hit<'static>> {
    (name.word.ends_with("phrase") || name.word.ends_with("PHRASE")).then_some(())?;
    let rest = text[name.span.end..line_around(text, name.span.end, 160).end]
        .trim_end_matches(['.', ' ', '\r']);
    let (_, phrase) = [": ", "= ", " lautet ", " ist ", " is "]
        .iter()
        .find_map(|lead| rest.split_once(lead))?;
    (Shape::of(phrase) == Some(Shape::Passphrase))
        .then(|| name::hit(Expect::Password, span_of(text, phrase), Level::Certain))
}

/// Whether hex digits near a name are rather a commit or the id of something in the sentence.
fn speaks_of_ids(text: &str, name: &Name, hex: &str) -> bool {
    let line = line_around(text, name.span.start, 80);
    hex.len() < 20 || segments(&text[line]).any(|word| VOCABULARY.hash_words.has(word))
}

/// A value with no telling shape, which the sentence calls the password in so many words.
fn weak(text: &str, name: &Name, expect: Expect, value: &mut Value) -> Option<Level> {
    let word = &text[value.span.clone()];
    let verb = text[..value.span.start].trim_end_matches(|c: char| !c.is_alphabetic());
    // Only quotes or the end of the sentence show that a mere word is the password itself.
    let is_literal = match value.setting {
        Setting::Literal => [" lautet", " is", " ist"]
            .iter()
            .any(|is| verb.ends_with(is)),
        Setting::Bare => {
            verb.ends_with(" lautet") && !matches!(byte_at(text, value.span.end), b' ' | b',')
        }
    };
    let is_pin = word.len() <= 12 && word.bytes().all(|byte| byte.is_ascii_digit());
    if byte_before(text, value.span.start) == b'(' {
        return None;
    }
    value.setting = if (is_literal || is_pin) && name.is_unambiguous() {
        Setting::Literal
    } else {
        Setting::Bare
    };
    let is_identifier = word.ends_with(char::is_alphabetic) && is_wordy(word);
    let is_word =
        is_identifier || is_plain_word(word) || is_ordinary(word) || word.contains(['/', '\\']);
    let is_meant = value.setting == Setting::Literal
        || !is_word && (name.is_unambiguous() || word.len() >= 16);
    is_meant.then(|| value.judge(text, expect))?
}
