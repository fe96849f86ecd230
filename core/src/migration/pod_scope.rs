//! Which of the pods on its nodes a run moves, and how it removes them.

use super::request::MigrationRequest;
use crate::{
    Selector,
    placement::{NodeRequirements, ProtectedUnhealthy},
    snapshot::Pod,
    undo::start::Start,
};

#[derive(Clone, Debug)]
pub(crate) struct PodScope {
    pub excluded_namespaces: Vec<String>,
    /// For a drain that moves only some pods, or gives them all one grace period.
    pub selector: Option<Selector>,
    pub grace_period: Option<u32>,
    /// For a rollback, which moves back only what the migration brought.
    pub rollback: Option<RollbackScope>,
}

#[derive(Clone, Debug)]
pub(crate) struct RollbackScope {
    pub start: Start,
    /// The label that names the pools, and the pools that the pods came from.
    pub pool_label: String,
    pub pools: Vec<String>,
    pub deletes_unhealthy_pods: bool,
}

impl PodScope {
    pub fn of(request: &MigrationRequest) -> Self {
        Self {
            excluded_namespaces: request.exclude_namespaces.clone(),
            selector: None,
            grace_period: None,
            rollback: None,
        }
    }

    pub fn is_excluded(&self, pod: &Pod) -> bool {
        self.excluded_namespaces.iter().any(|namespace| namespace == pod.metadata.namespace())
    }

    pub fn includes(&self, pod: &Pod) -> bool {
        let is_selected = self.selector.as_ref().is_none_or(|it| it.matches(&pod.metadata.labels));
        if self.is_excluded(pod) || !is_selected {
            return false;
        }
        let Some(scope) = &self.rollback else { return true };
        let requirements = NodeRequirements::of(&pod.spec);
        // A pod that has no controller, or that selects the target, was not brought by an eviction.
        !scope.start.was_on_targets(pod)
            && pod.metadata.controller().is_some()
            && scope.pools.iter().any(|pool| requirements.could_accept(&scope.pool_label, pool))
    }

    pub fn protected_unhealthy(&self) -> ProtectedUnhealthy {
        match &self.rollback {
            None => ProtectedUnhealthy::Wait,
            Some(scope) if scope.deletes_unhealthy_pods => ProtectedUnhealthy::Delete,
            Some(_) => ProtectedUnhealthy::Refuse,
        }
    }

    pub fn deletes_unhealthy_pods(&self) -> bool {
        self.rollback.as_ref().is_some_and(|scope| scope.deletes_unhealthy_pods)
    }
}
