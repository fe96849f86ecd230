//! Stands in for every node's kubelet: starts bound pods, and ends terminating ones.
//!
//! Labels choose how a pod starts. Each may be on the pod or on its node, and the pod's value wins.
//! They are read once, when the pod is bound.

mod status;

use std::{collections::HashMap, sync::Arc, time::Duration};

use futures::StreamExt;
use http::Method;
use k8s_openapi::api::core::v1::Pod;
use kube::{ResourceExt, runtime::watcher};
use serde_json::{Value, json};
use tokio::{sync::Semaphore, task::JoinHandle, time::sleep};

use self::status::State;
use crate::Api;
pub use crate::fixtures::CRASH_LOOP;

/// The pod runs, but never becomes Ready.
pub const NEVER_READY: &str = "kubelet.test/never-ready";
/// The pod stays Terminating. This label works only on the pod.
pub const NEVER_STOPS: &str = "kubelet.test/never-stops";
/// The pod takes that many milliseconds to stop. This label works only on the pod.
pub const STOP_AFTER_MS: &str = "kubelet.test/stop-after-ms";
/// The pod starts that many milliseconds after it is bound, and is in ContainerCreating till then.
pub const READY_AFTER_MS: &str = "kubelet.test/ready-after-ms";
/// The pod becomes Ready, and crashes that many milliseconds later.
pub const CRASH_AFTER_MS: &str = "kubelet.test/crash-after-ms";
/// The pod stays Pending, in ImagePullBackOff.
pub const IMAGE_PULL_BACK_OFF: &str = "kubelet.test/image-pull-back-off";

const CONCURRENT_REQUESTS: usize = 64;

pub(crate) async fn run(api: Api) {
    let pods = kube::Api::<Pod>::all(api.client.clone());
    let mut changes = watcher(pods, watcher::Config::default()).boxed();
    let kubelet = Kubelet { api, requests: Arc::new(Semaphore::new(CONCURRENT_REQUESTS)) };
    let mut starts: HashMap<Option<String>, JoinHandle<()>> = HashMap::new();
    while let Some(change) = changes.next().await {
        match change {
            Ok(watcher::Event::Apply(pod) | watcher::Event::InitApply(pod)) => {
                let is_starting = starts.get(&pod.uid()).is_some_and(|task| !task.is_finished());
                if pod.metadata.deletion_timestamp.is_some() {
                    tokio::spawn(kubelet.clone().stop(pod));
                } else if awaits_start(&pod) && !is_starting {
                    starts.insert(pod.uid(), tokio::spawn(kubelet.clone().start(pod)));
                }
            }
            Ok(watcher::Event::Delete(pod)) => {
                if let Some(task) = starts.remove(&pod.uid()) {
                    task.abort();
                }
            }
            Ok(_) => {}
            // A restarting API server fails the watch at once, over and over.
            Err(_) => sleep(Duration::from_millis(100)).await,
        }
    }
}

fn awaits_start(pod: &Pod) -> bool {
    let is_bound = pod.spec.as_ref().is_some_and(|spec| spec.node_name.is_some());
    is_bound
        && pod.status.as_ref().is_some_and(|status| {
            status.phase.as_deref() == Some("Pending") && status.container_statuses.is_none()
        })
}

#[derive(Clone)]
struct Kubelet {
    api: Api,
    /// Only requests take a permit, so a pod that waits holds up no other.
    requests: Arc<Semaphore>,
}

impl Kubelet {
    async fn start(self, pod: Pod) {
        let mut pod = json!(pod);
        let path = format!("/api/v1/nodes/{}", pod["spec"]["nodeName"].as_str().unwrap());
        // A cache could miss a label that a test has just put on the node.
        let node = self.send(Method::GET, &path, &Value::Null).await.unwrap_or_default();
        for (delay, state) in states(&pod, &node) {
            if !delay.is_zero() {
                sleep(delay).await;
            }
            match self.report(pod, state).await {
                Some(written) => pod = written,
                None => return,
            }
        }
    }

    /// Writes a pod's status. Gives `None` if the pod is going, or a test has changed its phase.
    async fn report(&self, mut pod: Value, state: State) -> Option<Value> {
        let path = path(&pod);
        loop {
            let mut patch = status::patch(&pod, state);
            patch["metadata"] = json!({ "resourceVersion": pod["metadata"]["resourceVersion"] });
            if let Some(written) = self.send(Method::PATCH, &format!("{path}/status"), &patch).await
            {
                return Some(written);
            }
            let fresh = self.send(Method::GET, &path, &Value::Null).await?;
            let is_worth_retrying = fresh["metadata"]["uid"] == pod["metadata"]["uid"]
                && fresh["metadata"]["resourceVersion"] != pod["metadata"]["resourceVersion"]
                && fresh["metadata"]["deletionTimestamp"].is_null()
                && fresh["status"]["phase"] == pod["status"]["phase"];
            if !is_worth_retrying {
                return None;
            }
            pod = fresh;
        }
    }

    async fn stop(self, pod: Pod) {
        if let Some(millis) = pod.labels().get(STOP_AFTER_MS) {
            sleep(Duration::from_millis(millis.parse().unwrap())).await;
        }
        if !pod.labels().contains_key(NEVER_STOPS) {
            let options = json!({ "gracePeriodSeconds": 0, "preconditions": { "uid": pod.uid() } });
            self.send(Method::DELETE, &path(&json!({ "metadata": pod.metadata })), &options).await;
        }
    }

    /// Tries until the server answers. Gives `None` if the object is gone or has changed.
    async fn send(&self, method: Method, path: &str, body: &Value) -> Option<Value> {
        let _permit = self.requests.acquire().await.unwrap();
        loop {
            match self.api.send(method.clone(), path, body).await {
                Ok(reply) => return Some(reply),
                Err(kube::Error::Api(status)) if matches!(status.code, 404 | 409 | 422) => {
                    return None;
                }
                Err(_) => sleep(Duration::from_millis(200)).await,
            }
        }
    }
}

/// The states that a pod goes through on a node, each with the wait before it.
fn states(pod: &Value, node: &Value) -> Vec<(Duration, State)> {
    let label =
        |key: &str| [pod, node].iter().find_map(|it| it["metadata"]["labels"][key].as_str());
    let delay = |key| label(key).map(|millis| Duration::from_millis(millis.parse().unwrap()));
    let crashed = match pod["spec"]["restartPolicy"].as_str() {
        Some("Never") => State::Exited(1),
        _ => State::CrashLoopBackOff,
    };
    let first = if label(IMAGE_PULL_BACK_OFF).is_some() {
        State::ImagePullBackOff
    } else if label(CRASH_LOOP).is_some() {
        crashed
    } else if label(NEVER_READY).is_some() {
        State::NotReady
    } else {
        State::Ready
    };
    let mut states = match delay(READY_AFTER_MS) {
        Some(delay) => vec![(Duration::ZERO, State::ContainerCreating), (delay, first)],
        None => vec![(Duration::ZERO, first)],
    };
    if let (State::Ready, Some(delay)) = (first, delay(CRASH_AFTER_MS)) {
        states.push((delay, crashed));
    }
    states
}

fn path(pod: &Value) -> String {
    let field = |key: &str| pod["metadata"][key].as_str().unwrap();
    format!("/api/v1/namespaces/{}/pods/{}", field("namespace"), field("name"))
}

impl Api {
    /// Ends a pod's containers, as when a Job's work is done. With 0 it succeeds, and else it fails.
    #[track_caller]
    pub fn finish_pod(&self, pod: &Value, exit_code: i32) {
        let path = path(pod);
        let patch = status::patch(&self.get(&path), State::Exited(exit_code));
        self.patch(&format!("{path}/status"), patch);
    }
}
