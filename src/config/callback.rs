//! An agent's `callback`: where it is told how its drafts ended.

use serde::Deserialize;
use url::Url;

use super::Credential;

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct CallbackConfig {
    /// For drafts that name none.
    pub url: Option<Url>,
    /// What a draft's own must start with.
    #[serde(default)]
    pub prefixes: Vec<Url>,
    pub secret: Credential,
    #[serde(default)]
    pub allow_http: bool,
}

impl CallbackConfig {
    /// Parsing has resolved `..` by now, and a receiver might resolve the escaped forms after us.
    pub fn allows(&self, url: &Url) -> bool {
        let path = url.path().to_lowercase();
        let is_plain = url.username().is_empty()
            && url.password().is_none()
            && !["%2f", "%5c", "%2e", "%25", ";"]
                .iter()
                .any(|escape| path.contains(escape));
        let is_below = |prefix: &Url| {
            let rest = url.path().strip_prefix(prefix.path().trim_end_matches('/'));
            prefix.origin() == url.origin()
                && rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
        };
        self.url.as_ref() == Some(url) || is_plain && self.prefixes.iter().any(is_below)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_is_really_below_a_prefix_is_allowed() {
        let config: CallbackConfig =
            toml::from_str("prefixes = ['https://n8n.example/waiting']\nsecret = { env = 'X' }")
                .unwrap();
        let allows = |url: &str| config.allows(&url.parse().unwrap());
        assert!(allows("https://N8N.example:443/waiting/17?signature=a%2Fb"));
        for url in [
            "https://n8n.example/waiting-room",
            "https://n8n.example/waiting/../admin",
            "https://n8n.example/waiting/%2e%2e/admin",
            "https://n8n.example/waiting/..%2Fadmin",
            "https://n8n.example/waiting/..;/admin",
            "https://n8n.example.other.example/waiting/1",
            "https://n8n.example@other.example/waiting/1",
            "https://user@n8n.example/waiting/1",
            "http://n8n.example/waiting/1",
        ] {
            assert!(!allows(url), "{url}");
        }
    }
}
