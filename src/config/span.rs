//! Spans of time, as options and the config take them.

use std::time::Duration;

use chrono::{DateTime, Datelike, Days, NaiveDate, NaiveTime, Utc};
use chrono_tz::Tz;

const DAY: u64 = 24 * 60 * 60;
const UNITS: [(char, u64); 5] = [
    ('s', 1),
    ('m', 60),
    ('h', 60 * 60),
    ('d', DAY),
    ('y', 365 * DAY),
];

pub fn parse(text: &str) -> Result<Duration, &'static str> {
    let in_unit = |(unit, seconds): (char, u64)| {
        Some(u64::from(text.strip_suffix(unit)?.parse::<u16>().ok()?) * seconds)
    };
    UNITS
        .into_iter()
        .find_map(in_unit)
        .filter(|&seconds| seconds <= 200 * 365 * DAY)
        .map(Duration::from_secs)
        .ok_or("write it as 30s, 15m, 12h, 90d or 3y")
}

/// A day, a moment, or a span before now. A day that ends a period belongs to it.
pub fn moment(text: &str, zone: Tz, is_end: bool) -> Result<DateTime<Utc>, &'static str> {
    let day = || {
        let day = ["%Y-%m-%d", "%d.%m.%Y"]
            .into_iter()
            .find_map(|form| NaiveDate::parse_from_str(text, form).ok())?;
        let day = day
            .checked_add_days(Days::new(is_end.into()))
            .filter(|day| (1970..9999).contains(&day.year()))?;
        Some(
            day.and_time(NaiveTime::MIN)
                .and_local_timezone(zone)
                .earliest()?
                .to_utc(),
        )
    };
    let exact = || Some(DateTime::parse_from_rfc3339(text).ok()?.to_utc());
    parse(text)
        .ok()
        .map(|ago| Utc::now() - ago)
        .or_else(exact)
        .or_else(day)
        .ok_or("write it as 2h, 7d, 2030-05-01 or 2030-05-01T09:00:00+02:00")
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
