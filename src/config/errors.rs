//! Config errors that name the place and the fix. They never quote a line, which may hold a credential.

use anyhow::anyhow;

type PathError = serde_path_to_error::Error<toml::de::Error>;

/// The keys that [`super::DestinationConfig`] takes before a kind sees the rest.
const COMMON_KEYS: [&str; 14] = [
    "kind",
    "tenant",
    "audience",
    "country",
    "owner",
    "reviewers",
    "deputies",
    "disclosure",
    "processing",
    "shadow",
    "budget",
    "unscanned_types",
    "timeout_seconds",
    "policy",
];

pub fn syntax(text: &str, error: &toml::de::Error) -> anyhow::Error {
    anyhow!(
        "line {}: this is not valid TOML: {}",
        line(text, error),
        error.message()
    )
}

pub fn located(text: &str, error: &PathError) -> anyhow::Error {
    let line = line(text, error.inner());
    anyhow!(
        "line {line}, {}: {}",
        error.path(),
        explain(error.inner().message(), &[])
    )
}

pub fn of_kind(error: &PathError) -> anyhow::Error {
    let explanation = explain(error.inner().message(), &COMMON_KEYS);
    match error.path().iter().next() {
        Some(_) => anyhow!("{}: {explanation}", error.path()),
        None => anyhow!(explanation),
    }
}

/// ". Did you mean `x`?" if one of `known` is close to `typed`, else nothing.
pub fn suggestion<'a>(typed: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    let typed = typed.to_lowercase();
    known
        .into_iter()
        .map(|name| (strsim::jaro(&typed, name), name))
        .filter(|(likeness, _)| *likeness > 0.8)
        .max_by(|a, b| a.0.total_cmp(&b.0))
        .map_or_else(String::new, |(_, name)| format!(". Did you mean `{name}`?"))
}

fn line(text: &str, error: &toml::de::Error) -> usize {
    let offset = error.span().map_or(0, |span| span.start);
    1 + text
        .bytes()
        .take(offset)
        .filter(|&byte| byte == b'\n')
        .count()
}

/// serde words its errors as "unknown field `typed`, expected one of `a`, `b`".
fn explain(message: &str, also_known: &[&str]) -> String {
    let mut names = message.split('`').skip(1).step_by(2);
    match names.next() {
        Some(typed) if message.starts_with("unknown ") => {
            let hint = suggestion(typed, names.chain(also_known.iter().copied()));
            let message = message.replace("unknown field", "unknown key");
            message.replace("unknown variant", "unknown value") + &hint
        }
        Some(key) if message.starts_with("missing field") => format!("`{key}` is missing; add it"),
        _ => message.to_owned(),
    }
}
