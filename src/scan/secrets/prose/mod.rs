//! Passwords and keys near their name: in German and English sentences, and in any notation that
//! has no reader of its own.
//!
//! Words that stand out are picked first, since most passages have none. Each is then weighed by
//! its shape and by its link to the name.

mod between;
mod link;
mod login;
mod passage;
mod weight;

use self::link::Link;
pub use self::login::{LOGIN_ANCHORS, login_pair};
use self::passage::Candidate;
use self::weight::weigh;
use super::name::{self, Name};
use super::value::Shape;
use crate::scan::finding::Level;
use crate::scan::hit::Hit;
use crate::scan::rules::Expect;
use crate::scan::text::{line_around, span_of};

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
    hit.span.end = past_successor(text, hit.span.end);
    Some(hit)
}

/// The end of a second value right after the one that ends at `end`, as in `"old" -> "new"`, in
/// "from X to Y" or in the next cell of a row. Without one, `end` itself.
pub fn past_successor(text: &str, end: usize) -> usize {
    let is_second = |next: &Candidate| {
        link::is_succession(&text[end..next.at])
            && next
                .value
                .shape(text)
                .is_some_and(|shape| shape != Shape::Id)
    };
    passage::after(text, end)
        .next()
        .filter(is_second)
        .map_or(end, |next| next.value.span.end)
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
