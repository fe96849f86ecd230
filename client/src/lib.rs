//! Reads Kubernetes clusters, moves work between their node pools, and undoes it.
//!
//! This crate does the I/O and `poolwright-core`, re-exported as [`core`], makes the decisions.
//! Start from [`Cluster`].

mod annotator;
mod api;
mod batch;
mod cluster;
mod connect_options;
mod connection;
mod control;
pub mod controllers;
pub mod cost;
mod dumps;
mod events;
mod field_selectors;
// For the command line and the bindings; no part of the public interface.
#[doc(hidden)]
pub mod files;
mod finish;
pub mod fleet;
mod lease;
mod migration;
pub mod nodes;
mod operation_log;
mod prometheus;
pub mod resizer;
mod snapshot;
mod temporary;
mod undo;
mod watches;

/// The release of kube that [`Cluster::from_client`] takes its client from.
pub use kube;

/// Runs the examples of the manual's Rust guide.
#[cfg(doctest)]
#[doc = include_str!("../../docs/reference/rust.md")]
struct RustGuide;
pub use poolwright_core::{
    Error, ErrorKind, Result, {self as core},
};

pub use crate::{
    cluster::Cluster,
    connect_options::ConnectOptions,
    connection::{contexts, silence_caught_panics},
    control::{Control, Progress, Step},
    dumps::read_files,
    prometheus::{Prometheus, PrometheusOptions},
    snapshot::Scope,
};
