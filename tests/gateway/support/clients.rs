//! Real, unmodified clients from PyPI and npm, which `make test` installs into `target/clients`.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Command, Stdio};
use std::sync::{Arc, Mutex};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

/// Runs a Python or JavaScript file of the project, and returns what it printed. It must succeed.
pub fn run(script: &str, environment: &[(&str, &str)]) -> String {
    let program = if script.ends_with(".py") {
        format!("{ROOT}/target/clients/python/bin/python")
    } else {
        "node".to_owned()
    };
    output_of(
        Command::new(program)
            .arg(format!("{ROOT}/{script}"))
            .envs(environment.iter().copied()),
    )
}

/// A program from one of the Python packages.
pub fn program(name: &str) -> Command {
    Command::new(format!("{ROOT}/target/clients/python/bin/{name}"))
}

pub fn output_of(command: &mut Command) -> String {
    for proxy in ["http_proxy", "https_proxy", "all_proxy"] {
        command.env_remove(proxy).env_remove(proxy.to_uppercase());
    }
    let output = command
        .env("NODE_PATH", format!("{ROOT}/target/clients/node_modules"))
        .env("PYTHONDONTWRITEBYTECODE", "1")
        .output()
        .expect("`make test` installs the clients");
    let [printed, complaints] = [output.stdout, output.stderr]
        .map(|bytes| String::from_utf8_lossy(&bytes).trim_end().to_owned());
    assert!(output.status.success(), "{printed}\n{complaints}");
    printed
}

/// A file of one of the npm packages.
pub fn npm_file(path: &str) -> String {
    std::fs::read_to_string(format!("{ROOT}/target/clients/node_modules/{path}"))
        .expect("`make test` installs the clients")
}

/// A Python script that prints its loopback port, and serves until its standard input closes.
pub struct Server {
    pub port: u16,
    process: Child,
    printed: Arc<Mutex<Vec<String>>>,
}

impl Server {
    pub fn start(script: &str) -> Self {
        let mut process = program("python")
            .arg("-u")
            .arg(format!("{ROOT}/{script}"))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .expect("`make test` installs the clients");
        let mut lines = BufReader::new(process.stdout.take().unwrap())
            .lines()
            .map_while(Result::ok);
        let port = lines.next().expect("it did not start").parse().unwrap();
        let printed = Arc::<Mutex<Vec<_>>>::default();
        let shared = Arc::clone(&printed);
        std::thread::spawn(move || lines.for_each(|line| shared.lock().unwrap().push(line)));
        Self {
            port,
            process,
            printed,
        }
    }

    pub fn tell(&mut self, line: &str) {
        writeln!(self.process.stdin.as_mut().unwrap(), "{line}").unwrap();
    }

    /// The lines after the port.
    pub fn printed(&self) -> Vec<String> {
        self.printed.lock().unwrap().clone()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        drop(self.process.stdin.take());
        let _ = self.process.wait();
    }
}
