//! Cordoning pools, and moving their pods to others.

mod cordon;
mod drain;
mod mirror;
mod orders;
mod priorities;

use std::time::{Duration, SystemTime};

use poolwright_core::{
    Error, ErrorKind, Result, codes,
    migration::{Migration, MigrationRequest},
    snapshot::Kind,
    steps::{Drain, MigrationWork},
};
use tokio::time::Instant;

use self::drain::Draining;
pub(crate) use self::priorities::priorities_need;
use crate::{Cluster, Control, Scope, api::Path};

/// Without these, a plan would be wrong rather than merely incomplete.
const REQUIRED: &[Kind] = &[Kind::Node, Kind::Pod, Kind::ConfigMap, Kind::PodDisruptionBudget];

impl Cluster {
    /// Lifts the target pools, cordons the others, and evicts their pods.
    ///
    /// With `dry_run`, the answer holds the plan and its errors. Without, an error in the plan is
    /// an [`Error`] of kind `Blocked`, and nothing is written. If it is cut short in any way, the
    /// same request carries on with the same operation.
    ///
    /// ```no_run
    /// # async fn example(cluster: poolwright_client::Cluster) -> poolwright_client::Result<()> {
    /// use poolwright_client::{Control, core::migration::MigrationRequest};
    /// let request = MigrationRequest::new(["old"], ["spot"]).surge(true);
    /// let done = cluster.migrate(&request, &Control::default()).await?;
    /// println!("moved {} pods; undo {}", done.evicted.len(), done.id);
    /// # Ok(()) }
    /// ```
    pub async fn migrate(
        &self,
        request: &MigrationRequest,
        control: &Control,
    ) -> Result<Migration> {
        self.migrate_with(request, control, |_| Ok(())).await
    }

    /// As [`migrate`](Self::migrate), but shows the plan to `review` first. An error from that
    /// stops the migration before any write.
    pub async fn migrate_with(
        &self,
        request: &MigrationRequest,
        control: &Control,
        review: impl FnOnce(&Migration) -> Result<()>,
    ) -> Result<Migration> {
        let limit = request.check()?;
        let deadline =
            Deadline { at: limit.and_then(|limit| Instant::now().checked_add(limit)), limit };
        let snapshot = control.run(deadline.bound(self.read(Scope::Everything, REQUIRED))).await?;
        let work = MigrationWork::new(&snapshot, request, SystemTime::now())?;
        review(&work.answer)?;
        if request.dry_run {
            return Ok(work.answer);
        }
        work.answer.require_clear()?;
        let cordon = self.apply(&snapshot, &work.cordon, drain_needs(&work), control);
        control.run(deadline.bound(cordon)).await?;

        let drain = Drain::new(&snapshot, &work, request);
        let (mut answer, operation) = (work.answer, work.cordon.operation);
        drop(snapshot);
        let mut draining = Draining::new(self, drain, &operation, control);
        let outcome = control.run(deadline.bound(draining.run())).await;
        draining.finish(outcome, &mut answer).await?;
        Ok(answer)
    }
}

fn drain_needs(work: &MigrationWork<'_>) -> Vec<(&'static str, Path)> {
    let watched = [Kind::Node, Kind::Pod, Kind::PodDisruptionBudget];
    let mut needs = Vec::from(watched.map(|kind| ("watch", Path::of(kind))));
    let namespaces =
        work.answer.moves.iter().filter(|step| !work.answer.stayed.contains(&step.pod));
    let mut namespaces: Vec<_> =
        namespaces.filter_map(|step| Some(step.pod.split_once('/')?.0)).collect();
    namespaces.dedup();
    needs.extend(
        namespaces.iter().map(|name| ("create", Path::of(Kind::Pod).within(name).sub("eviction"))),
    );
    for surge in &work.surges {
        let deployment = Path::of(Kind::Deployment).within(&surge.namespace).named(&surge.name);
        let pods = Path::of(Kind::Pod).within(&surge.namespace);
        needs.extend([("get", deployment.clone()), ("patch", deployment), ("patch", pods)]);
    }
    needs
}

struct Deadline {
    at: Option<Instant>,
    limit: Option<Duration>,
}

impl Deadline {
    async fn bound<T>(&self, work: impl Future<Output = Result<T>>) -> Result<T> {
        let Some((at, limit)) = self.at.zip(self.limit) else { return work.await };
        tokio::time::timeout_at(at, work).await.unwrap_or_else(|_| {
            let message = format!("the migration did not finish within {limit:?}");
            Err(Error::new(ErrorKind::Incomplete, codes::TIMEOUT, message).with_help(
                "run the same command again to carry on, or `poolwright undo` to go back",
            ))
        })
    }
}
