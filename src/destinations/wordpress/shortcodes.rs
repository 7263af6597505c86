//! A shortcode can expand to nothing, which joins the text around it.

use std::sync::LazyLock;

use regex::Regex;

const OPENING: &str = r"\[[\w-]+(?:[\s/][^\]]*)?\]";
const CLOSING: &str = r"\[/[\w-]+\]";

/// Plugins add their own, so any name counts. One keeps what it encloses, and another drops it.
static WAYS: LazyLock<[Regex; 2]> = LazyLock::new(|| {
    [
        format!("{OPENING}|{CLOSING}"),
        format!(r"{OPENING}(?:[^\[]*{CLOSING})?"),
    ]
    .map(|pattern| Regex::new(&pattern).expect("a valid pattern"))
});

/// What the text could come to, once for each way. `None` if it has no shortcode.
pub fn expanded(html: &str) -> Option<String> {
    WAYS[0].is_match(html).then(|| {
        let mut texts: Vec<_> = WAYS.iter().map(|way| way.replace_all(html, "")).collect();
        texts.dedup();
        texts.join("\n\n")
    })
}
