//! A YAML configuration file, read so that every complaint about it has a line.

use granit_parser::{Event, Parser, ScalarStyle, Span, StrInput};
use rustc_hash::FxHashMap;
use serde::de::DeserializeOwned;

use super::field::{Checked, invalid_config, join};
use crate::{Error, Result, codes, parsing::mistakes::recognize};

const MAX_BYTES: usize = 1 << 20;
const MAX_DEPTH: usize = 32;
/// How many bytes of paths and values a file may come to once its aliases are expanded.
const MAX_EXPANDED: usize = 16 << 20;

pub(crate) struct Document<'a> {
    text: &'a str,
    /// The line and column of each key and list item, by path. The root's path is empty.
    places: FxHashMap<String, (usize, usize)>,
    /// The paths that have nothing after their colon.
    blanks: Vec<String>,
    /// How many empty documents come first.
    index: usize,
}

impl<'a> Document<'a> {
    /// Checks the syntax and the limits, before serde_yaml is let near the text.
    pub fn read(text: &'a str) -> Result<Self> {
        let text = text.trim_start_matches('\u{feff}');
        if text.len() > MAX_BYTES {
            return Err(Error::input(
                codes::INPUT_TOO_LARGE,
                "a configuration may hold 1 MiB at most",
            ));
        }
        let options = granit_parser::options! { emit_comments: false };
        let mut outline = Outline {
            parser: Parser::new_from_str_with_options(text, options),
            document: Self { text, places: FxHashMap::default(), blanks: Vec::new(), index: 0 },
            anchors: FxHashMap::default(),
            expanded: 0,
        };
        outline.stream().map_err(|error| recognize(text).unwrap_or(error))?;
        Ok(outline.document)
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
        let document = document.filter(|_| !self.is_empty()).ok_or_else(|| {
            Error::input(codes::EMPTY_INPUT, "the configuration is empty").at(1, 1)
        })?;
        let value = T::deserialize(document).map_err(|error| self.refusal(&error))?;
        check(value).map_err(|invalid| {
            let (line, column) = self.place(&invalid.path);
            Error::from(invalid).at(line, column)
        })
    }

    fn refusal(&self, error: &serde_yaml::Error) -> Error {
        let (line, column) = error.location().map_or(self.place(""), |at| (at.line(), at.column()));
        let message = error.to_string().replace(&format!(" at line {line} column {column}"), "");
        let error = self.is_blank_at(line).then_some("give it a value, or remove the line");
        error.into_iter().fold(invalid_config(message).at(line, column), Error::with_help)
    }

    fn is_blank_at(&self, line: usize) -> bool {
        self.blanks.iter().any(|path| self.place(path).0 == line)
    }

    /// Where `path` is written, or else the nearest thing that holds it.
    fn place(&self, mut path: &str) -> (usize, usize) {
        loop {
            match self.places.get(path) {
                Some(place) => return *place,
                None if path.is_empty() => return (1, 1),
                None => path = path.rsplit_once(['.', '[']).map_or("", |(parent, _)| parent),
            }
        }
    }
}

struct Outline<'a> {
    parser: Parser<'a, StrInput<'a>>,
    document: Document<'a>,
    /// What each anchor expands to.
    anchors: FxHashMap<usize, usize>,
    expanded: usize,
}

impl<'a> Outline<'a> {
    fn next(&mut self) -> Result<(Event<'a>, Span)> {
        let next = self.parser.next_event().ok_or_else(|| invalid_config("it ends too soon"))?;
        next.map_err(|error| {
            let (line, column) = (error.marker().line(), error.marker().col() + 1);
            // The parser blames a tab on the value before it.
            let mut later = self.document.text.lines().zip(1..).skip(line.saturating_sub(1));
            let tabbed = later.find(|(text, _)| text.trim_start_matches(' ').starts_with('\t'));
            let tabbed = tabbed.filter(|_| error.info().contains("tab"));
            let (line, column) = tabbed.map_or((line, column), |(_, line)| (line, 1));
            Error::input(codes::INVALID_YAML, format!("this is not valid YAML: {}", error.info()))
                .at(line, column)
        })
    }

    fn stream(&mut self) -> Result<()> {
        loop {
            match self.next()? {
                (Event::StreamEnd { .. }, _) => return Ok(()),
                (event, _) if is_blank(&event) => {
                    self.document.index += usize::from(self.document.is_empty());
                }
                (event, span) if event.is_node() && !self.document.is_empty() => {
                    let error = invalid_config("a second YAML document starts here");
                    return Err(at(error.with_help("keep one document in the file"), span));
                }
                (event, span) if event.is_node() => self.node(String::new(), span, event, 0)?,
                _ => {}
            }
        }
    }

    /// Notes the value that starts with `event`, whose key or item starts at `span`.
    fn node(&mut self, path: String, span: Span, event: Event<'a>, depth: usize) -> Result<()> {
        let (anchor, before) = (event.anchor_id(), self.expanded);
        self.expanded += 16 + path.len();
        self.expanded += match &event {
            Event::Scalar { value, .. } => value.len(),
            Event::Alias { anchor_id, .. } => *self.anchors.get(anchor_id).unwrap_or(&MAX_EXPANDED),
            _ => 0,
        };
        if depth > MAX_DEPTH || self.expanded > MAX_EXPANDED {
            let message = "this nests more than 32 levels deep, or expands to more than 16 MiB";
            return Err(at(Error::input(codes::INPUT_TOO_LARGE, message), span));
        }
        let place = (span.start.line(), span.start.col() + 1);
        if let Some((line, _)) = self.document.places.insert(path.clone(), place) {
            return Err(at(
                invalid_config(format!("{path}: this is already set on line {line}")),
                span,
            ));
        }
        match event {
            Event::SequenceStart { .. } => self.sequence(&path, depth)?,
            Event::MappingStart { .. } => self.mapping(&path, depth)?,
            event if is_blank(&event) => self.document.blanks.push(path),
            _ => {}
        }
        self.anchors.extend(anchor.map(|anchor| (anchor, self.expanded - before)));
        Ok(())
    }

    fn sequence(&mut self, path: &str, depth: usize) -> Result<()> {
        for index in 0.. {
            match self.next()? {
                (Event::SequenceEnd { .. }, _) => break,
                (event, span) => self.node(format!("{path}[{index}]"), span, event, depth + 1)?,
            }
        }
        Ok(())
    }

    fn mapping(&mut self, path: &str, depth: usize) -> Result<()> {
        loop {
            match self.next()? {
                (Event::MappingEnd { .. }, _) => return Ok(()),
                (Event::Scalar { value: key, .. }, span) if !key.is_empty() => {
                    let (event, _) = self.next()?;
                    self.node(join(path, &key), span, event, depth + 1)?;
                }
                (_, span) => return Err(at(invalid_config("a key here is not plain text"), span)),
            }
        }
    }
}

fn is_blank(event: &Event<'_>) -> bool {
    matches!(
        event,
        Event::Scalar { value, style: ScalarStyle::Plain { .. }, .. } if matches!(&**value, "" | "~")
    )
}

fn at(error: Error, span: Span) -> Error {
    error.at(span.start.line(), span.start.col() + 1)
}
