//! A cluster at one moment, reduced to what poolwright's decisions need.
//!
//! The model skips env values, images, command lines and most annotations as it reads, which keeps
//! it small and free of secrets. A saved snapshot is an ordinary Kubernetes `List`.

pub(crate) mod autoscaler;
mod builder;
mod completion;
mod config_map;
mod container_state;
mod described_pool;
mod descriptions;
pub(crate) mod field_managers;
mod job;
mod json;
mod karpenter;
mod kind;
pub(crate) mod lean;
pub(crate) mod live;
mod local_data;
mod logs;
mod manifests;
pub(crate) mod metadata;
mod node;
mod object;
pub(crate) mod operators;
mod options;
mod origins;
pub(crate) mod platform;
pub(crate) mod pod;
mod pod_spec;
mod pools;
pub(crate) mod protection;
mod read;
mod replacement;
mod requirements;
mod save;
mod services;
mod short_list;
mod sizing;
mod storage;
mod usage_history;
mod workload;
mod yaml;

use std::collections::{BTreeMap, BTreeSet};

pub use self::{
    builder::SnapshotBuilder,
    config_map::ConfigMap,
    kind::Kind,
    live::ClusterIdentity,
    metadata::{Metadata, Namespace},
    node::Node,
    object::Object,
    options::SnapshotOptions,
    pod::Pod,
    workload::{Budget, Workload},
};
pub(crate) use self::{
    described_pool::*, karpenter::*, manifests::*, metadata::*, node::*, pod::*, pod_spec::*,
    pools::PoolNaming, requirements::*, services::*, sizing::*, storage::*, usage_history::*,
    workload::*,
};
use crate::{
    Error, Finding, Labels, Result, Selector, Timestamp, codes, diagnostics::some_of,
    snapshot::autoscaler::Autoscaler,
};

/// A cluster at one moment. Read it once, then ask it any number of questions.
///
/// ```
/// use poolwright_core::Snapshot;
/// let snapshot: Snapshot = "{kind: Node, metadata: {name: a}}".parse()?;
/// assert_eq!(snapshot.nodes().len(), 1);
/// # Ok::<(), poolwright_core::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Snapshot {
    // Each list is sorted by namespace, then name.
    pub(crate) nodes: Vec<Node>,
    pub(crate) pods: Vec<Pod>,
    pub(crate) namespaces: Vec<Namespace>,
    pub(crate) config_maps: Vec<ConfigMap>,
    pub(crate) budgets: Vec<Budget>,
    pub(crate) workloads: BTreeMap<Kind, Vec<Workload>>,
    pub(crate) cron_jobs: Vec<CronJob>,
    pub(crate) scalers: Vec<Scaler>,
    pub(crate) vertical_scalers: Vec<VerticalScaler>,
    pub(crate) limit_ranges: Vec<LimitRange>,
    pub(crate) volumes: Vec<PersistentVolume>,
    pub(crate) claims: Vec<Claim>,
    pub(crate) pod_metrics: Vec<PodMetrics>,
    pub(crate) storage_classes: Vec<StorageClass>,
    pub(crate) csi_nodes: Vec<CsiNode>,
    pub(crate) csi_drivers: Vec<CsiDriver>,
    pub(crate) services: Vec<Service>,
    /// ValidatingWebhookConfigurations and MutatingWebhookConfigurations.
    pub(crate) webhooks: BTreeMap<Kind, Vec<WebhookConfiguration>>,
    pub(crate) api_services: Vec<ApiService>,
    pub(crate) node_pools: Vec<NodePool>,
    pub(crate) node_claims: Vec<NodeClaim>,
    /// MachineDeployments and MachineSets.
    pub(crate) machine_groups: BTreeMap<Kind, Vec<MachineGroup>>,
    /// From the clouds' command lines, and from `machine_groups`.
    pub(crate) described_pools: Vec<DescribedPool>,
    pub(crate) usage: Option<UsageHistory>,
    /// The kinds that were read in full. If `Pod` is here and there are no pods, the cluster had none.
    complete: BTreeSet<Kind>,
    /// Kinds of which at least one object was read.
    seen: BTreeSet<Kind>,
    /// Whether the source is known to leave out the pods of some namespaces.
    has_only_some_pods: bool,
    pub(crate) taken_at: Option<Timestamp>,
    pub(crate) options: SnapshotOptions,
    pub(crate) naming: PoolNaming,
    pub(crate) autoscaler: Autoscaler,
    pub(crate) live: live::LiveFacts,
}

/// The object of that name in one of a snapshot's lists.
pub(crate) fn find<'a, T: Object>(sorted: &'a [T], namespace: &str, name: &str) -> Option<&'a T> {
    let index = sorted.binary_search_by(|object| object.metadata().key().cmp(&(namespace, name)));
    sorted.get(index.ok()?)
}

/// The objects of one namespace in one of a snapshot's lists.
pub(crate) fn in_namespace<'a, T: Object>(sorted: &'a [T], namespace: &str) -> &'a [T] {
    let rest = &sorted[sorted.partition_point(|o| o.metadata().namespace() < namespace)..];
    &rest[..rest.partition_point(|o| o.metadata().namespace() == namespace)]
}

/// What a person would call a pod's owner: its Deployment rather than its ReplicaSet.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Owner<'a> {
    pub namespace: &'a str,
    /// `Pod` for a pod that nothing controls.
    pub kind: &'a str,
    pub name: &'a str,
}

impl std::fmt::Display for Owner<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} {}/{}", self.kind, self.namespace, self.name)
    }
}

impl Snapshot {
    /// The nodes, sorted by name.
    pub fn nodes(&self) -> &[Node] {
        &self.nodes
    }

    /// The pods, sorted by namespace and name.
    pub fn pods(&self) -> &[Pod] {
        &self.pods
    }

    /// The namespace of the cluster autoscaler's ConfigMaps.
    pub fn autoscaler_namespace(&self) -> &str {
        &self.autoscaler.namespace
    }

    /// Whether the source covers this kind. If not, its objects are unknown rather than absent.
    pub fn has(&self, kind: Kind) -> bool {
        self.is_complete(kind) || self.seen.contains(&kind)
    }

    /// Whether every object of this kind is here. A hand-made dump may hold only some.
    pub(crate) fn is_complete(&self, kind: Kind) -> bool {
        self.complete.contains(&kind)
    }

    /// Refuses a question that makes no sense without this kind.
    pub(crate) fn require(&self, kind: Kind) -> Result<()> {
        if self.has(kind) {
            return Ok(());
        }
        Err(Error::input(codes::MISSING_OBJECTS, format!("the input holds no {}", kind.plural()))
            .with_help("save all that is needed with `poolwright snapshot > cluster.json`"))
    }

    /// The warning for a kind that the input does not cover, if it does not.
    pub(crate) fn gap(&self, kind: Kind, effect: &str) -> Option<Finding> {
        let plural = kind.plural();
        (!self.has(kind)).then(|| {
            Finding::warning(codes::NOT_CHECKED, format!("the input holds no {kind}s, so {effect}"))
                .with_help(format!(
                    "add {plural} to the dump, or save it with `poolwright snapshot`"
                ))
        })
    }

    /// Whether it tells what runs on each node.
    pub(crate) fn has_all_pods(&self) -> bool {
        self.has(Kind::Pod) && !self.has_only_some_pods
    }

    /// Refuses a question that a dump of only some pods would answer wrongly.
    pub(crate) fn require_all_pods(&self) -> Result<()> {
        self.require(Kind::Pod)?;
        self.partial_dump().map_or(Ok(()), |Finding { message, help, .. }| {
            Err(Error::input(codes::MISSING_OBJECTS, message).with_help(help.unwrap_or_default()))
        })
    }

    /// The warning for a dump that leaves out some pods, and so shows no node's real load.
    pub(crate) fn partial_dump(&self) -> Option<Finding> {
        let message =
            "the dump has the pods of only two namespaces, so what runs on each node is unknown";
        let help = "save all of them with `poolwright snapshot`, or with `kubectl cluster-info dump --all-namespaces`";
        self.has_only_some_pods
            .then(|| Finding::warning(codes::NOT_CHECKED, message).with_help(help))
    }

    /// The warning for pods that are bound to nodes which the input does not have, if there are any.
    pub(crate) fn missing_nodes(&self) -> Option<Finding> {
        let names: rustc_hash::FxHashSet<_> = self.nodes.iter().map(Node::name).collect();
        let is_lost =
            |pod: &&Pod| pod.is_live() && pod.node_name().is_some_and(|name| !names.contains(name));
        let lost: Vec<_> = self.pods.iter().filter(is_lost).collect();
        let nodes: BTreeSet<_> = lost.iter().map(|pod| pod.node_name.to_string()).collect();
        let first = lost.first()?.metadata.full_name();
        let message = format!(
            "{} on nodes that are not in the input, and so left out (pod {first}; nodes {})",
            if lost.len() == 1 { "1 pod is".into() } else { format!("{} pods are", lost.len()) },
            some_of(&Vec::from_iter(nodes)),
        );
        Some(
            Finding::warning(codes::NODE_MISSING, message)
                .with_help("if those nodes still exist, save nodes and pods again in one dump"),
        )
    }

    /// When the snapshot was taken or, for a plain dump, when its newest object was made.
    pub(crate) fn time(&self) -> Timestamp {
        let pods = self.pods.iter().map(|pod| &pod.metadata);
        let objects = pods.chain(self.nodes.iter().map(|node| &node.metadata));
        self.taken_at
            .or_else(|| objects.filter_map(|object| object.creation_timestamp).max())
            .unwrap_or_default()
    }

    pub(crate) fn node(&self, name: &str) -> Option<&Node> {
        Some(&self.nodes[self.node_id(name)?])
    }

    /// A node's place among [`Self::nodes`].
    pub(crate) fn node_id(&self, name: &str) -> Option<usize> {
        self.nodes.binary_search_by(|node| node.name().cmp(name)).ok()
    }

    /// Whether a `namespaceSelector` selects the namespace of this name.
    pub(crate) fn selects_namespace(&self, selector: &Selector, name: &str) -> bool {
        let stored = find(&self.namespaces, "", name).map(|it| &it.metadata.labels);
        let labels = stored.into_iter().flat_map(Labels::iter);
        selector.is_empty() || selector.matches(&labels.chain([(NAMESPACE_NAME, name)]).collect())
    }

    pub(crate) fn workloads(&self, kind: Kind) -> &[Workload] {
        self.workloads.get(&kind).map_or(&[], Vec::as_slice)
    }

    /// The workload that directly controls an object, if the snapshot has it.
    pub(crate) fn controller_of(&self, object: &Metadata) -> Option<&Workload> {
        let owner = object.controller()?;
        find(self.workloads(owner.known_kind()?), &object.namespace, &owner.name)
    }

    pub(crate) fn owner_of<'a>(&'a self, pod: &'a Pod) -> Owner<'a> {
        let controller = self.controller_of(&pod.metadata);
        match controller.and_then(|workload| workload.metadata.controller()) {
            Some(top) => {
                Owner { namespace: &pod.metadata.namespace, kind: &top.kind, name: &top.name }
            }
            None => pod.owner(),
        }
    }

    /// The unfinished pods on each node, in the order of [`Self::nodes`].
    pub(crate) fn pods_by_node(&self) -> Vec<Vec<&Pod>> {
        let index: rustc_hash::FxHashMap<_, _> =
            self.nodes.iter().map(Node::name).zip(0..).collect();
        let mut by_node = vec![Vec::new(); self.nodes.len()];
        for pod in self.pods.iter().filter(|pod| !pod.is_finished()) {
            if let Some(&at) = index.get(pod.node_name.as_str()) {
                let on_node: &mut Vec<_> = &mut by_node[at];
                on_node.push(pod);
            }
        }
        by_node
    }
}

impl Pod {
    /// The owner as far as the pod alone tells: a Deployment names its ReplicaSets by a hash.
    pub(crate) fn owner(&self) -> Owner<'_> {
        let (namespace, name) = self.metadata.key();
        let Some(controller) = self.metadata.controller() else {
            return match self.released_by().and(self.metadata.owner_references.first()) {
                Some(deployment) => {
                    Owner { namespace, kind: &deployment.kind, name: &deployment.name }
                }
                None => Owner { namespace, kind: "Pod", name },
            };
        };
        let hash = self.metadata.labels.get("pod-template-hash");
        match hash.and_then(|hash| controller.name.strip_suffix(hash)?.strip_suffix('-')) {
            Some(name) if controller.kind == "ReplicaSet" => {
                Owner { namespace, kind: "Deployment", name }
            }
            _ => Owner { namespace, kind: &controller.kind, name: &controller.name },
        }
    }
}

impl std::str::FromStr for Snapshot {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let mut builder = SnapshotBuilder::default();
        builder.read(text.as_bytes())?;
        builder.finish(&SnapshotOptions::default())
    }
}
