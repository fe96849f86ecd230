//! A copy of the cluster in which pods can be unbound from nodes and bound to others.

use std::{borrow::Cow, cell::OnceCell};

use compact_str::CompactString as Str;
use rustc_hash::FxHashMap;

use super::{
    node_bucket::{FreeResources, NodeBucket},
    presence::{NodeId, PodId, Presence},
    profile::{Amounts, PodProfile, PodVolumes},
    rule::Binding,
    rules::{Rules, node_affinity::NodeRequirements, unmodelled},
    shortlist::{LabelIndex, Pin},
};
use crate::{
    Snapshot,
    snapshot::{Node, NodeTaint, Pod},
};

/// A node, and what its pods take up.
pub(super) struct NodeInfo<'a> {
    pub node: Cow<'a, Node>,
    pub presence: Presence,
    pub free: Amounts,
    pods: Vec<PodId>,
    /// Its bucket and its position there, once it is a destination.
    pub bucket: Option<(usize, usize)>,
}

/// What the nodes of one bucket share.
#[derive(Debug, PartialEq, Eq, Hash)]
struct BucketKey {
    tier: u8,
    pool: Option<Str>,
    zone: Option<Str>,
    is_cordoned: bool,
    taints: Vec<NodeTaint>,
}

pub(crate) struct Simulation<'a> {
    snapshot: &'a Snapshot,
    /// Each pod, with the id of its profile.
    pods: Vec<(&'a Pod, usize)>,
    profiles: Vec<PodProfile<'a>>,
    pub(super) nodes: Vec<NodeInfo<'a>>,
    pub(super) rules: Rules<'a>,
    /// For each profile.
    pub(super) pins: Vec<Vec<Pin<'a>>>,
    pub(super) buckets: Vec<NodeBucket>,
    bucket_ids: FxHashMap<BucketKey, usize>,
    /// For each profile, a number that it shares with those of equal tolerations and node affinity.
    pub(super) selections: Vec<usize>,
    /// For each of those numbers: what searches have found out, until the buckets change.
    pub(super) relevant_buckets: Vec<OnceCell<Vec<usize>>>,
    pub(super) label_index: LabelIndex<'a>,
}

impl<'a> Simulation<'a> {
    /// The snapshot's pods on its nodes, less those for which `is_included` fails. The `extra_pods`
    /// can be asked about, but are on no node. A search looks only at the nodes that are then given
    /// to [`add_destination`](Self::add_destination).
    pub fn new(
        snapshot: &'a Snapshot,
        extra_pods: &'a [Pod],
        is_included: &dyn Fn(&Pod) -> bool,
    ) -> Self {
        // Pods are sorted by name, so replicas stand side by side.
        let mut samples: Vec<(&Pod, usize)> = Vec::new();
        let mut pods = Vec::with_capacity(snapshot.pods.len() + extra_pods.len());
        for pod in snapshot.pods.iter().chain(extra_pods) {
            match samples.last_mut() {
                Some((sample, replicas)) if sample.is_replica_of(pod) => *replicas += 1,
                _ => samples.push((pod, 1)),
            }
            pods.push((pod, samples.len() - 1));
        }
        let profile = |(id, (pod, replicas)): (usize, (&'a Pod, usize))| {
            let mut requests = Amounts::of_pod(&pod.spec.effective_requests());
            requests.other.retain(|(name, _)| !unmodelled::is_served_by_claim(snapshot, pod, name));
            PodProfile { id, pod, replicas, requests, volumes: PodVolumes::of(snapshot, pod) }
        };
        let profiles: Vec<_> = samples.into_iter().enumerate().map(profile).collect();
        let pins: Vec<_> = profiles.iter().map(Pin::all).collect();
        let mut ids = FxHashMap::default();
        let selection = |&PodProfile { pod, .. }: &PodProfile<'a>| {
            let next = ids.len();
            *ids.entry((&pod.spec.tolerations, NodeRequirements::of(&pod.spec))).or_insert(next)
        };
        let selections = profiles.iter().map(selection).collect();
        let mut rules = Rules::default();
        rules.prepare(snapshot, &profiles);
        let mut simulation = Self {
            snapshot,
            pods,
            label_index: LabelIndex::new(pins.iter().flatten()),
            profiles,
            nodes: Vec::new(),
            rules,
            pins,
            buckets: Vec::new(),
            bucket_ids: FxHashMap::default(),
            selections,
            relevant_buckets: vec![OnceCell::new(); ids.len()],
        };

        let mut node_ids = FxHashMap::default();
        for node in &snapshot.nodes {
            node_ids
                .insert(node.name(), simulation.add_node(Cow::Borrowed(node), Presence::Present));
        }
        for (id, pod) in snapshot.pods.iter().enumerate() {
            if let Some(&node_id) = node_ids.get(pod.node_name.as_str())
                && !pod.is_finished()
                && is_included(pod)
            {
                simulation.bind(id, node_id);
            }
        }
        simulation
    }

    pub fn pod(&self, id: PodId) -> &'a Pod {
        self.pods[id].0
    }

    /// A number that a pod shares with the replicas that the scheduler cannot tell from it.
    pub fn profile_id(&self, id: PodId) -> usize {
        self.pods[id].1
    }

    pub fn profile(&self, id: PodId) -> &PodProfile<'a> {
        &self.profiles[self.profile_id(id)]
    }

    pub fn node(&self, id: NodeId) -> &Node {
        &self.nodes[id].node
    }

    pub fn pods_on(&self, id: NodeId) -> &[PodId] {
        &self.nodes[id].pods
    }

    /// How much of a resource the pod holds on its own node: CPU in millicores, the rest in units.
    pub fn held(&self, id: PodId, resource: &str) -> i64 {
        match self.pod(id) {
            pod if pod.is_resizing() => Amounts::of(&pod.held_requests()).get(resource),
            _ => self.profile(id).requests.get(resource),
        }
    }

    /// What the pod uses that the rules do not follow, each as a noun phrase.
    pub fn unmodelled(&self, id: PodId) -> Vec<String> {
        let mut found = unmodelled::of(self.snapshot, self.pod(id));
        found.extend_from_slice(&self.profile(id).volumes.unknown);
        found
    }

    /// Adds an empty node.
    pub(super) fn add_node(&mut self, node: Cow<'a, Node>, presence: Presence) -> NodeId {
        let id = self.nodes.len();
        self.rules.update_node(id, &node, presence);
        let free = Amounts::of(&node.status.allocatable);
        self.nodes.push(NodeInfo { node, presence, free, pods: Vec::new(), bucket: None });
        id
    }

    /// Lets searches in `tier` find a node. Similar nodes fill in the order in which they are added.
    pub fn add_destination(&mut self, id: NodeId, tier: u8) {
        let node = &*self.nodes[id].node;
        let hard_taints =
            node.spec.taints.iter().filter(|taint| taint.effect != "PreferNoSchedule");
        let key = BucketKey {
            tier,
            pool: self.snapshot.pool_of(node).map(Str::from),
            zone: node.zone().map(Str::from),
            is_cordoned: node.spec.unschedulable,
            taints: hard_taints
                .map(|taint| NodeTaint { time_added: None, ..taint.clone() })
                .collect(),
        };
        let bucket = *self.bucket_ids.entry(key).or_insert_with(|| {
            self.buckets.push(NodeBucket::new(tier, node));
            self.buckets.len() - 1
        });
        if self.buckets[bucket].note_labels(node) || self.buckets[bucket].nodes.is_empty() {
            self.relevant_buckets.fill(OnceCell::new());
        }
        let position = self.buckets[bucket].push(id);
        self.label_index.add(id, node);
        self.nodes[id].bucket = Some((bucket, position));
        self.update_bucket(id);
    }

    /// Forgets the destinations in all but the first `count` buckets.
    pub(super) fn truncate_buckets(&mut self, count: usize) {
        if count >= self.buckets.len() {
            return;
        }
        for id in self.buckets.drain(count..).flat_map(|bucket| bucket.nodes) {
            self.nodes[id].bucket = None;
        }
        self.bucket_ids.retain(|_, bucket| *bucket < count);
        self.relevant_buckets.fill(OnceCell::new());
    }

    pub fn is_present(&self, id: NodeId) -> bool {
        self.nodes[id].presence == Presence::Present
    }

    pub fn set_presence(&mut self, id: NodeId, presence: Presence) {
        self.count_pods_on(id, -1);
        self.nodes[id].presence = presence;
        if let Some((bucket, _)) = self.nodes[id].bucket {
            self.buckets[bucket].set_open(id, presence == Presence::Present);
        }
        self.rules.update_node(id, &self.nodes[id].node, presence);
        self.count_pods_on(id, 1);
        self.update_bucket(id);
    }

    /// Puts a pod on a node, whether or not it fits.
    pub fn bind(&mut self, pod: PodId, node: NodeId) {
        self.nodes[node].pods.push(pod);
        self.count(pod, node, 1);
    }

    /// Takes a pod off a node, if it is there.
    pub fn unbind(&mut self, pod: PodId, node: NodeId) {
        let pods = &mut self.nodes[node].pods;
        let Some(position) = pods.iter().rposition(|&bound| bound == pod) else { return };
        pods.remove(position);
        self.count(pod, node, -1);
    }

    /// Puts a node's pods in their first order again, which breaks ties among victims.
    pub(super) fn sort_pods_on(&mut self, id: NodeId) {
        self.nodes[id].pods.sort_unstable();
    }

    /// Leaves out the one rule that the scheduler does not know, and so no autoscaler either.
    pub fn ignore_disks(&mut self) {
        self.rules.disks = Default::default();
    }

    /// Whether nothing but its CPU and memory, and the node's taints and labels, decides where it fits.
    pub fn is_independent(&self, id: PodId) -> bool {
        !self.rules.singles_out(self.profile(id))
    }

    /// Whether the pod must be near other pods, or others must be near it.
    pub fn is_bound_by_affinity(&self, id: PodId) -> bool {
        self.rules.pod_affinity.binds(self.profile_id(id))
    }

    /// A number that the pod shares with the pods that can never be on one node with it or each other.
    pub fn exclusive_group(&self, id: PodId) -> Option<usize> {
        self.rules.pod_affinity.exclusive_group(self.profile_id(id))
    }

    pub fn node_count(&self) -> usize {
        self.nodes.len()
    }

    /// Forgets all but the first `count` nodes. None of the others may be a destination.
    pub fn truncate_nodes(&mut self, count: usize) {
        while self.nodes.len() > count {
            let id = self.nodes.len() - 1;
            self.count_pods_on(id, -1);
            self.rules.update_node(id, &self.nodes[id].node, Presence::Absent);
            self.nodes.pop();
        }
    }

    /// Puts another node in the place of one, with the same pods.
    pub(super) fn replace_node(&mut self, id: NodeId, node: Node) {
        self.count_pods_on(id, -1);
        let info = &mut self.nodes[id];
        self.rules.update_node(id, &info.node, Presence::Absent);
        info.free.add(&Amounts::of(&info.node.status.allocatable), -1);
        info.free.add(&Amounts::of(&node.status.allocatable), 1);
        info.node = Cow::Owned(node);
        self.rules.update_node(id, &info.node, info.presence);
        if let Some((bucket, _)) = info.bucket {
            if self.buckets[bucket].note_labels(&info.node) {
                self.relevant_buckets.fill(OnceCell::new());
            }
            self.label_index.add(id, &info.node);
        }
        self.count_pods_on(id, 1);
        self.update_bucket(id);
    }

    /// Sets room aside for a pod that the snapshot does not have.
    pub(super) fn reserve(&mut self, node: NodeId, requests: &Amounts) {
        self.nodes[node].free.add(requests, -1);
        self.update_bucket(node);
    }

    /// Counts a node's pods into the rules' state (1) or out of it (-1).
    fn count_pods_on(&mut self, id: NodeId, change: i32) {
        let info = &self.nodes[id];
        for &pod_id in &info.pods {
            let (pod, profile) = self.pods[pod_id];
            let profile = &self.profiles[profile];
            self.rules.count(&Binding { pod, profile, id, node: &info.node }, change);
        }
    }

    /// Counts one pod onto a node (1) or off it (-1).
    fn count(&mut self, pod_id: PodId, node_id: NodeId, change: i32) {
        let pod = self.pod(pod_id);
        let profile = &self.profiles[self.profile_id(pod_id)];
        let info = &mut self.nodes[node_id];
        if pod.is_resizing() && pod.node_name == info.node.name() {
            info.free.add(&Amounts::of_pod(&pod.held_requests()), (-change).into());
        } else {
            info.free.add(&profile.requests, (-change).into());
        }
        self.rules.count(&Binding { pod, profile, id: node_id, node: &info.node }, change);
        self.update_bucket(node_id);
    }

    fn update_bucket(&mut self, id: NodeId) {
        let info = &self.nodes[id];
        let Some((bucket, position)) = info.bucket else { return };
        let free = match info.presence {
            Presence::Present => FreeResources::of(&info.free),
            _ => FreeResources::NONE,
        };
        self.buckets[bucket].set_free(position, free);
    }
}
