//! The pubgate binary, run as an operator would.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::Write;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::sync::Arc;

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use tempfile::TempDir;

use super::postgres::Database;
use super::{Client, Reply, Visitor, eventually, random_text};

pub const PASSWORD_VARIABLE: &str = "TEST_PASSWORD";

/// Two folders and an agent that may write to both.
pub const FOLDERS: &str = r#"
    destinations.notes.kind = "folder"
    destinations.notes.audience = "internal"
    destinations.notes.path = "notes"
    destinations.website = { kind = "folder", path = "website" }
    agents.bot.destinations = ["notes", "website"]
    agents.other.destinations = ["notes"]
"#;

/// A config, an environment and a database.
#[derive(Clone)]
pub struct Site {
    folder: Arc<TempDir>,
    database: Option<Arc<Database>>,
    environment: HashMap<String, String>,
}

impl Site {
    pub fn new(config: &str) -> Self {
        Self::trial()
            .with_config(config)
            .with_database(Database::create())
    }

    pub fn with_database(self, database: Database) -> Self {
        let site = self.with("PUBGATE_DATABASE_URL", &database.url());
        Self {
            database: Some(Arc::new(database)),
            ..site
        }
    }

    /// No config file, and the private database below a folder that only its owner can enter.
    pub fn trial() -> Self {
        let folder = tempfile::tempdir().unwrap();
        fs::set_permissions(
            folder.path(),
            std::os::unix::fs::PermissionsExt::from_mode(0o700),
        )
        .unwrap();
        let data_dir = folder.path().join("data dir");
        let site = Self {
            folder: Arc::new(folder),
            database: None,
            environment: HashMap::new(),
        };
        site.with("PUBGATE_DATA_DIR", data_dir.to_str().unwrap())
            .with(PASSWORD_VARIABLE, &random_text(20))
    }

    pub fn with_config(self, config: &str) -> Self {
        let path = self.path("pubgate.toml");
        fs::write(&path, config).unwrap();
        self.with("PUBGATE_CONFIG", path.to_str().unwrap())
    }

    pub fn with(mut self, variable: &str, value: &str) -> Self {
        self.environment.insert(variable.into(), value.into());
        self
    }

    pub fn without(mut self, variable: &str) -> Self {
        self.environment.remove(variable);
        self
    }

    pub fn path(&self, relative: &str) -> PathBuf {
        self.folder.path().join(relative)
    }

    pub fn database(&self) -> &Database {
        self.database.as_ref().unwrap()
    }

    /// Of every person that [`Gateway::person`] adds.
    pub fn password(&self) -> &str {
        &self.environment[PASSWORD_VARIABLE]
    }

    /// How many drafts a folder destination has received.
    pub fn files_in(&self, relative: &str) -> usize {
        fs::read_dir(self.path(relative)).unwrap().count()
    }

    /// Standard output, after standard error if the command fails.
    pub fn try_run(&self, arguments: &[&str]) -> Result<String, String> {
        let mut child = self
            .command(arguments)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        let _ = write!(child.stdin.take().unwrap(), "{}\r\n", self.password());
        let output = child.wait_with_output().unwrap();
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).trim_end().to_owned();
        if output.status.success() {
            Ok(text(&output.stdout))
        } else {
            Err(text(&[output.stderr, output.stdout].concat()))
        }
    }

    pub fn run(&self, arguments: &[&str]) -> String {
        self.try_run(arguments).unwrap()
    }

    /// Puts another config in force on the running nodes.
    pub fn reload(&self, config: &str) {
        fs::write(self.path("pubgate.toml"), config).unwrap();
        self.run(&["reload"]);
    }

    pub fn config(&self) -> String {
        fs::read_to_string(self.path("pubgate.toml")).unwrap()
    }

    /// Sets up the person's authenticator app anew, and gives its code.
    pub fn one_time_code(&self, name: &str) -> String {
        totp_rs::Totp::from_url(self.run(&["user", "totp", name]))
            .unwrap()
            .generate_current()
            .to_string()
    }

    pub async fn start(&self) -> Gateway {
        self.try_start(&[]).await.unwrap()
    }

    /// What `serve` says when it refuses to start.
    pub async fn refusal(&self) -> String {
        self.try_start(&[]).await.expect_err("it started")
    }

    pub async fn try_start(&self, arguments: &[&str]) -> Result<Gateway, String> {
        self.try_start_within(&[], arguments).await
    }

    /// `wrapper` is a command that ends by running its further arguments.
    pub async fn try_start_within(
        &self,
        wrapper: &[&str],
        arguments: &[&str],
    ) -> Result<Gateway, String> {
        let name = random_text(8);
        let (stdout, stderr) = (
            self.path(&format!("{name}.out")),
            self.path(&format!("{name}.log")),
        );
        let mut command =
            self.program(&[wrapper, &[env!("CARGO_BIN_EXE_pubgate"), "serve"]].concat());
        if !arguments.contains(&"--listen") {
            command.args(["--listen", "127.0.0.1:0"]);
        }
        let process = command
            .args(arguments)
            .stdout(File::create(&stdout).unwrap())
            .stderr(File::create(&stderr).unwrap())
            .spawn()
            .unwrap();
        let mut gateway = Gateway {
            site: self.clone(),
            process,
            url: String::new(),
            stdout,
            stderr,
        };
        gateway.url = eventually("the gateway to start", async || {
            let exited = gateway.process.try_wait().unwrap().is_some();
            let log = gateway.log();
            let url = log
                .split_once("Listening on ")
                .and_then(|(_, rest)| Some(rest.split_once(['\n', '"'])?.0.to_owned()));
            if exited { Some(Err(log)) } else { url.map(Ok) }
        })
        .await?;
        Ok(gateway)
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        self.program(&[&[env!("CARGO_BIN_EXE_pubgate")], arguments].concat())
    }

    /// Any program, in this site's environment.
    pub fn program(&self, words: &[&str]) -> Command {
        let mut command = Command::new(words[0]);
        command
            .args(&words[1..])
            .env_clear()
            .env("PATH", std::env::var("PATH").unwrap())
            .envs(&self.environment);
        command
    }
}

/// A running `pubgate serve`. Dropping it is `kill -9`.
pub struct Gateway {
    pub site: Site,
    pub url: String,
    process: Child,
    stdout: PathBuf,
    stderr: PathBuf,
}

impl std::fmt::Debug for Gateway {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(&self.url)
    }
}

impl Gateway {
    pub fn log(&self) -> String {
        fs::read_to_string(&self.stderr).unwrap()
    }

    pub fn printed(&self) -> String {
        fs::read_to_string(&self.stdout).unwrap()
    }

    pub fn agent(&self, name: &str) -> Client {
        Client::new(
            &self.url,
            &self.site.run(&["token", "create", "--agent", name]),
        )
    }

    pub fn person(&self, name: &str, role: &str) -> Client {
        self.person_with(name, &["--role", role])
    }

    pub fn person_with(&self, name: &str, options: &[&str]) -> Client {
        self.site
            .run(&[&["user", "add", name, "--password-stdin"], options].concat());
        Client::new(
            &self.url,
            &self.site.run(&["token", "create", "--user", name]),
        )
    }

    /// A GET of a page, as a person who has been added.
    pub async fn pages_of(&self, name: &str) -> impl AsyncFn(&str) -> Reply {
        let visitor = Visitor::sign_in(self, name).await;
        async move |path| visitor.get(path).await
    }

    pub fn pid(&self) -> u32 {
        self.process.id()
    }

    pub fn signal(&self, signal: Signal) {
        kill(Pid::from_raw(self.pid().cast_signed()), signal).unwrap();
    }

    pub async fn exit_status(mut self) -> std::process::ExitStatus {
        eventually("the gateway to exit", async || {
            self.process.try_wait().unwrap()
        })
        .await
    }

    /// In good order, so that a private Postgres has ended too.
    pub async fn stop(self) {
        self.signal(Signal::SIGTERM);
        assert!(self.exit_status().await.success());
    }

    /// `kill -9`, then a new start on the same database.
    pub async fn crash_and_restart(self) -> Self {
        let site = self.site.clone();
        drop(self);
        site.start().await
    }
}

impl Drop for Gateway {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
        if std::thread::panicking() {
            eprintln!("--- the gateway's log ---\n{}", self.log());
        }
    }
}
