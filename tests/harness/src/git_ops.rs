//! Stands in for Argo CD with self-healing: whatever the manifests declare is put back.
//!
//! Fields that a manifest leaves out are not compared, such as the replicas of a Deployment that an
//! autoscaler scales, or a label that somebody adds.

use std::{
    collections::BTreeMap,
    sync::{Arc, Mutex},
};

use futures::StreamExt;
use http::Method;
use serde_json::Value;
use tokio::task::JoinHandle;

use crate::{
    Api,
    api::collection,
    observe::{full_name, text},
};

/// A running loop that reverts drift.
pub struct GitOps {
    reverted: Arc<Mutex<Vec<String>>>,
    tasks: Vec<JoinHandle<()>>,
}

impl GitOps {
    /// Each drift that it has reverted, as `KIND NAMESPACE/NAME`.
    pub fn reverted(&self) -> Vec<String> {
        assert!(!self.tasks.iter().any(JoinHandle::is_finished), "a watch for drift broke off");
        self.reverted.lock().unwrap().clone()
    }
}

impl Drop for GitOps {
    fn drop(&mut self) {
        self.tasks.iter().for_each(JoinHandle::abort);
    }
}

impl Api {
    /// Keeps these objects, which exist already, as the manifests have them.
    pub fn git_ops(&self, manifests: impl IntoIterator<Item = Value>) -> GitOps {
        let mut kinds = BTreeMap::<_, BTreeMap<_, _>>::new();
        for manifest in manifests {
            let mut anywhere = manifest.clone();
            anywhere["metadata"].take();
            kinds.entry(collection(&anywhere)).or_default().insert(full_name(&manifest), manifest);
        }
        let reverted = Arc::<Mutex<Vec<String>>>::default();
        let heal = |(path, manifests): (String, BTreeMap<String, Value>)| {
            let (api, reverted, (_, mut events)) =
                (self.clone(), Arc::clone(&reverted), self.watch(&path));
            self.runtime.spawn(async move {
                while let Some(event) = events.next().await {
                    let name = full_name(&event["object"]);
                    let Some(manifest) = manifests.get(&name) else { continue };
                    if api.revert(manifest, &event).await {
                        reverted
                            .lock()
                            .unwrap()
                            .push(format!("{} {name}", text(&manifest["kind"])));
                    }
                }
            })
        };
        let tasks = kinds.into_iter().map(heal).collect();
        GitOps { reverted, tasks }
    }

    /// Says whether the event showed drift, which is now put right.
    async fn revert(&self, manifest: &Value, event: &Value) -> bool {
        let path = format!("{}/{}", collection(manifest), text(&manifest["metadata"]["name"]));
        if event["type"] == "DELETED" {
            return self.send(Method::POST, &collection(manifest), manifest).await.is_ok();
        }
        !declares(manifest, &event["object"])
            && self.send(Method::PATCH, &path, manifest).await.is_ok()
    }
}

/// Whether `live` has everything that `manifest` has.
fn declares(manifest: &Value, live: &Value) -> bool {
    match (manifest, live) {
        (Value::Object(fields), _) => fields.iter().all(|(key, value)| declares(value, &live[key])),
        (Value::Array(wanted), Value::Array(found)) => {
            wanted.len() == found.len() && wanted.iter().zip(found).all(|(a, b)| declares(a, b))
        }
        _ => manifest == live,
    }
}
