//! Required affinity and anti-affinity between pods.

use super::topology::{Topology, TopologyLinks};
use crate::{placement::fit_error::FitError, snapshot::Node};

pub(crate) fn check<'a>(
    topology: &Topology<'a>,
    links: &TopologyLinks,
    node: &Node,
) -> Result<(), FitError<'a>> {
    // The first of a group of pods that seek one another may go anywhere.
    let is_first = || {
        let mut wanted = links.affinity.iter();
        wanted.all(|id| topology.group(*id).matching.is_empty() && links.counted_in.contains(id))
    };
    for group in links.affinity.iter().map(|&id| topology.group(id)) {
        if !node.label(group.key).is_some_and(|domain| group.matching.has(domain) || is_first()) {
            return Err(FitError::Affinity(group.key));
        }
    }
    for group in links.anti_affinity.iter().map(|&id| topology.group(id)) {
        if node.label(group.key).is_some_and(|domain| group.matching.has(domain)) {
            return Err(FitError::AntiAffinity(group.key));
        }
    }
    for group in links.counted_in.iter().map(|&id| topology.group(id)) {
        if node.label(group.key).is_some_and(|domain| group.anti_affine.has(domain)) {
            return Err(FitError::ExistingAntiAffinity(group.key));
        }
    }
    Ok(())
}
