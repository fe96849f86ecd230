//! The command line against a real control plane. `tests/run` installs one and runs these.
#![allow(clippy::unwrap_used, clippy::panic)]

mod annotator;
mod chart;
mod codes;
mod controllers;
mod cordon;
mod credentials;
mod faults;
mod migrate;
mod nodes;
mod output;
#[cfg(unix)]
mod prompt;
mod resizer;
mod scheduler;
mod snapshot;
mod stand_ins;
mod surge;

use poolwright_harness::{ControlPlane, Program, fixtures::pool};
use serde_json::Value;

const BINARY: &str = env!("CARGO_BIN_EXE_poolwright");

/// A command line, aimed at a control plane.
fn on(plane: &ControlPlane, line: &str) -> Program {
    poolwright_harness::poolwright!(line).on(plane.kubeconfig())
}

/// Runs `objects` on two nodes of the pool `old`, and then adds two of the pool `new`.
fn two_pools(plane: &ControlPlane, objects: impl IntoIterator<Item = Value>) {
    plane.create_all(pool("old", 2));
    plane.create_all(objects);
    plane.settle();
    plane.create_all(pool("new", 2));
}

/// How many rounds or cases to run: a few, unless the variable asks for more.
fn how_many(variable: &str, few: u64) -> u64 {
    std::env::var(variable).map_or(few, |count| count.parse().unwrap())
}
