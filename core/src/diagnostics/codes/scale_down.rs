//! # Scale-down
//!
//! These findings come from `blockers`, and none of them changes its exit status. It also reports
//! `do-not-evict`, `placement-unknown`, `not-checked`, `budget-never-allows`, `budget-used-up` and
//! `eviction-refused`, as warnings.

codes! {
    /// The requests on a node are above the autoscaler's utilization threshold.
    ///
    /// Severity: info.
    NOT_UNDERUSED = "not-underused";

    /// A node runs only DaemonSets, and their requests alone are above the autoscaler's utilization
    /// threshold, so it is never removed.
    ///
    /// Severity: warning.
    DAEMONSET_REQUESTS = "daemonset-requests";

    /// A node reports no allocatable CPU or memory, so its utilization cannot be worked out.
    ///
    /// Severity: warning.
    NO_ALLOCATABLE = "no-allocatable";

    /// A node is in no group or NodePool that is scaled. It is only info for a control-plane,
    /// serverless or virtual node.
    ///
    /// Severity: warning or info.
    NOT_AUTOSCALED = "not-autoscaled";

    /// Removing a node would take its node group below its minimum size.
    ///
    /// Severity: warning.
    GROUP_MINIMUM = "group-minimum";

    /// Removing a node would leave the cluster with less of a resource than the autoscaler's limits
    /// allow.
    ///
    /// Severity: warning.
    CLUSTER_MINIMUM = "cluster-minimum";

    /// An annotation on a node tells the autoscaler or Karpenter to keep it.
    ///
    /// Severity: warning.
    SCALE_DOWN_DISABLED = "scale-down-disabled";

    /// The autoscaler runs with `--scale-down-enabled=false`.
    ///
    /// Severity: warning.
    SCALE_DOWN_OFF = "scale-down-off";

    /// A node is not Ready, and the autoscaler runs with `--scale-down-unready-enabled=false`.
    ///
    /// Severity: warning.
    UNREADY_KEPT = "unready-kept";

    /// So many nodes are not Ready that the autoscaler has halted.
    ///
    /// Severity: warning.
    CLUSTER_UNHEALTHY = "cluster-unhealthy";

    /// A node is already being deleted.
    ///
    /// Severity: info.
    BEING_DELETED = "being-deleted";

    /// A pod is annotated `safe-to-evict: "on-completion"`, which keeps its node until the pod
    /// ends.
    ///
    /// Severity: info.
    AWAITING_COMPLETION = "awaiting-completion";

    /// A pod has no controller, or a custom one that the autoscaler does not trust to replace it.
    ///
    /// Severity: warning.
    NOT_REPLICATED = "not-replicated";

    /// The controller that a pod names does not exist.
    ///
    /// Severity: warning.
    CONTROLLER_NOT_FOUND = "controller-not-found";

    /// A pod's ReplicaSet or ReplicationController has fewer replicas than the autoscaler's
    /// `--min-replica-count`.
    ///
    /// Severity: warning.
    TOO_FEW_REPLICAS = "too-few-replicas";

    /// A pod runs in `kube-system` with no PodDisruptionBudget.
    ///
    /// Severity: warning.
    SYSTEM_POD = "system-pod";

    /// A pod has an emptyDir or hostPath volume whose data would be lost by an eviction.
    ///
    /// Severity: warning.
    LOCAL_STORAGE = "local-storage";

    /// The nodes that would be removed first use up a PodDisruptionBudget, so this node must wait.
    ///
    /// Severity: info.
    BUDGET_SPENT = "budget-spent";

    /// A pod's scheduling constraints rule out every node that would stay.
    ///
    /// Severity: warning.
    NO_PLACE = "no-place";

    /// The nodes that would stay have no room for this node's pods.
    ///
    /// Severity: info.
    NO_ROOM_ELSEWHERE = "no-room-elsewhere";

    /// An autoscaler annotation has no effect, because it is on the wrong object or is written as a
    /// label.
    ///
    /// Severity: warning.
    ANNOTATION_MISPLACED = "annotation-misplaced";

    /// An autoscaler annotation has a value, such as `True`, that does not do what was meant.
    /// Migration plans report this too.
    ///
    /// Severity: warning.
    ANNOTATION_VALUE = "annotation-value";

    /// The value of one of the autoscaler's flags cannot be read, so its default is assumed.
    ///
    /// Severity: warning.
    FLAG_UNREADABLE = "flag-unreadable";

    /// A Karpenter node's NodeClaim is not Initialized, so it is not consolidated.
    ///
    /// Severity: warning.
    NOT_INITIALIZED = "not-initialized";

    /// A NodePool's policy, its `consolidateAfter: Never`, or a missing label keeps Karpenter from
    /// consolidating a node.
    ///
    /// Severity: warning.
    CONSOLIDATION_OFF = "consolidation-off";

    /// A node's pods changed less than its NodePool's `consolidateAfter` ago.
    ///
    /// Severity: info.
    CONSOLIDATE_AFTER = "consolidate-after";

    /// A NodePool's disruption budget lets no node go at the moment.
    ///
    /// Severity: warning.
    NODE_BUDGET = "node-budget";

    /// Karpenter can replace a node with a cheaper one.
    ///
    /// Severity: info.
    CHEAPER_NODE = "cheaper-node";

    /// No single cheaper node would hold the pods of a Karpenter node that fit nowhere else.
    ///
    /// Severity: info.
    NO_CHEAPER_NODE = "no-cheaper-node";

    /// A cheaper spot node would do, but by default Karpenter does not replace one spot node with
    /// another.
    ///
    /// Severity: warning.
    SPOT_TO_SPOT = "spot-to-spot";

    /// Karpenter has reasons to keep a node that a snapshot cannot show.
    ///
    /// Severity: info.
    KARPENTER_UNSEEN = "karpenter-unseen";

    /// A `false` follows one of the autoscaler's boolean flags after a space, so the flag is true.
    ///
    /// Severity: warning.
    FLAG_VALUE_IGNORED = "flag-value-ignored";
}
