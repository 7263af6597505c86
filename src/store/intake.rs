//! Deciding which new drafts are stored, many in one commit.
//!
//! Each budget that they count against is locked for that commit, so repeats are recognised and
//! budgets hold across nodes. A batch in which nothing is out of the ordinary takes one statement.

use std::collections::HashSet;

use chrono::{DateTime, Utc};
use serde_json::json;
use sqlx::{Connection, PgConnection};
use url::Url;

use super::budgets::{Bill, Ledger};
use super::events::NewEvent;
use super::insertion::{Inserted, insert};
use super::requests::earlier_requests;
use super::verdicts::SealedJudgement;
use super::{
    Account, Actor, Amounts, Overdrawn, PolicyId, RequestKey, Result, Sealed, Store, column, inbox,
};
use crate::draft::{Action, AgentId, DraftId, Lane, State, Submission, TokenId};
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
    /// Whether it was compared with no rejected drafts, since its agent was thought to have none.
    pub assumes_no_rejections: bool,
}

impl NewDraft {
    /// With no author, callback or budget.
    pub fn new(origin: Origin, submission: &Submission) -> Self {
        Self {
            id: DraftId::generate(),
            origin,
            author: None,
            undoes: None,
            callback: None,
            accounts: Vec::new(),
            bytes: submission.bytes,
            idempotency_key: None,
            request: submission.request_hash(),
            is_letter: false,
            unanswered: false,
            assumes_no_rejections: false,
        }
    }

    /// The agent's token that it rests on.
    pub(super) fn token(&self) -> Option<TokenId> {
        self.author
            .filter(|_| !self.origin.by_person)
            .map(|author| author.token)
    }
}

/// A draft that is ready to be written. Encrypting before it joins a batch keeps the batch short.
pub struct SealedDraft {
    pub(super) draft: NewDraft,
    pub lane: Lane,
    pub(super) key_hash: [u8; 32],
    pub(super) request_hash: [u8; 32],
    pub(super) action: Vec<u8>,
    pub(super) files: Option<Vec<u8>>,
    pub(super) parent: Option<DraftId>,
    pub(super) publish_at: Option<DateTime<Utc>>,
    pub(super) expires_at: Option<DateTime<Utc>>,
    pub(super) verdict: Option<SealedJudgement>,
    /// Set if a node with this policy would send it at once, should it pass the last check.
    pub sender: Option<PolicyId>,
}

impl SealedDraft {
    /// `None` if it has an idempotency key.
    pub fn keyless_request(&self) -> Option<RequestKey> {
        (self.key_hash == self.request_hash).then_some(self.key_hash)
    }

    fn cost(&self) -> Amounts {
        Amounts::of_draft(
            self.draft.bytes,
            matches!(self.state(), State::Received | State::Held),
        )
    }

    pub(super) fn state(&self) -> State {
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
        /// Whether its first attempt has begun in the same commit. Its sender must now make it.
        has_left: bool,
    },
    /// It repeats this earlier request.
    Joined(DraftId),
    /// Its idempotency key was used for another request.
    KeyReused,
    OverBudget(Overdrawn),
    TokenRevoked,
    /// Its verdict is from rules that are no longer in force.
    Outdated,
    /// Its agent has had a draft rejected after all.
    HasRejections,
}

#[derive(sqlx::FromRow)]
struct Conditions {
    valid_tokens: Vec<TokenId>,
    with_rejections: Vec<AgentId>,
    generation: i32,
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
            sender: None,
            draft,
        }
    }

    /// In a commit of its own.
    pub async fn admit_one(&self, new: SealedDraft) -> Result<Admission> {
        Ok(self
            .admit(&mut *self.pool.acquire().await?, &[&new])
            .await?[0])
    }

    pub async fn admit(
        &self,
        connection: &mut PgConnection,
        batch: &[&SealedDraft],
    ) -> Result<Vec<Admission>> {
        if let Some(bill) = bill_if_ordinary(batch)
            && let Some(inserted) = insert(connection, batch, Some(&bill)).await?
        {
            return Ok(column(batch, |new| inserted.admission_of(new)));
        }
        let mut transaction = connection.begin().await?;
        let admissions = self.admit_one_by_one(&mut transaction, batch).await?;
        transaction.commit().await?;
        Ok(admissions)
    }

    async fn admit_one_by_one(
        &self,
        transaction: &mut PgConnection,
        batch: &[&SealedDraft],
    ) -> Result<Vec<Admission>> {
        let mut ledger = Ledger::open(
            transaction,
            batch.iter().flat_map(|new| &new.draft.accounts),
        )
        .await?;
        let conditions = conditions(transaction, batch).await?;
        let mut earlier =
            earlier_requests(transaction, column(batch, |new| new.key_hash.as_slice())).await?;
        let letters: Vec<_> = batch
            .iter()
            .filter(|new| new.draft.is_letter)
            .map(|new| new.draft.id)
            .collect();
        let taken = inbox::taken(transaction, &letters).await?;

        // `None` stores it.
        let obstacles = column(batch, |new| match earlier.get(&new.key_hash) {
            _ if new
                .draft
                .author
                .is_some_and(|author| !conditions.valid_tokens.contains(&author.token)) =>
            {
                Some(Admission::TokenRevoked)
            }
            _ if taken.contains_key(&new.draft.id) => Some(Admission::Joined(taken[&new.draft.id])),
            Some((request, id)) if *request == new.request_hash => Some(Admission::Joined(*id)),
            Some(_) => Some(Admission::KeyReused),
            None if new.draft.assumes_no_rejections
                && conditions
                    .with_rejections
                    .contains(&new.draft.origin.agent_id) =>
            {
                Some(Admission::HasRejections)
            }
            None if new
                .verdict
                .as_ref()
                .is_some_and(|verdict| verdict.generation != conditions.generation) =>
            {
                Some(Admission::Outdated)
            }
            None => {
                let overdrawn = ledger.charge(&new.draft.accounts, new.cost()).err();
                if overdrawn.is_none() {
                    earlier.insert(new.key_hash, (new.request_hash, new.draft.id));
                }
                overdrawn.map(Admission::OverBudget)
            }
        });
        let outcomes = || batch.iter().zip(&obstacles);
        let stored: Vec<_> = outcomes()
            .filter(|(_, obstacle)| obstacle.is_none())
            .map(|(new, _)| *new)
            .collect();
        let inserted = if stored.is_empty() {
            Inserted::default()
        } else {
            insert(transaction, &stored, None)
                .await?
                .unwrap_or_default()
        };
        ledger.write(transaction).await?;

        let mut settled = Vec::new();
        for (SealedDraft { draft, .. }, obstacle) in outcomes() {
            let id = match obstacle {
                None => draft.id,
                Some(Admission::Joined(id)) if !taken.contains_key(&draft.id) => *id,
                Some(_) => continue,
            };
            if let Some(url) = &draft.callback {
                self.add_callback(transaction, id, url).await?;
            }
            if draft.is_letter {
                settled.push((draft.id, id));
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
        inbox::settle(transaction, &settled).await?;
        Ok(outcomes()
            .map(|(new, obstacle)| obstacle.unwrap_or_else(|| inserted.admission_of(new)))
            .collect())
    }
}

/// `None` if it is plain from here that the batch has to be looked at draft by draft.
fn bill_if_ordinary<'a>(batch: &[&'a SealedDraft]) -> Option<Bill<'a>> {
    let (mut bill, mut keys) = (Bill::default(), HashSet::with_capacity(batch.len()));
    let is_ordinary = |new: &&'a SealedDraft| {
        let NewDraft {
            callback,
            is_letter,
            accounts,
            ..
        } = &new.draft;
        callback.is_none()
            && !is_letter
            && keys.insert(&new.key_hash)
            && bill.add(accounts, new.cost())
    };
    batch.iter().all(is_ordinary).then_some(bill)
}

async fn conditions(connection: &mut PgConnection, batch: &[&SealedDraft]) -> Result<Conditions> {
    let conditions = sqlx::query_as(concat!(
        "SELECT ARRAY(SELECT id FROM tokens WHERE id = ANY($1) AND ", super::principals::is_valid!(), ") AS valid_tokens,
                ARRAY(SELECT DISTINCT agent_id FROM rejections WHERE agent_id = ANY($2)) AS with_rejections, generation
         FROM installation"
    ));
    Ok(conditions
        .bind(column(batch, |new| {
            new.draft.author.map(|author| author.token)
        }))
        .bind(column(batch, |new| new.draft.origin.agent_id))
        .fetch_one(connection)
        .await?)
}
