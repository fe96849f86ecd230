//! Migration plans.

codes! {
    /// The drain could never finish.
    BUDGET_NEVER_ALLOWS = "budget-never-allows";
    /// The server refuses to evict a pod under two budgets.
    OVERLAPPING_BUDGETS = "overlapping-budgets";
    /// Needs `--force`, which makes it a warning.
    BARE_POD = "bare-pod";
    /// Needs `--force`, which makes it a warning.
    DO_NOT_EVICT = "do-not-evict";
    /// Needs `--delete-emptydir-data`.
    EMPTYDIR_DATA = "emptydir-data";
    /// No remaining or new node could take the pod.
    UNSCHEDULABLE = "unschedulable";
    /// No remaining or new node could take the pod.
    PINNED_TO_NODE = "pinned-to-node";
    /// There is no room, and the pools may not grow enough.
    NO_ROOM = "no-room";
    /// There is no room, and the pools may not grow enough.
    POOL_AT_MAXIMUM = "pool-at-maximum";
    /// Two replicas at once could do harm.
    SURGE_UNSAFE = "surge-unsafe";
    /// Evictions will wait.
    BUDGET_USED_UP = "budget-used-up";
    /// Evictions will wait.
    BUDGET_STALE = "budget-stale";
    /// A budget protects nothing.
    BUDGET_SELECTS_NOTHING = "budget-selects-nothing";
    /// Something will be down briefly, lose its work, or not come back.
    SINGLE_REPLICA = "single-replica";
    /// Something will be down briefly, lose its work, or not come back.
    JOB_INTERRUPTED = "job-interrupted";
    /// Something will be down briefly, lose its work, or not come back.
    OWNER_GONE = "owner-gone";
    /// A pod can only land elsewhere, or may land back.
    OUTSIDE_TARGETS = "outside-targets";
    /// A pod can only land elsewhere, or may land back.
    TOLERATES_CORDON = "tolerates-cordon";
    /// Whether pods fit cannot be told.
    PLACEMENT_UNKNOWN = "placement-unknown";
    /// Whether pods fit cannot be told.
    TARGET_EMPTY = "target-empty";
    /// A target cannot take pods, or cannot grow, for now.
    TARGET_CORDONED = "target-cordoned";
    /// A target cannot take pods, or cannot grow, for now.
    SCALE_UP_BACKOFF = "scale-up-backoff";
    /// Pods may be slow to stop or to start.
    NODE_NOT_READY = "node-not-ready";
    /// Pods may be slow to stop or to start.
    NAMESPACE_TERMINATING = "namespace-terminating";
    /// Pods may be slow to stop or to start.
    SLOW_SHUTDOWN = "slow-shutdown";
    /// Pods may be slow to stop or to start.
    SHARED_VOLUME = "shared-volume";
    /// The input lacks something, or it is not modelled.
    NOT_CHECKED = "not-checked";
    /// The input lacks something, or it is not modelled.
    ATTACH_LIMITS_UNCHECKED = "attach-limits-unchecked";
    /// A target must grow; other pools have room; a pool has no nodes.
    NEEDS_MORE_NODES = "needs-more-nodes";
    /// A target must grow; other pools have room; a pool has no nodes.
    ROOM_ELSEWHERE = "room-elsewhere";
    /// A target must grow; other pools have room; a pool has no nodes.
    POOL_EMPTY = "pool-empty";
}
