//! # Drains and undo
//!
//! These findings say how a run went, or what an undo cannot bring back. When `--skip-blocked`
//! lets a drain end in spite of an error, that error is reported as a warning.

codes! {
    /// When the run ended, a pod was still waiting for its PodDisruptionBudget to allow an
    /// eviction.
    ///
    /// Severity: error.
    WAITING_FOR_BUDGET = "waiting-for-budget";

    /// When the run ended, a pod was still waiting for another replica of its workload to become
    /// Ready.
    ///
    /// Severity: error.
    WAITING_FOR_REPLACEMENT = "waiting-for-replacement";

    /// When the run ended, a pod was still shutting down.
    ///
    /// Severity: error.
    POD_TERMINATING = "pod-terminating";

    /// When the run ended, the API server had put off a pod's eviction or had not yet accepted it.
    ///
    /// Severity: error.
    EVICTION_DEFERRED = "eviction-deferred";

    /// The API server refused a pod's eviction in a way that trying again would not change. In
    /// `blockers` it is a warning that the server will refuse an eviction that the autoscaler would
    /// attempt.
    ///
    /// Severity: error or warning.
    EVICTION_REFUSED = "eviction-refused";

    /// A Deployment's pod could not be released for its surge, so it was not moved.
    ///
    /// Severity: error.
    SURGE_FAILED = "surge-failed";

    /// A workload's replacement pods keep landing on the cordoned nodes, so the drain stopped
    /// evicting them.
    ///
    /// Severity: error.
    KEEPS_RETURNING = "keeps-returning";

    /// One object could not be changed or read, in an operation on several. It is a warning if `undo` may not delete the placeholders, or if a run could not clean up.
    ///
    /// Severity: error or warning.
    NOT_DONE = "not-done";

    /// A pod was left in place by `--skip-blocked`, because the plan found that it cannot move.
    ///
    /// Severity: warning.
    POD_SKIPPED = "pod-skipped";

    /// The drain has ended, but some replacement pods have no node yet.
    ///
    /// Severity: warning.
    REPLACEMENTS_PENDING = "replacements-pending";

    /// The drain has ended, and the last replacement pods are not Ready yet.
    ///
    /// Severity: info.
    REPLACEMENTS_STARTING = "replacements-starting";

    /// Undoing a migration does not move its pods back.
    ///
    /// Severity: info.
    PODS_STAY = "pods-stay";

    /// The groups have been ranked anew since the operation, so `undo` leaves the priorities as they are.
    ///
    /// Severity: warning.
    RANKING_REPLACED = "ranking-replaced";

    /// The priority ConfigMap was replaced and lost the operation's record, so `undo` cannot restore its rules.
    ///
    /// Severity: warning.
    RECORD_LOST = "record-lost";

    /// There is no operation to undo.
    ///
    /// Severity: info.
    NOTHING_TO_UNDO = "nothing-to-undo";

    /// The cordon being undone was made by k8s-nodepool-cordon, which kept no record, so rules that
    /// it removed do not come back.
    ///
    /// Severity: warning.
    NO_RECORD = "no-record";

    /// An undo record is damaged or was written by a later release. Trying to undo its operation
    /// fails with this code.
    ///
    /// Severity: warning.
    UNREADABLE_RECORD = "unreadable-record";

    /// The placeholder pods were refused by RBAC, a quota or a policy, so the migration went on
    /// with its canary and without reserving the new nodes.
    ///
    /// Severity: warning.
    RESERVE_REFUSED = "reserve-refused";

    /// The run's checkpoint could not be written, so a rerun or a rollback has to tell its pods by
    /// their ages.
    ///
    /// Severity: warning.
    NO_CHECKPOINT = "no-checkpoint";

    /// The run is in a pod on one of the nodes that it empties. That pod stays.
    ///
    /// Severity: warning.
    OWN_POD = "own-pod";

    /// An operator has not replaced a pod that was evicted, as is normal for one that runs a pod
    /// for each node.
    ///
    /// Severity: warning.
    NOT_REPLACED = "not-replaced";

    /// Another run that concerns one of the same pools is still alive.
    ///
    /// Severity: warning.
    OPERATION_RUNNING = "operation-running";

    /// The log knows the operation, but no object holds a record of it any more. If it had moved pods, `rollback` fails with this code and exit status 3.
    ///
    /// Severity: info.
    NOTHING_LEFT = "nothing-left";
}
