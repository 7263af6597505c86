//! The word lists in `patterns/vocabulary.toml`, which says what each is for.

use std::sync::LazyLock;

use rustc_hash::FxHashSet;
use serde::Deserialize;

pub const SOURCE: &str = include_str!("../../patterns/vocabulary.toml");

pub static VOCABULARY: LazyLock<Vocabulary> =
    LazyLock::new(|| toml::from_str(SOURCE).expect("the built-in vocabulary is valid"));

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Vocabulary {
    pub password_names: Words,
    pub password_nouns: Words,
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
pub struct Words(FxHashSet<Vec<u8>>);

impl From<String> for Words {
    fn from(list: String) -> Self {
        Self(list.split_whitespace().map(Vec::from).collect())
    }
}

impl Words {
    const LONGEST: usize = 24;
    /// A shorter word is the ending of too many others.
    const SHORTEST_ENDING: usize = 5;

    /// Whether the list has this word, ignoring ASCII case.
    pub fn has(&self, word: &str) -> bool {
        word.len() <= Self::LONGEST && self.0.contains(lower_end(word, &mut [0; Self::LONGEST]))
    }

    /// Whether this is a word of the list, or a compound that ends in one.
    pub fn has_ending_of(&self, word: &str) -> bool {
        let mut buffer = [0; Self::LONGEST];
        let lower = lower_end(word, &mut buffer);
        (0..=lower.len().saturating_sub(Self::SHORTEST_ENDING))
            .any(|start| self.0.contains(&lower[start..]))
    }
}

/// As much of the end of a word as fits the buffer, in lower case.
fn lower_end<'b>(word: &str, buffer: &'b mut [u8]) -> &'b [u8] {
    let end = &word.as_bytes()[word.len().saturating_sub(buffer.len())..];
    for (slot, byte) in buffer.iter_mut().zip(end) {
        *slot = byte.to_ascii_lowercase();
    }
    &buffer[..end.len()]
}
