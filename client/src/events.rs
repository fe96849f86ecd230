//! Leaving Kubernetes Events. An operation goes on if they are refused.

use std::{
    collections::BTreeMap,
    sync::{Mutex, MutexGuard, PoisonError},
    time::{Duration, Instant, SystemTime},
};

use poolwright_core::{
    Timestamp,
    snapshot::{Kind, Metadata},
};
use serde::de::IgnoredAny;
use serde_json::{Value, json};
use tokio::time::timeout;

use crate::api::{Api, Call, Path};

/// An Event must not hold up the work.
const PATIENCE: Duration = Duration::from_secs(2);
/// Long enough to spare the server, and short enough that a service soon leaves Events again.
const PAUSE: Duration = Duration::from_secs(60);

/// Something that a controller has to say about an object.
pub(crate) struct Notice {
    object: Value,
    is_warning: bool,
    reason: &'static str,
    message: String,
}

impl Notice {
    pub fn normal(kind: Kind, about: &Metadata, reason: &'static str, message: &str) -> Self {
        let namespace = Some(about.namespace()).filter(|it| !it.is_empty());
        let object = json!({ "apiVersion": kind.api_version(), "kind": kind.name(), "namespace": namespace, "name": about.name(), "uid": about.uid() });
        Self { object, is_warning: false, reason, message: message.into() }
    }

    pub fn warning(kind: Kind, about: &Metadata, reason: &'static str, message: &str) -> Self {
        Self { is_warning: true, ..Self::normal(kind, about, reason, message) }
    }

    pub fn log(&self) {
        let Self { object, reason, message, .. } = self;
        let [kind, namespace, name] = ["kind", "namespace", "name"].map(|key| object[key].as_str());
        match self.is_warning {
            true => tracing::warn!(kind, namespace, name, reason, "{message}"),
            false => tracing::info!(kind, namespace, name, reason, "{message}"),
        }
    }
}

#[derive(Default)]
pub(crate) struct EventRecorder {
    /// When an Event last failed, in one namespace or, under `None`, in all of them.
    failures: Mutex<BTreeMap<Option<String>, Instant>>,
}

impl EventRecorder {
    /// Says on a node or a pod what an operation has done to it.
    pub async fn leave(&self, api: &Api, object: Value, reason: &'static str, id: &str) {
        let message = format!("{reason} by poolwright, in the operation {id}");
        self.record(api, &Notice { object, is_warning: false, reason, message }).await;
    }

    /// Leaves an Event, unless one has just failed there.
    pub async fn record(&self, api: &Api, Notice { object, is_warning, reason, message }: &Notice) {
        let namespace = object["namespace"].as_str().unwrap_or("default");
        if self.is_paused(namespace, Instant::now()) {
            return;
        }
        let now = Timestamp::from(SystemTime::now());
        let event = json!({
            "metadata": { "generateName": "poolwright-" },
            "involvedObject": object,
            "type": if *is_warning { "Warning" } else { "Normal" },
            "reason": reason,
            "message": message,
            "source": { "component": "poolwright" },
            "firstTimestamp": now,
            "lastTimestamp": now,
            "count": 1,
        });
        let path = Path::new("v1", "events").within(namespace);
        let sent = api.send_once::<IgnoredAny>(Call::create(&path, &event).metadata_only());
        match timeout(PATIENCE, sent).await {
            Ok(Err(failure)) if failure.is(403) => {
                tracing::debug!("Events are refused in {namespace}, so none is left there for now");
                self.pause(Some(namespace));
            }
            Ok(_) => {}
            Err(_) => {
                tracing::debug!("Events are slow, so none is left for now");
                self.pause(None);
            }
        }
    }

    fn pause(&self, namespace: Option<&str>) {
        self.failures().insert(namespace.map(String::from), Instant::now());
    }

    fn is_paused(&self, namespace: &str, now: Instant) -> bool {
        let mut failures = self.failures();
        failures.retain(|_, failed| now.duration_since(*failed) < PAUSE);
        failures.contains_key(&None) || failures.contains_key(&Some(namespace.into()))
    }

    fn failures(&self) -> MutexGuard<'_, BTreeMap<Option<String>, Instant>> {
        self.failures.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[cfg(test)]
mod tests {
    use super::{EventRecorder, Instant, PAUSE};

    #[test]
    fn a_failure_pauses_only_its_own_namespaces_and_only_for_a_while() {
        let recorder = EventRecorder::default();
        let paused = |now| ["shop", "default"].map(|namespace| recorder.is_paused(namespace, now));
        recorder.pause(Some("shop"));
        assert_eq!(paused(Instant::now()), [true, false]);
        recorder.pause(None);
        assert_eq!(paused(Instant::now()), [true, true]);
        assert_eq!(paused(Instant::now() + PAUSE), [false, false]);
    }
}
