//! Reports on many clusters at once. One that fails becomes a row that says why.

use std::{path::Path, time::SystemTime};

use futures::{StreamExt, stream};
use poolwright_core::{
    Error, ErrorKind, Result, Snapshot, codes,
    cost::Pricing,
    fleet::{ClusterRow, Fleet},
    snapshot::SnapshotOptions,
};

use crate::{Cluster, ConnectOptions, Scope, files::display_name, read_files};

/// Each holds a whole snapshot in memory.
const CLUSTERS_AT_ONCE: usize = 8;

/// Reads these contexts of the kubeconfig that `options` names.
///
/// ```no_run
/// # async fn example() -> poolwright_client::Result<()> {
/// use poolwright_client::{ConnectOptions, contexts, fleet};
///
/// let options = ConnectOptions::default();
/// let fleet = fleet::read_contexts(&contexts(&options)?, &options, &Default::default()).await;
/// println!("{}", fleet.headline);
/// # Ok(()) }
/// ```
pub async fn read_contexts(
    contexts: &[String],
    options: &ConnectOptions,
    pricing: &Pricing,
) -> Fleet {
    let read = async |name: &String| {
        let snapshot = async {
            Cluster::connect(&options.clone().context(name))
                .await?
                .snapshot(Scope::EverythingWithUsage)
                .await
        };
        let (snapshot, own_name, pricing) = (snapshot.await, name.clone(), pricing.clone());
        // Off this thread, so that the other clusters' requests do not time out meanwhile.
        let row = tokio::task::spawn_blocking(move || row(&own_name, snapshot, &pricing)).await;
        row.unwrap_or_else(|error| {
            ClusterRow::failed(
                name,
                &Error::new(ErrorKind::Incomplete, codes::INTERNAL_ERROR, error.to_string()),
            )
        })
    };
    let reads: Vec<_> = contexts.iter().map(read).collect();
    Fleet::new(stream::iter(reads).buffered(CLUSTERS_AT_ONCE).collect().await)
}

/// Reads one file, or one folder, for each cluster.
pub fn read_dumps(
    paths: &[impl AsRef<Path>],
    options: &SnapshotOptions,
    pricing: &Pricing,
) -> Fleet {
    let rows = paths
        .iter()
        .map(|path| row(&display_name(path.as_ref()), read_files(&[path], options), pricing));
    Fleet::new(rows.collect())
}

fn row(name: &str, snapshot: Result<Snapshot>, pricing: &Pricing) -> ClusterRow {
    match snapshot {
        Ok(snapshot) => ClusterRow::new(name, &snapshot, pricing, Some(SystemTime::now().into())),
        Err(error) => ClusterRow::failed(name, &error),
    }
}
