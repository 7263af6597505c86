//! Taking secrets and personal data out of a run's steps.

use serde_json::{Value, json};

use super::categories;
use crate::config::PERSONAL_CATEGORIES;
use crate::draft::step::{Objection, Step, StepKind};
use crate::scan::{Class, DECODING_BUDGET, FieldFinding, Level, Scanner, redact_json, redact_text};

/// Masks the step for the record, and denies a call with a secret in it. Returns a result without its secrets, if it has any.
pub fn mask_step(step: &mut Step, scanner: &Scanner) -> Option<Value> {
    let private = |value: &Value| {
        let mut findings = scanner.scan_json(value);
        findings.retain(|found| {
            matches!(found.finding.class, Class::Secret | Class::Personal)
                || found.finding.kind == DECODING_BUDGET
        });
        findings
    };
    let findings = private(&step.data);
    let mut for_the_model = None;
    if let Some(FieldFinding { finding, .. }) = findings
        .iter()
        .filter(|found| is_secret(found))
        .max_by_key(|found| found.finding.level)
    {
        let what = scanner.explain(finding).unwrap_or(&finding.kind);
        match step.kind {
            StepKind::ToolResult if !step.already_shown => {
                for_the_model = Some(without_secrets("", &step.data, scanner))
            }
            StepKind::ToolResult | StepKind::Prompt => {
                step.reason = format!("The model has seen a secret ({what}). Replace it.")
            }
            StepKind::ToolCall
                if finding.level == Level::Certain && step.decision != Some(Objection::Deny) =>
            {
                step.decision = Some(Objection::Deny);
                step.reason = format!(
                    "The arguments hold a secret ({what}). Refer to it by a variable's name, and publish through pubgate."
                );
            }
            StepKind::ToolCall | StepKind::Cost | StepKind::Connection => {}
        }
    }
    let seen: Vec<_> = findings
        .iter()
        .filter(|found| for_the_model.is_none() || !is_secret(found))
        .cloned()
        .collect();
    for (category, count) in categories(&seen) {
        let total = step.categories.entry(category).or_default();
        *total = total.saturating_add(count);
    }
    step.categories.retain(|category, _| {
        category == "secret" || PERSONAL_CATEGORIES.contains(&category.as_str())
    });
    step.data = redact_json(&step.data, &findings).0;
    for text in [&mut step.tool, &mut step.reason] {
        *text = redact_text(
            text,
            private(&json!(text)).iter().map(|found| &found.finding),
        );
    }
    for_the_model
}

fn is_secret(found: &FieldFinding) -> bool {
    found.finding.class == Class::Secret && found.finding.level != Level::Noted && !found.allowed
}

/// Each text on its own, and nothing but texts: Claude Code shows the original if the masked result has another shape.
fn without_secrets(key: &str, value: &Value, scanner: &Scanner) -> Value {
    match value {
        Value::String(text) => {
            let findings = scanner.scan_json(&json!({key: text}));
            redact_text(
                text,
                findings
                    .iter()
                    .filter(|found| is_secret(found) && !found.in_key)
                    .map(|found| &found.finding),
            )
            .into()
        }
        Value::Array(items) => items
            .iter()
            .map(|item| without_secrets(key, item, scanner))
            .collect(),
        Value::Object(members) => members
            .iter()
            .map(|(key, member)| (key, without_secrets(key, member, scanner)))
            .collect(),
        Value::Null | Value::Bool(_) | Value::Number(_) => value.clone(),
    }
}
