//! What keeps each pod Pending, once all the others have their nodes.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::{Limits, Place, Rescheduled, Rescheduler, Stage};
use crate::{
    diagnostics::counted,
    node_template::NodeTemplate,
    placement::{
        Amounts, Candidate, FitError, INSUFFICIENT, NodeId, PodId,
        rule::Scope,
        rules::volumes::{CONFLICT, WRONG_ZONE},
    },
    snapshot::NodeSelector,
};

/// The one thing that would have to change for a pod to get a node.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Obstacle {
    /// This pool is at its maximum.
    Maximum(String),
    /// It suits the nodes of this pool, which are full, and to which nothing adds.
    NotAutoscaled(String),
    /// A new node would take it, but the autoscaler has none itself.
    AutoscalerDown,
    /// No autoscaler adds a node for a pod of its priority.
    Expendable,
    /// Its volume can be attached only where no node is left.
    LostVolume,
    /// Only nodes like the lost ones of this pool suit it.
    OnlyInOutage { pool: String, is_spot: bool },
    /// A rule of the scheduler refuses it: in the scheduler's words, and what would relax that.
    Rule { name: &'static str, wording: String, relief: &'static str },
}

impl Rescheduler<'_> {
    /// Gives each waiting pod's obstacle, and how many nodes each pool is short of. To count those,
    /// it adds them.
    pub(super) fn obstacles(&mut self) -> (Vec<(PodId, Obstacle)>, BTreeMap<String, u32>) {
        let waiting = self.waiting.clone();
        let was_autoscaler_down = std::mem::take(&mut self.scale_up.is_autoscaler_down);
        self.place_waiting(Limits::Ignored);
        let mut shortfalls = BTreeMap::<String, u32>::new();
        for (_, template, _) in self.scale_up.added_nodes().filter(|(.., is_allowed)| !is_allowed) {
            *shortfalls.entry(template.pool.clone()).or_default() += 1;
        }
        // One node stands for all of its pool and zone.
        let is_up = |id: &NodeId| self.nodes.contains(id);
        let samples =
            self.simulation.buckets.iter().filter_map(|it| it.nodes.iter().copied().find(is_up));
        let samples: Vec<_> = samples.collect();

        let mut known = FxHashMap::default();
        let obstacle = |id: PodId| {
            let place = self.places[id];
            // A pod that only waited for its siblings to spread may be on any node now.
            let own_pool = place
                .node
                .and_then(|node| self.scale_up.pool_of(node))
                .filter(|it| shortfalls.contains_key(*it));
            let capped = own_pool.or(place.node.and(shortfalls.keys().next().map(String::as_str)));
            let profile = self.simulation.profile_id(place.current);
            let obstacle = match capped {
                _ if was_autoscaler_down && place.node.is_some() => Obstacle::AutoscalerDown,
                Some(pool) => Obstacle::Maximum(pool.into()),
                None => {
                    known.entry(profile).or_insert_with(|| self.diagnose(place, &samples)).clone()
                }
            };
            (id, obstacle)
        };
        (waiting.into_iter().map(obstacle).collect(), shortfalls)
    }

    fn diagnose(&self, Place { current, former, .. }: Place, samples: &[NodeId]) -> Obstacle {
        let Self { simulation, scale_up, stage, .. } = self;
        let candidate = Candidate::new(simulation, current);
        if candidate.pod().is_daemon() {
            return rule(former.and_then(|node| candidate.check(node).err()));
        }
        let next_nodes: Vec<_> = scale_up.next_nodes().collect();
        let is_left = |required: &NodeSelector| {
            let mut nodes = self.nodes.iter().chain(&next_nodes).map(|&id| simulation.node(id));
            nodes.any(|node| required.accepts(node, Some(node.name())))
        };
        if !simulation.profile(current).volumes.affinities().all(is_left) {
            return Obstacle::LostVolume;
        }
        if next_nodes.iter().any(|&id| candidate.check(id).is_ok()) {
            return Obstacle::Expendable;
        }
        let if_empty = |&id: &NodeId| {
            let node = simulation.node(id);
            candidate.check_new(node, &Amounts::of(&node.status.allocatable))
        };
        let pool_of = |id| {
            let of_new = scale_up.pool_of(id).or(self.pools_of_lost.get(&id).map(String::as_str));
            of_new.or(stage.snapshot.pool_of(simulation.node(id))).unwrap_or_default()
        };
        let is_fixed = |id: NodeId| scale_up.templates_of(pool_of(id)).next().is_none();
        if let Some(&id) = samples.iter().find(|id| is_fixed(**id) && if_empty(id).is_ok()) {
            return Obstacle::NotAutoscaled(pool_of(id).into());
        }
        let refusals =
            samples.iter().map(if_empty).chain(next_nodes.iter().map(|&id| candidate.check(id)));
        let nearest = refusals.filter_map(Result::err).max_by_key(|error| error.stage());
        let is_selected =
            |id: &NodeId| candidate.check_only(*id, |scope| scope == Scope::Selection).is_ok();
        match former.filter(|&id| scale_up.outage.covers(simulation.node(id))) {
            _ if nearest.is_some_and(|error| error.is(&CONFLICT) || error.is(&WRONG_ZONE)) => {
                Obstacle::LostVolume
            }
            Some(id) if !samples.iter().chain(&next_nodes).any(is_selected) => {
                let node = simulation.node(id);
                let is_spot = scale_up.outage.spot && node.is_spot();
                // A pod that names its node or its zone would not be helped by a larger pool.
                let other_zone =
                    samples.iter().find_map(|&id| simulation.node(id).zone()).filter(|_| !is_spot);
                if candidate.accepts(&NodeTemplate::like(node, other_zone)) {
                    Obstacle::OnlyInOutage { pool: pool_of(id).into(), is_spot }
                } else {
                    rule(nearest)
                }
            }
            _ => rule(nearest),
        }
    }
}

fn rule(error: Option<FitError<'_>>) -> Obstacle {
    let error = error.unwrap_or(INSUFFICIENT.about("room"));
    Obstacle::Rule {
        name: error.reason.name,
        wording: error.to_string(),
        relief: error.reason.relief,
    }
}

impl Obstacle {
    /// Why a pod has no node, and the narrowest change that would give it one.
    pub fn explain(&self, stage: &Stage<'_>, pod: PodId, end: &Rescheduled) -> (String, String) {
        let plain = |cause: &str, fix: &str| (cause.into(), fix.into());
        match self {
            Self::Maximum(pool) => {
                let more = counted(end.shortfalls.get(pool).map_or(1, |it| *it as usize), "node");
                let limit = if stage.snapshot.node_pool(pool).is_some() { "limits of NodePool" } else { "maximum of pool" };
                (format!("pool {pool} may add no more nodes"), format!("raise the {limit} {pool} by {more}"))
            }
            Self::NotAutoscaled(pool) if pool.is_empty() => plain("the nodes are full, and no autoscaler adds any", "add nodes"),
            Self::NotAutoscaled(pool) => {
                (format!("pool {pool} is full, and no autoscaler adds to it"), format!("add nodes to pool {pool}, or turn on its autoscaling"))
            }
            Self::AutoscalerDown => plain("no node has room, and the autoscaler itself is waiting for one", "give the autoscaler the priority class system-cluster-critical, or a second replica elsewhere"),
            Self::Expendable => plain("no node has room, and the autoscaler adds none for a pod of its priority", "give it a higher priority"),
            Self::LostVolume => plain(
                "its volume can be attached only where no node is left",
                "keep its data on a regional disk, or on enough members elsewhere",
            ),
            Self::OnlyInOutage { pool, is_spot: true } => (
                format!("only spot nodes, such as those of pool {pool}, suit it"),
                "make its choice of spot a preference, or give it an on-demand pool to fall back on".into(),
            ),
            Self::OnlyInOutage { pool, .. } => {
                (format!("only pool {pool} suits it, which has no other zone"), format!("give pool {pool} another zone"))
            }
            Self::Rule { wording, .. } if stage.pod(pod).is_daemon() => {
                (format!("its nodes are full ({wording})"), "lower its requests, or give it a priority class that preempts other pods".into())
            }
            Self::Rule { name, wording, relief } => {
                let fix = match *name {
                    "resources" | "pod-count" => "lower its requests, or add a pool of larger nodes",
                    "topology-spread" => "set `nodeTaintsPolicy: Honor` on its constraint, or use `ScheduleAnyway`",
                    _ => relief,
                };
                (format!("no node takes it, old or new ({wording})"), fix.into())
            }
        }
    }
}
