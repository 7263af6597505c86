//! A real mail server, aiosmtpd, which keeps what it gets.

use serde::Deserialize;

use super::clients::Server;
use super::eventually;

#[derive(Debug, Deserialize)]
pub struct Letter {
    pub to: String,
    pub subject: String,
    pub body: String,
    pub raw: String,
}

pub struct Mailbox(Server);

impl Mailbox {
    pub fn start() -> Self {
        Self(Server::start("tests/clients/mail_server.py"))
    }

    /// A line for the config.
    pub fn config(&self) -> String {
        format!(
            "mail = {{ url = 'smtp://127.0.0.1:{}', from = 'pubgate@firma.example' }}\n",
            self.0.port
        )
    }

    /// What has come so far for that person's [`address`].
    pub fn of(&self, name: &str) -> Vec<Letter> {
        let letters = self
            .0
            .printed()
            .into_iter()
            .map(|line| serde_json::from_str::<Letter>(&line).unwrap());
        letters
            .filter(|letter| letter.to == address(name))
            .collect()
    }

    /// Waits for the person's letter with that index.
    pub async fn nth(&self, name: &str, index: usize) -> Letter {
        eventually(&format!("letter {index} to {name}"), async || {
            self.of(name).into_iter().nth(index)
        })
        .await
    }
}

pub fn address(name: &str) -> String {
    format!("{name}@firma.example")
}

/// The one link in a notice.
pub fn link_in(text: &str) -> &str {
    let links: Vec<_> = text
        .split_whitespace()
        .filter(|word| word.contains("://"))
        .collect();
    assert_eq!(links.len(), 1, "{text}");
    links[0]
}
