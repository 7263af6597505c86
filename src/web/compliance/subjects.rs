//! Access and erasure: search, choose among the matches, then report, hold or erase.
//!
//! Each step is a POST, so that no name stands in an address.

use std::collections::BTreeMap;

use axum::response::{IntoResponse, Redirect};
use maud::{Markup, html};

use super::filter::Filter;
use super::{download, frame, report, under_form};
use crate::config::Operation;
use crate::operations::compliance::{Officer, Request};
use crate::reports::subject::{Match, Search, Sighting, access};
use crate::web::parts::{done, empty};
use crate::web::session::{Fields, Posted, Session};
use crate::web::{Answer, Failure};

const PATH: &str = "/compliance/subjects";

pub async fn form(session: Session) -> Answer {
    let (language, officer) = (session.language, session.officer().await?);
    let receipts = officer.receipts().await?;
    let earlier = html! {
        @if !receipts.is_empty() {
            section #receipts.card {
                h2 { (language.pick("Earlier erasures", "Frühere Löschungen")) }
                ul.rows {
                    @for receipt in receipts {
                        li {
                            a href={ "/compliance/receipts/" (receipt.id) } { (session.exact_time(receipt.at)) }
                            span.muted { (language.pick("Drafts: ", "Entwürfe: ")) (receipt.drafts.len()) @if let Some(name) = receipt.officer { " · " (name) } }
                        }
                    }
                }
            }
        }
    };
    page(&session, &officer, &Fields(Vec::new()), Ok(earlier)).await
}

pub async fn act(Posted(session, fields): Posted) -> Answer {
    let Session {
        gateway, language, ..
    } = &session;
    let (officer, locale, rulebook, step) = (
        session.officer().await?,
        session.locale(),
        gateway.rulebook(),
        fields.text("step"),
    );
    let terms: Vec<_> = fields.text("terms").lines().map(str::to_owned).collect();
    let chosen: Vec<_> = fields
        .all("match")
        .filter(|_| step != "search")
        .map(str::to_owned)
        .collect();
    let request = Request {
        terms: &terms,
        filter: Filter::of(&fields).parsed(&session)?,
        chosen: &chosen,
        scanners: &rulebook.scanners,
    };
    if step == "erase" && !chosen.is_empty() {
        let retract_at = (fields.text("retract") == "on").then_some(&gateway.destinations);
        if let Some((receipt, _)) = officer.erase(&request, retract_at).await? {
            return Ok(Redirect::to(&format!("/compliance/receipts/{receipt}")).into_response());
        }
    }
    let search = match officer.find(&request).await {
        Ok(search) => search,
        Err(error) => return page(&session, &officer, &fields, Err(error.into())).await,
    };
    let carried: Vec<_> = fields
        .0
        .iter()
        .filter(|(name, _)| ["terms", "since", "until", "tenant", "match"].contains(&name.as_str()))
        .map(|(name, value)| (name.as_str(), value.as_str()))
        .collect();
    let query: Vec<_> = carried
        .iter()
        .copied()
        .filter(|(name, _)| *name != "match")
        .collect();
    // That nothing was found is an answer too, and can be reported.
    let has_choice = !chosen.is_empty() || search.matches.is_empty();
    let content = match step {
        "report" if has_choice => {
            let report = access(locale, &search, false);
            if let Some(file) = download::report(&session, &report, fields.text("format")) {
                return Ok(file);
            }
            let buttons = session.form(&carried, html! { input type="hidden" name="step" value="report"; div.actions.spaced { (download::buttons(*language)) } });
            return Ok(frame(
                &session,
                PATH,
                html! { div.unprinted { (buttons) } (report::render(locale, &report, false)) },
            )
            .await);
        }
        "confirm" if has_choice && !search.matches.is_empty() => {
            return Ok(frame(
                &session,
                PATH,
                session.form(&carried, confirmation(&session, &search)),
            )
            .await);
        }
        "hold" if has_choice && !search.matches.is_empty() => {
            let drafts: Vec<_> = search
                .matches
                .iter()
                .map(|found| found.flow.draft_id)
                .collect();
            let placed = officer
                .place_hold(search.filter, Some(&drafts), fields.text("reason"))
                .await;
            placed
                .map(|_| {
                    done(language.pick(
                        "These drafts are under a legal hold now.",
                        "Diese Entwürfe stehen jetzt unter einer Löschsperre.",
                    ))
                })
                .map_err(Failure::from)
        }
        _ => Ok(html! {
            @if step != "search" && !search.matches.is_empty() { p.notice.bad role="alert" { (language.pick("Choose at least one match.", "Bitte wählen Sie mindestens einen Treffer.")) } }
            (session.form(&query, matches(&session, &search)))
        }),
    };
    page(&session, &officer, &fields, content).await
}

async fn page(
    session: &Session,
    officer: &Officer,
    fields: &Fields,
    below: Result<Markup, Failure>,
) -> Answer {
    let language = session.language;
    let form = session.form(&[], html! {
        label {
            (language.pick("Name, e-mail address, phone number or IBAN, one a line", "Name, E-Mail-Adresse, Telefonnummer oder IBAN, je eine pro Zeile"))
            textarea name="terms" rows="2" required autocomplete="off" spellcheck="false" { (fields.text("terms")) }
        }
        (Filter::of(fields).fields(session, officer, &[]).await?)
        button #search.primary name="step" value="search" { (language.pick("Search", "Suchen")) }
    });
    let lead = language.pick("Where did a person’s data go? Any ordinary spelling will do. Each search is recorded, without the name.", "Wohin gingen die Daten einer Person? Jede übliche Schreibweise genügt. Jede Suche wird protokolliert, ohne den Namen.");
    Ok(under_form(session, PATH, lead, html! { div.card { (form) } }, below).await)
}

fn matches(session: &Session, search: &Search) -> Markup {
    let (language, mut spellings) = (session.language, BTreeMap::<_, Vec<_>>::new());
    for found in &search.matches {
        found.sightings.iter().for_each(|sighting| {
            spellings
                .entry(&sighting.entry)
                .or_default()
                .push((found, sighting))
        });
    }
    let mut spellings: Vec<_> = spellings.into_values().collect();
    spellings.sort_by_key(|group| std::cmp::Reverse(group.len()));
    let is_one_person = spellings.len() == 1;
    html! {
        @if spellings.is_empty() { (empty(language.pick("Nothing was found", "Nichts gefunden"), language.pick("Try the surname alone, too.", "Versuchen Sie es auch mit dem Nachnamen allein."))) }
        @else if !is_one_person { p { (language.pick("Choose the matches that are this person.", "Bitte wählen Sie die Treffer, die diese Person betreffen.")) } }
        @for group in &spellings {
            section.card data-spelling=(group[0].1.name(language)) {
                div.heading {
                    h2.long { (group[0].1.name(language)) " " span.badge.calm { (group.len()) } }
                    button.small type="button" data-choose hidden { (language.pick("Choose all or none", "Alle oder keinen wählen")) }
                }
                ul.rows { @for (found, sighting) in group { li { (one(session, search, found, sighting, is_one_person)) } } }
            }
        }
        div.card {
            (report::pairs(session.locale(), &search.reach(session.locale()), false))
            div.actions.spaced {
                button #report.primary name="step" value="report" { (language.pick("Access report", "Auskunft erstellen")) }
                @if !spellings.is_empty() {
                    button #confirm name="step" value="confirm" { (language.pick("Erase …", "Löschen …")) }
                    details.fold {
                        summary { (language.pick("Place a legal hold", "Löschsperre setzen")) }
                        label { (language.pick("Reason", "Grund")) textarea name="reason" rows="1" maxlength="500" {} }
                        button #hold.small name="step" value="hold" { (language.pick("Place it", "Sperren")) }
                    }
                }
            }
        }
    }
}

fn one(
    session: &Session,
    search: &Search,
    found: &Match,
    sighting: &Sighting,
    is_chosen: bool,
) -> Markup {
    let language = session.language;
    html! {
        label.check.match {
            input type="checkbox" name="match" value=(found.id_of(sighting)) checked[is_chosen];
            span {
                span.text { (sighting.excerpt.as_deref().unwrap_or(language.pick("(only the index has it)", "(nur im Index)"))) }
                span.muted { (session.exact_time(found.flow.received_at)) " · " (found.flow.agent) " → " (found.flow.destination) " · " (found.outcome(language)) }
                @if let Some(hold) = search.hold_on(found) { " " span.flag { (language.pick("Legal hold: ", "Löschsperre: ")) (hold.reason) } }
            }
        }
    }
}

fn confirmation(session: &Session, search: &Search) -> Markup {
    let language = session.language;
    let (held, free): (Vec<_>, Vec<_>) = search
        .matches
        .iter()
        .partition(|found| found.legal_hold.is_some());
    let pending = free
        .iter()
        .filter(|found| found.flow.finished_at.is_none())
        .count();
    let published: Vec<_> = free
        .iter()
        .filter(|found| found.was_disclosed() && found.flow.state.is_delivered())
        .collect();
    let offers = |found: &Match| {
        session
            .gateway
            .destinations
            .get(&found.flow.destination)
            .is_some_and(|destination| destination.offers(Operation::Retract))
    };
    let retractable = published.iter().filter(|found| offers(found)).count();
    let figures = [
        (
            language.pick("Drafts to be erased", "Zu löschende Entwürfe"),
            free.len(),
        ),
        (
            language.pick(
                "Of those, still open, and so cancelled",
                "Davon noch offen, werden abgebrochen",
            ),
            pending,
        ),
        (
            language.pick("Of those, delivered", "Davon zugestellt"),
            published.len(),
        ),
    ];
    html! {
        section.card {
            h2 { (language.pick("Erase for good?", "Endgültig löschen?")) }
            p.lead { (language.pick(
                "Each draft loses all of its text, files, links and comments; where only comments name the person, only those. The log of what went where stays, and other people’s entries in the index.",
                "Jeder Entwurf verliert seinen ganzen Text samt Dateien, Links und Kommentaren; nennen nur Kommentare die Person, dann nur diese. Es bleiben das Protokoll der Datenflüsse und die Einträge anderer Personen im Index.",
            )) }
            dl.pairs.counts { @for (label, count) in figures { dt { (label) } dd { (count) } } }
            @if let Some(hold) = held.first().and_then(|found| search.hold_on(found)) {
                p #held.notice.warn { (language.pick("Drafts that stay, under a legal hold: ", "Entwürfe, die wegen einer Löschsperre bleiben: ")) (held.len()) " (" (hold.reason) ")" }
            }
            @if retractable > 0 {
                label.check.spaced {
                    input type="checkbox" name="retract";
                    span { (language.pick("Also take back what was published, and delete it there for good: ", "Veröffentlichtes auch zurücknehmen und dort endgültig löschen: ")) (retractable) }
                }
            }
            div.actions.spaced {
                @if !free.is_empty() { button #erase.danger name="step" value="erase" { (language.pick("Erase now", "Jetzt löschen")) } }
                button name="step" value="search" { (language.pick("Back", "Zurück")) }
            }
        }
        div.report { (report::tables(session.locale(), &access(session.locale(), search, false), false)) }
    }
}
