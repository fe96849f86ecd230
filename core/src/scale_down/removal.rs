//! Removes nodes one after another and reschedules their pods, as the autoscaler simulates it.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{
    causes::{Blocker, Reasons},
    drainability::DrainabilityIndex,
    karpenter::{Replacement, Replacements, unmet_preferences},
    keys::TO_BE_DELETED,
    minimums::Minimums,
};
use crate::{
    Finding, Snapshot, codes,
    placement::{
        Budgets, Candidate, FitError, INSUFFICIENT, NodeId, PodId, Presence, Reason, Simulation,
        TOO_MANY_PODS,
    },
    snapshot::{Kind, Owner},
};

// The tiers of destinations. A pod put on a node that stays need not be moved twice.
const STAYING: u8 = 0;
const CANDIDATE: u8 = 1;

pub(super) struct Removal<'s, 'a> {
    pub snapshot: &'a Snapshot,
    pub simulation: Simulation<'a>,
    pub drainability: &'s DrainabilityIndex<'a>,
    pub budgets: &'s Budgets<'a>,
    pub minimums: Minimums<'a>,
    pub keeps_departing_node: bool,
    /// Whether a node has to wait if those before it have used up a budget.
    pub spends_budgets: bool,
    pub tries_patches: bool,
    /// For a pod whose preferences count as rules, its copy that requires them.
    pub strict_ids: &'s FxHashMap<PodId, PodId>,
    pub replacements: Option<Replacements<'a>>,
    pub outcome: Outcome,
}

/// What the simulation has found, besides more reasons to keep nodes.
#[derive(Default)]
pub(super) struct Outcome {
    /// What a cheaper node in its place would save an hour, by node.
    pub savings: FxHashMap<NodeId, f64>,
    /// The held nodes that could go, or be replaced, if their only cause were lifted.
    pub freed: FxHashSet<NodeId>,
    /// Those that could if every fix were applied that a patch file can hold.
    pub freed_by_patches: FxHashSet<NodeId>,
}

/// A node that has been emptied, as far as its pods have found room.
struct Emptied {
    node: NodeId,
    residents: Vec<PodId>,
    moved: Vec<(PodId, NodeId)>,
    /// The pods that fit nowhere, each with why.
    stuck: Vec<(PodId, Blocker)>,
}

impl<'a> Removal<'_, 'a> {
    /// Tries the `underused` nodes in that order, and adds to the reasons of those that must stay.
    pub fn run(mut self, underused: &[NodeId], reasons: &mut [Reasons<'a>]) -> Outcome {
        self.simulation.ignore_disks();
        let (candidates, blocked): (Vec<NodeId>, Vec<NodeId>) =
            underused.iter().partition(|&&node_id| reasons[node_id].is_empty());
        let is_up = |node_id: &NodeId| !self.snapshot.nodes[*node_id].is_down();
        for node_id in
            (0..reasons.len()).filter(|&node_id| !reasons[node_id].is_empty()).filter(is_up)
        {
            self.simulation.add_destination(node_id, STAYING);
        }
        for node_id in candidates.iter().copied().rev().filter(is_up) {
            self.simulation.add_destination(node_id, CANDIDATE);
        }
        // These stay anyway. Trying them shows whether lifting their blockers would be enough.
        for &node_id in &blocked {
            self.try_remove(node_id, &mut reasons[node_id]);
        }
        let mut spent = vec![0; self.snapshot.budgets.len()];
        for node_id in candidates {
            let reasons = &mut reasons[node_id];
            let pods = self.pods_to_evict(node_id);
            self.check_budgets(&pods, &spent, reasons);
            reasons.extend(self.minimums.of_group(node_id));
            reasons.extend(self.minimums.of_cluster(node_id));
            if reasons.is_empty() && self.try_remove(node_id, reasons) {
                self.minimums.remove(node_id);
                for &budget in pods.iter().flat_map(|&pod| &self.drainability.of(pod).budgets) {
                    spent[budget] += i64::from(self.spends_budgets);
                }
            }
        }

        let mut by_cause: BTreeMap<&str, (&Blocker, Vec<NodeId>)> = BTreeMap::new();
        for &node_id in underused {
            if let Some(cause) = reasons[node_id].only_cause() {
                by_cause.entry(&cause.held_by).or_insert((cause, Vec::new())).1.push(node_id);
            }
        }
        for (cause, nodes) in by_cause.into_values() {
            let freed = self.lift(Some(cause), &nodes);
            self.outcome.freed.extend(freed);
        }
        if self.tries_patches {
            let patched = underused.iter().copied().filter(|&id| reasons[id].can_be_patched());
            let patched: Vec<_> = patched.collect();
            self.outcome.freed_by_patches = self.lift(None, &patched).into_iter().collect();
            let alone = patched.into_iter().filter(|id| self.outcome.freed.contains(id));
            self.outcome.freed_by_patches.extend(alone);
        }
        self.outcome
    }

    /// Finds which of these nodes could go together, after the removable ones, if nothing held
    /// them. `cause` is what does, if that is one thing.
    fn lift(&mut self, cause: Option<&Blocker>, nodes: &[NodeId]) -> Vec<NodeId> {
        let minimums = [codes::GROUP_MINIMUM, codes::CLUSTER_MINIMUM, codes::NOT_AUTOSCALED];
        let is_a_minimum = cause.is_some_and(|cause| minimums.contains(&cause.finding.code));
        let mut freed = Vec::new();
        let mut removed = Vec::new();
        for &node_id in nodes {
            if self.outcome.savings.contains_key(&node_id) {
                freed.push(node_id);
                continue;
            }
            if !is_a_minimum
                && (self.minimums.of_group(node_id).is_some()
                    || self.minimums.of_cluster(node_id).next().is_some())
            {
                continue;
            }
            let emptied = self.empty(node_id);
            let is_lifted = |(_, why): &(PodId, Blocker)| {
                why.finding.code == codes::NO_PLACE
                    && cause.is_some_and(|it| it.held_by == why.held_by)
            };
            if emptied.stuck.iter().all(is_lifted) {
                self.simulation.set_presence(node_id, Presence::Absent);
                freed.push(node_id);
                if !is_a_minimum {
                    self.minimums.remove(node_id);
                }
                removed.push(emptied);
            } else {
                self.put_back(&emptied);
            }
        }
        for emptied in removed.iter().rev() {
            self.put_back(emptied);
            if !is_a_minimum {
                self.minimums.restore(emptied.node);
            }
        }
        freed
    }

    /// The pods that removing the node would evict, without those that the simulation moved there.
    fn pods_to_evict(&self, node_id: NodeId) -> Vec<PodId> {
        let name = self.snapshot.nodes[node_id].name();
        let is_evicted = |pod: &PodId| {
            self.drainability.of(*pod).needs_rescheduling
                && self.simulation.pod(*pod).node_name == name
        };
        self.simulation.pods_on(node_id).iter().copied().filter(is_evicted).collect()
    }

    fn check_budgets(&self, pods: &[PodId], spent: &[i64], reasons: &mut Reasons<'a>) {
        for &pod in pods.iter().filter(|&&pod| self.drainability.of(pod).waits_for_budgets) {
            let is_spent = |id: &&usize| spent[**id] >= self.budgets.allowance(**id).now;
            for &id in self.drainability.of(pod).budgets.iter().filter(is_spent) {
                let object = self.budgets.get(id).metadata.describe(Kind::PodDisruptionBudget);
                let message = "the nodes that go first use the budget up, so this one must wait";
                let finding = Finding::info(codes::BUDGET_SPENT, message)
                    .with_help("it gets its turn once the evicted pods are Ready again");
                let held_by = format!("{object}, until other nodes have gone");
                let blocker = Blocker::new(finding.on(object), held_by);
                reasons.add(blocker, Some(self.simulation.pod(pod)));
            }
        }
    }

    /// Reschedules the node's pods. If the node has any reason to stay, they are put back.
    fn try_remove(&mut self, node_id: NodeId, reasons: &mut Reasons<'a>) -> bool {
        let mut emptied = self.empty(node_id);
        let stuck: Vec<_> = emptied.stuck.iter().map(|(pod, _)| *pod).collect();
        let node = &self.snapshot.nodes[node_id];
        let replacement =
            self.replacements.as_mut().and_then(|it| it.check(node, &stuck, &self.simulation));
        match replacement.as_ref().and_then(|it| it.saving) {
            Some(saving) => drop(self.outcome.savings.insert(node_id, saving)),
            None if replacement.as_ref().is_some_and(Replacement::is_unknown) => {}
            None => emptied
                .stuck
                .drain(..)
                .for_each(|(pod, why)| reasons.add(why, Some(self.simulation.pod(pod)))),
        }
        reasons.extend(replacement.map(|Replacement { reason, .. }| reason));
        for &(id, _) in &emptied.moved {
            let (pod, unmodelled) = (self.simulation.pod(id), self.simulation.unmodelled(id));
            if !unmodelled.is_empty() {
                reasons.add(placement_unknown(self.snapshot.owner_of(pod), unmodelled), Some(pod));
            }
        }

        if reasons.is_empty() {
            self.simulation.set_presence(node_id, Presence::Absent);
        } else {
            self.put_back(&emptied);
        }
        reasons.is_empty()
    }

    fn empty(&mut self, node: NodeId) -> Emptied {
        let residents = self.simulation.pods_on(node).to_vec();
        for &pod in residents.iter().rev() {
            self.simulation.unbind(pod, node);
        }
        let departing = if self.keeps_departing_node {
            Presence::Tainted(TO_BE_DELETED)
        } else {
            Presence::Absent
        };
        self.simulation.set_presence(node, departing);

        let (mut moved, mut stuck) = (Vec::new(), Vec::<(PodId, Blocker)>::new());
        let mut previous = None;
        for &id in residents.iter().filter(|&&pod| self.drainability.of(pod).needs_rescheduling) {
            let before = previous.replace(id);
            // Nothing has changed since its replica found no place.
            let sort = |id| {
                (self.simulation.profile_id(id), self.snapshot.owner_of(self.simulation.pod(id)))
            };
            if let Some((last, why)) = stuck.last()
                && before == Some(*last)
                && sort(*last) == sort(id)
            {
                stuck.push((id, why.clone()));
                continue;
            }
            match self.destination(id, node) {
                Ok(destination) => {
                    self.simulation.bind(id, destination);
                    moved.push((id, destination));
                }
                Err(why) => stuck.push((id, *why)),
            }
        }
        Emptied { node, residents, moved, stuck }
    }

    fn destination(&self, id: PodId, from: NodeId) -> Result<NodeId, Box<Blocker>> {
        let find = |it: &Candidate<'_, '_>| it.find(STAYING).or_else(|| it.find(CANDIDATE));
        let owner = || self.snapshot.owner_of(self.simulation.pod(id));
        let candidate = Candidate::new(&self.simulation, id);
        let anywhere =
            find(&candidate).ok_or_else(|| unschedulable(owner(), &candidate.fit_errors()))?;
        let Some(&strict) = self.strict_ids.get(&id) else { return Ok(anywhere) };
        let strict = Candidate::new(&self.simulation, strict);
        match find(&strict) {
            Some(preferred) => Ok(preferred),
            // The emptied node stands for a new one.
            None if strict.fits_if_empty(from) => Err(unmet_preferences(owner()).into()),
            None => Ok(anywhere),
        }
    }

    fn put_back(&mut self, emptied: &Emptied) {
        for &(pod, destination) in emptied.moved.iter().rev() {
            self.simulation.unbind(pod, destination);
        }
        self.simulation.set_presence(emptied.node, Presence::Present);
        for &pod in &emptied.residents {
            self.simulation.bind(pod, emptied.node);
        }
    }
}

/// Blames the rule that stopped the pod on the nodes where it came nearest to fitting.
fn unschedulable(owner: Owner<'_>, fit_errors: &[FitError<'_>]) -> Blocker {
    let nearest = fit_errors.iter().copied().max_by_key(|fit_error| fit_error.stage());
    let Reason { blame, relief, .. } = *nearest.map_or(&INSUFFICIENT, |it| it.reason);
    if nearest.is_none_or(|it| it.is(&INSUFFICIENT) || it.is(&TOO_MANY_PODS)) {
        let detail = nearest.map(|fit_error| format!(": {fit_error}")).unwrap_or_default();
        let message = format!("the nodes that stay have no room for its pods{detail}");
        return Blocker::new(
            Finding::info(codes::NO_ROOM_ELSEWHERE, message).with_help(relief),
            blame,
        );
    }
    let fit_errors: Vec<_> = fit_errors.iter().map(FitError::to_string).collect();
    let message = format!("no node that stays would take its pod: {}", fit_errors.join(", "));
    let finding = Finding::warning(codes::NO_PLACE, message).with_help(relief);
    Blocker::new(finding.on(owner), format!("{blame} of {owner}"))
}

fn placement_unknown(owner: Owner<'_>, unmodelled: Vec<String>) -> Blocker {
    let message = format!("whether it fits elsewhere depends on {}", unmodelled.join("; "));
    let finding = Finding::warning(codes::PLACEMENT_UNKNOWN, message);
    Blocker::new(finding.on(owner), format!("what is unknown about {owner}"))
}
