//! One configured destination, as operations see it: without its credential.

use std::collections::BTreeMap;
use std::time::Duration;

use anyhow::{Context, ensure};
use serde_json::Value;

use super::{Adapter, Changes, KINDS, Kind, Place, Preview, Rendered, Surroundings};
use crate::config::{Audience, Config, DestinationConfig, Operation, Scope, suggestion};
use crate::draft::{Action, File, Invalid, Lane, Wish};

/// Where a draft would appear, as far as policy cares.
pub struct Placement<'a> {
    /// `None` where the kind has no channels, or this one is not listed.
    pub channel: Option<&'a str>,
    pub listed: bool,
    pub audience: Audience,
    /// Whether the audience would see the post appear, change or go.
    pub visible: bool,
    pub operation: Operation,
    /// What it amounts to besides: an update can publish a post, or take one down.
    pub implied: Vec<Operation>,
}

pub struct Destination {
    kind: Box<dyn Kind>,
    audience: Audience,
    unscanned_types: Vec<String>,
    surroundings: Surroundings,
}

impl Destination {
    pub fn all_in(config: &Config) -> anyhow::Result<BTreeMap<String, Self>> {
        let build = |(name, settings): (&String, &DestinationConfig)| {
            let destination =
                Self::new(settings, config).with_context(|| format!("destinations.{name}"))?;
            Ok((name.clone(), destination))
        };
        let destinations: BTreeMap<_, _> = config
            .destinations
            .iter()
            .map(build)
            .collect::<anyhow::Result<_>>()?;
        for (agent, settings) in &config.agents {
            for scope in &settings.scopes {
                destinations[&scope.destination]
                    .check_scope(scope)
                    .with_context(|| format!("agents.{agent}.scopes"))?;
            }
        }
        Ok(destinations)
    }

    fn new(settings: &DestinationConfig, config: &Config) -> anyhow::Result<Self> {
        let (_, read) = KINDS
            .iter()
            .find(|(name, _)| *name == settings.kind)
            .with_context(|| {
                let names: Vec<_> = KINDS.iter().map(|(name, _)| *name).collect();
                format!(
                    "unknown kind `{}`; the kinds are {}{}",
                    settings.kind,
                    names.join(", "),
                    suggestion(&settings.kind, names.clone())
                )
            })?;
        let timeout = settings
            .timeout_seconds
            .map(|seconds| Duration::from_secs(seconds.get().into()));
        let kind = read(settings)?;
        let unscanned_types: Vec<_> = settings
            .unscanned_types
            .iter()
            .map(|ending| ending.trim_start_matches('.').to_lowercase())
            .collect();
        for ending in &unscanned_types {
            ensure!(
                !ending.is_empty() && ending.chars().all(char::is_alphanumeric),
                "unscanned_types takes endings such as pdf, and not `{ending}`"
            );
            ensure!(
                !File::is_known_type(ending),
                "unscanned_types: `{ending}` files are always scanned or shown; remove it"
            );
            ensure!(
                kind.take_files(&Value::Null, false).is_ok(),
                "unscanned_types: this kind takes no files; remove it"
            );
        }
        Ok(Self {
            kind,
            unscanned_types,
            audience: settings.audience,
            surroundings: Surroundings {
                folder: config.folder.clone(),
                timeout,
            },
        })
    }

    fn check_scope(&self, scope: &Scope) -> anyhow::Result<()> {
        let name = &scope.destination;
        for channel in scope.channels.iter().flatten() {
            ensure!(
                self.kind.channels().iter().any(|(id, _)| id == channel),
                "`{name}` has no channel {channel}; list it there too, or remove it"
            );
        }
        for operation in scope.operations.iter().flatten() {
            ensure!(
                self.offers(*operation),
                "`{name}` does not offer the operation `{operation}`; remove it"
            );
        }
        Ok(())
    }

    pub fn offers(&self, operation: Operation) -> bool {
        match operation {
            Operation::Publish => true,
            Operation::Draft => self.kind.keeps_drafts(),
            Operation::Read | Operation::Update | Operation::Retract => {
                self.kind.changes().is_some()
            }
        }
    }

    /// Each channel with its audience. A kind without channels has one without a name.
    pub fn audiences(&self) -> Vec<(Option<&str>, Audience)> {
        match self.kind.channels().as_slice() {
            [] => vec![(None, self.audience)],
            channels => channels
                .iter()
                .map(|&(id, audience)| (Some(id), audience.unwrap_or(self.audience)))
                .collect(),
        }
    }

    /// Checks that this destination can do what is asked, and says where that would show.
    pub fn place(&self, action: &Action) -> Result<Placement<'_>, Invalid> {
        let mut place = self.place_post(action)?;
        if action.reply_to.is_some() && (!self.kind.has_threads() || action.change.is_some()) {
            return Err(Invalid::new(
                "not_offered",
                "`reply_to` goes with a new message to a destination that has threads.",
            ));
        }
        if !action.files.is_empty() && place.operation == Operation::Retract {
            return Err(Invalid::new("not_offered", "A retraction takes no files."));
        }
        if !action.files.is_empty()
            && self
                .kind
                .take_files(&action.content, action.change.is_some())?
        {
            place.visible = true;
            match place.operation {
                Operation::Update => place.implied.push(Operation::Publish),
                _ => place.operation = Operation::Publish,
            }
        }
        place.visible |= self.kind.may_add(&action.content) && !action.adds_nothing;
        Ok(place)
    }

    /// Whether the verdict depends on what the destination has already.
    pub fn must_ask_about(&self, action: &Action) -> bool {
        self.audience == Audience::Public && self.kind.may_add(&action.content)
    }

    pub fn takes_unscanned(&self, file: &File) -> bool {
        self.unscanned_types.contains(&file.extension())
    }

    pub fn disclosed(&self, content: &Value, line: &str) -> Value {
        let mut content = content.clone();
        self.kind.disclose(&mut content, line);
        content
    }

    pub fn preview(&self, content: &Value) -> Preview {
        self.kind.preview(content)
    }

    pub fn rendered(&self, content: &Value) -> Option<Rendered> {
        self.kind.rendered(content)
    }

    fn place_post(
        &self,
        Action {
            content,
            change,
            files,
            ..
        }: &Action,
    ) -> Result<Placement<'_>, Invalid> {
        let Some(change) = change else {
            self.kind.check_new(content, files)?;
            return Ok(self.placement(self.kind.place(content, files)?));
        };
        let was_visible = change.live().is_none_or(|live| {
            !matches!(self.kind.place(&live.content, &[]), Ok(Place::Unpublished))
        });
        Ok(match (change.wish, change.live()) {
            (Wish::Update, Some(_)) => {
                let after = self.placement(self.kind.place(content, files)?);
                Placement {
                    visible: was_visible || after.visible,
                    implied: match (was_visible, after.visible) {
                        (false, true) => vec![Operation::Publish],
                        (true, false) => vec![Operation::Retract],
                        _ => Vec::new(),
                    },
                    operation: Operation::Update,
                    ..after
                }
            }
            (Wish::Update, None) => Placement {
                operation: Operation::Update,
                ..self.locate(&change.remote_id, content)?
            },
            (Wish::Remove, _) if self.address_of(content)? != *content => {
                let fields = self.changes()?.address_fields();
                return Err(Invalid::new(
                    "unknown_field",
                    format!(
                        "To retract, `content` takes only these fields: [{}].",
                        fields.join(", ")
                    ),
                ));
            }
            (Wish::Remove, _) => Placement {
                visible: was_visible,
                operation: Operation::Retract,
                ..self.locate(&change.remote_id, content)?
            },
        })
    }

    /// Where a post that exists is.
    pub fn locate(&self, remote_id: &str, content: &Value) -> Result<Placement<'_>, Invalid> {
        Ok(Placement {
            operation: Operation::Read,
            ..self.placement(self.changes()?.locate(remote_id, content)?)
        })
    }

    /// The part of a post's content that it takes to find it again.
    pub fn address_of(&self, content: &Value) -> Result<Value, Invalid> {
        let fields = self.changes()?.address_fields().iter();
        Ok(fields
            .filter_map(|&name| Some((name, content.get(name)?.clone())))
            .collect())
    }

    pub fn merged(&self, live: &Value, changes: &Value) -> Result<Value, Invalid> {
        Ok(self.changes()?.merged(live, changes))
    }

    fn changes(&self) -> Result<&dyn Changes, Invalid> {
        self.kind.changes().ok_or_else(|| Invalid::new("not_offered", "This destination cannot show, change or take back what it was sent. Do that at the destination itself."))
    }

    fn placement<'a>(&self, place: Place<'a>) -> Placement<'a> {
        let open = Placement {
            channel: None,
            listed: true,
            audience: self.audience,
            visible: true,
            implied: Vec::new(),
            operation: Operation::Publish,
        };
        match place {
            Place::Open => open,
            Place::Unpublished => Placement {
                visible: false,
                operation: Operation::Draft,
                ..open
            },
            Place::Channel(id, audience) => Placement {
                channel: Some(id),
                audience: audience.unwrap_or(self.audience),
                ..open
            },
            Place::UnlistedChannel => Placement {
                listed: false,
                ..open
            },
        }
    }

    pub fn lanes(&self, name: &str) -> Vec<Lane> {
        self.audiences()
            .into_iter()
            .map(|(channel, _)| Lane::new(name, channel))
            .collect()
    }

    pub fn connect(&self) -> anyhow::Result<Box<dyn Adapter>> {
        self.kind.connect(&self.surroundings)
    }
}
