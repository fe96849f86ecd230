//! A tree as JSON's values, either copied or read straight into a type.

use serde::de::{
    self, Deserializer, IntoDeserializer, Visitor,
    value::{Error as Mismatch, MapDeserializer, SeqDeserializer},
};
use serde_json::{Map, Value as Json};

use super::{Node, Style, Value};
use crate::{Error, Result, codes};

const MERGE_KEY: &str = "<<";

impl Node {
    pub fn to_json(&self) -> Result<Json> {
        Ok(match &self.value {
            Value::Scalar(it) => self.literal().unwrap_or_else(|| it.text.as_str().into()),
            Value::List { items, .. } => items.iter().map(Self::to_json).collect::<Result<_>>()?,
            Value::Map { entries, .. } => {
                let mut fields = Map::new();
                for (key, value) in entries.iter() {
                    match key.text() {
                        Some(MERGE_KEY) => merge(&mut fields, value.to_json()?),
                        Some(key) => drop(fields.insert(key.into(), value.to_json()?)),
                        None => {
                            let message = "a key here is not plain text";
                            let error = Error::input(codes::INVALID_YAML, message);
                            return Err(key.place.locate(error));
                        }
                    }
                }
                fields.into()
            }
        })
    }

    /// A null, a boolean or a whole number. Fractions stay text: the only ones in the model are
    /// quantities, which must stay exact.
    fn literal(&self) -> Option<Json> {
        let plain = self.scalar().filter(|it| it.style == Style::Plain && it.tag.is_none())?;
        match &*plain.text {
            "" | "~" | "null" | "Null" | "NULL" => Some(Json::Null),
            "true" | "True" | "TRUE" => Some(true.into()),
            "false" | "False" | "FALSE" => Some(false.into()),
            text => text.parse::<i64>().ok().map(Json::from),
        }
    }

    fn is_null(&self) -> bool {
        matches!(self.literal(), Some(Json::Null))
    }
}

fn merge(fields: &mut Map<String, Json>, merged: Json) {
    match merged {
        Json::Array(maps) => {
            for map in maps {
                merge(fields, map);
            }
        }
        Json::Object(defaults) => {
            for (key, value) in defaults {
                fields.entry(key).or_insert(value);
            }
        }
        _ => {}
    }
}

/// Gives what [`Node::to_json`] would, less the fields that are null, and copies nothing that the
/// type skips. It fails on a merge key.
impl<'de> Deserializer<'de> for &'de Node {
    type Error = Mismatch;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Mismatch> {
        match &self.value {
            Value::Scalar(scalar) => match self.literal() {
                Some(literal) => literal.deserialize_any(visitor).map_err(de::Error::custom),
                None => visitor.visit_borrowed_str(&scalar.text),
            },
            Value::List { items, .. } => {
                SeqDeserializer::new(items.iter()).deserialize_any(visitor)
            }
            Value::Map { entries, .. } => {
                if entries.iter().any(|(key, _)| matches!(key.text(), None | Some(MERGE_KEY))) {
                    return Err(de::Error::custom("a key is not a field's name"));
                }
                let given = entries.iter().filter(|(_, value)| !value.is_null());
                let fields = given.filter_map(|(key, value)| Some((key.text()?, value)));
                MapDeserializer::new(fields).deserialize_any(visitor)
            }
        }
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Mismatch> {
        if self.is_null() { visitor.visit_none() } else { visitor.visit_some(self) }
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        visitor: V,
    ) -> Result<V::Value, Mismatch> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &'static str,
        _: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Mismatch> {
        visitor.visit_enum(self.text().unwrap_or_default().into_deserializer())
    }

    fn deserialize_ignored_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Mismatch> {
        visitor.visit_unit()
    }

    serde::forward_to_deserialize_any! {
        bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string bytes byte_buf unit unit_struct
        seq tuple tuple_struct map struct identifier
    }
}

impl<'de> IntoDeserializer<'de> for &'de Node {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}
