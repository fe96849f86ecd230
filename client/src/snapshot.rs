//! Reads a live cluster into a snapshot.

use std::{
    sync::{Mutex, MutexGuard, PoisonError},
    time::SystemTime,
};

use futures::future::try_join_all;
use poolwright_core::{
    Result, Snapshot,
    priorities::PRIORITIES_NAME,
    snapshot::{Kind, SnapshotBuilder},
    steps::{AUTOSCALER_LABEL, PLACEHOLDER_LABEL, RELEASED_LABEL},
};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::{
    Cluster,
    api::{Failure, Page, Path, Query},
};

/// How much of a cluster to read. Less is quicker, and needs fewer permissions.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Scope {
    /// Only the nodes.
    Nodes,
    /// The nodes, the autoscaler's Deployment and ConfigMaps, and Karpenter's NodePools.
    Priorities,
    /// Those and the pods.
    Pools,
    /// All that any plan or report uses, but for measured usage.
    Everything,
    /// Everything, what else sets requests, and the pods' usage if the cluster has a metrics API.
    #[default]
    EverythingWithUsage,
}

impl Scope {
    fn covers(self, kind: Kind) -> bool {
        match (self, kind) {
            (_, Kind::Node) | (Self::EverythingWithUsage, _) => true,
            (Self::Nodes, _)
            | (_, Kind::PodMetrics | Kind::LimitRange | Kind::VerticalPodAutoscaler) => false,
            (_, Kind::ConfigMap | Kind::Deployment) | (Self::Everything, _) => true,
            (_, Kind::NodePool) => true,
            (scope, kind) => scope == Self::Pools && kind == Kind::Pod,
        }
    }
}

impl Cluster {
    /// Reads the cluster. A kind that answers can do without is left out, with a logged warning,
    /// if it may not be read; [`Snapshot::has`] tells, and the answers say what they could not check.
    pub async fn snapshot(&self, scope: Scope) -> Result<Snapshot> {
        match scope {
            Scope::Priorities => self.read(scope, &[Kind::ConfigMap]).await,
            _ => self.read(scope, &[Kind::Node, Kind::Pod]).await,
        }
    }

    /// Reads the kinds in `scope`, failing if one of `required` cannot be read.
    pub(crate) async fn read(&self, scope: Scope, required: &[Kind]) -> Result<Snapshot> {
        self.read_kinds(|kind| scope.covers(kind), required).await?.finish(&self.options)
    }

    /// Reads what a plan uses, but for the pods.
    pub(crate) async fn read_without_pods(&self, required: &[Kind]) -> Result<Snapshot> {
        let is_wanted = |kind| kind != Kind::Pod && Scope::Everything.covers(kind);
        self.read_kinds(is_wanted, required).await?.finish(&self.options)
    }

    /// Reads every object that may hold an undo record.
    pub(crate) async fn read_records(&self) -> Result<Snapshot> {
        self.with_log(self.read_recorded_objects()).await
    }

    async fn read_recorded_objects(&self) -> Result<Snapshot> {
        let labelled = async |kind, label: &str| {
            let query = Query { labels: Some(label.into()), ..Query::default() };
            let items: Vec<Value> = self.api.list_if_allowed(&Path::of(kind), &query).await?;
            Result::<_>::Ok(json!({ "kind": format!("{kind}List"), "items": items }))
        };
        let (mut builder, placeholders, released, autoscalers) = tokio::try_join!(
            self.read_kinds(|kind| Scope::Priorities.covers(kind), &[Kind::Node]),
            labelled(Kind::Pod, PLACEHOLDER_LABEL),
            labelled(Kind::Pod, RELEASED_LABEL),
            labelled(Kind::HorizontalPodAutoscaler, AUTOSCALER_LABEL),
        )?;
        for list in [placeholders, released, autoscalers] {
            builder.read_page(list.to_string().as_bytes())?;
        }
        builder.finish(&self.options)
    }

    async fn read_kinds(
        &self,
        is_wanted: impl Fn(Kind) -> bool,
        required: &[Kind],
    ) -> Result<SnapshotBuilder> {
        let reading = Reading { cluster: self, required, builder: Mutex::default() };
        let kinds = Kind::ALL.iter().filter(|kind| is_wanted(**kind) && **kind != Kind::ConfigMap);
        let lists: Vec<_> = kinds.map(|kind| reading.list(*kind)).collect();
        try_join_all(lists).await?;
        if is_wanted(Kind::ConfigMap) {
            reading.config_maps().await?;
        }
        let mut builder = reading.builder.into_inner().unwrap_or_else(PoisonError::into_inner);
        builder.set_time(SystemTime::now().into());
        Ok(builder)
    }
}

struct Reading<'a> {
    cluster: &'a Cluster,
    required: &'a [Kind],
    builder: Mutex<SnapshotBuilder>,
}

impl Reading<'_> {
    fn builder(&self) -> MutexGuard<'_, SnapshotBuilder> {
        self.builder.lock().unwrap_or_else(PoisonError::into_inner)
    }

    async fn list(&self, kind: Kind) -> Result<()> {
        let path = Path::of(kind);
        let query = Query { page_size: 1000, ..Query::default() };
        let api = &self.cluster.api;
        // A metrics API that is registered but down answers 503 for good.
        let api = if kind == Kind::PodMetrics { &api.impatient() } else { api };
        let pages = api.pages(&path, &query, |page| match page {
            Page::Json(json) => self.builder().read_page(json).map_err(|error| error.to_string()),
            Page::Restart => {
                self.builder().forget(kind);
                Ok(())
            }
        });
        let outcome = pages.await;
        self.conclude(kind, outcome)
    }

    async fn config_maps(&self) -> Result<()> {
        let (namespace, status) = self.builder().autoscaler_status_place(&self.cluster.options)?;
        let path = |name| Path::of(Kind::ConfigMap).within(&namespace).named(name);
        let api = &self.cluster.api;
        let paths = [path(PRIORITIES_NAME), path(&status)];
        let (priorities, status) =
            tokio::join!(api.get::<Value>(&paths[0]), api.get::<Value>(&paths[1]));
        let status = match status {
            Err(failure) if failure.is(403) => {
                tracing::warn!(
                    "not allowed to {}; taking the groups from the nodes",
                    failure.action
                );
                None
            }
            other => other?,
        };
        for found in priorities.iter().flatten().chain(&status) {
            self.builder().read_page(found.to_string().as_bytes())?;
        }
        self.conclude(Kind::ConfigMap, priorities.map(drop))
    }

    fn conclude(&self, kind: Kind, outcome: Result<(), Failure>) -> Result<()> {
        let Err(failure) = outcome else {
            self.builder().mark_complete(kind);
            return Ok(());
        };
        let is_withheld = failure.is(403) || failure.is_not_found() || kind == Kind::PodMetrics;
        if self.required.contains(&kind) || !is_withheld {
            return Err(failure.into());
        }
        if !kind.is_optional() {
            tracing::warn!("cannot {}; going on without them", failure.action);
        }
        self.builder().forget(kind);
        Ok(())
    }
}
