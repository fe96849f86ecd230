//! A YAML configuration file, read so that every error about it has a line.

use rustc_hash::FxHashMap;
use serde::de::DeserializeOwned;

use super::field::{Checked, invalid_config, join};
use crate::{
    Error, Result, codes,
    parsing::{
        json::without_rust_types,
        mistakes::recognize,
        yaml::{Anchored, Counted, Event, EventKind, Limits, Place, Reader, Style},
    },
};

const MAX_BYTES: usize = 1 << 20;
/// A size here is the bytes of a value's path and text, with [`BYTES_PER_VALUE`] on top.
const LIMITS: Limits = Limits { max_depth: 32, max_size: 16 << 20, counted: Counted::Everything };
const BYTES_PER_VALUE: usize = 16;

pub(crate) struct Document<'a> {
    text: &'a str,
    /// The line and column of each key and list item, by path. The root's path is empty.
    places: FxHashMap<String, Place>,
    /// The paths that have nothing after their colon.
    blanks: Vec<String>,
    /// How many empty documents come first.
    index: usize,
}

impl<'a> Document<'a> {
    /// Checks the syntax and the limits, so that serde_yaml only sees a text that is within them.
    pub fn read(text: &'a str) -> Result<Self> {
        let text = text.trim_start_matches('\u{feff}');
        if text.len() > MAX_BYTES {
            return Err(Error::input(
                codes::INPUT_TOO_LARGE,
                "a configuration may hold 1 MiB at most",
            ));
        }
        let mut indexer = Indexer {
            yaml: Reader::new(text, LIMITS),
            document: Self { text, places: FxHashMap::default(), blanks: Vec::new(), index: 0 },
        };
        indexer.stream().map_err(|error| recognize(text).unwrap_or(error))?;
        Ok(indexer.document)
    }

    pub fn is_empty(&self) -> bool {
        self.places.is_empty()
    }

    pub fn is_blank(&self, path: &str) -> bool {
        self.blanks.iter().any(|blank| blank == path)
    }

    /// Deserializes the document and hands it to `check`.
    pub fn check<T: DeserializeOwned, U>(&self, check: impl FnOnce(T) -> Checked<U>) -> Result<U> {
        let document = serde_yaml::Deserializer::from_str(self.text).nth(self.index);
        let document = match document {
            Some(document) if !self.is_empty() => document,
            _ => {
                return Err(Error::input(codes::EMPTY_INPUT, "the configuration is empty").at(1, 1));
            }
        };
        let value = T::deserialize(document).map_err(|cause| self.shape_error(cause))?;
        check(value).map_err(|invalid| self.place(&invalid.path).locate(invalid.into()))
    }

    /// The error for a field that is unknown, missing or of the wrong type.
    fn shape_error(&self, cause: serde_yaml::Error) -> Error {
        let Place { line, column } = match cause.location() {
            Some(location) => Place { line: location.line(), column: location.column() },
            None => self.place(""),
        };
        let message = cause.to_string().replace(&format!(" at line {line} column {column}"), "");
        let error =
            invalid_config(without_rust_types(&message)).at(line, column).with_source(cause);
        if self.is_blank_at(line) {
            return error.with_help("give it a value, or remove the line");
        }
        error
    }

    fn is_blank_at(&self, line: usize) -> bool {
        self.blanks.iter().any(|path| self.place(path).line == line)
    }

    /// Where `path` is written, or else the nearest thing that holds it.
    fn place(&self, mut path: &str) -> Place {
        loop {
            match self.places.get(path) {
                Some(place) => return *place,
                None if path.is_empty() => return Place::START,
                None => path = path.rsplit_once(['.', '[']).map_or("", |(parent, _)| parent),
            }
        }
    }
}

/// Goes through the text once, to note where each path is written.
struct Indexer<'a> {
    yaml: Reader<'a, ()>,
    document: Document<'a>,
}

/// serde_yaml resolves the aliases later, so only an anchor's size matters here.
impl Anchored for () {}

impl<'a> Indexer<'a> {
    fn next(&mut self) -> Result<Event<'a>> {
        self.yaml.next().map_err(|mut error| {
            // The parser blames a tab on the value before it.
            if error.reason().contains("tab")
                && let Some(line) = line_indented_by_tab(self.document.text, error.place.line)
            {
                error.place = Place { line, column: 1 };
            }
            error.into_error(codes::INVALID_YAML)
        })
    }

    fn stream(&mut self) -> Result<()> {
        loop {
            let event = self.next()?;
            if event.is_end() {
                return Ok(());
            } else if is_blank(&event) {
                self.document.index += usize::from(self.document.is_empty());
            } else if self.document.is_empty() {
                self.value(String::new(), event.place, &event)?;
            } else {
                let error = invalid_config("a second YAML document starts here");
                return Err(event.place.locate(error).with_help("keep one document in the file"));
            }
        }
    }

    /// Notes the value that starts with `event`, whose key or item is at `place`.
    fn value(&mut self, path: String, place: Place, event: &Event<'a>) -> Result<()> {
        let size = BYTES_PER_VALUE + path.len() + event.text_len();
        let open = self.yaml.open(event, size).map_err(|_| too_large(place))?;
        if let EventKind::Alias(anchor) = event.kind {
            // A value that contains itself would expand without end.
            let Ok(Some(())) = self.yaml.expand(anchor) else { return Err(too_large(place)) };
        }
        if let Some(earlier) = self.document.places.insert(path.clone(), place) {
            let message = format!("{path}: this is already set on line {}", earlier.line);
            return Err(place.locate(invalid_config(message)));
        }
        match event.kind {
            EventKind::SequenceStart { .. } => self.sequence(&path)?,
            EventKind::MappingStart { .. } => self.mapping(&path)?,
            _ if is_blank(event) => self.document.blanks.push(path),
            _ => {}
        }
        self.yaml.close(open, &()).map_err(|_| too_large(place))
    }

    fn sequence(&mut self, path: &str) -> Result<()> {
        for index in 0.. {
            let item = self.next()?;
            if item.is_end() {
                break;
            }
            self.value(format!("{path}[{index}]"), item.place, &item)?;
        }
        Ok(())
    }

    fn mapping(&mut self, path: &str) -> Result<()> {
        loop {
            let key = self.next()?;
            match key.kind {
                EventKind::End => return Ok(()),
                EventKind::Scalar(name) if !name.text.is_empty() => {
                    let value = self.next()?;
                    self.value(join(path, &name.text), key.place, &value)?;
                }
                _ => return Err(key.place.locate(invalid_config("a key here is not plain text"))),
            }
        }
    }
}

fn is_blank(event: &Event<'_>) -> bool {
    let EventKind::Scalar(scalar) = &event.kind else { return false };
    scalar.style == Style::Plain && matches!(&*scalar.text, "" | "~")
}

/// The number of the first line, from `first` on, that has a tab in its indentation.
fn line_indented_by_tab(text: &str, first: usize) -> Option<usize> {
    let mut lines = text.lines().zip(1..).skip(first.saturating_sub(1));
    let (_, number) = lines.find(|(line, _)| line.trim_start_matches(' ').starts_with('\t'))?;
    Some(number)
}

fn too_large(place: Place) -> Error {
    let message = "this nests more than 32 levels deep, or expands to more than 16 MiB";
    place.locate(Error::input(codes::INPUT_TOO_LARGE, message))
}
