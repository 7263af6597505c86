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
