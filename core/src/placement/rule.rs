//! What a scheduler rule is, and what it is told. A rule's file imports all of this.

pub(super) use super::{
    fit_error::{Reason, Verdict},
    presence::{NodeId, Presence},
    profile::{Amounts, PodProfile},
};
use crate::{
    Snapshot,
    snapshot::{Node, Pod},
};

/// A node that a pod might go to.
pub(super) struct Site<'n, 'f> {
    /// A node that is not in the simulation has none, and has no pods.
    pub id: Option<NodeId>,
    pub node: &'n Node,
    pub free: &'f Amounts,
}

/// A pod on a node of the simulation.
pub(super) struct Binding<'b, 'a> {
    pub pod: &'b Pod,
    pub profile: &'b PodProfile<'a>,
    pub id: NodeId,
    pub node: &'b Node,
}

/// What a rule reads, besides the pod.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub(super) enum Scope {
    /// Only the node's taints and labels, against the pod's tolerations and node affinity. These
    /// rules come first, and searches remember their verdicts.
    Selection,
    /// Only the node itself, such as its labels.
    Node,
    /// What the node's other pods take up.
    Room,
    /// The pods on other nodes too.
    Cluster,
}

/// One of the scheduler's filters, with whatever it has to remember.
pub(super) trait Rule<'a>: Default {
    const SCOPE: Scope;

    /// Works out what it needs for each pod. It is called once, before there are nodes.
    fn prepare(&mut self, _: &'a Snapshot, _: &[PodProfile<'a>]) {}

    /// Whether it makes the pod more than an amount of CPU and memory, on a node whose taints and
    /// labels suit it. `optimize` packs the other pods without asking the rules.
    fn singles_out(&self, _: &PodProfile<'a>) -> bool {
        Self::SCOPE > Scope::Node
    }

    fn check<'s>(&'s self, pod: &'s PodProfile<'a>, site: &Site<'s, '_>) -> Verdict<'s>;

    /// Whether pods that share a node could share this empty one in its place. A rule about
    /// something that they use up together must add that up.
    fn holds(&self, pods: &[&PodProfile<'a>], site: &Site<'_, '_>) -> bool {
        Self::SCOPE == Scope::Cluster || pods.iter().all(|pod| self.check(pod, site).is_ok())
    }

    /// Hears of a new node, or of a change in its presence. No pod is counted on it at the time.
    fn update_node(&mut self, _: NodeId, _: &Node, _: Presence) {}

    /// Counts a pod onto a node (1) or off it (-1).
    fn count(&mut self, _: &Binding<'_, 'a>, _change: i32) {}
}
