//! What a reader could recover from a text, as further texts to search.
//!
//! There are three views: [`unescaped`], [`unfolded`] and [`decoded`]. Each holds only the parts
//! of its source that call for it, so plain prose has none. Views have views of their own, down
//! to [`DEEPEST`] layers. What would need more is reported, never passed over.

mod decoded;
mod escapes;
mod hex_dump;
mod markup;
mod unescaped;
mod unfolded;
mod unicode;
mod view;

use std::ops::Range;

pub use self::unescaped::unescape;
pub use self::view::Text;
use self::view::View;
use super::finding::{Class, Level};
use super::hit::{Evidence, Hit, Kind};

/// How many layers of escaping and encoding are undone.
pub const DEEPEST: usize = 8;
/// All views of a text together may be this many times its length, and a little more.
const GROWTH: usize = 24;
const ALLOWANCE: usize = 16 << 10;

pub const DECODING_BUDGET: Kind = Kind {
    id: "decoding_budget",
    class: Class::Other,
    evidence: Evidence::Shape,
    description: "Content nested or encoded too deeply to be read",
};

/// Runs `detect` on a text and on all its views, and returns the hits with spans in the text.
pub fn search<'k>(text: &str, detect: impl FnMut(Text, &mut Vec<Hit<'k>>)) -> Vec<Hit<'k>> {
    let budget = text.len().saturating_mul(GROWTH).saturating_add(ALLOWANCE);
    Search { detect, budget }.visit(Text::submitted(text), 0, false)
}

struct Search<F> {
    detect: F,
    /// How many more bytes of views may be searched.
    budget: usize,
}

impl<'k, F: FnMut(Text, &mut Vec<Hit<'k>>)> Search<F> {
    fn visit(&mut self, text: Text, depth: usize, is_unfolded: bool) -> Vec<Hit<'k>> {
        let mut hits = Vec::new();
        (self.detect)(text, &mut hits);
        self.enter(
            text,
            &unescaped::view(text.content),
            depth + 1,
            is_unfolded,
            &mut hits,
        );
        self.enter(text, &decoded::view(text), depth + 1, false, &mut hits);
        if !is_unfolded {
            self.enter(text, &unfolded::view(text.content), depth, true, &mut hits);
        }
        hits
    }

    fn enter(
        &mut self,
        source: Text,
        view: &View,
        depth: usize,
        is_unfolded: bool,
        hits: &mut Vec<Hit<'k>>,
    ) {
        if view.text.is_empty() {
            return;
        }
        let found = match self.budget.checked_sub(view.text.len()) {
            Some(left) if depth <= DEEPEST => {
                self.budget = left;
                self.visit(view.as_text(), depth, is_unfolded)
            }
            _ => vec![DECODING_BUDGET.at(0..view.text.len(), Level::Certain)],
        };
        for hit in found {
            let Range { start, end } = view.source_of(&hit.span);
            let span =
                source.content.floor_char_boundary(start)..source.content.ceil_char_boundary(end);
            hits.push(Hit { span, ..hit });
        }
    }
}
