//! `pubgate user`. Only a link or a list goes to standard output.

use anyhow::Context;

use super::{Site, one_of};
use crate::config::DEFAULT_TENANT;
use crate::operations::accounts;
use crate::store::{Member, Role};

#[derive(clap::Subcommand)]
pub enum User {
    /// Add a person. Without a password, prints a one-time sign-in link
    Add {
        name: String,
        #[command(flatten)]
        grant: Roles,
        /// Read the password from the first line of standard input
        #[arg(long)]
        password_stdin: bool,
    },
    /// Give a person more roles. `pubgate revoke --user` takes them away
    Grant {
        name: String,
        #[command(flatten)]
        grant: Roles,
    },
    /// List people and their roles
    List,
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

#[derive(clap::Args)]
pub struct Roles {
    /// Reviewers and admins read and decide drafts, and admins also stop and revoke. Can be repeated
    #[arg(long = "role", required = true, value_name = "ROLE", value_parser = one_of::<Role>())]
    roles: Vec<Role>,
    /// Where the roles hold, if the config has tenants. Can be repeated
    #[arg(long = "tenant", value_name = "NAME")]
    tenants: Vec<String>,
}

impl User {
    pub fn run(self, site: &Site) -> anyhow::Result<()> {
        match self {
            Self::Add {
                name,
                grant,
                password_stdin,
            } => {
                let password = password_stdin.then(read_password).transpose()?;
                site.with_store(async |store| {
                    accounts::add_user(
                        store,
                        &name,
                        &grant.tenants,
                        &grant.roles,
                        password.as_deref(),
                    )
                    .await?;
                    eprintln!("Added {name}.");
                    if password.is_none() {
                        println!("{}", accounts::sign_in_link(store, &name).await?);
                    }
                    Ok(())
                })?;
            }
            Self::Grant { name, grant } => {
                site.with_store(async |store| {
                    accounts::grant(store, &name, &grant.tenants, &grant.roles).await
                })?;
                eprintln!("Granted.");
            }
            Self::List => {
                for Member {
                    id,
                    name,
                    tenant,
                    roles,
                    has_totp,
                } in site.with_store(async |store| Ok(store.members().await?))?
                {
                    let roles: Vec<_> = roles.iter().map(Role::to_string).collect();
                    let tenant = if tenant == DEFAULT_TENANT {
                        String::new()
                    } else {
                        format!(" in {tenant}")
                    };
                    println!(
                        "{id}  {name}: {}{tenant}{}",
                        roles.join(", "),
                        if has_totp { ", with TOTP" } else { "" }
                    );
                }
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
