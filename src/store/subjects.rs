//! Reading all that is kept of drafts, to look for a person or to show who wrote what.

use std::collections::BTreeSet;

use chrono::{DateTime, Utc};
use futures_util::TryStreamExt;
use uuid::Uuid;

use super::drafts::Report;
use super::legal_holds::legal_hold;
use super::{FlowFilter, Result, Sealed, Store, Strength};
use crate::draft::{Action, ActionHash, DraftId};
use crate::subject::{Index, Key, Subject};

pub struct Revision {
    pub number: i32,
    /// Empty if it is damaged. Its files have no bytes.
    pub action: Action,
    pub index: Index,
    /// The person who wrote it, and when.
    pub editor: Option<(String, DateTime<Utc>)>,
}

#[derive(sqlx::FromRow)]
pub struct Review {
    pub name: String,
    pub approves: bool,
    pub action_hash: ActionHash,
    pub strength: Strength,
    pub decided_at: DateTime<Utc>,
    #[sqlx(skip)]
    pub comment: Option<String>,
    sealed_comment: Option<Vec<u8>>,
}

pub struct History {
    /// Oldest first.
    pub revisions: Vec<Revision>,
    pub reviews: Vec<Review>,
    /// Links, and what destinations answered.
    pub answers: Vec<serde_json::Value>,
    pub legal_hold: Option<Uuid>,
}

/// A page of the rows of `$table` with a draft's id, a sealed text, a sealed index and whether there are files.
macro_rules! page_of {
    ($table:literal, $columns:literal) => {
        concat!(
            "SELECT draft_id, ", $columns, " FROM ", $table, " WHERE draft_id > $1 AND draft_id <= coalesce(
                (SELECT draft_id FROM ", $table, " WHERE draft_id > $1 AND draft_id <= $2 ORDER BY draft_id OFFSET 2000 LIMIT 1), $2) ORDER BY draft_id"
        )
    };
}

impl Store {
    pub fn subject_key(&self) -> Key {
        Key(self.fingerprint("subjects", b""))
    }

    pub(super) fn seal_index(&self, draft: DraftId, index: &Index) -> Option<Vec<u8>> {
        (!index.0.is_empty()).then(|| self.vault.seal(&Sealed::Index.place(draft.0), &index.0))
    }

    pub(super) fn open_index(&self, draft: DraftId, sealed: Option<&[u8]>) -> Index {
        Index(
            sealed
                .and_then(|sealed| self.vault.open(&Sealed::Index.place(draft.0), sealed).ok())
                .unwrap_or_default(),
        )
    }

    /// The drafts of any tenant, in about the filter's period, that are worth a closer look. That is each one with files.
    pub async fn candidates(
        &self,
        subject: &Subject,
        filter: &FlowFilter,
    ) -> Result<BTreeSet<DraftId>> {
        let (mut candidates, (first, end)) = (BTreeSet::new(), filter.ids());
        for (what, page) in [
            (
                Sealed::Action,
                page_of!(
                    "revisions",
                    "sealed_action, sealed_index, sealed_files IS NOT NULL"
                ),
            ),
            (
                Sealed::Comment,
                page_of!("decisions", "sealed_comment, NULL::bytea, false"),
            ),
            (
                Sealed::Report,
                page_of!("attempts", "sealed_report, NULL::bytea, false"),
            ),
        ] {
            let mut next = Some(first);
            while let Some(last) = next.take() {
                let mut rows = sqlx::query_as(page).bind(last).bind(end).fetch(&self.pool);
                while let Some::<(DraftId, Option<Vec<u8>>, Option<Vec<u8>>, bool)>((
                    draft,
                    text,
                    index,
                    has_files,
                )) = rows.try_next().await?
                {
                    let text = text
                        .and_then(|sealed| self.vault.open(&what.place(draft.0), &sealed).ok())
                        .unwrap_or_default();
                    if has_files
                        || subject.could_be_in(&String::from_utf8_lossy(&text))
                        || index.is_some()
                            && !subject
                                .in_index(&self.open_index(draft, index.as_deref()))
                                .is_empty()
                    {
                        candidates.insert(draft);
                    }
                    next = Some(draft);
                }
            }
        }
        Ok(candidates)
    }

    /// The caller has checked who may see it.
    pub async fn history(&self, draft: DraftId) -> Result<History> {
        #[derive(sqlx::FromRow)]
        struct Row(
            i32,
            Vec<u8>,
            Option<Vec<u8>>,
            Option<String>,
            Option<DateTime<Utc>>,
        );
        let rows: Vec<Row> = sqlx::query_as(
            "SELECT revision, sealed_action, sealed_index, name, at FROM revisions r LEFT JOIN LATERAL (
                SELECT name, at FROM events e JOIN users u ON u.id = actor_id
                WHERE e.draft_id = r.draft_id AND kind = 'draft.revised' AND detail->'revision' = to_jsonb(revision)) edit ON true
             WHERE draft_id = $1 ORDER BY revision",
        )
        .bind(draft)
        .fetch_all(&self.pool)
        .await?;
        let open = |Row(number, action, index, name, at)| Revision {
            number,
            action: self
                .open(Sealed::Action, draft.0, &action)
                .unwrap_or_default(),
            index: self.open_index(draft, index.as_deref()),
            editor: name.zip(at),
        };
        let reviews = sqlx::query_as(
            "SELECT c.*, name FROM decisions c JOIN users u ON u.id = user_id WHERE draft_id = $1 ORDER BY decided_at",
        );
        let mut reviews: Vec<Review> = reviews.bind(draft).fetch_all(&self.pool).await?;
        for review in &mut reviews {
            review.comment =
                self.open_optional(Sealed::Comment, draft.0, review.sealed_comment.take())?;
        }
        let (reports, legal_hold): (Vec<Vec<u8>>, _) = sqlx::query_as(concat!(
            "SELECT ARRAY(SELECT sealed_report FROM attempts WHERE draft_id = d.id AND sealed_report IS NOT NULL), ", legal_hold!(), " FROM drafts d WHERE id = $1"
        ))
        .bind(draft)
        .fetch_optional(&self.pool)
        .await?
        .unwrap_or_default();
        let answer = |sealed: &Vec<u8>| {
            let Report { receipt, problem } = self.open(Sealed::Report, draft.0, sealed).ok()?;
            Some(serde_json::json!([
                receipt.map(|receipt| (receipt.url, receipt.answer)),
                problem.map(|problem| problem.detail)
            ]))
        };
        Ok(History {
            revisions: rows.into_iter().map(open).collect(),
            answers: reports.iter().filter_map(answer).collect(),
            reviews,
            legal_hold,
        })
    }
}
