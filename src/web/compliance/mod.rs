//! The data protection officer's pages.

mod download;
mod filter;
mod holds;
mod map;
mod report;
mod subjects;
mod trail;

use axum::extract::{Path, Query};
use axum::response::Response;
use axum::routing::get;
use maud::{Markup, html};
use uuid::Uuid;

use super::session::Session;
use super::{Answer, Failure, Routes};
use crate::draft::DraftId;
use crate::operations::compliance::Officer;
use crate::reports::flows::Format;
use crate::reports::{Locale, Report};
use filter::{Choice, Filter};
pub use report::printable;

pub const PATH: &str = "/compliance";

pub fn routes() -> Routes {
    Routes::new()
        .route(PATH, get(flows))
        .route("/compliance/record", get(record))
        .route("/compliance/incident", get(incident))
        .route("/compliance/editorial", get(editorial))
        .route("/compliance/drafts/{id}", get(draft))
        .route(
            "/compliance/subjects",
            get(subjects::form).post(subjects::act),
        )
        .route("/compliance/receipts/{id}", get(receipt))
        .route("/compliance/retention", get(holds::show).post(holds::act))
        .route("/compliance/trail", get(trail::show).post(trail::act))
}

impl Session {
    async fn officer(&self) -> Result<Officer, Failure> {
        Ok(Officer::new(&self.gateway.store, &self.person).await?)
    }

    fn locale(&self) -> Locale {
        Locale {
            language: self.language,
            zone: self.gateway.config.time_zone,
        }
    }
}

async fn frame(session: &Session, path: &str, content: Markup) -> Response {
    let language = session.language;
    let pages = [
        (PATH, language.pick("Data flows", "Datenflüsse")),
        (
            "/compliance/subjects",
            language.pick("Access and erasure", "Auskunft und Löschung"),
        ),
        (
            "/compliance/record",
            language.pick("Record of processing", "Verzeichnis"),
        ),
        ("/compliance/incident", language.pick("Incident", "Vorfall")),
        (
            "/compliance/editorial",
            language.pick("Editorial record", "Redaktionsnachweis"),
        ),
        (
            "/compliance/retention",
            language.pick("Retention and holds", "Fristen und Sperren"),
        ),
        (
            "/compliance/trail",
            language.pick("Audit trail", "Protokoll prüfen"),
        ),
    ];
    session.page_among(PATH, &pages, path, &content).await
}

async fn flows(session: Session, Query(filter): Query<Filter>) -> Answer {
    let (language, officer, locale) =
        (session.language, session.officer().await?, session.locale());
    if let Ok(format) = filter.format.parse::<Format>() {
        let write = officer
            .export_flows(filter.parsed(&session)?, format, locale)
            .await?;
        let ending = if format == Format::Rfc4180 {
            Format::Csv
        } else {
            format
        };
        return Ok(download::stream(
            &session,
            language.pick("data-flows", "datenfluesse"),
            &ending.to_string(),
            write,
        ));
    }
    let formats = [
        (Format::Xlsx, "Excel"),
        (Format::Csv, language.pick("CSV for Excel", "CSV für Excel")),
        (Format::Rfc4180, "CSV (RFC 4180)"),
        (Format::Jsonl, "JSON Lines"),
    ];
    let buttons = html! { @for (format, name) in formats { button.small name="format" value=(format) { (name) } } };
    let form = filter
        .form(
            &session,
            &officer,
            &[
                Choice::Agent,
                Choice::Destination,
                Choice::Category,
                Choice::Outcome,
            ],
            buttons,
        )
        .await?;
    let lead = language.pick("A row for each draft: where it went, which categories of data it held, and who allowed it.", "Eine Zeile je Entwurf: wohin er ging, welche Datenkategorien er enthielt und wer ihn freigab.");
    let report = async {
        Ok(report::tables(
            locale,
            &officer
                .latest_flows(filter.parsed(&session)?, locale)
                .await?,
            true,
        ))
    }
    .await;
    Ok(under_form(&session, PATH, lead, form, report).await)
}

async fn record(session: Session, Query(filter): Query<Filter>) -> Answer {
    let (language, officer) = (session.language, session.officer().await?);
    let report = async {
        Ok(officer
            .record(
                &session.gateway.config,
                filter.parsed(&session)?,
                filter.capacity.parse().unwrap_or_default(),
                session.locale(),
            )
            .await?)
    };
    let lead = language.pick(
        "What the config declares for each destination, beside what pubgate has seen.",
        "Was die Konfiguration zu jedem Ziel angibt, neben dem, was pubgate beobachtet hat.",
    );
    filtered(
        &session,
        &officer,
        ("/compliance/record", lead),
        &filter,
        &[Choice::Capacity],
        Some(report.await),
    )
    .await
}

async fn incident(session: Session, Query(filter): Query<Filter>) -> Answer {
    let (language, officer) = (session.language, session.officer().await?);
    let report = async {
        Ok(officer
            .incident(filter.parsed(&session)?, session.locale())
            .await?)
    };
    let report = if filter.is_given() {
        Some(report.await)
    } else {
        None
    };
    let lead = language.pick("The facts for a breach notification. Choose an agent, a period, or both.", "Die Fakten für die Meldung einer Datenpanne. Bitte wählen Sie einen Agenten, einen Zeitraum oder beides.");
    filtered(
        &session,
        &officer,
        ("/compliance/incident", lead),
        &filter,
        &[Choice::Agent, Choice::Destination],
        report,
    )
    .await
}

async fn editorial(session: Session, Query(filter): Query<Filter>) -> Answer {
    let (language, officer) = (session.language, session.officer().await?);
    let report = async {
        Ok(officer
            .editorial(
                &session.gateway.config,
                filter.parsed(&session)?,
                session.locale(),
            )
            .await?)
    };
    let report = if filter.is_given() {
        Some(report.await)
    } else {
        None
    };
    let lead = language.pick("Who reviewed which version of each published text. That you have looked is recorded.", "Wer welche Fassung jedes veröffentlichten Textes geprüft hat. Ihre Einsicht wird protokolliert.");
    filtered(
        &session,
        &officer,
        ("/compliance/editorial", lead),
        &filter,
        &[Choice::Agent, Choice::Destination],
        report,
    )
    .await
}

async fn draft(session: Session, Path(id): Path<DraftId>, Query(filter): Query<Filter>) -> Answer {
    let report = session.officer().await?.draft(id, session.locale()).await?;
    single(&session, "/compliance/editorial", &report, &filter.format).await
}

async fn receipt(session: Session, Path(id): Path<Uuid>, Query(filter): Query<Filter>) -> Answer {
    let report = session
        .officer()
        .await?
        .receipt(id, session.locale())
        .await?;
    single(&session, "/compliance/subjects", &report, &filter.format).await
}

async fn single(session: &Session, path: &str, report: &Report, format: &str) -> Answer {
    if let Some(file) = download::report(session, report, format) {
        return Ok(file);
    }
    let content = html! { form.actions.unprinted.spaced { (download::buttons(session.language)) } (report::render(session.locale(), report, true)) };
    Ok(frame(session, path, content).await)
}

/// A report under the form that chooses its scope, or as a file.
async fn filtered(
    session: &Session,
    officer: &Officer,
    (path, lead): (&str, &str),
    filter: &Filter,
    choices: &[Choice],
    report: Option<Result<Report, Failure>>,
) -> Answer {
    if let Some(Ok(report)) = &report
        && let Some(file) = download::report(session, report, &filter.format)
    {
        return Ok(file);
    }
    let form = filter
        .form(
            session,
            officer,
            choices,
            download::buttons(session.language),
        )
        .await?;
    let report = report.map_or(Ok(html! {}), |report| {
        Ok(report::render(session.locale(), &report?, true))
    });
    Ok(under_form(session, path, lead, form, report).await)
}

async fn under_form(
    session: &Session,
    path: &str,
    lead: &str,
    form: Markup,
    result: Result<Markup, Failure>,
) -> Response {
    let below = result
        .clone()
        .unwrap_or_else(|failure| failure.notice(session.language));
    let page = frame(
        session,
        path,
        html! { p.muted.unprinted { (lead) } (form) (below) },
    )
    .await;
    match result {
        Ok(_) => page,
        Err(failure) => failure.with_page(page),
    }
}
