//! Why Karpenter does not consolidate a node, by its rules in their order.

mod node_budgets;
mod preferences;
mod replacement;

use std::{rc::Rc, time::Duration};

use rustc_hash::FxHashMap;
use serde_json::json;

pub(super) use self::{
    preferences::{StrictPods, unmet_preferences},
    replacement::{Replacement, Replacements},
};
use super::{
    causes::{Blocker, Reasons},
    fixes, node_rules,
};
use crate::{
    Finding, Snapshot, Timestamp, codes, format_duration, parse_duration,
    snapshot::{
        CAPACITY_TYPE_LABEL, DISRUPTED, Kind, NODE_POOL_LABEL, Node, NodeClaim, NodePool,
        protection::DO_NOT_DISRUPT,
    },
};

pub(super) struct KarpenterRules<'a> {
    snapshot: &'a Snapshot,
    now: Timestamp,
    /// By their nodes' names.
    claims: FxHashMap<&'a str, &'a NodeClaim>,
    /// The budget that allows nothing, by the NodePool's name and the reason for the disruption.
    spent_budgets: FxHashMap<(&'a str, &'static str), Rc<Blocker>>,
}

impl<'a> KarpenterRules<'a> {
    pub fn new(snapshot: &'a Snapshot, now: Timestamp) -> Self {
        let claims = snapshot
            .node_claims
            .iter()
            .map(|claim| (claim.status.node_name.as_str(), claim))
            .collect();
        let mut spent_budgets = FxHashMap::default();
        for pool in &snapshot.node_pools {
            for reason in [node_budgets::EMPTY, node_budgets::UNDERUTILIZED] {
                spent_budgets.extend(
                    node_budgets::check(snapshot, pool, reason, now)
                        .map(|blocker| ((pool.name(), reason), blocker.into())),
                );
            }
        }
        Self { snapshot, now, claims, spent_budgets }
    }

    /// The rules that come before those about pods.
    pub fn check_node(&self, node: &Node, reasons: &mut Reasons<'_>) {
        let object = || node.metadata.describe(Kind::Node);
        let is_initialized =
            |claim: &NodeClaim| claim.condition("Initialized").is_none_or(|it| it.is_true());
        match self.claims.get(node.name()) {
            None if self.snapshot.is_complete(Kind::NodeClaim)
                && node.label(NODE_POOL_LABEL).is_some() =>
            {
                let finding = Finding::warning(
                    codes::NOT_AUTOSCALED,
                    "it has no NodeClaim, so Karpenter does not manage it",
                );
                reasons.add(
                    Blocker::new(
                        finding.with_help("drain and remove it by hand"),
                        "the lack of a NodeClaim",
                    ),
                    None,
                );
            }
            Some(claim) if !is_initialized(claim) => {
                let finding = Finding::warning(
                    codes::NOT_INITIALIZED,
                    "its NodeClaim is not Initialized",
                )
                .with_help(
                    "check that it is Ready, has lost its startup taints, and reports its devices",
                );
                reasons.add(
                    Blocker::new(finding.on(object()), "a NodeClaim that is not Initialized"),
                    None,
                );
            }
            _ => {}
        }
        if is_leaving(node) {
            reasons.add(node_rules::being_deleted(), None);
        }
        if node.has_karpenter_protection() {
            reasons.add(node_rules::disabled_by_annotation(node, DO_NOT_DISRUPT), None);
        }
        if let Some(name) = node.label(NODE_POOL_LABEL)
            && self.snapshot.is_complete(Kind::NodePool)
            && self.snapshot.node_pool(name).is_none()
        {
            let finding = Finding::warning(
                codes::NOT_AUTOSCALED,
                format!("its NodePool {name} does not exist"),
            );
            reasons.add(
                Blocker::new(
                    finding.with_help("drain and remove it by hand"),
                    format!("the lack of the NodePool {name}"),
                ),
                None,
            );
        }
    }

    /// The rules that come after those about pods.
    pub fn check_pool(&self, node: &Node, is_empty: bool, reasons: &mut Reasons<'_>) {
        let Some(pool) = self.snapshot.node_pool_of(node) else { return };
        let claim = self.claims.get(node.name());
        let disruption = &pool.spec.disruption;
        if pool.spec.replicas.is_some() {
            let finding = Finding::warning(
                codes::NOT_AUTOSCALED,
                "its NodePool is static, and is never consolidated",
            );
            return reasons.add(
                of_pool(pool, finding.with_help("lower its `replicas`"), "the fixed `replicas`"),
                None,
            );
        }
        let lacks_labels = node.machine_type().is_none()
            || node.zone().is_none()
            || node.label(CAPACITY_TYPE_LABEL).is_none();
        if claim.is_some() && lacks_labels && !is_empty {
            let finding = Finding::warning(
                codes::CONSOLIDATION_OFF,
                "it lacks its instance-type, zone or capacity-type label",
            );
            reasons.add(
                Blocker::new(
                    finding.with_help("restore that label, or drain the node"),
                    "a missing label",
                ),
                None,
            );
        }
        if disruption.consolidate_after == "Never" {
            reasons.add(
                turned_off(pool, "consolidateAfter", "Never", "5m", "keeps even its empty nodes"),
                None,
            );
        }
        if disruption.consolidation_policy == "WhenEmpty" && !is_empty {
            reasons.add(
                turned_off(
                    pool,
                    "consolidationPolicy",
                    "WhenEmpty",
                    "WhenEmptyOrUnderutilized",
                    "keeps every node that has a pod",
                ),
                None,
            );
        }
        reasons.extend(claim.and_then(|claim| self.waiting(pool, claim)));
        let reason = if is_empty { node_budgets::EMPTY } else { node_budgets::UNDERUTILIZED };
        reasons.extend(self.spent_budgets.get(&(pool.name(), reason)).cloned());
    }

    fn waiting(&self, pool: &NodePool, claim: &NodeClaim) -> Option<Blocker> {
        let period = &pool.spec.disruption.consolidate_after;
        let since = claim
            .status
            .last_pod_event_time
            .or_else(|| claim.condition("Initialized")?.last_transition_time)?;
        let elapsed =
            u64::try_from(self.now.unix_seconds() - since.unix_seconds()).unwrap_or_default();
        let left = parse_duration(period)
            .ok()?
            .checked_sub(Duration::from_secs(elapsed))
            .filter(|left| !left.is_zero())?;
        let message = format!(
            "its pods last changed at {since}, so `consolidateAfter: {period}` keeps it for another {}",
            format_duration(left)
        );
        let finding = Finding::info(codes::CONSOLIDATE_AFTER, message)
            .with_help("wait; if pods come and go more often than that, shorten it");
        Some(of_pool(pool, finding, &format!("`consolidateAfter: {period}`")))
    }

    /// What the snapshot does not show, if it has Karpenter's nodes.
    pub fn gaps(&self) -> Vec<Finding> {
        let nodes = || self.snapshot.nodes.iter().filter(|node| node.is_karpenter());
        if nodes().next().is_none() {
            return Vec::new();
        }
        let mut findings = Vec::from_iter(
            self.snapshot.gap(Kind::NodePool, "Karpenter's default policy is assumed"),
        );
        findings.extend(
            self.snapshot.gap(Kind::NodeClaim, "`consolidateAfter` is taken to have run out"),
        );
        let is_balanced = nodes()
            .filter_map(|node| self.snapshot.node_pool_of(node))
            .any(|pool| pool.spec.disruption.consolidation_policy == "Balanced");
        let balanced = if is_balanced { "the Balanced policy's score, " } else { "" };
        let message = format!(
            "Karpenter may also keep a node for reasons that a snapshot cannot show: {balanced}a nomination for a pending pod, \
             a cheaper type that is out of stock, a capacity buffer, a failed recheck, or a search that timed out"
        );
        let help = "`kubectl get events -A --field-selector reason=Unconsolidatable` gives its own verdicts";
        findings.push(Finding::info(codes::KARPENTER_UNSEEN, message).with_help(help));
        findings
    }
}

fn is_leaving(node: &Node) -> bool {
    node.metadata.deletion_timestamp.is_some()
        || node.spec.taints.iter().any(|taint| taint.key == DISRUPTED)
}

fn of_pool(pool: &NodePool, finding: Finding, setting: &str) -> Blocker {
    let object = pool.metadata.describe(Kind::NodePool);
    Blocker::new(finding.on(&object), format!("{setting} of {object}"))
}

fn turned_off(pool: &NodePool, field: &str, value: &str, better: &str, effect: &str) -> Blocker {
    let setting = format!("`{field}: {value}`");
    let finding = Finding::warning(
        codes::CONSOLIDATION_OFF,
        format!("with {setting}, the NodePool {effect}"),
    )
    .with_help(format!("change it to `{better}`"));
    of_pool(pool, finding, &setting)
        .fixed_by(Some(fixes::set_disruption(pool, &json!({ field: better }))))
}
