//! Topology spread constraints that say `DoNotSchedule`.

use rustc_hash::FxHashMap;

use super::{
    counts::{DomainCounts, GroupIds},
    pod_query::{self, Eligibility, hard_constraints},
};
use crate::{
    Snapshot,
    placement::rule::*,
    snapshot::{Node, SpreadConstraint},
};

static SKEW: Reason = Reason {
    name: "topology-spread",
    wording: "node(s) didn't match pod topology spread constraints",
    remedy: "give the target nodes in every $1, or set `nodeTaintsPolicy: Honor` on the constraint so that cordoned nodes stop counting",
    blame: "the spread constraints",
    relief: "raise maxSkew, set `nodeTaintsPolicy: Honor`, or use `ScheduleAnyway`",
    yields_to_preemption: true,
    is_shared: |_, key, varies| !varies(key),
};
pub(crate) static NO_LABEL: Reason = Reason {
    wording: "node(s) didn't match pod topology spread constraints (missing required label)",
    remedy: "give the target's nodes the label $1",
    yields_to_preemption: false,
    ..SKEW
};

#[derive(Default)]
pub(crate) struct Spread<'a> {
    /// For each distinct constraint: which of `node_sets` its pods count on, and their counts.
    groups: Vec<(usize, DomainCounts)>,
    node_sets: Vec<NodeSet<'a>>,
    /// For each pod: its constraints with their groups, and the groups that it counts in.
    constraints: Vec<Vec<(&'a SpreadConstraint, usize)>>,
    counted_in: Vec<Vec<usize>>,
}

/// The nodes over which pods spread, and how many of them each domain has.
struct NodeSet<'a> {
    eligibility: Eligibility<'a>,
    is_eligible: Vec<bool>,
    domains: DomainCounts,
}

impl<'a> Rule<'a> for Spread<'a> {
    const SCOPE: Scope = Scope::Cluster;

    fn prepare(&mut self, snapshot: &'a Snapshot, pods: &[PodProfile<'a>]) {
        let (mut ids, mut set_ids) = (GroupIds::default(), FxHashMap::default());
        for &PodProfile { pod, .. } in pods {
            let with_group = |constraint| {
                let entry = set_ids.entry(Eligibility::of(&pod.spec, constraint));
                let set = *entry.or_insert_with_key(|eligibility| {
                    let (eligibility, (is_eligible, domains)) =
                        (eligibility.clone(), <_>::default());
                    self.node_sets.push(NodeSet { eligibility, is_eligible, domains });
                    self.node_sets.len() - 1
                });
                (constraint, ids.id(vec![pod_query::of_spread_constraint(pod, constraint)], set))
            };
            self.constraints.push(hard_constraints(&pod.spec).map(with_group).collect());
        }
        let (sets, counted_in) = ids.finish(snapshot, pods);
        self.groups = sets.into_iter().map(|set| (set, DomainCounts::default())).collect();
        self.counted_in = counted_in;
    }

    fn singles_out(&self, pod: &PodProfile<'a>) -> bool {
        !(self.constraints[pod.id].is_empty() && self.counted_in[pod.id].is_empty())
    }

    fn check<'s>(&'s self, pod: &'s PodProfile<'a>, site: &Site<'s, '_>) -> Verdict<'s> {
        for (constraint, id) in &self.constraints[pod.id] {
            let (key, (set, counts)) = (&*constraint.topology_key, &self.groups[*id]);
            let Some(domain) = site.node.label(key) else { return Err(NO_LABEL.about(key)) };
            let domains = self.node_sets[*set].domains.len();
            let has_too_few = i64::from(constraint.min_domains.unwrap_or(1)) > domains as i64;
            let least = if has_too_few || counts.len() < domains { 0 } else { counts.least() };
            let after = counts.get(domain) + u32::from(self.counted_in[pod.id].contains(id));
            if i64::from(after) - i64::from(least) > constraint.max_skew.into() {
                return Err(SKEW.about(key));
            }
        }
        Ok(())
    }

    fn update_node(&mut self, id: NodeId, node: &Node, presence: Presence) {
        for NodeSet { eligibility, is_eligible, domains } in &mut self.node_sets {
            is_eligible.resize(is_eligible.len().max(id + 1), false);
            let was_eligible = is_eligible[id];
            is_eligible[id] = eligibility.includes(node, presence);
            if is_eligible[id] != was_eligible {
                domains.add(node.label(eligibility.key), if was_eligible { -1 } else { 1 });
            }
        }
    }

    fn count(&mut self, &Binding { pod, profile, id, node }: &Binding<'_, 'a>, change: i32) {
        for &group in &self.counted_in[profile.id] {
            let (set, counts) = &mut self.groups[group];
            let set = &self.node_sets[*set];
            if set.is_eligible[id] && !pod.is_terminating() {
                counts.add(node.label(set.eligibility.key), change);
            }
        }
    }
}
