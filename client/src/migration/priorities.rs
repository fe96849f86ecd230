//! Editing the priority ConfigMap.

use std::time::SystemTime;

use poolwright_core::{
    Result, Snapshot,
    migration::Cordon,
    priorities::{EditRequest, PRIORITIES_NAME},
    snapshot::Kind,
    steps::{Operation, PriorityEditWork, RuleEdit, Write},
};

use crate::{
    Cluster, Control, Scope, Step,
    api::{CONFLICT_RETRIES, Path, pause_after},
    operation_log::LiveEntry,
};

impl Cluster {
    /// Adds rules to the priority ConfigMap, creating it if there is none.
    pub async fn add_priorities(&self, request: &EditRequest, control: &Control) -> Result<Cordon> {
        self.edit_priorities(request, PriorityEditWork::add, control).await
    }

    /// Removes rules from the priority ConfigMap.
    pub async fn remove_priorities(
        &self,
        request: &EditRequest,
        control: &Control,
    ) -> Result<Cordon> {
        self.edit_priorities(request, PriorityEditWork::remove, control).await
    }

    async fn edit_priorities(
        &self,
        request: &EditRequest,
        plan: fn(&Snapshot, &EditRequest, SystemTime) -> Result<PriorityEditWork>,
        control: &Control,
    ) -> Result<Cordon> {
        let snapshot =
            control.run(self.with_log(self.read(Scope::Priorities, &[Kind::ConfigMap]))).await?;
        let work = plan(&snapshot, request, SystemTime::now())?;
        if let Some(write) = work.operation.prioritize(&snapshot, &work.change)
            && !request.dry_run
        {
            control.run(self.api.require(&[priorities_need(&snapshot, &write)])).await?;
            let namespace = snapshot.autoscaler_namespace();
            let edit =
                self.apply_rule_edit(namespace, write, &work.rules, &work.operation, control);
            self.logged(&LiveEntry::new(work.operation.log_entry()), control.run(edit)).await?;
        }
        Ok(work.into_answer(request.dry_run))
    }

    /// Sends `write`, which is what `rules` came to on the snapshot.
    pub(super) async fn apply_rule_edit(
        &self,
        namespace: &str,
        write: Write,
        rules: &RuleEdit,
        operation: &Operation,
        control: &Control,
    ) -> Result<()> {
        let plan_again = |fresh: &Snapshot| Ok(operation.prioritize(fresh, &rules.plan(fresh)?));
        self.write_priorities(namespace, write, plan_again).await?;
        let object = format!("ConfigMap {namespace}/{PRIORITIES_NAME}");
        control.report(Step::Prioritized, object, "edited the priorities".into(), (1, 1));
        Ok(())
    }

    /// After a conflict the whole edit is planned again, as the groups may have changed too.
    pub(crate) async fn write_priorities(
        &self,
        namespace: &str,
        mut write: Write,
        decide: impl Fn(&Snapshot) -> Result<Option<Write>>,
    ) -> Result<()> {
        let path = priorities_path(namespace);
        let mut conflicts = 0;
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

fn priorities_path(namespace: &str) -> Path {
    Path::of(Kind::ConfigMap).within(namespace).named(PRIORITIES_NAME)
}

pub(crate) fn priorities_need(snapshot: &Snapshot, write: &Write) -> (&'static str, Path) {
    crate::api::need(priorities_path(snapshot.autoscaler_namespace()), write)
}
