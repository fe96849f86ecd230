//! What a run reads and checks before its first write.

use std::{collections::BTreeSet, time::SystemTime};

use futures::future::try_join_all;
use poolwright_core::{
    Result, Snapshot,
    migration::{Approval, Migration},
    snapshot::Kind,
    steps::{Action, LOG_NAMESPACE, OwnPod, PlaceholderRights, RunSpec, RunWork, WATCHED_KINDS},
};

use super::priorities::priorities_need;
use crate::{
    Cluster, Scope,
    api::{Failure, Path, Query},
    temporary::{checkpoint_path, priority_classes},
};

const SERVICE_ACCOUNT_NAMESPACE: &str = "/var/run/secrets/kubernetes.io/serviceaccount/namespace";

impl Cluster {
    pub(super) async fn read_for(&self, spec: &RunSpec) -> Result<Snapshot> {
        self.with_log(self.read(Scope::Everything, spec.required_kinds())).await
    }

    /// The work that a spec comes to, for this caller.
    pub(super) async fn find_work(
        &self,
        snapshot: &Snapshot,
        spec: &RunSpec,
        approved: Option<&Approval>,
    ) -> Result<RunWork> {
        approved.map(|approved| approved.check_cluster(snapshot)).transpose()?;
        let mut spec = spec.clone();
        (spec.caller.own_pod, spec.caller.own_node) = (own_pod(), std::env::var("NODE_NAME").ok());
        let mut work = spec.work(snapshot, SystemTime::now())?;
        work.approved = approved.cloned();
        spec.caller.own_pod.into_iter().for_each(|pod| work.set_own_pod(snapshot, pod));
        for id in work.wanted_checkpoints() {
            match self.api.get(&checkpoint_path(&id)).await {
                Err(failure) if failure.is(403) => {}
                outcome => outcome?.iter().for_each(|stored| work.add_checkpoint(&id, stored)),
            }
        }
        if !spec.policy.no_surge && !self.api.may("patch", &Path::of(Kind::Pod)).await? {
            let namespaces = work.namespaces(snapshot).into_iter();
            let refused =
                try_join_all(namespaces.map(|it| self.evicts_without_patching(it))).await?;
            work.cannot_release = refused.into_iter().flatten().collect();
        }
        Ok(work)
    }

    /// Somebody who may not evict either is only planning, for another who may do both.
    async fn evicts_without_patching(&self, namespace: &str) -> Result<Option<String>, Failure> {
        let pods = Path::of(Kind::Pod).within(namespace);
        let is_so = !self.api.may("patch", &pods).await?
            && self.api.may("create", &pods.sub("eviction")).await?;
        Ok(is_so.then(|| namespace.into()))
    }

    /// Fails if a permission is missing. Placeholders need none, as a run can do without them.
    pub(super) async fn check_rights(
        &self,
        snapshot: &Snapshot,
        work: &mut RunWork,
        plan: &Migration,
    ) -> Result<()> {
        self.api.require(&needs(snapshot, work, plan)).await?;
        if plan.placeholders > 0 || work.is_rolling() {
            work.placeholder_rights = self.placeholder_rights().await?;
        }
        Ok(())
    }

    async fn placeholder_rights(&self) -> Result<PlaceholderRights, Failure> {
        let mut namespaces = Vec::new();
        for namespace in [self.api.default_namespace(), "default", LOG_NAMESPACE] {
            if namespaces.iter().all(|(known, _)| known != namespace)
                && self.api.may_create_and_delete(&Path::of(Kind::Pod).within(namespace)).await?
            {
                let quotas = Path::new("v1", "resourcequotas").within(namespace);
                namespaces.push((
                    namespace.to_owned(),
                    self.api.list(&quotas, &Query::default()).await.ok(),
                ));
            }
        }
        let priority_class = self.api.may_create_and_delete(&priority_classes()).await?;
        Ok(PlaceholderRights { namespaces, priority_class })
    }
}

/// From the downward API, or else as a container runtime names the host.
pub(crate) fn own_pod() -> Option<OwnPod> {
    let name = std::env::var("POD_NAME").or_else(|_| std::env::var("HOSTNAME")).ok()?;
    let of_account = || std::fs::read_to_string(SERVICE_ACCOUNT_NAMESPACE).ok();
    Some(OwnPod { namespace: std::env::var("POD_NAMESPACE").ok().or_else(of_account), name })
}

fn needs(snapshot: &Snapshot, work: &RunWork, plan: &Migration) -> Vec<(&'static str, Path)> {
    let mut needs = Vec::from(WATCHED_KINDS.map(|kind| ("watch", Path::of(kind))));
    let moves = plan.moves.iter().filter(|step| !plan.stayed.contains(&step.pod));
    let namespaces: BTreeSet<_> =
        moves.filter_map(|step| Some(step.pod.split_once('/')?.0)).collect();
    for namespace in namespaces {
        let pods = Path::of(Kind::Pod).within(namespace);
        needs.push(("create", pods.clone().sub("eviction")));
        needs.extend(work.may_delete_pods().then_some(("delete", pods)));
    }
    for name in &plan.uncapped {
        needs.extend(["get", "patch"].map(|verb| (verb, Path::of(Kind::NodePool).named(name))));
    }
    for action in work.steering() {
        if let Action::EditPriorities { write, .. } = action {
            needs.push(priorities_need(snapshot, write));
        }
    }
    if !plan.nodes.is_empty() {
        needs.extend(["get", "patch"].map(|verb| (verb, Path::of(Kind::Node))));
    }
    needs
}
