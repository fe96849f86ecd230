//! Which pods make up each workload, and how many it needs to be up.

use rustc_hash::FxHashMap;

use super::arrivals::is_new;
use crate::{
    placement::{NodeId, PodId, Stage},
    snapshot::Owner,
};

/// A workload whose pods are not tied to their nodes.
pub(super) struct Service<'a> {
    pub owner: Owner<'a>,
    /// Those that serve whenever they have a node.
    pub pods: Vec<PodId>,
    /// How many of them it takes to serve: a StatefulSet's majority, or one. Work that runs to
    /// completion takes none, as it is only tried again.
    pub needed: usize,
}

pub(super) fn services<'a>(stage: &'a Stage<'_>) -> Vec<Service<'a>> {
    let mut by_owner = FxHashMap::<_, (Vec<PodId>, usize, bool)>::default();
    for (id, pod) in stage.pods().enumerate().filter(|(_, pod)| pod.is_live() && pod.is_drainable())
    {
        let (pods, members, serves) = by_owner.entry(stage.snapshot.workload_of(pod)).or_default();
        pods.extend((is_new(pod) || pod.is_healthy()).then_some(id));
        // Replicas that an autoscaler adds are no members of a quorum.
        *members += usize::from(id < stage.snapshot.pods.len());
        let is_retried = pod.runs_to_completion() && pod.metadata.controller().is_some();
        *serves |= !is_retried && !pod.only_holds_room();
    }
    let service = |(owner, (pods, members, serves)): (Owner<'a>, (_, usize, bool))| {
        let needed =
            if owner.kind == "StatefulSet" { members / 2 + 1 } else { usize::from(serves) };
        Service { owner, pods, needed }
    };
    let mut services: Vec<_> = by_owner.into_iter().map(service).collect();
    services.sort_by_key(|service| service.owner);
    services
}

impl Service<'_> {
    pub fn running(&self, locations: &[Option<NodeId>]) -> usize {
        self.pods.iter().filter(|&&pod| locations[pod].is_some()).count()
    }

    pub fn is_up(&self, locations: &[Option<NodeId>]) -> bool {
        self.running(locations) >= self.needed
    }
}
