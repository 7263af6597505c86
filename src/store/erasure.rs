//! Erasing drafts' content. What stays is the record of the flow, and what it takes to find the post again.

use chrono::{DateTime, Utc};
use futures_util::TryStreamExt;
use serde::{Deserialize, Serialize};
use serde_json::json;
use sqlx::PgConnection;
use sqlx::types::Json;
use uuid::Uuid;

use super::drafts::Report;
use super::events::NewEvent;
use super::legal_holds::{keep_holds_as_they_are, legal_hold};
use super::{Actor, Result, Sealed, Store, column};
use crate::draft::{Action, DraftId, Receipt, State};
use crate::subject::Entry;

/// Why a draft has lost its content.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, sqlx::Type)]
#[serde(rename_all = "snake_case")]
#[sqlx(type_name = "erasure", rename_all = "snake_case")]
pub enum Erasure {
    /// Not yet: it goes as soon as the draft has ended.
    Due,
    Request,
    Retention,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, strum::IntoStaticStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Erased {
    Wholly,
    /// Only reviewers' comments spoke of the person, and only those are erased.
    Comments,
    /// And erased.
    Cancelled,
    /// Its outcome is open. It is not sent again, and is erased once that is settled.
    Deferred,
    OnHold,
}

/// One draft of a receipt.
#[derive(Serialize, Deserialize)]
pub struct ErasedDraft {
    pub draft: DraftId,
    pub result: Erased,
    pub hold: Option<Uuid>,
    /// Whether the person was in the version that left, if one did.
    pub in_last_version: bool,
    pub retraction: Option<DraftId>,
}

#[derive(sqlx::FromRow)]
pub struct ErasureReceipt {
    pub id: Uuid,
    pub at: DateTime<Utc>,
    /// `None` for the command line.
    pub officer: Option<String>,
    pub drafts: Json<Vec<ErasedDraft>>,
}

impl Store {
    /// Erases one draft on a person's request, and `entries` from its index. Also returns the hold that prevents it.
    pub async fn erase(
        &self,
        actor: Option<Actor>,
        receipt: Uuid,
        draft: DraftId,
        entries: &[Entry],
        only_comments: bool,
    ) -> Result<(Erased, Option<Uuid>)> {
        let mut transaction = self.pool.begin().await?;
        keep_holds_as_they_are(&mut transaction).await?;
        let found = sqlx::query_as(concat!(
            "SELECT tenant, state, ",
            legal_hold!(),
            " FROM drafts d WHERE id = $1 FOR NO KEY UPDATE"
        ));
        let (tenant, state, hold): (String, State, Option<Uuid>) =
            found.bind(draft).fetch_one(&mut *transaction).await?;
        let event = |kind, detail| NewEvent::by(actor, &tenant, kind, detail).on(draft, None);
        // A hold keeps the text. It is no reason to send it.
        let result = match state {
            _ if only_comments => Erased::Comments,
            State::Received | State::Held | State::Cleared => {
                let cancel = sqlx::query(
                    "UPDATE drafts SET state = 'cancelled', finished_at = now(), check_at = NULL WHERE id = $1",
                );
                cancel.bind(draft).execute(&mut *transaction).await?;
                event("draft.cancelled", json!({"code": "erased"}))
                    .write(&mut *transaction)
                    .await?;
                Erased::Cancelled
            }
            State::Sending | State::Unknown => {
                let defer = sqlx::query(
                    "UPDATE drafts SET erasure = CASE WHEN $2 THEN erasure ELSE 'due' END, deadline = now(), expires_at = now() WHERE id = $1",
                );
                defer
                    .bind(draft)
                    .bind(hold.is_some())
                    .execute(&mut *transaction)
                    .await?;
                Erased::Deferred
            }
            _ => Erased::Wholly,
        };
        let result = if hold.is_some() {
            Erased::OnHold
        } else {
            result
        };
        if hold.is_none() {
            self.forget(&mut transaction, draft, entries).await?;
        }
        let kind = match result {
            Erased::Wholly | Erased::Cancelled => self
                .wipe(&mut transaction, &[draft], Erasure::Request)
                .await
                .map(|()| "draft.erased")?,
            Erased::Comments => {
                sqlx::query("UPDATE decisions SET sealed_comment = NULL WHERE draft_id = $1")
                    .bind(draft)
                    .execute(&mut *transaction)
                    .await?;
                "draft.comments_erased"
            }
            Erased::Deferred => "draft.erasure_deferred",
            Erased::OnHold => "draft.erasure_prevented",
        };
        event(kind, json!({"receipt": receipt, "hold": hold}))
            .write(&mut *transaction)
            .await?;
        transaction.commit().await?;
        Ok((result, hold))
    }

    /// Erases the drafts that had to end first. A retraction has only ever repeated what it takes back.
    pub async fn erase_what_is_due(&self) -> Result<()> {
        let due = concat!(
            "SELECT id FROM drafts d WHERE erasure = 'due' AND finished_at IS NOT NULL AND ",
            legal_hold!(),
            " IS NULL LIMIT 100 FOR NO KEY UPDATE SKIP LOCKED"
        );
        if sqlx::query(due).fetch_optional(&self.pool).await?.is_none() {
            return Ok(());
        }
        let mut transaction = self.pool.begin().await?;
        keep_holds_as_they_are(&mut transaction).await?;
        let drafts: Vec<DraftId> = sqlx::query_scalar(due).fetch_all(&mut *transaction).await?;
        self.wipe(&mut transaction, &drafts, Erasure::Request)
            .await?;
        sqlx::query(
            "WITH forgotten AS (UPDATE revisions SET sealed_index = NULL FROM drafts WHERE id = ANY($1) AND draft_id = id AND undoes IS NOT NULL)
             INSERT INTO events (tenant, kind, chain, draft_id) SELECT tenant, 'draft.erased', chain, id FROM drafts WHERE id = ANY($1)",
        )
        .bind(&drafts)
        .execute(&mut *transaction)
        .await?;
        Ok(transaction.commit().await?)
    }

    /// Removes all text of drafts that have ended, and the key of their action hashes. The caller has locked them.
    pub(super) async fn wipe(
        &self,
        connection: &mut PgConnection,
        drafts: &[DraftId],
        cause: Erasure,
    ) -> Result<()> {
        let (mut revisions, mut reports) = (Vec::new(), Vec::new());
        {
            let rows = sqlx::query_as(
                "SELECT draft_id, r.revision, channel, sealed_action, sealed_findings FROM revisions r JOIN drafts ON id = draft_id WHERE draft_id = ANY($1)",
            );
            let mut rows = rows.bind(drafts).fetch(&mut *connection);
            while let Some::<(DraftId, i32, Option<String>, Vec<u8>, _)>((
                id,
                revision,
                channel,
                action,
                findings,
            )) = rows.try_next().await?
            {
                let stub = self
                    .open::<Action>(Sealed::Action, id.0, &action)
                    .unwrap_or_default()
                    .erased(channel.as_deref());
                revisions.push((
                    id,
                    revision,
                    self.seal(Sealed::Action, id.0, &stub),
                    self.findings_without_paths(id, findings),
                ));
            }
        }
        let rows = sqlx::query_as(
            "SELECT draft_id, number, sealed_report FROM attempts WHERE draft_id = ANY($1) AND sealed_report IS NOT NULL",
        );
        for (id, number, report) in
            rows.bind(drafts).fetch_all(&mut *connection).await? as Vec<(DraftId, i32, Vec<u8>)>
        {
            let mut report: Report = self.open(Sealed::Report, id.0, &report).unwrap_or_default();
            report
                .problem
                .iter_mut()
                .for_each(|problem| problem.detail.clear());
            report.receipt = report.receipt.map(Receipt::erased);
            reports.push((id, number, self.seal(Sealed::Report, id.0, &report)));
        }
        sqlx::query(
            "WITH bodies AS (
                UPDATE revisions r SET sealed_action = action, sealed_findings = findings, sealed_files = NULL
                FROM unnest($3::uuid[], $4::int[], $5::bytea[], $6::bytea[]) new (id, revision, action, findings)
                WHERE (draft_id, r.revision) = (id, new.revision)),
             reports AS (
                UPDATE attempts a SET sealed_report = report FROM unnest($7::uuid[], $8::int[], $9::bytea[]) new (id, number, report)
                WHERE (draft_id, a.number) = (id, new.number)),
             comments AS (UPDATE decisions SET sealed_comment = NULL WHERE draft_id = ANY($1) AND sealed_comment IS NOT NULL),
             sketches AS (DELETE FROM rejections USING drafts d WHERE d.id = ANY($1) AND (rejections.agent_id, draft_id) = (d.agent_id, d.id)),
             called AS (DELETE FROM callbacks WHERE draft_id = ANY($1) AND due_at IS NULL)
             UPDATE drafts SET erasure = $2, sealed_checkpoint = NULL, dismissed = dismissed OR state <> 'blocked' WHERE id = ANY($1)",
        )
        .bind(drafts)
        .bind(cause)
        .bind(column(&revisions, |row| row.0))
        .bind(column(&revisions, |row| row.1))
        .bind(column(&revisions, |row| row.2.as_slice()))
        .bind(column(&revisions, |row| row.3.as_deref()))
        .bind(column(&reports, |row| row.0))
        .bind(column(&reports, |row| row.1))
        .bind(column(&reports, |row| row.2.as_slice()))
        .execute(connection)
        .await?;
        Ok(())
    }

    async fn forget(
        &self,
        connection: &mut PgConnection,
        draft: DraftId,
        entries: &[Entry],
    ) -> Result<()> {
        let indexes = sqlx::query_as(
            "SELECT revision, sealed_index FROM revisions WHERE draft_id = $1 AND sealed_index IS NOT NULL",
        );
        for (revision, sealed) in
            indexes.bind(draft).fetch_all(&mut *connection).await? as Vec<(i32, Option<Vec<u8>>)>
        {
            let rest = self.open_index(draft, sealed.as_deref()).without(entries);
            let update = sqlx::query(
                "UPDATE revisions SET sealed_index = $3 WHERE draft_id = $1 AND revision = $2",
            );
            update
                .bind(draft)
                .bind(revision)
                .bind(self.seal_index(draft, &rest))
                .execute(&mut *connection)
                .await?;
        }
        Ok(())
    }

    pub async fn issue_receipt(
        &self,
        actor: Option<Actor>,
        id: Uuid,
        tenants: &[String],
        drafts: &[ErasedDraft],
    ) -> Result<()> {
        let mut transaction = self.pool.begin().await?;
        let insert = sqlx::query(
            "INSERT INTO receipts (id, tenants, user_id, drafts) VALUES ($1, $2, $3, $4)",
        );
        insert
            .bind(id)
            .bind(tenants)
            .bind(actor.map(|actor| actor.id))
            .bind(Json(drafts))
            .execute(&mut *transaction)
            .await?;
        for tenant in tenants {
            NewEvent::by(
                actor,
                tenant,
                "subject.erased",
                json!({"receipt": id, "drafts": drafts.len()}),
            )
            .write(&mut *transaction)
            .await?;
        }
        Ok(transaction.commit().await?)
    }

    /// One, or the latest.
    pub async fn receipts(
        &self,
        tenants: &[String],
        only: Option<Uuid>,
    ) -> Result<Vec<ErasureReceipt>> {
        let receipts = sqlx::query_as(
            "SELECT r.id, at, name AS officer, drafts FROM receipts r LEFT JOIN users u ON u.id = user_id
             WHERE tenants <@ $1 AND r.id = coalesce($2, r.id) ORDER BY r.id DESC LIMIT 20",
        );
        Ok(receipts
            .bind(tenants)
            .bind(only)
            .fetch_all(&self.pool)
            .await?)
    }
}
