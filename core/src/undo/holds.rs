//! What a run holds on a node while it lasts: the scalers' pause, and the taint that keeps pods out.

use serde_json::{Value, json};

use super::{
    operation::{Holds, Operation, with_taints},
    record::{CordonUndo, Record, Records},
};
use crate::{
    apimachinery::write::Write,
    nodes::taints::{Taint, TaintEffect},
    snapshot::{Node, protection::DO_NOT_DISRUPT},
};

/// Keeps on-demand pods off a spot node during a run. Its value is the operation's id.
pub(crate) const KEEP_OUT: &str = "poolwright/keep-out";
/// Neither scaler spares a cordoned node, and GitOps does not revert a node's annotations.
pub(crate) const PAUSES: [&str; 2] =
    ["cluster-autoscaler.kubernetes.io/scale-down-disabled", DO_NOT_DISRUPT];

impl Operation {
    /// What this operation holds on a node already.
    pub(crate) fn holds_on(&self, node: &Node) -> Holds {
        let records = Records::of(&node.metadata);
        let record = records.get(self.id());
        Holds {
            cordon: node.is_unschedulable()
                && record.and_then(|it| it.cordon).is_some_and(|cordon| cordon.set),
            pause: record.is_some_and(|it| !it.paused.is_empty()),
            keep_out: record.is_some_and(|it| it.keeps_out),
        }
    }

    /// The one write that sets and lifts all these holds, unless the node needs none.
    pub(super) fn hold(&self, node: &Node, holds: Holds) -> Option<Write> {
        let mut records = Records::of(&node.metadata);
        let before = self.record_on(&records);
        let mut record = before.clone();
        let mut change = json!({});
        if holds.cordon && self.cordon(node, true).is_some() {
            change["spec"]["unschedulable"] = true.into();
            record.cordon = Some(CordonUndo { was: node.is_unschedulable(), set: true });
        }
        if holds.pause {
            pause(node, &mut record, &mut records);
        } else {
            resume(node, &mut record, &mut records);
        }
        if holds.keep_out != record.keeps_out {
            keep_out(node, self.id(), holds.keep_out, &mut change);
            record.keeps_out = holds.keep_out;
        }
        if record == before && change == json!({}) {
            return None;
        }
        // A rollback is found again by its records, even by those that change nothing.
        if record == record.blank() && self.rolls_back().is_none() {
            records.remove(self.id());
        } else {
            records.put(self.id(), &record);
        }
        Some(Write::Patch(records.with(change)))
    }
}

/// Adds to `change` and `records` what lifts a record's holds, and says whether it had any.
pub(super) fn lift(
    node: &Node,
    id: &str,
    record: &Record,
    records: &mut Records<'_>,
    change: &mut Value,
) -> bool {
    resume(node, &mut record.clone(), records);
    if record.keeps_out {
        keep_out(node, id, false, change);
    }
    record.keeps_out || !record.paused.is_empty()
}

/// The node as it would be without the holds of any of our operations.
pub(crate) fn without_holds(node: &Node) -> Option<Node> {
    let records = Records::of(&node.metadata);
    let is_ours = |key: &str| records.all.iter().any(|(_, it)| it.paused.contains_key(key));
    if !PAUSES.into_iter().any(is_ours) && node.spec.taints.iter().all(|it| it.key != KEEP_OUT) {
        return None;
    }
    let mut bare = node.clone();
    bare.metadata.annotations =
        node.metadata.annotations.iter().filter(|(key, _)| !is_ours(key)).collect();
    bare.spec.taints = node.spec.taints.iter().filter(|it| it.key != KEEP_OUT).cloned().collect();
    Some(bare)
}

fn pause(node: &Node, record: &mut Record, records: &mut Records<'_>) {
    for key in PAUSES {
        let was = node.metadata.annotations.get(key);
        if was != Some("true") {
            record.paused.insert(key.into(), was.map(String::from));
            records.annotate(key, Some("true"));
        }
    }
}

fn resume(node: &Node, record: &mut Record, records: &mut Records<'_>) {
    for (key, was) in std::mem::take(&mut record.paused) {
        if node.metadata.annotations.get(&key) == Some("true") {
            records.annotate(&key, was.as_deref());
        }
    }
}

fn keep_out(node: &Node, id: &str, is_on: bool, change: &mut Value) {
    // The server accepts only taints that can be read.
    let Ok(mut taints) = Taint::all_of(node) else { return };
    // A node has one taint for each key and effect, so ours replaces that of a run that has died.
    taints.retain(|taint| taint.key != KEEP_OUT || !is_on && taint.value != id);
    taints.extend(is_on.then(|| Taint {
        key: KEEP_OUT.into(),
        value: id.into(),
        effect: TaintEffect::NoSchedule,
        time_added: None,
    }));
    change["spec"]["taints"] = with_taints(&taints)["spec"]["taints"].take();
}
