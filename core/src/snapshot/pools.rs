//! Pools: the nodes that share a pool label.

use std::{borrow::Cow, collections::BTreeSet};

use compact_str::CompactString as Str;

use super::{NODE_POOL_LABEL, Node, Snapshot, platform::CLUSTER_API_OWNER};
use crate::{
    Error, Result, codes,
    diagnostics::{nearest, options::POOL_LABEL},
};

impl Node {
    /// The pool that `label` names or, with none given, that the platform's own label does. Of
    /// several labels with commas between them, the first that the node has counts.
    pub fn pool(&self, label: Option<&str>) -> Option<&str> {
        self.pool_and_key(label).map(|(pool, _)| pool)
    }

    /// The pool, and the label or annotation that names it.
    fn pool_and_key<'k>(&self, labels: Option<&'k str>) -> Option<(&str, &'k str)> {
        match labels {
            Some(labels) => self.pools_under(labels).next(),
            None => self.detected_pools().next(),
        }
    }

    fn pools_under<'k>(&self, labels: &'k str) -> impl Iterator<Item = (&str, &'k str)> {
        labels
            .split(',')
            .filter_map(|key| Some((self.label(key).filter(|pool| !pool.is_empty())?, key)))
    }

    fn detected_pools<'k>(&self) -> impl Iterator<Item = (&str, &'k str)> {
        self.platforms().map(|(platform, pool)| (pool, platform.pool.key()))
    }

    /// A MachineDeployment names each of its MachineSets by adding a suffix.
    fn machine_deployment(&self) -> Option<&str> {
        let by_suffix =
            || Some(self.metadata.annotations.get(CLUSTER_API_OWNER)?.rsplit_once('-')?.0);
        let is_of_a_set = self
            .metadata
            .annotations
            .get("cluster.x-k8s.io/owner-kind")
            .is_none_or(|kind| kind == "MachineSet");
        self.label("cluster.x-k8s.io/deployment-name")
            .or_else(|| by_suffix().filter(|_| is_of_a_set))
    }
}

/// Which pool a name stands for. A name that is no pool's usual one is looked for under the
/// nodes' other pool labels, and among their MachineDeployments.
#[derive(Clone, Debug, Default)]
pub(crate) struct PoolNaming {
    labels: Option<String>,
    usual_names: BTreeSet<Str>,
    /// Other names, which a request has used, and which so take the place of the usual ones.
    preferred: Vec<String>,
}

impl PoolNaming {
    pub(super) fn new(nodes: &[Node], labels: Option<String>) -> Self {
        let usual_names =
            nodes.iter().filter_map(|node| node.pool(labels.as_deref())).map(Str::from).collect();
        Self { labels, usual_names, preferred: Vec::new() }
    }

    pub fn is_in(&self, node: &Node, pools: &[String]) -> bool {
        let is_named = |name: &str| pools.iter().any(|pool| pool == name);
        !pools.is_empty()
            && self.all_of(node).any(|(name, _)| is_named(name) && self.find(node, name).is_some())
    }

    /// The name as the node has it, and the key that it is under.
    fn find<'n>(&self, node: &'n Node, name: &str) -> Option<(&'n str, &str)> {
        let is_it = |(pool, _): &(&str, &str)| *pool == name;
        // Every name is a label's value or in an annotation, which is quick to rule out.
        if node.labels().iter().all(|(_, value)| value != name)
            && node.metadata.annotations.iter().all(|(_, value)| !value.contains(name))
        {
            return None;
        }
        if self.usual_names.contains(name) {
            return node.pool_and_key(self.labels.as_deref()).filter(is_it);
        }
        self.all_of(node).find(is_it)
    }

    /// Every name that the node's pool goes by, with its key.
    fn all_of<'n>(&self, node: &'n Node) -> impl Iterator<Item = (&'n str, &str)> {
        let given = self.labels.iter().flat_map(|labels| node.pools_under(labels));
        let deployment = node.machine_deployment().map(|name| (name, CLUSTER_API_OWNER));
        given.chain(node.detected_pools()).chain(deployment)
    }

    fn of<'n>(&self, node: &'n Node) -> Option<(&'n str, &str)> {
        let preferred = self.preferred.iter().find_map(|name| self.find(node, name));
        preferred.or_else(|| node.pool_and_key(self.labels.as_deref()))
    }
}

impl Snapshot {
    /// The same cluster, in which these pools go by these very names.
    pub(crate) fn with_pool_names<'n>(
        &self,
        names: impl IntoIterator<Item = &'n String>,
    ) -> Cow<'_, Self> {
        let mut snapshot = Cow::Borrowed(self);
        for name in names {
            let is_known = self.naming.usual_names.contains(name.as_str())
                || self.naming.preferred.contains(name);
            if !is_known && self.has_nodes_in(name) {
                snapshot.to_mut().naming.preferred.push(name.clone());
            }
        }
        snapshot
    }

    pub(crate) fn is_in_pools(&self, node: &Node, pools: &[String]) -> bool {
        self.naming.is_in(node, pools)
    }

    /// The pool that a node belongs to, going by this snapshot's options.
    pub fn pool_of<'a>(&self, node: &'a Node) -> Option<&'a str> {
        self.naming.of(node).map(|(pool, _)| pool)
    }

    /// The nodes of a pool. The error for a pool with none suggests the nearest name.
    pub fn nodes_of(&self, pool: &str) -> Result<Vec<&Node>> {
        let nodes: Vec<_> = self.nodes_in(pool).collect();
        if nodes.is_empty() { Err(self.unknown_pool(pool)) } else { Ok(nodes) }
    }

    pub(crate) fn nodes_in<'s>(&'s self, pool: &str) -> impl Iterator<Item = &'s Node> {
        self.nodes.iter().filter(move |node| self.naming.find(node, pool).is_some())
    }

    pub(crate) fn has_nodes_in(&self, pool: &str) -> bool {
        self.nodes_in(pool).next().is_some()
    }

    /// The labels or annotations that name a pool. For a pool with no nodes, those that may.
    pub(crate) fn keys_of_pool(&self, pool: &str) -> BTreeSet<&str> {
        let own: BTreeSet<_> =
            self.nodes.iter().filter_map(|node| Some(self.naming.find(node, pool)?.1)).collect();
        if !own.is_empty() {
            return own;
        }
        if self.node_pool(pool).is_some() {
            return [NODE_POOL_LABEL].into();
        }
        let described = self.described_pool(pool).and_then(|pool| pool.pool_key());
        let detected = self.nodes.iter().filter_map(|node| Some(node.platform()?.pool.key()));
        let given = self.naming.labels.iter().flat_map(|labels| labels.split(','));
        detected.chain(given).chain(described).collect()
    }

    /// Whether Karpenter, rather than the cluster autoscaler, scales a pool.
    pub(crate) fn is_karpenter_pool(&self, pool: &str) -> bool {
        match self.has_nodes_in(pool) {
            true => self.nodes_in(pool).all(Node::is_karpenter),
            false => self.node_pool(pool).is_some(),
        }
    }

    /// The names of the pools that have nodes.
    pub(crate) fn pool_names(&self) -> BTreeSet<&str> {
        self.nodes.iter().filter_map(|node| self.pool_of(node)).collect()
    }

    pub(crate) fn unknown_pool(&self, pool: &str) -> Error {
        let known = self.pool_names();
        let help = match (nearest(pool, known.iter().copied()), &self.options.pool_label) {
            (Some(nearest), _) => format!("did you mean {nearest}?"),
            _ if !known.is_empty() => {
                format!("the pools are: {}", Vec::from_iter(known).join(", "))
            }
            (_, Some(label)) => format!("no node has the label {label}; check {POOL_LABEL}"),
            (_, None) => format!("no node has a known pool label; name yours with {POOL_LABEL}"),
        };
        Error::input(codes::UNKNOWN_POOL, format!("no node is in the pool {pool:?}"))
            .with_help(help)
    }
}
