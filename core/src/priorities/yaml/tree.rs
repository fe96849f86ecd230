//! YAML as a tree that remembers where each value is written.

use std::{ops::Range, rc::Rc};

use crate::parsing::yaml::{
    Anchored, Counted, Event, EventKind, Exceeded, Limits, Reader, Scalar, Style, SyntaxError,
};

const LIMITS: Limits = Limits { max_depth: 128, max_size: 1_000_000, counted: Counted::Aliases };

#[derive(Clone, Debug)]
pub(crate) struct Node {
    /// Without its tag and anchor. For an alias, where the alias is.
    pub range: Range<usize>,
    pub value: Rc<Value>,
    pub is_alias: bool,
    /// How many levels of values are below it, with the aliases expanded.
    height: usize,
}

#[derive(Debug)]
pub(crate) enum Value {
    Scalar(Scalar<'static>),
    List { is_flow: bool, items: Vec<Node> },
    Map { is_flow: bool, entries: Vec<(Node, Node)> },
}

/// Why a text has no tree: it is not YAML, or it passes a limit.
#[derive(Clone, Debug)]
pub(crate) struct ReadError {
    pub reason: String,
    pub offset: usize,
    pub is_limit: bool,
}

impl Node {
    pub fn scalar(&self) -> Option<&Scalar<'static>> {
        match &*self.value {
            Value::Scalar(scalar) => Some(scalar),
            _ => None,
        }
    }

    pub fn text(&self) -> Option<&str> {
        self.scalar().map(|scalar| &*scalar.text)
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

impl Anchored for Node {
    fn height(&self) -> usize {
        self.height
    }
}

/// Reads one document at a time.
pub(crate) struct TreeReader<'a> {
    text: &'a str,
    yaml: Reader<'a, Node>,
    /// Which items of a top-level list to hold on to: a dump's are too many for memory.
    keep: fn(&Node) -> bool,
}

/// What stands between the start and the end of a collection.
struct Contents {
    children: Vec<Node>,
    /// The bytes of the whole collection.
    range: Range<usize>,
    height: usize,
}

impl<'a> TreeReader<'a> {
    pub fn new(text: &'a str, keep: fn(&Node) -> bool) -> Self {
        Self { text, yaml: Reader::like_go(text, LIMITS), keep }
    }

    pub fn document(&mut self) -> Result<Option<Node>, ReadError> {
        let event = self.yaml.next()?;
        self.node(event)
    }

    /// The value that starts with `event`. `None` if that is an end.
    fn node(&mut self, event: Event<'a>) -> Result<Option<Node>, ReadError> {
        if event.is_end() {
            return Ok(None);
        }
        let offset = event.range.start;
        let too_large = |limit| ReadError::exceeded(limit, offset);
        let open = self.yaml.open(&event, event.size_in_values()).map_err(too_large)?;
        let node = match event.kind {
            EventKind::Alias(anchor) => {
                let Some(anchored) = self.yaml.expand(anchor).map_err(too_large)? else {
                    let reason = "an anchor's value contains itself".into();
                    return Err(ReadError { reason, offset, is_limit: false });
                };
                Node { range: event.range, is_alias: true, ..anchored }
            }
            EventKind::Scalar(scalar) => self.scalar(scalar, event.range),
            EventKind::SequenceStart { is_flow } => self.list(event.range, is_flow)?,
            EventKind::MappingStart { is_flow } => self.map(event.range, is_flow)?,
            EventKind::End => return Ok(None),
        };
        self.yaml.close(open, &node).map_err(too_large)?;
        Ok(Some(node))
    }

    fn scalar(&self, scalar: Scalar<'a>, mut range: Range<usize>) -> Node {
        if scalar.style == Style::Block {
            range.end = range.start + self.text[range.clone()].trim_ascii_end().len();
        }
        let is_omitted = scalar.style == Style::Plain && range.is_empty();
        let text = if is_omitted { String::new() } else { scalar.text.into_owned() };
        let scalar = Scalar { text: text.into(), style: scalar.style, tag: scalar.tag };
        Node { range, value: Rc::new(Value::Scalar(scalar)), is_alias: false, height: 0 }
    }

    fn list(&mut self, start: Range<usize>, is_flow: bool) -> Result<Node, ReadError> {
        let is_top_level = self.yaml.depth() <= 1;
        let keep = if is_top_level { self.keep } else { |_: &Node| true };
        let Contents { children, range, height } = self.contents(start, is_flow, keep)?;
        let value = Rc::new(Value::List { is_flow, items: children });
        Ok(Node { range, value, is_alias: false, height })
    }

    fn map(&mut self, start: Range<usize>, is_flow: bool) -> Result<Node, ReadError> {
        let Contents { children, range, height } = self.contents(start, is_flow, |_| true)?;
        let mut children = children.into_iter();
        let mut entries = Vec::new();
        while let Some(key) = children.next()
            && let Some(value) = children.next()
        {
            entries.push((key, value));
        }
        let value = Rc::new(Value::Map { is_flow, entries });
        Ok(Node { range, value, is_alias: false, height })
    }

    /// Reads to the end of the collection that opens at `start`.
    fn contents(
        &mut self,
        start: Range<usize>,
        is_flow: bool,
        keep: fn(&Node) -> bool,
    ) -> Result<Contents, ReadError> {
        let mut contents = Contents { children: Vec::new(), range: start, height: 0 };
        loop {
            let event = self.yaml.next()?;
            let event_end = event.range.end;
            let Some(child) = self.node(event)? else {
                // A flow collection takes in its closing bracket.
                if is_flow {
                    contents.range.end = contents.range.end.max(event_end);
                }
                return Ok(contents);
            };
            contents.range.end = contents.range.end.max(child.range.end);
            contents.height = contents.height.max(child.height + 1);
            if keep(&child) {
                contents.children.push(child);
            }
        }
    }
}

impl ReadError {
    fn exceeded(limit: Exceeded, offset: usize) -> Self {
        let reason = match limit {
            Exceeded::Depth => "it nests more than 128 levels deep",
            Exceeded::Size => "its aliases expand too far",
        };
        Self { reason: reason.into(), offset, is_limit: true }
    }
}

impl From<SyntaxError> for ReadError {
    fn from(error: SyntaxError) -> Self {
        Self { reason: error.reason(), offset: error.offset, is_limit: false }
    }
}
