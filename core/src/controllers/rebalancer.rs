//! Rebalancing with nobody watching: when to make a pass, and what to do about the last one.
//!
//! Whether a pass is unfinished or has braked is read from its records and the operation log, so a
//! kill at any moment loses nothing of that. The memory holds only what those cannot tell.

use std::{
    collections::BTreeMap,
    time::{Duration, SystemTime},
};

use serde::{Deserialize, Serialize};

use super::schedule::Schedule;
use crate::{
    Error, Result, Selector, Snapshot, Timestamp,
    apimachinery::backoff::Backoff,
    codes,
    config_file::field::{Checked, InField},
    migration::{
        Migration, RebalanceRequest,
        caller::Controller,
        pod_scope::OwnPod,
        rebalance::{
            RebalanceConfig,
            earlier::{self, Earlier, INTERRUPTIONS, Stage},
            targets::remember_shapes,
        },
        spec::RunSpec,
    },
    parse_duration,
    snapshot::{Metadata, Pod},
};

/// The ConfigMap that holds a [`RebalanceMemory`], beside the operation log.
pub const MEMORY_NAME: &str = "poolwright-rebalance";
const FORMAT: u32 = 1;
/// A node that has had to be uncordoned so often is left alone for good.
const MOST_UNCORDONS: u32 = 3;
/// The pause after failures grows to so many times its first length.
const LONGEST_PAUSE: u32 = 16;
/// The first pause, if the wait for nodes has no limit.
const USUAL_PAUSE: Duration = Duration::from_secs(10 * 60);

/// What outlives a leader. `docs/reference/formats.md` describes it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct RebalanceMemory {
    format: u32,
    /// How many passes in a row have failed, and until when none is made because of that.
    failures: u32,
    paused_until: Timestamp,
    nodes: BTreeMap<String, NodeMemory>,
    /// Each spot pool as it was when it last had a node.
    shapes: BTreeMap<String, String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
struct NodeMemory {
    uncordons: u32,
    rests_until: Timestamp,
}

impl RebalanceMemory {
    /// Reads what was stored. What is damaged or of a later format only costs a pause or two.
    pub fn read(text: &str) -> Self {
        let read = serde_json::from_str(text).ok().filter(|it: &Self| it.format == FORMAT);
        read.unwrap_or(Self { format: FORMAT, ..Self::default() })
    }
}

/// What a [`Rebalancer`] wants done next.
#[derive(Debug)]
pub enum RebalanceStep {
    /// Make a pass, and [`record`](Rebalancer::record) how it went.
    Run(Box<RunSpec>),
    /// Undo a pass, which uncordons its nodes.
    Undo {
        /// Its id.
        id: String,
        /// Those nodes.
        nodes: Vec<Metadata>,
        /// What to say of each.
        reason: &'static str,
    },
    /// Evict this process's own pod, which is the last on an emptied node.
    Leave(Metadata),
    /// A pass is due, but the last has braked.
    Stopped(Error),
    /// There is nothing to do until then.
    Wait(SystemTime),
}

/// The decisions of one leader.
#[derive(Debug)]
pub struct Rebalancer {
    /// To be stored whenever it has changed, before the step is taken.
    pub memory: RebalanceMemory,
    request: RebalanceRequest,
    schedule: Schedule,
    cool_down: Duration,
    uncordon_after: Duration,
    pauses: Backoff,
    next_pass: SystemTime,
    /// Whether a pass has just had its chance, so that what it has left unfinished cannot be carried on.
    has_tried: bool,
    is_stopped: bool,
}

impl Rebalancer {
    /// One that starts at the time `now`.
    pub fn new(config: &RebalanceConfig, memory: RebalanceMemory, now: SystemTime) -> Result<Self> {
        Ok(Self::checked(config, memory, now)?)
    }

    pub(super) fn checked(
        config: &RebalanceConfig,
        memory: RebalanceMemory,
        now: SystemTime,
    ) -> Checked<Self> {
        let schedule = config.schedule.as_deref().unwrap_or("@every 10m");
        let schedule = schedule.parse::<Schedule>().in_field("schedule")?;
        let cool_down = parse_duration(config.cool_down.as_deref().unwrap_or("15m"));
        let cool_down = cool_down.in_field("cool_down")?;
        for label in &config.spot_labels {
            label.parse::<Selector>().in_field("spot_labels")?;
        }
        let request = config.request();
        request.check().in_field("")?;
        let (uncordon_after, capacity_timeout) = request.waits().in_field("")?;
        let first = capacity_timeout.min(USUAL_PAUSE).max(cool_down);
        Ok(Self {
            memory,
            request,
            next_pass: schedule.first(now),
            schedule,
            cool_down,
            uncordon_after,
            pauses: Backoff { first, longest: first.saturating_mul(LONGEST_PAUSE) },
            has_tried: false,
            is_stopped: false,
        })
    }

    /// Whether its last step found a brake that nobody has looked at.
    pub fn is_stopped(&self) -> bool {
        self.is_stopped
    }

    /// Decides from a snapshot that has the nodes, the pods and the operation log.
    pub fn step(
        &mut self,
        snapshot: &Snapshot,
        own_pod: Option<&OwnPod>,
        now: SystemTime,
    ) -> RebalanceStep {
        remember_shapes(snapshot, &mut self.memory.shapes);
        self.memory.nodes.retain(|name, _| snapshot.node(name).is_some());
        let is_due = self.next_pass <= now;
        if let Some(error) = earlier::brake(snapshot) {
            if !is_due && std::mem::replace(&mut self.is_stopped, true) {
                return RebalanceStep::Wait(self.next_pass);
            }
            (self.next_pass, self.is_stopped) = (self.schedule.next(now), true);
            return RebalanceStep::Stopped(error);
        }
        self.is_stopped = false;
        let earlier = if self.request.dry_run { Vec::new() } else { Earlier::all(snapshot) };
        if let Some(step) = self.see_through(snapshot, &earlier, own_pod, now.into()) {
            return step;
        }
        let cooled_at = earlier::last_move(snapshot).map(|at| at.after(self.cool_down));
        let may_begin = cooled_at.unwrap_or_default().max(self.memory.paused_until) <= now.into();
        if is_due {
            self.next_pass = self.schedule.next(now);
            if may_begin || self.request.dry_run {
                return self.run(true, now.into());
            }
        }
        let overdue = earlier.iter().filter_map(|it| it.overdue_at(self.uncordon_after));
        RebalanceStep::Wait(
            overdue.map(Timestamp::to_system_time).fold(self.next_pass, SystemTime::min),
        )
    }

    /// What the earlier passes still need.
    fn see_through(
        &mut self,
        snapshot: &Snapshot,
        earlier: &[Earlier<'_>],
        own_pod: Option<&OwnPod>,
        now: Timestamp,
    ) -> Option<RebalanceStep> {
        let has_tried = std::mem::take(&mut self.has_tried);
        for (place, pass) in earlier.iter().enumerate() {
            let reason = match pass.stage {
                // It waits for its turn, and carries the pass on if its process turns out to be dead.
                Stage::Running if place == 0 => return Some(self.run(false, now)),
                Stage::Running => continue,
                // Only the latest can be carried on.
                Stage::CutShort if place == 0 && !has_tried => return Some(self.run(false, now)),
                Stage::Emptied if !pass.is_overdue(snapshot, self.uncordon_after) => continue,
                Stage::Emptied => "it was emptied, but the autoscaler has not removed it",
                _ => "it could not be emptied",
            };
            for node in &pass.nodes {
                let memory = self.memory.nodes.entry(node.name().into()).or_default();
                // An undo that has to be tried again counts once.
                if memory.rests_until <= now {
                    memory.uncordons += 1;
                    let rest = self.uncordon_after.max(self.pauses.first);
                    memory.rests_until =
                        now.after(rest.saturating_mul(2_u32.saturating_pow(memory.uncordons)));
                }
            }
            let nodes = pass.nodes.iter().map(|node| node.metadata.clone()).collect();
            return Some(RebalanceStep::Undo { id: pass.id.into(), nodes, reason });
        }
        let is_emptied = |pod: &&Pod| {
            earlier.iter().flat_map(|it| &it.nodes).any(|it| it.name() == pod.node_name)
        };
        let own = snapshot.pods.iter().find(|pod| own_pod.is_some_and(|own| own.is(pod)));
        let own =
            own.filter(|pod| pod.is_live() && !pod.runs_to_completion()).filter(is_emptied)?;
        Some(RebalanceStep::Leave(own.metadata.clone()))
    }

    fn run(&self, is_due: bool, now: Timestamp) -> RebalanceStep {
        let reason = |(name, memory): (&String, &NodeMemory)| {
            let reason = if memory.uncordons >= MOST_UNCORDONS {
                format!(
                    "it has had to be uncordoned {MOST_UNCORDONS} times, and is not tried again"
                )
            } else if memory.rests_until > now {
                format!("the last try has failed, and the next is after {}", memory.rests_until)
            } else {
                return None;
            };
            Some((name.clone(), reason))
        };
        let mut spec = RunSpec::from(self.request.clone());
        spec.caller.controller = Some(Controller {
            is_due,
            resting: self.memory.nodes.iter().filter_map(reason).collect(),
            shapes: self.memory.shapes.values().cloned().collect(),
        });
        RebalanceStep::Run(spec.into())
    }

    /// Takes in a pass's plan, if it came to have one, and its error if it failed.
    pub fn record(&mut self, plan: Option<&Migration>, error: Option<&Error>, now: SystemTime) {
        // The times that were missed meanwhile are skipped.
        if self.next_pass <= now {
            self.next_pass = self.schedule.next(now);
        }
        let is_no_failure =
            |code| INTERRUPTIONS.contains(&code) || code == codes::REBALANCE_STOPPED;
        let Some(error) = error else {
            self.has_tried = true;
            if plan.is_some_and(|plan| !plan.nodes.is_empty()) {
                self.memory.failures = 0;
            }
            return;
        };
        // A pass that has timed out in the queue has failed at nothing, and the other run may be alive.
        if is_no_failure(error.code()) || plan.is_none() && error.code() == codes::TIMEOUT {
            return;
        }
        self.has_tried = true;
        self.memory.failures = self.memory.failures.saturating_add(1);
        let pause = self.pauses.after(self.memory.failures);
        self.memory.paused_until = Timestamp::from(now).after(pause);
        // Some pods may never find room, and must not keep the other nodes from their turn.
        let short = error.findings().iter().filter(|it| it.code == codes::NO_CAPACITY);
        let workloads = short.filter_map(|it| Some(it.object.as_ref()?.split_once(' ')?.1));
        let prefixes: Vec<_> = workloads.map(|name| format!("{name}-")).collect();
        let moves = plan.iter().flat_map(|plan| &plan.moves);
        for step in moves.filter(|it| prefixes.iter().any(|prefix| it.pod.starts_with(prefix))) {
            let memory = self.memory.nodes.entry(step.from.clone()).or_default();
            memory.rests_until = Timestamp::from(now).after(pause.saturating_mul(2));
        }
    }
}
