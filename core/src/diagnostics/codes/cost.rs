//! # Pools and cost
//!
//! These findings come from listing pools, pricing them and fetching prices.

codes! {
    /// No node has a label that names a pool.
    ///
    /// Severity: warning.
    NO_POOLS = "no-pools";

    /// No rate is known for some nodes or pods, so they are left out of the total.
    ///
    /// Severity: warning.
    UNPRICED = "unpriced";

    /// A row of your prices does not apply. Its pool, type or region looks misspelt, it misses the
    /// nodes' spot market, or it is a commitment that has expired. It is only info for a
    /// commitment in another cloud or region.
    ///
    /// Severity: warning or info.
    PRICE_UNUSED = "price-unused";

    /// A rate from the Billing Catalog was left out, because its SKUs disagree or its unit or
    /// currency is unknown.
    ///
    /// Severity: warning.
    RATE_LEFT_OUT = "rate-left-out";

    /// GKE Autopilot would refuse a pod because of its size or class.
    ///
    /// Severity: warning.
    AUTOPILOT_REJECTS = "autopilot-rejects";

    /// Measured usage was asked for and is missing, so requests are used. It is only info when just
    /// some pods lack it.
    ///
    /// Severity: warning or info.
    NO_USAGE = "no-usage";

    /// Pods are bound to nodes that the input does not have, so they are left out of the answer.
    ///
    /// Severity: warning.
    NODE_MISSING = "node-missing";
}
