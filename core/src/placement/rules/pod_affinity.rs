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
    for term in &links.anti_affinity {
        let group = topology.group(term.group);
        let excepted =
            |domain| term.exception.map_or(0, |id| topology.group(id).matching.get(domain));
        if node.label(group.key).is_some_and(|domain| group.matching.get(domain) > excepted(domain))
        {
            return Err(FitError::AntiAffinity(group.key));
        }
    }
    let own_groups = || links.counted_in.iter().map(|&id| (id, topology.group(id)));
    for (id, group) in own_groups().filter(|(_, group)| !group.anti_affine.is_empty()) {
        let exceptions = || own_groups().filter(|(_, other)| other.exception_to == Some(id));
        let excepting =
            |domain| exceptions().map(|(_, exception)| exception.excepting.get(domain)).sum();
        if node
            .label(group.key)
            .is_some_and(|domain| group.anti_affine.get(domain) > excepting(domain))
        {
            return Err(FitError::ExistingAntiAffinity(group.key));
        }
    }
    Ok(())
}
