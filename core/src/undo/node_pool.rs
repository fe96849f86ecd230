//! The cap that keeps a NodePool from growing: `limits.cpu: "0"`, which makes no node drift.

use serde_json::{Value, json};

use super::record::{LimitUndo, Record, Records};
use crate::{Quantity, apimachinery::resources::CPU, snapshot::NodePool};

/// A change that a migration makes to a NodePool.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum NodePoolEdit {
    /// Keep it from growing.
    Cap,
    /// Lift a cap that our own operations hold. Undoing this sets it again.
    Uncap,
}

const CAPPED: Option<Quantity> = Some(Quantity::from_count(0));

pub(crate) fn is_capped(pool: &NodePool) -> bool {
    pool.spec.limits.get(CPU) == CAPPED
}

/// The CPU limit that a pool had, or its lack of one, if it is capped only because of our own operations.
pub(crate) fn limit_before_our_cap(pool: &NodePool) -> Option<Option<Quantity>> {
    let records = Records::of(&pool.metadata);
    let limits = records.all.iter().rev().filter_map(|(_, record)| record.limit);
    let first_cap =
        limits.take_while(|limit| limit.set == CAPPED).find(|limit| limit.was != CAPPED)?;
    is_capped(pool).then_some(first_cap.was)
}

/// What the operation with this id is to record, unless the pool needs no write.
pub(super) fn change(id: &str, pool: &NodePool, edit: NodePoolEdit) -> Option<LimitUndo> {
    let was = pool.spec.limits.get(CPU);
    let set = match edit {
        NodePoolEdit::Uncap => limit_before_our_cap(pool)?,
        // Undoing the operation that capped the pool must not lift the cap under this one.
        NodePoolEdit::Cap if was == CAPPED => {
            let is_recorded = Records::of(&pool.metadata).get(id).is_some();
            limit_before_our_cap(pool).filter(|_| !is_recorded).and(Some(CAPPED))?
        }
        NodePoolEdit::Cap => CAPPED,
    };
    Some(LimitUndo { was, set })
}

pub(super) fn with_limit(cpu: Option<Quantity>) -> Value {
    json!({ "spec": { "limits": { CPU: cpu } } })
}

/// The patch that takes an operation's change back, and what it does.
pub(super) fn revert(id: &str, pool: &NodePool) -> Option<(Value, &'static str)> {
    let mut records = Records::of(&pool.metadata);
    let record = records.get(id)?.clone();
    records.remove(id);
    let ours = record.limit?;

    let is_next = |later: &Record| later.at > record.at && later.limit.is_some();
    if let Some((later_id, mut later)) =
        records.all.iter().find(|(_, later)| is_next(later)).cloned()
    {
        // Undoing that one now leads back to the state before both.
        if let Some(theirs) = later.limit.as_mut().filter(|theirs| theirs.was == ours.set) {
            theirs.was = ours.was;
            records.put(later_id, &later);
        }
        return Some((records.with(json!({})), "left as it is, for a later operation"));
    }
    if pool.spec.limits.get(CPU) != ours.set {
        return Some((
            records.with(json!({})),
            "left as it is: its CPU limit has been changed since",
        ));
    }
    let mut patch = with_limit(ours.was);
    if ours.was.is_none() && pool.spec.limits.iter().count() == 1 {
        patch["spec"]["limits"] = Value::Null;
    }
    Some((records.with(patch), "CPU limit restored"))
}
