use serde_json::{Map, Value, json};

use super::{Draw, SCANNER};
use crate::scan::{FieldFinding, Level, redact_json};

fn redacted(content: &Value) -> Value {
    redact_json(content, &SCANNER.scan_json(content)).0
}

fn fields(findings: &[FieldFinding]) -> Vec<(&str, bool)> {
    findings
        .iter()
        .map(|found| (found.field.as_str(), found.in_key))
        .collect()
}

fn rich_text(pieces: &[&str]) -> Value {
    let elements: Vec<_> = pieces
        .iter()
        .map(|text| json!({"type": "text", "text": text, "style": {"bold": true}}))
        .collect();
    json!({"channel": "C024BE91L", "blocks": [{"type": "rich_text_section", "elements": elements}]})
}

#[test]
fn strings_keys_and_numbers_are_all_scanned() {
    let token = Draw::new(0).token();
    let content =
        json!({"a/b~": [true, format!("ü {token}")], "n": 4111111111111111u64, &token: null});
    let findings = SCANNER.scan_json(&content);
    assert_eq!(
        fields(&findings),
        [
            ("/a~1b~0/1", false),
            ("/n", false),
            (&*format!("/{token}"), true)
        ]
    );
    assert_eq!(findings[0].finding.span(), 3..47);
    assert_eq!(
        redacted(&content),
        json!({"a/b~": [true, "ü [REDACTED:pubgate_token]"], "n": "[REDACTED:card]", "[REDACTED:pubgate_token]": null})
    );
}

#[test]
fn a_key_or_a_naming_sibling_labels_a_value() {
    let shapes: [fn(&str) -> Value; 6] = [
        |value| json!({"password": value}),
        |value| json!({"passwords": [value]}),
        |value| json!({"password": {"value": value}}),
        |value| json!({"value": value, "name": "DB_PASSWORD"}),
        |value| json!({"fields": [{"title": "Passwort (Shop)", "value": value, "short": true}]}),
        |value| json!({"fields": [{"type": "mrkdwn", "text": "*Password*"}, {"type": "mrkdwn", "text": value}]}),
    ];
    let password = Draw::new(0).human_password();
    for shape in shapes {
        assert_eq!(redacted(&shape(&password)), shape("[REDACTED:password]"));
        let harmless = SCANNER.scan_json(&shape("required"));
        assert!(
            harmless
                .iter()
                .all(|found| found.finding.level == Level::Noted)
        );
    }
    assert_eq!(
        redacted(&json!({"phone": "4155550142"})),
        json!({"phone": "[REDACTED:phone]"})
    );
}

#[test]
fn a_secret_split_over_pieces_gives_a_finding_in_each() {
    const GONE: &str = "[REDACTED:pubgate_token]";
    let token = Draw::new(0).token();
    let (first, second, third) = (&token[..2], &token[2..20], &token[20..]);
    assert_eq!(
        redacted(&rich_text(&["Use ", first, second, third, " now"])),
        rich_text(&["Use ", GONE, GONE, GONE, " now"])
    );
    assert_eq!(
        redacted(&json!({"title": &token[..20], "content": third})),
        json!({"title": GONE, "content": GONE})
    );
}

#[test]
fn a_whole_value_does_not_run_into_the_next_piece() {
    let content = rich_text(&["anna@kornblum.example", "Thanks"]);
    assert_eq!(
        redacted(&content),
        rich_text(&["[REDACTED:email]", "Thanks"])
    );
}

#[test]
fn a_value_found_in_one_field_is_redacted_in_all() {
    let password = Draw::new(0).password();
    let content = json!({"text": format!("Try {password}!"), "meta": {"password": password}});
    assert_eq!(
        redacted(&content),
        json!({"text": "Try [REDACTED:password]!", "meta": {"password": "[REDACTED:password]"}})
    );
}

#[test]
fn redacted_keys_stay_apart_and_leave_the_pointers() {
    let mut draw = Draw::new(0);
    let content = json!({draw.token(): {"to": "anna@kornblum.example"}, "[REDACTED:pubgate_token]": 1, draw.token(): 2});
    let (content, findings) = redact_json(&content, &SCANNER.scan_json(&content));
    assert_eq!(
        content,
        json!({"[REDACTED:pubgate_token]#2": {"to": "[REDACTED:email]"}, "[REDACTED:pubgate_token]": 1, "[REDACTED:pubgate_token]#3": 2})
    );
    assert_eq!(
        fields(&findings),
        [
            ("/[REDACTED:pubgate_token]#2", true),
            ("/[REDACTED:pubgate_token]#2/to", false),
            ("/[REDACTED:pubgate_token]#3", true)
        ]
    );
}

#[test]
fn findings_too_many_to_point_at_condemn_the_whole_document() {
    let values = Value::from(vec!["anna@kornblum.example"; 700]);
    let content = Value::Object(Map::from_iter([(" ".repeat(50_000), values)]));
    assert_eq!(redacted(&content), json!("[REDACTED:decoding_budget]"));
}

#[test]
fn a_field_finding_is_flat_in_json() {
    let findings = SCANNER.scan_json(&json!({"text": "anna@kornblum.example"}));
    let written = serde_json::to_string(&findings).unwrap();
    assert_eq!(
        written,
        r#"[{"field":"/text","class":"personal","kind":"email","level":"certain","start":0,"end":21}]"#
    );
    assert_eq!(
        serde_json::from_str::<Vec<FieldFinding>>(&written).unwrap(),
        findings
    );
    assert_eq!(
        serde_json::from_value::<Vec<FieldFinding>>(serde_json::to_value(&findings).unwrap())
            .unwrap(),
        findings
    );
}
