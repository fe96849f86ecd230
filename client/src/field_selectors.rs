//! Field selectors, with which the API server leaves objects out of a list or a watch.

/// The pods that have neither succeeded nor failed.
pub(crate) const UNFINISHED_PODS: &str = "status.phase!=Succeeded,status.phase!=Failed";
