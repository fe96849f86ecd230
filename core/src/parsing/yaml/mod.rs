//! The one bounded YAML reader, and a writer whose strings stay strings for kubectl.
//!
//! serde_yaml holds a whole document in memory and keeps no places, so dumps, and files that are
//! edited or whose errors need a line, are read with an event parser.

mod de;
mod node;
mod reader;
mod types;
mod write;

pub use self::write::to_yaml;
pub(crate) use self::{
    node::{Node, Place, Scalar, Style, Value},
    reader::{Cause, ReadError, Reader},
    types::Typed,
};
