//! A migration or a rollback, as a state machine. It has no clock and does no I/O: the client
//! tells it what the cluster does and how much time has passed, and sends what it asks for.
//!
//! | Phase | What happens |
//! |---|---|
//! | Steer | The priorities are edited, and our own cordons on the targets are lifted |
//! | Reserve | Placeholders bring up all the new nodes at once |
//! | Cordon | The old pools are cordoned |
//! | Canary | One pod is moved |
//! | Soak | Its replacement has to stay Ready |
//! | Move | The rest follow, more at a time as replacements become Ready |
//! | Verify | The last replacements have to become Ready |

mod action;
mod baseline;
mod brake;
mod budgets;
mod eligibility;
mod event;
mod nodes;
mod pacing;
mod phases;
mod replacement;
mod report;
mod reservation;
mod responses;
mod retry;
mod surges;
mod watch;
mod workload;
mod workload_key;
mod workload_steps;

use std::{
    collections::{BTreeMap, BTreeSet, VecDeque},
    time::Duration,
};

use compact_str::CompactString as Str;
use rustc_hash::{FxHashMap, FxHashSet};

pub use self::{
    action::{Action, ApiFailure, Eviction, PodRef, Response},
    event::{Event, PodCounts},
    report::AfterFailure,
    watch::{WatchEvent, Watched},
    workload_key::WorkloadKey,
};
use self::{
    baseline::Baseline, budgets::Budgets, nodes::Nodes, phases::Phase, reservation::Reservation,
    retry::Attempt, surges::SurgeState, workload::WorkloadState,
};
use super::{
    approval::Approval,
    limits::RunLimits,
    placeholders::{PlaceholderRights, Placeholders},
    plan::MigrationWork,
    pod_scope::PodScope,
    request::MigrationRequest,
};
use crate::{
    Error, Finding, Snapshot, Timestamp,
    snapshot::{Kind, Pod},
    undo::operation::Operation,
};

/// The state of one migration or rollback.
#[derive(Debug)]
pub struct Run {
    request: MigrationRequest,
    limits: RunLimits,
    operation: Operation,
    scope: PodScope,
    /// What was agreed to, if a plan is being applied.
    approved: Option<Approval>,
    baseline: Baseline,
    /// What the clock said when the run began. Every other time is counted from then.
    began: Timestamp,
    now: Duration,

    phase: Phase,
    phase_began: Duration,
    /// The writes of the steer phase, in waves, and how many have had no reply yet.
    steering: VecDeque<Vec<Action>>,
    steering_unanswered: usize,
    reservation: Reservation,
    /// Whether the old pools are cordoned before the reservation, as no label selects the targets.
    cordons_first: bool,

    nodes: Nodes,
    budgets: Budgets,
    workloads: BTreeMap<WorkloadKey, WorkloadState>,
    /// Each pod's workload, by the pod's UID.
    owners: FxHashMap<Str, WorkloadKey>,
    /// The workloads that have, or have had, a pod to move.
    affected: BTreeSet<WorkloadKey>,
    surges: BTreeMap<WorkloadKey, SurgeState>,
    /// The surges that failed and gave way to an eviction. They may still have a record to remove.
    abandoned_surges: Vec<WorkloadKey>,
    /// Each pod's latest eviction and how many there have been, by the pod's UID.
    attempts: FxHashMap<Str, (Attempt, u32)>,
    /// When each operator's pod was first refused, by UID. The request was the cue to move it.
    cued: FxHashMap<Str, Duration>,
    /// The pods that the plan found blocked, as `namespace/name`.
    blocked_pods: BTreeSet<String>,
    /// The pods that the plan sends to other pools than the targets, by UID.
    bound_elsewhere: FxHashSet<Str>,
    /// The pods that came back to the cordoned nodes once too often, by UID.
    returned: FxHashSet<Str>,

    /// How many pods may be unavailable at once, when the target has proved itself.
    max_unavailable: usize,
    /// How many replacements have become Ready.
    proven: usize,
    /// Whether an earlier run of the operation has moved a pod to the targets.
    has_moved_before: bool,
    /// When a workload that can spare a replica was last seen making progress.
    sparing_at: Duration,
    /// The pods that have left the old pools, as `namespace/name`, by UID.
    moved: BTreeMap<Str, String>,
    events: Vec<Event>,
    /// What came up on the way, for the result.
    findings: Vec<Finding>,
    failure: Option<Error>,
}

impl Run {
    /// Starts from the snapshot that the plan was made on. Nothing has been written yet.
    pub fn new(snapshot: &Snapshot, work: &MigrationWork<'_>, rights: &PlaceholderRights) -> Self {
        let request = work.request.clone();
        let operation = work.cordon.operation.clone();
        let placeholders = Placeholders::plan(snapshot, work, rights);
        let is_leftover = |pod: &&Pod| pod.placeholder_of() == Some(operation.id());
        let leftovers = snapshot.pods.iter().filter(is_leftover).map(PodRef::of).collect();
        let surges = work.surges.iter().map(|surge| {
            let key = WorkloadKey::new(Kind::Deployment, &surge.namespace, &surge.name);
            (key, SurgeState::new(surge.is_scaled_up))
        });
        let elsewhere = work.expectations.iter().filter(|expected| !expected.is_on_target);
        let to_move = work.answer.moves.len().saturating_sub(work.answer.stayed.len());
        let mut run = Self {
            limits: work.limits.clone(),
            scope: work.scope.clone(),
            approved: None,
            baseline: Baseline::of(work),
            began: snapshot.time(),
            now: Duration::ZERO,
            phase: Phase::Steer,
            phase_began: Duration::ZERO,
            steering: phases::steering(snapshot, work),
            steering_unanswered: 0,
            cordons_first: placeholders.needs_cordon_first,
            nodes: Nodes::new(work, snapshot.naming.clone()),
            budgets: Budgets::default(),
            workloads: BTreeMap::new(),
            owners: FxHashMap::default(),
            affected: BTreeSet::new(),
            surges: surges.collect(),
            abandoned_surges: Vec::new(),
            attempts: FxHashMap::default(),
            cued: FxHashMap::default(),
            has_moved_before: work.follows_a_batch,
            blocked_pods: work.answer.stayed.iter().cloned().collect(),
            bound_elsewhere: elsewhere
                .map(|expected| snapshot.pods[expected.pod].metadata.uid.clone())
                .collect(),
            returned: FxHashSet::default(),
            max_unavailable: work.limits.max_unavailable.out_of(to_move),
            proven: 0,
            sparing_at: Duration::ZERO,
            moved: BTreeMap::new(),
            events: placeholders.refusal.iter().cloned().map(Event::Warning).collect(),
            findings: placeholders.refusal.iter().cloned().collect(),
            failure: None,
            reservation: Reservation::new(placeholders, leftovers),
            request,
            operation,
        };
        run.apply(WatchEvent::List(snapshot.nodes.clone()));
        run.apply(WatchEvent::List(snapshot.budgets.clone()));
        run.apply(WatchEvent::List(snapshot.pods.clone()));
        run.affected.extend(run.surges.keys().cloned());
        run.read_workloads(snapshot);
        run.measure_baseline();
        run.adopt_unfinished_work(snapshot);
        run
    }

    /// Keeps the request's consent to what the reviewer of a plan has seen.
    pub fn limit_consent(&mut self, approved: &Approval) {
        self.approved = Some(approved.clone());
    }

    /// The operation that the run's writes belong to.
    pub fn operation(&self) -> &Operation {
        &self.operation
    }

    /// What has happened since the last call.
    pub fn take_events(&mut self) -> Vec<Event> {
        std::mem::take(&mut self.events)
    }

    /// Whether this run has created placeholders, or has met those of an earlier run.
    pub fn may_have_placeholders(&self) -> bool {
        self.reservation.has_written
    }

    /// Whether a request about a placeholder has had no reply yet.
    pub fn is_writing_placeholders(&self) -> bool {
        self.reservation.has_unanswered()
    }

    /// The Deployments that have, or may have, their extra replica.
    pub fn open_surges(&self) -> impl Iterator<Item = &WorkloadKey> {
        let recorded = self.surges.iter().filter(|(_, surge)| surge.is_recorded);
        recorded.map(|(key, _)| key).chain(&self.abandoned_surges)
    }

    /// Whether this is one of the nodes that the run empties.
    pub fn is_source_node(&self, name: &str) -> bool {
        self.nodes.is_source(name)
    }

    /// Whether the pod is one that the run is to move.
    fn is_to_move(&self, pod: &Pod) -> bool {
        self.nodes.is_source(&pod.node_name) && self.scope.includes(pod)
    }

    fn affected_workloads(&self) -> impl Iterator<Item = (&WorkloadKey, &WorkloadState)> {
        self.affected.iter().filter_map(|key| self.workloads.get_key_value(key))
    }

    /// The pods that are still on the old pools.
    fn remaining_pods(&self) -> impl Iterator<Item = (&WorkloadKey, &WorkloadState, &Pod)> {
        self.affected_workloads().flat_map(move |(key, workload)| {
            let remaining = workload.pods.values().filter(|pod| self.is_to_move(pod));
            remaining.map(move |pod| (key, workload, pod))
        })
    }

    fn attempt(&self, pod: &Pod) -> Option<&Attempt> {
        self.attempts.get(&pod.metadata.uid).map(|(attempt, _)| attempt)
    }

    /// Shows a finding at once and keeps it for the result, unless that is done already.
    fn warn(&mut self, finding: Finding) {
        let is_same =
            |known: &Finding| known.code == finding.code && known.object == finding.object;
        if !self.findings.iter().any(is_same) {
            self.events.push(Event::Warning(finding.clone()));
            self.findings.push(finding);
        }
    }
}
