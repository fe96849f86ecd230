//! YAML as a tree that remembers where each value is written.

use std::{ops::Range, rc::Rc};

use compact_str::CompactString as Str;

use crate::Error;

#[derive(Clone, Debug)]
pub(crate) struct Node {
    /// The bytes that spell it, without its tag and anchor. For an alias, where the alias is.
    pub range: Range<usize>,
    pub place: Place,
    pub value: Value,
    pub is_alias: bool,
}

#[derive(Clone, Debug)]
pub(crate) enum Value {
    Scalar(Scalar),
    List { is_flow: bool, items: Rc<[Node]> },
    Map { is_flow: bool, entries: Rc<[(Node, Node)]> },
}

#[derive(Clone, Debug)]
pub(crate) struct Scalar {
    /// Empty if nothing is written.
    pub text: Str,
    pub style: Style,
    /// This is `str` for `!!str`, and empty for a tag outside the core schema.
    pub tag: Option<Box<str>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Style {
    Plain,
    SingleQuoted,
    DoubleQuoted,
    Block,
}

/// A line and a column, both counted from 1.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Place {
    pub line: usize,
    pub column: usize,
}

impl Place {
    pub const START: Self = Self { line: 1, column: 1 };

    /// Names this place in `error`.
    pub fn locate(self, error: Error) -> Error {
        error.at(self.line, self.column)
    }
}

impl Node {
    pub fn scalar(&self) -> Option<&Scalar> {
        if let Value::Scalar(scalar) = &self.value { Some(scalar) } else { None }
    }

    pub fn text(&self) -> Option<&str> {
        self.scalar().map(|scalar| &*scalar.text)
    }

    pub fn items(&self) -> &[Node] {
        if let Value::List { items, .. } = &self.value { items } else { &[] }
    }

    pub fn entries(&self) -> &[(Node, Node)] {
        if let Value::Map { entries, .. } = &self.value { entries } else { &[] }
    }

    pub fn is_flow(&self) -> bool {
        matches!(self.value, Value::List { is_flow: true, .. } | Value::Map { is_flow: true, .. })
    }

    /// Whether nothing but perhaps a `~` is written for it.
    pub fn is_blank(&self) -> bool {
        self.scalar().is_some_and(|it| it.style == Style::Plain && matches!(&*it.text, "" | "~"))
    }

    /// The last value under `key`.
    pub fn get(&self, key: &str) -> Option<&Node> {
        self.entries().iter().rfind(|(name, _)| name.text() == Some(key)).map(|(_, value)| value)
    }
}
