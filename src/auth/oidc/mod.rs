//! OpenID Connect's authorization code flow with PKCE, as a confidential client.
//!
//! Nothing is fetched at the start and nothing is cached: sign-ins are rare, a provider that is
//! away keeps nothing else from working, and its new keys count at once.

mod id_token;

use std::path::Path;
use std::time::Duration;

use anyhow::{Context, anyhow, ensure};
use aws_lc_rs::digest::{SHA256, digest};
use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use reqwest::header::ACCEPT;
use reqwest::{Client, RequestBuilder};
use secrecy::{ExposeSecret, SecretString};
use serde::Deserialize;
use serde_json::Value;
use url::{Url, form_urlencoded};

use crate::config::OidcConfig;
use crate::destinations::http::{self, Address};
use crate::draft::Outcome;
use crate::store::{Errand, Visit};
use id_token::Expected;

const TIMEOUT: Duration = Duration::from_secs(10);

pub struct Provider {
    client: Client,
    issuer: String,
    client_id: String,
    client_secret: SecretString,
    scope: String,
    groups_claim: String,
}

/// Whom the provider vouches for.
pub struct Identity {
    pub subject: String,
    /// Only for show: at many providers, people choose it themselves.
    pub name: String,
    pub email: Option<String>,
    pub groups: Vec<String>,
    /// When they last proved who they are, in Unix seconds.
    pub auth_time: Option<i64>,
}

#[derive(Deserialize)]
struct Metadata {
    issuer: String,
    authorization_endpoint: String,
    token_endpoint: String,
    jwks_uri: String,
    userinfo_endpoint: Option<String>,
    #[serde(default)]
    token_endpoint_auth_methods_supported: Vec<String>,
}

impl Provider {
    /// Reads the client secret, and asks the provider nothing.
    pub fn new(config: &OidcConfig, folder: &Path) -> anyhow::Result<Self> {
        let issuer = secure_url(&config.issuer).context("oidc.issuer")?;
        ensure!(
            issuer.query().is_none() && issuer.fragment().is_none(),
            "oidc.issuer takes no query or fragment"
        );
        let others = config.scopes.iter().filter(|scope| *scope != "openid");
        Ok(Self {
            client: http::client(TIMEOUT)?,
            issuer: config.issuer.clone(),
            client_id: config.client_id.clone(),
            client_secret: config
                .client_secret
                .read(folder)
                .context("oidc.client_secret")?,
            scope: others.fold("openid".to_owned(), |all, scope| format!("{all} {scope}")),
            groups_claim: config.groups_claim.clone(),
        })
    }

    /// Where to send the browser.
    pub async fn authorization_url(&self, visit: &Visit, state: &str) -> anyhow::Result<Url> {
        let mut url = secure_url(&self.discover().await?.authorization_endpoint)
            .context("the authorization endpoint")?;
        let challenge = URL_SAFE_NO_PAD.encode(digest(&SHA256, visit.verifier.as_bytes()));
        url.query_pairs_mut().extend_pairs([
            ("response_type", "code"),
            ("client_id", &self.client_id),
            ("redirect_uri", &visit.redirect_uri),
            ("scope", &self.scope),
            ("state", state),
            ("nonce", &visit.nonce),
            ("code_challenge", &challenge),
            ("code_challenge_method", "S256"),
        ]);
        if let Errand::Approve(_) = visit.errand {
            url.query_pairs_mut()
                .extend_pairs([("prompt", "login"), ("max_age", "0")]);
        }
        Ok(url)
    }

    /// Redeems the code that the browser came back with.
    pub async fn identify(&self, visit: &Visit, code: &str) -> anyhow::Result<Identity> {
        let metadata = self.discover().await?;
        let tokens = self
            .redeem(&metadata, visit, code)
            .await
            .context("cannot redeem the code")?;
        let keys = self
            .get(&metadata.jwks_uri, None)
            .await
            .context("cannot read the provider's keys")?;
        let expected = Expected {
            issuer: &self.issuer,
            client_id: &self.client_id,
            nonce: &visit.nonce,
        };
        let id_token = tokens["id_token"]
            .as_str()
            .context("there is no ID token")?;
        let claims =
            id_token::verify(id_token, &keys, &expected).context("the ID token is not valid")?;

        // Providers that keep to the letter of the standard tell the rest only here.
        let mut userinfo = Value::Null;
        if let (Value::Null, Some(endpoint)) =
            (&claims[&self.groups_claim], &metadata.userinfo_endpoint)
        {
            userinfo = self
                .get(endpoint, tokens["access_token"].as_str())
                .await
                .context("cannot read the user info")?;
            ensure!(
                userinfo["sub"] == claims["sub"],
                "the user info is about someone else"
            );
        }
        let claim = |name: &str| {
            claims
                .get(name)
                .filter(|value| !value.is_null())
                .unwrap_or(&userinfo[name])
        };
        let text = |value: &Value| value.as_str().map(str::to_owned);
        Ok(Identity {
            subject: text(&claims["sub"]).context("the ID token has no subject")?,
            name: ["preferred_username", "email", "name"]
                .into_iter()
                .find_map(|name| text(claim(name)))
                .unwrap_or_default(),
            email: text(claim("email")).filter(|_| claim("email_verified") != false),
            groups: match claim(&self.groups_claim) {
                Value::Array(groups) => groups.iter().filter_map(text).collect(),
                only => text(only).into_iter().collect(),
            },
            auth_time: claims["auth_time"].as_f64().map(|seconds| seconds as i64),
        })
    }

    async fn discover(&self) -> anyhow::Result<Metadata> {
        let url = format!(
            "{}/.well-known/openid-configuration",
            self.issuer.trim_end_matches('/')
        );
        let metadata: Metadata = self
            .get(&url, None)
            .await
            .and_then(|json| Ok(serde_json::from_value(json)?))
            .with_context(|| format!("cannot read {url}"))?;
        ensure!(
            metadata.issuer == self.issuer,
            "the provider calls itself {:?}; oidc.issuer must be exactly that",
            metadata.issuer
        );
        Ok(metadata)
    }

    async fn redeem(
        &self,
        metadata: &Metadata,
        visit: &Visit,
        code: &str,
    ) -> anyhow::Result<Value> {
        let mut request = self.client.post(secure_url(&metadata.token_endpoint)?);
        let mut form = vec![
            ("grant_type", "authorization_code"),
            ("code", code),
            ("redirect_uri", &visit.redirect_uri),
            ("code_verifier", &visit.verifier),
        ];
        let (id, secret) = (self.client_id.as_str(), self.client_secret.expose_secret());
        let methods = &metadata.token_endpoint_auth_methods_supported;
        if methods.is_empty() || methods.iter().any(|method| method == "client_secret_basic") {
            // RFC 6749, 2.3.1.
            let encode =
                |text: &str| form_urlencoded::byte_serialize(text.as_bytes()).collect::<String>();
            request = request.basic_auth(encode(id), Some(encode(secret)));
        } else {
            form.extend([("client_id", id), ("client_secret", secret)]);
        }
        fetch(request.form(&form)).await
    }

    async fn get(&self, url: &str, access_token: Option<&str>) -> anyhow::Result<Value> {
        let request = self.client.get(secure_url(url)?);
        fetch(match access_token {
            Some(token) => request.bearer_auth(token),
            None => request,
        })
        .await
    }
}

fn secure_url(text: &str) -> anyhow::Result<Url> {
    Address::try_from(text.to_owned())
        .map_err(anyhow::Error::msg)?
        .checked(false)
        .map_err(|_| anyhow!("plain http is only for loopback; use https"))
}

/// An error tells the status and OAuth's error code, and no more: a body can hold tokens.
async fn fetch(request: RequestBuilder) -> anyhow::Result<Value> {
    let answer = http::exchange(request.header(ACCEPT, "application/json"))
        .await
        .map_err(|outcome| match outcome {
            Outcome::Unavailable(trouble, _) | Outcome::Unknown(trouble) => anyhow!(trouble.detail),
            _ => anyhow!("the request failed"),
        })?;
    let json: Value = serde_json::from_slice(&answer.body).unwrap_or_default();
    ensure!(
        answer.status.is_success(),
        "HTTP {} {}",
        answer.status.as_u16(),
        error_code(json["error"].as_str().unwrap_or_default())
    );
    ensure!(json.is_object(), "the answer is no JSON object");
    Ok(json)
}

/// An OAuth error code, made fit for the log.
pub fn error_code(given: &str) -> String {
    let plain = |c: &char| c.is_ascii_lowercase() || *c == '_';
    given.chars().take_while(plain).take(40).collect()
}
