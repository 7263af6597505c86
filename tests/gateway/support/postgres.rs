//! One real Postgres for the test run, with a database for each test.

use std::io::{BufRead, BufReader, Lines, Write};
use std::os::unix::process::CommandExt;
use std::process::{ChildStdin, ChildStdout, Command, Stdio};
use std::sync::{Arc, LazyLock, Mutex};

use super::{free_port, random_text, script};

/// It ends when its standard input closes.
struct Server {
    port: u16,
    programs: String,
    console: Mutex<(ChildStdin, Lines<BufReader<ChildStdout>>)>,
}

impl Server {
    #[expect(clippy::zombie_processes, reason = "it is meant to outlive every test")]
    fn start() -> Arc<Self> {
        let port = free_port();
        let mut child = Command::new(script("scratch-postgres"))
            .arg(port.to_string())
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .process_group(0)
            .spawn()
            .unwrap();
        let mut lines = BufReader::new(child.stdout.take().unwrap()).lines();
        let programs = lines
            .next()
            .expect("Postgres did not start; `make test` installs it")
            .unwrap();
        Arc::new(Self {
            port,
            programs,
            console: Mutex::new((child.stdin.take().unwrap(), lines)),
        })
    }
}

static SHARED: LazyLock<Arc<Server>> = LazyLock::new(Server::start);

pub struct Database {
    pub name: String,
    server: Arc<Server>,
}

impl Database {
    pub fn create() -> Self {
        let (name, server) = (
            format!("test_{}", random_text(12).to_lowercase()),
            Arc::clone(&SHARED),
        );
        let postgres = Self {
            name: "postgres".into(),
            server,
        };
        postgres.sql(&format!("CREATE DATABASE {name}"));
        Self { name, ..postgres }
    }

    /// For a test that [crashes](Self::crash) it.
    pub fn on_its_own_server() -> Self {
        Self {
            name: "postgres".into(),
            server: Server::start(),
        }
    }

    /// `kill -9` for every process of the server. Returns once it is back.
    pub fn crash(&self) {
        let (input, output) = &mut *self.server.console.lock().unwrap();
        writeln!(input).unwrap();
        output.next().unwrap().unwrap();
    }

    /// Until [`Self::crash`] starts it again.
    pub fn shut_down(&self) {
        let (input, output) = &mut *self.server.console.lock().unwrap();
        writeln!(input, "down").unwrap();
        output.next().unwrap().unwrap();
    }

    /// Puts all that `other` holds into this one, with Postgres's own programs.
    pub fn copy_from(&self, other: &Self) {
        let dump = tempfile::NamedTempFile::new().unwrap();
        let path = dump.path().to_str().unwrap();
        other.run("pg_dump", &["--file", path]).unwrap();
        self.run("psql", &["-Xq", "-v", "ON_ERROR_STOP=1", "--file", path])
            .unwrap();
    }

    pub fn port(&self) -> u16 {
        self.server.port
    }

    pub fn url(&self) -> String {
        format!("postgres://test@127.0.0.1:{}/{}", self.port(), self.name)
    }

    /// The rows, one a line.
    pub fn sql(&self, statement: &str) -> String {
        self.try_sql(statement).unwrap()
    }

    pub fn try_sql(&self, statement: &str) -> Result<String, String> {
        self.run("psql", &["-XAtq", "-c", statement])
    }

    /// A new role that may log in, and has been granted nothing.
    pub fn bare_role(&self) -> String {
        let role = format!("agent_{}", random_text(12).to_lowercase());
        self.sql(&format!("CREATE ROLE {role} LOGIN"));
        role
    }

    /// Through `psql`, logged in as that role.
    pub fn try_sql_as(&self, role: &str, statements: &str) -> Result<String, String> {
        self.run(
            "psql",
            &[
                "-XAtq",
                "-v",
                "ON_ERROR_STOP=1",
                "-c",
                &format!("\\connect - {role}"),
                "-c",
                "RESET search_path",
                "-c",
                statements,
            ],
        )
    }

    /// Whether any table holds `text`, as it is or inside a binary column.
    pub fn contains(&self, text: &str) -> bool {
        let dump = self.run("pg_dump", &[]).unwrap();
        assert!(dump.contains("COPY pubgate.revisions"));
        dump.contains(text) || dump.contains(&hex::encode(text))
    }

    fn run(&self, program: &str, arguments: &[&str]) -> Result<String, String> {
        let mut command = Command::new(format!("{}/{program}", self.server.programs));
        let output = command
            .args(arguments)
            .arg(self.url())
            .env("PGOPTIONS", "-c search_path=pubgate")
            .output()
            .unwrap();
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).trim().to_owned();
        if output.status.success() {
            Ok(text(&output.stdout))
        } else {
            Err(text(&output.stderr))
        }
    }
}
