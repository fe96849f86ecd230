//! A YAML configuration file, read so that every error about it has a line.

use rustc_hash::FxHashMap;
use serde::de::DeserializeOwned;

use super::field::{Checked, invalid_config, join};
use crate::{
    Error, Result, codes,
    parsing::{
        json::without_rust_types,
        mistakes::recognize,
        yaml::{Cause, Node, Place, ReadError, Reader},
    },
};

const MAX_BYTES: usize = 1 << 20;
const MAX_DEPTH: usize = 32;

pub(crate) struct Document<'a> {
    text: &'a str,
    root: Option<Node>,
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
        Self::parse(text).map_err(|error| recognize(text).unwrap_or(error))
    }

    fn parse(text: &'a str) -> Result<Self> {
        let mut reader = Reader::new(text);
        reader.max_depth = MAX_DEPTH;
        let mut document = Self { text, root: None, index: 0 };
        while let Some(node) = reader.document().map_err(|error| unreadable(text, error))? {
            if node.is_blank() {
                document.index += usize::from(document.is_empty());
            } else if document.is_empty() {
                check_keys(&node, &String::new)?;
                document.root = Some(node);
            } else {
                let error = invalid_config("a second YAML document starts here");
                return Err(node.place.locate(error).with_help("keep one document in the file"));
            }
        }
        Ok(document)
    }

    pub fn is_empty(&self) -> bool {
        self.root.is_none()
    }

    /// Whether `path` has nothing after its colon.
    pub fn is_blank(&self, path: &str) -> bool {
        self.find(path).1.is_some_and(Node::is_blank)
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
        check(value).map_err(|invalid| self.find(&invalid.path).0.locate(invalid.into()))
    }

    /// The error for a field that is unknown, missing or of the wrong type.
    fn shape_error(&self, cause: serde_yaml::Error) -> Error {
        let Place { line, column } = match cause.location() {
            Some(location) => Place { line: location.line(), column: location.column() },
            None => self.find("").0,
        };
        let message = cause.to_string().replace(&format!(" at line {line} column {column}"), "");
        let error =
            invalid_config(without_rust_types(&message)).at(line, column).with_source(cause);
        if self.root.as_ref().is_some_and(|root| has_blank_at(root, line)) {
            return error.with_help("give it a value, or remove the line");
        }
        error
    }

    /// Where `path` is written and its value, or else where the nearest thing that holds it is.
    fn find(&self, mut path: &str) -> (Place, Option<&Node>) {
        let Some(mut node) = self.root.as_ref() else { return (Place::START, None) };
        let mut place = node.place;
        while !path.is_empty() {
            let next = children(node).find_map(|(name, place, child)| {
                let rest = path.strip_prefix(&name)?;
                let is_whole = rest.is_empty() || rest.starts_with(['.', '[']);
                is_whole.then(|| (rest.trim_start_matches('.'), place, child))
            });
            let Some(next) = next else { return (place, None) };
            (path, place, node) = next;
        }
        (place, Some(node))
    }
}

/// Each value in a collection, with its step in a path and the place of its key or item. What an
/// alias stands for is written elsewhere, so it has none.
fn children(node: &Node) -> impl Iterator<Item = (String, Place, &Node)> {
    let items = node.items().iter().enumerate().map(|(at, it)| (format!("[{at}]"), it.place, it));
    let entries = node.entries().iter();
    let entries = entries.map(|(key, it)| (key.text().unwrap_or_default().into(), key.place, it));
    items.chain(entries).take_while(|_| !node.is_alias)
}

fn has_blank_at(node: &Node, line: usize) -> bool {
    children(node).any(|(_, at, it)| at.line == line && it.is_blank() || has_blank_at(it, line))
}

/// Refuses a key that is repeated, or is not text. A path is only made for an error.
fn check_keys(node: &Node, path: &dyn Fn() -> String) -> Result<()> {
    let mut places = FxHashMap::default();
    for (name, place, child) in children(node) {
        let path = || if node.items().is_empty() { join(&path(), &name) } else { path() + &name };
        if name.is_empty() {
            return Err(place.locate(invalid_config("a key here is not plain text")));
        }
        if let Some(earlier) = places.insert(name.clone(), place) {
            let message = format!("{}: this is already set on line {}", path(), earlier.line);
            return Err(place.locate(invalid_config(message)));
        }
        check_keys(child, &path)?;
    }
    Ok(())
}

fn unreadable(text: &str, mut error: ReadError) -> Error {
    // The parser blames a tab on the value before it.
    if matches!(&error.cause, Cause::Syntax(cause) if cause.info().contains("tab")) {
        let mut lines = text.lines().zip(1..).skip(error.place.line.saturating_sub(1));
        if let Some((_, line)) = lines.find(|(it, _)| it.trim_start_matches(' ').starts_with('\t'))
        {
            error.place = Place { line, column: 1 };
        }
    }
    error.into_error(codes::INVALID_YAML)
}
