//! The pages behind a proxy that ends TLS.

use serde_json::json;

use crate::support::Site;
use crate::support::browser::Browser;
use crate::support::client::id;
use crate::support::clients::Server;
use crate::support::gateway::FOLDERS;
use crate::support::mail::{Mailbox, address, link_in};

#[tokio::test]
async fn behind_a_tls_proxy_a_mailed_link_leads_through_signing_in_to_a_decision() {
    let (mut proxy, mailbox) = (
        Server::start("tests/clients/tls_proxy.py"),
        Mailbox::start(),
    );
    let public_url = format!("https://127.0.0.1:{}", proxy.port);
    let gateway = Site::new(&format!(
        "public_url = '{public_url}'\n{}{FOLDERS}",
        mailbox.config()
    ))
    .start()
    .await;
    proxy.tell(gateway.url.rsplit(':').next().unwrap());
    gateway.person_with("rita", &["--role", "reviewer", "--email", &address("rita")]);
    let agent = gateway.agent("bot");
    let draft = agent.publish("website", json!({"text": "Hallo"})).await;
    let (letter, page) = (
        mailbox.nth("rita", 0).await,
        format!("{public_url}/drafts/{}", id(&draft)),
    );
    assert_eq!(
        [link_in(&letter.body), draft["review_url"].as_str().unwrap()],
        [&page; 2]
    );

    let browser = Browser::start("en").await;
    browser.open(&page).await;
    browser.sign_in(&gateway, "rita").await;
    assert_eq!(browser.evaluate("location.href").await, page);
    assert_eq!(browser.previewed(".lines").await, ["Hallo"]);
    let cookie = browser.devtools("Network.getCookies", json!({})).await["cookies"][0].take();
    assert_eq!(
        json!([cookie["name"], cookie["secure"], cookie["httpOnly"]]),
        json!(["__Host-pubgate_session", true, true])
    );
    let headers = "fetch('/').then(({ headers }) => ['strict-transport-security', 'x-frame-options', 'cache-control'].map(name => headers.get(name)))";
    assert_eq!(
        browser.evaluate(headers).await,
        json!(["max-age=31536000", "DENY", "no-store"])
    );

    browser.follow("#approve").await;
    agent.until(&draft, "verified").await;
    assert_eq!(browser.evaluate("location.origin").await, public_url);
    browser.follow("#sign-out").await;
    assert_eq!(
        browser.devtools("Network.getCookies", json!({})).await["cookies"],
        json!([])
    );
}
