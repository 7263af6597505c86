//! The editorial record (Art. 50(4) of the AI Act): who reviewed which exact version of a text, and what they changed.

use serde_json::Value;

use super::{Cell, Heading, Locale, Report, text, time};
use crate::draft::difference::{self, Stretch};
use crate::draft::fields::leaves;
use crate::store::{Flow, FlowFilter, History};

pub fn build(locale: Locale, filter: Option<&FlowFilter>, drafts: &[(Flow, History)]) -> Report {
    let language = locale.language;
    let mut report = Report::new(
        match filter {
            Some(_) => language.pick(
                "Editorial record, Art. 50(4) AI Act",
                "Nachweis der redaktionellen Prüfung, Art. 50 Abs. 4 KI-VO",
            ),
            None => language.pick("A draft and its review", "Ein Entwurf und seine Prüfung"),
        },
        locale,
    );
    if let Some(filter) = filter {
        report = report.scoped(locale, filter);
    }
    let rows = drafts
        .iter()
        .map(|(flow, history)| row(locale, flow, history));
    report
        .table(
            ("texts", language.pick("Texts", "Texte")),
            language.pick("Nothing was published.", "Es wurde nichts veröffentlicht."),
            rows,
        )
        .is_records = true;
    report.note(language.pick(
        "An approval names the action hash, which covers the text, its files, its destination and its disclosure line. Edits read [-removed-] and {+added+}.",
        "Eine Freigabe nennt die Prüfsumme; diese umfasst den Text, seine Dateien, sein Ziel und den KI-Hinweis. Änderungen sind als [-entfernt-] und {+ergänzt+} markiert.",
    ));
    report
}

fn row(
    locale: Locale,
    flow: &Flow,
    History {
        revisions, reviews, ..
    }: &History,
) -> Vec<(Heading, Cell)> {
    let language = locale.language;
    let is_erased = flow.erasure.is_some() || flow.tier.is_none();
    let decisions = reviews.iter().map(|review| {
        let what = if review.approves {
            language.pick("approved", "freigegeben")
        } else {
            language.pick("rejected", "abgelehnt")
        };
        let version = match Some(review.action_hash) == flow.action_hash {
            true => language.pick("this version", "diese Fassung").to_owned(),
            false => format!(
                "{} {}",
                language.pick("the earlier version", "die frühere Fassung"),
                &review.action_hash.to_string()[..16]
            ),
        };
        let comment = review
            .comment
            .as_ref()
            .map(|comment| format!(": {comment}"))
            .unwrap_or_default();
        format!(
            "{}, {} ({}): {what}, {version}{comment}",
            review.name,
            locale.time(review.decided_at),
            review.strength
        )
    });
    let edits = revisions.array_windows().filter_map(|[before, after]| {
        let (name, at) = after.editor.as_ref()?;
        let changes = if is_erased {
            String::new()
        } else {
            changes(&before.action.content, &after.action.content)
        };
        Some(format!("{name}, {}{changes}", locale.time(*at)))
    });
    let last = revisions
        .last()
        .map(|revision| &revision.action)
        .filter(|_| !is_erased);
    let files = last
        .iter()
        .flat_map(|action| &action.files)
        .map(|file| format!("{} (BLAKE3 {})", file.name, hex::encode(file.digest)));
    let lines = |lines: Vec<String>| Cell::Text(lines.join("\n"));
    vec![
        locale.draft(flow.draft_id),
        (("agent", "Agent"), text([&flow.agent])),
        locale.destination(flow),
        (
            ("outcome", language.pick("Outcome", "Ausgang")),
            text([language.state(flow.state)]),
        ),
        (
            ("sent_at", language.pick("Sent", "Gesendet")),
            time(flow.sent_at),
        ),
        (("url", "Link"), text(&flow.url)),
        (
            ("revision", language.pick("Version", "Fassung")),
            Cell::Number(flow.revision.into()),
        ),
        (
            ("action_hash", language.pick("Action hash", "Prüfsumme")),
            text(flow.action_hash),
        ),
        (
            ("reviews", language.pick("Review", "Prüfung")),
            if reviews.is_empty() {
                Cell::Flag(
                    language
                        .pick("no person has reviewed it", "von keiner Person geprüft")
                        .to_owned(),
                )
            } else {
                lines(decisions.collect())
            },
        ),
        (
            (
                "edits",
                language.pick("Edits by people", "Änderungen durch Personen"),
            ),
            lines(edits.collect()),
        ),
        (
            ("text", "Text"),
            match last {
                Some(action) => lines(
                    leaves(&action.content)
                        .into_iter()
                        .map(|(pointer, value)| {
                            format!(
                                "{}: {}",
                                pointer.trim_start_matches('/'),
                                difference::as_text(value)
                            )
                        })
                        .collect(),
                ),
                None => Cell::Flag(language.pick("not kept", "nicht gespeichert").to_owned()),
            },
        ),
        (
            ("files", language.pick("Files", "Dateien")),
            lines(files.collect()),
        ),
    ]
}

fn changes(before: &Value, after: &Value) -> String {
    let written = |stretch: &Stretch| match stretch {
        Stretch::Same(text) => text.clone(),
        Stretch::Skipped => " […] ".to_owned(),
        Stretch::Removed(text) => format!("[-{text}-]"),
        Stretch::Added(text) => format!("{{+{text}+}}"),
    };
    let field = |(pointer, stretches): (String, Vec<Stretch>)| {
        format!(
            "\n{}: {}",
            pointer.trim_start_matches('/'),
            stretches.iter().map(written).collect::<String>()
        )
    };
    difference::between(before, after)
        .into_iter()
        .map(field)
        .collect()
}
