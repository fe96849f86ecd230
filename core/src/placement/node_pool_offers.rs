//! The nodes that a Karpenter NodePool could launch, with the room that each has for pods.

use std::{collections::BTreeSet, rc::Rc};

use rustc_hash::FxHashMap;

use super::{
    daemons::Daemons, offer_range::Range, presence::PodId, profile::Amounts, rules::resources,
    simulation::Simulation,
};
use crate::{
    Labels, Snapshot,
    cost::Rates,
    node_template::{Launcher, NodeTemplate, PricedType, Surroundings, open_labels},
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
    surroundings: Rc<Surroundings>,
    launchers: FxHashMap<&'a str, Rc<Launcher<'a>>>,
    /// By the pool's name, and the labels that it leaves open.
    known: FxHashMap<(&'a str, Labels), Rc<Range<'a>>>,
}

impl<'a> Offers<'a> {
    pub fn new(snapshot: &'a Snapshot, rates: &'a Rates) -> Self {
        let surroundings = if snapshot.node_pools.is_empty() {
            Surroundings::default()
        } else {
            Surroundings::new(snapshot, &[])
        };
        Self {
            snapshot,
            rates,
            surroundings: surroundings.into(),
            launchers: FxHashMap::default(),
            known: FxHashMap::default(),
        }
    }

    fn launcher(&mut self, pool: &'a NodePool) -> Rc<Launcher<'a>> {
        let make = || Launcher::new(self.snapshot, pool, &self.surroundings, self.rates).into();
        Rc::clone(self.launchers.entry(pool.name()).or_insert_with(make))
    }

    /// Whether the pool's types are known.
    pub fn has_any(&mut self, pool: &'a NodePool) -> bool {
        !self.launcher(pool).types.is_empty()
    }

    /// What the pool could launch for such a pod. The pod need not fit them.
    pub fn of(&mut self, pool: &'a NodePool, pod: &PodSpec) -> Rc<Range<'a>> {
        let key = (pool.name(), open_labels(pool, pod));
        if let Some(known) = self.known.get(&key) {
            return Rc::clone(known);
        }
        let (launcher, surroundings) = (self.launcher(pool), Rc::clone(&self.surroundings));
        let range = Range::new(launcher, key.1.clone(), surroundings, self.rates);
        Rc::clone(self.known.entry(key).or_insert(range.into()))
    }

    /// The same, made one at a time and not kept, and without the types that are smaller than `least`.
    pub fn at_least(
        &mut self,
        pool: &'a NodePool,
        pod: &PodSpec,
        least: Amounts,
        daemons: &Daemons<'_>,
    ) -> impl Iterator<Item = Offer> {
        let (launcher, labels) = (self.launcher(pool), open_labels(pool, pod));
        let (surroundings, rates) = (&self.surroundings, self.rates);
        let templates = (0..launcher.types.len()).flat_map(move |at| {
            let choice @ PricedType { machine, .. } = launcher.types[at];
            let is_too_small = machine.vcpus * 1000.0 < least.cpu as f64
                || machine.memory_gib * f64::from(1 << 30) < least.memory as f64;
            if is_too_small {
                Vec::new()
            } else {
                launcher.templates(choice, &labels, surroundings, rates)
            }
        });
        templates.map(|template| Offer { room: daemons.room_on(&template.node), template })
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
