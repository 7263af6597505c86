//! One destination in the record: its declared and observed categories, and its transfers.

use std::collections::{BTreeMap, BTreeSet};

use chrono::{DateTime, Utc};

use super::Capacity;
use crate::config::{Config, Country, DestinationConfig, Language, Processing, RecipientRole};
use crate::reports::{Cell, Heading, Locale, declared, text};
use crate::store::{FlowFilter, Observed, Place};

/// A destination of the config, or one that has left it since data went there.
pub struct Entry<'a> {
    pub name: &'a str,
    pub tenant: &'a str,
    settings: Option<&'a DestinationConfig>,
    /// Where it has led in the period, the latest last.
    places: Vec<&'a Place>,
    /// By category, the number of drafts.
    seen: BTreeMap<&'a String, i64>,
}

impl<'a> Entry<'a> {
    pub fn new(
        tenant: &'a str,
        name: &'a str,
        config: &'a Config,
        filter: &FlowFilter,
        observed: &'a [Observed],
        places: &'a BTreeMap<String, Vec<(DateTime<Utc>, Place)>>,
    ) -> Self {
        let mut seen = BTreeMap::new();
        for flow in observed
            .iter()
            .filter(|flow| flow.tenant == tenant && flow.destination == name)
        {
            *seen.entry(&flow.category).or_default() += flow.drafts;
        }
        // An earlier place counts only if personal data went there.
        let history = places.get(name).map_or(&[][..], Vec::as_slice);
        let ends = history
            .iter()
            .skip(1)
            .map(|(since, _)| Some(*since))
            .chain([None]);
        let was_used = |since: DateTime<Utc>, end: Option<DateTime<Utc>>| {
            let overlaps = |flow: &Observed| {
                flow.destination == name
                    && flow.last_at >= since
                    && end.is_none_or(|end| flow.first_at < end)
            };
            end.is_none()
                || filter.until.is_none_or(|until| since < until) && observed.iter().any(overlaps)
        };
        let places = history
            .iter()
            .zip(ends)
            .filter(|((since, _), end)| was_used(*since, *end))
            .map(|((_, place), _)| place)
            .collect();
        Self {
            name,
            tenant,
            settings: config
                .destinations
                .get(name)
                .filter(|settings| settings.tenant == tenant),
            places,
            seen,
        }
    }

    /// An earlier config that named none says nothing against the later one.
    pub fn countries(&self) -> BTreeSet<Option<&'a String>> {
        let latest = self.places.last().and_then(|place| place.country.as_ref());
        self.places
            .iter()
            .filter_map(|place| place.country.as_ref())
            .map(Some)
            .chain([latest])
            .collect()
    }

    pub fn activity(
        &self,
        locale: Locale,
        capacity: Capacity,
        has_tenants: bool,
    ) -> Vec<(Heading, Cell)> {
        let (language, none) = (locale.language, Processing::default());
        let said = self.settings.map_or(&none, |settings| &settings.processing);
        let place = self.places.last().copied().cloned().unwrap_or_default();
        let name = format!("{} · {}", self.name, place.service);
        let listed = said.categories.iter().flatten();
        let names = |categories: Vec<&String>| {
            categories
                .into_iter()
                .map(|category| language.category(category))
                .collect::<Vec<_>>()
                .join(", ")
        };
        let undeclared = names(
            self.seen
                .keys()
                .copied()
                .filter(|category| !listed.clone().any(|own| own == *category))
                .collect(),
        );
        let unseen = names(
            listed
                .clone()
                .filter(|category| !self.seen.contains_key(category))
                .collect(),
        );
        let categories = said.categories.as_ref().map(|list| {
            if list.is_empty() {
                language.pick("none", "keine").to_owned()
            } else {
                names(list.iter().collect())
            }
        });
        let by_controller = |cell| (capacity == Capacity::Controller).then_some(cell);
        let purpose = match capacity {
            Capacity::Controller => language.pick("Purpose", "Zweck"),
            Capacity::Processor => language.pick("Category of processing", "Art der Verarbeitung"),
        };
        let cells = [
            (
                ("destination", language.pick("Destination", "Ziel")),
                Some(match self.settings {
                    Some(_) => Cell::Text(name),
                    None => Cell::Flag(format!(
                        "{name} ({})",
                        language.pick("no longer in the config", "nicht mehr in der Konfiguration")
                    )),
                }),
            ),
            (
                ("tenant", language.pick("Tenant", "Mandant")),
                has_tenants.then(|| text([self.tenant])),
            ),
            (
                ("purpose", purpose),
                Some(declared(language, said.purpose.as_ref())),
            ),
            (
                (
                    "legal_basis",
                    language.pick("Legal basis", "Rechtsgrundlage"),
                ),
                by_controller(declared(language, said.legal_basis.as_ref())),
            ),
            (
                (
                    "subjects",
                    language.pick("Data subjects", "Betroffene Personen"),
                ),
                by_controller(declared(language, said.subjects.as_ref())),
            ),
            (
                (
                    "declared",
                    language.pick("Declared categories", "Angegebene Kategorien"),
                ),
                Some(declared(language, categories)),
            ),
            (
                (
                    "observed",
                    language.pick("Observed, in drafts", "Beobachtet, in Entwürfen"),
                ),
                Some(if self.seen.is_empty() {
                    text([language.pick("none", "keine")])
                } else {
                    locale.categories(self.seen.iter().map(|(category, count)| (*category, count)))
                }),
            ),
            (
                (
                    "undeclared",
                    language.pick(
                        "Observed, but not declared",
                        "Beobachtet, aber nicht angegeben",
                    ),
                ),
                Some(if undeclared.is_empty() {
                    Cell::Text(undeclared)
                } else {
                    Cell::Flag(undeclared)
                }),
            ),
            (
                (
                    "unobserved",
                    language.pick(
                        "Declared, but not observed",
                        "Angegeben, aber nicht beobachtet",
                    ),
                ),
                Some(Cell::Text(unseen)),
            ),
            (
                ("recipient", language.pick("Recipient", "Empfänger")),
                Some(declared(language, place.recipient)),
            ),
            (
                (
                    "role",
                    language.pick("Recipient’s role", "Rolle des Empfängers"),
                ),
                Some(declared(
                    language,
                    said.role.map(|role| role_name(language, role)),
                )),
            ),
            (
                ("country", language.pick("Country", "Land")),
                Some(declared(language, place.country)),
            ),
            (
                (
                    "retention",
                    language.pick("Retention there", "Löschfrist dort"),
                ),
                by_controller(declared(language, said.retention.as_ref())),
            ),
        ];
        cells
            .into_iter()
            .filter_map(|(heading, cell)| Some((heading, cell?)))
            .collect()
    }

    pub fn transfers(&self, language: Language) -> Vec<Vec<(Heading, Cell)>> {
        let mechanism = self
            .settings
            .and_then(|settings| settings.processing.transfer.as_ref());
        let abroad = self
            .countries()
            .into_iter()
            .filter(|country| country.is_none_or(|code| !Country::is_in_eea(code)));
        let row = |country: Option<&String>| {
            let recipient = self
                .places
                .iter()
                .rfind(|place| place.country.as_ref() == country)
                .and_then(|place| place.recipient.as_ref());
            let cannot_tell = || {
                Cell::Flag(
                    language
                        .pick(
                            "not declared, so a transfer cannot be ruled out",
                            "nicht angegeben, eine Übermittlung ist daher nicht auszuschließen",
                        )
                        .to_owned(),
                )
            };
            vec![
                (
                    ("destination", language.pick("Destination", "Ziel")),
                    text([self.name]),
                ),
                (
                    ("recipient", language.pick("Recipient", "Empfänger")),
                    text(recipient),
                ),
                (
                    ("country", language.pick("Country", "Land")),
                    country.map_or_else(cannot_tell, |code| text([code])),
                ),
                (
                    ("transfer", language.pick("Rests on", "Grundlage")),
                    if country.is_some() {
                        declared(language, mechanism)
                    } else {
                        text(mechanism)
                    },
                ),
            ]
        };
        abroad.map(row).collect()
    }
}

fn role_name(language: Language, role: RecipientRole) -> &'static str {
    match role {
        RecipientRole::Internal => language.pick("within the company", "im Unternehmen"),
        RecipientRole::Processor => language.pick("processor", "Auftragsverarbeiter"),
        RecipientRole::Controller => {
            language.pick("separate controller", "eigenständig Verantwortlicher")
        }
        RecipientRole::JointController => {
            language.pick("joint controller", "gemeinsam Verantwortlicher")
        }
        RecipientRole::Public => language.pick("the public", "Öffentlichkeit"),
    }
}
