//! Copying all tables out of one database and into another, in Postgres's binary COPY format.
//! That needs none of its programs, and is the same in every major version from 14 on.

use std::collections::BTreeMap;
use std::io::{Read, Write};

use anyhow::Context;
use futures_util::TryStreamExt;
use sqlx::{AssertSqlSafe, PgConnection};

/// Each after those that it refers to.
pub(super) async fn names(connection: &mut PgConnection) -> sqlx::Result<Vec<String>> {
    sqlx::query_scalar(
        "WITH RECURSIVE ranked (id, depth) AS (
            SELECT oid, 0 FROM pg_class WHERE relnamespace = 'pubgate'::regnamespace AND relkind = 'r' AND relname <> '_sqlx_migrations'
            UNION SELECT conrelid, depth + 1 FROM pg_constraint JOIN ranked ON confrelid = id WHERE conrelid <> confrelid)
         SELECT id::regclass::text FROM ranked GROUP BY id ORDER BY max(depth), 1",
    )
    .fetch_all(connection)
    .await
}

pub(super) async fn copy_out(
    connection: &mut PgConnection,
    table: &str,
    output: &mut impl Write,
) -> anyhow::Result<()> {
    let mut rows = connection
        .copy_out_raw(&format!("COPY {table} TO STDOUT (FORMAT binary)"))
        .await?;
    while let Some(row) = rows.try_next().await? {
        output.write_all(&row)?;
    }
    Ok(())
}

/// `table` is one of [`names`].
pub(super) async fn copy_in(
    connection: &mut PgConnection,
    table: &str,
    input: &mut impl Read,
) -> anyhow::Result<()> {
    let mut copy = connection
        .copy_in_raw(&format!("COPY {table} FROM STDIN (FORMAT binary)"))
        .await?;
    let mut chunk = vec![0; 1 << 20];
    while let length @ 1.. = input.read(&mut chunk)? {
        copy.send(&chunk[..length]).await?;
    }
    copy.finish()
        .await
        .map(drop)
        .with_context(|| format!("cannot fill the table {table}"))
}

/// The last value of each sequence that has given one.
pub(super) async fn sequences(
    connection: &mut PgConnection,
) -> sqlx::Result<BTreeMap<String, i64>> {
    let used = sqlx::query_as(
        "SELECT sequencename::text, last_value FROM pg_sequences WHERE schemaname = 'pubgate' AND last_value IS NOT NULL",
    );
    Ok(used.fetch_all(connection).await?.into_iter().collect())
}

pub(super) async fn set_sequences(
    connection: &mut PgConnection,
    values: &BTreeMap<String, i64>,
) -> sqlx::Result<()> {
    let set = sqlx::query(
        "SELECT setval(format('pubgate.%I', name), value) FROM unnest($1::text[], $2::bigint[]) last (name, value)",
    );
    set.bind(Vec::from_iter(values.keys()))
        .bind(Vec::from_iter(values.values()))
        .execute(connection)
        .await
        .map(drop)
}

/// So that the planner knows the tables before the first query.
pub(super) async fn analyse(connection: &mut PgConnection) -> sqlx::Result<()> {
    let tables = names(connection).await?.join(", ");
    sqlx::raw_sql(AssertSqlSafe(format!("ANALYZE {tables}")))
        .execute(connection)
        .await
        .map(drop)
}
