//! What `pubgate doctor` asks WordPress.

use reqwest::Method;

use super::adapter::WordPress;
use crate::destinations::Check;

/// What is lost without each capability.
const WANTED: [(&str, &str); 4] = [
    ("publish_posts", "publish posts"),
    ("upload_files", "upload files"),
    ("publish_pages", "publish pages"),
    ("manage_categories", "create categories"),
];

impl WordPress {
    pub(super) async fn check_account(&self) -> Vec<Check> {
        let me = match self
            .api
            .item(self.api.request(Method::GET, "users/me"))
            .await
        {
            Ok(me) => me,
            Err(outcome) => return vec![Check::failed("cannot sign in", &outcome)],
        };
        let can = |capability: &str| me.fields["capabilities"][capability] == true;
        let mut checks = vec![Check::Good(format!("signed in as {}", self.api.user))];
        checks.extend(
            (!can("edit_posts")).then(|| Check::Bad("the account cannot write posts".into())),
        );
        let lacking: Vec<_> = WANTED
            .iter()
            .filter(|(capability, _)| !can(capability))
            .map(|(_, loss)| *loss)
            .collect();
        checks.extend(
            (!lacking.is_empty())
                .then(|| Check::Doubt(format!("the account cannot {}", lacking.join(", or ")))),
        );
        checks.extend(can("unfiltered_html").then(|| {
            Check::Doubt("the account can store scripts in posts; an author's cannot".into())
        }));
        for base in self.schema.types.iter().filter(|base| *base != "pages") {
            checks.push(
                match self
                    .api
                    .list(base, &[("status", "draft"), ("slug", "pubgate-doctor")])
                    .await
                {
                    Ok(_) => Check::Good(format!("{base} can be read back")),
                    Err(outcome) => Check::failed(&format!("{base} cannot be read back"), &outcome),
                },
            );
        }
        checks
    }
}
