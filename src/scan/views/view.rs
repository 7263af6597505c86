//! A text derived from another, and the way back to the offsets it came from.

use std::ops::Range;

use crate::scan::text::{is_visible, line_around, run_end, run_start};

/// Stands between the unrelated parts of a view. No detector reads across it.
const GAP: &str = "\n\0\n";

/// Some parts of a source text, rewritten.
#[derive(Default)]
pub struct View {
    pub text: String,
    pieces: Vec<Piece>,
}

/// A stretch of a view, up to the start of the next one.
struct Piece {
    start: usize,
    source: Range<usize>,
    /// A copy maps back byte for byte. Any part of a replacement maps to all of its source.
    is_copy: bool,
}

impl View {
    /// Appends a part of the source as it is.
    pub fn copy(&mut self, source: &str, span: Range<usize>) {
        self.push(&source[span.clone()], span, true);
    }

    /// Appends what a part of the source stands for.
    pub fn replace(&mut self, span: Range<usize>, meaning: &str) {
        self.push(meaning, span, false);
    }

    /// Ends the current part: what is appended next does not follow on from it.
    pub fn gap(&mut self) {
        if let Some(last) = self.pieces.last() {
            self.replace(last.source.end..last.source.end, GAP);
        }
    }

    fn push(&mut self, text: &str, source: Range<usize>, is_copy: bool) {
        if !text.is_empty() {
            if self.pieces.is_empty() {
                // Growing from nothing would take more time than filling most views.
                self.pieces.reserve(32);
                self.text.reserve(1000);
            }
            self.pieces.push(Piece {
                start: self.text.len(),
                source,
                is_copy,
            });
            self.text.push_str(text);
        }
    }

    /// The part of the source that a non-empty span of the view came from.
    pub fn source_of(&self, span: &Range<usize>) -> Range<usize> {
        let (first, last) = (self.byte_source(span.start), self.byte_source(span.end - 1));
        first.start.min(last.start)..first.end.max(last.end)
    }

    fn byte_source(&self, at: usize) -> Range<usize> {
        let piece = &self.pieces[self.pieces.partition_point(|piece| piece.start <= at) - 1];
        if piece.is_copy {
            let start = piece.source.start + (at - piece.start);
            start..start + 1
        } else {
            piece.source.clone()
        }
    }

    /// The view as detectors see it.
    pub fn as_text(&self) -> Text<'_> {
        Text {
            content: &self.text,
            pieces: &self.pieces,
        }
    }
}

/// A text to look at: the submitted one, or a view of it.
#[derive(Clone, Copy)]
pub struct Text<'t> {
    pub content: &'t str,
    pieces: &'t [Piece],
}

impl<'t> Text<'t> {
    pub fn submitted(content: &'t str) -> Self {
        Self {
            content,
            pieces: &[],
        }
    }

    /// Whether two pieces were joined here. Joining is a guess, so a token may end at a seam.
    pub fn has_seam(&self, at: usize) -> bool {
        self.pieces
            .binary_search_by_key(&at, |piece| piece.start)
            .is_ok()
    }

    /// Whether a span is a plain copy from the text before, and so has been looked at already.
    pub fn is_unchanged(&self, span: &Range<usize>) -> bool {
        let next = self
            .pieces
            .partition_point(|piece| piece.start < span.start.max(1));
        next > 0
            && self.pieces[next - 1].is_copy
            && self
                .pieces
                .get(next)
                .is_none_or(|piece| piece.start > span.end)
    }
}

/// A part of a text and what it stands for.
pub struct Edit {
    pub span: Range<usize>,
    pub meaning: Meaning,
}

pub enum Meaning {
    Char(char),
    Str(&'static str),
}

impl Edit {
    pub fn to_char(span: Range<usize>, meaning: char) -> Self {
        Self {
            span,
            meaning: Meaning::Char(meaning),
        }
    }

    pub fn to_str(span: Range<usize>, meaning: &'static str) -> Self {
        Self {
            span,
            meaning: Meaning::Str(meaning),
        }
    }

    pub fn remove(span: Range<usize>) -> Self {
        Self::to_str(span, "")
    }
}

/// Builds a view out of edits and the lines around them, leaving out the rest of the source.
pub struct Excerpts<'t> {
    source: &'t str,
    view: View,
    /// The part of the source that excerpts are taken from.
    region: Range<usize>,
    /// The end of the last edit in the region.
    done: Option<usize>,
}

impl<'t> Excerpts<'t> {
    /// The context kept on each side of an edit, before it is rounded out to whole lines.
    const MARGIN: usize = 96;
    /// In a line longer than this, rounding stops at the next white space.
    const LONG_LINE: usize = 256;

    pub fn of(source: &'t str) -> Self {
        Self {
            source,
            view: View::default(),
            region: 0..source.len(),
            done: None,
        }
    }

    /// Takes the next excerpts from this region only.
    pub fn move_to(&mut self, region: Range<usize>) {
        self.close(self.region.end);
        self.region = region;
    }

    /// Edits must come from left to right. One that overlaps the last is dropped.
    #[inline]
    pub fn apply(&mut self, Edit { span, meaning }: Edit) {
        let from = match self.done {
            Some(done) if span.start < done => return,
            Some(done) if span.start - done <= 3 * Self::MARGIN => done,
            _ => self.skip_towards(span.start),
        };
        self.view.copy(self.source, from..span.start);
        self.done = Some(span.end);
        match meaning {
            Meaning::Char(meaning) => self.view.replace(span, meaning.encode_utf8(&mut [0; 4])),
            Meaning::Str(meaning) => self.view.replace(span, meaning),
        }
    }

    pub fn finish(mut self) -> View {
        self.close(self.region.end);
        self.view
    }

    /// Adds the margin after the last edit, and returns where that ends.
    fn close(&mut self, limit: usize) -> Option<usize> {
        let done = self.done.take()?;
        let limit = limit.max(done);
        let margin = self
            .source
            .ceil_char_boundary(done + Self::MARGIN)
            .min(limit);
        let line = line_around(self.source, margin, Self::LONG_LINE)
            .end
            .min(limit);
        let end = run_end(self.source, line, limit - line, is_visible);
        self.view.copy(self.source, done..end);
        Some(end)
    }

    /// Leaves out what lies between the margins of the last edit and the one at `next`, and
    /// returns where to go on.
    fn skip_towards(&mut self, next: usize) -> usize {
        let closed = self.close(next);
        let floor = closed.unwrap_or(self.region.start).min(next);
        let margin = self
            .source
            .floor_char_boundary(next.saturating_sub(Self::MARGIN))
            .max(floor);
        let line = line_around(self.source, margin, Self::LONG_LINE)
            .start
            .max(floor);
        let start = run_start(self.source, line, line - floor, is_visible);
        if closed != Some(start) {
            self.view.gap();
        }
        start
    }
}
