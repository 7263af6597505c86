//! The data directory, which holds the key file and the private database.

use std::fs::{DirBuilder, File, OpenOptions};
use std::io::{ErrorKind, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

use anyhow::Context;

use super::read_text;
use crate::crypto::{MasterKey, random_text};

const KEY_VARIABLE: &str = "PUBGATE_KEY";
const NEXT_KEY_VARIABLE: &str = "PUBGATE_NEXT_KEY";

#[derive(Debug, Clone)]
pub struct DataDir(PathBuf);

impl DataDir {
    pub fn new(chosen: Option<PathBuf>) -> anyhow::Result<Self> {
        let path = match chosen {
            Some(path) => std::path::absolute(path)?,
            None if nix::unistd::geteuid().is_root() => "/var/lib/pubgate".into(),
            None => std::env::home_dir()
                .context("there is no home directory; choose a folder with --data-dir")?
                .join(".local/share/pubgate"),
        };
        Ok(Self(path))
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    pub fn create(&self) -> anyhow::Result<()> {
        DirBuilder::new()
            .recursive(true)
            .mode(0o700)
            .create(&self.0)
            .with_context(|| {
                format!(
                    "cannot create {}; choose another folder with --data-dir",
                    self.0.display()
                )
            })
    }

    /// Where the master key comes from, for messages.
    pub fn key_source(&self) -> String {
        match key_from_environment() {
            Some(_) => KEY_VARIABLE.to_owned(),
            None => self.key_file().display().to_string(),
        }
    }

    pub fn read_key(&self) -> anyhow::Result<Option<MasterKey>> {
        let text = match key_from_environment().map_or_else(|| read_text(&self.key_file()), Ok) {
            Ok(text) => text,
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
            Err(error) => return Err(error).context(format!("cannot read {}", self.key_source())),
        };
        MasterKey::from_text(text.trim_start_matches('\u{feff}')).map(Some).with_context(|| {
            format!(
                "the key in {} is too short; it takes {} characters or more, as from `openssl rand -base64 32`",
                self.key_source(),
                MasterKey::MIN_LENGTH
            )
        })
    }

    /// The key is on disk before anything is encrypted with it.
    pub fn create_key(&self) -> anyhow::Result<MasterKey> {
        self.write_new_key(&self.key_file())
    }

    /// One from a backup.
    pub fn keep_key(&self, text: &str) -> anyhow::Result<()> {
        self.write_key(&self.key_file(), text)
    }

    /// `None` if the key comes from the environment, since whoever puts it there keeps it.
    pub fn text_of_key_file(&self) -> anyhow::Result<Option<String>> {
        let read = || Ok(read_text(&self.key_file())?.trim().to_owned());
        key_from_environment().is_none().then(read).transpose()
    }

    /// The key to rotate to: the operator's, or a new one beside the key file.
    pub fn next_key(&self) -> anyhow::Result<MasterKey> {
        if key_from_environment().is_some() {
            let text = std::env::var(NEXT_KEY_VARIABLE).unwrap_or_default();
            return MasterKey::from_text(&text).with_context(|| {
                format!(
                    "set {NEXT_KEY_VARIABLE} to the new key, of {} characters or more",
                    MasterKey::MIN_LENGTH
                )
            });
        }
        anyhow::ensure!(
            std::env::var_os(NEXT_KEY_VARIABLE).is_none(),
            "{NEXT_KEY_VARIABLE} goes with {KEY_VARIABLE}; for a key file, pubgate makes the new key itself"
        );
        // One that a failed rotation has left was never in force.
        let _ = std::fs::remove_file(self.next_key_file());
        self.write_new_key(&self.next_key_file())
    }

    /// Once the database is under the next key. Returns what the operator has left to do.
    pub fn adopt_next_key(&self) -> anyhow::Result<String> {
        if key_from_environment().is_some() {
            return Ok(format!(
                "Set {KEY_VARIABLE} to the value of {NEXT_KEY_VARIABLE}, on every node."
            ));
        }
        std::fs::rename(self.next_key_file(), self.key_file()).with_context(|| {
            format!(
                "the new key is in force, and in {}",
                self.next_key_file().display()
            )
        })?;
        File::open(&self.0)?.sync_all()?;
        Ok(format!(
            "Keep a copy of {}, and give it to every node.",
            self.key_file().display()
        ))
    }

    pub fn next_key_file(&self) -> PathBuf {
        self.0.join("key.next")
    }

    fn write_new_key(&self, path: &Path) -> anyhow::Result<MasterKey> {
        let text = random_text(43);
        self.write_key(path, &text)?;
        Ok(MasterKey::from_text(&text).expect("43 characters are enough"))
    }

    fn write_key(&self, path: &Path, text: &str) -> anyhow::Result<()> {
        self.create()?;
        let write = || {
            let mut file = OpenOptions::new()
                .write(true)
                .create_new(true)
                .mode(0o600)
                .open(path)?;
            give_to_folders_owner(path)?;
            writeln!(file, "{text}")?;
            file.sync_all()?;
            File::open(&self.0)?.sync_all()
        };
        write().with_context(|| format!("cannot write {}", path.display()))
    }

    fn key_file(&self) -> PathBuf {
        self.0.join("key")
    }
}

/// What root makes in a service's data directory must stay usable by the service.
pub fn give_to_folders_owner(path: &Path) -> std::io::Result<()> {
    let folder = path.parent().unwrap_or(path).metadata()?;
    if nix::unistd::geteuid().is_root() && folder.uid() != 0 {
        std::os::unix::fs::lchown(path, Some(folder.uid()), Some(folder.gid()))?;
    }
    Ok(())
}

fn key_from_environment() -> Option<String> {
    std::env::var(KEY_VARIABLE).ok()
}
