//! Streams a JSON dump, holding one object at a time.
//!
//! serde_json reads a slice several times faster than a stream, so this walks the outer list by
//! hand and gives it each item as a slice of a sliding window. The window is checked to be UTF-8
//! once, which spares checking each string in it.

use std::{fmt, io::Read};

use compact_str::CompactString as Str;
use serde::{
    Deserialize,
    de::{self, DeserializeOwned, IgnoredAny},
};
use serde_json::{Deserializer, Map, Value};

use super::{
    Kind, SnapshotBuilder,
    builder::{
        Items, MAX_OBJECT_BYTES, MAX_OBJECTS, MAX_VALUES, item_kind, object_too_large,
        too_many_objects, unreadable,
    },
    logs,
};
use crate::{Error, Result, codes};

/// Small enough to stay in the processor's cache between reading and parsing.
const WINDOW_BYTES: usize = 1 << 18;
/// Of the items that are kept as text until their list names its kind.
const MAX_WAITING_BYTES: usize = 512 << 20;
const BOM: &[u8] = b"\xef\xbb\xbf";

/// Whether the text starts as JSON does, rather than as YAML in braces.
pub(super) fn is_start(bytes: &[u8]) -> bool {
    let bytes = bytes.strip_prefix(BOM).unwrap_or(bytes).trim_ascii_start();
    let bytes = bytes.strip_prefix(b"[").unwrap_or(bytes).trim_ascii_start();
    bytes.strip_prefix(b"{").is_some_and(|rest| rest.trim_ascii_start().starts_with(b"\""))
}

pub(super) fn read(builder: &mut SnapshotBuilder, source: &mut dyn Read) -> Result<()> {
    let mut window =
        Window { source, text: String::new(), cut: Vec::new(), at: 0, line: 1, column: 1 };
    window.refill()?;
    if window.text.as_bytes().starts_with(BOM) {
        window.at = BOM.len();
    }
    while let Some(first) = window.peek()? {
        match first {
            b'[' => read_items(builder, &mut window, Items::Mixed, None)?,
            b'=' => window.skip_log()?,
            b'C' => window.skip_closing_line()?,
            _ if read_quickly(builder, &mut window, None)? => {}
            _ => read_document(builder, &mut window)?,
        }
    }
    Ok(())
}

/// Reads a top-level object: its `items` as they come, and the rest as one value.
fn read_document(builder: &mut SnapshotBuilder, window: &mut Window<'_>) -> Result<()> {
    let mut fields = Map::new();
    let (mut waiting, mut size) = (None::<Waiting>, Size::default());
    window.each(b'{', b'}', |window| {
        let key: String = window.value()?;
        window.expect(b':')?;
        if key == "items" && window.peek()? == Some(b'[') {
            let text = |key| fields.get(key).and_then(Value::as_str).unwrap_or_default();
            let items = item_kind(text("apiVersion"), text("kind"));
            return read_items(builder, window, items, Some(waiting.get_or_insert_default()));
        }
        size.bytes += key.len();
        let (value, length) = window.parse_value(&mut size)?;
        window.at += length;
        if key == "poolwright" {
            return builder.add_header(value);
        }
        fields.insert(key, value);
        Ok(())
    })?;
    let add = || {
        if let Some(waiting) = waiting {
            waiting.add_to(builder, &fields)?;
            fields.insert("items".into(), Value::Array(Vec::new()));
        }
        builder.add_document(fields.into(), None)
    };
    add().map_err(|error| window.place(error, window.at))
}

/// Items that name no kind, in a typed list that names its own only after them.
#[derive(Default)]
struct Waiting {
    items: Vec<Box<str>>,
    bytes: usize,
}

impl Waiting {
    fn push(&mut self, item: &str) -> Result<()> {
        self.items.push(item.into());
        self.bytes += item.len();
        if self.bytes > MAX_WAITING_BYTES {
            let message = "over 512 MiB of items come before their list's `kind`, and name none";
            return Err(Error::input(codes::INPUT_TOO_LARGE, message)
                .with_help("save the dump with `kubectl get -o json`"));
        }
        if self.items.len() > MAX_OBJECTS { Err(too_many_objects()) } else { Ok(()) }
    }

    /// `list` is the rest of the list, now that it has been read.
    fn add_to(self, builder: &mut SnapshotBuilder, list: &Map<String, Value>) -> Result<()> {
        let text = |key| list.get(key).and_then(Value::as_str).unwrap_or_default();
        let hint = match item_kind(text("apiVersion"), text("kind")) {
            Items::Of(kind) => Some(kind),
            Items::Mixed if matches!(text("kind"), "" | "List") => None,
            _ => return Ok(()),
        };
        // Each has been parsed once already.
        let values = self.items.into_iter().filter_map(|item| serde_json::from_str(&item).ok());
        values.into_iter().try_for_each(|value| builder.add_document(value, hint))
    }
}

/// How much of one object has been read.
#[derive(Default)]
struct Size {
    bytes: usize,
    values: usize,
}

/// The fast path. It adds nothing if it fails.
fn read_quickly(
    builder: &mut SnapshotBuilder,
    window: &mut Window<'_>,
    hint: Option<Kind>,
) -> Result<bool> {
    let kind = hint.or_else(|| peek_kind(window.rest()));
    let Some(kind) = kind.filter(|_| !builder.is_full()) else { return Ok(false) };
    loop {
        let rest = window.rest();
        let mut input = Deserializer::from_str(&rest[..rest.floor_char_boundary(MAX_VALUES)]);
        match builder.add_typed(kind, &mut input) {
            Ok(()) => {
                window.at += input.into_iter::<IgnoredAny>().byte_offset();
                return Ok(true);
            }
            // The window's edge has cut through it.
            Err(error) if error.is_eof() && rest.len() < WINDOW_BYTES && window.refill()? => {}
            Err(_) => return Ok(false),
        }
    }
}

fn read_items(
    builder: &mut SnapshotBuilder,
    window: &mut Window<'_>,
    items: Items,
    mut waiting: Option<&mut Waiting>,
) -> Result<()> {
    window.each(b'[', b']', |window| {
        window.peek()?;
        let hint = match items {
            Items::Skipped => return window.value::<IgnoredAny>().map(drop),
            Items::Of(kind) => Some(kind),
            Items::Mixed => None,
        };
        if read_quickly(builder, window, hint)? {
            return Ok(());
        }
        let (value, length) = window.parse_value(&mut Size::default())?;
        let added = match &mut waiting {
            Some(waiting) if hint.is_none() && value.get("kind").is_none() && value.is_object() => {
                waiting.push(&window.rest()[..length])
            }
            _ => builder.add_document(value, hint),
        };
        added.map_err(|error| window.place(error, window.at))?;
        window.at += length;
        Ok(())
    })
}

/// The kind of the object that `text` starts with, reading no further than needed.
fn peek_kind(text: &str) -> Option<Kind> {
    struct Peek<'a>(&'a mut Option<Kind>);

    impl<'de> de::Visitor<'de> for Peek<'_> {
        type Value = ();

        fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            f.write_str("an object")
        }

        fn visit_map<A: de::MapAccess<'de>>(self, mut map: A) -> Result<(), A::Error> {
            let (mut api_version, mut kind) = (None::<Str>, None::<Str>);
            while api_version.is_none() || kind.is_none() {
                match map.next_key::<Str>()?.as_deref() {
                    Some("apiVersion") => api_version = Some(map.next_value()?),
                    Some("kind") => kind = Some(map.next_value()?),
                    // The slow path says what is wrong with it.
                    Some("api_version") => return Ok(()),
                    Some(_) => map.next_value::<IgnoredAny>().map(drop)?,
                    None => break,
                }
            }
            *self.0 = Kind::find(&api_version.unwrap_or_default(), &kind.unwrap_or_default());
            Ok(())
        }
    }

    let mut kind = None;
    // Stopping early is an error to serde_json; real errors resurface on the slow path.
    let _ = de::Deserializer::deserialize_map(&mut Deserializer::from_str(text), Peek(&mut kind));
    kind
}

struct Window<'a> {
    source: &'a mut dyn Read,
    text: String,
    /// The start of a character that the window's end has cut through.
    cut: Vec<u8>,
    at: usize,
    /// Where in the file `text` starts.
    line: usize,
    column: usize,
}

impl Window<'_> {
    fn rest(&self) -> &str {
        self.text.get(self.at..).unwrap_or_default()
    }

    /// Drops what has been read and takes in more. False at the end of the input.
    fn refill(&mut self) -> Result<bool> {
        (self.line, self.column) = self.position(self.at);
        self.text.drain(..self.text.len() - self.rest().len());
        self.at = 0;
        if self.text.len() >= MAX_OBJECT_BYTES {
            return Err(self.place(object_too_large(), 0));
        }
        let more = self.text.len().min(MAX_OBJECT_BYTES - self.text.len()).max(WINDOW_BYTES);
        let mut bytes = std::mem::take(&mut self.text).into_bytes();
        bytes.append(&mut self.cut);
        let read = self.source.take(more as u64).read_to_end(&mut bytes).map_err(unreadable)?;
        if read == more {
            let unfinished = bytes.iter().rev().take(4).position(|byte| *byte >= 0xc0);
            self.cut = bytes.split_off(bytes.len() - unfinished.map_or(0, |back| back + 1));
        }
        // Stray bytes can only be in free text, such as an annotation in a legacy encoding.
        self.text = String::from_utf8(bytes)
            .unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into());
        Ok(read > 0)
    }

    /// The next byte that is not white space.
    fn peek(&mut self) -> Result<Option<u8>> {
        loop {
            self.at = self.text.len() - self.rest().trim_ascii_start().len();
            if !self.rest().is_empty() || !self.refill()? {
                return Ok(self.rest().bytes().next());
            }
        }
    }

    /// Steps over one container's log in the output of `kubectl cluster-info dump`.
    fn skip_log(&mut self) -> Result<()> {
        self.expect_mark(logs::START)?;
        let is_whole = self.skip_past(logs::END)? && self.skip_past("====")?;
        if is_whole { Ok(()) } else { Err(self.truncated()) }
    }

    fn skip_closing_line(&mut self) -> Result<()> {
        self.expect_mark(logs::CLOSING)?;
        if !self.skip_past("\n")? {
            self.at = self.text.len();
        }
        Ok(())
    }

    fn expect_mark(&mut self, mark: &str) -> Result<()> {
        if self.rest().len() < mark.len() {
            self.refill()?;
        }
        if self.rest().starts_with(mark) { Ok(()) } else { self.expect(b'{') }
    }

    /// False if the input ends first.
    fn skip_past(&mut self, mark: &str) -> Result<bool> {
        loop {
            if let Some(found) = self.rest().find(mark) {
                self.at += found + mark.len();
                return Ok(true);
            }
            // The window's edge may cut through the mark.
            self.at +=
                self.rest().floor_char_boundary(self.rest().len().saturating_sub(mark.len()));
            if !self.refill()? {
                return Ok(false);
            }
        }
    }

    fn expect(&mut self, wanted: u8) -> Result<()> {
        match self.peek()? {
            Some(found) if found == wanted => self.at += 1,
            Some(_) => {
                return Err(self.invalid(&format!("expected `{}`", char::from(wanted)), self.at));
            }
            None => return Err(self.truncated()),
        }
        Ok(())
    }

    /// Calls `read` at each comma-separated part between the brackets.
    fn each(
        &mut self,
        open: u8,
        close: u8,
        mut read: impl FnMut(&mut Self) -> Result<()>,
    ) -> Result<()> {
        self.expect(open)?;
        if self.peek()? != Some(close) {
            read(self)?;
            while self.peek()? != Some(close) {
                self.expect(b',')?;
                read(self)?;
            }
        }
        self.expect(close)
    }

    fn value<T: DeserializeOwned>(&mut self) -> Result<T> {
        let (value, length) = self.parse()?;
        self.at += length;
        Ok(value)
    }

    /// As [`Self::parse`], once it is clear that the value will fit in memory with the rest of its
    /// object.
    fn parse_value(&mut self, object: &mut Size) -> Result<(Value, usize)> {
        let (IgnoredAny, length) = self.parse()?;
        let marks = self.rest().bytes().take(length).filter(|byte| b",{[".contains(byte));
        object.values += 1 + marks.count();
        object.bytes += length;
        if object.bytes > MAX_OBJECT_BYTES {
            return Err(self.place(object_too_large(), self.at));
        }
        if object.values > MAX_VALUES {
            let error =
                Error::input(codes::INPUT_TOO_LARGE, "one object holds over a million values");
            return Err(self.place(error, self.at));
        }
        self.parse()
    }

    /// The next value and its length, without moving past it.
    fn parse<T: for<'de> Deserialize<'de>>(&mut self) -> Result<(T, usize)> {
        loop {
            let mut values = Deserializer::from_str(self.rest()).into_iter();
            match values.next() {
                // A value that touches the edge could be the first half of a number.
                Some(Ok(value)) if values.byte_offset() < self.rest().len() => {
                    return Ok((value, values.byte_offset()));
                }
                Some(Err(error)) if !error.is_eof() => return Err(self.syntax_error(&error)),
                _ if self.refill()? => {}
                _ => return Err(self.truncated()),
            }
        }
    }

    fn syntax_error(&self, error: &serde_json::Error) -> Error {
        let lines = self.rest().split_inclusive('\n');
        let before: usize = lines.take(error.line().saturating_sub(1)).map(str::len).sum();
        let text = error.to_string();
        let reason = text.split(" at line ").next().unwrap_or_default();
        self.invalid(reason, self.at + before + error.column().saturating_sub(1))
    }

    fn invalid(&self, reason: &str, offset: usize) -> Error {
        let error = Error::input(codes::INVALID_JSON, format!("this is not valid JSON: {reason}"));
        self.place(error.with_help("save the dump again, with nothing else mixed in"), offset)
    }

    fn truncated(&self) -> Error {
        let error =
            Error::input(codes::TRUNCATED_INPUT, "the JSON ends in mid-air: the dump is truncated");
        self.place(error.with_help("save it again, and let the command finish"), self.text.len())
    }

    fn place(&self, error: Error, offset: usize) -> Error {
        let (line, column) = self.position(offset);
        error.at(line, column)
    }

    fn position(&self, offset: usize) -> (usize, usize) {
        let before = &self.text.as_bytes()[..offset.min(self.text.len())];
        // Summed in byte-sized lots, which the compiler vectorizes.
        let in_lot = |lot: &[u8]| lot.iter().map(|byte| u8::from(*byte == b'\n')).sum::<u8>();
        match before.chunks(255).map(|lot| usize::from(in_lot(lot))).sum() {
            0 => (self.line, self.column + before.len()),
            lines => {
                (self.line + lines, before.iter().rev().take_while(|b| **b != b'\n').count() + 1)
            }
        }
    }
}
