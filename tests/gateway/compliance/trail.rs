//! The audit trail, against a database superuser.

use std::io::{BufRead, BufReader, Write};
use std::process::{Command, Stdio};

use serde_json::json;

use super::{found, report};
use crate::support::gateway::FOLDERS;
use crate::support::{EMAIL, Site, eventually, random_text};

const PAST_THE_TRIGGERS: &str = "SET session_replication_role = replica;";

/// With the gateway stopped, and a seal after each of three drafts.
async fn sealed_site() -> Site {
    let gateway = Site::new(FOLDERS).start().await;
    let (site, agent) = (gateway.site.clone(), gateway.agent("bot"));
    for number in 0..3 {
        agent.publish("notes", json!({"number": number})).await;
        // A transaction that is rolled back leaves such a gap.
        site.database()
            .sql("SELECT nextval(pg_get_serial_sequence('events', 'id'))");
        site.run(&["audit", "checkpoint"]);
    }
    site
}

fn first_fault(site: &Site, options: &[&str]) -> String {
    let arguments = [&["audit", "verify"], options].concat();
    let result = report(site, &arguments)["result"]["flag"]
        .as_str()
        .unwrap_or_default()
        .to_owned();
    assert_eq!(
        site.try_run(&arguments).is_ok(),
        result.is_empty(),
        "{result}"
    );
    result
}

#[tokio::test]
async fn each_kind_of_tampering_is_detected_and_its_first_event_is_named() {
    let site = sealed_site().await;
    let database = site.database();
    for statement in [
        "UPDATE events SET kind = 'x'",
        "DELETE FROM events",
        "TRUNCATE events",
        "DELETE FROM seals",
    ] {
        assert!(
            database
                .try_sql(statement)
                .unwrap_err()
                .contains("append-only")
        );
    }
    assert_eq!(first_fault(&site, &[]), "");
    let event = database.sql("SELECT min(id) FROM events WHERE kind = 'draft.cleared'");
    let (altered, second_seal) = (
        format!("Event {event} was altered."),
        "Seal 2 was altered or removed.".to_owned(),
    );
    let change = |assignment: &str| {
        (
            format!("UPDATE events SET {assignment} WHERE id >= {event}"),
            altered.clone(),
        )
    };
    let checkpoint = std::fs::read_dir(site.path("data dir"))
        .unwrap()
        .map(|file| file.unwrap().path())
        .find(|path| path.extension().is_some())
        .unwrap();
    let seen = std::fs::read(&checkpoint).unwrap();
    database.sql("CREATE TABLE public.events AS TABLE events; CREATE TABLE public.seals AS TABLE seals; CREATE TABLE public.keys AS TABLE signing_keys");

    for (tampering, fault) in [
        change("at = at + interval '1 microsecond'"),
        change("at = 'infinity'"),
        change("tenant = 'other'"),
        change("kind = 'draft.approved'"),
        change("actor_id = draft_id"),
        change("chain = '{NULL}'"),
        change("draft_id = NULL"),
        change("action_hash = 'x'"),
        change("detail = detail || '{\"tier\": \"R3\"}'"),
        (format!("DELETE FROM events WHERE id = {event}"), format!("Event {event} was removed.")),
        ("TRUNCATE events".into(), "Event 1 was removed.".into()),
        ("INSERT INTO events (id, tenant, kind) OVERRIDING SYSTEM VALUE VALUES (0, '*', 'x')".into(), "Event 0 was inserted.".into()),
        ("DELETE FROM seals WHERE number = 2".into(), second_seal.clone()),
        ("UPDATE seals SET entries = substr(entries, 25) WHERE number = 2".into(), second_seal.clone()),
        ("UPDATE seals SET statement = statement || ' ' WHERE number = 2".into(), second_seal),
        ("DELETE FROM seals WHERE number = 1; DELETE FROM events WHERE id = 1".into(), "Seal 1 was altered or removed.".into()),
        ("UPDATE signing_keys SET sealed_seed = sha512(sealed_seed)".into(), "not signed with this key".into()),
        ("DELETE FROM seals WHERE number > 1; UPDATE events SET kind = 'x' WHERE kind = 'draft.verified'".into(), "cut off".into()),
        ("TRUNCATE seals, events".into(), "cut off".into()),
    ] {
        database.sql(&format!("{PAST_THE_TRIGGERS} {tampering}"));
        let found = first_fault(&site, &[]);
        assert!(found.contains(&fault), "{tampering}: {found}");
        database.sql(&format!(
            "{PAST_THE_TRIGGERS} TRUNCATE events, seals, signing_keys; INSERT INTO events OVERRIDING SYSTEM VALUE TABLE public.events;
             INSERT INTO seals TABLE public.seals; INSERT INTO signing_keys TABLE public.keys"
        ));
        std::fs::write(&checkpoint, &seen).unwrap();
    }
    assert_eq!(first_fault(&site, &[]), "");
}

#[tokio::test]
async fn a_log_that_was_changed_behind_the_trail_is_detected() {
    let gateway = Site::new(FOLDERS).start().await;
    let (agent, rita) = (gateway.agent("bot"), gateway.person("rita", "reviewer"));
    gateway.person("bernd", "reviewer");
    super::approved(
        &agent,
        &rita,
        json!({"destination": "website", "content": {"text": "Neu im Team."}}),
    )
    .await;
    let (site, bernd) = (&gateway.site, "(SELECT id FROM users WHERE name = 'bernd')");
    for (tampering, undoing) in [
        (
            "UPDATE users SET name = 'x' || name",
            "UPDATE users SET name = substr(name, 2)",
        ),
        (
            "UPDATE places SET country = 'DE'",
            "UPDATE places SET country = NULL",
        ),
        (
            "UPDATE drafts SET destination = 'notes'",
            "UPDATE drafts SET destination = 'website'",
        ),
        (
            "INSERT INTO places SELECT destination, since + interval '1 hour', 'Intern', service, country, tenant FROM places",
            "DELETE FROM places WHERE recipient = 'Intern'",
        ),
        (
            &format!("UPDATE decisions SET user_id = {bernd}"),
            &format!(
                "UPDATE decisions SET user_id = {}",
                bernd.replace("bernd", "rita")
            ),
        ),
    ] {
        site.database().sql(tampering);
        assert!(
            first_fault(site, &[]).contains("log was altered"),
            "{tampering}"
        );
        site.database().sql(undoing);
        assert_eq!(first_fault(site, &[]), "", "{undoing}");
    }
}

#[tokio::test]
async fn a_running_gateway_does_not_seal_a_rewritten_end_in_silence() {
    let site = sealed_site().await;
    let _gateway = site.start().await;
    site.database().sql(&format!("{PAST_THE_TRIGGERS} DELETE FROM seals WHERE number > 1; DELETE FROM events WHERE kind = 'draft.sending'"));
    let noted = "SELECT count(*) > 0 FROM events WHERE kind = 'audit.cut'";
    eventually("the gateway to notice", async || {
        (site.database().sql(noted) == "t").then_some(())
    })
    .await;
    assert!(first_fault(&site, &[]).contains("cut off"));
}

#[tokio::test]
async fn a_bundle_verifies_offline_across_key_rotations_and_a_checkpoint_exposes_a_short_one() {
    let site = sealed_site().await;
    let first_key = site.run(&["audit", "key"]);
    let second_key = site.run(&["audit", "rotate-key"]);
    let short = site.run(&["audit", "export"]);
    let (whole, checkpoint) = (
        site.run(&["audit", "export"]),
        site.run(&["audit", "checkpoint"]),
    );
    let offline = Site::trial();
    let check = |bundle: &str, key: &str| {
        let [file, mark] = ["bundle", "mark"].map(|name| offline.path(name).display().to_string());
        std::fs::write(&file, bundle).unwrap();
        std::fs::write(&mark, format!("\u{feff}{checkpoint}\r\n")).unwrap();
        first_fault(
            &offline,
            &[
                "--bundle",
                &file,
                "--public-key",
                key,
                "--checkpoint",
                &mark,
            ],
        )
    };
    assert_ne!(first_key, second_key);
    assert_eq!(
        [
            check(&whole, &first_key),
            check(
                &format!("\u{feff}{}", whole.replace('\n', "\r\n")),
                &second_key
            )
        ],
        ["", ""]
    );
    assert!(
        check(
            &whole.replacen("draft.verified", "draft.failed", 1),
            &first_key
        )
        .ends_with("was altered.")
    );
    assert!(check(&short, &first_key).contains("cut off"));
    assert!(check(&whole, &"11".repeat(32)).contains("not signed with this key"));
    assert!(!offline.path("data dir").exists());
}

#[tokio::test]
async fn an_event_that_commits_late_is_sealed_too_and_holds_up_no_other() {
    let site = Site::new(FOLDERS);
    let nodes = [site.start().await, site.start().await];
    let mut slow = Command::new("psql")
        .args(["-XAtq", &site.database().url()])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    writeln!(
        slow.stdin.as_ref().unwrap(),
        "BEGIN; INSERT INTO pubgate.events (tenant, kind) VALUES ('*', 'slow') RETURNING id;"
    )
    .unwrap();
    let event = BufReader::new(slow.stdout.take().unwrap())
        .lines()
        .next()
        .unwrap()
        .unwrap();
    let agent = nodes[0].agent("bot");
    futures_util::future::join_all((0..40).map(async |number| {
        agent
            .at(&nodes[number % 2])
            .publish("notes", json!({"number": number}))
            .await
    }))
    .await;

    let is_all_sealed =
        "SELECT (SELECT sum(length(entries)) / 24 FROM seals) = count(*) FROM events";
    eventually("the others' seal", async || {
        (site.database().sql(is_all_sealed) == "t").then_some(())
    })
    .await;
    writeln!(slow.stdin.take().unwrap(), "COMMIT;").unwrap();
    slow.wait().unwrap();
    eventually("its own seal", async || {
        (site.database().sql(is_all_sealed) == "t").then_some(())
    })
    .await;
    assert_eq!(first_fault(&site, &[]), "");
    site.database().sql(&format!(
        "{PAST_THE_TRIGGERS} DELETE FROM events WHERE kind = 'slow'"
    ));
    assert_eq!(
        first_fault(&site, &[]),
        format!("Event {event} was removed.")
    );
}

#[tokio::test]
async fn after_a_rotation_only_the_new_key_opens_the_database_and_all_of_it() {
    for by_variable in [false, true] {
        let [old, new] = [(); 2].map(|()| random_text(40));
        let before = if by_variable {
            Site::new(FOLDERS)
                .with("PUBGATE_KEY", &old)
                .with("PUBGATE_NEXT_KEY", &new)
        } else {
            Site::new(FOLDERS)
        };
        let gateway = before.start().await;
        let (agent, rita) = (gateway.agent("bot"), gateway.person("rita", "reviewer"));
        let held = agent.publish("notes", json!({"text": EMAIL})).await;
        assert!(
            before
                .try_run(&["rotate-keys"])
                .unwrap_err()
                .contains("stop every node")
        );
        drop(gateway);
        let old = std::fs::read_to_string(before.path("data dir/key")).unwrap_or(old);
        before.run(&["rotate-keys"]);

        assert!(
            before
                .clone()
                .with("PUBGATE_KEY", &old)
                .refusal()
                .await
                .contains("does not match")
        );
        let after = if by_variable {
            before.with("PUBGATE_KEY", &new)
        } else {
            before
        };
        let gateway = after.start().await;
        let newer = agent
            .at(&gateway)
            .publish("website", json!({"text": EMAIL}))
            .await;
        rita.at(&gateway).decide("approve", &held).await;
        agent.at(&gateway).until(&held, "verified").await;
        assert_eq!(
            found(&after, EMAIL),
            [held["id"].clone(), newer["id"].clone()]
        );
        assert_eq!(first_fault(&after, &[]), "");
    }
}
