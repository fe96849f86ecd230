//! Planning a cordon, with the edit of the priorities that goes before it.

use std::time::SystemTime;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    Error, Finding, Result, Snapshot, codes,
    diagnostics::{nearest, options::FORCE},
    node_groups::Groups,
    priorities::{
        DEFAULT_PRIORITY, EditRequest, PriorityChange, RuleChange, {self},
    },
    snapshot::{Kind, Node},
    undo::{
        history,
        operation::{Intent, Operation},
    },
};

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
}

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
    /// Whether they are to be cordoned.
    pub set: bool,
}

impl<'a> CordonWork<'a> {
    /// Plans a cordon.
    pub fn cordon(
        snapshot: &'a Snapshot,
        request: &CordonRequest,
        now: SystemTime,
    ) -> Result<Self> {
        Self::new(snapshot, request, request.intent("cordon", "--prioritize"), true, now)
    }

    /// Plans an uncordon.
    pub fn uncordon(
        snapshot: &'a Snapshot,
        request: &UncordonRequest,
        now: SystemTime,
    ) -> Result<Self> {
        let (pools, dry_run) = (request.pools.clone(), request.dry_run);
        let request = CordonRequest { pools, dry_run, ..CordonRequest::default() };
        let intent = request.intent("uncordon", "");
        let intent = Intent { lowers: intent.raises, raises: intent.lowers, ..intent };
        Self::new(snapshot, &request, intent, false, now)
    }

    pub(super) fn new(
        snapshot: &'a Snapshot,
        request: &CordonRequest,
        mut intent: Intent,
        set: bool,
        now: SystemTime,
    ) -> Result<Self> {
        let (pools, targets) = (distinct(&request.pools), distinct(&request.prioritize));
        let mut findings = check_pools(snapshot, request)?;
        let is_for_karpenter = |pool: &String| {
            snapshot.nodes_of(pool).is_ok_and(|nodes| nodes.iter().all(|node| node.is_karpenter()))
        };
        let (weighted, lift): (Vec<_>, Vec<_>) = targets.into_iter().partition(is_for_karpenter);
        findings.extend(weighted.iter().map(|pool| {
            let message = format!("Karpenter scales the pool {pool}, and reads no priorities");
            Finding::info(codes::KARPENTER_POOL, message)
                .with_help("set its NodePool's weight instead")
        }));
        let priority = request.priority.unwrap_or(DEFAULT_PRIORITY);
        let rules = (!lift.is_empty()).then(|| {
            RuleEdit(Edit::Cordon(RuleChange {
                lift,
                drop: pools.clone(),
                priority,
                cordoned: pools.clone(),
            }))
        });
        let priorities = rules.as_ref().map(|rules| rules.plan(snapshot)).transpose()?;
        findings.extend(priorities.iter().flat_map(|change| change.findings.clone()));
        intent.concerns_priorities = rules.is_some();
        let operation = Operation::new(snapshot, intent, now);

        let (mut described, mut nodes) = (Vec::new(), Vec::new());
        for node in &snapshot.nodes {
            let pool = snapshot.pool_of(node).filter(|pool| pools.iter().any(|p| p == pool));
            let Some(pool) = pool else { continue };
            let changed = node.spec.unschedulable != set;
            described.push(NodeCordon { name: node.name().into(), pool: pool.into(), changed });
            nodes.extend((changed || operation.cordon(node, set).is_some()).then_some(node));
        }
        let edits = priorities.as_ref().is_some_and(PriorityChange::is_needed);
        let answer = Cordon {
            id: operation.id().into(),
            undoable: edits || !nodes.is_empty() || operation.is_resumed(),
            dry_run: request.dry_run,
            nodes: described,
            priorities,
            findings,
        };
        Ok(Self { answer, operation, rules, nodes, set })
    }
}

impl CordonRequest {
    pub(super) fn intent(&self, verb: &str, targets_flag: &str) -> Intent {
        let (mut lowers, mut raises) = (distinct(&self.pools), distinct(&self.prioritize));
        lowers.sort();
        raises.sort();
        let mut words = vec![verb.to_owned()];
        words.extend(lowers.iter().cloned());
        if !raises.is_empty() {
            words.push(format!("{targets_flag} {}", raises.join(",")));
            let unusual = self.priority.filter(|priority| *priority != DEFAULT_PRIORITY);
            words.extend(unusual.map(|priority| format!("--priority {priority}")));
        }
        Intent { command: words.join(" "), lowers, raises, concerns_priorities: false }
    }
}

pub(super) fn distinct(names: &[String]) -> Vec<String> {
    let mut seen = std::collections::BTreeSet::new();
    names.iter().filter(|name| seen.insert(*name)).cloned().collect()
}

fn check_pools(snapshot: &Snapshot, request: &CordonRequest) -> Result<Vec<Finding>> {
    let CordonRequest { pools, prioritize, .. } = request;
    if pools.is_empty() && prioritize.is_empty() {
        return Err(Error::input(codes::INVALID_ARGUMENT, "no pool is named")
            .with_help("`poolwright pools` lists them"));
    }
    if let Some(pool) = pools.iter().find(|pool| prioritize.contains(pool)) {
        return Err(Error::input(codes::SAME_POOL, format!("the pool {pool} is on both sides"))
            .with_help("a pool can be emptied or preferred, not both"));
    }
    snapshot.require(Kind::Node)?;
    let (with_nodes, groups) = (snapshot.pool_names(), Groups::of(snapshot));
    let is_known = |pool: &String| {
        let is_named = |past: &crate::undo::PastOperation| {
            past.command.split([' ', ',']).skip(1).any(|word| word == pool)
        };
        with_nodes.contains(pool.as_str())
            || groups.of_pool(pool).next().is_some()
            // The autoscaler removes a drained pool's nodes, and the command may then be run again.
            || history(snapshot).operations.iter().any(is_named)
    };
    let mut findings = Vec::new();
    for pool in pools.iter().filter(|pool| !with_nodes.contains(pool.as_str())) {
        if !is_known(pool) {
            return Err(snapshot.unknown_pool(pool));
        }
        findings.push(Finding::info(codes::POOL_EMPTY, format!("the pool {pool} has no nodes")));
    }
    for pool in prioritize {
        let mut others = with_nodes.iter().copied().filter(|known| !are_siblings(pool, known));
        // Where the autoscaler lists every group, half of a name is no new pool either.
        let is_its_long_form = |known: &&str| {
            snapshot.autoscaler.groups.is_some() && known.split('-').any(|word| word == pool)
        };
        let nearest = nearest(pool, others.clone()).or_else(|| others.find(is_its_long_form));
        if let Some(nearest) = nearest.filter(|_| !request.force && !is_known(pool)) {
            let help = format!("did you mean {nearest}? If it is a new pool, pass {FORCE}");
            return Err(snapshot.unknown_pool(pool).with_help(help));
        }
        if snapshot.nodes_of(pool).is_ok_and(|nodes| nodes.iter().all(|n| n.spec.unschedulable)) {
            let message = format!("every node of the pool {pool} is cordoned");
            let help = format!("run `poolwright uncordon {pool}` first, for them to take pods");
            findings.push(Finding::warning(codes::TARGET_CORDONED, message).with_help(help));
        }
    }
    Ok(findings)
}

/// Whether a name looks like the next in a series, as `pool-2` or `pool-b` does, and no typo.
fn are_siblings(new: &str, known: &str) -> bool {
    fn stem(name: &str) -> &str {
        let name = name.rsplit_once('-').filter(|(_, end)| end.len() <= 2).map_or(name, |(s, _)| s);
        name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '-')
    }
    let letters = |name: &str| name.replace(|c: char| c.is_ascii_digit(), "");
    new.len() <= 3 || stem(new) == stem(known) || letters(new) == letters(known)
}

/// An edit of the cluster's priorities, which can be planned again on a newer snapshot.
#[derive(Clone, Debug)]
pub struct RuleEdit(Edit);

#[derive(Clone, Debug)]
enum Edit {
    Cordon(RuleChange),
    ByHand { request: EditRequest, is_adding: bool },
}

impl RuleEdit {
    /// Plans `priorities add` or `priorities remove`, as a cordon of no nodes.
    pub fn by_hand<'a>(
        snapshot: &'a Snapshot,
        request: &EditRequest,
        is_adding: bool,
        now: SystemTime,
    ) -> Result<CordonWork<'a>> {
        let rules = Self(Edit::ByHand { request: request.clone(), is_adding });
        let change = rules.plan(snapshot)?;
        let mut words = vec![format!("priorities {}", if is_adding { "add" } else { "remove" })];
        words.extend(request.pools.iter().cloned());
        words.extend(request.patterns.iter().map(|pattern| format!("--pattern '{pattern}'")));
        words.extend(request.priority.map(|priority| format!("--priority {priority}")));
        let names = [&request.pools[..], &request.patterns].concat();
        let (lowers, raises) = if is_adding { (Vec::new(), names) } else { (names, Vec::new()) };
        let intent = Intent { command: words.join(" "), lowers, raises, concerns_priorities: true };
        let operation = Operation::new(snapshot, intent, now);
        let answer = Cordon {
            id: operation.id().into(),
            undoable: change.is_needed() || operation.is_resumed(),
            dry_run: request.dry_run,
            nodes: Vec::new(),
            findings: change.findings.clone(),
            priorities: Some(change),
        };
        Ok(CordonWork { answer, operation, rules: Some(rules), nodes: Vec::new(), set: true })
    }

    /// What the edit does to this snapshot's ConfigMap.
    pub fn plan(&self, snapshot: &Snapshot) -> Result<PriorityChange> {
        match &self.0 {
            Edit::Cordon(change) => priorities::change(snapshot, change),
            Edit::ByHand { request, is_adding } => {
                priorities::edit_cluster(snapshot, request, *is_adding)
            }
        }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_next_in_a_series_is_no_typo() {
        for (new, known) in
            [("pool-2", "pool-1"), ("spot-b", "spot-a"), ("web-v2", "web"), ("n2-pool", "n1-pool")]
        {
            assert!(super::are_siblings(new, known), "{new}");
        }
        for (new, known) in [("spot-pol", "spot-pool"), ("sopt", "spot"), ("Spot", "spot")] {
            assert!(!super::are_siblings(new, known), "{new}");
        }
    }
}
