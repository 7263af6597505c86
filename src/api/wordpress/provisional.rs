//! Provisional ids in later calls. What has been delivered by now is named by its real id. What
//! still waits becomes part of a post that names it, so that a person reviews them as one.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use super::{Call, route};
use crate::draft::{Action, DraftId, File, Invalid, State};
use crate::operations::{Behind, Error};
use crate::store::Draft;

static PLACEHOLDER: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"attachment:(\d{10})\b").expect("a valid pattern"));

/// Stands for a waiting upload's address.
pub fn placeholder(id: u64) -> String {
    format!("attachment:{id}")
}

pub fn real_id(draft: &Draft) -> Option<u64> {
    draft
        .report
        .receipt
        .as_ref()
        .filter(|_| draft.state.is_delivered())?
        .remote_id
        .as_ref()?
        .rsplit('/')
        .next()?
        .parse()
        .ok()
}

/// What the id in a request's address means.
pub enum Target {
    New,
    Real(u64),
    /// A provisional id, whose draft has not been delivered.
    Waiting(u64, Box<(Draft, Action)>),
}

pub async fn target(call: &Call<'_>) -> Result<Target, Error> {
    if ["", "users"].contains(&call.route.collection.as_str()) {
        return Err(route::unknown().into());
    }
    let Some(id) = call.route.id else {
        return Ok(Target::New);
    };
    let Some(Behind {
        draft,
        action,
        absorbed_by,
    }) = call
        .gateway
        .behind_id(call.agent, &call.route.destination, id)
        .await?
    else {
        return Ok(Target::Real(id));
    };
    if action.content["type"].as_str().unwrap_or("posts") != call.route.collection {
        return Err(Error::UnknownPost);
    }
    Ok(match (real_id(&draft), absorbed_by) {
        (Some(real), _) => Target::Real(real),
        (None, None) => Target::Waiting(id, Box::new((draft, action))),
        (None, Some(post)) => match call.gateway.absorber(call.agent, post, &action).await? {
            (_, Some(upload)) => Target::Real(upload),
            (post, None) => {
                let message = format!(
                    "This has become part of the draft {}, which is {}. Use that post's id instead.",
                    post.id, post.state
                );
                return Err(Invalid::new("part_of_a_post", message).into());
            }
        },
    })
}

#[derive(Default)]
pub struct Absorbed {
    pub files: Vec<File>,
    /// They are cancelled once the post is stored.
    pub drafts: Vec<DraftId>,
}

/// What a provisional id has turned into.
struct Meaning {
    as_id: Value,
    as_address: String,
}

impl Absorbed {
    pub async fn from(call: &Call<'_>, content: &mut Value) -> Result<Self, Error> {
        let mut absorbed = Self::default();
        for (field, collection) in [
            ("featured_media", "media"),
            ("categories", "categories"),
            ("tags", "tags"),
            ("parent", "pages"),
        ] {
            let ids = match content.get_mut(field) {
                Some(Value::Array(ids)) => ids.iter_mut().take(100).collect(),
                other => Vec::from_iter(other),
            };
            for id in ids {
                if let Some(meaning) = absorbed
                    .look_up(call, collection, id.as_u64().unwrap_or_default())
                    .await?
                {
                    *id = meaning.as_id;
                }
            }
        }
        if let Some(Value::String(html)) = content.get_mut("content") {
            let ids: std::collections::BTreeSet<u64> = PLACEHOLDER
                .captures_iter(html)
                .filter_map(|found| found[1].parse().ok())
                .collect();
            for id in ids.into_iter().take(100) {
                if let Some(meaning) = absorbed.look_up(call, "media", id).await? {
                    *html = html.replace(&placeholder(id), &meaning.as_address);
                }
            }
        }
        Ok(absorbed)
    }

    /// `None` for a real id.
    async fn look_up(
        &mut self,
        call: &Call<'_>,
        collection: &str,
        id: u64,
    ) -> Result<Option<Meaning>, Error> {
        let Some(Behind {
            draft,
            action,
            absorbed_by,
        }) = call
            .gateway
            .behind_id(call.agent, &call.route.destination, id)
            .await?
        else {
            return Ok(None);
        };
        let unusable = |why: &str| {
            Err(Invalid::new("invalid_value", format!("The provisional id {id} {why}.")).into())
        };
        let text = |field: &str| action.content[field].as_str().map(str::to_owned);
        if action.content["type"] != collection {
            return unusable(&format!("is none of the {collection}"));
        } else if let Some(real) = real_id(&draft) {
            let address = draft
                .report
                .receipt
                .as_ref()
                .and_then(|receipt| receipt.answer.as_ref()?["source_url"].as_str());
            return Ok(Some(Meaning {
                as_id: real.into(),
                as_address: address.unwrap_or_default().to_owned(),
            }));
        } else if collection == "pages"
            || absorbed_by.is_none()
                && !matches!(draft.state, State::Received | State::Held | State::Shadowed)
        {
            return unusable(&format!("stands for a draft that is {}", draft.state));
        }
        // An absorbed one goes in again: this may repeat that request, and each post must be free to take its uploads back.
        self.drafts.push(draft.id);
        let Some(file) = action.files.first() else {
            return Ok(Some(Meaning {
                as_id: text("name").into(),
                as_address: String::new(),
            }));
        };
        // Clients often give every upload the same name.
        let is_taken = self
            .files
            .iter()
            .any(|other| other.name == file.name && other.digest != file.digest);
        let name = if is_taken {
            format!("{id}-{}", file.name)
        } else {
            file.name.clone()
        };
        let reference = format!("attachment:{name}");
        let file = File {
            name,
            alt: text("alt_text"),
            title: text("title"),
            caption: text("caption"),
            description: text("description"),
            ..file.clone()
        };
        if !self
            .files
            .iter()
            .any(|other| other.name == file.name && other.digest == file.digest)
        {
            self.files.push(file);
        }
        Ok(Some(Meaning {
            as_id: reference.clone().into(),
            as_address: reference,
        }))
    }
}
