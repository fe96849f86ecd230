//! What a caller asks of a drain: a migration off chosen nodes, to wherever the scheduler finds room.

use std::{
    collections::BTreeSet,
    num::NonZeroUsize,
    time::{Duration, SystemTime},
};

use super::{
    limits::{MaxUnavailable, parse_limit},
    pod_scope::PodScope,
    policy::{OnFailure, RunPolicy, run_request},
    work::{Roll, RunWork, edit_nodes},
};
use crate::{
    Error, Result, Selector, Snapshot, codes,
    cost::Pricing,
    nodes::selection::NodeSelection,
    snapshot::Node,
    undo::{
        intent::Intent,
        log::Log,
        operation::{NodeEdit, Operation},
        record::Records,
        start::Start,
    },
};

run_request! {
    /// Nodes to empty. Name them, or else choose them by pool, zone and label together.
    DrainRequest = DrainGoal {
        /// The nodes' names.
        nodes: Vec<String> => texts,
        /// Only the nodes of these pools.
        pools: Vec<String> => texts,
        /// Only the nodes in these zones.
        zones: Vec<String> => texts,
        /// Only the nodes that this label selector matches.
        selector: Option<String> => text,
        /// Move only the pods that this label selector matches.
        pod_selector: Option<String> => text,
        /// The seconds that each pod gets to shut down, in place of its own grace period.
        grace_period: Option<u32> => some(u32),
        /// How many nodes to drain at a time. All of them when absent.
        batch: Option<NonZeroUsize> => some(NonZeroUsize),
        /// A shell command to run for each emptied node, whose name it finds in `POOLWRIGHT_NODE`. If
        /// it fails, the drain stops.
        after_node: Option<String> => text,
        /// How long after the start a new batch may still begin, such as `2h`. No limit when absent.
        #[serde(deserialize_with = "crate::apimachinery::timeout::Timeout::as_text")]
        #[schemars(with = "Option<crate::apimachinery::timeout::Timeout>")]
        deadline: Option<String> => duration,
        /// What to do if the drain fails. `rollback` uncordons the nodes. It stops when absent.
        on_failure: OnFailure => value(OnFailure),
        /// Prices and a discount, over the built-in rates.
        pricing: Pricing => value(Pricing),
    }
}

impl DrainGoal {
    pub(super) fn check(&self, policy: &RunPolicy) -> Result<()> {
        self.selection(&self.node_selector())?;
        self.scope(policy)?;
        self.deadline()?;
        let Some(conflict) = self.conflict_with_command(policy) else { return Ok(()) };
        let message = format!("a command cannot run after each node of a drain that {conflict}");
        Err(Error::input(codes::INVALID_ARGUMENT, message).with_help("leave out one of the two"))
    }

    /// The command may delete its node, so the node has to be empty, and has to stay so.
    fn conflict_with_command(&self, policy: &RunPolicy) -> Option<&'static str> {
        self.after_node.as_ref()?;
        if self.pod_selector.is_some() || !policy.exclude_namespaces.is_empty() {
            Some("leaves some pods where they are")
        } else if policy.no_wait {
            Some("does not wait for its replacements")
        } else {
            (self.on_failure == OnFailure::Rollback).then_some("is rolled back if it fails")
        }
    }

    pub(super) fn intent(&self) -> Result<Intent> {
        let selector = self.node_selector();
        let nodes = self.selection(&selector)?.names().iter().map(ToString::to_string).collect();
        Ok(Intent::Drain { nodes, pools: self.pools.clone(), selector })
    }

    fn deadline(&self) -> Result<Option<Duration>> {
        Ok(parse_limit("deadline", &self.deadline)?.filter(|limit| !limit.is_zero()))
    }

    /// The selector and the zones as one selector.
    fn node_selector(&self) -> Option<String> {
        let zones = (!self.zones.is_empty())
            .then(|| format!("topology.kubernetes.io/zone in ({})", self.zones.join(",")));
        let terms: Vec<_> = self.selector.clone().into_iter().chain(zones).collect();
        (!terms.is_empty()).then(|| terms.join(","))
    }

    fn selection<'a>(&'a self, selector: &Option<String>) -> Result<NodeSelection<'a>> {
        let is_label_value = |zone: &&String| {
            !zone.is_empty() && zone.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
        };
        if let Some(zone) = self.zones.iter().find(|zone| !is_label_value(zone)) {
            let message = format!("{zone:?} is not a zone's name");
            return Err(Error::input(codes::INVALID_NAME, message)
                .with_help("give a value of the nodes' label topology.kubernetes.io/zone"));
        }
        NodeSelection::new(&self.nodes, &self.pools, selector.as_deref())
    }

    fn scope(&self, policy: &RunPolicy) -> Result<PodScope> {
        let selector = self.pod_selector.as_deref().map(str::parse::<Selector>).transpose()?;
        Ok(PodScope { selector, grace_period: self.grace_period, ..PodScope::of(policy) })
    }

    /// Chooses the nodes. Those that join later are not drained.
    pub(super) fn work(
        &self,
        snapshot: &Snapshot,
        policy: &RunPolicy,
        now: SystemTime,
    ) -> Result<RunWork> {
        let mut nodes = self.selection(&self.node_selector())?.among(snapshot)?;
        let is_rolling = self.batch.is_some() || self.after_node.is_some();
        let scope = self.scope(policy)?;
        let mut operation = Operation::new(snapshot, &self.intent()?, now);
        if is_rolling || has_work(snapshot, &nodes, &scope) {
            operation = operation.with_new_work();
        }

        let id = operation.id();
        let log = Log::of(snapshot);
        let has_cordoned = |node: &Node| {
            Records::of(&node.metadata).get(id).is_some_and(|record| record.cordon.is_some())
        };
        // Every node is tainted before the first batch begins. Its nodes may be gone by now.
        let has_begun = is_rolling
            && nodes.iter().any(|node| node.awaits_drain(id))
            && (snapshot.nodes.iter().any(has_cordoned) || log.has_begun_to_move(id));
        if has_begun {
            nodes.retain(|node| node.awaits_drain(id));
        }
        let pools: BTreeSet<_> = nodes.iter().filter_map(|node| snapshot.pool_of(node)).collect();
        operation.set_pools(pools.into_iter().map(String::from).collect());
        let names: Vec<_> = nodes.iter().map(|node| node.name().to_owned()).collect();
        let is_source =
            |node: &Node| names.binary_search_by(|it| it.as_str().cmp(node.name())).is_ok();
        operation.begin(|| Start::new(snapshot, &is_source, &|node| !is_source(node)));

        let mut work = RunWork::new(snapshot, policy, operation)?;
        work.opening.findings = log.overlaps(work.operation.pools());
        if is_rolling {
            work.steering.push(edit_nodes(snapshot, &names, NodeEdit::AwaitDrain));
        }
        let roll = Roll { size: self.batch, after_node: self.after_node.clone(), has_begun };
        Ok(RunWork {
            nodes: names,
            roll: is_rolling.then_some(roll),
            deadline: self.deadline()?,
            scope,
            on_failure: self.on_failure,
            pricing: self.pricing.clone(),
            ..work
        })
    }
}

fn has_work(snapshot: &Snapshot, nodes: &[&Node], scope: &PodScope) -> bool {
    let names: BTreeSet<_> = nodes.iter().map(|node| node.name()).collect();
    nodes.iter().any(|node| !node.is_unschedulable())
        || snapshot.pods.iter().any(|it| names.contains(&*it.node_name) && scope.includes(it))
}
