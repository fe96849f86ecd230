//! # Right-sizing and scenarios
//!
//! These findings come from `rightsize` and `what-if`, and from `optimize` when it is asked for
//! either. A scenario with an error does not survive, and the exit status is then 3.

codes! {
    /// Some containers have no history, too short a one or an incomplete one, so their requests are
    /// not lowered.
    ///
    /// Severity: warning.
    USAGE_UNKNOWN = "usage-unknown";

    /// A container was killed for lack of memory, so its memory request is not lowered.
    ///
    /// Severity: warning.
    OOM_KILLED = "oom-killed";

    /// A workload's pods have no requests at all. Giving them any would change their QoS class, so
    /// that is left to you.
    ///
    /// Severity: warning.
    BEST_EFFORT = "best-effort";

    /// The input has the manifest of a workload that has not been applied. Only `what-if` counts its
    /// pods.
    ///
    /// Severity: warning.
    MANIFEST_IGNORED = "manifest-ignored";

    /// A workload loses all its pods, or a StatefulSet its majority, and does not get them back.
    ///
    /// Severity: error.
    STAYS_DOWN = "stays-down";

    /// Some pods of a workload find no node, and none may be added for them. It is only a warning in
    /// `rightsize`, for pods that are there to be preempted, and for a StatefulSet that keeps its
    /// majority and waits for a lost volume.
    ///
    /// Severity: error or warning.
    STAYS_PENDING = "stays-pending";

    /// A workload loses all its pods, or a StatefulSet its majority, until they have been replaced.
    ///
    /// Severity: warning.
    DOWN_AT_ONCE = "down-at-once";
}
