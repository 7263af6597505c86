//! Comparing what was found with what the config lists, as people would.

use super::SENSITIVE;
use crate::scan::{Class, FieldFinding, Finding};

/// The text that a finding covers.
pub fn text_of(content: &serde_json::Value, found: &FieldFinding) -> String {
    let key = || {
        found
            .field
            .rsplit('/')
            .next()
            .unwrap_or_default()
            .replace("~1", "/")
            .replace("~0", "~")
    };
    let part = |text: &str| {
        text.get(found.finding.span())
            .unwrap_or_default()
            .to_owned()
    };
    match content.pointer(&found.field) {
        _ if found.in_key => part(&key()),
        Some(serde_json::Value::String(text)) => part(text),
        Some(serde_json::Value::Number(number)) => part(number.as_str()),
        _ => String::new(),
    }
}

/// Letters and digits only, in lower case, with umlauts spelt out.
pub fn normalised(text: &str) -> String {
    let plain: String = text
        .chars()
        .filter(|c| c.is_alphanumeric())
        .flat_map(char::to_lowercase)
        .collect();
    plain
        .replace('ä', "ae")
        .replace('ö', "oe")
        .replace('ü', "ue")
        .replace('ß', "ss")
}

/// Whether an entry of `allowed_values` stands for this finding. None stands for a fact about someone.
pub fn covers(entry: &str, finding: &Finding, text: &str) -> bool {
    if finding.class != Class::Personal || normalised(text).is_empty() {
        return false;
    }
    match finding.kind.as_str() {
        SENSITIVE => false,
        "email" => match entry.strip_prefix('*') {
            Some(host) => {
                host.starts_with('@')
                    && text.matches('@').count() == 1
                    && text.to_lowercase().ends_with(&host.to_lowercase())
            }
            None => entry.eq_ignore_ascii_case(text),
        },
        // `+49 30 …`, `0049 (0)30 …` and `030 …` are one number.
        "phone" => match [entry, text].map(phone_number) {
            [(true, full), (false, national)] | [(false, national), (true, full)] => {
                full.strip_suffix(&national).is_some_and(|code| {
                    code == "1" || code.len() == 2 && !code.starts_with('1') || code == "423"
                })
            }
            [entry, text] => entry == text,
        },
        // The street may be found apart from the town.
        "address" => {
            let words = |address: &str| -> Vec<_> {
                address
                    .replace("str.", "straße")
                    .split([' ', ',', '\n'])
                    .map(normalised)
                    .filter(|word| !word.is_empty())
                    .collect()
            };
            let (entry, text) = (words(entry), words(text));
            entry.windows(text.len()).any(|part| part == text)
        }
        _ => normalised(entry) == normalised(text),
    }
}

/// Whether it has a country code, and its digits without leading zeros.
fn phone_number(written: &str) -> (bool, String) {
    let digits = normalised(&written.replace("(0)", ""));
    (
        written.contains('+') || digits.starts_with("00"),
        digits.trim_start_matches('0').to_owned(),
    )
}

/// Whether a link as it is written names `host`. One that hides its host in escapes names none.
pub fn leads_to(link: &str, host: &str) -> bool {
    let link = link.to_lowercase();
    let address = ["https:", "http:", "ftp:"]
        .iter()
        .find_map(|scheme| link.strip_prefix(scheme))
        .unwrap_or(&link);
    let authority = address
        .trim_start_matches(['/', '\\'])
        .split(|c: char| c.is_whitespace() || c == '<')
        .next()
        .unwrap_or_default();
    let authority = authority.trim_end_matches(['.', ',', ';', ':', '!']);
    let name = authority
        .rsplit_once(':')
        .filter(|(_, port)| port.parse::<u16>().is_ok())
        .map_or(authority, |(name, _)| name);
    let host = host.to_lowercase();
    let goes_on = address
        .split_whitespace()
        .skip(1)
        .any(|rest| rest.starts_with(['.', '@']));
    !goes_on
        && name
            .chars()
            .all(|c| c.is_alphanumeric() || "-.".contains(c))
        && match host.strip_prefix("*.") {
            Some(parent) => name
                .strip_suffix(parent)
                .is_some_and(|rest| rest.is_empty() || rest.ends_with('.')),
            None => name == host || name.strip_prefix("www.") == Some(&host),
        }
}
