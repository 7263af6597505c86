//! The tools as a model sees them, cut down to what its token may do. This guides the model and
//! authorises nothing: the operations do that.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use rmcp::model::{JsonObject, ToolAnnotations};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use strum::VariantArray;

use crate::config::Operation;

/// Clients commonly give up on a call after 60 s.
pub const MAX_WAIT: Duration = Duration::from_secs(50);
/// Long enough that a clean draft usually needs no second call.
pub const DELIVERY_WAIT: Duration = Duration::from_secs(10);

const TEXT: &[&str] = &["content", "labels", "files", "publish_at", "expires_at"];
const PLACE: &[&str] = &[
    "destination",
    "reply_to",
    "callback_url",
    "operation",
    "remote_id",
    "version",
];

#[derive(Clone, Copy, strum::EnumString, strum::IntoStaticStr, strum::VariantArray)]
#[strum(serialize_all = "snake_case")]
pub enum Tool {
    ListDestinations,
    CheckDraft,
    SubmitDraft,
    GetDraft,
    ReviseDraft,
    CancelDraft,
}

impl Tool {
    pub fn arguments(self) -> impl Iterator<Item = &'static str> {
        let groups: &[&[&str]] = match self {
            Self::ListDestinations => &[],
            Self::CheckDraft => &[PLACE, TEXT],
            Self::SubmitDraft => &[PLACE, TEXT, &["idempotency_key", "wait_seconds"]],
            Self::GetDraft => &[&["id", "wait_seconds"]],
            Self::ReviseDraft => &[&["id"], TEXT],
            Self::CancelDraft => &[&["id"]],
        };
        groups.iter().copied().flatten().copied()
    }

    fn required(self) -> &'static [&'static str] {
        match self {
            Self::ListDestinations => &[],
            Self::CheckDraft | Self::SubmitDraft => &["destination", "content"],
            Self::GetDraft | Self::CancelDraft => &["id"],
            Self::ReviseDraft => &["id", "content"],
        }
    }

    fn description(self) -> &'static str {
        match self {
            Self::ListDestinations => {
                "List the destinations and channels that you may use, with each one's audience, operations and budget."
            }
            Self::CheckDraft => {
                "Learn whether a draft would be delivered, held for a person or blocked, and why. Stores and sends nothing."
            }
            Self::SubmitDraft => {
                "Publish a draft. It is scanned, and then delivered, held for a person or blocked. Returns its id and state, and never waits for a person. Submit a text once, and follow it with get_draft."
            }
            Self::GetDraft => {
                "Read a draft's state, the reviewer's comment and any edit, and its link once delivered. With wait_seconds, waits that long for it to end."
            }
            Self::ReviseDraft => {
                "Replace the whole content of a held or rejected draft. A person reviews the new text. A rejected draft's revision has a new id."
            }
            Self::CancelDraft => "Withdraw a draft that has not left yet.",
        }
    }

    fn annotations(self) -> ToolAnnotations {
        let hints = ToolAnnotations::new();
        match self {
            Self::ListDestinations | Self::CheckDraft | Self::GetDraft => {
                hints.read_only(true).open_world(false)
            }
            Self::SubmitDraft | Self::ReviseDraft => hints.read_only(false).open_world(true),
            Self::CancelDraft => hints.read_only(false).idempotent(true).open_world(false),
        }
    }
}

/// Of an entry in `list_destinations`, what shapes the tools.
#[derive(Deserialize)]
struct Grant {
    destination: String,
    kind: String,
    channel: Option<String>,
    operations: Vec<Operation>,
}

/// Where an agent may write.
pub struct Reach(Vec<Grant>);

impl Reach {
    /// From the grants as they are shown, so that the list and the schemas cannot disagree.
    pub fn of(grants: &impl Serialize) -> Self {
        let mut grants: Vec<Grant> =
            serde_json::from_value(json!(grants)).expect("grants have these fields");
        grants.retain(|grant| grant.operations != [Operation::Read]);
        Self(grants)
    }

    pub fn tools(&self) -> Vec<rmcp::model::Tool> {
        let offered = Tool::VARIANTS.iter().filter(|&&tool| self.offers(tool));
        offered.map(|&tool| self.describe(tool)).collect()
    }

    fn offers(&self, tool: Tool) -> bool {
        match tool {
            Tool::ListDestinations | Tool::GetDraft => true,
            Tool::CheckDraft | Tool::SubmitDraft | Tool::CancelDraft => !self.0.is_empty(),
            Tool::ReviseDraft => {
                self.may(&[Operation::Draft, Operation::Publish, Operation::Update])
            }
        }
    }

    fn may(&self, any_of: &[Operation]) -> bool {
        let mut granted = self.0.iter().flat_map(|grant| &grant.operations);
        granted.any(|operation| any_of.contains(operation))
    }

    fn describe(&self, tool: Tool) -> rmcp::model::Tool {
        let properties: JsonObject = tool
            .arguments()
            .filter_map(|name| Some((name.to_owned(), self.argument(tool, name)?)))
            .collect();
        let schema = JsonObject::from_iter([
            ("type".into(), "object".into()),
            ("properties".into(), properties.into()),
            ("required".into(), tool.required().into()),
            ("additionalProperties".into(), false.into()),
        ]);
        rmcp::model::Tool::new(<&str>::from(tool), tool.description(), schema)
            .with_annotations(tool.annotations())
    }

    /// An argument's schema, if this agent has a use for it.
    fn argument(&self, tool: Tool, name: &str) -> Option<Value> {
        let text = |description: &str| json!({"type": "string", "description": description});
        let changes_posts = self.may(&[Operation::Update, Operation::Retract]);
        Some(match name {
            "id" => text("The draft's id, from submit_draft."),
            "destination" => {
                let names: BTreeSet<_> = self.0.iter().map(|grant| &grant.destination).collect();
                json!({"type": "string", "enum": names})
            }
            "content" => {
                json!({"type": "object", "additionalProperties": true, "description": self.content_guide()})
            }
            "labels" => json!({
                "type": "array", "items": {"type": "string"},
                "description": "Words for the reviewer. `personal`, `statement`, `code`, `secret` and `financial` hold the draft for review.",
            }),
            "files" => json!({
                "type": "array",
                "description": "Up to 10 files, each with `text` or `base64`. Webhooks take none. An image needs a person's look.",
                "items": {"type": "object", "required": ["name"], "properties": {
                    "name": text("With its ending, such as report.csv."),
                    "text": {"type": "string"},
                    "base64": {"type": "string"},
                    "alt": text("An image's description."),
                }},
            }),
            "publish_at" => {
                text("An RFC 3339 time with its offset, before which it does not leave.")
            }
            "expires_at" => {
                text("An RFC 3339 time with its offset, after which it does not leave.")
            }
            "reply_to" if self.0.iter().any(|grant| grant.kind == "slack") => text(
                "The id of an earlier draft to the same Slack channel, to reply in its thread.",
            ),
            "operation" if changes_posts => json!({
                "type": "string", "enum": self.operations(),
                "description": "Leave it out for a new post. To retract, `content` is empty but for Slack's `channel` or WordPress's `type`.",
            }),
            "remote_id" if changes_posts => {
                text("The post to update or retract, from an earlier draft's `result`.")
            }
            "version" if changes_posts => {
                text("From that `result`. The change is blocked if the post has changed since.")
            }
            "idempotency_key" => text(
                "Your own name for this request. Repeating it with the same key gives the same draft, and never a second post.",
            ),
            "wait_seconds" => {
                let (default, description) = match tool {
                    Tool::GetDraft => (0, "How long to wait for a decision and the delivery."),
                    _ => (
                        DELIVERY_WAIT.as_secs(),
                        "How long to wait for the delivery. A held draft returns at once.",
                    ),
                };
                json!({"type": "number", "minimum": 0, "maximum": MAX_WAIT.as_secs(), "default": default, "description": description})
            }
            _ => return None,
        })
    }

    fn operations(&self) -> Vec<&'static str> {
        let words: [(_, &[_]); 3] = [
            ("create", &[Operation::Draft, Operation::Publish]),
            ("update", &[Operation::Update]),
            ("retract", &[Operation::Retract]),
        ];
        let granted = words.into_iter().filter(|(_, any_of)| self.may(any_of));
        granted.map(|(word, _)| word).collect()
    }

    /// One line for each kind of destination, led by the places of that kind.
    fn content_guide(&self) -> String {
        let mut places = BTreeMap::<_, Vec<_>>::new();
        for Grant {
            destination,
            kind,
            channel,
            ..
        } in &self.0
        {
            places.entry(kind).or_default().push(match channel {
                Some(channel) => format!("{destination} (channel {channel})"),
                None => destination.clone(),
            });
        }
        let lines = places
            .iter()
            .map(|(kind, places)| format!("\nFor {}: {}", places.join(", "), content_of(kind)));
        format!("The destination's own fields.{}", lines.collect::<String>())
    }
}

fn content_of(kind: &str) -> &'static str {
    match kind {
        "slack" => {
            "a Slack message. `channel`, and `text` (4,000 characters; 40,000 with `split`: true), `markdown_text` \
             (12,000) or `blocks`. Optional: `attachments`, `thread_ts`, `reply_broadcast`, `metadata`, `mrkdwn`, \
             `parse`, `link_names`, `unfurl_links`, `unfurl_media`, `username`, `icon_emoji`, `icon_url`."
        }
        "slack-webhook" => {
            "a Slack message to a fixed channel, so give no `channel`. `text` (4,000 characters), `markdown_text` \
             (12,000) or `blocks`. Optional: `attachments`, `thread_ts`, `mrkdwn`, `unfurl_links`, `unfurl_media`."
        }
        "wordpress" => {
            "a WordPress post. `title`, and `content` (HTML) or `markdown`. `status` is draft (the default), pending, \
             private or publish; only publish is visible. Optional: `type` (posts or pages), `excerpt`, `slug`, \
             `categories` and `tags` (ids or names), `featured_media`, `parent`, `sticky`, `comment_status`, \
             `ping_status`. `attachment:NAME` stands for one of `files`, in the text or as `featured_media`."
        }
        "webhook" => "any object, which is posted as JSON.",
        "folder" => "any object, such as {\"text\": \"…\"}, which is saved as a JSON file.",
        _ => "the fields that this destination takes. check_draft names any that it does not.",
    }
}
