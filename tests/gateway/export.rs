//! The data-flow log's formats, and the audit trail's protection.

use calamine::{Data, DataType, Reader, Xlsx};
use serde_json::json;

use crate::support::gateway::FOLDERS;
use crate::support::{EMAIL, Site};

#[tokio::test]
async fn spreadsheets_open_in_german_excel_and_run_no_formula() {
    let gateway = Site::new(FOLDERS).start().await;
    let (agent, reviewer) = (
        gateway.agent("bot"),
        gateway.person("=Jörg; Süß", "reviewer"),
    );
    let held = agent.publish("notes", json!({"text": EMAIL})).await;
    reviewer.decide("approve", &held).await;
    agent.until(&held, "verified").await;

    let csv = gateway.site.run(&["export", "flows", "--format", "csv"]);
    assert!(
        csv.starts_with("\u{feff}draft_id;received_at;") && csv.contains(";url\r\n"),
        "{csv}"
    );
    assert!(
        csv.contains(";publish;notes;;email: 1;review;R3;personal_data;\"'=Jörg; Süß\";verified;"),
        "{csv}"
    );

    let file = gateway.site.path("flows.XLSX");
    gateway
        .site
        .run(&["export", "flows", "--output", file.to_str().unwrap()]);
    let sheet = calamine::open_workbook::<Xlsx<_>, _>(file)
        .unwrap()
        .worksheet_range("Flows 1")
        .unwrap();
    assert_eq!(sheet.height(), 2);
    assert_eq!(
        (&sheet[(0, 12)], &sheet[(1, 12)]),
        (&Data::from("approvers"), &Data::from("=Jörg; Süß"))
    );
    assert!(sheet[(1, 1)].is_datetime());
    assert_eq!(
        gateway
            .site
            .database()
            .sql("SELECT count(*) FROM events WHERE kind = 'flows.exported'"),
        "2"
    );
}

#[tokio::test]
async fn audit_events_cannot_be_changed_or_removed() {
    let gateway = Site::new(FOLDERS).start().await;
    for statement in [
        "UPDATE events SET kind = 'x'",
        "DELETE FROM events",
        "TRUNCATE events",
    ] {
        assert!(
            gateway
                .site
                .database()
                .try_sql(statement)
                .unwrap_err()
                .contains("append-only")
        );
    }
}
