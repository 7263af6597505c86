//! The word lists in `patterns/personal.toml`, which says what each is for.

use std::sync::LazyLock;

use serde::Deserialize;

use super::SOURCE;
use super::context::Phrases;
use crate::scan::vocabulary::Words;

pub static LISTS: LazyLock<Lists> =
    LazyLock::new(|| toml::from_str(SOURCE).expect("the built-in word lists are valid"));

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Lists {
    pub cues: CueLists,
    pub words: WordLists,
    pub endings: EndingLists,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct CueLists {
    pub steuer_id: Phrases,
    pub social_insurance: Phrases,
    pub kvnr: Phrases,
    pub personalausweis: Phrases,
    pub reisepass: Phrases,
    pub ssn: Phrases,
    pub nino: Phrases,
    pub other_ids: Phrases,
    pub copulas: Phrases,
    pub units: Phrases,
    pub birth_labels: Phrases,
    pub birth_keys: Phrases,
    pub birth_verbs: Phrases,
    pub birth_hints: Phrases,
    pub other_dates: Phrases,
    pub ip: Phrases,
    pub versions: Phrases,
    pub plates: Phrases,
    pub vehicles: Phrases,
    pub homes: Phrases,
    pub address_labels: Phrases,
    pub house_numbers: Phrases,
    pub postcodes: Phrases,
    pub sites: Phrases,
}

impl CueLists {
    /// The cues that speak for personal data.
    pub fn telling(&self) -> [&Phrases; 16] {
        [
            &self.steuer_id,
            &self.social_insurance,
            &self.kvnr,
            &self.personalausweis,
            &self.reisepass,
            &self.ssn,
            &self.nino,
            &self.birth_labels,
            &self.birth_verbs,
            &self.birth_hints,
            &self.ip,
            &self.plates,
            &self.vehicles,
            &self.homes,
            &self.house_numbers,
            &self.postcodes,
        ]
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct WordLists {
    pub months: Words,
    pub street_openers: Words,
    pub romance_streets: Words,
    pub particles: Words,
    pub not_streets: Words,
    pub dwellings: Words,
    pub rooms: Words,
    pub address_parts: Words,
    pub clear_street_types: Words,
    pub vague_street_types: Words,
    pub us_states: Words,
    pub english_towns: Words,
    pub towns: Words,
    pub town_links: Words,
    pub town_openers: Words,
    pub districts_de: Words,
    pub districts_at: Words,
    pub cantons: Words,
    pub not_plate_letters: Words,
    pub known_ips: Words,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct EndingLists {
    pub clear_streets: Endings,
    pub vague_streets: Endings,
    pub not_streets: Endings,
    pub towns: Endings,
}

/// Ends of words, grouped by their last letter so that a look-up compares only a few.
#[derive(Deserialize)]
#[serde(from = "String")]
pub struct Endings([Vec<String>; 32]);

impl From<String> for Endings {
    fn from(list: String) -> Self {
        let mut groups: [Vec<String>; 32] = Default::default();
        for ending in list.split_whitespace() {
            groups[Self::group(ending)].push(ending.to_owned());
        }
        Self(groups)
    }
}

impl Endings {
    /// What stands before the ending, if the word has one. ASCII case is ignored.
    pub fn stem<'w>(&self, word: &'w str) -> Option<&'w str> {
        self.0[Self::group(word)].iter().find_map(|ending| {
            let (stem, end) = word.split_at_checked(word.len().checked_sub(ending.len())?)?;
            end.eq_ignore_ascii_case(ending).then_some(stem)
        })
    }

    fn group(word: &str) -> usize {
        word.bytes().last().map_or(0, |byte| usize::from(byte & 31))
    }
}
