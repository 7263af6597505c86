//! The network that says whether a word is part of a name.
//!
//! A model is the lexicon, the weights for spelling, a row of `i8` weights for each feature, and
//! the output layer as `f32`.

use super::features::{self, ROWS, SCALE, WIDTH};
use super::lexicon::{Lexicon, SLOTS};
use super::spelling::GRAMS;
use super::token::Token;

#[derive(Clone, Copy)]
pub struct Tagger<'m> {
    pub lexicon: Lexicon<'m>,
    rows: &'m [[u8; WIDTH]],
    output: &'m [[u8; 4]],
}

impl<'m> Tagger<'m> {
    pub const fn new(model: &'m [u8]) -> Self {
        let (slots, weights) = model.split_at(SLOTS * 8);
        let (spelling, weights) = weights.split_at(GRAMS);
        let (rows, output) = weights.split_at(ROWS * WIDTH);
        assert!(output.len() == WIDTH * 4, "the model has another layout");
        Self {
            lexicon: Lexicon {
                slots: slots.as_chunks().0,
                spelling,
            },
            rows: rows.as_chunks().0,
            output: output.as_chunks().0,
        }
    }

    /// The log-odds that `tokens[at]` is part of a name.
    pub fn odds(&self, tokens: &[Token], at: usize) -> f32 {
        let mut sums = [0_i16; WIDTH];
        features::each(self.lexicon, tokens, at, |row| {
            for (sum, weight) in sums.iter_mut().zip(self.rows[row]) {
                *sum += i16::from(weight.cast_signed());
            }
        });
        let units = sums.iter().zip(self.output);
        units
            .map(|(&sum, &weight)| f32::from(sum.max(0)) * f32::from_le_bytes(weight))
            .sum::<f32>()
            / SCALE
    }
}
