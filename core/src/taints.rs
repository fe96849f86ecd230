//! The `taints` decisions.
