//! How the simulation refers to nodes and pods, and how far a node takes part.

/// A node's index in the snapshot. Nodes that the simulation adds get the numbers after those.
pub(crate) type NodeId = usize;
/// A pod's index in the snapshot. Extra pods get the numbers after those.
pub(crate) type PodId = usize;

/// How far a node is still part of the cluster.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Presence {
    Present,
    /// It has this `NoSchedule` taint too. It takes no pod, but may still be a spread domain.
    Tainted(&'static str),
    Absent,
}
