//! What a caller asks of a migration, and the work that comes of it.

use std::time::SystemTime;

use super::{
    action::Action,
    cordon::CordonWork,
    cordon_request::CordonRequest,
    limits::MaxUnavailable,
    node_pools::NodePoolEdits,
    pod_scope::PodScope,
    policy::{OnFailure, RunPolicy, run_request},
    pool_checks,
    pool_names::distinct,
    work::{RunWork, edit_nodes},
};
use crate::{
    Error, Result, Snapshot, codes,
    cost::Pricing,
    snapshot::{DescribedPool, Node, Pod},
    undo::{
        intent::{Intent, PoolChange},
        operation::NodeEdit,
        record::is_cordoned_by_us,
        start::Start,
    },
};

run_request! {
    /// Pools to empty, and pools to take their pods.
    MigrationRequest = MigrationGoal {
        /// The pools to cordon and drain.
        pools: Vec<String> => texts,
        /// The pools for the autoscaler to prefer. They need have no nodes yet.
        to: Vec<String> => texts,
        /// What the nodes of targets that have none will be, each as `POOL=TYPE`, such as `new=e2-standard-8`.
        /// After that may come `,spot`, `,label:KEY=VALUE` and `,taint:KEY=VALUE:EFFECT`.
        #[serde(skip_serializing_if = "Vec::is_empty")]
        pool_shapes: Vec<String> => texts,
        /// The priority to lift them to. 100 when absent.
        priority: Option<i64> => some(i64),
        /// What to do if the migration fails. It stops when absent.
        on_failure: OnFailure => value(OnFailure),
        /// Prices and a discount, over the built-in rates.
        pricing: Pricing => value(Pricing),
    }
}

impl MigrationRequest {
    /// Asks for the pods of `pools` to be moved to the pools `to`.
    ///
    /// ```
    /// use std::time::Duration;
    /// use poolwright_core::migration::{MaxUnavailable, MigrationRequest, OnFailure};
    /// let request = MigrationRequest::new(["old"], ["spot"])
    ///     .timeout(Duration::from_secs(3600))
    ///     .max_unavailable(MaxUnavailable::Percent(10))
    ///     .on_failure(OnFailure::Rollback);
    /// assert_eq!(request.check()?, Some(Duration::from_secs(3600)));
    /// # Ok::<(), poolwright_core::Error>(())
    /// ```
    pub fn new(
        pools: impl IntoIterator<Item = impl Into<String>>,
        to: impl IntoIterator<Item = impl Into<String>>,
    ) -> Self {
        Self::default().pools(pools).to(to)
    }
}

impl MigrationGoal {
    pub(super) fn check(&self) -> Result<()> {
        for (pools, what) in [(&self.pools, "to empty"), (&self.to, "to move to")] {
            if pools.is_empty() {
                let message = format!("no pool {what} is named");
                return Err(Error::input(codes::INVALID_ARGUMENT, message)
                    .with_help("`poolwright pools` lists them"));
            }
        }
        target_shapes(&self.pool_shapes, &self.to).map(drop)
    }

    pub(super) fn intent(&self) -> Intent {
        Intent::Migrate(PoolChange::new(&self.pools, &self.to, self.priority))
    }

    pub(super) fn work(
        &self,
        snapshot: &Snapshot,
        policy: &RunPolicy,
        now: SystemTime,
    ) -> Result<RunWork> {
        let (pools, to, shapes) = (
            distinct(&self.pools),
            distinct(&self.to),
            target_shapes(&self.pool_shapes, &self.to)?,
        );
        let mut first = CordonRequest::new(&pools).prioritize(&to).force(policy.force);
        first.priority = self.priority;
        first.shaped = shapes.iter().map(|shape| shape.name().into()).collect();
        let scope = PodScope::of(policy);
        let is_source = |node: &Node| snapshot.is_in_pools(node, &pools);
        let is_target = |node: &Node| snapshot.is_in_pools(node, &to);
        let is_to_move =
            |pod: &Pod| scope.includes(pod) && snapshot.node(&pod.node_name).is_some_and(is_source);
        let node_pools = NodePoolEdits::plan(snapshot, &pools, &to);
        let has_work = snapshot.pods.iter().any(is_to_move)
            || node_pools.has_work()
            || snapshot.nodes.iter().any(|node| is_target(node) && is_cordoned_by_us(node));
        let mut cordon = CordonWork::new(snapshot, &first, &self.intent(), has_work, now)?;
        cordon.operation.begin(|| Start::new(snapshot, &is_source, &is_target));
        pool_checks::check_cloud(snapshot, &shapes)?;

        let priorities = cordon.priorities_write(snapshot).map(|(write, rules)| {
            let namespace = snapshot.autoscaler_namespace().into();
            Action::EditPriorities { namespace, write, rules: rules.clone() }
        });
        let mut work = RunWork::between_pools(snapshot, policy, cordon, pools, to, node_pools)?;
        let uncordons = edit_nodes(snapshot, &work.opening.uncordoned, NodeEdit::Uncordon);
        work.steering.splice(0..0, [Vec::from_iter(priorities), uncordons]);
        work.opening.findings.extend(pool_checks::unused_shapes(snapshot, &shapes));
        Ok(RunWork { shapes, on_failure: self.on_failure, pricing: self.pricing.clone(), ..work })
    }
}

/// Reads the shapes that a request gives. If it names its targets, each has to be of one of those.
pub(super) fn target_shapes(texts: &[String], to: &[String]) -> Result<Vec<DescribedPool>> {
    let read = |text: &String| {
        let shape = DescribedPool::from_shape(text)?;
        if to.is_empty() || to.iter().any(|target| target == shape.name()) {
            return Ok(shape);
        }
        let message = format!("the pool {:?} has a shape, but is not a target", shape.name());
        Err(Error::input(codes::INVALID_ARGUMENT, message)
            .with_help(format!("the targets are: {}", to.join(", "))))
    };
    texts.iter().map(read).collect()
}
