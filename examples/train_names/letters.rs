//! Fits the weights for spelling to what the vectors say of the lexicon's rare words.

use crate::lexicon::{Entry, Field};
use crate::random::Random;
use crate::spelling::{self, GRAMS, SCALE};

const EPOCHS: usize = 4;
const RATE: f32 = 0.04;

pub fn train(words: &[(&str, Entry)]) -> Vec<u8> {
    let mut examples: Vec<_> = words.iter().filter_map(lesson).collect();
    let (mut random, mut weights) = (Random::default(), vec![0.0_f32; GRAMS]);
    for epoch in 0..EPOCHS {
        random.shuffle(&mut examples);
        let rate = RATE * (1.0 - epoch as f32 / EPOCHS as f32);
        for &(word, target) in &examples {
            let mut odds = 0.0;
            spelling::each(word, |gram| odds += weights[gram]);
            let error = logistic(odds) - target;
            spelling::each(word, |gram| weights[gram] -= rate * error);
        }
    }
    let stored = weights.iter().map(|weight| (weight * SCALE).round() as i8);
    stored.map(i8::cast_unsigned).collect()
}

/// How likely a rare word is a name.
fn lesson<'w>(&(word, entry): &(&'w str, Entry)) -> Option<(&'w str, f32)> {
    if entry.get(Field::Rarity) < 4 || !word.starts_with(char::is_uppercase) {
        return None;
    }
    match (entry.get(Field::Listed), entry.get(Field::Person)) {
        (0, 0) => None,
        (0, score) => Some((word, logistic(score as f32 - 9.0))),
        _ => Some((word, 1.0)),
    }
}

fn logistic(odds: f32) -> f32 {
    1.0 / (1.0 + (-odds).exp())
}
