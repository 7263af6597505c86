//! The record of processing (Art. 30): what the config declares, beside what was seen.

mod entry;

use std::collections::{BTreeMap, BTreeSet};

use chrono::{DateTime, Utc};

use super::{Cell, Heading, Locale, Report, declared, text};
use crate::config::{ComplianceConfig, Config, DEFAULT_TENANT, Language};
use crate::store::{FlowFilter, Observed, Place};
use entry::Entry;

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
