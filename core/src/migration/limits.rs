//! How long a run may wait, and how many pods it may move at once.

use std::{borrow::Cow, str::FromStr, time::Duration};

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use crate::{
    Error, ErrorKind, Result, codes, format_duration, parse_duration, parsing::scalar,
    placement::Waiver,
};

/// The most pods that may be without a Ready replacement at once.
///
/// ```
/// use poolwright_core::migration::MaxUnavailable;
/// assert_eq!("10%".parse(), Ok(MaxUnavailable::Percent(10)));
/// assert_eq!("3".parse(), Ok(MaxUnavailable::Pods(3)));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum MaxUnavailable {
    /// So many pods.
    Pods(u32),
    /// So many in a hundred of the pods to move, rounded up.
    Percent(u32),
}

impl Default for MaxUnavailable {
    fn default() -> Self {
        Self::Percent(25)
    }
}

impl MaxUnavailable {
    pub(super) fn out_of(self, pods: usize) -> usize {
        match self {
            Self::Pods(count) => count as usize,
            Self::Percent(percent) => (pods * percent as usize).div_ceil(100).max(1),
        }
    }

    pub(super) fn checked(self) -> Result<Self> {
        match self {
            Self::Pods(1..) | Self::Percent(1..=100) => Ok(self),
            Self::Pods(count) => Err(invalid(&count.to_string())),
            Self::Percent(percent) => Err(invalid(&format!("{percent}%"))),
        }
    }
}

fn invalid(text: &str) -> Error {
    Error::input(
        codes::INVALID_ARGUMENT,
        format!("{text:?} is no limit on the pods that are unavailable"),
    )
    .with_help("give a number from 1, or a percentage from 1% to 100%")
}

impl FromStr for MaxUnavailable {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let parsed = match text.strip_suffix('%') {
            Some(percent) => percent.parse().map(Self::Percent),
            None => text.parse().map(Self::Pods),
        };
        parsed.map_err(|_| invalid(text))?.checked()
    }
}

impl<'de> Deserialize<'de> for MaxUnavailable {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        scalar::deserialize(input)?.parse().map_err(de::Error::custom)
    }
}

impl Serialize for MaxUnavailable {
    fn serialize<S: Serializer>(&self, output: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Pods(count) => count.serialize(output),
            Self::Percent(percent) => output.collect_str(&format_args!("{percent}%")),
        }
    }
}

impl JsonSchema for MaxUnavailable {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        "MaxUnavailable".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({ "type": ["integer", "string"] })
    }
}

/// A policy's limits and waivers, checked and with their defaults.
#[derive(Clone, Debug)]
pub(super) struct RunLimits {
    pub timeout: Option<Duration>,
    pub soak: Duration,
    pub capacity_timeout: Duration,
    pub ready_timeout: Duration,
    pub max_unavailable: MaxUnavailable,
    pub waivers: Vec<Waiver>,
}

impl RunLimits {
    /// How long a replacement may take to be scheduled.
    pub fn scheduling_timeout(&self) -> Duration {
        self.capacity_timeout.min(self.ready_timeout)
    }
}

pub(super) fn parse_limit(name: &str, text: &Option<String>) -> Result<Option<Duration>> {
    text.as_deref().map(parse_duration).transpose().map_err(|error| error.about(name))
}

/// The error of a migration or a rollback that has run out of time.
pub fn timed_out(limit: Duration) -> Error {
    let message = format!("the migration did not finish within {}", format_duration(limit));
    Error::new(ErrorKind::Incomplete, codes::TIMEOUT, message)
        .with_help("run the same command again to carry on")
}
