//! YAML configuration files, read and checked so that every error names a field and a line.

pub(crate) mod document;
pub(crate) mod field;
