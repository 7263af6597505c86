//! Characters that cannot be seen, or that pass for ASCII.

use unicode_normalization::char::decompose_compatible;

use super::view::Edit;
use crate::scan::text::{byte_at, byte_before, is_visible, run_end, run_start};

/// Cyrillic and Greek letters, and below them the Latin ones they are drawn like.
const LOOK_ALIKES: &str = "АВЕКМНОРСТХУЅІЈԚԜаеорсухѕіјһԁԛԝӏΑΒΕΖΗΙΚΜΝΟΡΤΥΧοναικρυϲϳ";
const LATIN: &[u8] = b"ABEKMHOPCTXYSIJQWaeopcyxsijhdqwlABEZHIKMNOPTYXovaikpucj";

/// The invisible copies of ASCII that Unicode keeps for language tags start here.
const TAG_BLOCK: u32 = 0xe0000;

/// The character at `at`, if it hides or imitates something.
pub fn disguise(text: &str, at: usize) -> Option<Edit> {
    let character = text[at..].chars().next()?;
    let span = at..at + character.len_utf8();
    let (before, after) = (byte_before(text, at), byte_at(text, span.end));
    let meaning = match character {
        // Tag characters in a row spell a hidden message. One alone only splits a word.
        _ if is_tag(character)
            && (text[..at].ends_with(is_tag) || text[span.end..].starts_with(is_tag)) =>
        {
            char::from_u32(u32::from(character) - TAG_BLOCK)?
        }
        _ if is_invisible(character) => return Some(Edit::remove(span)),
        '\u{2028}' | '\u{2029}' | '\u{85}' => '\n',
        _ if character.is_whitespace() => ' ',
        // The column lines of tables in a terminal.
        '│' | '┃' | '║' => '|',
        '\u{2010}'..='\u{2015}' | '\u{2212}'
            if is_visible(before) || is_visible(after) || is_between_digits(text, at) =>
        {
            '-'
        }
        '\u{370}'..='\u{52f}' if is_in_latin_word(text, at) => {
            char::from(LATIN[LOOK_ALIKES.chars().position(|known| known == character)?])
        }
        // Letter-like, circled, full-width and mathematical forms.
        '\u{2100}'..='\u{217f}'
        | '\u{2460}'..='\u{24ea}'
        | '\u{fe50}'..='\u{ff5e}'
        | '\u{1d400}'..='\u{1fbf9}' => plain_form(character)?,
        _ => return None,
    };
    Some(Edit::to_char(span, meaning))
}

fn is_tag(character: char) -> bool {
    matches!(character, '\u{e0020}'..='\u{e007e}')
}

/// Format characters, fillers, variation selectors and the marks that strike through a letter.
fn is_invisible(character: char) -> bool {
    matches!(
        character,
        '\u{ad}'
            | '\u{332}'..='\u{338}'
            | '\u{34f}'
            | '\u{61c}'
            | '\u{115f}'..='\u{1160}'
            | '\u{17b4}'..='\u{17b5}'
            | '\u{180b}'..='\u{180f}'
            | '\u{200b}'..='\u{200f}'
            | '\u{202a}'..='\u{202e}'
            | '\u{2060}'..='\u{206f}'
            | '\u{20d0}'..='\u{20f0}'
            | '\u{3164}'
            | '\u{fe00}'..='\u{fe0f}'
            | '\u{feff}'
            | '\u{ffa0}'
            | '\u{fff9}'..='\u{fffb}'
            | '\u{e0000}'..='\u{e01ef}'
    )
}

/// Word processors turn the hyphen in `0171 - 234 56 78` into a dash.
fn is_between_digits(text: &str, at: usize) -> bool {
    byte_at(text, at.wrapping_sub(2)).is_ascii_digit() && byte_at(text, at + 4).is_ascii_digit()
}

/// Russian and Greek prose needs no view, so only a word of mixed scripts counts.
fn is_in_latin_word(text: &str, at: usize) -> bool {
    let word = run_start(text, at, 24, is_visible)..run_end(text, at, 24, is_visible);
    text[word].bytes().any(|byte| byte.is_ascii_alphanumeric())
}

/// The one ASCII character that this is a variant of.
fn plain_form(character: char) -> Option<char> {
    let (mut count, mut plain) = (0, character);
    decompose_compatible(character, |part| (count, plain) = (count + 1, part));
    (count == 1 && plain.is_ascii()).then_some(plain)
}
