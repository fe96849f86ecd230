//! A company's cluster: busy, partly broken, and watched over by controllers that fight back.
//!
//! | Pool | Its nodes, one in each zone | What runs there |
//! |---|---|---|
//! | `general` | `general-a` to `general-c` | Nearly everything |
//! | `modern` | `modern-a` to `modern-c` | `monitoring/metrics`, with room for all the rest |
//! | `spot` | `spot-a` to `spot-c`: spot, large and not tainted | `batch/thumbnails`, which selects it |
//!
//! Pods take a second to start, and another to stop. `company/manifests.rs` lists the workloads.

mod infrastructure;
mod manifests;

use std::time::{Duration, Instant};

use k8s_openapi::{apimachinery::pkg::apis::meta::v1::Time, jiff::Timestamp};
use serde_json::{Value, json};

use crate::{
    Api, ControlPlane, Finished, GitOps, READY_AFTER_MS, Running, Webhook,
    fixtures::{self, With},
    observe::{has_ended, is_owned_by, is_ready, text},
    wait_until,
};

pub const POOLS: [&str; 3] = ["general", "modern", "spot"];
/// The workloads that cannot run a second pod: one has the Recreate strategy, and the other is a
/// StatefulSet of one.
pub const MUST_RESTART: [&str; 2] = ["data/cache", "shop/legacy"];

const START_AND_STOP_MS: &str = "1000";
/// How long the Jobs go on once every other pod has left the cordoned nodes.
const JOBS_OUTLAST: Duration = Duration::from_secs(1);

/// The running cluster. Drop it before its control plane.
pub struct Company {
    api: Api,
    /// The mesh's injector, whose one backend is `istio-system/istiod`.
    pub webhook: Webhook,
    pub git_ops: GitOps,
}

impl Company {
    /// Puts the company into an empty control plane, and waits until it runs.
    pub fn start(plane: &ControlPlane) -> Self {
        plane.create_all(manifests::NAMESPACES.map(fixtures::namespace));
        infrastructure::create_volumes(plane);
        // Each pool joins after the workloads before it have found their nodes.
        infrastructure::create_pool(plane, "general");
        plane.create_all(manifests::platform());
        plane.settle();
        let webhook = plane.webhook("istio-system", "istiod", &["istio-system"]);
        plane.create_all(manifests::applications().into_iter().chain(manifests::unmanaged()));
        plane.settle();
        wait_until("the Job runs and the bystander crashes", || {
            plane.pods_of("export").iter().any(is_ready)
                && plane
                    .pods_of("prototype-crashing")
                    .iter()
                    .any(|it| it["status"]["phase"] == "Running")
        });
        infrastructure::create_pool(plane, "modern");
        infrastructure::create_pool(plane, "spot");
        plane.create_all(manifests::residents());
        wait_until("the DaemonSet is everywhere", || plane.pods_of("node-agent").len() == 9);
        plane.settle();

        // Only now, so that the cluster is quick to set up.
        let slow = json!({ "metadata": { "labels": { READY_AFTER_MS: START_AND_STOP_MS } } });
        for node in plane.list("/api/v1/nodes") {
            plane
                .patch(&format!("/api/v1/nodes/{}", text(&node["metadata"]["name"])), slow.clone());
        }
        let managed = [manifests::platform(), manifests::applications(), manifests::residents()];
        let git_ops = plane.git_ops(managed.into_iter().flatten().map(as_in_git));
        Self { api: Api::clone(plane), webhook, git_ops }
    }

    /// Has the CronJob `batch/invoices` start a run, and waits until that runs. It works once.
    pub fn start_cron_job(&self) {
        // The controller makes up for the run that it then seems to have missed.
        let last_run = Time(Timestamp::now() - Duration::from_hours(32 * 24));
        self.api.patch(
            "/apis/batch/v1/namespaces/batch/cronjobs/invoices/status",
            json!({ "status": { "lastScheduleTime": last_run } }),
        );
        wait_until("the CronJob's pod runs", || self.api.pods_of("invoices").iter().any(is_ready));
    }

    /// Waits for a command, while the company's Jobs outlast the other pods on cordoned nodes. So they
    /// finish only if the command both waits for them and moves the rest meanwhile.
    pub fn see_through(&self, mut running: Running) -> Finished {
        let mut alone_since = None;
        wait_until("the command ends", || {
            let left = self.pods_on_cordoned_nodes();
            if left.is_empty() || !left.iter().all(|pod| is_owned_by(pod, "Job")) {
                alone_since = None;
            } else if alone_since.get_or_insert_with(Instant::now).elapsed() > JOBS_OUTLAST {
                let working = left
                    .iter()
                    .filter(|pod| is_ready(pod) && pod["metadata"]["namespace"] == "batch");
                working.for_each(|pod| self.api.finish_pod(pod, 0));
            }
            !running.is_running()
        });
        running.wait()
    }

    /// Those that have not ended, and are not a DaemonSet's.
    fn pods_on_cordoned_nodes(&self) -> Vec<Value> {
        let pods_on =
            |node| self.api.list(&format!("/api/v1/pods?fieldSelector=spec.nodeName%3D{node}"));
        let pods = self.api.cordoned().into_iter().flat_map(pods_on);
        pods.filter(|pod| !has_ended(pod) && !is_owned_by(pod, "DaemonSet")).collect()
    }
}

/// Git does not say how many replicas an autoscaled Deployment has.
fn as_in_git(manifest: Value) -> Value {
    match manifests::AUTOSCALED.iter().any(|(name, ..)| manifest["metadata"]["name"] == *name) {
        true => manifest.with(json!({ "spec": { "replicas": null } })),
        false => manifest,
    }
}
