//! Weighs a candidate: the weaker its link to the name, the more its shape must say.

use super::link::{Link, is_label};
use super::passage::Candidate;
use crate::scan::finding::Level;
use crate::scan::hit::Hit;
use crate::scan::randomness::is_wordy;
use crate::scan::rules::Expect;
use crate::scan::secrets::name::{self, Name};
use crate::scan::secrets::value::{Setting, Shape, Value, is_ordinary};
use crate::scan::text::{byte_at, byte_before, is_plain_word, line_around, segments};
use crate::scan::vocabulary::VOCABULARY;

const SHORTEST_TOKEN: usize = 10;
/// Ids are often shorter than this, and tokens seldom.
const USUAL_TOKEN: usize = 20;

/// The hit for a candidate that is the named secret. The link is worked out only if it matters.
pub fn weigh(
    text: &str,
    name: &Name,
    expect: Expect,
    candidate: Candidate,
    link: impl Fn(&Candidate) -> Link,
) -> Option<Hit<'static>> {
    let is_password = expect == Expect::Password;
    (is_password || candidate.value.span.len() >= SHORTEST_TOKEN).then_some(())?;
    let shape = candidate.value.shape(text);
    (is_password || shape.is_some()).then_some(())?;
    let link = if may_say_which(text, name, expect, &candidate, shape) {
        Link::Loose
    } else {
        link(&candidate)
    };
    let (mut value, expect) = (candidate.value, name.sharpen(text, expect));
    let level = match shape {
        Some(shape)
            if suffices(shape, link, name, expect)
                && !is_rather_id(text, name, expect, &value, shape, link) =>
        {
            // "The key is X" says more than `key: X` does, though not which sort of key.
            let is_stated =
                expect == Expect::TokenOrId && link == Link::Stated && shape == Shape::Token;
            let as_token = || {
                value
                    .judge(text, Expect::Token)
                    .filter(|_| is_stated && value.span.len() >= USUAL_TOKEN)
                    .and(Some(Level::Doubtful))
            };
            value.judge(text, expect).or_else(as_token)?
        }
        None if link == Link::Stated => weak(text, name, expect, &mut value)?,
        _ => return None,
    };
    Some(name::hit(expect, value.span, level))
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

/// Whether this is the word right after the name and may say which one is meant, as in
/// `secret "Shop2027"`, or is just the argument after `$PASSWORD`.
fn may_say_which(
    text: &str,
    name: &Name,
    expect: Expect,
    candidate: &Candidate,
    shape: Option<Shape>,
) -> bool {
    let is_next_word = (name.span.end..name.span.end + 3).contains(&candidate.at)
        && !b":\n".contains(&byte_at(text, name.span.end));
    let takes_name = name.word.eq_ignore_ascii_case("secret") || name.word.ends_with("passwd");
    is_next_word
        && match shape {
            _ if name.sign == b'$' || name.word == "credential" => true,
            Some(Shape::Numbered) => expect != Expect::Password || takes_name,
            Some(Shape::Id) => {
                !name.is_unambiguous() && text[candidate.value.span.clone()].contains('-')
            }
            Some(Shape::Password | Shape::Token | Shape::Passphrase) | None => false,
        }
}

/// Whether a random value is more likely a commit, or the id of something in the sentence.
fn is_rather_id(
    text: &str,
    name: &Name,
    expect: Expect,
    value: &Value,
    shape: Shape,
    link: Link,
) -> bool {
    let word = &text[value.span.clone()];
    let is_short = word.len() < USUAL_TOKEN;
    match shape {
        Shape::Id => {
            let is_beyond_doubt = link == Link::Stated
                && name.is_unambiguous()
                && byte_before(text, value.span.start) != b'(';
            let line = &text[line_around(text, name.span.start, 80)];
            !is_beyond_doubt
                && (is_short || segments(line).any(|word| VOCABULARY.hash_words.has(word)))
        }
        // "The key of the object is X".
        Shape::Token if expect == Expect::TokenOrId => text
            .get(name.span.end..value.span.start)
            .is_some_and(|between| segments(between).any(is_label)),
        Shape::Token => {
            link < Link::Announced && (has_type_prefix(word) || is_short && expect == Expect::Token)
        }
        Shape::Password | Shape::Numbered | Shape::Passphrase => false,
    }
}

/// `usr_…` and `req_…`: an API's ids say what they are the id of.
fn has_type_prefix(word: &str) -> bool {
    word.split_once('_').is_some_and(|(prefix, rest)| {
        prefix.bytes().all(|byte| byte.is_ascii_lowercase())
            && prefix.len() > 1
            && !rest.contains('_')
    })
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
