//! The resources and the nodes that a pod or a volume may require.

use super::lean::lean;
use crate::apimachinery::{resources::Resources, selector::Requirement};

lean! {
    pub(crate) struct ResourceRequirements {
        requests: Resources,
        limits: Resources,
    }

    pub(crate) struct NodeSelector {
        node_selector_terms: Box<[NodeSelectorTerm]>,
    }

    pub(crate) struct NodeSelectorTerm {
        match_expressions: Box<[Requirement]>,
        match_fields: Box<[Requirement]>,
    }
}

impl ResourceRequirements {
    /// The requests, with limits standing in for missing ones as the API server would have them.
    pub fn defaulted_requests(&self) -> Resources {
        let mut requests = self.requests.clone();
        for (name, limit) in
            self.limits.iter().filter(|(name, _)| self.requests.get(name).is_none())
        {
            requests.set(name, limit);
        }
        requests
    }
}
