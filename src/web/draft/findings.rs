//! What the scanner found, each value once, with what can be done about it.

use std::collections::HashMap;

use maud::{Markup, html};
use serde_json::Value;

use super::Page;
use super::forms::DECISION;
use super::text::{between_tags, is_passage, revealed};
use crate::draft::State;
use crate::operations::edit::is_redactable;
use crate::operations::{Dossier, attachments};
use crate::policy::{AllowedName, text_of};
use crate::scan::{Class, FieldFinding, Level};
use crate::web::parts::outside_link;

const MOST_LISTED: usize = 50;
const EXCERPT_BYTES: usize = 300;

pub struct Found<'a> {
    /// Of its first occurrence, among the draft's findings.
    index: usize,
    pub first: &'a FieldFinding,
    /// Empty where the text no longer has it.
    pub value: String,
    count: usize,
}

/// The gravest first.
pub fn group(Dossier { draft, action, .. }: &Dossier) -> Vec<Found<'_>> {
    let in_files = match draft.findings.iter().any(|found| found.in_files) {
        true => attachments::readable(&action.files),
        false => Value::Null,
    };
    let (mut groups, mut places) = (Vec::<Found<'_>>::new(), HashMap::new());
    for (index, first) in draft.findings.iter().enumerate() {
        let value = match first {
            _ if draft.state == State::Blocked || first.redacted => String::new(),
            FieldFinding { in_files: true, .. } => text_of(&in_files, first),
            _ => text_of(&action.content, first),
        };
        let fact = first
            .finding
            .subkind
            .as_ref()
            .filter(|_| first.finding.class == Class::Personal);
        let key = (
            &first.finding.kind,
            fact,
            first.fingerprint,
            first.in_files,
            readable(first, &value),
        );
        let place = *places.entry(key).or_insert_with(|| {
            groups.push(Found {
                index,
                first,
                value,
                count: 0,
            });
            groups.len() - 1
        });
        groups[place].count += 1;
    }
    groups.sort_by_key(|Found { first, .. }| {
        (
            first.allowed || first.redacted,
            first.finding.level == Level::Noted,
            first.finding.class == Class::Personal,
        )
    });
    groups
}

fn readable(found: &FieldFinding, value: &str) -> String {
    match is_passage(&found.finding) || found.finding.class == Class::Personal {
        true => between_tags(value).collect::<Vec<_>>().join(" "),
        false => value.to_owned(),
    }
}

pub(super) fn render(page: &Page<'_>, groups: &[Found<'_>]) -> Markup {
    let (language, draft) = (page.session.language, &page.dossier.draft);
    let listed: usize = groups
        .iter()
        .take(MOST_LISTED)
        .map(|found| found.count)
        .sum();
    let list = html! {
        ul.findings { @for found in groups.iter().take(MOST_LISTED) { li { (one(page, found)) } } }
        @if listed < draft.findings_total {
            p.notice.warn {
                (language.pick("Not every finding is listed or marked. Listed: ", "Nicht alle Funde sind aufgeführt oder markiert. Aufgeführt: "))
                (language.number(listed as i64)) " / " (language.number(draft.findings_total as i64))
            }
        }
    };
    html! {
        @if !groups.is_empty() {
            section #findings.card { h2 { (language.pick("Found in it", "Darin gefunden")) } (list) }
        }
    }
}

fn one(
    page: &Page<'_>,
    Found {
        index,
        first,
        value,
        count,
    }: &Found<'_>,
) -> Markup {
    let (session, draft, finding) = (page.session, &page.dossier.draft, &first.finding);
    let (language, rulebook) = (session.language, session.gateway.rulebook());
    let scanner = rulebook.scanners.of(&draft.tenant);
    let value = readable(first, value);
    let excerpt = &value[..value.floor_char_boundary(EXCERPT_BYTES)];
    let may_act = page.may_edit() && is_redactable(first);
    let may_allow = may_act
        && !first.allowed
        && AllowedName::could_cover(finding)
        && session.person.admin_of.contains(&draft.tenant);
    html! {
        div id={ "finding-" (index) } {
            @if !excerpt.is_empty() { span.value.(finding.class) { (revealed(excerpt)) @if excerpt.len() < value.len() { "…" } } " " }
            strong { (language.finding(finding)) }
            @if matches!(finding.class, Class::Secret | Class::Code) { " · " span lang="en" { (scanner.describe(&finding.kind).unwrap_or(&finding.kind)) } }
            @if *count > 1 { span.muted { " · " (language.number(*count as i64)) "×" } }
            @if first.in_files { span.muted { " · " (language.pick("in a file", "in einer Datei")) } }
            p.muted {
                @if first.allowed { (language.pick("Allowed here.", "Hier zugelassen.")) }
                @else if first.redacted { (language.pick("Taken out by the company’s rules.", "Nach den Regeln des Unternehmens entfernt.")) }
                @else { (language.advice(finding)) }
            }
            @if finding.class == Class::Secret && !first.allowed {
                @if let Some(place) = scanner.where_to_rotate(&finding.kind) { p.muted { (language.pick("Replace it: ", "Erneuern: ")) (outside_link(place)) } }
                @if let Some(fingerprint) = first.fingerprint {
                    p.muted { (language.pick("A false alarm? An admin can run ", "Fehlalarm? Die IT kann den Wert zulassen: ")) code { "pubgate allow add " (fingerprint) } }
                }
            }
        }
        @if may_act {
            div.actions {
                @let about = format!("finding-{index}");
                button.small.redact form=(DECISION) formaction=(page.step("redact")) name="finding" value=(index) aria-describedby=(about) { (language.pick("Redact", "Schwärzen")) }
                @if may_allow {
                    button.small.allow form=(DECISION) formaction=(page.step("allow")) name="finding" value=(index) aria-describedby=(about) { (language.pick("Always allow here", "Hier immer erlauben")) }
                }
            }
        }
    }
}
