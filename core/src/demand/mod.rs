//! What pods need beyond this instant's requests: what they use, what they may grow to, the
//! replicas that their autoscalers may add, and the workloads that have no pod just now.

mod dormant;
mod scaling;
mod usage;

use std::sync::Arc;

use self::usage::Used;
pub(crate) use self::{
    dormant::{Dormant, dormant},
    scaling::replicas_to_come,
    usage::sample_of,
};
use crate::{
    Snapshot,
    apimachinery::resources::{CPU, MEMORY, Resources},
    placement::{NodeId, PodId},
    snapshot::{Container, PodSpec},
};

/// CPU in millicores, and memory in bytes.
pub(crate) type CpuAndMemory = [f64; 2];

/// What one pod needs.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Need {
    pub requested: CpuAndMemory,
    /// No less than `requested`.
    pub planned: CpuAndMemory,
    /// Whether `planned` rests on measured usage, and not on a share of the pod's node.
    pub is_measured: bool,
    /// The most that it has been seen to use.
    used: CpuAndMemory,
    /// The memory that its limits allow. A container with no limit counts with its request.
    pub memory_limit: f64,
}

/// The needs of a snapshot's pods.
#[derive(Debug)]
pub(crate) struct Demand {
    /// In the order of the snapshot's pods.
    needs: Vec<Need>,
    /// What the daemons of each node use beyond their requests.
    daemons_excess: Vec<CpuAndMemory>,
}

impl Demand {
    pub fn of(snapshot: &Snapshot) -> Self {
        let node_ids: rustc_hash::FxHashMap<_, _> =
            snapshot.nodes.iter().map(|node| node.name()).zip(0..).collect();
        let mut on_nodes: Vec<Vec<PodId>> = vec![Vec::new(); snapshot.nodes.len()];
        let mut needs = Vec::with_capacity(snapshot.pods.len());
        let mut latest: Option<(&Arc<PodSpec>, Need)> = None;
        for (id, pod) in snapshot.pods.iter().enumerate() {
            // Replicas stand side by side, and share a spec.
            let declared = match latest {
                Some((spec, need)) if Arc::ptr_eq(spec, &pod.spec) => need,
                _ => Need::of(&pod.spec),
            };
            latest = Some((&pod.spec, declared));
            needs.push(declared.using(Used::of(snapshot, pod)));
            let takes_room = pod.is_live() && !pod.is_placeholder();
            if let Some(&node) = node_ids.get(pod.node_name.as_str()).filter(|_| takes_room) {
                on_nodes[node].push(id);
            }
        }

        let mut demand = Self { needs, daemons_excess: Vec::new() };
        for (node, pods) in snapshot.nodes.iter().zip(&on_nodes) {
            let (movable, daemons): (Vec<_>, Vec<_>) =
                pods.iter().partition(|&&id| snapshot.pods[id].is_drainable());
            let allocatable = amounts(&node.status.allocatable);
            for (at, allocatable) in allocatable.into_iter().enumerate() {
                let taken: f64 = pods.iter().map(|&id| demand.needs[id].planned[at]).sum();
                demand.share_out(&movable, at, (allocatable - taken).max(0.0));
            }
            let excess = |at: usize| daemons.iter().map(|&id| demand.needs[id].excess()[at]).sum();
            demand.daemons_excess.push([excess(0), excess(1)]);
        }
        demand
    }

    /// Gives even shares of a node's unrequested room to the pods that may be using it unseen.
    fn share_out(&mut self, pods: &[PodId], at: usize, room: f64) {
        let may_grow = |need: &Need| need.ceiling(at) > need.requested[at] && !need.is_measured;
        let claimants: Vec<_> = pods.iter().filter(|&&id| may_grow(&self.needs[id])).collect();
        let share = (room / claimants.len() as f64).floor();
        for &id in claimants {
            let need = &mut self.needs[id];
            need.planned[at] =
                (need.planned[at] + share).min(need.ceiling(at)).max(need.planned[at]);
        }
    }

    pub fn need(&self, pod: PodId) -> &Need {
        &self.needs[pod]
    }

    /// The most that the daemons of any of these nodes use beyond their requests.
    pub fn daemons_excess(&self, nodes: impl IntoIterator<Item = NodeId>) -> CpuAndMemory {
        let each = nodes.into_iter().map(|node| self.daemons_excess[node]);
        each.fold([0.0; 2], |most, one| [0, 1].map(|at| most[at].max(one[at])))
    }
}

impl Need {
    /// What a spec alone tells.
    pub fn of(spec: &PodSpec) -> Self {
        let requested = amounts(&spec.effective_requests());
        let limit = |Container { resources, .. }: &Container| {
            resources.limits.amount(MEMORY).max(resources.requests.amount(MEMORY)).to_f64()
        };
        let of_containers = spec.running_containers().map(limit).sum();
        let of_pod = spec.resources.limits.get(MEMORY).map(|limit| limit.to_f64());
        let memory_limit = of_pod.unwrap_or(of_containers).max(requested[1]);
        Self { requested, planned: requested, is_measured: false, used: [0.0; 2], memory_limit }
    }

    fn using(self, used: Used) -> Self {
        Self {
            planned: [0, 1].map(|at| self.requested[at].max(used.most[at])),
            is_measured: used.is_known,
            used: used.most,
            ..self
        }
    }

    /// How far it is taken to grow unseen. CPU above a request is only borrowed, so it does not count.
    fn ceiling(&self, at: usize) -> f64 {
        match [self.requested[0], self.memory_limit][at] {
            0.0 => f64::INFINITY,
            most => most,
        }
    }

    /// The room that it takes however little it asks for: its usage, or what stands in for that.
    pub fn whatever_its_requests(&self) -> CpuAndMemory {
        [0, 1].map(|at| if self.excess()[at] > 0.0 { self.planned[at] } else { self.used[at] })
    }

    /// What is planned beyond the requests.
    pub fn excess(&self) -> CpuAndMemory {
        [0, 1].map(|at| self.planned[at] - self.requested[at])
    }
}

fn amounts(resources: &Resources) -> CpuAndMemory {
    [resources.amount(CPU).millis(), resources.amount(MEMORY).units()].map(|it| it.max(0) as f64)
}
