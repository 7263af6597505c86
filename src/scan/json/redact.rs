//! Replaces findings with markers, so that a blocked draft can be kept.

use std::collections::HashMap;

use serde_json::{Map, Value};

use super::leaves::push_step;
use crate::scan::finding::{FieldFinding, Finding};

/// The text with each finding's span replaced by `[REDACTED:kind]`. Findings that overlap share
/// the marker of the first.
pub fn redact_text<'f>(text: &str, findings: impl IntoIterator<Item = &'f Finding>) -> String {
    let mut findings: Vec<_> = findings.into_iter().collect();
    findings.sort_by_key(|finding| (finding.start, finding.class));
    let mut redacted = String::with_capacity(text.len());
    let mut done = 0;
    for finding in findings {
        let start = text.floor_char_boundary(finding.start);
        if start >= done {
            redacted.push_str(&text[done..start]);
            redacted.push_str(&marker(finding));
        }
        done = done.max(start).max(text.ceil_char_boundary(finding.end));
    }
    redacted + &text[done..]
}

/// The content with each finding's span replaced by `[REDACTED:kind]`, and the findings with
/// pointers into that content, so that no pointer holds a redacted value. Offsets stay as
/// submitted.
///
/// A redacted number becomes a string. Keys that end up alike get `#2`, `#3` and so on. A finding
/// that points at an object or array takes all of it.
pub fn redact_json(content: &Value, findings: &[FieldFinding]) -> (Value, Vec<FieldFinding>) {
    let mut root = Marks::default();
    for (index, finding) in findings.iter().enumerate() {
        let steps = finding.field.split('/').skip(1);
        let marks = steps.fold(&mut root, |marks, step| {
            marks
                .below
                .entry(step.replace("~1", "/").replace("~0", "~"))
                .or_default()
        });
        if finding.in_key {
            &mut marks.in_key
        } else {
            &mut marks.in_value
        }
        .push(index);
    }
    // A pointer that leads nowhere cannot be checked, so it is left pointing at the root.
    let unplaced = |finding: &FieldFinding| FieldFinding {
        field: String::new(),
        ..finding.clone()
    };
    let mut redactor = Redactor {
        findings: findings.iter().map(unplaced).collect(),
        pointer: String::new(),
    };
    (redactor.value(content, &root), redactor.findings)
}

impl FieldFinding {
    /// This finding, with offsets into the text from which `taken` has been redacted.
    pub fn after_redacting(mut self, taken: &[FieldFinding]) -> Self {
        let mut here: Vec<_> = taken
            .iter()
            .filter(|other| other.field == self.field && other.in_key == self.in_key)
            .map(|other| &other.finding)
            .collect();
        here.sort_by_key(|finding| (finding.start, finding.class));
        let moved = |offset: usize| {
            let (mut length, mut done) = (0, 0);
            for finding in here.iter().take_while(|finding| finding.start < offset) {
                if finding.start >= done {
                    length += finding.start - done + marker(finding).len();
                }
                done = done.max(finding.end);
            }
            length + offset.saturating_sub(done)
        };
        (self.finding.start, self.finding.end) =
            (moved(self.finding.start), moved(self.finding.end));
        self
    }
}

fn marker(finding: &Finding) -> String {
    format!("[REDACTED:{}]", finding.kind)
}

/// The findings at one place in the document and below it, as indexes.
#[derive(Default)]
struct Marks {
    in_key: Vec<usize>,
    in_value: Vec<usize>,
    below: HashMap<String, Marks>,
}

struct Redactor {
    findings: Vec<FieldFinding>,
    /// The place being worked on, in the redacted document.
    pointer: String,
}

impl Redactor {
    fn value(&mut self, value: &Value, marks: &Marks) -> Value {
        for &index in marks.in_key.iter().chain(&marks.in_value) {
            self.findings[index].field.clone_from(&self.pointer);
        }
        match (value, marks.in_value.first()) {
            (Value::String(text), _) => self.text(text, &marks.in_value).into(),
            (Value::Number(number), Some(_)) => {
                self.text(&number.to_string(), &marks.in_value).into()
            }
            (_, Some(&index)) => marker(&self.findings[index].finding).into(),
            (Value::Object(members), None) => self.object(members, marks).into(),
            (Value::Array(items), None) => {
                let item = |(index, item): (usize, &Value)| {
                    let step = index.to_string();
                    self.child(item, marks.below.get(&step), &step)
                };
                items.iter().enumerate().map(item).collect()
            }
            (Value::Null | Value::Bool(_) | Value::Number(_), None) => value.clone(),
        }
    }

    fn object(&mut self, members: &Map<String, Value>, marks: &Marks) -> Map<String, Value> {
        let mut redacted = Map::new();
        let mut uses: HashMap<String, usize> = HashMap::new();
        for (key, member) in members {
            let marks = marks.below.get(key);
            let mut key = key.clone();
            if let Some(marks) = marks.filter(|marks| !marks.in_key.is_empty()) {
                let stem = self.text(&key, &marks.in_key);
                let uses = uses.entry(stem.clone()).or_insert(1);
                key.clone_from(&stem);
                while members.contains_key(&key) || redacted.contains_key(&key) {
                    *uses += 1;
                    key = format!("{stem}#{uses}");
                }
            }
            let member = self.child(member, marks, &key);
            redacted.insert(key, member);
        }
        redacted
    }

    fn child(&mut self, value: &Value, marks: Option<&Marks>, step: &str) -> Value {
        let Some(marks) = marks else {
            return value.clone();
        };
        let parent = self.pointer.len();
        push_step(&mut self.pointer, step);
        let redacted = self.value(value, marks);
        self.pointer.truncate(parent);
        redacted
    }

    fn text(&self, text: &str, indexes: &[usize]) -> String {
        redact_text(
            text,
            indexes.iter().map(|&index| &self.findings[index].finding),
        )
    }
}
