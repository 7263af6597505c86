//! Opening the database: checks that it is fit for a queue, migrates it and unwraps the data key.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, anyhow, bail, ensure};
use sqlx::migrate::Migrator;
use sqlx::postgres::{PgConnectOptions, PgPoolOptions};
use sqlx::{ConnectOptions, Connection, PgConnection, Row};

use super::Store;
use crate::config::{DataDir, suggestion};
use crate::crypto::Vault;

pub(super) static MIGRATOR: Migrator = sqlx::migrate!();

const URL_OPTIONS: [&str; 11] = [
    "sslmode",
    "sslrootcert",
    "sslcert",
    "sslkey",
    "host",
    "hostaddr",
    "port",
    "dbname",
    "user",
    "password",
    "options",
];
/// For so long after its last use, a connection is taken to work.
pub(super) const FRESH: Duration = Duration::from_millis(200);
const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);

/// Every query here is a walk along an index. A queue is often empty when it is planned and full a
/// second later, so the planner is kept from plans that only suit an empty table. A draft counts
/// as stored once committed, so commits must reach the disk.
const SESSION: &str = "
    SET search_path = pubgate; SET jit = off; SET plan_cache_mode = force_generic_plan;
    SET enable_seqscan = off; SET enable_bitmapscan = off;
    SET enable_hashjoin = off; SET enable_mergejoin = off;
    SET client_min_messages = warning; SET idle_in_transaction_session_timeout = '10s';
    SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off'";

pub struct Database {
    options: PgConnectOptions,
    /// For messages; it has no password in it.
    name: String,
}

impl Database {
    pub fn from_url(url: &str) -> anyhow::Result<Self> {
        let options: PgConnectOptions = Some(url)
            .filter(|url| url.starts_with("postgres://") || url.starts_with("postgresql://"))
            .and_then(|url| url.parse().ok())
            .context(
                "PUBGATE_DATABASE_URL is not a Postgres URL; write it as \
                 postgres://USER:PASSWORD@HOST:5432/DATABASE, with special characters percent-encoded",
            )?;
        // The driver would pass over `sslmod=verify-full`, and connect without TLS.
        let query = url.split_once('?').map_or("", |(_, query)| query);
        for (option, _) in url::form_urlencoded::parse(query.as_bytes()) {
            ensure!(
                URL_OPTIONS.contains(&&*option),
                "PUBGATE_DATABASE_URL has an option that pubgate does not know; remove it. The options are {}{}",
                URL_OPTIONS.join(", "),
                suggestion(&option, URL_OPTIONS)
            );
        }
        let place = match options.get_socket() {
            Some(folder) => folder.display().to_string(),
            None => format!("{}:{}", options.get_host(), options.get_port()),
        };
        let name = format!(
            "the database {} at {place}",
            options.get_database().unwrap_or(options.get_username())
        );
        Ok(Self::new(options, name))
    }

    pub fn new(options: PgConnectOptions, name: String) -> Self {
        let options = options
            .application_name("pubgate")
            .extra_float_digits(None)
            .disable_statement_logging();
        Self { options, name }
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    /// For `serve`: creates or migrates the schema, and makes the key on first use.
    pub async fn set_up(&self, data_dir: &DataDir) -> anyhow::Result<Store> {
        let mut connection = self.connect_in_turn().await?;
        self.migrate(&mut connection, None).await?;
        if wrapped_key(&mut connection).await?.is_none() {
            let key = data_dir
                .read_key()?
                .map_or_else(|| data_dir.create_key(), Ok)?;
            sqlx::query("INSERT INTO installation (wrapped_key) VALUES ($1)")
                .bind(key.wrap_new_data_key())
                .execute(&mut connection)
                .await?;
        }
        let store = self.unlock(connection, data_dir).await?;
        store.add_signing_key(None, true).await?;
        Ok(store)
    }

    /// Puts a new master key, data key and signing key in force. A running node could not read what the new ones seal.
    pub async fn rotate_keys(&self, data_dir: &DataDir) -> anyhow::Result<(Store, String)> {
        self.open(data_dir).await?.close().await;
        let mut connection = self.connect_alone().await?;
        let (old, wrapped) = data_dir
            .read_key()?
            .zip(wrapped_key(&mut connection).await?)
            .with_context(|| self.never_set_up())?;
        let next = data_dir.next_key()?;
        let wrapped = old.rotate(&wrapped, &next)?;
        let rotate = sqlx::query(
            "WITH noted AS (INSERT INTO events (tenant, kind) VALUES ('*', 'key.rotated')) UPDATE installation SET wrapped_key = $1",
        );
        rotate.bind(&wrapped).execute(&mut connection).await?;
        let (advice, store) = (
            data_dir.adopt_next_key()?,
            self.store(next.unwrap_data_key(&wrapped)?),
        );
        store.add_signing_key(None, false).await?;
        Ok((store, advice))
    }

    /// For commands, which must not act on a database that no gateway uses.
    pub async fn open(&self, data_dir: &DataDir) -> anyhow::Result<Store> {
        let mut connection = self.connect().await?;
        match schema_version(&mut connection).await? {
            None => bail!(self.never_set_up()),
            Some(version) if version < newest_version() => {
                bail!(
                    "{} is from an older pubgate; start `pubgate serve` once to migrate it",
                    self.name
                )
            }
            Some(version) => self.refuse_newer(version)?,
        }
        self.unlock(connection, data_dir).await
    }

    /// For a database that may be from an older pubgate, and that must exist.
    pub async fn open_migrated(&self, data_dir: &DataDir) -> anyhow::Result<Store> {
        let mut connection = self.connect_alone().await?;
        schema_version(&mut connection)
            .await?
            .with_context(|| self.never_set_up())?;
        self.migrate(&mut connection, None).await?;
        self.unlock(connection, data_dir).await
    }

    /// Holds a lock until it closes, so that nodes that start together take turns.
    async fn connect_in_turn(&self) -> anyhow::Result<PgConnection> {
        let mut connection = self.connect().await?;
        sqlx::raw_sql("SELECT pg_advisory_lock(hashtext('pubgate set-up'))")
            .execute(&mut connection)
            .await?;
        Ok(connection)
    }

    /// No node is connected, and none starts until this closes.
    pub(super) async fn connect_alone(&self) -> anyhow::Result<PgConnection> {
        let mut connection = self.connect_in_turn().await?;
        // A connection that has just been closed takes a moment to go.
        for _ in 0..20 {
            let is_used = sqlx::query_scalar(
                "SELECT EXISTS (SELECT FROM pg_stat_activity WHERE datname = current_database() AND application_name = 'pubgate' AND pid <> pg_backend_pid())",
            );
            if !is_used.fetch_one(&mut connection).await? {
                return Ok(connection);
            }
            tokio::time::sleep(Duration::from_millis(50)).await;
        }
        bail!("pubgate is running on {}; stop every node first", self.name)
    }

    pub(super) async fn connect(&self) -> anyhow::Result<PgConnection> {
        let open = async || {
            let attempt = tokio::time::timeout(CONNECT_TIMEOUT, self.options.connect()).await;
            attempt.map_or_else(|_| Err("no answer".to_owned()), |result| result.map_err(|error| error.to_string())).map_err(|cause| {
                anyhow!(
                    "cannot reach {}: {cause}. Check that it runs, and that PUBGATE_DATABASE_URL is right if that is set",
                    self.name
                )
            })
        };
        let (mut connection, mut witness) = (open().await?, open().await?);
        ensure!(
            keeps_sessions(&mut connection, &mut witness).await?,
            "{} is behind a pooler in transaction mode, which can hand one query another's answer. \
             Connect directly or in session mode (on Supabase, port 5432 instead of 6543)",
            self.name
        );
        witness.close().await?;
        sqlx::raw_sql(SESSION).execute(&mut connection).await?;
        Ok(connection)
    }

    /// Up to `version`, or all the way.
    pub(super) async fn migrate(
        &self,
        connection: &mut PgConnection,
        version: Option<i64>,
    ) -> anyhow::Result<()> {
        let failed = || {
            format!(
                "cannot set up the schema `pubgate` in {}; its user needs the right to create or own it",
                self.name
            )
        };
        match schema_version(connection).await? {
            Some(version) => self.refuse_newer(version)?,
            // `IF NOT EXISTS` would need the right to create schemas even where an admin has made this one.
            None => {
                let create = "DO $$ BEGIN IF to_regnamespace('pubgate') IS NULL THEN CREATE SCHEMA pubgate; END IF; END $$";
                sqlx::raw_sql(create)
                    .execute(&mut *connection)
                    .await
                    .with_context(failed)?;
            }
        }
        MIGRATOR
            .run_to(version.unwrap_or_else(newest_version), connection)
            .await
            .with_context(failed)
    }

    async fn unlock(
        &self,
        mut connection: PgConnection,
        data_dir: &DataDir,
    ) -> anyhow::Result<Store> {
        let wrapped = wrapped_key(&mut connection)
            .await?
            .with_context(|| self.never_set_up())?;
        connection.close().await?;
        let (name, source) = (&self.name, data_dir.key_source());
        let fix = match data_dir.next_key_file() {
            next if next.exists() => format!("a rotation was interrupted, so rename {} to `key`", next.display()),
            _ => "restore the key file from its first start or its last rotation, or set PUBGATE_KEY to that key".to_owned(),
        };
        let key = data_dir.read_key()?.with_context(|| {
            format!("{name} is encrypted, and its key is not in {source}; {fix}")
        })?;
        let vault = key
            .unwrap_data_key(&wrapped)
            .map_err(|_| anyhow!("the key in {source} does not match {name}; {fix}"))?;
        Ok(self.store(vault))
    }

    fn store(&self, vault: Vault) -> Store {
        let pool = PgPoolOptions::new()
            .max_connections(12)
            .acquire_timeout(Duration::from_secs(3))
            .test_before_acquire(false)
            .before_acquire(|connection, about| {
                // A ping costs a round trip, so only a connection that may have gone stale gets one.
                Box::pin(
                    async move { Ok(about.idle_for < FRESH || connection.ping().await.is_ok()) },
                )
            })
            .after_connect(|connection, _| {
                Box::pin(async { sqlx::raw_sql(SESSION).execute(connection).await.map(drop) })
            })
            .connect_lazy_with(self.options.clone());
        Store {
            pool,
            vault: Arc::new(vault),
        }
    }

    fn refuse_newer(&self, version: i64) -> anyhow::Result<()> {
        ensure!(
            version <= newest_version(),
            "{} was migrated by a newer pubgate; upgrade this one",
            self.name
        );
        Ok(())
    }

    pub(super) fn never_set_up(&self) -> String {
        format!(
            "`pubgate serve` has never set up {}; check PUBGATE_DATABASE_URL, or start it once",
            self.name
        )
    }
}

fn newest_version() -> i64 {
    MIGRATOR
        .iter()
        .map(|migration| migration.version)
        .max()
        .unwrap_or_default()
}

pub(super) async fn schema_version(connection: &mut PgConnection) -> sqlx::Result<Option<i64>> {
    let exists = "SELECT to_regclass('pubgate._sqlx_migrations') IS NOT NULL";
    if !sqlx::query_scalar(exists)
        .fetch_one(&mut *connection)
        .await?
    {
        return Ok(None);
    }
    sqlx::query_scalar("SELECT max(version) FROM _sqlx_migrations")
        .fetch_one(connection)
        .await
}

pub(super) async fn wrapped_key(connection: &mut PgConnection) -> sqlx::Result<Option<Vec<u8>>> {
    sqlx::query_scalar("SELECT wrapped_key FROM installation")
        .fetch_optional(connection)
        .await
}

/// A transaction pooler lends both connections the same server process, or each a changing one.
async fn keeps_sessions(one: &mut PgConnection, other: &mut PgConnection) -> sqlx::Result<bool> {
    let process = async |connection: &mut PgConnection| -> sqlx::Result<i32> {
        sqlx::raw_sql("SELECT pg_backend_pid()")
            .fetch_one(connection)
            .await?
            .try_get(0)
    };
    let first = (process(one).await?, process(other).await?);
    for _ in 0..4 {
        if (process(one).await?, process(other).await?) != first {
            return Ok(false);
        }
    }
    Ok(first.0 != first.1 && process(other).await? == first.1)
}
