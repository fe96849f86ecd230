//! Finds each replacement a node, one pod after another, as the drain moves them.

mod explain;

use std::{cmp::Reverse, collections::BTreeSet};

use rustc_hash::FxHashMap;

use super::{
    Expectation, ForecastRequest, Growth, MoveOutcome, PodToMove,
    findings::Findings,
    scale_up::{Limits, Pools, ScaleUp},
};
use crate::{
    Finding, Snapshot, codes,
    diagnostics::options::TO,
    placement::{
        candidate::Candidate,
        presence::{NodeId, Presence},
        rules::{node_affinity::NodeRequirements, taints::CORDON},
        simulation::Simulation,
    },
    snapshot::Node,
};

// The tiers of destinations.
const TARGET: u8 = 0;
const NEW_TARGET: u8 = 1;
const OTHER: u8 = 2;
const NEW_OTHER: u8 = 3;

/// How often pods that wait for other pods to move get another try.
const MAX_ROUNDS: usize = 10;

enum Destination {
    Node(NodeId),
    /// The next node of this expansion option, which goes in this tier.
    New(usize, u8),
}

struct Placement {
    destination: Destination,
    /// A node of another pool that the scheduler would use before a new node is added.
    room_elsewhere: Option<NodeId>,
    warning: Option<Finding>,
}

/// A target pool.
struct Target<'a> {
    name: String,
    sample: Option<&'a Node>,
}

pub(super) struct Scheduler<'a> {
    snapshot: &'a Snapshot,
    simulation: Simulation<'a>,
    scale_up: ScaleUp<'a>,
    targets: Vec<Target<'a>>,
    /// The label that names the pools.
    pool_label: String,
    /// How many nodes take no pods, being drained or down.
    unschedulable_nodes: usize,
    /// The nodes that replacements have been put on.
    used_nodes: BTreeSet<NodeId>,
    /// Other pools with room for pods that were given new nodes in a target.
    pools_with_room: BTreeSet<&'a str>,
}

impl<'a> Scheduler<'a> {
    pub fn new(snapshot: &'a Snapshot, request: &ForecastRequest<'_>) -> Self {
        let mut simulation = Simulation::new(snapshot, None, &|pod| !pod.is_placeholder());
        let scale_up = ScaleUp::new(snapshot, request, &mut simulation);
        let targets =
            request.targets.iter().map(|name| Target { name: name.clone(), sample: None });
        let mut targets: Vec<_> = targets.collect();
        let mut unschedulable_nodes = 0;
        let mut pool_label = "";
        for (id, node) in snapshot.nodes.iter().enumerate() {
            let (pool, label) = node.pool_and_key(snapshot.options.pool_label.as_deref()).unzip();
            let mut tier = OTHER;
            if let Some(target) = targets.iter_mut().find(|target| Some(&*target.name) == pool) {
                target.sample = Some(node);
                tier = TARGET;
            }
            let is_leaving =
                request.nodes.binary_search_by(|it| it.name().cmp(node.name())).is_ok();
            if is_leaving {
                pool_label = label.unwrap_or_default();
            }
            if is_leaving || node.is_down() {
                simulation.set_presence(id, Presence::Tainted(CORDON));
                unschedulable_nodes += 1;
            } else {
                simulation.add_destination(id, tier);
            }
        }
        Self {
            snapshot,
            simulation,
            scale_up,
            targets,
            pool_label: pool_label.into(),
            unschedulable_nodes,
            used_nodes: BTreeSet::new(),
            pools_with_room: BTreeSet::new(),
        }
    }

    pub fn pool_of(&self, node_id: NodeId) -> Option<&str> {
        self.snapshot.pool_of(self.simulation.node(node_id))
    }

    pub fn expectation(&self, moving: &PodToMove<'_>) -> Option<Expectation> {
        if matches!(moving.outcome, MoveOutcome::NotReplaced | MoveOutcome::Blocked) {
            return None;
        }
        let is_target =
            |id| self.targets.iter().any(|target| Some(&*target.name) == self.pool_of(id));
        Some(Expectation {
            pod: moving.id,
            is_on_target: self.targets.is_empty() || moving.to.is_none_or(is_target),
            needs_new_node: moving.to.is_none_or(|id| id >= self.snapshot.nodes.len()),
            zone: self.simulation.node(moving.to.unwrap_or(moving.from)).zone().map(String::from),
        })
    }

    pub fn growth(&self, findings: &mut Findings<'a>) -> (Vec<Growth>, Vec<(&'a Node, u32)>) {
        self.scale_up.report(findings)
    }

    /// Decides the outcome of every pod that is to be replaced.
    pub fn place_all(&mut self, pods: &mut [PodToMove<'a>], findings: &mut Findings<'a>) {
        let mut waiting = Vec::new();
        let mut unplaced = Vec::new();
        for moving in pods.iter_mut() {
            match moving.outcome {
                MoveOutcome::NotReplaced => self.simulation.unbind(moving.id, moving.from),
                MoveOutcome::Blocked if moving.pod.metadata.controller().is_none() => {}
                // Its placement is looked at too, so that one run shows all that needs fixing.
                MoveOutcome::Blocked => unplaced.push(moving),
                _ => waiting.push(moving),
            }
        }
        waiting.sort_by_cached_key(|moving| self.scheduling_order(moving));
        for _ in 0..MAX_ROUNDS {
            let before = waiting.len();
            waiting.retain_mut(|moving| !self.place(moving, findings));
            if waiting.len() == before {
                break;
            }
        }
        unplaced.append(&mut waiting);
        self.explain_unplaced(unplaced, findings);
        self.report_targets(findings);
    }

    fn explain_unplaced(&mut self, unplaced: Vec<&mut PodToMove<'a>>, findings: &mut Findings<'a>) {
        // Replicas share one diagnosis.
        let mut diagnoses = FxHashMap::default();
        let mut beyond_maximum = Vec::new();
        for moving in unplaced {
            let key = (self.simulation.profile_id(moving.id), moving.is_surged);
            let diagnosis = diagnoses.entry(key).or_insert_with(|| {
                self.with_old_pod_gone(moving, |scheduler, candidate| {
                    scheduler.diagnose(moving, candidate)
                })
            });
            let was_blocked = moving.outcome == MoveOutcome::Blocked;
            match diagnosis {
                Some(finding) if finding.is_error() => {
                    moving.outcome = MoveOutcome::Blocked;
                    findings.about(moving.pod, finding.clone());
                }
                _ if was_blocked => {}
                Some(finding) => findings.about(moving.pod, finding.clone()),
                None => beyond_maximum.push(moving),
            }
        }
        for moving in beyond_maximum {
            self.place_beyond_maximum(moving, findings);
        }
    }

    /// Pods that follow others go last. Those with the fewest choices go first, largest first.
    fn scheduling_order(&self, moving: &PodToMove<'_>) -> impl Ord + use<> {
        let profile = self.simulation.profile(moving.id);
        let is_free =
            profile.volumes.bound.is_empty() && NodeRequirements::of(&moving.pod.spec).is_empty();
        // A core counts as 4 GB, the ratio of general-purpose machines.
        let size = profile.requests.cpu.max(profile.requests.memory / 4_000_000);
        (!profile.links.affinity.is_empty(), is_free, Reverse(size))
    }

    /// Asks about the replacement, with the old pod gone unless it is surged.
    fn with_old_pod_gone<T>(
        &mut self,
        moving: &PodToMove<'a>,
        ask: impl FnOnce(&Self, &Candidate<'_, 'a>) -> T,
    ) -> T {
        if !moving.is_surged {
            self.simulation.unbind(moving.id, moving.from);
        }
        let answer = ask(self, &Candidate::new(&self.simulation, moving.id));
        if !moving.is_surged {
            self.simulation.bind(moving.id, moving.from);
        }
        answer
    }

    fn search(
        &self,
        candidate: &Candidate<'_, 'a>,
        pools: Pools,
        limits: Limits,
    ) -> Option<Destination> {
        let (old, new) =
            if pools == Pools::Targets { (TARGET, NEW_TARGET) } else { (OTHER, NEW_OTHER) };
        let found = candidate.find(old).or_else(|| candidate.find(new)).map(Destination::Node);
        found.or_else(|| {
            Some(Destination::New(self.scale_up.best_option(candidate, pools, limits)?, new))
        })
    }

    fn move_to(&mut self, moving: &mut PodToMove<'a>, destination: Destination) -> NodeId {
        let node_id = match destination {
            Destination::Node(node_id) => node_id,
            Destination::New(option, tier) => {
                self.scale_up.add_node(option, &mut self.simulation, tier)
            }
        };
        self.simulation.unbind(moving.id, moving.from);
        self.simulation.bind(moving.id, node_id);
        self.used_nodes.insert(node_id);
        moving.to = Some(node_id);
        node_id
    }

    /// Whether the pod needs no further try.
    fn place(&mut self, moving: &mut PodToMove<'a>, findings: &mut Findings<'a>) -> bool {
        let snapshot = self.snapshot;
        let pod = moving.pod;
        let placement = self
            .with_old_pod_gone(moving, |scheduler, candidate| scheduler.choose(moving, candidate));
        let Some(Placement { destination, room_elsewhere, warning }) = placement else {
            return false;
        };
        let node_id = self.move_to(moving, destination);
        self.pools_with_room
            .extend(room_elsewhere.and_then(|id| snapshot.pool_of(&snapshot.nodes[id])));
        if let Some(mut warning) = warning {
            if let Some(pool) = self.pool_of(node_id) {
                warning.message += &format!("; pool {pool} can take it");
            }
            findings.about(pod, warning);
        }
        let unmodelled = self.simulation.unmodelled(moving.id);
        if !unmodelled.is_empty() {
            let message = format!("whether it fits also depends on {}", unmodelled.join("; "));
            let help = "check this by hand, or move one replica first";
            findings
                .about(pod, Finding::warning(codes::PLACEMENT_UNKNOWN, message).with_help(help));
        } else if node_id < snapshot.nodes.len() {
            moving.outcome = MoveOutcome::ExistingNode;
        } else {
            moving.outcome = MoveOutcome::NewNode;
        }
        true
    }

    /// The targets come first. Other pools count only if no target could ever take the pod.
    fn choose(&self, moving: &PodToMove<'a>, candidate: &Candidate<'_, 'a>) -> Option<Placement> {
        if let Some(destination) = self.search(candidate, Pools::Targets, Limits::Kept) {
            let room_elsewhere = match destination {
                Destination::New(..) => candidate.find(OTHER),
                Destination::Node(_) => None,
            };
            return Some(Placement { destination, room_elsewhere, warning: None });
        }
        if self.target_with_unknown_nodes(moving, candidate).is_some() {
            return None;
        }
        let destination = self.search(candidate, Pools::Others, Limits::Kept)?;
        Some(Placement {
            destination,
            room_elsewhere: None,
            warning: (!self.targets.is_empty()).then(|| self.outside_targets(candidate)),
        })
    }

    /// Counts the nodes that a pod would need beyond the maximum. Every other pod is settled by now.
    fn place_beyond_maximum(&mut self, moving: &mut PodToMove<'a>, findings: &mut Findings<'a>) {
        let destination = self.with_old_pod_gone(moving, |scheduler, candidate| {
            let search = |pools| scheduler.search(candidate, pools, Limits::Ignored);
            search(Pools::Targets).or_else(|| search(Pools::Others))
        });
        let pool = destination
            .map(|destination| self.move_to(moving, destination))
            .and_then(|node_id| self.pool_of(node_id));
        let message = match pool {
            Some(pool) => format!("there is no room for it until pool {pool} may grow further"),
            None => "there is no room for it once the other pods have moved".into(),
        };
        let help = format!("raise the pool's maximum, or add a pool to {TO}");
        findings.about(moving.pod, Finding::error(codes::NO_ROOM, message).with_help(help));
        moving.outcome = MoveOutcome::Blocked;
    }
}
