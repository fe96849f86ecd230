//! Required affinity and anti-affinity between pods.

use crate::{
    apimachinery::selector::Operator,
    placement::{
        census::{Census, Query, Ties},
        misfit::Misfit,
    },
    snapshot::{Node, Pod, PodAffinityTerm},
};

/// The pods that a term of `pod` is about.
pub(crate) fn query<'a>(pod: &'a Pod, term: &'a PodAffinityTerm) -> Query<'a> {
    let mut namespaces: Vec<&str> = term.namespaces.iter().map(|name| name.as_str()).collect();
    if namespaces.is_empty() && term.namespace_selector.is_none() {
        namespaces.push(&pod.metadata.namespace);
    }
    let mut query = Query {
        selector: term.label_selector.clone(),
        namespaces,
        namespace_selector: term.namespace_selector.as_ref(),
    };
    query.narrow(pod, &term.match_label_keys, Operator::In);
    query.narrow(pod, &term.mismatch_label_keys, Operator::NotIn);
    query
}

pub(crate) fn check<'a>(census: &Census<'a>, ties: &Ties, node: &Node) -> Result<(), Misfit<'a>> {
    // The first of a group of pods that seek one another may go anywhere.
    let is_first = || {
        let mut wanted = ties.affinity.iter();
        wanted.all(|id| census.tally(*id).matching.is_empty() && ties.counted_in.contains(id))
    };
    for tally in ties.affinity.iter().map(|&id| census.tally(id)) {
        if !node.label(tally.key).is_some_and(|domain| tally.matching.has(domain) || is_first()) {
            return Err(Misfit::Affinity(tally.key));
        }
    }
    for tally in ties.anti_affinity.iter().map(|&id| census.tally(id)) {
        if node.label(tally.key).is_some_and(|domain| tally.matching.has(domain)) {
            return Err(Misfit::AntiAffinity(tally.key));
        }
    }
    for tally in ties.counted_in.iter().map(|&id| census.tally(id)) {
        if node.label(tally.key).is_some_and(|domain| tally.repelling.has(domain)) {
            return Err(Misfit::Repelled(tally.key));
        }
    }
    Ok(())
}
