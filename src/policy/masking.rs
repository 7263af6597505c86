//! Taking secrets and personal data out of a run's steps.

use serde_json::{Value, json};

use super::categories;
use crate::config::PERSONAL_CATEGORIES;
use crate::draft::step::{Objection, Step, StepKind};
use crate::scan::{Class, DECODING_BUDGET, FieldFinding, Level, Scanner, redact_json};

/// Masks the step for the record, and denies a call with a secret in it. Returns a result without its secrets, if it has any.
pub fn mask_step(step: &mut Step, scanner: &Scanner) -> Option<Value> {
    let is_secret = |found: &&FieldFinding| {
        found.finding.class == Class::Secret
            && found.finding.level == Level::Certain
            && !found.allowed
    };
    let private = |value: &Value| {
        let mut findings = scanner.scan_json(value);
        findings.retain(|found| {
            matches!(found.finding.class, Class::Secret | Class::Personal)
                || found.finding.kind == DECODING_BUDGET
        });
        findings
    };
    let findings = private(&step.data);
    let secrets: Vec<_> = findings.iter().filter(is_secret).cloned().collect();
    let is_result = step.kind == StepKind::ToolResult;
    let for_the_model =
        (is_result && !secrets.is_empty()).then(|| redact_json(&step.data, &secrets).0);
    if let Some(FieldFinding { finding, .. }) = secrets
        .first()
        .filter(|_| step.kind == StepKind::ToolCall && step.decision != Some(Objection::Deny))
    {
        step.decision = Some(Objection::Deny);
        step.reason = format!(
            "The arguments hold a secret ({}). Refer to it by a variable's name, and publish through pubgate.",
            scanner.explain(finding).unwrap_or(&finding.kind)
        );
    }
    let seen: Vec<_> = findings
        .iter()
        .filter(|found| !(is_result && is_secret(found)))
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
        *text = redact_json(&json!(text), &private(&json!(text)))
            .0
            .as_str()
            .unwrap_or_default()
            .to_owned();
    }
    for_the_model
}
