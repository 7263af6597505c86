//! `pubgate serve`.

use std::net::SocketAddr;
use std::sync::Arc;

use anyhow::{Context, ensure};
use tokio::net::TcpListener;
use tokio::signal::unix::{SignalKind, signal};
use tokio_util::task::TaskTracker;

use super::site::{self, Site};
use super::welcome;
use crate::config::Config;
use crate::destinations::Destination;
use crate::operations::{Engine, Gateway, Parts, accounts, scanner_for};
use crate::postgres::PrivatePostgres;
use crate::store::{Served, Store};
use crate::{api, web, workers};

#[derive(clap::Args)]
pub struct Serve {
    /// The parts to run. A node with only `api` reads no destination's credential
    #[arg(long, value_delimiter = ',', default_value = "api,policy,delivery")]
    roles: Vec<Role>,
    /// The address to listen on, instead of the config's `listen`
    #[arg(long, env = "PUBGATE_LISTEN", value_name = "ADDRESS:PORT")]
    listen: Option<SocketAddr>,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Role {
    /// The HTTP API and the review pages
    Api,
    /// Scanning and verdicts
    Policy,
    /// Sending to destinations
    Delivery,
}

impl Serve {
    /// Checks all it can before it touches the database, and changes what is in force only once it can serve.
    pub fn run(self, site: &Site) -> anyhow::Result<()> {
        let data_dir = site.data_dir()?;
        let from_file = site.config()?;
        let has_config_file = from_file.is_some();
        if !has_config_file {
            // Before the trial's folders would create it open to everyone.
            data_dir.create()?;
        }
        let mut config = from_file.unwrap_or_else(|| Config::sample(&data_dir));
        let parts = Parts {
            policy: self.roles.contains(&Role::Policy),
            delivery: self.roles.contains(&Role::Delivery),
        };
        let serves_api = self.roles.contains(&Role::Api);
        let destinations = Destination::all_in(&config)?;
        let read_files = || anyhow::Ok((scanner_for(&config)?, Engine::connect(&destinations)?));
        let equipment = (parts.policy || parts.delivery)
            .then(read_files)
            .transpose()?;
        let (database, _private) = site::database(&data_dir, PrivatePostgres::for_serving)?;

        tokio::runtime::Runtime::new()?.block_on(async {
            let store = database.set_up(&data_dir).await?;
            // The trial knows none of the real destinations, and would block every waiting draft.
            ensure!(
                has_config_file || !store.served().await?.has_config_file,
                "{} was served with a config file; name it with --config, or try pubgate with another --data-dir",
                database.name()
            );
            for name in config.agents.keys() {
                store.ensure_agent(name).await?;
            }
            let address = self.listen.unwrap_or(config.listen);
            let listener = TcpListener::bind(address)
                .await
                .with_context(|| format!("cannot listen on {address}; stop what uses it, or choose another with --listen"))?;
            config.listen = listener.local_addr()?;
            let public_url = serves_api.then(|| config.public_url());
            store.record_served(&Served { has_config_file, destinations: config.destinations.keys().cloned().collect(), public_url }).await?;
            let engine = match equipment {
                Some((scanner, adapters)) => Some(Engine::adopt(&store, &config, scanner, adapters).await?),
                None => None,
            };
            if serves_api {
                greet(&store, &config, has_config_file).await?;
            }
            tracing::info!("Using {}.", database.name());
            serve(Arc::new(Gateway::new(config, destinations, store, engine, parts)), listener, serves_api).await
        })
    }
}

async fn greet(store: &Store, config: &Config, has_config_file: bool) -> anyhow::Result<()> {
    if !has_config_file {
        welcome::print(config, accounts::create_samples(store).await?);
    } else if !store.has_reviewers().await? {
        tracing::warn!(
            "Nobody can review drafts yet. Add someone: pubgate user add NAME --role reviewer"
        );
    }
    for switch in store.switches().await? {
        tracing::warn!("Sending is stopped for {switch}. `pubgate resume` lets it go on.");
    }
    Ok(())
}

async fn serve(
    gateway: Arc<Gateway>,
    listener: TcpListener,
    serves_api: bool,
) -> anyhow::Result<()> {
    let (mut interrupt, mut terminate) = (
        signal(SignalKind::interrupt())?,
        signal(SignalKind::terminate())?,
    );
    let mut asked_to_stop =
        async || tokio::select! { _ = interrupt.recv() => {}, _ = terminate.recv() => {} };

    let router = if serves_api {
        api::health().merge(api::router()).merge(web::router())
    } else {
        api::health()
    };
    let tasks = TaskTracker::new();
    workers::spawn(&gateway, &tasks);
    tasks.spawn(api::server::serve(
        listener,
        router.with_state(Arc::clone(&gateway)),
        gateway.shutdown.clone(),
        tasks.clone(),
    ));
    tracing::info!("Listening on http://{}", gateway.config.listen);

    asked_to_stop().await;
    tracing::info!("Finishing the sends in flight. A second signal stops at once.");
    gateway.shutdown.cancel();
    tasks.close();
    tokio::select! {
        () = tasks.wait() => gateway.store.close().await,
        () = asked_to_stop() => {}
    }
    Ok(())
}
