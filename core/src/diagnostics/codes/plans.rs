//! # Migration plans
//!
//! These findings come from planning a cordon or a migration. With `--skip-blocked`, an error about
//! a pod becomes a warning and the pod stays where it is. `--allow CODE[=NAMESPACE/NAME]` waives
//! a harm, for one workload or all: the finding's help gives the exact flag where there is one.

codes! {
    /// A PodDisruptionBudget would allow no eviction even if every replica were healthy, so a drain
    /// could never finish. It is a warning in `blockers`.
    ///
    /// Severity: error or warning.
    BUDGET_NEVER_ALLOWS = "budget-never-allows";

    /// More than one PodDisruptionBudget selects a pod, and the API server refuses to evict such a
    /// pod.
    ///
    /// Severity: error, or warning in `blockers`.
    OVERLAPPING_BUDGETS = "overlapping-budgets";

    /// A pod has no controller, so nothing will replace it. If that is waived, as by `--force`,
    /// it is evicted and this is a warning.
    ///
    /// Severity: error or warning.
    BARE_POD = "bare-pod";

    /// An annotation on a pod or its node asks that it not be disrupted. It is a warning if it
    /// is waived, as by `--force`, and in `blockers`.
    ///
    /// Severity: error or warning.
    DO_NOT_EVICT = "do-not-evict";

    /// Evicting a pod deletes the data in its emptyDir volumes. Those of well-known sidecars, and
    /// those in its annotation `safe-to-evict-local-volumes`, do not count. If it is waived, as by
    /// `--delete-emptydir-data`, the pod is evicted and this is info.
    ///
    /// Severity: error or info.
    EMPTYDIR_DATA = "emptydir-data";

    /// A pod may have written data to a hostPath volume, or to a hostPath PersistentVolume with no
    /// node affinity, and its replacement would start without it. Sockets, devices, logs, the
    /// node's own files and read-only mounts do not count.
    ///
    /// Severity: error, or warning if it is waived.
    HOSTPATH_DATA = "hostpath-data";

    /// A member of a StatefulSet or of an operator's group has no PodDisruptionBudget, and another
    /// member is down. It is not evicted until that one is back, unless this is waived.
    ///
    /// Severity: warning, or error if the other is still down when the run ends.
    QUORUM = "quorum";

    /// A pod is the last backend of a fail-closed admission webhook or of an aggregated API, and is
    /// not surged. It is an error if that webhook would have to admit the pod's own replacement.
    ///
    /// Severity: error or warning.
    LAST_BACKEND = "last-backend";

    /// A DaemonSet runs on the old nodes and would run on no target. It is an error if it serves a
    /// Service or the host's network, is not the platform's own, and would be left with no pod.
    ///
    /// Severity: error, warning, or info if it is the platform's own.
    DAEMONSET_LEFT = "daemonset-left";

    /// The scheduler may put a pod on a node that lacks the CSI driver of its volume, or whose
    /// machine does not take that type of disk. The pod would never start there.
    ///
    /// Severity: error, or warning if it is waived.
    VOLUME_UNATTACHABLE = "volume-unattachable";

    /// Pods that run on demand could land in a spot pool that is not a target. They are kept out of
    /// it for the run, unless this is waived.
    ///
    /// Severity: error, warning or info.
    LANDS_ON_SPOT = "lands-on-spot";

    /// Pods stay on the cordoned nodes, because their namespace is excluded.
    ///
    /// Severity: info.
    NAMESPACE_EXCLUDED = "namespace-excluded";

    /// No pod is in a namespace that is excluded. It is an error if another namespace has nearly that name.
    ///
    /// Severity: error or warning.
    UNKNOWN_NAMESPACE = "unknown-namespace";

    /// Neither a remaining node nor a new one could take a pod's replacement.
    ///
    /// Severity: error.
    UNSCHEDULABLE = "unschedulable";

    /// A pod template sets `nodeName`, so the replacement would return to that node in spite of the
    /// cordon.
    ///
    /// Severity: error.
    PINNED_TO_NODE = "pinned-to-node";

    /// A pod's replacement has no room once the other pods have moved, and no pool may grow to take
    /// it.
    ///
    /// Severity: error.
    NO_ROOM = "no-room";

    /// A pool needs more nodes than its group's maximum or the autoscaler's `--max-nodes-total`
    /// allows.
    ///
    /// Severity: error.
    POOL_AT_MAXIMUM = "pool-at-maximum";

    /// A Deployment cannot safely be given a second pod, so its pod is evicted first.
    ///
    /// Severity: info, error with `--surge`, or warning with `--surge --force`.
    SURGE_UNSAFE = "surge-unsafe";

    /// A PodDisruptionBudget allows no eviction at the moment, so evictions wait until more of its
    /// pods are Ready.
    ///
    /// Severity: warning.
    BUDGET_USED_UP = "budget-used-up";

    /// The disruption controller has not yet seen a PodDisruptionBudget's latest spec, and
    /// evictions wait until it has.
    ///
    /// Severity: warning.
    BUDGET_STALE = "budget-stale";

    /// A PodDisruptionBudget's selector matches no pod, so it protects nothing.
    ///
    /// Severity: warning.
    BUDGET_SELECTS_NOTHING = "budget-selects-nothing";

    /// A workload has only one replica, or only one that is Ready, and it is not surged, so it
    /// is down until that pod is replaced.
    ///
    /// Severity: warning, or error with `--no-downtime`.
    SINGLE_REPLICA = "single-replica";

    /// A pod that runs to completion is evicted, and loses its work. That happens only if this is
    /// waived, as by `--force`, or if the pod says that it may be evicted.
    ///
    /// Severity: warning, or info if the pod says so.
    JOB_INTERRUPTED = "job-interrupted";

    /// A pod's controller no longer exists, so nothing will replace the pod.
    ///
    /// Severity: error, or warning if it is waived, as by `--force`, or the pod is not Ready.
    OWNER_GONE = "owner-gone";

    /// A pod's replacement fits only in a pool that is not one of the targets.
    ///
    /// Severity: warning.
    OUTSIDE_TARGETS = "outside-targets";

    /// A pod tolerates the cordon, so its replacement may land on a drained node.
    ///
    /// Severity: warning.
    TOLERATES_CORDON = "tolerates-cordon";

    /// Whether a pod fits elsewhere depends on something that is not simulated or not in the input.
    ///
    /// Severity: warning.
    PLACEMENT_UNKNOWN = "placement-unknown";

    /// A target pool has no nodes, so their size, labels and taints, and how many are needed, are
    /// unknown.
    ///
    /// Severity: warning.
    TARGET_EMPTY = "target-empty";

    /// Every node of a target pool is cordoned, so its existing nodes can take no pods.
    ///
    /// Severity: warning.
    TARGET_CORDONED = "target-cordoned";

    /// A node group has to grow, but the autoscaler has put its scale-ups on hold after failures.
    ///
    /// Severity: warning.
    SCALE_UP_BACKOFF = "scale-up-backoff";

    /// A node to be drained is not Ready, so its evicted pods stay Terminating until it returns or
    /// is deleted.
    ///
    /// Severity: warning.
    NODE_NOT_READY = "node-not-ready";

    /// A namespace is being deleted, so its pods cannot be evicted and the drain waits for them to
    /// go.
    ///
    /// Severity: warning.
    NAMESPACE_TERMINATING = "namespace-terminating";

    /// A pod names `evictionResponders`, which a plain eviction passes over.
    ///
    /// Severity: warning.
    EVICTION_RESPONDERS = "eviction-responders";

    /// A pod's termination grace period is longer than ten minutes.
    ///
    /// Severity: warning.
    SLOW_SHUTDOWN = "slow-shutdown";

    /// Several pods use a claim that attaches to one node at a time, so no replacement can start
    /// until all of them have left.
    ///
    /// Severity: error, or warning if it is waived, as by `--force`.
    SHARED_VOLUME = "shared-volume";

    /// The input lacks some objects, so the checks that need them were not made.
    ///
    /// Severity: warning.
    NOT_CHECKED = "not-checked";

    /// Pods with volume claims are to move, and neither a CSINode nor the machine type
    /// tells how many volumes some nodes can attach.
    ///
    /// Severity: info.
    ATTACH_LIMITS_UNCHECKED = "attach-limits-unchecked";

    /// A pool must add nodes to take the pods. It is a warning when the pool's maximum is not
    /// known.
    ///
    /// Severity: info or warning.
    NEEDS_MORE_NODES = "needs-more-nodes";

    /// Pools other than the targets have free room, so pods may land there before a target grows.
    ///
    /// Severity: info.
    ROOM_ELSEWHERE = "room-elsewhere";

    /// A pool that was named has no nodes to cordon or uncordon.
    ///
    /// Severity: info.
    POOL_EMPTY = "pool-empty";

    /// An operator keeps a PodDisruptionBudget shut on purpose, and is expected to open it or to
    /// move the pod once the node is cordoned or the eviction is asked for. A migration keeps
    /// asking, and waits.
    ///
    /// Severity: warning.
    OPERATOR_BUDGET = "operator-budget";

    /// A pod runs to completion, as a Job's or a workflow's does, so the migration waits for it to
    /// finish, unless `job-interrupted` is waived.
    ///
    /// Severity: warning, or error if it is still running when the run ends.
    JOB_AWAITED = "job-awaited";

    /// A pod is the last Ready replica of its workload, and is not evicted while the others are
    /// down, unless this is waived, as by `--force`.
    ///
    /// Severity: warning, or error if they are still down when the run ends.
    LAST_READY_REPLICA = "last-ready-replica";

    /// A group of the old pool has a minimum size, so the autoscaler will not remove all its nodes.
    /// They are kept in the cost.
    ///
    /// Severity: warning.
    OLD_POOL_STAYS = "old-pool-stays";

    /// The autoscaler runs with `--balance-similar-node-groups`, and may split a scale-up between a
    /// target and an old pool that is similar to it.
    ///
    /// Severity: warning.
    BALANCED_GROUPS = "balanced-groups";

    /// A rollback cannot evict pods that are not Ready, because their PodDisruptionBudget has too
    /// few healthy pods. `--delete-unhealthy-pods` deletes them instead.
    ///
    /// Severity: error, or warning with that flag.
    BUDGET_PROTECTS_UNHEALTHY = "budget-protects-unhealthy";

    /// A pod selects no architecture or operating system, and its replacement may land on another
    /// than it runs on.
    ///
    /// Severity: warning.
    PLATFORM_CHANGES = "platform-changes";

    /// A pod's replacement fits only if the scheduler preempts pods of lower priority. It is
    /// only a warning if they seem to do nothing but hold room: they have a negative priority and no
    /// volumes, and do not run to completion.
    ///
    /// Severity: error, or warning if it is waived, as by `--force`.
    PREEMPTS_PODS = "preempts-pods";

    /// No node has room for a pod, and its priority is too low for the autoscaler to add one.
    ///
    /// Severity: warning.
    EXPENDABLE_PODS = "expendable-pods";

    /// Nothing knows a target pool: no node, group, NodePool, description or shape. It is probably
    /// misspelt.
    ///
    /// Severity: warning.
    UNKNOWN_TARGET = "unknown-target";

    /// A pool's shape is not used, because the pool has real nodes or a NodePool.
    ///
    /// Severity: info.
    SHAPE_UNUSED = "shape-unused";

    /// Karpenter may grow a pool that is being emptied, because its NodePool is not in the input,
    /// is static, belongs to EKS Auto Mode or may not be changed, or because GitOps owns it and may
    /// revert the cap.
    ///
    /// Severity: warning.
    NODE_POOL_NOT_CAPPED = "node-pool-not-capped";

    /// Karpenter tries another NodePool before the target, so later pods may land there.
    ///
    /// Severity: warning.
    NODE_POOL_OUTRANKED = "node-pool-outranked";
}
