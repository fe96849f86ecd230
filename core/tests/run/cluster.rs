//! A small cluster that a `Run` can be driven against, on a clock that the test sets.

use std::{
    collections::BTreeMap,
    time::{Duration, SystemTime},
};

use poolwright_core::{
    Error, ErrorKind, Result, Timestamp,
    migration::{DrainRequest, Migration, MigrationRequest, RollbackRequest},
    snapshot::{Kind, Pod},
    steps::{
        Action, ApiFailure, Event, FollowUp, NodeEdit, Observation, PlaceholderRights, Response,
        Run, RunSpec, RunWork, UndoWork, WatchEvent, Write, give_back,
    },
};

use crate::{network::Network, objects::*};

const TICK: Duration = Duration::from_millis(100);
/// The fixtures' pods are a day older than this.
const BEGINNING: u64 = 1_767_268_800;

pub fn seconds(count: u64) -> Duration {
    Duration::from_secs(count)
}

/// What a pod does on a node of the pool `new`. Elsewhere it is Ready after a second.
#[derive(Clone, Copy, PartialEq)]
pub enum OnTarget {
    Works,
    Waits(&'static str),
    CrashesAfter(Duration),
}

pub type Interceptor = Box<dyn Fn(&Action) -> Option<Response>>;

pub struct Cluster {
    /// By kind and name.
    objects: BTreeMap<(String, String), Value>,
    /// When each pod that is starting got its node.
    scheduled_at: BTreeMap<String, Duration>,
    made: usize,
    /// Whether an object has changed since the last tick.
    has_changed: bool,
    pub now: Duration,
    began: Duration,
    pub on_target: OnTarget,
    /// When the pool `new` gets its first node.
    pub node_comes_at: Option<Duration>,
    /// The apps whose pods nothing replaces.
    pub unreplaced: Vec<&'static str>,
    pub rights: PlaceholderRights,
    /// Answers some actions in the server's place.
    pub interceptor: Interceptor,
    /// Changes the work before it is planned.
    pub prepare: fn(&mut RunWork, &poolwright_core::Snapshot),
    pub network: Network,
    run: Option<Run>,
    /// When the run has asked to be woken, unless it has had news since.
    wake_at: Option<Duration>,
    /// The data of each operation's checkpoint.
    pub checkpoints: BTreeMap<String, Value>,
    /// Each action, with its time.
    pub actions: Vec<(Duration, Action)>,
    pub events: Vec<Event>,
    pub fewest_ready: BTreeMap<String, usize>,
    /// The most pods, and the most apps, that were down at once.
    pub most_down: (usize, usize),
}

fn text(value: &Value) -> String {
    value.as_str().unwrap_or_default().into()
}

fn lean<T: serde::de::DeserializeOwned>(object: &Value) -> T {
    serde_json::from_value(object.clone()).unwrap()
}

pub fn is_ready(pod: &Value) -> bool {
    pod["status"]["conditions"][0] == json!({ "type": "Ready", "status": "True" })
}

pub fn is_released(pod: &Value) -> bool {
    !pod["metadata"]["labels"]["poolwright/released"].is_null()
}

fn observation(kind: &str, event: WatchEvent<Value>) -> Option<Observation> {
    fn typed<T: serde::de::DeserializeOwned>(event: WatchEvent<Value>) -> WatchEvent<T> {
        match event {
            WatchEvent::List(objects) => WatchEvent::List(objects.iter().map(lean).collect()),
            WatchEvent::Apply(object) => WatchEvent::Apply(lean(&object)),
            WatchEvent::Delete(object) => WatchEvent::Delete(lean(&object)),
        }
    }
    match kind {
        "Node" => Some(Observation::Nodes(typed(event))),
        "Pod" => Some(Observation::Pods(typed(event))),
        "PodDisruptionBudget" => Some(Observation::Budgets(typed(event))),
        _ => None,
    }
}

/// Has a run keep to its own plan, as if somebody had reviewed that.
pub fn approve(work: &mut RunWork, snapshot: &poolwright_core::Snapshot) {
    work.approved = Some(work.preview(snapshot).unwrap().answer.approval);
}

pub fn follow_up(cluster: &mut Cluster) -> &'static str {
    match cluster.run().follow_up() {
        None => "stop",
        Some(FollowUp::Undo(_)) => "undo",
        Some(FollowUp::RollBack(_)) => "roll back",
    }
}

pub fn not_ready() -> Value {
    json!({ "status": { "phase": "Running", "conditions": [{ "type": "Ready", "status": "False" }] } })
}

pub fn refusal(status: u16, reason: &str, message: &str) -> Response {
    Response::Failed(ApiFailure {
        error: Error::new(ErrorKind::Cluster, "api-error", message),
        status: Some(status),
        reasons: vec![reason.into()],
        retry_after: None,
    })
}

impl Cluster {
    /// The node `old-0`, and these objects.
    pub fn new(objects: impl IntoIterator<Item = Value>) -> Self {
        let mut cluster = Self {
            objects: BTreeMap::new(),
            scheduled_at: BTreeMap::new(),
            made: 0,
            has_changed: true,
            now: Duration::ZERO,
            began: Duration::ZERO,
            on_target: OnTarget::Works,
            node_comes_at: None,
            unreplaced: Vec::new(),
            rights: PlaceholderRights {
                namespaces: vec![("default".into(), Some(Vec::new()))],
                priority_class: true,
            },
            interceptor: Box::new(|_| None),
            prepare: |_, _| {},
            network: Network::default(),
            run: None,
            wake_at: None,
            checkpoints: BTreeMap::new(),
            actions: Vec::new(),
            events: Vec::new(),
            fewest_ready: BTreeMap::new(),
            most_down: (0, 0),
        };
        for object in [node("old-0", "old")].into_iter().chain(objects) {
            let metadata = json!({ "uid": object["metadata"]["name"], "creationTimestamp": "2025-12-31T12:00:00Z" });
            cluster.put(json!({ "metadata": metadata }).with(object));
        }
        cluster.update_budgets();
        cluster
    }

    /// The same, with the node `new-0` too.
    pub fn with_target(objects: impl IntoIterator<Item = Value>) -> Self {
        Self::new(objects.into_iter().chain([node("new-0", "new")]))
    }

    pub fn clock(&self) -> Timestamp {
        Timestamp::from_unix_seconds((BEGINNING + self.now.as_secs()) as i64)
    }

    pub fn all(&self, kind: &str) -> Vec<Value> {
        self.objects
            .iter()
            .filter(|((known, _), _)| known == kind)
            .map(|(_, it)| it.clone())
            .collect()
    }

    pub fn get(&self, kind: &str, name: &str) -> Value {
        self.objects[&(kind.into(), name.into())].clone()
    }

    /// The real pods on nodes whose names start so.
    pub fn pods_on(&self, start: &str) -> Vec<Value> {
        let mut pods = self.all("Pod");
        pods.retain(|pod| {
            text(&pod["spec"]["nodeName"]).starts_with(start)
                && !pod["metadata"]["labels"]["app"].is_null()
        });
        pods
    }

    pub fn put(&mut self, object: Value) {
        self.has_changed = true;
        self.show(&text(&object["kind"]), WatchEvent::Apply(object.clone()));
        self.objects.insert((text(&object["kind"]), text(&object["metadata"]["name"])), object);
    }

    pub fn patch(&mut self, kind: &str, name: &str, patch: Value) {
        self.put(self.get(kind, name).with(patch));
    }

    pub fn delete(&mut self, kind: &str, name: &str) {
        let Some(object) = self.objects.remove(&(kind.into(), name.into())) else { return };
        self.scheduled_at.remove(name);
        self.has_changed = true;
        self.show(kind, WatchEvent::Delete(object));
    }

    fn show(&mut self, kind: &str, event: WatchEvent<Value>) {
        if let Some(observation) = observation(kind, event).filter(|_| self.run.is_some()) {
            self.network.send_event(observation, self.now);
        }
    }

    /// Leaves a pod's status to the test.
    pub fn freeze(&mut self, name: &str) {
        self.scheduled_at.remove(name);
    }

    /// Deletes a pod, which its controller then replaces.
    pub fn replace(&mut self, name: &str) {
        let pod = self.get("Pod", name);
        self.delete("Pod", name);
        if !is_released(&pod) {
            self.create_like(&pod);
        }
    }

    fn create_like(&mut self, pod: &Value) {
        if self.unreplaced.contains(&pod["metadata"]["labels"]["app"].as_str().unwrap()) {
            return;
        }
        self.made += 1;
        let name = format!("{}-r{}", text(&pod["metadata"]["labels"]["app"]), self.made);
        let metadata = json!({ "name": name, "uid": name, "creationTimestamp": self.clock(), "annotations": null });
        let pod = pod
            .clone()
            .with(json!({ "metadata": metadata, "spec": { "nodeName": null }, "status": null }));
        let unschedulable = json!({ "type": "PodScheduled", "status": "False", "message": "0/1 nodes are available" });
        let conditions =
            if self.free_node(&pod).is_some() { json!([]) } else { json!([unschedulable]) };
        self.put(pod.with(json!({ "status": { "phase": "Pending", "conditions": conditions } })));
    }

    /// Starts `migrate old --to new` with these options. A run that is under way is killed.
    pub fn start(&mut self, options: Value) -> &mut Self {
        let request: MigrationRequest =
            request(json!({ "pools": ["old"], "to": ["new"] }).with(options));
        self.begin(request.into()).unwrap()
    }

    pub fn start_drain(&mut self, options: Value) -> &mut Self {
        self.begin(request::<DrainRequest>(options).into()).unwrap()
    }

    pub fn start_rollback(&mut self, options: Value) -> Result<&mut Self> {
        self.begin(request::<RollbackRequest>(options).into())
    }

    fn begin(&mut self, spec: RunSpec) -> Result<&mut Self> {
        let snapshot = self.snapshot();
        let mut work = spec.work(&snapshot, self.system_time())?;
        for id in work.wanted_checkpoints() {
            if let Some(data) = self.checkpoints.get(&id) {
                work.add_checkpoint(&id, &lean(&json!({ "data": data })));
            }
        }
        work.placeholder_rights = self.rights.clone();
        (self.prepare)(&mut work, &snapshot);
        let preview = work.preview(&snapshot)?;
        preview.answer.require_clear()?;
        self.run = Some(Run::new(&snapshot, work, preview, Duration::ZERO));
        (self.began, self.wake_at) = (self.now, Some(Duration::ZERO));
        self.actions.clear();
        self.network.reset();
        Ok(self)
    }

    fn system_time(&self) -> SystemTime {
        SystemTime::UNIX_EPOCH + seconds(BEGINNING) + self.now
    }

    pub fn snapshot(&self) -> poolwright_core::Snapshot {
        let header = json!({ "format": 1, "takenAt": self.clock() });
        let items = Vec::from_iter(self.objects.values());
        json!({ "kind": "List", "poolwright": header, "items": items }).to_string().parse().unwrap()
    }

    pub fn run(&mut self) -> &mut Run {
        self.run.as_mut().unwrap()
    }

    /// Drives the run until `condition` holds, which must be before its end.
    pub fn until(&mut self, condition: impl Fn(&Self) -> bool) -> &mut Self {
        while !condition(self) {
            assert!(self.tick().is_none(), "the run ended first");
        }
        self
    }

    /// Drives the run to its end.
    pub fn finish(&mut self) -> Result<Migration> {
        loop {
            if let Some(outcome) = self.tick() {
                return outcome.map_err(|error| self.run().describe_failure(error, None));
            }
        }
    }

    pub fn cancel(&mut self) -> Error {
        self.run().stop(Error::new(ErrorKind::Cancelled, "cancelled", "stopped"));
        self.wake_at = Some(Duration::ZERO);
        self.finish().unwrap_err()
    }

    /// Lets time pass with no run.
    pub fn wait(&mut self, time: Duration) {
        self.run = None;
        self.now += time;
        self.schedule();
        self.update_budgets();
    }

    /// When each eviction was sent, and for which pod.
    pub fn evictions(&self) -> Vec<(Duration, String)> {
        let evicted = |(at, action): &(Duration, Action)| match action {
            Action::Evict(eviction) => Some((*at, eviction.pod.name.clone())),
            _ => None,
        };
        self.actions.iter().filter_map(evicted).collect()
    }

    fn tick(&mut self) -> Option<Result<Migration>> {
        self.now += TICK;
        self.schedule();
        if self.has_changed {
            self.update_budgets();
            self.measure();
            self.has_changed = false;
        }
        let elapsed = self.now - self.began;
        assert!(elapsed < seconds(7200), "the run never ends");
        // As the client does, it steps only when there is news or the run has asked for it.
        loop {
            let (events, replies) = self.network.deliver(self.now);
            if events.is_empty() && replies.is_empty() && self.wake_at.is_none_or(|at| elapsed < at)
            {
                return None;
            }
            events.into_iter().for_each(|event| self.run().observe(event, elapsed));
            for (action, response) in replies {
                self.run().record(&action, response, elapsed);
            }
            let step = self.run().step(elapsed, 16);
            self.wake_at = step.wake_at;
            for action in step.actions {
                let response = (self.interceptor)(&action).unwrap_or_else(|| self.serve(&action));
                self.actions.push((elapsed, action.clone()));
                self.network.send_reply(action, response, self.now);
                if self.has_changed {
                    self.measure();
                }
            }
            let events = self.run().take_events();
            self.events.extend(events);
            if self.run().is_over() {
                return Some(self.run().outcome());
            }
        }
    }

    fn serve(&mut self, action: &Action) -> Response {
        let id = self.run().operation().id().to_owned();
        match action {
            Action::Watch => {
                self.network.restart_watches();
                for kind in ["Node", "Pod", "PodDisruptionBudget"] {
                    self.show(kind, WatchEvent::List(self.all(kind)));
                }
            }
            Action::Interrupt => self.network.drop_replies(),
            Action::Read => return Response::Snapshot(self.snapshot().into()),
            Action::ReadNode(name) => {
                let node = self.objects.get(&("Node".into(), name.clone())).map(lean);
                let pods =
                    self.all("Pod").into_iter().filter(|pod| pod["spec"]["nodeName"] == **name);
                return Response::Node(node, pods.map(|pod| lean(&pod)).collect());
            }
            Action::EditNode(node, edit) => self.edit_node(node.name(), *edit),
            Action::HoldNode(node, holds) => self.edit_node(node.name(), NodeEdit::Hold(*holds)),
            Action::Undo(id) => self.undo(id),
            Action::EditNodePool(name, edit) => {
                let pool = self.get("NodePool", name);
                let write = self.run().operation().edit_node_pool(&pool, *edit).unwrap();
                self.write("NodePool", name, write);
            }
            Action::Revert(object) => self.revert(&id, object.kind, &object.name),
            Action::ResetCheckpoint(data) => drop(self.checkpoints.insert(id, data.clone())),
            Action::SaveCheckpoint(_) if self.network.refuses_checkpoint => {
                return refusal(422, "Invalid", "it is too large");
            }
            Action::SaveCheckpoint(data) => {
                let saved = self.checkpoints.get_mut(&id).unwrap();
                *saved = saved.clone().with(data.clone());
            }
            Action::DeleteCheckpoint(id) => drop(self.checkpoints.remove(id)),
            Action::CreatePlaceholder(_, pod) => self.put(pod.clone()),
            Action::DeletePlaceholder(pod) => self.delete("Pod", &pod.name),
            Action::DeletePlaceholders => {
                for pod in
                    self.all("Pod").iter().filter(|it| it["metadata"]["labels"]["app"].is_null())
                {
                    self.delete("Pod", &text(&pod["metadata"]["name"]));
                }
            }
            Action::Evict(eviction) => {
                eviction.placeholder.iter().for_each(|it| self.delete("Pod", &it.name));
                let Some(pod) = self.objects.get(&("Pod".into(), eviction.pod.name.clone())) else {
                    return refusal(404, "NotFound", "no such pod");
                };
                if !eviction.ignores_budget && !self.budget_allows(pod) {
                    return refusal(429, "DisruptionBudget", "it would violate the budget");
                }
                self.replace(&eviction.pod.name);
                self.update_budgets();
            }
            Action::Release { pod, write, placeholder } => {
                placeholder.iter().for_each(|it| self.delete("Pod", &it.name));
                let original = self.get("Pod", pod.name());
                self.write("Pod", pod.name(), Some(write.clone()));
                self.create_like(&original);
            }
            Action::GiveBack(_) => self.give_back(),
            Action::GetWorkload(key, kind) => {
                let found = self.objects.get(&(kind.name().into(), key.name.to_string()));
                return Response::Workload(found.map(lean));
            }
            Action::EditPriorities { .. }
            | Action::CreatePriorityClass(_)
            | Action::DeletePriorityClass
            | Action::RunCommand { .. } => {}
        }
        Response::Done
    }

    fn write(&mut self, kind: &str, name: &str, write: Option<Write>) {
        if let Some(Write::Patch(patch)) = write {
            self.patch(kind, name, patch);
        }
    }

    fn edit_node(&mut self, name: &str, edit: NodeEdit) {
        let Some(node) = self.objects.get(&("Node".into(), name.into())).map(lean) else { return };
        let write = self.run().operation().edit_node(&node, edit);
        self.write("Node", name, write);
    }

    fn revert(&mut self, id: &str, kind: Kind, name: &str) {
        let reverted = UndoWork::of(id).revert(kind, &self.get(kind.name(), name)).unwrap();
        self.write(kind.name(), name, reverted.map(|(write, _)| write));
    }

    pub fn undo(&mut self, id: &str) {
        self.give_back();
        for node in self.all("Node") {
            self.revert(id, Kind::Node, &text(&node["metadata"]["name"]));
        }
    }

    /// The ReplicaSet then has a pod too many, and removes its newest.
    fn give_back(&mut self) {
        for pod in self.all("Pod").into_iter().filter(is_released) {
            self.write("Pod", &text(&pod["metadata"]["name"]), give_back(&lean::<Pod>(&pod)));
            let mut adopted = self.get("Pod", &text(&pod["metadata"]["name"]));
            adopted["metadata"]["ownerReferences"][0]["controller"] = true.into();
            self.put(adopted);
            let app = text(&pod["metadata"]["labels"]["app"]);
            let replicas = self.replicas(&app);
            if replicas.len() as u64
                > self.get("Deployment", &app)["spec"]["replicas"].as_u64().unwrap()
            {
                self.delete("Pod", &text(&replicas.last().unwrap()["metadata"]["name"]));
            }
        }
    }

    fn replicas(&self, app: &str) -> Vec<Value> {
        let pods = self.objects.range(("Pod".into(), app.into())..).map(|(_, pod)| pod);
        pods.take_while(|pod| pod["metadata"]["labels"]["app"] == app).cloned().collect()
    }

    fn budget_allows(&self, pod: &Value) -> bool {
        let key = ("PodDisruptionBudget".into(), text(&pod["metadata"]["labels"]["app"]));
        let Some(status) = self.objects.get(&key).map(|budget| &budget["status"]) else {
            return true;
        };
        let is_met = status["currentHealthy"].as_i64() >= status["desiredHealthy"].as_i64();
        status["disruptionsAllowed"].as_i64() > Some(0)
            || !is_ready(pod) && is_met
            || pod["status"]["phase"] == "Pending"
    }

    fn update_budgets(&mut self) {
        for budget in self.all("PodDisruptionBudget") {
            let replicas = self.replicas(&text(&budget["metadata"]["name"]));
            let healthy = replicas.iter().filter(|pod| is_ready(pod)).count() as i64;
            let expected = replicas.iter().filter(|pod| !is_released(pod)).count();
            let desired = expected as i64 - budget["spec"]["maxUnavailable"].as_i64().unwrap();
            let status = json!({
                "currentHealthy": healthy,
                "desiredHealthy": desired,
                "expectedPods": expected,
                "disruptionsAllowed": (healthy - desired).max(0),
            });
            if budget["status"] != status {
                self.put(budget.with(json!({ "status": status })));
            }
        }
    }

    /// The first node that is neither cordoned nor closed, and that the pod selects.
    fn free_node(&self, pod: &Value) -> Option<Value> {
        let pool = &pod["spec"]["nodeSelector"][POOL_LABEL];
        self.all("Node").into_iter().find(|node| {
            node["spec"]["unschedulable"] != true
                && node["spec"]["taints"][0]["key"] != "poolwright/keep-out"
                && (pool.is_null() || node["metadata"]["labels"][POOL_LABEL] == *pool)
        })
    }

    /// Does the work of the autoscaler, the scheduler and the kubelets.
    fn schedule(&mut self) {
        if self.node_comes_at.take_if(|at| *at <= self.now).is_some() {
            self.put(node("new-0", "new"));
        }
        let is_under_way = |((kind, name), pod): &(&(String, String), &Value)| {
            kind == "Pod"
                && (pod["spec"]["nodeName"].is_null() || self.scheduled_at.contains_key(name))
        };
        for pod in
            Vec::from_iter(self.objects.iter().filter(is_under_way).map(|(_, pod)| pod.clone()))
        {
            let name = text(&pod["metadata"]["name"]);
            if pod["spec"]["nodeName"].is_null() {
                let Some(node) = self.free_node(&pod) else { continue };
                self.scheduled_at.insert(name, self.now);
                self.put(pod.with(json!({ "spec": { "nodeName": node["metadata"]["name"] }, "status": { "conditions": [] } })));
            } else if let Some(status) =
                self.scheduled_at.get(&name).and_then(|at| self.status(&pod, self.now - *at))
            {
                let updated = pod.clone().with(status);
                if updated != pod {
                    self.put(updated);
                }
            }
        }
    }

    fn status(&self, pod: &Value, age: Duration) -> Option<Value> {
        let waiting = |reason: &str, restarts: u32| {
            let ended = (restarts > 0).then(|| json!({ "reason": "OOMKilled", "exitCode": 137 }));
            let state = json!({ "name": "main", "restartCount": restarts, "state": { "waiting": { "reason": reason } }, "lastState": { "terminated": ended } });
            not_ready().with(json!({ "status": { "containerStatuses": [state] } }))
        };
        let is_on_target = text(&pod["spec"]["nodeName"]).starts_with("new");
        let behaviour = if is_on_target { self.on_target } else { OnTarget::Works };
        match behaviour {
            _ if age < seconds(1) => None,
            _ if pod["metadata"]["labels"]["broken"] == "true" => {
                Some(waiting("CrashLoopBackOff", 3))
            }
            OnTarget::Waits(reason) => {
                Some(waiting(reason, u32::from(reason == "CrashLoopBackOff")))
            }
            OnTarget::CrashesAfter(time) if age >= seconds(1) + time => {
                Some(waiting("CrashLoopBackOff", 1))
            }
            _ => Some(
                json!({ "status": { "phase": "Running", "conditions": [{ "type": "Ready", "status": "True" }] } }),
            ),
        }
    }

    fn measure(&mut self) {
        let mut pods_down = 0;
        let mut apps_down = 0;
        for workload in [self.all("Deployment"), self.all("StatefulSet")].concat() {
            let app = text(&workload["metadata"]["name"]);
            let replicas = self.replicas(&app);
            let ready = replicas.iter().filter(|pod| is_ready(pod)).count();
            pods_down += replicas.len() - ready;
            apps_down += usize::from(ready == 0);
            self.fewest_ready
                .entry(app)
                .and_modify(|fewest| *fewest = ready.min(*fewest))
                .or_insert(ready);
        }
        self.most_down = (self.most_down.0.max(pods_down), self.most_down.1.max(apps_down));
    }
}
