//! When a controller makes its passes.

use std::{
    str::FromStr,
    time::{Duration, SystemTime},
};

use chrono::DateTime;
use croner::{
    Cron,
    parser::{CronParser, Seconds, Year},
};

use crate::{Error, Result, Timestamp, codes, config_file::field::period};

#[derive(Clone, Debug)]
pub(super) enum Schedule {
    Every(Duration),
    Cron(Box<Cron>),
}

impl Schedule {
    /// The first pass of a process. A period begins with one, or restarts could put it off for ever.
    pub fn first(&self, now: SystemTime) -> SystemTime {
        match self {
            Self::Every(_) => now,
            Self::Cron(_) => self.next(now),
        }
    }

    pub fn next(&self, now: SystemTime) -> SystemTime {
        let never = || now + Duration::from_hours(100 * 365 * 24);
        match self {
            Self::Every(period) => now.checked_add(*period).unwrap_or_else(never),
            Self::Cron(cron) => {
                occurrence(cron, now.into()).map_or_else(never, Timestamp::to_system_time)
            }
        }
    }
}

fn occurrence(cron: &Cron, after: Timestamp) -> Option<Timestamp> {
    let next =
        cron.find_next_occurrence(&DateTime::from_timestamp(after.unix_seconds(), 0)?, false);
    Some(Timestamp::from_unix_seconds(next.ok()?.timestamp()))
}

/// The syntax of a CronJob's schedule, and of cost-manager's.
impl FromStr for Schedule {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let invalid = |cause: &dyn std::fmt::Display| {
            Error::input(codes::INVALID_ARGUMENT, format!("{text:?} is not a schedule: {cause}"))
                .with_help("write five cron fields in UTC, such as `0 2 * * *`, or `@hourly`, or `@every 10m`")
        };
        let spec = text.trim();
        let spec =
            spec.strip_prefix("CRON_TZ=UTC ").or(spec.strip_prefix("TZ=UTC ")).unwrap_or(spec);
        if spec.contains("TZ=") {
            return Err(invalid(&"the only time zone is UTC"));
        }
        if let Some(every) = spec.strip_prefix("@every ") {
            return period(every.trim()).map(Self::Every);
        }
        let parser = CronParser::builder().seconds(Seconds::Disallowed).year(Year::Disallowed);
        let cron =
            parser.sloppy_ranges(true).build().parse(spec).map_err(|error| invalid(&error))?;
        occurrence(&cron, Timestamp::default()).ok_or_else(|| invalid(&"its time never comes"))?;
        Ok(Self::Cron(cron.into()))
    }
}
