//! The few nodes that could take a pod which is pinned to some, or which shares with its own tenant only.
//!
//! Buckets cannot rule nodes out by their hostname, so a search for such a pod would try them all.

use std::collections::BTreeSet;

use super::{
    fit_error::FitError,
    pins::Pin,
    presence::NodeId,
    rules::node_affinity::HOSTNAME,
    simulation::{PodProfile, Simulation},
};

/// Every node that could take a pod, and some that could not.
pub(super) struct Shortlist<'s> {
    first: Vec<NodeId>,
    then: Option<&'s BTreeSet<NodeId>>,
    /// What all the other nodes would say, if nothing else.
    pub refusal: FitError<'static>,
}

impl<'s> Shortlist<'s> {
    pub fn of(simulation: &'s Simulation<'_>, profile: &PodProfile<'_>) -> Option<Self> {
        let pinned = |pin: &Pin<'_>| {
            Some(Self {
                first: simulation.label_index.nodes(pin)?,
                then: None,
                refusal: pin.refusal,
            })
        };
        profile.pins.iter().find_map(pinned).or_else(|| {
            profile.links.anti_affinity.iter().find_map(|term| {
                let own = simulation.topology.group(term.exception?).occupied_nodes.as_ref()?;
                let vacant = simulation.topology.group(term.group).vacant_nodes.as_ref()?;
                Some(Self {
                    first: own.iter().copied().collect(),
                    then: Some(vacant),
                    refusal: FitError::AntiAffinity(HOSTNAME),
                })
            })
        })
    }

    pub fn nodes(&self) -> impl Iterator<Item = NodeId> {
        self.first.iter().chain(self.then.into_iter().flatten()).copied()
    }
}
