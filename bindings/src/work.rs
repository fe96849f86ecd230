//! What a job does: the table's operations, and the few that make or save a handle.

use std::{path::PathBuf, process, sync::Arc};

use poolwright_client::{Cluster, ConnectOptions, Control, Scope, files, read_files};
use poolwright_core::{
    Result, Snapshot,
    snapshot::{SnapshotBuilder, SnapshotOptions},
};
use serde::Deserialize;

use crate::{
    message::{decode, encode, internal, unknown_operation},
    operations::{call_cluster, call_snapshot, scope_of},
};

/// Something that stays on the native side between calls. Clones are cheap.
#[derive(Clone, Debug)]
pub enum Handle {
    /// A snapshot, parsed once.
    Snapshot(Arc<Snapshot>),
    /// A connection.
    Cluster(Arc<Connection>),
}

/// A cluster, and what it takes to connect to it again.
#[derive(Debug)]
pub struct Connection {
    cluster: Cluster,
    options: ConnectOptions,
    process: u32,
}

impl Connection {
    /// A forked child lacks the threads that carry its parent's requests, so it connects anew.
    async fn cluster(&self) -> Result<Cluster> {
        match self.process == process::id() {
            true => Ok(self.cluster.clone()),
            false => Cluster::connect(&self.options).await,
        }
    }
}

/// A request for work that takes time.
#[derive(Debug)]
pub struct Call {
    /// What the operation is a method of.
    pub receiver: Option<Handle>,
    /// The operation's name.
    pub name: String,
    /// Its arguments, as JSON.
    pub request: String,
    /// The dumps for `parse`, which are too large to pass as JSON.
    pub sources: Vec<Vec<u8>>,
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
}

#[derive(Deserialize)]
struct Save {
    path: PathBuf,
}

impl Call {
    pub(crate) async fn run(mut self, control: &Control) -> Result<Output> {
        match (&self.receiver, self.name.as_str()) {
            (None, "connect") => {
                let options = decode(&self.request)?;
                let cluster = Cluster::connect(&options).await?;
                let connection = Connection { cluster, options, process: process::id() };
                return Ok(Output::Handle(Handle::Cluster(connection.into())));
            }
            (Some(Handle::Cluster(connection)), "snapshot") => {
                let Read { scope } = decode(&self.request)?;
                return Ok(connection.cluster().await?.snapshot(scope).await?.into());
            }
            (Some(Handle::Cluster(connection)), name) => {
                let cluster = &connection.cluster().await?;
                let Some(scope) = scope_of(name, &self.request)? else {
                    let answer = call_cluster(cluster, name, &self.request, control).await?;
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
                encode(&()).map(Output::Json)
            }
            (Some(Handle::Snapshot(snapshot)), name) => {
                call_snapshot(snapshot, name, &self.request).map(Output::Json)
            }
            (_, name) => Err(unknown_operation(name)),
        }
    }
}
