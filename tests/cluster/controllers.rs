//! Cluster tests: controllers.
