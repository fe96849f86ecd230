//! Tells when the sources of one snapshot are dumps of different clusters.

use std::collections::{BTreeMap, BTreeSet};

use compact_str::{CompactString as Str, format_compact};

use super::{Kind, Node, Pod, Snapshot};
use crate::{Error, Result, codes};

/// Labels that have the same value on every node of a cluster, or nearly so.
const CLUSTER_LABELS: [&str; 3] = [
    "alpha.eksctl.io/cluster-name",
    "kubernetes.azure.com/cluster",
    "topology.kubernetes.io/region",
];

/// What one source shows of its cluster.
#[derive(Debug, Default)]
struct Origin {
    /// The names and UIDs of its nodes.
    nodes: BTreeSet<(Str, Str)>,
    /// The values of things that a cluster has only one of.
    marks: BTreeMap<Str, BTreeSet<Str>>,
    /// Whether it claims to list every node.
    is_whole: bool,
}

#[derive(Debug, Default)]
pub(super) struct Origins {
    earlier: Vec<Origin>,
    is_reading_a_whole_cluster: bool,
    pod_lists: usize,
    daemon_set_lists: usize,
}

impl Origins {
    pub fn note_saved(&mut self, lists_every_node: bool) {
        self.is_reading_a_whole_cluster |= lists_every_node;
    }

    pub fn note_list(&mut self, kind: &str) {
        self.pod_lists += usize::from(kind == "PodList");
        self.daemon_set_lists += usize::from(kind == "DaemonSetList");
    }

    /// `kubectl cluster-info dump` writes a list of each kind for each namespace. Unless it is told
    /// otherwise, it takes only `kube-system` and the current one, and every cluster has more.
    pub fn is_of_two_namespaces(&self, snapshot: &Snapshot) -> bool {
        let namespaces = || snapshot.pods.chunk_by(|a, b| a.namespace() == b.namespace()).count();
        (self.pod_lists, self.daemon_set_lists) == (2, 2)
            && !snapshot.is_complete(Kind::Pod)
            && namespaces() <= 2
    }

    /// Takes in the nodes and the pods of the source that has just been read.
    pub fn add(&mut self, nodes: &[Node], pods: &[Pod]) -> Result<()> {
        let is_whole = std::mem::take(&mut self.is_reading_a_whole_cluster);
        // A manifest of one node is no dump of a cluster.
        if nodes.is_empty() || nodes.len() == 1 && pods.is_empty() && !is_whole {
            return Ok(());
        }
        let origin = Origin::new(nodes, pods, is_whole);
        if let Some(evidence) = self.earlier.iter().find_map(|earlier| earlier.difference(&origin))
        {
            return Err(several_clusters(&evidence));
        }
        self.earlier.push(origin);
        Ok(())
    }

    /// The UID of `kube-system` is the cluster's identity, even within one source.
    pub fn check_system_namespaces(snapshot: &Snapshot) -> Result<()> {
        let system = snapshot.namespaces.iter().filter(|it| it.metadata.name == "kube-system");
        let uids: BTreeSet<_> =
            system.map(|it| &it.metadata.uid).filter(|uid| !uid.is_empty()).collect();
        if uids.len() > 1 {
            Err(several_clusters("their kube-system namespaces differ"))
        } else {
            Ok(())
        }
    }
}

impl Origin {
    fn new(nodes: &[Node], pods: &[Pod], is_whole: bool) -> Self {
        let mut origin = Self { is_whole, ..Self::default() };
        let mut mark =
            |what: Str, value: &str| origin.marks.entry(what).or_default().insert(value.into());
        for node in nodes {
            for (key, value) in
                CLUSTER_LABELS.iter().filter_map(|key| Some((key, node.label(key)?)))
            {
                mark(format_compact!("nodes' labels {key}"), value);
            }
            if let Some((project, _)) =
                node.spec.provider_id.strip_prefix("gce://").and_then(|id| id.split_once('/'))
            {
                mark("Google Cloud projects".into(), project);
            }
        }
        let system_daemons =
            pods.iter().filter(|pod| pod.namespace() == "kube-system" && pod.is_daemon());
        for owner in system_daemons
            .filter_map(|pod| pod.metadata.controller())
            .filter(|it| !it.uid.is_empty())
        {
            mark(format_compact!("DaemonSets {}", owner.name), &owner.uid);
        }
        origin.nodes = nodes
            .iter()
            .map(|node| (node.metadata.name.clone(), node.metadata.uid.clone()))
            .collect();
        origin
    }

    /// What shows that the two are different clusters, if anything does.
    fn difference(&self, other: &Self) -> Option<String> {
        if !self.nodes.is_disjoint(&other.nodes) {
            return None;
        }
        let differs = |(what, values): &(&Str, &BTreeSet<Str>)| {
            other.marks.get(*what).is_some_and(|theirs| theirs.is_disjoint(values))
        };
        match self.marks.iter().find(differs) {
            Some((what, _)) => Some(format!("their {what} differ")),
            None => (self.is_whole && other.is_whole).then(|| "they have no node in common".into()),
        }
    }
}

fn several_clusters(evidence: &str) -> Error {
    Error::input(
        codes::SEVERAL_CLUSTERS,
        format!("the inputs are from different clusters: {evidence}"),
    )
    .with_help("give one cluster at a time, or use `poolwright fleet` for a row each")
}
