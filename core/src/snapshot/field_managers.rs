//! The field managers that tell who cordoned a node. A snapshot keeps no others on a node.

pub(crate) const NODEPOOL_CORDON: &str = "k8s-nodepool-cordon";
/// What `kubectl cordon` and `kubectl drain` write as.
pub(crate) const KUBECTL: [&str; 3] = ["kubectl", "kubectl-cordon", "kubectl-drain"];

pub(super) fn may_cordon(manager: &str) -> bool {
    manager == NODEPOOL_CORDON || KUBECTL.contains(&manager)
}
