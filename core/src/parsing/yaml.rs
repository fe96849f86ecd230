//! A YAML event reader that bounds how deep a text nests and how far its aliases expand.
//!
//! A caller takes events with [`Reader::next`]. It reads each value between [`Reader::open`] and
//! [`Reader::close`], and resolves an alias with [`Reader::expand`]. Those three apply the limits.

use std::{borrow::Cow, ops::Range};

use granit_parser::{Options, Parser, ScalarStyle, ScanError, StrInput, StructureStyle};
use rustc_hash::FxHashMap;

use crate::Error;

/// One step through a text. The starts and ends of documents are left out.
pub(crate) struct Event<'a> {
    pub kind: EventKind<'a>,
    pub place: Place,
    /// The bytes that spell it, without its tag and anchor.
    pub range: Range<usize>,
    anchor: Option<AnchorId>,
}

pub(crate) enum EventKind<'a> {
    Scalar(Scalar<'a>),
    Alias(AnchorId),
    SequenceStart {
        is_flow: bool,
    },
    MappingStart {
        is_flow: bool,
    },
    /// The end of the innermost collection or, outside any, of the text.
    End,
}

#[derive(Debug)]
pub(crate) struct Scalar<'a> {
    pub text: Cow<'a, str>,
    pub style: Style,
    /// This is `str` for `!!str`, and empty for a tag outside the core schema.
    pub tag: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Style {
    Plain,
    SingleQuoted,
    DoubleQuoted,
    Block,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct AnchorId(usize);

/// A line and a column, both counted from 1.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Place {
    pub line: usize,
    pub column: usize,
}

/// Why a text is not YAML, and where.
#[derive(Debug)]
pub(crate) struct SyntaxError {
    pub place: Place,
    /// The same place, in bytes from the start of the text.
    pub offset: usize,
    cause: Box<ScanError>,
}

/// How much a text may ask of its reader.
#[derive(Clone, Copy)]
pub(crate) struct Limits {
    /// How many collections may enclose a value.
    pub max_depth: usize,
    /// The bound on what is `counted`, in the unit of the sizes given to [`Reader::open`].
    pub max_size: usize,
    pub counted: Counted,
}

/// Which values count towards [`Limits::max_size`].
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Counted {
    /// Those that aliases stand for.
    Aliases,
    /// Anchored values too, for a caller that keeps a deep copy of each.
    AliasesAndAnchors,
    /// Every value, with the aliases expanded.
    Everything,
}

/// The limit that a text has passed.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Exceeded {
    Depth,
    Size,
}

/// What a caller keeps of an anchored value, to be handed back for each alias of it.
pub(crate) trait Anchored: Clone {
    /// How many levels of nesting an alias of it adds.
    fn height(&self) -> usize {
        0
    }
}

/// A value that has been opened, and must be closed once its contents are read.
#[must_use]
pub(crate) struct OpenValue {
    anchor: Option<AnchorId>,
    size_before: usize,
}

pub(crate) struct Reader<'a, T> {
    text: &'a str,
    parser: Parser<'a, StrInput<'a>>,
    limits: Limits,
    /// Each anchored value that has been closed, with its size.
    anchors: FxHashMap<AnchorId, (T, usize)>,
    open_values: usize,
    /// The size of every value so far, with the aliases expanded.
    total_size: usize,
    /// The part of that size that is a copy of something else.
    copied_size: usize,
}

impl<'a, T: Anchored> Reader<'a, T> {
    pub fn new(text: &'a str, limits: Limits) -> Self {
        Self::with_options(text, limits, granit_parser::options! { emit_comments: false })
    }

    /// As in Go's parsers, a block scalar that ends the text gains no line break that is not there.
    pub fn like_go(text: &'a str, limits: Limits) -> Self {
        let options = granit_parser::options! {
            emit_comments: false,
            block_scalar_eof_without_line_feed: true,
        };
        Self::with_options(text, limits, options)
    }

    fn with_options(text: &'a str, limits: Limits, options: Options) -> Self {
        Self {
            text,
            parser: Parser::new_from_str_with_options(text, options),
            limits,
            anchors: FxHashMap::default(),
            open_values: 0,
            total_size: 0,
            copied_size: 0,
        }
    }

    /// The next event. Once the text has ended, that is always [`EventKind::End`].
    pub fn next(&mut self) -> Result<Event<'a>, SyntaxError> {
        while let Some(parsed) = self.parser.next_event() {
            let (event, span) = parsed.map_err(|cause| SyntaxError::new(self.text, cause))?;
            let anchor = event.anchor_id().map(AnchorId);
            if let Some(kind) = EventKind::of(event) {
                let place = Place { line: span.start.line(), column: span.start.col() + 1 };
                let range = span.byte_range().unwrap_or_default();
                return Ok(Event { kind, place, range, anchor });
            }
        }
        Ok(Event { kind: EventKind::End, place: Place::START, range: 0..0, anchor: None })
    }

    /// How many collections enclose the value that is being read.
    pub fn depth(&self) -> usize {
        self.open_values.saturating_sub(1)
    }

    /// Starts on the value that `event` begins. `size` is its own, without its contents.
    pub fn open(&mut self, event: &Event<'_>, size: usize) -> Result<OpenValue, Exceeded> {
        let value = OpenValue { anchor: event.anchor, size_before: self.total_size };
        self.open_values += 1;
        self.total_size = self.total_size.saturating_add(size);
        self.check_depth(0)?;
        self.check_size()?;
        Ok(value)
    }

    /// What the open alias stands for. `None` if no value with that anchor has been closed, as
    /// when a value contains itself.
    pub fn expand(&mut self, anchor: AnchorId) -> Result<Option<T>, Exceeded> {
        let Some((value, size)) = self.anchors.get(&anchor) else { return Ok(None) };
        self.total_size = self.total_size.saturating_add(*size);
        self.copied_size = self.copied_size.saturating_add(*size);
        self.check_depth(value.height())?;
        self.check_size()?;
        Ok(Some(value.clone()))
    }

    /// Ends a value. If it has an anchor, a copy of `read` is kept for its aliases.
    pub fn close(&mut self, value: OpenValue, read: &T) -> Result<(), Exceeded> {
        self.open_values -= 1;
        let Some(anchor) = value.anchor else { return Ok(()) };
        let size = self.total_size - value.size_before;
        if self.limits.counted == Counted::AliasesAndAnchors {
            self.copied_size = self.copied_size.saturating_add(size);
            self.check_size()?;
        }
        self.anchors.insert(anchor, (read.clone(), size));
        Ok(())
    }

    fn check_depth(&self, height: usize) -> Result<(), Exceeded> {
        if self.depth() + height > self.limits.max_depth { Err(Exceeded::Depth) } else { Ok(()) }
    }

    fn check_size(&self) -> Result<(), Exceeded> {
        let size = match self.limits.counted {
            Counted::Aliases | Counted::AliasesAndAnchors => self.copied_size,
            Counted::Everything => self.total_size,
        };
        if size > self.limits.max_size { Err(Exceeded::Size) } else { Ok(()) }
    }
}

impl Event<'_> {
    pub fn is_end(&self) -> bool {
        matches!(self.kind, EventKind::End)
    }

    /// The length of a scalar's text in bytes, and 0 for anything else.
    pub fn text_len(&self) -> usize {
        match &self.kind {
            EventKind::Scalar(scalar) => scalar.text.len(),
            _ => 0,
        }
    }

    /// A size that counts the value as one, and each 32 bytes of its text as one more.
    pub fn size_in_values(&self) -> usize {
        1 + self.text_len() / 32
    }
}

impl<'a> EventKind<'a> {
    /// `None` for an event that no caller needs.
    fn of(event: granit_parser::Event<'a>) -> Option<Self> {
        use granit_parser::Event as Parsed;
        Some(match event {
            Parsed::Scalar { value, style, tag, .. } => {
                let tag = tag.map(|tag| {
                    tag.suffix_in_namespace("tag:yaml.org,2002:").unwrap_or_default().into_owned()
                });
                Self::Scalar(Scalar { text: value, style: Style::of(style), tag })
            }
            Parsed::Alias { anchor_id, .. } => Self::Alias(AnchorId(anchor_id)),
            Parsed::SequenceStart { style, .. } => {
                Self::SequenceStart { is_flow: matches!(style, StructureStyle::Flow) }
            }
            Parsed::MappingStart { style, .. } => {
                Self::MappingStart { is_flow: matches!(style, StructureStyle::Flow) }
            }
            Parsed::SequenceEnd { .. } | Parsed::MappingEnd { .. } | Parsed::StreamEnd { .. } => {
                Self::End
            }
            _ => return None,
        })
    }
}

impl Style {
    fn of(style: ScalarStyle) -> Self {
        match style {
            ScalarStyle::Plain { .. } => Self::Plain,
            ScalarStyle::SingleQuoted { .. } => Self::SingleQuoted,
            ScalarStyle::DoubleQuoted { .. } => Self::DoubleQuoted,
            _ => Self::Block,
        }
    }
}

impl Place {
    pub const START: Self = Self { line: 1, column: 1 };

    /// Names this place in `error`.
    pub fn locate(self, error: Error) -> Error {
        error.at(self.line, self.column)
    }
}

impl SyntaxError {
    fn new(text: &str, cause: ScanError) -> Self {
        let marker = cause.marker();
        let count_bytes = || text.char_indices().nth(marker.index()).map(|(offset, _)| offset);
        Self {
            place: Place { line: marker.line(), column: marker.col() + 1 },
            offset: marker.byte_offset().or_else(count_bytes).unwrap_or(text.len()),
            cause: Box::new(cause),
        }
    }

    pub fn reason(&self) -> String {
        self.cause.info()
    }

    pub fn into_error(self, code: &'static str) -> Error {
        let error = Error::input(code, format!("this is not valid YAML: {}", self.reason()));
        self.place.locate(error).with_source(*self.cause)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[derive(Clone)]
    struct Height(usize);

    impl Anchored for Height {
        fn height(&self) -> usize {
            self.0
        }
    }

    fn walk(reader: &mut Reader<'_, Height>, event: &Event<'_>) -> Result<Height, Exceeded> {
        let value = reader.open(event, 1)?;
        let mut height = Height(0);
        match event.kind {
            EventKind::Alias(anchor) => height = reader.expand(anchor)?.unwrap(),
            EventKind::SequenceStart { .. } => loop {
                let item = reader.next().unwrap();
                if item.is_end() {
                    break;
                }
                height.0 = height.0.max(walk(reader, &item)?.0 + 1);
            },
            _ => {}
        }
        reader.close(value, &height)?;
        Ok(height)
    }

    fn exceeded(text: &str, limits: Limits) -> Option<Exceeded> {
        let mut reader = Reader::new(text, limits);
        let root = reader.next().unwrap();
        walk(&mut reader, &root).err()
    }

    #[test]
    fn depth_is_bounded_through_aliases_too() {
        let limits = Limits { max_depth: 2, max_size: 100, counted: Counted::Aliases };
        assert_eq!(exceeded("[&a [x], *a]", limits), None);
        assert_eq!(exceeded("[[[x]]]", limits), Some(Exceeded::Depth));
        assert_eq!(exceeded("[&a [x], [*a]]", limits), Some(Exceeded::Depth));
    }

    #[test]
    fn size_is_bounded_by_what_is_counted() {
        for (counted, size) in
            [(Counted::Aliases, 6), (Counted::AliasesAndAnchors, 9), (Counted::Everything, 12)]
        {
            let within = |max_size| {
                exceeded("[&a [x, y], *a, *a]", Limits { max_depth: 9, max_size, counted })
            };
            assert_eq!(within(size), None);
            assert_eq!(within(size - 1), Some(Exceeded::Size));
        }
    }

    #[test]
    fn a_syntax_error_is_placed_in_characters_and_in_bytes() {
        let limits = Limits { max_depth: 9, max_size: 9, counted: Counted::Aliases };
        let mut reader = Reader::<Height>::new("a: b\né: @", limits);
        let error = (0..9).find_map(|_| reader.next().err()).unwrap();
        assert_eq!((error.place, error.offset), (Place { line: 2, column: 4 }, 9));
    }
}
