//! Pools: the nodes that share a pool label.

use std::collections::BTreeSet;

use super::{Node, Snapshot};
use crate::{
    Error, Result, codes,
    diagnostics::{nearest, options::POOL_LABEL},
};

impl Snapshot {
    pub(crate) fn is_in_pools(&self, node: &Node, pools: &[String]) -> bool {
        self.pool_of(node).is_some_and(|pool| pools.iter().any(|name| name == pool))
    }

    /// The pool that a node belongs to, going by this snapshot's options.
    pub fn pool_of<'a>(&self, node: &'a Node) -> Option<&'a str> {
        node.pool(self.options.pool_label.as_deref())
    }

    /// The nodes of a pool. The error for a pool with none suggests the nearest name.
    pub fn nodes_of(&self, pool: &str) -> Result<Vec<&Node>> {
        let nodes: Vec<_> =
            self.nodes.iter().filter(|node| self.pool_of(node) == Some(pool)).collect();
        if nodes.is_empty() { Err(self.unknown_pool(pool)) } else { Ok(nodes) }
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
