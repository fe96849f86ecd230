//! Which of the pods on its nodes a run moves, and how it removes them.

use super::{checkpoint::Checkpoint, policy::RunPolicy};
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
    pub own_pod: Option<OwnPod>,
    /// For a rollback, which moves back only what the migration brought.
    pub rollback: Option<RollbackScope>,
}

#[derive(Clone, Debug)]
pub(crate) struct RollbackScope {
    /// What the migration moved. Without that, the pods' ages have to tell.
    pub moved: Option<Checkpoint>,
    pub start: Start,
    /// The label that names the pools, and the pools that the pods came from.
    pub pool_label: String,
    pub pools: Vec<String>,
    pub deletes_unhealthy_pods: bool,
}

/// The pod that the caller's process is in, as far as its environment tells.
#[derive(Clone, Debug)]
pub struct OwnPod {
    /// Its namespace, if that is known.
    pub namespace: Option<String>,
    /// Its name, or else the host's.
    pub name: String,
}

impl OwnPod {
    pub(crate) fn is(&self, pod: &Pod) -> bool {
        // A host outside the cluster may share its name with a StatefulSet's pod, but not with a Job's.
        let in_namespace = |namespace| namespace == pod.namespace();
        pod.name() == self.name
            && self.namespace.as_deref().map_or_else(|| pod.runs_to_completion(), in_namespace)
    }
}

impl PodScope {
    pub fn of(policy: &RunPolicy) -> Self {
        Self {
            excluded_namespaces: policy.exclude_namespaces.clone(),
            selector: None,
            grace_period: None,
            own_pod: None,
            rollback: None,
        }
    }

    pub fn is_excluded(&self, pod: &Pod) -> bool {
        self.excluded_namespaces.iter().any(|namespace| namespace == pod.metadata.namespace())
    }

    pub fn is_own(&self, pod: &Pod) -> bool {
        self.own_pod.as_ref().is_some_and(|own| own.is(pod))
    }

    pub fn includes(&self, pod: &Pod) -> bool {
        let is_selected = self.selector.as_ref().is_none_or(|it| it.matches(&pod.metadata.labels));
        if !pod.is_drainable() || self.is_excluded(pod) || !is_selected || self.is_own(pod) {
            return false;
        }
        let Some(scope) = &self.rollback else { return true };
        let requirements = NodeRequirements::of(&pod.spec);
        let was_brought = match &scope.moved {
            Some(moved) => {
                let standing = moved.workloads.get(&pod.owner().to_string());
                standing.is_some_and(|standing| !standing.ran_elsewhere(pod))
            }
            None => !scope.start.was_on_targets(pod) && !pod.runs_to_completion(),
        };
        // A pod that has no controller, or that selects the target, was not brought by an eviction.
        was_brought
            && (pod.metadata.controller().is_some() || pod.released_by().is_some())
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
