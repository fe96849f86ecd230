//! Packs pods onto nodes that do not exist yet, under all the scheduler's hard rules. Proposals and
//! migrations to an empty pool both count their nodes with it.

mod finishing;
mod packer;
mod rehearsal;
mod replicas;
mod result;

pub(crate) use self::{
    packer::{Packer, Preference, Standing},
    result::{NewNode, Packing},
};
use crate::{
    node_template::ZonalTemplates,
    placement::{Amounts, Candidate, NodeRequirements, PodId, Simulation},
};

/// CPU in millicores, memory in bytes, and pods.
pub(crate) type Size = [f64; 3];

/// How many nodes of each choice, by its index.
pub(crate) type Mix = Vec<(usize, usize)>;

pub(crate) fn size_of(amounts: &Amounts) -> Size {
    [amounts.cpu, amounts.memory, amounts.pods].map(|amount| amount as f64)
}

pub(crate) fn fits(size: &Size, room: &Size) -> bool {
    size[0] <= room[0] && size[1] <= room[1] && size[2] <= room[2]
}

pub(crate) fn total<'s>(sizes: impl Iterator<Item = &'s Size>) -> Size {
    sizes.fold([0.0; 3], |sum, size| std::array::from_fn(|at| sum[at] + size[at]))
}

/// A pod's part of all the CPU, plus its part of all the memory.
pub(crate) fn share(pod: &Size, all: &Size) -> f64 {
    pod[0] / all[0].max(1.0) + pod[1] / all[1].max(1.0)
}

/// What a mix costs an hour.
pub(crate) fn cost(choices: &[Choice], mix: &Mix) -> f64 {
    mix.iter().map(|&(choice, count)| choices[choice].hourly * count as f64).sum()
}

pub(crate) fn node_count(mix: &Mix) -> usize {
    mix.iter().map(|(_, count)| count).sum()
}

/// A sort of node that may be added.
pub(crate) struct Choice {
    /// What one costs, with its disks.
    pub hourly: f64,
    /// One for each zone.
    pub templates: ZonalTemplates,
    /// What is left after the daemons.
    pub free: Amounts,
    /// What pods are given of that, which is less by any headroom.
    pub room: Size,
}

impl Choice {
    /// How many nodes would hold this much, if pods could be split.
    pub fn nodes_for(&self, demand: &Size) -> f64 {
        (0..3).map(|at| demand[at] / self.room[at]).fold(0.0, f64::max)
    }

    /// Whether a pod of this size could have an empty node of this sort in some zone.
    pub fn suits(&self, candidate: &Candidate<'_, '_>, size: &Size) -> bool {
        fits(size, &self.room)
            && candidate.has_room_in(&self.free)
            && self.templates.iter().any(|it| candidate.accepts(&it.node))
    }
}

/// A pod to place.
#[derive(Clone)]
pub(crate) struct Item {
    pub pod: PodId,
    /// The room that it is given, which may be more than it requests.
    pub size: Size,
    /// What the scheduler counts for it.
    pub requests: Size,
    /// Whether it fits any of the nodes that has room, so that no rule has to be asked.
    pub is_free: bool,
    /// The index of the only zone that it can use, if it cannot use them all.
    pub zone: Option<usize>,
}

impl Item {
    /// A pod that tolerates the choices' taints, at the size of its requests.
    pub fn new(simulation: &Simulation<'_>, pod: PodId, choices: &[Choice]) -> Self {
        let profile = simulation.profile(pod);
        let is_particular =
            !NodeRequirements::of(&profile.pod.spec).is_empty() || !profile.volumes.is_empty();
        let only_zone = || {
            let candidate = Candidate::new(simulation, pod);
            let accepted = |choice: &Choice| {
                Vec::from_iter(
                    (0..choice.templates.len())
                        .filter(|&zone| candidate.accepts(&choice.templates[zone].node)),
                )
            };
            match choices.iter().map(accepted).find(|zones| !zones.is_empty())?[..] {
                [zone] if choices[0].templates.len() > 1 => Some(zone),
                _ => None,
            }
        };
        let requests = size_of(&profile.requests);
        Self {
            pod,
            size: requests,
            requests,
            is_free: simulation.is_independent(pod) && !is_particular,
            zone: is_particular.then(only_zone).flatten(),
        }
    }
}
