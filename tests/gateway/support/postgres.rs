//! One real Postgres for the test run, with a database for each test.

use std::process::Command;
use std::sync::LazyLock;

use super::{free_port, random_text, script, serve_until_exit};

struct Server {
    port: u16,
    programs: String,
}

static SERVER: LazyLock<Server> = LazyLock::new(|| {
    let port = free_port();
    let programs = serve_until_exit(
        Command::new(script("scratch-postgres")).arg(port.to_string()),
        1,
    )
    .remove(0);
    Server { port, programs }
});

pub struct Database {
    pub name: String,
}

impl Database {
    pub fn create() -> Self {
        let name = format!("test_{}", random_text(12).to_lowercase());
        Self {
            name: "postgres".into(),
        }
        .sql(&format!("CREATE DATABASE {name}"));
        Self { name }
    }

    pub fn port(&self) -> u16 {
        SERVER.port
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

    /// Whether any table holds `text`, as it is or inside a binary column.
    pub fn contains(&self, text: &str) -> bool {
        let dump = self.run("pg_dump", &[]).unwrap();
        assert!(dump.contains("COPY pubgate.revisions"));
        dump.contains(text) || dump.contains(&hex::encode(text))
    }

    fn run(&self, program: &str, arguments: &[&str]) -> Result<String, String> {
        let mut command = Command::new(format!("{}/{program}", SERVER.programs));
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
