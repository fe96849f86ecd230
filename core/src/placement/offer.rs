//! One node that a NodePool could launch.

use std::collections::BTreeSet;

use super::{presence::PodId, profile::Amounts, rules::resources, simulation::Simulation};
use crate::{node_template::NodeTemplate, snapshot::NodePool};

pub(crate) struct Offer {
    pub template: NodeTemplate,
    /// What is left after its daemons.
    pub room: Amounts,
}

impl Offer {
    pub fn hourly(&self) -> f64 {
        self.template.hourly.unwrap_or_default()
    }

    /// The cheapest of some offers that has room for all of these pods, and whose labels suit them.
    pub fn cheapest_for<'o>(
        offers: impl IntoIterator<Item = &'o Self>,
        simulation: &Simulation<'_>,
        pods: &[PodId],
    ) -> Option<&'o Self> {
        let requests = pods.iter().map(|&pod| &simulation.profile(pod).requests).sum();
        let has_room = |offer: &&Self| resources::all_fit(&requests, &offer.room);
        offers
            .into_iter()
            .filter(has_room)
            .find(|offer| simulation.would_hold(&offer.template.node, &offer.room, pods))
    }

    /// Whether these offers span as many values of each label as the pool's `minValues` ask for.
    pub fn are_varied_enough(offers: &[&Self], pool: &NodePool) -> bool {
        pool.spec.template.spec.requirements.iter().all(|requirement| {
            let Some(least) = requirement.min_values else { return true };
            let values: BTreeSet<_> = offers
                .iter()
                .filter_map(|offer| offer.template.node.label(&requirement.key))
                .collect();
            // A label that is not modelled has no values here.
            values.is_empty() || values.len() >= least as usize
        })
    }
}
