//! What the tagger sees of a word and its neighbours. The trainer shares this file.

use super::lexicon::{Field, Lexicon, PERSON, hash, mix};
use super::spelling;
use super::token::{Shape, Token};

/// How many tokens on each side count.
pub const REACH: usize = 3;
/// Features are hashed into this many rows of weights.
pub const ROWS: usize = 1 << 15;
/// The weights in a row, and the tagger's hidden units.
pub const WIDTH: usize = 16;
/// A stored weight is this many times the real one.
pub const SCALE: f32 = 128.0;
/// The bytes in the longest last part of a compound that is looked for.
const MAX_HEAD: usize = 12;

/// Whether the tagger is asked about a token at all. Most German nouns stop here.
pub fn is_candidate(before: &Token, token: &Token) -> bool {
    let may_be_name = |token: &Token, least| {
        let person = token.entry.get(Field::Person);
        let is_listed =
            || token.entry.get(Field::Listed) != 0 || token.entry.get(Field::Referent) == PERSON;
        token.has_capital() && (person == 0 || person >= least || is_listed())
    };
    may_be_name(token, 4) || token.has_capital() && may_be_name(before, 9)
}

/// Calls `row` for each feature of `tokens[at]`, which needs [`REACH`] tokens on each side.
pub fn each(lexicon: Lexicon, tokens: &[Token], at: usize, mut row: impl FnMut(usize)) {
    let mut feature = |slot: usize, value: u64| row(mix(value, slot as u64) as usize % ROWS);
    for (place, token) in tokens[at - REACH..=at + REACH].iter().enumerate() {
        let mut feature = |slot: usize, value| feature(place * 32 + slot, value);
        let field = |field| token.entry.get(field);
        let distance = place.abs_diff(REACH);
        let shape = token.shape as u64;
        // A score says little about a word in lower case.
        let score = |of| if token.has_capital() { field(of) } else { 16 };
        feature(0, shape << 8 | score(Field::Person) >> (distance / 2));
        // Learning rare words by heart would only crowd the table.
        let is_common = match field(Field::Rarity) {
            0 => !token.has_capital() && token.shape != Shape::Lower,
            rarity => rarity <= 3,
        };
        if distance < REACH && is_common {
            feature(1, token.hash);
        }
        if !token.entry.is_known() && distance > 0 {
            continue;
        }
        feature(2, field(Field::GermanCluster) >> 4);
        feature(3, field(Field::EnglishCluster) >> 4);
        if distance <= 1 {
            feature(4, field(Field::GermanCluster));
            feature(5, field(Field::EnglishCluster));
        }
        if distance <= 1 && token.has_capital() {
            feature(6, field(Field::Given));
            feature(7, field(Field::Surname));
            feature(8, field(Field::Place));
            feature(9, field(Field::Listed) << 8 | field(Field::Rarity));
            feature(10, field(Field::LowerCaseUse));
            feature(26, field(Field::Referent));
            if let Some(lead) = token.lead {
                feature(
                    15,
                    lead.get(Field::Person) >> 1 << 8 | field(Field::Person) >> 1,
                );
                feature(16, lead.get(Field::Surname));
            }
        }
        if distance == 0 {
            let person = field(Field::Person);
            feature(22, person.div_ceil(2));
            feature(23, person >> 1 << 8 | field(Field::Place) >> 1);
            feature(24, person >> 1 << 8 | field(Field::Rarity));
            feature(
                25,
                field(Field::Given) >> 1 << 8 | field(Field::Surname) >> 1,
            );
            let word = token.text;
            let last = |count| {
                word.char_indices()
                    .nth_back(count)
                    .map_or(word, |(at, _)| &word[at..])
            };
            feature(11, hash(last(0)));
            feature(12, hash(last(1)));
            feature(13, word.len().min(16) as u64);
            if field(Field::Person) == 0 || field(Field::Rarity) >= 5 {
                feature(14, hash(last(2)));
                feature(17, hash(last(3)));
            }
            if person == 0 || field(Field::Rarity) >= 5 {
                let step = (spelling::odds(lexicon.spelling, word) + 7.0).clamp(0.0, 11.0) as u64;
                // Steps overlap, so that each learns from its neighbours' examples.
                let is_known = u64::from(person > 0) << 8;
                feature(29, is_known | step);
                feature(30, is_known | step >> 1);
                feature(31, is_known | step.div_ceil(2));
            }
            // A rare word is often a compound, and its end says what it is: `Früh|dienst`.
            if matches!(field(Field::Rarity), 0 | 5..) {
                let ends = word.char_indices().skip(3).map(|(at, _)| &word[at..]);
                let head = ends
                    .take_while(|end| end.len() >= 4)
                    .filter(|end| end.len() <= MAX_HEAD)
                    .find_map(|end| Some((end.len(), lexicon.get_common(hash(end))?)));
                if let Some((length, head)) = head {
                    feature(18, head.get(Field::Person) >> 1 << 8 | length.min(7) as u64);
                    feature(
                        28,
                        head.get(Field::Surname) >> 1 << 8 | head.get(Field::Listed),
                    );
                    feature(19, head.get(Field::GermanCluster) >> 4);
                }
            }
            // A genitive is rarer than its name, and less well known.
            if let Some(stem) = word.strip_suffix('s') {
                let stem = lexicon.get(hash(stem), true);
                feature(20, stem.get(Field::Person));
                feature(21, stem.get(Field::Place));
                feature(27, stem.get(Field::Referent));
            }
        }
    }
    // A first name vouches for a doubtful surname, and the other way round.
    for (slot, pair) in tokens[at - 1..=at + 1].windows(2).enumerate() {
        if pair.iter().all(Token::has_capital) {
            let pairing =
                |first, second| pair[0].entry.get(first) >> 1 << 8 | pair[1].entry.get(second) >> 1;
            feature(250 + slot, pairing(Field::Given, Field::Person));
            feature(252 + slot, pairing(Field::Person, Field::Surname));
        }
    }
    let shapes = tokens[at - 2..=at + 2].iter();
    feature(
        255,
        shapes.fold(0, |all, token| all << 4 | token.shape as u64),
    );
}
