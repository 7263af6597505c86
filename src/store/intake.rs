//! Storing new drafts, many in one commit.
//!
//! Each agent's row is locked for that commit, so repeats are recognised and budgets hold across nodes.

use std::collections::HashMap;
use std::time::Duration;

use chrono::{DateTime, Utc};
use sqlx::PgConnection;

use super::events::NewEvent;
use super::verdicts::{HOLD, SealedJudgement};
use super::{Agent, Result, Sealed, Store, column};
use crate::draft::{Action, AgentId, DraftId, Lane, State, TokenId};
use crate::policy::Judgement;

#[derive(Clone)]
pub struct NewDraft {
    pub id: DraftId,
    pub agent: Agent,
    pub drafts_per_hour: u32,
    pub destination: String,
    pub channel: Option<String>,
    pub idempotency_key: Option<String>,
    /// An unkeyed hash of the request, which is never stored as it is.
    pub request: [u8; 32],
}

/// A draft that is ready to be written. Encrypting before it joins a batch keeps the batch short.
pub struct SealedDraft {
    draft: NewDraft,
    lane: Lane,
    key_hash: [u8; 32],
    request_hash: [u8; 32],
    action: Vec<u8>,
    publish_at: Option<DateTime<Utc>>,
    verdict: Option<SealedJudgement>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Admission {
    /// `may_wait` is set while any stop or pause is in force.
    Stored {
        at: DateTime<Utc>,
        may_wait: bool,
    },
    /// It repeats this earlier request.
    Joined(DraftId),
    /// Its idempotency key was used for another request.
    KeyReused,
    OverBudget {
        retry_after: Duration,
    },
    TokenRevoked,
    /// Its verdict is from rules that are no longer in force.
    Outdated,
}

#[derive(sqlx::FromRow)]
struct Usage {
    token: TokenId,
    agent: AgentId,
    drafts: i64,
    seconds_until_room: i32,
    now: DateTime<Utc>,
    generation: i32,
    may_wait: bool,
}

type Earlier = HashMap<[u8; 32], ([u8; 32], DraftId)>;

impl Store {
    pub fn seal_draft(
        &self,
        draft: NewDraft,
        action: &Action,
        judgement: Option<&Judgement>,
    ) -> SealedDraft {
        let agent = draft.agent.id.0.as_bytes().as_slice();
        let request_hash = self.fingerprint("request", &[agent, &draft.request].concat());
        let by_key =
            |key: &String| self.fingerprint("idempotency key", &[agent, key.as_bytes()].concat());
        SealedDraft {
            lane: Lane::new(&draft.destination, draft.channel.as_deref()),
            key_hash: draft.idempotency_key.as_ref().map_or(request_hash, by_key),
            request_hash,
            action: self.seal(Sealed::Action, draft.id.0, action),
            publish_at: action.publish_at,
            verdict: judgement.map(|judgement| self.seal_judgement(draft.id, judgement)),
            draft,
        }
    }

    pub async fn admit(&self, batch: Vec<SealedDraft>) -> Result<Vec<Admission>> {
        let mut transaction = self.pool.begin().await?;
        sqlx::query("SELECT FROM agents WHERE id = ANY($1) ORDER BY id FOR NO KEY UPDATE")
            .bind(column(&batch, |new| new.draft.agent.id))
            .execute(&mut *transaction)
            .await?;
        let usage = usage_by_valid_token(&mut transaction, &batch).await?;
        let mut earlier = earlier_requests(&mut transaction, &batch).await?;

        let mut added = HashMap::<AgentId, i64>::new();
        let mut admission_of = |new: &SealedDraft| {
            let Some(usage) = usage
                .iter()
                .find(|usage| usage.token == new.draft.agent.token)
            else {
                return Admission::TokenRevoked;
            };
            let added = added.entry(usage.agent).or_default();
            match earlier.get(&new.key_hash) {
                Some((request, id)) if *request == new.request_hash => Admission::Joined(*id),
                Some(_) => Admission::KeyReused,
                None if new
                    .verdict
                    .as_ref()
                    .is_some_and(|verdict| verdict.generation != usage.generation) =>
                {
                    Admission::Outdated
                }
                None if usage.drafts + *added >= i64::from(new.draft.drafts_per_hour) => {
                    Admission::OverBudget {
                        retry_after: Duration::from_secs(
                            usage.seconds_until_room.unsigned_abs().into(),
                        ),
                    }
                }
                None => {
                    *added += 1;
                    earlier.insert(new.key_hash, (new.request_hash, new.draft.id));
                    Admission::Stored {
                        at: usage.now,
                        may_wait: usage.may_wait,
                    }
                }
            }
        };
        let admissions: Vec<_> = batch.iter().map(&mut admission_of).collect();

        let outcomes = || batch.iter().zip(&admissions);
        let stored: Vec<_> = outcomes()
            .filter(|(_, admission)| matches!(admission, Admission::Stored { .. }))
            .map(|(new, _)| new)
            .collect();
        if !stored.is_empty() {
            insert(&mut transaction, &stored).await?;
        }
        for (new, admission) in outcomes() {
            if let Admission::Joined(id) = admission {
                let Agent {
                    tenant, id: agent, ..
                } = &new.draft.agent;
                let event = NewEvent {
                    tenant,
                    kind: "draft.joined",
                    actor: Some(agent.0),
                    draft: Some(*id),
                    action_hash: None,
                    detail: None,
                };
                event.write(&mut *transaction).await?;
            }
        }
        transaction.commit().await?;
        Ok(admissions)
    }
}

async fn usage_by_valid_token(
    connection: &mut PgConnection,
    batch: &[SealedDraft],
) -> Result<Vec<Usage>> {
    let usage = sqlx::query_as(
        "SELECT t.id AS token, t.agent_id AS agent, used.*, now(), (SELECT generation FROM installation),
                EXISTS (SELECT FROM switches) OR EXISTS (SELECT FROM paused_lanes WHERE until > now()) AS may_wait
         FROM tokens t, LATERAL (
            SELECT coalesce(sum(drafts), 0) AS drafts,
                   ceil(3600 - extract(epoch FROM now() - coalesce(min(minute), now())))::int AS seconds_until_room
            FROM usage WHERE agent_id = t.agent_id AND minute > now() - interval '1 hour') used
         WHERE t.id = ANY($1) AND t.revoked_at IS NULL",
    );
    Ok(usage
        .bind(column(batch, |new| new.draft.agent.token))
        .fetch_all(connection)
        .await?)
}

/// A key always names its draft. Without one, a request repeats an identical draft that still
/// waits for its verdict or a person, or that is the agent's latest in that lane and either fresh or
/// still on its way. One that failed, or was blocked under former rules, gets another chance.
async fn earlier_requests(connection: &mut PgConnection, batch: &[SealedDraft]) -> Result<Earlier> {
    let rows: Vec<([u8; 32], [u8; 32], DraftId)> = sqlx::query_as(
        "SELECT key_hash, request_hash, draft_id FROM requests r
         WHERE key_hash = ANY($1) AND (key_hash <> request_hash OR (
            SELECT d.state <= 'held'
                OR d.created_at > now() - CASE WHEN d.finished_at IS NULL THEN interval '1 hour' ELSE interval '30 seconds' END
               AND d.state <> 'failed' AND (d.state <> 'blocked' OR d.generation = (SELECT generation FROM installation))
               AND NOT EXISTS (
                SELECT FROM drafts later WHERE later.id > d.id AND later.agent_id = d.agent_id AND later.lane = d.lane)
            FROM drafts d WHERE d.id = r.draft_id))",
    )
    .bind(column(batch, |new| new.key_hash.as_slice()))
    .fetch_all(connection)
    .await?;
    Ok(rows
        .into_iter()
        .map(|(key, request, draft)| (key, (request, draft)))
        .collect())
}

async fn insert(connection: &mut PgConnection, batch: &[&SealedDraft]) -> Result<()> {
    let verdicts = column(batch, |new| new.verdict.as_ref());
    // Arrays of arrays cannot be ragged, so the reasons travel as one string a draft.
    let reasons =
        |verdict: &SealedJudgement| column(&verdict.reasons, ToString::to_string).join(",");
    sqlx::query(
        "WITH new AS (
            SELECT *, string_to_array(coalesce(joined_reasons, ''), ',')::reason[] AS reasons
            FROM unnest($1::uuid[], $2::text[], $3::uuid[], $4::uuid[], $5::text[], $6::text[], $7::text[],
                        $8::timestamptz[], $9::bytea[], $10::bytea[], $11::bytea[], $12::state[], $13::int[],
                        $14::verdict[], $15::tier[], $16::text[], $17::bytea[], $18::bytea[], $19::jsonb[])
            AS new (id, tenant, agent_id, token_id, destination, channel, lane,
                    publish_at, key_hash, request_hash, action, state, generation,
                    verdict, tier, joined_reasons, action_hash, findings, categories)),
         queued AS (
            INSERT INTO drafts (id, tenant, agent_id, token_id, destination, channel, lane, state, generation,
                                verdict, tier, reasons, action_hash, due_at, expires_at, finished_at)
            SELECT id, tenant, agent_id, token_id, destination, channel, lane, state, generation,
                   verdict, tier, reasons, action_hash, greatest(publish_at, now()),
                   CASE state WHEN 'held' THEN now() + $20 END, CASE state WHEN 'blocked' THEN now() END
            FROM new),
         kept AS (INSERT INTO revisions SELECT id, 1, action, findings, categories FROM new),
         remembered AS (
            INSERT INTO requests SELECT key_hash, request_hash, id FROM new
            ON CONFLICT (key_hash) DO UPDATE SET draft_id = excluded.draft_id),
         counted AS (
            INSERT INTO usage SELECT agent_id, date_trunc('minute', now()), count(*) FROM new GROUP BY agent_id
            ON CONFLICT (agent_id, minute) DO UPDATE SET drafts = usage.drafts + excluded.drafts)
         INSERT INTO events (tenant, kind, actor_id, draft_id, action_hash, detail)
         SELECT tenant, 'draft.received', agent_id, id, NULL, NULL FROM new
         UNION ALL
         SELECT tenant, 'draft.' || state, NULL, id, action_hash,
                jsonb_build_object('tier', tier, 'reasons', reasons, 'generation', generation)
         FROM new WHERE state <> 'received'",
    )
    .bind(column(batch, |new| new.draft.id))
    .bind(column(batch, |new| new.draft.agent.tenant.as_str()))
    .bind(column(batch, |new| new.draft.agent.id))
    .bind(column(batch, |new| new.draft.agent.token))
    .bind(column(batch, |new| new.draft.destination.as_str()))
    .bind(column(batch, |new| new.draft.channel.as_deref()))
    .bind(column(batch, |new| &new.lane))
    .bind(column(batch, |new| new.publish_at))
    .bind(column(batch, |new| new.key_hash.as_slice()))
    .bind(column(batch, |new| new.request_hash.as_slice()))
    .bind(column(batch, |new| new.action.as_slice()))
    .bind(column(&verdicts, |verdict| verdict.map_or(State::Received, |verdict| verdict.state)))
    .bind(column(&verdicts, |verdict| verdict.map_or(0, |verdict| verdict.generation)))
    .bind(column(&verdicts, |verdict| verdict.map(|verdict| verdict.tier.verdict())))
    .bind(column(&verdicts, |verdict| verdict.map(|verdict| verdict.tier)))
    .bind(column(&verdicts, |verdict| verdict.map(reasons)))
    .bind(column(&verdicts, |verdict| verdict.map(|verdict| verdict.action_hash)))
    .bind(column(&verdicts, |verdict| verdict.and_then(|verdict| verdict.findings.as_deref())))
    .bind(column(&verdicts, |verdict| verdict.and_then(|verdict| verdict.categories.as_ref())))
    .bind(HOLD)
    .execute(connection)
    .await?;
    Ok(())
}
