//! The sets of pods that taints and selectors keep apart, and that so get pools of their own.

use std::collections::{BTreeMap, BTreeSet};

use super::{
    scope::{Scope, ScopedPod},
    spot,
};
use crate::{
    machine_types::{ARCH, MachineType},
    node_template::{follows_from_machine, lasting_taints},
    placement::{Budgets, NodeId, NodeRequirements, Simulation, hard_constraints},
    snapshot::{
        Node, NodeTaint, PodSpec,
        platform::{Platform, is_spot_label},
    },
};

/// The label that stands in for a pool's name on the pools that replace it.
pub(super) const FORMER_POOL: &str = "poolwright/pool";

/// The key of the label and the taint that set new spot pools apart from on-demand ones of the same role.
pub(super) const SPOT_ONLY: &str = "poolwright/spot";

/// All that a pool means to pods, apart from its machines.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct PoolRole<'a> {
    /// Each as its key, value and effect.
    pub taints: Vec<[&'a str; 3]>,
    /// The labels that pods select, other than those that name the pool.
    pub labels: Vec<(&'a str, &'a str)>,
    /// The labels by which pods select the pool by its name.
    pub names: Vec<(&'a str, &'a str)>,
    pub spot: bool,
    pub arch: &'a str,
    pub region: &'a str,
    pub is_karpenter: bool,
}

pub(super) struct PodSet<'a> {
    pub role: PoolRole<'a>,
    /// The nodes that its pods are on, and empty ones of the same role.
    pub nodes: BTreeSet<NodeId>,
    pub pods: Vec<ScopedPod>,
}

impl PoolRole<'_> {
    pub fn node_taints(&self) -> Vec<NodeTaint> {
        self.taints.iter().map(|[key, value, effect]| NodeTaint::new(key, value, effect)).collect()
    }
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

/// Whether a label names a node's pool.
pub(super) fn is_pool_label(scope: &Scope<'_>, key: &str) -> bool {
    Platform::with_key(key).is_some()
        || scope
            .snapshot
            .options
            .pool_label
            .as_ref()
            .is_some_and(|labels| labels.split(',').any(|it| it == key))
}

/// Sorts the pods into sets by the roles of the nodes that they are on, but for those on `kept` nodes.
pub(super) fn of<'a>(
    scope: &Scope<'a>,
    simulation: &Simulation<'_>,
    budgets: &Budgets<'a>,
    kept: &BTreeSet<NodeId>,
) -> Vec<PodSet<'a>> {
    let mut tested = TestedLabels::default();
    for replicas in scope.pods.chunk_by(|a, b| {
        simulation.profile_id(a.replacement) == simulation.profile_id(b.replacement)
    }) {
        tested.add(&simulation.pod(replicas[0].replacement).spec);
    }
    scope.daemons.specs().for_each(|spec| tested.add(spec));

    let mut sets: Vec<PodSet<'a>> = Vec::new();
    let mut ids = BTreeMap::new();
    let mut set_for = |role: PoolRole<'a>, sets: &mut Vec<PodSet<'a>>| {
        *ids.entry(role.clone()).or_insert_with(|| {
            sets.push(PodSet { role, nodes: BTreeSet::new(), pods: Vec::new() });
            sets.len() - 1
        })
    };
    let mut set_of_node = BTreeMap::new();
    for &node in scope.nodes.iter().filter(|node| !kept.contains(node)) {
        let id = set_for(role_of(scope, &scope.snapshot.nodes[node], &tested), &mut sets);
        sets[id].nodes.insert(node);
        set_of_node.insert(node, id);
    }
    for &pod in &scope.pods {
        let Some(mut id) = set_of_node.get(&pod.node).copied() else { continue };
        if scope.request.spot
            && !sets[id].role.spot
            && spot::objection(scope, budgets, pod).is_none()
        {
            id = set_for(PoolRole { spot: true, ..sets[id].role.clone() }, &mut sets);
            sets[id].nodes.insert(pod.node);
        }
        sets[id].pods.push(pod);
    }
    sets.sort_by(|a, b| a.role.cmp(&b.role));
    sets
}

fn role_of<'a>(scope: &Scope<'a>, node: &'a Node, tested: &TestedLabels<'_>) -> PoolRole<'a> {
    let is_selected = |&(key, value): &(&str, &str)| {
        let is_any_value_tested = tested.keys.contains(key) && !is_pool_label(scope, key);
        (is_any_value_tested || tested.values.contains(&(key, value)))
            && !follows_from_machine(key)
            && !is_spot_label(key)
    };
    let (names, labels) =
        node.labels().iter().filter(is_selected).partition(|(key, _)| is_pool_label(scope, key));
    let mut taints: Vec<_> = lasting_taints(scope.snapshot, node)
        .map(|it| [&it.key, &it.value, &it.effect].map(|part| part.as_str()))
        .collect();
    taints.sort_unstable();
    let arch_of_type = || Some(MachineType::listed(node.machine_type()?)?.arch);
    PoolRole {
        taints,
        labels,
        names,
        spot: node.is_spot(),
        arch: node.label(ARCH).or_else(arch_of_type).unwrap_or("amd64"),
        region: node.region().unwrap_or_default(),
        is_karpenter: node.is_karpenter(),
    }
}
