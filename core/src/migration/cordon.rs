//! Planning a cordon, with the edit of the priorities that goes before it.

use std::time::SystemTime;

use schemars::JsonSchema;
use serde::Serialize;

use super::{
    cordon_request::{CordonRequest, UncordonRequest},
    pool_checks::cordoned_target,
    pool_names::{check_pools, distinct},
    rule_edit::RuleEdit,
};
use crate::{
    Finding, Result, Snapshot,
    apimachinery::write::Write,
    codes, priorities,
    priorities::{DEFAULT_PRIORITY, PriorityChange, RuleChange},
    snapshot::Node,
    undo::{intent::Intent, log::Log, operation::Operation},
};

/// What a cordon or an uncordon did, or would do.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Cordon {
    /// The id to give to `undo`.
    pub id: String,
    /// Whether `undo` will know that id: not if everything was already as asked.
    pub undoable: bool,
    /// Whether nothing was written.
    pub dry_run: bool,
    /// Every node of the pools.
    pub nodes: Vec<NodeCordon>,
    /// The edit of the priority ConfigMap. Null if none is asked for.
    pub priorities: Option<PriorityChange>,
    /// What to know first.
    pub findings: Vec<Finding>,
}

/// One node of a cordoned or uncordoned pool.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct NodeCordon {
    /// The node's name.
    pub name: String,
    /// Its pool.
    pub pool: String,
    /// False if it already was as asked.
    pub changed: bool,
}

/// Says what cordoning would do.
pub fn plan_cordon(snapshot: &Snapshot, request: &CordonRequest) -> Result<Cordon> {
    let work = CordonWork::cordon(snapshot, request, SystemTime::UNIX_EPOCH)?;
    Ok(Cordon { dry_run: true, ..work.answer })
}

/// Says what uncordoning would do.
pub fn plan_uncordon(snapshot: &Snapshot, request: &UncordonRequest) -> Result<Cordon> {
    let work = CordonWork::uncordon(snapshot, request, SystemTime::UNIX_EPOCH)?;
    Ok(Cordon { dry_run: true, ..work.answer })
}

/// A plan, and the writes that it takes.
#[derive(Debug)]
pub struct CordonWork<'a> {
    /// The plan.
    pub answer: Cordon,
    /// Makes the writes.
    pub operation: Operation,
    /// Plans the ConfigMap's edit again, after a conflict.
    pub rules: Option<RuleEdit>,
    /// The nodes that need a write.
    pub nodes: Vec<&'a Node>,
    /// What their `spec.unschedulable` is to be.
    pub unschedulable: bool,
}

impl<'a> CordonWork<'a> {
    /// Plans a cordon.
    pub fn cordon(
        snapshot: &'a Snapshot,
        request: &CordonRequest,
        now: SystemTime,
    ) -> Result<Self> {
        let mut work =
            Self::new(snapshot, request, &Intent::Cordon(request.pool_change()), false, now)?;
        let findings = &mut work.answer.findings;
        findings.extend(
            distinct(&request.prioritize).iter().filter_map(|pool| cordoned_target(snapshot, pool)),
        );
        if work.rules.is_none() {
            findings.extend(winners_among(snapshot, &request.pools));
        }
        Ok(work)
    }

    /// Plans an uncordon.
    pub fn uncordon(
        snapshot: &'a Snapshot,
        request: &UncordonRequest,
        now: SystemTime,
    ) -> Result<Self> {
        let intent = Intent::Uncordon { pools: request.pools.clone() };
        Self::new(
            snapshot,
            &CordonRequest::new(&request.pools).dry_run(request.dry_run),
            &intent,
            false,
            now,
        )
    }

    /// The write of the priority ConfigMap, if one is needed, and what plans it again.
    pub fn priorities_write(&self, snapshot: &Snapshot) -> Option<(Write, &RuleEdit)> {
        let write = self.operation.prioritize(snapshot, self.answer.priorities.as_ref()?)?;
        Some((write, self.rules.as_ref()?))
    }

    /// `has_other_work` says whether the operation has more to do than this cordon.
    pub(super) fn new(
        snapshot: &'a Snapshot,
        request: &CordonRequest,
        intent: &Intent,
        has_other_work: bool,
        now: SystemTime,
    ) -> Result<Self> {
        let mut findings = check_pools(snapshot, request)?;
        let named = snapshot.with_pool_names(request.pools.iter().chain(&request.prioritize));
        let rules = rule_edit(snapshot, request, &mut findings);
        let priorities = rules.as_ref().map(|rules| rules.plan(snapshot)).transpose()?;
        let unschedulable = !matches!(intent, Intent::Uncordon { .. });
        let nodes = snapshot.nodes.iter().filter(|node| snapshot.is_in_pools(node, &request.pools));
        let nodes: Vec<_> = nodes.collect();
        let edits_priorities = priorities.as_ref().is_some_and(PriorityChange::is_needed);
        let mut operation = Operation::new(snapshot, intent, now);
        if edits_priorities
            || has_other_work
            || nodes.iter().any(|node| node.spec.unschedulable != unschedulable)
        {
            operation = operation.with_new_work();
        }
        if let Some(change) = &priorities {
            findings.extend_from_slice(&change.findings);
            operation = operation.with_priorities(snapshot, change);
        }
        if operation.rolls_back().is_none() {
            let pools = [&request.pools[..], &request.prioritize].concat();
            findings.extend(Log::of(snapshot).overlaps(&pools));
        }

        let work = Self::of_nodes(&named, &nodes, operation, unschedulable);
        let undoable = work.answer.undoable || edits_priorities;
        let answer =
            Cordon { undoable, dry_run: request.dry_run, priorities, findings, ..work.answer };
        Ok(Self { answer, rules, ..work })
    }

    /// Plans to cordon or uncordon these nodes, and nothing else.
    pub(super) fn of_nodes(
        snapshot: &Snapshot,
        nodes: &[&'a Node],
        operation: Operation,
        unschedulable: bool,
    ) -> Self {
        let describe = |node: &&Node| NodeCordon {
            name: node.name().into(),
            pool: snapshot.pool_of(node).unwrap_or_default().into(),
            changed: node.spec.unschedulable != unschedulable,
        };
        let to_write = nodes.iter().filter(|node| operation.cordon(node, unschedulable).is_some());
        let to_write: Vec<_> = to_write.copied().collect();
        let answer = Cordon {
            id: operation.id().into(),
            undoable: !to_write.is_empty() || operation.is_resumed(),
            dry_run: false,
            nodes: nodes.iter().map(describe).collect(),
            priorities: None,
            findings: Vec::new(),
        };
        Self { answer, operation, rules: None, nodes: to_write, unschedulable }
    }

    /// Whether it writes nothing.
    pub fn is_idle(&self) -> bool {
        self.nodes.is_empty()
            && !self.answer.priorities.as_ref().is_some_and(PriorityChange::is_needed)
    }
}

/// The edit that makes the autoscaler prefer the targets, if it scales any of them.
fn rule_edit(
    snapshot: &Snapshot,
    request: &CordonRequest,
    findings: &mut Vec<Finding>,
) -> Option<RuleEdit> {
    let mut lift = Vec::new();
    for pool in distinct(&request.prioritize) {
        if snapshot.is_karpenter_pool(&pool) {
            let message = format!("Karpenter scales the pool {pool}, and reads no priorities");
            let help = "set its NodePool's weight instead";
            findings.push(Finding::info(codes::KARPENTER_POOL, message).with_help(help));
        } else {
            lift.push(pool);
        }
    }
    if lift.is_empty() {
        return None;
    }
    let cordoned = distinct(&request.pools);
    let priority = request.priority.unwrap_or(DEFAULT_PRIORITY);
    Some(RuleEdit::for_cordon(RuleChange { lift, drop: cordoned.clone(), priority, cordoned }))
}

/// A warning for each of these pools that the priorities, as they stand, would have the autoscaler grow.
fn winners_among(snapshot: &Snapshot, pools: &[String]) -> Vec<Finding> {
    if snapshot.priorities_text().is_none() {
        return Vec::new();
    }
    let no_edit = RuleChange {
        lift: Vec::new(),
        drop: Vec::new(),
        priority: DEFAULT_PRIORITY,
        cordoned: distinct(pools),
    };
    // Priorities that cannot be read do not stop a cordon that leaves them alone.
    let mut findings =
        priorities::change(snapshot, &no_edit).map(|change| change.findings).unwrap_or_default();
    findings.retain(|finding| finding.code == codes::CORDONED_POOL_WINS);
    findings
}
