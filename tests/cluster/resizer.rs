//! Cluster tests: resizer.
