//! Which nodes an edit or a query is about.

use crate::{
    Error, Result, Selector, Snapshot,
    apimachinery::names::check_name,
    codes,
    diagnostics::options::{POOLS, SELECTOR},
    snapshot::Node,
};

/// Nodes chosen by name, or else by pool and by label.
#[derive(Clone, Debug)]
pub struct NodeSelection<'a> {
    names: Vec<&'a str>,
    pools: &'a [String],
    selector: Selector,
}

impl<'a> NodeSelection<'a> {
    /// Checks the choice. A name may start with `node/`, as `kubectl get -o name` prints it.
    pub fn new(names: &'a [String], pools: &'a [String], selector: Option<&str>) -> Result<Self> {
        let bare = |name: &'a String| {
            ["node/", "nodes/"].iter().find_map(|kind| name.strip_prefix(kind)).unwrap_or(name)
        };
        let mut names: Vec<_> = names.iter().map(bare).collect();
        names.sort();
        names.dedup();
        for name in &names {
            check_name(name)?;
        }
        let has_selector = selector.is_some();
        let selector: Selector = selector.unwrap_or_default().parse()?;
        let is_by_name = !names.is_empty();
        let is_by_pool_or_label = !pools.is_empty() || has_selector;
        let problem = if !is_by_name && !is_by_pool_or_label {
            "no node is chosen"
        } else if is_by_name && is_by_pool_or_label {
            "nodes are chosen both by name and by pool or label"
        } else if has_selector && selector.is_empty() {
            // An unset shell variable must not stand for the whole cluster.
            "the selector is empty"
        } else {
            return Ok(Self { names, pools, selector });
        };
        Err(Error::input(codes::INVALID_ARGUMENT, problem)
            .with_help(format!("name the nodes, or else give {POOLS} or {SELECTOR}")))
    }

    /// The names, if that is how the nodes are chosen. No other node need be read then.
    pub fn names(&self) -> &[&'a str] {
        &self.names
    }

    /// The chosen nodes, sorted by name. There is at least one.
    pub fn among<'s>(&self, snapshot: &'s Snapshot) -> Result<Vec<&'s Node>> {
        if !self.names.is_empty() {
            let find = |name: &&str| {
                snapshot.node(name).ok_or_else(|| {
                    Error::input(codes::UNKNOWN_NODE, format!("there is no node {name:?}"))
                        .with_help("`kubectl get nodes` lists them")
                })
            };
            return self.names.iter().map(find).collect();
        }
        // A pool that does not exist is an error, even if the others have nodes.
        for pool in self.pools {
            snapshot.nodes_of(pool)?;
        }
        let is_chosen = |node: &&Node| {
            (self.pools.is_empty() || snapshot.is_in_pools(node, self.pools))
                && self.selector.matches(&node.metadata.labels)
        };
        let nodes: Vec<_> = snapshot.nodes().iter().filter(is_chosen).collect();
        if nodes.is_empty() {
            let within = if self.pools.is_empty() { "" } else { " of those pools" };
            let message = format!("no node{within} matches {}", self.selector);
            return Err(Error::input(codes::UNKNOWN_NODE, message)
                .with_help("`kubectl get nodes --show-labels` lists their labels"));
        }
        Ok(nodes)
    }
}
