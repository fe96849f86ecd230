//! Reads bytes as text and text as values, so that every error has a line and a column.

pub(crate) mod encoding;
pub(crate) mod json;
pub(crate) mod mistakes;
mod position;
pub(crate) mod scalar;
pub(crate) mod yaml;

pub(crate) use self::position::position;
