//! Folders and webhooks take any JSON. Where its field names say that it is an e-mail or an article, it is shown as one.

use serde_json::Value;

use super::{Look, Piece, Preview, Style, take};

const ENVELOPE: [&str; 6] = ["from", "to", "cc", "bcc", "reply_to", "subject"];
const BODIES: [&str; 5] = ["text", "body", "content", "message", "markdown"];

pub fn by_field_names(content: &Value) -> Preview {
    Preview::of(content, |preview, rest| {
        let look = if rest["subject"].is_string() {
            preview.within(Style::Envelope, |preview| envelope(preview, rest));
            Look::Mail
        } else {
            preview.within(Style::Title, |preview| {
                preview.text(&take(rest, "title").unwrap_or_default())
            });
            Look::Article
        };
        if let Some(html) = take(rest, "html") {
            preview.html(&html);
        } else if let Some(body) = BODIES.iter().find_map(|field| take(rest, field)) {
            match body.trim_start().starts_with('<') {
                true => preview.html(&body),
                false => preview.within(Style::Lines, |preview| preview.text(&body)),
            }
        }
        (!preview.pieces.is_empty()).then_some(look)
    })
}

fn envelope(preview: &mut Preview, rest: &mut Value) {
    for field in ENVELOPE {
        let list = rest[field]
            .as_array()
            .and_then(|items| items.iter().map(Value::as_str).collect::<Option<Vec<_>>>());
        if let Some(joined) = list.map(|addresses| addresses.join(", ")) {
            rest[field] = joined.into();
        }
        if let Some(text) = take(rest, field) {
            preview.within(Style::Block, |preview| {
                preview.pieces.push(Piece::Label(field));
                preview.text(&text);
            });
        }
    }
}
