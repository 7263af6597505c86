//! A message with files. They stay private until one last call shares them, and since that call
//! takes no metadata, their ids are the marker.

use chrono::Utc;
use serde_json::{Value, json};
use url::Url;

use super::adapter::{Slack, channel, thread};
use super::history::patiently;
use super::message;
use crate::destinations::{Delivery, Progress, http};
use crate::draft::{File, Invalid, Outcome, Receipt, Trouble};

const UPLOADED: &str = "uploaded";
/// Slack shares files in the background.
const SHARE_PAUSES_MS: [u64; 5] = [300, 700, 1000, 2000, 4000];

pub fn check(content: &Value, is_update: bool) -> Result<(), Invalid> {
    let mut fields = content.as_object().into_iter().flatten();
    if is_update
        || fields.any(|(name, value)| {
            !value.is_null() && !["channel", "text", "thread_ts"].contains(&name.as_str())
        })
    {
        return Err(Invalid::new(
            "not_offered",
            "Slack takes files with a new message that has only `channel`, `text` and `thread_ts`.",
        ));
    }
    Ok(())
}

impl Slack {
    pub(super) async fn share(
        &self,
        delivery: &Delivery<'_>,
        progress: &dyn Progress,
    ) -> Result<Outcome, Outcome> {
        let mut ids = Vec::new();
        for file in delivery.files {
            ids.push(self.upload(file).await.map_err(for_this_draft)?);
        }
        progress.save(UPLOADED, json!(ids)).await?;
        let files: Value = ids
            .iter()
            .zip(delivery.files)
            .map(|(id, file)| json!({"id": id, "title": file.title.as_ref().unwrap_or(&file.name)}))
            .collect();
        let mut body = json!({"files": files, "channel_id": channel(delivery)});
        for (field, value) in [
            ("initial_comment", delivery.content["text"].as_str()),
            ("thread_ts", thread(delivery)),
        ] {
            if let Some(value) = value {
                body[field] = json!(value);
            }
        }
        self.api
            .write("files.completeUploadExternal", &body)
            .await?;
        let why = match patiently(&SHARE_PAUSES_MS, || self.message_with(delivery, &ids)).await {
            Ok(Some(stored)) => return Ok(self.compare_share(delivery, &ids, &stored).await),
            Ok(None) => "Slack took the files, and does not show them yet.".to_owned(),
            Err(outcome) => outcome.detail().to_owned(),
        };
        Ok(Outcome::Accepted(
            Receipt {
                parts: ids,
                ..Receipt::default()
            },
            Some(Trouble::new("not_read_back", why)),
        ))
    }

    pub(super) async fn find_share(
        &self,
        delivery: &Delivery<'_>,
    ) -> Result<Option<Outcome>, Outcome> {
        let Ok(ids) = serde_json::from_value::<Vec<String>>(delivery.checkpoint[UPLOADED].clone())
        else {
            return Ok(Some(Outcome::Retry(Trouble::new(
                "not_published",
                "The files had not been shared yet.",
            ))));
        };
        Ok(match self.message_with(delivery, &ids).await? {
            Some(stored) => Some(self.compare_share(delivery, &ids, &stored).await),
            None => None,
        })
    }

    async fn upload(&self, file: &File) -> Result<String, Outcome> {
        let length = file.size.to_string();
        let mut arguments = vec![("filename", &*file.name), ("length", &length)];
        arguments.extend(file.alt.as_deref().map(|alt| ("alt_txt", alt)));
        let slot = self
            .api
            .read("files.getUploadURLExternal", &arguments)
            .await?;
        let url = slot["upload_url"]
            .as_str()
            .and_then(|url| url.parse().ok())
            .filter(|url| self.may_upload_to(url));
        let (url, id) = url.zip(slot["file_id"].as_str()).ok_or_else(|| {
            Outcome::Failed(Trouble::new(
                "redirected",
                "The address for the upload is not Slack's.",
            ))
        })?;
        let answer = http::exchange(
            self.api
                .client
                .post::<Url>(url)
                .header("content-type", "application/octet-stream")
                .body(file.bytes.clone()),
        )
        .await?;
        if answer.status.is_success() {
            Ok(id.to_owned())
        } else {
            Err(answer.failure())
        }
    }

    /// The API's own origin or, over TLS, a host below it, as `files.slack.com` is.
    fn may_upload_to(&self, url: &Url) -> bool {
        self.api.url.parse().is_ok_and(|api: Url| {
            let is_below = url
                .domain()
                .zip(api.domain())
                .is_some_and(|(host, parent)| host.ends_with(&format!(".{parent}")));
            url.origin() == api.origin() || url.scheme() == "https" && is_below
        })
    }

    async fn message_with(
        &self,
        delivery: &Delivery<'_>,
        ids: &[String],
    ) -> Result<Option<Value>, Outcome> {
        self.own_message(
            channel(delivery),
            thread(delivery),
            Utc::now() - delivery.age,
            |message| ids.iter().any(|id| stored_file(message, id).is_some()),
        )
        .await
    }

    async fn compare_share(
        &self,
        delivery: &Delivery<'_>,
        ids: &[String],
        stored: &Value,
    ) -> Outcome {
        let receipt = Receipt {
            parts: ids.to_vec(),
            ..self
                .receipt(channel(delivery), stored["ts"].as_str().unwrap_or_default())
                .await
        };
        let lost = ids.iter().zip(delivery.files).find(|(id, file)| {
            stored_file(stored, id).is_none_or(|kept| kept["size"] != file.size)
        });
        match lost
            .map(|(_, file)| {
                format!(
                    "The message lacks {}, or has it in another size.",
                    file.name
                )
            })
            .or_else(|| message::difference(delivery.content, stored))
        {
            Some(difference) => {
                Outcome::Mismatch(receipt, Trouble::new("content_differs", difference))
            }
            None => Outcome::Verified(receipt),
        }
    }
}

fn stored_file<'a>(message: &'a Value, id: &str) -> Option<&'a Value> {
    message["files"]
        .as_array()?
        .iter()
        .find(|file| file["id"] == id)
}

/// An app that may post but not upload must not have its whole channel paused.
fn for_this_draft(outcome: Outcome) -> Outcome {
    if super::api::lacks_scope(&outcome) {
        Outcome::Failed(Trouble::new(
            "refused",
            "The Slack app lacks the scope files:write.",
        ))
    } else {
        outcome.repeatable()
    }
}
