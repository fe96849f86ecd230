//! Runs the scheduler's filters for one pod, and searches for a node that passes them.

use std::{borrow::Cow, cell::OnceCell};

use super::{
    fit_error::{Diagnosis, FitError},
    node_bucket::{FreeResources, NodeBucket},
    presence::{NodeId, PodId, Presence},
    rules::{
        host_ports,
        node_affinity::NodeRequirements,
        pod_affinity,
        resources::{self, Amounts},
        spread, taints, volume_limits,
        volumes::ZONE_LABELS,
    },
    shortlist::Shortlist,
    simulation::{PodProfile, Simulation},
};
use crate::snapshot::{Node, Pod};

/// In a larger bucket, the nodes that are not on a shortlist are counted without being asked.
const MOST_DIAGNOSED_NODES: usize = 16;

/// A pod as the scheduler would see it now, if it were created anew.
pub(crate) struct Candidate<'s, 'a> {
    simulation: &'s Simulation<'a>,
    profile: &'s PodProfile<'a>,
    /// For each spread constraint, the most matching pods that a domain may hold.
    max_counts: Vec<i64>,
    shortlist: OnceCell<Option<Shortlist<'s>>>,
}

impl<'s, 'a> Candidate<'s, 'a> {
    pub fn new(simulation: &'s Simulation<'a>, pod: PodId) -> Self {
        let profile = simulation.profile(pod);
        let max_counts =
            spread::max_counts(&simulation.topology, &profile.links, &profile.pod.spec);
        Self { simulation, profile, max_counts, shortlist: OnceCell::new() }
    }

    /// Runs the rules in the scheduler's order.
    pub fn check(&self, id: NodeId) -> Result<(), FitError<'s>> {
        let info = &self.simulation.nodes[id];
        self.check_taints_and_labels(&info.node)?;
        host_ports::check(&self.profile.ports, &info.ports)?;
        resources::check(&self.profile.requests, &info.free)?;
        volume_limits::check(&self.profile.volumes.attachments, &info.attachments, &info.node)?;
        self.check_topology(&info.node)
    }

    /// The same for a node that is not in the simulation, and that has this much free.
    pub fn check_new<'n>(&self, node: &'n Node, free: &Amounts) -> Result<(), FitError<'n>>
    where
        's: 'n,
    {
        self.check_taints_and_labels(node)?;
        resources::check(&self.profile.requests, free)?;
        volume_limits::check(&self.profile.volumes.attachments, &[], node)?;
        self.check_topology(node)
    }

    pub fn has_room_in(&self, free: &Amounts) -> bool {
        resources::check(&self.profile.requests, free).is_ok()
    }

    /// Whether the node's taints, labels and zone suit the pod, whatever else runs in the cluster.
    pub fn accepts(&self, node: &Node) -> bool {
        self.check_taints_and_labels(node).is_ok() && self.profile.volumes.check(node).is_ok()
    }

    pub fn pod(&self) -> &'a Pod {
        self.profile.pod
    }

    fn shortlist(&self) -> Option<&Shortlist<'s>> {
        self.shortlist.get_or_init(|| Shortlist::of(self.simulation, self.profile)).as_ref()
    }

    /// The bucket of a node that may be given pods now.
    fn open_bucket_of(&self, id: NodeId) -> Option<usize> {
        let info = &self.simulation.nodes[id];
        info.bucket.filter(|_| info.presence == Presence::Present).map(|(bucket, _)| bucket)
    }

    /// Whether nothing but the requests and ports of the node's other pods could be in the way.
    pub(super) fn fits_if_empty(&self, id: NodeId) -> bool {
        let node = self.simulation.node(id);
        let allocatable = Amounts::of(&node.status.allocatable);
        self.check_taints_and_labels(node).is_ok()
            && resources::check(&self.profile.requests, &allocatable).is_ok()
            && self.check_topology(node).is_ok()
    }

    fn check_taints_and_labels<'n>(&self, node: &'n Node) -> Result<(), FitError<'n>> {
        let spec = &self.profile.pod.spec;
        taints::check(&spec.tolerations, node)?;
        if NodeRequirements::of(spec).accepts(node) { Ok(()) } else { Err(FitError::NodeAffinity) }
    }

    /// The rules about where the node is: near the pod's volumes, and near or far from other pods.
    fn check_topology(&self, node: &Node) -> Result<(), FitError<'s>> {
        let topology = &self.simulation.topology;
        self.profile.volumes.check(node)?;
        spread::check(topology, &self.profile.links, &self.max_counts, node)?;
        pod_affinity::check(topology, &self.profile.links, node)
    }

    /// The first destination in `tier` that takes the pod.
    pub fn find(&self, tier: u8) -> Option<NodeId> {
        if let Some(shortlist) = self.shortlist() {
            let is_in_tier = |id| {
                self.open_bucket_of(id)
                    .is_some_and(|bucket| self.simulation.buckets[bucket].tier == tier)
            };
            return shortlist.nodes().find(|&id| is_in_tier(id) && self.check(id).is_ok());
        }

        let buckets = self.simulation.buckets.iter();
        buckets.filter(|bucket| bucket.tier == tier).find_map(|bucket| self.search(bucket).ok())
    }

    /// Fails with the last node's reason, or with none if no node in the bucket has room.
    fn search(&self, bucket: &NodeBucket) -> Result<NodeId, Option<FitError<'s>>> {
        let mut last = None;
        for id in bucket.with_room(FreeResources::of(&self.profile.requests)) {
            let Err(error) = self.check(id) else { return Ok(id) };
            last = Some(error);
            if self.rules_out(bucket, error) || self.shortlist().is_some() {
                break;
            }
        }
        Err(last)
    }

    /// Whether one node's refusal means that every node in its bucket refuses.
    fn rules_out(&self, bucket: &NodeBucket, error: FitError<'_>) -> bool {
        let varies = |key: &str| bucket.varies(key);
        match error {
            FitError::Cordoned | FitError::Taint(_) | FitError::Claim(_) => true,
            FitError::VolumeLimit
            | FitError::VolumeBinding
            | FitError::HostPort
            | FitError::TooManyPods
            | FitError::Insufficient(_) => false,
            FitError::NodeAffinity => !NodeRequirements::of(&self.profile.pod.spec).reads(&varies),
            FitError::VolumeAffinity => {
                !self.profile.volumes.affinities().any(|affinity| affinity.reads(&varies))
            }
            FitError::VolumeZone => !ZONE_LABELS.iter().any(|(key, _)| varies(key)),
            FitError::NoTopologyLabel(key)
            | FitError::Spread(key)
            | FitError::Affinity(key)
            | FitError::AntiAffinity(key)
            | FitError::ExistingAntiAffinity(key) => !varies(key),
        }
    }

    /// Why the destinations in `tiers` refuse the pod.
    pub(super) fn diagnose(&self, tiers: &[u8]) -> Diagnosis<'s> {
        let mut diagnosis = Diagnosis::default();
        for (at, bucket) in self
            .simulation
            .buckets
            .iter()
            .enumerate()
            .filter(|(_, bucket)| tiers.contains(&bucket.tier))
        {
            if let Some(&first) = bucket.nodes.first()
                && let Err(error) = self.check_taints_and_labels(self.simulation.node(first))
                && self.rules_out(bucket, error)
            {
                diagnosis.add(error, bucket.nodes.len());
                continue;
            }
            let mut nodes = Cow::Borrowed(&bucket.nodes);
            if let Some(shortlist) = self.shortlist().filter(|_| nodes.len() > MOST_DIAGNOSED_NODES)
            {
                nodes = Cow::Owned(
                    shortlist.nodes().filter(|&id| self.open_bucket_of(id) == Some(at)).collect(),
                );
                diagnosis.add(shortlist.refusal, bucket.nodes.len().saturating_sub(nodes.len()));
            }
            for error in nodes.iter().filter_map(|&id| self.check(id).err()) {
                diagnosis.add(error, 1);
            }
        }
        diagnosis
    }

    /// The distinct reasons for which the destinations refuse the pod, from one node of each bucket.
    pub fn fit_errors(&self) -> Vec<FitError<'s>> {
        let is_present = |id: &&NodeId| self.simulation.nodes[**id].presence == Presence::Present;
        let mut errors = Vec::new();
        for bucket in &self.simulation.buckets {
            let Err(refusal) = self.search(bucket) else { continue };
            let error =
                refusal.or_else(|| self.check(*bucket.nodes.iter().find(is_present)?).err());
            errors.extend(error.filter(|error| !errors.contains(error)));
        }
        let shortlisted = self.shortlist().into_iter().flat_map(Shortlist::nodes);
        for id in shortlisted.filter(|&id| self.open_bucket_of(id).is_some()) {
            errors.extend(self.check(id).err().filter(|error| !errors.contains(error)));
        }
        errors
    }
}

impl Simulation<'_> {
    pub(super) fn requests_of(&self, pods: &[PodId]) -> Amounts {
        let mut requests = Amounts::default();
        pods.iter().for_each(|&pod| requests.add(&self.profile(pod).requests, 1));
        requests
    }

    /// Whether pods that share a node could share this one instead, which has so much free.
    pub fn would_hold(&self, node: &Node, free: &Amounts, pods: &[PodId]) -> bool {
        let attachments: Vec<_> =
            pods.iter().flat_map(|&pod| &self.profile(pod).volumes.attachments).copied().collect();
        resources::all_fit(&self.requests_of(pods), free)
            && volume_limits::check(&attachments, &[], node).is_ok()
            && pods.iter().all(|&pod| Candidate::new(self, pod).accepts(node))
    }
}
