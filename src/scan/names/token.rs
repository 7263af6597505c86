//! Splits a text into words and signs, and looks the words up.

use super::lexicon::{Entry, Lexicon, hash};

/// Anything longer is no name, and is not worth hashing.
const MAX_WORD: usize = 48;

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Shape {
    /// A line break, or the start or end of the text.
    #[default]
    Break,
    Sign,
    /// A number, an identifier or a very long word.
    Code,
    Lower,
    Initial,
    Capitalised,
    /// Like `McKay`, `GitHub` or `Hans-Peter`.
    Mixed,
    Upper,
}

#[derive(Clone, Copy, Default)]
pub struct Token<'t> {
    pub text: &'t str,
    pub start: usize,
    pub shape: Shape,
    pub hash: u64,
    pub entry: Entry,
    /// The first part of a hyphenated word that is not known as a whole. `entry` is then the last.
    pub lead: Option<Entry>,
}

impl Token<'_> {
    /// Whether it is a word of several letters that starts with a capital.
    pub fn has_capital(&self) -> bool {
        matches!(self.shape, Shape::Capitalised | Shape::Mixed | Shape::Upper)
    }
}

pub struct Tokens<'t> {
    text: &'t str,
    at: usize,
    lexicon: Lexicon<'t>,
}

impl<'t> Tokens<'t> {
    pub fn new(text: &'t str, lexicon: Lexicon<'t>) -> Self {
        Self {
            text,
            at: 0,
            lexicon,
        }
    }

    fn char_at(&self, at: usize) -> Option<char> {
        match *self.text.as_bytes().get(at)? {
            byte @ ..0x80 => Some(byte.into()),
            _ => self.text.get(at..)?.chars().next(),
        }
    }

    /// Moves past the word that starts with `first`.
    #[inline(always)]
    fn word(&mut self, first: char) -> Shape {
        let (start, bytes) = (self.at, self.text.as_bytes());
        let (mut capitals, mut has_lower, mut is_code) = (0, false, false);
        loop {
            let plain = bytes[self.at..]
                .iter()
                .take_while(|byte| byte.is_ascii_lowercase())
                .count();
            has_lower |= plain > 0;
            self.at += plain;
            let Some(letter) = self.char_at(self.at) else {
                break;
            };
            let next = || self.char_at(self.at + letter.len_utf8());
            match letter {
                ' ' => break,
                '0'..='9' => is_code = true,
                '_' if next().is_some_and(char::is_alphanumeric) => is_code = true,
                '-' if next().is_some_and(char::is_alphanumeric) => {}
                '\'' | '’' if next().is_some_and(char::is_uppercase) => {}
                '\'' | '’'
                    if first == 'o' && self.at == start + 1 && next().is_some_and(is_letter) => {}
                _ if letter.is_uppercase() => capitals += 1_usize,
                _ if is_letter(letter) => has_lower = true,
                _ => break,
            }
            self.at += letter.len_utf8();
        }
        match (capitals, has_lower) {
            _ if is_code || self.at - start > MAX_WORD => Shape::Code,
            _ if !first.is_uppercase() => Shape::Lower,
            (1, false) => Shape::Initial,
            (1, true) => Shape::Capitalised,
            (_, true) => Shape::Mixed,
            (_, false) => Shape::Upper,
        }
    }

    #[inline(always)]
    fn look_up(&self, token: &mut Token) {
        token.hash = hash(token.text);
        token.entry = self.lexicon.get(token.hash, token.shape != Shape::Lower);
        if !token.entry.is_known()
            && let Some((first, last)) = token.text.rsplit_once('-')
        {
            token.lead = Some(self.lexicon.get(hash(first), token.shape != Shape::Lower));
            token.entry = self
                .lexicon
                .get(hash(last), last.starts_with(char::is_uppercase));
            // `al-Hassan` is a name although it starts in lower case.
            if token.shape == Shape::Lower && matches!(token.text.get(..3), Some("al-" | "el-")) {
                token.shape = Shape::Mixed;
            }
        }
    }
}

impl<'t> Iterator for Tokens<'t> {
    type Item = Token<'t>;

    #[inline]
    fn next(&mut self) -> Option<Token<'t>> {
        let mut first = self.char_at(self.at)?;
        while first.is_whitespace() && !matches!(first, '\n' | '\t') {
            self.at += first.len_utf8();
            first = self.char_at(self.at)?;
        }
        let start = self.at;
        let shape = if first.is_ascii_digit() || is_letter(first) {
            self.word(first)
        } else {
            self.at += first.len_utf8();
            if first.is_whitespace() {
                Shape::Break
            } else {
                Shape::Sign
            }
        };
        let mut token = Token {
            text: &self.text[start..self.at],
            start,
            shape,
            ..Token::default()
        };
        match shape {
            Shape::Break => {}
            Shape::Sign => token.hash = sign_class(first).into(),
            Shape::Code => token.hash = token.text.len().min(6) as u64,
            _ => self.look_up(&mut token),
        }
        Some(token)
    }
}

fn is_letter(letter: char) -> bool {
    // Asking Unicode's tables is slow, and accents may be combining marks.
    matches!(letter, 'ß'..='ö' | 'ø'..='ÿ' | '\u{300}'..='\u{36f}') || letter.is_alphabetic()
}

/// The training sets have few of the typographic signs.
fn sign_class(sign: char) -> char {
    match sign {
        '„' | '“' | '”' | '«' | '»' => '"',
        '’' | '‘' | '‚' => '\'',
        '–' | '—' | '•' => '-',
        _ => sign,
    }
}
