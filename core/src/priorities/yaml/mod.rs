//! The YAML that priorities are written in.

pub(super) mod dialect;
pub(super) mod lines;
pub(super) mod quoting;
