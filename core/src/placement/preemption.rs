//! Which pods the scheduler would preempt to make room for one of a higher priority.

use std::cmp::Reverse;

use super::{
    candidate::Candidate,
    presence::{NodeId, PodId},
    simulation::Simulation,
};

impl Simulation<'_> {
    /// The pods that would have to leave the node, if any that the pod may preempt would do.
    /// Only pods that really run there are considered. The simulation is left as it was.
    pub(super) fn victims(&mut self, pod: PodId, node: NodeId) -> Option<Vec<PodId>> {
        let preemptor = self.pod(pod);
        let is_lower = |id: &PodId| {
            let other = self.pod(*id);
            other.priority() < preemptor.priority() && other.node_name == self.node(node).name()
        };
        let mut lower: Vec<_> = self.pods_on(node).iter().copied().filter(is_lower).collect();
        if lower.is_empty() || preemptor.spec.preemption_policy == "Never" {
            return None;
        }
        Candidate::new(self, pod)
            .check(node)
            .err()
            .filter(|error| error.reason.yields_to_preemption)?;

        let fits = |simulation: &Self| Candidate::new(simulation, pod).check(node).is_ok();
        for &id in &lower {
            self.unbind(id, node);
        }
        let is_enough = fits(self);
        // The scheduler spares as many as it can, the most important first.
        lower.sort_by_key(|&id| Reverse(self.pod(id).priority()));
        let mut victims = Vec::new();
        for id in lower {
            self.bind(id, node);
            if is_enough && !fits(self) {
                self.unbind(id, node);
                victims.push(id);
            }
        }
        for &id in &victims {
            self.bind(id, node);
        }
        is_enough.then_some(victims)
    }
}
