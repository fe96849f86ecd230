//! Streams a YAML dump, holding one object at a time.

use std::{
    cell::RefCell,
    io::{BufRead, BufReader, Read},
};

use serde_json::Value;

use super::{
    Kind, SnapshotBuilder,
    builder::{MAX_OBJECT_BYTES, object_too_large, unreadable},
    logs::LogFilter,
};
use crate::{
    Error, Result, codes,
    parsing::{
        encoding::decode,
        mistakes::{is_kubectls_list, pasted, recognize, truncated},
        yaml::{Cause, Node, ReadError, Reader},
    },
};

/// The first lot also tells what a file is that turns out to be no dump.
const LOT_BYTES: u64 = 1 << 20;

pub(super) fn read(builder: &mut SnapshotBuilder, source: &mut dyn Read) -> Result<()> {
    let lots = RefCell::new(Lots::new(source));
    let outcome = read_documents(builder, &lots);
    let mut lots = lots.into_inner();
    match lots.failure.take() {
        Some(failure) => Err(failure),
        None => outcome.map_err(|error| lots.explain(error)),
    }
}

fn read_documents(builder: &mut SnapshotBuilder, lots: &RefCell<Lots<'_>>) -> Result<()> {
    let (mut lot, mut at) = (String::new(), 0);
    let mut reader = Reader::of_stream(std::iter::from_fn(|| {
        if at == lot.len() {
            (lot, at) = (lots.borrow_mut().next()?, 0);
        }
        lot.get(at..)?.chars().next().inspect(|character| at += character.len_utf8())
    }));
    let mut is_empty = true;
    loop {
        let mut add_item = |key: Option<&str>, item: &Node| {
            let is_object = key.is_none_or(|key| key == "items") && item.get("kind").is_some();
            if is_object {
                lots.borrow_mut().held_bytes = 0;
                add_object(builder, item)?;
            }
            Ok(!is_object)
        };
        let Some(node) = reader.filtered(&mut add_item).map_err(invalid)? else {
            return if is_empty { Err(empty()) } else { Ok(()) };
        };
        lots.borrow_mut().held_bytes = 0;
        let document = node.to_json()?;
        if is_truncated_list(&document) {
            return Err(truncated(lots.borrow().lines));
        }
        if !document.is_null() {
            is_empty = false;
            builder.add_document(document, None).map_err(|error| node.place.locate(error))?;
        }
    }
}

fn add_object(builder: &mut SnapshotBuilder, object: &Node) -> Result<()> {
    let text = |key| object.get(key).and_then(Node::text).unwrap_or_default();
    // The fast path adds nothing if it fails, and the slow one says what is wrong.
    let is_added = Kind::find(text("apiVersion"), text("kind")).is_some_and(|kind| {
        !builder.is_full()
            && object.get("api_version").is_none()
            && builder.add_typed(kind, object).is_ok()
    });
    if is_added { Ok(()) } else { builder.add_document(object.to_json()?, None) }
}

/// The text in lots of whole lines.
struct Lots<'a> {
    source: BufReader<&'a mut dyn Read>,
    logs: LogFilter,
    first: String,
    lines: usize,
    /// Whether a line has given a document's `kind`.
    has_kind: bool,
    /// How much has been read since the last object ended.
    held_bytes: usize,
    /// Why the text has ended early. The parser takes that for its end.
    failure: Option<Error>,
}

impl<'a> Lots<'a> {
    fn new(source: &'a mut dyn Read) -> Self {
        Self {
            source: BufReader::new(source),
            logs: LogFilter::default(),
            first: String::new(),
            lines: 0,
            has_kind: false,
            held_bytes: 0,
            failure: None,
        }
    }

    fn next(&mut self) -> Option<String> {
        if self.failure.is_some() {
            return None;
        }
        self.read().map_err(|error| self.failure = Some(error)).ok().filter(|lot| !lot.is_empty())
    }

    fn read(&mut self) -> Result<String> {
        let mut bytes = Vec::new();
        self.source.by_ref().take(LOT_BYTES).read_to_end(&mut bytes).map_err(unreadable)?;
        let mut last_line = self.source.by_ref().take(MAX_OBJECT_BYTES as u64);
        last_line.read_until(b'\n', &mut bytes).map_err(unreadable)?;
        if self.held_bytes.max(bytes.len()) > MAX_OBJECT_BYTES {
            return Err(object_too_large().at(self.lines + 1, 1));
        }
        let text = decode(&bytes).map_err(|error| {
            let (line, column) = error.position().unwrap_or((1, 1));
            error.at(self.lines + line, column)
        })?;
        let lot = self.logs.blank_out(&text);
        if self.lines == 0 {
            self.first.clone_from(&lot);
        }
        self.lines += lot.lines().count();
        self.has_kind |= lot.starts_with("kind: ") || lot.contains("\nkind: ");
        self.held_bytes += lot.len();
        Ok(lot)
    }

    /// The mistake that is behind an error, if it is a common one.
    fn explain(mut self, error: Error) -> Error {
        if !is_kubectls_list(&self.first) {
            return recognize(&self.first).unwrap_or(error);
        }
        if error.code() == codes::INPUT_TOO_LARGE {
            return error;
        }
        if let Some(mistake) = pasted(&self.first) {
            return mistake;
        }
        while !self.has_kind && self.next().is_some() {
            self.held_bytes = 0;
        }
        if self.has_kind { error } else { self.failure.unwrap_or(truncated(self.lines)) }
    }
}

/// kubectl writes a list's `kind` after its items, and YAML that is cut short is often still valid.
fn is_truncated_list(document: &Value) -> bool {
    ["apiVersion", "items"].iter().all(|key| document.get(key).is_some())
        && document["kind"].is_null()
}

fn invalid(error: ReadError) -> Error {
    let is_syntax = matches!(error.cause, Cause::Syntax(_));
    let error = error.into_error(codes::INVALID_YAML);
    if is_syntax { error.with_help("correct it there, or save the dump again") } else { error }
}

fn empty() -> Error {
    Error::input(codes::EMPTY_INPUT, "the input is empty")
        .with_help("check the command that wrote it")
}
