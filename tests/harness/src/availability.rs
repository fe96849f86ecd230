//! What a recording of pods tells about availability.
//!
//! Pods are grouped by their `app` label, and each app is held to the Ready pods that it had when
//! the recording began. A terminating pod is not Ready, and placeholders do not count.

use std::{
    collections::{BTreeMap, BTreeSet},
    time::Instant,
};

use serde_json::Value;

use crate::{
    Recording,
    observe::{is_on, is_placeholder, is_ready, text},
};

impl Recording {
    /// The fewest Ready pods that each app has had at any moment.
    pub fn fewest_ready(&self) -> BTreeMap<String, usize> {
        self.replay().apps.into_iter().map(|(name, app)| (name, app.fewest_ready)).collect()
    }

    /// The most pods that were unavailable at once. One app's surplus makes up for no other.
    pub fn most_pods_unavailable(&self) -> usize {
        self.replay().most_pods_unavailable
    }

    /// The most apps that had no Ready pod at once.
    pub fn most_apps_down(&self) -> usize {
        self.replay().most_apps_down
    }

    /// The unavailable pods, summed over the time until now.
    pub fn pod_seconds_down(&self) -> f64 {
        self.replay().pod_seconds_down
    }

    /// When so many new pods were first Ready at once, on nodes whose names start so.
    pub fn time_of_ready_on(&self, start: &str, count: usize) -> Option<Instant> {
        let mut ready = BTreeSet::new();
        for (time, event) in self.timed_events() {
            let pod = &event["object"];
            let uid = text(&pod["metadata"]["uid"]);
            if is_on(pod, start)
                && is_ready(pod)
                && !is_placeholder(pod)
                && event["type"] != "DELETED"
            {
                ready.insert(uid);
            } else {
                ready.remove(&uid);
            }
            if ready.len() >= count {
                return Some(time);
            }
        }
        None
    }

    fn replay(&self) -> Availability {
        let mut availability = Availability::new(&self.initial);
        let events = self.timed_events();
        let ends = events.iter().skip(1).map(|(time, _)| *time).chain([Instant::now()]);
        for ((start, event), end) in events.iter().zip(ends) {
            availability.apply(event, (end - *start).as_secs_f64());
        }
        availability
    }
}

#[derive(Default)]
struct App {
    /// The UIDs of its Ready pods.
    ready: BTreeSet<String>,
    ready_at_start: usize,
    fewest_ready: usize,
}

#[derive(Default)]
struct Availability {
    apps: BTreeMap<String, App>,
    most_pods_unavailable: usize,
    most_apps_down: usize,
    pod_seconds_down: f64,
}

impl Availability {
    fn new(pods: &[Value]) -> Self {
        let mut apps = BTreeMap::<_, App>::new();
        for pod in pods.iter().filter(|pod| !is_placeholder(pod)) {
            let app = apps.entry(text(&pod["metadata"]["labels"]["app"])).or_default();
            if is_ready(pod) {
                app.ready.insert(text(&pod["metadata"]["uid"]));
                app.ready_at_start += 1;
                app.fewest_ready += 1;
            }
        }
        Self { apps, ..Self::default() }
    }

    /// Takes in a watch event, after which nothing changed for so many `seconds`.
    fn apply(&mut self, event: &Value, seconds: f64) {
        let pod = &event["object"];
        if !is_placeholder(pod)
            && let Some(app) = self.apps.get_mut(&text(&pod["metadata"]["labels"]["app"]))
        {
            let uid = text(&pod["metadata"]["uid"]);
            if is_ready(pod) && event["type"] != "DELETED" {
                app.ready.insert(uid);
            } else {
                app.ready.remove(&uid);
            }
            app.fewest_ready = app.fewest_ready.min(app.ready.len());
        }
        let apps = || self.apps.values();
        let unavailable =
            apps().map(|app| app.ready_at_start.saturating_sub(app.ready.len())).sum();
        let down = apps().filter(|app| app.ready_at_start > 0 && app.ready.is_empty()).count();
        self.most_pods_unavailable = self.most_pods_unavailable.max(unavailable);
        self.most_apps_down = self.most_apps_down.max(down);
        self.pod_seconds_down += unavailable as f64 * seconds;
    }
}
