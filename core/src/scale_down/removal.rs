//! Removes nodes one after another and reschedules their pods, as the autoscaler simulates it.

use super::{
    causes::{Blocker, Reasons},
    drainability::DrainabilityIndex,
    keys::TO_BE_DELETED,
    minimums::Minimums,
};
use crate::{
    Finding, Snapshot, codes,
    placement::{Budgets, HostId, Misfit, PodId, Presence, Simulation},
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
}

impl<'a> Removal<'_, 'a> {
    /// Tries the `underused` nodes in that order, and adds to the reasons of those that must stay.
    pub fn run(mut self, underused: &[HostId], reasons: &mut [Reasons<'a>]) {
        let (candidates, blocked): (Vec<HostId>, Vec<HostId>) =
            underused.iter().partition(|&&host| reasons[host].is_empty());
        let is_up = |host: &HostId| !self.snapshot.nodes[*host].is_down();
        for host in (0..reasons.len()).filter(|&host| !reasons[host].is_empty()).filter(is_up) {
            self.simulation.open(host, STAYING);
        }
        for host in candidates.iter().copied().rev().filter(is_up) {
            self.simulation.open(host, CANDIDATE);
        }
        // These stay anyway. Trying them shows whether lifting their blockers would be enough.
        for host in blocked {
            self.try_remove(host, &mut reasons[host]);
        }
        let mut spent = vec![0; self.snapshot.budgets.len()];
        for host in candidates {
            let reasons = &mut reasons[host];
            let pods = self.pods_to_evict(host);
            self.check_budgets(&pods, &spent, reasons);
            reasons.extend(self.minimums.of_group(host));
            reasons.extend(self.minimums.of_cluster(host));
            if reasons.is_empty() && self.try_remove(host, reasons) {
                self.minimums.remove(host);
                for &budget in pods.iter().flat_map(|&pod| &self.drainability.of(pod).budgets) {
                    spent[budget] += 1;
                }
            }
        }
    }

    /// The pods that removing the node would evict, without those that the simulation moved there.
    fn pods_to_evict(&self, host: HostId) -> Vec<PodId> {
        let name = self.snapshot.nodes[host].name();
        let is_evicted = |pod: &PodId| {
            self.drainability.of(*pod).needs_rescheduling
                && self.simulation.pod(*pod).node_name == name
        };
        self.simulation.residents(host).iter().copied().filter(is_evicted).collect()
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
    fn try_remove(&mut self, host: HostId, reasons: &mut Reasons<'a>) -> bool {
        let residents = self.simulation.residents(host).to_vec();
        for &pod in residents.iter().rev() {
            self.simulation.lift(pod, host);
        }
        let departing = if self.keeps_departing_node {
            Presence::Tainted(TO_BE_DELETED)
        } else {
            Presence::Absent
        };
        self.simulation.set_presence(host, departing);

        let mut moved = Vec::new();
        for &id in residents.iter().filter(|&&pod| self.drainability.of(pod).needs_rescheduling) {
            let pod = self.simulation.pod(id);
            let applicant = self.simulation.applicant(id);
            let Some(destination) = applicant.find(STAYING).or_else(|| applicant.find(CANDIDATE))
            else {
                let blocker = unschedulable(self.snapshot.owner_of(pod), &applicant.obstacles());
                reasons.add(blocker, Some(pod));
                continue;
            };
            let unmodelled = self.simulation.unmodelled(id);
            if !unmodelled.is_empty() {
                reasons.add(placement_unknown(self.snapshot.owner_of(pod), unmodelled), Some(pod));
            }
            self.simulation.put(id, destination);
            moved.push((id, destination));
        }
        if reasons.is_empty() {
            self.simulation.set_presence(host, Presence::Absent);
            return true;
        }
        for (pod, destination) in moved.into_iter().rev() {
            self.simulation.lift(pod, destination);
        }
        self.simulation.set_presence(host, Presence::Present);
        for pod in residents {
            self.simulation.put(pod, host);
        }
        false
    }
}

/// Blames the rule that stopped the pod on the nodes where it came nearest to fitting.
fn unschedulable(owner: Owner<'_>, misfits: &[Misfit<'_>]) -> Blocker {
    let nearest = misfits.iter().copied().max_by_key(|misfit| misfit.stage());
    let (limit, help) = match nearest {
        None | Some(Misfit::TooManyPods | Misfit::Insufficient(_)) => {
            let detail = nearest.map(|misfit| format!(": {misfit}")).unwrap_or_default();
            let message = format!("the nodes that stay have no room for its pods{detail}");
            let finding = Finding::info(codes::NO_ROOM_ELSEWHERE, message)
                .with_help("lower the pods' requests, or use smaller nodes");
            return Blocker::new(finding, "the lack of room on other nodes");
        }
        Some(Misfit::Cordoned | Misfit::Taint(_)) => {
            ("the tolerations", "let it tolerate other nodes' taints, or uncordon them")
        }
        Some(Misfit::NodeAffinity) => ("the node affinity", "widen its nodeSelector or affinity"),
        Some(Misfit::HostPort) => ("the hostPort", "use a Service in place of the hostPort"),
        Some(Misfit::Claim(_) | Misfit::VolumeAffinity | Misfit::VolumeZone) => {
            ("the volumes", "keep room on another node that can attach them, or move the data")
        }
        Some(Misfit::NoTopologyLabel(_) | Misfit::Spread(_)) => (
            "the spread constraints",
            "raise maxSkew, set `nodeTaintsPolicy: Honor`, or use `ScheduleAnyway`",
        ),
        Some(Misfit::Affinity(_) | Misfit::AntiAffinity(_) | Misfit::Repelled(_)) => {
            ("the pod affinity rules", "make the affinity or anti-affinity preferred")
        }
    };
    let misfits: Vec<_> = misfits.iter().map(Misfit::to_string).collect();
    let message = format!("no node that stays would take its pod: {}", misfits.join(", "));
    let finding = Finding::warning(codes::NO_PLACE, message).with_help(help);
    Blocker::new(finding.on(owner), format!("{limit} of {owner}"))
}

fn placement_unknown(owner: Owner<'_>, unmodelled: Vec<String>) -> Blocker {
    let message = format!("whether it fits elsewhere depends on {}", unmodelled.join("; "));
    let finding = Finding::warning(codes::PLACEMENT_UNKNOWN, message);
    Blocker::new(finding.on(owner), format!("what is unknown about {owner}"))
}
