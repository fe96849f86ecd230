//! Plans, lints and reports for Kubernetes node pools, as pure functions.
//!
//! This crate makes every decision and does no I/O: it has no clock, environment or async, and
//! builds for the browser. Read a [`Snapshot`], then ask it questions. Each operation takes a
//! request and gives an answer that serializes to what the command line prints with `-o json`.
//! `poolwright-client` reads live clusters and applies plans.

// The modules stand in layers, and each uses only those above it. `tools/check_layers.py` checks it.

// What everything is made of.
mod diagnostics;

mod parsing;

mod apimachinery;

mod config_file;

// The cluster.
pub mod snapshot;

mod machine_types;
mod node_groups;

mod kustomize;
mod usage;

// Questions about it.
pub mod cost;
mod node_template;
mod nodes;
pub mod placement;
pub mod priorities;

pub mod pools;
pub mod scale_down;

mod demand;
mod packing;

pub mod rightsize;
pub mod what_if;

pub mod optimize;

pub mod fleet;

// Changes to it.
pub mod undo;

pub mod migration;

// The controllers.
pub mod annotator;
pub mod resizer;

pub mod controllers;

#[doc(hidden)]
pub mod steps;

/// Text files as people really save them: with a byte-order mark, or as UTF-16.
pub mod text {
    #[doc(hidden)]
    pub use crate::diagnostics::{counted, hourly_money, money, shell_path, shell_word, some_of};
    pub use crate::parsing::encoding::{Encoding, decode};
    #[doc(hidden)]
    pub use crate::parsing::yaml::to_yaml;
}

pub use crate::{
    apimachinery::{
        labels::Labels,
        quantity::Quantity,
        selector::Selector,
        time::{Timestamp, format_duration, parse_duration},
    },
    diagnostics::{
        codes,
        error::{Error, ErrorKind, OperationState, Result},
        finding::{Finding, Severity},
        text::Text,
    },
    nodes::{conditions, kubelet, taints, topology},
    snapshot::Snapshot,
};
