//! Runs the annotator.
