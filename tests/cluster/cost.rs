//! Cluster tests: cost.
