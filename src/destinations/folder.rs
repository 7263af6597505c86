//! A folder: each draft becomes `ID.json`, after its files have become `ID-NAME`. The name makes a second attempt harmless.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, ensure};
use async_trait::async_trait;
use bytes::Bytes;
use serde::Deserialize;
use serde_json::Value;
use url::Url;

use super::{Adapter, Changes, Check, Delivery, Editor, Kind, Place, Progress, Surroundings};
use crate::draft::{self, Invalid, Live, Outcome, Receipt, Trouble};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Settings {
    path: PathBuf,
}

impl Changes for Settings {
    fn locate(&self, remote_id: &str, _: &Value) -> Result<Place<'_>, Invalid> {
        let id = remote_id
            .strip_suffix(".json")
            .and_then(|id| id.parse::<uuid::Uuid>().ok());
        if id.is_none_or(|id| format!("{id}.json") != remote_id) {
            return Err(Invalid::new(
                "invalid_value",
                "`remote_id` is the name of a file that pubgate wrote.",
            ));
        }
        Ok(Place::Open)
    }

    fn merged(&self, _: &Value, changes: &Value) -> Value {
        changes.clone()
    }
}

impl Kind for Settings {
    fn place(&self, _: &Value, _: &[draft::File]) -> Result<Place<'_>, Invalid> {
        Ok(Place::Open)
    }

    fn changes(&self) -> Option<&dyn Changes> {
        Some(self)
    }

    fn take_files(&self, _: &Value, is_update: bool) -> Result<bool, Invalid> {
        if is_update {
            Err(Invalid::new(
                "not_offered",
                "In a folder, files go with a new draft only.",
            ))
        } else {
            Ok(false)
        }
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
            settling_time: surroundings.settling_time(),
            path,
        }))
    }
}

struct Folder {
    path: PathBuf,
    target: String,
    settling_time: Duration,
}

impl Folder {
    /// Runs `work` on a file and the bytes that belong in it.
    async fn with_file<T: Send + 'static>(
        &self,
        name: &str,
        bytes: Bytes,
        work: fn(&Path, &[u8]) -> io::Result<T>,
    ) -> Result<T, Outcome> {
        let file = self.path.join(name);
        match tokio::task::spawn_blocking(move || work(&file, &bytes)).await {
            Ok(result) => result.map_err(|error| {
                Outcome::Unavailable(Trouble::new("unwritable", error.to_string()), None)
            }),
            Err(_) => Err(Outcome::Unknown(Trouble::new(
                "interrupted",
                "The write was interrupted.",
            ))),
        }
    }
}

#[async_trait]
impl Editor for Folder {
    async fn fetch(&self, name: &str, _: &Value) -> Result<Option<Live>, Outcome> {
        let read = |file: &Path, _: &[u8]| match fs::read(file) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
            bytes => Ok(serde_json::from_slice(&bytes?).ok().map(|content| Live {
                content,
                url: receipt(file).url,
                answer: None,
            })),
        };
        self.with_file(name, Bytes::new(), read).await
    }

    async fn update(&self, name: &str, content: &Value) -> Result<(), Outcome> {
        self.with_file(name, as_file(content), write).await
    }

    async fn remove(&self, name: &str, content: &Value, _: bool) -> Result<(), Outcome> {
        // An erased draft no longer knows its files' names.
        let remove_files = |file: &Path, _: &[u8]| {
            let start = format!("{}-", file.file_stem().unwrap_or_default().display());
            let mut own = fs::read_dir(file.with_file_name(""))?
                .flatten()
                .filter(|other| other.file_name().to_string_lossy().starts_with(&start));
            own.try_for_each(|other| fs::remove_file(other.path()))
        };
        self.with_file(name, Bytes::new(), remove_files).await?;
        self.remove_part(name, content).await
    }

    async fn remove_part(&self, name: &str, _: &Value) -> Result<(), Outcome> {
        let remove = |file: &Path, _: &[u8]| {
            fs::remove_file(file).or_else(|error| {
                if error.kind() == io::ErrorKind::NotFound {
                    Ok(())
                } else {
                    Err(error)
                }
            })
        };
        self.with_file(name, Bytes::new(), remove).await
    }

    fn difference(&self, sent: &Value, live: &Value) -> Option<Trouble> {
        (sent != live).then(differs)
    }

    fn settling_time(&self) -> Duration {
        self.settling_time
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

    fn editor(&self) -> Option<&dyn Editor> {
        Some(self)
    }

    async fn check(&self) -> Vec<Check> {
        // Hidden, like the unfinished files, so that no collector takes it.
        let probe = |file: &Path, _: &[u8]| File::create(file).and_then(|_| fs::remove_file(file));
        vec![
            match self.with_file(".doctor.part", Bytes::new(), probe).await {
                Ok(()) => Check::Good(format!("{} can be written to", self.target)),
                Err(outcome) => Check::failed(&self.target, &outcome),
            },
        ]
    }

    async fn resolve(
        &self,
        delivery: &Delivery<'_>,
        _: &dyn Progress,
    ) -> Result<Option<(Value, Vec<String>)>, Outcome> {
        let mut names = Vec::new();
        for file in delivery.files {
            let name = format!("{}-{}", delivery.draft, file.name);
            self.with_file(&name, file.bytes.clone(), write)
                .await
                .map_err(Outcome::repeatable)?;
            names.push(name);
        }
        Ok((!names.is_empty()).then(|| (delivery.content.clone(), names)))
    }

    async fn send(&self, delivery: &Delivery<'_>, _: &dyn Progress) -> Outcome {
        let work = |file: &Path, bytes: &[u8]| {
            // Another program may collect the file at once.
            write(file, bytes).map(|()| {
                read_back(file, bytes).unwrap_or_else(|| Outcome::Accepted(receipt(file), None))
            })
        };
        self.with_file(&file_name(delivery), as_file(delivery.content), work)
            .await
            .unwrap_or_else(|outcome| outcome)
    }

    async fn find(&self, delivery: &Delivery<'_>) -> Option<Outcome> {
        self.with_file(
            &file_name(delivery),
            as_file(delivery.content),
            |file, bytes| Ok(read_back(file, bytes)),
        )
        .await
        .ok()?
    }
}

fn as_file(content: &Value) -> Bytes {
    format!("{content:#}\n").into()
}

fn file_name(delivery: &Delivery<'_>) -> String {
    format!("{}.json", delivery.draft)
}

/// The file appears whole or not at all. An error means that it has not appeared.
fn write(file: &Path, bytes: &[u8]) -> io::Result<()> {
    let folder = file.with_file_name("");
    let unfinished = folder.join(format!(
        ".{}.part",
        file.file_name().unwrap_or_default().display()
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
        Outcome::Mismatch(receipt(file), differs())
    })
}

fn differs() -> Trouble {
    Trouble::new("content_differs", "The file holds something else.")
}

fn receipt(file: &Path) -> Receipt {
    Receipt {
        remote_id: file.file_name().map(|name| name.display().to_string()),
        url: Url::from_file_path(file).ok().map(String::from),
        ..Receipt::default()
    }
}
