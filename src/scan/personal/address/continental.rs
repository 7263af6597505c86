//! Addresses in German, Austrian and Swiss form, where the street comes before the number.

use std::ops::Range;

use super::{Street, is_called_address, is_labelled, stands_alone, town};
use crate::scan::personal::context::Context;
use crate::scan::personal::lists::LISTS;
use crate::scan::personal::words::{is_capitalised, word_before};
use crate::scan::text::{byte_at, is_among, run_start};

pub fn around(text: &str, number: &Range<usize>) -> Option<Range<usize>> {
    let digits = text[number.clone()]
        .bytes()
        .take_while(u8::is_ascii_digit)
        .count();
    if digits > 4 {
        return None;
    }
    if let Some(start) = postal_box(text, number).or_else(|| block(text, number)) {
        return town::after(text, number.end).map(|town| start..town.span.end);
    }
    let mut name = word_before(text, number.start)?;
    if &text[name.clone()] == "Nr" {
        name = word_before(text, name.start)?;
    }
    let (start, street) = match dedication(text, &name) {
        Some(start) => (start, Street::Vague),
        None => street(text, &name)?,
    };
    if name.end == number.start && street < Street::Vague {
        return None;
    }
    // Four digits are mostly a year or a postcode.
    if digits == 4 && street < Street::Vague {
        return None;
    }
    let span = start..number.end;
    if let Some(town) = town::after(text, number.end) {
        let is_marked = street >= Street::Vague;
        if is_marked
            || town.is_evident && is_capitalised(&text[name.clone()])
            || is_called_address(text, &span)
        {
            return Some(start..town.span.end);
        }
    }
    if let Some(town) = town::before(text, start) {
        return Some(town.span.start..number.end);
    }
    let word = &text[name.clone()];
    let is_named_street = || {
        is_capitalised(word)
            && word.len() > 3
            && is_labelled(text, &span)
            && !Context::of_label(word).has(&LISTS.cues.other_ids)
    };
    if street == Street::Unmarked && !is_named_street() || digits == 4 && !is_labelled(text, &span)
    {
        return None;
    }
    let town_end = town::name_after(text, number.end);
    let street = if street == Street::Vague && town_end.is_some() {
        Street::Clear
    } else {
        street
    };
    stands_alone(text, &span, street).then(|| start..town_end.unwrap_or(number.end))
}

/// The start of `Case postale 55` and `Casella postale 55`.
fn postal_box(text: &str, number: &Range<usize>) -> Option<usize> {
    let lead = text[..number.start].strip_suffix(" postale ")?;
    Some(word_before(text, lead.len())?.start)
}

/// The start of Mannheim's `Q7 24`.
fn block(text: &str, number: &Range<usize>) -> Option<usize> {
    let lead = text[..number.start].strip_suffix(' ')?;
    let digits = run_start(text, lead.len(), 2, |byte| byte.is_ascii_digit());
    let is_block =
        digits < lead.len() && matches!(byte_at(text, digits.wrapping_sub(1)), b'A'..=b'U');
    let town = is_block.then(|| town::after(text, number.end))??;
    text[town.span].ends_with("Mannheim").then_some(digits - 1)
}

/// The start of `Platz der Einheit` and `Straße des 17. Juni`.
fn dedication(text: &str, name: &Range<usize>) -> Option<usize> {
    if !is_capitalised(&text[name.clone()]) {
        return None;
    }
    let mut start = run_start(text, name.start, 5, |byte| {
        byte.is_ascii_digit() || b". ".contains(&byte)
    });
    for _ in 0..2 {
        let place = word_before(text, start)?;
        if matches!(&text[place.clone()], "der" | "des") {
            let kind = word_before(text, place.start)?;
            let kinds = ["Straße", "Strasse", "Str", "Platz", "Allee"];
            return is_among(&kinds, &text[kind.clone()]).then_some(kind.start);
        }
        start = is_capitalised(&text[place.clone()]).then_some(place.start)?;
    }
    None
}

/// Where the street starts whose last word is `name`.
fn street(text: &str, name: &Range<usize>) -> Option<(usize, Street)> {
    let (words, endings) = (&LISTS.words, &LISTS.endings);
    let word = &text[name.clone()];
    let clear = endings
        .clear_streets
        .stem(word)
        .map(|stem| (stem, Street::Clear));
    let marked = clear.or_else(|| Some((endings.vague_streets.stem(word)?, Street::Vague)));
    // Only an abbreviation's dot does not end the sentence.
    let is_abbreviated = marked.is_some_and(|(stem, _)| {
        matches!(word.len() - stem.len(), 2 | 3) && !word.ends_with("weg")
    });
    if byte_at(text, name.end) == b'.' && !is_abbreviated {
        return None;
    }
    let marked = match marked {
        Some((stem, _)) if !stem.is_empty() && words.not_streets.has(word) => None,
        Some((stem, street)) if endings.not_streets.stem(word).is_some() => {
            (street == Street::Clear).then_some((stem, Street::Vague))
        }
        marked => marked,
    };
    match marked {
        // "Berliner Straße", but not "die Straße".
        Some(("", street)) => {
            let first = word_before(text, name.start)?;
            let first_word = &text[first.clone()];
            let is_opener = words.street_openers.has(first_word) || words.particles.has(first_word);
            let is_adjective = first_word.len() > 5 && first_word.ends_with("er");
            let is_name =
                is_capitalised(first_word) && is_capitalised(word) && first_word.len() > 3;
            let street = match (is_opener, is_name, is_adjective) {
                (true, ..) => {
                    let opened = opener(text, name).map(|start| (start, Street::Opened));
                    return opened.or(Some((first.start, Street::Unmarked)));
                }
                (_, true, true) => street,
                (_, true, _) => Street::Vague,
                (_, _, true) if word.len() > 3 || is_abbreviated => Street::Vague,
                _ => Street::Unmarked,
            };
            Some((first.start, street))
        }
        Some((stem, street)) if stem.len() >= 3 => {
            // In lower case, "weg" ends too many adverbs and "str" too many variables.
            let is_plain = is_capitalised(word)
                || word.len() - stem.len() > 3
                || byte_at(text, name.end) == b'.';
            let start = opener(text, name).filter(|_| street == Street::Vague);
            Some((
                start.unwrap_or(name.start),
                if is_plain { street } else { Street::Vague },
            ))
        }
        _ if words.not_streets.has(word) || words.months.has(word) => None,
        _ if !is_capitalised(word) || endings.not_streets.stem(word).is_some() => {
            Some((name.start, Street::Unmarked))
        }
        _ => Some(
            romance_start(text, name)
                .map(|start| (start, Street::Vague))
                .or_else(|| Some((opener(text, name)?, Street::Opened)))
                .unwrap_or((name.start, Street::Unmarked)),
        ),
    }
}

/// The start of `Am Anger`, `An der Alster` and `Zum Alten Hof`.
fn opener(text: &str, name: &Range<usize>) -> Option<usize> {
    let mut start = name.start;
    for _ in 0..3 {
        let place = word_before(text, start)?;
        let word = &text[place.clone()];
        start = place.start;
        if LISTS.words.street_openers.has(word) {
            return is_capitalised(word).then_some(start);
        }
        let is_adjective = is_capitalised(word) && word.ends_with("en");
        if !LISTS.words.particles.has(word) && !is_adjective {
            break;
        }
    }
    None
}

/// The start of `Chemin des Vignettes` and `Via San Gottardo`.
fn romance_start(text: &str, name: &Range<usize>) -> Option<usize> {
    let mut start = name.start;
    for _ in 0..4 {
        let place = word_before(text, start)?;
        let word = &text[place.clone()];
        start = place.start;
        // In lower case, "via" and "route" are English.
        if LISTS.words.romance_streets.has(word)
            && (is_capitalised(word) || matches!(word, "rue" | "chemin"))
        {
            return Some(start);
        }
        if !LISTS.words.particles.has(word) && !is_capitalised(word) {
            break;
        }
    }
    None
}
