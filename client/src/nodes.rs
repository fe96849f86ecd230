//! Edits nodes.
