//! The admins' pages and forms reach no further than a person's role and tenants.

use serde_json::{Value, json};

use crate::support::client::id;
use crate::support::{Client, EMAIL, Gateway, Site, Visitor, api_key};

const AGENCY: &str = r#"
    tenants.acme = {}
    tenants.birke.policy.allowed_values = ["*@birke.example"]
    destinations.acme-notes = { kind = "folder", tenant = "acme", audience = "internal", path = "acme" }
    destinations.birke-notes = { kind = "folder", tenant = "birke", audience = "internal", path = "birke" }
    agents.acme-bot = { tenant = "acme", destinations = ["acme-notes"] }
    agents.birke-bot = { tenant = "birke", destinations = ["birke-notes"] }
"#;
const PAGES: [&str; 6] = [
    "/admin",
    "/control",
    "/admin/secrets",
    "/admin/agents",
    "/admin/people",
    "/admin/allowed",
];

type Form<'a> = (&'a str, Vec<(&'a str, &'a str)>);

/// The tenant `birke`, with something on each page, and its admin Berta.
struct Birke {
    gateway: Gateway,
    berta: Visitor,
    agent: Client,
    held: Value,
    token: String,
    entry: String,
    mark: String,
}

impl Birke {
    async fn start() -> Self {
        let gateway = Site::new(AGENCY).start().await;
        let (berta, agent) = (
            person(&gateway, "berta", "admin", "birke").await,
            gateway.agent("birke-bot"),
        );
        gateway.person_with("bernd", &["--role", "reviewer", "--tenant", "birke"]);
        gateway.site.one_time_code("bernd");
        let held = agent.publish("birke-notes", json!({"text": EMAIL})).await;
        agent
            .publish("birke-notes", json!({"text": api_key()}))
            .await;
        let allow = [
            ("step", "add"),
            ("place", "birke-notes"),
            ("kind", "email"),
            ("value", "presse@birke.example"),
        ];
        assert_eq!(berta.post("/admin/allowed", &allow).await.status, 200);
        assert_eq!(
            berta
                .post(
                    "/control",
                    &[
                        ("step", "stop"),
                        ("tenant", "birke"),
                        ("agent", "birke-bot")
                    ]
                )
                .await
                .status,
            200
        );
        Self {
            token: berta.field("/admin/agents", "token").await,
            entry: berta.field("/admin/allowed", "entry").await,
            mark: berta.field("/admin/secrets", "mark").await,
            gateway,
            berta,
            agent,
            held,
        }
    }

    /// Each step of each page, aimed at this tenant.
    fn forms(&self) -> Vec<Form<'_>> {
        let pages: [(_, &[&str], Vec<_>); 6] = [
            (
                "/control",
                &["resume", "cancel_stale", "cancel_all"],
                vec![("tenant", "birke"), ("agent", "birke-bot")],
            ),
            (
                "/control",
                &["stop"],
                vec![("tenant", "birke"), ("destination", "birke-notes")],
            ),
            (
                "/admin/secrets",
                &["rotated", "allow"],
                vec![("mark", self.mark.as_str()), ("reason", "harmless")],
            ),
            (
                "/admin/agents",
                &["create", "rotate", "revoke_token", "revoke_agent"],
                vec![
                    ("agent", "birke-bot"),
                    ("days", "30"),
                    ("token", &self.token),
                ],
            ),
            (
                "/admin/people",
                &[
                    "link",
                    "grant",
                    "email",
                    "remove_app",
                    "sign_out",
                    "revoke_role",
                    "remove",
                ],
                vec![
                    ("name", "bernd"),
                    ("tenant", "birke"),
                    ("role", "reviewer"),
                    ("email", EMAIL),
                ],
            ),
            (
                "/admin/allowed",
                &["add", "remove", "disallow"],
                vec![
                    ("place", "birke-notes"),
                    ("kind", "email"),
                    ("value", EMAIL),
                    ("entry", &self.entry),
                    ("fingerprint", &self.mark),
                ],
            ),
        ];
        let mut forms = vec![
            (
                "/admin/people",
                vec![
                    ("step", "invite"),
                    ("name", "mole"),
                    ("tenant", "birke"),
                    ("role", "admin"),
                ],
            ),
            (
                "/admin/people",
                vec![
                    ("step", "grant"),
                    ("name", "anna"),
                    ("tenant", "birke"),
                    ("role", "admin"),
                ],
            ),
            (
                "/admin/people",
                vec![
                    ("step", "grant"),
                    ("name", "bernd"),
                    ("tenant", "acme"),
                    ("role", "reviewer"),
                ],
            ),
        ];
        for (path, steps, fields) in pages {
            forms.extend(
                steps
                    .iter()
                    .map(|step| (path, [&[("step", *step)], &fields[..]].concat())),
            );
        }
        forms
    }

    /// What its admin and its agent see, but for the times.
    async fn state(&self) -> Vec<String> {
        let times = regex::Regex::new("<time.*?</time>").unwrap();
        let mut state = vec![self.agent.read(&self.held).await.to_string()];
        for path in PAGES {
            let page = self.berta.get(path).await;
            assert_eq!(page.status, 200);
            state.push(times.replace_all(&page.text, "").into_owned());
        }
        state
    }
}

async fn person(gateway: &Gateway, name: &str, role: &str, tenant: &str) -> Visitor {
    gateway.person_with(name, &["--role", role, "--tenant", tenant]);
    Visitor::sign_in(gateway, name).await
}

#[tokio::test]
async fn an_admin_neither_sees_nor_changes_another_tenant() {
    let birke = Birke::start().await;
    let anna = person(&birke.gateway, "anna", "admin", "acme").await;
    for path in PAGES.into_iter().chain(["/", "/trouble", "/drafts"]) {
        let page = anna.get(path).await;
        assert_eq!(page.status, 200);
        for theirs in ["birke", "berta", "bernd", id(&birke.held), &birke.mark] {
            assert!(
                !page.text.contains(theirs),
                "{theirs} on {path}: {}",
                page.text
            );
        }
    }
    assert!(
        anna.get("/admin")
            .await
            .text
            .contains("No drafts in this period")
    );

    let before = birke.state().await;
    for (path, fields) in birke.forms() {
        let reply = anna.post(path, &fields).await;
        assert!(
            reply.status < 500 && !reply.text.contains(r#"id="once""#),
            "{fields:?}"
        );
        assert_eq!(birke.state().await, before, "{path} {fields:?}");
    }

    let hash = birke.held["action_hash"].as_str().unwrap();
    let fields = [
        ("action_hash", hash),
        ("approves", "true"),
        ("finding", "0"),
        ("publish_at", "2099-01-01T12:00"),
        ("attempt", "1"),
        ("arrived", "true"),
        ("/text", "x"),
    ];
    for step in [
        "decide",
        "edit",
        "redact",
        "allow",
        "schedule",
        "unschedule",
        "settle",
        "cancel",
        "reopen",
        "dismiss",
        "retract",
    ] {
        let reply = anna
            .post(&format!("/drafts/{}/{step}", id(&birke.held)), &fields)
            .await;
        assert_eq!(reply.status, 404, "{step}");
    }
    assert_eq!(birke.state().await, before);
}

#[tokio::test]
async fn only_an_admin_of_all_of_a_persons_tenants_changes_how_they_sign_in() {
    let birke = Birke::start().await;
    birke.gateway.site.run(&[
        "user", "grant", "bernd", "--role", "reviewer", "--tenant", "acme",
    ]);
    let anna = person(&birke.gateway, "anna", "admin", "acme").await;
    let before = birke.state().await;
    let page = anna.get("/admin/people").await.text;
    assert!(page.contains("bernd") && !page.contains("birke"), "{page}");
    for step in ["link", "email", "remove_app", "sign_out"] {
        let reply = anna
            .post(
                "/admin/people",
                &[("step", step), ("name", "bernd"), ("email", EMAIL)],
            )
            .await;
        assert_eq!(reply.status, 403, "{step}");
    }
    assert_eq!(
        anna.post("/admin/people", &[("step", "remove"), ("name", "bernd")])
            .await
            .status,
        200
    );
    assert_eq!(birke.state().await, before);
}

#[tokio::test]
async fn the_admins_pages_and_forms_need_the_role_and_the_form_token() {
    let birke = Birke::start().await;
    let (rita, dora) = (
        person(&birke.gateway, "rita", "reviewer", "birke").await,
        person(&birke.gateway, "dora", "compliance", "birke").await,
    );
    let before = birke.state().await;
    let allow = format!("/drafts/{}/allow", id(&birke.held));
    let finding = vec![
        ("action_hash", birke.held["action_hash"].as_str().unwrap()),
        ("finding", "0"),
    ];
    for (path, fields) in birke.forms().into_iter().chain([(allow.as_str(), finding)]) {
        let replies = [
            rita.post(path, &fields).await,
            dora.post(path, &fields).await,
            birke.berta.post_as_is(path, &fields).await,
        ];
        assert_eq!(
            replies.map(|reply| reply.status),
            [403; 3],
            "{path} {fields:?}"
        );
    }
    for path in PAGES {
        assert_eq!(
            [rita.get(path).await.status, dora.get(path).await.status],
            [403; 2],
            "{path}"
        );
    }
    assert_eq!(birke.state().await, before);
}
