//! A small cluster that a `Run` can be driven against, on a clock that the test sets.

use std::{
    collections::BTreeMap,
    time::{Duration, SystemTime},
};

use poolwright_core::{
    Error, ErrorKind, Result, Timestamp,
    migration::{Migration, MigrationRequest, RollbackRequest},
    snapshot::{Budget, Node, Pod},
    steps::{
        Action, ApiFailure, Event, MigrationWork, PlaceholderRights, Response, RollbackWork, Run,
        WatchEvent, Write,
        surge::{self, SurgeStep},
    },
};

use crate::objects::*;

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
    run: Option<(Run, Migration, Option<Duration>)>,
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
                namespace: "default".into(),
                pods: true,
                priority_class: true,
            },
            interceptor: Box::new(|_| None),
            run: None,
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
        if let Some((run, ..)) = &mut self.run {
            match object["kind"].as_str().unwrap() {
                "Node" => run.apply(WatchEvent::<Node>::Apply(lean(&object))),
                "Pod" => run.apply(WatchEvent::<Pod>::Apply(lean(&object))),
                "PodDisruptionBudget" => run.apply(WatchEvent::<Budget>::Apply(lean(&object))),
                _ => {}
            }
        }
        self.objects.insert((text(&object["kind"]), text(&object["metadata"]["name"])), object);
    }

    pub fn patch(&mut self, kind: &str, name: &str, patch: Value) {
        self.put(self.get(kind, name).with(patch));
    }

    pub fn delete(&mut self, kind: &str, name: &str) {
        let Some(object) = self.objects.remove(&(kind.into(), name.into())) else { return };
        self.scheduled_at.remove(name);
        self.has_changed = true;
        match (&mut self.run, kind) {
            (Some((run, ..)), "Node") => run.apply(WatchEvent::<Node>::Delete(lean(&object))),
            (Some((run, ..)), "Pod") => run.apply(WatchEvent::<Pod>::Delete(lean(&object))),
            _ => {}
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
        self.create_like(&pod);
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
        let snapshot = self.snapshot();
        let work = MigrationWork::new(&snapshot, &request, self.system_time()).unwrap();
        work.answer.require_clear().unwrap();
        self.begin(Run::new(&snapshot, &work, &self.rights), work.answer, request.check().unwrap())
    }

    pub fn start_rollback(&mut self, options: Value) -> Result<&mut Self> {
        let request: RollbackRequest = request(options);
        let snapshot = self.snapshot();
        let work = RollbackWork::new(&snapshot, &request, self.system_time())?.migration.unwrap();
        work.answer.require_clear()?;
        Ok(self.begin(Run::new(&snapshot, &work, &self.rights), work.answer, request.check()?))
    }

    pub fn limit_consent_to_plan(&mut self) {
        let (run, answer, _) = self.run.as_mut().unwrap();
        run.limit_consent(&answer.approval);
    }

    fn begin(&mut self, run: Run, answer: Migration, timeout: Option<Duration>) -> &mut Self {
        self.run = Some((run, answer, timeout));
        self.began = self.now;
        self.actions.clear();
        self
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
        &mut self.run.as_mut().unwrap().0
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
                return outcome.map_err(|error| self.run().describe_failure(error, false));
            }
        }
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
        let (run, answer, timeout) = self.run.as_mut().unwrap();
        if timeout.is_some_and(|timeout| elapsed >= timeout) {
            return Some(Err(run.timed_out(elapsed)));
        }
        let actions = match run.next_actions(elapsed, 16) {
            Ok(actions) => actions,
            Err(error) => return Some(Err(error)),
        };
        if run.is_done() {
            return Some(run.conclude(answer).map(|()| answer.clone()));
        }
        for action in actions {
            let response = (self.interceptor)(&action).unwrap_or_else(|| self.serve(&action));
            self.run().record(&action, response, elapsed);
            self.actions.push((elapsed, action));
        }
        let events = self.run().take_events();
        self.events.extend(events);
        if self.has_changed {
            self.measure();
        }
        None
    }

    fn serve(&mut self, action: &Action) -> Response {
        match action {
            Action::EditNode(node, edit) => {
                let current = lean(&self.get("Node", node.name()));
                if let Some(Write::Patch(patch)) = self.run().operation().edit_node(&current, *edit)
                {
                    self.patch("Node", node.name(), patch);
                }
            }
            Action::Undo(_) => self.patch(
                "Node",
                "old-0",
                json!({ "spec": null, "metadata": { "annotations": null } }),
            ),
            Action::EditNodePool(name, _) => panic!("these clusters have no NodePool {name}"),
            Action::CreatePlaceholder(_, pod) => self.put(pod.clone()),
            Action::DeletePlaceholder(pod) => self.delete("Pod", &pod.name),
            Action::Evict(eviction) => {
                if let Some(placeholder) = &eviction.placeholder {
                    self.delete("Pod", &placeholder.name);
                }
                if !eviction.ignores_budget
                    && !self.budget_allows(&self.get("Pod", &eviction.pod.name))
                {
                    return refusal(429, "DisruptionBudget", "it would violate the budget");
                }
                self.replace(&eviction.pod.name);
                self.update_budgets();
            }
            Action::GetWorkload(key, kind) => {
                return Response::Workload(Some(lean(&self.get(kind.name(), &key.name))));
            }
            Action::Surge(key, step) => return self.surge(&key.name, step),
            Action::EditPriorities { .. } | Action::CreatePriorityClass(_) => {}
        }
        Response::Done
    }

    fn surge(&mut self, app: &str, step: &SurgeStep) -> Response {
        let ready = self.replicas(app).iter().filter(|pod| is_ready(pod)).count();
        let before = lean(
            &self.get("Deployment", app).with(json!({ "status": { "availableReplicas": ready } })),
        );
        let write = match step {
            SurgeStep::HoldAutoscalers => return Response::Done,
            SurgeStep::MarkOldPod(pod) => {
                let Write::Patch(patch) = surge::remove_first(pod) else { panic!() };
                self.patch("Pod", pod.name(), patch);
                return Response::Done;
            }
            SurgeStep::ScaleUp => surge::scale_up(&before, self.run().operation()),
            SurgeStep::ScaleDown { available } => surge::scale_down(&before, *available),
        };
        if let Some(Write::Patch(patch)) = write {
            self.patch("Deployment", app, patch);
            let original = self.replicas(app).swap_remove(0);
            match step {
                SurgeStep::ScaleUp => self.create_like(&original),
                _ => self.delete("Pod", &text(&original["metadata"]["name"])),
            }
        }
        Response::Workload(Some(Box::new(before)))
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
            let desired =
                replicas.len() as i64 - budget["spec"]["maxUnavailable"].as_i64().unwrap();
            let status = json!({
                "currentHealthy": healthy,
                "desiredHealthy": desired,
                "expectedPods": replicas.len(),
                "disruptionsAllowed": (healthy - desired).max(0),
            });
            self.put(budget.with(json!({ "status": status })));
        }
    }

    /// The first node that is not cordoned, and that the pod selects.
    fn free_node(&self, pod: &Value) -> Option<Value> {
        let pool = &pod["spec"]["nodeSelector"][POOL_LABEL];
        self.all("Node").into_iter().find(|node| {
            node["spec"]["unschedulable"] != true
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
        for workload in self.all("Deployment") {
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
