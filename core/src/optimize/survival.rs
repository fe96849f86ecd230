//! Plays scenarios on the proposed pools, and widens those until they survive.

use std::collections::{BTreeMap, BTreeSet};

use super::{
    outcome::Outcome,
    pools::{NewPool, Pools},
    proposal::Proposal,
    scope::Scope,
};
use crate::{
    Result,
    diagnostics::counted,
    machine_types::Provider,
    node_template::NodeTemplate,
    placement::{Reshaping, Site},
    snapshot::Node,
    what_if::{Events, Scenario, Trial, trials},
};

/// A wider pool can bring the next obstacle to light, so the scenarios are played up to so often.
const MOST_ROUNDS: usize = 4;

#[derive(Default)]
pub(super) struct Survival {
    pub scenarios: Vec<Scenario>,
    /// By how many nodes each pool's maximum has been raised.
    raised: BTreeMap<String, u32>,
    /// The new pools that have been given the cluster's other zones.
    widened: Vec<String>,
}

impl Survival {
    /// How today's pools fare.
    pub fn as_they_are(scope: &Scope<'_>, all: &[Events]) -> Result<Self> {
        let trials = play(scope, &Reshaping::default(), all)?;
        Ok(Self {
            scenarios: trials.into_iter().map(|it| it.scenario).collect(),
            ..Self::default()
        })
    }

    /// Gives the proposed pools the zones and the maximums that the scenarios need.
    pub fn ensure<'p>(
        scope: &Scope<'p>,
        proposal: &Proposal<'_>,
        pools: &mut Pools<'p>,
        all: &[Events],
    ) -> Result<Self> {
        let mut survival = Self::default();
        for round in (1..=MOST_ROUNDS).filter(|_| !all.is_empty()) {
            let trials = play(scope, &survival.reshaping(scope, proposal, pools), all)?;
            let has_changed = round < MOST_ROUNDS && survival.mend(scope, pools, &trials);
            survival.scenarios = trials.into_iter().map(|it| it.scenario).collect();
            if !has_changed {
                break;
            }
        }
        Ok(survival)
    }

    /// Whether anything could be changed.
    fn mend<'p>(&mut self, scope: &Scope<'p>, pools: &mut Pools<'p>, trials: &[Trial]) -> bool {
        let before = (self.raised.clone(), self.widened.len());
        let shortfall = |pool: &str| {
            trials.iter().filter_map(|it| it.scenario.beyond_maximum.get(pool)).max().copied()
        };
        for pool in &mut pools.new {
            let name = pool.summary.name.clone();
            // A NodePool takes over the limits of the old one, and on EKS and AKS a zonal set has a pool for each zone.
            let has_own_limits = scope.snapshot.node_pool(pool.model).is_none();
            let may_span_zones =
                !pool.solved.is_zonal || pool.solved.set.role.provider == Provider::Gcp;
            if let Some(more) = shortfall(&name).filter(|_| has_own_limits) {
                pool.limits.1 += more as usize;
                pool.summary.max_nodes = Some(pool.limits.1);
                *self.raised.entry(name.clone()).or_default() += more;
            }
            let zones = zones_in(scope, pool.solved.set.role.region);
            if may_span_zones
                && zones.len() > pool.zones.len()
                && trials.iter().any(|it| it.one_zone_pools.contains(&name))
            {
                pool.zones = zones;
                self.widened.push(name);
            }
        }
        pools.resized.sort_by(|a, b| a.name.cmp(&b.name));
        for types in pools.resized.chunk_by_mut(|a, b| a.name == b.name) {
            let name = types[0].name.clone();
            if let Some(more) =
                shortfall(&name).filter(|_| !scope.snapshot.is_karpenter_pool(&name))
            {
                types.iter_mut().for_each(|pool| {
                    pool.max_nodes = pool.max_nodes.map(|most| most + more as usize)
                });
                *self.raised.entry(name).or_default() += more;
            }
        }
        before != (self.raised.clone(), self.widened.len())
    }

    fn reshaping(
        &self,
        scope: &Scope<'_>,
        proposal: &Proposal<'_>,
        pools: &Pools<'_>,
    ) -> Reshaping {
        let staying = proposal.staying_nodes();
        let emptied: Vec<_> =
            scope.nodes.iter().copied().filter(|id| !staying.contains(id)).collect();
        let is_retired = |pool: &&str| {
            !staying.iter().any(|&id| scope.pool_of(id) == *pool)
                && pools.resized.iter().all(|it| it.name != *pool)
        };
        let old_pools = BTreeSet::from_iter(emptied.iter().map(|&id| scope.pool_of(id)));
        let mut reshaping = Reshaping {
            retired: old_pools.into_iter().filter(is_retired).map(String::from).collect(),
            raised: self.raised.clone(),
            emptied,
            ..Reshaping::default()
        };
        for pool in &pools.new {
            reshaping.raised.remove(&pool.summary.name);
            let zones = pool
                .zones
                .iter()
                .map(|zone| Some(*zone))
                .chain(pool.zones.is_empty().then_some(None));
            let most = pool.summary.max_nodes.and_then(|most| most.try_into().ok());
            reshaping
                .new_pools
                .push((zones.filter_map(|zone| template(pool, zone)).collect(), most));
            for (zone, items) in &pool.nodes {
                let pods = items.iter().map(|&item| pool.solved.set.pods[item].id).collect();
                reshaping
                    .layout
                    .extend(template(pool, *zone).map(|it| (Site::New(it.into()), pods)));
            }
        }
        for solved in &proposal.sets {
            if let Outcome::Resize(nodes) = &solved.outcome {
                let pods =
                    |items: &[usize]| items.iter().map(|&item| solved.set.pods[item].id).collect();
                reshaping
                    .layout
                    .extend(nodes.iter().map(|(id, items)| (Site::Existing(*id), pods(items))));
            }
        }
        reshaping
    }

    /// What was changed for the scenarios' sake, and what they cost.
    pub fn sentences(&self) -> Vec<String> {
        let widened =
            self.widened.iter().map(|pool| format!("{pool} may have nodes in every zone"));
        let raised = self.raised.iter().map(|(pool, more)| {
            format!("{pool} may have {} more", counted(*more as usize, "node"))
        });
        let changes = Vec::from_iter(widened.chain(raised)).join(", and ");
        let changed = (!changes.is_empty()).then(|| {
            format!("For the scenarios, {changes}. That costs nothing until they happen.")
        });
        let failing = Vec::from_iter(
            self.scenarios.iter().filter(|it| !it.survives).map(|it| it.name.clone()),
        );
        let verdict = match (self.scenarios.len(), &failing[..]) {
            (0, _) => None,
            (1, []) => Some("The cluster survives the scenario.".into()),
            (all, []) => Some(format!("The cluster survives all {all} scenarios.")),
            _ => Some(format!(
                "The cluster does not survive {}, without the fixes that are given there.",
                failing.join(" or ")
            )),
        };
        changed.into_iter().chain(verdict).collect()
    }
}

fn play(scope: &Scope<'_>, reshaping: &Reshaping, all: &[Events]) -> Result<Vec<Trial>> {
    let each = all.iter().map(|events| trials(scope.snapshot, scope.rates, reshaping, events));
    Ok(each.collect::<Result<Vec<_>>>()?.into_iter().flatten().collect())
}

fn zones_in<'p>(scope: &Scope<'p>, region: &str) -> Vec<&'p str> {
    let nodes = scope.snapshot.nodes.iter().filter(|node| node.region() == Some(region));
    Vec::from_iter(BTreeSet::from_iter(nodes.filter_map(Node::zone)))
}

/// The pool's node in one of its zones.
fn template(pool: &NewPool<'_>, zone: Option<&str>) -> Option<NodeTemplate> {
    let own =
        pool.templates.iter().find(|it| it.node.zone() == zone).or(pool.templates.iter().next())?;
    Some(NodeTemplate {
        pool: pool.summary.name.clone(),
        node: NodeTemplate::like(&own.node, zone),
        ..own.clone()
    })
}
