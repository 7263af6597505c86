//! Sealing, verifying and exporting the audit trail.

use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

use serde_json::json;
use tokio::sync::Mutex;

use super::{Export, Officer};
use crate::audit::{Checkpoint, Fault, Finding, PublicKey, Verifier};
use crate::config::give_to_folders_owner;
use crate::operations::Error;
use crate::store::{Record, Store, StoreError};

/// Seals the trail, and keeps the last seal outside the database: in memory, and in the data directory if there is one.
/// Whoever cuts the trail's end off cannot then have it sealed anew unnoticed.
pub struct Notary {
    store: Store,
    file: PathBuf,
    seen: Mutex<Option<Checkpoint>>,
}

impl Notary {
    pub fn new(store: Store, data_dir: &Path) -> Self {
        // One data directory can serve several databases.
        let file = data_dir.join(format!(
            "checkpoint-{}.json",
            hex::encode(&store.fingerprint("installation", b"")[..4])
        ));
        let seen = std::fs::read(&file)
            .ok()
            .and_then(|bytes| serde_json::from_slice(&bytes).ok());
        Self {
            store,
            file,
            seen: Mutex::new(seen),
        }
    }

    /// `None` once a restore has accounted for its loss.
    pub async fn seen(&self) -> Result<Option<Checkpoint>, StoreError> {
        let seen = self.seen.lock().await.clone();
        Ok(match seen.as_ref().and_then(Checkpoint::claim) {
            Some(claim) if self.store.was_restored_after(claim.at).await? => None,
            _ => seen,
        })
    }

    /// Seals all events that have committed, and returns the last seal.
    pub async fn seal(&self) -> Result<Option<Checkpoint>, StoreError> {
        let mut seen = self.seen.lock().await;
        loop {
            let (last, has_more) = self.store.seal_events(seen.as_ref()).await?;
            if last != *seen {
                let unfinished = self
                    .file
                    .with_extension(format!("{}.part", std::process::id()));
                let _ = std::fs::write(&unfinished, format!("{}\n", json!(last)))
                    .and_then(|()| give_to_folders_owner(&unfinished))
                    .and_then(|()| std::fs::rename(unfinished, &self.file));
                *seen = last;
            }
            if !has_more {
                return Ok(seen.clone());
            }
        }
    }
}

impl Officer {
    pub async fn verify(
        &self,
        trusted: Option<PublicKey>,
        checkpoints: &[Checkpoint],
    ) -> Result<Finding, Error> {
        let mut trail = self.store.open_trail().await?;
        let Some(key) = trusted.or(trail.first_key) else {
            return Ok(Finding {
                faults: vec![Fault::OtherKey],
                ..Finding::default()
            });
        };
        let mut verifier = Verifier::new(&trail.header, key, checkpoints);
        while trail
            .read(|record| match record {
                Record::Event { line, .. } => verifier.event(line),
                Record::Seal(seal) => verifier.seal(seal),
            })
            .await?
        {}
        trail.close().await;
        let mut finding = verifier.finish();
        finding.faults.extend(
            self.store
                .first_contradiction()
                .await?
                .map(|event| Fault::LogDiffers { event }),
        );
        self.store
            .record(
                self.actor,
                "",
                "audit.verified",
                json!({"events": finding.events, "faults": finding.faults.len()}),
            )
            .await?;
        Ok(finding)
    }

    /// Records the export. What it returns then writes the bundle. The chain is one for all tenants.
    pub async fn export_trail(&self, notary: &Notary) -> Result<Export, Error> {
        if !self.oversees_all {
            return Err(Error::ComplianceOnly);
        }
        self.store
            .record(self.actor, "", "audit.exported", json!({}))
            .await?;
        notary.seal().await?;
        let mut trail = self.store.open_trail().await?;
        Ok(Box::new(move |output| {
            Box::pin(async move {
                let (mut output, mut events, mut has_more) = (BufWriter::new(output), 0, true);
                let mut lines = format!("{}\n", json!(trail.header));
                while has_more {
                    has_more = trail
                        .read(|record| {
                            match record {
                                Record::Event {
                                    is_sealed: false, ..
                                } => return,
                                Record::Event { line, .. } => {
                                    events += 1;
                                    lines.push_str(line);
                                }
                                Record::Seal(seal) => lines.push_str(&json!(seal).to_string()),
                            }
                            lines.push('\n');
                        })
                        .await?;
                    let batch = std::mem::take(&mut lines);
                    output = tokio::task::spawn_blocking(move || {
                        output
                            .write_all(batch.as_bytes())
                            .and_then(|()| output.flush())
                            .map(|()| output)
                    })
                    .await??;
                }
                trail.close().await;
                Ok(events)
            })
        }))
    }

    /// Oldest first. Any of them verifies the whole trail.
    pub async fn public_keys(&self) -> Result<Vec<PublicKey>, Error> {
        Ok(self
            .store
            .signing_keys()
            .await?
            .iter()
            .map(|key| key.public())
            .collect())
    }
}
