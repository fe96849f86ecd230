//! What a batch does to the bill.

use std::collections::BTreeSet;

use super::work::RunWork;
use crate::{
    Snapshot,
    cost::{self, CostChange, NodeChange, Rates},
    node_template::NodeTemplate,
    placement::{Forecast, Move, MoveOutcome},
    snapshot::{Kind, Node},
};

fn blocked(moves: &[Move]) -> impl Iterator<Item = &Move> {
    moves.iter().filter(|step| step.outcome == MoveOutcome::Blocked)
}

/// The cost before, and once the emptied nodes other than `kept_nodes` are gone.
pub(super) fn cost_change(
    snapshot: &Snapshot,
    rates: &Rates,
    work: &RunWork,
    source_nodes: &[&Node],
    kept_nodes: Vec<&str>,
    forecast: &Forecast,
    has_unschedulable: bool,
) -> CostChange {
    let mut kept: BTreeSet<&str> = kept_nodes.into_iter().collect();
    if work.policy.skip_blocked {
        kept.extend(blocked(&forecast.moves).map(|step| step.from.as_str()));
    }
    let removed: Vec<_> =
        source_nodes.iter().copied().filter(|node| !kept.contains(node.name())).collect();
    // A pool that nothing describes does not tell what its new nodes will cost.
    let is_undescribed = |pool: &String| {
        !snapshot.has_nodes_in(pool) && forecast.added.iter().all(|it| it.pool != *pool)
    };
    let has_unplaced = forecast.moves.iter().any(|step| step.outcome == MoveOutcome::Unknown);
    // An unschedulable pod needs some other node, whose cost is unknown.
    let needs_other_nodes = !work.policy.skip_blocked && has_unschedulable;
    let change = NodeChange {
        removed: &removed,
        added: forecast.added.iter().map(|it| (&it.node, it.pool.as_str(), 1)).collect(),
        is_complete: snapshot.has(Kind::Pod)
            && !needs_other_nodes
            && !(has_unplaced && work.targets.iter().any(is_undescribed)),
        is_estimate: forecast.added.iter().any(NodeTemplate::is_estimate),
    };
    cost::change(snapshot, rates, &change)
}
