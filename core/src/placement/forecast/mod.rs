//! How emptying some pools would go: where each pod lands, and what stands in the way.

mod disruption;
mod downtime;
mod eviction;
pub(super) mod findings;
mod forecaster;
mod gaps;
mod layout;
mod quorum;
mod rescheduler;
mod scale_up;
mod scheduler;
mod survey;
mod templates;

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::Serialize;

use self::scheduler::Scheduler;
pub(crate) use self::{
    forecaster::{Forecaster, Replacements},
    layout::{Layout, Site},
    rescheduler::{Luck, Obstacle, Rescheduled, Rescheduler, Reshaping, Stage},
    scale_up::Outage,
};
use super::{
    consent::Consent,
    minds_zones_of_others,
    presence::{NodeId, PodId},
};
use crate::{
    Finding, Snapshot,
    cost::Rates,
    node_template::NodeTemplate,
    snapshot::{DescribedPool, Node, Pod},
};

/// What a dump with no pods means for a plan.
pub(crate) const WITHOUT_PODS: &str = "what has to move is unknown";

/// Pods that are to leave their pools.
pub(crate) struct ForecastRequest<'a> {
    /// The pools being emptied. All their nodes get cordoned.
    pub pools: &'a [String],
    /// The pools that should take the pods. They may have no nodes.
    pub targets: &'a [String],
    /// What the user has said of targets that have none.
    pub shapes: &'a [DescribedPool],
    /// The nodes that are reserved, and the places that have been found for the pods.
    pub layout: &'a Layout,
    pub rates: &'a Rates,
    /// The nodes that are emptied, sorted by name. A drain has these, and neither pools nor targets.
    pub nodes: &'a [&'a Node],
    /// The pods to evict: no DaemonSet or mirror pods.
    pub pods: &'a [&'a Pod],
    pub consent: Consent<'a>,
    /// The `namespace/name` of each pod whose replacement is Ready before it is evicted.
    pub surged: &'a BTreeSet<String>,
    /// Whether a surge would be safe for this pod, so that advice may say what keeps it from one.
    pub can_surge: &'a dyn Fn(&Pod) -> bool,
    /// What a rollback does about pods that are not Ready, and that their budgets protect.
    pub protected_unhealthy: ProtectedUnhealthy,
}

/// What to do about a pod that is not Ready, and whose budget refuses its eviction.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum ProtectedUnhealthy {
    /// A migration waits: the pod may recover where it is.
    Wait,
    /// A rollback cannot count on that.
    Refuse,
    Delete,
}

/// Where one pod's replacement is expected.
#[derive(Debug)]
pub(crate) struct Expectation {
    pub pod: PodId,
    pub is_on_target: bool,
    /// Whether a placeholder can hold its room. None can for a pod that preempts, or that causes no scale-up.
    pub is_reservable: bool,
    /// Whether a node has to be added for it, or may have to be.
    pub needs_new_node: bool,
    /// The zone of that node or, where the node is unknown, the pod's own.
    pub zone: Option<String>,
}

pub(crate) struct Forecast {
    /// One for each of the request's pods, sorted by namespace and name.
    pub moves: Vec<Move>,
    pub growth: Vec<Growth>,
    /// One for each pod that will be replaced.
    pub expectations: Vec<Expectation>,
    /// The `namespace/name` of each pod that is left to finish. Its outcome is `NotReplaced`.
    pub awaited: Vec<String>,
    /// The nodes that would be added.
    pub added: Vec<NodeTemplate>,
    pub findings: Vec<Finding>,
}

/// Where one pod can go. The scheduler may well choose another node that fits.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Move {
    /// The pod, as `namespace/name`.
    pub pod: String,
    /// The node that it is on.
    pub from: String,
    /// An existing node with room for its replacement. `outcome` says why there is none.
    pub to: Option<String>,
    /// The pool of that node, or of the new node that it needs.
    pub pool: Option<String>,
    /// What becomes of it.
    pub outcome: MoveOutcome,
    /// The zone of its replacement, if that starts beside it and so may have to avoid its zone.
    #[serde(skip)]
    pub(crate) surge_zone: Option<String>,
}

/// What becomes of a pod when its node is drained.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum MoveOutcome {
    /// Its replacement fits on an existing node.
    ExistingNode,
    /// Its replacement fits on a node that has to be added.
    NewNode,
    /// Whether its replacement fits cannot be told. A warning says why.
    Unknown,
    /// It needs no new node: it has finished, is terminating, has no controller, or runs to
    /// completion and is waited for.
    NotReplaced,
    /// It cannot be evicted, or its replacement fits nowhere. An error says why.
    Blocked,
}

/// How far one pool has to grow.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Growth {
    /// The pool's name.
    pub pool: String,
    /// How many nodes it must add, allowing for their DaemonSets.
    pub nodes: u32,
    /// How many of those the autoscaler's limits forbid.
    pub beyond_maximum: u32,
    /// How many nodes it has now.
    pub current: u32,
    /// The most that it may have, where the autoscaler's status ConfigMap or its description tells.
    pub maximum: Option<u32>,
    /// The machine types of the nodes that it adds, as far as they are known.
    pub machine_types: Vec<String>,
    /// Whether those nodes are worked out from a description or a NodePool, and not copied from real ones.
    pub estimated: bool,
}

/// A pod on the pools to empty, and what has been worked out for it.
struct PodToMove<'a> {
    id: PodId,
    pod: &'a Pod,
    /// Its replacement in the simulation, which is the pod itself if the scheduler could not tell them apart.
    replacement: PodId,
    is_reservable: bool,
    from: NodeId,
    is_surged: bool,
    is_awaited: bool,
    outcome: MoveOutcome,
    /// Where the simulation has put its replacement.
    to: Option<NodeId>,
}

pub(crate) fn forecast(snapshot: &Snapshot, request: &ForecastRequest<'_>) -> Forecast {
    let snapshot = &*snapshot.with_pool_names(request.pools.iter().chain(request.targets));
    let replacements = Replacements::of(snapshot, request.pods);
    Forecaster::new(snapshot, request, &replacements).run(request)
}

fn id_of(snapshot: &Snapshot, pod: &Pod) -> Option<PodId> {
    let key = pod.metadata.key();
    snapshot.pods.binary_search_by(|pod| pod.metadata.key().cmp(&key)).ok()
}

impl<'a> PodToMove<'a> {
    fn new(snapshot: &'a Snapshot, request: &ForecastRequest<'_>, pod: &Pod) -> Option<Self> {
        let id = id_of(snapshot, pod)?;
        let from = snapshot.nodes.binary_search_by(|node| node.name().cmp(&pod.node_name)).ok()?;
        let is_surged =
            !request.surged.is_empty() && request.surged.contains(&pod.metadata.full_name());
        Some(Self {
            id,
            pod: &snapshot.pods[id],
            replacement: id,
            is_reservable: true,
            from,
            is_surged,
            is_awaited: false,
            outcome: MoveOutcome::Unknown,
            to: None,
        })
    }

    /// Whether a replacement is to come.
    fn is_expected(&self) -> bool {
        !matches!(self.outcome, MoveOutcome::NotReplaced | MoveOutcome::Blocked)
    }

    fn describe(&self, snapshot: &Snapshot, scheduler: &Scheduler<'_>) -> Move {
        let destination = match self.outcome {
            MoveOutcome::ExistingNode | MoveOutcome::NewNode => self.to,
            _ => None,
        };
        Move {
            pod: self.pod.metadata.full_name(),
            from: self.pod.node_name.to_string(),
            to: destination.and_then(|id| snapshot.nodes.get(id)).map(|node| node.name().into()),
            pool: destination.and_then(|id| scheduler.pool_of(id)).map(String::from),
            outcome: self.outcome,
            surge_zone: (self.is_surged && minds_zones_of_others(&self.pod.spec))
                .then(|| scheduler.zone_of(destination?).map(String::from))
                .flatten(),
        }
    }
}
