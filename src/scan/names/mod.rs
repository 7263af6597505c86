//! Finds the names of people with a small embedded model. See `docs/reference/models.md`.

mod context;
mod cues;
mod features;
mod form;
mod guess;
mod lexicon;
mod namesake;
mod reader;
mod roster;
mod spelling;
mod split;
mod tagger;
#[cfg(test)]
mod tests;
mod token;
mod words;

pub use self::form::{Label, Labelled, rate};
pub use self::guess::{are_one_name, may_be_first_name};
pub use self::namesake::NAMESAKE_LIST;
use self::reader::{MARGIN, Name, Reader};
use self::tagger::Tagger;
use self::token::{Token, Tokens};
use super::finding::{Class, Level};
use super::hit::{Evidence, Hit, Kind};

pub const PERSON: Kind = Kind {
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
    in_sentences(text, hits);
    form::detect(text, hits);
}

fn in_sentences(text: &str, hits: &mut Vec<Hit>) {
    let padding = || std::iter::repeat_n(Token::default(), MARGIN);
    let mut source = Tokens::new(text, TAGGER.lexicon);
    let mut tokens = Vec::with_capacity(BATCH.min(text.len() + MARGIN) + MARGIN);
    tokens.extend(padding());
    // The offset of the next entry in a list of people, which may be in the next batch.
    let mut entry = None;
    loop {
        tokens.extend(source.by_ref().take(BATCH - tokens.len()));
        let is_last = tokens.len() < BATCH;
        if is_last {
            tokens.extend(padding());
        }
        let reader = Reader::new(TAGGER, &tokens);
        let mut at = MARGIN;
        while at + MARGIN < tokens.len() {
            let mut name = reader.name_at(at);
            if entry == Some(tokens[at].start) && tokens[at].is_word() {
                entry = reader.next_entry(at).map(|next| tokens[next].start);
                if !name.as_ref().is_some_and(|name| name.identifies)
                    && reader.is_listed_surname(at)
                {
                    name = Some(Name {
                        tokens: at..at + 1,
                        identifies: true,
                    });
                }
            } else if let Some(first) = reader.roster_after(at) {
                entry = Some(tokens[first].start);
            }
            let Some(name) = name else {
                at += 1;
                continue;
            };
            at = name.tokens.end;
            if let Some(level) = reader.level(&name) {
                let (first, last) = (&tokens[name.tokens.start], &tokens[at - 1]);
                hits.push(PERSON.at(first.start..last.start + last.text.len(), level));
            }
        }
        if is_last {
            return;
        }
        tokens.drain(..at - MARGIN);
    }
}
