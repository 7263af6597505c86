//! Cutting a long text into messages.

/// Past this Slack cuts or splits a text by itself.
pub const MAX_CHARS: usize = 4000;
pub const MAX_TOTAL_CHARS: usize = 40_000;
const FENCE: &str = "```";

/// At a paragraph, a line or a word, if one ends in the second half. A code block is closed and opened again.
pub fn pieces(mut text: &str) -> Vec<String> {
    let (mut pieces, mut in_code) = (Vec::new(), false);
    while !text.is_empty() {
        let opening = if in_code { "```\n" } else { "" };
        let end = match text.char_indices().nth(MAX_CHARS - opening.len()) {
            None => text.len(),
            Some(_) => {
                let (limit, _) = text
                    .char_indices()
                    .nth(MAX_CHARS - 2 * "```\n".len())
                    .unwrap_or_default();
                let at = |gap: &str| {
                    Some(text[..limit].rfind(gap)? + gap.len()).filter(|&end| end > limit / 2)
                };
                at("\n\n")
                    .or_else(|| at("\n"))
                    .or_else(|| at(" "))
                    .unwrap_or(limit)
            }
        };
        let piece;
        (piece, text) = text.split_at(end);
        in_code ^= piece.matches(FENCE).count() % 2 == 1;
        if !piece.trim().is_empty() {
            pieces.push(
                [
                    opening,
                    piece,
                    if in_code && !text.is_empty() {
                        FENCE
                    } else {
                        ""
                    },
                ]
                .concat(),
            );
        }
    }
    pieces
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { cases: 48, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn pieces_fit_and_lose_no_character(words in prop::collection::vec("[a-zü🎉]{1,9} |\n|\n\n|x{900}|```\n", 0..400)) {
            let (text, shown) = (words.concat(), |text: &str| text.replace(|c: char| c == '`' || c.is_whitespace(), ""));
            let pieces = pieces(&text);
            prop_assert!(pieces.iter().all(|piece| piece.chars().count() <= MAX_CHARS));
            prop_assert!(pieces.iter().rev().skip(1).all(|piece| piece.matches(FENCE).count() % 2 == 0));
            prop_assert_eq!(shown(&pieces.concat()), shown(&text));
        }
    }
}
