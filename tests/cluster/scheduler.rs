//! Cluster tests: scheduler.
