//! Where a caller may put placeholders.

use serde_json::Value;

use crate::{
    Snapshot,
    snapshot::{Pod, in_namespace},
};

/// What the caller may create and delete.
#[derive(Clone, Debug, Default)]
pub struct PlaceholderRights {
    /// The namespaces in which it may create and delete pods, the preferred one first. Each comes
    /// with its ResourceQuotas, if those may be listed.
    pub namespaces: Vec<(String, Option<Vec<Value>>)>,
    /// Whether it may create and delete a PriorityClass.
    pub priority_class: bool,
}

impl PlaceholderRights {
    /// Quota is taken at admission and preemption does not give it back, so a placeholder must not
    /// share one with an application's pods.
    pub(super) fn namespace(&self, snapshot: &Snapshot) -> Result<&str, &'static str> {
        let counts_placeholders = |quota: &Value| {
            // GKE gives every namespace this one, which only guards the control plane.
            quota["metadata"]["name"] != "gke-resource-quotas"
                && quota["spec"]["scopeSelector"]["matchExpressions"][0]["operator"] != "In"
        };
        let is_free = |(namespace, quotas): &&(String, Option<Vec<Value>>)| {
            in_namespace(&snapshot.pods, namespace).iter().all(Pod::is_placeholder)
                || quotas.as_ref().is_some_and(|all| !all.iter().any(counts_placeholders))
        };
        let unknown = || self.namespaces.iter().find(|(_, quotas)| quotas.is_none());
        match self.namespaces.iter().find(is_free).or_else(unknown) {
            Some((namespace, _)) => Ok(namespace),
            None if self.namespaces.is_empty() => {
                Err("you are not allowed to create and delete pods")
            }
            None => Err("placeholders would use up an application's quota"),
        }
    }
}
