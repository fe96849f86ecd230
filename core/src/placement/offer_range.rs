//! Searches a NodePool's offers, and works out only those that could be the answer.
//!
//! A pool may have two thousand, and a cluster hundreds of pools. A type's price and size are quick
//! to tell, and bound what its offers can be.

use std::{cell::OnceCell, collections::BTreeMap, rc::Rc};

use super::{
    candidate::Candidate, daemons::Daemons, offer::Offer, profile::Amounts, rules::resources,
};
use crate::{
    Labels,
    cost::Rates,
    machine_types::ZONE,
    node_template::{HOSTNAME, Launcher, NodeTemplate, Surroundings, follows_from_machine},
    snapshot::{NODE_POOL_LABEL, platform::is_spot_label},
};

/// Prices are rounded on their way to an offer.
const ROUNDING: f64 = 1e-4;

pub(crate) struct Range<'a> {
    launcher: Rc<Launcher<'a>>,
    labels: Labels,
    surroundings: Rc<Surroundings>,
    rates: &'a Rates,
    /// For each of the launcher's types: its room before any daemon, and its offer in each zone.
    types: Vec<(Amounts, OnceCell<Vec<Offer>>)>,
}

/// What so many nodes cost as would hold `demand`, if pods could be split.
pub(super) fn cost_for(demand: &Amounts, room: &Amounts, hourly: f64) -> f64 {
    let needs = [(demand.cpu, room.cpu), (demand.memory, room.memory), (demand.pods, room.pods)];
    let nodes = needs.map(|(wanted, room)| wanted as f64 / room.max(1) as f64);
    nodes.into_iter().fold(1.0, f64::max) * hourly
}

impl<'a> Range<'a> {
    pub(super) fn new(
        launcher: Rc<Launcher<'a>>,
        labels: Labels,
        surroundings: Rc<Surroundings>,
        rates: &'a Rates,
    ) -> Self {
        let rooms = launcher.types.iter().map(|it| launcher.allocatable(it.machine, &surroundings));
        let types = rooms.map(|room| (Amounts::of(&room), OnceCell::new())).collect();
        Self { launcher, labels, surroundings, rates, types }
    }

    fn of_type(&self, at: usize, daemons: &Daemons<'_>) -> &[Offer] {
        let Self { launcher, labels, surroundings, rates, types } = self;
        types[at].1.get_or_init(|| {
            let templates = launcher.templates(launcher.types[at], labels, surroundings, rates);
            let offer =
                |template: NodeTemplate| Offer { room: daemons.room_on(&template.node), template };
            templates.into_iter().map(offer).collect()
        })
    }

    /// The offers of these types, the cheapest first.
    fn of_types(&self, mut types: Vec<usize>, daemons: &Daemons<'_>) -> Vec<&Offer> {
        types.sort_unstable();
        let mut offers: Vec<_> =
            types.into_iter().flat_map(|at| self.of_type(at, daemons)).collect();
        offers.sort_by(|a, b| a.hourly().total_cmp(&b.hourly()));
        offers
    }

    /// Every offer, the cheapest first.
    pub fn all(&self, daemons: &Daemons<'_>) -> Vec<&Offer> {
        self.of_types((0..self.types.len()).collect(), daemons)
    }

    /// Those that may have room for so much, in the order of their types' prices.
    pub(super) fn holding<'r>(
        &'r self,
        requests: &Amounts,
        daemons: &Daemons<'_>,
    ) -> impl Iterator<Item = &'r Offer> {
        let types =
            (0..self.types.len()).filter(|&at| resources::all_fit(requests, &self.types[at].0));
        types.flat_map(|at| self.of_type(at, daemons))
    }

    /// Some offers, the cheapest first. Among them is each zone's best for `demand`, of those that
    /// the pod fits and that are allowed. If none is allowed, they are all that it may fit.
    pub(super) fn promising(
        &self,
        pod: &Candidate<'_, '_>,
        demand: &Amounts,
        is_allowed: &dyn Fn(&Offer) -> bool,
        daemons: &Daemons<'_>,
    ) -> Vec<&Offer> {
        let Some(dearest) = self.launcher.types.last() else { return Vec::new() };
        // A price file may give the whole pool one price, whatever the type.
        let is_below_list = |offer: &Offer| offer.hourly() < dearest.hourly * (1.0 - ROUNDING);
        let last = self.of_type(self.types.len() - 1, daemons);
        let scale = if last.iter().any(is_below_list) { 0.0 } else { 1.0 - ROUNDING };
        let bound = |at: usize| {
            (cost_for(demand, &self.types[at].0, self.launcher.types[at].hourly * scale), at)
        };
        let large_enough = (0..self.types.len()).filter(|&at| pod.has_room_in(&self.types[at].0));
        let mut bounds: Vec<_> = large_enough.map(bound).collect();
        bounds.sort_unstable_by_key(|(bound, at)| (bound.to_bits(), *at));

        let (mut best, mut tried) = (BTreeMap::<_, f64>::new(), Vec::new());
        for (bound, at) in bounds {
            if !best.is_empty() && best.values().all(|cost| *cost < bound) {
                break;
            }
            tried.push(at);
            let mut is_hopeless = true;
            for offer in self.of_type(at, daemons) {
                let verdict = pod.check_new(&offer.template.node, &offer.room);
                is_hopeless &= verdict.is_err_and(|it| pod.is_refused_alike(it, &differs_by_type));
                if verdict.is_ok() && is_allowed(offer) {
                    let cost = cost_for(demand, &offer.room, offer.hourly());
                    let known = best.entry(offer.template.node.zone()).or_insert(cost);
                    *known = known.min(cost);
                }
            }
            if is_hopeless {
                break;
            }
        }
        // A pod that is too large for every type gets its refusal from this one.
        tried.extend(tried.is_empty().then_some(self.types.len() - 1));
        self.of_types(tried, daemons)
    }
}

/// Whether a label may differ among the offers of one pool in one zone.
fn differs_by_type(key: &str) -> bool {
    let is_of_place = [ZONE, HOSTNAME].contains(&key);
    !is_of_place
        && (follows_from_machine(key)
            || is_spot_label(key)
            || key.starts_with("karpenter.") && key != NODE_POOL_LABEL)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::{
        Snapshot,
        cost::Pricing,
        placement::{Offers, Simulation},
    };

    #[test]
    fn the_promising_offers_hold_the_best_of_all() {
        let labels = json!({ "topology.kubernetes.io/region": "us-east-1", ZONE: "us-east-1a" });
        let pod = |name: &str, cpu: u32, selector| {
            let containers = json!([{ "resources": { "requests": { "cpu": cpu } } }]);
            json!({ "kind": "Pod", "metadata": { "name": name }, "spec": { "containers": containers, "nodeSelector": selector } })
        };
        let objects = json!([
            { "kind": "Node", "metadata": { "name": "a", "labels": labels } },
            { "apiVersion": "karpenter.sh/v1", "kind": "NodePool", "metadata": { "name": "p" } },
            pod("any", 1, json!({})),
            pod("large", 40, json!({})),
            pod("picky", 1, json!({ "karpenter.k8s.aws/instance-family": "r6i" })),
            pod("unwanted", 1, json!({ "team": "x" })),
        ]);
        let snapshot: Snapshot = objects.to_string().parse().unwrap();
        let (simulation, daemons) =
            (Simulation::new(&snapshot, &[], &|_| true), Daemons::of(&snapshot));
        for prices in [vec![], vec!["item,hourly\npool/p,0.5"]] {
            let rates = Rates::new(&Pricing::default().prices(prices.clone())).unwrap();
            let range =
                Offers::new(&snapshot, &rates).of(&snapshot.node_pools[0], &Default::default());
            for (id, pods) in (0..4).flat_map(|id| [(id, 1), (id, 500)]) {
                let (pod, mut demand) = (Candidate::new(&simulation, id), Amounts::default());
                demand.add(&simulation.profile(id).requests, pods);
                let best = |offers: &[&Offer]| {
                    let fitting = offers
                        .iter()
                        .filter(|it| pod.check_new(&it.template.node, &it.room).is_ok());
                    let best =
                        fitting.min_by_key(|it| cost_for(&demand, &it.room, it.hourly()).to_bits());
                    best.map(|it| it.template.node.clone())
                };
                let (some, all) =
                    (range.promising(&pod, &demand, &|_| true, &daemons), range.all(&daemons));
                assert_eq!(best(&some), best(&all), "pod {id}, {pods} of them");
                assert_eq!(best(&some).is_none(), id == 3);
                assert!(id == 2 || !prices.is_empty() || some.len() * 4 < all.len());
            }
        }
    }
}
