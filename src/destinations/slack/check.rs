//! What `pubgate doctor` asks Slack.

use super::adapter::Slack;
use super::api;
use crate::destinations::{Check, http};

impl Slack {
    pub(super) async fn check_app(&self) -> Vec<Check> {
        let signed_in = async {
            let answer = http::exchange(self.api.request("auth.test")).await?;
            Ok((api::read_answer(&answer)?, answer))
        };
        let (us, answer) = match signed_in.await {
            Ok(answers) => answers,
            Err(outcome) => return vec![Check::failed("cannot sign in", &outcome)],
        };
        let mut checks = vec![Check::Good(format!(
            "signed in as {}",
            us["user"]
                .as_str()
                .or(us["user_id"].as_str())
                .unwrap_or("the app")
        ))];
        match answer
            .headers
            .get("x-oauth-scopes")
            .and_then(|scopes| scopes.to_str().ok())
        {
            None => checks.push(Check::Doubt(
                "the answer does not list the app's scopes".into(),
            )),
            Some(scopes) => {
                let lacks = |wanted| !scopes.split(',').any(|scope| scope.trim() == wanted);
                checks.extend(
                    lacks("chat:write")
                        .then(|| Check::Bad("the app lacks the scope chat:write".into())),
                );
                checks.extend(lacks("files:write").then(|| {
                    Check::Doubt("without the scope files:write, drafts with files fail".into())
                }));
            }
        }
        for channel in &self.channels {
            checks.push(match self.api.read("conversations.history", &[("channel", channel), ("limit", "1")]).await {
                Ok(_) => Check::Good(format!("{channel} can be read back")),
                Err(outcome) if api::lacks_scope(&outcome) => Check::Doubt(format!("without a history scope, messages in {channel} cannot be verified, found again or changed")),
                Err(outcome) => Check::failed(&format!("{channel} cannot be read; check the id, and invite the app"), &outcome),
            });
        }
        checks
    }
}
