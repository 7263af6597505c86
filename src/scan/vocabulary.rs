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
    pub password_owners: Words,
    pub password_prompts: Words,
    pub token_names: Words,
    pub secret_qualifiers: Words,
    pub harmless_qualifiers: Words,
    pub other_passes: Words,
    pub neutral_suffixes: Words,
    pub descriptive_suffixes: Words,
    pub vague_names: Words,
    pub stored_forms: Words,
    pub typed_keys: Words,
    pub key_cues: Words,
    pub lookup_verbs: Words,
    pub naming_fields: Words,
    pub placeholder_markers: Words,
    pub self_descriptions: Words,
    pub code_roots: Words,

    pub generic_words: Words,
    pub technical_words: Words,
    pub status_words: Words,
    pub public_prefixes: Words,
    pub connectors: Words,
    pub change_verbs: Words,
    pub fillers: Words,
    pub prepositions: Words,
    pub little_words: Words,
    pub handing_words: Words,
    pub input_verbs: Words,
    pub printing_commands: Words,
    pub comparisons: Words,
    pub topics: Words,
    pub containers: Words,
    pub id_nouns: Words,
    pub hash_words: Words,
    pub role_mailboxes: Words,
    pub not_mail_domains: Words,
    pub phone_cues: Words,
    pub card_cues: Words,
    pub id_cues: Words,
    pub structural_keys: Words,
}

impl Vocabulary {
    /// Whether a word only holds a sentence together, and names nothing.
    pub fn is_little_word(&self, word: &str) -> bool {
        let lists = [
            &self.little_words,
            &self.connectors,
            &self.fillers,
            &self.prepositions,
            &self.change_verbs,
        ];
        lists.iter().any(|list| list.has(word))
    }

    /// Whether a word is at home in messages and in the names of things.
    pub fn is_everyday_word(&self, word: &str) -> bool {
        let lists = [
            &self.generic_words,
            &self.status_words,
            &self.technical_words,
            &self.descriptive_suffixes,
            &self.topics,
            &self.neutral_suffixes,
            &self.id_nouns,
        ];
        self.is_little_word(word) || lists.iter().any(|list| list.has(word))
    }

    pub fn names_credential(&self, word: &str) -> bool {
        self.password_nouns.has(word) || self.token_names.has(word)
    }
}

/// Lower-case words, written with white space between them.
#[derive(Deserialize)]
#[serde(from = "String")]
pub struct Words {
    words: FxHashSet<Vec<u8>>,
    /// The lengths of the words, as bits, by their first and last letters. Most words that are
    /// looked up are not in the list, and this says so without hashing them.
    lengths: [u32; Self::SLOTS],
}

impl From<String> for Words {
    fn from(list: String) -> Self {
        let words: FxHashSet<_> = list.split_whitespace().map(Vec::from).collect();
        let mut lengths = [0; Self::SLOTS];
        for word in &words {
            lengths[Self::slot(word)] |= 1 << word.len().min(Self::LONGEST);
        }
        Self { words, lengths }
    }
}

impl Words {
    const LONGEST: usize = 24;
    /// A shorter word is the ending of too many others.
    const SHORTEST_ENDING: usize = 5;
    const SLOTS: usize = 128;

    /// Whether the list has this word, ignoring ASCII case.
    pub fn has(&self, word: &str) -> bool {
        self.has_bytes(word.as_bytes())
    }

    /// Whether this is a word of the list, or a compound that ends in one.
    pub fn has_ending_of(&self, word: &str) -> bool {
        let starts = word.len().saturating_sub(Self::LONGEST)
            ..=word.len().saturating_sub(Self::SHORTEST_ENDING);
        starts
            .into_iter()
            .any(|start| self.has_bytes(&word.as_bytes()[start..]))
    }

    fn has_bytes(&self, word: &[u8]) -> bool {
        let is_listed = || {
            let lower = &mut [0; Self::LONGEST][..word.len()];
            lower.copy_from_slice(word);
            lower.make_ascii_lowercase();
            self.words.contains(&*lower)
        };
        word.len() <= Self::LONGEST
            && self.lengths[Self::slot(word)] >> word.len() & 1 == 1
            && is_listed()
    }

    fn slot(word: &[u8]) -> usize {
        let letter = |byte: Option<&u8>| byte.map_or(0, |byte| usize::from(byte & 0x1f));
        (letter(word.first()) * 11 + letter(word.last())) % Self::SLOTS
    }
}
