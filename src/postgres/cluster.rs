//! The private database's folder, and the Postgres programs that work on it.

use std::fs::{self, DirBuilder, File};
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, bail, ensure};
use nix::sys::signal::{Signal, kill};
use nix::unistd::{Pid, User, geteuid};
use sqlx::postgres::{PgConnectOptions, PgSslMode};

use super::programs::Programs;
use crate::config::{DataDir, give_to_folders_owner};

/// Only names the socket: the server has no TCP port.
const PORT: u16 = 5432;
pub const FOLDER: &str = "postgres";
const ROLE: &str = "pubgate";
/// Long enough for crash recovery.
const START_TIMEOUT: Duration = Duration::from_secs(300);
const POLL: Duration = Duration::from_millis(5);

#[derive(Clone)]
pub struct Cluster {
    path: PathBuf,
    /// What `path` may refer to, see [`reachable_path`].
    _folder: Arc<File>,
    pub programs: Programs,
    log: PathBuf,
    /// The user and group that Postgres runs as, since it refuses to run as root.
    account: Option<(u32, u32)>,
}

impl Cluster {
    pub fn exists(data_dir: &DataDir) -> std::io::Result<bool> {
        data_dir.path().join(FOLDER).join("data").try_exists()
    }

    pub fn open(data_dir: &DataDir) -> anyhow::Result<Self> {
        let path = data_dir.path().join(FOLDER);
        let programs = match fs::read_to_string(path.join("data/PG_VERSION")) {
            Ok(version) => Programs::of_version(version.trim().parse()?)?,
            Err(_) => Programs::preferred()?,
        };
        Self::open_at(data_dir, &path, programs)
    }

    pub fn open_at(data_dir: &DataDir, path: &Path, programs: Programs) -> anyhow::Result<Self> {
        // Anyone who can enter this folder can connect, so its mode is the database's only lock.
        DirBuilder::new().recursive(true).mode(0o700).create(path)?;
        if !path.join("data").exists() {
            give_to_folders_owner(path)?;
        }
        let folder = File::open(path).with_context(|| format!("cannot open {}", path.display()))?;
        let account = geteuid()
            .is_root()
            .then(|| unprivileged_owner(&folder))
            .transpose()?;
        Ok(Self {
            path: reachable_path(path.to_owned(), &folder)?,
            programs,
            _folder: Arc::new(folder),
            log: data_dir.path().join("postgres.log"),
            account,
        })
    }

    pub fn connect_options(&self) -> PgConnectOptions {
        PgConnectOptions::new_without_pgpass()
            .socket(&self.path)
            .port(PORT)
            .ssl_mode(PgSslMode::Disable)
            .username(ROLE)
            .database("postgres")
    }

    /// Works under another name first, so that an interrupted run leaves no half-made database.
    pub fn initialise(&self) -> anyhow::Result<()> {
        let (data, unfinished) = (self.path.join("data"), self.path.join("unfinished"));
        if data.exists() {
            return Ok(());
        }
        if unfinished.exists() {
            fs::remove_dir_all(&unfinished)?;
        }
        let status = self
            .command("initdb")?
            .args([
                "--username",
                ROLE,
                "--auth=trust",
                "--encoding=UTF8",
                "--locale=C",
                "--data-checksums",
            ])
            .arg(&unfinished)
            .status()?;
        ensure!(
            status.success(),
            "cannot create the private database: {}",
            self.last_words()
        );
        fs::rename(unfinished, data)?;
        Ok(File::open(&self.path)?.sync_all()?)
    }

    /// The server ends when the calling thread does, where the system can arrange that.
    pub fn spawn_server(&self) -> anyhow::Result<Child> {
        let mut command = self.command("postgres")?;
        command
            .arg("-D")
            .arg(self.path.join("data"))
            .arg("-k")
            .arg(&self.path);
        command.args(["-p", &PORT.to_string(), "-c", "listen_addresses="]);
        Ok(command.spawn()?)
    }

    /// Asks the running server, whoever started it, for a fast shutdown.
    pub fn shut_down(&self) {
        let pid = self.pid_file_line(0).and_then(|line| line.parse().ok());
        // A stale file may name an unrelated process, but then nothing answers on the socket.
        if let Some(pid) = pid.filter(|&pid| pid > 0 && self.is_listening()) {
            let _ = kill(Pid::from_raw(pid), Signal::SIGINT);
        }
    }

    pub fn has_pid_file(&self) -> bool {
        self.pid_file_line(0).is_some()
    }

    pub fn is_listening(&self) -> bool {
        UnixStream::connect(self.path.join(format!(".s.PGSQL.{PORT}"))).is_ok()
    }

    pub fn await_ready(&self, mut has_exited: impl FnMut() -> bool) -> anyhow::Result<()> {
        let deadline = Instant::now() + START_TIMEOUT;
        // The eighth line of the file is the server's status, as `pg_ctl` reads it.
        while !(self.pid_file_line(7).as_deref() == Some("ready") && self.is_listening()) {
            if has_exited() || Instant::now() > deadline {
                bail!("the private database did not start: {}", self.last_words());
            }
            std::thread::sleep(POLL);
        }
        Ok(())
    }

    fn pid_file_line(&self, index: usize) -> Option<String> {
        let text = fs::read_to_string(self.path.join("data/postmaster.pid")).ok()?;
        Some(text.lines().nth(index)?.trim().to_owned())
    }

    fn last_words(&self) -> String {
        let log = fs::read_to_string(&self.log).unwrap_or_default();
        let lines: Vec<_> = log.lines().collect();
        format!(
            "{} ends with:\n{}",
            self.log.display(),
            lines[lines.len().saturating_sub(4)..].join("\n")
        )
    }

    fn command(&self, program: &str) -> anyhow::Result<Command> {
        let log = File::options().create(true).append(true).open(&self.log)?;
        give_to_folders_owner(&self.log)?;
        let mut command = Command::new(self.programs.folder.join(program));
        // No credential from our environment reaches Postgres, and Ctrl-C reaches only pubgate,
        // which still needs the database to finish its sends.
        command
            .env_clear()
            .env("LC_ALL", "C")
            .current_dir("/")
            .process_group(0);
        command
            .stdin(Stdio::null())
            .stdout(log.try_clone()?)
            .stderr(log);
        if let Some((user, group)) = self.account {
            command.uid(user).gid(group);
        }
        #[cfg(target_os = "linux")]
        #[expect(
            unsafe_code,
            reason = "there is no safe way to run code between fork and exec"
        )]
        // SAFETY: the closure makes one system call, and neither allocates nor takes a lock.
        unsafe {
            command.pre_exec(|| Ok(nix::sys::prctl::set_pdeathsig(Signal::SIGINT)?));
        }
        Ok(command)
    }
}

/// The folder's owner, after handing a folder of root's to an account without privileges.
fn unprivileged_owner(folder: &File) -> anyhow::Result<(u32, u32)> {
    let current = folder.metadata()?;
    if current.uid() != 0 {
        return Ok((current.uid(), current.gid()));
    }
    let user = ["postgres", "nobody"]
        .into_iter()
        .find_map(|name| User::from_name(name).ok().flatten())
        .context("Postgres does not run as root; create a user named `postgres`, or run pubgate as another user")?;
    let (user, group) = (user.uid.as_raw(), user.gid.as_raw());
    std::os::unix::fs::fchown(folder, Some(user), Some(group))?;
    Ok((user, group))
}

/// A path through an inherited descriptor. It works below folders that only root may enter, and
/// is short enough for a socket however deep the data directory lies.
#[cfg(target_os = "linux")]
fn reachable_path(_: PathBuf, folder: &File) -> anyhow::Result<PathBuf> {
    use nix::fcntl::{FcntlArg, FdFlag, fcntl};
    use std::os::fd::AsRawFd;

    fcntl(folder, FcntlArg::F_SETFD(FdFlag::empty()))?;
    Ok(format!("/proc/self/fd/{}", folder.as_raw_fd()).into())
}

#[cfg(not(target_os = "linux"))]
fn reachable_path(path: PathBuf, _: &File) -> anyhow::Result<PathBuf> {
    Ok(path)
}
