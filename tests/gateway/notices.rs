//! Reviewers are told that drafts wait, by webhook and by mail.

use reqwest::Method;
use serde_json::{Value, json};

use crate::support::client::{http, id};
use crate::support::gateway::FOLDERS;
use crate::support::mail::{Mailbox, address, link_in};
use crate::support::{EMAIL, Fake, Gateway, Reply, Site, Visitor, eventually, random_text};

/// A gateway with both webhooks and a mail server. Jonas is the deputy for `website`, which Rita and Ralf decide.
struct Office {
    gateway: Gateway,
    reviewers: Fake,
    deputies: Fake,
    mailbox: Mailbox,
}

impl Office {
    async fn open() -> Self {
        let (reviewers, deputies, mailbox) =
            (Fake::start().await, Fake::start().await, Mailbox::start());
        let config = format!(
            "{}notify = {{ reviewers = {{ env = 'REVIEWERS' }}, deputies = {{ env = 'DEPUTIES' }}, language = 'de' }}
            destinations.website = {{ kind = 'folder', path = 'website', reviewers = ['rita', 'ralf'], deputies = ['jonas'] }}
            agents.bot.destinations = ['website']",
            mailbox.config()
        );
        let hook = |fake: &Fake| format!("{}/hook/{}", fake.url, fake.token);
        let gateway = Site::new(&config)
            .with("REVIEWERS", &hook(&reviewers))
            .with("DEPUTIES", &hook(&deputies))
            .start()
            .await;
        for name in ["rita", "ralf", "jonas", "olga"] {
            gateway.site.run(&[
                "user",
                "add",
                name,
                "--password-stdin",
                "--role",
                "reviewer",
                "--email",
                &address(name),
            ]);
        }
        Self {
            gateway,
            reviewers,
            deputies,
            mailbox,
        }
    }

    fn sql(&self, statement: &str) -> String {
        self.gateway.site.database().sql(statement)
    }

    /// Waits until all that is due has been sent.
    async fn until_quiet(&self) {
        let busy = "SELECT EXISTS (SELECT FROM drafts WHERE state = 'held' AND notices = 0)
                        OR EXISTS (SELECT FROM notices WHERE raised > told AND not_before < now() + interval '2 minutes')";
        eventually("the notices", async || {
            (self.sql(busy) == "f").then_some(())
        })
        .await;
    }
}

async fn posted(fake: &Fake, index: usize) -> String {
    fake.until("a notice", |records| records.hooks.len() > index)
        .await;
    let body: Value = serde_json::from_str(&fake.records().hooks[index].1).unwrap();
    body["text"].as_str().unwrap().to_owned()
}

#[tokio::test]
async fn those_who_may_decide_get_a_link_that_decides_nothing_and_none_of_the_content() {
    let office = Office::open().await;
    let (gateway, word) = (&office.gateway, random_text(12).to_lowercase());
    let (rita, ralf) = (
        Visitor::sign_in(gateway, "rita").await,
        Visitor::sign_in(gateway, "ralf").await,
    );
    let without_mail = [("step", "mail"), ("email", &address("ralf"))];
    assert_eq!(ralf.post("/account", &without_mail).await.status, 200);
    let agent = gateway.agent("bot");
    let files = json!([{"name": format!("{word}.txt"), "text": word}]);
    let draft = agent.ask(json!({"destination": "website", "content": {"title": word, &word: EMAIL}, "labels": [word], "files": files})).await.json;

    let (message, letter) = (
        posted(&office.reviewers, 0).await,
        office.mailbox.nth("rita", 0).await,
    );
    assert!(message.contains("Ein Entwurf wartet"), "{message}");
    assert_eq!(letter.subject, "pubgate: A draft waits for review");
    for text in [
        &office.reviewers.records().hooks[0].1,
        &letter.body,
        &letter.raw,
    ] {
        assert!(
            text.contains("website") && !text.contains(&word) && !text.contains(EMAIL),
            "{text}"
        );
    }
    office.until_quiet().await;
    assert!(
        ["ralf", "jonas", "olga"]
            .iter()
            .all(|name| office.mailbox.of(name).is_empty())
    );
    assert!(office.deputies.records().hooks.is_empty());

    let (link, path) = (link_in(&letter.body), format!("/drafts/{}", id(&draft)));
    assert_eq!(
        [link, link_in(&message)],
        [&format!("{}{path}", gateway.url); 2]
    );
    for method in [Method::GET, Method::HEAD] {
        let scanned = Reply::to(http().request(method, link)).await;
        assert_eq!((scanned.status, scanned.text.as_str()), (303, ""));
    }
    assert!(rita.get(&path).await.text.contains(&word));
    let fields = format!(
        "approves=true&action_hash={}&csrf={}",
        draft["action_hash"].as_str().unwrap(),
        rita.field(&path, "csrf").await
    );
    for step in ["", "/decide", "/cancel"] {
        rita.get(&format!("{path}{step}?{fields}")).await;
    }
    assert_eq!(agent.read(&draft).await["state"], "held");
}

#[tokio::test]
async fn a_looping_agent_causes_one_notice_for_each_interval() {
    let office = Office::open().await;
    let agent = office.gateway.agent("bot");
    let counts = || {
        [
            office.reviewers.records().hooks.len(),
            office.mailbox.of("rita").len(),
        ]
    };
    agent.publish("website", json!({"n": 0})).await;
    office.mailbox.nth("rita", 0).await;
    for n in 1..30 {
        agent.publish("website", json!({"n": n})).await;
        if n % 10 == 9 {
            office.until_quiet().await;
        }
    }
    assert_eq!(counts(), [1, 1]);

    office.sql("UPDATE notices SET not_before = now()");
    let letter = office.mailbox.nth("rita", 1).await;
    assert_eq!(letter.subject, "pubgate: 30 Entwürfe warten auf Prüfung");
    assert_eq!(link_in(&letter.body), format!("{}/", office.gateway.url));
    assert!(posted(&office.reviewers, 1).await.contains("website (30)"));
    office.until_quiet().await;
    assert_eq!(counts(), [2, 2]);
}

#[tokio::test]
async fn the_reminder_also_reaches_the_deputies_and_names_only_what_is_about_to_expire() {
    let office = Office::open().await;
    let agent = office.gateway.agent("bot");
    let urgent = agent.publish("website", json!({"text": "Eilt"})).await;
    agent.publish("website", json!({"text": "Hat Zeit"})).await;
    office.mailbox.nth("rita", 0).await;
    office.until_quiet().await;
    office.sql(&format!("UPDATE drafts SET created_at = now() - interval '2 days', expires_at = now() + interval '1 hour' WHERE id = '{}'", id(&urgent)));

    for letter in [
        office.mailbox.nth("jonas", 0).await,
        office.mailbox.nth("rita", 1).await,
    ] {
        assert_eq!(
            letter.subject,
            "pubgate: Erinnerung: Ein Entwurf verfällt bald"
        );
        assert!(link_in(&letter.body).ends_with(id(&urgent)) && !letter.raw.contains("Eilt"));
    }
    for message in [
        posted(&office.deputies, 0).await,
        posted(&office.reviewers, 1).await,
    ] {
        assert!(
            message.contains("Erinnerung") && link_in(&message).ends_with(id(&urgent)),
            "{message}"
        );
    }
    office.until_quiet().await;
    assert!(office.mailbox.of("olga").is_empty());
    let page = Visitor::sign_in(&office.gateway, "jonas")
        .await
        .get(&format!("/drafts/{}", id(&urgent)))
        .await;
    assert!(page.text.contains(r#"id="approve""#), "{}", page.text);
}

#[tokio::test]
async fn the_start_and_the_queue_warn_until_somebody_would_be_told() {
    let (mailbox, warning) = (Mailbox::start(), "Nobody is told");
    let gateway = Site::new(&format!("{}{FOLDERS}", mailbox.config()))
        .start()
        .await;
    gateway.person("rita", "reviewer");
    let rita = Visitor::sign_in(&gateway, "rita").await;
    let at_start = format!("{warning} when a draft for notes, website waits");
    eventually("the warning", async || {
        gateway.log().contains(&at_start).then_some(())
    })
    .await;
    assert!(
        rita.get("/")
            .await
            .text
            .contains(&format!("{warning} when a draft waits for: notes, website"))
    );

    gateway
        .site
        .run(&["user", "email", "rita", &address("rita")]);
    let queue = rita.get("/").await;
    assert_eq!((queue.status, queue.text.contains(warning)), (200, false));
    let gateway = gateway.crash_and_restart().await;
    gateway.agent("bot").publish("website", json!({})).await;
    mailbox.nth("rita", 0).await;
    assert!(!gateway.log().contains(warning), "{}", gateway.log());
}

#[tokio::test]
async fn a_forgotten_password_is_mailed_once_and_betrays_no_account() {
    let office = Office::open().await;
    let (gateway, password) = (&office.gateway, random_text(12));
    let rita = Visitor::sign_in(gateway, "rita").await;
    let ask = async |name: &str| {
        Reply::to(
            http()
                .post(format!("{}/password", gateway.url))
                .form(&[("name", name)]),
        )
        .await
    };
    let (known, unknown) = (ask(&address("rita")).await, ask("nobody").await);
    assert_eq!((known.status, known.text), (200, unknown.text));
    let letter = office.mailbox.nth("rita", 0).await;
    office.until_quiet().await;
    ask("rita").await;
    ask("ralf").await;
    office.mailbox.nth("ralf", 0).await;
    office.until_quiet().await;
    assert_eq!(office.mailbox.of("rita").len(), 1);

    let link = link_in(&letter.body);
    let scanned = Reply::to(http().get(link)).await;
    assert_eq!(
        (scanned.status, scanned.headers.get("set-cookie")),
        (200, None)
    );
    assert_eq!(rita.get("/account").await.status, 200);
    let choose = async |password: &str| {
        Reply::to(http().post(link).form(&[("password", password)]))
            .await
            .status
    };
    assert_eq!(
        [
            choose("short").await,
            choose(&password).await,
            choose(&password).await
        ],
        [400, 303, 401]
    );
    assert_eq!(rita.get("/account").await.status, 303);
}

#[tokio::test]
async fn a_reset_link_does_not_get_past_the_authenticator_app() {
    let gateway = Site::new(FOLDERS).start().await;
    gateway.person("rita", "reviewer");
    gateway.site.one_time_code("rita");
    let form = [("name", "rita"), ("password", &random_text(12))];
    for url in [
        gateway.site.run(&["user", "reset", "rita"]),
        format!("{}/sign-in", gateway.url),
    ] {
        let reply = Reply::to(http().post(url).form(&form)).await;
        assert_eq!((reply.status, reply.headers.get("set-cookie")), (200, None));
    }
}
