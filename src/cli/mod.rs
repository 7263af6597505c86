//! The command line. A command parses, calls one operation and prints.

mod accounts;
mod agent;
mod allow;
mod compliance;
mod control;
mod database;
mod doctor;
mod init;
mod input;
mod logging;
mod mcp;
mod policy;
mod reload;
mod replay;
mod retract;
mod run;
mod scan;
mod secret;
mod serve;
mod settings_file;
mod site;
mod submit;
mod token;
mod welcome;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{CommandFactory, Parser, Subcommand};
use nix::sys::signal::{SigHandler, Signal, signal};

use compliance::{audit, export, hold, subject};
use logging::Logging;
use site::Site;

/// The only way out for what AI agents write: scanned, approved, delivered once, and logged.
#[derive(Parser)]
#[command(version, after_help = ENVIRONMENT)]
struct Arguments {
    #[command(flatten)]
    site: Site,
    #[command(subcommand)]
    command: Command,
}

const ENVIRONMENT: &str = "Environment:
  PUBGATE_DATABASE_URL  Your own Postgres, instead of the private one
  PUBGATE_KEY           The encryption key, instead of the key file";

#[derive(Subcommand)]
enum Command {
    /// Run the gateway
    Serve(serve::Serve),
    /// Have every running node read its config file again
    Reload,
    /// Check each destination's login and permissions, without publishing. Exits with 1 if one fails
    Doctor,
    /// Hand a running gateway a draft, as an agent
    Submit(submit::Submit),
    /// Ask a running gateway about a draft
    Status(submit::Status),
    /// Speak MCP on standard input and output, for the gateway at PUBGATE_URL and the agent with PUBGATE_TOKEN
    Mcp,
    /// Run an agent in a sandbox, from which it reaches only the gateway and the hosts that its config lists
    Run(run::Run),
    /// Judge and record one of Claude Code's hook events, from standard input. Needs PUBGATE_URL and PUBGATE_TOKEN
    Hook,
    /// Write a commented config to start from: pubgate.toml, or the file that --config names
    Init(init::Init),
    #[command(hide = true)]
    InsideSandbox {
        #[arg(last = true)]
        command: Vec<std::ffi::OsString>,
    },
    /// Look for secrets and personal data in files, folders or standard input. Needs no database
    Scan(scan::Scan),
    /// Try out the config's policy
    #[command(subcommand)]
    Policy(policy::Policy),
    /// Register the firm's own secrets, so that they are caught whatever their shape
    #[command(subcommand)]
    Secret(secret::Secret),
    /// Let one value pass that the scanner mistakes for a secret
    #[command(subcommand)]
    Allow(allow::Allow),
    /// Manage the people who review drafts
    #[command(subcommand)]
    User(accounts::User),
    /// Manage API tokens
    #[command(subcommand)]
    Token(token::Token),
    /// Send nothing more, for everything or for one tenant, agent, destination or operation. Drafts wait
    Stop(control::Selection),
    /// Undo a stop
    Resume(control::Selection),
    /// List the stops in force
    Stops,
    /// Cancel the drafts that a stop keeps waiting
    Cancel(control::Cancel),
    /// Take an agent's, token's or person's authority away, and with it the work that waits on it
    Revoke(control::Revoke),
    /// Take back all that an agent sent in a period, after a preview
    Retract(retract::Retract),
    /// Export records for compliance
    #[command(subcommand)]
    Export(export::Export),
    /// Find or erase one person's data
    #[command(subcommand)]
    Subject(subject::Subject),
    /// Keep drafts from being erased or purged
    #[command(subcommand)]
    LegalHold(hold::Hold),
    /// Verify or export the audit trail
    #[command(subcommand)]
    Audit(audit::Audit),
    /// Replace the encryption key and the signing key, while no gateway is running. All data stays readable
    RotateKeys,
    /// Write the database and the key into one file, also while a gateway is running
    Backup(database::BackUp),
    /// Load a backup into an empty data directory or database. Sending is then stopped, and open drafts are unknown
    Restore {
        /// From `pubgate backup`
        file: PathBuf,
    },
    /// After a restore by other means: stop sending, mark open drafts unknown and void their approvals
    AfterRestore,
    /// Move everything from the private database into the one at PUBGATE_DATABASE_URL
    MoveDatabase,
    /// Move the private database to the newest installed Postgres
    UpgradeDatabase,
    /// Print the completions for a shell
    Completions { shell: clap_complete::Shell },
}

/// Exits with 2 on any error.
pub fn main() -> ExitCode {
    let Arguments { site, command } = Arguments::parse();
    let logging = if let Command::Serve(serve) = &command {
        serve.logging
    } else {
        Logging::default()
    };
    logging.start();
    if !matches!(
        command,
        Command::Serve(_)
            | Command::Mcp
            | Command::Run(_)
            | Command::Hook
            | Command::InsideSandbox { .. }
    ) {
        end_when_the_reader_does();
    }
    let mut status = ExitCode::SUCCESS;
    let result = match command {
        Command::Scan(scan) => scan.run(&site).map(|code| status = code),
        Command::Policy(policy) => policy.run(&site).map(|code| status = code),
        Command::Secret(secret) => secret.run(&site),
        Command::Allow(allow) => allow.run(&site),
        Command::Serve(serve) => serve.run(&site),
        Command::User(user) => user.run(&site),
        Command::Token(token) => token.run(&site),
        Command::Stop(selection) => selection.stop(&site),
        Command::Resume(selection) => selection.resume(&site),
        Command::Stops => control::list_stops(&site),
        Command::Cancel(cancel) => cancel.run(&site),
        Command::Doctor => doctor::run(&site).map(|code| status = code),
        Command::Retract(retract) => retract.run(&site),
        Command::Submit(submit) => submit.run().map(|code| status = code),
        Command::Status(query) => query.run().map(|code| status = code),
        Command::Mcp => mcp::run(),
        Command::Run(run) => run.run(&site).map(|code| status = code),
        Command::Hook => agent::hook(),
        Command::Init(init) => init.run(&site),
        Command::InsideSandbox { command } => {
            agent::inside_sandbox(&command).map(|code| status = code)
        }
        Command::Reload => reload::run(&site),
        Command::Revoke(revoke) => revoke.run(&site),
        Command::Export(export) => export.run(&site),
        Command::Subject(subject) => subject.run(&site).map(|code| status = code),
        Command::LegalHold(hold) => hold.run(&site),
        Command::Audit(audit) => audit.run(&site).map(|code| status = code),
        Command::RotateKeys => database::rotate_keys(&site),
        Command::Backup(backup) => backup.run(&site),
        Command::Restore { file } => database::restore(&site, &file),
        Command::AfterRestore => database::after_restore(&site),
        Command::MoveDatabase => database::move_out(&site),
        Command::UpgradeDatabase => database::upgrade(&site),
        Command::Completions { shell } => {
            clap_complete::generate(
                shell,
                &mut Arguments::command(),
                "pubgate",
                &mut std::io::stdout(),
            );
            Ok(())
        }
    };
    match result {
        Err(error) => {
            logging.report(&error);
            ExitCode::from(2)
        }
        Ok(()) => status,
    }
}

/// Rust ignores SIGPIPE, which would turn `pubgate … | head` into a panic.
#[expect(
    unsafe_code,
    reason = "the standard library has no stable way to restore the default"
)]
fn end_when_the_reader_does() {
    // SAFETY: the default disposition runs no code of ours.
    let _ = unsafe { signal(Signal::SIGPIPE, SigHandler::SigDfl) };
}

/// Only `serve` needs more than one thread.
fn runtime() -> std::io::Result<tokio::runtime::Runtime> {
    tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()
}

/// Parses an enum that knows nothing of clap, and lists its values in the help.
fn one_of<T>() -> impl TypedValueParser<Value = T>
where
    T: strum::VariantNames
        + std::str::FromStr<Err = strum::ParseError>
        + Clone
        + Send
        + Sync
        + 'static,
{
    PossibleValuesParser::new(T::VARIANTS).try_map(|name| name.parse::<T>())
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_commands_options_are_consistent() {
        <super::Arguments as clap::CommandFactory>::command().debug_assert();
    }
}
