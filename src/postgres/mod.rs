//! The private Postgres: a server from the installed binaries, on a socket in the data directory.
//!
//! Whoever holds `postgres.lock` runs it. `serve` holds it for its lifetime and restarts the server
//! if it dies. A command uses the server of a running `serve`, or starts one for as long as it needs.
//! If pubgate is killed, the server shuts down with it or is stopped by the next start.

mod cluster;
mod supervisor;

use std::fs::{File, TryLockError};
use std::time::Duration;

use anyhow::{Context, bail, ensure};
use sqlx::postgres::{PgConnectOptions, PgSslMode};

use crate::config::DataDir;
use cluster::Cluster;
use supervisor::Supervisor;

const LOCK_POLL: Duration = Duration::from_millis(20);

/// Keeps the server reachable. The fields drop in order: the server stops before the locks open.
pub struct PrivatePostgres {
    _supervisor: Option<Supervisor>,
    _locks: Vec<File>,
    cluster: Cluster,
}

impl PrivatePostgres {
    /// Creates the database on first use. Blocks until it accepts connections.
    pub fn for_serving(data_dir: &DataDir) -> anyhow::Result<Self> {
        data_dir.create()?;
        let Some(owner) = own_unless_served(data_dir)? else {
            bail!(
                "another `pubgate serve` uses {}; stop it, or choose another folder with --data-dir",
                data_dir.path().display()
            );
        };
        let serving = lock_file(data_dir, "serve.lock")?;
        serving.lock()?;
        let cluster = Cluster::open(data_dir)?;
        cluster.initialise()?;
        Ok(Self {
            _supervisor: Some(Supervisor::start(cluster.clone())?),
            _locks: vec![serving, owner],
            cluster,
        })
    }

    /// Never creates a database. Blocks until the existing one accepts connections.
    pub fn for_command(data_dir: &DataDir) -> anyhow::Result<Self> {
        let exists = Cluster::exists(data_dir).with_context(|| {
            format!(
                "cannot look into {}; run this as the user that runs `pubgate serve`",
                data_dir.path().display()
            )
        })?;
        ensure!(
            exists,
            "`pubgate serve` has never set up a database in {}; start it once, or name the right \
             one with --data-dir or PUBGATE_DATABASE_URL",
            data_dir.path().display()
        );
        let cluster = Cluster::open(data_dir)?;
        let owner = own_unless_served(data_dir)?;
        let supervisor = match owner {
            Some(_) => Some(Supervisor::start(cluster.clone())?),
            None => {
                cluster.await_ready(|| false)?;
                None
            }
        };
        Ok(Self {
            _supervisor: supervisor,
            _locks: Vec::from_iter(owner),
            cluster,
        })
    }

    pub fn connect_options(&self) -> PgConnectOptions {
        PgConnectOptions::new_without_pgpass()
            .socket(self.cluster.path())
            .port(cluster::PORT)
            .ssl_mode(PgSslMode::Disable)
            .username(cluster::ROLE)
            .database("postgres")
    }
}

/// Waits for a command that runs the server to end. Gives `None` if `serve` runs it.
fn own_unless_served(data_dir: &DataDir) -> anyhow::Result<Option<File>> {
    let owner = lock_file(data_dir, "postgres.lock")?;
    loop {
        if obtained(owner.try_lock())? {
            return Ok(Some(owner));
        }
        if !obtained(lock_file(data_dir, "serve.lock")?.try_lock_shared())? {
            return Ok(None);
        }
        std::thread::sleep(LOCK_POLL);
    }
}

fn obtained(attempt: Result<(), TryLockError>) -> std::io::Result<bool> {
    match attempt {
        Ok(()) => Ok(true),
        Err(TryLockError::WouldBlock) => Ok(false),
        Err(TryLockError::Error(error)) => Err(error),
    }
}

fn lock_file(data_dir: &DataDir, name: &str) -> anyhow::Result<File> {
    let path = data_dir.path().join(name);
    File::create(&path).with_context(|| {
        format!(
            "cannot write {}; run this as the owner of that folder",
            path.display()
        )
    })
}
