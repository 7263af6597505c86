//! The private Postgres: a server from the installed binaries, on a socket in the data directory.
//!
//! Whoever holds `postgres.lock` runs it. `serve` holds it for its lifetime and restarts the server
//! if it dies. A command uses the server of a running `serve`, or starts one for as long as it needs.
//! If pubgate is killed, the server shuts down with it or is stopped by the next start.

mod cluster;
mod programs;
mod successor;
mod supervisor;

use std::fs::{File, TryLockError};
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, ensure};
use sqlx::postgres::PgConnectOptions;

use crate::config::{DataDir, give_to_folders_owner};
use cluster::Cluster;
pub use successor::Successor;
use supervisor::Supervisor;

const MOVED: &str = "moved";
const LOCK_POLL: Duration = Duration::from_millis(20);

/// Keeps the server reachable. The fields drop in order: the server stops before the locks open.
pub struct PrivatePostgres {
    supervisor: Option<Supervisor>,
    _locks: Vec<File>,
    cluster: Cluster,
    data_dir: DataDir,
}

impl PrivatePostgres {
    /// Creates the database on first use. Blocks until it accepts connections.
    pub fn for_serving(data_dir: &DataDir) -> anyhow::Result<Self> {
        data_dir.create()?;
        let owner = own_exclusively(data_dir)?;
        Successor::refuse_interrupted(data_dir)?;
        let serving = empty_file(data_dir, "serve.lock")?;
        serving.lock()?;
        let cluster = Cluster::open(data_dir)?;
        cluster.initialise()?;
        Ok(Self {
            supervisor: Some(Supervisor::start(cluster.clone())?),
            _locks: vec![serving, owner],
            cluster,
            data_dir: data_dir.clone(),
        })
    }

    /// Never creates a database. Blocks until the existing one accepts connections.
    pub fn for_command(data_dir: &DataDir) -> anyhow::Result<Self> {
        refuse_moved(data_dir)?;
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
            supervisor,
            _locks: Vec::from_iter(owner),
            cluster,
            data_dir: data_dir.clone(),
        })
    }

    /// For a move to another database: no gateway runs, and none can start.
    pub fn for_leaving(data_dir: &DataDir) -> anyhow::Result<Self> {
        ensure!(
            exists_in(data_dir)? || !data_dir.path().join(MOVED).exists(),
            "the data has moved to a database of your own already"
        );
        let private = Self::for_command(data_dir)?;
        ensure!(
            private.supervisor.is_some(),
            "`pubgate serve` is running on {}; stop it first",
            data_dir.path().display()
        );
        Ok(private)
    }

    pub fn connect_options(&self) -> PgConnectOptions {
        self.cluster.connect_options()
    }

    /// Returns where it is kept.
    pub fn set_aside(&mut self) -> anyhow::Result<PathBuf> {
        self.supervisor = None;
        let data_dir = self.data_dir.path();
        let kept = data_dir.join(format!(
            "postgres.until-{}",
            chrono::Utc::now().format("%Y%m%d-%H%M%S")
        ));
        std::fs::rename(data_dir.join(cluster::FOLDER), &kept)?;
        Ok(kept)
    }
}

/// Before the operator's own database commits its copy, so that no crash leaves both in use.
pub fn mark_as_moved(data_dir: &DataDir) -> anyhow::Result<()> {
    empty_file(data_dir, MOVED)?;
    Ok(File::open(data_dir.path())?.sync_all()?)
}

pub fn exists_in(data_dir: &DataDir) -> anyhow::Result<bool> {
    Ok(Cluster::exists(data_dir)?)
}

/// Otherwise a forgotten variable would start an empty gateway, or stop the wrong one.
fn refuse_moved(data_dir: &DataDir) -> anyhow::Result<()> {
    let mark = data_dir.path().join(MOVED);
    ensure!(
        !mark.exists(),
        "the data has moved to a database of your own; set PUBGATE_DATABASE_URL, or delete {} to use a private one again",
        mark.display()
    );
    Ok(())
}

fn own_exclusively(data_dir: &DataDir) -> anyhow::Result<File> {
    refuse_moved(data_dir)?;
    own_unless_served(data_dir)?.with_context(|| {
        format!(
            "another `pubgate serve` uses {}; stop it, or choose another folder with --data-dir",
            data_dir.path().display()
        )
    })
}

/// Waits for a command that runs the server to end. Gives `None` if `serve` runs it.
fn own_unless_served(data_dir: &DataDir) -> anyhow::Result<Option<File>> {
    let owner = empty_file(data_dir, "postgres.lock")?;
    loop {
        if obtained(owner.try_lock())? {
            return Ok(Some(owner));
        }
        if !obtained(empty_file(data_dir, "serve.lock")?.try_lock_shared())? {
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

fn empty_file(data_dir: &DataDir, name: &str) -> anyhow::Result<File> {
    let path = data_dir.path().join(name);
    File::create(&path)
        .and_then(|file| give_to_folders_owner(&path).map(|()| file))
        .with_context(|| {
            format!(
                "cannot write {}; run this as the owner of that folder",
                path.display()
            )
        })
}
