//! Cluster tests: annotator.
