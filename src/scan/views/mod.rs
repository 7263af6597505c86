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

pub use self::focus::ends_cell;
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
    /// Enough for detectors that only ever start from an anchor, and much faster on HTML.
    NearAnchors,
}

/// Runs `detect` on a text and on all its views, and returns the hits with spans in the text.
pub fn search<'k>(
    text: &str,
    coverage: Coverage,
    detect: impl FnMut(Text, &mut Notes<'k>),
) -> Vec<Hit<'k>> {
    let budget = text.len().saturating_mul(GROWTH).saturating_add(ALLOWANCE);
    let top = Layer {
        depth: 0,
        is_unfolded: false,
        coverage,
    };
    Search { detect, budget }.visit(Text::submitted(text), top)
}

/// How a text was arrived at.
#[derive(Clone, Copy)]
struct Layer {
    depth: usize,
    /// Unfolding again would find nothing, until something is decoded.
    is_unfolded: bool,
    coverage: Coverage,
}

struct Search<F> {
    detect: F,
    /// How many more bytes of views may be searched.
    budget: usize,
}

impl<'k, F: FnMut(Text, &mut Notes<'k>)> Search<F> {
    fn visit(&mut self, text: Text, layer: Layer) -> Vec<Hit<'k>> {
        let mut notes = Notes::default();
        (self.detect)(text, &mut notes);

        let content = text.content;
        let breaks = if layer.is_unfolded {
            Vec::new()
        } else {
            breaks::find(content)
        };
        let whole = 0..content.len();
        let regions = match layer.coverage {
            Coverage::Everywhere => vec![whole],
            // Markup near an anchor was undone before unfolding, and what that gave was unfolded.
            Coverage::NearAnchors if layer.is_unfolded => {
                focus::regions(content, &Notes::default(), &[])
            }
            Coverage::NearAnchors => focus::regions(content, &notes, &breaks),
        };
        let below = Layer {
            depth: layer.depth + 1,
            ..layer
        };
        let mut hits = notes.hits;
        self.enter(text, &unescaped::view(content, &regions), below, &mut hits);
        self.enter(
            text,
            &decoded::view(text),
            Layer {
                is_unfolded: false,
                ..below
            },
            &mut hits,
        );
        self.enter(
            text,
            &unfolded::view(content, &breaks, &regions),
            Layer {
                is_unfolded: true,
                ..layer
            },
            &mut hits,
        );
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
        for hit in found {
            let Range { start, end } = view.source_of(&hit.span);
            let span =
                source.content.floor_char_boundary(start)..source.content.ceil_char_boundary(end);
            hits.push(Hit { span, ..hit });
        }
    }
}
