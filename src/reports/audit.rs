//! What a verification of the audit trail has found.

use super::{Cell, Locale, Report, text, time};
use crate::audit::{Fault, Finding};
use crate::config::Language;

pub fn build(locale: Locale, finding: &Finding) -> Report {
    let language = locale.language;
    let mut report = Report::new(
        language.pick("Verification of the audit trail", "Prüfung des Protokolls"),
        locale,
    );
    let number = |count: u64| Cell::Number(count.cast_signed());
    report.fact(
        ("result", language.pick("Result", "Ergebnis")),
        match finding.faults.first() {
            None => text([language.pick("The trail is intact.", "Das Protokoll ist unversehrt.")]),
            Some(first) => Cell::Flag(describe(language, *first)),
        },
    );
    report.fact(
        (
            "events",
            language.pick("Sealed events", "Versiegelte Ereignisse"),
        ),
        number(finding.events),
    );
    report.fact(
        ("seals", language.pick("Seals", "Siegel")),
        number(finding.seals),
    );
    report.fact(
        ("sealed_until", language.pick("Last seal", "Letztes Siegel")),
        time(finding.sealed_until),
    );
    report.fact(
        (
            "unsealed",
            language.pick("Not sealed yet", "Noch nicht versiegelt"),
        ),
        number(finding.unsealed),
    );
    report.fact(
        (
            "checkpoints",
            language.pick("Checkpoints compared", "Verglichene Prüfpunkte"),
        ),
        number(finding.checkpoints as u64),
    );
    if finding.faults.len() > 1 {
        let rows = finding.faults.iter().map(|fault| {
            vec![(
                ("fault", language.pick("Fault", "Fehler")),
                Cell::Flag(describe(language, *fault)),
            )]
        });
        report.table(("faults", language.pick("Faults", "Fehler")), "", rows);
    }
    if let Some(first) = finding.first_late {
        let late = finding.late;
        report.note(language.pick(
            format!("Events sealed over a minute after their time: {late}, first event {first}. Either no gateway was running, or they were added later."),
            format!("Über eine Minute nach ihrer Zeit versiegelte Ereignisse: {late}, zuerst Ereignis {first}. Entweder lief kein Gateway, oder sie wurden nachträglich angefügt."),
        ));
    }
    if finding.checkpoints == 0 {
        report.note(language.pick(
            "No checkpoint was given, or none that retention has left. A cut-off end would go unnoticed.",
            "Es lag kein Prüfpunkt aus der Aufbewahrungsfrist vor. Ein abgeschnittenes Ende bliebe unbemerkt.",
        ));
    }
    report
}

fn describe(language: Language, fault: Fault) -> String {
    match fault {
        Fault::Altered { event } => language.pick(format!("Event {event} was altered."), format!("Ereignis {event} wurde verändert.")),
        Fault::Removed { event } => language.pick(format!("Event {event} was removed."), format!("Ereignis {event} wurde entfernt.")),
        Fault::Inserted { event } => language.pick(format!("Event {event} was inserted."), format!("Ereignis {event} wurde eingefügt.")),
        Fault::Seal { number, from_event } => language.pick(
            format!("Seal {number} was altered or removed. Nothing is proved from event {from_event} on."),
            format!("Siegel {number} wurde verändert oder entfernt. Ab Ereignis {from_event} ist nichts belegt."),
        ),
        Fault::CutOff { number, last_event } => language.pick(
            format!("The trail was cut off or rewritten: a checkpoint has seal {number}, up to event {last_event}, and the trail does not."),
            format!("Das Protokoll wurde abgeschnitten oder neu geschrieben: Ein Prüfpunkt kennt Siegel {number} bis Ereignis {last_event}, das Protokoll nicht."),
        ),
        Fault::OnceCut { event } => language.pick(
            format!("The trail was cut off: with event {event}, a gateway has noted that a seal was gone."),
            format!("Das Protokoll wurde abgeschnitten: Mit Ereignis {event} hat ein Gateway ein fehlendes Siegel vermerkt."),
        ),
        Fault::LogDiffers { event: Some(event) } => language.pick(
 format!("The data-flow log was altered: it contradicts event {event}."), format!("Das Datenflussprotokoll wurde verändert: Es widerspricht Ereignis {event}.")),
Fault::LogDiffers { event: None } => language.pick("The data-flow log was altered: it has an approval or a recipient that no event has.", "Das Datenflussprotokoll wurde verändert: Es nennt eine Freigabe oder einen Empfänger ohne Ereignis.").to_owned(),
Fault::OtherKey => language.pick("The trail or a checkpoint is not signed with this key.", "Das Protokoll oder ein Prüfpunkt ist nicht mit diesem Schlüssel signiert.").to_owned(),
        Fault::UnreadableLine { line } => language.pick(format!("Line {line} was altered, and cannot be read."), format!("Zeile {line} wurde verändert und ist nicht lesbar.")),
    }
}
