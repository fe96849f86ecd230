//! A real Kubernetes control plane on loopback, for tests and benchmarks.
//!
//! It runs etcd, the API server, the scheduler and the controller manager, with a stand-in for the
//! kubelets. Every call blocks, and panics on trouble.

mod api;
mod command;
pub mod fixtures;
mod kubelet;
mod observe;
mod plane;
mod process;
mod proxy;
pub mod shop;

use std::{
    thread::sleep,
    time::{Duration, Instant},
};

pub use crate::{
    api::{Api, Recording},
    command::{Finished, Program, Running},
    kubelet::{NEVER_READY, NEVER_STOPS, READY_AFTER_MS},
    plane::{ControlPlane, Lease},
    process::{free_port, tool},
    proxy::{Action, Proxy, Request},
};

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
