//! Plans, lints and reports for Kubernetes node pools, as pure functions.
//!
//! This crate makes every decision and does no I/O: it has no clock, environment or async, and
//! builds for the browser. Read a [`Snapshot`], then ask it questions. Each operation takes a
//! request and gives an answer that serializes to what the command line prints with `-o json`.
//! `poolwright-client` reads live clusters and applies plans.

pub mod annotator;
mod autoscaler;
pub mod conditions;
pub mod controllers;
pub mod cost;
mod error;
mod finding;
mod json_fault;
pub mod kubelet;
mod labels;
pub mod migration;
mod node_choice;
mod order;
pub mod placement;
pub mod pools;
pub mod priorities;
mod quantity;
pub mod resizer;
mod resources;
mod scalar;
pub mod scale_down;
mod selector;
pub mod snapshot;
#[doc(hidden)]
pub mod steps;
pub mod taints;
pub mod text;
mod time;
pub mod topology;
pub mod undo;

pub use crate::{
    error::{Error, ErrorKind, Result},
    finding::{Finding, Severity},
    labels::Labels,
    quantity::Quantity,
    selector::Selector,
    snapshot::Snapshot,
    time::{Timestamp, parse_duration},
};
