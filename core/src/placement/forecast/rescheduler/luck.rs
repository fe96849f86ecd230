//! The order in which pods come, which nobody controls, and which decides where room is short.

use std::cmp::Reverse;

use super::Rescheduler;
use crate::placement::{Amounts, Candidate, NodeId, NodeRequirements, PodId};

/// Like the scheduler, it looks at only some of a large cluster's nodes for each pod.
const MOST_SCORED: usize = 32;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Luck {
    /// The pods with the fewest choices come first, the largest of them first, and fill node after node.
    Best,
    /// They come last, and the small pods before them are spread out as the scheduler likes them.
    Worst,
}

impl Rescheduler<'_> {
    /// Whatever the luck, the scheduler takes the most important pods first.
    pub(super) fn scheduling_order(&self, id: PodId) -> impl Ord + use<> {
        let pod = self.places[id].current;
        let profile = self.simulation.profile(pod);
        let spec = &profile.pod.spec;
        let follows_others = !spec.affinity.pod_affinity.required.is_empty();
        let is_tied = !profile.volumes.bound.is_empty() || !NodeRequirements::of(spec).is_empty();
        let urgency = [
            is_tied.into(),
            (!self.simulation.is_independent(pod)).into(),
            profile.requests.size(),
        ];
        let turn = urgency.map(|it| if self.luck == Luck::Best { -it } else { it });
        (Reverse(profile.pod.priority()), follows_others, turn, id)
    }

    /// With the worst luck, the emptiest of the next few nodes that takes the pod.
    pub(super) fn scored_node(&mut self, pod: PodId) -> Option<NodeId> {
        if self.luck == Luck::Best {
            return None;
        }
        let Self { nodes, simulation, next_to_score: next, .. } = self;
        let free_share = |id: NodeId| {
            let (free, node) = (&simulation.nodes[id].free, simulation.node(id));
            let whole = Amounts::of(&node.status.allocatable);
            free.cpu as f64 / whole.cpu.max(1) as f64
                + free.memory as f64 / whole.memory.max(1) as f64
        };
        let candidate = Candidate::new(simulation, pod);
        let looked_at = nodes.range(*next..).chain(nodes.range(..*next)).take(MOST_SCORED);
        let fitting =
            looked_at.inspect(|id| *next = **id + 1).filter(|&&id| candidate.check(id).is_ok());
        fitting.map(|&id| (free_share(id), id)).max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, id)| id)
    }
}
