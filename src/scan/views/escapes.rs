//! Notations that spell one character with several. Each function is given the position of the
//! notation's first byte.

use super::view::Edit;
use crate::scan::text::{byte_at, byte_before, is_visible, is_word, run_end, run_start};

/// JSON, C, shell and Markdown escapes.
pub fn backslash(text: &str, at: usize) -> Option<Edit> {
    let (letter, next) = (at + 1, at + 2);
    let (meaning, end) = match byte_at(text, letter) {
        b'n' => ('\n', next),
        b'r' => ('\r', next),
        b't' => ('\t', next),
        b'\n' => return Some(Edit::remove(at..next)),
        b'x' => utf8_bytes(text, at, "\\x")?,
        b'u' if byte_at(text, next) == b'{' => {
            let end = run_end(text, next + 1, 6, |byte| byte.is_ascii_hexdigit());
            let meaning = char::from_u32(number(text, next + 1, end, 16)?)?;
            (byte_at(text, end) == b'}').then_some((meaning, end + 1))?
        }
        b'u' => utf16_units(text, next)?,
        b'U' => (char::from_u32(number(text, next, next + 8, 16)?)?, next + 8),
        b'0' | b'1' => (
            char::from_u32(number(text, letter, letter + 3, 8)?)?,
            letter + 3,
        ),
        byte if byte.is_ascii_punctuation() => (char::from(byte), next),
        _ => return None,
    };
    Some(Edit::to_char(at..end, meaning))
}

/// HTML character references. As in a browser, a numeric one needs no semicolon.
pub fn entity(text: &str, at: usize) -> Option<Edit> {
    if byte_at(text, at + 1) == b'#' {
        let is_hex = byte_at(text, at + 2).eq_ignore_ascii_case(&b'x');
        let (start, radix) = if is_hex { (at + 3, 16) } else { (at + 2, 10) };
        let end = run_end(text, start, 32, |byte| char::from(byte).is_digit(radix));
        let meaning = char::from_u32(number(text, start, end, radix)?)?;
        return Some(Edit::to_char(
            at..end + usize::from(byte_at(text, end) == b';'),
            meaning,
        ));
    }
    let end = run_end(text, at + 1, 32, |byte| byte.is_ascii_alphanumeric()) + 1;
    let meaning = match text.as_bytes().get(at..end)? {
        b"&lt;" => "<",
        b"&gt;" => ">",
        b"&quot;" => "\"",
        b"&nbsp;" => " ",
        name @ [.., b';'] => str::from_utf8(htmlize::ENTITIES.get(name)?).ok()?,
        _ => return None,
    };
    Some(Edit::to_str(at..end, meaning))
}

pub fn percent(text: &str, at: usize) -> Option<Edit> {
    let (meaning, end) = utf8_bytes(text, at, "%")?;
    (!meaning.is_control() || meaning.is_whitespace()).then(|| Edit::to_char(at..end, meaning))
}

/// Quoted-printable. Most `=41` are assignments, so an escape counts only if it is one that
/// encoders must write, or if it has another beside it.
pub fn quoted_printable(text: &str, at: usize) -> Option<Edit> {
    let soft_break = match text.as_bytes()[at + 1..] {
        [b'\n', ..] => Some(at + 2),
        [b'\r', b'\n', ..] => Some(at + 3),
        [b'0'..=b'9' | b'A'..=b'F', b'0'..=b'9' | b'A'..=b'F', ..] => None,
        _ => return None,
    };
    if let Some(end) = soft_break {
        // Base64 padding ends a line too, and then the next setting follows.
        let word_end = run_end(text, end, 40, is_word);
        let is_setting = byte_at(text, word_end) == b'='
            && is_visible(byte_at(text, word_end + 1))
            && !["=3D", "=0", "=2", "=C"]
                .iter()
                .any(|escape| text[word_end..].starts_with(escape));
        return (byte_before(text, at) != b'=' && byte_at(text, end) >= b' ' && !is_setting)
            .then(|| Edit::remove(at..end));
    }
    let (meaning, end) = utf8_bytes(text, at, "=")?;
    let has_neighbour = byte_at(text, end) == b'=' || byte_at(text, at.wrapping_sub(3)) == b'=';
    let is_required = matches!(meaning, '=' | '\n' | '\r' | '\u{80}'..);
    let is_space = meaning == ' ' && !byte_at(text, end).is_ascii_digit();
    (has_neighbour || is_required || is_space).then(|| Edit::to_char(at..end, meaning))
}

/// The plus that joins two string literals, or that stands for a space in form data.
pub fn plus(text: &str, at: usize) -> Option<Edit> {
    let is_space = |byte: u8| byte.is_ascii_whitespace();
    let (left, right) = (
        run_start(text, at, 40, is_space),
        run_end(text, at + 1, 40, is_space),
    );
    let quote = byte_before(text, left);
    if matches!(quote, b'"' | b'\'') && byte_at(text, right) == quote {
        return Some(Edit::remove(left - 1..right + 1));
    }
    let word = run_start(text, at, 48, is_visible)..run_end(text, at, 48, is_visible);
    let mut signs = memchr::memchr_iter(b'%', &text.as_bytes()[word.clone()]);
    let is_form_data = signs.any(|sign| percent(text, word.start + sign).is_some());
    is_form_data.then(|| Edit::to_char(at..at + 1, ' '))
}

/// One character whose UTF-8 bytes are each written as `marker` and two hex digits, and its end.
fn utf8_bytes(text: &str, at: usize, marker: &str) -> Option<(char, usize)> {
    let mut bytes = [0; 4];
    let mut end = at;
    for count in 1..=bytes.len() {
        let digits = text.get(end..)?.strip_prefix(marker)?.get(..2)?;
        hex::decode_to_slice(digits, &mut bytes[count - 1..count]).ok()?;
        end += marker.len() + 2;
        if let Ok(decoded) = str::from_utf8(&bytes[..count]) {
            return Some((decoded.chars().next()?, end));
        }
    }
    None
}

/// The character of the four hex digits at `at`, with the second half of a surrogate pair.
fn utf16_units(text: &str, at: usize) -> Option<(char, usize)> {
    let unit = |start| number(text, start, start + 4, 16).and_then(|unit| u16::try_from(unit).ok());
    let second = text
        .get(at + 4..)?
        .starts_with("\\u")
        .then(|| unit(at + 6))
        .flatten();
    let meaning = char::decode_utf16([unit(at)?].into_iter().chain(second))
        .next()?
        .ok()?;
    Some((meaning, at + 6 * meaning.len_utf16() - 2))
}

fn number(text: &str, start: usize, end: usize, radix: u32) -> Option<u32> {
    u32::from_str_radix(text.get(start..end)?, radix).ok()
}
