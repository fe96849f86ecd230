//! Builds trees from the parser's events, within limits on depth, size and aliases.

use std::ops::Range;

use granit_parser::{
    BorrowedInput, BufferedInput, Event, Options, Parser, ScalarStyle, ScanError, Span, StrInput,
    StructureStyle,
};
use rustc_hash::FxHashMap;

use super::{Node, Place, Scalar, Style, Value};
use crate::{Error, Result, codes};

/// The most values in memory at once, and the most that anchors and aliases may stand for.
const MAX_VALUES: usize = 1_000_000;

/// Is shown each item of a list that is a document, or that is under this key of one, and says
/// whether to keep it in the tree. A dump's items are too many for memory.
type Keep<'k> = dyn FnMut(Option<&str>, &Node) -> Result<bool> + 'k;

pub(crate) struct Reader<'a, I: BorrowedInput<'a> = StrInput<'a>> {
    /// Empty for a stream, whose nodes have places but no ranges.
    text: &'a str,
    parser: Parser<'a, I>,
    /// How many collections may enclose a value.
    pub max_depth: usize,
    anchors: FxHashMap<usize, (Node, Extent)>,
    held_values: usize,
    repeated_size: usize,
}

/// How large a value is with its aliases expanded.
#[derive(Clone, Copy)]
struct Extent {
    /// One for each value, and one for each 32 bytes of text.
    size: usize,
    height: usize,
}

/// Why a text has no tree, and where.
#[derive(Debug)]
pub(crate) struct ReadError {
    pub cause: Cause,
    pub place: Place,
    /// The same place, in bytes from the start of the text.
    pub offset: usize,
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum Cause {
    #[error("{}", .0.info())]
    Syntax(Box<ScanError>),
    #[error("an anchor's value contains itself")]
    Cycle,
    #[error("{0}")]
    Limit(String),
    #[error("{}", .0.message())]
    Refused(Error),
}

impl<'a> Reader<'a> {
    pub fn new(text: &'a str) -> Self {
        Self::with(text, Parser::new_from_str_with_options(text, options()))
    }
}

impl<C: Iterator<Item = char>> Reader<'static, BufferedInput<C>> {
    pub fn of_stream(characters: C) -> Self {
        Self::with("", Parser::new_from_iter_with_options(characters, options()))
    }
}

fn options() -> Options {
    // As in Go's parsers, a block scalar that ends the text gains no line break that is not there.
    granit_parser::options! {
        emit_comments: false,
        block_scalar_eof_without_line_feed: true,
    }
}

impl<'a, I: BorrowedInput<'a>> Reader<'a, I> {
    fn with(text: &'a str, parser: Parser<'a, I>) -> Self {
        let anchors = FxHashMap::default();
        Self { text, parser, max_depth: 128, anchors, held_values: 0, repeated_size: 0 }
    }

    /// The next document, if there is one.
    pub fn document(&mut self) -> Result<Option<Node>, ReadError> {
        self.filtered(&mut |_, _| Ok(true))
    }

    /// The same, with only the items that are to be kept.
    pub fn filtered(&mut self, keep: &mut Keep<'_>) -> Result<Option<Node>, ReadError> {
        self.held_values = 0;
        Ok(self.node(0, None, keep)?.ok().map(|(node, _)| node))
    }

    /// The next value or, if its collection or the text ends first, the byte at which that ends.
    fn node(
        &mut self,
        depth: usize,
        key: Option<&str>,
        keep: &mut Keep<'_>,
    ) -> Result<Result<(Node, Extent), usize>, ReadError> {
        let Some((event, span)) = self.next()? else { return Ok(Err(0)) };
        let (anchor, is_alias) = (event.anchor_id(), matches!(event, Event::Alias { .. }));
        let place = Place { line: span.start.line(), column: span.start.col() + 1 };
        let mut range = span.byte_range().unwrap_or_default();
        let offset = range.start;
        let refuse = |cause| Err(ReadError { cause, place, offset });
        let max_depth = self.max_depth;
        let too_deep = || Cause::Limit(format!("it nests more than {max_depth} levels deep"));
        let mut extent = Extent { size: 1, height: 0 };
        let value = match event {
            Event::SequenceEnd { .. } | Event::MappingEnd { .. } => return Ok(Err(range.end)),
            _ if depth > max_depth => return refuse(too_deep()),
            _ if self.held_values + depth > MAX_VALUES => {
                return refuse(Cause::Limit("one object holds over a million values".into()));
            }
            Event::Alias { anchor_id, .. } => match self.anchors.get(&anchor_id) {
                None => return refuse(Cause::Cycle),
                Some((_, its)) if depth + its.height > max_depth => return refuse(too_deep()),
                Some((node, its)) => {
                    extent = *its;
                    node.value.clone()
                }
            },
            Event::Scalar { value, style, tag, .. } => {
                let style = match style {
                    ScalarStyle::Plain { .. } => Style::Plain,
                    ScalarStyle::SingleQuoted { .. } => Style::SingleQuoted,
                    ScalarStyle::DoubleQuoted { .. } => Style::DoubleQuoted,
                    _ => Style::Block,
                };
                if let Some(written) =
                    self.text.get(range.clone()).filter(|_| style == Style::Block)
                {
                    range.end = offset + written.trim_ascii_end().len();
                }
                let text = if style == Style::Plain && span.is_empty() { "" } else { &value };
                let core = "tag:yaml.org,2002:";
                let tag = tag.map(|it| it.suffix_in_namespace(core).unwrap_or_default().into());
                extent.size += text.len() / 32;
                Value::Scalar(Scalar { text: text.into(), style, tag })
            }
            Event::SequenceStart { style, .. } | Event::MappingStart { style, .. } => {
                let is_flow = matches!(style, StructureStyle::Flow);
                let is_map = matches!(event, Event::MappingStart { .. });
                let mut open = Open { range: &mut range, extent: &mut extent, depth, is_flow };
                if is_map { self.map(&mut open, keep)? } else { self.list(&mut open, key, keep)? }
            }
            _ => return Ok(Err(range.end)),
        };
        if is_alias || anchor.is_some() {
            self.repeated_size += extent.size;
            if self.repeated_size > MAX_VALUES {
                return refuse(Cause::Limit("its anchors and aliases expand too far".into()));
            }
        }
        let node = Node { range, place, value, is_alias };
        self.anchors.extend(anchor.filter(|_| !is_alias).map(|id| (id, (node.clone(), extent))));
        Ok(Ok((node, extent)))
    }

    fn list(
        &mut self,
        open: &mut Open<'_>,
        key: Option<&str>,
        keep: &mut Keep<'_>,
    ) -> Result<Value, ReadError> {
        let is_listing = open.depth == 0 || open.depth == 1 && key.is_some();
        let (mut items, mut held_before) = (Vec::new(), self.held_values);
        while let Some(item) = open.add(self.node(open.depth + 1, None, keep)?) {
            let (place, offset) = (item.place, item.range.start);
            let refused = |error| ReadError { cause: Cause::Refused(error), place, offset };
            if !is_listing || keep(key, &item).map_err(refused)? {
                items.push(item);
                held_before = self.held_values + 1;
            }
            self.held_values = held_before;
        }
        Ok(Value::List { is_flow: open.is_flow, items: items.into() })
    }

    fn map(&mut self, open: &mut Open<'_>, keep: &mut Keep<'_>) -> Result<Value, ReadError> {
        let mut entries = Vec::new();
        while let Some(key) = open.add(self.node(open.depth + 1, None, keep)?)
            && let Some(value) = open.add(self.node(open.depth + 1, key.text(), keep)?)
        {
            entries.push((key, value));
            self.held_values += 1;
        }
        Ok(Value::Map { is_flow: open.is_flow, entries: entries.into() })
    }

    /// The next event, other than the starts and ends of documents.
    fn next(&mut self) -> Result<Option<(Event<'a>, Span)>, ReadError> {
        use Event::{DocumentEnd, DocumentStart, StreamStart};
        loop {
            match self.parser.next_event().transpose() {
                Ok(Some((StreamStart { .. } | DocumentStart { .. } | DocumentEnd { .. }, _))) => {}
                Ok(event) => return Ok(event),
                Err(cause) => {
                    let at = cause.marker();
                    let counted = || Some(self.text.char_indices().nth(at.index())?.0);
                    return Err(ReadError {
                        place: Place { line: at.line(), column: at.col() + 1 },
                        offset: at.byte_offset().or_else(counted).unwrap_or(self.text.len()),
                        cause: Cause::Syntax(cause.into()),
                    });
                }
            }
        }
    }
}

/// A collection that is being read.
struct Open<'o> {
    range: &'o mut Range<usize>,
    extent: &'o mut Extent,
    depth: usize,
    is_flow: bool,
}

impl Open<'_> {
    /// Grows by the next child, if there is one.
    fn add(&mut self, next: Result<(Node, Extent), usize>) -> Option<Node> {
        // Only a flow collection takes in its end, which is a bracket.
        let end = next.as_ref().map_or_else(|end| *end, |(child, _)| child.range.end);
        if next.is_ok() || self.is_flow {
            self.range.end = self.range.end.max(end);
        }
        let (child, extent) = next.ok()?;
        self.extent.size += extent.size;
        self.extent.height = self.extent.height.max(extent.height + 1);
        Some(child)
    }
}

impl ReadError {
    /// `code` is that of a syntax error.
    pub fn into_error(self, code: &'static str) -> Error {
        let error = match self.cause {
            Cause::Refused(error) if error.position().is_some() => return error,
            Cause::Refused(error) => error,
            Cause::Syntax(cause) => {
                let message = format!("this is not valid YAML: {}", cause.info());
                Error::input(code, message).with_source(*cause)
            }
            limit => Error::input(codes::INPUT_TOO_LARGE, format!("this YAML is refused: {limit}")),
        };
        self.place.locate(error)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn error(text: &str) -> Option<ReadError> {
        Reader { max_depth: 2, ..Reader::new(text) }.document().err()
    }

    #[test]
    fn depth_is_bounded_through_aliases_too() {
        assert!(error("[&a [x], *a]").is_none());
        for text in ["[[[x]]]", "[&a [x], [*a]]"] {
            assert!(matches!(error(text).unwrap().cause, Cause::Limit(_)), "{text}");
        }
    }

    #[test]
    fn an_alias_counts_by_the_length_of_its_text() {
        let text = |aliases| format!("[&a {}{}]", "x".repeat(32_000), ", *a".repeat(aliases));
        assert!(error(&text(900)).is_none() && error(&text(1000)).is_some());
    }

    #[test]
    fn a_syntax_error_is_placed_in_characters_and_in_bytes() {
        let error = error("a: b\né: @").unwrap();
        assert_eq!((error.place, error.offset), (Place { line: 2, column: 4 }, 9));
    }
}
