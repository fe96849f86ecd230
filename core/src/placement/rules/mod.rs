//! The scheduler's filters, one a file.

pub(super) mod host_ports;
pub(super) mod node_affinity;
pub(super) mod pod_affinity;
pub(super) mod resources;
pub(super) mod spread;
pub(super) mod taints;
pub(super) mod unmodelled;
pub(super) mod volumes;
