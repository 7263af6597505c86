//! Tells what a machine drew at random from what a person wrote.
//!
//! Entropy cannot do this for short values: `AccessDeniedException` has more of it than many
//! tokens. What differs is how often a string does something that words and identifiers do not.

use crate::scan::text::segments;

/// The share of characters that would be odd in a word: about 0.65 for random base62, 0.75 for
/// hex, 0.5 for random small letters and 0.15 for identifiers.
pub fn noise(value: &str) -> f32 {
    let (mut odd, mut counted, mut consonants) = (0u32, 0u32, 0);
    let (mut second_last, mut last) = (b' ', b' ');
    for byte in value.bytes() {
        let letter = byte.to_ascii_lowercase();
        let is_hump = last.is_ascii_lowercase() && byte.is_ascii_uppercase();
        let is_consonant = letter.is_ascii_lowercase()
            && !matches!(letter, b'a' | b'e' | b'i' | b'o' | b'u' | b'y');
        consonants = if is_consonant {
            if is_hump { 1 } else { consonants + 1 }
        } else {
            0
        };
        // Digits in a row say nothing either way.
        if byte.is_ascii_alphanumeric() && !(byte.is_ascii_digit() && last.is_ascii_digit()) {
            let is_odd = is_hump
                || last.is_ascii_alphanumeric() && last.is_ascii_digit() != byte.is_ascii_digit()
                || second_last.is_ascii_uppercase()
                    && last.is_ascii_uppercase()
                    && byte.is_ascii_lowercase()
                || consonants >= 3 && !matches!(letter, b'h' | b'l' | b'r' | b's' | b't')
                || matches!(letter, b'j' | b'q' | b'x' | b'z');
            counted += 1;
            odd += u32::from(is_odd);
        }
        (second_last, last) = (last, byte);
    }
    odd as f32 / counted.max(1) as f32
}

pub fn looks_random(value: &str) -> bool {
    noise(value) >= 0.35
}

/// How many bits a letter costs in German and English words: a row for the letter before it,
/// and a column for each of `a` to `z`. Counted in technical manuals, and capped at 9.
const LETTER_COSTS: [&[u8; 26]; 27] = [
    b"94459756596343959343469879", // a
    b"46671767479367479545498967", // b
    b"49694991594599389574599989", // c
    b"36861889389667489556478979", // d
    b"56547666498452868234777698", // e
    b"39983469299597399454398967", // f
    b"48991865498575689345499999", // g
    b"38982899398464499463697979", // h
    b"66353548997452469643959896", // i
    b"39991999599989365949399989", // j
    b"48972769498586289543487996", // k
    b"37752769398397479954589949", // l
    b"25872879398648439956598989", // m
    b"48533527496785589943578986", // n
    b"76558657796442559344465898", // o
    b"39773676499389449254599979", // p
    b"89797999999499799878079999", // q
    b"36652657396655479643476966", // r
    b"57373765396688548832487957", // s
    b"49772784299688579445597965", // t
    b"55474456598442859333999898", // u
    b"39991888399999399979999999", // v
    b"29982994399795389558596999", // w
    b"48473696399959929652998769", // x
    b"77684879499443529624896998", // y
    b"59991999399679699994294988", // z
    b"44444555576555548435555996", // the start of a word
];
const WORD_START: usize = 26;
/// What a symbol adds that names have no use for.
const SYMBOL_BITS: f32 = 3.0;

/// The evidence, in bits, that a value was drawn at random and not put together from words and
/// numbers. A random character adds about two and a letter of a word takes one away, so unlike
/// [`noise`] this can be trusted with a short value.
pub fn surprise(value: &str) -> f32 {
    let has = |test: fn(&u8) -> bool| f32::from(value.as_bytes().iter().any(test));
    let alphabet = 26.0 * (has(u8::is_ascii_lowercase) + has(u8::is_ascii_uppercase))
        + 10.0 * has(u8::is_ascii_digit);
    let cost_by_chance = alphabet.max(2.0).log2();
    let (mut bits, mut numbers) = (0.0, 0u8);
    let (mut second_last, mut last) = (b' ', b' ');
    for byte in value.bytes() {
        if byte.is_ascii_alphanumeric() {
            bits += cost_in_words([second_last, last, byte]) - cost_by_chance;
        } else if b"!#$%&*+?@^~".contains(&byte) {
            bits += SYMBOL_BITS;
        }
        numbers += u8::from(numbers < 12 && byte.is_ascii_digit() && last.is_ascii_alphabetic());
        (second_last, last) = (last, byte);
    }
    // A name has room for a number or two.
    bits + 3.0 * f32::from(numbers.saturating_sub(2))
}

/// How many bits the last of three characters costs in a name such as `parseHTTPDate2`.
fn cost_in_words(characters: [u8; 3]) -> f32 {
    let index = |letter: u8| usize::from(letter.to_ascii_lowercase() - b'a');
    let letter = |row: usize| f32::from(LETTER_COSTS[row][index(characters[2])] - b'0');
    match characters {
        [_, b'0'..=b'9', b'0'..=b'9'] => 4.5,
        [_, b'a'..=b'z' | b'A'..=b'Z', b'0'..=b'9'] => 7.5,
        [_, _, b'0'..=b'9'] => 4.5,
        [_, b'0'..=b'9', _] => 2.5 + letter(WORD_START),
        // Words of one or two letters are rare.
        [b'a'..=b'z', b'a'..=b'z', b'A'..=b'Z'] => 2.5 + letter(WORD_START),
        [_, b'a'..=b'z', b'A'..=b'Z'] => 5.0 + letter(WORD_START),
        [b'A'..=b'Z', last @ b'A'..=b'Z', b'a'..=b'z'] => 3.0 + letter(index(last)),
        [b'a'..=b'z', last @ b'A'..=b'Z', b'A'..=b'Z'] => 3.0 + letter(index(last)),
        [_, last @ (b'a'..=b'z' | b'A'..=b'Z'), _] => 0.3 + letter(index(last)),
        _ => 0.5 + letter(WORD_START),
    }
}

/// Whether much of a value can be read as words, however odd the rest of it is.
pub fn is_wordy(value: &str) -> bool {
    let is_word = |word: &&str| match word.len() {
        0..4 => false,
        4 => surprise(word) <= -3.0,
        _ => surprise(word) <= -1.0,
    };
    let in_words: usize = segments(value).filter(is_word).map(str::len).sum();
    5 * in_words >= 2 * value.bytes().filter(u8::is_ascii_alphanumeric).count()
}

/// Whether much of a value is typed filling, such as `xxxx`, `0000`, `1234` or `a1b2c3`.
pub fn is_filler(value: &str) -> bool {
    let bytes: Vec<u8> = value
        .bytes()
        .filter(u8::is_ascii_alphanumeric)
        .map(|byte| byte.to_ascii_lowercase())
        .collect();
    let steps_evenly = |a: u8, b: u8, c: u8| (a == b && b == c) || (a + 1 == b && b + 1 == c);
    let mut is_filling = vec![false; bytes.len()];
    for (start, window) in bytes.windows(3).enumerate() {
        if steps_evenly(window[0], window[1], window[2]) {
            is_filling[start..start + 3].fill(true);
        }
    }
    for (start, window) in bytes.windows(6).enumerate() {
        if steps_evenly(window[0], window[2], window[4])
            && steps_evenly(window[1], window[3], window[5])
        {
            is_filling[start..start + 6].fill(true);
        }
    }
    let repeats = (2..=bytes.len().min(32) / 2)
        .any(|period| bytes[period..] == bytes[..bytes.len() - period]);
    repeats || 5 * is_filling.iter().filter(|&&is| is).count() >= 3 * bytes.len()
}

/// Whether this was drawn from all of the keyboard, as the salts in `wp-config.php` and the
/// passwords of a password manager are. Brackets and escapes in such a value are chance.
pub fn is_symbol_soup(value: &str) -> bool {
    let punctuation = || value.bytes().filter(u8::is_ascii_punctuation);
    let symbols = punctuation()
        .fold(0u128, |seen, symbol| seen | 1 << symbol)
        .count_ones();
    if symbols < 3 || value.len() < 10 || value.contains('\\') {
        return false;
    }
    let count = |test: fn(&u8) -> bool| value.bytes().filter(test).count();
    let fewer = count(u8::is_ascii_uppercase).min(count(u8::is_ascii_lowercase));
    let spaces = count(u8::is_ascii_whitespace);
    if value.len() >= 32 {
        let words = segments(value).filter(|word| word.len() >= 5).count();
        return symbols >= 7 && 8 * fewer >= value.len() && 8 * spaces <= value.len() && words <= 2;
    }
    // A short value must also not be code, which has words, repeats signs and closes brackets.
    let is_varied = 3 * symbols as usize >= 2 * punctuation().count();
    let has_word = || segments(value).any(|word| word.len() >= 4 && surprise(word) < -2.0);
    let is_code = || value.contains(['"', '\'']) || has_word() || has_paired_brackets(value);
    spaces == 0
        && fewer > 0
        && is_varied
        && !is_code()
        && surprise(value) + 2.0 * symbols as f32 >= 12.0
}

/// Whether there are brackets, and each is closed. An arrow is no bracket.
fn has_paired_brackets(value: &str) -> bool {
    let pairs = [('(', ')'), ('[', ']'), ('{', '}'), ('<', '>')];
    let mut used = pairs
        .iter()
        .filter(|&&(open, close)| value.contains([open, close]))
        .peekable();
    used.peek().is_some()
        && used.all(|&(open, close)| {
            value
                .find(open)
                .zip(value.rfind(close))
                .is_some_and(|(open, close)| open < close)
                || open == '<' && value.contains("->")
        })
}
