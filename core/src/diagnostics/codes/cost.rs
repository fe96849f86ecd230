//! Pools and cost.

codes! {
    /// No node has a pool label.
    NO_POOLS = "no-pools";
    /// There is no rate; one of yours misses its pool; the catalog gives no clear one.
    UNPRICED = "unpriced";
    /// There is no rate; one of yours misses its pool; the catalog gives no clear one.
    PRICE_UNUSED = "price-unused";
    /// There is no rate; one of yours misses its pool; the catalog gives no clear one.
    RATE_LEFT_OUT = "rate-left-out";
    /// Autopilot would refuse the pod.
    AUTOPILOT_REJECTS = "autopilot-rejects";
    /// Usage was asked for, and is missing.
    NO_USAGE = "no-usage";
}
