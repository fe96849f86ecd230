//! Reads a YAML dump, building one list item at a time.
//!
//! serde_yaml would hold every event of a document at once, which is many times its size.

use serde_json::{Map, Value};

use super::{SnapshotBuilder, builder::MAX_VALUES};
use crate::{
    Error, Result, codes,
    parsing::{
        mistakes::{recognize, truncated},
        yaml::{Anchored, Counted, Event, EventKind, Limits, Place, Reader, Style},
    },
};

/// Nested anchors copy their contents again, so they count as aliases do.
const LIMITS: Limits =
    Limits { max_depth: 128, max_size: 1_000_000, counted: Counted::AliasesAndAnchors };

pub(super) fn read(builder: &mut SnapshotBuilder, text: &str) -> Result<()> {
    read_documents(builder, text).map_err(|error| recognize(text).unwrap_or(error))
}

fn read_documents(builder: &mut SnapshotBuilder, text: &str) -> Result<()> {
    let mut reader = DumpReader { yaml: Reader::new(text, LIMITS), builder, values_in_memory: 0 };
    let mut is_empty = true;
    loop {
        let event = reader.next()?;
        if event.is_end() {
            return if is_empty { Err(empty()) } else { Ok(()) };
        }
        let place = event.place;
        let document = reader.value(event, Items::AddToSnapshot)?;
        if document.is_null() {
            continue;
        }
        if is_truncated_list(&document) {
            return Err(truncated(text));
        }
        is_empty = false;
        reader.values_in_memory = 0;
        reader.builder.add_document(document, None).map_err(|error| place.locate(error))?;
    }
}

/// What becomes of the items of a sequence that name their kind.
#[derive(Clone, Copy, PartialEq)]
enum Items {
    AddToSnapshot,
    Keep,
}

struct DumpReader<'a> {
    yaml: Reader<'a, Value>,
    builder: &'a mut SnapshotBuilder,
    values_in_memory: usize,
}

impl<'a> DumpReader<'a> {
    fn next(&mut self) -> Result<Event<'a>> {
        self.yaml.next().map_err(|error| {
            error
                .into_error(codes::INVALID_YAML)
                .with_help("correct it there, or save the dump again")
        })
    }

    /// Builds the value that starts with `event`.
    fn value(&mut self, event: Event<'a>, items: Items) -> Result<Value> {
        let place = event.place;
        let open = self
            .yaml
            .open(&event, event.size_in_values())
            .map_err(|_| too_large("it nests more than 128 levels deep", place))?;
        self.values_in_memory += 1;
        if self.values_in_memory > MAX_VALUES {
            return Err(too_large("one object holds over a million values", place));
        }
        let value = match event.kind {
            EventKind::Scalar(scalar) if scalar.style == Style::Plain && scalar.tag.is_none() => {
                plain_scalar(&scalar.text)
            }
            EventKind::Scalar(scalar) => scalar.text.into(),
            EventKind::Alias(anchor) => self
                .yaml
                .expand(anchor)
                .map_err(|_| too_large("its aliases expand too far", place))?
                .unwrap_or_default(),
            EventKind::SequenceStart { .. } => self.sequence(items)?,
            EventKind::MappingStart { .. } => self.mapping()?,
            EventKind::End => Value::Null,
        };
        self.yaml.close(open, &value).map_err(|_| too_large("its anchors hold too much", place))?;
        Ok(value)
    }

    fn sequence(&mut self, items: Items) -> Result<Value> {
        let mut kept = Vec::new();
        loop {
            let event = self.next()?;
            if event.is_end() {
                return Ok(kept.into());
            }
            let place = event.place;
            let values_before = self.values_in_memory;
            let item = self.value(event, Items::Keep)?;
            if items == Items::AddToSnapshot && item.get("kind").is_some() {
                self.values_in_memory = values_before;
                self.builder.add_document(item, None).map_err(|error| place.locate(error))?;
            } else {
                kept.push(item);
            }
        }
    }

    fn mapping(&mut self) -> Result<Value> {
        let mut fields = Map::new();
        loop {
            let event = self.next()?;
            let key = match event.kind {
                EventKind::End => return Ok(fields.into()),
                EventKind::Scalar(key) => key.text.into_owned(),
                _ => {
                    let error = Error::input(codes::INVALID_YAML, "a key here is not plain text");
                    return Err(event.place.locate(error));
                }
            };
            let is_object_list = self.yaml.depth() == 0 && key == "items";
            let items = if is_object_list { Items::AddToSnapshot } else { Items::Keep };
            let event = self.next()?;
            let value = self.value(event, items)?;
            if key == "<<" {
                merge(&mut fields, value);
            } else {
                fields.insert(key, value);
            }
        }
    }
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

impl Anchored for Value {
    fn height(&self) -> usize {
        match self {
            Self::Array(items) => 1 + items.iter().map(Self::height).max().unwrap_or(0),
            Self::Object(fields) => 1 + fields.values().map(Self::height).max().unwrap_or(0),
            _ => 0,
        }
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

fn too_large(reason: &str, place: Place) -> Error {
    place.locate(Error::input(codes::INPUT_TOO_LARGE, format!("this YAML is refused: {reason}")))
}

fn empty() -> Error {
    Error::input(codes::EMPTY_INPUT, "the input is empty")
        .with_help("check the command that wrote it")
}
