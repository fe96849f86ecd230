//! Strictness and wording that serde_json does not offer.

use serde::{Deserializer, de::Visitor};

/// Reads a struct from a map alone. serde would take a list for one too, field by position.
pub struct OnlyMap<D>(pub D);

impl<'de, D: Deserializer<'de>> Deserializer<'de> for OnlyMap<D> {
    type Error = D::Error;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, D::Error> {
        self.0.deserialize_map(visitor)
    }

    serde::forward_to_deserialize_any! {
        bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string bytes byte_buf option unit
        unit_struct newtype_struct seq tuple tuple_struct map struct enum identifier ignored_any
    }
}

/// What is wrong with some JSON, without the line and column that serde_json adds.
pub fn json_error_cause(error: &serde_json::Error) -> String {
    let message = error.to_string();
    let place = format!(" at line {} column {}", error.line(), error.column());
    without_rust_types(message.strip_suffix(&place).unwrap_or(&message))
}

/// A message of serde's, with the number that it expected described and not named as in Rust.
pub(crate) fn without_rust_types(message: &str) -> String {
    let Some((before, rest)) = message.rsplit_once(", expected ") else { return message.into() };
    let (name, after) = rest.split_at(rest.find(' ').unwrap_or(rest.len()));
    let range = |least: i64, most: i64| format!("a whole number from {least} to {most}");
    let description = match name {
        "i32" => range(i32::MIN.into(), i32::MAX.into()),
        "u8" => range(0, u8::MAX.into()),
        "u16" => range(0, u16::MAX.into()),
        "u32" => range(0, u32::MAX.into()),
        "i64" => "a whole number".into(),
        "u64" | "usize" => "a whole number, 0 or more".into(),
        "f32" | "f64" => "a number".into(),
        _ => return message.into(),
    };
    format!("{before}, expected {description}{after}")
}

#[cfg(test)]
mod tests {
    use super::json_error_cause;

    #[test]
    fn numbers_are_described_in_words() {
        let fraction = serde_json::from_str::<i64>("1.5").unwrap_err();
        assert!(json_error_cause(&fraction).ends_with("`1.5`, expected a whole number"));
        let negative = serde_json::from_str::<u32>("-1").unwrap_err();
        assert!(json_error_cause(&negative).ends_with("a whole number from 0 to 4294967295"));
    }
}
