//! The period that usage is read for, in pieces that a server can answer for.

use crate::{Error, Result, Timestamp, codes, parse_duration};

pub(super) const HOUR: i64 = 3600;
const DAY_HOURS: u32 = 24;
const DEFAULT_HISTORY: &str = "14d";
const MOST_DAYS: u32 = 90;

/// Whole hours, up to a time in Unix seconds.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Window {
    pub(super) end: i64,
    pub(super) hours: u32,
}

impl Window {
    /// Its length.
    pub fn hours(self) -> u32 {
        self.hours
    }

    /// Two windows that cover it, unless it is as short as one can be.
    pub fn halves(self) -> Option<[Self; 2]> {
        let hours = self.hours / 2;
        let earlier = Self { end: self.end - i64::from(hours) * HOUR, hours: self.hours - hours };
        (hours > 0).then_some([Self { hours, ..self }, earlier])
    }

    pub(super) fn start(self) -> i64 {
        self.end - i64::from(self.hours) * HOUR
    }
}

/// The days of a period such as `14d`, the latest first.
pub fn windows(history: Option<&str>, now: Timestamp) -> Result<Vec<Window>> {
    let text = history.unwrap_or(DEFAULT_HISTORY).trim();
    let in_units =
        |unit: char, hours: u32| text.strip_suffix(unit)?.parse::<u32>().ok()?.checked_mul(hours);
    let hours = in_units('d', DAY_HOURS)
        .or_else(|| in_units('w', 7 * DAY_HOURS))
        .or_else(|| (parse_duration(text).ok()?.as_secs() / HOUR as u64).try_into().ok())
        .filter(|hours| (1..=MOST_DAYS * DAY_HOURS).contains(hours));
    let hours = hours.ok_or_else(|| {
        Error::input(codes::INVALID_DURATION, format!("the history cannot be {text:?}"))
            .with_help(format!("give a period from 1h to {MOST_DAYS}d, such as 14d or 4w"))
    })?;
    let day = |ago: u32| Window {
        end: now.unix_seconds() - i64::from(ago) * HOUR,
        hours: (hours - ago).min(DAY_HOURS),
    };
    Ok((0..hours).step_by(DAY_HOURS as usize).map(day).collect())
}
