//! The nodes that a Karpenter NodePool could launch, with the room that each has for pods.

use std::{collections::BTreeSet, rc::Rc};

use rustc_hash::FxHashMap;

use super::{
    daemons::Daemons, presence::PodId, profile::Amounts, rules::resources, simulation::Simulation,
};
use crate::{
    Labels, Snapshot,
    cost::Rates,
    node_template::{NodeTemplate, Surroundings, open_labels},
    snapshot::{NodePool, PodSpec},
};

pub(crate) struct Offer {
    pub template: NodeTemplate,
    /// What is left after its daemons.
    pub room: Amounts,
}

/// Works a NodePool's offers out when they are first asked for, as there may be thousands.
pub(crate) struct Offers<'a> {
    snapshot: &'a Snapshot,
    rates: &'a Rates,
    surroundings: Surroundings,
    /// By the pool's name, and the labels that it leaves open.
    known: FxHashMap<(&'a str, Labels), Rc<[Offer]>>,
}

impl<'a> Offers<'a> {
    pub fn new(snapshot: &'a Snapshot, rates: &'a Rates) -> Self {
        let surroundings = if snapshot.node_pools.is_empty() {
            Surroundings::default()
        } else {
            Surroundings::new(snapshot, &[])
        };
        Self { snapshot, rates, surroundings, known: FxHashMap::default() }
    }

    /// What the pool could launch for such a pod, the cheapest first. The pod need not fit them.
    pub fn of(&mut self, pool: &'a NodePool, pod: &PodSpec, daemons: &Daemons<'_>) -> Rc<[Offer]> {
        let offers = self.known.entry((pool.name(), open_labels(pool, pod))).or_insert_with_key(
            |(_, labels)| {
                let templates = NodeTemplate::of_node_pool(
                    self.snapshot,
                    pool,
                    labels,
                    &self.surroundings,
                    self.rates,
                );
                templates
                    .into_iter()
                    .map(|template| Offer { room: daemons.room_on(&template.node), template })
                    .collect()
            },
        );
        Rc::clone(offers)
    }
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
