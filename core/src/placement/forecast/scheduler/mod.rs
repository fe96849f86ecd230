//! Finds each replacement a node, one pod after another, as the drain moves them.

mod daemons_left;
mod explain;
mod fallback;
mod platforms;
mod trial;
mod unattachable;

use std::{cell::OnceCell, cmp::Reverse, collections::BTreeSet};

use rustc_hash::FxHashMap;

use self::trial::Trial;
use super::{
    Expectation, ForecastRequest, Growth, MoveOutcome, PodToMove, Site,
    findings::Findings,
    scale_up::{Limits, Pools, ScaleUp},
};
use crate::{
    Finding, Snapshot, codes,
    node_template::NodeTemplate,
    placement::{
        candidate::Candidate,
        consent::Consent,
        presence::{NodeId, Presence},
        profile::Amounts,
        rules::{disks::Disk, node_affinity::NodeRequirements, taints::CORDON},
        simulation::Simulation,
    },
    snapshot::{Node, Pod},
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
    /// The labels that may name it.
    keys: BTreeSet<&'a str>,
    /// Whether its NodePool tells all that it may add.
    is_told_by_node_pool: bool,
}

pub(super) struct Scheduler<'a> {
    snapshot: &'a Snapshot,
    simulation: Simulation<'a>,
    scale_up: ScaleUp<'a>,
    targets: Vec<Target<'a>>,
    /// What the pods that have no node yet ask for, in all.
    demand: Amounts,
    /// The nodes that take pods, unless they are set aside.
    open_nodes: Vec<NodeId>,
    /// The same, in sorts that differ in pool, zone, platform or taints.
    sorts: OnceCell<Vec<Vec<NodeId>>>,
    /// The nodes that cannot attach each set of disks.
    unsuited: FxHashMap<Vec<Disk<'a>>, Vec<NodeId>>,
    lowest_priority: i32,
    trial: Trial,
    /// How many nodes take no pods, being drained or down.
    unschedulable_nodes: usize,
    /// The nodes that replacements have been put on.
    used_nodes: BTreeSet<NodeId>,
    /// Other pools with room for pods that were given new nodes in a target.
    pools_with_room: BTreeSet<&'a str>,
    /// The places of the layout that are still free, by the profile of their pods. Any replica may take one.
    places: FxHashMap<usize, Vec<NodeId>>,
}

impl<'a> Scheduler<'a> {
    pub fn new(
        snapshot: &'a Snapshot,
        request: &ForecastRequest<'a>,
        replacements: &'a [Pod],
    ) -> Self {
        let mut simulation = Simulation::new(snapshot, replacements, &|pod| !pod.is_placeholder());
        let mut scale_up = ScaleUp::new(snapshot, request, &mut simulation);
        let targets = request.targets.iter().map(|name| Target {
            name: name.clone(),
            sample: None,
            keys: snapshot.keys_of_pool(name),
            is_told_by_node_pool: scale_up.is_told_by_node_pool(name),
        });
        let mut targets: Vec<_> = targets.collect();
        let mut unschedulable_nodes = 0;
        let mut open_nodes = Vec::new();
        for (id, node) in snapshot.nodes.iter().enumerate() {
            let pool = snapshot.pool_of(node);
            let mut tier = OTHER;
            if let Some(target) = targets.iter_mut().find(|target| Some(&*target.name) == pool) {
                target.sample = Some(node);
                tier = TARGET;
            }
            let is_leaving =
                request.nodes.binary_search_by(|it| it.name().cmp(node.name())).is_ok();

            if is_leaving || node.is_down() {
                simulation.set_presence(id, Presence::Tainted(CORDON));
                unschedulable_nodes += 1;
            } else {
                simulation.add_destination(id, tier);
                open_nodes.push(id);
            }
        }
        let mut places = FxHashMap::<_, Vec<_>>::default();
        for (site, pods) in request.layout {
            let id = match site {
                Site::Existing(id) if open_nodes.binary_search(id).is_err() => continue,
                Site::Existing(id) => *id,
                Site::New(template) => scale_up.add_reserved(template, &mut simulation, NEW_TARGET),
            };
            pods.iter()
                .for_each(|&pod| places.entry(simulation.profile_id(pod)).or_default().push(id));
        }
        Self {
            places,
            snapshot,
            simulation,
            scale_up,
            targets,
            demand: Amounts::default(),
            open_nodes,
            sorts: OnceCell::new(),
            unsuited: FxHashMap::default(),
            lowest_priority: snapshot.pods.iter().map(Pod::priority).min().unwrap_or_default(),
            trial: Trial::default(),
            unschedulable_nodes,
            used_nodes: BTreeSet::new(),
            pools_with_room: BTreeSet::new(),
        }
    }

    pub fn pool_of(&self, node_id: NodeId) -> Option<&str> {
        self.scale_up
            .pool_of(node_id)
            .or_else(|| self.snapshot.pool_of(self.snapshot.nodes.get(node_id)?))
    }

    pub fn zone_of(&self, node_id: NodeId) -> Option<&str> {
        self.simulation.node(node_id).zone()
    }

    pub fn expectation(&self, moving: &PodToMove<'_>) -> Option<Expectation> {
        if !moving.is_expected() {
            return None;
        }
        let is_target =
            |id| self.targets.iter().any(|target| Some(&*target.name) == self.pool_of(id));
        Some(Expectation {
            pod: moving.id,
            is_reservable: moving.is_reservable,
            is_on_target: self.targets.is_empty() || moving.to.is_none_or(is_target),
            needs_new_node: moving.to.is_none_or(|id| id >= self.snapshot.nodes.len()),
            zone: self.zone_of(moving.to.unwrap_or(moving.from)).map(String::from),
        })
    }

    pub fn growth(&self, findings: &mut Findings<'a>) -> (Vec<Growth>, Vec<NodeTemplate>) {
        self.scale_up.report(findings)
    }

    /// Decides the outcome of every pod that is to be replaced.
    pub fn place_all(
        &mut self,
        pods: &mut [PodToMove<'a>],
        consent: Consent<'_>,
        findings: &mut Findings<'a>,
    ) {
        let mut waiting = Vec::new();
        let mut unplaced = Vec::new();
        for moving in pods.iter_mut() {
            match moving.outcome {
                MoveOutcome::NotReplaced => self.remove(moving.id, moving.from),
                MoveOutcome::Blocked if moving.pod.metadata.controller().is_none() => {}
                // Its placement is looked at too, so that one run shows all that needs fixing.
                MoveOutcome::Blocked => unplaced.push(moving),
                _ => waiting.push(moving),
            }
        }
        for moving in &waiting {
            self.demand.add(&self.simulation.profile(moving.replacement).requests, 1);
        }
        waiting.sort_by_cached_key(|moving| self.scheduling_order(moving));
        for place in [Self::place_as_laid_out, Self::place] {
            for _ in 0..MAX_ROUNDS {
                let before = waiting.len();
                waiting.retain_mut(|moving| !place(self, moving, findings));
                if waiting.len() == before {
                    break;
                }
            }
        }
        unplaced.append(&mut waiting);
        self.explain_unplaced(unplaced, consent, findings);
        self.scale_up.shrink(&mut self.simulation);
        self.report_unattachable(pods, consent, findings);
        self.report_platforms(pods, findings);
        self.report_targets(findings);
    }

    /// Pods that cause no scale-up go last, after those that follow others. Those with the fewest
    /// choices go first, largest first.
    fn scheduling_order(&self, moving: &PodToMove<'_>) -> impl Ord + use<> {
        let profile = self.simulation.profile(moving.replacement);
        let is_expendable = self.scale_up.is_expendable(profile.pod);
        let is_free =
            profile.volumes.bound.is_empty() && NodeRequirements::of(&profile.pod.spec).is_empty();
        let follows_others = !profile.pod.spec.affinity.pod_affinity.required.is_empty();
        (is_expendable, follows_others, is_free, Reverse(profile.requests.size()))
    }

    /// Has the NodePools offer nodes for a pod, unless it has room without them.
    fn invite_offers(&mut self, moving: &PodToMove<'a>) {
        if !self.scale_up.has_node_pools() {
            return;
        }
        self.without_old_pod(moving, |this| {
            for (pools, tiers) in
                [(Pools::Targets, [TARGET, NEW_TARGET]), (Pools::Others, [OTHER, NEW_OTHER])]
            {
                let candidate = Candidate::new(&this.simulation, moving.replacement);
                if tiers.iter().any(|&tier| candidate.find(tier).is_some()) {
                    return;
                }
                this.scale_up.offer(&mut this.simulation, moving.replacement, pools, &this.demand);
                let candidate = Candidate::new(&this.simulation, moving.replacement);
                if this.scale_up.best_option(&candidate, pools, Limits::Kept).is_some() {
                    return;
                }
            }
        });
    }

    /// Does something with the old pod gone, unless it is surged.
    fn without_old_pod<T>(
        &mut self,
        moving: &PodToMove<'a>,
        work: impl FnOnce(&mut Self) -> T,
    ) -> T {
        if !moving.is_surged {
            self.simulation.unbind(moving.id, moving.from);
        }
        let answer = work(self);
        if !moving.is_surged {
            self.simulation.bind(moving.id, moving.from);
        }
        answer
    }

    /// Asks about the replacement.
    fn with_old_pod_gone<T>(
        &mut self,
        moving: &PodToMove<'a>,
        ask: impl FnOnce(&Self, &Candidate<'_, 'a>) -> T,
    ) -> T {
        self.without_old_pod(moving, |this| {
            ask(this, &Candidate::new(&this.simulation, moving.replacement))
        })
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
        self.remove(moving.id, moving.from);
        self.put(moving.replacement, node_id);
        self.demand.add(&self.simulation.profile(moving.replacement).requests, -1);
        self.used_nodes.insert(node_id);
        moving.to = Some(node_id);
        node_id
    }

    /// Whether the pod has got one of the places that the layout has for its replicas.
    fn place_as_laid_out(
        &mut self,
        moving: &mut PodToMove<'a>,
        findings: &mut Findings<'a>,
    ) -> bool {
        let profile = self.simulation.profile_id(moving.id);
        let Some(mut places) = self.places.remove(&profile) else { return false };
        let found = self.with_old_pod_gone(moving, |_, candidate| {
            places.iter().rposition(|&id| candidate.check(id).is_ok())
        });
        if let Some(at) = found {
            let node_id = self.move_to(moving, Destination::Node(places.swap_remove(at)));
            self.settle(moving, node_id, findings);
        }
        self.places.insert(profile, places);
        found.is_some()
    }

    /// Whether the pod needs no further try.
    fn place(&mut self, moving: &mut PodToMove<'a>, findings: &mut Findings<'a>) -> bool {
        let snapshot = self.snapshot;
        let pod = moving.pod;
        self.invite_offers(moving);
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
        self.settle(moving, node_id, findings);
        true
    }

    /// Gives the outcome of a pod that has been put on a node.
    fn settle(&self, moving: &mut PodToMove<'a>, node_id: NodeId, findings: &mut Findings<'a>) {
        let unmodelled = self.simulation.unmodelled(moving.replacement);
        let doubt = if !unmodelled.is_empty() {
            (
                format!("whether it fits also depends on {}", unmodelled.join("; ")),
                "check this by hand, or move one replica first",
            )
        } else if node_id < self.snapshot.nodes.len() {
            moving.outcome = MoveOutcome::ExistingNode;
            return;
        } else if self
            .scale_up
            .may_be_in_wrong_zone(node_id, &Candidate::new(&self.simulation, moving.replacement))
        {
            let pool = self.pool_of(node_id).unwrap_or_default();
            let zone = self.simulation.node(node_id).zone().unwrap_or_default();
            let message = format!(
                "it needs a new node in {zone}, but pool {pool} is one group in several zones, and the cloud chooses among them"
            );
            (message, "give the pool one group in each zone, or add a node in that zone first")
        } else {
            moving.outcome = MoveOutcome::NewNode;
            return;
        };
        findings.about(
            moving.pod,
            Finding::warning(codes::PLACEMENT_UNKNOWN, doubt.0).with_help(doubt.1),
        );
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
}
