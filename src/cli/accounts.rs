//! `pubgate user` and `pubgate token`. Only the link or token goes to standard output.

use anyhow::Context;

use super::{Site, one_of};
use crate::operations::accounts;
use crate::store::Role;

#[derive(clap::Subcommand)]
pub enum User {
    /// Add a person. Without a password, prints a one-time sign-in link
    Add {
        name: String,
        /// Reviewers and admins can read and decide drafts. Repeat for several roles
        #[arg(long = "role", required = true, value_name = "ROLE", value_parser = one_of::<Role>())]
        roles: Vec<Role>,
        /// Read the password from the first line of standard input
        #[arg(long)]
        password_stdin: bool,
    },
    /// Set a person's password, and sign them out everywhere
    Password {
        name: String,
        /// Read the password from the first line of standard input
        #[arg(long, required = true)]
        password_stdin: bool,
    },
    /// Print a sign-in link that works once, within a day
    Link { name: String },
    /// Print a link for a person's authenticator app, which two-person approvals need
    Totp { name: String },
}

impl User {
    pub fn run(self, site: &Site) -> anyhow::Result<()> {
        match self {
            Self::Add {
                name,
                roles,
                password_stdin,
            } => {
                let password = password_stdin.then(read_password).transpose()?;
                site.with_store(async |store| {
                    accounts::add_user(store, &name, &roles, password.as_deref()).await?;
                    eprintln!("Added {name}.");
                    if password.is_none() {
                        println!("{}", accounts::sign_in_link(store, &name).await?);
                    }
                    Ok(())
                })?;
            }
            Self::Password { name, .. } => {
                let password = read_password()?;
                site.with_store(async |store| {
                    accounts::set_password(store, &name, &password).await
                })?;
                eprintln!("Set the password of {name}.");
            }
            Self::Link { name } => println!(
                "{}",
                site.with_store(async |store| accounts::sign_in_link(store, &name).await)?
            ),
            Self::Totp { name } => println!(
                "{}",
                site.with_store(async |store| accounts::enrol_totp(store, &name).await)?
            ),
        }
        Ok(())
    }
}

fn read_password() -> anyhow::Result<String> {
    let line = std::io::stdin()
        .lines()
        .next()
        .context("standard input has no password")?;
    Ok(line
        .context("cannot read the password as UTF-8")?
        .trim_start_matches('\u{feff}')
        .to_owned())
}

#[derive(clap::Subcommand)]
pub enum Token {
    /// Print a new token. It is stored as a hash, so it cannot be shown again
    #[command(group = clap::ArgGroup::new("holder").required(true))]
    Create {
        /// For an agent from the config file
        #[arg(long, value_name = "NAME", group = "holder")]
        agent: Option<String>,
        /// For a person, to approve and reject through the API
        #[arg(long, value_name = "NAME", group = "holder")]
        user: Option<String>,
    },
}

impl Token {
    pub fn run(self, site: &Site) -> anyhow::Result<()> {
        let Self::Create { agent, user } = self;
        let config = site.config()?;
        let token = site.with_store(async |store| match agent {
            Some(agent) => accounts::token_for_agent(store, config.as_ref(), &agent).await,
            None => accounts::token_for_user(store, &user.unwrap_or_default()).await,
        })?;
        println!("{}", token.expose());
        Ok(())
    }
}
