//! Runs the scheduler's filters for one pod, and searches for a node that passes them.

use std::{borrow::Cow, cell::OnceCell};

use super::{
    fit_error::{Diagnosis, FitError, Varies, Verdict},
    node_bucket::{FreeResources, NodeBucket},
    presence::{NodeId, PodId, Presence},
    profile::{Amounts, PodProfile},
    rule::{Scope, Site},
    rules::resources,
    shortlist::Shortlist,
    simulation::Simulation,
};
use crate::snapshot::{Node, Pod};

/// In a larger bucket, the nodes that are not on a shortlist are counted without being asked.
const MOST_DIAGNOSED_NODES: usize = 16;
/// Hundreds of pools may each refuse a pod for a taint of their own.
const MOST_DISTINCT_REFUSALS: usize = 5;
/// Once so many buckets have said what they are short of, the other full ones are not asked.
const MOST_FULL_BUCKETS: usize = 16;

/// A pod as the scheduler would see it now, if it were created anew.
pub(crate) struct Candidate<'s, 'a> {
    simulation: &'s Simulation<'a>,
    profile: &'s PodProfile<'a>,
    shortlist: OnceCell<Option<Shortlist<'s>>>,
}

impl<'s, 'a> Candidate<'s, 'a> {
    pub fn new(simulation: &'s Simulation<'a>, pod: PodId) -> Self {
        Self { simulation, profile: simulation.profile(pod), shortlist: OnceCell::new() }
    }

    /// Runs the rules in the scheduler's order.
    pub fn check(&self, id: NodeId) -> Verdict<'s> {
        self.check_only(id, |_| true)
    }

    pub(super) fn check_only(&self, id: NodeId, wanted: impl FnMut(Scope) -> bool) -> Verdict<'s> {
        let info = &self.simulation.nodes[id];
        let site = Site { id: Some(id), node: &info.node, free: &info.free };
        self.simulation.rules.check(self.profile, &site, wanted)
    }

    /// The same for a node that is not in the simulation, and that has this much free.
    pub fn check_new<'n>(&self, node: &'n Node, free: &Amounts) -> Verdict<'n>
    where
        's: 'n,
    {
        self.simulation.rules.check(self.profile, &Site { id: None, node, free }, |_| true)
    }

    /// Whether a node's refusal holds for every node that differs from it only in these labels.
    pub(super) fn is_refused_alike(&self, error: FitError<'_>, varies: Varies<'_>) -> bool {
        (error.reason.is_shared)(self.profile, error.subjects[0], varies)
    }

    pub fn has_room_in(&self, free: &Amounts) -> bool {
        resources::check(&self.profile.requests, free).is_ok()
    }

    /// Whether the node itself suits the pod, whatever else runs in the cluster.
    pub fn accepts(&self, node: &Node) -> bool {
        let site = Site { id: None, node, free: &Amounts::default() };
        self.simulation.rules.check(self.profile, &site, |scope| scope <= Scope::Node).is_ok()
    }

    pub fn pod(&self) -> &'a Pod {
        self.profile.pod
    }

    fn shortlist(&self) -> Option<&Shortlist<'s>> {
        let (Simulation { pins, label_index, rules, .. }, id) = (self.simulation, self.profile.id);
        let make = || Shortlist::of(&pins[id], label_index, rules.pod_affinity.open_nodes(id));
        self.shortlist.get_or_init(make).as_ref()
    }

    /// The bucket of a node that may be given pods now.
    fn open_bucket_of(&self, id: NodeId) -> Option<usize> {
        let info = &self.simulation.nodes[id];
        info.bucket.filter(|_| info.presence == Presence::Present).map(|(bucket, _)| bucket)
    }

    /// Whether nothing but the requests and ports of the node's other pods could be in the way.
    pub fn fits_if_empty(&self, id: NodeId) -> bool {
        let node = self.simulation.node(id);
        self.check_new(node, &Amounts::of(&node.status.allocatable)).is_ok()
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

        let wanted = FreeResources::of(&self.profile.requests);
        let is_open = |bucket: &&NodeBucket| bucket.tier == tier && bucket.may_have_room(wanted);
        self.relevant_buckets().filter(is_open).find_map(|bucket| self.search(bucket).ok())
    }

    /// What every node of the bucket says, if its taints or labels keep the pod off them all.
    fn refusal_of_all(&self, bucket: &NodeBucket) -> Option<FitError<'s>> {
        let verdict = self.check_only(*bucket.nodes.first()?, |scope| scope == Scope::Selection);
        verdict.err().filter(|error| self.rules_out(bucket, *error))
    }

    /// The buckets that the pod may select and tolerate, and a few others to tell why not.
    fn relevant_buckets(&self) -> impl Iterator<Item = &'s NodeBucket> {
        let Simulation { buckets, selections, relevant_buckets, .. } = self.simulation;
        let relevant = relevant_buckets[selections[self.profile.id]].get_or_init(|| {
            let mut told = Vec::new();
            let is_relevant = |at: &usize| {
                let Some(error) = self.refusal_of_all(&buckets[*at]) else { return true };
                let is_news = told.len() < MOST_DISTINCT_REFUSALS && !told.contains(&error);
                told.extend(is_news.then_some(error));
                is_news
            };
            (0..buckets.len()).filter(is_relevant).collect()
        });
        relevant.iter().map(|&at| &buckets[at])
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
        self.is_refused_alike(error, &|key| bucket.varies(key))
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
            if let Some(error) = self.refusal_of_all(bucket) {
                diagnosis.add(error, bucket.open_count());
                continue;
            }
            let mut nodes = Cow::Borrowed(&bucket.nodes);
            if let Some(shortlist) = self.shortlist().filter(|_| nodes.len() > MOST_DIAGNOSED_NODES)
            {
                nodes = Cow::Owned(
                    shortlist.nodes().filter(|&id| self.open_bucket_of(id) == Some(at)).collect(),
                );
                diagnosis.add(shortlist.refusal, bucket.open_count().saturating_sub(nodes.len()));
            }
            let open = nodes.iter().filter(|&&id| self.simulation.is_present(id));
            for error in open.filter_map(|&id| self.check(id).err()) {
                diagnosis.add(error, 1);
            }
        }
        diagnosis
    }

    /// The distinct reasons for which the destinations refuse the pod, from one node of each bucket.
    pub fn fit_errors(&self) -> Vec<FitError<'s>> {
        let is_present = |id: &&NodeId| self.simulation.nodes[**id].presence == Presence::Present;
        let mut errors = Vec::new();
        let (wanted, mut full) = (FreeResources::of(&self.profile.requests), 0);
        for bucket in self.relevant_buckets() {
            if full >= MOST_FULL_BUCKETS && !bucket.may_have_room(wanted) {
                continue;
            }
            let Err(refusal) = self.search(bucket) else { continue };
            let error =
                refusal.or_else(|| self.check(*bucket.nodes.iter().find(is_present)?).err());
            let is_short = |it: FitError<'_>| {
                it.is(&resources::INSUFFICIENT) || it.is(&resources::TOO_MANY_PODS)
            };
            full += usize::from(error.is_some_and(is_short));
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
    /// Whether pods that share a node could share this one instead, which has so much free.
    pub fn would_hold(&self, node: &Node, free: &Amounts, pods: &[PodId]) -> bool {
        let profiles: Vec<_> = pods.iter().map(|&pod| self.profile(pod)).collect();
        self.rules.holds(&profiles, &Site { id: None, node, free })
    }
}
