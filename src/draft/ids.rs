//! One type for each kind of id. All are UUIDv7, so they sort by time of creation.

use serde::{Deserialize, Serialize};
use uuid::Uuid;

macro_rules! ids {
    ($($name:ident),*) => {$(
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, schemars::JsonSchema, sqlx::Type)]
        #[sqlx(transparent)]
        pub struct $name(pub Uuid);

        impl $name {
            pub fn generate() -> Self {
                Self(Uuid::now_v7())
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                self.0.fmt(formatter)
            }
        }
    )*};
}

ids!(AgentId, DraftId, TokenId, UserId);

impl DraftId {
    pub fn created_at(self) -> chrono::DateTime<chrono::Utc> {
        chrono::DateTime::from_timestamp_millis((self.0.as_u128() >> 80) as i64).unwrap_or_default()
    }

    /// Sorts before every draft from that time on.
    pub fn earliest_at(time: chrono::DateTime<chrono::Utc>) -> Self {
        Self(Uuid::from_u128(
            u128::try_from(time.timestamp_millis()).unwrap_or(0) << 80,
        ))
    }
}
