//! Random steps, alone and racing in pairs on two nodes, against a model of what must follow.
//!
//! `PUBGATE_TEST_SEED` picks another sequence.

use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use serde_json::{Value, json};

use crate::support::client::id;
use crate::support::{Client, Fake, Gateway, eventually};

const STEPS: u64 = 220;
const REVIEWERS: [&str; 2] = ["rita", "ralf"];

#[derive(Debug, Clone, Copy)]
enum Step {
    Submit {
        text: u64,
        risky: bool,
        token: usize,
    },
    Edit {
        draft: usize,
        text: u64,
    },
    /// With the hash that the reviewer read before this round.
    Approve {
        draft: usize,
        revision: u64,
        reviewer: usize,
    },
    Cancel {
        draft: usize,
    },
    Expire {
        draft: usize,
    },
    Reopen {
        draft: usize,
    },
    Stop,
    Resume,
    RevokeToken {
        token: usize,
    },
    RevokeReviewer {
        reviewer: usize,
    },
}

#[derive(Debug, Clone, PartialEq)]
struct Draft {
    state: &'static str,
    text: u64,
    revision: u64,
    risky: bool,
    token: usize,
    approver: Option<usize>,
}

#[derive(Debug, Clone, Default)]
struct Model {
    drafts: Vec<Draft>,
    stopped: bool,
    revoked_tokens: Vec<usize>,
    revoked_reviewers: Vec<usize>,
}

impl Model {
    /// Returns whether the gateway must accept the step.
    fn apply(&mut self, step: Step) -> bool {
        let waits = |draft: &Draft| ["held", "cleared"].contains(&draft.state);
        let first_state = |risky| if risky { "held" } else { "cleared" };
        match step {
            Step::Submit { token, .. } if self.revoked_tokens.contains(&token) => return false,
            Step::Submit { text, risky, token } => self.drafts.push(Draft {
                state: first_state(risky),
                text,
                revision: 1,
                risky,
                token,
                approver: None,
            }),
            Step::Edit { draft, text } if self.drafts[draft].state == "held" => {
                let draft = &mut self.drafts[draft];
                (draft.text, draft.revision) = (text, draft.revision + 1);
            }
            Step::Approve {
                draft,
                revision,
                reviewer,
            } => {
                let draft = &mut self.drafts[draft];
                if draft.state != "held"
                    || draft.revision != revision
                    || self.revoked_reviewers.contains(&reviewer)
                {
                    return false;
                }
                (draft.state, draft.approver) = ("cleared", Some(reviewer));
            }
            Step::Cancel { draft }
                if waits(&self.drafts[draft]) || self.drafts[draft].state == "cancelled" =>
            {
                self.drafts[draft].state = "cancelled"
            }
            Step::Expire { draft } if waits(&self.drafts[draft]) => {
                self.drafts[draft].state = "expired"
            }
            Step::Reopen { draft }
                if self.drafts[draft].state == "expired"
                    && !self.revoked_tokens.contains(&self.drafts[draft].token) =>
            {
                let draft = &mut self.drafts[draft];
                (draft.state, draft.revision, draft.approver) =
                    (first_state(draft.risky), draft.revision + 1, None);
            }
            Step::Edit { .. } | Step::Cancel { .. } | Step::Expire { .. } | Step::Reopen { .. } => {
                return false;
            }
            Step::Stop => self.stopped = true,
            Step::Resume => self.stopped = false,
            Step::RevokeToken { token } => {
                self.revoked_tokens.push(token);
                self.drafts
                    .iter_mut()
                    .filter(|draft| draft.token == token && waits(draft))
                    .for_each(|draft| draft.state = "cancelled");
            }
            Step::RevokeReviewer { reviewer } => {
                self.revoked_reviewers.push(reviewer);
                for draft in self
                    .drafts
                    .iter_mut()
                    .filter(|draft| draft.state == "cleared" && draft.approver == Some(reviewer))
                {
                    (draft.state, draft.approver) = ("held", None);
                }
            }
        }
        true
    }

    fn deliver(&mut self) {
        self.drafts
            .iter_mut()
            .filter(|draft| draft.state == "cleared" && !self.stopped)
            .for_each(|draft| draft.state = "accepted");
    }

    /// Where the accepted steps can lead: in either order, with or without deliveries in between.
    fn futures(&self, accepted: &[Step]) -> Vec<Self> {
        let orders = [accepted.to_vec(), accepted.iter().rev().copied().collect()];
        let future = |(order, delivers): (&Vec<Step>, bool)| {
            let mut model = self.clone();
            for &step in order {
                model.apply(step).then_some(())?;
                if delivers {
                    model.deliver();
                }
            }
            model.deliver();
            Some(model)
        };
        orders
            .iter()
            .flat_map(|order| [(order, false), (order, true)])
            .filter_map(future)
            .collect()
    }
}

struct World {
    nodes: [Gateway; 2],
    agent: Client,
    admin: Client,
    tokens: Vec<(Client, String)>,
    reviewers: [Client; 2],
    /// As the API last showed them.
    drafts: Vec<Value>,
}

impl World {
    /// The answer, if the gateway accepts the step.
    async fn take(&self, step: Step, node: usize) -> Option<Value> {
        let at = |client: &Client| client.at(&self.nodes[node]);
        let (admin, path) = (at(&self.admin), |draft: usize, verb| {
            format!("/v1/drafts/{}/{verb}", id(&self.drafts[draft]))
        });
        let reply = match step {
            Step::Submit { text, risky, token } => {
                let labels = if risky { vec!["statement"] } else { vec![] };
                at(&self.tokens[token].0).post("/v1/drafts", &json!({"destination": "crm", "content": {"n": text}, "labels": labels})).await
            }
            Step::Edit { draft, text } => admin.post(&path(draft, "revise"), &json!({"action_hash": self.drafts[draft]["action_hash"], "content": {"n": text}})).await,
            Step::Approve { draft, reviewer, .. } => at(&self.reviewers[reviewer]).decide("approve", &self.drafts[draft]).await,
            Step::Cancel { draft } => at(&self.agent).post(&path(draft, "cancel"), &json!({})).await,
            Step::Reopen { draft } => admin.post(&path(draft, "reopen"), &json!({})).await,
            Step::Stop => admin.post("/v1/stop", &json!({})).await,
            Step::Resume => admin.post("/v1/resume", &json!({})).await,
            Step::RevokeToken { token } => admin.delete(&format!("/v1/tokens/{}", self.tokens[token].1)).await,
            Step::RevokeReviewer { reviewer } => admin.post("/v1/revoke", &json!({"user": REVIEWERS[reviewer]})).await,
            Step::Expire { draft } => {
                let overdue = format!("UPDATE drafts SET deadline = now(), expires_at = now() WHERE id = '{}' AND state <= 'cleared' RETURNING 1", id(&self.drafts[draft]));
                return (self.sql(&overdue) == "1").then_some(Value::Null);
            }
        };
        assert!(reply.status < 500, "{step:?}: {}", reply.text);
        (reply.status < 300).then_some(reply.json)
    }

    /// Each draft's state and revision, once nothing moves any more.
    async fn at_rest(&self) -> Vec<String> {
        let rows = "SELECT CASE WHEN state IN ('received', 'sending') OR finished_at IS NULL AND expires_at <= now()
                        OR state = 'cleared' AND NOT EXISTS (SELECT FROM switches) THEN 'moving' ELSE state || ' ' || revision END FROM drafts ORDER BY id";
        eventually("rest", async || {
            Some(self.sql(rows)).filter(|rows| !rows.contains("moving"))
        })
        .await
        .lines()
        .map(str::to_owned)
        .collect()
    }

    fn sql(&self, statement: &str) -> String {
        self.nodes[0].site.database().sql(statement)
    }
}

fn random_step(random: &mut StdRng, model: &Model, tokens: usize, text: u64) -> Step {
    // Mostly the latest drafts, since older ones are final.
    let draft = model
        .drafts
        .len()
        .saturating_sub(random.random_range(1..=3));
    let (token, reviewer) = (
        tokens - random.random_range(1..=2),
        random.random_range(0..2),
    );
    match if model.drafts.is_empty() {
        0
    } else {
        random.random_range(0..24)
    } {
        0..5 => Step::Submit {
            text,
            risky: random.random_bool(0.75),
            token,
        },
        5..8 => Step::Edit { draft, text },
        8..14 => Step::Approve {
            draft,
            revision: model.drafts[draft].revision,
            reviewer,
        },
        14 => Step::Cancel { draft },
        15 => Step::Expire { draft },
        16..18 => Step::Reopen { draft },
        18..20 => Step::Stop,
        20 => Step::Resume,
        21 => Step::RevokeToken { token },
        _ => Step::RevokeReviewer { reviewer },
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn no_interleaving_sends_what_was_not_authorised_or_loses_what_was() {
    let seed = std::env::var("PUBGATE_TEST_SEED").map_or(1, |seed| seed.parse().unwrap());
    let (mut random, mut model, fake) = (
        StdRng::seed_from_u64(seed),
        Model::default(),
        Fake::start().await,
    );
    let site = fake.site("");
    let nodes = [site.start().await, site.start().await];
    let (agent, admin, reviewers) = (
        nodes[0].agent("bot"),
        nodes[0].person("ada", "admin"),
        REVIEWERS.map(|name| nodes[0].person(name, "reviewer")),
    );
    let tokens = vec![
        agent.delegate(json!({})).await,
        agent.delegate(json!({})).await,
    ];
    let mut world = World {
        nodes,
        agent,
        admin,
        tokens,
        reviewers,
        drafts: Vec::new(),
    };

    for round in 0..STEPS {
        let [first, second] = [2 * round, 2 * round + 1]
            .map(|text| random_step(&mut random, &model, world.tokens.len(), text));
        // Two new drafts could take either place in the list, and the clock is no request that could race.
        let races = random.random_bool(0.5)
            && !matches!(
                (first, second),
                (Step::Submit { .. }, Step::Submit { .. })
                    | (Step::Expire { .. }, _)
                    | (_, Step::Expire { .. })
            );
        let answers = tokio::join!(world.take(first, 0), async {
            if races {
                world.take(second, 1).await
            } else {
                None
            }
        });
        let accepted: Vec<_> = [(first, answers.0), (second, answers.1)]
            .into_iter()
            .filter_map(|(step, answer)| Some((step, answer?)))
            .collect();
        assert!(
            races || model.clone().apply(first) != accepted.is_empty(),
            "round {round}: {first:?} in {model:#?}"
        );

        let (futures, observed) = (
            model.futures(&accepted.iter().map(|(step, _)| *step).collect::<Vec<_>>()),
            world.at_rest().await,
        );
        let story =
            format!("round {round}: {first:?}, {second:?} (racing: {races}) led to {observed:?}");
        let stopped = world.sql("SELECT count(*) FROM switches") == "1";
        model = futures
            .iter()
            .find(|future| future.stopped == stopped)
            .expect(&story)
            .clone();
        assert_eq!(observed.len(), model.drafts.len(), "{story}");
        for (index, seen) in observed.iter().enumerate() {
            let fits = |draft: &&Draft| format!("{} {}", draft.state, draft.revision) == *seen;
            model.drafts[index] = futures
                .iter()
                .map(|future| &future.drafts[index])
                .find(fits)
                .expect(&story)
                .clone();
        }
        let mut received: Vec<_> = fake
            .records()
            .hooks
            .iter()
            .map(|(_, body)| {
                serde_json::from_str::<Value>(body).unwrap()["n"]
                    .as_u64()
                    .unwrap()
            })
            .collect();
        let mut authorised: Vec<_> = model
            .drafts
            .iter()
            .filter(|draft| draft.state == "accepted")
            .map(|draft| draft.text)
            .collect();
        received.sort_unstable();
        authorised.sort_unstable();
        assert_eq!(received, authorised, "{story}");

        // Granting again must revive nothing, which the next round would show.
        for (step, answer) in accepted {
            match step {
                Step::Submit { .. } => world.drafts.push(answer),
                Step::RevokeToken { .. } => {
                    world.tokens.push(world.agent.delegate(json!({})).await)
                }
                _ => {}
            }
        }
        for reviewer in model.revoked_reviewers.drain(..) {
            site.run(&["user", "grant", REVIEWERS[reviewer], "--role", "reviewer"]);
            world.reviewers[reviewer].token =
                site.run(&["token", "create", "--user", REVIEWERS[reviewer]]);
        }
        for index in world.drafts.len().saturating_sub(3)..world.drafts.len() {
            world.drafts[index] = world.agent.read(&world.drafts[index]).await;
        }
    }
    assert!(
        model
            .drafts
            .iter()
            .any(|draft| draft.state == "accepted" && draft.revision > 1),
        "the steps never got an edited draft through"
    );
    let unlogged = "SELECT count(*) FROM drafts d WHERE NOT EXISTS (SELECT FROM events WHERE draft_id = d.id AND kind = 'draft.' || state)";
    assert_eq!(world.sql(unlogged), "0");
}
