//! YAML as a tree that remembers where each value is written.

use std::{ops::Range, rc::Rc};

use granit_parser::{Event, Parser, ScalarStyle, Span, StrInput, StructureStyle};
use rustc_hash::FxHashMap;

const MAX_DEPTH: usize = 128;
/// How much aliases may copy in one text, counting each value and each 32 bytes as one.
const MAX_ALIASED: usize = 1_000_000;

#[derive(Clone, Debug)]
pub(super) struct Node {
    /// Without its tag and anchor. For an alias, where the alias is.
    pub range: Range<usize>,
    pub value: Rc<Value>,
    pub is_alias: bool,
}

#[derive(Debug)]
pub(super) enum Value {
    Scalar(Scalar),
    List { is_flow: bool, items: Vec<Node> },
    Map { is_flow: bool, entries: Vec<(Node, Node)> },
}

#[derive(Debug)]
pub(super) struct Scalar {
    pub text: String,
    pub style: Style,
    /// `str` for `!!str`; empty for a tag outside the core schema.
    pub tag: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Style {
    Plain,
    Single,
    Double,
    Block,
}

#[derive(Clone, Debug)]
pub(super) struct SyntaxError {
    pub reason: String,
    pub offset: usize,
    pub is_limit: bool,
}

impl Node {
    pub fn scalar(&self) -> Option<&Scalar> {
        match &*self.value {
            Value::Scalar(scalar) => Some(scalar),
            _ => None,
        }
    }

    pub fn text(&self) -> Option<&str> {
        self.scalar().map(|scalar| scalar.text.as_str())
    }

    pub fn items(&self) -> &[Node] {
        match &*self.value {
            Value::List { items, .. } => items,
            _ => &[],
        }
    }

    pub fn entries(&self) -> &[(Node, Node)] {
        match &*self.value {
            Value::Map { entries, .. } => entries,
            _ => &[],
        }
    }

    pub fn is_flow(&self) -> bool {
        matches!(*self.value, Value::List { is_flow: true, .. } | Value::Map { is_flow: true, .. })
    }

    /// The last value under `key`.
    pub fn get(&self, key: &str) -> Option<&Node> {
        self.entries().iter().rfind(|(name, _)| name.text() == Some(key)).map(|(_, value)| value)
    }
}

/// Reads one document at a time.
pub(super) struct Reader<'a> {
    text: &'a str,
    parser: Parser<'a, StrInput<'a>>,
    /// Which items of a top-level list to hold on to: a dump's are too many for memory.
    keep: fn(&Node) -> bool,
    /// Each anchored value, with its weight and its height.
    anchors: FxHashMap<usize, (Rc<Value>, usize, usize)>,
    weight: usize,
    aliased: usize,
    deepest: usize,
}

impl<'a> Reader<'a> {
    pub fn new(text: &'a str, keep: fn(&Node) -> bool) -> Self {
        let options = granit_parser::options! { emit_comments: false, block_scalar_eof_without_line_feed: true };
        let parser = Parser::new_from_str_with_options(text, options);
        let (anchors, weight, aliased, deepest) = Default::default();
        Self { text, parser, keep, anchors, weight, aliased, deepest }
    }

    pub fn document(&mut self) -> Result<Option<Node>, SyntaxError> {
        while let Some((event, span)) = self.next()? {
            if event.is_node() {
                return self.node(event, span, 0).map(Some);
            }
        }
        Ok(None)
    }

    fn next(&mut self) -> Result<Option<(Event<'a>, Span)>, SyntaxError> {
        self.parser.next_event().transpose().map_err(|error| {
            let counted = || self.text.char_indices().nth(error.marker().index()).map(|(at, _)| at);
            let offset = error.marker().byte_offset().or_else(counted).unwrap_or(self.text.len());
            SyntaxError { reason: error.info().to_string(), offset, is_limit: false }
        })
    }

    fn node(&mut self, event: Event<'a>, span: Span, depth: usize) -> Result<Node, SyntaxError> {
        let mut range = span.byte_range().unwrap_or_default();
        let (anchor, weight_before) = (event.anchor_id(), self.weight);
        let deepest_before = std::mem::replace(&mut self.deepest, depth);
        self.weight += 1;
        self.check_limits(range.start)?;
        let is_alias = event.is_alias();
        let value = match event {
            Event::Alias { anchor_id, .. } => {
                let (value, weight, height) = self.anchors.get(&anchor_id).ok_or_else(|| {
                    let reason = "an anchor's value contains itself".into();
                    SyntaxError { reason, offset: range.start, is_limit: false }
                })?;
                self.weight += weight;
                self.aliased += weight;
                self.deepest += height;
                self.check_limits(range.start)?;
                value.clone()
            }
            Event::Scalar { value, style, tag, .. } => {
                self.weight += value.len() / 32;
                let style = match style {
                    ScalarStyle::Plain { .. } => Style::Plain,
                    ScalarStyle::SingleQuoted { .. } => Style::Single,
                    ScalarStyle::DoubleQuoted { .. } => Style::Double,
                    _ => Style::Block,
                };
                if style == Style::Block {
                    range.end = range.start + self.text[range.clone()].trim_ascii_end().len();
                }
                let is_omitted = style == Style::Plain && range.is_empty();
                let text = if is_omitted { String::new() } else { value.into_owned() };
                let tag = tag.map(|tag| {
                    tag.suffix_in_namespace("tag:yaml.org,2002:").unwrap_or_default().into_owned()
                });
                Rc::new(Value::Scalar(Scalar { text, style, tag }))
            }
            Event::SequenceStart { style, .. } => {
                let is_flow = matches!(style, StructureStyle::Flow);
                let items = self.children(&mut range, is_flow, depth, depth <= 1)?;
                Rc::new(Value::List { is_flow, items })
            }
            other => {
                let is_flow =
                    matches!(other, Event::MappingStart { style: StructureStyle::Flow, .. });
                let mut children = self.children(&mut range, is_flow, depth, false)?.into_iter();
                let entries = std::iter::from_fn(|| children.next().zip(children.next())).collect();
                Rc::new(Value::Map { is_flow, entries })
            }
        };
        if let Some(anchor) = anchor {
            let measures = (value.clone(), self.weight - weight_before, self.deepest - depth);
            self.anchors.insert(anchor, measures);
        }
        self.deepest = self.deepest.max(deepest_before);
        Ok(Node { range, value, is_alias })
    }

    /// Reads to the end of a collection, and stretches `range` over it.
    fn children(
        &mut self,
        range: &mut Range<usize>,
        is_flow: bool,
        depth: usize,
        is_filtered: bool,
    ) -> Result<Vec<Node>, SyntaxError> {
        let mut children = Vec::new();
        while let Some((event, span)) = self.next()? {
            if !event.is_node() {
                let end = span.byte_range().filter(|_| is_flow).unwrap_or_default().end;
                range.end = range.end.max(end);
                break;
            }
            let child = self.node(event, span, depth + 1)?;
            range.end = range.end.max(child.range.end);
            if !is_filtered || (self.keep)(&child) {
                children.push(child);
            }
        }
        Ok(children)
    }

    fn check_limits(&self, offset: usize) -> Result<(), SyntaxError> {
        let reason = match () {
            () if self.deepest > MAX_DEPTH => "it nests more than 128 levels deep",
            () if self.aliased > MAX_ALIASED => "its aliases expand too far",
            () => return Ok(()),
        };
        Err(SyntaxError { reason: reason.into(), offset, is_limit: true })
    }
}

/// Where the line that holds `offset` starts.
pub(super) fn line_start(text: &str, offset: usize) -> usize {
    text[..offset].rfind('\n').map_or(0, |at| at + 1)
}

/// Where the line after the one that holds `offset` starts.
pub(super) fn line_end(text: &str, offset: usize) -> usize {
    text[offset..].find('\n').map_or(text.len(), |at| offset + at + 1)
}

/// The line break that a text uses near `offset`.
pub(super) fn line_break(text: &str, offset: usize) -> &'static str {
    let near = &text[..line_end(text, offset)];
    if near.rfind('\n').is_some_and(|at| near[..at].ends_with('\r')) { "\r\n" } else { "\n" }
}
