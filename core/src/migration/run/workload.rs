//! The pods of one workload, and how many replacements it owes the run.

use std::{collections::BTreeMap, time::Duration};

use compact_str::CompactString as Str;

use super::{
    Scene,
    clock::{Clock, JOB_PATIENCE, LONGEST_RESTART_BACKOFF, REPLACEMENT_PATIENCE, YOUNG},
    event::Event,
    journal::Journal,
    replacement::{Health, Replacement},
    retry::Attempt,
    workload_key::{WorkloadKey, built_in_kind},
};
use crate::{
    Finding, codes,
    migration::{batch::Treatment, checkpoint::Standing},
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
    ready: Option<(Duration, Duration)>,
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
    /// Whether a pod has left an on-demand node.
    pub has_left_on_demand: bool,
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

/// A workload's pods, counted. A released pod is no longer one of its replicas.
#[derive(Clone, Copy, Default)]
pub(super) struct Census {
    /// How many replicas there should be, or are if there are more.
    pub size: usize,
    pub live: usize,
    pub scheduled: usize,
    pub ready: usize,
    pub available: usize,
    pub released: usize,
    /// How many of the Ready replicas are, or may be, on their way out.
    pub leaving: usize,
    /// How many of the pods that have left are still to be made good by an available replacement.
    pub awaited: usize,
    /// How many replacements are in trouble, and how many of those have crashed.
    pub troubled: (usize, usize),
    /// How many replicas are down or missing, other than replacements.
    pub down_besides: usize,
    /// Whether one of those may only be starting.
    pub has_young_pod: bool,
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
        if (member.is_to_move || has_ended) && member.replacement.take().is_some() && has_ended {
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
        self.progress.has_left_on_demand |= scene.is_on_demand(&member.pod);
        self.progress.complete_at = scene.now;
        self.desired = self.desired.max(self.replicas().count());
        if self.controller != Controller::RunOnce {
            self.note_standing(scene, journal);
        }
    }

    /// From here on, what gets worse is the run's doing.
    pub fn note_standing(&mut self, scene: &Scene, journal: &mut Journal) {
        if self.progress.standing.is_some() {
            return;
        }
        let clock = Clock::at(scene.now);
        let census = self.census(scene, &clock);
        let crashed_since = scene.time_before(LONGEST_RESTART_BACKOFF);
        let is_crashing = |Member { pod, .. }: &&Member| {
            pod.is_ready() && pod.restarts() > 1 && pod.has_crashed_since(crashed_since)
        };
        let (leaving, others): (Vec<_>, Vec<_>) = self
            .replicas()
            .filter(|it| it.replacement.is_none())
            .partition(|member| member.is_to_move);
        let workload = self.key.to_string();
        let adopted = census.live - leaving.len() - others.len();
        let broken = leaving.iter().filter(|it| !it.pod.is_ready()).count();
        let down_if = |were_down: usize| {
            (census.size - census.ready).saturating_sub(adopted + broken.saturating_sub(were_down))
        };
        // A rollback is to mend what the migration broke, so it excuses only what was down before
        // that. If it cannot tell, it waits for those pods, but is not stopped by them.
        let rollback = scene.work.scope.rollback.as_ref();
        let earlier = rollback.and_then(|scope| scope.moved.as_ref()?.workloads.get(&workload));
        let recorded = rollback.and_then(|scope| scope.start.unhealthy_replicas(&workload));
        let (down_before, crashing_before) =
            earlier.map_or((broken, census.live), |before| (before.down, before.crashing));
        let down = down_if(down_before);
        let tolerated = down_if(recorded.filter(|_| earlier.is_none()).unwrap_or(down_before));
        let standing = Standing {
            workload,
            replicas: census.size,
            down,
            crashing: self.replicas().filter(is_crashing).count().min(crashing_before),
            to_move: leaving.len() + adopted,
            others: others.iter().map(|member| Standing::hash(&member.pod)).collect(),
        };
        journal.noted.push(standing.clone());
        self.progress.tolerated = tolerated;
        self.progress.standing = Some(standing);
    }

    pub fn census(&self, scene: &Scene, clock: &Clock) -> Census {
        let mut census = Census::default();
        let (mut replacements, mut replaced) = (0, 0);
        for member in self.members.values().filter(|member| member.pod.is_live()) {
            let pod = &member.pod;
            if !member.is_replica() {
                census.released += 1;
                continue;
            }
            let is_ready = member.ready.is_some();
            census.live += 1;
            census.scheduled += usize::from(!pod.node_name.is_empty());
            census.ready += usize::from(is_ready);
            census.available += usize::from(self.is_available(member, clock));
            census.leaving += usize::from(is_ready && member.may_be_leaving());
            if let Some(Replacement { health, .. }) = &member.replacement {
                replacements += 1;
                replaced += usize::from(*health == Health::Ready);
                census.troubled.0 += usize::from(health.problem().is_some());
                census.troubled.1 += usize::from(health.problem().is_some() && pod.restarts() > 0);
            } else if !is_ready {
                census.down_besides += 1;
                let age =
                    pod.metadata.creation_timestamp.map_or(YOUNG, |created| scene.age(created));
                census.has_young_pod |= pod.restarts() == 0
                    && !member.is_to_move
                    && !clock.has_waited(clock.now, YOUNG.saturating_sub(age));
            }
        }
        let Progress { departures, tolerated, is_overdue, .. } = self.progress;
        census.size = self.desired.max(census.live);
        let missing = census.size - census.live;
        census.down_besides += missing.saturating_sub(departures.saturating_sub(replacements));
        let excused = tolerated + if is_overdue { missing } else { 0 };
        let shortfall = (census.size - census.available).saturating_sub(excused);
        census.awaited = shortfall.min(departures.saturating_sub(replaced));
        census
    }

    /// Whether its replacements are in more trouble than its old pods were.
    pub fn is_worse_than_before(&self, census: &Census) -> bool {
        let (troubled, crashed) = census.troubled;
        self.progress.standing.as_ref().is_some_and(|before| {
            troubled > 0
                && troubled + census.down_besides > before.down + before.crashing.min(crashed)
        })
    }

    /// Brings the replacements, and what is waited for, up to the present time.
    pub fn advance(&mut self, scene: &Scene, clock: &Clock, journal: &mut Journal) {
        let mut members = std::mem::take(&mut self.members);
        for member in members.values_mut().filter(|member| member.replacement.is_some()) {
            let is_available = self.is_available(member, clock);
            let Some(replacement) = &mut member.replacement else { continue };
            if replacement.observe(&member.pod, is_available, scene, clock) {
                journal.proven += 1;
                let pod = format!("Pod {}", member.pod.metadata.full_name());
                journal.events.push(Event::Ready { pod });
            }
        }
        self.members = members;

        let census = self.census(scene, clock);
        let (is_worse, replacements) =
            (self.is_worse_than_before(&census), self.replacements().count());
        let mut terminating = self.members.values().filter(|it| it.pod.is_terminating()).peekable();
        let progress = &mut self.progress;
        let shortfall = census.size - census.available;
        if shortfall <= progress.tolerated {
            (progress.tolerated, progress.departures) = (shortfall, replacements);
        } else if let Some(before) = progress.standing.as_ref().filter(|_| !is_worse) {
            // It is no worse than it was, so the replicas that are in trouble are not waited for.
            let excused = census.troubled.0 + census.down_besides.min(before.down);
            progress.tolerated = progress.tolerated.max(excused);
        }
        let is_short = census.live < self.desired;
        if is_short && self.short_since.is_none() && progress.standing.is_none() {
            self.reading = Reading::Needed;
        }
        self.short_since = is_short.then(|| self.short_since.unwrap_or(clock.now));
        // Its time runs from when it was first seen to be short, with no pod still on its way out.
        let is_stopping = terminating.peek().is_some();
        progress.complete_at = match self.short_since {
            Some(since) if !is_stopping => progress.complete_at.max(since),
            _ => clock.now,
        };
        if terminating.any(|member| may_land_on_cordoned_node(&member.pod)) {
            progress.may_return_until = clock.now + REPLACEMENT_PATIENCE;
        }
        let has_waited = |patience| is_short && clock.has_waited(progress.complete_at, patience);
        match self.controller {
            Controller::RunOnce => self.desired = census.live,
            Controller::Job if has_waited(JOB_PATIENCE) => self.desired = census.live,
            Controller::Operator if self.is_per_node => {
                progress.is_overdue |= has_waited(REPLACEMENT_PATIENCE);
                self.desired = if progress.is_overdue { census.live } else { self.desired };
            }
            Controller::Operator => progress.is_overdue = has_waited(REPLACEMENT_PATIENCE),
            Controller::Job | Controller::Replicated(_) => {}
        }
        if progress.is_overdue && progress.standing.is_some() {
            let message = "its operator has not replaced a pod that was evicted";
            let help =
                "that is normal if it runs one pod for each node; otherwise, check the operator";
            journal
                .warn(Finding::warning(codes::NOT_REPLACED, message).with_help(help).on(&self.key));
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

fn may_land_on_cordoned_node(pod: &Pod) -> bool {
    pod.metadata.controller().is_some() && tolerates_cordon(&pod.spec.tolerations)
}

fn is_named_after_its_node(pod: &Pod) -> bool {
    pod.node_name().is_some_and(|node| {
        pod.name().ends_with(&format!("-{node}"))
            || pod.labels().iter().any(|(_, value)| value == node)
    })
}
