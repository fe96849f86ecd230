//! Runs the scheduler's filters for one pod, and searches for a node that passes them.

use super::{
    fit_error::{Diagnosis, FitError},
    node_bucket::{FreeResources, NodeBucket},
    presence::{NodeId, PodId, Presence},
    rules::{
        host_ports,
        node_affinity::NodeRequirements,
        pod_affinity,
        resources::{self, Amounts},
        spread, taints,
        volumes::ZONE_LABELS,
    },
    simulation::{PodProfile, Simulation},
};
use crate::snapshot::Node;

/// A pod as the scheduler would see it now, if it were created anew.
pub(crate) struct Candidate<'s, 'a> {
    simulation: &'s Simulation<'a>,
    profile: &'s PodProfile<'a>,
    /// For each spread constraint, the most matching pods that a domain may hold.
    max_counts: Vec<i64>,
}

impl<'s, 'a> Candidate<'s, 'a> {
    pub fn new(simulation: &'s Simulation<'a>, pod: PodId) -> Self {
        let profile = simulation.profile(pod);
        let max_counts =
            spread::max_counts(&simulation.topology, &profile.links, &profile.pod.spec);
        Self { simulation, profile, max_counts }
    }

    /// Runs the rules in the scheduler's order.
    pub fn check(&self, id: NodeId) -> Result<(), FitError<'s>> {
        let info = &self.simulation.nodes[id];
        self.check_taints_and_labels(&info.node)?;
        host_ports::check(&self.profile.ports, &info.ports)?;
        resources::check(&self.profile.requests, &info.free)?;
        self.check_topology(&info.node)
    }

    /// Whether nothing but the requests and ports of the node's other pods could be in the way.
    pub(super) fn fits_if_empty(&self, id: NodeId) -> bool {
        let node = self.simulation.node(id);
        let allocatable = Amounts::of(&node.status.allocatable);
        self.check_taints_and_labels(node).is_ok()
            && resources::check(&self.profile.requests, &allocatable).is_ok()
            && self.check_topology(node).is_ok()
    }

    fn check_taints_and_labels(&self, node: &'s Node) -> Result<(), FitError<'s>> {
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
        let buckets = self.simulation.buckets.iter();
        buckets.filter(|bucket| bucket.tier == tier).find_map(|bucket| self.search(bucket).ok())
    }

    /// Fails with the last node's reason, or with none if no node in the bucket has room.
    fn search(&self, bucket: &NodeBucket) -> Result<NodeId, Option<FitError<'s>>> {
        let mut last = None;
        for id in bucket.with_room(FreeResources::of(&self.profile.requests)) {
            let Err(error) = self.check(id) else { return Ok(id) };
            last = Some(error);
            if self.rules_out(bucket, error) {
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
            FitError::HostPort | FitError::TooManyPods | FitError::Insufficient(_) => false,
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

    /// Why the destinations in `tiers` refuse the pod, with exact counts.
    pub(super) fn diagnose(&self, tiers: &[u8]) -> Diagnosis<'s> {
        let mut diagnosis = Diagnosis::default();
        for bucket in self.simulation.buckets.iter().filter(|bucket| tiers.contains(&bucket.tier)) {
            if let Some(&first) = bucket.nodes.first()
                && let Err(error) = self.check_taints_and_labels(self.simulation.node(first))
                && self.rules_out(bucket, error)
            {
                diagnosis.add(error, bucket.nodes.len());
                continue;
            }
            for error in bucket.nodes.iter().filter_map(|&id| self.check(id).err()) {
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
        errors
    }
}
