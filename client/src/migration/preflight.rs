//! What a migration or a rollback reads and checks before its first write.

use poolwright_core::{
    Result, Snapshot,
    migration::{Approval, Migration},
    snapshot::Kind,
    steps::{MigrationWork, PlaceholderRights, Run},
};

use super::{cordon::cordon_needs, watches::WATCHED_KINDS};
use crate::{
    Cluster, Scope,
    api::Path,
    temporary::{deployment_path, priority_classes},
};

/// Without these, a plan would be wrong rather than merely incomplete.
const REQUIRED: &[Kind] = &[Kind::Node, Kind::Pod, Kind::ConfigMap, Kind::PodDisruptionBudget];

impl Cluster {
    pub(super) async fn read_for_migration(&self) -> Result<Snapshot> {
        self.with_log(self.read(Scope::Everything, REQUIRED)).await
    }

    /// A drain does not edit the priorities, so it can do without them.
    pub(super) async fn read_for_drain(&self) -> Result<Snapshot> {
        let required = [Kind::Node, Kind::Pod, Kind::PodDisruptionBudget];
        self.with_log(self.read(Scope::Everything, &required)).await
    }

    /// Fails if a permission is missing that any batch of a drain would need.
    pub(super) async fn require_drain_rights(
        &self,
        plan: &Migration,
        is_rolling: bool,
    ) -> Result<()> {
        let mut needs = drain_needs(plan, false);
        if is_rolling || !plan.is_idle() {
            needs.push(("patch", Path::of(Kind::Node)));
        }
        self.api.require(&needs).await
    }

    /// Fails if the plan has errors or a permission is missing. Placeholders need none, as a run
    /// can do without them.
    pub(super) async fn prepare_run(
        &self,
        snapshot: &Snapshot,
        work: &MigrationWork<'_>,
        approved: Option<&Approval>,
    ) -> Result<Run> {
        work.answer.require_clear()?;
        self.api
            .require(
                &[
                    drain_needs(&work.answer, work.may_delete_pods()),
                    cordon_needs(snapshot, &work.cordon),
                ]
                .concat(),
            )
            .await?;
        let namespace = self.api.default_namespace().to_owned();
        let mut rights = PlaceholderRights { namespace, pods: false, priority_class: false };
        if work.answer.placeholders > 0 {
            rights.pods = self
                .api
                .may_create_and_delete(&Path::of(Kind::Pod).within(&rights.namespace))
                .await?;
            rights.priority_class = self.api.may_create_and_delete(&priority_classes()).await?;
        }
        let mut run = Run::new(snapshot, work, &rights);
        if let Some(approved) = approved {
            run.limit_consent(approved);
        }
        Ok(run)
    }
}

fn drain_needs(plan: &Migration, may_delete_pods: bool) -> Vec<(&'static str, Path)> {
    let mut needs = Vec::from(WATCHED_KINDS.map(|kind| ("watch", Path::of(kind))));
    let moves = plan.moves.iter().filter(|step| !plan.stayed.contains(&step.pod));
    let mut namespaces: Vec<_> =
        moves.filter_map(|step| Some(step.pod.split_once('/')?.0)).collect();
    namespaces.dedup();
    for namespace in namespaces {
        needs.push(("create", Path::of(Kind::Pod).within(namespace).sub("eviction")));
        if may_delete_pods {
            needs.push(("delete", Path::of(Kind::Pod).within(namespace)));
        }
    }
    for name in &plan.uncapped {
        needs.extend(["get", "patch"].map(|verb| (verb, Path::of(Kind::NodePool).named(name))));
    }
    for (namespace, name) in plan.surges.iter().filter_map(|surge| surge.split_once('/')) {
        let deployment = deployment_path(namespace, name);
        let pods = Path::of(Kind::Pod).within(namespace);
        needs.extend([("get", deployment.clone()), ("patch", deployment), ("patch", pods)]);
    }
    needs
}
