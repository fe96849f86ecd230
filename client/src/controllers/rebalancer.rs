//! Rebalancing as a controller.

use std::{
    collections::BTreeMap,
    sync::Arc,
    time::{Duration, SystemTime},
};

use poolwright_core::{
    Error, Result, codes,
    controllers::RebalanceConfig,
    migration::Migration,
    snapshot::{Kind, Metadata, Object},
    steps::{
        LOG_NAME, LOG_NAMESPACE, MEMORY_NAME, RebalanceMemory, RebalanceStep, Rebalancer, RunSpec,
        TURN_LEASE, WATCHED_KINDS, Write,
    },
    text::money,
    undo::UndoRequest,
};
use serde_json::{Value, json};
use tokio::{sync::watch, time::sleep};

use super::status::Status;
use crate::{Cluster, Control, Scope, api::Path, events::Notice, migration::own_pod};

const NAME: &str = "rebalance";
const MEMORY_KEY: &str = "memory";
/// Each step reads the whole cluster, so one that may have to be repeated waits this long.
const RETRY_AFTER: Duration = Duration::from_secs(10);
/// A large cluster has thousands of nodes to explain. The rest get their Events in later passes.
const MOST_SKIP_EVENTS: usize = 50;

pub(super) struct RebalanceController {
    cluster: Cluster,
    config: RebalanceConfig,
    status: Arc<Status>,
    /// The code that each skipped node was last told of.
    explained: BTreeMap<String, &'static str>,
}

impl RebalanceController {
    pub fn new(cluster: &Cluster, config: RebalanceConfig, status: &Arc<Status>) -> Self {
        let mut cluster = cluster.clone();
        cluster.options.spot_labels.extend_from_slice(&config.spot_labels);
        Self { cluster, config, status: Arc::clone(status), explained: BTreeMap::new() }
    }

    /// A person's run can do without the log. This one could not tell that it had braked.
    pub fn permissions(dry_run: bool) -> Vec<(&'static str, Path)> {
        let mut needs = Vec::from(WATCHED_KINDS.map(|kind| ("list", Path::of(kind))));
        if dry_run {
            return needs;
        }
        needs.extend(WATCHED_KINDS.map(|kind| ("watch", Path::of(kind))));
        needs.push(("create", Path::of(Kind::Pod).sub("eviction")));
        let config_maps = Path::of(Kind::ConfigMap).within(LOG_NAMESPACE);
        let leases = Path::new("coordination.k8s.io/v1", "leases").within(LOG_NAMESPACE);
        needs.extend([("create", config_maps.clone()), ("create", leases.clone())]);
        let log = config_maps.named(LOG_NAME);
        for path in [Path::of(Kind::Node), log, memory_path(), leases.named(TURN_LEASE)] {
            needs.extend(["get", "patch"].map(|verb| (verb, path.clone())));
        }
        needs
    }

    /// Works whenever this replica leads, and ends when `is_leading` is dropped. A pass that is under
    /// way is cancelled rather than dropped, so that it cleans up.
    pub async fn follow(mut self, mut is_leading: watch::Receiver<bool>) {
        while is_leading.wait_for(|it| *it).await.is_ok() && is_leading.has_changed().is_ok() {
            let control = self.status.control_of(NAME);
            let until_deposed = async {
                let _ = is_leading.wait_for(|it| !*it).await;
                control.cancel();
            };
            tokio::join!(self.lead(&control), until_deposed);
            self.status.rebalance.is_stopped.set(0);
        }
    }

    async fn lead(&mut self, control: &Control) {
        let mut rebalancer = None;
        while !control.is_cancelled() {
            let pause = match self.step(&mut rebalancer, control).await {
                Ok(pause) => pause,
                Err(_) if control.is_cancelled() => return,
                Err(error) => {
                    self.status.failed(NAME, &error);
                    self.status.rebalance.count_failure("failed");
                    RETRY_AFTER
                }
            };
            tokio::select! {
                () = sleep(pause) => {}
                () = control.cancelled() => {}
            }
        }
    }

    /// Takes one step, and says how long to wait for the next.
    async fn step(
        &mut self,
        known: &mut Option<Rebalancer>,
        control: &Control,
    ) -> Result<Duration> {
        let cluster = self.cluster.clone();
        let read = async {
            tokio::try_join!(cluster.with_log(cluster.snapshot(Scope::Pools)), self.read_memory())
        };
        let (snapshot, stored) = control.run(read).await?;
        let rebalancer = match known {
            Some(rebalancer) => rebalancer,
            None => known.insert(Rebalancer::new(&self.config, stored.clone(), SystemTime::now())?),
        };
        if !self.config.dry_run {
            rebalancer.memory = stored.clone();
        }
        let step = rebalancer.step(&snapshot, own_pod().as_ref(), SystemTime::now());
        let nodes: BTreeMap<_, _> = snapshot
            .nodes()
            .iter()
            .map(|it| (it.name().to_owned(), it.metadata().clone()))
            .collect();
        drop(snapshot);
        self.status.rebalance.is_stopped.set(rebalancer.is_stopped().into());
        control.run(self.store(&rebalancer.memory, &stored)).await?;

        match step {
            RebalanceStep::Wait(until) => {
                return Ok(until.duration_since(SystemTime::now()).unwrap_or_default());
            }
            RebalanceStep::Stopped(error) => {
                self.status.failed(NAME, &error);
                self.status.rebalance.count_failure("stopped");
            }
            RebalanceStep::Leave(pod) => {
                tracing::info!(pod = pod.full_name(), "evicting its own pod, the last on its node");
                control.run(cluster.evict_if_allowed(&pod)).await?;
                return Ok(RETRY_AFTER);
            }
            RebalanceStep::Undo { id, nodes, reason } => {
                cluster.undo(&UndoRequest::default().id(&id), control).await?;
                for node in &nodes {
                    let message = format!("{reason}, so it is uncordoned");
                    self.tell(Notice::warning(Kind::Node, node, "RebalanceUndone", &message)).await;
                    self.status.rebalance.uncordoned.inc();
                }
                return Ok(RETRY_AFTER);
            }
            RebalanceStep::Run(spec) => {
                let (plan, outcome) = self.pass(&spec, control).await;
                let before = rebalancer.memory.clone();
                rebalancer.record(plan.as_ref(), outcome.as_ref().err(), SystemTime::now());
                if !control.is_cancelled() {
                    self.store(&rebalancer.memory, &before).await?;
                    self.report(plan.as_ref(), &outcome, &nodes).await;
                }
                if outcome.is_err_and(|error| error.operation().is_none()) {
                    return Ok(RETRY_AFTER);
                }
            }
        }
        Ok(Duration::ZERO)
    }

    async fn pass(
        &self,
        spec: &RunSpec,
        control: &Control,
    ) -> (Option<Migration>, Result<Migration>) {
        let mut plan = None;
        let note = |fresh: &Migration| {
            plan = Some(fresh.clone());
            Ok(())
        };
        let outcome = self.cluster.run_spec(spec, None, control, note).await;
        (plan, outcome)
    }

    async fn report(
        &mut self,
        plan: Option<&Migration>,
        outcome: &Result<Migration>,
        nodes: &BTreeMap<String, Metadata>,
    ) {
        let taken = plan.iter().flat_map(|plan| &plan.nodes).filter_map(|it| nodes.get(&it.name));
        let taken: Vec<_> = taken.collect();
        match outcome {
            Ok(done) => self.report_success(done, &taken).await,
            Err(error) => self.report_failure(error, &taken).await,
        }
        if let Some(plan) = plan {
            self.explain_skipped(plan, nodes).await;
        }
    }

    async fn report_success(&self, done: &Migration, taken: &[&Metadata]) {
        let saving = done
            .cost
            .monthly_before
            .zip(done.cost.monthly_after)
            .map_or(0.0, |(before, after)| before - after);
        self.status.rebalance.count_success(done, saving);
        let (id, saving) = (&done.id, money(saving));
        for node in taken {
            if done.dry_run {
                tracing::info!(
                    node = node.name(),
                    "would be emptied, in a pass that saves {saving} a month"
                );
                continue;
            }
            let message = format!(
                "it is emptied by the pass {id}, which saves {saving} a month once the autoscaler has removed its nodes"
            );
            self.tell(Notice::normal(Kind::Node, node, "Rebalanced", &message)).await;
        }
    }

    async fn report_failure(&self, error: &Error, taken: &[&Metadata]) {
        self.status.failed(NAME, error);
        let metrics = &self.status.rebalance;
        metrics.count_failure(if error.code() == codes::NO_CAPACITY {
            "no_capacity"
        } else {
            "failed"
        });
        metrics.moved.inc_by(error.operation().map_or(0, |it| it.evicted.len() as u64));
        for node in taken {
            self.tell(Notice::warning(Kind::Node, node, "RebalanceFailed", error.message())).await;
        }
    }

    /// A node is told why it is skipped only when that is news, so a steady cluster stays quiet.
    async fn explain_skipped(&mut self, plan: &Migration, nodes: &BTreeMap<String, Metadata>) {
        let skipped = plan.findings.iter().filter_map(|finding| {
            Some((nodes.get(finding.object.as_ref()?.strip_prefix("Node ")?)?, finding))
        });
        let mut skipped: Vec<_> = skipped.collect();
        self.status.rebalance.set_skipped(skipped.iter().map(|(_, finding)| finding.code));
        self.explained.retain(|name, _| nodes.contains_key(name));
        skipped.retain(|(node, finding)| self.explained.get(node.name()) != Some(&finding.code));
        for (node, finding) in skipped.into_iter().take(MOST_SKIP_EVENTS) {
            self.explained.insert(node.name().into(), finding.code);
            let message = format!("{}: {}", finding.code, finding.message);
            self.tell(Notice::normal(Kind::Node, node, "RebalanceSkipped", &message)).await;
        }
        for finding in plan.findings.iter().filter(|it| it.code == codes::NO_SPOT_POOL) {
            let help = self.status.spell(finding.help.as_ref());
            tracing::warn!(code = finding.code, help, "{}", finding.message);
        }
    }

    async fn tell(&self, notice: Notice) {
        match self.config.dry_run {
            true => notice.log(),
            false => self.cluster.announce(&notice).await,
        }
    }

    async fn read_memory(&self) -> Result<RebalanceMemory> {
        let stored: Option<Value> = match self.cluster.api.get(&memory_path()).await {
            Err(failure) if failure.is(403) && self.config.dry_run => None,
            outcome => outcome?,
        };
        let text = stored.as_ref().and_then(|it| it["data"][MEMORY_KEY].as_str());
        Ok(RebalanceMemory::read(text.unwrap_or_default()))
    }

    async fn store(&self, memory: &RebalanceMemory, stored: &RebalanceMemory) -> Result<()> {
        if memory == stored || self.config.dry_run {
            return Ok(());
        }
        let (api, path) = (&self.cluster.api, memory_path());
        let data = json!({ MEMORY_KEY: json!(memory).to_string() });
        let object = json!({ "apiVersion": "v1", "kind": "ConfigMap", "metadata": { "name": MEMORY_NAME }, "data": data });
        match api.write(&path, &Write::Patch(object.clone())).await {
            Err(failure) if failure.is_not_found() => {
                Ok(api.write(&path, &Write::Create(object)).await?)
            }
            outcome => Ok(outcome?),
        }
    }
}

fn memory_path() -> Path {
    Path::of(Kind::ConfigMap).within(LOG_NAMESPACE).named(MEMORY_NAME)
}
