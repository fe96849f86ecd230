//! Stands in for the cluster autoscaler: adds nodes for unschedulable pods, and never removes any.
//!
//! It shares no code with poolwright, so that the two cannot agree on a mistake.

mod expander;
mod fit;
mod group;
mod status;

use std::{
    cmp::Reverse,
    collections::HashSet,
    sync::{
        Arc, Mutex,
        mpsc::{self, Receiver, RecvTimeoutError, Sender},
    },
    thread::{self, JoinHandle},
    time::{Duration, Instant},
};

use fastrand::Rng;
use serde_json::Value;

use self::fit::NodeInfo;
pub use self::group::NodeGroup;
use crate::{Api, items};

const DEFAULT_SCAN_INTERVAL: Duration = Duration::from_millis(500);
/// Pods of a lower priority cause no scale-up, and their room counts as free.
const EXPENDABLE_PRIORITY_CUTOFF: i64 = -10;

/// A running autoscaler. Dropping it stops it, and the nodes that are still booting never join.
pub struct Autoscaler {
    state: Arc<Mutex<State>>,
    stop: Sender<()>,
    thread: Option<JoinHandle<()>>,
}

impl Api {
    /// Starts an autoscaler that scans every 500 ms. Its status ConfigMap is there on return.
    pub fn autoscaler(&self, groups: impl IntoIterator<Item = NodeGroup>) -> Autoscaler {
        self.autoscaler_scanning(DEFAULT_SCAN_INTERVAL, groups)
    }

    /// Starts an autoscaler that scans at this interval.
    pub fn autoscaler_scanning(
        &self,
        interval: Duration,
        groups: impl IntoIterator<Item = NodeGroup>,
    ) -> Autoscaler {
        let mut state = State {
            api: self.clone(),
            groups: groups.into_iter().collect(),
            booting: Vec::new(),
            seen_pods: HashSet::new(),
            written_status: Value::Null,
            random: None,
            scans: 0,
            scale_ups: 0,
            nodes_requested: 0,
            nodes_added: 0,
        };
        state.scan().unwrap();
        let state = Arc::new(Mutex::new(state));
        let (stop, stopped) = mpsc::channel();
        let shared = Arc::clone(&state);
        let thread = thread::spawn(move || run(&shared, interval, &stopped));
        Autoscaler { state, stop, thread: Some(thread) }
    }
}

impl Autoscaler {
    /// How many times it has asked a group for more nodes.
    pub fn scale_ups(&self) -> usize {
        self.state.lock().unwrap().scale_ups
    }

    /// How many nodes have booted and joined the cluster.
    pub fn nodes_added(&self) -> usize {
        self.state.lock().unwrap().nodes_added
    }

    /// Makes it choose among groups of equal priority as the `random` expander does.
    pub fn choosing_at_random(self, seed: u64) -> Self {
        self.state.lock().unwrap().random = Some(Rng::with_seed(seed));
        self
    }

    /// Begins or ends a stock-out, in which a group is in `Backoff` and loses its booting nodes.
    pub fn set_stock_out(&self, pool: &str, is_stocked_out: bool) {
        let mut state = self.state.lock().unwrap();
        let group = state.groups.iter_mut().find(|group| group.pool == pool).unwrap();
        group.is_stocked_out = is_stocked_out;
        if is_stocked_out {
            state.booting.retain(|booting| group::pool_of(&booting.node) != pool);
        }
    }

    /// Waits long enough for it to act on the cluster as it is now, or to show that it will not.
    pub fn wait_for_scans(&self) {
        let scans = || self.state.lock().unwrap().scans;
        let enough = scans() + 2;
        crate::wait_until("the autoscaler has scanned twice", || scans() >= enough);
    }
}

impl Drop for Autoscaler {
    fn drop(&mut self) {
        let _ = self.stop.send(());
        let outcome = self.thread.take().unwrap().join();
        assert!(outcome.is_ok() || thread::panicking(), "the autoscaler panicked");
    }
}

fn run(state: &Mutex<State>, interval: Duration, stopped: &Receiver<()>) {
    let mut next_scan = Instant::now() + interval;
    let mut pause = interval;
    while stopped.recv_timeout(pause) == Err(RecvTimeoutError::Timeout) {
        let mut state = state.lock().unwrap();
        state.register_booted_nodes();
        if Instant::now() >= next_scan {
            // A test may be restarting the API server. The next scan starts afresh.
            if let Err(error) = state.scan() {
                eprintln!("the autoscaler's scan failed: {error}");
            }
            next_scan = Instant::now() + interval;
        }
        let joins = state.booting.iter().map(|booting| booting.joins_at);
        pause = joins.fold(next_scan, Instant::min).saturating_duration_since(Instant::now());
    }
}

struct BootingNode {
    node: Value,
    joins_at: Instant,
}

struct State {
    api: Api,
    groups: Vec<NodeGroup>,
    booting: Vec<BootingNode>,
    /// The UIDs of the pods that were unschedulable in the last scan.
    seen_pods: HashSet<String>,
    written_status: Value,
    /// Chooses among groups of equal priority. Without it, the first wins.
    random: Option<Rng>,
    scans: usize,
    scale_ups: usize,
    nodes_requested: usize,
    nodes_added: usize,
}

impl State {
    fn register_booted_nodes(&mut self) {
        let now = Instant::now();
        for mut booting in std::mem::take(&mut self.booting) {
            if booting.joins_at > now {
                self.booting.push(booting);
            } else if let Err(error) = self.api.try_send("POST", "/api/v1/nodes", &booting.node) {
                eprintln!("a booted node cannot join: {error}");
                booting.joins_at = now + Duration::from_millis(200);
                self.booting.push(booting);
            } else {
                self.nodes_added += 1;
            }
        }
    }

    fn scan(&mut self) -> kube::Result<()> {
        let nodes = self.list("/api/v1/nodes")?;
        // Most scans find nothing to do, and need not read the bound pods.
        let unbound = self.list("/api/v1/pods?fieldSelector=spec.nodeName%3D")?;
        if unbound.iter().any(needs_a_node) {
            let pods = self.list("/api/v1/pods")?;
            self.scale_up(&nodes, &pods)?;
        }
        self.seen_pods = unbound.iter().filter(|pod| needs_a_node(pod)).map(uid).collect();
        self.write_status(&nodes)?;
        self.scans += 1;
        Ok(())
    }

    /// Asks one group for all the nodes that the unschedulable pods need of it.
    fn scale_up(&mut self, registered: &[Value], pods: &[Value]) -> kube::Result<()> {
        let booting = self.booting.iter().map(|booting| &booting.node);
        let nodes: Vec<_> = registered.iter().chain(booting).collect();
        let unplaced = pods_without_room(&nodes, pods);
        // More pods are likely to follow ones that are all new.
        if !unplaced.iter().any(|pod| self.seen_pods.contains(&uid(pod))) {
            return Ok(());
        }
        let mut options = Vec::new();
        for group in self.groups.iter().filter(|group| !group.is_stocked_out) {
            let new_nodes = group.nodes_for(&unplaced, &nodes, self.nodes_requested);
            if !new_nodes.is_empty() {
                options.push((group, new_nodes));
            }
        }
        if let Some(random) = &mut self.random {
            random.shuffle(&mut options);
        }
        let priorities = expander::Priorities::read(&self.api)?;
        let best = options.into_iter().min_by_key(|(group, _)| Reverse(priorities.of(&group.id())));
        if let Some((group, new_nodes)) = best {
            self.scale_ups += 1;
            self.nodes_requested += new_nodes.len();
            let joins_at = Instant::now() + group.boot_time;
            self.booting.extend(new_nodes.into_iter().map(|node| BootingNode { node, joins_at }));
        }
        Ok(())
    }

    fn write_status(&mut self, registered: &[Value]) -> kube::Result<()> {
        let of_group = |group: &NodeGroup| {
            let booting = self.booting.iter().filter(|booting| group.has(&booting.node));
            let registered = registered.iter().filter(|node| group.has(node));
            status::of_group(group, registered.count(), booting.count())
        };
        let groups: Value = self.groups.iter().map(of_group).collect();
        if groups != self.written_status {
            status::write(&self.api, &groups)?;
            self.written_status = groups;
        }
        Ok(())
    }

    fn list(&self, path: &str) -> kube::Result<Vec<Value>> {
        let mut list = self.api.try_send("GET", path, &Value::Null)?;
        Ok(list["items"].as_array_mut().map(std::mem::take).unwrap_or_default())
    }
}

/// The unschedulable pods that are left after the free room on `nodes` is used, largest first.
fn pods_without_room<'a>(nodes: &[&Value], pods: &'a [Value]) -> Vec<&'a Value> {
    let mut infos = Vec::new();
    for node in nodes {
        let mut info = NodeInfo::new(Value::clone(node));
        pods.iter().filter(|pod| occupies(pod, node)).for_each(|pod| info.add(pod));
        infos.push(info);
    }
    let mut pending: Vec<_> = pods.iter().filter(|pod| needs_a_node(pod)).collect();
    pending.sort_by_key(|pod| Reverse(fit::request(pod, "cpu")));
    pending.retain(|pod| !fit::place(pod, &mut infos));
    pending
}

fn needs_a_node(pod: &Value) -> bool {
    let is_unschedulable = items(&pod["status"]["conditions"])
        .iter()
        .any(|it| it["type"] == "PodScheduled" && it["reason"] == "Unschedulable");
    is_unschedulable
        && !is_expendable(pod)
        && pod["status"]["nominatedNodeName"].is_null()
        && pod["metadata"]["deletionTimestamp"].is_null()
}

/// Whether the pod takes room on the node, or will once it has preempted others there.
fn occupies(pod: &Value, node: &Value) -> bool {
    let node_name = pod["spec"].get("nodeName").unwrap_or(&pod["status"]["nominatedNodeName"]);
    let has_ended = matches!(pod["status"]["phase"].as_str(), Some("Succeeded" | "Failed"));
    *node_name == node["metadata"]["name"] && !has_ended && !is_expendable(pod)
}

fn is_expendable(pod: &Value) -> bool {
    pod["spec"]["priority"].as_i64().unwrap_or(0) < EXPENDABLE_PRIORITY_CUTOFF
}

fn uid(pod: &Value) -> String {
    pod["metadata"]["uid"].as_str().unwrap().into()
}
