//! Scale-down.

codes! {
    /// Its utilization is too high, or cannot be worked out.
    NOT_UNDERUSED = "not-underused";
    /// Its utilization is too high, or cannot be worked out.
    NO_ALLOCATABLE = "no-allocatable";
    /// It is in no group, or a minimum is reached.
    NOT_AUTOSCALED = "not-autoscaled";
    /// It is in no group, or a minimum is reached.
    GROUP_MINIMUM = "group-minimum";
    /// It is in no group, or a minimum is reached.
    CLUSTER_MINIMUM = "cluster-minimum";
    /// An annotation, a flag or the cluster's state stops scale-down.
    SCALE_DOWN_DISABLED = "scale-down-disabled";
    /// An annotation, a flag or the cluster's state stops scale-down.
    SCALE_DOWN_OFF = "scale-down-off";
    /// An annotation, a flag or the cluster's state stops scale-down.
    UNREADY_KEPT = "unready-kept";
    /// An annotation, a flag or the cluster's state stops scale-down.
    CLUSTER_UNHEALTHY = "cluster-unhealthy";
    /// It is going already, or waits for a pod to finish.
    BEING_DELETED = "being-deleted";
    /// It is going already, or waits for a pod to finish.
    AWAITING_COMPLETION = "awaiting-completion";
    /// A pod has no controller that the autoscaler trusts.
    NOT_REPLICATED = "not-replicated";
    /// A pod has no controller that the autoscaler trusts.
    CONTROLLER_NOT_FOUND = "controller-not-found";
    /// A pod has no controller that the autoscaler trusts.
    TOO_FEW_REPLICAS = "too-few-replicas";
    /// A `kube-system` pod with no budget; an emptyDir or hostPath.
    SYSTEM_POD = "system-pod";
    /// A `kube-system` pod with no budget; an emptyDir or hostPath.
    LOCAL_STORAGE = "local-storage";
    /// Nodes that go first use a budget up.
    BUDGET_SPENT = "budget-spent";
    /// Its pods fit on no other node.
    NO_PLACE = "no-place";
    /// Its pods fit on no other node.
    NO_ROOM_ELSEWHERE = "no-room-elsewhere";
    /// An annotation that does nothing.
    ANNOTATION_MISPLACED = "annotation-misplaced";
    /// An annotation that does nothing.
    ANNOTATION_VALUE = "annotation-value";
    /// One of the autoscaler's flags has a value that cannot be read.
    FLAG_UNREADABLE = "flag-unreadable";
}
