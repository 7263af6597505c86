//! One person's way from the invitation on.

use totp_rs::Totp;

use super::{Scene, Walk, flows};
use crate::support::gateway::FOLDERS;
use crate::support::mail::{Mailbox, address, link_in};
use crate::support::{Site, Visitor, random_text};

pub(super) async fn walk(walk: &Walk) {
    let mailbox = Mailbox::start();
    let scene = Scene::of(|_| Site::new(&format!("{}{FOLDERS}", mailbox.config()))).await;
    walk.enter(&scene, "anna", "admin").await;
    flows!(
        walk,
        (&scene, &mailbox),
        an_invitation_leads_to_a_password_once,
        a_person_sees_and_ends_their_other_sessions,
        a_forgotten_password_is_reset_by_mail,
        an_enrolled_app_is_needed_to_sign_in,
        the_footer_switches_the_language,
    );
}

type Place<'a> = (&'a Scene, &'a Mailbox);

async fn sign_in_with(walk: &Walk, password: &str) {
    walk.fill("[name=name]", "nina").await;
    walk.fill("[name=password]", password).await;
    walk.follow("button.primary").await;
}

async fn an_invitation_leads_to_a_password_once(walk: &Walk, (scene, _): Place<'_>) {
    walk.open(&scene.url("/admin/people")).await;
    walk.fill("#invite [name=name]", "nina").await;
    walk.follow("[value=invite]").await;
    let link = walk.text("#once").await;
    walk.follow("#sign-out").await;

    walk.open(&link).await;
    walk.audit("an invitation").await;
    walk.fill("[name=password]", scene.gateway.site.password())
        .await;
    walk.follow("button.primary").await;
    assert_eq!(walk.text("#account").await, "nina");

    walk.open(&link).await;
    walk.says("main", "has been used", "schon benutzt").await;
    walk.audit("a used link").await;
}

async fn a_person_sees_and_ends_their_other_sessions(walk: &Walk, (scene, _): Place<'_>) {
    let elsewhere = Visitor::sign_in(&scene.gateway, "nina").await;
    walk.open(&scene.url("/account")).await;
    assert_eq!(walk.count("#sessions li").await, 2);
    walk.follow("[value=end_session]").await;
    assert_eq!(walk.count("#sessions li").await, 1);
    assert_eq!(elsewhere.get("/account").await.status, 303);
}

async fn a_forgotten_password_is_reset_by_mail(walk: &Walk, (scene, mailbox): Place<'_>) {
    let (old, new) = (scene.gateway.site.password(), random_text(12));
    walk.open(&scene.url("/account")).await;
    walk.fill("#mail [name=email]", &address("nina")).await;
    walk.fill("#mail [name=password]", old).await;
    walk.follow("[value=mail]").await;
    walk.follow("[value=sign_out_everywhere]").await;

    walk.follow("#forgotten").await;
    walk.audit("a forgotten password").await;
    walk.fill("[name=name]", "nina").await;
    walk.follow("button.primary").await;
    let letter = mailbox.nth("nina", 0).await;
    assert_eq!(
        letter.subject,
        walk.pick("pubgate: A new password", "pubgate: Neues Passwort")
    );
    walk.open(link_in(&letter.body)).await;
    walk.fill("[name=password]", &new).await;
    walk.follow("button.primary").await;
    walk.follow("#sign-out").await;

    sign_in_with(walk, old).await;
    walk.says("[role=alert]", "is wrong", "ist falsch").await;
    walk.audit("a wrong password").await;
    sign_in_with(walk, &new).await;
    walk.follow("#account").await;
    walk.fill("#password [name=password]", &new).await;
    walk.fill("[name=new_password]", old).await;
    walk.follow("#password button").await;
    walk.says(
        "[role=status]",
        "password is set",
        "Passwort ist gespeichert",
    )
    .await;
}

async fn an_enrolled_app_is_needed_to_sign_in(walk: &Walk, (scene, _): Place<'_>) {
    let password = scene.gateway.site.password();
    let confirm = async |code: &str| {
        walk.fill("#app [name=code]", code).await;
        walk.fill("#app [name=password]", password).await;
        walk.follow("[value=app]").await;
    };
    walk.open(&scene.url("/account")).await;
    walk.click("#app summary").await;
    let app = Totp::from_url(
        walk.evaluate("document.querySelector('#app a').href")
            .await
            .as_str()
            .unwrap(),
    )
    .unwrap();
    confirm("0").await;
    walk.says("[role=alert]", "code is wrong", "Code ist falsch")
        .await;
    walk.audit("the account").await;
    let used = app.generate_current().to_string();
    confirm(&used).await;
    walk.says("#app .badge", "Set up", "Eingerichtet").await;

    walk.follow("#sign-out").await;
    sign_in_with(walk, password).await;
    walk.fill("[name=code]", &used).await;
    walk.follow("button.primary").await;
    walk.says("[role=alert]", "used before", "schon benutzt")
        .await;
    walk.audit("a used code").await;
    // The next code is taken early, for clocks that run ahead.
    let next = app.generate(chrono::Utc::now().timestamp().cast_unsigned() + 30);
    walk.fill("[name=code]", &next.to_string()).await;
    walk.follow("button.primary").await;
    assert_eq!(walk.text("#account").await, "nina");
}

async fn the_footer_switches_the_language(walk: &Walk, (scene, _): Place<'_>) {
    walk.open(&scene.url("/trouble")).await;
    walk.follow("#language").await;
    assert_eq!(walk.text("h1").await, walk.pick("Probleme", "Problems"));
    walk.follow("#language").await;
    assert_eq!(walk.text("h1").await, walk.pick("Problems", "Probleme"));
}
