//! Finding a word however it is spelt: Müller, Mueller, MÜLLER.

use std::collections::HashMap;
use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

const MOST_WORDS: usize = 8;
const MOST_CHARS: usize = 200;
/// As in O'Brien and Karl-Heinz, and soft hyphens.
const INSIDE_A_WORD: &str = r"(?:['’\u00ad-]|&shy;)?";

/// For each plain letter, those that are it with an accent.
static ACCENTED: LazyLock<HashMap<char, String>> = LazyLock::new(|| {
    let mut accented = HashMap::from([
        ('o', "ø".to_owned()),
        ('l', "ł".to_owned()),
        ('d', "đ".to_owned()),
        ('i', "ı".to_owned()),
    ]);
    for letter in ('\u{e0}'..='\u{21f}').chain(['İ']) {
        if let Some(plain) = letter.nfd().next().filter(char::is_ascii_alphabetic) {
            accented
                .entry(plain.to_ascii_lowercase())
                .or_default()
                .push(letter);
        }
    }
    accented
});

/// A regular expression for `word` in any case, with or without accents, and with umlauts spelt out or not.
pub fn pattern(word: &str) -> String {
    let any = |letter: char| {
        let family = ACCENTED
            .iter()
            .find(|(plain, others)| **plain == letter || others.contains(letter));
        match family {
            Some((plain, others)) => format!(r"[{plain}{others}][\u0300-\u036f]?"),
            None => regex::escape(&letter.to_string()),
        }
    };
    let word: String = word
        .nfc()
        .flat_map(char::to_lowercase)
        .filter(|&c| !is_combining_mark(c))
        .collect();
    let (mut pattern, mut letters) = (String::new(), word.chars().peekable());
    while let Some(letter) = letters.next() {
        pattern += &match letter {
            'ä' | 'ö' | 'ü' => format!("(?:{}e?|{})", any(letter), escaped(letter)),
            'ø' => format!("{}e?", any(letter)),
            'æ' => "(?:æ|ae|ä)".to_owned(),
            'a' | 'o' | 'u' if letters.next_if_eq(&'e').is_some() => {
                let umlaut =
                    unicode_normalization::char::compose(letter, '\u{308}').unwrap_or(letter);
                let nordic = match letter {
                    'a' => "|æ",
                    'o' => "|ø",
                    _ => "",
                };
                format!(
                    r"(?:{}{}|{umlaut}|{letter}\u0308|{}{nordic})",
                    any(letter),
                    any('e'),
                    escaped(umlaut)
                )
            }
            'ß' => format!("(?:ss|ß|{})", escaped('ß')),
            's' if letters.next_if_eq(&'s').is_some() => format!("(?:ss|ß|{})", escaped('ß')),
            _ => any(letter),
        };
        if letter.is_alphabetic() && letters.peek().is_some_and(|next| next.is_alphabetic()) {
            pattern += INSIDE_A_WORD;
        }
    }
    format!("(?i:{pattern})")
}

/// An umlaut or ß as HTML and addresses write it, and as it looks when UTF-8 was read as Windows-1252.
fn escaped(letter: char) -> String {
    let name = if letter == 'ß' {
        "szlig".to_owned()
    } else {
        letter.nfd().take(1).chain("uml".chars()).collect()
    };
    let in_address =
        percent_encoding::utf8_percent_encode(&letter.to_string(), percent_encoding::CONTROLS)
            .to_string();
    let garbled: String = letter
        .to_string()
        .bytes()
        .map(|byte| if byte == 0x9f { 'Ÿ' } else { char::from(byte) })
        .collect();
    format!("&{name};|&#{};|{in_address}|{garbled}", u32::from(letter))
}

/// What someone has typed into a search field. Each word must be there, anywhere.
pub struct Words {
    words: Vec<Regex>,
    pub is_an_id: bool,
}

impl Words {
    pub fn new(typed: &str) -> Self {
        let typed: String = typed.chars().take(MOST_CHARS).collect();
        let words = typed.split_whitespace().take(MOST_WORDS);
        Self {
            words: words
                .filter_map(|word| Regex::new(&pattern(word)).ok())
                .collect(),
            is_an_id: typed.trim().parse::<uuid::Uuid>().is_ok(),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.words.is_empty()
    }

    pub fn are_in(&self, content: &Value, beside: &[&str]) -> bool {
        fn has(value: &Value, word: &Regex) -> bool {
            match value {
                Value::String(text) => word.is_match(text),
                Value::Number(number) => word.is_match(number.as_str()),
                Value::Array(items) => items.iter().any(|item| has(item, word)),
                Value::Object(members) => members.values().any(|member| has(member, word)),
                Value::Null | Value::Bool(_) => false,
            }
        }
        self.words
            .iter()
            .all(|word| has(content, word) || beside.iter().any(|text| word.is_match(text)))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn every_spelling_finds_every_other() {
        for spellings in [
            &["Müller", "Mueller", "MÜLLER", "Mu\u{308}ller"][..],
            &["Weiß", "Weiss", "WEISS"],
            &["René", "Rene", "RENÉ"],
            &["Yılmaz", "Yilmaz"],
            &["Zoë", "Zoe"],
            &["Søren Kjær", "Soeren Kjaer"],
        ] {
            for (typed, written) in spellings
                .iter()
                .flat_map(|a| spellings.iter().map(move |b| (a, b)))
            {
                assert!(
                    Words::new(typed).are_in(&json!([written]), &[]),
                    "{typed} {written}"
                );
            }
        }
        assert!(!Words::new("Müller (Meier").are_in(&json!({"(Meier": "Müller"}), &[]));
    }
}
