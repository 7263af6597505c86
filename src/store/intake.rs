//! Storing new drafts, many in one commit.
//!
//! Each budget that they count against is locked for that commit, so repeats are recognised and
//! budgets hold across nodes.

use chrono::{DateTime, Utc};
use serde_json::json;
use sqlx::PgConnection;
use url::Url;

use super::budgets::Ledger;
use super::events::NewEvent;
use super::requests::earlier_requests;
use super::verdicts::{HOLD, SealedJudgement};
use super::{Account, Actor, Amounts, Overdrawn, RequestKey, Result, Sealed, Store, column, inbox};
use crate::draft::{Action, DraftId, Lane, State, TokenId};
use crate::policy::{Judgement, Origin};

#[derive(Clone)]
pub struct NewDraft {
    pub id: DraftId,
    pub origin: Origin,
    /// `None` for the command line.
    pub author: Option<Actor>,
    pub undoes: Option<DraftId>,
    pub callback: Option<Url>,
    pub accounts: Vec<Account>,
    pub bytes: usize,
    pub idempotency_key: Option<String>,
    /// An unkeyed hash of the request, which is never stored as it is.
    pub request: [u8; 32],
    /// Whether it is the letter of this id from the inbox.
    pub is_letter: bool,
    /// Whether its caller goes on waiting, and so may never get an answer.
    pub unanswered: bool,
}

impl NewDraft {
    /// The agent's token that it rests on.
    pub(super) fn token(&self) -> Option<TokenId> {
        self.author
            .filter(|_| !self.origin.by_person)
            .map(|author| author.token)
    }
}

/// A draft that is ready to be written. Encrypting before it joins a batch keeps the batch short.
pub struct SealedDraft {
    draft: NewDraft,
    lane: Lane,
    key_hash: [u8; 32],
    request_hash: [u8; 32],
    action: Vec<u8>,
    files: Option<Vec<u8>>,
    parent: Option<DraftId>,
    publish_at: Option<DateTime<Utc>>,
    expires_at: Option<DateTime<Utc>>,
    verdict: Option<SealedJudgement>,
}

impl SealedDraft {
    /// `None` if it has an idempotency key.
    pub fn keyless_request(&self) -> Option<RequestKey> {
        (self.key_hash == self.request_hash).then_some(self.key_hash)
    }

    fn state(&self) -> State {
        self.verdict
            .as_ref()
            .map_or(State::Received, |verdict| verdict.state)
    }
}

#[derive(Debug, Clone, Copy)]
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
    OverBudget(Overdrawn),
    TokenRevoked,
    /// Its verdict is from rules that are no longer in force.
    Outdated,
}

#[derive(sqlx::FromRow)]
struct Conditions {
    valid_tokens: Vec<TokenId>,
    now: DateTime<Utc>,
    generation: i32,
    may_wait: bool,
}

impl Store {
    pub fn seal_draft(
        &self,
        draft: NewDraft,
        action: &Action,
        judgement: Option<&Judgement>,
    ) -> SealedDraft {
        let author = draft.author.map(|author| author.id).unwrap_or_default();
        let author = author.as_bytes().as_slice();
        // Under other scopes the same request can get another verdict, so without a key it is no repeat.
        let scopes = draft.origin.narrowed.as_slice();
        let scopes = if scopes.is_empty() || draft.idempotency_key.is_some() {
            String::new()
        } else {
            json!(scopes).to_string()
        };
        let request_hash = self.fingerprint(
            "request",
            &[author, &draft.request, scopes.as_bytes()].concat(),
        );
        let by_key = |key: &String| self.hash_of_key(author, key);
        SealedDraft {
            lane: Lane::new(&draft.origin.destination, draft.origin.channel.as_deref()),
            key_hash: draft.idempotency_key.as_ref().map_or(request_hash, by_key),
            request_hash,
            action: self.seal(Sealed::Action, draft.id.0, action),
            files: self.seal_files(draft.id, &action.files),
            parent: action.reply_to,
            publish_at: action.publish_at,
            expires_at: action.expires_at,
            verdict: judgement.map(|judgement| self.seal_judgement(draft.id, judgement)),
            draft,
        }
    }

    pub async fn admit(&self, batch: Vec<SealedDraft>) -> Result<Vec<Admission>> {
        let mut transaction = self.pool.begin().await?;
        let mut ledger = Ledger::open(
            &mut transaction,
            batch.iter().flat_map(|new| &new.draft.accounts),
        )
        .await?;
        let conditions = conditions(&mut transaction, &batch).await?;
        let mut earlier = earlier_requests(
            &mut transaction,
            column(&batch, |new| new.key_hash.as_slice()),
        )
        .await?;
        let letters: Vec<_> = batch
            .iter()
            .filter(|new| new.draft.is_letter)
            .map(|new| new.draft.id)
            .collect();
        let taken = inbox::taken(&mut transaction, &letters).await?;

        let mut admission_of = |new: &SealedDraft| match earlier.get(&new.key_hash) {
            _ if new
                .draft
                .author
                .is_some_and(|author| !conditions.valid_tokens.contains(&author.token)) =>
            {
                Admission::TokenRevoked
            }
            _ if taken.contains_key(&new.draft.id) => Admission::Joined(taken[&new.draft.id]),
            Some((request, id)) if *request == new.request_hash => Admission::Joined(*id),
            Some(_) => Admission::KeyReused,
            None if new
                .verdict
                .as_ref()
                .is_some_and(|verdict| verdict.generation != conditions.generation) =>
            {
                Admission::Outdated
            }
            None => match ledger.charge(
                &new.draft.accounts,
                Amounts::of_draft(
                    new.draft.bytes,
                    matches!(new.state(), State::Received | State::Held),
                ),
            ) {
                Err(overdrawn) => Admission::OverBudget(overdrawn),
                Ok(()) => {
                    earlier.insert(new.key_hash, (new.request_hash, new.draft.id));
                    Admission::Stored {
                        at: conditions.now,
                        may_wait: conditions.may_wait,
                    }
                }
            },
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
        ledger.write(&mut transaction).await?;
        for (SealedDraft { draft, .. }, admission) in outcomes() {
            let id = match admission {
                Admission::Stored { .. } => draft.id,
                Admission::Joined(id) if !taken.contains_key(&draft.id) => *id,
                _ => continue,
            };
            if let Some(url) = &draft.callback {
                self.add_callback(&mut transaction, id, url).await?;
            }
            if draft.is_letter {
                inbox::settle(&mut transaction, draft.id, id).await?;
            }
            if id != draft.id {
                NewEvent::by(
                    draft.author,
                    &draft.origin.tenant,
                    "draft.joined",
                    json!({}),
                )
                .on(id, None)
                .write(&mut *transaction)
                .await?;
            }
        }
        transaction.commit().await?;
        Ok(admissions)
    }
}

async fn conditions(connection: &mut PgConnection, batch: &[SealedDraft]) -> Result<Conditions> {
    let conditions = sqlx::query_as(
        "SELECT ARRAY(SELECT id FROM tokens WHERE id = ANY($1) AND revoked_at IS NULL) AS valid_tokens, now(), generation,
                EXISTS (SELECT FROM switches) OR EXISTS (SELECT FROM paused_lanes WHERE until > now()) AS may_wait
         FROM installation",
    );
    Ok(conditions
        .bind(column(batch, |new| {
            new.draft.author.map(|author| author.token)
        }))
        .fetch_one(connection)
        .await?)
}

async fn insert(connection: &mut PgConnection, batch: &[&SealedDraft]) -> Result<()> {
    let origins = column(batch, |new| &new.draft.origin);
    let verdicts = column(batch, |new| new.verdict.as_ref());
    // Arrays of arrays cannot be ragged, so the reasons travel as one string a draft.
    let reasons =
        |verdict: &SealedJudgement| column(&verdict.reasons, ToString::to_string).join(",");
    sqlx::query(
        "WITH new AS (
            SELECT new.*, string_to_array(coalesce(joined_reasons, ''), ',')::reason[] AS reasons,
                   (SELECT chain FROM tokens WHERE id = token_id) AS chain
            FROM unnest($2::uuid[], $3::text[], $4::uuid[], $5::uuid[], $6::uuid[], $7::text[], $8::text[], $9::text[],
                        $10::operation[], $11::uuid[], $12::reason[], $13::timestamptz[], $14::timestamptz[],
                        $15::bytea[], $16::bytea[], $17::bytea[], $18::state[], $19::int[], $20::verdict[], $21::tier[],
                        $22::text[], $23::bytea[], $24::smallint[], $25::bool[], $26::bytea[], $27::jsonb[], $28::bytea[], $29::uuid[], $30::bool[], $31::bytea[])
            AS new (id, tenant, agent_id, author, token_id, destination, channel, lane,
                    operation, undoes, carried, publish_at, deadline,
                    key_hash, request_hash, action, state, generation, verdict, tier,
                    joined_reasons, action_hash, approvals_needed, shadow, findings, categories, files, parent, unanswered, index)),
         queued AS (
            INSERT INTO drafts (id, tenant, agent_id, token_id, chain, destination, channel, lane, operation, undoes, carried,
                                state, generation, verdict, tier, reasons, action_hash, approvals_needed, shadow, parent,
                                due_at, deadline, expires_at, finished_at, erasure)
            SELECT id, tenant, agent_id, token_id, chain, destination, channel, lane, operation, undoes, carried,
                   state, generation, verdict, tier, reasons, action_hash, approvals_needed, shadow, parent,
                   greatest(publish_at, now()), deadline, least(deadline, CASE WHEN state <= 'held' THEN now() + $1 END),
                   CASE state WHEN 'blocked' THEN now() END,
                   -- To take back an erased draft's post, the gateway reads that once more.
                   CASE WHEN undoes IS NOT NULL THEN (SELECT 'due'::erasure FROM drafts WHERE id = new.undoes AND erasure IS NOT NULL) END
            FROM new),
         kept AS (INSERT INTO revisions SELECT id, 1, action, findings, categories, files, index FROM new),
         remembered AS (
            INSERT INTO requests SELECT key_hash, request_hash, id, CASE WHEN unanswered THEN now() END FROM new
            ON CONFLICT (key_hash) DO UPDATE SET draft_id = excluded.draft_id, unanswered_at = excluded.unanswered_at)
         INSERT INTO events (tenant, kind, actor_id, chain, draft_id, action_hash, detail)
         SELECT tenant, 'draft.received', author, chain, id, NULL, jsonb_build_object('destination', destination) FROM new
         UNION ALL
         SELECT tenant, 'draft.' || state, NULL, chain, id, action_hash,
                jsonb_build_object('tier', tier, 'reasons', reasons, 'generation', generation, 'categories', categories)
         FROM new WHERE state <> 'received'",
    )
    .bind(HOLD)
    .bind(column(batch, |new| new.draft.id))
    .bind(column(&origins, |origin| origin.tenant.as_str()))
    .bind(column(&origins, |origin| origin.agent_id))
    .bind(column(batch, |new| new.draft.author.map(|author| author.id)))
    .bind(column(batch, |new| new.draft.token()))
    .bind(column(&origins, |origin| origin.destination.as_str()))
    .bind(column(&origins, |origin| origin.channel.as_deref()))
    .bind(column(batch, |new| &new.lane))
    .bind(column(&origins, |origin| origin.operation))
    .bind(column(batch, |new| new.draft.undoes))
    .bind(column(&origins, |origin| origin.carried))
    .bind(column(batch, |new| new.publish_at))
    .bind(column(batch, |new| new.expires_at))
    .bind(column(batch, |new| new.key_hash.as_slice()))
    .bind(column(batch, |new| new.request_hash.as_slice()))
    .bind(column(batch, |new| new.action.as_slice()))
    .bind(column(batch, |new| new.state()))
    .bind(column(&verdicts, |verdict| verdict.map_or(0, |verdict| verdict.generation)))
    .bind(column(&verdicts, |verdict| verdict.map(|verdict| verdict.tier.verdict())))
    .bind(column(&verdicts, |verdict| verdict.map(|verdict| verdict.tier)))
    .bind(column(&verdicts, |verdict| verdict.map(reasons)))
    .bind(column(&verdicts, |verdict| verdict.map(|verdict| verdict.action_hash)))
    .bind(column(&verdicts, |verdict| verdict.map_or(0, |verdict| verdict.approvals_needed)))
    .bind(column(&origins, |origin| origin.shadow))
    .bind(column(&verdicts, |verdict| verdict.and_then(|verdict| verdict.findings.as_deref())))
    .bind(column(&verdicts, |verdict| verdict.and_then(|verdict| verdict.categories.as_ref())))
    .bind(column(batch, |new| new.files.as_deref()))
    .bind(column(batch, |new| new.parent))
.bind(column(batch, |new| new.draft.unanswered))
    .bind(column(&verdicts, |verdict| verdict.and_then(|verdict| verdict.index.as_deref())))
    .execute(connection)
    .await?;
    Ok(())
}
