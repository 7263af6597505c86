//! Verifying the audit trail, and taking proof of it away.

use maud::{Markup, html};

use super::{download, frame, report};
use crate::audit::Checkpoint;
use crate::operations::compliance::Officer;
use crate::reports::audit;
use crate::web::session::{Posted, Session};
use crate::web::{Answer, Failure};

pub async fn show(session: Session) -> Answer {
    page(&session, &session.officer().await?, html! {}).await
}

pub async fn act(Posted(session, fields): Posted) -> Answer {
    let (language, officer, notary) = (
        session.language,
        session.officer().await?,
        &session.gateway.notary,
    );
    match fields.text("step") {
        "verify" => {
            let pasted = serde_json::Deserializer::from_str(
                fields.text("checkpoint").trim_start_matches('\u{feff}'),
            )
            .into_iter()
            .collect::<Result<Vec<Checkpoint>, _>>();
            let mut checkpoints = pasted.or(Err(Failure::new(
                400,
                "That is not a checkpoint. Paste the whole file.",
                "Das ist kein Prüfpunkt. Bitte fügen Sie die ganze Datei ein.",
            )))?;
            checkpoints.extend(notary.seen().await?);
            let finding = officer.verify(None, &checkpoints).await?;
            page(
                &session,
                &officer,
                report::render(
                    session.locale(),
                    &audit::build(session.locale(), &finding),
                    false,
                ),
            )
            .await
        }
        "checkpoint" => Ok(download::file(
            &session,
            language.pick("checkpoint", "pruefpunkt"),
            "json",
            format!("{}\n", serde_json::json!(notary.seal().await?)).into(),
        )),
        "bundle" => Ok(download::stream(
            &session,
            language.pick("audit-trail", "protokoll"),
            "jsonl",
            officer.export_trail(notary).await?,
        )),
        _ => Err(Failure::BAD_REQUEST),
    }
}

async fn page(session: &Session, officer: &Officer, result: Markup) -> Answer {
    let (language, keys) = (
        session.language,
        officer.public_keys().await.unwrap_or_default(),
    );
    let content = html! {
        (result)
        section.card.unprinted {
            p.lead { (language.pick("Each event is signed within a second. A verification names the first one that was altered, removed or inserted.", "Jedes Ereignis wird binnen einer Sekunde signiert. Die Prüfung nennt das erste, das verändert, entfernt oder eingefügt wurde.")) }
            (session.form(&[], html! {
                label { (language.pick("An earlier checkpoint (optional)", "Ein früherer Prüfpunkt (freiwillig)")) textarea name="checkpoint" rows="2" spellcheck="false" {} }
                button #verify.primary name="step" value="verify" { (language.pick("Verify now", "Jetzt prüfen")) }
            }))
        }
        section.card.unprinted {
            h2 { (language.pick("To keep elsewhere", "Zum Aufbewahren an anderem Ort")) }
            p.muted.lead { (language.pick("A checkpoint later shows whether the trail’s end was cut off. With the whole trail and the public key, anyone can verify it without pubgate’s database.", "Ein Prüfpunkt zeigt später, ob das Ende abgeschnitten wurde. Mit dem ganzen Protokoll und dem öffentlichen Schlüssel lässt es sich ohne die Datenbank prüfen.")) }
            @if let Some(key) = keys.last() { p { (language.pick("Public key: ", "Öffentlicher Schlüssel: ")) code #key { (key) } } }
            (session.form(&[], html! {
                div.actions {
                    button.small name="step" value="checkpoint" { (language.pick("Checkpoint", "Prüfpunkt")) }
                    @if officer.oversees_all { button.small name="step" value="bundle" { (language.pick("The whole trail", "Ganzes Protokoll")) } }
                }
            }))
        }
    };
    Ok(frame(session, "/compliance/trail", content).await)
}
