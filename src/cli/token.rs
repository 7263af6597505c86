//! `pubgate token`. Only the token or the list goes to standard output.

use std::time::Duration;

use chrono::{DateTime, Utc};

use super::Site;
use crate::config::span;
use crate::draft::TokenId;
use crate::operations::tokens::{self, Lifetime};

#[derive(clap::Subcommand)]
pub enum Token {
    /// Print a new token. It is stored as a hash, so it cannot be shown again
    #[command(group = clap::ArgGroup::new("holder").required(true))]
    Create {
        /// For an agent from the config file
        #[arg(long, value_name = "NAME", group = "holder")]
        agent: Option<String>,
        /// For a person, to use their roles through the API
        #[arg(long, value_name = "NAME", group = "holder")]
        user: Option<String>,
        #[command(flatten)]
        expiry: Expiry,
    },
    /// Let a revoked agent in through its database role again
    DatabaseRole {
        #[arg(long, value_name = "NAME")]
        agent: String,
    },
    /// List the tokens in force, with their last use
    List,
    /// Print a new token in place of an old one, whose drafts carry on. For a leaked token, use `pubgate revoke --token`
    Rotate {
        /// From `pubgate token list`
        id: uuid::Uuid,
        /// How long the old one still works
        #[arg(long, value_name = "SPAN", default_value = "1h", value_parser = span::parse)]
        grace: Duration,
        #[command(flatten)]
        expiry: Expiry,
    },
}

#[derive(clap::Args)]
pub struct Expiry {
    /// Such as 12h or 90d, or `never` [default: 365d, or as long as the token that is rotated]
    #[arg(long, value_name = "SPAN", value_parser = |text: &str| if text == "never" { Ok(None) } else { span::parse(text).map(Some) })]
    expires: Option<Lifetime>,
}

impl Expiry {
    fn lifetime(&self) -> Lifetime {
        self.expires.unwrap_or(Some(tokens::DEFAULT_LIFETIME))
    }
}

impl Token {
    pub fn run(self, site: &Site) -> anyhow::Result<()> {
        let token = match self {
            Self::List => return list(site),
            Self::DatabaseRole { agent } => {
                return site
                    .with_store(async |store| tokens::reopen_database_role(store, &agent).await);
            }
            Self::Create {
                agent: Some(agent),
                expiry,
                ..
            } => {
                let config = site.config()?;
                site.with_store(async |store| {
                    tokens::for_agent(store, config.as_ref(), &agent, expiry.lifetime()).await
                })?
            }
            Self::Create { user, expiry, .. } => site.with_store(async |store| {
                tokens::for_user(store, &user.unwrap_or_default(), expiry.lifetime()).await
            })?,
            Self::Rotate { id, grace, expiry } => site.with_store(async |store| {
                tokens::rotate(store, TokenId(id), grace, expiry.expires).await
            })?,
        };
        println!("{}", token.expose());
        Ok(())
    }
}

fn list(site: &Site) -> anyhow::Result<()> {
    let shown = |time: Option<DateTime<Utc>>| {
        time.map_or_else(
            || "never".to_owned(),
            |time| time.format("%Y-%m-%d %H:%M").to_string(),
        )
    };
    let tokens = site.with_store(async |store| Ok(store.api_tokens().await?))?;
    println!(
        "{:36}  {:16}  {:16}  {:16}  HOLDER",
        "ID", "CREATED (UTC)", "EXPIRES", "LAST USED"
    );
    for token in tokens {
        let kind = if token.tenant.is_some() {
            "agent"
        } else {
            "user"
        };
        let parent = token
            .delegated_from
            .map(|parent| format!(", delegated from {parent}"))
            .unwrap_or_default();
        let [created, expires, used] =
            [Some(token.created_at), token.expires_at, token.last_used_at].map(shown);
        println!(
            "{}  {created:16}  {expires:16}  {used:16}  {kind} {}{parent}",
            token.id, token.holder
        );
    }
    Ok(())
}
