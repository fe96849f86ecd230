//! Runs the resizer.
