//! Keeps the checkpoint ahead of the moves: none is sent until its workload has been saved.

use super::journal::Journal;
use crate::{
    Finding, codes,
    migration::{
        action::{Action, ApiFailure},
        checkpoint::Checkpoint,
        work::RunWork,
    },
};

#[derive(Debug, PartialEq)]
enum Storage {
    /// The run does without.
    None,
    Idle,
    Saving,
    /// A save has failed. A checkpoint that lacks a workload would mislead, so it is deleted.
    Broken,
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
    held: [Vec<Action>; 2],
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

    /// The save that is due, and those of `moves` and of the earlier ones that need wait no longer.
    pub fn admit(&mut self, moves: Vec<Action>, journal: &mut Journal) -> Vec<Action> {
        for standing in journal.noted.drain(..) {
            let name = standing.workload.clone();
            if !(self.keeps_first && self.checkpoint.workloads.contains_key(&name)) {
                self.checkpoint.workloads.insert(name.clone(), standing);
                self.unsaved.get_or_insert_default().push(name);
            }
        }
        let [waiting, saved] = &mut self.held;
        waiting.extend(moves);
        let mut actions = Vec::new();
        match &self.storage {
            Storage::Saving => return actions,
            Storage::Broken => {
                actions.push(Action::DeleteCheckpoint(self.id.clone()));
                self.storage = Storage::None;
            }
            Storage::Idle | Storage::None => {}
        }
        actions.append(saved);
        match self.unsaved.take().filter(|_| self.storage == Storage::Idle) {
            Some(names) => {
                actions.push(Action::SaveCheckpoint(self.checkpoint.data(&names)));
                self.storage = Storage::Saving;
                saved.append(waiting);
            }
            None => actions.append(waiting),
        }
        actions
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
