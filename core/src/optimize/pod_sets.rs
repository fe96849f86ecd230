//! The sets of pods that taints and selectors keep apart, and that so get pools of their own.

use std::collections::{BTreeMap, BTreeSet};

use super::{
    labels::{AKS_MODE, FROM_SETTINGS, Maker, is_pool_label},
    scope::{Scope, ScopedPod},
    settings::identity,
};
use crate::{
    cost::provider_of,
    machine_types::{ARCH, MachineType, Provider},
    node_template::{follows_from_machine, lasting_taints},
    placement::Amounts,
    placement::{Candidate, NodeId, NodeRequirements, PodId, Simulation, hard_constraints},
    snapshot::{Node, NodeTaint, PodSpec, platform::is_spot_label},
};

/// The fewest nodes that AKS takes for a system pool.
const AKS_SYSTEM_NODES: usize = 2;

/// All that a pool means to pods, apart from its machines.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct PoolRole<'a> {
    /// Each as its key, value and effect.
    pub taints: Vec<[&'a str; 3]>,
    /// The labels that pods select, and those that tell of a setting.
    pub labels: Vec<(&'a str, &'a str)>,
    pub spot: bool,
    pub arch: &'a str,
    pub region: &'a str,
    pub provider: Provider,
    pub maker: Maker,
    /// The described settings. Pools that differ in them, as in their service accounts, are not merged.
    identity: String,
}

pub(super) struct PodSet<'a> {
    pub role: PoolRole<'a>,
    /// The nodes that its pods are on, and empty ones of the same role.
    pub nodes: BTreeSet<NodeId>,
    pub pods: Vec<ScopedPod>,
    /// The indexes of the scope's dormant workloads that rely on it for somewhere to run.
    pub dormant: Vec<usize>,
    /// The pods of its nodes that go to spot machines, and that it must be able to take back.
    pub fallback: Vec<ScopedPod>,
    /// Whether it has the pods that another set gives up to spot machines. Its nodes are that set's.
    pub is_split_off: bool,
    /// The role that its nodes have today.
    pub former_role: PoolRole<'a>,
}

impl PoolRole<'_> {
    pub fn node_taints(&self) -> Vec<NodeTaint> {
        self.taints
            .iter()
            .map(|[key, value, effect]| self.maker.taint(key, value, effect))
            .collect()
    }

    pub fn is_aks_system(&self) -> bool {
        self.labels.contains(&(AKS_MODE, "system")) && self.maker != Maker::Karpenter
    }
}

impl<'a> PodSet<'a> {
    fn new(role: PoolRole<'a>) -> Self {
        Self {
            former_role: role.clone(),
            role,
            nodes: BTreeSet::new(),
            pods: Vec::new(),
            dormant: Vec::new(),
            fallback: Vec::new(),
            is_split_off: false,
        }
    }

    /// Its pods, in runs that the scheduler cannot tell apart.
    pub fn replicas<'s>(
        &'s self,
        simulation: &'s Simulation<'_>,
    ) -> impl Iterator<Item = &'s [ScopedPod]> {
        replicas(&self.pods, simulation)
    }

    /// One of each sort of pod that gets no room on its nodes, but may come to them later.
    pub fn guests(&self, scope: &Scope<'_>, simulation: &Simulation<'_>) -> Vec<PodId> {
        let dormant = self.dormant.iter().map(|&at| scope.dormant[at].1);
        dormant.chain(replicas(&self.fallback, simulation).map(|run| run[0].replacement)).collect()
    }

    /// The pools that its nodes are in, each with how many.
    pub fn pools(&self, scope: &Scope<'a>) -> BTreeMap<&'a str, usize> {
        let mut pools = BTreeMap::new();
        self.nodes.iter().for_each(|&node| *pools.entry(scope.pool_of(node)).or_default() += 1);
        pools
    }

    /// How many of its nodes in a pool are held by that pool's minimum. The pool's other nodes count first.
    pub fn minimum_of(&self, scope: &Scope<'_>, pool: &str) -> usize {
        let own = self.nodes.iter().filter(|&&node| scope.pool_of(node) == pool).count();
        let others = scope.snapshot.nodes_in(pool).count().saturating_sub(own);
        scope.limits_of(pool).0.unwrap_or_default().saturating_sub(others)
    }

    /// The minimum that its pools have to keep between them.
    pub fn minimum(&self, scope: &Scope<'a>) -> usize {
        let todays: usize =
            self.pools(scope).into_keys().map(|pool| self.minimum_of(scope, pool)).sum();
        match self.is_split_off {
            true => 0,
            false if self.role.is_aks_system() => todays.max(AKS_SYSTEM_NODES),
            false => todays,
        }
    }

    /// It keeps a node in each zone, and never a single one in place of several.
    pub fn least_nodes(&self, scope: &Scope<'a>, zones: usize) -> usize {
        zones.max(2).min(self.nodes.len()).min(self.pods.len()).max(self.minimum(scope))
    }

    /// Gives up the pods for which `is_for_spot` holds, as a set of their own.
    pub fn split_off(&mut self, is_for_spot: impl Fn(&ScopedPod) -> bool) -> Option<Self> {
        (self.fallback, self.pods) = self.pods.iter().partition(|pod| is_for_spot(pod));
        let mut role = PoolRole { spot: true, ..self.role.clone() };
        // No system pool may be spot.
        role.labels.retain(|label| *label != (AKS_MODE, "system"));
        (!self.fallback.is_empty()).then(|| Self {
            nodes: self.nodes.clone(),
            pods: self.fallback.clone(),
            is_split_off: true,
            former_role: self.role.clone(),
            ..Self::new(role)
        })
    }
}

fn replicas<'s>(
    pods: &'s [ScopedPod],
    simulation: &'s Simulation<'_>,
) -> impl Iterator<Item = &'s [ScopedPod]> {
    pods.chunk_by(|a, b| {
        simulation.profile_id(a.replacement) == simulation.profile_id(b.replacement)
    })
}

/// The labels that pods test.
#[derive(Default)]
struct TestedLabels<'a> {
    /// Those whose every value matters.
    keys: BTreeSet<&'a str>,
    values: BTreeSet<(&'a str, &'a str)>,
}

impl<'a> TestedLabels<'a> {
    fn add(&mut self, spec: &'a PodSpec) {
        for (key, values) in NodeRequirements::of(spec).tests() {
            self.keys.extend(values.is_empty().then_some(key));
            self.values.extend(values.into_iter().map(|value| (key, value)));
        }
        let terms = spec
            .affinity
            .pod_affinity
            .required
            .iter()
            .chain(&spec.affinity.pod_anti_affinity.required);
        let domains = terms
            .map(|term| &term.topology_key)
            .chain(hard_constraints(spec).map(|it| &it.topology_key));
        self.keys.extend(domains.map(|key| key.as_str()));
    }
}

/// Sorts the pods into sets by the roles of the nodes that they are on, but for those on `kept` nodes.
pub(super) fn of<'a>(
    scope: &Scope<'a>,
    simulation: &Simulation<'_>,
    kept: &BTreeSet<NodeId>,
) -> Vec<PodSet<'a>> {
    let mut tested = TestedLabels::default();
    let samples = replicas(&scope.pods, simulation).map(|run| run[0].replacement);
    for pod in samples.chain(scope.dormant.iter().map(|(_, pod)| *pod)) {
        tested.add(&simulation.pod(pod).spec);
    }
    scope.daemons.specs().for_each(|spec| tested.add(spec));

    let mut by_role = BTreeMap::<_, BTreeSet<_>>::new();
    let mut identities = BTreeMap::new();
    for &id in scope.nodes.iter().filter(|node| !kept.contains(node)) {
        let pool = scope.pool_of(id);
        let mut role = role_of(scope, &scope.snapshot.nodes[id], &tested);
        role.identity.clone_from(
            identities.entry(pool).or_insert_with(|| identity(scope.snapshot, pool, role.provider)),
        );
        by_role.entry(role).or_default().insert(id);
    }
    let mut sets: Vec<_> =
        by_role.into_iter().map(|(role, nodes)| PodSet { nodes, ..PodSet::new(role) }).collect();
    let mut set_of_node = vec![None; scope.snapshot.nodes.len()];
    for (at, set) in sets.iter().enumerate() {
        set.nodes.iter().for_each(|&node| set_of_node[node] = Some(at));
    }
    for &pod in &scope.pods {
        set_of_node[pod.node].into_iter().for_each(|at| sets[at].pods.push(pod));
    }

    for (index, &(_, pod)) in scope.dormant.iter().enumerate() {
        let candidate = Candidate::new(simulation, pod);
        let could_run = |(node, _): &(&Node, _)| {
            !node.spec.unschedulable
                && candidate.accepts(node)
                && candidate.has_room_in(&Amounts::of(&node.status.allocatable))
        };
        let homes = scope
            .snapshot
            .nodes
            .iter()
            .zip(set_of_node.iter().copied())
            .filter(could_run)
            .map(|(_, set)| set);
        // A node that stays, or a pool that is only resized, asks nothing of any new pool.
        let home = homes
            .min_by_key(|set| set.map(|at| (!sets[at].pods.is_empty(), sets[at].role.spot, at)));
        home.flatten().into_iter().for_each(|at| sets[at].dormant.push(index));
    }
    sets
}

fn role_of<'a>(scope: &Scope<'a>, node: &'a Node, tested: &TestedLabels<'_>) -> PoolRole<'a> {
    let is_selected = |&(key, value): &(&str, &str)| {
        let is_any_value_tested = tested.keys.contains(key) && !is_pool_label(scope.snapshot, key);
        let is_setting =
            key == AKS_MODE || FROM_SETTINGS.iter().any(|it| (it.0, it.1) == (key, value));
        is_setting
            || (is_any_value_tested || tested.values.contains(&(key, value)))
                && !follows_from_machine(key)
                && !is_spot_label(key)
    };
    let labels = node.labels().iter().filter(is_selected).collect();
    let mut taints: Vec<_> = lasting_taints(scope.snapshot, node)
        .map(|it| [&it.key, &it.value, &it.effect].map(|part| part.as_str()))
        .collect();
    taints.sort_unstable();
    let arch_of_type = || Some(MachineType::listed(node.machine_type()?)?.arch);
    let region = node.region().unwrap_or_default();
    // The scope has checked every region.
    let provider = provider_of(region, None).unwrap_or(Provider::Gcp);
    PoolRole {
        taints,
        labels,
        spot: node.is_spot(),
        arch: node.label(ARCH).or_else(arch_of_type).unwrap_or("amd64"),
        region,
        provider,
        maker: if node.is_karpenter() { Maker::Karpenter } else { Maker::Managed(provider) },
        identity: String::new(),
    }
}
