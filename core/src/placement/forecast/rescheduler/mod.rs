//! What the scheduler and the autoscalers do when nobody plans for them: pods arrive, nodes are
//! lost, and each pod that needs a node gets one if it can.

mod luck;
mod obstacles;
mod stage;

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashSet;

pub(crate) use self::{
    luck::Luck,
    obstacles::Obstacle,
    stage::{Reshaping, Stage},
};
use super::{
    ForecastRequest, ProtectedUnhealthy, Site,
    scale_up::{Limits, Outage, Pools, ScaleUp},
    templates::has_a_group_a_zone,
};
use crate::{
    node_template::NodeTemplate,
    placement::{Amounts, Candidate, Consent, NodeId, PodId, Presence, Simulation},
    snapshot::Node,
};

// The tiers of destinations.
const STANDING: u8 = 0;
const ADDED: u8 = 1;
/// How often pods that wait for other pods get another try.
const MOST_ROUNDS: usize = 10;
const UNREACHABLE: &str = "node.kubernetes.io/unreachable";

/// Pods keep their number when they are replaced.
pub(crate) struct Rescheduler<'a> {
    stage: &'a Stage<'a>,
    simulation: Simulation<'a>,
    scale_up: ScaleUp<'a>,
    /// The nodes that are up.
    nodes: BTreeSet<NodeId>,
    /// The snapshot's nodes that are no longer there.
    gone: Vec<NodeId>,
    /// The pools of the new nodes that are no longer there either.
    pools_of_lost: BTreeMap<NodeId, String>,
    /// The new nodes that were there from the start.
    reserved: BTreeSet<NodeId>,
    places: Vec<Place>,
    waiting: Vec<PodId>,
    pub luck: Luck,
    /// Where the searches for the emptiest node, and for pods to preempt, go on.
    next_to_score: NodeId,
    next_to_preempt: NodeId,
}

#[derive(Clone, Copy)]
struct Place {
    /// The pod or its replacement, as the simulation numbers them.
    current: PodId,
    node: Option<NodeId>,
    /// The node that it was last on.
    former: Option<NodeId>,
}

/// How it all ends.
pub(crate) struct Rescheduled {
    /// Each pod's node. Those past the snapshot's are new.
    pub locations: Vec<Option<NodeId>>,
    pub gone: Vec<NodeId>,
    /// The nodes that the snapshot does not have, and how many of them each pool had to add.
    pub new_nodes: Vec<NodeTemplate>,
    pub growth: BTreeMap<String, usize>,
    /// The pools that grow, and whose maximum is unknown.
    pub unbounded: Vec<String>,
    pub pending: Vec<(PodId, Obstacle)>,
    /// How many nodes each pool's maximum leaves it short of.
    pub shortfalls: BTreeMap<String, u32>,
    /// The pods whose new place also depends on what is not modelled, and what that is.
    pub doubts: Vec<(PodId, String)>,
}

impl<'a> Rescheduler<'a> {
    pub fn new(stage: &'a Stage<'a>, reshaping: &'a Reshaping) -> Self {
        static NO_PODS: BTreeSet<String> = BTreeSet::new();
        let snapshot = stage.snapshot;
        let mut simulation =
            Simulation::new(snapshot, &stage.extra_pods, &|pod| !pod.is_placeholder());
        let request = ForecastRequest {
            pools: &reshaping.retired,
            targets: &stage.empty_pools,
            shapes: &[],
            layout: &[],
            rates: stage.rates,
            nodes: &[],
            pods: &[],
            consent: Consent::default(),
            surged: &NO_PODS,
            can_surge: &|_| false,
            protected_unhealthy: ProtectedUnhealthy::Wait,
        };
        let scale_up = ScaleUp::new(snapshot, &request, &mut simulation);
        let mut places: Vec<_> = (0..stage.pods().count())
            .map(|current| Place { current, node: None, former: None })
            .collect();
        let mut nodes = BTreeSet::new();
        for (id, node) in snapshot.nodes.iter().enumerate() {
            simulation.pods_on(id).iter().for_each(|&pod| places[pod].node = Some(id));
            if node.is_down() {
                simulation.set_presence(id, Presence::Tainted(UNREACHABLE));
            } else {
                simulation.add_destination(id, STANDING);
                nodes.insert(id);
            }
        }
        let (gone, pools_of_lost, reserved, waiting) = Default::default();
        let mut rescheduler = Self {
            stage,
            simulation,
            scale_up,
            nodes,
            gone,
            pools_of_lost,
            reserved,
            places,
            waiting,
            luck: Luck::Best,
            next_to_score: 0,
            next_to_preempt: 0,
        };
        rescheduler.reshape(reshaping);
        rescheduler
    }

    fn reshape(&mut self, reshaping: &'a Reshaping) {
        for (templates, most) in &reshaping.new_pools {
            self.scale_up.add_pool(templates, *most, &mut self.simulation);
        }
        for (pool, more) in &reshaping.raised {
            self.scale_up.raise_maximum(pool, *more);
        }
        for (site, pods) in &reshaping.layout {
            let node = match site {
                Site::Existing(id) => *id,
                Site::New(template) => {
                    self.scale_up.add_reserved(template, &mut self.simulation, STANDING)
                }
            };
            self.nodes.insert(node);
            self.reserved.insert(node);
            for &pod in pods {
                if self.places[pod].node != Some(node) {
                    self.unbind(pod);
                    self.bind(pod, node);
                }
            }
        }
        self.remove(&reshaping.emptied, &Outage::default());
        self.places.iter_mut().for_each(|place| place.former = None);
    }

    /// The nodes that are up, with their numbers.
    pub fn nodes(&self) -> impl Iterator<Item = (NodeId, &Node)> {
        self.nodes.iter().map(|&id| (id, self.simulation.node(id)))
    }

    /// Each pod's node.
    pub fn locations(&self) -> Vec<Option<NodeId>> {
        self.places.iter().map(|place| place.node).collect()
    }

    /// Has these pods created anew. One that is on a node gets the same again, if it fits there.
    pub fn create(&mut self, pods: &[PodId]) {
        pods.iter().for_each(|&pod| self.unbind(pod));
        self.waiting.extend(pods);
    }

    /// Has so many of these pods created anew that the rest fit on their nodes.
    pub fn relieve(&mut self, pods: &[PodId]) {
        for &pod in pods {
            let free = self.places[pod].node.map(|node| &self.simulation.nodes[node].free);
            if free.is_some_and(|free| free.cpu < 0 || free.memory < 0) {
                self.create(&[pod]);
            }
        }
    }

    /// Takes away these nodes, and all that the outage covers. Gives their names.
    pub fn lose(&mut self, nodes: &[NodeId], outage: &Outage) -> Vec<String> {
        let lost = self.nodes().filter(|(id, node)| nodes.contains(id) || outage.covers(node));
        let name = |id, node: &Node| match self.scale_up.pool_of(id) {
            Some(pool) => format!("a new node of pool {pool}"),
            None => node.name().into(),
        };
        let (lost, names): (Vec<_>, _) = lost.map(|(id, node)| (id, name(id, node))).unzip();
        self.remove(&lost, outage);
        self.scale_up.outage = outage.clone();
        names
    }

    fn remove(&mut self, nodes: &[NodeId], outage: &Outage) {
        let lost = FxHashSet::from_iter(nodes.iter().copied());
        for id in 0..self.places.len() {
            // Daemons stay, because a new node is given those of the node that it is modelled on.
            if self.places[id].node.is_some_and(|node| lost.contains(&node))
                && self.stage.pod(id).is_drainable()
            {
                self.displace(id);
            }
        }
        for &id in nodes {
            // Nothing can delete the nodes of a zone that is out, so they remain a domain to spread over.
            let stays = outage.has_zone_of(self.simulation.node(id));
            self.simulation.set_presence(
                id,
                if stays { Presence::Tainted(UNREACHABLE) } else { Presence::Absent },
            );
            self.nodes.remove(&id);
            self.pools_of_lost.extend(self.scale_up.pool_of(id).map(|pool| (id, pool.into())));
        }
        self.gone.extend(nodes.iter().filter(|&&id| id < self.stage.snapshot.nodes.len()));
        // Only a group that spans zones makes up for a lost one elsewhere.
        let is_replaceable = |node: &Node| {
            !outage.has_zone_of(node) || !has_a_group_a_zone(node) && !node.is_karpenter()
        };
        self.scale_up.remove_nodes(nodes, &is_replaceable);
    }

    /// Takes a pod off its node, to wait for another if a controller replaces it.
    fn displace(&mut self, id: PodId) {
        self.unbind(id);
        let pod = self.stage.pod(id);
        if pod.is_live() && pod.metadata.controller().is_some() {
            self.waiting.push(id);
        }
    }

    fn unbind(&mut self, id: PodId) {
        let place = &mut self.places[id];
        if let Some(node) = place.node.take() {
            self.simulation.unbind(place.current, node);
            place.former = Some(node);
            place.current = self.stage.replacements.get(&id).copied().unwrap_or(id);
        }
    }

    fn bind(&mut self, id: PodId, node: NodeId) {
        self.simulation.bind(self.places[id].current, node);
        self.places[id].node = Some(node);
    }

    /// Finds a node for every waiting pod that can have one.
    pub fn settle(&mut self) {
        // Where the cluster runs its own autoscaler, that has to find room without a new node.
        let is_autoscaler = |&id: &PodId| self.stage.pod(id).spec.is_autoscalers();
        let (own, others): (Vec<_>, Vec<_>) = self.waiting.iter().copied().partition(is_autoscaler);
        if !own.is_empty() {
            let all = Vec::from_iter((0..self.places.len()).filter(is_autoscaler));
            (self.waiting, self.scale_up.is_autoscaler_down) = (own, true);
            self.place_waiting(Limits::Kept);
            self.scale_up.is_autoscaler_down = all.iter().all(|&id| self.places[id].node.is_none());
            self.waiting.extend(others);
        }
        self.place_waiting(Limits::Kept);
        self.scale_up.shrink(&mut self.simulation);
    }

    fn place_waiting(&mut self, limits: Limits) {
        let lowest_priority = self.stage.pods().map(|pod| pod.priority()).min().unwrap_or_default();
        for _ in 0..MOST_ROUNDS {
            let mut round = std::mem::take(&mut self.waiting);
            round.sort_by_cached_key(|&id| self.scheduling_order(id));
            let requests = |this: &Self, id: PodId| {
                this.simulation.profile(this.places[id].current).requests.clone()
            };
            let mut demand = Amounts::default();
            round.iter().for_each(|&id| demand.add(&requests(self, id), 1));
            // What one replica cannot find, the next cannot either.
            let (mut refused, mut has_placed) = (FxHashSet::default(), false);
            for id in round {
                let profile = self.simulation.profile_id(self.places[id].current);
                let node = self.former_node(id).or_else(|| {
                    let may_preempt =
                        limits == Limits::Kept && self.stage.pod(id).priority() > lowest_priority;
                    (!refused.contains(&profile)).then_some(())?;
                    self.find_node(id, limits, &demand)
                        .or_else(|| may_preempt.then(|| self.preempt(id, lowest_priority))?)
                });
                demand.add(&requests(self, id), -1);
                match node {
                    Some(node) => self.bind(id, node),
                    None => {
                        refused.insert(profile);
                        self.waiting.push(id);
                    }
                }
                has_placed |= node.is_some();
            }
            if !has_placed {
                break;
            }
        }
    }

    fn former_node(&self, id: PodId) -> Option<NodeId> {
        let Place { current, former, .. } = self.places[id];
        former.filter(|&node| {
            self.nodes.contains(&node)
                && Candidate::new(&self.simulation, current).check(node).is_ok()
        })
    }

    fn find_node(&mut self, id: PodId, limits: Limits, demand: &Amounts) -> Option<NodeId> {
        let pod = self.places[id].current;
        if let Some(node) = self.scored_node(pod) {
            return Some(node);
        }
        let candidate = Candidate::new(&self.simulation, pod);
        if let Some(node) = candidate.find(STANDING).or_else(|| candidate.find(ADDED)) {
            return Some(node);
        }
        if limits == Limits::Ignored && self.scale_up.is_expendable(candidate.pod()) {
            return None;
        }
        let option = [Pools::Others, Pools::Targets].into_iter().find_map(|pools| {
            self.scale_up.offer(&mut self.simulation, pod, pools, demand);
            self.scale_up.best_option(&Candidate::new(&self.simulation, pod), pools, limits)
        })?;
        let node = self.scale_up.add_node(option, &mut self.simulation, ADDED);
        self.nodes.insert(node);
        Some(node)
    }

    /// Makes room as the scheduler would, which takes the pods that only hold room before real work.
    fn preempt(&mut self, id: PodId, lowest_priority: i32) -> Option<NodeId> {
        let pod = self.places[id].current;
        let mut ceilings = [0, i32::MAX].into_iter().filter(|ceiling| lowest_priority < *ceiling);
        let (node, victims) = ceilings.find_map(|ceiling| {
            let Self { nodes, simulation, next_to_preempt: next, .. } = self;
            nodes.range(*next..).chain(nodes.range(..*next)).find_map(|&node| {
                let victims = simulation.victims(pod, node)?;
                victims
                    .iter()
                    .all(|&victim| simulation.pod(victim).priority() < ceiling)
                    .then_some((node, victims))
            })
        })?;
        self.next_to_preempt = node;
        victims.into_iter().for_each(|victim| self.displace(victim));
        Some(node)
    }

    pub fn finish(mut self) -> Rescheduled {
        let (mut new_nodes, mut growth) = (Vec::new(), BTreeMap::<String, usize>::new());
        for (id, template, _) in self.scale_up.added_nodes() {
            new_nodes.push(template.clone());
            if !self.reserved.contains(&id) {
                *growth.entry(template.pool.clone()).or_default() += 1;
            }
        }
        let is_placed = |(id, place): &(PodId, &Place)| {
            place.node.is_some()
                && (place.former.is_some() || self.stage.pod(*id).node_name().is_none())
        };
        let doubts = self.places.iter().enumerate().filter(is_placed).filter_map(|(id, place)| {
            let unmodelled = self.simulation.unmodelled(place.current);
            (!unmodelled.is_empty()).then(|| (id, unmodelled.join("; ")))
        });
        let (doubts, locations) = (doubts.collect(), self.locations());
        let unbounded =
            growth.keys().filter(|pool| !self.scale_up.knows_maximum(pool)).cloned().collect();
        let (pending, shortfalls) = self.obstacles();
        Rescheduled {
            locations,
            gone: self.gone,
            new_nodes,
            growth,
            unbounded,
            pending,
            shortfalls,
            doubts,
        }
    }
}
