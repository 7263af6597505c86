//! What the trial prints on standard output. The logs, on standard error, never hold a token.

use crate::config::{Config, SAMPLE_AGENT};
use crate::crypto::{Token, random_text};

/// `samples` is the admin's sign-in link and the agent's token, on the first start.
pub fn print(config: &Config, samples: Option<(String, Token)>) {
    let outbox = config.folder.join("outbox");
    println!(
        "\npubgate runs as a trial: it has no config file, and publishes into {}.\n",
        outbox.display()
    );
    let Some((link, token)) = samples else {
        let pubgate = std::env::args().next().unwrap_or_default();
        let place = format!("--data-dir '{}'", config.folder.display());
        println!("A new sign-in link:    {pubgate} {place} user link admin");
        println!("A new agent's token:   {pubgate} {place} token create --agent {SAMPLE_AGENT}\n");
        return;
    };
    println!("Sign in to the review queue. This link works once:\n\n  {link}\n");
    println!("Then paste these into another terminal, as an agent would send them.\n");
    let leak = format!(
        "Import fixed, it now uses postgres://shop:{}@db.internal/shop",
        random_text(20)
    );
    for (what, destination, content) in [
        (
            "is published",
            "notes",
            r#"{"text": "The nightly import is through."}"#.to_owned(),
        ),
        (
            "is blocked, for its password",
            "notes",
            format!(r#"{{"text": "{leak}"}}"#),
        ),
        (
            "waits for your review",
            "website",
            r#"{"title": "We are hiring", "text": "Write to eva.huber@firma.example."}"#.to_owned(),
        ),
    ] {
        println!("# This one {what}:");
        println!(
            r#"curl -s '{}/v1/drafts?wait=5' -H 'Authorization: Bearer {}' -d '{{"destination": "{destination}", "content": {content}}}'"#,
            config.public_url(),
            token.expose()
        );
        println!();
    }
}
