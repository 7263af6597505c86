//! Browsers that are away at the identity provider. Any node can take one back, once.

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use super::{Result, Sealed, Store, StoreError};
use crate::draft::{DraftId, TokenId};

/// Anyone can begin one, so this bounds what they can store.
const SIGN_INS_A_SECOND: i64 = 50;

#[derive(Serialize, Deserialize)]
pub struct Visit {
    pub nonce: String,
    /// PKCE's.
    pub verifier: String,
    pub redirect_uri: String,
    pub errand: Errand,
}

/// What is done when the browser is back.
#[derive(Serialize, Deserialize)]
pub enum Errand {
    SignIn { next: String },
    Approve(PendingApproval),
}

#[derive(Serialize, Deserialize)]
pub struct PendingApproval {
    pub session: TokenId,
    pub draft: DraftId,
    pub action_hash: String,
    pub comment: String,
}

/// It takes all three to find a visit.
#[derive(Clone, Copy, Serialize)]
pub struct VisitKey<'a> {
    pub issuer: &'a str,
    /// A random value from the browser's cookie.
    pub browser: &'a str,
    pub state: &'a str,
}

impl Store {
    pub async fn begin_visit(&self, key: VisitKey<'_>, visit: &Visit) -> Result<()> {
        let id = self.visit_id(key);
        let begin = sqlx::query(
            "INSERT INTO oidc_visits (id, sealed_visit) SELECT $1, $2
             WHERE $3 OR NOT EXISTS (SELECT FROM oidc_visits WHERE began_at > now() - interval '1 second' OFFSET $4)",
        );
        let begun = begin
            .bind(id)
            .bind(self.seal(Sealed::Visit, id, visit))
            .bind(matches!(visit.errand, Errand::Approve(_)))
            .bind(SIGN_INS_A_SECOND - 1)
            .execute(&self.pool)
            .await?;
        if begun.rows_affected() == 1 {
            Ok(())
        } else {
            Err(StoreError::Overloaded)
        }
    }

    /// Uses the visit up, and tells when it began.
    pub async fn end_visit(&self, key: VisitKey<'_>) -> Result<Option<(Visit, DateTime<Utc>)>> {
        let id = self.visit_id(key);
        let row: Option<(Vec<u8>, DateTime<Utc>)> = sqlx::query_as(
            "DELETE FROM oidc_visits WHERE id = $1 AND expires_at > now() RETURNING sealed_visit, began_at",
        )
        .bind(id)
        .fetch_optional(&self.pool)
        .await?;
        row.map(|(sealed, began)| Ok((self.open(Sealed::Visit, id, &sealed)?, began)))
            .transpose()
    }

    fn visit_id(&self, key: VisitKey<'_>) -> Uuid {
        let key = serde_json::to_vec(&key).expect("strings serialise");
        let hash = self.fingerprint("visit", &key);
        Uuid::from_bytes(std::array::from_fn(|index| hash[index]))
    }
}
