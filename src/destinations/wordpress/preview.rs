//! A post as an article.

use serde_json::Value;

use super::post;
use crate::destinations::preview::{Look, Piece, Preview, Style, drop_blanks, take};

pub fn of(content: &Value) -> Preview {
    Preview::of(&post::with_html(content), |preview, rest| {
        drop_blanks(rest);
        preview.within(Style::Title, |preview| {
            preview.html(&take(rest, "title").unwrap_or_default())
        });
        if let Some(id) = rest["featured_media"].as_u64() {
            rest["featured_media"] = id.to_string().into();
        }
        if let Some(source) = take(rest, "featured_media") {
            preview.pieces.push(Piece::Image {
                source,
                alt: String::new(),
            });
        }
        let html = take(rest, "content").unwrap_or_default();
        // Without blocks of its own, WordPress turns line breaks into paragraphs.
        let has_blocks = ["<p>", "<p ", "<!-- wp:"]
            .iter()
            .any(|start| html.contains(start))
            || content["markdown"].is_string();
        preview.within(
            if has_blocks {
                Style::Block
            } else {
                Style::Lines
            },
            |preview| preview.html(&html),
        );
        (!preview.pieces.is_empty()).then_some(Look::Article)
    })
}
