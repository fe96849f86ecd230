//! How emptying some pools would go: where each pod lands, and what stands in the way.

mod disruption;
mod eviction;
mod growth;
mod homes;
mod notes;
mod templates;

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::Serialize;

use self::{eviction::Evictions, homes::Homes, notes::Notes};
use super::simulation::{HostId, PodId};
use crate::{
    Finding, Snapshot, codes,
    snapshot::{Kind, Node, Pod},
};

/// Pods that are to leave their pools.
pub(crate) struct Departure<'a> {
    /// The pools being emptied. All their nodes get cordoned.
    pub pools: &'a [String],
    /// The pools that should take the pods. They may have no nodes.
    pub targets: &'a [String],
    /// The pods to evict: no DaemonSet or mirror pods.
    pub pods: &'a [&'a Pod],
    pub force: bool,
    pub delete_emptydir_data: bool,
    /// The `namespace/name` of each pod whose Deployment is scaled up by one first.
    pub surged: &'a BTreeSet<String>,
}

pub(crate) struct Forecast<'a> {
    /// One for each of the departure's pods, sorted by namespace and name.
    pub moves: Vec<Move>,
    pub growth: Vec<Growth>,
    /// Nodes like these would be added, so many of each.
    pub added: Vec<(&'a Node, u32)>,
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
    /// It has finished, is terminating or has no controller, so it needs no new home.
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
    /// The most that it may have, where the autoscaler's status ConfigMap tells.
    pub maximum: Option<u32>,
}

/// A departing pod, and what has been worked out for it.
struct Traveller<'a> {
    id: PodId,
    pod: &'a Pod,
    origin: HostId,
    is_surged: bool,
    outcome: MoveOutcome,
    /// Where the simulation has put its replacement.
    host: Option<HostId>,
}

pub(crate) fn forecast<'a>(snapshot: &'a Snapshot, departure: &Departure<'_>) -> Forecast<'a> {
    let mut travellers = travellers(snapshot, departure);
    let mut notes = Notes::new(snapshot);
    note_gaps(snapshot, &travellers, &mut notes);
    Evictions::new(snapshot, departure).judge(&mut travellers, &mut notes);
    let mut homes = Homes::new(snapshot, departure);
    homes.settle(&mut travellers, &mut notes);
    let (growth, added) = homes.growth(&mut notes);

    let describe = |traveller: &Traveller<'_>| {
        let Traveller { pod, outcome, host, .. } = *traveller;
        let is_placed = matches!(outcome, MoveOutcome::ExistingNode | MoveOutcome::NewNode);
        let host = host.filter(|_| is_placed);
        Move {
            pod: pod.metadata.full_name(),
            from: pod.node_name.to_string(),
            to: host.and_then(|host| snapshot.nodes.get(host)).map(|node| node.name().into()),
            pool: host.and_then(|host| homes.pool_of(host)).map(String::from),
            outcome,
        }
    };
    let moves = travellers.iter().map(describe).collect();
    Forecast { moves, growth, added, findings: notes.finish() }
}

fn travellers<'a>(snapshot: &'a Snapshot, departure: &Departure<'_>) -> Vec<Traveller<'a>> {
    let traveller = |pod: &&Pod| {
        let key = pod.metadata.key();
        let id = snapshot.pods.binary_search_by(|pod| pod.metadata.key().cmp(&key)).ok()?;
        let origin =
            snapshot.nodes.binary_search_by(|node| node.name().cmp(&pod.node_name)).ok()?;
        let is_surged =
            !departure.surged.is_empty() && departure.surged.contains(&pod.metadata.full_name());
        let (pod, outcome) = (&snapshot.pods[id], MoveOutcome::Unknown);
        Some(Traveller { id, pod, origin, is_surged, outcome, host: None })
    };
    let mut travellers: Vec<_> = departure.pods.iter().filter_map(traveller).collect();
    travellers.sort_by_key(|traveller| traveller.id);
    travellers
}

/// Says what a partial dump leaves unchecked.
fn note_gaps(snapshot: &Snapshot, travellers: &[Traveller<'_>], notes: &mut Notes<'_>) {
    let pods = || travellers.iter().map(|traveller| traveller.pod);
    let has_claims = pods().any(|pod| pod.claim_names().next().is_some());
    let mut gaps = vec![(Kind::Pod, "what has to move is unknown")];
    if !travellers.is_empty() {
        gaps.push((Kind::PodDisruptionBudget, "evictions that they would refuse are not foreseen"));
    }
    if has_claims {
        let kinds = [Kind::PersistentVolumeClaim, Kind::PersistentVolume];
        gaps.extend(kinds.map(|kind| (kind, "where volumes can be attached is not checked")));
    }
    let owners = pods().filter_map(|pod| pod.metadata.controller()?.known_kind());
    for kind in BTreeSet::from_iter(owners) {
        gaps.push((kind, "their pods are taken to be replaced as they are"));
    }
    for (kind, effect) in gaps {
        notes.extend(snapshot.gap(kind, effect));
    }
    if has_claims {
        let message = "how many volumes each node can attach is not checked";
        notes.add(Finding::info(codes::ATTACH_LIMITS_UNCHECKED, message));
    }
}
