//! What the client adds to a snapshot that it reads for an operation. None of it is saved.

use std::{collections::BTreeMap, fmt};

use rustc_hash::FxHashSet;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Kind, Pod, Snapshot, autoscaler::Autoscaler, find};
use crate::Result;

/// Which cluster something is about.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct ClusterIdentity {
    /// The kubeconfig's context, if one was used.
    pub context: Option<String>,
    /// The API server's address, if it is known.
    pub server: Option<String>,
    /// The UID of the namespace `kube-system`, if it was read. It is the same from every machine.
    pub uid: Option<String>,
}

impl ClusterIdentity {
    /// Whether the two are known to be the same cluster.
    pub(crate) fn is_same_as(&self, other: &Self) -> bool {
        match (&self.uid, &other.uid) {
            (Some(ours), Some(theirs)) => ours == theirs,
            _ => self.server.is_some() && self.server == other.server,
        }
    }

    /// Whether anything is known of it.
    pub fn is_known(&self) -> bool {
        self.server.is_some() || self.uid.is_some()
    }
}

impl fmt::Display for ClusterIdentity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.context, &self.server, &self.uid) {
            (Some(context), Some(server), _) => write!(f, "{context} ({server})"),
            (_, Some(server), _) => f.write_str(server),
            (_, _, Some(uid)) => write!(f, "the one whose kube-system has the UID {uid}"),
            _ => f.write_str("an unknown one"),
        }
    }
}

/// What only a connection can tell.
#[derive(Clone, Debug, Default)]
pub struct LiveFacts {
    /// The context and the server.
    pub cluster: ClusterIdentity,
    /// The data of the operation log's ConfigMap, if it could be read.
    pub operation_log: Option<BTreeMap<String, String>>,
}

impl LiveFacts {
    /// Adds them to a snapshot.
    pub fn attach(self, snapshot: &mut Snapshot) {
        snapshot.live = self;
    }
}

impl Snapshot {
    /// Takes in all the cluster's pods, as a watch has shown them.
    pub(crate) fn set_pods(&mut self, mut pods: Vec<Pod>) -> Result<()> {
        pods.sort_by(|a, b| a.metadata.key().cmp(&b.metadata.key()));
        let mut specs = FxHashSet::default();
        pods.iter_mut().for_each(|pod| super::builder::share(&mut specs, &mut pod.spec));
        self.pods = pods;
        self.complete.insert(Kind::Pod);
        // It may run as a pod of no Deployment.
        self.autoscaler = Autoscaler::find(self, &self.options)?;
        Ok(())
    }

    pub(crate) fn identity(&self) -> ClusterIdentity {
        let system = find(&self.namespaces, "", "kube-system");
        let uid = system.map(|it| it.metadata.uid.to_string()).filter(|uid| !uid.is_empty());
        ClusterIdentity { uid, ..self.live.cluster.clone() }
    }
}
