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
const MAX_NAME_BYTES: usize = 200;
const MAX_LABEL_BYTES: usize = 2000;

pub const FIELDS: &[Field] = &[
    ("name", Shape::Text),
    ("base64", Shape::Text),
    ("text", Shape::Text),
    ("alt", Shape::Text),
    ("title", Shape::Text),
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
    pub title: Option<String>,
    /// This and the description come only from an upload to WordPress.
    pub caption: Option<String>,
    pub description: Option<String>,
    pub nature: Nature,
    pub size: usize,
    /// Puts the bytes under the action hash.
    #[serde(with = "hex")]
    pub digest: [u8; 32],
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
    pub const MOST: usize = 10;

    pub fn all_from_json(files: &Value) -> Result<Vec<Self>, Invalid> {
        files
            .as_array()
            .into_iter()
            .flatten()
            .take(Self::MOST + 1)
            .map(Self::from_json)
            .collect()
    }

    /// The limits for all of a draft's files.
    pub(super) fn check_all(files: &[Self]) -> Result<(), Invalid> {
        let is_too_long = |text: &Option<String>| {
            text.as_ref()
                .is_some_and(|text| text.len() > MAX_LABEL_BYTES || text.contains('\0'))
        };
        if files.len() > Self::MOST
            || files.iter().map(|file| file.size).sum::<usize>() > MAX_FILE_BYTES
        {
            Err(too_large())
        } else if (1..files.len()).any(|index| {
            files[..index]
                .iter()
                .any(|other| other.name == files[index].name)
        }) {
            Err(invalid("Two files have the same name. Rename one."))
        } else if files
            .iter()
            .flat_map(|file| [&file.alt, &file.title, &file.caption, &file.description])
            .any(is_too_long)
        {
            Err(invalid(
                "A file's `alt` and `title` take up to 2000 bytes of text.",
            ))
        } else {
            Ok(())
        }
    }

    /// What can be checked before the bytes are there.
    pub fn check_plan(name: &str, length: u64) -> Result<(), Invalid> {
        // The name goes into a header and a path, and a reviewer must see it as it is.
        let is_plain = |c: char| {
            c.is_alphanumeric()
                || " -_.,+()@=".contains(c)
                || unicode_normalization::char::is_combining_mark(c)
        };
        match length {
            _ if !(1..=MAX_NAME_BYTES).contains(&name.len()) || !name.chars().all(is_plain) => {
                Err(invalid(
                    "A file's name takes up to 200 bytes of letters, digits, spaces and -_.,+()@=, and no folder.",
                ))
            }
            0 => Err(invalid("A file is empty. Leave it out.")),
            _ if length > MAX_FILE_BYTES as u64 => Err(too_large()),
            _ => Ok(()),
        }
    }

    fn from_json(file: &Value) -> Result<Self, Invalid> {
        fields::check(file, "files[].", FIELDS)?;
        let bytes = match (file["base64"].as_str(), file["text"].as_str()) {
            (None, Some(text)) => text.as_bytes().to_vec(),
            // The `base64` command breaks its lines.
            (Some(base64), None) => BASE64_STANDARD
                .decode(base64.split_ascii_whitespace().collect::<String>())
                .map_err(|_| invalid("A file's `base64` is not standard base64 with padding."))?,
            _ => return Err(invalid("A file takes either `base64` or `text`.")),
        };
        let [alt, title] = ["alt", "title"].map(|field| file[field].as_str().map(str::to_owned));
        Self::new(
            file["name"]
                .as_str()
                .ok_or_else(|| Invalid::missing("files[].name"))?,
            alt,
            title,
            bytes.into(),
        )
    }

    pub fn new(
        name: &str,
        alt: Option<String>,
        title: Option<String>,
        bytes: Bytes,
    ) -> Result<Self, Invalid> {
        Self::check_plan(name, bytes.len() as u64)?;
        let mut file = Self {
            name: name.to_owned(),
            alt,
            title,
            caption: None,
            description: None,
            nature: Nature::Other,
            size: 0,
            digest: [0; 32],
            bytes,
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

fn invalid(message: &str) -> Invalid {
    Invalid::new("invalid_value", message)
}

fn too_large() -> Invalid {
    Invalid::new(
        Invalid::TOO_LARGE,
        format!(
            "A draft takes up to {} files, of 25 MB together.",
            File::MOST
        ),
    )
}

fn is_text_type(extension: &str) -> bool {
    extension.is_empty() || TEXT.split_whitespace().any(|known| known == extension)
}
