//! Instants and durations as Kubernetes and Go write them. The core never reads a clock.

use std::{
    borrow::Cow,
    fmt,
    str::FromStr,
    time::{Duration, SystemTime},
};

use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::{Deserialize, Serialize};

use crate::{Error, Result, codes};

/// An instant, written as RFC 3339. The default is the Unix epoch.
///
/// ```
/// let time: poolwright_core::Timestamp = "2026-01-02T03:04:05Z".parse()?;
/// assert_eq!(time.unix_seconds(), 1767323045);
/// # Ok::<(), poolwright_core::Error>(())
/// ```
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub struct Timestamp(jiff::Timestamp);

impl Timestamp {
    /// The instant so many seconds after the Unix epoch, or the nearest that can be written.
    pub fn from_unix_seconds(seconds: i64) -> Self {
        let nearest = if seconds < 0 { jiff::Timestamp::MIN } else { jiff::Timestamp::MAX };
        Self(jiff::Timestamp::from_second(seconds).unwrap_or(nearest))
    }

    /// Whole seconds since the Unix epoch.
    pub fn unix_seconds(self) -> i64 {
        self.0.as_second()
    }

    /// The first whole second that is at least so much later.
    pub(crate) fn after(self, duration: Duration) -> Self {
        let seconds = duration.as_secs().saturating_add((duration.subsec_nanos() > 0).into());
        Self::from_unix_seconds(self.unix_seconds().saturating_add_unsigned(seconds))
    }

    /// The same instant, but none before the Unix epoch.
    pub(crate) fn to_system_time(self) -> SystemTime {
        SystemTime::UNIX_EPOCH + Duration::from_secs(self.unix_seconds().try_into().unwrap_or(0))
    }
}

/// Keeps whole seconds, as the API server does.
impl From<SystemTime> for Timestamp {
    fn from(time: SystemTime) -> Self {
        Self::from_unix_seconds(jiff::Timestamp::try_from(time).unwrap_or_default().as_second())
    }
}

impl FromStr for Timestamp {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        text.parse().map(Self).map_err(|error: jiff::Error| {
            Error::input(codes::INVALID_TIME, format!("{text:?} is not a time"))
                .with_help("write it as RFC 3339, such as 2026-01-02T15:04:05Z")
                .with_source(error)
        })
    }
}

impl fmt::Display for Timestamp {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl JsonSchema for Timestamp {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        "Timestamp".into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        String::json_schema(generator)
    }
}

/// Reads a duration as Go's `time.ParseDuration` does, but refuses a negative one.
///
/// ```
/// assert_eq!(poolwright_core::parse_duration("1m30s")?.as_secs(), 90);
/// # Ok::<(), poolwright_core::Error>(())
/// ```
pub fn parse_duration(text: &str) -> Result<Duration> {
    go_duration(text.strip_prefix('+').unwrap_or(text)).ok_or_else(|| {
        Error::input(codes::INVALID_DURATION, format!("{text:?} is not a duration"))
            .with_help("write a number and a unit, such as 90s, 30m or 1h30m")
    })
}

fn go_duration(mut text: &str) -> Option<Duration> {
    let is_numeric = |c: char| c.is_ascii_digit() || c == '.';
    if text == "0" {
        return Some(Duration::ZERO);
    }
    let mut nanos = 0.0;
    loop {
        let (number, rest) = text.split_at(text.find(|c| !is_numeric(c))?);
        let (unit, rest) = rest.split_at(rest.find(is_numeric).unwrap_or(rest.len()));
        let nanos_per_unit = match unit {
            "ns" => 1.0,
            "us" | "µs" | "μs" => 1e3,
            "ms" => 1e6,
            "s" => 1e9,
            "m" => 60e9,
            "h" => 3600e9,
            _ => return None,
        };
        nanos += number.parse::<f64>().ok()? * nanos_per_unit;
        if rest.is_empty() {
            return (nanos < i64::MAX as f64).then(|| Duration::from_nanos(nanos.round() as u64));
        }
        text = rest;
    }
}

/// Writes a duration as [`parse_duration`] reads it, such as `1m30s`.
///
/// ```
/// let duration = std::time::Duration::from_secs(90);
/// assert_eq!(poolwright_core::format_duration(duration), "1m30s");
/// ```
pub fn format_duration(duration: Duration) -> String {
    // Go's durations end at 292 years, which is as good as never.
    const LONGEST: Duration = Duration::from_secs(290 * 365 * 24 * 3600);
    let duration = duration.min(LONGEST);
    let whole = duration.as_secs();
    let seconds = (whole % 60) as f64 + f64::from(duration.subsec_nanos()) / 1e9;
    let parts = [((whole / 3600) as f64, 'h'), ((whole / 60 % 60) as f64, 'm'), (seconds, 's')];
    let mut text = String::new();
    for (amount, unit) in parts.into_iter().filter(|(amount, _)| *amount > 0.0) {
        text += &format!("{amount}{unit}");
    }
    if text.is_empty() { "0s".into() } else { text }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_written_duration_reads_back() {
        for (millis, text) in [(0, "0s"), (250, "0.25s"), (90_000, "1m30s"), (7_200_000, "2h")] {
            assert_eq!(format_duration(Duration::from_millis(millis)), text);
            assert_eq!(parse_duration(text), Ok(Duration::from_millis(millis)));
        }
        assert!(parse_duration(&format_duration(Duration::MAX)).is_ok());
    }

    #[test]
    fn durations_read_as_in_go() {
        for (text, millis) in [("0", 0), ("1.5h", 5_400_000), ("1m0.1s", 60_100), ("+5ms", 5)] {
            assert_eq!(parse_duration(text), Ok(Duration::from_millis(millis)), "{text}");
        }
        for text in ["", "5", "1d", "-1s", "s", "1 s", "1..2s", "9999999h"] {
            assert!(parse_duration(text).is_err(), "{text}");
        }
    }
}
