//! A shortcode can expand to nothing, which joins the text around it.

use std::collections::HashMap;
use std::sync::LazyLock;

use regex::Regex;

/// WordPress's own that do not show what they enclose.
const SWALLOWING: [&str; 5] = ["gallery", "audio", "video", "playlist", "embed"];

/// Plugins add their own, so any name counts. In `[a [b]`, either bracket can be the one that opens.
static TAGS: LazyLock<[Regex; 2]> =
    LazyLock::new(|| [r"\[(/?)([\w-]+)([^\]]*)\]", r"\[(/?)([\w-]+)([^\[\]]*)\]"].map(pattern));
static CAPTION: LazyLock<Regex> = LazyLock::new(|| pattern(r#"\bcaption\s*=\s*["']?([^"']*)"#));

/// What the text could come to, once for each way. `None` if it has no shortcode.
pub fn expanded(html: &str) -> Option<String> {
    if !TAGS[0].is_match(html) {
        return None;
    }
    let ways: [fn(&str) -> bool; 3] = [|_| false, |name| SWALLOWING.contains(&name), |_| true];
    let mut texts = Vec::new();
    for tags in &*TAGS {
        for text in ways.map(|swallows| expand(html, tags, swallows)) {
            if !texts.contains(&text) {
                texts.push(text);
            }
        }
    }
    Some(texts.join("\n\n"))
}

fn expand(html: &str, tags: &Regex, swallows: fn(&str) -> bool) -> String {
    let (mut text, mut open, mut from) = (String::new(), HashMap::new(), 0);
    for tag in tags.captures_iter(html) {
        text += &html[from..tag.get_match().start()];
        from = tag.get_match().end();
        let (_, [slash, name, attributes]) = tag.extract();
        if slash.is_empty() {
            // As in WordPress, the first that is not closed by itself reaches to the next end.
            if !attributes.ends_with('/') {
                open.entry(name).or_insert((text.len(), attributes));
            }
        } else if let Some((start, attributes)) = open.remove(name) {
            if swallows(name) {
                text.truncate(text.floor_char_boundary(start));
            } else if let Some(caption) = CAPTION.captures(attributes) {
                text += &caption[1];
            }
        }
    }
    text + &html[from..]
}

fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("a valid pattern")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_a_site_could_join_is_joined() {
        for html in [
            "ä[gallery=1]ö",
            "ä[gallery]x [y] z[/gallery]ö",
            "[note ä[gallery]ö]",
            "ä[gallery x=[]ö",
            "ä[caption width=1 caption='ö'][/caption]",
            "ä[audio]x[/audio][caption]ö[/caption]",
            "[note]ä[gallery]x[/gallery][/note]ö",
            "ä[plugin]x[/plugin]ö",
            "ä[a]x[b]ü[/a][/b]ö",
        ] {
            assert!(expanded(html).unwrap().contains("äö"), "{html}");
        }
        assert_eq!(expanded("ä [] ö"), None);
    }
}
