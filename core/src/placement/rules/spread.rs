//! Topology spread constraints that say `DoNotSchedule`.

use super::{
    pod_query::hard_constraints,
    topology::{Topology, TopologyLinks},
};
use crate::{
    placement::fit_error::FitError,
    snapshot::{Node, PodSpec, SpreadConstraint},
};

/// For each of a pod's constraints, the most matching pods that a domain may hold before it comes.
pub(crate) fn max_counts(
    topology: &Topology<'_>,
    links: &TopologyLinks,
    spec: &PodSpec,
) -> Vec<i64> {
    let max_count = |(id, constraint): (&usize, &SpreadConstraint)| {
        let counts = &topology.group(*id).matching;
        let domains = topology.domain_count(*id);
        let has_too_few_domains = i64::from(constraint.min_domains.unwrap_or(1)) > domains as i64;
        let has_empty_domain = counts.len() < domains;
        let global_minimum =
            if has_too_few_domains || has_empty_domain { 0 } else { counts.least() };
        let counts_itself = links.counted_in.contains(id);
        i64::from(global_minimum) + i64::from(constraint.max_skew) - i64::from(counts_itself)
    };
    links.spread.iter().zip(hard_constraints(spec)).map(max_count).collect()
}

pub(crate) fn check<'a>(
    topology: &Topology<'a>,
    links: &TopologyLinks,
    max_counts: &[i64],
    node: &Node,
) -> Result<(), FitError<'a>> {
    for (group, max_count) in links.spread.iter().map(|&id| topology.group(id)).zip(max_counts) {
        let domain = node.label(group.key).ok_or(FitError::NoTopologyLabel(group.key))?;
        if i64::from(group.matching.get(domain)) > *max_count {
            return Err(FitError::Spread(group.key));
        }
    }
    Ok(())
}
