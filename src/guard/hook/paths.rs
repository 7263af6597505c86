//! Where a path really leads, and whether an agent may go there.

use std::path::{Component, Path, PathBuf};

use super::reporter::STATE_FOLDER;
use super::{Check, deny};
use crate::config::Allowed;
use crate::scan::code::is_env_file;

const KEY_ENDINGS: [&str; 6] = [".key", ".p12", ".pfx", ".jks", ".ppk", ".kdbx"];
const KEY_FILES: [&str; 13] = [
    "/.netrc",
    "/.pgpass",
    "/.npmrc",
    "/.pypirc",
    "/.git-credentials",
    "/.credentials.json",
    "/.aws/credentials",
    "/.kube/config",
    "/.docker/config.json",
    "/id_rsa",
    "/id_ed25519",
    "/id_ecdsa",
    "/id_dsa",
];
const KEY_FOLDERS: [&str; 5] = [
    "/.ssh/",
    "/.gnupg/",
    "/.config/gcloud/",
    "/.local/share/pubgate/",
    "/var/lib/pubgate/",
];
const SETTINGS: [&str; 7] = [
    "/.claude/settings.json",
    "/.claude/settings.local.json",
    "/.claude",
    "/.claude.json",
    "/.mcp.json",
    "/managed-settings.json",
    "/pubgate.toml",
];
const MOST_LINKS: usize = 40;
const MOST_MATCHES: usize = 2000;

#[derive(Clone)]
pub struct Place {
    pub cwd: PathBuf,
    pub project: PathBuf,
    pub home: PathBuf,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Use {
    /// Its name or its size.
    Look,
    Read,
    Write,
    /// By a program that could do either.
    Any,
}

impl Place {
    pub fn new(cwd: PathBuf) -> Self {
        let project =
            std::env::var_os("CLAUDE_PROJECT_DIR").map_or_else(|| cwd.clone(), PathBuf::from);
        Self {
            cwd,
            project,
            home: std::env::home_dir().unwrap_or_default(),
        }
    }

    pub fn absolute(&self, path: impl AsRef<Path>) -> PathBuf {
        path.as_ref()
            .strip_prefix("~")
            .map_or_else(|_| self.cwd.join(&path), |rest| self.home.join(rest))
    }

    /// What the shell would make of wildcards.
    pub fn expand(&self, pattern: &str) -> Vec<PathBuf> {
        let mut paths = vec![PathBuf::new()];
        for part in self.absolute(pattern).components() {
            let name = part.as_os_str().to_string_lossy();
            let Some(glob) = globset::Glob::new(&name)
                .ok()
                .filter(|_| name.contains(['*', '?', '[', '{']))
                .map(|glob| glob.compile_matcher())
            else {
                paths.iter_mut().for_each(|path| path.push(part));
                continue;
            };
            let entries = paths.iter().flat_map(std::fs::read_dir).flatten().flatten();
            let is_meant = |entry: &std::fs::DirEntry| {
                glob.is_match(entry.file_name())
                    && (name.starts_with(['.', '{'])
                        || !entry.file_name().to_string_lossy().starts_with('.'))
            };
            paths = entries
                .filter(is_meant)
                .map(|entry| entry.path())
                .take(MOST_MATCHES)
                .collect();
        }
        paths
    }

    /// A link counts under its own name and under that of its target.
    pub fn check(&self, path: &Path, usage: Use, allowed: &Allowed) -> Check {
        let (real, shown) = (
            resolved(path),
            path.strip_prefix(&self.cwd).unwrap_or(path).display(),
        );
        for name in [path, &real].map(|path| path.to_string_lossy().to_lowercase()) {
            let is_env = is_env_file(&name) && !real.is_dir();
            let is_key = KEY_ENDINGS
                .iter()
                .chain(&KEY_FILES)
                .any(|ending| name.ends_with(ending))
                || KEY_FOLDERS
                    .iter()
                    .any(|folder| format!("{name}/").contains(folder))
                    && !name.ends_with(".pub")
                || name.ends_with(".pem") && !is_certificate(&real)
                || std::env::var_os("PUBGATE_DATA_DIR").is_some_and(|folder| {
                    !folder.is_empty() && real.starts_with(resolved(&self.absolute(folder)))
                })
                || name.starts_with("/proc/") && name.ends_with("/environ");
            if is_env && matches!(usage, Use::Read | Use::Any) || is_key && usage != Use::Look {
                return deny(format!(
                    "{shown} holds credentials. You need none: publish through pubgate, with its MCP tools or `pubgate submit`."
                ));
            }
            let is_setting = SETTINGS.iter().any(|ending| name.ends_with(ending))
                || name.contains(STATE_FOLDER)
                || std::env::current_exe().is_ok_and(|own| own == real);
            if is_setting && matches!(usage, Use::Write | Use::Any) {
                return deny(format!(
                    "{shown} belongs to your own settings. Ask the user to change it."
                ));
            }
        }
        let in_project = Self {
            cwd: self.project.clone(),
            ..self.clone()
        };
        let is_listed = |listed: &PathBuf| real.starts_with(resolved(&in_project.absolute(listed)));
        let is_device = ["/dev/null", "/dev/stdin", "/dev/stdout", "/dev/stderr"]
            .iter()
            .any(|device| path == *device);
        if allowed
            .paths
            .as_ref()
            .is_some_and(|paths| !is_device && !paths.iter().any(is_listed))
        {
            return deny(format!(
                "{shown} is outside the paths that this agent may use."
            ));
        }
        Ok(())
    }
}

fn is_certificate(path: &Path) -> bool {
    path.is_file() && std::fs::read_to_string(path).is_ok_and(|text| !text.contains("PRIVATE KEY"))
}

/// Unlike `canonicalize`, this also follows a link to a file that is not there yet.
pub fn resolved(path: &Path) -> PathBuf {
    let parts = |path: &Path| {
        path.components()
            .rev()
            .map(|part| PathBuf::from(&part))
            .collect::<Vec<_>>()
    };
    let (mut real, mut rest, mut links) = (PathBuf::new(), parts(path), 0);
    while let Some(part) = rest.pop() {
        match part.components().next() {
            Some(Component::ParentDir) => drop(real.pop()),
            Some(Component::CurDir) => {}
            _ => match real.join(&part).read_link() {
                Ok(target) if links < MOST_LINKS => {
                    links += 1;
                    rest.extend(parts(&target));
                }
                _ => real.push(part),
            },
        }
    }
    real
}
