//! Stands in for every node's kubelet: starts bound pods, and ends terminating ones.

use std::time::Duration;

use futures::StreamExt;
use http::Method;
use k8s_openapi::{api::core::v1::Pod, apimachinery::pkg::apis::meta::v1::Time, jiff::Timestamp};
use kube::{ResourceExt, runtime::watcher};
use serde_json::json;

use crate::Api;

/// A pod with this label runs, but never becomes Ready.
pub const NEVER_READY: &str = "kubelet.test/never-ready";
/// A pod with this label stays Terminating.
pub const NEVER_STOPS: &str = "kubelet.test/never-stops";
/// A pod with this label starts that many milliseconds after it is bound.
pub const READY_AFTER_MS: &str = "kubelet.test/ready-after-ms";

pub(crate) async fn run(api: Api) {
    let changes = watcher(kube::Api::<Pod>::all(api.client.clone()), watcher::Config::default());
    let handle = |change| async {
        if let Ok(watcher::Event::Apply(pod) | watcher::Event::InitApply(pod)) = change {
            tend(&api, pod).await;
        }
    };
    // A restarting API server fails the watch at once, over and over.
    let paced = changes.then(|change| async {
        if change.is_err() {
            tokio::time::sleep(Duration::from_millis(100)).await;
        }
        change
    });
    paced.for_each_concurrent(64, handle).await;
}

async fn tend(api: &Api, pod: Pod) {
    let path = format!("/api/v1/namespaces/{}/pods/{}", pod.namespace().unwrap(), pod.name_any());
    let is_bound = pod.spec.as_ref().is_some_and(|spec| spec.node_name.is_some());
    let is_pending =
        pod.status.as_ref().is_some_and(|status| status.phase.as_deref() == Some("Pending"));
    let has = |label| pod.labels().contains_key(label);
    let (method, path, body) = if pod.metadata.deletion_timestamp.is_some() {
        if has(NEVER_STOPS) {
            return;
        }
        (
            Method::DELETE,
            path,
            json!({ "gracePeriodSeconds": 0, "preconditions": { "uid": pod.uid() } }),
        )
    } else if is_bound && is_pending {
        let delay = pod.labels().get(READY_AFTER_MS).map_or(0, |millis| millis.parse().unwrap());
        tokio::time::sleep(Duration::from_millis(delay)).await;
        let (is_ready, now) =
            (if has(NEVER_READY) { "False" } else { "True" }, Time(Timestamp::now()));
        let ready = json!({ "type": "Ready", "status": is_ready, "lastTransitionTime": now });
        let status = json!({ "phase": "Running", "conditions": [ready], "startTime": pod.creation_timestamp() });
        let metadata = json!({ "resourceVersion": pod.resource_version() });
        (Method::PATCH, path + "/status", json!({ "metadata": metadata, "status": status }))
    } else {
        return;
    };
    // After a conflict the watch brings the pod again.
    while let Err(error) = api.send(method.clone(), &path, &body).await {
        if matches!(error, kube::Error::Api(status) if matches!(status.code, 404 | 409 | 422)) {
            return;
        }
        tokio::time::sleep(Duration::from_millis(200)).await;
    }
}
