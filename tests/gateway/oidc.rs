//! Signing in and approving through a real OpenID provider.

use serde_json::{Value, json};

use crate::support::browser::Browser;
use crate::support::client::http;
use crate::support::provider::{Provider, Visitor, header};
use crate::support::{Client, Gateway, Reply, eventually, random_text};

/// With Anna (`a`) and Ben (`b`) as editors.
async fn start(more: &str) -> (Provider, Gateway) {
    let mut provider = Provider::new();
    let gateway = provider.site(more).start().await;
    provider.start(&gateway.url, true);
    provider.set_account("a", "anna", &["editors", "canteen"]);
    provider.set_account("b", "ben", &["editors"]);
    (provider, gateway)
}

async fn signed_in(gateway: &Gateway, subject: &str) -> Visitor {
    let mut visitor = Visitor::at(&gateway.url);
    let reply = visitor.sign_in(subject).await;
    assert_eq!(reply.status, 303, "{}", reply.text);
    visitor
}

/// The names and roles in `pubgate user list`.
fn people(gateway: &Gateway) -> Vec<(String, String)> {
    let person = |line: &str| {
        let (name, roles) = line.split_once("  ")?.1.split_once(": ")?;
        Some((name.to_owned(), roles.to_owned()))
    };
    let list = gateway.site.run(&["user", "list"]);
    list.lines().filter_map(person).collect()
}

async fn consequential(agent: &Client) -> Value {
    let content = json!({"text": random_text(6)});
    let draft = json!({"destination": "notes", "content": content, "labels": ["financial"]});
    agent.ask(draft).await.json
}

#[track_caller]
fn assert_says(reply: &Reply, status: u16, text: &str) {
    assert!(
        reply.status == status && reply.text.contains(text),
        "{reply:?}"
    );
}

#[tokio::test]
async fn two_people_sign_in_and_approve_a_consequential_draft_by_logging_in_again() {
    let (_provider, gateway) = start("").await;
    let agent = gateway.agent("bot");
    let draft = consequential(&agent).await;
    for (subject, language, button) in [
        ("a", "en", "Sign in with your company account"),
        ("b", "de", "Mit Firmenkonto anmelden"),
    ] {
        assert_eq!(agent.read(&draft).await["state"], "held");
        let browser = Browser::start(language).await;
        browser.open(draft["review_url"].as_str().unwrap()).await;
        assert_eq!(browser.texts("#oidc").await, [button]);
        browser.follow("#oidc").await;
        browser.fill("[name=subject]", subject).await;
        browser.follow("#login").await;

        browser.fill("textarea", "Geprüft & gut.").await;
        assert!(browser.texts("[name=totp]").await.is_empty());
        browser.click("#approve").await;
        browser.fill("[name=subject]", subject).await;
        browser.follow("#login").await;
        assert_eq!(
            browser.evaluate("location.href").await,
            format!("{}/?done={}", gateway.url, draft["id"].as_str().unwrap())
        );
    }
    let sent = agent.until(&draft, "verified").await;
    for decision in [&sent["decisions"][0], &sent["decisions"][1]] {
        assert_eq!(decision["strength"], "oidc_fresh");
        assert_eq!(decision["comment"], "Geprüft & gut.");
    }
    let strong = "SELECT count(*) FROM deciders WHERE destination = 'notes' AND can_reauthenticate";
    assert_eq!(gateway.site.database().sql(strong), "2");
}

#[tokio::test]
async fn roles_follow_the_groups_and_a_lost_one_takes_its_approvals_along() {
    let (provider, gateway) = start("").await;
    let agent = gateway.agent("bot");
    gateway.site.run(&["stop"]);
    let draft = agent.publish("website", json!({"text": "Hallo"})).await;
    let mut anna = signed_in(&gateway, "a").await;
    let name = people(&gateway)[0].0.clone();
    assert_eq!(people(&gateway), [(name.clone(), "reviewer".into())]);
    assert_eq!(anna.approve(&draft, "").await.status, 303);
    assert_eq!(agent.read(&draft).await["decisions"][0]["strength"], "oidc");

    provider.set_account("a", "renamed", &["it"]);
    signed_in(&gateway, "a").await;
    assert_eq!(people(&gateway), [(name.clone(), "admin".into())]);
    assert_eq!(agent.read(&draft).await["state"], "cleared");

    provider.set_account("a", "anna", &["canteen"]);
    assert_says(
        &Visitor::at(&gateway.url).sign_in("a").await,
        403,
        "in no group",
    );
    assert_eq!(agent.read(&draft).await["state"], "held");
    assert_eq!(anna.get("/").await.status, 303);

    provider.set_account("a", "anna", &["editors"]);
    signed_in(&gateway, "a").await;
    assert_eq!(people(&gateway), [(name, "reviewer".into())]);
    assert_eq!(agent.read(&draft).await["state"], "held");
}

#[tokio::test]
async fn a_stranger_gets_no_account_and_a_namesake_gets_nobody_elses() {
    let named = "destinations.press = { kind = 'folder', path = 'press', reviewers = ['rita'] }";
    let (provider, gateway) = start(named).await;
    let (site, database) = (&gateway.site, gateway.site.database());
    provider.set_account("s", "stranger", &["canteen"]);
    assert_says(
        &Visitor::at(&gateway.url).sign_in("s").await,
        403,
        "in no group",
    );
    assert_eq!(database.sql("SELECT count(*) FROM users"), "0");

    provider.set_account("first", "Rita", &["editors"]);
    signed_in(&gateway, "first").await;
    let first = people(&gateway)[0].0.clone();
    gateway.person("rita", "reviewer");
    for (subject, name) in [("second", "Rita"), ("third", &first), ("fourth", "\0\n")] {
        provider.set_account(subject, name, &["editors"]);
        signed_in(&gateway, subject).await;
    }
    assert_eq!(people(&gateway).len(), 5);
    let deciders =
        "SELECT name FROM deciders JOIN users ON id = user_id WHERE destination = 'press'";
    assert_eq!(database.sql(deciders), "rita");
    site.reload(&site.config().replace("'rita'", &format!("'{first}'")));
    assert_eq!(database.sql(deciders), first);
}

#[tokio::test]
async fn what_an_admin_revoked_stays_revoked_until_it_is_granted() {
    let (provider, gateway) = start("").await;
    provider.set_account("a", "anna", &["editors", "it"]);
    let mut anna = signed_in(&gateway, "a").await;
    let (site, name) = (&gateway.site, people(&gateway)[0].0.clone());

    site.run(&["revoke", "--user", &name, "--role", "admin"]);
    signed_in(&gateway, "a").await;
    assert_eq!(people(&gateway)[0].1, "reviewer");

    site.run(&["revoke", "--user", &name]);
    assert_eq!(anna.get("/").await.status, 303);
    assert_says(&anna.sign_in("a").await, 403, "has revoked");
    assert_eq!(people(&gateway), []);

    site.run(&["user", "grant", &name, "--role", "reviewer"]);
    signed_in(&gateway, "a").await;
    assert_eq!(people(&gateway)[0].1, "reviewer");
}

#[tokio::test]
async fn a_callback_works_once_in_time_and_only_for_its_browser_and_state() {
    let (_provider, gateway) = start("").await;
    let (mut anna, mut other) = (Visitor::at(&gateway.url), Visitor::at(&gateway.url));
    let url = anna.begin().await;
    let others_url = other.begin().await;
    let callback = anna.log_in(&url, "a").await;
    for wrong in [&callback.replace("state=", "state=x"), "/oidc/callback"] {
        assert_says(&anna.get(wrong).await, 400, "start again");
    }
    assert_eq!(other.get(&callback).await.status, 400);
    assert_eq!(Visitor::at(&gateway.url).get(&callback).await.status, 400);

    let mut copy = anna.clone();
    assert_eq!(anna.get(&callback).await.status, 303);
    assert_eq!(anna.get("/").await.status, 200);
    assert_eq!(copy.get(&callback).await.status, 400);
    assert_eq!(copy.get("/").await.status, 303);

    // A code that was issued for another sign-in.
    let url = anna.begin().await;
    let callback = anna.log_in(&url, "a").await;
    let state = |url: &str| url.split_once("state=").unwrap().1[..32].to_owned();
    let mixed = callback.replace(&state(&url), &state(&others_url));
    assert_eq!(other.get(&mixed).await.status, 502);
    assert!(gateway.log().contains("invalid_grant"));

    let database = gateway.site.database();
    database.sql("UPDATE oidc_visits SET expires_at = now()");
    assert_eq!(anna.get(&callback).await.status, 400);
    assert_says(&other.sign_in("").await, 403, "cancelled");
    assert_eq!(other.get("/").await.status, 303);
}

#[tokio::test]
async fn an_approval_needs_a_fresh_login_by_the_same_person_for_the_same_hash() {
    let (provider, gateway) = start("").await;
    let (site, agent) = (&gateway.site, gateway.agent("bot"));
    let (draft, comment) = (consequential(&agent).await, "Mit Einkauf besprochen");
    let mut anna = signed_in(&gateway, "a").await;
    let signed_in_at = chrono::Utc::now().timestamp();
    let mut ben = signed_in(&gateway, "b").await;

    // The provider is not asked for a fresh login, and answers from its session.
    let later = async || (chrono::Utc::now().timestamp() > signed_in_at).then_some(());
    eventually("the next second", later).await;
    let url = anna.begin_approval(&draft, comment).await;
    assert!(!url.contains("Einkauf") && !site.database().contains(comment));
    for lax in ["", "&max_age=3600"] {
        let url = anna.begin_approval(&draft, comment).await;
        let url = url.replace("&prompt=login&max_age=0", lax);
        let callback = anna.log_in(&url, "a").await;
        assert_says(&anna.get(&callback).await, 403, "did not confirm");
    }

    anna.leave_provider();
    let callback = anna.log_in(&url, "b").await;
    let refused = anna.get(&callback).await;
    assert_says(&refused, 403, "the account that began");
    assert_says(&refused, 403, comment);

    anna.leave_provider();
    let url = anna.begin_approval(&draft, comment).await;
    let callback = anna.log_in(&url, "a").await;
    site.reload(
        &site
            .config()
            .replace(r#"path = "notes""#, r#"path = "moved""#),
    );
    let draft = eventually("a new hash", async || {
        Some(agent.read(&draft).await)
            .filter(|now| now["state"] == "held" && now["action_hash"] != draft["action_hash"])
    })
    .await;
    assert_says(&anna.get(&callback).await, 409, comment);

    let url = ben.begin_approval(&draft, "").await;
    provider.set_account("b", "ben", &[]);
    let callback = ben.log_in(&url, "b").await;
    assert_eq!(ben.get(&callback).await.status, 403);
    assert_eq!(site.database().sql("SELECT count(*) FROM decisions"), "0");

    // One login approves one draft, once.
    let url = anna.begin_approval(&draft, comment).await;
    let callback = anna.log_in(&url, "a").await;
    assert_eq!(anna.get(&callback).await.status, 303);
    assert_eq!(anna.get(&callback).await.status, 400);
    assert_says(&anna.approve(&draft, "").await, 409, "already");
    anna.begin_approval(&consequential(&agent).await, "").await;
    assert_eq!(site.database().sql("SELECT count(*) FROM decisions"), "1");
}

#[tokio::test]
async fn a_sign_in_crosses_api_nodes_and_a_reload_behind_a_tls_proxy() {
    let (mut provider, public_url) = (Provider::new(), "https://pubgate.example");
    let site = provider.site(&format!("public_url = '{public_url}'"));
    let one = site.try_start(&["--roles", "api"]).await.unwrap();
    let two = site.try_start(&["--roles", "api"]).await.unwrap();
    provider.start(public_url, false);
    provider.set_account("a", "anna", &["editors"]);

    let mut anna = Visitor::at(&one.url);
    let begun = anna.get("/oidc/start?next=/trouble").await;
    let cookie = header(&begun, "set-cookie");
    assert!(cookie.starts_with("__Host-") && cookie.contains("Secure"));
    let callback = anna.log_in(&header(&begun, "location"), "a").await;
    site.reload(&format!("{}\nlabel = 'Kornblum-Login'", site.config()));
    anna.node.clone_from(&two.url);
    assert_eq!(header(&anna.get(&callback).await, "location"), "/trouble");
    assert_says(&anna.get("/").await, 200, "anna:");
    assert_says(&anna.get("/sign-in").await, 200, "Kornblum-Login");

    site.reload(site.config().split_once("[oidc]").unwrap().0);
    assert_eq!(anna.get("/").await.status, 303);
    assert_eq!(anna.get("/oidc/start").await.status, 404);
}

#[tokio::test]
async fn passwords_work_while_the_provider_is_away_and_bad_settings_stop_the_start() {
    let mut provider = Provider::new();
    let site = provider.site("");
    provider.stop();
    let gateway = site.start().await;
    gateway.person("rita", "reviewer");
    let page = Visitor::at(&gateway.url).get("/oidc/start").await;
    assert_says(&page, 502, "cannot be reached");
    let form = [("name", "rita"), ("password", site.password())];
    let request = http().post(format!("{}/sign-in", gateway.url)).form(&form);
    assert_eq!(Reply::to(request).await.status, 303);

    let good = site.config();
    for (right, wrong, cause) in [
        (
            provider.issuer.as_str(),
            "http://id.example",
            "only for loopback",
        ),
        (r#""admin""#, r#""admin", tenant = "acme""#, "tenant `acme`"),
        (r#""admin""#, r#""boss""#, "boss"),
        ("OIDC_SECRET", "UNSET", "oidc.client_secret"),
    ] {
        let site = site.clone().with_config(&good.replace(right, wrong));
        let refusal = site.refusal().await;
        assert!(refusal.contains(cause), "{refusal}");
    }
}
