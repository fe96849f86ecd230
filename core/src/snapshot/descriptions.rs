//! Adds the descriptions of pools that come with a request to a snapshot.

use std::borrow::Cow;

use super::{Snapshot, SnapshotBuilder, SnapshotOptions, merge};
use crate::{Error, Result, codes};

impl Snapshot {
    /// The same cluster, with the pools and NodePools that these texts describe.
    pub(crate) fn with_descriptions(&self, texts: &[String]) -> Result<Cow<'_, Self>> {
        let mut snapshot = Cow::Borrowed(self);
        for text in texts {
            let read = Self::of_description(text)?;
            merge(&mut snapshot.to_mut().described_pools, read.described_pools);
            merge(&mut snapshot.to_mut().node_pools, read.node_pools);
        }
        Ok(snapshot)
    }

    /// Reads a text that has to describe at least one pool.
    pub(crate) fn of_description(text: &str) -> Result<Self> {
        let help = "give the JSON of `gcloud container node-pools describe`, `aws eks describe-nodegroup`, `az aks nodepool show` or `kubectl get nodepool`";
        let mut builder = SnapshotBuilder::default();
        builder.read(text.as_bytes()).map_err(|error| error.with_help(help))?;
        let read = builder.finish(&SnapshotOptions::default())?;
        if read.described_pools.is_empty() && read.node_pools.is_empty() {
            return Err(
                Error::input(codes::MISSING_OBJECTS, "this describes no pool").with_help(help)
            );
        }
        Ok(read)
    }
}
