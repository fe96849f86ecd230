//! The command line against a real control plane. `tests/run` installs one and runs these.
#![allow(clippy::unwrap_used, clippy::panic)]

mod annotator;
mod chart;
mod controllers;
mod cost;
mod nodes;
mod resizer;
mod scheduler;
mod snapshot;
