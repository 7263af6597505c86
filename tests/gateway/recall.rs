//! Taking back all that one agent sent in a period.

use chrono::Utc;
use serde_json::{Value, json};

use crate::support::Fake;

#[tokio::test]
async fn a_preview_changes_nothing_and_its_command_undoes_exactly_that_period() {
    let fake = Fake::start().await;
    let gateway = fake
        .site("agents.other.destinations = ['team']")
        .start()
        .await;
    let (site, agent) = (&gateway.site, gateway.agent("bot"));
    let message = |text: &str| json!({"channel": "C1", "text": text});
    let update = async |of: &Value, text| {
        agent.ask(json!({"destination": "team", "operation": "update", "remote_id": of["result"]["remote_id"], "content": message(text)})).await
    };
    let old = agent.publish("team", message("alt")).await;
    let since = Utc::now().to_rfc3339();
    let new = agent.publish("team", message("neu")).await;
    for (of, text) in [(&old, "falsch"), (&old, "noch falscher"), (&new, "neuer")] {
        assert_eq!(update(of, text).await.outcome().0, "verified");
    }
    agent.publish("crm", json!({})).await;
    gateway
        .agent("other")
        .publish("team", message("fremd"))
        .await;

    let preview = site.run(&["retract", "--agent", "bot", "--since", &since]);
    let verbs: Vec<_> = preview
        .lines()
        .filter_map(|line| line.split(' ').next())
        .take(5)
        .collect();
    assert_eq!(
        verbs,
        ["cannot", "covered", "restore", "covered", "remove"],
        "{preview}"
    );
    let period = json!({"agent": "bot", "since": since, "until": Utc::now()});
    assert_eq!(
        gateway
            .person("rita", "reviewer")
            .post("/v1/retractions", &period)
            .await
            .problem(),
        (403, "admins_only")
    );
    assert_eq!(
        gateway
            .person("ada", "admin")
            .post("/v1/retractions", &period)
            .await
            .json["drafts"][4]["step"],
        "remove"
    );
    assert_eq!(
        site.database()
            .sql("SELECT count(*) FROM drafts WHERE operation = 'retract'"),
        "0"
    );

    agent.publish("team", message("später")).await;
    site.run(&["stop", "--agent", "bot"]);
    let command: Vec<_> = preview
        .rsplit_once("pubgate ")
        .unwrap()
        .1
        .split(' ')
        .collect();
    assert!(
        site.run(&command)
            .contains("Retractions queued: 2. Not possible: 1.")
    );
    fake.until("the retractions", |records| {
        records
            .messages
            .iter()
            .map(|message| &message["text"])
            .eq(["alt", "fremd", "später"].iter())
    })
    .await;
    crate::support::eventually("the state", async || {
        (agent.read(&new).await["state"] == "retracted").then_some(())
    })
    .await;
}
