//! Moving pods from on-demand nodes back to spot: a drain of the nodes that are worth emptying.

mod candidates;
mod choice;
pub(crate) mod earlier;
pub(crate) mod targets;

use std::{
    collections::BTreeSet,
    num::NonZeroUsize,
    time::{Duration, SystemTime},
};

use self::{
    earlier::{Earlier, Stage},
    targets::Targets,
};
use super::{
    action::Action,
    caller::Caller,
    limits::{MaxUnavailable, parse_limit},
    policy::{OnFailure, RunPolicy, run_request},
    pool_checks,
    request::target_shapes,
    spot_guard::SpotGuard,
    work::RunWork,
};
use crate::{
    Error, Result, Snapshot, codes,
    cost::{Pricing, Rates},
    snapshot::Node,
    undo::{intent::Intent, operation::Operation, start::Start},
};

const DEFAULT_MAX_NODES: usize = 5;
const DEFAULT_MIN_SAVING: f64 = 10.0;
const DEFAULT_MIN_NODE_AGE: Duration = Duration::from_secs(10 * 60);
/// The autoscaler waits ten minutes after a scale-up, and a node has to be unneeded for ten.
const DEFAULT_UNCORDON_AFTER: Duration = Duration::from_secs(30 * 60);

/// Declares a request that has the options of one pass, after its own.
macro_rules! rebalance_request {
    ($(#[$doc:meta])* $name:ident = $goal:ident { $($own:tt)* }) => {
        run_request! {
            $(#[$doc])*
            $name = $goal {
                $($own)*
                /// The spot pools to move to. All that the cluster has when absent.
                to: Vec<String> => texts,
                /// What the nodes of those that have none will be, each as `POOL=TYPE,spot`.
                #[serde(skip_serializing_if = "Vec::is_empty")]
                pool_shapes: Vec<String> => texts,
                /// The most nodes to empty in one pass. 5 when absent.
                max_nodes: Option<NonZeroUsize> => some(NonZeroUsize),
                /// By how many dollars a month the bill must fall for each node that is emptied. 10 when absent.
                min_saving: Option<f64> => some(f64),
                /// How old a node must be. `10m` when absent.
                #[serde(deserialize_with = "crate::apimachinery::timeout::Timeout::as_text")]
                #[schemars(with = "Option<crate::apimachinery::timeout::Timeout>")]
                min_node_age: Option<String> => duration,
                /// How long the autoscaler has to remove an emptied node, before a pass uncordons it.
                /// `30m` when absent.
                #[serde(deserialize_with = "crate::apimachinery::timeout::Timeout::as_text")]
                #[schemars(with = "Option<crate::apimachinery::timeout::Timeout>")]
                uncordon_after: Option<String> => duration,
                /// What to do if a pass fails. `rollback` uncordons its nodes. It stops when absent.
                on_failure: OnFailure => value(OnFailure),
                /// Prices and a discount, over the built-in rates.
                pricing: Pricing => value(Pricing),
            }
        }
    };
}

rebalance_request! {
    /// One pass of moving pods from on-demand nodes to spot pools.
    RebalanceRequest = RebalanceGoal {}
}

rebalance_request! {
    /// Rebalancing as a controller, which makes a pass on a schedule.
    RebalanceConfig = RebalanceSettings {
        /// When to make a pass: five cron fields in UTC, `@hourly` and the like, or `@every 10m`,
        /// which is the default.
        schedule: Option<String> => text,
        /// How long to make no pass after one that has moved pods. `15m` when absent.
        #[serde(deserialize_with = "crate::apimachinery::timeout::Timeout::as_text")]
        #[schemars(with = "Option<crate::apimachinery::timeout::Timeout>")]
        cool_down: Option<String> => duration,
        /// More labels that mark a spot node, each as `key` or `key=value`.
        spot_labels: Vec<String> => texts,
    }
}

impl RebalanceConfig {
    /// The request for one pass with these settings.
    pub fn request(&self) -> RebalanceRequest {
        let (own, policy) = self.clone().split();
        let request = RebalanceRequest {
            to: own.to,
            pool_shapes: own.pool_shapes,
            max_nodes: own.max_nodes,
            min_saving: own.min_saving,
            min_node_age: own.min_node_age,
            uncordon_after: own.uncordon_after,
            on_failure: own.on_failure,
            pricing: own.pricing,
            ..RebalanceRequest::default()
        };
        request.policy(policy)
    }
}

/// Settings are the same if they are written the same, which holds for amounts too.
impl PartialEq for RebalanceConfig {
    fn eq(&self, other: &Self) -> bool {
        serde_json::json!(self) == serde_json::json!(other)
    }
}

impl Eq for RebalanceConfig {}

impl RebalanceRequest {
    /// How long an emptied node may stay cordoned, and how long a pass waits for new ones.
    pub(crate) fn waits(&self) -> Result<(Duration, Duration)> {
        let (goal, policy) = self.clone().split();
        Ok((goal.limits()?.uncordon_after, policy.limits()?.capacity_timeout))
    }
}

/// A goal's limits, checked and with their defaults.
struct Limits {
    max_nodes: usize,
    min_saving: f64,
    min_node_age: Duration,
    uncordon_after: Duration,
}

impl RebalanceGoal {
    pub(super) fn check(&self) -> Result<()> {
        self.limits()?;
        Rates::new(&self.pricing)?;
        target_shapes(&self.pool_shapes, &self.to).map(drop)
    }

    fn limits(&self) -> Result<Limits> {
        let min_saving = self.min_saving.unwrap_or(DEFAULT_MIN_SAVING);
        if !(0.0..f64::INFINITY).contains(&min_saving) {
            let message = format!("{min_saving} is no least saving");
            return Err(Error::input(codes::INVALID_ARGUMENT, message)
                .with_help("give dollars a month, from 0"));
        }
        Ok(Limits {
            max_nodes: self.max_nodes.map_or(DEFAULT_MAX_NODES, NonZeroUsize::get),
            min_saving,
            min_node_age: parse_limit("least node age", &self.min_node_age)?
                .unwrap_or(DEFAULT_MIN_NODE_AGE),
            uncordon_after: parse_limit("time until uncordoning", &self.uncordon_after)?
                .unwrap_or(DEFAULT_UNCORDON_AFTER),
        })
    }

    /// A pass carries on an unfinished one, or uncordons what is overdue, or else chooses nodes.
    pub(super) fn work(
        &self,
        snapshot: &Snapshot,
        policy: &RunPolicy,
        caller: &Caller,
        now: SystemTime,
    ) -> Result<RunWork> {
        let (limits, controller) = (self.limits()?, caller.controller.as_ref());
        let earlier = Earlier::all(snapshot);
        // Somebody's run may have braked while the controller waited for its turn.
        controller.and_then(|_| earlier::brake(snapshot)).map_or(Ok(()), Err)?;

        let mut work = RunWork::new(
            snapshot,
            policy,
            Operation::new(snapshot, &Intent::Rebalance, now).with_new_work(),
        )?;
        (work.on_failure, work.pricing) = (self.on_failure, self.pricing.clone());
        let targets = Targets::find(snapshot, self, policy, caller)?;
        pool_checks::check_cloud(snapshot, &targets.shapes)?;
        (work.targets, work.shapes) = (targets.pools, targets.shapes);
        work.opening.findings = targets.findings;
        let mut guard = SpotGuard::new(snapshot, work.consent());
        // The guard decides what may go to spot, so no spot node has to be closed to any pod.
        work.limits.waivers.push(codes::LANDS_ON_SPOT.parse()?);
        caller.own_pod.iter().for_each(|pod| work.set_own_pod(snapshot, pod.clone()));

        let unfinished = earlier.first().filter(|it| it.stage != Stage::Emptied);
        let is_overdue = |it: &&Earlier<'_>| it.is_overdue(snapshot, limits.uncordon_after);
        let overdue: Vec<_> = earlier.iter().filter(is_overdue).collect();
        if let Some(unfinished) = unfinished.filter(|it| !it.nodes.is_empty()) {
            work.nodes = unfinished.node_names();
            if work.targets.is_empty() {
                return Err(earlier::stranded(unfinished.id));
            }
        } else if controller.is_none() && !overdue.is_empty() {
            work.opening.uncordoned = overdue.iter().flat_map(|it| it.node_names()).collect();
            work.opening.uncordoned.sort();
            work.steering.push(overdue.iter().map(|it| Action::Undo(it.id.into())).collect());
        } else if !work.targets.is_empty()
            && (unfinished.is_some() || controller.is_none_or(|it| it.is_due))
        {
            let choice = choice::choose(snapshot, &work, caller, &guard, &limits)?;
            work.opening.findings.extend(choice.skipped);
            work.nodes = choice.nodes;
            if choice.is_estimate {
                guard.price_again(snapshot, limits.min_saving);
            }
        }

        let is_source = |node: &Node| work.nodes.iter().any(|name| name == node.name());
        let sources = snapshot.nodes.iter().filter(|node| is_source(node));
        let pools: BTreeSet<_> = sources.filter_map(|node| snapshot.pool_of(node)).collect();
        let start = Start::new(snapshot, &is_source, &|node| !is_source(node));
        work.operation.set_pools(pools.into_iter().map(String::from).collect());
        work.operation.begin(|| start);
        Ok(RunWork { spot_guard: Some(guard.into()), ..work })
    }
}
