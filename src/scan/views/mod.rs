//! What a reader could recover from a text, as further texts to search.
//!
//! There are three views: [`unescaped`], [`unfolded`] and [`decoded`]. Each holds only the parts
//! of its source that call for it, so plain prose has none. Views have views of their own, down
//! to [`DEEPEST`] layers. What would need more is reported, never passed over.

mod breaks;
mod byte_list;
mod columns;
mod cues;
mod decoded;
mod escapes;
mod focus;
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
use super::prefilter::Literals;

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

/// What a detector has seen in one text.
#[derive(Default)]
pub struct Notes<'k> {
    pub hits: Vec<Hit<'k>>,
    /// Where a secret may be close by. See [`Coverage::NearAnchors`].
    pub anchors: Vec<usize>,
    /// Where a token may start, which needs nothing around it to be found.
    pub prefixes: Vec<usize>,
    /// What found both, and can tell whether a line break splits another.
    pub literals: Option<&'k dyn Literals>,
}

/// Where markup and line breaks are undone.
#[derive(Clone, Copy, PartialEq)]
pub enum Coverage {
    Everywhere,
    /// Enough for detectors that only ever start from an anchor, and much faster on HTML. If a
    /// view then shows anything, the text is searched again, everywhere.
    NearAnchors,
}

/// Runs `detect` on a text and on all its views, and returns the hits with spans in the text.
pub fn search<'k>(
    text: &str,
    coverage: Coverage,
    mut detect: impl FnMut(Text, &mut Notes<'k>),
) -> Vec<Hit<'k>> {
    let mut search_with = |coverage| {
        let mut search = Search {
            detect: &mut detect,
            coverage,
            budget: text.len().saturating_mul(GROWTH).saturating_add(ALLOWANCE),
            has_hit_in_view: false,
        };
        (
            search.visit(Text::submitted(text), Layer::default()),
            search.has_hit_in_view,
        )
    };
    match search_with(coverage) {
        // A long value or a list may go on past the part that was undone.
        (_, true) if coverage == Coverage::NearAnchors => search_with(Coverage::Everywhere).0,
        (hits, _) => hits,
    }
}

/// How a text was arrived at.
#[derive(Clone, Copy, Default)]
struct Layer {
    depth: usize,
    /// Unfolding again would find nothing, until something is decoded.
    is_unfolded: bool,
}

struct Search<F> {
    detect: F,
    coverage: Coverage,
    /// How many more bytes of views may be searched.
    budget: usize,
    has_hit_in_view: bool,
}

impl<'k, F: FnMut(Text, &mut Notes<'k>)> Search<F> {
    fn visit(&mut self, text: Text, layer: Layer) -> Vec<Hit<'k>> {
        let mut notes = Notes::default();
        (self.detect)(text, &mut notes);

        let Layer { depth, is_unfolded } = layer;
        let (content, whole) = (text.content, 0..text.content.len());
        let breaks = if is_unfolded {
            Vec::new()
        } else {
            breaks::find(content)
        };
        let regions = match self.coverage {
            Coverage::Everywhere => vec![whole],
            Coverage::NearAnchors => focus::regions(content, &notes, &breaks),
        };
        let mut hits = notes.hits;
        let mut enter = |view: View, depth, is_unfolded| {
            self.enter(text, &view, Layer { depth, is_unfolded }, &mut hits);
        };
        enter(unescaped::view(content, &regions), depth + 1, is_unfolded);
        enter(decoded::view(text), depth + 1, false);
        enter(unfolded::view(content, &breaks, &regions), depth, true);
        hits
    }

    fn enter(&mut self, source: Text, view: &View, layer: Layer, hits: &mut Vec<Hit<'k>>) {
        if view.text.is_empty() {
            return;
        }
        let found = match self.budget.checked_sub(view.text.len()) {
            Some(left) if layer.depth <= DEEPEST => {
                self.budget = left;
                self.visit(view.as_text(), layer)
            }
            _ => vec![DECODING_BUDGET.at(0..view.text.len(), Level::Certain)],
        };
        self.has_hit_in_view |= !found.is_empty();
        for hit in found {
            let Range { start, end } = view.source_of(&hit.span);
            let span =
                source.content.floor_char_boundary(start)..source.content.ceil_char_boundary(end);
            hits.push(Hit { span, ..hit });
        }
    }
}
