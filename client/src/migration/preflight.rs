//! What a migration or a rollback reads and checks before its first write.

use poolwright_core::{
    Result, Snapshot,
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
        self.read(Scope::Everything, REQUIRED).await
    }

    /// Fails if the plan has errors or a permission is missing. Placeholders need none, as a run
    /// can do without them.
    pub(super) async fn prepare_run(
        &self,
        snapshot: &Snapshot,
        work: &MigrationWork<'_>,
    ) -> Result<Run> {
        work.answer.require_clear()?;
        self.api
            .require(&[drain_needs(work), cordon_needs(snapshot, &work.cordon)].concat())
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
        Ok(Run::new(snapshot, work, &rights))
    }
}

fn drain_needs(work: &MigrationWork<'_>) -> Vec<(&'static str, Path)> {
    let mut needs = Vec::from(WATCHED_KINDS.map(|kind| ("watch", Path::of(kind))));
    let moves = work.answer.moves.iter().filter(|step| !work.answer.stayed.contains(&step.pod));
    let mut namespaces: Vec<_> =
        moves.filter_map(|step| Some(step.pod.split_once('/')?.0)).collect();
    namespaces.dedup();
    for namespace in namespaces {
        needs.push(("create", Path::of(Kind::Pod).within(namespace).sub("eviction")));
        if work.may_delete_pods() {
            needs.push(("delete", Path::of(Kind::Pod).within(namespace)));
        }
    }
    for surge in &work.surges {
        let deployment = deployment_path(&surge.namespace, &surge.name);
        let pods = Path::of(Kind::Pod).within(&surge.namespace);
        needs.extend([("get", deployment.clone()), ("patch", deployment), ("patch", pods)]);
    }
    needs
}
