//! A drain, as a state machine: it is told what the cluster does and says what to send next.

mod obstacles;
mod orders;
mod replicas;
mod surging;

use std::{
    collections::{BTreeMap, BTreeSet},
    time::Duration,
};

use compact_str::CompactString as Str;
use rustc_hash::FxHashMap;

use self::{
    replicas::{Key, Replicas},
    surging::Surging,
};
use super::{MigrationRequest, plan::MigrationWork};
use crate::{
    Error, ErrorKind, Result, Snapshot, Timestamp, codes,
    snapshot::{Budget, Kind, Node, Pod, find},
};

/// A scheduler that has yet to hear of a cordon may bind a few more pods.
const SPARE_RETURNS: usize = 3;
/// A pod this young that is not Ready may be starting, as another migration's last replacement is.
const YOUNG_SECONDS: i64 = 300;

/// A request to send. Its [`Reply`] goes to [`Drain::hear`].
#[derive(Clone, Debug)]
pub enum Order {
    /// Cordon a node that has joined the pools.
    Cordon(Box<Node>),
    /// Evict a pod.
    Evict(Eviction),
    /// Read a workload's `spec.replicas`.
    Recount(Key, Kind),
    /// Give a Deployment its extra replica.
    Raise(Key),
    /// Make a pod the first that its Deployment removes.
    Mark(Key, Box<Pod>),
    /// Take the extra replica away, if so many are available.
    Lower(Key, i32),
}

/// One pod to evict.
#[derive(Clone, Debug)]
pub struct Eviction {
    /// Its namespace.
    pub namespace: String,
    /// Its name.
    pub name: String,
    /// Its UID, so that a replacement of the same name is safe.
    pub uid: Str,
    /// How often this has been tried.
    pub tries: u32,
    budget: Option<Str>,
}

/// How an [`Order`] went.
#[derive(Clone, Debug, PartialEq)]
pub enum Reply {
    /// It is done.
    Done,
    /// The object is gone, or is no longer what the order took it for.
    Moot,
    /// The workload wants this many replicas.
    Replicas(usize),
    /// Not yet: why, and how long to wait.
    Later(String, Duration),
    /// The server will not do it, and why.
    Refused(String),
}

/// How far a drain is.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Verdict {
    /// Pods are leaving, or may yet.
    Going,
    /// Nothing is left that could be moved.
    Over,
}

#[derive(Debug)]
struct Host {
    node: Node,
    /// Whether it is known to have been cordoned.
    was_cordoned: bool,
    is_asked: bool,
    is_reported: bool,
}

#[derive(Debug)]
enum Attempt {
    Sent,
    /// The watch has yet to show it.
    Accepted,
    Deferred {
        until: Duration,
        reason: String,
    },
    Refused(String),
}

#[derive(Debug)]
struct Allowance {
    budget: Budget,
    /// Evictions ordered since its status was last seen, and those still unanswered.
    spent: i32,
    in_flight: i32,
}

/// The state of one drain.
#[derive(Debug)]
pub struct Drain {
    request: MigrationRequest,
    pool_label: Option<String>,
    began: Timestamp,
    /// The nodes of the pools.
    hosts: FxHashMap<Str, Host>,
    workloads: BTreeMap<Key, Replicas>,
    owners: FxHashMap<Str, Key>,
    /// The workloads that have, or have had, a pod to move.
    touched: BTreeSet<Key>,
    /// By namespace, then name.
    budgets: FxHashMap<Str, BTreeMap<Str, Allowance>>,
    /// By the pod's UID, with how many there have been.
    attempts: FxHashMap<Str, (Attempt, u32)>,
    surges: BTreeMap<Key, Surging>,
    skipped: BTreeSet<String>,
    /// The UIDs of all pods seen on the pools, and of those among them that were one too many.
    met: rustc_hash::FxHashSet<Str>,
    returned: BTreeSet<Str>,
    evicted: Vec<String>,
}

impl Drain {
    /// Starts from the snapshot that the plan was made on, with its nodes now cordoned.
    pub fn new(snapshot: &Snapshot, work: &MigrationWork<'_>, request: &MigrationRequest) -> Self {
        let surge = |surge: &super::surge::Surge| {
            let (namespace, name) = (surge.namespace.as_str().into(), surge.name.as_str().into());
            (Key { namespace, kind: "Deployment".into(), name }, Surging::new(surge.is_raised))
        };
        let mut drain = Self {
            request: request.clone(),
            pool_label: snapshot.options.pool_label.clone(),
            began: snapshot.time(),
            hosts: FxHashMap::default(),
            workloads: BTreeMap::new(),
            owners: FxHashMap::default(),
            touched: BTreeSet::new(),
            budgets: FxHashMap::default(),
            attempts: FxHashMap::default(),
            surges: work.surges.iter().map(surge).collect(),
            skipped: work.answer.stayed.iter().cloned().collect(),
            met: Default::default(),
            returned: BTreeSet::new(),
            evicted: Vec::new(),
        };
        snapshot.nodes.iter().for_each(|node| drain.see_node(node.clone()));
        snapshot.pods.iter().for_each(|pod| drain.see_pod(pod.clone()));
        drain.hosts.values_mut().for_each(|host| host.was_cordoned = true);
        drain.returned.clear();
        drain.touched.extend(drain.surges.keys().cloned());

        let young = Timestamp::from_unix_seconds(drain.began.unix_seconds() - YOUNG_SECONDS);
        let resumed_from = work.cordon.operation.resumed_from;
        for (key, replicas) in &mut drain.workloads {
            let workloads = key.counted_kind().map(|kind| snapshot.workloads(kind));
            let stated =
                workloads.and_then(|all| find(all, &key.namespace, &key.name)?.spec.replicas);
            let unfinished = replicas.pods.values().filter(|pod| !pod.is_finished());
            replicas.wanted = match stated {
                Some(count) => count.try_into().unwrap_or_default(),
                None => unfinished.count(),
            };
            let down = || replicas.live().filter(|pod| !pod.is_ready());
            let made = |pod: &Pod| pod.metadata.creation_timestamp;
            (replicas.tolerated, replicas.tolerated_from) = match resumed_from {
                Some(_) => (down().filter(|pod| made(pod) < resumed_from).count(), Duration::ZERO),
                // A run that writes nothing cannot tell whether it resumes another.
                None if !work.answer.undoable => {
                    let placed = down().filter(|pod| !pod.node_name.is_empty());
                    (placed.filter(|pod| made(pod) < Some(young)).count(), Duration::ZERO)
                }
                None => {
                    let newest = down().filter_map(made).max().unwrap_or(young);
                    let seconds = newest.unix_seconds() - young.unix_seconds();
                    let grace = Duration::from_secs(seconds.clamp(0, YOUNG_SECONDS).unsigned_abs());
                    (replicas.shortfall(), grace)
                }
            };
            replicas.arrivals = 0;
        }
        drain
    }

    /// Takes in a node that is new or has changed.
    pub fn see_node(&mut self, node: Node) {
        let pool = node.pool(self.pool_label.as_deref());
        if !self.request.pools.iter().any(|known| Some(known.as_str()) == pool) {
            return self.lose_node(&node);
        }
        let name = node.metadata.name.clone();
        let known = self.hosts.remove(&name).filter(|h| h.node.metadata.uid == node.metadata.uid);
        if known.is_none() {
            let is_here = |(_, replicas): &(&Key, &Replicas)| {
                replicas.pods.values().any(|pod| pod.node_name == name)
            };
            self.touched.extend(self.workloads.iter().filter(is_here).map(|(key, _)| key.clone()));
        }
        let (was_cordoned, is_asked, is_reported) =
            known.map_or((false, false, false), |h| (h.was_cordoned, h.is_asked, h.is_reported));
        let was_cordoned = was_cordoned || node.spec.unschedulable;
        self.hosts.insert(name, Host { node, was_cordoned, is_asked, is_reported });
    }

    /// Takes in that a node is gone.
    pub fn lose_node(&mut self, node: &Node) {
        self.hosts.remove(node.name());
    }

    /// Takes in that these are all the nodes.
    pub fn list_nodes(&mut self, nodes: Vec<Node>) {
        let names: BTreeSet<_> = nodes.iter().map(Node::name).collect();
        self.hosts.retain(|name, _| names.contains(name.as_str()));
        nodes.into_iter().for_each(|node| self.see_node(node));
    }

    /// Takes in a pod that is new or has changed.
    pub fn see_pod(&mut self, pod: Pod) {
        self.lose_pod(&pod);
        if !pod.is_drainable() {
            return;
        }
        let (key, uid) = (Key::of(&pod), pod.metadata.uid.clone());
        let replicas =
            self.workloads.entry(key.clone()).or_insert_with(|| Replicas::new(&key, &pod));
        if let Some(host) = self.hosts.get(&pod.node_name) {
            self.touched.insert(key.clone());
            if self.met.insert(uid.clone()) && host.was_cordoned {
                replicas.arrivals += 1;
                if replicas.arrivals > replicas.pods.len() + SPARE_RETURNS {
                    self.returned.insert(uid.clone());
                }
            }
        }
        replicas.pods.insert(uid.clone(), pod);
        self.owners.insert(uid, key);
    }

    /// Takes in that a pod is gone.
    pub fn lose_pod(&mut self, pod: &Pod) {
        let key = self.owners.remove(&pod.metadata.uid);
        if let Some(replicas) = key.and_then(|key| self.workloads.get_mut(&key)) {
            replicas.pods.remove(&pod.metadata.uid);
        }
    }

    /// Takes in that these are all the pods.
    pub fn list_pods(&mut self, pods: Vec<Pod>) {
        self.workloads.values_mut().for_each(|replicas| replicas.pods.clear());
        self.owners.clear();
        pods.into_iter().for_each(|pod| self.see_pod(pod));
    }

    /// Takes in a budget that is new or has changed.
    pub fn see_budget(&mut self, budget: Budget) {
        let (namespace, name) = (budget.metadata.namespace.clone(), budget.metadata.name.clone());
        let known = self.budgets.entry(namespace).or_default();
        let in_flight = known.get(&name).map_or(0, |allowance| allowance.in_flight);
        known.insert(name, Allowance { budget, spent: 0, in_flight });
    }

    /// Takes in that a budget is gone.
    pub fn lose_budget(&mut self, budget: &Budget) {
        let known = self.budgets.get_mut(&budget.metadata.namespace);
        known.map(|known| known.remove(&budget.metadata.name));
    }

    /// Takes in that these are all the budgets.
    pub fn list_budgets(&mut self, budgets: Vec<Budget>) {
        self.budgets.clear();
        budgets.into_iter().for_each(|budget| self.see_budget(budget));
    }

    /// Fails if somebody has lifted a cordon: evicting on would work against them.
    pub fn check_cordons(&self) -> Result<()> {
        let lifted = self.hosts.values().find(|h| h.was_cordoned && !h.node.spec.unschedulable);
        lifted.map_or(Ok(()), |host| {
            let message = format!("the node {} was uncordoned during the drain", host.node.name());
            Err(Error::new(ErrorKind::Incomplete, codes::UNCORDONED_MEANWHILE, message)
                .with_help("if that was not meant to stop it, run the same command again"))
        })
    }

    /// The pods that have been moved, as `namespace/name`.
    pub fn evicted(&self) -> &[String] {
        &self.evicted
    }

    /// The Deployments that have, or may have, their extra replica.
    pub fn open_surges(&self) -> impl Iterator<Item = (&str, &str)> {
        self.surges.iter().filter(|(_, surge)| surge.is_recorded).map(|(key, _)| key.place())
    }

    /// The nodes that have fallen empty since the last call, each with how many are, out of all.
    pub fn take_drained(&mut self) -> Vec<(String, (usize, usize))> {
        let occupied: BTreeSet<Str> =
            self.residents().map(|(_, _, pod)| pod.node_name.clone()).collect();
        let (mut done, total) =
            (self.hosts.values().filter(|h| h.is_reported).count(), self.hosts.len());
        let is_due = |(name, host): &(&Str, &mut Host)| {
            host.was_cordoned && !host.is_reported && !occupied.contains(*name)
        };
        let mut due: Vec<_> = self.hosts.iter_mut().filter(is_due).collect();
        due.sort_by_key(|(name, _)| *name);
        let report = |(name, host): (&Str, &mut Host)| {
            (host.is_reported, done) = (true, done + 1);
            (name.to_string(), (done, total))
        };
        due.into_iter().map(report).collect()
    }

    /// The pods that are still on the pools.
    fn residents(&self) -> impl Iterator<Item = (&Key, &Replicas, &Pod)> {
        let touched = self.touched.iter().filter_map(|key| Some((key, self.workloads.get(key)?)));
        touched
            .flat_map(|(key, replicas)| replicas.pods.values().map(move |pod| (key, replicas, pod)))
            .filter(|(_, _, pod)| self.hosts.contains_key(&pod.node_name))
    }
}
