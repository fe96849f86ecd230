//! The plan for all of an operation's batches.

use super::{batch::Batch, later_batches, plan::Migration, planner::Planner, work::RunWork};
use crate::{Result, Snapshot};

/// The plan for all of an operation's batches.
#[derive(Debug)]
pub struct Preview {
    /// The plan. Each batch is planned as if the nodes before it had come back.
    pub answer: Migration,
    pub(super) first: Batch,
}

impl RunWork {
    /// Plans every batch.
    pub fn preview(&self, snapshot: &Snapshot) -> Result<Preview> {
        let mut batches = self.batches();
        let planner = Planner::new(snapshot, self, &self.nodes)?;
        let first = planner.batch(batches.next().unwrap_or_default());
        let mut answer = self.opening.clone();
        answer.add(first.answer.clone());
        if let Some(later) = later_batches::plan(&planner, batches) {
            answer.add(later);
            // That depends on whether the emptied nodes come back.
            answer.cost.forget_difference();
        }
        // When a rollback is done, nothing of it is left.
        answer.undoable &= self.operation.rolls_back().is_none();
        answer.findings.sort_by_key(|finding| finding.severity);
        answer.summary = answer.summarize(snapshot, self);
        Ok(Preview { answer, first })
    }
}
