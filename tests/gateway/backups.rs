//! Backing up, restoring and moving the database.

use serde_json::{Value, json};

use crate::support::gateway::FOLDERS;
use crate::support::postgres::Database;
use crate::support::{Client, EMAIL, Gateway, Site, Visitor, api_key, random_text};

/// A gateway with one draft of each sort. Those that are open wait under a stop.
struct Scene {
    gateway: Gateway,
    agent: Client,
    reviewer: Client,
    delivered: Value,
    cleared: Value,
    held: Value,
    approved: Value,
}

impl Scene {
    async fn on(site: &Site) -> Self {
        let gateway = site.start().await;
        let (agent, reviewer) = (gateway.agent("bot"), gateway.person("rita", "reviewer"));
        let delivered = agent
            .publish("notes", json!({"text": "Längst draußen."}))
            .await;
        site.run(&["stop", "--agent", "bot"]);
        let cleared = agent
            .submit("notes", json!({"text": "Wartet nur auf den Schalter."}))
            .await;
        let held = agent.submit("notes", json!({"text": EMAIL})).await;
        let approved = agent.submit("website", json!({"text": "Für alle."})).await;
        assert_eq!(
            reviewer.decide("approve", &approved).await.json["state"],
            "cleared"
        );
        Self {
            gateway,
            agent,
            reviewer,
            delivered,
            cleared,
            held,
            approved,
        }
    }

    async fn move_to(self, site: &Site, change: impl FnOnce()) -> Self {
        self.gateway.stop().await;
        change();
        let gateway = site.start().await;
        Self {
            agent: self.agent.at(&gateway),
            reviewer: self.reviewer.at(&gateway),
            gateway,
            ..self
        }
    }

    async fn settle(&self, draft: &Value, arrived: bool) -> Value {
        let request =
            json!({"attempt": self.agent.read(draft).await["attempt"], "arrived": arrived});
        self.reviewer
            .post(
                &format!("/v1/drafts/{}/settle", draft["id"].as_str().unwrap()),
                &request,
            )
            .await
            .json["state"]
            .clone()
    }

    async fn assert_nothing_leaves_without_a_person(&self) {
        let site = &self.gateway.site;
        assert!(site.run(&["stops"]).contains("everything"));
        site.run(&["resume"]);
        site.run(&["resume", "--agent", "bot"]);
        assert_eq!(
            self.agent
                .publish("notes", json!({"text": "Ganz neu."}))
                .await["state"],
            "verified"
        );
        assert_eq!(self.agent.read(&self.delivered).await["state"], "verified");
        for draft in [&self.cleared, &self.held, &self.approved] {
            let draft = self.agent.read(draft).await;
            assert_eq!(
                json!([draft["state"], draft["problem"]["code"], draft["decisions"]]),
                json!(["unknown", "restored", []])
            );
        }
        let page = Visitor::sign_in(&self.gateway, "rita")
            .await
            .get(&format!("/drafts/{}", self.held["id"].as_str().unwrap()))
            .await;
        assert!(page.text.contains("open in the backup") && page.text.contains(EMAIL));

        assert_eq!(self.settle(&self.held, true).await, "accepted");
        assert_eq!(self.settle(&self.approved, false).await, "held");
        assert_eq!(
            self.reviewer.decide("approve", &self.approved).await.status,
            200
        );
        self.agent.until(&self.approved, "verified").await;
        self.settle(&self.cleared, false).await;
        self.agent.until(&self.cleared, "verified").await;
        site.run(&["audit", "verify"]);
    }

    async fn assert_all_goes_on(&self) {
        let site = &self.gateway.site;
        site.run(&["resume", "--agent", "bot"]);
        for draft in [&self.delivered, &self.cleared, &self.approved] {
            self.agent.until(draft, "verified").await;
        }
        assert_eq!(self.agent.read(&self.held).await["state"], "held");
        assert_eq!(site.files_in("notes"), 2);
        site.run(&["audit", "verify"]);
    }
}

fn private() -> Site {
    Site::trial().with_config(FOLDERS)
}

fn path(site: &Site, name: &str) -> String {
    site.path(name).display().to_string()
}

#[tokio::test]
async fn a_backup_of_a_running_gateway_restores_stopped_and_in_doubt() {
    let site = private();
    let (scene, file) = (Scene::on(&site).await, path(&site, "backup"));
    site.run(&["backup", &file]);
    assert_eq!(
        std::os::unix::fs::MetadataExt::mode(&std::fs::metadata(&file).unwrap()) & 0o777,
        0o600
    );
    assert!(
        site.try_run(&["restore", &file])
            .unwrap_err()
            .contains("stop it")
    );

    let elsewhere = site.clone().with("PUBGATE_DATA_DIR", &path(&site, "new"));
    std::fs::create_dir_all(site.path("new/postgres.next")).unwrap();
    assert!(elsewhere.refusal().await.contains("was interrupted"));
    let restore = || {
        assert!(
            site.try_run(&["restore", &file])
                .unwrap_err()
                .contains("has a database already")
        );
        assert!(
            elsewhere
                .run(&["restore", &file])
                .contains("unknown: 3. Approvals, now void: 1.")
        );
    };
    scene
        .move_to(&elsewhere, restore)
        .await
        .assert_nothing_leaves_without_a_person()
        .await;
}

#[tokio::test]
async fn one_command_does_the_same_after_a_restore_by_other_means() {
    let (site, copy) = (Site::new(FOLDERS), Database::create());
    let scene = Scene::on(&site).await;
    copy.copy_from(site.database());
    // The trail goes on, so the data directory knows a seal that the copy lacks.
    scene
        .agent
        .submit("notes", json!({"text": "Nach der Sicherung."}))
        .await;
    assert!(
        site.try_run(&["after-restore"])
            .unwrap_err()
            .contains("stop every node")
    );

    // On another node's data directory.
    let restored = site.clone().with_database(copy);
    let key = std::fs::read_to_string(site.path("data dir/key")).unwrap();
    let other_node = restored
        .clone()
        .with("PUBGATE_DATA_DIR", &path(&site, "other"))
        .with("PUBGATE_KEY", &key);
    scene
        .move_to(&restored, || {
            other_node.run(&["after-restore"]);
            restored.run(&["audit", "verify"]);
        })
        .await
        .assert_nothing_leaves_without_a_person()
        .await;
}

#[tokio::test]
async fn what_had_no_verdict_in_the_backup_is_judged_and_then_in_doubt_too() {
    let site = Site::new(FOLDERS);
    let role = site.database().bare_role();
    let site = site.with_config(&format!("{FOLDERS}\nagents.bot.database_role = '{role}'"));
    site.start().await.stop().await;
    let front = site.try_start(&["--roles", "api"]).await.unwrap();
    let agent = front.agent("bot");
    let (clean, leak) = tokio::join!(
        agent.submit("notes", json!({"text": "Harmlos."})),
        agent.submit("notes", json!({"text": api_key()}))
    );
    let letter = site
        .database()
        .try_sql_as(
            &role,
            r#"SELECT pubgate.submit_draft('notes', '{"text": "Per SQL."}')"#,
        )
        .unwrap();
    front.stop().await;

    site.run(&["after-restore"]);
    site.run(&["resume"]);
    let gateway = site.start().await;
    let agent = agent.at(&gateway);
    crate::support::eventually("the letter", async || {
        (agent.get(&format!("/v1/drafts/{letter}")).await.status == 200).then_some(())
    })
    .await;
    for (draft, state) in [
        (clean.clone(), "unknown"),
        (json!({"id": letter}), "unknown"),
        (leak, "blocked"),
    ] {
        agent.until(&draft, state).await;
    }
    // It may have been cancelled after the backup, which only a person can say.
    assert_eq!(agent.act("cancel", &clean, json!({})).await.status, 409);
    assert_eq!(
        gateway
            .person("rita", "reviewer")
            .act("cancel", &clean, json!({}))
            .await
            .outcome()
            .0,
        "cancelled"
    );
    assert_eq!(site.files_in("notes"), 0);
}

#[tokio::test]
async fn a_damaged_backup_or_a_wrong_key_restores_nothing() {
    let site = Site::new(FOLDERS);
    let (_scene, file) = (Scene::on(&site).await, path(&site, "backup"));
    assert!(
        site.try_run(&["backup", &path(&site, "pubgate.toml")])
            .unwrap_err()
            .contains("is no backup")
    );
    site.run(&["backup", "--without-key", &file]);
    let (good, key) = (
        std::fs::read(&file).unwrap(),
        std::fs::read_to_string(site.path("data dir/key")).unwrap(),
    );
    let find = |text: &str| memchr::memmem::rfind(&good, text.as_bytes());
    assert_eq!(find(key.trim()), None);

    let empty = Site::new(FOLDERS);
    let refusal = |site: &Site, bytes: &[u8]| {
        std::fs::write(&file, bytes).unwrap();
        site.try_run(&["restore", &file]).unwrap_err()
    };
    assert!(refusal(&empty, &good).contains("does not hold its key"));
    assert!(
        refusal(&empty.clone().with("PUBGATE_KEY", &random_text(43)), &good)
            .contains("does not match")
    );
    let empty = empty.with("PUBGATE_KEY", &key);
    let changed = |at: usize, byte| [&good[..at], &[byte], &good[at + 1..]].concat();
    for damaged in [
        good[..good.len() / 2].to_vec(),
        changed(find("rita").unwrap(), b'n'),
        b"text".to_vec(),
    ] {
        assert!(refusal(&empty, &damaged).contains("damaged"));
    }
    assert!(
        refusal(&empty, &changed(find(r#""schema": "#).unwrap() + 9, b'9'))
            .contains("newer pubgate")
    );
    assert_eq!(
        empty
            .database()
            .sql("SELECT to_regnamespace('pubgate') IS NULL"),
        "t"
    );

    std::fs::write(&file, &good).unwrap();
    empty.run(&["restore", &file]);
    assert!(refusal(&empty, &good).contains("tables already"));
}

#[tokio::test]
async fn what_is_restored_or_rotated_belongs_to_the_data_directorys_owner() {
    use std::os::unix::fs::{MetadataExt, chown};
    let (site, service) = (Site::new(FOLDERS), private());
    let (_gateway, file, folder) = (
        site.start().await,
        path(&site, "backup"),
        service.path("data dir"),
    );
    site.run(&["backup", &file]);
    std::fs::create_dir(&folder).unwrap();
    // Only root can give it away, and only root's commands could leave another owner behind.
    let _ = chown(&folder, Some(65534), Some(65534));
    service.run(&["restore", &file]);
    service.run(&["rotate-keys"]);
    for entry in walkdir::WalkDir::new(&folder) {
        let path = entry.unwrap().into_path();
        assert_eq!(
            path.metadata().unwrap().uid(),
            folder.metadata().unwrap().uid(),
            "{}",
            path.display()
        );
    }
}

#[tokio::test]
async fn moving_to_ones_own_database_changes_nothing_and_leaves_no_way_back_by_accident() {
    let site = private();
    let (scene, own) = (
        Scene::on(&site).await,
        site.clone().with_database(Database::create()),
    );
    assert!(
        own.try_run(&["move-database"])
            .unwrap_err()
            .contains("stop it first")
    );
    scene
        .move_to(&own, || drop(own.run(&["move-database"])))
        .await
        .assert_all_goes_on()
        .await;
    assert!(site.refusal().await.contains("has moved"));
}

#[tokio::test]
#[ignore = "needs a newer Postgres in PUBGATE_TEST_NEWER_POSTGRES; `make check-release` runs it"]
async fn the_private_database_moves_to_a_newer_major_version() {
    let site = private();
    let programs = std::env::var("PUBGATE_TEST_NEWER_POSTGRES").unwrap();
    let newer = site.clone().with(
        "PATH",
        &format!("{programs}:{}", std::env::var("PATH").unwrap()),
    );
    let version = || {
        std::fs::read_to_string(site.path("data dir/postgres/data/PG_VERSION"))
            .unwrap()
            .trim()
            .parse::<u32>()
            .unwrap()
    };
    let (scene, before) = (Scene::on(&site).await, version());
    let upgrade = || {
        assert!(
            site.try_run(&["upgrade-database"])
                .unwrap_err()
                .contains("no newer one is installed")
        );
        newer.run(&["upgrade-database"]);
        assert!(
            site.try_run(&["stops"])
                .unwrap_err()
                .contains("which is not installed")
        );
    };
    scene
        .move_to(&newer, upgrade)
        .await
        .assert_all_goes_on()
        .await;
    assert!(version() > before);
}
