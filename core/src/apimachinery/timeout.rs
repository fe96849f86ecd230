//! A time-out in a request: a duration such as `1m30s`, or a number of seconds.

use std::borrow::Cow;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Deserializer};

/// The form that a request's time-outs are read in. They are kept as text.
#[derive(Debug, Deserialize)]
#[serde(untagged, expecting = "it must be a number of seconds, or a duration such as 1m30s")]
pub enum Timeout {
    /// As [`parse_duration`](crate::parse_duration) reads it.
    Text(String),
    /// So many seconds.
    Seconds(f64),
}

impl Timeout {
    /// For a field's `deserialize_with`.
    pub fn as_text<'de, D: Deserializer<'de>>(input: D) -> Result<Option<String>, D::Error> {
        Ok(Option::deserialize(input)?.map(|timeout| match timeout {
            Self::Text(text) => text,
            Self::Seconds(seconds) => format!("{seconds}s"),
        }))
    }
}

impl JsonSchema for Timeout {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        "Timeout".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({ "type": ["string", "number"], "format": "timeout" })
    }
}
