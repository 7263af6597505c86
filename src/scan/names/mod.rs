//! Finds the names of people with a small embedded model. See `docs/names.md`.

mod cues;
mod features;
mod lexicon;
mod reader;
mod tagger;
#[cfg(test)]
mod tests;
mod token;

pub use self::cues::NAMESAKE_LIST;
use self::reader::{MARGIN, Reader};
use self::tagger::Tagger;
use self::token::{Token, Tokens};
use super::finding::{Class, Level};
use super::hit::{Evidence, Hit, Kind};

const PERSON: Kind = Kind {
    id: "person",
    class: Class::Personal,
    evidence: Evidence::Label,
    description: "A person's name",
};

pub const KINDS: &[&Kind] = &[&PERSON];

/// The trained model. It is read in place, so only the pages that a text needs are ever loaded.
pub static MODEL: &[u8] = include_bytes!("model.bin");

static TAGGER: Tagger = Tagger::new(MODEL);

/// How many tokens are held at once, so that memory does not grow with the text.
const BATCH: usize = 512;

pub fn detect(text: &str, hits: &mut Vec<Hit>) {
    let padding = || std::iter::repeat_n(Token::default(), MARGIN);
    let mut source = Tokens::new(text, TAGGER.lexicon).chain(padding());
    let mut tokens = Vec::with_capacity(BATCH.min(text.len() + 2 * MARGIN));
    tokens.extend(padding());
    loop {
        tokens.extend(source.by_ref().take(BATCH - tokens.len()));
        let reader = Reader {
            tagger: TAGGER,
            tokens: &tokens,
        };
        let mut at = MARGIN;
        while at + MARGIN < tokens.len() {
            let Some(name) = reader.name_at(at) else {
                at += 1;
                continue;
            };
            at = name.tokens.end;
            if !reader.is_namesake(&name) {
                let level = if name.identifies {
                    Level::Certain
                } else {
                    Level::Noted
                };
                let (first, last) = (&tokens[name.tokens.start], &tokens[at - 1]);
                hits.push(PERSON.at(first.start..last.start + last.text.len(), level));
            }
        }
        if tokens.len() < BATCH {
            return;
        }
        tokens.drain(..at - MARGIN);
    }
}
