//! Decides for one set of pods between new pools and fewer of today's nodes.

use std::collections::{BTreeMap, BTreeSet};

use super::{
    hardware::Hardware,
    labels::unobtainable,
    offers::{Catalog, Offers},
    pod_sets::PodSet,
    resize::Resizer,
    scope::{Reason, Scope, Staying},
    search::{self, FURTHER_POOL_SHARE},
    shortlist,
};
use crate::{
    Result,
    cost::Bill,
    packing::{Choice, Item, Packer, Packing, Size},
    placement::{Candidate, NodeId, NodeRequirements, Simulation, minds_zones_of_others},
};

pub(super) enum Outcome {
    /// New pools take the place of the set's nodes. The items are numbered as the set's pods are.
    Replace(Packing),
    /// These of the set's nodes stay, each with the items that it then has.
    Resize(Vec<(NodeId, Vec<usize>)>),
}

pub(super) struct SolvedSet<'a> {
    pub set: PodSet<'a>,
    pub hardware: Hardware,
    pub offers: Offers,
    pub items: Vec<Item>,
    pub outcome: Outcome,
    /// Each item that moves, with its node in the simulation.
    pub moved: Vec<(usize, NodeId)>,
    /// What its machines and their disks cost an hour, at their rates.
    pub machines_hourly: f64,
    pub disks_hourly: f64,
    /// What no machines for it can cost less than.
    pub lower_bound: f64,
    /// Whether one of its pods needs a particular zone, or a spread over them.
    pub is_zonal: bool,
    /// Whether it keeps its machines because no allowed type can take their place.
    pub has_no_offer: bool,
}

/// What the sets of one proposal share.
pub(super) struct Solver<'s, 'a> {
    pub scope: &'s Scope<'a>,
    pub architectures: &'s [String],
    pub is_only_set: bool,
    /// The bill with the sets that have been solved so far.
    pub bill: Bill<'a>,
}

/// New pools for a set, and what the whole bill would be with them and their disks.
type Replacement = (Packing, f64);

impl<'a> Solver<'_, 'a> {
    /// Leaves the set's pods on their nodes in the simulation. The inner error has the pods that have to stay.
    pub fn solve(
        &mut self,
        set: PodSet<'a>,
        simulation: &mut Simulation<'_>,
    ) -> Result<Result<SolvedSet<'a>, Staying>> {
        let scope = self.scope;
        let nodes: Vec<_> = set.nodes.iter().map(|&id| &scope.snapshot.nodes[id]).collect();
        let hardware = Hardware::of(
            scope.snapshot,
            &nodes,
            set.pods.iter().map(|pod| &scope.snapshot.pods[pod.id]),
        );
        let catalog = Catalog::new(scope, &set, &hardware, self.architectures);
        let zones = catalog.zones();
        let least_nodes = set.least_nodes(scope, zones.len());
        let is_split = set.is_split_off || !set.fallback.is_empty();
        // A pool with no pods is only resized, and so is there for those that come later.
        let is_idle = set.pods.is_empty() && (least_nodes == 0 || !is_split);
        let mut offers = if is_idle || self.needs_todays_labels(&set, simulation) {
            Offers::default()
        } else {
            catalog.offers(simulation)?
        };
        set.pods.iter().for_each(|pod| simulation.unbind(pod.id, pod.node));
        let items = self.items(&set, &offers.choices, &zones, simulation);
        let misfits = misfits(&set, &items, &offers.choices, simulation);
        if !misfits.is_empty() && (is_split || !offers.choices.is_empty()) {
            return Ok(Err(misfits));
        }

        let may_resize = is_idle || !is_split && catalog.allows_todays();
        let (replacement, lower_bound) =
            self.replace(&set, &offers, &items, may_resize, least_nodes, zones.len(), simulation);
        let resizer = Resizer::new(scope, &set, &items, &zones, least_nodes, simulation);
        let staying = match &replacement {
            Err(stuck) if !may_resize && (is_split || !stuck.is_empty()) => {
                return Ok(Err(no_place(&set, stuck)));
            }
            Err(_) if may_resize => Some(resizer.solve(simulation)),
            Err(_) => Some(resizer.all()),
            Ok(_) if is_split => None,
            Ok((_, hourly)) => {
                self.nodes_worth_keeping(&set, &resizer, may_resize, *hourly, simulation)
            }
        };

        let (outcome, moved, refused) = match (staying, replacement) {
            (None, Ok((packing, _))) => {
                let mut packer =
                    Packer::new(simulation, &scope.daemons, &offers.choices, &items, zones.len());
                let (ids, refused) = packer.prove(&packing);
                let on_nodes = packing.nodes.iter().zip(ids);
                let moved = on_nodes
                    .flat_map(|(node, id)| node.items.iter().map(move |&item| (item, id)))
                    .collect();
                (Outcome::Replace(packing), moved, refused)
            }
            (count, _) => {
                let (nodes, refused) = resizer.prove(count.unwrap_or(resizer.all()), simulation);
                let on_nodes =
                    nodes.iter().flat_map(|(id, items)| items.iter().map(move |&item| (item, *id)));
                let moved = on_nodes.filter(|&(item, id)| set.pods[item].node != id).collect();
                (Outcome::Resize(nodes), moved, refused)
            }
        };
        if !refused.is_empty() {
            return Ok(Err(no_place(&set, &refused)));
        }

        let (machines_hourly, disks_hourly) = match &outcome {
            Outcome::Replace(packing) => {
                self.bill = self.bill_with_new(&set, &offers, packing);
                let machines = packing.added().map(|node| offers.offers[node.choice].hourly).sum();
                (machines, hardware.disks_hourly * packing.added().count() as f64)
            }
            Outcome::Resize(nodes) => {
                let ids: Vec<_> = nodes.iter().map(|(id, _)| *id).collect();
                self.bill = self.bill_with_only(&set, &ids);
                (ids.iter().filter_map(|&id| scope.hourly(id)).sum(), scope.disks_hourly(&ids))
            }
        };
        offers.keep_details_of(&match &outcome {
            Outcome::Replace(packing) => packing.added().map(|node| node.choice).collect(),
            Outcome::Resize(_) => Vec::new(),
        });
        Ok(Ok(SolvedSet {
            is_zonal: is_zonal(scope, &set, &items, simulation),
            has_no_offer: !is_idle && offers.choices.is_empty(),
            lower_bound: lower_bound.unwrap_or(machines_hourly).min(machines_hourly),
            set,
            hardware,
            offers,
            items,
            outcome,
            moved,
            machines_hourly,
            disks_hourly,
        }))
    }

    /// Whether a dormant workload selects a label that no new pool would have.
    fn needs_todays_labels(&self, set: &PodSet<'_>, simulation: &Simulation<'_>) -> bool {
        let snapshot = self.scope.snapshot;
        let mut specs =
            set.dormant.iter().map(|&at| &simulation.pod(self.scope.dormant[at].1).spec);
        set.nodes.first().is_some_and(|&node| {
            specs.any(|spec| unobtainable(snapshot, spec, &snapshot.nodes[node]).is_some())
        })
    }

    fn items(
        &self,
        set: &PodSet<'_>,
        choices: &[Choice],
        zones: &[Option<&str>],
        simulation: &Simulation<'_>,
    ) -> Vec<Item> {
        let mut items = Vec::with_capacity(set.pods.len());
        for replicas in set.replicas(simulation) {
            let sample = Item::new(simulation, replicas[0].replacement, choices);
            // Sets are solved one by one, so pods that must be together stay in the zones where they are.
            let keeps_zone = !self.is_only_set && simulation.is_bound_by_affinity(sample.pod);
            for pod in replicas {
                let todays = keeps_zone.then(|| self.scope.snapshot.nodes[pod.node].zone());
                let for_surge = self.scope.surge_zones.get(&pod.id).map(|it| Some(it.as_str()));
                let wanted = for_surge.or(todays).filter(|_| zones.len() > 1);
                items.push(Item {
                    pod: pod.replacement,
                    size: self.scope.size(pod, simulation),
                    zone: sample
                        .zone
                        .or_else(|| zones.iter().position(|zone| Some(*zone) == wanted)),
                    ..sample.clone()
                });
            }
        }
        items
    }

    /// The best new pools or else the items that found no place, and the lower bound.
    #[allow(clippy::too_many_arguments, reason = "all of them describe the one set")]
    fn replace(
        &self,
        set: &PodSet<'_>,
        offers: &Offers,
        items: &[Item],
        may_resize: bool,
        least_nodes: usize,
        zones: usize,
        simulation: &mut Simulation<'_>,
    ) -> (Result<Replacement, Vec<usize>>, Option<f64>) {
        let scope = self.scope;
        // A pool of the type that the set has already is no new pool.
        let todays = BTreeSet::from_iter(
            set.nodes.iter().map(|&id| scope.snapshot.nodes[id].machine_type()),
        );
        let is_new = |at: &usize| {
            !may_resize
                || todays.len() > 1
                || !todays.contains(&Some(&offers.offers[*at].machine.name))
        };
        let all: Vec<_> = (0..offers.choices.len()).filter(is_new).collect();
        let is_committed = |at: &usize| {
            !set.role.spot && self.bill.is_committed(offers.offers[*at].machine, set.role.region)
        };
        let committed: Vec<_> = all.iter().copied().filter(is_committed).collect();

        let (mut best, mut lower_bound): (Result<Replacement, _>, _) = (Err(Vec::new()), None);
        for allowed in [all, committed].into_iter().filter(|allowed| !allowed.is_empty()) {
            let rules = shortlist::rules(set, offers, allowed, least_nodes, items, simulation);
            lower_bound = Some(rules.lower_bound());
            let found = search::solve(scope, &rules, items, zones, simulation).map(|packing| {
                let disks: f64 = packing
                    .added()
                    .map(|it| offers.choices[it.choice].hourly - offers.offers[it.choice].hourly)
                    .sum();
                let hourly = self.bill_with_new(set, offers, &packing).hourly() + disks;
                (packing, hourly)
            });
            if !best.as_ref().is_ok_and(|best| !found.as_ref().is_ok_and(|found| found.1 < best.1))
            {
                best = found;
            }
        }
        (best, lower_bound)
    }

    /// How many of today's nodes to keep, unless new pools with which the bill is `hourly` are better.
    fn nodes_worth_keeping(
        &self,
        set: &PodSet<'_>,
        resizer: &Resizer<'_, '_>,
        may_resize: bool,
        hourly: f64,
        simulation: &mut Simulation<'_>,
    ) -> Option<usize> {
        let scope = self.scope;
        if set.nodes.iter().any(|&node| scope.hourly(node).is_none()) {
            return None;
        }
        let is_as_good = |count: usize| {
            let nodes = resizer.nodes(count);
            let own: f64 = nodes.iter().filter_map(|&node| scope.hourly(node)).sum();
            let upkeep =
                if scope.request.max_pools.is_none() { own * FURTHER_POOL_SHARE } else { 1e-9 };
            self.bill_with_only(set, &nodes).hourly() + scope.disks_hourly(&nodes)
                <= hourly + upkeep
        };
        let count = match may_resize && is_as_good(resizer.fewest()) {
            true => resizer.solve(simulation),
            false => resizer.all(),
        };
        // With one set, the answer shows what the request would cost, and says to leave the pools.
        let meets_request = may_resize && resizer.has_headroom();
        (is_as_good(count) && (meets_request || !self.is_only_set)).then_some(count)
    }

    /// The bill if only these of the set's nodes stay.
    fn bill_with_only(&self, set: &PodSet<'_>, staying: &[NodeId]) -> Bill<'a> {
        let (mut bill, staying) = (self.bill.clone(), BTreeSet::from_iter(staying));
        for &id in set.nodes.iter().filter(|id| !set.is_split_off && !staying.contains(id)) {
            bill.remove(&self.scope.snapshot.nodes[id], Some(self.scope.pool_of(id)));
        }
        bill
    }

    fn bill_with_new(&self, set: &PodSet<'_>, offers: &Offers, packing: &Packing) -> Bill<'a> {
        let mut bill = self.bill_with_only(set, &[]);
        for node in packing.added() {
            bill.add(&offers.choices[node.choice].templates[node.zone].node, None, 1);
        }
        bill
    }
}

fn is_zonal(
    scope: &Scope<'_>,
    set: &PodSet<'_>,
    items: &[Item],
    simulation: &Simulation<'_>,
) -> bool {
    let needs_zone = |pod| {
        let (profile, spec) = (simulation.profile(pod), &simulation.pod(pod).spec);
        profile.volumes.is_zonal()
            || NodeRequirements::of(spec).tests().any(|(key, _)| key.ends_with("/zone"))
            || minds_zones_of_others(spec)
    };
    items.iter().any(|item| item.zone.is_some() || !item.is_free && needs_zone(item.pod))
        || set.guests(scope, simulation).into_iter().any(needs_zone)
}

fn no_place(set: &PodSet<'_>, items: &[usize]) -> Staying {
    let reason = Reason::Other(
        "its rules about other pods, or the limit on pools, leave it no place on the new nodes"
            .into(),
    );
    match items {
        [] => set.pods.iter().chain(&set.fallback).map(|&pod| (pod, reason.clone())).collect(),
        _ => items.iter().map(|&item| (set.pods[item], reason.clone())).collect(),
    }
}

/// The pods that no type suits.
fn misfits(
    set: &PodSet<'_>,
    items: &[Item],
    choices: &[Choice],
    simulation: &Simulation<'_>,
) -> Staying {
    let mut reasons = BTreeMap::new();
    let mut reason = |item: &Item| {
        let key = (simulation.profile_id(item.pod), item.size.map(f64::to_bits));
        reasons
            .entry(key)
            .or_insert_with(|| misfit(&Candidate::new(simulation, item.pod), &item.size, choices))
            .clone()
    };
    set.pods.iter().zip(items).filter_map(|(pod, item)| Some((*pod, reason(item)?))).collect()
}

fn misfit(candidate: &Candidate<'_, '_>, size: &Size, choices: &[Choice]) -> Option<Reason> {
    if choices.iter().rev().any(|choice| choice.suits(candidate, size)) {
        return None;
    }
    let nodes = choices
        .iter()
        .flat_map(|choice| choice.templates.iter().map(move |it| (&it.node, &choice.free)));
    let verdicts: Option<Vec<_>> =
        nodes.map(|(node, free)| candidate.check_new(node, free).err()).collect();
    let nearest = verdicts.and_then(|errors| errors.into_iter().max_by_key(|error| error.stage()));
    let too_small = || "none has the room that it may use, with the headroom".into();
    Some(Reason::NoTypeFits(nearest.map_or_else(too_small, |error| error.to_string())))
}
