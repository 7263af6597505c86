//! A message as Slack draws it: its text, blocks and attachments.

use std::sync::LazyLock;

use pulldown_cmark::{Event, Options, Parser};
use regex::Regex;
use serde_json::Value;

use crate::destinations::preview::{Hiding, Look, Piece, Preview, Style, drop_blanks, items, take};

const DEEPEST: usize = 4;

static MRKDWN: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(concat!(
        r"(?s:```\n?(?<pre>.+?)```\n?)|`(?<code>[^`\n]+)`|<(?<angle>[@#!][^<>\n]+|[a-z]+:[^<>\n]+)>",
        r"|(?-u:\B)\*(?<bold>[^*\n]+)\*(?-u:\B)|(?-u:\b)_(?<italic>[^_\n]+)_(?-u:\b)|(?-u:\B)~(?<strike>[^~\n]+)~(?-u:\B)",
        r"|(?m:^(?:>|&gt;) ?(?<quote>.+)\n?)|:(?<emoji>[a-z0-9_+-]+):|(?<url>https?://[^\s<>]+)"
    ))
    .expect("a valid pattern")
});

pub fn of(content: &Value) -> Preview {
    Preview::of(content, |preview, rest| {
        let is_plain = rest["mrkdwn"] == false;
        drop_blanks(rest);
        take(rest, "channel");
        preview.within(Style::Title, |preview| {
            preview.text(&take(rest, "username").unwrap_or_default())
        });
        // Beside blocks, the text shows only in notifications.
        if rest["blocks"].is_null() {
            let text = take(rest, "text").unwrap_or_default();
            preview.within(Style::Lines, |preview| {
                if is_plain {
                    preview.text(&text)
                } else {
                    mrkdwn(preview, &text, 0)
                }
            });
        } else if let Some(text) = take(rest, "text") {
            preview.note(Hiding::Field, "/notification", &text);
        }
        markdown(preview, &take(rest, "markdown_text").unwrap_or_default());
        children(preview, rest, "blocks");
        for attached in items(rest, "attachments") {
            attachment(preview, attached);
        }
        Some(Look::Chat)
    })
}

fn children(preview: &mut Preview, parent: &mut Value, key: &str) {
    items(parent, key).for_each(|child| element(preview, child));
}

fn child(preview: &mut Preview, parent: &mut Value, key: &str) {
    if let Some(child) = parent.get_mut(key).filter(|child| child.is_object()) {
        element(preview, child);
    }
}

fn element(preview: &mut Preview, block: &mut Value) {
    let Some(kind) = take(block, "type") else {
        return;
    };
    let numbered = block["style"] == "ordered";
    let styled = [
        ("bold", Style::Bold),
        ("italic", Style::Italic),
        ("strike", Style::Strike),
        ("code", Style::Code),
    ]
    .into_iter()
    .find_map(|(name, style)| (block["style"][name] == true).then_some(style));
    let mut field = |key| take(block, key).unwrap_or_default();
    match kind.as_str() {
        "mrkdwn" => preview.within(Style::Lines, |preview| mrkdwn(preview, &field("text"), 0)),
        "markdown" => markdown(preview, &field("text")),
        "plain_text" => {
            static EMOJI: LazyLock<Regex> =
                LazyLock::new(|| Regex::new(":([a-z0-9_+-]+):").expect("a valid pattern"));
            let drawn = |name: &regex::Captures<'_>| {
                emojis::get_by_shortcode(&name[1])
                    .map_or(&name[0], |emoji| emoji.as_str())
                    .to_owned()
            };
            preview.text(&EMOJI.replace_all(&field("text"), drawn));
        }
        "raw_text" | "text" => match styled {
            Some(style) => preview.within(style, |preview| preview.text(&field("text"))),
            None => preview.text(&field("text")),
        },
        "divider" => preview.pieces.push(Piece::Rule),
        "image" => preview.pieces.push(Piece::Image {
            source: field("image_url"),
            alt: field("alt_text"),
        }),
        "link" => {
            let (target, label) = (field("url"), field("text"));
            preview.link(&target, if label.is_empty() { &target } else { &label });
        }
        "emoji" => emoji(preview, &field("name")),
        "user" => mention(preview, '@', &field("user_id")),
        "usergroup" => mention(preview, '@', &field("usergroup_id")),
        "broadcast" => mention(preview, '@', &field("range")),
        "channel" => mention(preview, '#', &field("channel_id")),
        "button" => {
            if let Some(target) = take(block, "url") {
                preview.note(
                    Hiding::Link,
                    block["text"]["text"].as_str().unwrap_or_default(),
                    &target,
                );
            }
            preview.within(Style::Button, |preview| child(preview, block, "text"));
        }
        "header" => preview.within(Style::Heading, |preview| child(preview, block, "text")),
        "section" => preview.within(Style::Block, |preview| {
            child(preview, block, "text");
            preview.within(Style::Columns, |preview| {
                items(block, "fields").for_each(|cell| {
                    preview.within(Style::Block, |preview| element(preview, cell))
                });
            });
            child(preview, block, "accessory");
        }),
        "rich_text_list" => preview.within(
            if numbered {
                Style::Numbered
            } else {
                Style::List
            },
            |preview| {
                items(block, "elements")
                    .for_each(|item| preview.within(Style::Item, |preview| element(preview, item)));
            },
        ),
        "table" => preview.within(Style::Table, |preview| {
            for row in items(block, "rows").filter_map(Value::as_array_mut) {
                preview.within(Style::Row, |preview| {
                    row.iter_mut().for_each(|cell| {
                        preview.within(Style::Cell, |preview| element(preview, cell))
                    });
                });
            }
        }),
        container => {
            let style = match container {
                "context" => Style::Small,
                "actions" | "rich_text" => Style::Block,
                "rich_text_section" => Style::Lines,
                "rich_text_quote" => Style::Quote,
                "rich_text_preformatted" => Style::Preformatted,
                _ => return preview.pieces.push(Piece::Other(kind)),
            };
            preview.within(style, |preview| children(preview, block, "elements"));
        }
    }
}

fn attachment(preview: &mut Preview, attached: &mut Value) {
    let line = |preview: &mut Preview, object: &mut Value, key, style| {
        preview.within(style, |preview| {
            mrkdwn(preview, &take(object, key).unwrap_or_default(), 0)
        });
    };
    line(preview, attached, "pretext", Style::Lines);
    preview.within(Style::Attachment, |preview| {
        line(preview, attached, "author_name", Style::Small);
        let title = take(attached, "title").unwrap_or_default();
        preview.within(Style::Heading, |preview| {
            match take(attached, "title_link") {
                Some(target) => preview.link(&target, &title),
                None => preview.text(&title),
            }
        });
        line(preview, attached, "text", Style::Lines);
        preview.within(Style::Columns, |preview| {
            for field in items(attached, "fields") {
                preview.within(Style::Block, |preview| {
                    line(preview, field, "title", Style::Bold);
                    line(preview, field, "value", Style::Lines);
                });
            }
        });
        children(preview, attached, "blocks");
        preview
            .pieces
            .extend(take(attached, "image_url").map(|source| Piece::Image {
                source,
                alt: String::new(),
            }));
        line(preview, attached, "footer", Style::Small);
    });
}

fn mrkdwn(preview: &mut Preview, text: &str, depth: usize) {
    let mut done = 0;
    for found in MRKDWN.captures_iter(text).take_while(|_| depth < DEEPEST) {
        preview.text(&unescaped(&text[done..found.get_match().start()]));
        done = found.get_match().end();
        let mut groups = MRKDWN.capture_names().flatten();
        let Some((group, inner)) =
            groups.find_map(|group| Some((group, found.name(group)?.as_str())))
        else {
            continue;
        };
        let mut nested = |style| preview.within(style, |preview| mrkdwn(preview, inner, depth + 1));
        match group {
            "bold" => nested(Style::Bold),
            "italic" => nested(Style::Italic),
            "strike" => nested(Style::Strike),
            "quote" => nested(Style::Quote),
            "pre" => preview.within(Style::Preformatted, |preview| {
                preview.text(&unescaped(inner))
            }),
            "code" => preview.within(Style::Code, |preview| preview.text(&unescaped(inner))),
            "emoji" => emoji(preview, inner),
            "url" => preview.link(inner, inner),
            _ => reference(preview, &unescaped(inner)),
        }
    }
    preview.text(&unescaped(&text[done..]));
}

/// What stands between `<` and `>`: a link or a mention, and perhaps other words for it.
fn reference(preview: &mut Preview, inner: &str) {
    let (target, label) = inner.split_once('|').unwrap_or((inner, inner));
    if target.starts_with("!date") || !target.starts_with(['@', '#', '!']) {
        return preview.link(target, label);
    }
    mention(
        preview,
        if target.starts_with('#') { '#' } else { '@' },
        label.trim_start_matches(['@', '#', '!']),
    );
    if label != target {
        preview.note(Hiding::Link, label, target);
    }
}

fn mention(preview: &mut Preview, sign: char, name: &str) {
    preview.within(Style::Mention, |preview| {
        preview.text(&format!("{sign}{name}"))
    });
}

fn emoji(preview: &mut Preview, name: &str) {
    match emojis::get_by_shortcode(name) {
        Some(emoji) => preview.text(emoji.as_str()),
        None => preview.text(&format!(":{name}:")),
    }
}

/// Slack gets the Markdown itself, with the HTML and the link definitions that are in it.
fn markdown(preview: &mut Preview, text: &str) {
    let parser = Parser::new_ext(text, Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH);
    let events = parser.map(|event| match event {
        Event::Html(html) | Event::InlineHtml(html) => Event::Text(html),
        event => event,
    });
    let mut html = String::new();
    pulldown_cmark::html::push_html(&mut html, events);
    preview.html(&html);
    // A parser drops unused definitions, surplus cells, the rest of a fence's first line, and links in an image's description.
    if ["]:", "|", "```", "~~~", "!["]
        .iter()
        .any(|sign| text.contains(sign))
    {
        preview.note(Hiding::Field, "/markdown_text", text);
    }
}

fn unescaped(text: &str) -> String {
    text.replace("&lt;", "<")
        .replace("&gt;", ">")
        .replace("&amp;", "&")
}
