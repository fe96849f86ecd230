//! Nodes that are reserved before any pod moves, and where a packer has found room for each pod.

use crate::{
    node_template::NodeTemplate,
    placement::presence::{NodeId, PodId},
};

/// A forecast adds all of its new nodes, and tries its places before any other.
pub(crate) type Layout = [(Site, Vec<PodId>)];

#[derive(Clone, Debug)]
pub(crate) enum Site {
    Existing(NodeId),
    New(Box<NodeTemplate>),
}
