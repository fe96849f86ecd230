//! A blocking client that speaks plain JSON.

use std::{
    sync::{Arc, Mutex},
    time::Instant,
};

use futures::{
    AsyncBufReadExt, StreamExt, TryStreamExt,
    stream::{self, BoxStream},
};
use http::{Method, header::CONTENT_TYPE};
use serde_json::{Value, json};
use tokio::{runtime::Handle, task::JoinHandle};

use crate::{fixtures::BYSTANDER_LABEL, wait_until};

/// The administrator's access to a control plane. Paths are URLs, such as `/api/v1/nodes/a`.
#[derive(Clone)]
pub struct Api {
    pub(crate) client: kube::Client,
    pub(crate) runtime: Handle,
}

impl Api {
    /// Sends a request from async code. A PATCH is a JSON merge patch.
    pub async fn send(&self, method: Method, path: &str, body: &Value) -> kube::Result<Value> {
        let is_patch = method == Method::PATCH;
        let request = http::Request::builder()
            .method(method)
            .uri(path)
            .header(
                CONTENT_TYPE,
                if is_patch { "application/merge-patch+json" } else { "application/json" },
            )
            .body(if body.is_null() { Vec::new() } else { body.to_string().into_bytes() });
        let text = self.client.request_text(request.unwrap()).await?;
        Ok(serde_json::from_str(&text).unwrap_or(Value::String(text)))
    }

    /// Sends a request that may fail.
    pub fn try_send(&self, method: &str, path: &str, body: &Value) -> kube::Result<Value> {
        self.block_on(self.send(method.parse().unwrap(), path, body))
    }

    pub fn block_on<T>(&self, work: impl Future<Output = T>) -> T {
        self.runtime.block_on(work)
    }

    #[track_caller]
    pub fn get(&self, path: &str) -> Value {
        self.try_send("GET", path, &Value::Null).unwrap()
    }

    /// The object, or `None` on 404.
    #[track_caller]
    pub fn find(&self, path: &str) -> Option<Value> {
        match self.try_send("GET", path, &Value::Null) {
            Err(kube::Error::Api(status)) if status.code == 404 => None,
            other => Some(other.unwrap()),
        }
    }

    #[track_caller]
    pub fn list(&self, path: &str) -> Vec<Value> {
        serde_json::from_value::<Option<_>>(self.get(path)["items"].take())
            .unwrap()
            .unwrap_or_default()
    }

    #[track_caller]
    pub fn patch(&self, path: &str, patch: Value) -> Value {
        self.try_send("PATCH", path, &patch).unwrap()
    }

    /// Deletes an object or a collection, with no grace period.
    #[track_caller]
    pub fn delete(&self, path: &str) {
        let options = json!({ "gracePeriodSeconds": 0, "propagationPolicy": "Background" });
        self.try_send("DELETE", path, &options).unwrap();
    }

    /// Creates an object where its `apiVersion`, `kind` and namespace say.
    #[track_caller]
    pub fn create(&self, object: Value) -> Value {
        self.try_send("POST", &collection(&object), &object).unwrap()
    }

    /// Creates objects, 16 at a time.
    #[track_caller]
    pub fn create_all(&self, objects: impl IntoIterator<Item = Value>) {
        let create = |object| async move {
            self.send(Method::POST, &collection(&object), &object).await.map(drop)
        };
        self.block_on(stream::iter(objects).map(create).buffer_unordered(16).try_collect::<()>())
            .unwrap();
    }

    /// Waits until every workload has all its replicas Ready, and every budget has counted them.
    /// It does not wait for [bystanders](crate::fixtures::bystanders).
    #[track_caller]
    pub fn settle(&self) {
        let all = |path: &str, is_settled: fn(&Value, &Value) -> bool| {
            self.list(&format!("{path}?labelSelector=!{BYSTANDER_LABEL}")).iter().all(|object| {
                object["status"]["observedGeneration"] == object["metadata"]["generation"]
                    && is_settled(&object["spec"], &object["status"])
            })
        };
        fn count(value: &Value) -> i64 {
            value.as_i64().unwrap_or(0)
        }
        let is_full = |spec: &Value, status: &Value| {
            ["replicas", "availableReplicas"]
                .iter()
                .all(|key| count(&status[key]) == count(&spec["replicas"]))
        };
        wait_until("the workloads are Ready", || {
            all("/apis/apps/v1/deployments", is_full)
                && all("/apis/apps/v1/statefulsets", is_full)
                && all("/apis/apps/v1/daemonsets", |_, s| {
                    s["numberReady"] == s["desiredNumberScheduled"]
                })
                && all("/apis/policy/v1/poddisruptionbudgets", |_, s| {
                    count(&s["currentHealthy"]) >= count(&s["expectedPods"])
                })
        });
    }

    /// Starts noting every change to a collection.
    pub fn record(&self, path: &str) -> Recording {
        let (initial, changes) = self.watch(path);
        let events = Arc::new(Mutex::new(Vec::new()));
        let noted = Arc::clone(&events);
        let task = self.runtime.spawn(changes.for_each(move |event| {
            noted.lock().unwrap().push((Instant::now(), event));
            async {}
        }));
        Recording { initial, events, task }
    }

    /// A collection's objects, and the watch events that follow.
    pub(crate) fn watch(&self, path: &str) -> (Vec<Value>, BoxStream<'static, Value>) {
        let mut list = self.get(path);
        let version = list["metadata"]["resourceVersion"].as_str().unwrap().to_owned();
        let joint = if path.contains('?') { '&' } else { '?' };
        let request = http::Request::get(format!("{path}{joint}watch=1&resourceVersion={version}"));
        let body = self.block_on(self.client.request_stream(request.body(Vec::new()).unwrap()));
        let events =
            body.unwrap().lines().filter_map(async |line| serde_json::from_str(&line.ok()?).ok());
        (serde_json::from_value(list["items"].take()).unwrap(), events.boxed())
    }
}

/// A collection's objects at one moment, and the watch events since.
pub struct Recording {
    pub initial: Vec<Value>,
    events: Arc<Mutex<Vec<(Instant, Value)>>>,
    task: JoinHandle<()>,
}

impl Recording {
    /// Each as `{"type": …, "object": …}`.
    pub fn events(&self) -> Vec<Value> {
        self.timed_events().into_iter().map(|(_, event)| event).collect()
    }

    /// The events, each with the time at which it arrived.
    pub fn timed_events(&self) -> Vec<(Instant, Value)> {
        assert!(!self.task.is_finished(), "the recording's watch broke off");
        self.events.lock().unwrap().clone()
    }
}

impl Drop for Recording {
    fn drop(&mut self) {
        self.task.abort();
    }
}

/// The URL of the collection that an object belongs in.
pub(crate) fn collection(object: &Value) -> String {
    let (api_version, kind) =
        (object["apiVersion"].as_str().unwrap(), object["kind"].as_str().unwrap());
    let root = if api_version == "v1" { "api" } else { "apis" };
    let plural = match kind.to_lowercase() {
        kind if kind.ends_with("policy") => kind.replace("policy", "policies"),
        kind if kind.ends_with('s') => kind + "es",
        kind => kind + "s",
    };
    match object["metadata"]["namespace"].as_str() {
        Some(namespace) => format!("/{root}/{api_version}/namespaces/{namespace}/{plural}"),
        None => format!("/{root}/{api_version}/{plural}"),
    }
}
