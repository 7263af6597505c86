//! Where other detectors have found someone.

use std::ops::Range;

use crate::scan::hit::Hit;
use crate::scan::text::span_of;

/// The spans of names and e-mail addresses, sorted and apart.
pub struct People(Vec<Range<usize>>);

impl People {
    pub fn among(hits: &[Hit]) -> Self {
        let mut spans: Vec<_> = hits
            .iter()
            .filter(|hit| matches!(hit.kind.split('.').next(), Some("person" | "email")))
            .map(|hit| hit.span.clone())
            .collect();
        spans.sort_unstable_by_key(|span| span.start);
        spans.dedup_by(|next, kept| {
            let overlaps = next.start < kept.end;
            if overlaps {
                kept.end = kept.end.max(next.end);
            }
            overlaps
        });
        Self(spans)
    }

    /// Those that reach into a span.
    pub fn within(&self, span: &Range<usize>) -> &[Range<usize>] {
        let rest = &self.0[self.0.partition_point(|name| name.end <= span.start)..];
        &rest[..rest.partition_point(|name| name.start < span.end)]
    }

    /// The longer of the parts of a phrase before and after the names in it, if any is left.
    pub fn cut_from(&self, text: &str, phrase: &Range<usize>) -> Option<Range<usize>> {
        let names = self.within(phrase);
        let Some((first, last)) = names.first().zip(names.last()) else {
            return Some(phrase.clone());
        };
        [phrase.start..first.start, last.end..phrase.end]
            .into_iter()
            .filter_map(|part| text.get(part).map(str::trim))
            .filter(|part| !part.is_empty())
            .max_by_key(|part| part.len())
            .map(|part| span_of(text, part))
    }
}
