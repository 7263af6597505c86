//! Where a credential is kept. The config file never holds one itself.

use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use secrecy::SecretString;
use serde::Deserialize;

#[derive(Debug, Deserialize)]
#[serde(try_from = "toml::Value")]
pub enum Credential {
    Env(String),
    File(PathBuf),
}

// By hand, because serde's own message would repeat a credential that was pasted into the file.
impl TryFrom<toml::Value> for Credential {
    type Error = &'static str;

    fn try_from(value: toml::Value) -> Result<Self, Self::Error> {
        let only_entry = value
            .as_table()
            .filter(|table| table.len() == 1)
            .and_then(|t| t.iter().next());
        match only_entry.map(|(key, value)| (key.as_str(), value.as_str())) {
            Some(("env", Some(name))) if is_variable_name(name) => Ok(Self::Env(name.to_owned())),
            Some(("file", Some(path))) => Ok(Self::File(path.into())),
            _ => Err(
                r#"this is a credential; write { env = "NAME" } or { file = "/path" } and keep the value there"#,
            ),
        }
    }
}

/// Errors repeat the name, so a credential that was pasted in its place must not pass for one.
fn is_variable_name(name: &str) -> bool {
    let is_one_case = name == name.to_uppercase() || name == name.to_lowercase();
    name.split('_').all(|word| {
        word.bytes().all(|byte| byte.is_ascii_alphanumeric())
            && word.len() <= if is_one_case { 24 } else { 16 }
    })
}

impl Credential {
    /// Relative paths start at `folder`.
    pub fn read(&self, folder: &Path) -> anyhow::Result<SecretString> {
        let (text, place) = match self {
            Self::Env(name) => {
                let place = format!("the environment variable {name}");
                let text = std::env::var(name).ok();
                (
                    text.with_context(|| format!("{place} is not set; set it to the credential"))?,
                    place,
                )
            }
            Self::File(path) => {
                let path = folder.join(path);
                let place = format!("the file {}", path.display());
                let text = super::read_text(&path).with_context(|| {
                    format!("cannot read {place}; put the credential there as UTF-8 and let this user read it")
                })?;
                (text, place)
            }
        };
        let value = text.trim();
        ensure!(
            !value.is_empty(),
            "{place} is empty; put the credential there"
        );
        ensure!(
            !value.contains(char::is_control),
            "{place} holds more than one line; keep only the credential"
        );
        Ok(value.into())
    }
}

#[cfg(test)]
mod tests {
    use secrecy::ExposeSecret;

    use super::*;

    #[test]
    fn a_credential_file_saved_on_windows_reads_the_same() {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("word"), "\u{feff}two words\r\n").unwrap();
        let value = Credential::File("word".into()).read(folder.path()).unwrap();
        assert_eq!(value.expose_secret(), "two words");
    }
}
