//! # Rebalancing
//!
//! `rebalance` gives one of these for each on-demand node that it leaves alone.

codes! {
    /// No pool is known to be spot, so there is nowhere to move pods to.
    ///
    /// Severity: warning.
    NO_SPOT_POOL = "no-spot-pool";

    /// No scaler would remove the node once it is empty, or it is cordoned, down or empty already.
    ///
    /// Severity: info.
    NODE_KEPT = "node-kept";

    /// A pod on the node cannot stand losing its machine at short notice.
    ///
    /// Severity: info.
    NEEDS_ON_DEMAND = "needs-on-demand";

    /// A pod on the node cannot be evicted now, or has no place in the spot pools.
    ///
    /// Severity: info.
    CANNOT_EMPTY = "cannot-empty";

    /// Emptying the node would save less than the minimum or an unknown amount, or would leave a
    /// commitment idle.
    ///
    /// Severity: info.
    SAVES_TOO_LITTLE = "saves-too-little";

    /// The node is too young, is beyond the cap of one pass, hosts poolwright itself, or has been
    /// tried without success.
    ///
    /// Severity: info.
    LEFT_FOR_LATER = "left-for-later";
}
