//! Finds each replacement a node, one pod after another, as the drain moves them.

use std::{cmp::Reverse, collections::BTreeSet};

use rustc_hash::FxHashMap;

use super::{
    Departure, Growth, MoveOutcome, Traveller,
    growth::{Source, Suppliers},
    notes::Notes,
};
use crate::{
    Finding, Snapshot, codes,
    diagnostics::{counted, options::TO},
    placement::{
        misfit::Misfit,
        rules::{node_affinity::NodeDemands, taints::CORDON},
        simulation::{Applicant, HostId, Presence, Simulation},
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

enum Home {
    Node(HostId),
    /// The next node of this supply, which goes in this tier.
    New(usize, u8),
}

/// A target pool.
struct Target<'a> {
    name: String,
    sample: Option<&'a Node>,
}

pub(super) struct Homes<'a> {
    snapshot: &'a Snapshot,
    simulation: Simulation<'a>,
    suppliers: Suppliers<'a>,
    targets: Vec<Target<'a>>,
    /// The label that names the pools.
    pool_label: String,
    /// How many nodes take no pods, being drained or down.
    closed: usize,
    /// The nodes that replacements have been put on.
    filled: BTreeSet<HostId>,
    /// Other pools with room for pods that were given new nodes in a target.
    rivals: BTreeSet<&'a str>,
}

impl<'a> Homes<'a> {
    pub fn new(snapshot: &'a Snapshot, departure: &Departure<'_>) -> Self {
        let mut simulation = Simulation::new(snapshot, None, &|_| true);
        let suppliers = Suppliers::new(snapshot, departure, &mut simulation);
        let target = |name: &String| Target { name: name.clone(), sample: None };
        let mut targets: Vec<_> = departure.targets.iter().map(target).collect();
        let (mut closed, mut pool_label) = (0, "");
        for (host, node) in snapshot.nodes.iter().enumerate() {
            let (pool, label) = node.pool_and_key(snapshot.options.pool_label.as_deref()).unzip();
            let mut target = targets.iter_mut().find(|target| Some(&*target.name) == pool);
            if let Some(target) = &mut target {
                target.sample = Some(node);
            }
            let is_leaving = departure.pools.iter().any(|name| Some(&**name) == pool);
            if is_leaving {
                pool_label = label.unwrap_or_default();
            }
            if is_leaving || node.is_down() {
                simulation.set_presence(host, Presence::Tainted(CORDON));
                closed += 1;
            } else {
                simulation.open(host, if target.is_some() { TARGET } else { OTHER });
            }
        }
        let (pool_label, filled, rivals) = (pool_label.into(), BTreeSet::new(), BTreeSet::new());
        Self { snapshot, simulation, suppliers, targets, pool_label, closed, filled, rivals }
    }

    pub fn pool_of(&self, host: HostId) -> Option<&str> {
        self.snapshot.pool_of(self.simulation.node(host))
    }

    pub fn growth(&self, notes: &mut Notes<'a>) -> (Vec<Growth>, Vec<(&'a Node, u32)>) {
        self.suppliers.report(notes)
    }

    /// Settles the outcome of every traveller that is to be replaced.
    pub fn settle(&mut self, travellers: &mut [Traveller<'a>], notes: &mut Notes<'a>) {
        let (mut waiting, mut homeless) = (Vec::new(), Vec::new());
        for traveller in travellers.iter_mut() {
            match traveller.outcome {
                MoveOutcome::NotReplaced => self.simulation.lift(traveller.id, traveller.origin),
                MoveOutcome::Blocked if traveller.pod.metadata.controller().is_none() => {}
                // Its placement is looked at too, so that one run shows all that needs fixing.
                MoveOutcome::Blocked => homeless.push(traveller),
                _ => waiting.push(traveller),
            }
        }
        waiting.sort_by_cached_key(|traveller| self.turn(traveller));
        for _ in 0..MAX_ROUNDS {
            let before = waiting.len();
            waiting.retain_mut(|traveller| !self.place(traveller, notes));
            if waiting.len() == before {
                break;
            }
        }
        homeless.append(&mut waiting);
        let mut verdicts = FxHashMap::default();
        let mut capped = Vec::new();
        for traveller in homeless {
            let key = (self.simulation.likeness(traveller.id), traveller.is_surged);
            let verdict = verdicts.entry(key).or_insert_with(|| {
                self.while_lifted(traveller, |homes, applicant| {
                    homes.diagnose(traveller, applicant)
                })
            });
            match verdict {
                Some(finding) if finding.is_error() => traveller.outcome = MoveOutcome::Blocked,
                _ if traveller.outcome == MoveOutcome::Blocked => continue,
                Some(_) => {}
                None => {
                    capped.push(traveller);
                    continue;
                }
            }
            verdict.iter().for_each(|finding| notes.about(traveller.pod, finding.clone()));
        }
        capped.into_iter().for_each(|traveller| self.overflow(traveller, notes));
        self.note_targets(notes);
    }

    /// Pods that follow others go last. Those with the fewest choices go first, largest first.
    fn turn(&self, traveller: &Traveller<'_>) -> impl Ord + use<> {
        let profile = self.simulation.profile(traveller.id);
        let is_free =
            profile.mounts.volumes.is_empty() && NodeDemands::of(&traveller.pod.spec).is_empty();
        // A core counts as 4 GB, the ratio of general-purpose machines.
        let size = profile.demand.cpu.max(profile.demand.memory / 4_000_000);
        (!profile.ties.affinity.is_empty(), is_free, Reverse(size))
    }

    /// Asks about the replacement, with the old pod gone unless it is surged.
    fn while_lifted<T>(
        &mut self,
        traveller: &Traveller<'a>,
        ask: impl FnOnce(&Self, &Applicant<'_, 'a>) -> T,
    ) -> T {
        if !traveller.is_surged {
            self.simulation.lift(traveller.id, traveller.origin);
        }
        let answer = ask(self, &self.simulation.applicant(traveller.id));
        if !traveller.is_surged {
            self.simulation.put(traveller.id, traveller.origin);
        }
        answer
    }

    fn search(
        &self,
        applicant: &Applicant<'_, 'a>,
        source: Source,
        within_limits: bool,
    ) -> Option<Home> {
        let (old, new) =
            if source == Source::Targets { (TARGET, NEW_TARGET) } else { (OTHER, NEW_OTHER) };
        let found = applicant.find(old).or_else(|| applicant.find(new)).map(Home::Node);
        found.or_else(|| {
            Some(Home::New(self.suppliers.offer(applicant, source, within_limits)?, new))
        })
    }

    fn occupy(&mut self, traveller: &mut Traveller<'a>, home: Home) -> HostId {
        let host = match home {
            Home::Node(host) => host,
            Home::New(supply, tier) => self.suppliers.take(supply, &mut self.simulation, tier),
        };
        self.simulation.lift(traveller.id, traveller.origin);
        self.simulation.put(traveller.id, host);
        self.filled.insert(host);
        traveller.host = Some(host);
        host
    }

    /// Whether the traveller needs no further try.
    fn place(&mut self, traveller: &mut Traveller<'a>, notes: &mut Notes<'a>) -> bool {
        let (snapshot, pod) = (self.snapshot, traveller.pod);
        let (home, rival, remark) = self.while_lifted(traveller, |homes, applicant| {
            if let Some(home) = homes.search(applicant, Source::Targets, true) {
                let rival = matches!(home, Home::New(..)).then(|| applicant.find(OTHER)).flatten();
                return (Some(home), rival, None);
            }
            if homes.open_target(traveller, applicant).is_some() {
                return (None, None, None);
            }
            let home = homes.search(applicant, Source::Others, true);
            let remark = home.as_ref().map(|_| homes.outside(applicant));
            (home, None, remark)
        });
        let Some(home) = home else { return false };
        let host = self.occupy(traveller, home);
        self.rivals.extend(rival.and_then(|host| snapshot.pool_of(&snapshot.nodes[host])));
        if let Some(mut finding) = remark {
            let pool = self.pool_of(host).map(|pool| format!("; pool {pool} can take it"));
            finding.message += &pool.unwrap_or_default();
            notes.about(pod, finding);
        }
        let unmodelled = self.simulation.unmodelled(traveller.id);
        if !unmodelled.is_empty() {
            let message = format!("whether it fits also depends on {}", unmodelled.join("; "));
            let help = "check this by hand, or move one replica first";
            notes.about(pod, Finding::warning(codes::PLACEMENT_UNKNOWN, message).with_help(help));
        } else if host < snapshot.nodes.len() {
            traveller.outcome = MoveOutcome::ExistingNode;
        } else {
            traveller.outcome = MoveOutcome::NewNode;
        }
        true
    }

    /// Counts the nodes that a pod would need beyond the maximum. Every other pod is settled by now.
    fn overflow(&mut self, traveller: &mut Traveller<'a>, notes: &mut Notes<'a>) {
        let home = self.while_lifted(traveller, |homes, applicant| {
            let search = |source| homes.search(applicant, source, false);
            search(Source::Targets).or_else(|| search(Source::Others))
        });
        let pool =
            home.map(|home| self.occupy(traveller, home)).and_then(|host| self.pool_of(host));
        let message = match pool {
            Some(pool) => format!("there is no room for it until pool {pool} may grow further"),
            None => "there is no room for it once the other pods have moved".into(),
        };
        let help = format!("raise the pool's maximum, or add a pool to {TO}");
        notes.about(traveller.pod, Finding::error(codes::NO_ROOM, message).with_help(help));
        traveller.outcome = MoveOutcome::Blocked;
    }

    /// A target that may add a node unlike any in the snapshot, which might take the pod.
    fn open_target(
        &self,
        traveller: &Traveller<'_>,
        applicant: &Applicant<'_, 'a>,
    ) -> Option<&str> {
        let mounts = &self.simulation.profile(traveller.id).mounts;
        let is_open = |target: &&Target<'_>| {
            let (key, pool) = (self.pool_label.as_str(), target.name.as_str());
            let is_unseen = match target.sample {
                None => self.suppliers.maximum(pool) != Some(0),
                // Whatever else differs among a pool's nodes, their taints do not.
                Some(node) => {
                    let refusals = || self.suppliers.refusals(applicant, pool).into_iter();
                    (node.is_karpenter() || self.suppliers.has_unseen_group(pool))
                        && !refusals().any(|misfit| matches!(misfit, Misfit::Taint(_)))
                }
            };
            is_unseen
                && mounts.fault.is_none()
                && NodeDemands::of(&traveller.pod.spec).could_accept(key, pool)
                && mounts.affinities().all(|required| required.could_accept(key, pool))
        };
        self.targets.iter().find(is_open).map(|target| target.name.as_str())
    }

    /// The first target's objection, unless its new nodes would do.
    fn objection<'s>(&self, applicant: &Applicant<'s, 'a>) -> Option<(&str, Misfit<'s>)> {
        if self.suppliers.offer(applicant, Source::Targets, false).is_some() {
            return None;
        }
        self.targets.iter().find_map(|Target { name, .. }| {
            Some((name.as_str(), *self.suppliers.refusals(applicant, name).first()?))
        })
    }

    fn outside(&self, applicant: &Applicant<'_, 'a>) -> Finding {
        let (reason, help) = match self.objection(applicant) {
            Some((pool, misfit)) => (format!(" (in pool {pool}, {misfit})"), misfit.remedy()),
            None if self.suppliers.offer(applicant, Source::Targets, false).is_some() => {
                (", which are at their maximum".into(), "raise the target's maximum".into())
            }
            None => (String::new(), Misfit::NodeAffinity.remedy()),
        };
        let message = format!("it can only land outside the target pools{reason}");
        Finding::warning(codes::OUTSIDE_TARGETS, message).with_help(help)
    }

    /// Why a pod found no home; `None` if nothing but a maximum is in the way.
    fn diagnose(
        &self,
        traveller: &Traveller<'a>,
        applicant: &Applicant<'_, 'a>,
    ) -> Option<Finding> {
        if let Some(pool) = self.open_target(traveller, applicant) {
            let message = format!(
                "whether it fits depends on the nodes that pool {pool} adds, which are unknown"
            );
            let help = format!("add one node to {pool} and plan again, to have this checked");
            return Some(Finding::warning(codes::PLACEMENT_UNKNOWN, message).with_help(help));
        }
        let sources = [Source::Targets, Source::Others];
        if sources.iter().any(|&source| self.search(applicant, source, false).is_some()) {
            return None;
        }
        let profile = self.simulation.profile(traveller.id);
        if !profile.ties.affinity.is_empty() && self.filled.iter().any(|&at| applicant.suits(at)) {
            let message = "it must be near pods that move too, and fits only if the scheduler \
                           leaves room beside them";
            let help = "add spare nodes to the target first";
            return Some(Finding::warning(codes::PLACEMENT_UNKNOWN, message).with_help(help));
        }
        let mut refusals = applicant.refusals(&[TARGET, OTHER]);
        refusals.add(Misfit::Cordoned, self.closed);
        let when = if traveller.is_surged { " while the old pod still runs" } else { "" };
        let summary = refusals.summary(self.snapshot.nodes.len());
        let mut message = format!("no node could take its replacement{when}: {summary}");
        let misfit = match (self.objection(applicant), &profile.mounts.fault) {
            (Some((pool, misfit)), _) => {
                message += &format!("; nor could a new node of pool {pool}: {misfit}");
                Some(misfit)
            }
            (None, Some(fault)) => Some(Misfit::Claim(fault)),
            (None, None) => self.pinning(traveller),
        };
        let help = misfit.map_or("raise the target's maximum above 0".into(), Misfit::remedy);
        Some(Finding::error(codes::UNSCHEDULABLE, message).with_help(help))
    }

    /// What keeps a pod out of the targets when they have no nodes to say so.
    fn pinning(&self, traveller: &Traveller<'_>) -> Option<Misfit<'static>> {
        let can_grow = |target: &&Target<'_>| self.suppliers.maximum(&target.name) != Some(0);
        let target = self.targets.iter().find(can_grow)?;
        let demands = NodeDemands::of(&traveller.pod.spec);
        let is_accepted = demands.could_accept(&self.pool_label, &target.name);
        Some(if is_accepted { Misfit::VolumeAffinity } else { Misfit::NodeAffinity })
    }

    fn note_targets(&self, notes: &mut Notes<'a>) {
        if !self.rivals.is_empty() {
            let message = format!(
                "the scheduler fills room in {} ({}) before any node is added, so some pods will \
                 land there and the targets may grow less",
                counted(self.rivals.len(), "other pool"),
                Vec::from_iter(self.rivals.iter().copied()).join(", "),
            );
            let help = "to keep the pods out of those pools, cordon them for the time being";
            notes.add(Finding::info(codes::ROOM_ELSEWHERE, message).with_help(help));
        }
        for Target { name, .. } in self.targets.iter().filter(|target| target.sample.is_none()) {
            let message = format!(
                "pool {name} has no nodes, so their size, labels and taints, and how many it \
                 needs, are unknown"
            );
            let help = "add one node to it and plan again, for a full check";
            let finding = Finding::warning(codes::TARGET_EMPTY, message).with_help(help);
            notes.add(finding.on(format_args!("Pool {name}")));
        }
    }
}
