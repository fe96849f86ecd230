//! How the earlier passes stand, going by their records and the operation log.

use std::time::Duration;

use crate::{
    Error, ErrorKind, Snapshot, Timestamp, codes,
    snapshot::{Kind, Node, Pod},
    undo::{
        LogEntry, Outcome,
        intent::REBALANCE,
        log::Log,
        record::Records,
        recorded::{Recorded, RecordedOperation},
    },
};

/// A pass that still has records.
pub(crate) struct Earlier<'a> {
    pub id: &'a str,
    /// The nodes that it has cordoned.
    pub nodes: Vec<&'a Node>,
    pub stage: Stage,
    /// When it last did anything.
    updated: Timestamp,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Stage {
    /// It has lately shown that it is alive.
    Running,
    /// It was killed, cancelled or cut off.
    CutShort,
    /// It could not empty its nodes.
    Failed,
    /// Pods are left on its nodes, and the log does not tell why.
    Unknown,
    /// Its nodes wait for the autoscaler.
    Emptied,
}

impl<'a> Earlier<'a> {
    /// The latest first.
    pub fn all(snapshot: &'a Snapshot) -> Vec<Self> {
        let (log, recorded) = (Log::of(snapshot), Recorded::of(snapshot).operations);
        let passes = recorded.iter().filter(|it| it.id.starts_with(REBALANCE));
        passes.map(|it| Self::new(snapshot, it, log.latest_of(it.id).map(|it| &it.entry))).collect()
    }

    fn new(snapshot: &'a Snapshot, pass: &RecordedOperation<'a>, entry: Option<&LogEntry>) -> Self {
        let has_cordoned = |node: &&Node| {
            Records::of(&node.metadata).get(pass.id).is_some_and(|it| it.cordon.is_some())
        };
        let held = pass.objects.iter().filter(|it| it.kind == Kind::Node);
        let nodes: Vec<_> =
            held.filter_map(|it| snapshot.node(it.metadata.name())).filter(has_cordoned).collect();
        let is_left = |pod: &Pod| {
            pod.is_live() && pod.is_drainable() && nodes.iter().any(|it| it.name() == pod.node_name)
        };
        let stage = match entry {
            None if nodes.is_empty() => Stage::CutShort,
            None if snapshot.pods.iter().any(is_left) => Stage::Unknown,
            None => Stage::Emptied,
            Some(entry) => match entry.outcome {
                Outcome::Succeeded => Stage::Emptied,
                Outcome::Running => Stage::Running,
                Outcome::Died | Outcome::Cancelled => Stage::CutShort,
                _ if INTERRUPTIONS.contains(&code_of(entry)) => Stage::CutShort,
                _ => Stage::Failed,
            },
        };
        let recorded = Timestamp::from_unix_seconds(pass.summary.at / 1000);
        Self { id: pass.id, nodes, stage, updated: entry.map_or(recorded, |it| it.updated) }
    }

    pub fn node_names(&self) -> Vec<String> {
        self.nodes.iter().map(|node| node.name().into()).collect()
    }

    /// When the autoscaler has had long enough to remove its nodes, if it has emptied them.
    pub fn overdue_at(&self, uncordon_after: Duration) -> Option<Timestamp> {
        (self.stage == Stage::Emptied).then(|| self.updated.after(uncordon_after))
    }

    pub fn is_overdue(&self, snapshot: &Snapshot, uncordon_after: Duration) -> bool {
        self.overdue_at(uncordon_after).is_some_and(|at| at <= snapshot.time())
    }
}

/// The errors that say nothing of the work itself, so that the same run may simply carry on.
pub const INTERRUPTIONS: [&str; 4] =
    [codes::CANCELLED, codes::TURN_LOST, codes::UNREACHABLE, codes::UNAUTHORIZED];

/// The log has an error as its code, a colon and its message.
fn code_of(entry: &LogEntry) -> &str {
    entry.error.as_deref().and_then(|error| error.split(':').next()).unwrap_or_default()
}

/// When a pass last moved a pod.
pub(crate) fn last_move(snapshot: &Snapshot) -> Option<Timestamp> {
    let entries = Log::of(snapshot).entries().into_iter();
    entries.filter(|it| it.id.starts_with(REBALANCE) && it.moved > 0).map(|it| it.updated).max()
}

/// Why no pass may begin until somebody has looked, if that is so.
pub(crate) fn brake(snapshot: &Snapshot) -> Option<Error> {
    let log = Log::of(snapshot);
    let has_braked = |entry: &&LogEntry| match code_of(entry) {
        codes::REPLACEMENT_UNHEALTHY | codes::UNCORDONED_MEANWHILE => true,
        codes::NO_CAPACITY => entry.phase.as_deref() != Some("reserve"),
        _ => false,
    };
    let passes = log.open().filter(|it| it.entry.id.starts_with(REBALANCE));
    let mut latest = passes.filter_map(|it| Some(&log.latest_of(&it.entry.id)?.entry));
    let (id, cause) = match latest.find(has_braked) {
        Some(entry) => (entry.id.as_str(), entry.error.as_deref().unwrap_or_default()),
        None => {
            let unknown =
                Earlier::all(snapshot).into_iter().find(|it| it.stage == Stage::Unknown)?;
            (unknown.id, "the operation log does not tell how it ended")
        }
    };
    let message = format!("rebalancing is stopped since the pass {id}: {cause}");
    Some(Error::new(ErrorKind::Blocked, codes::REBALANCE_STOPPED, message).with_help(format!(
        "look into it, and then run `poolwright undo {id}`, or `poolwright rebalance` to carry that pass on"
    )))
}

pub(super) fn stranded(id: &str) -> Error {
    let message = format!("the pass {id} is unfinished, and no spot pool is left to take its pods");
    Error::new(ErrorKind::Incomplete, codes::NOT_RESERVED, message)
        .with_help(format!("run `poolwright undo {id}` to uncordon its nodes"))
}
