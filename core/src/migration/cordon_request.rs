//! What a cordon or an uncordon is asked to do.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::undo::intent::PoolChange;

/// Pools to cordon, and pools for the autoscaler to prefer.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct CordonRequest {
    /// The pools whose nodes take no more pods.
    pub pools: Vec<String>,
    /// The pools to lift in the priority ConfigMap. With none, it is left alone.
    pub prioritize: Vec<String>,
    /// The priority to lift them to. 100 when absent.
    pub priority: Option<i64>,
    /// Accept a pool to lift that has no nodes, no known group, and nearly another's name.
    pub force: bool,
    /// Plan, and write nothing.
    pub dry_run: bool,
    /// The pools to lift that a migration has been given a shape for.
    #[serde(skip)]
    pub(super) shaped: Vec<String>,
}

impl CordonRequest {
    /// Asks for these pools to be cordoned.
    ///
    /// ```
    /// use poolwright_core::migration::{CordonRequest, plan_cordon};
    /// let snapshot = "{kind: Node, metadata: {name: a, labels: {agentpool: old}}}".parse()?;
    /// let plan = plan_cordon(&snapshot, &CordonRequest::new(["old"]).prioritize(["spot"]))?;
    /// assert!(plan.nodes[0].changed);
    /// # Ok::<(), poolwright_core::Error>(())
    /// ```
    pub fn new(pools: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self::default().pools(pools)
    }

    pub(super) fn pool_change(&self) -> PoolChange {
        PoolChange::new(&self.pools, &self.prioritize, self.priority)
    }
}

crate::setters!(CordonRequest {
    pools: texts,
    prioritize: texts,
    priority: some(i64),
    force: switch,
    dry_run: switch,
});

/// Pools to uncordon.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct UncordonRequest {
    /// The pools whose nodes take pods again, whoever cordoned them.
    pub pools: Vec<String>,
    /// Plan, and write nothing.
    pub dry_run: bool,
}

impl UncordonRequest {
    /// Asks for these pools to be uncordoned.
    pub fn new(pools: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self::default().pools(pools)
    }
}

crate::setters!(UncordonRequest { pools: texts, dry_run: switch });
