//! Planning a drain: a migration off chosen nodes, to wherever the scheduler finds room.

use std::{
    collections::BTreeSet,
    num::NonZeroUsize,
    time::{Duration, SystemTime},
};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    cordon::CordonWork,
    limits::MaxUnavailable,
    plan::{Migration, MigrationWork},
    pod_scope::PodScope,
    request::{MigrationRequest, OnFailure},
};
use crate::{
    Error, ErrorKind, Result, Selector, Snapshot,
    apimachinery::timeout::Timeout,
    codes,
    cost::Pricing,
    diagnostics::counted,
    nodes::selection::NodeSelection,
    snapshot::{Node, Pod},
    undo::{intent::Intent, log::Log, operation::Operation, record::Records, start::Start},
};

/// Nodes to empty. Name them, or else choose them by pool, zone and label together.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct DrainRequest {
    /// The nodes' names.
    pub nodes: Vec<String>,
    /// Only the nodes of these pools.
    pub pools: Vec<String>,
    /// Only the nodes in these zones.
    pub zones: Vec<String>,
    /// Only the nodes that this label selector matches.
    pub selector: Option<String>,
    /// Move only the pods that this label selector matches.
    pub pod_selector: Option<String>,
    /// The seconds that each pod gets to shut down, in place of its own grace period.
    pub grace_period: Option<u32>,
    /// How many nodes to drain at a time. All of them when absent.
    pub batch: Option<NonZeroUsize>,
    /// A shell command to run for each emptied node, whose name it finds in `POOLWRIGHT_NODE`. If
    /// it fails, the drain stops.
    pub after_node: Option<String>,
    /// Evict bare pods, pods that ask not to be, last Ready replicas and Jobs' last tries.
    /// Disruption budgets still hold.
    pub force: bool,
    /// Evict pods whose emptyDir data is lost with them.
    pub delete_emptydir_data: bool,
    /// The names of emptyDir volumes whose data may be lost, if not all may be.
    pub delete_emptydir_volumes: Vec<String>,
    /// The namespaces whose pods stay where they are.
    pub exclude_namespaces: Vec<String>,
    /// Leave the pods that cannot move where they are, and move the rest.
    pub skip_blocked: bool,
    /// Start a single-replica Deployment's replacement before its old pod goes.
    pub surge: bool,
    /// The deadline for each batch, or else for the whole run, such as `1h`; `0` for none. `30m` when absent.
    #[serde(deserialize_with = "Timeout::as_text")]
    #[schemars(with = "Option<Timeout>")]
    pub timeout: Option<String>,
    /// How long the first replacement must stay Ready before any other pod is moved. When absent,
    /// `30s`, or a tenth of `timeout` if that is less.
    #[serde(deserialize_with = "Timeout::as_text")]
    #[schemars(with = "Option<Timeout>")]
    pub soak: Option<String>,
    /// The most pods that may be without a Ready replacement at once: a number, or a percentage of
    /// the pods to move. `25%` when absent.
    pub max_unavailable: Option<MaxUnavailable>,
    /// How long to wait for new nodes; `0` for no limit. `10m` when absent.
    #[serde(deserialize_with = "Timeout::as_text")]
    #[schemars(with = "Option<Timeout>")]
    pub capacity_timeout: Option<String>,
    /// How long each replacement has to become Ready; `0` for no limit. `5m` when absent.
    #[serde(deserialize_with = "Timeout::as_text")]
    #[schemars(with = "Option<Timeout>")]
    pub ready_timeout: Option<String>,
    /// What to do if the drain fails. `rollback` uncordons the nodes. It stops when absent.
    pub on_failure: OnFailure,
    /// Do not bring the new nodes up with placeholder pods first.
    pub no_reserve: bool,
    /// End as soon as the pods have left, without waiting for the last replacements to be Ready.
    pub no_wait: bool,
    /// Prices and a discount, over the built-in rates.
    pub pricing: Pricing,
    /// Plan, and write nothing.
    pub dry_run: bool,
}

crate::setters!(DrainRequest {
    nodes: texts,
    pools: texts,
    zones: texts,
    selector: text,
    pod_selector: text,
    grace_period: some(u32),
    batch: some(NonZeroUsize),
    after_node: text,
    force: switch,
    delete_emptydir_data: switch,
    delete_emptydir_volumes: texts,
    exclude_namespaces: texts,
    skip_blocked: switch,
    surge: switch,
    timeout: duration,
    soak: duration,
    max_unavailable: some(MaxUnavailable),
    capacity_timeout: duration,
    ready_timeout: duration,
    on_failure: value(OnFailure),
    no_reserve: switch,
    no_wait: switch,
    pricing: value(Pricing),
    dry_run: switch,
});

impl DrainRequest {
    /// Checks all that can be checked without a cluster, and gives the time limit.
    pub fn check(&self) -> Result<Option<Duration>> {
        self.selection(&self.node_selector())?;
        self.scope()?;
        if let Some(conflict) = self.conflict_with_command() {
            let message =
                format!("a command cannot run after each node of a drain that {conflict}");
            return Err(Error::input(codes::INVALID_ARGUMENT, message)
                .with_help("leave out one of the two"));
        }
        Ok(self.as_migration().limits()?.timeout)
    }

    /// The command may delete its node, so the node has to be empty, and has to stay so.
    fn conflict_with_command(&self) -> Option<&'static str> {
        self.after_node.as_ref()?;
        if self.pod_selector.is_some() || !self.exclude_namespaces.is_empty() {
            Some("leaves some pods where they are")
        } else if self.no_wait {
            Some("does not wait for its replacements")
        } else {
            (self.on_failure == OnFailure::Rollback).then_some("is rolled back if it fails")
        }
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
            return Err(Error::input(
                codes::INVALID_NAME,
                format!("{zone:?} is not a zone's name"),
            )
            .with_help("give a value of the nodes' label topology.kubernetes.io/zone"));
        }
        NodeSelection::new(&self.nodes, &self.pools, selector.as_deref())
    }

    fn scope(&self) -> Result<PodScope> {
        let selector = self.pod_selector.as_deref().map(str::parse::<Selector>).transpose()?;
        Ok(PodScope {
            selector,
            grace_period: self.grace_period,
            ..PodScope::of(&self.as_migration())
        })
    }

    fn as_migration(&self) -> MigrationRequest {
        let request = self.clone();
        MigrationRequest {
            force: request.force,
            delete_emptydir_data: request.delete_emptydir_data,
            delete_emptydir_volumes: request.delete_emptydir_volumes,
            exclude_namespaces: request.exclude_namespaces,
            skip_blocked: request.skip_blocked,
            surge: request.surge,
            timeout: request.timeout,
            soak: request.soak,
            max_unavailable: request.max_unavailable,
            capacity_timeout: request.capacity_timeout,
            ready_timeout: request.ready_timeout,
            on_failure: request.on_failure,
            no_reserve: request.no_reserve,
            no_wait: request.no_wait,
            pricing: request.pricing,
            dry_run: request.dry_run,
            ..MigrationRequest::default()
        }
    }
}

/// Says how a drain would go.
///
/// ```
/// use poolwright_core::migration::{DrainRequest, plan_drain};
/// let snapshot = "
/// - {kind: Node, metadata: {name: a}}
/// - {kind: Pod, metadata: {name: debug}, spec: {nodeName: a}}"
///     .parse()?;
/// let plan = plan_drain(&snapshot, &DrainRequest::default().nodes(["a"]))?;
/// assert_eq!(plan.findings[0].code, "bare-pod");
/// # Ok::<(), poolwright_core::Error>(())
/// ```
pub fn plan_drain(snapshot: &Snapshot, request: &DrainRequest) -> Result<Migration> {
    let work = DrainWork::new(snapshot, request, SystemTime::UNIX_EPOCH)?;
    Ok(Migration { dry_run: true, ..work.preview(snapshot)? })
}

/// A drain's batches, each of which is planned again when its turn comes.
#[derive(Debug)]
pub struct DrainWork {
    /// Makes the writes of every batch.
    pub operation: Operation,
    /// The names of the nodes that are still to be drained, in turn.
    pub batches: Vec<Vec<String>>,
    /// Whether the nodes are tainted until their turn is over, which also tells a rerun what is left.
    pub is_rolling: bool,
    request: DrainRequest,
    /// Whether an earlier run has been through some of the nodes.
    has_begun: bool,
}

impl DrainWork {
    /// Chooses the nodes. Those that join later are not drained.
    pub fn new(snapshot: &Snapshot, request: &DrainRequest, now: SystemTime) -> Result<Self> {
        request.check()?;
        let selector = request.node_selector();
        let selection = request.selection(&selector)?;
        let mut nodes = selection.among(snapshot)?;
        let intent = Intent::Drain {
            nodes: selection.names().iter().map(ToString::to_string).collect(),
            pools: request.pools.clone(),
            selector,
        };
        let is_rolling = request.batch.is_some() || request.after_node.is_some();
        let scope = request.scope()?;
        let mut operation = Operation::new(snapshot, &intent, now);
        if is_rolling || has_work(snapshot, &nodes, &scope) {
            operation = operation.with_new_work();
        }

        let id = operation.id();
        let has_cordoned = |node: &Node| {
            Records::of(&node.metadata).get(id).is_some_and(|record| record.cordon.is_some())
        };
        // Every node is tainted before the first batch begins. Its nodes may be gone by now.
        let has_begun = is_rolling
            && nodes.iter().any(|node| node.awaits_drain(id))
            && (snapshot.nodes.iter().any(has_cordoned) || Log::of(snapshot).has_begun_to_move(id));
        if has_begun {
            nodes.retain(|node| node.awaits_drain(id));
        }
        let pools: BTreeSet<_> = nodes.iter().filter_map(|node| snapshot.pool_of(node)).collect();
        operation.set_pools(pools.into_iter().map(String::from).collect());
        let names: Vec<_> = nodes.iter().map(|node| node.name().to_owned()).collect();
        let is_source =
            |node: &Node| names.binary_search_by(|it| it.as_str().cmp(node.name())).is_ok();
        let start = operation.earlier_start.clone().unwrap_or_else(|| {
            Start::new(snapshot, &is_source, &|node| !is_source(node), request.surge)
        });
        operation.set_start(start);
        let size = request.batch.map_or(usize::MAX, NonZeroUsize::get);
        let batches = names.chunks(size).map(<[String]>::to_vec).collect();
        Ok(Self { operation, batches, is_rolling, request: request.clone(), has_begun })
    }

    /// Plans one batch. A node that has gone since is left out.
    pub fn batch<'a>(&self, snapshot: &'a Snapshot, index: usize) -> Result<MigrationWork<'a>> {
        let names = self.batches.get(index).into_iter().flatten();
        let nodes: Vec<_> = names.filter_map(|name| snapshot.node(name)).collect();
        let mut cordon = CordonWork::of_nodes(snapshot, &nodes, self.operation.clone(), true);
        cordon.answer.dry_run = self.request.dry_run;
        let earlier_start = self.operation.earlier_start.clone().filter(|_| index == 0);
        let request = self.request.as_migration();
        let mut work = MigrationWork::with_cordon(
            snapshot,
            request,
            cordon,
            self.request.scope()?,
            earlier_start,
        )?;
        work.follows_a_batch = index > 0 || self.has_begun;
        Ok(work)
    }

    /// Whether the command is to run for a node whose batch is over: not if the node has gone. Fails
    /// if the node has pods again, or may get some.
    pub fn is_ready_for_command(snapshot: &Snapshot, name: &str) -> Result<bool> {
        let Some(node) = snapshot.node(name) else { return Ok(false) };
        let is_left = |pod: &Pod| pod.node_name == name && pod.is_drainable() && !pod.is_finished();
        if node.is_unschedulable() && !snapshot.pods.iter().any(is_left) {
            return Ok(true);
        }
        let message =
            format!("the node {name} is no longer empty and cordoned, so its command was not run");
        Err(Error::new(ErrorKind::Incomplete, codes::PODS_REMAIN, message)
            .with_help("run the drain again"))
    }

    /// The plan for all the batches. Each is planned as if the nodes before it had come back.
    pub fn preview(&self, snapshot: &Snapshot) -> Result<Migration> {
        let mut whole = self.batch(snapshot, 0)?.answer;
        for index in 1..self.batches.len() {
            whole.extend(self.batch(snapshot, index)?.answer);
        }
        whole.findings.extend(Log::of(snapshot).overlaps(self.operation.pools()));
        whole.findings.sort_by_key(|finding| finding.severity);
        whole.summary = whole.summarize();
        if let Some(size) = self.request.batch {
            whole.summary.push(format!("It drains {} at a time.", counted(size.get(), "node")));
        }
        if let Some(command) = &self.request.after_node {
            whole.summary.push(format!("For each emptied node, it runs: {command}"));
        }
        Ok(whole)
    }
}

fn has_work(snapshot: &Snapshot, nodes: &[&Node], scope: &PodScope) -> bool {
    let names: BTreeSet<_> = nodes.iter().map(|node| node.name()).collect();
    nodes.iter().any(|node| !node.is_unschedulable())
        || snapshot.pods.iter().any(|pod| {
            names.contains(pod.node_name.as_str()) && pod.is_drainable() && scope.includes(pod)
        })
}

impl Migration {
    /// Adds the plan of another batch.
    fn extend(&mut self, other: Self) {
        self.undoable |= other.undoable;
        self.nodes.extend(other.nodes);
        self.moves.extend(other.moves);
        self.placeholders += other.placeholders;
        self.surges.extend(other.surges);
        self.stayed.extend(other.stayed);
        self.approval.extend(other.approval);
        // That depends on whether the emptied nodes come back.
        self.cost.forget_difference();
        for growth in other.growth {
            match self.growth.iter_mut().find(|known| known.pool == growth.pool) {
                Some(known) if known.nodes < growth.nodes => *known = growth,
                Some(_) => {}
                None => self.growth.push(growth),
            }
        }
        for finding in other.findings {
            if !self.findings.contains(&finding) {
                self.findings.push(finding);
            }
        }
    }
}
