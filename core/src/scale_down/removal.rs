//! Takes nodes away one after another, and finds their pods new homes, as the autoscaler does.

use super::{
    causes::{Obstacle, Reasons},
    floors::Floors,
    node_rules::TO_BE_DELETED,
    rulings::Rulings,
};
use crate::{
    Finding, Snapshot, codes,
    placement::{Budgets, Candidate, FitError, NodeId, PodId, Presence, Simulation},
    snapshot::{Kind, Owner},
};

// The tiers of destinations. A pod put on a node that stays need not be moved twice.
const STAYING: u8 = 0;
const CANDIDATE: u8 = 1;

pub(super) struct Removal<'s, 'a> {
    pub snapshot: &'a Snapshot,
    pub simulation: Simulation<'a>,
    pub rulings: &'s Rulings<'a>,
    pub budgets: &'s Budgets<'a>,
    pub floors: Floors<'a>,
    pub keeps_departing_node: bool,
}

impl<'a> Removal<'_, 'a> {
    /// Tries the `underused` nodes in that order, and adds to the reasons of those that must stay.
    pub fn run(mut self, underused: &[NodeId], reasons: &mut [Reasons<'a>]) {
        let (candidates, blocked): (Vec<NodeId>, Vec<NodeId>) =
            underused.iter().partition(|&&host| reasons[host].is_empty());
        let is_up = |host: &NodeId| !self.snapshot.nodes[*host].is_down();
        for host in (0..reasons.len()).filter(|&host| !reasons[host].is_empty()).filter(is_up) {
            self.simulation.add_destination(host, STAYING);
        }
        for host in candidates.iter().copied().rev().filter(is_up) {
            self.simulation.add_destination(host, CANDIDATE);
        }
        // These stay anyway. Trying them shows whether lifting their blockers would be enough.
        for host in blocked {
            self.empty(host, &mut reasons[host]);
        }
        let mut spent = vec![0; self.snapshot.budgets.len()];
        for host in candidates {
            let (reasons, pods) = (&mut reasons[host], self.own_movers(host));
            self.check_budgets(&pods, &spent, reasons);
            reasons.extend(self.floors.of_group(host));
            reasons.extend(self.floors.of_cluster(host));
            if reasons.is_empty() && self.empty(host, reasons) {
                self.floors.remove(host);
                let budgets = pods.iter().flat_map(|&pod| &self.rulings.of(pod).budgets);
                budgets.for_each(|&id| spent[id] += 1);
            }
        }
    }

    /// The pods that removing the node would evict, leaving out those that were only put there.
    fn own_movers(&self, host: NodeId) -> Vec<PodId> {
        let name = self.snapshot.nodes[host].name();
        let is_own_mover = |pod: &PodId| {
            self.rulings.of(*pod).needs_home && self.simulation.pod(*pod).node_name == name
        };
        self.simulation.pods_on(host).iter().copied().filter(is_own_mover).collect()
    }

    fn check_budgets(&self, pods: &[PodId], spent: &[i64], reasons: &mut Reasons<'a>) {
        for &pod in pods.iter().filter(|&&pod| self.rulings.of(pod).heeds_budgets) {
            let is_spent = |id: &&usize| spent[**id] >= self.budgets.allowance(**id).now;
            for &id in self.rulings.of(pod).budgets.iter().filter(is_spent) {
                let object = self.budgets.get(id).metadata.describe(Kind::PodDisruptionBudget);
                let message = "the nodes that go first use the budget up, so this one must wait";
                let finding = Finding::info(codes::BUDGET_SPENT, message)
                    .with_help("it gets its turn once the evicted pods are Ready again");
                let holder = format!("{object}, until other nodes have gone");
                let obstacle = Obstacle::new(finding.on(object), holder);
                reasons.add(obstacle, Some(self.simulation.pod(pod)));
            }
        }
    }

    /// Moves the node's pods away for good if that leaves it with no reason to stay.
    fn empty(&mut self, host: NodeId, reasons: &mut Reasons<'a>) -> bool {
        let residents = self.simulation.pods_on(host).to_vec();
        residents.iter().rev().for_each(|&pod| self.simulation.unbind(pod, host));
        let departing = if self.keeps_departing_node {
            Presence::Tainted(TO_BE_DELETED)
        } else {
            Presence::Absent
        };
        self.simulation.set_presence(host, departing);

        let mut moved = Vec::new();
        for &id in residents.iter().filter(|&&pod| self.rulings.of(pod).needs_home) {
            let (pod, candidate) = (self.simulation.pod(id), Candidate::new(&self.simulation, id));
            let Some(home) = candidate.find(STAYING).or_else(|| candidate.find(CANDIDATE)) else {
                reasons
                    .add(homeless(self.snapshot.owner_of(pod), &candidate.fit_errors()), Some(pod));
                continue;
            };
            let unmodelled = self.simulation.unmodelled(id);
            if !unmodelled.is_empty() {
                reasons.add(doubtful(self.snapshot.owner_of(pod), unmodelled), Some(pod));
            }
            self.simulation.bind(id, home);
            moved.push((id, home));
        }
        if reasons.is_empty() {
            self.simulation.set_presence(host, Presence::Absent);
            return true;
        }
        moved.into_iter().rev().for_each(|(pod, home)| self.simulation.unbind(pod, home));
        self.simulation.set_presence(host, Presence::Present);
        residents.into_iter().for_each(|pod| self.simulation.bind(pod, host));
        false
    }
}

/// Blames the rule that stopped the pod on the nodes where it came nearest to fitting.
fn homeless(owner: Owner<'_>, fit_errors: &[FitError<'_>]) -> Obstacle {
    let nearest = fit_errors.iter().copied().max_by_key(|fit_error| fit_error.stage());
    let (limit, help) = match nearest {
        None | Some(FitError::TooManyPods | FitError::Insufficient(_)) => {
            let detail = nearest.map(|fit_error| format!(": {fit_error}")).unwrap_or_default();
            let message = format!("the nodes that stay have no room for its pods{detail}");
            let finding = Finding::info(codes::NO_ROOM_ELSEWHERE, message)
                .with_help("lower the pods' requests, or use smaller nodes");
            return Obstacle::new(finding, "the lack of room on other nodes");
        }
        Some(FitError::Cordoned | FitError::Taint(_)) => {
            ("the tolerations", "let it tolerate other nodes' taints, or uncordon them")
        }
        Some(FitError::NodeAffinity) => ("the node affinity", "widen its nodeSelector or affinity"),
        Some(FitError::HostPort) => ("the hostPort", "use a Service in place of the hostPort"),
        Some(FitError::Claim(_) | FitError::VolumeAffinity | FitError::VolumeZone) => {
            ("the volumes", "keep room on another node that can attach them, or move the data")
        }
        Some(FitError::NoTopologyLabel(_) | FitError::Spread(_)) => (
            "the spread constraints",
            "raise maxSkew, set `nodeTaintsPolicy: Honor`, or use `ScheduleAnyway`",
        ),
        Some(
            FitError::Affinity(_) | FitError::AntiAffinity(_) | FitError::ExistingAntiAffinity(_),
        ) => ("the pod affinity rules", "make the affinity or anti-affinity preferred"),
    };
    let fit_errors: Vec<_> = fit_errors.iter().map(FitError::to_string).collect();
    let message = format!("no node that stays would take its pod: {}", fit_errors.join(", "));
    let finding = Finding::warning(codes::NO_PLACE, message).with_help(help);
    Obstacle::new(finding.on(owner), format!("{limit} of {owner}"))
}

fn doubtful(owner: Owner<'_>, unmodelled: Vec<String>) -> Obstacle {
    let message = format!("whether it fits elsewhere depends on {}", unmodelled.join("; "));
    let finding = Finding::warning(codes::PLACEMENT_UNKNOWN, message);
    Obstacle::new(finding.on(owner), format!("what is unknown about {owner}"))
}
