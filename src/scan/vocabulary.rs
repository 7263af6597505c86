//! The word lists in `patterns/vocabulary.toml`, which says what each is for.

use std::collections::HashSet;
use std::sync::LazyLock;

use serde::Deserialize;

pub const SOURCE: &str = include_str!("../../patterns/vocabulary.toml");

pub static VOCABULARY: LazyLock<Vocabulary> =
    LazyLock::new(|| toml::from_str(SOURCE).expect("the built-in vocabulary is valid"));

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Vocabulary {
    pub password_names: Words,
    pub token_names: Words,
    pub secret_qualifiers: Words,
    pub harmless_qualifiers: Words,
    pub other_passes: Words,
    pub neutral_suffixes: Words,
    pub descriptive_suffixes: Words,
    pub placeholder_markers: Words,
    pub generic_words: Words,
    pub technical_words: Words,
    pub status_words: Words,
    pub public_prefixes: Words,
    pub connectors: Words,
    pub change_verbs: Words,
    pub fillers: Words,
    pub prepositions: Words,
    pub role_mailboxes: Words,
    pub not_mail_domains: Words,
    pub phone_cues: Words,
    pub card_cues: Words,
    pub id_cues: Words,
    pub structural_keys: Words,
}

/// Lower-case words, written with white space between them.
#[derive(Deserialize)]
#[serde(from = "String")]
pub struct Words(HashSet<String>);

impl From<String> for Words {
    fn from(list: String) -> Self {
        Self(list.split_whitespace().map(str::to_owned).collect())
    }
}

impl Words {
    const LONGEST: usize = 32;

    /// Whether the list has this word, ignoring ASCII case.
    pub fn has(&self, word: &str) -> bool {
        let mut buffer = [0; Self::LONGEST];
        let Some(lower) = buffer.get_mut(..word.len()) else {
            return false;
        };
        lower.copy_from_slice(word.as_bytes());
        lower.make_ascii_lowercase();
        str::from_utf8(lower).is_ok_and(|lower| self.0.contains(lower))
    }

    /// Whether this is a word of the list, or a compound that ends in one of five letters or more.
    pub fn has_ending_of(&self, word: &str) -> bool {
        let starts = word.len().saturating_sub(Self::LONGEST)..word.len().saturating_sub(4);
        self.has(word)
            || starts
                .filter_map(|start| word.get(start..))
                .any(|ending| self.has(ending))
    }
}
