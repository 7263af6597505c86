//! A new config takes effect without a restart, and a bad one never does.

use nix::sys::signal::Signal;
use serde_json::json;

use crate::support::gateway::FOLDERS;
use crate::support::{EMAIL, Fake, Fault, Site, eventually};

#[tokio::test]
async fn every_node_reloads_and_a_bad_file_leaves_the_old_config_in_force() {
    let site = Site::new(FOLDERS);
    let (one, two) = (
        site.start().await,
        site.try_start(&["--roles", "api"]).await.unwrap(),
    );
    let agent = two.agent("other");
    assert_eq!(
        agent
            .ask(json!({"destination": "website", "content": {}}))
            .await
            .status,
        404
    );

    let wider = FOLDERS.replace(r#"["notes"]"#, r#"["notes", "website"]"#);
    for (bad, cause) in [
        ("polcy.allow = []", "Did you mean `policy`?"),
        ("policy.allow = ['emial']", "no class or kind"),
        ("notify.admins = { env = 'UNSET' }", "UNSET is not set"),
    ] {
        let site = site.clone().with_config(&format!("{FOLDERS}\n{bad}"));
        let error = site.try_run(&["reload"]).unwrap_err();
        assert!(
            error.contains(cause) && one.log().contains(cause),
            "{error}"
        );
    }
    assert_eq!(agent.publish("notes", json!({})).await["state"], "verified");

    let site = site.with_config(&wider);
    assert_eq!(site.run(&["reload"]).matches("reloaded").count(), 2);
    assert_eq!(agent.publish("website", json!({})).await["state"], "held");
    assert_eq!(agent.at(&one).get("/readyz").await.status, 200);
}

#[tokio::test]
async fn a_send_in_flight_outlasts_a_reload_and_an_approval_does_not_follow_a_new_endpoint() {
    let fake = Fake::start().await;
    let gateway = fake.site("").start().await;
    let (site, agent, reviewer) = (
        &gateway.site,
        gateway.agent("bot"),
        gateway.person("rita", "reviewer"),
    );
    fake.fail_next(Fault::Stall);
    let in_flight = agent.submit("crm", json!({})).await;
    fake.until("the write", |records| records.writes == 1).await;
    site.run(&["stop"]);
    let approved = agent.publish("crm", json!({"text": EMAIL})).await;
    reviewer.decide("approve", &approved).await;

    site.clone()
        .with_config(&site.config().replace("/hook/crm", "/hook/elsewhere"));
    gateway.signal(Signal::SIGHUP);
    eventually("the reload", async || {
        gateway.log().contains("Reloaded").then_some(())
    })
    .await;
    site.run(&["resume"]);
    fake.release();
    agent.until(&in_flight, "accepted").await;
    agent.until(&approved, "held").await;
    assert_eq!(fake.records().writes, 1);
}
