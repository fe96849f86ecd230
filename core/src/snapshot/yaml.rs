//! Reads a YAML dump, one list item at a time.

use serde_json::{Map, Value};

use super::SnapshotBuilder;
use crate::{
    Error, Result, codes,
    parsing::{
        mistakes::{recognize, truncated},
        yaml::{self, Cause, Node, ReadError, Reader, Style},
    },
};

pub(super) fn read(builder: &mut SnapshotBuilder, text: &str) -> Result<()> {
    read_documents(builder, text).map_err(|error| recognize(text).unwrap_or(error))
}

fn read_documents(builder: &mut SnapshotBuilder, text: &str) -> Result<()> {
    let mut reader = Reader::new(text);
    let mut is_empty = true;
    loop {
        let mut add_object = |key: Option<&str>, item: &Node| {
            let is_object = key.is_none_or(|key| key == "items") && item.get("kind").is_some();
            if is_object {
                builder.add_document(to_json(item)?, None)?;
            }
            Ok(!is_object)
        };
        let Some(node) = reader.filtered(&mut add_object).map_err(unreadable)? else {
            return if is_empty { Err(empty()) } else { Ok(()) };
        };
        let document = to_json(&node)?;
        if is_truncated_list(&document) {
            return Err(truncated(text));
        }
        if !document.is_null() {
            is_empty = false;
            builder.add_document(document, None).map_err(|error| node.place.locate(error))?;
        }
    }
}

fn to_json(node: &Node) -> Result<Value> {
    Ok(match &node.value {
        yaml::Value::Scalar(it) if it.style == Style::Plain && it.tag.is_none() => {
            plain_scalar(&it.text)
        }
        yaml::Value::Scalar(it) => it.text.as_str().into(),
        yaml::Value::List { items, .. } => items.iter().map(to_json).collect::<Result<_>>()?,
        yaml::Value::Map { entries, .. } => {
            let mut fields = Map::new();
            for (key, value) in entries.iter() {
                match key.text() {
                    Some("<<") => merge(&mut fields, to_json(value)?),
                    Some(key) => drop(fields.insert(key.into(), to_json(value)?)),
                    None => {
                        let message = "a key here is not plain text";
                        return Err(key.place.locate(Error::input(codes::INVALID_YAML, message)));
                    }
                }
            }
            fields.into()
        }
    })
}

fn merge(fields: &mut Map<String, Value>, merged: Value) {
    match merged {
        Value::Array(maps) => {
            for map in maps {
                merge(fields, map);
            }
        }
        Value::Object(defaults) => {
            for (key, value) in defaults {
                fields.entry(key).or_insert(value);
            }
        }
        _ => {}
    }
}

/// Fractions stay text: the only ones in the model are quantities, which must stay exact.
fn plain_scalar(text: &str) -> Value {
    match text {
        "" | "~" | "null" | "Null" | "NULL" => Value::Null,
        "true" | "True" | "TRUE" => true.into(),
        "false" | "False" | "FALSE" => false.into(),
        _ => text.parse::<i64>().map_or_else(|_| text.into(), Value::from),
    }
}

/// kubectl writes a list's `kind` after its items, and YAML that is cut short is often still valid.
fn is_truncated_list(document: &Value) -> bool {
    ["apiVersion", "items"].iter().all(|key| document.get(key).is_some())
        && document["kind"].is_null()
}

fn unreadable(error: ReadError) -> Error {
    let is_syntax = matches!(error.cause, Cause::Syntax(_));
    let error = error.into_error(codes::INVALID_YAML);
    if is_syntax { error.with_help("correct it there, or save the dump again") } else { error }
}

fn empty() -> Error {
    Error::input(codes::EMPTY_INPUT, "the input is empty")
        .with_help("check the command that wrote it")
}
