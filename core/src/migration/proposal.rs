//! A proposal of `optimize`, as a goal: which nodes are emptied, and exactly which take their pods.

use std::{
    collections::{BTreeMap, BTreeSet},
    time::SystemTime,
};

use super::{
    action::Action,
    chosen_nodes::{ChosenNodes, NewPool, PlannedNode},
    cordon::CordonWork,
    cordon_request::CordonRequest,
    limits::MaxUnavailable,
    node_pools::NodePoolEdits,
    pod_scope::PodScope,
    policy::{RunPolicy, run_request},
    pool_checks,
    work::{RunWork, edit_nodes},
};
use crate::{
    Error, Result, Snapshot, codes,
    cost::Pricing,
    machine_types::MachineType,
    snapshot::{Node, Pod},
    undo::{
        intent::{Intent, PoolChange},
        operation::{NodeEdit, Operation},
        start::Start,
    },
};

run_request! {
    /// What a saved proposal runs.
    ProposalRequest = ProposalGoal {
        /// The pools to empty, whichever nodes they come to have.
        pools: Vec<String> => texts,
        /// The pools that keep some of their nodes.
        shrunk: Vec<String> => texts,
        /// The nodes to empty of those.
        nodes: Vec<String> => texts,
        /// The pools that have been created for it.
        new_pools: Vec<NewPool> => value(Vec<NewPool>),
        /// The nodes that are to take the pods.
        layout: Vec<PlannedNode> => value(Vec<PlannedNode>),
        /// Prices and a discount, over the built-in rates.
        pricing: Pricing => value(Pricing),
    }
}

impl ProposalGoal {
    pub(super) fn check(&self) -> Result<()> {
        let invalid = |message: String| {
            Err(Error::input(codes::INVALID_PLAN, message).with_help("make the plan again"))
        };
        if self.pools.is_empty() && self.nodes.is_empty() {
            return invalid("the proposal empties no node".into());
        }
        if let Some(node) =
            self.layout.iter().find(|it| it.name.is_none() && self.new_pool(&it.pool).is_none())
        {
            return invalid(format!(
                "the proposal reserves a node in {}, which is not one of its new pools",
                node.pool
            ));
        }
        self.new_pools.iter().try_for_each(|pool| MachineType::named(&pool.machine_type).map(drop))
    }

    fn new_pool(&self, name: &str) -> Option<&NewPool> {
        self.new_pools.iter().find(|pool| pool.name == name)
    }

    /// Such as `web-e2/e2-standard-4/us-central1-a=3`, for each sort of node that it reserves.
    pub(super) fn reservations(&self) -> Vec<String> {
        let mut counts = BTreeMap::<_, usize>::new();
        for node in self.layout.iter().filter(|node| node.name.is_none()) {
            let machine_type = self.new_pool(&node.pool).map(|pool| &pool.machine_type);
            let parts = Vec::from_iter(
                [Some(&node.pool), machine_type, node.zone.as_ref()].into_iter().flatten().cloned(),
            );
            *counts.entry(parts.join("/")).or_default() += 1;
        }
        counts.into_iter().map(|(sort, count)| format!("{sort}={count}")).collect()
    }

    pub(super) fn work(
        &self,
        snapshot: &Snapshot,
        policy: &RunPolicy,
        now: SystemTime,
    ) -> Result<RunWork> {
        let mut nodes = self.nodes.clone();
        nodes.sort();
        let is_named =
            |node: &Node| nodes.binary_search_by(|it| it.as_str().cmp(node.name())).is_ok();
        let is_source = |node: &Node| is_named(node) || snapshot.is_in_pools(node, &self.pools);
        let scope = PodScope::of(policy);
        let is_to_move =
            |pod: &Pod| scope.includes(pod) && snapshot.node(&pod.node_name).is_some_and(is_source);
        let has_work = snapshot.pods.iter().any(is_to_move)
            || snapshot.nodes.iter().any(|it| is_source(it) && !it.spec.unschedulable);
        let work = match self.new_pools.is_empty() {
            true => self.as_drain(snapshot, policy, &is_source, has_work, now)?,
            false => self.as_migration(snapshot, policy, &is_source, has_work, now)?,
        };
        let chosen = ChosenNodes { new_pools: self.new_pools.clone(), layout: self.layout.clone() };
        Ok(RunWork { nodes, proposal: Some(chosen), pricing: self.pricing.clone(), ..work })
    }

    /// Pools are only resized, so there is nothing to steer, and nowhere to send pods back to.
    fn as_drain(
        &self,
        snapshot: &Snapshot,
        policy: &RunPolicy,
        is_source: &dyn Fn(&Node) -> bool,
        has_work: bool,
        now: SystemTime,
    ) -> Result<RunWork> {
        let intent =
            Intent::Drain { nodes: self.nodes.clone(), pools: self.pools.clone(), selector: None };
        let mut operation = Operation::new(snapshot, &intent, now);
        if has_work {
            operation = operation.with_new_work();
        }
        let sources = snapshot.nodes.iter().filter(|node| is_source(node));
        let pools: BTreeSet<_> = sources.filter_map(|node| snapshot.pool_of(node)).collect();
        operation.set_pools(pools.into_iter().map(String::from).collect());
        operation.begin(|| Start::new(snapshot, is_source, &|node| !is_source(node)));
        Ok(RunWork { pools: self.pools.clone(), ..RunWork::new(snapshot, policy, operation)? })
    }

    fn as_migration(
        &self,
        snapshot: &Snapshot,
        policy: &RunPolicy,
        is_source: &dyn Fn(&Node) -> bool,
        has_work: bool,
        now: SystemTime,
    ) -> Result<RunWork> {
        let new: Vec<_> = self.new_pools.iter().map(|pool| pool.name.clone()).collect();
        let shapes: Vec<_> = self.new_pools.iter().map(NewPool::shape).collect();
        pool_checks::check_cloud(snapshot, &shapes)?;
        let mut targets: Vec<_> =
            self.layout.iter().map(|node| node.pool.clone()).chain(new.clone()).collect();
        targets.sort();
        targets.dedup();

        // A pool that an earlier run has emptied may have been removed since.
        let pools: Vec<_> = self
            .pools
            .iter()
            .filter(|it| snapshot.has_nodes_in(it) || snapshot.node_pool(it).is_some())
            .cloned()
            .collect();
        let lifted = self.new_pools.iter().filter(|pool| !pool.is_node_pool).map(|pool| &pool.name);
        let mut first = CordonRequest::new(&pools).prioritize(lifted).force(policy.force);
        if first.prioritize.is_empty() {
            first = first.prioritize(new.iter().filter(|_| pools.is_empty()));
        }
        first.shaped.clone_from(&new);
        let node_pools = NodePoolEdits::plan(snapshot, &pools, &new);
        let has_work = has_work || node_pools.has_work();
        let mut cordon = CordonWork::new(snapshot, &first, &self.intent(), has_work, now)?;
        cordon
            .operation
            .begin(|| Start::new(snapshot, is_source, &|node| snapshot.is_in_pools(node, &new)));

        let priorities = cordon.priorities_write(snapshot).map(|(write, rules)| {
            let namespace = snapshot.autoscaler_namespace().into();
            Action::EditPriorities { namespace, write, rules: rules.clone() }
        });
        let mut work = RunWork::between_pools(snapshot, policy, cordon, pools, new, node_pools)?;
        let uncordons = edit_nodes(snapshot, &work.opening.uncordoned, NodeEdit::Uncordon);
        work.steering.splice(0..0, [Vec::from_iter(priorities), uncordons]);
        Ok(RunWork { shapes, targets, ..work })
    }

    fn intent(&self) -> Intent {
        let new: Vec<_> = self.new_pools.iter().map(|pool| pool.name.clone()).collect();
        Intent::Proposal(PoolChange::new(&[&self.pools[..], &self.shrunk].concat(), &new, None))
    }
}
