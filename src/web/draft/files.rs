//! A draft's files, on its page and on their own.

use axum::extract::Path;
use axum::http::header::{CONTENT_DISPOSITION, CONTENT_TYPE};
use axum::response::IntoResponse;
use maud::{Markup, html};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::Value;

use super::source;
use crate::config::Language;
use crate::draft::{DraftId, File, Nature};
use crate::operations::attachments;
use crate::scan::FieldFinding;
use crate::store::Draft;
use crate::web::session::Session;
use crate::web::{Answer, Failure};

const MOST_TEXT_SHOWN: usize = 100_000;

/// Only an image is shown in place. Anything else could be a page with a script.
pub async fn download(
    session: Session,
    Path((id, revision, index)): Path<(DraftId, i32, usize)>,
) -> Answer {
    let (draft, action) = session
        .gateway
        .draft_with_action(&session.person, id)
        .await?;
    let file = action
        .files
        .get(index)
        .filter(|_| draft.revision == revision)
        .ok_or(Failure::NOT_FOUND)?;
    let (media_type, disposition) = match file.image_type().filter(|_| file.nature == Nature::Image)
    {
        Some(image) => (image, "inline"),
        None => ("application/octet-stream", "attachment"),
    };
    let disposition = format!(
        "{disposition}; filename*=UTF-8''{}",
        utf8_percent_encode(&file.name, NON_ALPHANUMERIC)
    );
    Ok((
        [
            (CONTENT_TYPE, media_type),
            (CONTENT_DISPOSITION, &disposition),
        ],
        file.bytes.clone(),
    )
        .into_response())
}

pub fn address(draft: &Draft, index: usize) -> String {
    format!("/drafts/{}/files/{}/{index}", draft.id, draft.revision)
}

pub fn render(language: Language, draft: &Draft, files: &[File]) -> Markup {
    let mut readable = attachments::readable(files);
    html! {
        @for (index, file) in files.iter().enumerate() {
            @let address = address(draft, index);
            @let (shown, is_cut) = shortened(readable[index].take());
            section.card.file {
                h2 {
                    (language.pick("File", "Datei")) " " span.badge.calm { (file.size.div_ceil(1000)) " kB" } " "
                    @if file.nature == Nature::Other { span.badge.warn { (language.pick("Not scanned", "Nicht geprüft")) } }
                }
                @if file.nature == Nature::Image { img src=(address) alt=(file.alt.as_deref().unwrap_or(&file.name)); }
                div.scroll tabindex="0" role="group" aria-label=(file.name) { (source::render(language, &shown, &findings_in(draft, index))) }
                @if is_cut { p.notice.warn { (language.pick("This is only the start. All of it was scanned, and all of it will be sent.", "Dies ist nur der Anfang. Geprüft wurde alles, und alles wird gesendet.")) } }
                a.more href=(address) { (language.pick("Open the file", "Datei öffnen")) }
            }
        }
    }
}

fn shortened(mut readable: Value) -> (Value, bool) {
    let mut is_cut = false;
    if let Some(Value::String(text)) = readable.get_mut("text") {
        is_cut = text.len() > MOST_TEXT_SHOWN;
        text.truncate(text.floor_char_boundary(MOST_TEXT_SHOWN));
    }
    readable
        .as_object_mut()
        .into_iter()
        .for_each(|fields| fields.retain(|_, value| !value.is_null()));
    (readable, is_cut)
}

fn findings_in(draft: &Draft, index: usize) -> Vec<FieldFinding> {
    let prefix = format!("/{index}/");
    let within = |found: &FieldFinding| {
        Some(FieldFinding {
            field: format!("/{}", found.field.strip_prefix(&prefix)?),
            in_files: false,
            ..found.clone()
        })
    };
    draft
        .findings
        .iter()
        .filter(|found| found.in_files)
        .filter_map(within)
        .take(Draft::MOST_FINDINGS_SHOWN)
        .collect()
}
