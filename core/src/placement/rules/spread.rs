//! Topology spread constraints that say `DoNotSchedule`.

use super::{node_affinity::NodeDemands, taints};
use crate::{
    apimachinery::selector::Operator,
    placement::{
        census::{Census, Query, Ties},
        misfit::Misfit,
        simulation::Presence,
    },
    snapshot::{Node, Pod, PodSpec, SpreadConstraint, Toleration},
};

pub(crate) fn hard_constraints(spec: &PodSpec) -> impl Iterator<Item = &SpreadConstraint> {
    spec.topology_spread_constraints.iter().filter(|c| c.when_unsatisfiable != "ScheduleAnyway")
}

/// The pods that a constraint of `pod` counts. Here an empty selector counts none.
pub(crate) fn query<'a>(pod: &'a Pod, constraint: &SpreadConstraint) -> Query<'a> {
    let mut query = Query {
        selector: constraint.label_selector.clone(),
        namespaces: vec![&pod.metadata.namespace],
        namespace_selector: None,
    };
    query.narrow(pod, &constraint.match_label_keys, Operator::In);
    query.selector.take_if(|selector| selector.is_empty());
    query
}

/// Which nodes make up a constraint's domains.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Eligibility<'a> {
    pub key: &'a str,
    all_keys: Vec<&'a str>,
    demands: Option<NodeDemands<'a>>,
    tolerations: Option<&'a [Toleration]>,
}

impl<'a> Eligibility<'a> {
    pub fn of(spec: &'a PodSpec, constraint: &'a SpreadConstraint) -> Self {
        Self {
            key: &constraint.topology_key,
            all_keys: hard_constraints(spec).map(|c| c.topology_key.as_str()).collect(),
            demands: (constraint.node_affinity_policy != "Ignore").then(|| NodeDemands::of(spec)),
            tolerations: (constraint.node_taints_policy == "Honor").then_some(&spec.tolerations),
        }
    }

    pub fn includes(&self, node: &Node, presence: Presence) -> bool {
        let is_tolerated = |tolerations| {
            taints::untolerated(tolerations, node).is_none()
                && !matches!(presence, Presence::Tainted(key) if !taints::tolerates_key(tolerations, key))
        };
        presence != Presence::Absent
            && self.demands.is_none_or(|demands| demands.accepts(node))
            && self.tolerations.is_none_or(is_tolerated)
            && self.all_keys.iter().all(|key| node.label(key).is_some())
    }
}

/// For each of a pod's constraints, the most matching pods that a domain may hold before it comes.
pub(crate) fn ceilings(census: &Census<'_>, ties: &Ties, spec: &PodSpec) -> Vec<i64> {
    let ceiling = |(id, constraint): (&usize, &SpreadConstraint)| {
        let (counts, domains) = (&census.tally(*id).matching, census.domain_count(*id));
        let too_few = i64::from(constraint.min_domains.unwrap_or(1)) > domains as i64;
        let least = if too_few || counts.len() < domains { 0 } else { counts.least() };
        i64::from(least) + i64::from(constraint.max_skew) - i64::from(ties.counted_in.contains(id))
    };
    ties.spread.iter().zip(hard_constraints(spec)).map(ceiling).collect()
}

pub(crate) fn check<'a>(
    census: &Census<'a>,
    ties: &Ties,
    ceilings: &[i64],
    node: &Node,
) -> Result<(), Misfit<'a>> {
    for (tally, ceiling) in ties.spread.iter().map(|&id| census.tally(id)).zip(ceilings) {
        let domain = node.label(tally.key).ok_or(Misfit::NoTopologyLabel(tally.key))?;
        if i64::from(tally.matching.get(domain)) > *ceiling {
            return Err(Misfit::Spread(tally.key));
        }
    }
    Ok(())
}
