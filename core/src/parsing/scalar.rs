//! A string, number or boolean read as text: YAML lets people leave the quotes out.

use std::fmt;

use compact_str::{CompactString, ToCompactString};
use serde::{Deserializer, de};

pub(crate) fn deserialize<'de, D: Deserializer<'de>>(input: D) -> Result<CompactString, D::Error> {
    input.deserialize_any(AsText)
}

struct AsText;

impl de::Visitor<'_> for AsText {
    type Value = CompactString;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a string or a number")
    }

    fn visit_str<E>(self, text: &str) -> Result<Self::Value, E> {
        Ok(text.into())
    }

    fn visit_bool<E>(self, value: bool) -> Result<Self::Value, E> {
        Ok(value.to_compact_string())
    }

    fn visit_i64<E>(self, number: i64) -> Result<Self::Value, E> {
        Ok(number.to_compact_string())
    }

    fn visit_u64<E>(self, number: u64) -> Result<Self::Value, E> {
        Ok(number.to_compact_string())
    }

    fn visit_f64<E>(self, number: f64) -> Result<Self::Value, E> {
        Ok(number.to_string().into())
    }
}
