//! An agent that has a Postgres role and nothing else.

use serde_json::json;

use crate::support::gateway::FOLDERS;
use crate::support::{EMAIL, Site, api_key, eventually};

#[tokio::test]
async fn a_bare_role_submits_and_reads_its_own_drafts_and_can_do_nothing_else() {
    let site = Site::new(FOLDERS);
    let (database, gateway, _second) = (site.database(), site.start().await, site.start().await);
    let [role, neighbour] = [(); 2].map(|()| database.bare_role());
    let run = |statement: &str| database.try_sql_as(&role, statement);
    let call = |content: &str, more: &str| {
        format!("SELECT pubgate.submit_draft('notes', '{content}'{more})")
    };
    let outcome = async |id: String| {
        let status = || {
            run(&format!("SELECT state, coalesce(problem, reasons[1]), id = '{id}' FROM pubgate.draft_status('{id}')")).unwrap()
        };
        eventually("the outcome", async || {
            Some(status()).filter(|row| {
                !["received", "cleared", "sending"]
                    .iter()
                    .any(|open| row.starts_with(open))
            })
        })
        .await
    };
    assert!(
        run(&call("{}", ""))
            .unwrap_err()
            .contains("is no agent of pubgate")
    );

    site.reload(&format!(
        "{FOLDERS}\nagents.bot.database_role = '{role}'\nagents.other.database_role = '{neighbour}'"
    ));
    let (key, text) = (api_key(), |text: &str| json!({"text": text}).to_string());
    run(&format!("BEGIN; {}; ROLLBACK", call(&text("nie"), ""))).unwrap();
    let both = run(&format!(
        "BEGIN; {0}; {0}; COMMIT",
        call(&text("Hallo"), "")
    ))
    .unwrap();
    let (first, repeat) = both.split_once('\n').unwrap();
    assert_eq!(
        [outcome(first.into()).await, outcome(repeat.into()).await],
        ["verified||t", "verified||f"]
    );
    assert_eq!(
        outcome(run(&call(&text(EMAIL), ", idempotency_key => 'k'")).unwrap()).await,
        "held|personal_data|t"
    );
    assert!(
        outcome(run(&call("{}", ", idempotency_key => 'k'")).unwrap())
            .await
            .starts_with("refused|idempotency_key_reused")
    );
    assert!(
        outcome(run(&call("{}", r#", more => '{"tier": "R2"}'"#)).unwrap())
            .await
            .starts_with("refused|unknown_field")
    );
    assert_eq!(
        outcome(run(&call(&text(&key), "")).unwrap()).await,
        "blocked|secret|t"
    );
    assert_eq!(run("BEGIN; SELECT state FROM pubgate.draft_status(pubgate.submit_draft('notes', '{}')); ROLLBACK").unwrap(), "received");
    assert_eq!(site.files_in("notes"), 1);
    assert!(!database.contains(&key) && !database.contains(EMAIL));

    let of_first = format!("SELECT count(*) FROM pubgate.draft_status('{first}')");
    assert_eq!(database.try_sql_as(&neighbour, &of_first).unwrap(), "0");
    assert_eq!(database.sql(&format!("SET ROLE {role}; {of_first}")), "1");
    assert!(
        database
            .try_sql_as(&neighbour, "SELECT pubgate.submit_draft('website', '{}')")
            .unwrap_err()
            .contains("no such destination")
    );
    assert!(
        database
            .try_sql_as(&neighbour, &format!("SET ROLE {role}; {of_first}"))
            .unwrap_err()
            .contains("permission denied")
    );
    let reachable = format!(
        "SELECT relname FROM pg_class WHERE relnamespace = 'pubgate'::regnamespace AND relkind IN ('r', 'v')
         AND has_table_privilege('{role}', oid, 'SELECT, INSERT, UPDATE, DELETE, TRUNCATE, TRIGGER')"
    );
    assert_eq!(database.sql(&reachable), "");

    site.run(&["revoke", "--agent", "bot"]);
    let _restarted = gateway.crash_and_restart().await;
    assert!(run(&call("{}", "")).unwrap_err().contains("revoked"));
    site.run(&["token", "database-role", "--agent", "bot"]);
    assert_eq!(
        outcome(run(&call(&text("Wieder da"), "")).unwrap()).await,
        "verified||t"
    );
}

#[tokio::test]
async fn drafts_over_budget_wait_in_the_inbox_and_then_the_caller_is_refused() {
    let site = Site::new(FOLDERS);
    let role = site.database().bare_role();
    let site = site.with_config(&format!(
        "{FOLDERS}\nagents.bot.database_role = '{role}'\nagents.bot.budget.drafts_per_hour = 2"
    ));
    let (_gateway, database) = (site.start().await, site.database());
    let submit = |n: i32| {
        database.try_sql_as(
            &role,
            &format!("SELECT pubgate.submit_draft('notes', jsonb_build_object('n', {n}))"),
        )
    };
    let delivered = async |count| {
        eventually("the deliveries", async || {
            (database.sql("SELECT count(*) FROM drafts WHERE state = 'verified'") == count)
                .then_some(())
        })
        .await
    };
    assert!(submit(1).is_ok() && submit(2).is_ok());
    delivered("2").await;
    assert!(submit(3).is_ok() && submit(4).is_ok() && submit(5).unwrap_err().contains("too many"));
    database.sql("DELETE FROM usage; UPDATE inbox SET due_at = now()");
    eventually("room", async || {
        (database.sql(
            "UPDATE inbox SET due_at = now(); SELECT count(*) FROM inbox WHERE request IS NOT NULL",
        ) == "0")
            .then_some(())
    })
    .await;
    delivered("4").await;
}
