//! Spans of time, as options and the config take them.

use std::time::Duration;

const UNITS: [(char, u64); 4] = [('s', 1), ('m', 60), ('h', 60 * 60), ('d', 24 * 60 * 60)];

pub fn parse(text: &str) -> Result<Duration, &'static str> {
    let in_unit = |(unit, seconds): (char, u64)| {
        Some(u64::from(text.strip_suffix(unit)?.parse::<u16>().ok()?) * seconds)
    };
    UNITS
        .into_iter()
        .find_map(in_unit)
        .map(Duration::from_secs)
        .ok_or("write it as 30s, 15m, 12h or 90d")
}

/// In the config also a number of seconds.
#[derive(Debug, Clone, Copy, serde::Deserialize)]
#[serde(try_from = "toml::Value")]
pub struct Span(pub Duration);

impl TryFrom<toml::Value> for Span {
    type Error = &'static str;

    fn try_from(value: toml::Value) -> Result<Self, Self::Error> {
        match value.as_integer().map(u32::try_from) {
            Some(Ok(seconds)) => Ok(Self(Duration::from_secs(seconds.into()))),
            _ => parse(value.as_str().unwrap_or_default()).map(Self),
        }
    }
}
