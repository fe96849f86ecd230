//! The pods of one workload, and how many replacements it owes the run.

use std::{collections::BTreeMap, time::Duration};

use compact_str::CompactString as Str;

use super::{
    Scene,
    clock::{Clock, REPLACEMENT_PATIENCE},
    event::Event,
    journal::Journal,
    replacement::Replacement,
    retry::Attempt,
};
use crate::{
    migration::{
        batch::Treatment,
        checkpoint::Standing,
        workload_key::{WorkloadKey, built_in_kind},
    },
    placement::tolerates_cordon,
    snapshot::{Kind, Pod, Workload},
};

/// A scheduler that has yet to hear of a cordon may bind a few more pods.
const SPARE_RETURNS: usize = 3;

/// Whether a pod that is evicted will be replaced.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) enum Controller {
    /// Yes: the workload is of this kind, and has a `spec.replicas`.
    Replicated(Kind),
    /// Probably: it is an operator's, or a workload that we may not read.
    Operator,
    /// Probably, unless the Job is at its end.
    Job,
    /// Perhaps not: it runs to an end, has no controller, or its workload has been deleted.
    #[default]
    RunOnce,
}

/// Whether the number of replicas that a workload wants is known.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) enum Reading {
    /// No pod of it moves until it has been read.
    #[default]
    Needed,
    Sent,
    At(Duration),
}

/// A pod, and what the run has to do with it.
#[derive(Debug, Default)]
pub(super) struct Member {
    pub pod: Pod,
    pub is_to_move: bool,
    pub replacement: Option<Replacement>,
    /// When it was seen to be Ready, and how long it had been so by then.
    pub ready: Option<(Duration, Duration)>,
    /// How far its eviction has come, or its release if `is_being_released`.
    pub attempt: Option<Attempt>,
    pub is_being_released: bool,
    pub tries: u32,
    /// When its operator first refused its eviction. The request was the cue to move it.
    pub cued_at: Option<Duration>,
    /// Whether it came back to the cordoned nodes once too often.
    pub keeps_returning: bool,
    /// Whether it is work that has finished during the run. Its controller may not know that yet.
    has_just_finished: bool,
}

#[derive(Debug, Default)]
pub(super) struct WorkloadState {
    pub key: WorkloadKey,
    /// By name, wherever they run.
    pub members: BTreeMap<Str, Member>,
    pub controller: Controller,
    pub needs_quorum: bool,
    /// Whether its operator runs one pod for each node, so that none is replaced elsewhere.
    pub is_per_node: bool,
    pub treatment: Treatment,
    /// How many pods there should be.
    pub desired: usize,
    /// How long a pod must be Ready to count as available.
    min_ready: Duration,
    pub reading: Reading,
    /// Since when it has had fewer pods than it wants.
    pub short_since: Option<Duration>,
    pub progress: Progress,
}

/// What one batch has done to a workload.
#[derive(Debug, Default)]
pub(super) struct Progress {
    /// How it stood before its first move.
    pub standing: Option<Standing>,
    /// How many replicas are down through no fault of the run, and so are not waited for.
    pub tolerated: usize,
    /// How many replacements it owes, or has made.
    pub departures: usize,
    /// The UIDs of the pods that have left, and whose placeholders wait for a new pod.
    unreplaced: Vec<Str>,
    /// How many replicas had a node before its first move.
    pub scheduled_before: usize,
    /// When a pod last left an on-demand node.
    pub left_on_demand_at: Option<Duration>,
    /// How many pods have turned up on nodes that were already cordoned.
    returns: usize,
    /// How a replacement was lost, such as `its replacement web-1 was lost on a`.
    pub lost: Option<String>,
    /// When it last had all its pods, or had one still on its way out.
    pub complete_at: Duration,
    /// Whether an operator has left a pod unreplaced for too long to go on waiting.
    pub is_overdue: bool,
    /// Until when a replacement that has no node yet is expected back on the old nodes.
    pub may_return_until: Duration,
}

impl Member {
    /// Whether its controller counts it.
    pub fn is_replica(&self) -> bool {
        self.pod.is_live() && self.pod.released_by().is_none()
    }

    pub fn may_be_leaving(&self) -> bool {
        self.attempt.as_ref().is_some_and(Attempt::may_be_leaving)
    }

    pub fn reconsider(&mut self, scene: &Scene) {
        self.is_to_move = !self.has_just_finished && scene.is_to_move(&self.pod);
    }
}

impl WorkloadState {
    /// A workload that is first met through this pod.
    pub fn new(key: WorkloadKey, pod: &Pod) -> Self {
        let is_run_once = matches!(pod.spec.restart_policy.as_str(), "Never" | "OnFailure");
        let controller = match built_in_kind(&key, pod) {
            Some(Kind::Job) => Controller::Job,
            Some(
                kind @ (Kind::Deployment
                | Kind::ReplicaSet
                | Kind::StatefulSet
                | Kind::ReplicationController),
            ) => Controller::Replicated(kind),
            _ if is_run_once || pod.metadata.controller().is_none() => Controller::RunOnce,
            _ => Controller::Operator,
        };
        let is_per_node = controller == Controller::Operator && is_named_after_its_node(pod);
        let needs_quorum = pod.is_group_member() && !is_per_node;
        Self { key, controller, needs_quorum, is_per_node, ..Self::default() }
    }

    pub fn to_move(&self) -> impl Iterator<Item = &Member> {
        self.members.values().filter(|member| member.is_to_move)
    }

    pub fn replicas(&self) -> impl Iterator<Item = &Member> {
        self.members.values().filter(|member| member.is_replica())
    }

    pub fn replacements(&self) -> impl Iterator<Item = (&Pod, &Replacement)> {
        self.members.values().filter_map(|it| Some((&it.pod, it.replacement.as_ref()?)))
    }

    /// Whether its pods are meant to keep running.
    pub fn is_service(&self) -> bool {
        matches!(self.controller, Controller::Replicated(_) | Controller::Operator)
    }

    pub fn is_available(&self, member: &Member, clock: &Clock) -> bool {
        let rest = |age| self.min_ready.saturating_sub(age);
        member.ready.is_some_and(|(seen, age)| clock.has_waited(seen, rest(age)))
    }

    /// Takes in a pod as the snapshot has it.
    pub fn load(&mut self, pod: &Pod, scene: &Scene) {
        let age = pod.ready_since().map_or(Duration::MAX, |since| scene.age(since));
        let ready = pod.is_ready().then_some((scene.now, age));
        self.members
            .insert(pod.name().into(), Member { pod: pod.clone(), ready, ..Member::default() });
    }

    /// Takes in a pod that is new or has changed.
    pub fn apply(&mut self, pod: Pod, scene: &Scene, journal: &mut Journal) {
        let name = pod.metadata.name.clone();
        let known = self.members.get(&name).map(|member| &member.pod);
        let (is_unseen, was_unscheduled) =
            (known.is_none(), known.is_none_or(|it| it.node_name.is_empty()));
        let is_released = pod.released_by().is_some();
        if known.is_some_and(|it| !it.is_terminating()) && (pod.is_terminating() || is_released) {
            self.depart(&pod, !is_released || pod.is_terminating(), scene, journal);
        }
        let size = self.members.len();
        // A new pod is a replacement only if one is owed. Any other is a scale-up or a rollout.
        let is_owed = is_unseen && self.progress.departures > self.replacements().count();
        let member = self.members.entry(name).or_default();
        if is_unseen {
            member.replacement = (is_owed && !pod.is_terminating()).then(Replacement::default);
            journal.replaced.extend(self.progress.unreplaced.pop());
        }
        let has_flapped = pod.ready_since() != member.pod.ready_since();
        let ready = member.ready.filter(|_| !has_flapped).unwrap_or((scene.now, Duration::ZERO));
        member.ready = pod.is_ready().then_some(ready);
        member.has_just_finished |= member.is_to_move
            && member.pod.is_live()
            && pod.is_finished()
            && !pod.is_terminating()
            && pod.runs_to_completion();
        if is_released && std::mem::take(&mut member.is_being_released) {
            (member.attempt, member.tries) = (None, 0);
        }
        member.pod = pod;
        member.reconsider(scene);
        // How a Job's pod ends is the Job's own affair.
        let has_ended = member.pod.is_finished() && self.controller == Controller::Job;
        let ended = member.replacement.take_if(|_| member.is_to_move || has_ended);
        if has_ended && ended.is_some() {
            self.progress.departures -= 1;
        }
        if member.is_to_move
            && was_unscheduled
            && scene.nodes.is_cordoned_source(&member.pod.node_name)
        {
            self.progress.returns += 1;
            member.keeps_returning = self.progress.returns > size + SPARE_RETURNS;
        }
    }

    /// Takes in that a pod is gone. `pod` is its last state.
    pub fn delete(&mut self, pod: &Pod, scene: &Scene, journal: &mut Journal) {
        if self.members.get(pod.name()).is_some_and(|member| !member.pod.is_terminating()) {
            self.depart(pod, true, scene, journal);
        }
        self.members.remove(pod.name());
    }

    /// Takes in that a pod has been released or, if `is_ending`, has begun to terminate.
    fn depart(&mut self, pod: &Pod, is_ending: bool, scene: &Scene, journal: &mut Journal) {
        let Some(member) = self.members.get_mut(pod.name()) else { return };
        if member.replacement.take().is_some() {
            // A deletion is routine: a scale-down, a rollout, or somebody else's eviction or whim.
            let reason =
                pod.disruption_reason().filter(|reason| *reason != "EvictionByEvictionAPI");
            let describe = |reason| {
                format!("its replacement {} was lost on {} ({reason})", pod.name(), pod.node_name)
            };
            let is_service = self.controller != Controller::Job;
            self.progress.lost =
                self.progress.lost.take().or(reason.filter(|_| is_service).map(describe));
            return;
        }
        if !member.is_to_move || !scene.phase.has_cordoned() {
            return;
        }
        let was_replica = member.is_replica();
        let verb = match &member.attempt {
            Some(attempt) if attempt.may_be_leaving() => Some("evicted"),
            _ if pod.released_by().is_some() => Some("replaced"),
            _ => (pod.is_operators() && was_replica || member.cued_at.is_some())
                .then_some("its operator moved"),
        };
        if was_replica {
            self.progress.unreplaced.push(pod.metadata.uid.clone());
        }
        // Otherwise it was scaled away, or somebody deleted it.
        let Some(verb) = verb else { return };
        if was_replica && self.controller != Controller::RunOnce {
            self.begin_move(pod.name(), scene, journal);
            self.progress.departures += 1;
        }
        if is_ending {
            journal.record_move(&pod.metadata.uid, pod.metadata.full_name(), verb);
        } else if was_replica {
            journal.events.push(Event::Surged { deployment: self.key.to_string() });
        }
    }

    /// Notes that a replica is about to leave, and how the workload stands if it is the first.
    pub fn begin_move(&mut self, name: &str, scene: &Scene, journal: &mut Journal) {
        let Some(member) = self.members.get(name).filter(|member| member.is_replica()) else {
            return;
        };
        if may_land_on_cordoned_node(&member.pod) {
            self.progress.may_return_until = scene.now + REPLACEMENT_PATIENCE;
        }
        if scene.is_on_demand(&member.pod) {
            self.progress.left_on_demand_at = Some(scene.now);
        }
        self.progress.complete_at = scene.now;
        self.desired = self.desired.max(self.replicas().count());
        if self.controller != Controller::RunOnce {
            self.note_standing(scene, journal);
        }
    }

    /// Takes in the workload as the server gave it, or `None` if it is gone or going.
    pub fn apply_reading(&mut self, workload: Option<&Workload>, now: Duration) {
        self.reading = Reading::At(now);
        let Some(workload) = workload.filter(|it| it.metadata.deletion_timestamp.is_none()) else {
            self.controller = Controller::RunOnce;
            self.progress = Progress::default();
            self.members.values_mut().for_each(|member| member.replacement = None);
            return;
        };
        self.min_ready = Duration::from_secs(workload.spec.min_ready_seconds.into());
        if workload.spec.replicas.is_some() {
            // Pods that only seemed to be missing are no licence for others to be.
            let fewer = self.desired.saturating_sub(workload.desired_replicas());
            self.progress.tolerated = self.progress.tolerated.saturating_sub(fewer);
            self.desired = workload.desired_replicas();
        }
    }
}

pub(super) fn may_land_on_cordoned_node(pod: &Pod) -> bool {
    pod.metadata.controller().is_some() && tolerates_cordon(&pod.spec.tolerations)
}

fn is_named_after_its_node(pod: &Pod) -> bool {
    pod.node_name().is_some_and(|node| {
        pod.name().ends_with(&format!("-{node}"))
            || pod.labels().iter().any(|(_, value)| value == node)
    })
}
