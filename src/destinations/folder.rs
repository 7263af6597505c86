//! A folder: each draft becomes `ID.json`. The name makes a second attempt harmless.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use async_trait::async_trait;
use serde::Deserialize;
use serde_json::Value;
use url::Url;

use super::{Adapter, Delivery, Kind, Place, Progress, Surroundings};
use crate::draft::{Invalid, Outcome, Receipt, Trouble};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Settings {
    path: PathBuf,
}

impl Kind for Settings {
    fn place(&self, _: &Value) -> Result<Place<'_>, Invalid> {
        Ok(Place::Open)
    }

    fn connect(&self, surroundings: &Surroundings) -> anyhow::Result<Box<dyn Adapter>> {
        ensure!(
            surroundings.timeout.is_none(),
            "timeout_seconds has no meaning for a folder; remove it"
        );
        let path = surroundings.folder.join(&self.path);
        fs::create_dir_all(&path).with_context(|| {
            format!(
                "cannot create the folder {}; choose another path",
                path.display()
            )
        })?;
        Ok(Box::new(Folder {
            target: path.display().to_string(),
            path,
        }))
    }
}

struct Folder {
    path: PathBuf,
    target: String,
}

impl Folder {
    /// Runs `work` on the draft's file and the bytes that belong in it.
    async fn with_file<T: Send + 'static>(
        &self,
        delivery: &Delivery<'_>,
        work: fn(&Path, &[u8]) -> T,
    ) -> Option<T> {
        let file = self.path.join(format!("{}.json", delivery.draft));
        let bytes = format!("{:#}\n", delivery.content);
        tokio::task::spawn_blocking(move || work(&file, bytes.as_bytes()))
            .await
            .ok()
    }
}

#[async_trait]
impl Adapter for Folder {
    fn target(&self) -> &str {
        &self.target
    }

    fn credential(&self) -> Option<&str> {
        None
    }

    async fn send(&self, delivery: &Delivery<'_>, _: &dyn Progress) -> Outcome {
        let outcome = self.with_file(delivery, |file, bytes| match write(file, bytes) {
            Err(error) => Outcome::Unavailable(Trouble::new("unwritable", error.to_string()), None),
            // Another program may collect the file at once.
            Ok(()) => {
                read_back(file, bytes).unwrap_or_else(|| Outcome::Accepted(receipt(file), None))
            }
        });
        outcome.await.unwrap_or_else(|| {
            Outcome::Unknown(Trouble::new("interrupted", "The write was interrupted."))
        })
    }

    async fn find(&self, delivery: &Delivery<'_>) -> Option<Outcome> {
        self.with_file(delivery, read_back).await?
    }
}

/// The file appears whole or not at all. An error means that it has not appeared.
fn write(file: &Path, bytes: &[u8]) -> io::Result<()> {
    let folder = file.with_file_name("");
    let unfinished = folder.join(format!(
        ".{}.part",
        file.file_stem().unwrap_or_default().display()
    ));
    fs::create_dir_all(&folder)?;
    let mut output = File::create(&unfinished)?;
    output.write_all(bytes)?;
    output.sync_all()?;
    fs::rename(unfinished, file)?;
    // Some network file systems cannot sync a folder, and the file is there by now.
    let _ = File::open(folder).and_then(|folder| folder.sync_all());
    Ok(())
}

fn read_back(file: &Path, bytes: &[u8]) -> Option<Outcome> {
    Some(if fs::read(file).ok()? == bytes {
        Outcome::Verified(receipt(file))
    } else {
        Outcome::Mismatch(
            receipt(file),
            Trouble::new("content_differs", "The file holds something else."),
        )
    })
}

fn receipt(file: &Path) -> Receipt {
    Receipt {
        remote_id: file.file_name().map(|name| name.display().to_string()),
        url: Url::from_file_path(file).ok().map(String::from),
    }
}
