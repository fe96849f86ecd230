//! Keeps the checkpoint ahead of the moves: none is sent until its workload has been saved.

use std::time::Duration;

use super::journal::Journal;
use crate::{
    Finding, Result, codes,
    migration::{
        action::{Action, ApiFailure},
        checkpoint::Checkpoint,
        work::RunWork,
    },
};

/// A move, and when it was decided.
type Decided = (Action, Duration);

#[derive(Debug, PartialEq)]
enum Storage {
    /// The run does without.
    None,
    Idle,
    Saving,
    /// A save has failed. A checkpoint that lacks a workload would mislead, so it is deleted.
    Broken,
    Deleting,
}

#[derive(Debug)]
pub(super) struct Checkpointer {
    id: String,
    checkpoint: Checkpoint,
    storage: Storage,
    /// Whether a workload's entry stands for good. A rollback needs the first, and a drain the latest.
    keeps_first: bool,
    /// The workloads for the next save, if there is anything to save.
    unsaved: Option<Vec<String>>,
    /// The moves that wait for the next save, and those that wait for the one under way.
    held: [Vec<Decided>; 2],
}

impl Checkpointer {
    pub fn new(work: &RunWork, has_moves: bool) -> Self {
        let (id, earlier) = (work.operation.id(), work.operation.earlier.as_ref());
        let storage = match (earlier, &work.checkpoint) {
            (Some((earlier, _)), Some(_)) if earlier == id => Storage::Idle,
            // What the earlier run moved is unknown, and a checkpoint without it would mislead.
            (Some(_), None) if !work.operation.is_drain() => Storage::None,
            _ if has_moves => Storage::Saving,
            _ => Storage::None,
        };
        Self {
            id: id.into(),
            checkpoint: work.checkpoint.clone().unwrap_or_default(),
            storage,
            keeps_first: !work.operation.is_drain(),
            unsaved: None,
            held: Default::default(),
        }
    }

    /// The write that replaces whatever an earlier operation with this id has left.
    pub fn opening(&self) -> Option<Action> {
        let data = || self.checkpoint.data(self.checkpoint.workloads.keys());
        (self.storage == Storage::Saving).then(|| Action::ResetCheckpoint(data()))
    }

    pub fn may_exist(&self) -> bool {
        self.storage != Storage::None
    }

    pub fn set_soaked(&mut self, has_soaked: bool) {
        if std::mem::replace(&mut self.checkpoint.has_soaked, has_soaked) != has_soaked {
            self.unsaved.get_or_insert_default();
        }
    }

    /// How many moves are waiting.
    pub fn held(&self) -> usize {
        self.held.iter().map(Vec::len).sum()
    }

    /// The write that is due, and those of `moves` and of the earlier ones that need wait no longer.
    pub fn admit(
        &mut self,
        moves: impl Iterator<Item = Decided>,
        journal: &mut Journal,
    ) -> (Option<Action>, Vec<Decided>) {
        for standing in journal.noted.drain(..) {
            let name = standing.workload.clone();
            if !(self.keeps_first && self.checkpoint.workloads.contains_key(&name)) {
                self.checkpoint.workloads.insert(name.clone(), standing);
                self.unsaved.get_or_insert_default().push(name);
            }
        }
        let [waiting, saved] = &mut self.held;
        waiting.extend(moves);
        let mut free = match &self.storage {
            Storage::Saving | Storage::Deleting => return (None, Vec::new()),
            Storage::Broken => {
                self.storage = Storage::Deleting;
                return (Some(Action::DeleteCheckpoint(self.id.clone())), Vec::new());
            }
            Storage::Idle | Storage::None => std::mem::take(saved),
        };
        let Some(names) = self.unsaved.take().filter(|_| self.storage == Storage::Idle) else {
            free.append(waiting);
            return (None, free);
        };
        self.storage = Storage::Saving;
        saved.append(waiting);
        (Some(Action::SaveCheckpoint(self.checkpoint.data(&names))), free)
    }

    /// Takes in the reply to a broken checkpoint's deletion. If it is still there, no move may go.
    pub fn record_deletion(&mut self, failure: Option<ApiFailure>) -> Result<()> {
        failure.map_or(Ok(()), |failure| Err(failure.error))?;
        self.storage = Storage::None;
        Ok(())
    }

    pub fn record(&mut self, failure: Option<ApiFailure>, journal: &mut Journal) {
        let Some(ApiFailure { error, .. }) = failure else {
            self.storage = Storage::Idle;
            return;
        };
        self.storage = Storage::Broken;
        let message = format!(
            "no checkpoint is kept, so a rerun or a rollback has to go by the pods' ages: {}",
            error.message()
        );
        let help = "allow ConfigMaps in kube-system to be read, created, patched and deleted";
        journal.warn(Finding::warning(codes::NO_CHECKPOINT, message).with_help(help));
    }
}
