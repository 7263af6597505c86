//! `[policy]`, for everything, a tenant, a destination or an agent, and `[company]`.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

/// The first four name classes and kinds of findings.
#[derive(Debug, Default, Deserialize, Serialize)]
#[serde(deny_unknown_fields, default)]
pub struct PolicyConfig {
    pub allow: Vec<String>,
    pub redact: Vec<String>,
    pub review: Vec<String>,
    pub block: Vec<String>,
    /// Names, addresses and numbers that may pass, and `*@host` for every mailbox there.
    pub allowed_values: Vec<String>,
    /// If set, a link to any other host is a finding.
    pub link_hosts: Option<Vec<String>>,
    /// For classes and kinds of findings, the only countries that they may go to.
    pub only_within: BTreeMap<String, Vec<Region>>,
}

const EU: &str = "AT BE BG CY CZ DE DK EE ES FI FR GR HR HU IE IT LT LU LV MT NL PL PT RO SE SI SK";
const REST_OF_EEA: &str = "IS LI NO";

/// An ISO 3166 code of two letters.
#[derive(Debug, PartialEq, Deserialize, Serialize)]
#[serde(try_from = "String")]
pub struct Country(String);

impl TryFrom<String> for Country {
    type Error = &'static str;

    fn try_from(code: String) -> Result<Self, Self::Error> {
        match code.to_ascii_uppercase() {
            code if code == "UK" => Err("the code of the United Kingdom is GB"),
            code if code == "EU" => Err("the EU is no country; name the member state, such as DE"),
            code if code.len() == 2 && code.bytes().all(|byte| byte.is_ascii_uppercase()) => {
                Ok(Self(code))
            }
            _ => Err("a country is its code of two letters, such as DE, AT, CH or US"),
        }
    }
}

impl Country {
    pub fn is_in_eea(code: &str) -> bool {
        Region::Eea.contains(&Self(code.to_owned()))
    }
}

impl std::fmt::Display for Country {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(&self.0)
    }
}

#[derive(Debug, Deserialize, Serialize)]
#[serde(try_from = "String")]
pub enum Region {
    Eu,
    Eea,
    Country(Country),
}

impl TryFrom<String> for Region {
    type Error = &'static str;

    fn try_from(name: String) -> Result<Self, Self::Error> {
        match name.to_ascii_uppercase().as_str() {
            "EU" => Ok(Self::Eu),
            "EEA" | "EWR" => Ok(Self::Eea),
            "UK" => Country::try_from(name).map(Self::Country),
            _ => Country::try_from(name)
                .map(Self::Country)
                .or(Err("this takes EEA, EU, and country codes such as CH")),
        }
    }
}

impl Region {
    pub fn contains(&self, country: &Country) -> bool {
        match self {
            Self::Eu => EU.contains(&country.0),
            Self::Eea => EU.contains(&country.0) || REST_OF_EEA.contains(&country.0),
            Self::Country(only) => only == country,
        }
    }
}

#[derive(Debug, Default, Clone, PartialEq, Deserialize, Serialize)]
#[serde(deny_unknown_fields, default)]
pub struct Company {
    pub brands: Vec<String>,
    pub competitors: Vec<String>,
    pub embargoed: Vec<String>,
}
