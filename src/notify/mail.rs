//! Plain-text mail, over SMTP.

use std::path::Path;

use anyhow::{Context, bail, ensure};
use lettre::message::Mailbox;
use lettre::message::header::{ContentType, HeaderName, HeaderValue};
use lettre::transport::smtp::authentication::Credentials;
use lettre::{AsyncSmtpTransport, AsyncTransport, Message, Tokio1Executor};
use secrecy::{ExposeSecret, SecretString};

use super::TIMEOUT;
use crate::config::MailConfig;
use crate::destinations::http::is_loopback;

type Transport = AsyncSmtpTransport<Tokio1Executor>;

pub(super) struct Mailer {
    transport: Transport,
    from: Mailbox,
    pub password: Option<SecretString>,
}

impl Mailer {
    pub fn new(config: &MailConfig, folder: &Path) -> anyhow::Result<Self> {
        let MailConfig {
            url, allow_plain, ..
        } = config;
        ensure!(
            url.username().is_empty()
                && url.password().is_none()
                && url.query().is_none()
                && url.path().len() <= 1,
            "url takes only a host and a port; the login goes into `user` and `password`"
        );
        let host = url
            .host_str()
            .context("url has no host")?
            .trim_matches(['[', ']']);
        let mut builder = match url.scheme() {
            "smtps" if *allow_plain => bail!("allow_plain has no meaning with smtps://; remove it"),
            "smtps" => Transport::relay(host)?,
            "smtp" if *allow_plain || is_loopback(url) => Transport::builder_dangerous(host),
            "smtp" => Transport::starttls_relay(host)?,
            _ => bail!("url starts with smtps:// for TLS, or smtp:// for STARTTLS"),
        };
        if let Some(port) = url.port() {
            builder = builder.port(port);
        }
        let password = config
            .password
            .as_ref()
            .map(|password| password.read(folder))
            .transpose()
            .context("password")?;
        match (&config.user, &password) {
            (Some(user), Some(password)) => {
                builder = builder.credentials(Credentials::new(
                    user.clone(),
                    password.expose_secret().to_owned(),
                ))
            }
            (None, None) => {}
            _ => bail!("`user` and `password` go together"),
        }
        Ok(Self {
            transport: builder.timeout(Some(TIMEOUT)).build(),
            from: config
                .from
                .parse()
                .context("from is not an e-mail address")?,
            password,
        })
    }

    /// The error is fit for the log: a server's own words could repeat the address.
    pub async fn send(&self, to: &str, subject: &str, body: String) -> Result<(), String> {
        let build = || {
            let message = Message::builder()
                .from(self.from.clone())
                .to(Mailbox::new(None, to.parse().ok()?))
                .subject(subject)
                .message_id(Some(format!(
                    "<{}@{}>",
                    uuid::Uuid::now_v7(),
                    self.from.email.domain()
                )))
                .header(ContentType::TEXT_PLAIN)
                // Keeps out-of-office replies away.
                .raw_header(HeaderValue::new(
                    HeaderName::new_from_ascii_str("Auto-Submitted"),
                    "auto-generated".to_owned(),
                ));
            message.body(body).ok()
        };
        let sent = tokio::time::timeout(
            TIMEOUT,
            self.transport
                .send(build().ok_or("the address cannot be used")?),
        );
        match sent.await.or(Err("the mail server does not answer"))? {
            Ok(_) => Ok(()),
            Err(error) => Err(error.status().map_or_else(
                || error.to_string(),
                |code| format!("the mail server answers {code}"),
            )),
        }
    }
}
