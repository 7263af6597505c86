//! Names and contact details that an admin has allowed in one place, from the review pages.

use std::collections::HashMap;

use super::{Origin, values};
use crate::config::Audience;
use crate::draft::Lane;
use crate::scan::{Class, Finding};

#[derive(Clone)]
pub struct AllowedName {
    pub tenant: String,
    pub destination: String,
    pub channel: Option<String>,
    /// It stops counting if the place gets a wider one.
    pub audience: Audience,
    pub kind: String,
    pub value: String,
}

impl AllowedName {
    /// Numbers of accounts, cards and documents take a line in the config.
    pub const KINDS: [&str; 4] = ["person", "email", "phone", "address"];

    pub fn could_cover(finding: &Finding) -> bool {
        finding.class == Class::Personal && Self::KINDS.contains(&finding.kind.as_str())
    }
}

/// By tenant, lane, kind and value.
#[derive(Default)]
pub struct AllowedNames(HashMap<(String, Lane, String, String), Audience>);

impl FromIterator<AllowedName> for AllowedNames {
    fn from_iter<T: IntoIterator<Item = AllowedName>>(names: T) -> Self {
        let entry = |name: AllowedName| {
            let (lane, value) = (
                Lane::new(&name.destination, name.channel.as_deref()),
                comparable(&name.kind, &name.value),
            );
            ((name.tenant, lane, name.kind, value), name.audience)
        };
        Self(names.into_iter().map(entry).collect())
    }
}

impl AllowedNames {
    pub(super) fn cover(
        &self,
        origin: &Origin,
        audience: Audience,
        finding: &Finding,
        text: &str,
    ) -> bool {
        if self.0.is_empty() || !AllowedName::could_cover(finding) {
            return false;
        }
        let lane = Lane::new(&origin.destination, origin.channel.as_deref());
        let key = (
            origin.tenant.clone(),
            lane,
            finding.kind.clone(),
            comparable(&finding.kind, text),
        );
        self.0.get(&key).is_some_and(|widest| audience <= *widest)
    }
}

fn comparable(kind: &str, value: &str) -> String {
    match kind {
        "email" => value.to_lowercase(),
        _ => values::normalised(value),
    }
}
