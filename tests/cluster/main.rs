//! The command line against a real control plane. `tests/run` installs one and runs these.
#![allow(clippy::unwrap_used, clippy::panic)]

mod annotator;
mod apply;
mod brake;
mod chart;
mod codes;
mod controllers;
mod cordon;
mod credentials;
mod drain;
mod faults;
mod fleet;
mod karpenter;
mod kubeconfigs;
mod meter;
mod migrate;
mod nodes;
mod operation_log;
mod operators;
mod optimize;
mod output;
#[cfg(unix)]
mod prompt;
mod reserve;
mod resizer;
mod rollback;
mod scheduler;
mod scheduler_volumes;
mod snapshot;
mod stand_ins;
mod surge;
mod undo_priorities;

use poolwright_harness::{
    ControlPlane, Program,
    fixtures::{mixed_workloads, pool},
};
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

/// Runs the 54 pods of `mixed_workloads` on six nodes of the pool `old`.
fn mixed_cluster(plane: &ControlPlane) {
    plane.create_all(pool("old", 6).chain(mixed_workloads()));
    plane.settle();
}

/// How many rounds or cases to run: a few, unless the variable asks for more.
fn how_many(variable: &str, few: u64) -> u64 {
    std::env::var(variable).map_or(few, |count| count.parse().unwrap())
}
