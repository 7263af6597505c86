//! Tells reviewers what waits for them, and mails links for passwords.

use std::sync::Arc;
use std::time::Duration;

use futures_util::future::join_all;
use tokio::time::sleep;

use super::repeat;
use crate::notify::{Circle, Letter, Notifier};
use crate::operations::Gateway;
use crate::operations::people::{password_token, password_url};
use crate::store::{Notice, NoticeKind, StoreError};

/// Anyone who knows a name can ask for that person's link.
const BETWEEN_PASSWORD_LINKS: Duration = Duration::from_mins(5);

pub async fn run(gateway: Arc<Gateway>) {
    let Some((engine, _)) = &gateway.engine else {
        return;
    };
    let send = || async {
        gateway
            .store
            .raise_notices(gateway.config.notify.remind_before())
            .await?;
        let due = gateway.store.due_notices().await?;
        join_all(
            due.iter()
                .map(|notice| settle(&gateway, &engine.notifier, notice)),
        )
        .await
        .into_iter()
        .collect()
    };
    repeat(&gateway, "notices", send, || sleep(Duration::from_secs(1))).await;
}

async fn settle(gateway: &Gateway, notifier: &Notifier, notice: &Notice) -> Result<(), StoreError> {
    let quiet = match tell(gateway, notifier, notice).await? {
        None => Duration::ZERO,
        Some(Ok(())) if notice.kind == NoticeKind::Password => BETWEEN_PASSWORD_LINKS,
        Some(Ok(())) => gateway.config.notify.every(),
        Some(Err(error)) => {
            tracing::warn!(error, "Cannot send a notice. The next try is in a minute.");
            return Ok(());
        }
    };
    gateway.store.notice_told(notice, quiet).await
}

/// `None` if there is nobody, or nothing any more, to tell.
async fn tell(
    gateway: &Gateway,
    notifier: &Notifier,
    notice: &Notice,
) -> Result<Option<Result<(), String>>, StoreError> {
    let (store, config, is_reminder) = (
        &gateway.store,
        &gateway.config,
        notice.kind == NoticeKind::Reminder,
    );
    let circles = if is_reminder {
        &[Circle::Reviewers, Circle::Deputies][..]
    } else {
        &[Circle::Reviewers]
    };
    if !notice.user.map_or_else(
        || notifier.reaches(&notice.tenant, circles),
        |_| notifier.can_mail(),
    ) {
        return Ok(None);
    }
    // A node without the pages does not know their address by itself.
    let public_url = store
        .served()
        .await?
        .public_url
        .unwrap_or_else(|| gateway.public_url.clone());
    let about_backlog = async |language| {
        Ok::<_, StoreError>(Letter::about(
            &store.backlog(notice).await?,
            is_reminder,
            language,
            config.time_zone,
            &public_url,
        ))
    };
    let Some(user) = notice.user else {
        let language = config
            .notify_of(&notice.tenant)
            .filter_map(|notify| notify.language)
            .last();
        let Some(Letter { subject, body }) = about_backlog(language.unwrap_or_default()).await?
        else {
            return Ok(None);
        };
        return Ok(Some(
            notifier
                .post(
                    &notice.tenant,
                    circles,
                    &format!("*pubgate: {subject}*\n{body}"),
                )
                .await,
        ));
    };
    let person = store.profile(user).await?;
    let language = person
        .language
        .or(config.notify.language)
        .unwrap_or_default();
    let letter = match notice.kind {
        NoticeKind::Waiting | NoticeKind::Reminder => about_backlog(language).await?,
        NoticeKind::Password if person.roles.is_empty() => None,
        NoticeKind::Password => {
            let link = password_url(&public_url, &password_token(store, None, &person).await?);
            Some(Letter::with_password_link(&person, language, &link))
        }
    };
    Ok(match person.email.zip(letter) {
        Some((address, letter)) => Some(notifier.mail(&address, letter).await),
        None => None,
    })
}
