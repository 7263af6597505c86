//! Files for the browser to save, sent while they are written.

use std::io::{self, Write};

use axum::body::{Body, Bytes};
use axum::http::header::{CONTENT_DISPOSITION, CONTENT_TYPE};
use axum::response::{IntoResponse, Response};
use chrono::Utc;
use maud::{Markup, html};
use tokio::sync::mpsc;

use crate::config::Language;
use crate::reports::{Output, Report};
use crate::web::session::Session;

struct Pipe(mpsc::Sender<io::Result<Bytes>>);

impl Write for Pipe {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0
            .blocking_send(Ok(Bytes::copy_from_slice(bytes)))
            .or(Err(io::ErrorKind::BrokenPipe))?;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// `write` must write on a thread that may block. If it fails, the download breaks off, and does not look complete.
pub fn stream<Written>(
    session: &Session,
    name: &str,
    ending: &str,
    write: impl FnOnce(Output) -> Written,
) -> Response
where
    Written: Future<Output = anyhow::Result<usize>> + Send + 'static,
{
    let (chunks, mut to_send) = mpsc::channel(4);
    let written = write(Box::new(Pipe(chunks.clone())));
    tokio::spawn(async move {
        if let Err(error) = written.await {
            tracing::warn!(error = format!("{error:#}"), "An export broke off.");
            let _ = chunks.send(Err(io::ErrorKind::Interrupted.into())).await;
        }
    });
    file(
        session,
        name,
        ending,
        Body::from_stream(futures_util::stream::poll_fn(move |context| {
            to_send.poll_recv(context)
        })),
    )
}

pub fn file(session: &Session, name: &str, ending: &str, body: Body) -> Response {
    let today = Utc::now()
        .with_timezone(&session.gateway.config.time_zone)
        .date_naive();
    let media_type = match ending {
        "xlsx" => "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
        "csv" => "text/csv; charset=utf-8",
        _ => "application/octet-stream",
    };
    (
        [
            (CONTENT_TYPE, media_type),
            (
                CONTENT_DISPOSITION,
                &format!(r#"attachment; filename="pubgate-{name}-{today}.{ending}""#),
            ),
        ],
        body,
    )
        .into_response()
}

/// `None` unless a file is asked for.
pub fn report(session: &Session, report: &Report, format: &str) -> Option<Response> {
    if format != "xlsx" {
        return None;
    }
    let (report, locale, language) = (report.clone(), session.locale(), session.language);
    let write = async move |output| {
        tokio::task::spawn_blocking(move || report.write_workbook(locale, output))
            .await?
            .map(|()| 0)
    };
    Some(stream(
        session,
        language.pick("report", "bericht"),
        "xlsx",
        write,
    ))
}

pub fn buttons(language: Language) -> Markup {
    html! {
        button.small name="format" value="xlsx" { "Excel" }
        button.small type="button" data-print hidden { (language.pick("Print", "Drucken")) }
    }
}
