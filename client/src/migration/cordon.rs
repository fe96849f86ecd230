//! Editing the priorities, and then cordoning.

use std::time::SystemTime;

use poolwright_core::{
    Result, Snapshot,
    migration::{Cordon, CordonRequest, UncordonRequest},
    priorities::{EditRequest, PRIORITIES_NAME},
    snapshot::{Kind, Node, Object},
    steps::{CordonWork, Operation, RuleEdit, Write},
};

use crate::{
    Cluster, Control, Scope, Step,
    api::{CONFLICT_RETRIES, Edited, Path, pause_after},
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

    /// Adds rules to the priority ConfigMap, creating it if there is none.
    pub async fn add_priorities(&self, request: &EditRequest, control: &Control) -> Result<Cordon> {
        self.carry_out(Scope::Priorities, &[Kind::ConfigMap], control, |snapshot| {
            RuleEdit::by_hand(snapshot, request, true, SystemTime::now())
        })
        .await
    }

    /// Removes rules from the priority ConfigMap.
    pub async fn remove_priorities(
        &self,
        request: &EditRequest,
        control: &Control,
    ) -> Result<Cordon> {
        self.carry_out(Scope::Priorities, &[Kind::ConfigMap], control, |snapshot| {
            RuleEdit::by_hand(snapshot, request, false, SystemTime::now())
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
        let CordonWork { answer, operation, rules, nodes, set } = work;
        let edit =
            answer.priorities.as_ref().and_then(|change| operation.prioritize(snapshot, change));
        needs.extend(edit.iter().map(|write| priorities_need(snapshot, write)));
        if !nodes.is_empty() {
            needs.extend(["get", "patch"].map(|verb| (verb, Path::of(Kind::Node))));
        }
        self.api.require(&needs).await?;

        if let Some((write, rules)) = edit.zip(rules.as_ref()) {
            let decide = |fresh: &Snapshot| Ok(operation.prioritize(fresh, &rules.plan(fresh)?));
            self.write_priorities(snapshot, write, decide).await?;
            let object = format!("ConfigMap {}/{PRIORITIES_NAME}", snapshot.autoscaler_namespace());
            control.report(Step::Prioritized, object, "edited the priorities".into(), (1, 1));
        }
        let (step, verb) =
            if *set { (Step::Cordoned, "cordon") } else { (Step::Uncordoned, "uncordon") };
        let mut jobs = Vec::new();
        for node in nodes {
            jobs.push((
                format!("Node {}", node.metadata().name()),
                self.cordon_node(node, operation, *set),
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
        set: bool,
    ) -> Result<Edited> {
        let path = Path::object(Kind::Node, node.metadata());
        self.api
            .edit(&path, Some(node), CONFLICT_RETRIES, |node| Ok(operation.cordon(node, set)))
            .await
    }

    /// After a conflict the whole edit is planned again, as the groups may have changed too.
    pub(crate) async fn write_priorities(
        &self,
        snapshot: &Snapshot,
        mut write: Write,
        decide: impl Fn(&Snapshot) -> Result<Option<Write>>,
    ) -> Result<()> {
        let (path, mut conflicts) = (priorities_path(snapshot), 0);
        loop {
            let Err(failure) = self.api.write(&path, &write).await else { return Ok(()) };
            let was_deleted = failure.is_not_found() && !matches!(write, Write::Create(_));
            if !(failure.is_conflict() || was_deleted) || conflicts == CONFLICT_RETRIES {
                return Err(failure.into());
            }
            conflicts += 1;
            pause_after(conflicts).await;
            match decide(&self.snapshot(Scope::Priorities).await?)? {
                Some(next) => write = next,
                None => return Ok(()),
            }
        }
    }
}

fn priorities_path(snapshot: &Snapshot) -> Path {
    Path::of(Kind::ConfigMap).within(snapshot.autoscaler_namespace()).named(PRIORITIES_NAME)
}

pub(crate) fn priorities_need(snapshot: &Snapshot, write: &Write) -> (&'static str, Path) {
    crate::api::need(priorities_path(snapshot), write)
}
