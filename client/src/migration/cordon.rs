//! Editing the priorities, and then cordoning.

use std::time::SystemTime;

use poolwright_core::{
    Result, Snapshot,
    migration::{Cordon, CordonRequest, UncordonRequest},
    snapshot::{Kind, Node, Object},
    steps::{CordonWork, NodeEdit, Operation, Write},
};

use super::priorities::priorities_need;
use crate::{
    Cluster, Control, Scope, Step,
    api::{CONFLICT_RETRIES, Edited, Path},
};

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
        let snapshot = control.run(self.read(scope, required)).await?;
        let work = plan(&snapshot)?;
        if !work.answer.dry_run {
            control.run(self.apply(&snapshot, &work, control)).await?;
        }
        Ok(work.answer)
    }

    async fn apply(
        &self,
        snapshot: &Snapshot,
        work: &CordonWork<'_>,
        control: &Control,
    ) -> Result<()> {
        self.api.require(&cordon_needs(snapshot, work)).await?;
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
            let write = |node: &Node| work.operation.cordon(node, work.unschedulable);
            jobs.push((format!("Node {}", node.name()), self.write_node(node, write)));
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
        self.write_node(node, |node| operation.edit_node(node, edit)).await
    }

    async fn write_node(
        &self,
        node: &Node,
        write: impl Fn(&Node) -> Option<Write>,
    ) -> Result<Edited> {
        let path = Path::object(Kind::Node, node.metadata());
        self.api.edit(&path, Some(node), CONFLICT_RETRIES, |node| Ok(write(node))).await
    }
}

/// The permissions that the writes of a cordon take.
pub(super) fn cordon_needs(
    snapshot: &Snapshot,
    work: &CordonWork<'_>,
) -> Vec<(&'static str, Path)> {
    let mut needs = Vec::from_iter(
        work.priorities_write(snapshot).map(|(write, _)| priorities_need(snapshot, &write)),
    );
    if !work.nodes.is_empty() {
        needs.extend(["get", "patch"].map(|verb| (verb, Path::of(Kind::Node))));
    }
    needs
}
