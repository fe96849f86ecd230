//! A real Kubernetes control plane on loopback, for tests and benchmarks.
//!
//! It runs etcd, the API server, the scheduler and the controller manager, with stand-ins for the
//! kubelets and the cluster autoscaler. [`Company`] fills it with a busy cluster, and a [`Meter`]
//! counts the harm that a command does there. Every call blocks, and panics on trouble.

mod admission_policies;
mod api;
mod autoscaler;
mod availability;
pub mod case;
pub mod catalog;
mod certificates;
mod command;
pub mod company;
mod eviction_service;
pub mod fixtures;
mod git_ops;
mod kubelet;
mod meter;
mod observe;
mod plane;
mod process;
pub mod prometheus;
mod proxy;
pub mod seeded;
pub mod shop;
pub mod snapshot;
#[cfg(unix)]
mod terminal;
mod webhook;
mod wipe;

use std::{
    path::{Path, PathBuf},
    thread::sleep,
    time::{Duration, Instant},
};

#[cfg(unix)]
pub use crate::terminal::Terminal;
pub use crate::{
    admission_policies::admission_policy_version,
    api::{Api, Recording},
    autoscaler::{Autoscaler, NodeGroup},
    certificates::TlsProxy,
    command::{Finished, Program, Running},
    company::Company,
    eviction_service::{EvictionService, eviction_review},
    git_ops::GitOps,
    kubelet::{
        CRASH_AFTER_MS, CRASH_LOOP, IMAGE_PULL_BACK_OFF, NEVER_READY, NEVER_STOPS, READY_AFTER_MS,
        STOP_AFTER_MS,
    },
    meter::{Harm, Meter, Outage},
    plane::{ControlPlane, Lease},
    process::{free_port, tool},
    proxy::{Action, Proxy, Request},
    webhook::Webhook,
};

/// The root of the repository.
pub fn repository() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

/// The HTTP status with which a request was refused, or 0 if it had no answer.
pub fn status_of(error: &kube::Error) -> u16 {
    if let kube::Error::Api(status) = error { status.code } else { 0 }
}

/// The elements of a JSON array. Kubernetes leaves empty ones out.
fn items(array: &serde_json::Value) -> &[serde_json::Value] {
    array.as_array().map_or(&[], Vec::as_slice)
}

/// Polls until `condition` holds. The limit is far above any real wait: it only stops a hang.
#[track_caller]
pub fn wait_until(what: &str, mut condition: impl FnMut() -> bool) {
    let (start, mut pause) = (Instant::now(), Duration::from_millis(10));
    while !condition() {
        assert!(start.elapsed() < Duration::from_secs(180), "gave up waiting until {what}");
        sleep(pause);
        pause = (pause * 2).min(Duration::from_millis(200));
    }
}
