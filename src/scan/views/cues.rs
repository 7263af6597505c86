//! The places where markup may itself hide a secret: inside a word, beside what could be a value,
//! or as an escape that spells out a character.

use std::ops::Range;

use super::view::{Edit, Meaning};
use super::{markup, unescaped};
use crate::scan::lanes::{AsciiSet, BASE64, Lanes, Sieve, Simd, TOKEN, retain, sixteen, with_simd};
use crate::scan::randomness::looks_random;
use crate::scan::text::{
    byte_at, byte_before, is_base64, is_token, is_visible, run_end, run_start,
};

/// How much of a random run must stand beside markup.
const RUN: usize = 16;
/// How far before a value its anchor may be. One of several words, such as `sqlplus -S`, is likely
/// to have markup in it too.
const LEAD: usize = 256;
/// How far back the start of a word is looked for, tags included.
const LONGEST_WORD: usize = 1024;

const EMPHASIS: AsciiSet = AsciiSet::of(b"*`~");
const MARKUP: AsciiSet = AsciiSet::of(b"<>*`~\\&;");
const LETTER: AsciiSet = AsciiSet::of(b"A-Za-z");
const ESCAPE_OR_AT: AsciiSet = AsciiSet::of(b"\x1b@");
const HEX: AsciiSet = AsciiSet::of(b"0-9A-Fa-f");
const BESIDE_PLUS: AsciiSet = AsciiSet::of(b"\t-\r \"'");
/// Manual pages put a backslash before these all the time, and quotes are no part of a secret.
const ESCAPED_IN_VAIN: AsciiSet = AsciiSet::of(b"f&*\"' ");

/// The cues in a text. One that starts within `spacing` of the last is left out.
pub fn find(text: &str, spacing: usize) -> Vec<Range<usize>> {
    let mut suspects = Suspects::sift(text, 0..text.len());
    with_simd!(simd => retain(&mut suspects, #[inline(always)] |at| !is_commonplace(simd, text, at)));
    let mut cues = Vec::new();
    let (mut done, mut word_end) = (0, 0);
    for at in suspects {
        if at >= done
            && let Some(cue) = cue(text, at, done.saturating_sub(spacing), &mut word_end)
        {
            done = cue.end + spacing;
            cues.push(cue);
        }
    }
    cues
}

/// The places that could be cues, judging by the few bytes around them.
struct Suspects;

impl Sieve for Suspects {
    const CONTEXT: (usize, usize) = (3, RUN);

    #[inline(always)]
    fn test<S: Simd>(lanes: Lanes<S>) -> u64 {
        let (token, hex) = (lanes.is_in(&TOKEN), lanes.is_in(&HEX));
        let (emphasis, equals) = (lanes.is_in(&EMPHASIS), lanes.is(b'='));
        let markup = lanes.is_in(&MARKUP) | lanes.is_between(0x80, 0xff);

        let then_token = token >> 1 | emphasis >> 1 & (token >> 2 | emphasis >> 2 & token >> 3);
        let in_word = token << 1 & (lanes.is(b'<') | emphasis & then_token);
        let beside_run = sixteen(lanes.is_in(&BASE64)) & (markup << 1 | markup >> RUN);
        let beside_plus = lanes.is_in(&BESIDE_PLUS);
        let escapes = (lanes.is(b'%') | equals) & hex >> 1 & hex >> 2
            | equals & !(equals << 1) & lanes.is_between(b'\n', b'\r') >> 1
            | lanes.is(b'\\') & !(lanes.is_in(&ESCAPED_IN_VAIN) >> 1)
            | lanes.is(b'&') & (token << 1 | lanes.is(b'#') >> 1 | lanes.is(b'a') >> 1)
            | lanes.is(b'+') & beside_plus << 1 & beside_plus >> 1;
        let unusual = lanes.is_in(&ESCAPE_OR_AT)
            | lanes.is(0xc2) & (lanes.is(0xad) | lanes.is(0x85)) >> 1
            | lanes.is_between(0xc4, 0xff);
        let digit = lanes.is_between(b'0', b'9');
        let letter = lanes.is_in(&LETTER);
        let numbered = digit & letter << 1 & letter << 2 & token << 3 & (digit | letter) >> 1;
        in_word | numbered | beside_run | escapes | unusual
    }
}

/// What documents are full of: tags that end a word, and identifiers and options beside markup.
#[inline(always)]
fn is_commonplace<S: Simd>(simd: S, text: &str, at: usize) -> bool {
    let lanes = Lanes::at(simd, text.as_bytes(), at);
    let opening = lanes.is(b'<');
    let tag_ends = lanes.is(b'>') & !(opening >> 1);
    let after_tags = (tag_ends & tag_ends.wrapping_neg()) << 1;
    let ends_word = (opening & 1 != 0) & (after_tags & !lanes.is_in(&TOKEN) != 0);
    let is_run = lanes.is_in(&BASE64) as u16 == u16::MAX;
    let is_escaped_dash = lanes.is(b'\\') & lanes.is(b'-') >> 1 & 1 != 0;
    ends_word | (is_run | is_escaped_dash) & ((lanes.jumbles() as u16).count_ones() < 2)
}

/// The cue at `at`, if it is one, with what leads up to it. A word is not followed below `floor`.
fn cue(text: &str, at: usize, floor: usize, word_end: &mut usize) -> Option<Range<usize>> {
    let (end, lead) =
        match numbered_word_end(text, at, word_end).or_else(|| random_run_end(text, at)) {
            Some(end) => (end, LEAD),
            None => (markup_end(text, at)?, 0),
        };
    Some(word_start(text, floor, at).saturating_sub(lead)..end)
}

/// The end of the word with the digit at `at`, if it could be a password and touches markup.
/// `seen` is where the last such word ended, since an id has a digit every few characters.
fn numbered_word_end(text: &str, at: usize, seen: &mut usize) -> Option<usize> {
    (at >= *seen && byte_at(text, at).is_ascii_digit()).then_some(())?;
    const INSIDE: AsciiSet = AsciiSet::of(b"-A-Za-z0-9+/_!#$%@");
    let is_inside = |byte| INSIDE.has(byte);
    let (start, end) = (
        run_start(text, at, 24, is_inside),
        run_end(text, at, 24, is_inside),
    );
    *seen = end;
    // Detectors read backticks as quotes.
    let is_quoted = byte_before(text, start) == b'`';
    (end - start >= 8 && touches_markup(text, start..end) && !is_quoted).then_some(end)
}

fn random_run_end(text: &str, at: usize) -> Option<usize> {
    let end = run_end(text, at, RUN, is_base64);
    let is_run = end == at + RUN && touches_markup(text, at..end);
    (is_run && looks_random(&text[at..end])).then_some(end)
}

fn touches_markup(text: &str, word: Range<usize>) -> bool {
    let neighbours = [byte_before(text, word.start), byte_at(text, word.end)];
    neighbours
        .into_iter()
        .any(|byte| MARKUP.has(byte) || !byte.is_ascii())
}

/// The end of the markup at `at`, if undoing it could bring a secret to light.
fn markup_end(text: &str, at: usize) -> Option<usize> {
    match byte_at(text, at) {
        b'@' => may_end_password(text, at).then_some(at + 1),
        b'<' => joining_tags(text, at),
        b'*' | b'`' | b'~' => Some(at + 1),
        _ => unescaped::edit_at(text, at)
            .filter(|edit| may_hide(text, edit))
            .map(|edit| edit.span.end),
    }
}

/// Whether a colon comes before the `@` in its word. A highlighter may have taken `://` apart.
fn may_end_password(text: &str, at: usize) -> bool {
    let floor = at.saturating_sub(LONGEST_WORD);
    let last = memchr::memrchr2(b':', b'@', &text.as_bytes()[floor..at]).map(|found| floor + found);
    last.is_some_and(|last| byte_at(text, last) == b':' && word_start(text, last, at) == last)
}

/// Where the word that goes on at `at` starts, with the tags that a highlighter puts into it.
fn word_start(text: &str, floor: usize, at: usize) -> usize {
    let mut is_in_tag = false;
    let behind = text.as_bytes()[floor..at].iter().rev().take(LONGEST_WORD);
    let word = behind.take_while(|&&byte| {
        is_in_tag = byte == b'>' || is_in_tag && byte != b'<';
        is_in_tag || is_visible(byte)
    });
    at - word.count()
}

/// The end of the tags at `at`, if the word goes on after them, at most on the next line.
fn joining_tags(text: &str, mut at: usize) -> Option<usize> {
    let mut has_line_break = false;
    while byte_at(text, at) == b'<' {
        let Edit { span, meaning } = markup::tag(text, at)?;
        match meaning {
            Meaning::Str("") => {}
            Meaning::Str("\n") if !has_line_break => has_line_break = true,
            Meaning::Str(_) | Meaning::Char(_) => return None,
        }
        at = span.end;
    }
    is_token(byte_at(text, at)).then_some(at)
}

fn may_hide(text: &str, Edit { span, meaning }: &Edit) -> bool {
    let (before, after) = (byte_before(text, span.start), byte_at(text, span.end));
    let is_short_escape = span.len() == 2 && byte_at(text, span.start) == b'\\';
    match *meaning {
        // `&lt;` and `&amp;` may be the start of more markup.
        Meaning::Str("<") => is_token(before),
        Meaning::Str("&") => is_token(after) || after == b'#',
        Meaning::Char(' ' | '\'' | '"') | Meaning::Str(" " | ">" | "\"") => false,
        Meaning::Char('/') if is_short_escape => is_token(after),
        // A backslash before a sign or a line break hides something only inside a word.
        Meaning::Char('!'..='[' | ']'..='~') | Meaning::Str("") if is_short_escape => {
            is_token(before) && is_token(after)
        }
        Meaning::Char(meaning) => may_be_in_secret(meaning),
        Meaning::Str(meaning) => meaning.chars().all(may_be_in_secret),
    }
}

/// Letters beyond ASCII count because of anchors such as "Schlüssel".
fn may_be_in_secret(character: char) -> bool {
    character.is_ascii() || character.is_alphabetic()
}
