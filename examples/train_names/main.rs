//! Trains the name model: `train_names DATA_FOLDER LEXICON_TSV MODEL`. See `docs/reference/models.md`.

#[path = "../../src/scan/names/features.rs"]
mod features;
#[path = "../../src/scan/names/lexicon.rs"]
mod lexicon;
#[path = "../../src/scan/names/spelling.rs"]
mod spelling;
#[path = "../../src/scan/names/tagger.rs"]
mod tagger;
#[path = "../../src/scan/names/token.rs"]
mod token;

mod letters;
mod network;
mod random;
mod texts;

use std::error::Error;
use std::path::Path;
use std::{env, fs};

use self::features::REACH;
use self::lexicon::{Entry, Lexicon, MAX_PROBES, OFFSETS, SLOTS};
use self::network::{Example, Network};
use self::tagger::Tagger;
use self::texts::Text;
use self::token::{Token, Tokens};

const SETS: [&str; 3] = ["germeval-de", "wikigold-en", "wnut17-en"];
/// One sentence in this many is kept out of a trial run, to choose settings on.
const HELD_OUT: usize = 10;

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<_> = env::args().skip(1).collect();
    let [data, words, model_path] = &arguments[..] else {
        return Err("usage: train_names DATA_FOLDER LEXICON_TSV MODEL".into());
    };
    let words = fs::read_to_string(words)?;
    let words = words
        .lines()
        .map(parse_word)
        .collect::<Result<Vec<_>, _>>()?;
    let slots = table(&words);
    let lexicon = Lexicon {
        slots: &slots,
        spelling: &letters::train(&words),
    };

    let written = texts::written(&words)?;
    let mut sets = Vec::new();
    for name in SETS {
        sets.push(texts::read(&Path::new(data).join(format!("{name}.jsonl")))?);
    }

    let most = sets
        .iter()
        .flat_map(|set| set.chunks(HELD_OUT).flat_map(|chunk| &chunk[1..]));
    let trial = train(written.iter().chain(most), lexicon);
    for (name, set) in SETS.iter().zip(&sets) {
        report(name, set.iter().step_by(HELD_OUT), Tagger::new(&trial));
    }
    let model = train(written.iter().chain(sets.iter().flatten()), lexicon);
    Ok(fs::write(model_path, model)?)
}

fn train<'t>(texts: impl Iterator<Item = &'t Text>, lexicon: Lexicon) -> Vec<u8> {
    let mut examples = Vec::new();
    for text in texts {
        each_word(text, lexicon, |tokens, at, is_name| {
            if is_name || features::is_candidate(&tokens[at - 1], &tokens[at]) {
                let mut rows = Vec::new();
                features::each(lexicon, tokens, at, |row| rows.push(row));
                examples.push(Example { rows, is_name });
            }
        });
    }
    [
        lexicon.slots.as_flattened(),
        lexicon.spelling,
        &Network::train(&mut examples).to_bytes(),
    ]
    .concat()
}

fn parse_word(line: &str) -> Result<(&str, Entry), Box<dyn Error>> {
    let (word, fields) = line.split_once('\t').ok_or("a word has no fields")?;
    let mut entry = 0;
    for (field, offset) in fields.split('\t').zip(OFFSETS) {
        entry |= field.parse::<u64>()? << offset;
    }
    Ok((word, Entry(entry)))
}

fn table(words: &[(&str, Entry)]) -> Vec<[u8; 8]> {
    let mut slots = vec![[0; 8]; SLOTS];
    for (word, entry) in words {
        let lexicon = Lexicon {
            slots: &slots,
            spelling: &[],
        };
        let place = lexicon.probe(
            lexicon::hash(word),
            word.starts_with(char::is_uppercase),
            MAX_PROBES,
        );
        // Words come from common to rare, so it is a rare one that finds no room.
        if let Some((slot, check)) = place.filter(|&(slot, _)| slots[slot] == [0; 8]) {
            slots[slot] = (check | entry.0).to_le_bytes();
        }
    }
    slots
}

/// Visits the capitalised words of a text, saying whether each is part of a name.
fn each_word(text: &Text, lexicon: Lexicon, mut visit: impl FnMut(&[Token], usize, bool)) {
    let padding = [Token::default(); REACH];
    let tokens: Vec<_> = padding
        .into_iter()
        .chain(Tokens::new(&text.text, lexicon))
        .chain(padding)
        .collect();
    for (at, token) in tokens
        .iter()
        .enumerate()
        .filter(|(_, token)| token.has_capital())
    {
        visit(
            &tokens,
            at,
            text.names.iter().any(|name| name.contains(&token.start)),
        );
    }
}

fn report<'t>(set: &str, texts: impl Iterator<Item = &'t Text>, tagger: Tagger) {
    let (mut right, mut tagged, mut names) = (0.0, 0.0, 0.0);
    for text in texts {
        each_word(text, tagger.lexicon, |tokens, at, is_name| {
            let is_tagged = features::is_candidate(&tokens[at - 1], &tokens[at])
                && tagger.odds(tokens, at) > 0.0;
            right += f64::from(is_tagged && is_name);
            tagged += f64::from(is_tagged);
            names += f64::from(is_name);
        });
    }
    println!(
        "{set}, held-out words: precision {:.3}, recall {:.3}",
        right / tagged,
        right / names
    );
}
