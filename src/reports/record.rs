//! The record of processing (Art. 30): what the config declares, beside what was seen.

use std::collections::{BTreeMap, BTreeSet};

use chrono::{DateTime, Utc};

use super::{Cell, Heading, Locale, Report, declared, text};
use crate::config::{
    ComplianceConfig, Config, Country, DEFAULT_TENANT, DestinationConfig, Language, Processing,
    RecipientRole,
};
use crate::store::{FlowFilter, Observed, Place};

#[derive(
    Debug,
    Default,
    Clone,
    Copy,
    PartialEq,
    serde::Serialize,
    strum::Display,
    strum::EnumString,
    strum::VariantNames,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Capacity {
    #[default]
    Controller,
    /// Of the tenants, under Art. 30(2).
    Processor,
}

/// A destination of the config, or one that has left it since data went there.
struct Entry<'a> {
    name: &'a str,
    tenant: &'a str,
    settings: Option<&'a DestinationConfig>,
    /// Where it has led in the period, the latest last.
    places: Vec<&'a Place>,
    /// By category, the number of drafts.
    seen: BTreeMap<&'a String, i64>,
}

pub fn build(
    locale: Locale,
    capacity: Capacity,
    config: &Config,
    filter: &FlowFilter,
    observed: &[Observed],
    places: &BTreeMap<String, Vec<(DateTime<Utc>, Place)>>,
) -> Report {
    let language = locale.language;
    let title = match capacity {
        Capacity::Controller => language.pick(
            "Record of processing activities, Art. 30(1) GDPR",
            "Verzeichnis von Verarbeitungstätigkeiten, Art. 30 Abs. 1 DSGVO",
        ),
        Capacity::Processor => language.pick(
            "Processor’s record of processing, Art. 30(2) GDPR",
            "Verzeichnis des Auftragsverarbeiters, Art. 30 Abs. 2 DSGVO",
        ),
    };
    let mut report = Report::new(title, locale).scoped(locale, filter);
    let is_covered = |tenant: &str| {
        filter.tenants.iter().any(|own| own == tenant)
            && (capacity == Capacity::Controller || tenant != DEFAULT_TENANT)
    };
    let configured = config
        .destinations
        .iter()
        .map(|(name, settings)| (&settings.tenant, name));
    let names: BTreeSet<_> = configured
        .chain(
            observed
                .iter()
                .map(|seen| (&seen.tenant, &seen.destination)),
        )
        .filter(|(tenant, _)| is_covered(tenant))
        .collect();
    let entries: Vec<_> = names
        .into_iter()
        .map(|(tenant, name)| Entry::new(tenant, name, config, filter, observed, places))
        .collect();

    if capacity == Capacity::Processor {
        report.facts.extend(parties(
            language,
            &config.compliance,
            (
                "processor",
                language.pick("Processor", "Auftragsverarbeiter"),
            ),
            &config.compliance,
        ));
    }
    let controller = (
        "controller",
        language.pick("Controller", "Verantwortlicher"),
    );
    let controllers = config
        .tenants
        .iter()
        .filter(|(name, _)| is_covered(name))
        .map(|(name, tenant)| {
            let own = if name == DEFAULT_TENANT {
                &config.compliance
            } else {
                &tenant.compliance
            };
            let tenant = (config.tenants.len() > 1)
                .then(|| (("tenant", language.pick("Tenant", "Mandant")), text([name])));
            tenant
                .into_iter()
                .chain(parties(language, own, controller, &config.compliance))
                .collect()
        });
    let no_clients = language.pick(
        "None: the config has no tenants that are processed for.",
        "Keine: Die Konfiguration nennt keine Mandanten, für die verarbeitet wird.",
    );
    report
        .table(
            (
                "controllers",
                language.pick("Controllers", "Verantwortliche"),
            ),
            no_clients,
            controllers,
        )
        .is_records = true;
    let activities = entries
        .iter()
        .map(|entry| entry.activity(locale, capacity, config.tenants.len() > 1));
    report
        .table(
            (
                "activities",
                language.pick("Processing activities", "Verarbeitungstätigkeiten"),
            ),
            language.pick("None.", "Keine."),
            activities,
        )
        .is_records = true;
    let transfers = entries.iter().flat_map(|entry| entry.transfers(language));
    let covers_nothing = entries.is_empty().then(|| {
        language.pick(
            "This record covers no destination.",
            "Dieses Verzeichnis umfasst kein Ziel.",
        )
    });
    let none = covers_nothing.unwrap_or(language.pick(
        "None. Each destination in this record is declared to be in the EEA.",
        "Keine. Jedes Ziel in diesem Verzeichnis liegt laut Angabe im EWR.",
    ));
    report.table(
        (
            "transfers",
            language.pick("Third-country transfers", "Drittlandübermittlungen"),
        ),
        none,
        transfers,
    );

    let unknown = || language.pick("not declared", "nicht angegeben").to_owned();
    for seen in observed {
        let Some(entry) = entries
            .iter()
            .find(|entry| (entry.tenant, entry.name) == (&seen.tenant, &seen.destination))
        else {
            continue;
        };
        let country = entry
            .countries()
            .into_iter()
            .map(|country| country.cloned().unwrap_or_else(unknown))
            .collect::<Vec<_>>()
            .join(", ");
        report.map.push((
            [
                seen.agent.clone(),
                language.category(&seen.category),
                seen.destination.clone(),
                country,
            ],
            seen.drafts,
        ));
    }
    let headings = [
        ("agent", "Agent"),
        ("category", language.pick("Category", "Kategorie")),
        ("destination", language.pick("Destination", "Ziel")),
        ("country", language.pick("Country", "Land")),
    ];
    let way = |(steps, drafts): &([String; 4], i64)| {
        headings
            .into_iter()
            .zip(steps.clone().map(Cell::Text))
            .chain([(
                ("drafts", language.pick("Drafts", "Entwürfe")),
                Cell::Number(*drafts),
            )])
            .collect()
    };
    let ways: Vec<_> = report.map.iter().map(way).collect();
    report.table(
        (
            "flows",
            language.pick("Observed flows", "Beobachtete Datenflüsse"),
        ),
        covers_nothing.unwrap_or(language.pick(
            "No personal data was seen to leave for these destinations.",
            "Für diese Ziele wurden keine personenbezogenen Daten beobachtet.",
        )),
        ways,
    );

    let cells = report.facts.iter().chain(
        report
            .tables
            .iter()
            .flat_map(|table| table.rows.iter().flatten()),
    );
    let flags = cells
        .filter(|(_, cell)| matches!(cell, Cell::Flag(_)))
        .count() as i64;
    report.fact(
        (
            "flags",
            language.pick("Entries to check", "Zu prüfende Angaben"),
        ),
        if flags > 0 {
            Cell::Flag(flags.to_string())
        } else {
            Cell::Number(0)
        },
    );
    if capacity == Capacity::Processor {
        report.note(language.pick("The processor’s own destinations, and their transfers, are in its record as a controller.", "Die eigenen Ziele des Auftragsverarbeiters und deren Übermittlungen stehen in seinem Verzeichnis als Verantwortlicher."));
    }
    let [content, findings, events] = config.retention.spans().map(|span| language.period(span));
    report.note(language.pick(
        format!("pubgate itself keeps texts for {content}, findings for {findings}, and the log for {events}."),
        format!("pubgate selbst speichert Texte {content}, Funde {findings} und das Protokoll {events}."),
    ));
    report.note(language.pick(
        "Declared entries come from the config and are not checked for being lawful. Observed categories are those that the scanner found in drafts which were, or may have been, delivered. It misses some. A third country is one outside the EEA.",
        "Die Angaben stammen aus der Konfiguration und sind rechtlich nicht geprüft. Beobachtet sind die Kategorien, die der Scanner in sicher oder möglicherweise zugestellten Entwürfen fand; er übersieht manches. Drittland ist jedes Land außerhalb des EWR.",
    ));
    report
}

fn parties(
    language: Language,
    own: &ComplianceConfig,
    heading: Heading,
    top: &ComplianceConfig,
) -> [(Heading, Cell); 4] {
    [
        (heading, declared(language, own.controller.as_ref())),
        (
            (
                "representative",
                language.pick("Representative", "Vertreter"),
            ),
            text(&own.representative),
        ),
        (
            (
                "officer",
                language.pick("Data protection officer", "Datenschutzbeauftragte Person"),
            ),
            declared(language, own.officer.as_ref()),
        ),
        (
            (
                "measures",
                language.pick(
                    "Security measures (Art. 32)",
                    "Sicherheitsmaßnahmen (Art. 32)",
                ),
            ),
            declared(language, own.measures.as_ref().or(top.measures.as_ref())),
        ),
    ]
}

impl<'a> Entry<'a> {
    fn new(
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
    fn countries(&self) -> BTreeSet<Option<&'a String>> {
        let latest = self.places.last().and_then(|place| place.country.as_ref());
        self.places
            .iter()
            .filter_map(|place| place.country.as_ref())
            .map(Some)
            .chain([latest])
            .collect()
    }

    fn activity(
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

    fn transfers(&self, language: Language) -> Vec<Vec<(Heading, Cell)>> {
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
