//! Real, unmodified clients from PyPI and npm, which `make test` installs into `target/clients`.

use std::process::Command;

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
