//! The one statement that writes new drafts: their rows, their events and, for those that leave at once, their first attempts.

use chrono::{DateTime, Utc};
use sqlx::error::BoxDynError;
use sqlx::postgres::PgArguments;
use sqlx::{Arguments, PgConnection};

use super::budgets::Bill;
use super::principals::is_valid;
use super::sending::may_leave;
use super::verdicts::{HOLD, joined};
use super::{Admission, LEASE, Result, SealedDraft, column};
use crate::draft::DraftId;

#[derive(Default, sqlx::FromRow)]
pub(super) struct Inserted {
    at: DateTime<Utc>,
    may_wait: bool,
    leaving: Vec<DraftId>,
}

impl Inserted {
    pub fn admission_of(&self, new: &SealedDraft) -> Admission {
        Admission::Stored {
            at: self.at,
            may_wait: self.may_wait,
            has_left: self.leaving.contains(&new.draft.id),
        }
    }
}

/// Without a `bill`, the caller has checked the batch. With one, this does so and charges it, or writes nothing.
pub(super) async fn insert(
    connection: &mut PgConnection,
    batch: &[&SealedDraft],
    bill: Option<&Bill<'_>>,
) -> Result<Option<Inserted>> {
    let mut arguments = PgArguments::default();
    bind_drafts(&mut arguments, batch)
        .and_then(|()| bind_checks(&mut arguments, batch, bill))
        .map_err(sqlx::Error::Encode)?;
    let insert = sqlx::query_as_with(concat!(
        "WITH admitted AS MATERIALIZED (
            SELECT WHERE CASE
                WHEN $35 THEN true
                WHEN (SELECT count(*) FROM tokens WHERE id = ANY ($36::uuid[]) AND ", is_valid!(), ") = cardinality($36)
                    AND NOT EXISTS (SELECT FROM rejections WHERE agent_id = ANY ($37))
                    AND (SELECT generation FROM installation) = ALL ($38)
                THEN charge_if_routine($16, $39, $40, $41, $42, $43, $44, $45) END),
         new AS (
            SELECT d.*, string_to_array(coalesce(joined_reasons, ''), ',')::reason[] AS reasons, (SELECT chain FROM tokens WHERE id = token_id) AS chain,
                is_offered AND due_at <= now() AND NOT EXISTS (SELECT FROM paused_lanes WHERE lane = d.lane AND until > now())
                    AND (", may_leave!(), ") IS TRUE AS leaves
            FROM (SELECT *, greatest(publish_at, now()) AS due_at, '{}'::operation[] AS implied,
                      least(deadline, CASE WHEN state <= 'held' THEN now() + $2 END) AS expires_at
                  -- In FROM, each of these would fill a table of its own first.
                  FROM (SELECT
                      unnest($4::uuid[]) AS id, unnest($5::text[]) AS tenant, unnest($6::uuid[]) AS agent_id, unnest($7::uuid[]) AS author,
                      unnest($8::uuid[]) AS token_id, unnest($9::text[]) AS destination, unnest($10::text[]) AS channel, unnest($11::text[]) AS lane,
                      unnest($12::operation[]) AS operation, unnest($13::uuid[]) AS undoes, unnest($14::reason[]) AS carried, unnest($15::timestamptz[]) AS publish_at,
                      unnest($16::bytea[]) AS key_hash, unnest($17::timestamptz[]) AS deadline, unnest($18::bytea[]) AS request_hash, unnest($19::bytea[]) AS action,
                      unnest($20::state[]) AS state, unnest($21::int[]) AS generation, unnest($22::verdict[]) AS verdict, unnest($23::tier[]) AS tier,
                      unnest($24::text[]) AS joined_reasons, unnest($25::bytea[]) AS action_hash, unnest($26::smallint[]) AS approvals_needed, unnest($27::bool[]) AS shadow,
                      unnest($28::bytea[]) AS findings, unnest($29::jsonb[]) AS categories, unnest($30::bytea[]) AS files, unnest($31::uuid[]) AS parent,
                      unnest($32::bool[]) AS unanswered, unnest($33::bytea[]) AS index, unnest($34::bool[]) AS is_offered) given) d
            WHERE EXISTS (TABLE admitted)),
         queued AS (
            INSERT INTO drafts (id, tenant, agent_id, token_id, chain, destination, channel, lane, operation, undoes, carried,
                generation, verdict, tier, reasons, action_hash, approvals_needed, shadow, parent, due_at, deadline, expires_at,
                is_large, state, attempts, check_at, finished_at, erasure)
            SELECT id, tenant, agent_id, token_id, chain, destination, channel, lane, operation, undoes, carried,
                generation, verdict, tier, reasons, action_hash, approvals_needed, shadow, parent, due_at, deadline, expires_at,
                is_large(action, files), CASE WHEN leaves THEN 'sending' ELSE state END, leaves::int, CASE WHEN leaves THEN now() + $3 END, CASE state WHEN 'blocked' THEN now() END,
                -- To take back an erased draft's post, the gateway reads that once more.
                CASE WHEN undoes IS NOT NULL THEN (SELECT 'due'::erasure FROM drafts WHERE id = new.undoes AND erasure IS NOT NULL) END
            FROM new),
         kept AS (INSERT INTO revisions SELECT id, 1, action, findings, categories, files, index FROM new),
         remembered AS (
            INSERT INTO requests SELECT key_hash, request_hash, id, CASE WHEN unanswered THEN now() END FROM new
            ON CONFLICT (key_hash) DO UPDATE SET draft_id = excluded.draft_id, unanswered_at = excluded.unanswered_at),
         begun AS (INSERT INTO attempts (draft_id, number) SELECT id, 1 FROM new WHERE leaves RETURNING draft_id),
         logged AS (
            INSERT INTO events (tenant, kind, actor_id, chain, draft_id, action_hash, detail)
            SELECT tenant, 'draft.received', author, chain, id, NULL, jsonb_build_object('destination', destination) FROM new
            UNION ALL
            SELECT tenant, 'draft.' || state, NULL, chain, id, action_hash,
                jsonb_build_object('tier', tier, 'reasons', reasons, 'generation', generation, 'categories', categories)
            FROM new WHERE state <> 'received'
            UNION ALL
            SELECT tenant, 'draft.sending', NULL, chain, id, action_hash, NULL FROM new WHERE leaves)
         SELECT now() AS at, ARRAY(TABLE begun) AS leaving,
            EXISTS (SELECT FROM switches) OR EXISTS (SELECT FROM paused_lanes WHERE until > now()) AS may_wait
         FROM admitted"), arguments);
    Ok(insert.fetch_optional(connection).await?)
}

/// `$1` to `$34`.
#[rustfmt::skip]
fn bind_drafts(arguments: &mut PgArguments, batch: &[&SealedDraft]) -> std::result::Result<(), BoxDynError> {
    let origins = column(batch, |new| &new.draft.origin);
    let verdicts = column(batch, |new| new.verdict.as_ref());
    // During a reload there can be two, and the other's drafts then take the queue.
    let sender = batch.iter().find_map(|new| new.sender);

    arguments.add(sender)?;
    arguments.add(HOLD)?;
    arguments.add(LEASE)?;
    arguments.add(column(batch, |new| new.draft.id))?;
    arguments.add(column(&origins, |origin| origin.tenant.as_str()))?;
    arguments.add(column(&origins, |origin| origin.agent_id))?;
    arguments.add(column(batch, |new| new.draft.author.map(|author| author.id)))?;
    arguments.add(column(batch, |new| new.draft.token()))?;
    arguments.add(column(&origins, |origin| origin.destination.as_str()))?;
    arguments.add(column(&origins, |origin| origin.channel.as_deref()))?;
    arguments.add(column(batch, |new| &new.lane))?;
    arguments.add(column(&origins, |origin| origin.operation))?;
    arguments.add(column(batch, |new| new.draft.undoes))?;
    arguments.add(column(&origins, |origin| origin.carried))?;
    arguments.add(column(batch, |new| new.publish_at))?;
    arguments.add(column(batch, |new| new.key_hash.as_slice()))?;
    arguments.add(column(batch, |new| new.expires_at))?;
    arguments.add(column(batch, |new| new.request_hash.as_slice()))?;
    arguments.add(column(batch, |new| new.action.as_slice()))?;
    arguments.add(column(batch, |new| new.state()))?;
    arguments.add(column(&verdicts, |verdict| verdict.map_or(0, |verdict| verdict.generation)))?;
    arguments.add(column(&verdicts, |verdict| verdict.map(|verdict| verdict.tier.verdict())))?;
    arguments.add(column(&verdicts, |verdict| verdict.map(|verdict| verdict.tier)))?;
    arguments.add(column(&verdicts, |verdict| verdict.map(|verdict| joined(&verdict.reasons))))?;
    arguments.add(column(&verdicts, |verdict| verdict.map(|verdict| verdict.action_hash)))?;
    arguments.add(column(&verdicts, |verdict| verdict.map_or(0, |verdict| verdict.approvals_needed)))?;
    arguments.add(column(&origins, |origin| origin.shadow))?;
    arguments.add(column(&verdicts, |verdict| verdict.and_then(|verdict| verdict.findings.as_deref())))?;
    arguments.add(column(&verdicts, |verdict| verdict.and_then(|verdict| verdict.categories.as_ref())))?;
    arguments.add(column(batch, |new| new.files.as_deref()))?;
    arguments.add(column(batch, |new| new.parent))?;
    arguments.add(column(batch, |new| new.draft.unanswered))?;
    arguments.add(column(&verdicts, |verdict| verdict.and_then(|verdict| verdict.index.as_deref())))?;
    arguments.add(column(batch, |new| new.sender.is_some() && new.sender == sender))
}

/// `$35` to `$45`.
fn bind_checks(
    arguments: &mut PgArguments,
    batch: &[&SealedDraft],
    bill: Option<&Bill<'_>>,
) -> std::result::Result<(), BoxDynError> {
    let drafts = || batch.iter().map(|new| &new.draft);
    arguments.add(bill.is_none())?;
    arguments.add(distinct(
        drafts().filter_map(|draft| Some(draft.author?.token)),
    ))?;
    arguments.add(distinct(
        drafts()
            .filter(|draft| draft.assumes_no_rejections)
            .map(|draft| draft.origin.agent_id),
    ))?;
    arguments.add(distinct(
        batch
            .iter()
            .filter_map(|new| Some(new.verdict.as_ref()?.generation)),
    ))?;
    bill.unwrap_or(&Bill::default()).bind(arguments)
}

fn distinct<T: Eq + std::hash::Hash>(values: impl Iterator<Item = T>) -> Vec<T> {
    Vec::from_iter(values.collect::<rustc_hash::FxHashSet<_>>())
}
