//! A copy of the cluster in which pods can be unbound from nodes and bound to others.

use std::borrow::Cow;

use compact_str::CompactString as Str;
use rustc_hash::FxHashMap;

use super::{
    node_bucket::{FreeResources, NodeBucket},
    pins::{LabelIndex, Pin},
    presence::{NodeId, PodId, Presence},
    rules::{
        host_ports::{self, HostPort},
        node_affinity::HOSTNAME,
        resources::Amounts,
        topology::{AntiAffinity, Topology, TopologyLinks},
        unmodelled,
        volume_limits::Attachment,
        volumes::PodVolumes,
    },
};
use crate::{
    Snapshot,
    snapshot::{Node, NodeTaint, Pod},
};

/// A node, and what its pods take up.
#[derive(Debug)]
pub(super) struct NodeInfo<'a> {
    pub node: Cow<'a, Node>,
    pub presence: Presence,
    pub free: Amounts,
    pub ports: Vec<HostPort<'a>>,
    pub attachments: Vec<Attachment<'a>>,
    pods: Vec<PodId>,
    /// Its bucket and its position there, once it is a destination.
    pub bucket: Option<(usize, usize)>,
}

/// What replicas have in common, worked out once.
#[derive(Debug)]
pub(crate) struct PodProfile<'a> {
    pub pod: &'a Pod,
    pub requests: Amounts,
    pub volumes: PodVolumes<'a>,
    pub links: TopologyLinks,
    pub ports: Vec<HostPort<'a>>,
    pub pins: Vec<Pin<'a>>,
}

impl PodProfile<'_> {
    /// Whether nothing but its requests, and the node's own taints and labels, decides where it fits.
    pub fn is_independent(&self) -> bool {
        self.links.is_empty()
            && self.ports.is_empty()
            && self.volumes.is_empty()
            && self.requests.other_names().next().is_none()
    }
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

#[derive(Debug)]
pub(crate) struct Simulation<'a> {
    snapshot: &'a Snapshot,
    /// Each pod, with the id of its profile.
    pods: Vec<(&'a Pod, usize)>,
    profiles: Vec<PodProfile<'a>>,
    pub(super) nodes: Vec<NodeInfo<'a>>,
    pub(super) topology: Topology<'a>,
    pub(super) buckets: Vec<NodeBucket>,
    bucket_ids: FxHashMap<BucketKey, usize>,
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
        let mut samples: Vec<&Pod> = Vec::new();
        let mut pods = Vec::with_capacity(snapshot.pods.len() + extra_pods.len());
        for pod in snapshot.pods.iter().chain(extra_pods) {
            if !samples.last().is_some_and(|sample| sample.is_replica_of(pod)) {
                samples.push(pod);
            }
            pods.push((pod, samples.len() - 1));
        }
        let (topology, links) = Topology::new(snapshot, &samples);
        let profile = |(pod, links): (&'a Pod, _)| {
            let volumes = PodVolumes::of(snapshot, pod);
            PodProfile {
                pod,
                requests: Amounts::of_pod(&pod.spec.effective_requests()),
                pins: Pin::all(pod, &volumes),
                volumes,
                links,
                ports: host_ports::of(&pod.spec),
            }
        };
        let profiles: Vec<_> = samples.into_iter().zip(links).map(profile).collect();
        let mut simulation = Self {
            snapshot,
            pods,
            label_index: LabelIndex::new(profiles.iter().flat_map(|profile| &profile.pins)),
            profiles,
            nodes: Vec::new(),
            topology,
            buckets: Vec::new(),
            bucket_ids: FxHashMap::default(),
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
        self.topology.update_node(id, &node, presence);
        let free = Amounts::of(&node.status.allocatable);
        self.nodes.push(NodeInfo {
            node,
            presence,
            free,
            ports: Vec::new(),
            attachments: Vec::new(),
            pods: Vec::new(),
            bucket: None,
        });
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
        let position = self.buckets[bucket].push(id, node);
        self.label_index.add(id, node);
        self.nodes[id].bucket = Some((bucket, position));
        self.update_bucket(id);
    }

    pub fn set_presence(&mut self, id: NodeId, presence: Presence) {
        self.count_pods_on(id, -1);
        self.nodes[id].presence = presence;
        self.topology.update_node(id, &self.nodes[id].node, presence);
        self.count_pods_on(id, 1);
        self.update_bucket(id);
    }

    /// Puts a pod on a node, whether or not it fits.
    pub fn bind(&mut self, pod: PodId, node: NodeId) {
        let profile = &self.profiles[self.profile_id(pod)];
        self.nodes[node].pods.push(pod);
        self.nodes[node].ports.extend(&profile.ports);
        self.nodes[node].attachments.extend(&profile.volumes.attachments);
        self.count(pod, node, 1);
    }

    /// Takes a pod off a node, if it is there.
    pub fn unbind(&mut self, pod: PodId, node: NodeId) {
        let profile = &self.profiles[self.profile_id(pod)];
        let NodeInfo { pods, ports, attachments, .. } = &mut self.nodes[node];
        let Some(position) = pods.iter().rposition(|&bound| bound == pod) else { return };
        pods.remove(position);
        remove_each(ports, &profile.ports);
        remove_each(attachments, &profile.volumes.attachments);
        self.count(pod, node, -1);
    }

    /// Whether the pod must be near other pods, or others must be near it.
    pub fn is_bound_by_affinity(&self, id: PodId) -> bool {
        let links = &self.profile(id).links;
        !links.affinity.is_empty()
            || links.counted_in.iter().any(|&group| self.topology.group(group).is_sought)
    }

    /// A number that the pod shares with the pods that can never be on one node with it or each other.
    pub fn exclusive_group(&self, id: PodId) -> Option<usize> {
        let links = &self.profile(id).links;
        let is_exclusive = |term: &&AntiAffinity| {
            term.exception.is_none()
                && links.counted_in.contains(&term.group)
                && self.topology.group(term.group).key == HOSTNAME
        };
        links.anti_affinity.iter().find(is_exclusive).map(|term| term.group)
    }

    pub fn node_count(&self) -> usize {
        self.nodes.len()
    }

    /// Forgets all but the first `count` nodes. None of the others may be a destination.
    pub fn truncate_nodes(&mut self, count: usize) {
        while self.nodes.len() > count {
            let id = self.nodes.len() - 1;
            self.count_pods_on(id, -1);
            self.topology.update_node(id, &self.nodes[id].node, Presence::Absent);
            self.nodes.pop();
        }
    }

    /// Puts another node in the place of one, with the same pods.
    pub(super) fn replace_node(&mut self, id: NodeId, node: Node) {
        self.count_pods_on(id, -1);
        let info = &mut self.nodes[id];
        self.topology.update_node(id, &info.node, Presence::Absent);
        info.free.add(&Amounts::of(&info.node.status.allocatable), -1);
        info.free.add(&Amounts::of(&node.status.allocatable), 1);
        info.node = Cow::Owned(node);
        self.topology.update_node(id, &info.node, info.presence);
        if let Some((bucket, _)) = info.bucket {
            self.buckets[bucket].note_labels(&info.node);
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

    /// Counts a node's pods into the topology (1) or out of it (-1).
    fn count_pods_on(&mut self, id: NodeId, change: i32) {
        let info = &self.nodes[id];
        for &pod_id in &info.pods {
            let (pod, profile) = self.pods[pod_id];
            self.topology.count(pod, &self.profiles[profile].links, id, &info.node, change);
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
        self.topology.count(pod, &profile.links, node_id, &info.node, change);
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

/// Removes one of each of `items`.
fn remove_each<T: PartialEq>(list: &mut Vec<T>, items: &[T]) {
    for item in items {
        if let Some(position) = list.iter().position(|listed| listed == item) {
            list.swap_remove(position);
        }
    }
}
