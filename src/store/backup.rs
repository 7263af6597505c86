//! A backup: a tar archive of every table as of one moment, and last a manifest with their hashes.
//!
//! Loading one is a single transaction, which includes what makes it safe to serve.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{BufWriter, Read, Seek, Write};

use anyhow::{Context, ensure};
use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use sqlx::Connection;

use super::connect::{MIGRATOR, schema_version, wrapped_key};
use super::recovery::{self, Recovered};
use super::{Database, tables};
use crate::crypto::MasterKey;

const MANIFEST: &str = "manifest.json";
const FORMAT: u32 = 1;
const DAMAGED: &str = "this is no backup by pubgate, or it is compressed, damaged or incomplete";
const UNHURRIED: &str = "SET idle_in_transaction_session_timeout = 0; SET statement_timeout = 0; SET enable_seqscan = on";

#[derive(Serialize, Deserialize)]
pub struct Manifest {
    format: u32,
    schema: i64,
    pub made_at: DateTime<Utc>,
    /// The master key's text, unless it is kept elsewhere.
    pub key: Option<String>,
    sequences: BTreeMap<String, i64>,
    /// BLAKE3, by table.
    hashes: BTreeMap<String, String>,
}

pub struct Backup {
    file: File,
    pub manifest: Manifest,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Age {
    /// The gateway may have gone on after it.
    Past,
    /// Nothing has happened since, nor will.
    Final,
}

impl Backup {
    pub fn open(mut file: File) -> anyhow::Result<Self> {
        file.rewind()?;
        let mut read = || {
            let mut archive = tar::Archive::new(&mut file);
            let entry = archive
                .entries_with_seek()
                .ok()?
                .map_while(Result::ok)
                .find(|entry| *entry.path_bytes() == *MANIFEST.as_bytes());
            serde_json::from_reader::<_, Manifest>(entry?.take(1 << 20)).ok()
        };
        let manifest = read().context(DAMAGED)?;
        ensure!(
            manifest.format <= FORMAT && MIGRATOR.version_exists(manifest.schema),
            "this backup was made by a newer pubgate; upgrade this one"
        );
        Ok(Self { file, manifest })
    }
}

impl Database {
    /// Works while gateways are running.
    pub async fn back_up(&self, file: &mut File, key: Option<String>) -> anyhow::Result<()> {
        let mut connection = self.connect().await?;
        sqlx::raw_sql(UNHURRIED).execute(&mut connection).await?;
        let mut snapshot = connection
            .begin_with("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY")
            .await?;
        let schema = schema_version(&mut snapshot)
            .await?
            .with_context(|| self.never_set_up())?;
        let (made_at, mut archive, mut hashes) = (
            Utc::now(),
            tar::Builder::new(BufWriter::new(&mut *file)),
            BTreeMap::new(),
        );
        let header = || {
            let mut header = tar::Header::new_gnu();
            header.set_mode(0o600);
            header.set_mtime(made_at.timestamp().unsigned_abs());
            header
        };
        for table in tables::names(&mut snapshot).await? {
            let mut header = header();
            let mut entry = Hashed::new(archive.append_writer(&mut header, &table)?);
            tables::copy_out(&mut snapshot, &table, &mut entry).await?;
            hashes.insert(table, entry.hash());
            entry.inner.finish()?;
        }
        let manifest = Manifest {
            format: FORMAT,
            schema,
            made_at,
            key,
            sequences: tables::sequences(&mut snapshot).await?,
            hashes,
        };
        let mut header = header();
        let mut entry = archive.append_writer(&mut header, MANIFEST)?;
        serde_json::to_writer_pretty(&mut entry, &manifest)?;
        entry.finish()?;
        archive.into_inner()?.flush()?;
        Ok(file.sync_all()?)
    }

    /// Into a database without pubgate's tables. `before_commit` runs once all has been checked.
    pub async fn load(
        &self,
        Backup {
            mut file,
            mut manifest,
        }: Backup,
        key: &MasterKey,
        age: Age,
        before_commit: impl FnOnce() -> anyhow::Result<()>,
    ) -> anyhow::Result<Recovered> {
        let mut connection = self.connect_alone().await?;
        ensure!(
            schema_version(&mut connection).await?.is_none(),
            "{} has pubgate's tables already, and was left as it is; choose another, or run DROP SCHEMA pubgate CASCADE there if nothing in it is needed",
            self.name()
        );
        sqlx::raw_sql(UNHURRIED).execute(&mut connection).await?;
        let mut transaction = connection.begin().await?;
        self.migrate(&mut transaction, Some(manifest.schema))
            .await?;

        file.rewind()?;
        let (known, mut archive) = (
            tables::names(&mut transaction).await?,
            tar::Archive::new(file),
        );
        for entry in archive.entries().context(DAMAGED)? {
            let mut entry = Hashed::new(entry.context(DAMAGED)?);
            let Some(table) = known
                .iter()
                .find(|table| *entry.inner.path_bytes() == *table.as_bytes())
            else {
                continue;
            };
            tables::copy_in(&mut transaction, table, &mut entry)
                .await
                .context("the backup is damaged, or the database has no room for it")?;
            ensure!(manifest.hashes.remove(table) == Some(entry.hash()), DAMAGED);
        }
        ensure!(manifest.hashes.is_empty(), DAMAGED);
        tables::set_sequences(&mut transaction, &manifest.sequences).await?;
        let wrapped = wrapped_key(&mut transaction).await?.context(DAMAGED)?;
        let vault = key
            .unwrap_data_key(&wrapped)
            .ok()
            .context("it does not match this backup, which takes the one that was in force then")?;

        self.migrate(&mut transaction, None).await?;
        tables::analyse(&mut transaction).await?;
        let recovered = match age {
            Age::Past => {
                recovery::doubt_what_was_open(&mut transaction, &vault, Some(manifest.made_at))
                    .await?
            }
            Age::Final => Recovered::default(),
        };
        before_commit()?;
        transaction.commit().await?;
        connection.close().await?;
        Ok(recovered)
    }
}

/// Hashes what passes through.
struct Hashed<T> {
    inner: T,
    hasher: blake3::Hasher,
}

impl<T> Hashed<T> {
    fn new(inner: T) -> Self {
        Self {
            inner,
            hasher: blake3::Hasher::new(),
        }
    }

    fn hash(&self) -> String {
        self.hasher.finalize().to_string()
    }
}

impl<T: Read> Read for Hashed<T> {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        self.inner
            .read(buffer)
            .inspect(|&length| _ = self.hasher.update(&buffer[..length]))
    }
}

impl<T: Write> Write for Hashed<T> {
    fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
        self.inner
            .write(bytes)
            .inspect(|&length| _ = self.hasher.update(&bytes[..length]))
    }

    fn flush(&mut self) -> std::io::Result<()> {
        self.inner.flush()
    }
}
