//! Spans of time, as options take them.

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
