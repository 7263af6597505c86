//! Reads HTML into a preview's pieces. No tag or attribute of it is kept: each is drawn as a style, or listed.

use std::sync::LazyLock;

use html5gum::{DefaultEmitter, Error, StartTag, Token, Tokenizer};
use regex::Regex;

use super::{Hiding, Piece, Preview, Style};

const DEEPEST: usize = 64;
/// They have no look of their own.
const NEUTRAL: [&str; 16] = [
    "span", "thead", "tbody", "tfoot", "u", "sub", "sup", "mark", "abbr", "font", "ins", "time",
    "picture", "html", "head", "body",
];
const UNSHOWN: [&str; 7] = [
    "template", "noscript", "title", "dialog", "datalist", "noembed", "noframes",
];

static CONCEALING: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(concat!(
        r"(?i)display\s*:\s*none|hidden|screen-reader|sr-only|clip|:\s*-\d{3}",
        r"|(^|[\s;])(opacity|font-size|(max-)?(height|width))\s*:\s*(0?\.0|0([^.]|$)|[12]p)",
        r"|(^|[\s;])color\s*:\s*(white|transparent|#fff|rgba?\(\s*255\D+255\D+255)"
    ))
    .expect("a valid pattern")
});

struct Element {
    name: String,
    styles: Vec<Style>,
    first_piece: usize,
    target: Option<String>,
}

impl Preview {
    pub(in crate::destinations) fn html(&mut self, html: &str) {
        let mut emitter = DefaultEmitter::default();
        emitter.naively_switch_states(true);
        let mut open: Vec<Element> = Vec::new();
        for Ok(token) in Tokenizer::new_with_emitter(html, emitter) {
            match token {
                Token::StartTag(tag) => self.start(&tag, &mut open),
                Token::EndTag(tag) => match open
                    .iter()
                    .rposition(|element| element.name.as_bytes() == &tag.name[..])
                {
                    Some(depth) => self.close(&mut open, depth),
                    None => self.note(Hiding::Attribute, &format!("</{}>", text(&tag.name)), ""),
                },
                Token::String(piece) => match open.last().map(|element| element.name.as_str()) {
                    Some(name @ ("script" | "style")) => {
                        self.note(Hiding::Script, name, &text(&piece))
                    }
                    _ => self.text(&text(&piece)),
                },
                Token::Comment(comment) => self.note(Hiding::Comment, "", text(&comment).trim()),
                Token::Doctype(_) | Token::ProcessingInstruction(_) => self.is_garbled = true,
                Token::Error(error) => self.is_garbled |= loses_text(error.value),
            }
        }
        self.close(&mut open, 0);
    }

    fn start(&mut self, tag: &StartTag<()>, open: &mut Vec<Element>) {
        let name = text(&tag.name);
        let attribute = |key: &str| tag.attributes.get(key.as_bytes()).map(|value| text(value));
        for (key, value) in &tag.attributes {
            let key = text(key);
            if !matches!((&*name, &*key), ("a", "href") | ("img", "src" | "alt")) {
                self.note(Hiding::Attribute, &format!("<{name}> {key}"), &text(value));
            }
        }
        match &*name {
            "br" => return self.pieces.push(Piece::Break),
            "hr" => return self.pieces.push(Piece::Rule),
            "img" => {
                let [source, alt] = ["src", "alt"].map(|key| attribute(key).unwrap_or_default());
                self.is_garbled |= source.starts_with("data:");
                return self.pieces.push(Piece::Image { source, alt });
            }
            "p" | "li" | "td" | "tr" if open.last().is_some_and(|element| element.name == name) => {
                self.close(open, open.len() - 1);
            }
            _ => {}
        }
        let style = style_of(&name);
        if style.is_none() && !NEUTRAL.contains(&&*name) && !matches!(&*name, "script" | "style") {
            self.pieces.push(Piece::Other(format!("<{name}>")));
        }
        let is_concealed = UNSHOWN.contains(&&*name)
            || attribute("hidden").is_some()
            || ["style", "class"]
                .into_iter()
                .filter_map(attribute)
                .any(|value| CONCEALING.is_match(&value));
        let styles: Vec<_> = style
            .into_iter()
            .chain(is_concealed.then_some(Style::Invisible))
            .collect();
        if open.len() == DEEPEST {
            self.close(open, DEEPEST - 1);
        }
        self.pieces.extend(styles.iter().copied().map(Piece::Open));
        open.push(Element {
            target: attribute("href").filter(|_| name == "a"),
            first_piece: self.pieces.len(),
            name,
            styles,
        });
    }

    fn close(&mut self, open: &mut Vec<Element>, depth: usize) {
        for element in open.drain(depth..).rev() {
            let is_invisible = element.styles.contains(&Style::Invisible);
            if is_invisible || element.target.is_some() {
                let words = self.first_words(element.first_piece);
                if let Some(target) = element.target.filter(|target| *target != words) {
                    self.note(Hiding::Link, &words, &target);
                }
                if is_invisible && !words.is_empty() {
                    self.note(Hiding::Invisible, "", &words);
                }
            }
            self.pieces
                .extend(element.styles.into_iter().rev().map(Piece::Close));
        }
    }

    /// Enough to recognise them by. All of them stand in the preview.
    fn first_words(&self, from: usize) -> String {
        let texts = self.pieces[from..]
            .iter()
            .take(16)
            .filter_map(|piece| match piece {
                Piece::Text(text) => Some(text.chars()),
                _ => None,
            });
        texts
            .flatten()
            .take(300)
            .collect::<String>()
            .trim()
            .to_owned()
    }
}

fn style_of(name: &str) -> Option<Style> {
    Some(match name {
        "h1" | "h2" | "h3" | "h4" | "h5" | "h6" => Style::Heading,
        "p" => Style::Paragraph,
        "div" | "section" | "article" | "figure" | "header" | "footer" | "aside" | "main"
        | "address" | "dl" | "dt" | "dd" | "center" => Style::Block,
        "b" | "strong" => Style::Bold,
        "i" | "em" | "cite" => Style::Italic,
        "s" | "del" | "strike" => Style::Strike,
        "code" | "kbd" => Style::Code,
        "pre" => Style::Preformatted,
        "blockquote" => Style::Quote,
        "ul" => Style::List,
        "ol" => Style::Numbered,
        "li" => Style::Item,
        "table" => Style::Table,
        "tr" => Style::Row,
        "td" | "th" => Style::Cell,
        "a" => Style::Link,
        "button" => Style::Button,
        "small" | "figcaption" | "caption" => Style::Small,
        _ => return None,
    })
}

/// The errors after which a tokenizer passes over something.
fn loses_text(error: Error) -> bool {
    matches!(
        error,
        Error::DuplicateAttribute | Error::EndTagWithAttributes | Error::EofInTag
    )
}

fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}
