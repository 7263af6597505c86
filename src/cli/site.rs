//! Where a command finds the config, the database and the key.

use std::path::{Path, PathBuf};

use sqlx::postgres::PgConnectOptions;

use crate::config::{Config, DataDir};
use crate::operations::compliance::Notary;
use crate::postgres::PrivatePostgres;
use crate::store::{Database, Store};

#[derive(clap::Args)]
pub struct Site {
    /// The config file. Without one, `serve` runs a trial with two folders as destinations
    #[arg(long, global = true, env = "PUBGATE_CONFIG", value_name = "FILE")]
    config: Option<PathBuf>,
    /// Holds the private database and the key [default: ~/.local/share/pubgate, for root /var/lib/pubgate]
    #[arg(long, global = true, env = "PUBGATE_DATA_DIR", value_name = "FOLDER")]
    data_dir: Option<PathBuf>,
}

impl Site {
    pub fn config(&self) -> anyhow::Result<Option<Config>> {
        self.config.as_deref().map(Config::load).transpose()
    }

    pub fn config_file(&self) -> Option<&Path> {
        self.config.as_deref()
    }

    pub fn config_or_trial(&self) -> anyhow::Result<Config> {
        self.config()?
            .map_or_else(|| Ok(Config::sample(&self.data_dir()?)), Ok)
    }

    pub fn data_dir(&self) -> anyhow::Result<DataDir> {
        DataDir::new(self.data_dir.clone())
    }

    /// What no agent may see.
    pub fn private_paths(&self) -> anyhow::Result<Vec<PathBuf>> {
        Ok(self
            .config
            .iter()
            .cloned()
            .chain([self.data_dir()?.path().to_owned()])
            .collect())
    }

    /// Runs `command` on a database that `serve` has set up, whether or not it is running now.
    pub fn with_store<T>(
        &self,
        command: impl AsyncFnOnce(&Store) -> anyhow::Result<T>,
    ) -> anyhow::Result<T> {
        self.with_notary(async |store, _| command(store).await)
    }

    pub fn with_notary<T>(
        &self,
        command: impl AsyncFnOnce(&Store, &Notary) -> anyhow::Result<T>,
    ) -> anyhow::Result<T> {
        self.with_database(async |database, data_dir| {
            let store = database.open(data_dir).await?;
            let notary = Notary::new(store.clone(), data_dir.path());
            let result = command(&store, &notary).await;
            finish(&store, &notary).await;
            result
        })
    }

    pub fn with_database<T>(
        &self,
        command: impl AsyncFnOnce(&Database, &DataDir) -> anyhow::Result<T>,
    ) -> anyhow::Result<T> {
        let data_dir = self.data_dir()?;
        let (database, _private) = database(&data_dir, PrivatePostgres::for_command)?;
        eprintln!("Using {}.", database.name());
        block_on(command(&database, &data_dir))
    }
}

pub fn block_on<T>(command: impl Future<Output = anyhow::Result<T>>) -> anyhow::Result<T> {
    super::runtime()?.block_on(command)
}

/// Seals the command's events, in case no gateway is running. If that fails, the next start does it.
pub async fn finish(store: &Store, notary: &Notary) {
    let _ = notary.seal().await;
    store.close().await;
}

/// The operator's own database or else the private one, which runs until it is dropped.
pub fn database(
    data_dir: &DataDir,
    start_private: fn(&DataDir) -> anyhow::Result<PrivatePostgres>,
) -> anyhow::Result<(Database, Option<PrivatePostgres>)> {
    if let Some(own) = own_database()? {
        return Ok((own, None));
    }
    let private = start_private(data_dir)?;
    Ok((
        private_database(data_dir, private.connect_options()),
        Some(private),
    ))
}

pub fn own_database() -> anyhow::Result<Option<Database>> {
    std::env::var_os("PUBGATE_DATABASE_URL")
        .map(|url| Database::from_url(url.to_string_lossy().trim()))
        .transpose()
}

pub fn private_database(data_dir: &DataDir, options: PgConnectOptions) -> Database {
    Database::new(
        options,
        format!("the private database in {}", data_dir.path().display()),
    )
}
