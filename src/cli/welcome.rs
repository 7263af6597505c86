//! What `serve` says at the start. Only the trial prints a token, and on standard output, never in the log.

use crate::config::{Config, DEFAULT_TENANT, SAMPLE_AGENT};
use crate::crypto::{Token, random_text};
use crate::operations::Gateway;
use crate::store::StoreError;

/// Logs what would keep drafts waiting, or lowers the bar for them.
pub async fn warn(gateway: &Gateway) -> Result<(), StoreError> {
    let gaps = gateway.store.review_gaps().await?;
    let lacking = |has_reviewer| {
        gaps.iter()
            .filter(|gap| gap.has_reviewer == has_reviewer)
            .map(|gap| gap.destination.as_str())
            .collect::<Vec<_>>()
            .join(", ")
    };
    let (any, enough) = (lacking(false), lacking(true));
    if !any.is_empty() {
        tracing::warn!(
            "Nobody can review drafts for {any}. Run `pubgate user add NAME --role reviewer`, and check the destination's `reviewers`."
        );
    }
    if !enough.is_empty() {
        tracing::warn!(
            "Too few reviewers could approve an R4 draft for {enough}. Each needs `pubgate user totp NAME`; a firm with one reviewer sets review.r4_approvers = 1."
        );
    }
    let untold = gateway.untold_destinations().await?;
    if !untold.is_empty() {
        tracing::warn!(
            "Nobody is told when a draft for {} waits. Set notify.reviewers, or [mail] and `pubgate user email`.",
            untold.join(", ")
        );
    }
    for tenant in gateway
        .config
        .tenants
        .keys()
        .filter(|tenant| gateway.config.r4_approvers(tenant) == 1)
    {
        let whose = if tenant == DEFAULT_TENANT {
            String::new()
        } else {
            format!(" of {tenant}")
        };
        tracing::warn!(
            "One person is enough to approve an R4 draft{whose}, since r4_approvers is 1."
        );
    }
    for switch in gateway.store.switches().await? {
        tracing::warn!(
            "Sending is stopped for {}. `pubgate resume` lets it go on.",
            switch.selection
        );
    }
    let soon = chrono::Utc::now() + chrono::TimeDelta::days(14);
    for token in gateway
        .store
        .api_tokens()
        .await?
        .iter()
        .filter(|token| token.tenant.is_some() && token.delegated_from.is_none())
    {
        if token.expires_at.is_some_and(|end| end < soon) {
            tracing::warn!(
                agent.name = token.holder,
                "A token expires within two weeks: pubgate token rotate {}",
                token.id
            );
        }
    }
    Ok(())
}

/// `samples` is the admin's sign-in link and the agent's token, on the first start.
pub fn print(config: &Config, public_url: &str, samples: Option<(String, Token)>) {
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
            public_url,
            token.expose()
        );
        println!();
    }
}
