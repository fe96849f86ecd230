//! The field managers that tell who cordoned a node. A snapshot keeps no others on a node.

use super::{FieldManager, Node};

pub(crate) const NODEPOOL_CORDON: &str = "k8s-nodepool-cordon";
/// What `kubectl cordon` and `kubectl drain` write as.
pub(crate) const KUBECTL: [&str; 3] = ["kubectl", "kubectl-cordon", "kubectl-drain"];

impl FieldManager {
    /// Snapshots of the first releases kept only these names, and not what each had set.
    pub(super) fn may_have_cordoned(&self) -> bool {
        self.fields.spec.unschedulable.is_some()
            || self.manager == NODEPOOL_CORDON
            || KUBECTL.contains(&self.manager.as_str())
    }
}

impl Node {
    /// The server notes who last set each field, which tells a new cordon from the one that we made.
    pub(crate) fn is_cordoned_by_another(&self) -> bool {
        let mut managers = self.metadata.managed_fields.iter();
        managers.any(|entry| entry.manager != "poolwright" && entry.may_have_cordoned())
    }
}
