//! What Karpenter would launch.
//!
//! It packs pods onto a planned node for as long as some type could hold them, and then takes the
//! cheapest that does. So a node is first sized for all the pods still to move, and later shrunk.

use std::{cmp::Reverse, collections::BTreeMap};

use super::{ExpansionOption, Pools, ScaleUp};
use crate::{
    Labels, Quantity,
    apimachinery::resources::Resources,
    machine_types::ARCH,
    placement::{
        candidate::Candidate,
        forecast::{ForecastRequest, templates::NodeSort},
        offer::Offer,
        offer_range::cost_for,
        presence::PodId,
        profile::Amounts,
        rules::{node_affinity::NodeRequirements, taints},
        simulation::Simulation,
    },
    snapshot::{NODE_POOL_LABEL, Node, NodePool, PodSpec},
};

const NODES: &str = "nodes";

/// A NodePool that is not being emptied.
pub(super) struct Provisioner<'a> {
    pub pool: &'a NodePool,
    rank: Option<usize>,
    /// What its limits leave.
    left: Resources,
    /// The options that it offers the pod at hand.
    pub offered: Vec<usize>,
    /// Every option that it has offered, by the labels of its template.
    options: rustc_hash::FxHashMap<Labels, usize>,
    /// The profile of the last pod that no type suited.
    refused: Option<usize>,
}

impl Provisioner<'_> {
    pub fn withdraw_offers(&mut self) {
        self.offered.clear();
        self.refused = None;
    }

    pub fn has_room_for(&self, node: &Node) -> bool {
        self.pool.provisions() && self.exceeded_limit(node).is_none()
    }

    pub fn exceeded_limit(&self, node: &Node) -> Option<&str> {
        self.left.iter().find(|(name, left)| usage(node, name) > *left).map(|(name, _)| name)
    }
}

fn usage(node: &Node, limit: &str) -> Quantity {
    if limit == NODES { Quantity::from_count(1) } else { node.status.capacity.amount(limit) }
}

impl<'a> ScaleUp<'a> {
    pub(super) fn find_provisioners(&mut self, request: &ForecastRequest<'_>) {
        let snapshot = self.snapshot;
        let mut pools: Vec<_> = snapshot
            .node_pools
            .iter()
            .filter(|pool| !request.pools.iter().any(|name| name == pool.name()))
            .collect();
        pools.sort_by_key(|pool| Reverse(pool.precedence()));
        for pool in pools {
            let mut left = Resources::default();
            for (name, limit) in pool.spec.limits.iter() {
                let seen = snapshot
                    .nodes_in(pool.name())
                    .fold(Quantity::default(), |sum, node| sum + usage(node, name));
                left.set(name, limit - seen.max(pool.status.resources.amount(name)));
            }
            let rank = request.targets.iter().position(|target| target == pool.name());
            self.provisioners.push(Provisioner {
                pool,
                rank,
                left,
                offered: Vec::new(),
                options: Default::default(),
                refused: None,
            });
        }
    }

    pub(super) fn provisioner_of(&self, pool: &str) -> Option<&Provisioner<'a>> {
        self.provisioners.iter().find(|provisioner| provisioner.pool.name() == pool)
    }

    pub fn has_node_pools(&self) -> bool {
        !self.provisioners.is_empty()
    }

    /// Whether this pool's new nodes are worked out from its NodePool.
    pub fn is_told_by_node_pool(&mut self, pool: &str) -> bool {
        self.provisioner_of(pool).map(|it| it.pool).is_some_and(|pool| self.offers.has_any(pool))
    }

    /// Counts a node of a NodePool in (1) or out (-1).
    pub(super) fn count_against_limits(&mut self, pool: &str, node: &Node, change: i8) {
        let Some(provisioner) = self.provisioners.iter_mut().find(|it| it.pool.name() == pool)
        else {
            return;
        };
        for (name, _) in provisioner.pool.spec.limits.iter() {
            let (left, used) = (provisioner.left.amount(name), usage(node, name));
            provisioner.left.set(name, if change > 0 { left - used } else { left + used });
        }
    }

    /// Has these NodePools each offer their best nodes for a pod, `demand` being all that is still to move.
    pub fn offer(
        &mut self,
        simulation: &mut Simulation<'a>,
        pod: PodId,
        pools: Pools,
        demand: &Amounts,
    ) {
        // Karpenter takes the first pool that can serve, so the later ones need not be asked.
        let mut is_served = false;
        for at in 0..self.provisioners.len() {
            let provisioner = &self.provisioners[at];
            if provisioner.rank.is_some() != (pools == Pools::Targets)
                || provisioner.refused == Some(simulation.profile_id(pod))
            {
                continue;
            }
            let spec = &simulation.pod(pod).spec;
            if pools == Pools::Others && (is_served || !may_take(provisioner.pool, spec)) {
                self.provisioners[at].offered.clear();
                continue;
            }
            let range = self.offers.of(provisioner.pool, spec);
            let candidate = Candidate::new(simulation, pod);
            let is_allowed = &|Offer { template, .. }: &Offer| {
                !self.outage.covers(&template.node) && provisioner.has_room_for(&template.node)
            };
            let requirements = &provisioner.pool.spec.template.spec.requirements;
            // A target has to say why it refuses, and `minValues` counts all that fit.
            let offers = match pools == Pools::Targets
                || requirements.iter().any(|it| it.min_values.is_some())
            {
                true => range.all(&self.daemons),
                false => range.promising(&candidate, demand, is_allowed, &self.daemons),
            };
            let mut fitting: Vec<_> = offers
                .iter()
                .copied()
                .filter(|it| !self.outage.covers(&it.template.node))
                .filter(|it| candidate.check_new(&it.template.node, &it.room).is_ok())
                .collect();
            let is_refused = fitting.is_empty();
            if is_refused {
                // The one that comes nearest tells why.
                let stage = |it: &&Offer| {
                    candidate
                        .check_new(&it.template.node, &it.room)
                        .err()
                        .map(|error| error.stage())
                };
                fitting.extend(offers.iter().copied().max_by_key(stage));
            } else if !Offer::are_varied_enough(&fitting, provisioner.pool) {
                fitting.clear();
            }
            if !is_refused && !fitting.iter().any(|it| provisioner.has_room_for(&it.template.node))
            {
                self.shrink(simulation);
            }

            let provisioner = &self.provisioners[at];
            let chosen = best_in_each_zone(&fitting, demand, &|offer| {
                provisioner.has_room_for(&offer.template.node)
            });
            is_served =
                !is_refused && chosen.iter().any(|it| provisioner.has_room_for(&it.template.node));
            self.provisioners[at].offered =
                chosen.into_iter().map(|offer| self.option_for(at, offer, simulation)).collect();
            self.provisioners[at].refused = is_refused.then(|| simulation.profile_id(pod));
        }
    }

    fn option_for(&mut self, at: usize, offer: &Offer, simulation: &mut Simulation<'a>) -> usize {
        let template = &offer.template;
        let provisioner = &mut self.provisioners[at];
        *provisioner.options.entry(template.node.labels().clone()).or_insert_with(|| {
            let added = self
                .added
                .values()
                .filter(|it| it.template.pool == template.pool)
                .map(|it| &it.template.node);
            let nodes = self.snapshot.nodes_in(&template.pool).chain(added);
            self.options.push(ExpansionOption {
                sort: NodeSort {
                    template: template.clone(),
                    group: None,
                    existing_nodes: 0,
                    is_multi_zone: false,
                },
                rank: provisioner.rank,
                next_node: self.daemons.add_node(simulation, template),
                in_zone: nodes.filter(|node| node.zone() == template.node.zone()).count(),
                provisioner: Some(at),
            });
            self.options.len() - 1
        })
    }

    /// Gives each node that a NodePool has added the cheapest type that holds its pods.
    pub fn shrink(&mut self, simulation: &mut Simulation<'a>) {
        for node_id in Vec::from_iter(self.added.keys().copied()) {
            let added = &self.added[&node_id];
            let Some(at) = self.options[added.option].provisioner else { continue };
            let mut pods = simulation.pods_on(node_id).to_vec();
            pods.retain(|&pod| simulation.pod(pod).is_drainable());
            let Some(&first) = pods.first() else { continue };

            let range = self.offers.of(self.provisioners[at].pool, &simulation.pod(first).spec);
            let requests = pods.iter().map(|&pod| &simulation.profile(pod).requests).sum();
            let current = added.template.clone();
            // So the same daemons run on it, it stays in the same domains, and it takes no more of the limits.
            let is_alike = |offer: &&Offer| {
                let (new, old) = (&offer.template.node, &current.node);
                (new.zone(), new.label(ARCH), new.is_spot())
                    == (old.zone(), old.label(ARCH), old.is_spot())
                    && self.provisioners[at]
                        .left
                        .iter()
                        .all(|(name, _)| usage(new, name) <= usage(old, name))
            };
            let cheaper = (range.holding(&requests, &self.daemons).filter(is_alike))
                .take_while(|offer| offer.template.hourly < current.hourly);
            let Some(offer) = Offer::cheapest_for(cheaper, simulation, &pods) else { continue };

            if added.is_allowed {
                self.count_against_limits(&current.pool, &current.node, -1);
                self.count_against_limits(&offer.template.pool, &offer.template.node, 1);
            }
            simulation.replace_node(node_id, offer.template.instance(node_id));
            self.added.entry(node_id).and_modify(|added| added.template = offer.template.clone());
        }
    }
}

/// Whether the pool's taints and its own labels could suit the pod, whatever the node's type.
fn may_take(pool: &NodePool, pod: &PodSpec) -> bool {
    let template = &pool.spec.template;
    let may_pass = |key: &str, test: &dyn Fn(Option<&str>) -> bool| match key {
        NODE_POOL_LABEL => test(Some(pool.name())),
        _ => template.metadata.labels.get(key).is_none_or(|value| test(Some(value))),
    };
    taints::untolerated_among(&pod.tolerations, &template.spec.taints).is_none()
        && NodeRequirements::of(pod).could_accept_if(&may_pass)
}

/// The offers that would hold `demand` most cheaply, among those within the limits if there are any.
fn best_in_each_zone<'o>(
    offers: &[&'o Offer],
    demand: &Amounts,
    is_within_limits: &dyn Fn(&Offer) -> bool,
) -> Vec<&'o Offer> {
    let cost = |offer: &Offer| {
        (!is_within_limits(offer), cost_for(demand, &offer.room, offer.hourly()).to_bits())
    };
    let mut best = BTreeMap::new();
    for &offer in offers {
        let known = best.entry(offer.template.node.zone()).or_insert((cost(offer), offer));
        if cost(offer) < known.0 {
            *known = (cost(offer), offer);
        }
    }
    best.into_values().map(|(_, offer)| offer).collect()
}
