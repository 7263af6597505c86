//! A draft as its destination will show it, and what is sent without showing there.

use std::collections::HashSet;

use maud::{DOCTYPE, Markup, PreEscaped, html};
use percent_encoding::percent_decode_str;

use super::files;
use super::source::field_name;
use super::text::{Highlighter, revealed};
use crate::config::Language;
use crate::destinations::preview::{Hiding, Look, Piece, Style, Unseen};
use crate::draft::Nature;
use crate::operations::Dossier;
use crate::web::assets;

/// Past this, the source is the shorter read.
pub const MOST_UNSEEN: usize = 200;

const DEEPEST: usize = 5;

/// Its origin stays, so that it gets the draft's own images and the page can size it. No script runs in it.
pub fn frame(
    language: Language,
    dossier: &Dossier,
    look: Look,
    highlighter: &Highlighter<'_>,
) -> Markup {
    let class = match look {
        Look::Chat => "chat",
        Look::Article => "article",
        Look::Mail => "mail",
    };
    let title = language.pick("Preview", "Vorschau");
    let document = html! {
        (DOCTYPE)
        html lang=(language) {
            head {
                meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'self'; img-src 'self' data:";
                title { (title) }
                link rel="stylesheet" href=(assets::url("theme.css"));
                link rel="stylesheet" href=(assets::url("preview.css"));
            }
            body.(class) { div.message dir="auto" {
                @if look == Look::Chat { div.sender { strong { (dossier.draft.agent) } " " small { "APP" } } }
                @for piece in flattened(&dossier.preview.pieces) { (draw(language, dossier, piece, highlighter)) }
            } }
        }
    };
    html! { iframe #preview sandbox="allow-same-origin" title=(title) srcdoc=(document.0) {} }
}

/// Each level indents, so deep enough, text would be squeezed out of sight.
fn flattened(pieces: &[Piece]) -> impl Iterator<Item = &Piece> {
    let mut depth = 0;
    let indents = |style: &Style| {
        !matches!(
            style,
            Style::Bold
                | Style::Italic
                | Style::Strike
                | Style::Link
                | Style::Block
                | Style::Lines
                | Style::Paragraph
                | Style::Row
                | Style::Item
        )
    };
    pieces.iter().filter_map(move |piece| match piece {
        Piece::Open(style) if indents(style) => {
            depth += 1;
            Some(if depth > DEEPEST {
                &Piece::Break
            } else {
                piece
            })
        }
        Piece::Close(style) if indents(style) => {
            depth -= 1;
            (depth < DEEPEST).then_some(piece)
        }
        _ => Some(piece),
    })
}

fn draw(
    language: Language,
    dossier: &Dossier,
    piece: &Piece,
    highlighter: &Highlighter<'_>,
) -> Markup {
    match piece {
        Piece::Open(style) => PreEscaped(format!("<{}>", tag(*style))),
        Piece::Close(style) => PreEscaped(format!(
            "</{}>",
            tag(*style).split(' ').next().unwrap_or_default()
        )),
        Piece::Text(text) => highlighter.mark(text),
        Piece::Label(field) => {
            html! { span.label { (field_name(language, &format!("/{field}"))) } " " }
        }
        Piece::Break => html! { br; },
        Piece::Rule => html! { hr; },
        Piece::Other(name) => html! { span.other { (revealed(name)) } },
        Piece::Image { source, alt } => {
            let name = source
                .strip_prefix("attachment:")
                .map(|name| percent_decode_str(name).decode_utf8_lossy());
            let own = dossier.action.files.iter().position(|file| {
                file.nature == Nature::Image && name.as_deref() == Some(&file.name)
            });
            html! {
                @if let Some(index) = own { img src=(files::address(&dossier.draft, index)) alt=""; }
                @else if source.starts_with("data:image/") {
                    img src=(source) alt="";
                    span.alt { (language.pick("An image that is part of the text. Its data is in the source.", "Ein in den Text eingebettetes Bild. Seine Daten stehen im Quelltext.")) }
                } @else {
                    span.absent {
                        strong { (match source.parse::<u64>() {
                            Ok(_) => language.pick("Image from the media library, number ", "Bild aus der Mediathek, Nummer "),
                            Err(_) => language.pick("Image from elsewhere, not loaded: ", "Externes Bild, nicht geladen: "),
                        }) }
                        (highlighter.mark(source))
                    }
                }
                @if !alt.is_empty() { span.alt { (language.pick("Description: ", "Bildbeschreibung: ")) (highlighter.mark(alt)) } }
            }
        }
    }
}

/// A link is no `a`, so that no click carries its address anywhere before approval.
fn tag(style: Style) -> &'static str {
    match style {
        Style::Title => "h1",
        Style::Heading => "h2",
        Style::Paragraph => "p",
        Style::Lines => "div class=lines",
        Style::Block => "div class=block",
        Style::Bold => "strong",
        Style::Italic => "em",
        Style::Strike => "s",
        Style::Code => "code",
        Style::Preformatted => "pre",
        Style::Quote => "blockquote",
        Style::List => "ul",
        Style::Numbered => "ol",
        Style::Item => "li",
        Style::Table => "table",
        Style::Row => "tr",
        Style::Cell => "td",
        Style::Link => "span class=link",
        Style::Mention => "span class=mention",
        Style::Button => "span class=button",
        Style::Small => "div class=small",
        Style::Columns => "div class=columns",
        Style::Attachment => "div class=attachment",
        Style::Envelope => "div class=envelope",
        Style::Invisible => "span class=concealed",
    }
}

/// Each once, the most telling first.
pub fn distinct(unseen: &[Unseen]) -> Vec<&Unseen> {
    let mut known = HashSet::new();
    let mut distinct: Vec<_> = unseen.iter().filter(|entry| known.insert(*entry)).collect();
    distinct.sort_by_key(|entry| entry.how);
    distinct
}

pub fn unseen(language: Language, entries: &[&Unseen], highlighter: &Highlighter<'_>) -> Markup {
    html! {
        @if !entries.is_empty() {
            section #unseen.card {
                h2 { (language.pick("Also sent", "Wird mitgesendet")) }
                p.muted.lead { (language.pick("This does not show in the preview, or readers will not see it.", "Das ist in der Vorschau nicht zu sehen oder bleibt den Lesenden verborgen.")) }
                dl.pairs {
                    @for Unseen { how, name, value } in entries.iter().take(MOST_UNSEEN) {
                        dt { @match how {
                            Hiding::Invisible => span.badge.bad { (language.pick("Hidden text", "Versteckter Text")) },
                            Hiding::Script => span.badge.bad { (if name == "script" { language.pick("Program code", "Programmcode") } else { language.pick("Style sheet", "Formatvorlage") }) },
                            Hiding::Link => { (language.pick("Link “", "Link „")) (revealed(name)) (language.pick("”", "“")) }
                            Hiding::Comment => (language.pick("HTML comment", "HTML-Kommentar")),
                            Hiding::Field => (highlighter.mark(&field_name(language, name))),
                            Hiding::Attribute => code { (highlighter.mark(name)) },
                        } }
                        dd.text { (highlighter.mark(value)) }
                    }
                }
            }
        }
    }
}
