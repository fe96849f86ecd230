//! Solves every set of pods, and decides which pods have to stay where they are.

use std::collections::{BTreeMap, BTreeSet};

use super::{
    labels::unobtainable,
    outcome::{Outcome, SolvedSet, Solver},
    pod_sets::{self, PodSet, PoolRole},
    scope::{Reason, Scope, ScopedPod, Staying},
};
use crate::{
    Result,
    apimachinery::resources::EPHEMERAL_STORAGE,
    cost::Bill,
    machine_types::OS,
    placement::{Budgets, Candidate, NodeId, PodId, Presence, Simulation, TOO_FAR, spot},
};

/// After so many rounds, a set that still has a pod with no place keeps all its nodes.
const PATIENT_ROUNDS: usize = 3;
/// Under commitments, these shares of the pods that can stand spot are tried too.
const SPOT_SHARES: [f64; 3] = [0.75, 0.5, 0.25];

pub(super) struct Proposal<'a> {
    pub sets: Vec<SolvedSet<'a>>,
    /// The pods that stay, and keep their nodes.
    pub staying: Staying,
    pub kept_nodes: BTreeSet<NodeId>,
    /// With `spot`, the pods that stay on demand, each with why.
    pub on_demand: Vec<(PodId, &'static str)>,
    /// The whole cluster's, once the proposal has been carried out.
    pub bill: Bill<'a>,
}

/// Which pods go to spot machines, of those that can stand them.
#[derive(Clone, Copy)]
struct SpotPlan<'p, 'a> {
    share: f64,
    /// Those of these roles do not.
    except: &'p BTreeSet<PoolRole<'a>>,
}

impl<'a> Proposal<'a> {
    /// Spot is a preference: pods go there only as far as that lowers the bill.
    pub fn best(scope: &Scope<'a>, architectures: &[String], spot: bool) -> Result<Self> {
        let on_demand =
            Self::find(scope, architectures, SpotPlan { share: 0.0, except: &BTreeSet::new() })?;
        if !spot {
            return Ok(on_demand);
        }
        let mut best = on_demand.cheaper_on_spot(scope, architectures)?.unwrap_or(on_demand);
        let budgets = Budgets::new(scope.snapshot);
        let pods = best.sets.iter().filter(|it| !it.set.role.spot).flat_map(|it| &it.set.pods);
        let reason = |pod: &ScopedPod| {
            spot::objection(scope.snapshot, &budgets, &scope.snapshot.pods[pod.id])
                .unwrap_or("spot would not lower the bill")
        };
        best.on_demand = pods.map(|pod| (pod.id, reason(pod))).collect();
        Ok(best)
    }

    /// The best proposal with spot machines, if that is cheaper than this one, which moves no pod to them.
    pub fn cheaper_on_spot(
        &self,
        scope: &Scope<'a>,
        architectures: &[String],
    ) -> Result<Option<Self>> {
        let all =
            Self::find(scope, architectures, SpotPlan { share: 1.0, except: &BTreeSet::new() })?;
        let (before, after) = (self.hourly_by_role(), all.hourly_by_role());
        let is_dearer =
            |role: &&PoolRole<'a>| before.get(*role).is_some_and(|it| *it < after[*role]);
        let dearer: BTreeSet<_> = after.keys().filter(is_dearer).cloned().collect();

        let mut shares = Vec::from_iter((!dearer.is_empty()).then_some(1.0));
        shares.extend(SPOT_SHARES.into_iter().filter(|_| !scope.bill.is_linear()));
        let mut proposals = vec![all];
        for share in shares.into_iter().filter(|_| dearer.len() < after.len()) {
            proposals.push(Self::find(scope, architectures, SpotPlan { share, except: &dearer })?);
        }
        let cheapest = proposals.into_iter().min_by_key(|it| it.hourly(scope).to_bits());
        Ok(cheapest.filter(|it| it.hourly(scope) < self.hourly(scope)))
    }

    /// Today's nodes that are not emptied.
    pub fn staying_nodes(&self) -> BTreeSet<NodeId> {
        let mut nodes = self.kept_nodes.clone();
        for solved in &self.sets {
            if let Outcome::Resize(staying) = &solved.outcome {
                nodes.extend(staying.iter().map(|(id, _)| *id));
            }
        }
        nodes
    }

    /// The whole bill, with the disks of the nodes in scope.
    fn hourly(&self, scope: &Scope<'_>) -> f64 {
        self.bill.hourly() + self.disks_hourly(scope)
    }

    pub fn disks_hourly(&self, scope: &Scope<'_>) -> f64 {
        scope.disks_hourly(&self.kept_nodes)
            + self.sets.iter().map(|it| it.disks_hourly).sum::<f64>()
    }

    fn hourly_by_role(&self) -> BTreeMap<PoolRole<'a>, f64> {
        let mut by_role = BTreeMap::new();
        for SolvedSet { set, machines_hourly, disks_hourly, .. } in &self.sets {
            *by_role.entry(set.former_role.clone()).or_default() += machines_hourly + disks_hourly;
        }
        by_role
    }

    fn find(scope: &Scope<'a>, architectures: &[String], spot: SpotPlan<'_, 'a>) -> Result<Self> {
        let snapshot = scope.snapshot;
        // A reserved machine is paid for whether it runs or not, and a partial dump shows no node's load.
        let is_partial = snapshot.partial_dump().is_some();
        let kept = scope
            .nodes
            .iter()
            .copied()
            .filter(|&id| is_partial || snapshot.nodes[id].is_reserved());
        let mut proposal = Self {
            sets: Vec::new(),
            staying: Vec::new(),
            kept_nodes: kept.collect(),
            on_demand: Vec::new(),
            bill: scope.bill.clone(),
        };
        // Each round but the last keeps at least one more node.
        for round in 0.. {
            let mut simulation =
                Simulation::new(snapshot, &scope.extra_pods, &|pod| !pod.is_placeholder());
            if round == 0 {
                proposal.keep(unmodelled(scope, &simulation));
                proposal.keep(scope.blocked.clone());
            }
            let mut sets = pod_sets::of(scope, &simulation, &proposal.kept_nodes);
            spot.split(scope, &mut sets);
            for &node in scope.nodes.iter().filter(|node| !proposal.kept_nodes.contains(node)) {
                simulation.set_presence(node, Presence::Absent);
            }

            proposal.sets.clear();
            let kept_before = proposal.kept_nodes.len();
            let mut solver = Solver {
                scope,
                architectures,
                is_only_set: sets.len() == 1,
                bill: scope.bill.clone(),
            };
            for set in sets {
                let nodes = set.nodes.clone();
                match solver.solve(set, &mut simulation)? {
                    Ok(solved) => proposal.sets.push(solved),
                    Err(staying) => {
                        proposal.keep(staying);
                        proposal
                            .kept_nodes
                            .extend(nodes.into_iter().filter(|_| round >= PATIENT_ROUNDS));
                    }
                }
            }
            proposal.bill = solver.bill;
            if proposal.kept_nodes.len() == kept_before {
                proposal.keep(parted(&proposal.sets, &mut simulation));
            }
            if proposal.kept_nodes.len() == kept_before {
                break;
            }
        }
        Ok(proposal)
    }

    fn keep(&mut self, staying: Staying) {
        self.kept_nodes.extend(staying.iter().map(|(pod, _)| pod.node));
        self.staying.extend(staying);
    }
}

impl<'a> SpotPlan<'_, 'a> {
    fn split(self, scope: &Scope<'a>, sets: &mut Vec<PodSet<'a>>) {
        if self.share == 0.0 {
            return;
        }
        let budgets = Budgets::new(scope.snapshot);
        let owner = |pod: &ScopedPod| scope.snapshot.owner_of(&scope.snapshot.pods[pod.id]);
        let mut split_off = Vec::new();
        for set in sets.iter_mut().filter(|it| !it.role.spot && !self.except.contains(&it.role)) {
            let able: Vec<_> = set
                .pods
                .iter()
                .filter(|pod| {
                    spot::objection(scope.snapshot, &budgets, &scope.snapshot.pods[pod.id])
                        .is_none()
                })
                .collect();
            let owners: BTreeSet<_> = able
                .iter()
                .take((able.len() as f64 * self.share) as usize)
                .map(|pod| owner(pod))
                .collect();
            let chosen: BTreeSet<_> =
                able.iter().filter(|pod| owners.contains(&owner(pod))).map(|pod| pod.id).collect();
            split_off.extend(set.split_off(|pod| chosen.contains(&pod.id)));
        }
        sets.append(&mut split_off);
    }
}

/// The pods that, with every set in place, are not near the pods that they require.
fn parted(sets: &[SolvedSet<'_>], simulation: &mut Simulation<'_>) -> Staying {
    let mut staying = Vec::new();
    for solved in sets {
        for &(item, node) in &solved.moved {
            let pod = solved.set.pods[item];
            if simulation.pod(pod.replacement).spec.affinity.pod_affinity.required.is_empty() {
                continue;
            }
            simulation.unbind(pod.replacement, node);
            if Candidate::new(simulation, pod.replacement)
                .check(node)
                .is_err_and(|it| it.is(&TOO_FAR))
            {
                staying.push((
                    pod,
                    Reason::Other("it would not be near the pods that it requires".into()),
                ));
            }
            simulation.bind(pod.replacement, node);
        }
    }
    staying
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
        let label = || {
            let key =
                unobtainable(scope.snapshot, &profile.pod.spec, &scope.snapshot.nodes[pod.node])?;
            Some(format!(
                "it selects {key}, and only its pool's description tells what gives that label"
            ))
        };
        unknown.or_else(|| profile.volumes.fault.clone()).or_else(label).map(Reason::Other)
    };
    scope.pods.iter().filter_map(|pod| Some((*pod, reason(pod)?))).collect()
}
