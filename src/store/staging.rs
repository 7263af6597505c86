//! What the compatible doors keep between a client's calls: uploads, and provisional ids.

use serde::{Deserialize, Serialize};
use uuid::Uuid;

use super::{Result, Sealed, Store};
use crate::crypto::Token;
use crate::draft::{AgentId, DraftId};

/// Of one agent's uploads that no draft has taken.
const MOST_STAGED_BYTES: i64 = 100 << 20;

#[derive(Serialize, Deserialize)]
pub struct Description {
    pub name: String,
    pub alt: Option<String>,
}

pub enum Upload {
    Whole(Description, Vec<u8>),
    Taken,
}

impl Store {
    /// The upload's id and the secret for its address. `None` if the agent has too much staged.
    pub async fn reserve_upload(
        &self,
        agent: AgentId,
        description: &Description,
        length: i32,
    ) -> Result<Option<(Uuid, Token)>> {
        let (id, ticket) = (Uuid::now_v7(), Token::generate());
        let reserve = sqlx::query(
            "INSERT INTO uploads (id, agent_id, ticket_hash, length, sealed_description) SELECT $1, $2, $3, $4, $5
             WHERE (SELECT coalesce(sum(length), 0) FROM uploads WHERE agent_id = $2 AND draft_id IS NULL AND expires_at > now()) + $4 <= $6",
        );
        let reserve = reserve
            .bind(id)
            .bind(agent)
            .bind(ticket.hash())
            .bind(length)
            .bind(self.seal(Sealed::Upload, id, description))
            .bind(MOST_STAGED_BYTES);
        Ok((reserve.execute(&self.pool).await?.rows_affected() == 1).then_some((id, ticket)))
    }

    /// The id and length of the upload that waits for its bytes under this ticket.
    pub async fn reserved_upload(&self, ticket: &Token) -> Result<Option<(Uuid, i32)>> {
        let reserved = sqlx::query_as(
            "SELECT id, length FROM uploads WHERE ticket_hash = $1 AND draft_id IS NULL AND expires_at > now()",
        );
        Ok(reserved
            .bind(ticket.hash())
            .fetch_optional(&self.pool)
            .await?)
    }

    pub async fn fill_upload(&self, id: Uuid, bytes: &[u8]) -> Result<()> {
        let fill =
            sqlx::query("UPDATE uploads SET sealed_bytes = $2 WHERE id = $1 AND draft_id IS NULL");
        fill.bind(id)
            .bind(self.vault.seal(&Sealed::Files.place(id), bytes))
            .execute(&self.pool)
            .await?;
        Ok(())
    }

    /// `None` also while it has no bytes.
    pub async fn upload(&self, agent: AgentId, id: Uuid) -> Result<Option<Upload>> {
        #[derive(sqlx::FromRow)]
        struct Row(Vec<u8>, Option<Vec<u8>>, Option<DraftId>);
        let upload = sqlx::query_as(
            "SELECT sealed_description, sealed_bytes, draft_id FROM uploads WHERE id = $1 AND agent_id = $2 AND expires_at > now()",
        );
        Ok(
            match upload
                .bind(id)
                .bind(agent)
                .fetch_optional(&self.pool)
                .await?
            {
                Some(Row(_, _, Some(_))) => Some(Upload::Taken),
                Some(Row(description, Some(bytes), None)) => Some(Upload::Whole(
                    self.open(Sealed::Upload, id, &description)?,
                    self.vault.open(&Sealed::Files.place(id), &bytes)?,
                )),
                Some(Row(_, None, None)) | None => None,
            },
        )
    }

    pub async fn hand_uploads_to(&self, draft: DraftId, ids: &[Uuid]) -> Result<()> {
        let hand = sqlx::query(
            "UPDATE uploads SET draft_id = $1, sealed_bytes = NULL, sealed_description = '' WHERE id = ANY($2)",
        );
        hand.bind(draft).bind(ids).execute(&self.pool).await?;
        Ok(())
    }

    /// Always the same for one draft.
    pub async fn provisional_id(&self, draft: DraftId) -> Result<i32> {
        let number = sqlx::query_scalar(
            "INSERT INTO provisional_ids (draft_id) VALUES ($1) ON CONFLICT (draft_id) DO UPDATE SET draft_id = $1 RETURNING number",
        );
        Ok(number.bind(draft).fetch_one(&self.pool).await?)
    }

    /// With the draft that has absorbed it.
    pub async fn draft_behind(&self, number: i32) -> Result<Option<(DraftId, Option<DraftId>)>> {
        let behind =
            sqlx::query_as("SELECT draft_id, absorbed_by FROM provisional_ids WHERE number = $1");
        Ok(behind.bind(number).fetch_optional(&self.pool).await?)
    }

    pub async fn note_absorption(&self, absorbed: DraftId, post: DraftId) -> Result<()> {
        let note = sqlx::query("UPDATE provisional_ids SET absorbed_by = $2 WHERE draft_id = $1");
        note.bind(absorbed).bind(post).execute(&self.pool).await?;
        Ok(())
    }
}
