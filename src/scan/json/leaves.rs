//! Flattens a JSON document into the texts it holds.

use std::borrow::Cow;

use serde_json::{Map, Value};

use crate::scan::text::is_among;

/// Keys whose value names the value beside it, as in `{"name": "DB_PASSWORD", "value": "…"}`.
const NAMING_KEYS: [&str; 8] = [
    "name",
    "key",
    "title",
    "label",
    "field",
    "header",
    "ParameterKey",
    "variable",
];
const NAMED_KEYS: [&str; 6] = [
    "value",
    "values",
    "text",
    "content",
    "ParameterValue",
    "wert",
];

/// A key, a string or a number.
pub struct Leaf<'v> {
    pub text: Cow<'v, str>,
    pub is_key: bool,
    /// The nearest key above a value. The items of an array share the array's.
    pub key: &'v str,
    /// What a sibling says the value is.
    pub name: Option<&'v str>,
    place: Option<usize>,
}

enum Step<'v> {
    Key(&'v str),
    Index(usize),
}

/// The leaves in document order. Pointers are spelt out only for the few that need one.
#[derive(Default)]
pub struct Leaves<'v> {
    pub all: Vec<Leaf<'v>>,
    /// Each place is one step down from an earlier place, or from the root.
    places: Vec<(Option<usize>, Step<'v>)>,
}

impl<'v> Leaves<'v> {
    pub fn of(content: &'v Value) -> Self {
        let mut leaves = Self::default();
        leaves.collect(content, None, "", None);
        leaves
    }

    fn collect(
        &mut self,
        value: &'v Value,
        place: Option<usize>,
        key: &'v str,
        name: Option<&'v str>,
    ) {
        let leaf = |text| Leaf {
            text,
            is_key: false,
            key,
            name,
            place,
        };
        match value {
            Value::Null | Value::Bool(_) => {}
            Value::Number(number) => self.all.push(leaf(number.to_string().into())),
            Value::String(text) => self.all.push(leaf(text.into())),
            Value::Array(items) => {
                for (index, item) in items.iter().enumerate() {
                    let place = self.descend(place, Step::Index(index));
                    self.collect(item, place, key, name);
                }
            }
            Value::Object(members) => {
                // Without a naming sibling, `{"password": {"value": "…"}}` is named from above.
                let name = name_among(members).unwrap_or(key);
                for (key, member) in members {
                    let place = self.descend(place, Step::Key(key));
                    self.all.push(Leaf {
                        text: key.into(),
                        is_key: true,
                        key: "",
                        name: None,
                        place,
                    });
                    self.collect(
                        member,
                        place,
                        key,
                        is_among(&NAMED_KEYS, key).then_some(name),
                    );
                }
            }
        }
    }

    fn descend(&mut self, from: Option<usize>, step: Step<'v>) -> Option<usize> {
        self.places.push((from, step));
        Some(self.places.len() - 1)
    }

    /// The JSON Pointer to a leaf.
    pub fn pointer(&self, leaf: &Leaf) -> String {
        let upwards = std::iter::successors(leaf.place, |&place| self.places[place].0);
        let mut pointer = String::new();
        for place in upwards.collect::<Vec<_>>().into_iter().rev() {
            match self.places[place].1 {
                Step::Key(key) => push_step(&mut pointer, key),
                Step::Index(index) => push_step(&mut pointer, &index.to_string()),
            }
        }
        pointer
    }
}

/// Extends a JSON Pointer by one key or index.
pub fn push_step(pointer: &mut String, step: &str) {
    pointer.push('/');
    pointer.push_str(&step.replace('~', "~0").replace('/', "~1"));
}

fn name_among(members: &Map<String, Value>) -> Option<&str> {
    members
        .iter()
        .filter(|(key, _)| is_among(&NAMING_KEYS, key))
        .find_map(|(_, value)| value.as_str())
}
