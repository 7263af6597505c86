//! A command inside bubblewrap: its own files, processes and network, and two sockets as the only way out.

pub mod inside;
mod mounts;
mod proxy;

use std::ffi::OsString;
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::ExitStatus;

use anyhow::{Context, ensure};
use tokio::net::{TcpStream, UnixListener};
use tokio::process::{Child, Command};
use tokio::sync::mpsc;

use crate::config::Host;
pub use mounts::Mounts;

/// Inside, this has pubgate itself and the sockets.
const OWN: &str = "/run/pubgate";
const GATEWAY: (&str, u16) = ("gateway.sock", 47180);
const PROXY: (&str, u16) = ("proxy.sock", 47181);
const HOME: &str = "/home/agent";

pub struct Sandbox {
    bubblewrap: PathBuf,
    mounts: Mounts,
    sockets: tempfile::TempDir,
}

pub fn is_around_us() -> bool {
    Path::new(OWN).join(GATEWAY.0).exists()
}

/// As a shell would report it.
pub fn status_code(status: ExitStatus) -> u8 {
    status
        .code()
        .unwrap_or_else(|| 128 + status.signal().unwrap_or_default()) as u8
}

impl Sandbox {
    /// Tries it out, so that a system without one is told apart from a command that fails.
    pub async fn new(mounts: Mounts) -> anyhow::Result<Self> {
        const ELSEWHERE: &str = "Nothing was run. docs/reference/agent-side.md shows how to contain an agent with Docker";
        ensure!(
            cfg!(target_os = "linux"),
            "the sandbox needs Linux. {ELSEWHERE}"
        );
        let folders = std::env::var_os("PATH").unwrap_or_default();
        let bubblewrap = std::env::split_paths(&folders)
            .map(|folder| folder.join("bwrap"))
            .find(|path| path.is_absolute() && path.is_file());
        let sandbox = Self {
            bubblewrap: bubblewrap.with_context(|| format!("the sandbox needs bubblewrap; install it, as with `apt-get install bubblewrap`. {ELSEWHERE}"))?,
            sockets: tempfile::Builder::new().prefix("pubgate-").permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700)).tempdir()?,
            mounts,
        };
        let trial = sandbox
            .command()?
            .arg("--version")
            .output()
            .await
            .context("cannot start bubblewrap")?;
        ensure!(
            trial.status.success(),
            "the sandbox does not work here; it needs bubblewrap 0.8 and user namespaces. {ELSEWHERE}. {}",
            String::from_utf8_lossy(&trial.stderr).trim()
        );
        Ok(sandbox)
    }

    /// Killing the child ends all that it has started. The receiver gets each host that was refused.
    pub fn start(
        &self,
        command: &[OsString],
        variables: Vec<(String, OsString)>,
        gateway: String,
        hosts: Vec<Host>,
    ) -> anyhow::Result<(Child, mpsc::Receiver<Host>)> {
        let [to_gateway, to_proxy] =
            [GATEWAY, PROXY].map(|(name, _)| UnixListener::bind(self.sockets.path().join(name)));
        let (to_gateway, (refusals, refused)) = (to_gateway?, mpsc::channel(64));
        tokio::spawn(proxy::serve(to_proxy?, hosts, refusals));
        tokio::spawn(proxy::each_connection(to_gateway, move |mut inner| {
            let gateway = gateway.clone();
            async move { proxy::join(&mut inner, TcpStream::connect(gateway).await?).await }
        }));
        let proxy = format!("http://127.0.0.1:{}", PROXY.1);
        let mut path = OsString::from(format!("{OWN}/bin:"));
        path.push(
            variables
                .iter()
                .find(|(name, _)| name == "PATH")
                .map_or("/usr/local/bin:/usr/bin:/bin".as_ref(), |(_, path)| {
                    path.as_os_str()
                }),
        );
        let child = self
            .command()?
            .arg("inside-sandbox")
            .arg("--")
            .args(command)
            .envs(variables)
            .envs(
                ["HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy"]
                    .map(|name| (name, &proxy)),
            )
            .envs([
                ("NO_PROXY", "localhost"),
                ("no_proxy", "localhost"),
                ("HOME", HOME),
            ])
            .env("PATH", path)
            .env("PUBGATE_URL", format!("http://localhost:{}", GATEWAY.1))
            .kill_on_drop(true)
            .spawn()?;
        Ok((child, refused))
    }

    /// Up to pubgate's own arguments inside.
    fn command(&self) -> anyhow::Result<Command> {
        let (mut command, program) = (Command::new(&self.bubblewrap), format!("{OWN}/bin/pubgate"));
        command
            .env_clear()
            // Without a session of its own, it could type into the terminal.
            .args([
                "--unshare-all",
                "--unshare-user",
                "--disable-userns",
                "--cap-drop",
                "ALL",
                "--die-with-parent",
                "--new-session",
            ])
            .args(self.mounts.arguments())
            .arg("--ro-bind")
            .arg(std::env::current_exe()?)
            .arg(&program);
        for (name, _) in [GATEWAY, PROXY] {
            command
                .arg("--ro-bind-try")
                .arg(self.sockets.path().join(name))
                .arg(Path::new(OWN).join(name));
        }
        command.args(["--remount-ro", "/", "--", &program]);
        Ok(command)
    }
}
