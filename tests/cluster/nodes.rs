//! Cluster tests: nodes.
