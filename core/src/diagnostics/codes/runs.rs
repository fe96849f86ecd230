//! Drains and undo.

codes! {
    /// What a pod was waiting for when the run ended.
    WAITING_FOR_BUDGET = "waiting-for-budget";
    /// What a pod was waiting for when the run ended.
    WAITING_FOR_REPLACEMENT = "waiting-for-replacement";
    /// What a pod was waiting for when the run ended.
    POD_TERMINATING = "pod-terminating";
    /// What a pod was waiting for when the run ended.
    EVICTION_DEFERRED = "eviction-deferred";
    /// Why a pod was given up on.
    EVICTION_REFUSED = "eviction-refused";
    /// Why a pod was given up on.
    SURGE_FAILED = "surge-failed";
    /// Why a pod was given up on.
    KEEPS_RETURNING = "keeps-returning";
    /// One object of a partial failure.
    NOT_DONE = "not-done";
    /// A pod was left by `--skip-blocked`; the last replacements have no node, or are not Ready yet.
    POD_SKIPPED = "pod-skipped";
    /// A pod was left by `--skip-blocked`; the last replacements have no node, or are not Ready yet.
    REPLACEMENTS_PENDING = "replacements-pending";
    /// A pod was left by `--skip-blocked`; the last replacements have no node, or are not Ready yet.
    REPLACEMENTS_STARTING = "replacements-starting";
    /// Undo does not move pods; there is no operation.
    PODS_STAY = "pods-stay";
    /// Undo does not move pods; there is no operation.
    NOTHING_TO_UNDO = "nothing-to-undo";
    /// Another program did it; a record is damaged or from a later release.
    NO_RECORD = "no-record";
    /// Another program did it; a record is damaged or from a later release.
    UNREADABLE_RECORD = "unreadable-record";
}
