//! What a job does: the table's operations, and the few that make or save a handle.

use std::{path::PathBuf, sync::Arc};

use poolwright_client::{Control, Prometheus, PrometheusOptions, Scope, files, read_files};
use poolwright_core::{
    Result, Snapshot,
    snapshot::{SnapshotBuilder, SnapshotOptions},
};
use serde::Deserialize;

use crate::{
    Spelling,
    connection::Connection,
    message::{decode, encode, internal, unknown_operation},
    operations::{call_cluster, call_snapshot, scope_of},
    token_callback::TokenCallback,
};

/// Something that stays on the native side between calls. Clones are cheap.
#[derive(Clone, Debug)]
pub enum Handle {
    /// A snapshot, parsed once.
    Snapshot(Arc<Snapshot>),
    /// A connection.
    Cluster(Arc<Connection>),
}

/// A request for work that takes time. It has no `Debug`, as it may hold credentials.
pub struct Call {
    /// What the operation is a method of.
    pub receiver: Option<Handle>,
    /// The operation's name.
    pub name: String,
    /// Its arguments, as JSON.
    pub request: String,
    /// The dumps for `parse`, which are too large to pass as JSON.
    pub sources: Vec<Vec<u8>>,
    /// How its caller writes options.
    pub spelling: Spelling,
}

pub(crate) enum Output {
    Json(String),
    Handle(Handle),
}

impl From<Snapshot> for Output {
    fn from(snapshot: Snapshot) -> Self {
        Self::Handle(Handle::Snapshot(Arc::new(snapshot)))
    }
}

#[derive(Deserialize)]
struct Load {
    paths: Vec<PathBuf>,
    #[serde(flatten)]
    options: serde_json::Value,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Read {
    #[serde(default)]
    scope: Scope,
    prometheus: Option<PrometheusOptions>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct WithUsage {
    prometheus: PrometheusOptions,
}

#[derive(Deserialize)]
struct Save {
    path: PathBuf,
}

impl Call {
    pub(crate) async fn run(mut self, control: &Control, tokens: TokenCallback) -> Result<Output> {
        match (&self.receiver, self.name.as_str()) {
            (None, name @ ("connect" | "connect_with_token_callback")) => {
                let callback = (name != "connect").then_some(tokens);
                let connection = Connection::open(decode(&self.request)?, callback).await?;
                return Ok(Output::Handle(Handle::Cluster(connection.into())));
            }
            (Some(Handle::Cluster(connection)), "address") => {
                return encode(&connection.address(), self.spelling).map(Output::Json);
            }
            (Some(Handle::Cluster(connection)), "snapshot") => {
                let Read { scope, prometheus } = decode(&self.request)?;
                let cluster = connection.cluster(tokens).await?;
                let Some(options) = prometheus else {
                    return Ok(cluster.snapshot(scope).await?.into());
                };
                let prometheus = Prometheus::new(&options, Some(&cluster))?;
                let mut snapshot = cluster.snapshot(Scope::EverythingWithUsage).await?;
                return prometheus.add_usage(&mut snapshot).await.map(|()| snapshot.into());
            }
            (Some(Handle::Snapshot(snapshot)), "with_usage") => {
                let WithUsage { prometheus } = decode(&self.request)?;
                let mut snapshot = Snapshot::clone(snapshot);
                return Prometheus::new(&prometheus, None)?
                    .add_usage(&mut snapshot)
                    .await
                    .map(|()| snapshot.into());
            }
            (Some(Handle::Cluster(connection)), name) => {
                let cluster = &connection.cluster(tokens).await?;
                let Some(scope) = scope_of(name, &self.request)? else {
                    let answer =
                        call_cluster(cluster, name, &self.request, control, self.spelling).await?;
                    return Ok(Output::Json(answer));
                };
                self.receiver = Some(Handle::Snapshot(cluster.snapshot(scope).await?.into()));
            }
            _ => {}
        }
        tokio::task::spawn_blocking(|| self.compute()).await.map_err(internal)?
    }

    fn compute(self) -> Result<Output> {
        match (&self.receiver, self.name.as_str()) {
            (None, "load") => {
                // A flattened struct would neither refuse an unknown option nor name a bad one.
                let Load { paths, options } = decode(&self.request)?;
                Ok(read_files(&paths, &decode(&options.to_string())?)?.into())
            }
            (None, "parse") => {
                let options: SnapshotOptions = decode(&self.request)?;
                let mut builder = SnapshotBuilder::default();
                self.sources.into_iter().try_for_each(|source| builder.read(source.as_slice()))?;
                Ok(builder.finish(&options)?.into())
            }
            (Some(Handle::Snapshot(snapshot)), "save") => {
                let Save { path } = decode(&self.request)?;
                files::replace(&path, crate::primitives::dump(snapshot)?.as_bytes())?;
                encode(&(), self.spelling).map(Output::Json)
            }
            (Some(Handle::Snapshot(snapshot)), name) => {
                call_snapshot(snapshot, name, &self.request, self.spelling).map(Output::Json)
            }
            (_, name) => Err(unknown_operation(name)),
        }
    }
}
