//! From bytes to text to values, with a place for every complaint.

pub(crate) mod encoding;
pub(crate) mod json;
pub(crate) mod mistakes;
mod position;
pub(crate) mod scalar;
pub(crate) mod yaml;

pub(crate) use self::position::position;
