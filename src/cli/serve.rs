//! `pubgate serve`.

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, ensure};
use axum::Router;
use tokio::net::TcpListener;
use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::watch;
use tokio_util::task::TaskTracker;

use super::logging::Logging;
use super::site::{self, Site};
use super::welcome;
use crate::config::Config;
use crate::operations::{Equipment, Gateway, Node, Parts, accounts};
use crate::postgres::PrivatePostgres;
use crate::store::ReloadAnswer;
use crate::{api, web, workers};

/// How often a node looks for a `pubgate reload`.
const RELOAD_POLL: Duration = Duration::from_millis(500);

#[derive(clap::Args)]
pub struct Serve {
    /// The parts to run. A node with only `api` reads no destination's credential
    #[arg(long, value_delimiter = ',', default_value = "api,policy,delivery")]
    roles: Vec<Role>,
    /// The address to listen on, instead of the config's `listen`
    #[arg(long, env = "PUBGATE_LISTEN", value_name = "ADDRESS:PORT")]
    listen: Option<SocketAddr>,
    #[command(flatten)]
    pub logging: Logging,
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
        let config = from_file.unwrap_or_else(|| Config::sample(&data_dir));
        let runs = |role| self.roles.contains(&role);
        let parts = Parts {
            api: runs(Role::Api),
            policy: runs(Role::Policy),
            delivery: runs(Role::Delivery),
        };
        let equipment = Equipment::new(config, parts)?;
        let (database, _private) = site::database(&data_dir, PrivatePostgres::for_serving)?;

        tokio::runtime::Runtime::new()?.block_on(async {
            let store = database.set_up(&data_dir).await?;
            // The trial knows none of the real destinations, and would block every waiting draft.
            ensure!(
                has_config_file || !store.served().await?.has_config_file,
                "{} was served with a config file; name it with --config, or try pubgate with another --data-dir",
                database.name()
            );
            let address = self.listen.unwrap_or(equipment.config.listen);
            let listener = TcpListener::bind(address).await.with_context(|| format!("cannot listen on {address}; stop what uses it, or choose another with --listen"))?;
            let node = Arc::new(Node::new(store, parts, listener.local_addr()?, data_dir.path()));
            let gateway = put_in_force(&node, equipment, has_config_file).await?;
            if parts.api && !has_config_file {
                welcome::print(&gateway.config, &gateway.public_url, accounts::create_samples(&node.store).await?);
            } else if parts.api {
                welcome::warn(&gateway).await?;
            }
            tracing::info!("Using {}.", database.name());
            self.serve(site, node, gateway, listener).await
        })
    }

    async fn serve(
        &self,
        site: &Site,
        node: Arc<Node>,
        mut gateway: Arc<Gateway>,
        listener: TcpListener,
    ) -> anyhow::Result<()> {
        let (mut interrupt, mut terminate, mut hangup) = (
            signal(SignalKind::interrupt())?,
            signal(SignalKind::terminate())?,
            signal(SignalKind::hangup())?,
        );
        let mut asked_to_stop =
            async || tokio::select! { _ = interrupt.recv() => {}, _ = terminate.recv() => {} };
        let (tasks, mut answered) = (TaskTracker::new(), node.store.reloads_asked().await?);
        let router = watch::Sender::new(launch(&gateway, &tasks));
        tasks.spawn(api::server::serve(
            listener,
            Arc::clone(&node),
            router.subscribe(),
            tasks.clone(),
        ));
        tracing::info!("Listening on http://{}", node.address);

        loop {
            let request = tokio::select! {
                () = asked_to_stop() => break,
                _ = hangup.recv() => None,
                number = next_reload(&node, answered) => Some(number),
            };
            let error = match self.reload(site, &node, &gateway).await {
                Ok(new) => {
                    drop(router.send_replace(launch(&new, &tasks)));
                    std::mem::replace(&mut gateway, new).retired.cancel();
                    tracing::info!("Reloaded the config.");
                    // These only warn.
                    let _ = welcome::warn(&gateway).await;
                    None
                }
                Err(error) => {
                    tracing::error!("Cannot reload, so the old config stays in force: {error:#}");
                    Some(format!("{error:#}"))
                }
            };
            if let Some(number) = request {
                answered = number;
                // The command says so if it hears nothing.
                let _ = node
                    .store
                    .answer_reload(
                        number,
                        &ReloadAnswer {
                            node: node.address.to_string(),
                            error,
                        },
                    )
                    .await;
            }
        }
        tracing::info!("Finishing the sends in flight. A second signal stops at once.");
        node.shutdown.cancel();
        tasks.close();
        tokio::select! {
            () = tasks.wait() => {
                // If this fails, the next start seals the rest.
                let _ = node.notary.seal().await;
                node.store.close().await;
            }
            () = asked_to_stop() => {}
        }
        Ok(())
    }

    async fn reload(
        &self,
        site: &Site,
        node: &Arc<Node>,
        old: &Gateway,
    ) -> anyhow::Result<Arc<Gateway>> {
        let config = site
            .config()?
            .context("the trial has no config file; start pubgate with --config")?;
        ensure!(
            self.listen.is_some() || config.listen == old.config.listen,
            "`listen` has changed, which takes a restart"
        );
        put_in_force(node, Equipment::new(config, node.parts)?, true).await
    }
}

/// Nothing can fail once the config is in force.
async fn put_in_force(
    node: &Arc<Node>,
    equipment: Equipment,
    has_config_file: bool,
) -> anyhow::Result<Arc<Gateway>> {
    if has_config_file && !node.store.served().await?.has_config_file {
        accounts::end_samples(&node.store).await?;
    }
    let public_url = node
        .parts
        .api
        .then(|| equipment.config.public_url(node.address));
    node.store
        .record_served(has_config_file, public_url.as_deref())
        .await?;
    Ok(Arc::new(Gateway::start(Arc::clone(node), equipment).await?))
}

/// Starts the gateway's workers, and returns its routes.
fn launch(gateway: &Arc<Gateway>, tasks: &TaskTracker) -> Router {
    workers::spawn(gateway, tasks);
    let routes = if gateway.parts.api {
        api::monitoring::router()
            .merge(api::router(gateway))
            .merge(api::mcp::router(gateway))
            .merge(web::router(gateway))
    } else {
        api::monitoring::router()
    };
    routes.with_state(Arc::clone(gateway))
}

async fn next_reload(node: &Node, answered: i32) -> i32 {
    loop {
        tokio::time::sleep(RELOAD_POLL).await;
        if let Some(number) = node
            .store
            .reloads_asked()
            .await
            .ok()
            .filter(|&number| number != answered)
        {
            return number;
        }
    }
}
