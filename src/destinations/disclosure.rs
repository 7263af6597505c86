//! Adding a destination's disclosure line to a text.

use serde_json::Value;

/// For destinations that take any JSON: to each field that is plainly the text, or else as a field of its own.
pub(super) fn by_field_names(content: &mut Value, line: &str) {
    let texts: Vec<_> = ["html", "text", "body", "content", "message"]
        .into_iter()
        .filter(|field| content[field].is_string())
        .collect();
    if texts.is_empty() {
        content["disclosure"] = line.into();
    }
    for field in texts {
        let is_html = field == "html"
            || content[field]
                .as_str()
                .is_some_and(|text| text.trim_start().starts_with('<'));
        append(
            &mut content[field],
            &if is_html {
                paragraph(line)
            } else {
                line.to_owned()
            },
        );
    }
}

/// An update's text has it already, perhaps no longer at the end.
pub(super) fn append(field: &mut Value, line: &str) {
    let text = field.as_str().unwrap_or_default();
    let ending = format!("\n\n{line}");
    *field = match text.replace(&ending, "") {
        rest if rest.trim().is_empty() || rest == line => line.into(),
        rest => (rest + &ending).into(),
    };
}

pub(super) fn paragraph(line: &str) -> String {
    format!(
        r#"<p class="ai-disclosure">{}</p>"#,
        htmlize::escape_text(line)
    )
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use crate::config::Config;
    use crate::destinations::Destination;
    use crate::destinations::preview::Piece;

    #[test]
    fn each_kind_shows_the_line_once_however_often_it_is_added() {
        let config = "destinations.folder = { kind = 'folder', path = 'x' }
            destinations.slack = { kind = 'slack-webhook', url = { env = 'X' } }
            destinations.blog = { kind = 'wordpress', url = 'https://blog.example', user = 'u', password = { env = 'X' } }";
        let (destinations, line) = (
            Destination::all_in(&Config::parse(config, "".into()).unwrap()).unwrap(),
            "KI & Redaktion",
        );
        for (name, content) in [
            ("folder", json!({"subject": "a", "html": "<p>b</p>"})),
            ("slack", json!({"text": "a"})),
            ("slack", json!({"markdown_text": "a"})),
            (
                "slack",
                json!({"text": "a", "blocks": [{"type": "divider"}]}),
            ),
            ("slack", json!({"attachments": [{"text": "a"}]})),
            ("blog", json!({"title": "a"})),
            ("blog", json!({"markdown": "a"})),
        ] {
            let once = destinations[name].disclosed(&content, line);
            assert_eq!(destinations[name].disclosed(&once, line), once);
            let pieces = destinations[name].preview(&once).pieces;
            let shown: String = pieces
                .iter()
                .map(|piece| {
                    if let Piece::Text(text) = piece {
                        text
                    } else {
                        ""
                    }
                })
                .collect();
            assert_eq!(shown.matches(line).count(), 1, "{once}");
        }
    }
}
