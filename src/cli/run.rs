//! `pubgate run`: checks the workspace, starts the sandbox, and watches over it.

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, bail, ensure};
use secrecy::ExposeSecret;
use tokio::signal::unix::{SignalKind, signal};
use tokio::time::Instant;
use uuid::Uuid;

use super::{Site, scan};
use crate::config::{AgentConfig, Config, Host, suggestion};
use crate::draft::step::{Ending, Objection, Step, StepKind};
use crate::guard::sandbox::{Mounts, Sandbox, status_code};
use crate::operations::{Scanners, runs};
use crate::store::Store;

const WATCH_PAUSE: Duration = Duration::from_millis(200);
/// Without the database, the kill switch cannot be seen.
const LONGEST_BLIND: Duration = Duration::from_secs(30);
/// As `timeout` has it.
const ENDED: u8 = 124;

#[derive(clap::Args)]
#[command(
    after_help = "Exits as the command does, with 124 if a limit or a stop has ended it, and with 2 if it was not started."
)]
pub struct Run {
    /// An agent from the config file
    #[arg(long, value_name = "NAME")]
    agent: String,
    /// The folder that it may read and write
    #[arg(long, value_name = "FOLDER")]
    workspace: PathBuf,
    #[arg(last = true, required = true)]
    command: Vec<OsString>,
}

impl Run {
    pub fn run(self, site: &Site) -> anyhow::Result<ExitCode> {
        let config = site.config_or_trial()?;
        let name = &self.agent;
        let agent = config.agents.get(name).with_context(|| {
            format!(
                "there is no [agents.{name}] in the config{}",
                suggestion(name, config.agents.keys().map(String::as_str))
            )
        })?;
        let mounts = Mounts::new(
            &self.workspace,
            &agent.run,
            &config.folder,
            [site.private_paths()?, config.credential_files()].concat(),
        )?;
        let absent = mounts.absent();
        let (workspace, secrets) = (mounts.workspace.clone(), secrets_of(&config, agent)?);
        site.with_store(async |store| {
            let (sandbox, gateway) = (Sandbox::new(mounts).await?, gateway_address(&config).await?);
            runs::register(store, &secrets).await?;
            let scanners = Scanners::new(&config)?.with_registry(store).await?;
            let scanner = scanners.of(&agent.tenant);
            scan::refuse_secrets(scanner, &workspace)?;

            let [mut interrupt, mut terminate] = [
                signal(SignalKind::interrupt())?,
                signal(SignalKind::terminate())?,
            ];
            let (run, token, time) = runs::start_sandboxed(store, name, agent).await?;
            if let Some(ending) = store.settle_run(run, None).await? {
                bail!("nothing was run: {ending}");
            }
            let mut variables: Vec<_> = agent
                .run
                .variables
                .iter()
                .filter_map(|name| Some((name.clone(), std::env::var_os(name)?)))
                .collect();
            variables.extend(
                secrets
                    .iter()
                    .map(|(name, value)| (name.clone(), value.into())),
            );
            variables.push(("PUBGATE_TOKEN".to_owned(), token.expose().into()));
            eprintln!(
                "The run's timeline: {}/admin/runs/{run}",
                config.public_url(config.listen)
            );
            let (mut child, mut refused) =
                sandbox.start(&self.command, variables, gateway, agent.run.hosts.clone())?;

            let record = async |host: Host| {
                let step = Step {
                    data: host.to_string().into(),
                    decision: Some(Objection::Deny),
                    ..Step::new(StepKind::Connection, String::new())
                };
                let _ = runs::record(store, scanner, agent, run, step).await;
            };
            let (mut status, over) = (None, tokio_util::sync::CancellationToken::new());
            let until_the_end = async {
                let cause = tokio::select! {
                    exited = child.wait() => { status = exited.ok(); Ending::Exited }
                    ending = watch(store, run) => ending,
                    () = tokio::time::sleep(time) => Ending::Time,
                    _ = interrupt.recv() => Ending::Interrupted,
                    _ = terminate.recv() => Ending::Interrupted,
                };
                let _ = child.kill().await;
                over.cancel();
                cause
            };
            let log_refusals = async {
                while let Some(host) = over
                    .run_until_cancelled(refused.recv())
                    .await
                    .flatten()
                    .or_else(|| refused.try_recv().ok())
                {
                    record(host).await;
                }
            };
            let (cause, ()) = tokio::join!(until_the_end, log_refusals);
            for path in absent.iter().filter(|path| path.symlink_metadata().is_ok()) {
                let path = path.display();
                eprintln!("The agent has made {path}. What is in it can run outside the sandbox, so read it first.");
            }
            match (
                store
                    .settle_run(run, Some(cause))
                    .await
                    .ok()
                    .flatten()
                    .unwrap_or(cause),
                status,
            ) {
                (Ending::Exited, Some(status)) => Ok(status_code(status).into()),
                (ending, _) => {
                    eprintln!("pubgate has ended the run: {ending}.");
                    Ok(ENDED.into())
                }
            }
        })
    }
}

/// Until the database says that the run has ended, or has been away too long.
async fn watch(store: &Store, run: Uuid) -> Ending {
    let mut last_seen = Instant::now();
    while last_seen.elapsed() < LONGEST_BLIND {
        tokio::time::sleep(WATCH_PAUSE).await;
        match tokio::time::timeout(LONGEST_BLIND, store.settle_run(run, None)).await {
            Ok(Ok(Some(ending))) => return ending,
            Ok(Ok(None)) => last_seen = Instant::now(),
            Ok(Err(_)) | Err(_) => {}
        }
    }
    Ending::Interrupted
}

/// Also checks what only the credentials can show: that no destination's credential or host is granted.
fn secrets_of(config: &Config, agent: &AgentConfig) -> anyhow::Result<Vec<(String, String)>> {
    let read = |(name, credential): (&String, &crate::config::Credential)| {
        anyhow::Ok((
            name.clone(),
            credential
                .read(&config.folder)
                .with_context(|| format!("run.secrets.{name}"))?
                .expose_secret()
                .to_owned(),
        ))
    };
    let secrets: Vec<_> = agent
        .run
        .secrets
        .iter()
        .map(read)
        .collect::<Result<_, _>>()?;
    for (name, destination) in &config.destinations {
        for value in destination
            .credentials()
            .filter_map(|credential| credential.read(&config.folder).ok())
        {
            let value = value.expose_secret();
            let is_passed = secrets.iter().any(|(_, secret)| secret == value)
                || agent.run.variables.iter().any(|variable| {
                    std::env::var(variable).is_ok_and(|passed| passed.trim() == value)
                });
            ensure!(
                !is_passed,
                "the run would get the credential of the destination {name}; an agent needs none"
            );
        }
        let is_listed = |host: &Host| agent.run.hosts.iter().any(|listed| host.covers(listed));
        ensure!(
            !destination
                .secret_hosts(&config.folder)
                .iter()
                .any(is_listed),
            "run.hosts lists the host of the destination {name}"
        );
    }
    Ok(secrets)
}

async fn gateway_address(config: &Config) -> anyhow::Result<String> {
    let address = match std::env::var("PUBGATE_URL") {
        Ok(url) => url.trim().strip_prefix("http://").context("`pubgate run` needs a PUBGATE_URL that starts with http://, such as the gateway's `listen`")?.trim_end_matches('/').to_owned(),
        Err(_) => config.listen.to_string(),
    };
    tokio::net::TcpStream::connect(&address)
        .await
        .with_context(|| {
            format!("no gateway answers at {address}; start `pubgate serve`, or set PUBGATE_URL")
        })?;
    Ok(address)
}
