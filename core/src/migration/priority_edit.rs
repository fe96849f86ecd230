//! Planning `priorities add` and `priorities remove` on a cluster, as operations that can be undone.

use std::time::SystemTime;

use super::{cordon::Cordon, rule_edit::RuleEdit};
use crate::{
    Result, Snapshot,
    priorities::{EditRequest, PriorityChange},
    undo::{
        intent::{Intent, RuleSelection},
        operation::Operation,
    },
};

/// A planned edit of the priority ConfigMap.
#[derive(Debug)]
pub struct PriorityEditWork {
    /// What the edit does.
    pub change: PriorityChange,
    /// Makes the write.
    pub operation: Operation,
    /// Plans the edit again, after a conflict.
    pub rules: RuleEdit,
}

impl PriorityEditWork {
    /// Plans to add rules.
    pub fn add(snapshot: &Snapshot, request: &EditRequest, now: SystemTime) -> Result<Self> {
        Self::new(snapshot, RuleEdit::add(request), &Intent::AddPriorities(selection(request)), now)
    }

    /// Plans to remove rules.
    pub fn remove(snapshot: &Snapshot, request: &EditRequest, now: SystemTime) -> Result<Self> {
        Self::new(
            snapshot,
            RuleEdit::remove(request),
            &Intent::RemovePriorities(selection(request)),
            now,
        )
    }

    fn new(snapshot: &Snapshot, rules: RuleEdit, intent: &Intent, now: SystemTime) -> Result<Self> {
        let change = rules.plan(snapshot)?;
        let mut operation =
            Operation::new(snapshot, intent, now).with_priorities(snapshot, &change);
        if change.is_needed() {
            operation = operation.with_new_work();
        }
        Ok(Self { change, operation, rules })
    }

    /// The answer, in the type that the released interface gives it.
    pub fn into_answer(self, dry_run: bool) -> Cordon {
        Cordon {
            id: self.operation.id().into(),
            undoable: self.change.is_needed() || self.operation.is_resumed(),
            dry_run,
            nodes: Vec::new(),
            findings: self.change.findings.clone(),
            priorities: Some(self.change),
        }
    }
}

fn selection(request: &EditRequest) -> RuleSelection {
    RuleSelection {
        pools: request.pools.clone(),
        patterns: request.patterns.clone(),
        priority: request.priority,
    }
}
