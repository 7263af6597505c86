//! The receipt for a person's erasure (Art. 17), and who must be told of it (Art. 19).

use std::collections::{BTreeSet, HashMap};

use super::{discloses, recipients};
use crate::config::Operation;
use crate::draft::{DraftId, State};
use crate::reports::{Cell, Locale, Report, count, text};
use crate::store::{Erased, Erasure, ErasureReceipt, Flow, LegalHold};

/// `flows` are those of the receipt's drafts and retractions, as they are now.
pub fn receipt(
    locale: Locale,
    receipt: &ErasureReceipt,
    flows: &[Flow],
    holds: &[LegalHold],
) -> Report {
    let language = locale.language;
    let mut report = Report::new(
        language.pick(
            "Receipt for an erasure, Art. 17 GDPR",
            "Löschbestätigung, Art. 17 DSGVO",
        ),
        locale,
    );
    let flows: HashMap<DraftId, _> = flows.iter().map(|flow| (flow.draft_id, flow)).collect();
    let drafts: Vec<_> = receipt
        .drafts
        .iter()
        .filter_map(|erased| Some((erased, *flows.get(&erased.draft)?)))
        .collect();
    let is_done = |flow: &Flow| matches!(flow.erasure, Some(Erasure::Request | Erasure::Retention));
    let left = drafts
        .iter()
        .filter(|(erased, flow)| match erased.result {
            Erased::OnHold => true,
            Erased::Comments => false,
            _ => !is_done(flow),
        })
        .count();
    report.fact(
        ("receipt", language.pick("Receipt", "Bestätigung")),
        text([receipt.id]),
    );
    report.fact(
        ("erased_at", language.pick("Carried out", "Ausgeführt")),
        Cell::Time(receipt.at),
    );
    report.fact(
        ("officer", language.pick("By", "Von")),
        text([receipt
            .officer
            .as_deref()
            .unwrap_or(language.pick("command line", "Kommandozeile"))]),
    );
    report.fact(
        (
            "drafts_erased",
            language.pick("Drafts erased", "Gelöschte Entwürfe"),
        ),
        count(receipt.drafts.len() - left),
    );
    report.fact(
        ("drafts_left", language.pick("Not erased", "Nicht gelöscht")),
        if left > 0 {
            Cell::Flag(left.to_string())
        } else {
            count(0)
        },
    );
    let disclosed = drafts
        .iter()
        .filter(|(erased, flow)| {
            erased.in_last_version && erased.result != Erased::OnHold && discloses(flow)
        })
        .map(|(_, flow)| *flow);
    report.table(
        (
            "recipients",
            language.pick("To be told (Art. 19)", "Zu informieren (Art. 19)"),
        ),
        language.pick("Nobody.", "Niemand."),
        recipients(locale, disclosed),
    );
    let post = |flow: &Flow| (flow.destination.clone(), flow.remote_id.clone());
    let removed: BTreeSet<_> = drafts
        .iter()
        .filter(|(_, flow)| flow.operation == Operation::Publish && flow.state == State::Retracted)
        .map(|(_, flow)| post(flow))
        .collect();
    let rows = drafts.iter().map(|(erased, flow)| {
        let flag = |words: &str| Cell::Flag(words.to_owned());
        let result = match erased.result {
            // Not its reason, which may name the person.
            Erased::OnHold => match holds.iter().find(|hold| Some(hold.id) == erased.hold) {
                Some(hold) => Cell::Flag(format!("{} {}", language.pick("Not erased, under the legal hold", "Nicht gelöscht wegen der Löschsperre"), hold.id)),
                None => flag(language.pick("Not erased. Its legal hold has since been lifted: erase it again", "Nicht gelöscht. Die Löschsperre ist inzwischen aufgehoben: bitte erneut löschen")),
            },
            Erased::Deferred if !is_done(flow) => flag(language.pick(
                "Is erased as soon as a reviewer has settled whether it arrived",
                "Wird gelöscht, sobald geklärt ist, ob der Entwurf ankam",
            )),
            Erased::Comments => text([language.pick("Comments erased; the text does not name the person", "Kommentare gelöscht; der Text nennt die Person nicht")]), Erased::Cancelled => {
                text([language.pick("Cancelled and erased", "Abgebrochen und gelöscht")])
            }
            Erased::Wholly | Erased::Deferred => text([language.pick("Erased", "Gelöscht")]),
        };
        let there = match erased
            .retraction
            .and_then(|id| flows.get(&id))
            .map(|retraction| retraction.state)
        {
            _ if flow.sent_at.is_none() && flow.attempts > 0 => flag(language.pick("Sending failed; the destination may have seen the text", "Senden fehlgeschlagen; das Ziel kann den Text gesehen haben")),
_ if !discloses(flow) => text([language.pick("Never sent", "Nie gesendet")]),
            _ if flow.state == State::Retracted || removed.contains(&post(flow)) => text([language.state(State::Retracted)]),
            Some(State::Verified | State::Accepted) => text([language.state(State::Retracted)]),
            Some(state) if !state.is_final() && state != State::Unknown => {
                text([language.pick("Is being taken back", "Wird zurückgenommen")])
            }
            Some(state) => Cell::Flag(format!(
                "{}: {}",
                language.pick("Taking it back", "Rücknahme"),
                language.state(state)
            )),
            None if !erased.in_last_version => text([language.pick(
                "Sent without this person’s data",
                "Ohne die Daten dieser Person gesendet",
            )]),
            None => flag(language.pick("Not taken back", "Nicht zurückgenommen")),
        };
        vec![
            locale.draft(erased.draft),
            locale.destination(flow),
            (("result", "In pubgate"), result),
            (
                (
                    "at_destination",
                    language.pick("At the destination", "Am Ziel"),
                ),
                there,
            ),
            (
                ("remote_id", language.pick("Its id there", "Kennung dort")),
                text(&flow.remote_id),
            ),
        ]
    });
    report.table(
        ("drafts", language.pick("Drafts", "Entwürfe")),
        language.pick("None.", "Keine."),
        rows,
    );
    if drafts.iter().any(|(_, flow)| {
        discloses(flow) && flow.place.service.to_lowercase().starts_with("wordpress")
    }) {
        report.note(language.pick("WordPress keeps tags, media and an updated post’s earlier revisions. Remove there any that name the person.", "WordPress behält Schlagwörter, Medien und frühere Revisionen eines geänderten Beitrags. Bitte entfernen Sie dort, was die Person nennt."));
    }
    if drafts
        .iter()
        .any(|(erased, flow)| erased.result != Erased::Comments && is_done(flow))
    {
        report.note(language.pick("In a draft about several people, the index loses only the names, addresses and numbers that were searched for.", "In einem Entwurf über mehrere Personen verliert der Index nur die gesuchten Namen, Adressen und Nummern."));
        report.note(language.pick(
            "An erased draft has lost all of its versions, files, links and comments. The log of what went where stays, and does not name the person. Neither does this receipt. Backups keep the encrypted data until they expire.",
            "Von einem gelöschten Entwurf sind alle Fassungen, Dateien, Links und Kommentare entfernt. Das Protokoll der Datenflüsse bleibt und nennt die Person nicht, ebenso wenig wie diese Bestätigung. Sicherungen enthalten die verschlüsselten Daten, bis sie ablaufen.",
        ));
    }
    report
}
