//! Brings the new nodes up before any pod is evicted, by giving the autoscaler placeholders to
//! make room for.

use std::{
    collections::{BTreeMap, BTreeSet, VecDeque},
    time::Duration,
};

use compact_str::CompactString as Str;
use rustc_hash::FxHashMap;
use serde_json::Value;

use super::{
    clock::{Clock, PAUSE_FOR_CLASS},
    event::Event,
    replacement::unschedulable,
};
use crate::{
    Error, ErrorKind, Finding, Result, codes,
    migration::{
        action::{Action, ApiFailure, PodRef, WatchEvent},
        placeholders::{Placeholder, Placeholders},
    },
    snapshot::Pod,
};

/// A quota's counter may be contended, and a placeholder may be preempted.
const CREATIONS_ALLOWED: u32 = 5;

#[derive(Clone, Copy, Debug, PartialEq)]
enum State {
    Queued,
    Unscheduled,
    Scheduled,
    /// It has been deleted, or was never created.
    Released,
}

#[derive(Debug)]
struct Tracked {
    placeholder: Placeholder,
    state: State,
    creations: u32,
    /// Why it has no node, once the scheduler has said.
    reason: Option<String>,
}

#[derive(Debug, Default, PartialEq)]
enum PriorityClass {
    ToCreate(Value),
    Sent(String),
    Created(String),
    #[default]
    None,
}

#[derive(Debug, Default)]
pub(super) struct Reservation {
    namespace: String,
    class: PriorityClass,
    /// By the placeholder's name.
    placeholders: BTreeMap<String, Tracked>,
    /// The name of each pod's placeholder, by the pod's UID.
    names: FxHashMap<Str, String>,
    /// The names of those that each hold a node. They come first in `to_create`.
    anchors: BTreeSet<String>,
    to_create: VecDeque<String>,
    create_from: Duration,
    to_delete: Vec<PodRef>,
    unanswered: usize,
    /// Whether there may be anything to clean up.
    pub has_written: bool,
    reported: Option<usize>,
}

impl Reservation {
    /// `leftovers` are the placeholders of an earlier run, which are deleted first.
    pub fn new(planned: Placeholders, leftovers: Vec<PodRef>) -> Self {
        let mut reservation = Self {
            namespace: planned.namespace,
            class: planned.priority_class.map_or(PriorityClass::None, PriorityClass::ToCreate),
            anchors: planned.pods.iter().take(planned.anchors).map(|it| it.name.clone()).collect(),
            has_written: !leftovers.is_empty(),
            to_delete: leftovers,
            ..Self::default()
        };
        for placeholder in planned.pods {
            let name = placeholder.name.clone();
            reservation.names.insert(placeholder.for_uid.clone(), name.clone());
            reservation.to_create.push_back(name.clone());
            let tracked = Tracked { placeholder, state: State::Queued, creations: 0, reason: None };
            reservation.placeholders.insert(name, tracked);
        }
        reservation
    }

    /// Whether every placeholder has a node.
    pub fn is_complete(&self) -> bool {
        let is_settled =
            |tracked: &Tracked| matches!(tracked.state, State::Scheduled | State::Released);
        self.unanswered == 0
            && self.to_create.is_empty()
            && self.to_delete.is_empty()
            && self.placeholders.values().all(is_settled)
    }

    /// Up to `room` of the deletions that are due.
    pub fn next_deletions(&mut self, room: usize) -> Vec<Action> {
        let due = self.to_delete.split_off(self.to_delete.len().saturating_sub(room));
        self.unanswered += due.len();
        due.into_iter().map(Action::DeletePlaceholder).collect()
    }

    /// Up to `room` of the creations that are due. The PriorityClass comes first.
    pub fn next_creations(&mut self, clock: &Clock, room: usize) -> Vec<Action> {
        let room = room.min(self.creatable());
        if room == 0 || !clock.has_reached(self.create_from) {
            return Vec::new();
        }
        self.has_written = true;
        let class = match &self.class {
            PriorityClass::ToCreate(class) => {
                let action = Action::CreatePriorityClass(class.clone());
                self.class = PriorityClass::Sent(
                    class["metadata"]["name"].as_str().unwrap_or_default().into(),
                );
                return vec![action];
            }
            PriorityClass::Sent(_) => return Vec::new(),
            PriorityClass::Created(name) => Some(name.as_str()),
            PriorityClass::None => None,
        };
        let mut actions = Vec::new();
        for name in self.to_create.drain(..room.min(self.to_create.len())) {
            let Some(tracked) = self.placeholders.get_mut(&name) else { continue };
            tracked.state = State::Unscheduled;
            tracked.creations += 1;
            let mut pod = tracked.placeholder.pod.clone();
            if let Some(class) = class {
                pod["spec"]["priorityClassName"] = class.into();
            }
            actions.push(Action::CreatePlaceholder(
                PodRef { namespace: self.namespace.clone(), name },
                pod,
            ));
        }
        self.unanswered += actions.len();
        actions
    }

    /// How many of the queue may be created. The pods' placeholders wait until the anchors have
    /// their nodes, or they would make the autoscaler add others.
    fn creatable(&self) -> usize {
        let is_awaited = |name| {
            self.placeholders
                .get(name)
                .is_some_and(|it: &Tracked| matches!(it.state, State::Queued | State::Unscheduled))
        };
        match !self.to_create.is_empty() && self.anchors.iter().any(is_awaited) {
            true => self.to_create.iter().take_while(|name| self.anchors.contains(*name)).count(),
            false => self.to_create.len(),
        }
    }

    /// Placeholders do without a PriorityClass if they must: the run then deletes them in time.
    pub fn record_class(&mut self, failure: Option<ApiFailure>) {
        let exists = failure.is_none_or(|failure| failure.has_reason("AlreadyExists"));
        self.class = match std::mem::replace(&mut self.class, PriorityClass::None) {
            PriorityClass::Sent(name) if exists => PriorityClass::Created(name),
            _ => PriorityClass::None,
        };
    }

    pub fn record_deletion(&mut self) {
        self.unanswered -= 1;
    }

    /// Gives the server's refusal, after which no more placeholders are created.
    pub fn record_creation(
        &mut self,
        name: &str,
        failure: Option<ApiFailure>,
        now: Duration,
    ) -> Option<Error> {
        self.unanswered -= 1;
        let failure = failure.filter(|failure| !failure.has_reason("AlreadyExists"))?;
        let is_class_unknown = failure.error.message().contains("no PriorityClass with name");
        if is_class_unknown {
            self.create_from = now + PAUSE_FOR_CLASS;
        }
        if (is_class_unknown || failure.status == Some(409)) && self.create_again(name) {
            return None;
        }
        for name in self.to_create.drain(..).chain([name.to_owned()]) {
            self.placeholders.entry(name).and_modify(|tracked| tracked.state = State::Released);
        }
        Some(failure.error)
    }

    fn create_again(&mut self, name: &str) -> bool {
        let Some(tracked) = self.placeholders.get_mut(name) else { return false };
        let may_try = tracked.creations < CREATIONS_ALLOWED;
        if may_try {
            tracked.state = State::Queued;
            tracked.reason = None;
            match self.anchors.contains(name) {
                true => self.to_create.push_front(name.into()),
                false => self.to_create.push_back(name.into()),
            }
        }
        may_try
    }

    /// Takes in what the watch shows, and gives the nodes that placeholders have just been put on.
    /// One that goes missing matters only while `is_reserving`.
    pub fn observe(&mut self, event: &WatchEvent<Pod>, is_reserving: bool) -> Result<Vec<Str>> {
        let pods = match event {
            WatchEvent::Delete(pod) if is_reserving => {
                return self.delete(pod).map(|()| Vec::new());
            }
            WatchEvent::Delete(_) => &[],
            WatchEvent::Apply(pod) => std::slice::from_ref(pod),
            WatchEvent::List(pods) => pods,
        };
        if is_reserving && matches!(event, WatchEvent::List(_)) {
            self.replace_unlisted(pods);
        }
        let mut reserved = Vec::new();
        for pod in pods {
            let tracked = self.placeholders.get_mut(pod.name());
            let Some(tracked) = tracked.filter(|it| it.state == State::Unscheduled) else {
                continue;
            };
            tracked.reason = Some(unschedulable(pod));
            if pod.node_name().is_some() {
                tracked.state = State::Scheduled;
                reserved.push(pod.node_name.clone());
            }
        }
        Ok(reserved)
    }

    /// Creates again the placeholders that were seen once, and that a fresh list does not have.
    fn replace_unlisted(&mut self, listed: &[Pod]) {
        let listed: BTreeSet<_> =
            listed.iter().filter(|pod| pod.is_placeholder()).map(Pod::name).collect();
        let was_seen =
            |tracked: &Tracked| tracked.reason.is_some() && tracked.state != State::Released;
        let gone = self
            .placeholders
            .iter()
            .filter(|(name, tracked)| was_seen(tracked) && !listed.contains(name.as_str()));
        for name in Vec::from_iter(gone.map(|(name, _)| name.clone())) {
            self.create_again(&name);
        }
    }

    /// Takes in that a placeholder was deleted while the nodes were still awaited.
    fn delete(&mut self, pod: &Pod) -> Result<()> {
        let Some(tracked) = self.placeholders.get_mut(pod.name()) else { return Ok(()) };
        tracked.state = State::Released;
        if pod.disruption_reason().is_some() {
            // It was preempted or its node is gone, so there is less room than it had found.
            self.create_again(pod.name());
            return Ok(());
        }
        let message = format!(
            "the placeholder {} was deleted before the nodes had come",
            pod.metadata.full_name()
        );
        Err(Error::new(ErrorKind::Cancelled, codes::CANCELLED, message)
            .with_help("if that was not meant to stop it, run the same command again"))
    }

    /// The placeholder that holds the room for this pod's replacement, for the caller to delete.
    pub fn release(&mut self, uid: &str) -> Option<PodRef> {
        let name = self.names.remove(uid)?;
        let tracked = self.placeholders.remove(&name)?;
        (tracked.state != State::Released)
            .then(|| PodRef { namespace: self.namespace.clone(), name })
    }

    /// Has one pod's placeholder deleted.
    pub fn delete_soon(&mut self, uid: &str) {
        let placeholder = self.release(uid);
        self.to_delete.extend(placeholder);
    }

    /// Has every placeholder deleted.
    pub fn delete_all_soon(&mut self) {
        for uid in Vec::from_iter(self.names.keys().cloned()) {
            self.delete_soon(&uid);
        }
    }

    /// An event, if more placeholders have a node than at the last call.
    pub fn take_progress(&mut self) -> Option<Event> {
        let count =
            |state| self.placeholders.values().filter(|tracked| tracked.state == state).count();
        let scheduled = count(State::Scheduled);
        let total = self.placeholders.len() - count(State::Released);
        let is_news = total > 0 && self.reported.replace(scheduled) != Some(scheduled);
        is_news.then_some(Event::Reserving { scheduled, total })
    }

    /// One finding for each workload whose placeholders have no node.
    pub fn unscheduled(&self) -> Vec<Finding> {
        let mut by_workload = BTreeMap::new();
        for tracked in
            self.placeholders.values().filter(|tracked| tracked.state == State::Unscheduled)
        {
            by_workload.entry(&tracked.placeholder.for_workload).or_insert(&tracked.reason);
        }
        let explain = |(workload, reason): (&String, &Option<String>)| {
            let reason = reason.as_deref().unwrap_or("fits on no node");
            Finding::error(codes::NO_CAPACITY, format!("a placeholder for its pods {reason}"))
                .on(workload)
        };
        by_workload.into_iter().map(explain).collect()
    }
}
