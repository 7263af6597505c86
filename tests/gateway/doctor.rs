//! `pubgate doctor`.

use crate::support::{Fake, random_text, wordpress};

#[tokio::test]
async fn each_login_is_checked_and_nothing_is_published() {
    let fake = Fake::start().await;
    let site = fake
        .site(&format!(
            "{}\ndestinations.notes = {{ kind = 'folder', path = 'notes' }}",
            wordpress::destination(30)
        ))
        .with("BLOG_PASSWORD", wordpress::password());
    let report = site.run(&["doctor"]);
    for line in [
        "posts can be read back",
        "cannot publish pages",
        "C2 can be read back",
        "without the scope files:write",
        "takes connections",
        "can be written to",
    ] {
        assert!(report.contains(line), "{report}");
    }

    let report = site
        .clone()
        .with("BLOG_PASSWORD", &random_text(24))
        .with("SLACK_TOKEN", &random_text(40))
        .without("SIGNING")
        .try_run(&["doctor"])
        .unwrap_err();
    assert!(
        report.matches("FAILED  cannot sign in").count() == 2
            && report.contains("SIGNING is not set"),
        "{report}"
    );
    assert_eq!((fake.records().writes, site.files_in("notes")), (0, 0));
}
