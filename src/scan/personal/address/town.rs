//! The postcode and town of a German, Austrian or Swiss address.

use std::ops::Range;

use crate::scan::personal::lists::LISTS;
use crate::scan::personal::words::{blanks_end, digits_end, is_capitalised, word_at, word_before};
use crate::scan::text::{byte_at, run_end, run_start};

/// Floor, door and the like.
const MOST_PARTS: usize = 10;

pub struct Town {
    pub span: Range<usize>,
    /// Whether the name or a country's letter shows that this is not `2500 Teile`.
    pub is_evident: bool,
}

fn is_known(name: &str) -> bool {
    let first = name.split('-').next().unwrap_or(name);
    LISTS.words.towns.has(first)
        || LISTS
            .endings
            .towns
            .stem(first)
            .is_some_and(|stem| stem.len() >= 3)
}

/// The town after a house number, past the lines that say where in the house.
pub fn after(text: &str, from: usize) -> Option<Town> {
    let mut next = from;
    for _ in 0..MOST_PARTS {
        let start = run_end(text, next, 12, |byte| b" ,./\t\r\n>|;()-\"".contains(&byte));
        let start = text[start..]
            .strip_prefix(['·', '•', '–'])
            .map_or(start, |rest| blanks_end(text, text.len() - rest.len()));
        if let Some(town) = at(text, start) {
            return Some(town);
        }
        let (word, digits) = (word_at(text, start), digits_end(text, start) - start);
        next = match digits {
            1..=3 => start + digits,
            0 if word.len() == 1 || LISTS.words.address_parts.has(word) => start + word.len(),
            _ => return None,
        };
    }
    None
}

/// The town of `1010 Wien, Graben 12`.
pub fn before(text: &str, to: usize) -> Option<Town> {
    let lead = text[..to].strip_suffix(", ")?;
    let name = word_before(text, lead.len())?;
    let code_end = text[..name.start].strip_suffix(' ')?.len();
    at(
        text,
        run_start(text, code_end, 6, |byte| byte.is_ascii_digit()),
    )
    .filter(|town| town.is_evident)
}

/// The end of a known town that follows without a postcode: `, Leipzig` or ` in Graz`.
pub fn name_after(text: &str, from: usize) -> Option<usize> {
    let rest = [", ", " in "]
        .iter()
        .find_map(|link| text[from..].strip_prefix(link))?;
    let start = text.len() - rest.len();
    let name = word_at(text, start);
    (is_capitalised(name) && is_known(name)).then(|| name_end(text, start))
}

fn at(text: &str, start: usize) -> Option<Town> {
    let countries = ["D-", "DE-", "A-", "AT-", "CH-", "FL-"];
    let country = countries
        .into_iter()
        .find(|country| text[start..].starts_with(country));
    let code_start = start + country.map_or(0, str::len);
    let code_end = digits_end(text, code_start);
    let name_start = blanks_end(text, code_end);
    if !matches!(code_end - code_start, 4 | 5) || name_start == code_end {
        return None;
    }
    let name = word_at(text, name_start);
    (name.len() >= 2).then(|| Town {
        span: start..name_end(text, name_start),
        is_evident: country.is_some() || is_known(name),
    })
}

/// Takes in the rest of `Bad Tölz`, `St. Gallen` and `Frankfurt am Main`.
fn name_end(text: &str, start: usize) -> usize {
    let first = word_at(text, start);
    let end = start + first.len();
    let mut is_linked = LISTS.words.town_openers.has(first);
    let mut next = end + usize::from(is_linked && byte_at(text, end) == b'.');
    for _ in 0..3 {
        next = blanks_end(text, next);
        let word = word_at(text, next);
        next += word.len();
        if is_linked && is_capitalised(word) {
            return next;
        }
        is_linked = LISTS.words.town_links.has(word);
        if !is_linked {
            break;
        }
    }
    end
}
