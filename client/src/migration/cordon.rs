//! Editing the priorities, and then cordoning.

use std::time::SystemTime;

use poolwright_core::{
    Result, Snapshot,
    migration::{Cordon, CordonRequest, UncordonRequest},
    snapshot::{Kind, Node, Object},
    steps::{CordonWork, Holds, NodeEdit, Operation, Write},
};
use serde_json::json;

use super::priorities::priorities_need;
use crate::{
    Cluster, Control, Scope, Step,
    api::{CONFLICT_RETRIES, Edited, Path},
    operation_log::LiveEntry,
};

const CORDON: Holds = Holds { cordon: true, pause: false, keep_out: false };

impl Cluster {
    /// Lifts some pools in the priority ConfigMap, and then cordons every node of others.
    pub async fn cordon(&self, request: &CordonRequest, control: &Control) -> Result<Cordon> {
        // Without pools to lift, the priorities are read only to warn if a cordoned pool still wins.
        let required: &[_] = if request.prioritize.is_empty() {
            &[Kind::Node]
        } else {
            &[Kind::Node, Kind::ConfigMap]
        };
        self.carry_out(Scope::Priorities, required, control, |snapshot| {
            CordonWork::cordon(snapshot, request, SystemTime::now())
        })
        .await
    }

    /// Uncordons every node of some pools, whoever cordoned it. To lift only one operation's
    /// cordons, [`undo`](Self::undo) it.
    pub async fn uncordon(&self, request: &UncordonRequest, control: &Control) -> Result<Cordon> {
        self.carry_out(Scope::Nodes, &[Kind::Node], control, |snapshot| {
            CordonWork::uncordon(snapshot, request, SystemTime::now())
        })
        .await
    }

    async fn carry_out(
        &self,
        scope: Scope,
        required: &[Kind],
        control: &Control,
        plan: impl FnOnce(&Snapshot) -> Result<CordonWork<'_>>,
    ) -> Result<Cordon> {
        let snapshot = control.run(self.with_log(self.read(scope, required))).await?;
        let work = plan(&snapshot)?;
        if !work.answer.dry_run && (!work.is_idle() || work.operation.is_unfinished()) {
            control.run(self.api.require(&cordon_needs(&snapshot, &work))).await?;
            let write = control.run(self.write_cordon(&snapshot, &work, control));
            self.logged(&LiveEntry::new(work.operation.log_entry()), write).await?;
        }
        Ok(work.answer)
    }

    async fn write_cordon(
        &self,
        snapshot: &Snapshot,
        work: &CordonWork<'_>,
        control: &Control,
    ) -> Result<()> {
        if let Some((write, rules)) = work.priorities_write(snapshot) {
            self.apply_rule_edit(
                snapshot.autoscaler_namespace(),
                write,
                rules,
                &work.operation,
                control,
            )
            .await?;
        }
        let (step, verb) = if work.unschedulable {
            (Step::Cordoned, "cordon")
        } else {
            (Step::Uncordoned, "uncordon")
        };
        let mut jobs = Vec::new();
        for &node in &work.nodes {
            let edit = async move {
                match work.unschedulable {
                    true => self.edit_node(node, &work.operation, NodeEdit::Hold(CORDON)).await,
                    false => self.write_node(node, |node| work.operation.cordon(node, false)).await,
                }
            };
            jobs.push((format!("Node {}", node.name()), edit));
        }
        self.each(verb, jobs, |object, _, count| {
            control.report(step, object.clone(), format!("{verb}ed {object}"), count);
        })
        .await
    }

    pub(super) async fn edit_node(
        &self,
        node: &Node,
        operation: &Operation,
        edit: NodeEdit,
    ) -> Result<Edited> {
        let edited = self.write_node(node, |node| operation.edit_node(node, edit)).await?;
        let is_cordon = matches!(edit, NodeEdit::Hold(holds) if holds.cordon);
        if is_cordon && edited == Edited::Written && !node.is_unschedulable() {
            let object = json!({ "apiVersion": "v1", "kind": "Node", "name": node.name(), "uid": node.metadata().uid() });
            self.events.leave(&self.api, object, "Cordoned", operation.id()).await;
        }
        Ok(edited)
    }

    async fn write_node(
        &self,
        node: &Node,
        write: impl Fn(&Node) -> Option<Write>,
    ) -> Result<Edited> {
        let path = Path::object(Kind::Node, node.metadata());
        // A copy that seems to need no write may be out of date, and no conflict would tell.
        let known = Some(node).filter(|node| write(node).is_some());
        self.api.edit(&path, known, CONFLICT_RETRIES, |node| Ok(write(node))).await
    }
}

/// The permissions that the writes of a cordon take.
fn cordon_needs(snapshot: &Snapshot, work: &CordonWork<'_>) -> Vec<(&'static str, Path)> {
    let mut needs = Vec::from_iter(
        work.priorities_write(snapshot).map(|(write, _)| priorities_need(snapshot, &write)),
    );
    if !work.nodes.is_empty() {
        needs.extend(["get", "patch"].map(|verb| (verb, Path::of(Kind::Node))));
    }
    needs
}
