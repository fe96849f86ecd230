//! One taint edit, over many nodes.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{DiffTaintsRequest, SYNTAX, Taint, TaintDiff, diff_taints, parse_specs};
use crate::{Error, Result, Snapshot, codes, nodes::selection::NodeSelection, snapshot::Node};

/// Asks for the taints of some nodes to be edited.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct TaintRequest {
    /// The nodes, by name. Give these, or else `pools` or `selector`.
    pub nodes: Vec<String>,
    /// The nodes of these pools.
    pub pools: Vec<String>,
    /// The nodes with these labels, written as for `kubectl -l`.
    pub selector: Option<String>,
    /// As for kubectl: `key=value:Effect` or `key:Effect` adds, `key:Effect-` or `key-` removes.
    pub specs: Vec<String>,
    /// Let a taint replace one with the same key and effect but another value.
    pub overwrite: bool,
    /// Let a taint replace every other with its key, whatever their effect.
    pub replace_by_key: bool,
    /// How often to read a node again and retry after a conflict. Default: 50.
    pub retries: Option<u32>,
    /// Say what would change, and write nothing.
    pub dry_run: bool,
}

impl TaintRequest {
    /// Applies these specs. Choose the nodes with `nodes`, or else `pools` or `selector`.
    pub fn new(specs: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { specs: specs.into_iter().map(Into::into).collect(), ..Self::default() }
    }
}

crate::setters! {
    TaintRequest {
        nodes: texts,
        pools: texts,
        selector: text,
        overwrite: switch,
        replace_by_key: switch,
        retries: some(u32),
        dry_run: switch,
    }
}

/// What a taint edit did, or would do.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct TaintReport {
    /// Whether nothing was written.
    pub dry_run: bool,
    /// The id to give to `undo`. It is `unchanged` if there is nothing to undo, and null in a plan.
    pub id: Option<String>,
    /// Each chosen node, sorted by name.
    pub nodes: Vec<NodeTaints>,
}

/// What a taint edit does to one node.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct NodeTaints {
    /// The node's name.
    pub name: String,
    /// Whether its taints are any different.
    pub changed: bool,
    /// Its taints after the edit.
    pub taints: Vec<Taint>,
    /// The taints that are new, or have a new value.
    pub added: Vec<Taint>,
    /// The taints that are gone, or were replaced.
    pub removed: Vec<Taint>,
}

impl TaintRequest {
    /// Checks all that can be checked without a cluster, and says which nodes are meant.
    #[doc(hidden)]
    pub fn choice(&self) -> Result<NodeSelection<'_>> {
        if self.specs.is_empty() {
            return Err(Error::input(codes::INVALID_TAINT, "no taint is given").with_help(SYNTAX));
        }
        parse_specs(&self.specs)?;
        NodeSelection::new(&self.nodes, &self.pools, self.selector.as_deref())
    }

    /// What the edit does to `node`.
    #[doc(hidden)]
    pub fn on(&self, node: &Node) -> Result<NodeTaints> {
        let request = DiffTaintsRequest {
            taints: Taint::all_of(node)?,
            specs: self.specs.clone(),
            overwrite: self.overwrite,
            replace_by_key: self.replace_by_key,
        };
        let TaintDiff { changed, taints, added, removed, .. } =
            diff_taints(&request).map_err(|error| error.about(format!("node {}", node.name())))?;
        Ok(NodeTaints { name: node.name().into(), changed, taints, added, removed })
    }
}

/// Says what a taint edit would do to the nodes of a snapshot.
///
/// ```
/// use poolwright_core::taints::{TaintRequest, plan_taints};
/// let snapshot = "{apiVersion: v1, kind: Node, metadata: {name: a}}".parse()?;
/// let request = TaintRequest::new(["gpu:NoSchedule"]).nodes(["a"]);
/// assert!(plan_taints(&snapshot, &request)?.nodes[0].changed);
/// # Ok::<(), poolwright_core::Error>(())
/// ```
pub fn plan_taints(snapshot: &Snapshot, request: &TaintRequest) -> Result<TaintReport> {
    let nodes = request.choice()?.among(snapshot)?;
    let nodes = nodes.into_iter().map(|node| request.on(node)).collect::<Result<_>>()?;
    Ok(TaintReport { dry_run: true, id: None, nodes })
}
