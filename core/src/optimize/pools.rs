//! The pools of a proposal, with their names, limits and nodes.

use std::collections::{BTreeMap, BTreeSet};

use super::{
    answer::{PoolSummary, ProposedNode},
    labels::{GKE_SANDBOX, Maker, SPOT_ONLY, is_pool_label},
    limits::{self, Limits, holds_unrequested_room},
    offers::Offer,
    outcome::{Outcome, SolvedSet},
    pool_names::PoolNames,
    proposal::Proposal,
    request::Recipe,
    scope::Scope,
};
use crate::{
    apimachinery::resources::CPU,
    cost::monthly,
    demand::replicas_to_come,
    machine_types::Provider,
    node_template::{ZonalTemplates, default_taints},
    packing::{NewNode, Packing},
    placement::NodeId,
    snapshot::{DescribedPool, NodePool, NodeTaint},
    undo::node_pool::limit_before_our_cap,
};

/// The most nodes that AKS takes for a pool.
const AKS_MOST_NODES: usize = 1000;

/// A pool that has to be created.
pub(super) struct NewPool<'p> {
    pub summary: PoolSummary,
    pub solved: &'p SolvedSet<'p>,
    pub offer: &'p Offer,
    /// Those that it has to be given.
    pub taints: Vec<NodeTaint>,
    /// Where it may have nodes, even where it has none at first.
    pub zones: Vec<&'p str>,
    /// The old pool whose settings it takes over.
    pub model: &'p str,
    pub limits: Limits,
    /// Whether Karpenter is to launch its nodes.
    pub is_node_pool: bool,
    /// Its node in each zone of its set.
    pub templates: &'p ZonalTemplates,
    /// The zone and the items of each node that it begins with.
    pub nodes: Vec<(Option<&'p str>, Vec<usize>)>,
}

/// All the pools and nodes that a proposal ends with, but for its kept nodes.
#[derive(Default)]
pub(super) struct Pools<'p> {
    pub new: Vec<NewPool<'p>>,
    /// Today's pools that stay, with one entry for each of their machine types.
    pub resized: Vec<PoolSummary>,
    pub nodes: Vec<ProposedNode>,
}

impl<'p> Pools<'p> {
    pub fn of(scope: &'p Scope<'p>, proposal: &'p Proposal<'p>) -> Self {
        let (mut pools, mut names) = (Self::default(), PoolNames::new(scope));
        let to_come = replicas_to_come(scope.snapshot);
        for solved in &proposal.sets {
            match &solved.outcome {
                Outcome::Resize(nodes) => pools.add_resized(scope, solved, nodes),
                Outcome::Replace(packing) => {
                    let mix = packing.mix();
                    for (&(choice, _), limits) in
                        mix.iter().zip(limits::of_mix(scope, solved, &mix, &to_come))
                    {
                        pools.add_new(scope, solved, (packing, choice), limits, &mut names);
                    }
                }
            }
        }
        pools
    }

    fn add_resized(
        &mut self,
        scope: &Scope<'_>,
        solved: &SolvedSet<'_>,
        nodes: &[(NodeId, Vec<usize>)],
    ) {
        let staying: BTreeSet<_> = nodes.iter().map(|(id, _)| *id).collect();
        let is_held =
            holds_unrequested_room(scope, solved) && solved.set.role.maker != Maker::Karpenter;
        for mut pool in summaries(scope, &solved.set.nodes, &|id| staying.contains(&id)) {
            pool.min_nodes =
                if is_held { pool.min_nodes.max(Some(pool.nodes)) } else { pool.min_nodes };
            pool.min_nodes = pool.min_nodes.or((pool.nodes == 0).then_some(0));
            pool.replaces = vec![pool.name.clone()];
            self.resized.push(pool);
        }
        for (id, items) in nodes {
            let node = &scope.snapshot.nodes[*id];
            self.nodes.push(ProposedNode {
                name: node.name().into(),
                pool: scope.pool_of(*id).into(),
                machine_type: node.machine_type().unwrap_or_default().into(),
                zone: node.zone().map(String::from),
                pods: pod_names(scope, solved, items),
            });
        }
    }

    /// Adds the pool of one machine type or, where the autoscaler needs that, one for each zone.
    fn add_new(
        &mut self,
        scope: &'p Scope<'p>,
        solved: &'p SolvedSet<'p>,
        (packing, choice): (&Packing, usize),
        (least, most): Limits,
        names: &mut PoolNames<'_, '_>,
    ) {
        let (role, offer) = (&solved.set.role, &solved.offers.offers[choice]);
        let templates = &solved.offers.choices[choice].templates;
        let zone_of = |node: &NewNode| templates[node.zone].node.zone();
        let all_zones: Vec<_> = templates.iter().filter_map(|it| it.node.zone()).collect();
        let is_node_pool =
            role.maker == Maker::Karpenter || scope.request.emit == Some(Recipe::Karpenter);
        // A NodePool has no minimum.
        let mut least = if is_node_pool { 0 } else { least };
        // An empty group is modelled in only one of its zones. A system pool is never empty.
        let is_by_zone = !is_node_pool
            && role.provider != Provider::Gcp
            && solved.is_zonal
            && all_zones.len() > 1
            && all_zones.iter().all(|zone| zone.contains('-'))
            && !role.is_aks_system();
        let groups: Vec<&[&str]> =
            if is_by_zone { all_zones.chunks(1).collect() } else { vec![&all_zones] };

        let mut old_pools = Vec::from_iter(solved.set.pools(scope));
        old_pools.sort_by_key(|&(_, nodes)| std::cmp::Reverse(nodes));
        let old_pools: Vec<_> = old_pools.into_iter().map(|(name, _)| name).collect();
        let model = old_pools.first().copied().unwrap_or_default();
        let (labels, taints) = (labels(scope, solved, model), taints(solved, offer));
        for (at, zones) in groups.iter().enumerate() {
            let name = names.next(
                &old_pools,
                offer.machine,
                role.spot,
                zones.first().copied().filter(|_| is_by_zone),
            );
            let is_its = |node: &&NewNode| {
                node.choice == choice && (!is_by_zone || zone_of(node) == zones.first().copied())
            };
            let nodes: Vec<_> = packing.added().filter(is_its).collect();
            self.nodes.extend(nodes.iter().zip(1..).map(|(node, number)| ProposedNode {
                name: format!("{name}-{number}"),
                pool: name.clone(),
                machine_type: offer.machine.name.to_string(),
                zone: zone_of(node).map(String::from),
                pods: pod_names(scope, solved, &node.items),
            }));

            // A later zone may have too few nodes for an even share of the minimum.
            let later = packing
                .added()
                .filter(|it| it.choice == choice && is_by_zone && it.zone > at)
                .count();
            let own_least =
                least.div_ceil(groups.len() - at).max(least.saturating_sub(later)).min(nodes.len());
            least -= own_least;
            let own_most = most.div_ceil(groups.len()).max(nodes.len() * 2).max(zones.len());
            let limits = (
                own_least,
                if role.provider == Provider::Azure {
                    own_most.min(AKS_MOST_NODES)
                } else {
                    own_most
                },
            );
            let max_nodes = match scope.snapshot.node_pool(model) {
                Some(_) => cpu_limit(scope, &old_pools)
                    .map(|cpu| ((cpu / offer.machine.vcpus) as usize).max(nodes.len())),
                None => Some(limits.1),
            };
            let summary = PoolSummary {
                name,
                machine_type: offer.machine.name.to_string(),
                spot: role.spot,
                is_new: true,
                nodes: nodes.len(),
                min_nodes: Some(limits.0),
                max_nodes,
                monthly: Some(monthly(offer.hourly * nodes.len() as f64)),
                zones: BTreeSet::from_iter(nodes.iter().filter_map(|it| zone_of(it)))
                    .into_iter()
                    .map(String::from)
                    .collect(),
                labels: labels.clone(),
                taints: taints.iter().map(ToString::to_string).collect(),
                replaces: BTreeSet::from_iter(&old_pools)
                    .into_iter()
                    .map(ToString::to_string)
                    .collect(),
            };
            self.new.push(NewPool {
                summary,
                solved,
                offer,
                taints: taints.clone(),
                zones: zones.to_vec(),
                model,
                limits,
                is_node_pool,
                templates,
                nodes: nodes.iter().map(|node| (zone_of(node), node.items.clone())).collect(),
            });
        }
    }
}

impl<'p> NewPool<'p> {
    /// The cloud's description of the pool that it replaces.
    pub fn description<'s>(&self, scope: &Scope<'s>) -> Option<&'s DescribedPool> {
        scope.snapshot.described_pool(self.model).filter(|pool| pool.description.is_object())
    }
}

/// The vCPUs up to which some NodePools may grow in all, unless one of them has no limit.
pub(super) fn cpu_limit(scope: &Scope<'_>, pools: &[impl AsRef<str>]) -> Option<f64> {
    let own =
        |pool: &NodePool| limit_before_our_cap(pool).unwrap_or_else(|| pool.spec.limits.get(CPU));
    pools.iter().map(|name| Some(own(scope.snapshot.node_pool(name.as_ref())?)?.to_f64())).sum()
}

/// The labels that the pools of a set have to be given.
fn labels(scope: &Scope<'_>, solved: &SolvedSet<'_>, model: &str) -> BTreeMap<String, String> {
    let (snapshot, role) = (scope.snapshot, &solved.set.role);
    let described = snapshot.described_pool(model).map(|pool| &pool.metadata.labels);
    let of_node_pool = snapshot.node_pool(model).map(|pool| &pool.spec.template.metadata.labels);
    let mut labels = BTreeMap::new();
    for (key, value) in described.into_iter().chain(of_node_pool).flat_map(|it| it.iter()) {
        let is_given = role.maker.must_be_given(key) || of_node_pool.is_some();
        if is_given
            && !is_pool_label(snapshot, key)
            && role.maker.substitute(snapshot, key, value).is_none()
        {
            labels.insert(key.into(), value.into());
        }
    }
    for &(key, value) in &role.labels {
        let own = || role.maker.must_be_given(key).then(|| (key.into(), value.into()));
        labels.extend(role.maker.substitute(snapshot, key, value).or_else(own));
    }
    labels.extend(solved.set.is_split_off.then(|| (SPOT_ONLY.into(), "true".into())));
    labels
}

fn taints(solved: &SolvedSet<'_>, offer: &Offer) -> Vec<NodeTaint> {
    let role = &solved.set.role;
    // The platform adds its own taints, and may refuse to be given them.
    let is_platforms = |taint: &NodeTaint| {
        taint.key == GKE_SANDBOX
            || default_taints(offer.machine, role.spot).any(|own| own == *taint)
    };
    let mut taints = role.node_taints();
    taints.retain(|taint| role.maker == Maker::Karpenter || !is_platforms(taint));
    taints.extend(solved.set.is_split_off.then(|| NodeTaint::new(SPOT_ONLY, "true", "NoSchedule")));
    taints
}

fn pod_names(scope: &Scope<'_>, solved: &SolvedSet<'_>, items: &[usize]) -> Vec<String> {
    let mut pods: Vec<_> = items
        .iter()
        .map(|&item| scope.snapshot.pods[solved.set.pods[item].id].metadata.full_name())
        .collect();
    pods.sort();
    pods
}

/// An entry for each pool and machine type of some of today's nodes, which has those that `counts`.
pub(super) fn summaries<'n>(
    scope: &Scope<'_>,
    nodes: impl IntoIterator<Item = &'n NodeId>,
    counts: &dyn Fn(NodeId) -> bool,
) -> Vec<PoolSummary> {
    let mut by_sort = BTreeMap::<_, Vec<_>>::new();
    for &id in nodes {
        let node = &scope.snapshot.nodes[id];
        let sort = (scope.pool_of(id), node.machine_type().unwrap_or_default(), node.is_spot());
        by_sort.entry(sort).or_default().extend(counts(id).then_some(id));
    }
    let describe = |((name, machine_type, spot), nodes): ((&str, &str, bool), Vec<NodeId>)| {
        let zones =
            BTreeSet::from_iter(nodes.iter().filter_map(|&id| scope.snapshot.nodes[id].zone()));
        let (min_nodes, max_nodes) = scope.limits_of(name);
        PoolSummary {
            name: name.into(),
            machine_type: machine_type.into(),
            spot,
            nodes: nodes.len(),
            min_nodes,
            max_nodes,
            monthly: nodes
                .iter()
                .map(|&id| scope.hourly(id))
                .sum::<Option<f64>>()
                .map(|it| monthly(it + 0.0)),
            zones: zones.into_iter().map(String::from).collect(),
            ..PoolSummary::default()
        }
    };
    by_sort.into_iter().map(describe).collect()
}
