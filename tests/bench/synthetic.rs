//! A generated dump.
