//! Edits of nodes, and questions about them.

pub mod conditions;
pub mod kubelet;
pub(crate) mod selection;
pub mod taints;
pub mod topology;
