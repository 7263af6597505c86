//! A file that goes with a draft. Its name says how it is read, and its bytes must agree.

use std::borrow::Cow;

use base64::prelude::{BASE64_STANDARD, Engine};
use bytes::Bytes;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::fields::{self, Field, Invalid, Shape};
use super::image;

/// For all of a draft's files together.
pub const MAX_FILE_BYTES: usize = 25 << 20;
const MAX_FILES: usize = 10;
const MAX_NAME_BYTES: usize = 200;
const MAX_ALT_BYTES: usize = 1000;

const FIELDS: &[Field] = &[
    ("name", Shape::Text),
    ("base64", Shape::Text),
    ("text", Shape::Text),
    ("alt", Shape::Text),
];
/// Types whose bytes are all that a reader gets. SVG, RTF and mail are text too, but carry pictures and attachments.
const TEXT: &str = "txt text md markdown rst adoc csv tsv json jsonl ndjson xml yaml yml toml ini conf cfg env properties log \
                    diff patch sql html htm css js ts py rs go java php rb sh ps1 tf ics vcf srt vtt";
const IMAGES: [(&str, &str); 4] = [
    ("jpg", "image/jpeg"),
    ("jpeg", "image/jpeg"),
    ("png", "image/png"),
    ("webp", "image/webp"),
];

#[derive(Clone, Serialize, Deserialize)]
pub struct File {
    pub name: String,
    pub alt: Option<String>,
    pub nature: Nature,
    pub size: usize,
    /// Puts the bytes under the action hash.
    #[serde(with = "hex")]
    digest: [u8; 32],
    /// Stored apart from the action, and empty until they are loaded.
    #[serde(skip)]
    pub bytes: Bytes,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Nature {
    Text,
    /// Already without its metadata.
    Image,
    /// Not the text or image that its name says.
    Unreadable,
    Other,
}

impl File {
    pub fn all_from_json(files: &Value) -> Result<Vec<Self>, Invalid> {
        let files = files.as_array().map_or(&[][..], Vec::as_slice);
        if files.len() > MAX_FILES {
            return Err(Invalid::new(
                Invalid::TOO_LARGE,
                format!("A draft takes up to {MAX_FILES} files."),
            ));
        }
        let (mut all, mut room) = (Vec::<Self>::new(), MAX_FILE_BYTES);
        for file in files {
            let file = Self::from_json(file, &mut room)?;
            if all.iter().any(|other| other.name == file.name) {
                return Err(Invalid::new(
                    "invalid_value",
                    "Two files have the same name. Rename one.",
                ));
            }
            all.push(file);
        }
        Ok(all)
    }

    fn from_json(file: &Value, room: &mut usize) -> Result<Self, Invalid> {
        let invalid = |message: &str| Invalid::new("invalid_value", message);
        fields::check(file, "files[].", FIELDS)?;
        let (name, alt) = (
            file["name"]
                .as_str()
                .ok_or_else(|| Invalid::missing("files[].name"))?,
            file["alt"].as_str(),
        );
        // The name goes into a header and a path, and a reviewer must see it as it is.
        let is_plain = |c: char| {
            c.is_alphanumeric()
                || " -_.,+()@=".contains(c)
                || unicode_normalization::char::is_combining_mark(c)
        };
        if !(1..=MAX_NAME_BYTES).contains(&name.len()) || !name.chars().all(is_plain) {
            return Err(invalid(
                "A file's `name` takes up to 200 bytes of letters, digits, spaces and -_.,+()@=, and no folder.",
            ));
        }
        if alt.is_some_and(|alt| alt.len() > MAX_ALT_BYTES || alt.contains('\0')) {
            return Err(invalid("A file's `alt` takes up to 1000 bytes of text."));
        }
        let bytes = match (file["base64"].as_str(), file["text"].as_str()) {
            (None, Some(text)) => text.as_bytes().to_vec(),
            // The `base64` command breaks its lines.
            (Some(base64), None) => BASE64_STANDARD
                .decode(base64.split_ascii_whitespace().collect::<String>())
                .map_err(|_| invalid("A file's `base64` is not standard base64 with padding."))?,
            _ => return Err(invalid("A file takes either `base64` or `text`.")),
        };
        if bytes.is_empty() {
            return Err(invalid("A file is empty. Leave it out."));
        }
        *room = room.checked_sub(bytes.len()).ok_or_else(|| {
            Invalid::new(
                Invalid::TOO_LARGE,
                "A draft's files take up to 25 MB together.",
            )
        })?;

        let mut file = Self {
            name: name.to_owned(),
            alt: alt.map(str::to_owned),
            nature: Nature::Other,
            size: 0,
            digest: [0; 32],
            bytes: bytes.into(),
        };
        if let Some(media_type) = file.image_type() {
            let clean = image::without_metadata(file.bytes.clone(), media_type);
            (file.nature, file.bytes) = clean.map_or((Nature::Unreadable, file.bytes), |clean| {
                (Nature::Image, clean)
            });
        } else if is_text_type(&file.extension()) {
            file.nature = if file.text().is_some() {
                Nature::Text
            } else {
                Nature::Unreadable
            };
        }
        Ok(Self {
            size: file.bytes.len(),
            digest: blake3::hash(&file.bytes).into(),
            ..file
        })
    }

    /// Takes its bytes from the start of `stored`. False if they are not its own.
    pub fn take_bytes(&mut self, stored: &mut Bytes) -> bool {
        self.bytes = stored.split_to(self.size.min(stored.len()));
        blake3::hash(&self.bytes) == self.digest
    }

    /// In lower case, and empty if there is none.
    pub fn extension(&self) -> String {
        self.name
            .rsplit_once('.')
            .map(|(_, extension)| extension.to_lowercase())
            .unwrap_or_default()
    }

    pub fn image_type(&self) -> Option<&'static str> {
        let extension = self.extension();
        IMAGES
            .iter()
            .find(|(known, _)| *known == extension)
            .map(|(_, media_type)| *media_type)
    }

    /// UTF-8, or UTF-16 with a byte-order mark. Without the mark, UTF-16 shows as NULs.
    pub fn text(&self) -> Option<Cow<'_, str>> {
        let (text, _, is_damaged) = encoding_rs::UTF_8.decode(&self.bytes);
        Some(text).filter(|text| !is_damaged && !text.contains('\0'))
    }

    /// Whether files of this type are scanned or shown, whatever a destination lists.
    pub fn is_known_type(extension: &str) -> bool {
        is_text_type(extension) || IMAGES.iter().any(|(known, _)| *known == extension)
    }
}

fn is_text_type(extension: &str) -> bool {
    TEXT.split_whitespace().any(|known| known == extension)
}
