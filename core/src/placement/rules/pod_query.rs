//! Which pods, and which nodes, an affinity term or a spread constraint is about.

use compact_str::CompactString as Str;

use super::{node_affinity::NodeRequirements, taints};
use crate::{
    Selector, Snapshot,
    apimachinery::selector::{Operator, Requirement},
    placement::presence::Presence,
    snapshot::{Node, Pod, PodAffinityTerm, PodSpec, SpreadConstraint, Toleration},
};

/// A set of pods, by labels and namespace.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct PodQuery<'a> {
    /// `None` matches no pod.
    pub selector: Option<Selector>,
    pub namespaces: Vec<&'a str>,
    pub namespace_selector: Option<&'a Selector>,
}

impl PodQuery<'_> {
    /// Folds in `matchLabelKeys` or `mismatchLabelKeys`, unless the API server has done so.
    fn narrow(&mut self, pod: &Pod, keys: &[Str], operator: Operator) {
        let Some(Selector { match_expressions: tests, .. }) = &mut self.selector else { return };
        for key in keys {
            let Some(value) = pod.metadata.labels.get(key) else { continue };
            let test = Requirement { key: key.clone(), operator, values: vec![value.into()] };
            if !tests.contains(&test) {
                tests.push(test);
            }
        }
    }

    /// Takes out the selector's last `NotIn`, and gives the query for the pods that it had left out.
    pub fn take_exception(&mut self) -> Option<Self> {
        let tests = &mut self.selector.as_mut()?.match_expressions;
        let last = tests
            .iter()
            .rposition(|test| test.operator == Operator::NotIn && !test.values.is_empty())?;
        let test = Requirement { operator: Operator::In, ..tests.remove(last) };
        let mut exception = self.clone();
        exception.selector.as_mut()?.match_expressions.push(test);
        Some(exception)
    }

    pub fn matches(&self, snapshot: &Snapshot, pod: &Pod) -> bool {
        let namespace = pod.metadata.namespace();
        let is_selected = |selector| snapshot.selects_namespace(selector, namespace);
        self.selector.as_ref().is_some_and(|selector| selector.matches(&pod.metadata.labels))
            && (self.namespaces.contains(&namespace)
                || self.namespace_selector.is_some_and(is_selected))
    }
}

/// The pods that a term of `pod` is about.
pub(super) fn of_affinity_term<'a>(pod: &'a Pod, term: &'a PodAffinityTerm) -> PodQuery<'a> {
    let mut namespaces: Vec<&str> = term.namespaces.iter().map(|name| name.as_str()).collect();
    if namespaces.is_empty() && term.namespace_selector.is_none() {
        namespaces.push(&pod.metadata.namespace);
    }
    let mut query = PodQuery {
        selector: term.label_selector.clone(),
        namespaces,
        namespace_selector: term.namespace_selector.as_ref(),
    };
    query.narrow(pod, &term.match_label_keys, Operator::In);
    query.narrow(pod, &term.mismatch_label_keys, Operator::NotIn);
    query
}

/// The pods that a constraint of `pod` counts. Here an empty selector counts none.
pub(super) fn of_spread_constraint<'a>(
    pod: &'a Pod,
    constraint: &SpreadConstraint,
) -> PodQuery<'a> {
    let mut query = PodQuery {
        selector: constraint.label_selector.clone(),
        namespaces: vec![&pod.metadata.namespace],
        namespace_selector: None,
    };
    query.narrow(pod, &constraint.match_label_keys, Operator::In);
    query.selector.take_if(|selector| selector.is_empty());
    query
}

pub(crate) fn hard_constraints(spec: &PodSpec) -> impl Iterator<Item = &SpreadConstraint> {
    spec.topology_spread_constraints.iter().filter(|c| c.when_unsatisfiable != "ScheduleAnyway")
}

/// Whether the zones that it may use depend on where other pods are.
pub(crate) fn minds_zones_of_others(spec: &PodSpec) -> bool {
    let affinity = &spec.affinity;
    let terms = affinity.pod_affinity.required.iter().chain(&affinity.pod_anti_affinity.required);
    let spread_keys = hard_constraints(spec).map(|it| &it.topology_key);
    terms.map(|term| &term.topology_key).chain(spread_keys).any(|key| key.ends_with("/zone"))
}

/// Which nodes make up a constraint's domains.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Eligibility<'a> {
    pub key: &'a str,
    all_keys: Vec<&'a str>,
    requirements: Option<NodeRequirements<'a>>,
    tolerations: Option<&'a [Toleration]>,
}

impl<'a> Eligibility<'a> {
    pub fn of(spec: &'a PodSpec, constraint: &'a SpreadConstraint) -> Self {
        Self {
            key: &constraint.topology_key,
            all_keys: hard_constraints(spec).map(|c| c.topology_key.as_str()).collect(),
            requirements: (constraint.node_affinity_policy != "Ignore")
                .then(|| NodeRequirements::of(spec)),
            tolerations: (constraint.node_taints_policy == "Honor").then_some(&spec.tolerations),
        }
    }

    pub fn includes(&self, node: &Node, presence: Presence) -> bool {
        let is_tolerated = |tolerations| {
            taints::untolerated(tolerations, node).is_none()
                && !matches!(presence, Presence::Tainted(key) if !taints::tolerates_key(tolerations, key))
        };
        presence != Presence::Absent
            && self.requirements.is_none_or(|requirements| requirements.accepts(node))
            && self.tolerations.is_none_or(is_tolerated)
            && self.all_keys.iter().all(|key| node.label(key).is_some())
    }
}
