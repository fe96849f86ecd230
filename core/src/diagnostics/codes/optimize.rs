//! # Optimizing
//!
//! These findings come from `optimize`, and none of them changes its exit status. It also reports
//! `platform-changes`, `unpriced`, `not-checked`, and the harms that its plan would need waivers for.

codes! {
    /// Today's pools cost at most 5% more than the best that was found.
    ///
    /// Severity: info.
    POOLS_ARE_FINE = "pools-are-fine";

    /// A pod uses something that is not modelled, fits no allowed machine type or could not be
    /// moved, so it and its node stay.
    ///
    /// Severity: warning.
    POD_STAYS = "pod-stays";

    /// No allowed machine type can take the place of a pool's, so the pool is at most resized.
    ///
    /// Severity: info.
    MACHINES_KEPT = "machines-kept";

    /// The old pool is not described, or has a setting that the recipe for the new one lacks.
    ///
    /// Severity: warning.
    SETTINGS_NOT_CARRIED = "settings-not-carried";

    /// A workload selects its pool by name, or by a label that no new pool can have, and has to
    /// select a label of the new pools instead.
    ///
    /// Severity: warning.
    SELECTS_POOL = "selects-pool";

    /// A proposed pool has a new taint, from the platform or to keep other pods off spot, and its
    /// pods need a toleration for that.
    ///
    /// Severity: warning.
    NEEDS_TOLERATION = "needs-toleration";

    /// A workload could not stand the loss of a spot machine, or would be no cheaper on one, so it
    /// is not moved to one.
    ///
    /// Severity: info.
    STAYS_ON_DEMAND = "stays-on-demand";
}
