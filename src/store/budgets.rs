//! Budgets. Each is locked while it is read and charged, so it holds across nodes.

use std::collections::BTreeMap;
use std::ops::{Index, IndexMut};
use std::time::Duration;

use sqlx::error::BoxDynError;
use sqlx::postgres::PgArguments;
use sqlx::{Arguments, PgConnection, PgExecutor};
use strum::{EnumCount, VariantArray};
use uuid::Uuid;

use super::{Result, Store, column};
use crate::draft::{AgentId, TokenId};

/// A guess, since nobody knows when a reviewer will make room.
const WAIT_FOR_REVIEW: Duration = Duration::from_secs(60);

#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::Display, EnumCount, VariantArray)]
#[strum(serialize_all = "snake_case")]
pub enum Measure {
    Drafts,
    Bytes,
    DryRuns,
    Tokens,
    /// Drafts that wait for a verdict or a person. Unlike the others, this is a level and no rate.
    Held,
}

/// One value for each [`Measure`].
#[derive(Debug, Clone, Copy, Default)]
pub struct Amounts<T = i64>([T; Measure::COUNT]);

impl<T> Index<Measure> for Amounts<T> {
    type Output = T;

    fn index(&self, measure: Measure) -> &T {
        &self.0[measure as usize]
    }
}

impl<T> IndexMut<Measure> for Amounts<T> {
    fn index_mut(&mut self, measure: Measure) -> &mut T {
        &mut self.0[measure as usize]
    }
}

impl Amounts {
    pub fn one(measure: Measure) -> Self {
        let mut amounts = Self::default();
        amounts[measure] = 1;
        amounts
    }

    pub fn of_draft(bytes: usize, waits: bool) -> Self {
        let mut amounts = Self::one(Measure::Drafts);
        amounts[Measure::Bytes] = bytes.try_into().unwrap_or(i64::MAX);
        amounts[Measure::Held] = waits.into();
        amounts
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Payer {
    Agent,
    /// A delegated token. Its budget is for its whole life, and the others' for the last hour.
    Run,
    Destination,
}

#[derive(Clone)]
pub struct Account {
    id: Uuid,
    destination: Option<String>,
    pub payer: Payer,
    pub limits: Amounts<Option<i64>>,
}

impl Account {
    pub fn of_agent(agent: AgentId) -> Self {
        Self {
            id: agent.0,
            destination: None,
            payer: Payer::Agent,
            limits: Amounts::default(),
        }
    }

    pub fn of_run(token: TokenId) -> Self {
        Self {
            id: token.0,
            destination: None,
            payer: Payer::Run,
            limits: Amounts::default(),
        }
    }

    pub fn of_destination(name: &str) -> Self {
        let id =
            Uuid::from_slice(&blake3::hash(name.as_bytes()).as_bytes()[..16]).expect("16 bytes");
        Self {
            id,
            destination: Some(name.to_owned()),
            payer: Payer::Destination,
            limits: Amounts::default(),
        }
    }

    fn lock(&self) -> i64 {
        self.id.as_u64_pair().1.cast_signed()
    }

    pub fn limit(mut self, measure: Measure, limit: Option<impl TryInto<i64>>) -> Self {
        self.limits[measure] = limit.map(|limit| limit.try_into().unwrap_or(i64::MAX));
        self
    }
}

#[derive(Debug, Clone, Copy)]
pub struct Overdrawn {
    pub payer: Payer,
    pub measure: Measure,
    pub retry_after: Duration,
}

impl Overdrawn {
    pub fn advice(&self) -> String {
        match self.measure {
            Measure::Held => "Try again once a person has decided some.".to_owned(),
            _ if self.payer == Payer::Run => "It does not renew while this token lasts.".to_owned(),
            _ => format!("Try again in {} seconds.", self.retry_after.as_secs()),
        }
    }
}

struct Balance {
    used: Amounts,
    added: Amounts,
    /// Until the oldest minute that counts is an hour old, or the run ends.
    until_room: Duration,
}

/// What a batch would cost each account, for `charge_if_routine`. They are in the order of their locks.
#[derive(Default)]
pub(super) struct Bill<'a>(BTreeMap<Uuid, (&'a Account, Amounts)>);

impl<'a> Bill<'a> {
    /// False if that function cannot check it: how many drafts wait takes the [`Ledger`] to count.
    pub fn add(&mut self, accounts: &'a [Account], cost: Amounts) -> bool {
        for account in accounts {
            let (_, total) = self
                .0
                .entry(account.id)
                .or_insert((account, Amounts::default()));
            total[Measure::Drafts] += cost[Measure::Drafts];
            total[Measure::Bytes] += cost[Measure::Bytes];
        }
        cost[Measure::Held] == 0
            || accounts
                .iter()
                .all(|account| account.limits[Measure::Held].is_none())
    }

    /// Its arguments after the first.
    pub fn bind(&self, arguments: &mut PgArguments) -> std::result::Result<(), BoxDynError> {
        let lines = Vec::from_iter(self.0.values());
        arguments.add(column(&lines, |(account, _)| account.lock()))?;
        arguments.add(column(&lines, |(account, _)| account.id))?;
        arguments.add(column(&lines, |(account, _)| account.payer == Payer::Run))?;
        for measure in [Measure::Drafts, Measure::Bytes] {
            arguments.add(column(&lines, |(_, total)| total[measure]))?;
        }
        for measure in [Measure::Drafts, Measure::Bytes] {
            arguments.add(column(&lines, |(account, _)| account.limits[measure]))?;
        }
        Ok(())
    }
}

pub(super) struct Ledger(BTreeMap<Uuid, Balance>);

impl Ledger {
    /// Also waits for a stop or revocation that is under way, and holds the next back until the commit.
    pub async fn open<'a>(
        connection: &mut PgConnection,
        accounts: impl IntoIterator<Item = &'a Account>,
    ) -> Result<Self> {
        let accounts: BTreeMap<_, _> = accounts
            .into_iter()
            .map(|account| (account.id, account))
            .collect();
        let accounts: Vec<_> = accounts.into_values().collect();
        sqlx::query("SELECT pg_advisory_xact_lock(key), EXISTS (SELECT FROM switches) FROM unnest($1::bigint[]) key")
            .bind(column(&accounts, |account| account.lock()))
            .execute(&mut *connection)
            .await?;
        Self::read(connection, &accounts).await
    }

    async fn read(executor: impl PgExecutor<'_>, accounts: &[&Account]) -> Result<Self> {
        let rows: Vec<(Uuid, [i64; Measure::COUNT], i32)> = sqlx::query_as(
            "SELECT a.id, ARRAY[drafts, bytes, dry_runs, tokens, CASE WHEN NOT counts_held THEN 0 ELSE (
                        SELECT count(*) FROM drafts
                        WHERE state <= 'held' AND (agent_id = a.id OR a.id = ANY(chain) OR destination = a.name)) END],
                    ceil(extract(epoch FROM CASE WHEN is_run THEN (SELECT expires_at FROM tokens WHERE id = a.id)
                                                 ELSE coalesce(oldest, now()) + interval '1 hour' END - now()))::int
             FROM unnest($1::uuid[], $2::text[], $3::bool[], $4::bool[]) a (id, name, is_run, counts_held), LATERAL (
                SELECT coalesce(sum(drafts), 0)::bigint AS drafts, coalesce(sum(bytes), 0)::bigint AS bytes,
                       coalesce(sum(dry_runs), 0)::bigint AS dry_runs, coalesce(sum(tokens), 0)::bigint AS tokens, min(minute) AS oldest
                FROM usage_of(a.id, is_run)) used",
        )
        .bind(column(accounts, |account| account.id))
        .bind(column(accounts, |account| account.destination.as_deref()))
        .bind(column(accounts, |account| account.payer == Payer::Run))
        .bind(column(accounts, |account| account.limits[Measure::Held].is_some()))
        .fetch_all(executor)
        .await?;
        let balance = |(id, used, seconds): (_, _, i32)| {
            (
                id,
                Balance {
                    used: Amounts(used),
                    added: Amounts::default(),
                    until_room: Duration::from_secs(seconds.max(1).unsigned_abs().into()),
                },
            )
        };
        Ok(Self(rows.into_iter().map(balance).collect()))
    }

    pub fn charge(
        &mut self,
        accounts: &[Account],
        mut cost: Amounts,
    ) -> std::result::Result<(), Overdrawn> {
        let overdrawn = Measure::VARIANTS
            .iter()
            .filter(|&&measure| cost[measure] > 0)
            .find_map(|&measure| {
                accounts.iter().find_map(|account| {
                    let Balance {
                        used,
                        added,
                        until_room,
                    } = &self.0[&account.id];
                    let retry_after = if measure == Measure::Held {
                        WAIT_FOR_REVIEW
                    } else {
                        *until_room
                    };
                    (used[measure] + added[measure] + cost[measure] > account.limits[measure]?)
                        .then_some(Overdrawn {
                            payer: account.payer,
                            measure,
                            retry_after,
                        })
                })
            });
        match overdrawn {
            // This refusal gives the verdict away, so it costs what a dry run would.
            Some(overdrawn) if overdrawn.measure == Measure::Held => {
                self.charge(accounts, Amounts::one(Measure::DryRuns))?;
                cost = Amounts::default();
            }
            Some(_) => cost = Amounts::default(),
            None => {}
        }
        for account in accounts {
            let balance = self
                .0
                .get_mut(&account.id)
                .expect("the ledger was opened with this account");
            Measure::VARIANTS
                .iter()
                .for_each(|&measure| balance.added[measure] += cost[measure]);
        }
        overdrawn.map_or(Ok(()), Err)
    }

    pub async fn write(self, connection: &mut PgConnection) -> Result<()> {
        let charged: Vec<_> = self
            .0
            .into_iter()
            .filter(|(_, balance)| balance.added.0.iter().any(|&amount| amount > 0))
            .collect();
        if charged.is_empty() {
            return Ok(());
        }
        let added = |measure| column(&charged, |(_, balance)| balance.added[measure]);
        sqlx::query(
            "INSERT INTO usage (minute, account, drafts, bytes, dry_runs, tokens)
             SELECT date_trunc('minute', now()), * FROM unnest($1::uuid[], $2::bigint[], $3::bigint[], $4::bigint[], $5::bigint[])
             ON CONFLICT (account, minute) DO UPDATE SET drafts = usage.drafts + excluded.drafts, bytes = usage.bytes + excluded.bytes,
                dry_runs = usage.dry_runs + excluded.dry_runs, tokens = usage.tokens + excluded.tokens",
        )
        .bind(column(&charged, |(id, _)| *id))
        .bind(added(Measure::Drafts))
        .bind(added(Measure::Bytes))
        .bind(added(Measure::DryRuns))
        .bind(added(Measure::Tokens))
        .execute(connection)
        .await?;
        Ok(())
    }
}

impl Store {
    /// For what stores no draft.
    pub async fn charge(&self, accounts: &[Account], cost: Amounts) -> Result<Option<Overdrawn>> {
        let mut transaction = self.pool.begin().await?;
        let mut ledger = Ledger::open(&mut transaction, accounts).await?;
        let overdrawn = ledger.charge(accounts, cost).err();
        ledger.write(&mut transaction).await?;
        transaction.commit().await?;
        Ok(overdrawn)
    }

    /// What is left of each account's limits.
    pub async fn left_of(&self, accounts: &[Account]) -> Result<Vec<Amounts<Option<i64>>>> {
        let Ledger(balances) =
            Ledger::read(&self.pool, &column(accounts, |account| account)).await?;
        let left = |account: &Account| {
            let used = balances[&account.id].used;
            Amounts(std::array::from_fn(|index| {
                Some((account.limits.0[index]? - used.0[index]).max(0))
            }))
        };
        Ok(accounts.iter().map(left).collect())
    }

    /// Whether the agent has had more than `limit` drafts blocked within the hour and since it was resumed.
    pub async fn blocked_more_than(&self, agent: AgentId, limit: u32) -> Result<bool> {
        let exceeded = sqlx::query_scalar(
            "SELECT EXISTS (
                SELECT FROM drafts WHERE state = 'blocked' AND agent_id = $1 AND token_id IS NOT NULL
                   AND finished_at > (SELECT greatest(resumed_at, now() - interval '1 hour') FROM agents WHERE id = $1)
                OFFSET $2)",
        );
        Ok(exceeded
            .bind(agent)
            .bind(i64::from(limit))
            .fetch_one(&self.pool)
            .await?)
    }
}
