//! Finds new nodes for every set of pods, and decides which pods have to stay where they are.

use std::collections::{BTreeMap, BTreeSet};

use super::{
    catalog::{Catalog, Choice, size_of},
    further_savings::Estimator,
    mixes,
    pod_sets::{self, PodSet, PoolRole},
    scope::{Scope, ScopedPod},
    search::{self, Solution},
    shortlist, spot,
};
use crate::{
    Result,
    apimachinery::resources::EPHEMERAL_STORAGE,
    machine_types::OS,
    placement::{Budgets, Candidate, NodeId, PodId, Presence, Simulation},
};

/// After so many rounds, a set that still has a pod with no place keeps all its nodes.
const PATIENT_ROUNDS: usize = 3;

pub(super) struct Proposal<'a> {
    pub sets: Vec<SolvedSet<'a>>,
    /// The pods that stay, and keep their nodes, each with why.
    pub staying: Vec<(ScopedPod, String)>,
    pub kept_nodes: BTreeSet<NodeId>,
    /// With `spot`, the pods that stay on demand, each with why.
    pub on_demand: Vec<(PodId, &'static str)>,
}

pub(super) struct SolvedSet<'a> {
    pub set: PodSet<'a>,
    pub choices: Vec<Choice>,
    pub solution: Solution,
    /// What it costs an hour, and what no packing can beat.
    pub hourly: f64,
    pub lower_bound: f64,
    /// About how much less it would cost an hour with Arm, or with spot.
    pub arm_saving: f64,
    pub spot_saving: f64,
}

type Staying = Vec<(ScopedPod, String)>;

impl<'a> Proposal<'a> {
    pub fn find(scope: &Scope<'a>) -> Result<Self> {
        let snapshot = scope.snapshot;
        let budgets = Budgets::new(snapshot);
        let mut proposal = Self {
            sets: Vec::new(),
            staying: Vec::new(),
            kept_nodes: BTreeSet::new(),
            on_demand: Vec::new(),
        };
        // Each round but the last keeps at least one more node.
        for round in 0.. {
            let mut simulation =
                Simulation::new(snapshot, &scope.replacements, &|pod| !pod.is_placeholder());
            if round == 0 {
                proposal.keep(unmodelled(scope, &simulation));
            }
            let mut sets = pod_sets::of(scope, &simulation, &budgets, &proposal.kept_nodes);
            sets.retain(|set| !set.pods.is_empty());
            for &node in scope.nodes.iter().filter(|node| !proposal.kept_nodes.contains(node)) {
                simulation.set_presence(node, Presence::Absent);
            }

            proposal.sets.clear();
            let kept_before = proposal.kept_nodes.len();
            for set in sets {
                let nodes = set.nodes.clone();
                match solve_set(scope, set, &budgets, &mut simulation)? {
                    Ok(solved) => proposal.sets.push(solved),
                    Err(staying) => {
                        proposal.keep(staying);
                        proposal
                            .kept_nodes
                            .extend(nodes.into_iter().filter(|_| round >= PATIENT_ROUNDS));
                    }
                }
            }
            if proposal.kept_nodes.len() == kept_before {
                break;
            }
        }

        let on_demand = proposal
            .sets
            .iter()
            .filter(|solved| scope.request.spot && !solved.set.role.spot)
            .flat_map(|solved| &solved.set.pods);
        proposal.on_demand = on_demand
            .filter_map(|&pod| Some((pod.id, spot::objection(scope, &budgets, pod)?)))
            .collect();
        Ok(proposal)
    }

    /// Whether this set is for spot, and pods that have to stay on demand could get onto its nodes.
    pub fn needs_spot_taint(&self, set: &PodSet<'_>) -> bool {
        let on_demand = PoolRole { spot: false, ..set.role.clone() };
        set.role.spot
            && !self.on_demand.is_empty()
            && self.sets.iter().any(|other| other.set.role == on_demand)
    }

    fn keep(&mut self, staying: Staying) {
        self.kept_nodes.extend(staying.iter().map(|(pod, _)| pod.node));
        self.staying.extend(staying);
    }
}

fn unmodelled(scope: &Scope<'_>, simulation: &Simulation<'_>) -> Staying {
    let reason = |pod: &ScopedPod| {
        let profile = simulation.profile(pod.replacement);
        let mut unknown = simulation.unmodelled(pod.replacement);
        unknown.extend(
            profile
                .requests
                .other_names()
                .filter(|name| *name != EPHEMERAL_STORAGE)
                .map(|name| format!("the resource {name}")),
        );
        unknown.extend(
            scope.snapshot.nodes[pod.node]
                .label(OS)
                .filter(|os| *os != "linux")
                .map(|os| format!("the operating system {os}")),
        );
        let template =
            scope.snapshot.controller_of(&profile.pod.metadata).map(|it| &it.spec.template.spec);
        unknown.extend(
            template
                .filter(|it| !it.node_name.is_empty())
                .map(|_| "the nodeName in its template".into()),
        );
        let unknown = (!unknown.is_empty())
            .then(|| format!("where it fits depends on {}", unknown.join("; ")));
        unknown.or_else(|| profile.volumes.fault.clone())
    };
    scope.pods.iter().filter_map(|pod| Some((*pod, reason(pod)?))).collect()
}

/// The inner error has the pods that have to stay.
fn solve_set<'a>(
    scope: &Scope<'a>,
    set: PodSet<'a>,
    budgets: &Budgets<'a>,
    simulation: &mut Simulation<'_>,
) -> Result<Result<SolvedSet<'a>, Staying>> {
    let catalog = Catalog::new(scope, &set, simulation)?;
    let choices = catalog.choices()?;
    for pod in &set.pods {
        simulation.unbind(pod.id, pod.node);
    }
    let mut reasons = BTreeMap::new();
    let mut misfit = |pod: &ScopedPod| {
        reasons
            .entry(simulation.profile_id(pod.replacement))
            .or_insert_with(|| misfit(simulation, pod.replacement, &choices))
            .clone()
    };
    let misfits: Staying = set.pods.iter().filter_map(|pod| Some((*pod, misfit(pod)?))).collect();
    if !misfits.is_empty() {
        return Ok(Err(misfits));
    }

    let items = search::items(&set, &choices, simulation);
    let rules = shortlist::rules(scope, &set, &choices, &items, simulation);
    let solution = search::solve(scope, &set, &rules, &items, simulation);
    if !solution.packing.stuck.is_empty() {
        let reason =
            "its rules about other pods, or the limit on pools, leave it no place on the new nodes";
        return Ok(Err(solution
            .packing
            .stuck
            .iter()
            .map(|&item| (set.pods[item], reason.into()))
            .collect()));
    }

    let hourly = mixes::cost(&choices, &solution.packing.mix());
    let lower_bound = rules.lower_bound();
    let estimator = Estimator { scope, set: &set, rules: &rules, items: &items, simulation };
    let arm_saving = hourly * estimator.share_saved_by_arm(&catalog).unwrap_or(0.0);
    let spot_saving = hourly * estimator.share_saved_by_spot(&catalog, budgets).unwrap_or(0.0);
    Ok(Ok(SolvedSet { set, choices, solution, hourly, lower_bound, arm_saving, spot_saving }))
}

/// Why no type suits a pod, if none does.
fn misfit(simulation: &Simulation<'_>, pod: PodId, choices: &[Choice]) -> Option<String> {
    let candidate = Candidate::new(simulation, pod);
    if choices
        .iter()
        .any(|choice| choice.suits(&candidate, &size_of(&simulation.profile(pod).requests)))
    {
        return None;
    }
    let nodes = choices
        .iter()
        .flat_map(|choice| choice.templates.iter().map(move |it| (&it.node, &choice.free)));
    let verdicts: Option<Vec<_>> =
        nodes.map(|(node, free)| candidate.check_new(node, free).err()).collect();
    let nearest = verdicts.and_then(|errors| errors.into_iter().max_by_key(|error| error.stage()));
    Some(format!(
        "it fits no machine type that is allowed: {}",
        nearest.map_or("it would leave no headroom".into(), |error| error.to_string())
    ))
}
