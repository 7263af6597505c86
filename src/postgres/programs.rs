//! Finding the installed Postgres server programs.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Context;

/// Where package managers put each major version's programs, as a folder and a name's start.
const VERSIONED_FOLDERS: [(&str, &str); 4] = [
    ("/usr/lib/postgresql", ""),
    ("/usr", "pgsql-"),
    ("/opt/homebrew/opt", "postgresql"),
    ("/usr/local/opt", "postgresql"),
];
const NONE: &str = "the Postgres server programs are not installed; run `apt-get install postgresql` or \
                    `brew install postgresql@17`, or set PUBGATE_DATABASE_URL to a database of your own";

#[derive(Clone)]
pub struct Programs {
    pub folder: PathBuf,
    pub version: u32,
}

impl Programs {
    /// For a new database: those on `PATH`, else the newest.
    pub fn preferred() -> anyhow::Result<Self> {
        on_path().chain(by_package_managers()).next().context(NONE)
    }

    pub fn newest() -> anyhow::Result<Self> {
        on_path()
            .chain(by_package_managers())
            .max_by_key(|programs| programs.version)
            .context(NONE)
    }

    pub fn of_version(version: u32) -> anyhow::Result<Self> {
        by_package_managers().chain(on_path()).find(|programs| programs.version == version).with_context(|| {
            format!(
                "the private database was made by Postgres {version}, which is not installed; install it again, or put its \
                 programs on the PATH. `pubgate upgrade-database` then moves it to a newer one"
            )
        })
    }
}

/// Newest first.
fn by_package_managers() -> impl Iterator<Item = Programs> {
    let mut installed = Vec::new();
    for (parent, prefix) in VERSIONED_FOLDERS {
        for entry in std::fs::read_dir(parent).into_iter().flatten().flatten() {
            let name = entry.file_name();
            let version = name.to_str().and_then(|name| {
                name.strip_prefix(prefix)?
                    .trim_start_matches('@')
                    .parse()
                    .ok()
            });
            installed.extend(version.map(|version| Programs {
                folder: entry.path().join("bin"),
                version,
            }));
        }
    }
    installed.sort_by_key(|programs| std::cmp::Reverse(programs.version));
    installed
        .into_iter()
        .filter(|programs| has_server(&programs.folder))
}

fn on_path() -> impl Iterator<Item = Programs> {
    let folders = Vec::from_iter(std::env::split_paths(
        &std::env::var_os("PATH").unwrap_or_default(),
    ));
    folders
        .into_iter()
        .filter(|folder| has_server(folder))
        .filter_map(|folder| {
            // As in "postgres (PostgreSQL) 17.4".
            let printed = Command::new(folder.join("postgres"))
                .arg("--version")
                .env_clear()
                .output()
                .ok()?
                .stdout;
            let version = str::from_utf8(&printed)
                .ok()?
                .split(|c: char| !c.is_ascii_digit())
                .find_map(|digits| digits.parse().ok())?;
            Some(Programs { folder, version })
        })
}

fn has_server(folder: &Path) -> bool {
    folder.join("initdb").is_file() && folder.join("postgres").is_file()
}
