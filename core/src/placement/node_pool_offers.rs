//! The nodes that a Karpenter NodePool could launch, with the room that each has for pods.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::{daemons::Daemons, offer::Offer, offer_range::Range, profile::Amounts};
use crate::{
    Labels, Snapshot,
    cost::Rates,
    node_template::{Launcher, PricedType, Surroundings, open_labels},
    snapshot::{NodePool, PodSpec},
};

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
