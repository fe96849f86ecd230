//! What a run has to tell its user on the way.

use std::{fmt, time::Duration};

use schemars::JsonSchema;
use serde::Serialize;

use crate::Finding;

/// Something that has happened. Objects are named as findings name them, such as `Pod shop/web-0`.
#[derive(Clone, Debug, PartialEq)]
#[allow(missing_docs, reason = "the fields are named after what they hold")]
pub enum Event {
    /// Placeholders are waiting for nodes.
    Reserving { scheduled: usize, total: usize },
    /// A node of a target was uncordoned.
    Uncordoned { node: String },
    /// A node that the plan knew of was cordoned.
    Cordoned { node: String, done: usize, total: usize },
    /// A node was cordoned later, for this reason.
    CordonedLate { node: String, reason: &'static str },
    /// A Deployment's pod was released, so its replacement is starting.
    Surged { deployment: String },
    /// A pod is leaving the old pools, which makes `count` so far.
    Left { pod: String, verb: &'static str, count: usize },
    /// The canary is Ready, and is now watched for this long.
    Soaking { pod: String, soak: Duration },
    /// A replacement has become available.
    Ready { pod: String },
    /// A node has no more pods to move.
    Drained { node: String, done: usize, total: usize },
    /// Something that the user should see at once, though the run goes on.
    Warning(Finding),
}

/// Where the pods of a migration stand.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct PodCounts {
    /// How many have a Ready replacement, or have left and need none.
    pub moved: usize,
    /// How many replacements have a node, and are not Ready yet.
    pub starting: usize,
    /// How many replacements have no node yet.
    pub pending: usize,
    /// How many replacements have crashed, cannot pull their image, or have stopped being Ready.
    pub failing: usize,
    /// How many pods have yet to leave the old pools.
    pub remaining: usize,
}

/// Such as `3 moved, 2 starting, 1 Pending, 0 failing, 8 to go`.
impl fmt::Display for PodCounts {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { moved, starting, pending, failing, remaining } = self;
        write!(
            f,
            "{moved} moved, {starting} starting, {pending} Pending, {failing} failing, {remaining} to go"
        )
    }
}
