//! A revision's findings, as they are stored.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};

use super::{Result, Sealed, Store};
use crate::draft::DraftId;
use crate::scan::{Class, FieldFinding};

/// A contact list of 25 MB has over a million, and each read of the draft would load them.
const MOST_IN_A_FILE: usize = 10_000;

#[derive(Serialize, Deserialize)]
pub(super) struct Findings<T = FieldFinding> {
    pub kept: Vec<T>,
    pub total: usize,
}

impl Store {
    pub(super) fn seal_findings(&self, draft: DraftId, findings: &[FieldFinding]) -> Vec<u8> {
        let mut counts = HashMap::<&str, usize>::new();
        let kept = findings
            .iter()
            .filter(|found| {
                if !found.in_files || found.finding.class == Class::Secret {
                    return true;
                }
                let count = counts.entry(&found.field).or_default();
                *count += 1;
                *count <= MOST_IN_A_FILE
            })
            .collect();
        self.seal(
            Sealed::Findings,
            draft.0,
            &Findings {
                kept,
                total: findings.len(),
            },
        )
    }

    /// A path is made of the draft's own keys. What is left says only which kinds were found.
    pub(super) fn findings_without_paths(
        &self,
        draft: DraftId,
        sealed: Option<Vec<u8>>,
    ) -> Option<Vec<u8>> {
        let mut findings: Findings = self.open(Sealed::Findings, draft.0, &sealed?).ok()?;
        findings
            .kept
            .iter_mut()
            .for_each(|found| found.field.clear());
        Some(self.seal(Sealed::Findings, draft.0, &findings))
    }

    pub(super) fn open_findings(
        &self,
        draft: DraftId,
        sealed: Option<Vec<u8>>,
    ) -> Result<Findings> {
        let findings = self.open_optional(Sealed::Findings, draft.0, sealed)?;
        Ok(findings.unwrap_or(Findings {
            kept: Vec::new(),
            total: 0,
        }))
    }
}
