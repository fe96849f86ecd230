//! Reads a YAML dump, building one list item at a time.
//!
//! serde_yaml would hold every event of a document at once, which is many times its size.

use granit_parser::{Event, Parser, ScalarStyle, Span, StrInput};
use rustc_hash::FxHashMap;
use serde_json::{Map, Value};

use super::{
    SnapshotBuilder,
    builder::{MAX_VALUES, not_an_object},
};
use crate::{
    Error, Result, codes,
    parsing::mistakes::{recognize, truncated},
};

const MAX_DEPTH: usize = 128;
/// How much aliases may copy in one file, counting each value and each 32 bytes of text as one.
const MAX_ALIASED: usize = 1_000_000;

pub(super) fn read(builder: &mut SnapshotBuilder, text: &str) -> Result<()> {
    read_documents(builder, text).map_err(|error| recognize(text).unwrap_or(error))
}

fn read_documents(builder: &mut SnapshotBuilder, text: &str) -> Result<()> {
    let options = granit_parser::options! { emit_comments: false };
    let parser = Parser::new_from_str_with_options(text, options);
    let mut reader =
        Reader { parser, builder, anchors: FxHashMap::default(), aliased: 0, weight: 0, held: 0 };
    let mut is_empty = true;
    loop {
        match reader.next()? {
            (Event::StreamEnd { .. }, _) if is_empty => return Err(empty()),
            (Event::StreamEnd { .. }, _) => return Ok(()),
            (event, span) if event.is_node() => match reader.value(event, span, 0, true)? {
                Value::Null => {}
                document => {
                    (is_empty, reader.held) = (false, 0);
                    if is_cut_list(&document) {
                        return Err(truncated(text));
                    }
                    reader.builder.add_document(document, None).map_err(|e| place(e, span))?;
                }
            },
            _ => {}
        }
    }
}

struct Reader<'a> {
    parser: Parser<'a, StrInput<'a>>,
    builder: &'a mut SnapshotBuilder,
    /// Each anchored value, with its weight.
    anchors: FxHashMap<usize, (Value, usize)>,
    aliased: usize,
    weight: usize,
    /// How many values are in memory.
    held: usize,
}

impl<'a> Reader<'a> {
    fn next(&mut self) -> Result<(Event<'a>, Span)> {
        let next = self.parser.next_event().ok_or_else(not_an_object)?;
        next.map_err(|error| {
            Error::input(codes::INVALID_YAML, format!("this is not valid YAML: {}", error.info()))
                .at(error.marker().line(), error.marker().col() + 1)
                .with_help("correct it there, or save the dump again")
        })
    }

    /// Builds the value that starts with `event`. With `is_items`, objects that name their kind go
    /// straight to the builder.
    fn value(
        &mut self,
        event: Event<'a>,
        span: Span,
        depth: usize,
        is_items: bool,
    ) -> Result<Value> {
        if depth > MAX_DEPTH {
            return Err(too_large("it nests more than 128 levels deep", span));
        }
        let (anchor, weight_before) = (event.anchor_id(), self.weight);
        (self.weight, self.held) = (self.weight + 1, self.held + 1);
        if self.held > MAX_VALUES {
            return Err(too_large("one object holds over a million values", span));
        }
        let value = match event {
            Event::Scalar { value, style, tag, .. } => {
                self.weight += value.len() / 32;
                match (style, tag) {
                    (ScalarStyle::Plain { .. }, None) => plain_scalar(&value),
                    _ => value.into(),
                }
            }
            Event::Alias { anchor_id, .. } => {
                let (value, weight) = self.anchors.get(&anchor_id).unwrap_or(&(Value::Null, 0));
                self.weight += weight;
                self.aliased += weight;
                if self.aliased > MAX_ALIASED || depth + depth_of(value) > MAX_DEPTH {
                    return Err(too_large("its aliases expand too far", span));
                }
                value.clone()
            }
            Event::SequenceStart { .. } => self.sequence(depth, is_items)?,
            Event::MappingStart { .. } => self.mapping(depth)?,
            _ => Value::Null,
        };
        if let Some(anchor) = anchor {
            // Nested anchors copy their contents again, so they count as aliases do.
            let weight = self.weight - weight_before;
            self.aliased += weight;
            if self.aliased > MAX_ALIASED {
                return Err(too_large("its anchors hold too much", span));
            }
            self.anchors.insert(anchor, (value.clone(), weight));
        }
        Ok(value)
    }

    fn sequence(&mut self, depth: usize, is_items: bool) -> Result<Value> {
        let mut items = Vec::new();
        loop {
            let (event, span) = self.next()?;
            if matches!(event, Event::SequenceEnd { .. }) {
                return Ok(items.into());
            }
            let held = self.held;
            match self.value(event, span, depth + 1, false)? {
                item if is_items && item.get("kind").is_some() => {
                    self.held = held;
                    self.builder.add_document(item, None).map_err(|error| place(error, span))?;
                }
                item => items.push(item),
            }
        }
    }

    fn mapping(&mut self, depth: usize) -> Result<Value> {
        let mut fields = Map::new();
        loop {
            let key = match self.next()? {
                (Event::MappingEnd { .. }, _) => return Ok(fields.into()),
                (Event::Scalar { value, .. }, _) => value.into_owned(),
                (_, span) => {
                    let error = Error::input(codes::INVALID_YAML, "a key here is not plain text");
                    return Err(place(error, span));
                }
            };
            let (event, span) = self.next()?;
            match self.value(event, span, depth + 1, depth == 0 && key == "items")? {
                merged if key == "<<" => merge(&mut fields, merged),
                value => drop(fields.insert(key, value)),
            }
        }
    }
}

fn merge(fields: &mut Map<String, Value>, merged: Value) {
    match merged {
        Value::Array(maps) => maps.into_iter().for_each(|map| merge(fields, map)),
        Value::Object(defaults) => {
            for (key, value) in defaults {
                fields.entry(key).or_insert(value);
            }
        }
        _ => {}
    }
}

fn depth_of(value: &Value) -> usize {
    match value {
        Value::Array(items) => 1 + items.iter().map(depth_of).max().unwrap_or(0),
        Value::Object(fields) => 1 + fields.values().map(depth_of).max().unwrap_or(0),
        _ => 0,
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
fn is_cut_list(document: &Value) -> bool {
    ["apiVersion", "items"].iter().all(|key| document.get(key).is_some())
        && document["kind"].is_null()
}

fn place(error: Error, span: Span) -> Error {
    error.at(span.start.line(), span.start.col() + 1)
}

fn too_large(reason: &str, span: Span) -> Error {
    place(Error::input(codes::INPUT_TOO_LARGE, format!("this YAML is refused: {reason}")), span)
}

fn empty() -> Error {
    Error::input(codes::EMPTY_INPUT, "the input is empty")
        .with_help("check the command that wrote it")
}
