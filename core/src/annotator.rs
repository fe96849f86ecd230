//! The `annotator` decisions.
