//! Which files a sandbox sees.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};

use super::HOME;
use crate::config::RunConfig;

/// Of `/etc`, only what programs need to start and to verify certificates.
const SYSTEM: [&str; 21] = [
    "/usr",
    "/bin",
    "/sbin",
    "/lib",
    "/lib32",
    "/lib64",
    "/etc/alternatives",
    "/etc/ld.so.cache",
    "/etc/passwd",
    "/etc/group",
    "/etc/hosts",
    "/etc/nsswitch.conf",
    "/etc/localtime",
    "/etc/os-release",
    "/etc/terminfo",
    "/etc/ssl/certs",
    "/etc/ssl/cert.pem",
    "/etc/ssl/openssl.cnf",
    "/etc/ca-certificates",
    "/etc/pki/ca-trust",
    "/etc/pki/tls/certs",
];
/// What is in these runs later, outside the sandbox, or holds the hook in place.
const KEPT_AS_THEY_ARE: [&str; 5] = [
    ".git/hooks",
    ".git/config",
    ".claude/settings.json",
    ".claude/settings.local.json",
    ".mcp.json",
];

pub struct Mounts {
    pub workspace: PathBuf,
    /// Each with bubblewrap's option, and its place inside.
    granted: Vec<(&'static str, PathBuf, PathBuf)>,
    private: Vec<PathBuf>,
}

impl Mounts {
    /// Nothing that is granted may hold anything `private`. Relative grants start at `folder`.
    pub fn new(
        workspace: &Path,
        settings: &RunConfig,
        folder: &Path,
        private: Vec<PathBuf>,
    ) -> anyhow::Result<Self> {
        let real = |path: &Path| {
            path.canonicalize()
                .with_context(|| format!("cannot find {}", path.display()))
        };
        let (workspace, home) = (real(workspace)?, std::env::home_dir().unwrap_or_default());
        ensure!(
            workspace.is_dir(),
            "the workspace {} is no folder",
            workspace.display()
        );
        let mut granted = vec![("--bind", workspace.clone(), workspace.clone())];
        for (option, paths) in [("--ro-bind", &settings.read), ("--bind", &settings.write)] {
            for path in paths {
                let (outside, inside) = match path.strip_prefix("~") {
                    Ok(rest) => (home.join(rest), Path::new(HOME).join(rest)),
                    Err(_) => (folder.join(path), folder.join(path)),
                };
                granted.push((option, real(&outside)?, inside));
            }
        }
        granted.sort_by(|(.., one), (.., other)| one.cmp(other));
        let private: Vec<_> = private
            .into_iter()
            .chain([home.join(".ssh")])
            .filter_map(|path| path.canonicalize().ok())
            .collect();
        for (_, outside, _) in &granted {
            let shown = private
                .iter()
                .find(|path| path.starts_with(outside) || outside.starts_with(path))
                .or(Some(&home).filter(|home| home.starts_with(outside)));
            if let Some(shown) = shown {
                anyhow::bail!(
                    "{} would show {} to the agent; choose a narrower folder, or move that",
                    outside.display(),
                    shown.display()
                );
            }
        }
        Ok(Self {
            workspace,
            granted,
            private,
        })
    }

    /// What would be read-only if it were there.
    pub fn absent(&self) -> Vec<PathBuf> {
        KEPT_AS_THEY_ARE
            .iter()
            .map(|name| self.workspace.join(name))
            .filter(|path| !path.exists())
            .collect()
    }

    pub(super) fn arguments(&self) -> Vec<OsString> {
        let mut arguments = Vec::new();
        let mut add = |option: &str, paths: &[&Path]| {
            arguments.extend(
                [option.into()]
                    .into_iter()
                    .chain(paths.iter().map(OsString::from)),
            )
        };
        for folder in SYSTEM.map(Path::new) {
            add("--ro-bind-try", &[folder, folder]);
            for path in self.private.iter().filter(|path| path.starts_with(folder)) {
                if path.is_dir() {
                    add("--tmpfs", &[path])
                } else {
                    add("--ro-bind", &[Path::new("/dev/null"), path])
                }
            }
        }
        for (option, folder) in [
            ("--proc", "/proc"),
            ("--dev", "/dev"),
            ("--tmpfs", "/tmp"),
            ("--tmpfs", HOME),
        ] {
            add(option, &[Path::new(folder)]);
        }
        for (option, outside, inside) in &self.granted {
            add(option, &[outside, inside]);
        }
        // A link that an earlier run has left there would bring its target in.
        let kept = KEPT_AS_THEY_ARE.map(|name| self.workspace.join(name));
        let kept: Vec<_> = kept
            .iter()
            .filter(|path| path.canonicalize().is_ok_and(|real| real == **path))
            .collect();
        // A mount point cannot be renamed, and so not replaced.
        for folder in [".git", ".claude"]
            .map(|name| self.workspace.join(name))
            .iter()
            .filter(|folder| kept.iter().any(|path| path.starts_with(folder)))
        {
            add("--bind", &[folder, folder]);
        }
        kept.iter().for_each(|path| add("--ro-bind", &[path, path]));
        add("--chdir", &[&self.workspace]);
        arguments
    }
}
