//! What a migration does to Karpenter's NodePools, and what it has to know of them.

use super::action::Action;
use crate::{
    Finding, Snapshot, codes,
    diagnostics::naming_pool,
    priorities::owning_tool,
    snapshot::{Kind, NodePool},
    undo::node_pool::{NodePoolEdit, is_capped, limit_before_our_cap},
};

const MANAGED_BY: &str = "app.kubernetes.io/managed-by";

/// The NodePools to cap, and those whose cap of ours is to be lifted.
pub(super) struct NodePoolEdits<'a> {
    pub cap: Vec<&'a NodePool>,
    pub uncap: Vec<&'a NodePool>,
    pub findings: Vec<Finding>,
}

impl<'a> NodePoolEdits<'a> {
    pub fn plan(snapshot: &'a Snapshot, pools: &[String], to: &[String]) -> Self {
        let targets: Vec<_> = to.iter().filter_map(|name| snapshot.node_pool(name)).collect();
        let uncap =
            targets.iter().copied().filter(|pool| limit_before_our_cap(pool).is_some()).collect();
        let mut edits = Self { cap: Vec::new(), uncap, findings: Vec::new() };
        for name in pools.iter().filter(|name| snapshot.is_karpenter_pool(name)) {
            match snapshot.node_pool(name) {
                Some(pool) if pool.metadata.labels.get(MANAGED_BY) == Some("eks") => {
                    let message =
                        "it belongs to EKS Auto Mode and must not be edited, so it may grow again";
                    let help = "turn it off afterwards, with `aws eks update-cluster-config`";
                    let finding = Finding::warning(codes::NODE_POOL_NOT_CAPPED, message);
                    edits
                        .findings
                        .push(finding.with_help(help).on(format_args!("NodePool {name}")));
                }
                Some(pool) if pool.spec.replicas.is_none() => {
                    edits.findings.extend(reverted_cap(pool));
                    edits.cap.push(pool);
                }
                Some(_) => {
                    let finding = Finding::warning(
                        codes::NODE_POOL_NOT_CAPPED,
                        "it is static, so Karpenter keeps its emptied nodes",
                    );
                    edits.findings.push(
                        finding
                            .with_help("set its `replicas` to 0 afterwards")
                            .on(format_args!("NodePool {name}")),
                    );
                }
                None if snapshot.is_complete(Kind::NodePool) => {}
                None => edits
                    .findings
                    .push(not_capped(name, "it is not in the input, or may not be listed")),
            }
        }
        edits.findings.extend(
            targets.iter().filter_map(|target| outranked(snapshot, &[pools, to].concat(), target)),
        );
        edits
    }

    /// The targets are let grow first.
    pub fn waves(&self) -> Vec<Vec<Action>> {
        let wave = |pools: &[&NodePool], edit| {
            pools.iter().map(|pool| Action::EditNodePool(pool.name().into(), edit)).collect()
        };
        vec![wave(&self.uncap, NodePoolEdit::Uncap), wave(&self.cap, NodePoolEdit::Cap)]
    }

    /// Whether any of them is not yet as it should be.
    pub fn has_work(&self) -> bool {
        !self.uncap.is_empty() || self.cap.iter().any(|pool| !is_capped(pool))
    }
}

fn reverted_cap(pool: &NodePool) -> Option<Finding> {
    let message = format!(
        "{} owns the NodePool and may revert its cap, so Karpenter may grow it again",
        owning_tool(&pool.metadata)?
    );
    let help = "set `limits.cpu: \"0\"` in its source, or pause its sync meanwhile";
    let finding = Finding::warning(codes::NODE_POOL_NOT_CAPPED, message).with_help(help);
    Some(finding.on(pool.metadata.describe(Kind::NodePool)))
}

pub(super) fn not_capped(name: &str, reason: &str) -> Finding {
    let message = format!(
        "Karpenter may grow the pool {name} again for the evicted pods: its NodePool cannot be capped, as {reason}"
    );
    let patch = r#"{"spec":{"limits":{"cpu":"0"}}}"#;
    let command = format!("kubectl patch nodepool {{pool}} --type merge -p '{patch}'");
    let help = format!("cap it first: {}", naming_pool(&command, name));
    Finding::warning(codes::NODE_POOL_NOT_CAPPED, message)
        .with_help(help)
        .on(format_args!("NodePool {name}"))
}

/// Karpenter takes the first NodePool that suits a pod, whatever the prices.
fn outranked(snapshot: &Snapshot, named: &[String], target: &NodePool) -> Option<Finding> {
    let is_rival = |other: &&NodePool| {
        let is_named = named.iter().any(|name| name == other.name());
        let is_as_open = other
            .spec
            .template
            .spec
            .taints
            .iter()
            .all(|taint| target.spec.template.spec.taints.contains(taint));
        !is_named
            && is_as_open
            && other.provisions()
            && !is_capped(other)
            && other.precedence() > target.precedence()
    };
    let rival = snapshot.node_pools.iter().filter(is_rival).max_by_key(|pool| pool.precedence())?;
    let message = format!(
        "Karpenter tries the NodePool {} before {}, so pods that have no room reserved may land there",
        rival.name(),
        target.name()
    );
    let help = format!("give {} a `weight` above {}", target.name(), rival.spec.weight);
    Some(
        Finding::warning(codes::NODE_POOL_OUTRANKED, message)
            .with_help(help)
            .on(target.metadata.describe(Kind::NodePool)),
    )
}
