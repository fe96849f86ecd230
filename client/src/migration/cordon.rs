//! Editing the priorities, and then cordoning.

use std::time::SystemTime;

use poolwright_core::{
    Result, Snapshot,
    migration::{Cordon, CordonRequest, UncordonRequest},
    snapshot::{Kind, Node, Object},
    steps::{CordonWork, Operation},
};

use super::priorities::priorities_need;
use crate::{
    Cluster, Control, Scope, Step,
    api::{CONFLICT_RETRIES, Edited, Path},
};

impl Cluster {
    /// Lifts some pools in the priority ConfigMap, and then cordons every node of others.
    pub async fn cordon(&self, request: &CordonRequest, control: &Control) -> Result<Cordon> {
        let scope = if request.prioritize.is_empty() { Scope::Nodes } else { Scope::Priorities };
        self.carry_out(scope, &[Kind::Node, Kind::ConfigMap], control, |snapshot| {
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
            control.run(self.apply(&snapshot, &work, Vec::new(), control)).await?;
        }
        Ok(work.answer)
    }

    /// Checks the permissions for the work, and the `needs` of what follows it, and then does it.
    pub(super) async fn apply(
        &self,
        snapshot: &Snapshot,
        work: &CordonWork<'_>,
        mut needs: Vec<(&'static str, Path)>,
        control: &Control,
    ) -> Result<()> {
        let CordonWork { answer, operation, rules, nodes, unschedulable } = work;
        let edit =
            answer.priorities.as_ref().and_then(|change| operation.prioritize(snapshot, change));
        needs.extend(edit.iter().map(|write| priorities_need(snapshot, write)));
        if !nodes.is_empty() {
            needs.extend(["get", "patch"].map(|verb| (verb, Path::of(Kind::Node))));
        }
        self.api.require(&needs).await?;

        if let Some((write, rules)) = edit.zip(rules.as_ref()) {
            self.apply_rule_edit(snapshot, write, rules, operation, control).await?;
        }
        let (step, verb) = if *unschedulable {
            (Step::Cordoned, "cordon")
        } else {
            (Step::Uncordoned, "uncordon")
        };
        let mut jobs = Vec::new();
        for node in nodes {
            jobs.push((
                format!("Node {}", node.metadata().name()),
                self.cordon_node(node, operation, *unschedulable),
            ));
        }
        self.each(verb, jobs, |object, _, count| {
            control.report(step, object.clone(), format!("{verb}ed {object}"), count);
        })
        .await
    }

    pub(super) async fn cordon_node(
        &self,
        node: &Node,
        operation: &Operation,
        unschedulable: bool,
    ) -> Result<Edited> {
        let path = Path::object(Kind::Node, node.metadata());
        self.api
            .edit(&path, Some(node), CONFLICT_RETRIES, |node| {
                Ok(operation.cordon(node, unschedulable))
            })
            .await
    }
}
