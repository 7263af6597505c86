//! `pubgate user`. Only a link or a list goes to standard output.

use anyhow::Context;

use super::{Site, one_of};
use crate::config::DEFAULT_TENANT;
use crate::operations::accounts;
use crate::operations::control::Admin;
use crate::operations::people::{NewPerson, password_url};
use crate::store::{Profile, Role, Store};

#[derive(clap::Subcommand)]
pub enum User {
    /// Add a person. Without a password, prints an invitation link, at which they choose one
    Add {
        name: String,
        #[command(flatten)]
        grant: Roles,
        /// Where they are told about waiting drafts
        #[arg(long, value_name = "ADDRESS")]
        email: Option<String>,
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
    /// Set a person's e-mail address. An empty one removes it
    Email { name: String, address: String },
    /// Print a link at which a person chooses a new password
    Reset { name: String },
    /// End a person's sessions, and their unused links
    SignOut { name: String },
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
                email,
                password_stdin,
            } => {
                let password = password_stdin.then(read_password).transpose()?;
                let new = NewPerson {
                    name: &name,
                    email: email.as_deref(),
                    tenants: &grant.tenants,
                    roles: &grant.roles,
                    password_hash: password
                        .as_deref()
                        .map(accounts::hash_new_password)
                        .transpose()?,
                };
                site.with_store(async |store| {
                    Admin::on_command_line(store).add_person(new).await?;
                    eprintln!("Added {name}.");
                    if password.is_none() {
                        println!("{}", password_link(store, &name).await?);
                    }
                    Ok(())
                })?;
            }
            Self::Grant { name, grant } => {
                site.with_store(async |store| {
                    Ok(Admin::on_command_line(store)
                        .grant(&name, &grant.tenants, &grant.roles)
                        .await?)
                })?;
                eprintln!("Granted.");
            }
            Self::List => site
                .with_store(async |store| Ok(Admin::on_command_line(store).people().await?))?
                .iter()
                .for_each(print),
            Self::Email { name, address } => {
                site.with_store(async |store| {
                    Ok(Admin::on_command_line(store)
                        .set_email(&name, Some(&address))
                        .await?)
                })?;
                eprintln!("Set the address of {name}.");
            }
            Self::Reset { name } => println!(
                "{}",
                site.with_store(async |store| password_link(store, &name).await)?
            ),
            Self::SignOut { name } => {
                site.with_store(async |store| {
                    Ok(Admin::on_command_line(store).sign_out(&name).await?)
                })?;
                eprintln!("Ended the sessions of {name}.");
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

/// A line for each of their tenants.
fn print(
    Profile {
        id,
        name,
        roles,
        has_totp,
        email,
        ..
    }: &Profile,
) {
    for of_tenant in roles.chunk_by(|one, other| one.0 == other.0) {
        let names: Vec<_> = of_tenant.iter().map(|(_, role)| role.to_string()).collect();
        let tenant = Some(&of_tenant[0].0)
            .filter(|tenant| *tenant != DEFAULT_TENANT)
            .map(|tenant| format!(" in {tenant}"));
        let (totp, email) = (
            if *has_totp { ", with TOTP" } else { "" },
            email.as_ref().map(|email| format!(" <{email}>")),
        );
        println!(
            "{id}  {name}: {}{}{totp}{}",
            names.join(", "),
            tenant.unwrap_or_default(),
            email.unwrap_or_default()
        );
    }
}

async fn password_link(store: &Store, name: &str) -> anyhow::Result<String> {
    let token = Admin::on_command_line(store)
        .password_link(name, false)
        .await?;
    Ok(password_url(
        &accounts::public_url(store).await?,
        &token.context("the link was mailed")?,
    ))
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
