//! Who asks for a run.

use std::collections::BTreeMap;

use super::pod_scope::OwnPod;

/// What is known of the process that asks for a run. A goal that chooses its own nodes goes by it.
#[derive(Clone, Debug, Default)]
pub struct Caller {
    /// The pod that it is in.
    pub own_pod: Option<OwnPod>,
    /// The node that it is on.
    pub own_node: Option<String>,
    pub(crate) controller: Option<Controller>,
}

/// What a controller brings to a pass that nobody watches.
#[derive(Clone, Debug)]
pub(crate) struct Controller {
    /// Whether the pass may begin new work, and not only carry on.
    pub is_due: bool,
    /// The nodes that are not to be tried now, each with why.
    pub resting: BTreeMap<String, String>,
    /// The shapes that the spot pools had when they last had nodes.
    pub shapes: Vec<String>,
}
