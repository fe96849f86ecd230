//! The scheduler's filters, each in a file of its own, and the counts of pods that two of them share.

pub(crate) mod host_ports;
pub(super) mod node_affinity;
pub(super) mod pod_affinity;
pub(super) mod pod_query;
pub(super) mod resources;
pub(super) mod spread;
pub(super) mod taints;
pub(super) mod topology;
pub(super) mod unmodelled;
pub(super) mod volumes;

pub(super) mod volume_limits;
pub(super) mod waiting_claims;
