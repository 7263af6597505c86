//! A new private database that is filled under another name, so that an interrupted restore or upgrade changes nothing.

use std::fs::{self, File};
use std::path::PathBuf;

use anyhow::ensure;
use sqlx::postgres::PgConnectOptions;

use super::cluster::{Cluster, FOLDER};
use super::programs::Programs;
use super::supervisor::Supervisor;
use super::{PrivatePostgres, own_exclusively};
use crate::config::DataDir;

const NEXT: &str = "postgres.next";

pub struct Successor {
    supervisor: Option<Supervisor>,
    cluster: Cluster,
    folder: PathBuf,
    _lock: Option<File>,
}

impl Successor {
    /// In a data directory without a database.
    pub fn of_none(data_dir: &DataDir) -> anyhow::Result<Self> {
        data_dir.create()?;
        let lock = own_exclusively(data_dir)?;
        ensure!(
            !Cluster::exists(data_dir)?,
            "{0} has a database already, which was left as it is; choose another --data-dir, or move {0}/{FOLDER} away",
            data_dir.path().display()
        );
        Self::start(data_dir, Programs::preferred()?, Some(lock))
    }

    pub fn of(old: &PrivatePostgres, data_dir: &DataDir) -> anyhow::Result<Self> {
        let (newest, current) = (Programs::newest()?, old.cluster.programs.version);
        ensure!(
            newest.version > current,
            "the private database is on Postgres {current}, and no newer one is installed; install one, or put its programs on the PATH"
        );
        Self::start(data_dir, newest, None)
    }

    /// A first start there would look as if all data were gone.
    pub(super) fn refuse_interrupted(data_dir: &DataDir) -> anyhow::Result<()> {
        ensure!(
            Cluster::exists(data_dir)? || !data_dir.path().join(NEXT).exists(),
            "a restore or an upgrade in {} was interrupted; run the restore again, or rename postgres.until-… to {FOLDER}",
            data_dir.path().display()
        );
        Ok(())
    }

    fn start(data_dir: &DataDir, programs: Programs, lock: Option<File>) -> anyhow::Result<Self> {
        let folder = data_dir.path().join(NEXT);
        if folder.exists() {
            fs::remove_dir_all(&folder)?;
        }
        let cluster = Cluster::open_at(data_dir, &folder, programs)?;
        cluster.initialise()?;
        Ok(Self {
            supervisor: Some(Supervisor::start(cluster.clone())?),
            cluster,
            folder,
            _lock: lock,
        })
    }

    pub fn version(&self) -> u32 {
        self.cluster.programs.version
    }

    pub fn connect_options(&self) -> PgConnectOptions {
        self.cluster.connect_options()
    }

    pub fn take_over(mut self) -> anyhow::Result<()> {
        self.supervisor = None;
        let place = self.folder.with_file_name(FOLDER);
        // An interrupted first start leaves a folder without a database.
        if place.exists() && !place.join("data").exists() {
            fs::remove_dir_all(&place)?;
        }
        fs::rename(&self.folder, &place)?;
        Ok(File::open(place.join(".."))?.sync_all()?)
    }

    /// Returns where the old one is kept.
    pub fn replace(mut self, mut old: PrivatePostgres) -> anyhow::Result<PathBuf> {
        self.supervisor = None;
        let kept = old.set_aside()?;
        self.take_over()?;
        Ok(kept)
    }
}

impl Drop for Successor {
    fn drop(&mut self) {
        // One that has been stopped on purpose is complete.
        if self.supervisor.take().is_some() {
            let _ = fs::remove_dir_all(&self.folder);
        }
    }
}
