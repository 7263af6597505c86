//! What a reviewer changes before approving. Each change is a revision: scanned again, under a new hash.

use std::collections::BTreeSet;
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use chrono::{DateTime, Utc};
use regex::Regex;
use serde_json::Value;

use super::control::Admin;
use super::{Error, Gateway};
use crate::draft::{Action, DraftId, Invalid, State, Submission};
use crate::policy::{AllowedName, Reason, SENSITIVE, text_of};
use crate::scan::{Class, FieldFinding, Finding, redact_json};
use crate::store::{Draft, Person, Principal};

/// Past this, a finding is a passage, or stands for a whole field in which it could not be placed.
const LONGEST_VALUE: usize = 300;

/// A held draft, as the person's page showed it.
#[derive(Clone, Copy)]
pub struct Seen<'a> {
    pub person: &'a Person,
    pub draft: DraftId,
    pub action_hash: &'a str,
}

/// Whether taking its words out leaves a text that still makes sense, and no longer says the same.
pub fn is_redactable(found: &FieldFinding) -> bool {
    !(found.in_files || found.redacted)
        && found.finding.span().len() <= LONGEST_VALUE
        && found.finding.kind != SENSITIVE
        && matches!(
            found.finding.class,
            Class::Secret | Class::Personal | Class::Other
        )
}

impl Gateway {
    /// `texts` are by JSON Pointer.
    pub async fn edit(&self, seen: Seen<'_>, texts: &[(String, String)]) -> Result<Draft, Error> {
        let (_, action) = self.as_seen(seen).await?;
        let mut content = action.content.clone();
        for (pointer, typed) in texts {
            match content.pointer_mut(pointer) {
                Some(Value::String(text)) if is_untouched(text, typed) => {}
                Some(Value::String(text)) => text.clone_from(typed),
                _ => {
                    return Err(Invalid::new("invalid_value", "The draft has no such text.").into());
                }
            }
        }
        self.replace_content(seen, &action, content).await
    }

    /// Takes the value of one finding out, wherever it was found in the content.
    pub async fn redact(&self, seen: Seen<'_>, finding: usize) -> Result<Draft, Error> {
        let (draft, action) = self.as_seen(seen).await?;
        let value =
            |found: &FieldFinding| is_redactable(found).then(|| text_of(&action.content, found));
        let chosen = draft
            .findings
            .get(finding)
            .and_then(value)
            .ok_or_else(no_such_finding)?;
        let same: Vec<_> = draft
            .findings
            .into_iter()
            .filter(|found| value(found).as_ref() == Some(&chosen))
            .collect();
        self.replace_content(seen, &action, blacked_out(&action.content, &same))
            .await
    }

    /// Without a time, it leaves as soon as it is approved.
    pub async fn schedule(
        &self,
        seen: Seen<'_>,
        publish_at: Option<DateTime<Utc>>,
    ) -> Result<Draft, Error> {
        if publish_at.is_some_and(|time| time <= Utc::now()) {
            return Err(Invalid::new("in_the_past", "That time has passed.").into());
        }
        self.revise_as_seen(seen, |action| match action.publish_at == publish_at {
            true => Err(unchanged()),
            false if action.expires_at.is_some_and(|end| Some(end) <= publish_at) => Err(
                Invalid::new("after_expiry", "The draft expires before that time."),
            ),
            false => Ok(Action {
                publish_at,
                ..action
            }),
        })
        .await
    }

    /// From now on this value needs no review in this draft's lane. The draft itself still does.
    pub async fn allow_name(
        self: &Arc<Self>,
        seen: Seen<'_>,
        finding: usize,
    ) -> Result<Draft, Error> {
        let (draft, action) = self.as_seen(seen).await?;
        let found = draft
            .findings
            .get(finding)
            .filter(|found| is_redactable(found) && AllowedName::could_cover(&found.finding));
        let found = found.ok_or_else(no_such_finding)?;
        let (destination, channel) = (&draft.destination, draft.channel.as_deref());
        Admin::new(&self.store, seen.person)?
            .allow_name(
                self,
                destination,
                channel,
                &found.finding.kind,
                &text_of(&action.content, found),
            )
            .await?;
        // The policy worker would come to this draft only after every older one.
        if let Some(rulebook) = self.refresh().await?.filter(|_| self.parts.policy) {
            let stored = self.store.stored(draft.id).await?;
            if stored.state == State::Held {
                self.judge_stored(rulebook, stored).await?;
            }
        }
        Ok(draft)
    }

    /// Takes a draft that ended badly off the list of problems.
    pub async fn dismiss(&self, person: &Person, id: DraftId) -> Result<Draft, Error> {
        let draft = self.draft_to_decide(person, id).await?;
        if draft.state.is_trouble() && self.store.dismiss(Some(person.into()), &[id]).await? == 1 {
            Ok(draft)
        } else {
            Err(Error::NotWaiting(draft.state))
        }
    }

    /// Those of `texts` that differ from what they were in `revision`.
    pub async fn changed_texts(
        &self,
        person: &Person,
        id: DraftId,
        revision: i32,
        mut texts: Vec<(String, String)>,
    ) -> Result<Vec<(String, String)>, Error> {
        if (1..=self.draft_to_decide(person, id).await?.revision).contains(&revision) {
            let before = self.store.revision(id, revision).await?.content;
            texts.retain(|(pointer, typed)| {
                !before
                    .pointer(pointer)
                    .and_then(Value::as_str)
                    .is_some_and(|text| is_untouched(text, typed))
            });
        }
        Ok(texts)
    }

    /// Takes all of the person's expired drafts off the list of problems, and counts them.
    pub async fn dismiss_expired(&self, person: &Person) -> Result<u64, Error> {
        Ok(self
            .store
            .dismiss(Some(person.into()), &self.store.expired(person).await?)
            .await?)
    }

    async fn as_seen(&self, seen: Seen<'_>) -> Result<(Draft, Action), Error> {
        let (draft, action) = self.draft_with_action(seen.person, seen.draft).await?;
        match draft.state {
            State::Held
                if draft
                    .action_hash
                    .is_some_and(|hash| hash.to_string() == seen.action_hash) =>
            {
                Ok((draft, action))
            }
            State::Held | State::Received => Err(Error::StaleHash),
            state => Err(Error::NotWaiting(state)),
        }
    }

    /// Refuses what would block the draft, since nobody could undo that.
    async fn replace_content(
        &self,
        seen: Seen<'_>,
        before: &Action,
        content: Value,
    ) -> Result<Draft, Error> {
        if content == before.content {
            return Err(unchanged().into());
        }
        let trial = Submission::new(
            String::new(),
            Action {
                content,
                files: Vec::new(),
                ..before.clone()
            },
        )?
        .action;
        let (origin, rulebook) = (
            self.store.stored(seen.draft).await?.origin(),
            self.rulebook(),
        );
        let assessment =
            tokio::task::block_in_place(|| self.assessor(&rulebook).assess(&origin, &trial, None));
        let forbidden = [
            Reason::Secret,
            Reason::BlockListed,
            Reason::DecodingBudget,
            Reason::ForbiddenByPolicy,
            Reason::ForbiddenInCountry,
        ];
        if let Some(reason) = assessment
            .ruling
            .reasons()
            .into_iter()
            .find(|reason| forbidden.contains(reason))
        {
            return Err(Error::WouldBeBlocked(reason));
        }
        self.revise_as_seen(seen, |asked| {
            let mut content = trial.content;
            // An update sends only the fields that were asked for, and those that are edited now.
            if let (Some(fields), Some(_)) = (content.as_object_mut(), &before.change) {
                fields.retain(|name, value| {
                    asked.content.get(name).is_some() || before.content[name] != *value
                });
            }
            Ok(Action { content, ..asked })
        })
        .await
    }

    async fn revise_as_seen(
        &self,
        seen: Seen<'_>,
        change: impl FnOnce(Action) -> Result<Action, Invalid>,
    ) -> Result<Draft, Error> {
        let author = Principal::Person(seen.person.clone());
        let change = |action| Submission::new(String::new(), change(action)?);
        Ok(self
            .revise_with(
                &author,
                seen.draft,
                change,
                Some(seen.action_hash),
                Duration::ZERO,
            )
            .await?
            .draft)
    }
}

/// Readers will see it, so it is a bar and no marker. Tags inside a value stay, since others outside it go with them.
fn blacked_out(content: &Value, findings: &[FieldFinding]) -> Value {
    static OUTSIDE_TAGS: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(</?[a-z][a-z0-9]*>)|[^<]+|<").expect("a valid pattern"));
    let mut stretches = Vec::new();
    for found in findings {
        let (value, from) = (text_of(content, found), found.finding.start);
        let texts = OUTSIDE_TAGS
            .captures_iter(&value)
            .filter(|piece| piece.get(1).is_none())
            .map(|piece| piece.get_match().range());
        stretches.extend(texts.map(|span| FieldFinding {
            finding: Finding {
                start: from + span.start,
                end: from + span.end,
                ..found.finding.clone()
            },
            ..found.clone()
        }));
    }
    let (mut content, moved) = redact_json(content, &stretches);
    for (field, kind) in moved
        .iter()
        .map(|found| (&found.field, &found.finding.kind))
        .collect::<BTreeSet<_>>()
    {
        if let Some(Value::String(text)) = content.pointer_mut(field) {
            *text = text.replace(&format!("[REDACTED:{}]", kind), "█████");
        }
    }
    content
}

/// A browser sends its own line ends, also for a field that nobody has touched.
fn is_untouched(text: &str, typed: &str) -> bool {
    typed == text.replace("\r\n", "\n").replace('\r', "\n")
}

fn unchanged() -> Invalid {
    Invalid::new("unchanged", "Nothing was changed.")
}

fn no_such_finding() -> Invalid {
    Invalid::new("invalid_value", "That cannot be done with this finding.")
}
