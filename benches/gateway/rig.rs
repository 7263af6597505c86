//! A gateway on its private database, with a destination for each door.

use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use sqlx::postgres::PgConnectOptions;
use sqlx::{AssertSqlSafe, ConnectOptions, PgConnection};

use crate::support::{Gateway, Site, free_port, random_text};
use crate::wire::Receiver;

pub struct Rig {
    pub gateway: Gateway,
    pub receiver: Receiver,
    pub token: String,
}

impl Rig {
    pub async fn start() -> Self {
        let receiver = Receiver::start().await;
        let (url, nowhere) = (&receiver.url, format!("http://127.0.0.1:{}", free_port()));
        let webhook = r#"kind = "webhook", secret = { env = "SIGNING" }"#;
        // The CRM takes whatever is found in a text, and the blog waits for a person.
        let open =
            r#"audience = "internal", policy = { allow = ["personal", "financial", "statement"] }"#;
        let config = format!(
            r#"destinations.crm = {{ {webhook}, url = "{url}", {open} }}
               destinations.dead = {{ {webhook}, url = "{nowhere}", {open} }}
               destinations.blog = {{ {webhook}, url = "{url}" }}
               destinations.chat = {{ kind = "slack", url = "{nowhere}", token = {{ env = "WORD" }}, channels = ["C1"], per_second = 100000, shadow = true, {open} }}
               destinations.press = {{ kind = "wordpress", url = "{nowhere}", user = "u", password = {{ env = "WORD" }}, shadow = true, {open} }}
               [agents.bot]
               destinations = ["crm", "dead", "blog", "chat", "press"]
               budget.drafts_per_hour = 1000000000
               database_role = "bot""#
        );
        let signing = format!(
            "whsec_{}",
            BASE64_STANDARD.encode(rand::random::<[u8; 24]>())
        );
        let site = Site::trial()
            .with_config(&config)
            .with("SIGNING", &signing)
            .with("WORD", &random_text(24));
        let gateway = site.start().await;
        Self {
            token: site.run(&["token", "create", "--agent", "bot"]),
            gateway,
            receiver,
        }
    }

    pub fn authorization(&self) -> String {
        format!("authorization: Bearer {}\r\n", self.token)
    }

    pub fn database_url(&self) -> String {
        format!(
            "postgres://pubgate@localhost/postgres?host={}",
            self.gateway.site.path("data dir/postgres").display()
        )
        .replace(' ', "%20")
    }

    pub async fn database(&self) -> PgConnection {
        self.database_url()
            .parse::<PgConnectOptions>()
            .unwrap()
            .connect()
            .await
            .unwrap()
    }

    pub async fn number(&self, query: &str) -> f64 {
        let query = sqlx::query_scalar(AssertSqlSafe(format!("SELECT ({query})::float8")));
        query.fetch_one(&mut self.database().await).await.unwrap()
    }

    /// Until nothing that could leave is left.
    pub async fn drain(&self) {
        let open = "SELECT count(*) FROM pubgate.drafts WHERE finished_at IS NULL AND state <= 'cleared' AND state <> 'held' AND destination <> 'dead'";
        while self
            .number(&format!(
                "({open}) + (SELECT count(*) FROM pubgate.inbox WHERE request IS NOT NULL)"
            ))
            .await
            > 0.0
        {
            tokio::time::sleep(Duration::from_millis(100)).await;
        }
    }

    /// CPU seconds so far of the gateway, and of all of Postgres's processes.
    pub fn cpu(&self) -> [f64; 2] {
        let read = |path: String| std::fs::read_to_string(path).unwrap_or_default();
        let seconds = |pid: &str, fields| {
            let stat = read(format!("/proc/{pid}/stat"));
            stat.split(' ')
                .skip(13)
                .take(fields)
                .map(|ticks| ticks.parse::<f64>().unwrap() / 100.0)
                .sum::<f64>()
        };
        let pid_file = read(
            self.gateway
                .site
                .path("data dir/postgres/data/postmaster.pid")
                .display()
                .to_string(),
        );
        let postmaster = pid_file.lines().next().unwrap();
        let children = read(format!("/proc/{postmaster}/task/{postmaster}/children"));
        [
            seconds(&self.gateway.pid().to_string(), 2),
            seconds(postmaster, 4)
                + children
                    .split_whitespace()
                    .map(|pid| seconds(pid, 2))
                    .sum::<f64>(),
        ]
    }

    pub fn memory(&self) -> String {
        let [now, peak] =
            ["VmRSS:", "VmHWM:"].map(|field| megabytes(self.gateway.pid(), field).unwrap());
        format!("{now} MB, at most {peak} MB so far")
    }
}

pub fn megabytes(pid: u32, field: &str) -> Option<usize> {
    let status = std::fs::read_to_string(format!("/proc/{pid}/status")).ok()?;
    Some(
        status
            .split_once(field)?
            .1
            .split_whitespace()
            .next()?
            .parse::<usize>()
            .ok()?
            * 1024
            / 1_000_000,
    )
}
