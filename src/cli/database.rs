//! Backing the database up, restoring it, moving it and replacing its keys.

use std::fs::File;
use std::path::{Path, PathBuf};

use anyhow::{Context, bail, ensure};

use super::site::{self, Site, block_on};
use crate::config::DataDir;
use crate::crypto::MasterKey;
use crate::operations::compliance::Notary;
use crate::postgres::{self, PrivatePostgres, Successor};
use crate::store::{Age, Backup, Database, Recovered};

#[derive(clap::Args)]
pub struct BackUp {
    /// The file to write. An existing one is replaced once the new one is complete
    file: PathBuf,
    /// Leave the key out, so that the file alone opens no stored draft. Keep the key elsewhere then
    #[arg(long)]
    without_key: bool,
}

impl BackUp {
    pub fn run(self, site: &Site) -> anyhow::Result<()> {
        let shown = self.file.display();
        ensure!(
            self.file != Path::new("-") && (self.file.is_file() || !self.file.exists()),
            "a backup goes into a regular file, and {shown} is none"
        );
        ensure!(
            !self.file.exists()
                || File::open(&self.file).is_ok_and(|file| Backup::open(file).is_ok()),
            "{shown} exists and is no backup, so it was left as it is"
        );
        site.with_database(async |database, data_dir| {
            let store = database.open(data_dir).await?;
            site::finish(&store, &Notary::new(store.clone(), data_dir.path())).await;
            let key = if self.without_key {
                None
            } else {
                data_dir.text_of_key_file()?
            };
            let advice = match key {
                Some(_) => "It holds the key, so whoever has it can read every draft.".to_owned(),
                None => format!(
                    "It opens only with the key in {}, which it does not hold.",
                    data_dir.key_source()
                ),
            };
            let failed = || format!("cannot write {shown}");
            let folder = std::path::absolute(&self.file)?
                .parent()
                .with_context(failed)?
                .to_owned();
            let mut file = tempfile::NamedTempFile::new_in(&folder).with_context(failed)?;
            database
                .back_up(file.as_file_mut(), key)
                .await
                .with_context(failed)?;
            file.persist(&self.file).with_context(failed)?;
            File::open(folder)?.sync_all()?;
            eprintln!("Wrote {shown}. {advice}");
            Ok(())
        })
    }
}

pub fn restore(site: &Site, path: &Path) -> anyhow::Result<()> {
    let data_dir = site.data_dir()?;
    let backup = File::open(path)
        .map_err(anyhow::Error::new)
        .and_then(Backup::open)
        .with_context(|| format!("cannot read {}", path.display()))?;
    let (key, to_keep) = match (data_dir.read_key()?, &backup.manifest.key) {
        (Some(key), _) => (key, None),
        (None, Some(text)) => (
            MasterKey::from_text(text).context("the key in the backup is damaged")?,
            Some(text.clone()),
        ),
        (None, None) => bail!(
            "this backup does not hold its key; set PUBGATE_KEY, or put the key in {}",
            data_dir.key_source()
        ),
    };
    let made_at = backup.manifest.made_at;
    let own = site::own_database()?;
    let claim_data_dir = || {
        to_keep
            .as_deref()
            .map_or(Ok(()), |text| data_dir.keep_key(text))?;
        let is_only_for_own =
            own.is_some() && data_dir.path().exists() && !postgres::exists_in(&data_dir)?;
        if is_only_for_own {
            postgres::mark_as_moved(&data_dir)
        } else {
            Ok(())
        }
    };
    let load = |database: &Database| {
        eprintln!("Using {}.", database.name());
        block_on(database.load(backup, &key, Age::Past, claim_data_dir)).with_context(|| {
            format!(
                "cannot restore with the key in {}",
                if to_keep.is_some() {
                    "the backup".to_owned()
                } else {
                    data_dir.key_source()
                }
            )
        })
    };
    let recovered = match &own {
        Some(database) => load(database)?,
        None => {
            let successor = Successor::of_none(&data_dir)?;
            let recovered = load(&site::private_database(
                &data_dir,
                successor.connect_options(),
            ))?;
            successor.take_over()?;
            recovered
        }
    };
    println!("Restored the state of {}.", made_at.format("%F %T UTC"));
    explain(&recovered);
    Ok(())
}

pub fn after_restore(site: &Site) -> anyhow::Result<()> {
    site.with_database(async |database, data_dir| {
        let store = database.open_migrated(data_dir).await?;
        store.close().await;
        let recovered = database.recover(&store).await?;
        explain(&recovered);
        Ok(())
    })
}

fn explain(Recovered { drafts, approvals }: &Recovered) {
    println!(
        "Sending is stopped, and everyone is signed out. Open drafts, now unknown: {drafts}. Approvals, now void: {approvals}.\n\n\
         1. Repeat each revocation, erasure and stop that was made after the backup.\n\
         2. Start pubgate. Under Problems, say of each unknown draft whether it arrived, should go out, or is to be dropped.\n\
         3. Run `pubgate resume`."
    );
}

pub fn rotate_keys(site: &Site) -> anyhow::Result<()> {
    site.with_database(async |database, data_dir| {
        let (store, advice) = database.rotate_keys(data_dir).await?;
        site::finish(&store, &Notary::new(store.clone(), data_dir.path())).await;
        eprintln!("The new keys are in force. {advice} Older backups open only with the old key.");
        Ok(())
    })
}

/// From the private database into the operator's own.
pub fn move_out(site: &Site) -> anyhow::Result<()> {
    let data_dir = site.data_dir()?;
    let target =
        site::own_database()?.context("set PUBGATE_DATABASE_URL to the database to move to")?;
    let mut old = PrivatePostgres::for_leaving(&data_dir)?;
    copy(&data_dir, &old, &target, || {
        postgres::mark_as_moved(&data_dir)
    })?;
    let kept = old.set_aside()?;
    println!(
        "Moved everything to {}. Keep PUBGATE_DATABASE_URL set from now on.",
        target.name()
    );
    advise_on(&kept);
    Ok(())
}

/// Into a new private database, of the newest Postgres that is installed.
pub fn upgrade(site: &Site) -> anyhow::Result<()> {
    ensure!(
        site::own_database()?.is_none(),
        "this upgrades the private database; for your own, use pg_upgrade or your provider's upgrade"
    );
    let data_dir = site.data_dir()?;
    let old = PrivatePostgres::for_leaving(&data_dir)?;
    let successor = Successor::of(&old, &data_dir)?;
    copy(
        &data_dir,
        &old,
        &site::private_database(&data_dir, successor.connect_options()),
        || Ok(()),
    )?;
    let (version, kept) = (successor.version(), successor.replace(old)?);
    println!("The private database now runs on Postgres {version}.");
    advise_on(&kept);
    Ok(())
}

fn copy(
    data_dir: &DataDir,
    old: &PrivatePostgres,
    target: &Database,
    before_commit: impl FnOnce() -> anyhow::Result<()>,
) -> anyhow::Result<()> {
    let source = site::private_database(data_dir, old.connect_options());
    let mut file = tempfile::tempfile_in(data_dir.path())?;
    block_on(async {
        source.open_migrated(data_dir).await?.close().await;
        source.back_up(&mut file, None).await?;
        let key = data_dir.read_key()?.context("the key has gone")?;
        target
            .load(Backup::open(file)?, &key, Age::Final, before_commit)
            .await
            .map(drop)
    })
}

fn advise_on(kept: &Path) {
    println!(
        "The old database is in {}. Delete it once all works: erasures do not reach it.",
        kept.display()
    );
}
