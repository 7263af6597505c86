//! Fits the tagger's weights by stochastic gradient descent.

use crate::features::{ROWS, SCALE, WIDTH};
use crate::random::Random;

const EPOCHS: usize = 40;
const RATE: f32 = 0.1;
/// The share of features hidden at each step, in percent, so that no single one is relied on.
const DROPOUT: usize = 55;
/// What is left of each weight after an epoch.
const DECAY: f32 = 0.97;

pub struct Example {
    pub rows: Vec<usize>,
    pub is_name: bool,
}

pub struct Network {
    rows: Vec<[f32; WIDTH]>,
    output: [f32; WIDTH],
}

impl Network {
    pub fn train(examples: &mut [Example]) -> Self {
        let mut random = Random::default();
        let mut network = Self {
            rows: vec![[0.0; WIDTH]; ROWS],
            // A fixed output layer keeps all rows on one scale, which suits rounding them.
            output: std::array::from_fn(|unit| if unit % 2 == 0 { 0.5 } else { -0.5 }),
        };
        for weight in network.rows.as_flattened_mut() {
            *weight = (random.below(201) as f32 - 100.0) / 5000.0;
        }
        let mut kept = Vec::new();
        for epoch in 0..EPOCHS {
            network
                .rows
                .as_flattened_mut()
                .iter_mut()
                .for_each(|weight| *weight *= DECAY);
            random.shuffle(examples);
            for example in &*examples {
                kept.clear();
                kept.extend(example.rows.iter().filter(|_| random.below(100) >= DROPOUT));
                network.step(
                    &kept,
                    example.is_name,
                    RATE * (1.0 - epoch as f32 / EPOCHS as f32),
                );
            }
        }
        network
    }

    fn step(&mut self, rows: &[usize], is_name: bool, rate: f32) {
        let mut sums = [0.0_f32; WIDTH];
        for &row in rows {
            for (sum, weight) in sums.iter_mut().zip(self.rows[row]) {
                *sum += weight * 100.0 / (100 - DROPOUT) as f32;
            }
        }
        let odds: f32 = sums
            .iter()
            .zip(self.output)
            .map(|(sum, weight)| sum.max(0.0) * weight)
            .sum();
        let error = 1.0 / (1.0 + (-odds).exp()) - f32::from(is_name);
        let change: [f32; WIDTH] = std::array::from_fn(|unit| {
            f32::from(sums[unit] > 0.0) * rate * error * self.output[unit]
        });
        for &row in rows {
            for (weight, change) in self.rows[row].iter_mut().zip(change) {
                *weight -= change;
            }
        }
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        let rows = self.rows.as_flattened().iter();
        rows.map(|weight| ((weight * SCALE).round() as i8).cast_unsigned())
            .chain(self.output.iter().flat_map(|weight| weight.to_le_bytes()))
            .collect()
    }
}
