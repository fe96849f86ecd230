//! What one workload needs of the run just now.

use std::{
    cmp::Reverse,
    ops::{AddAssign, Index, IndexMut, SubAssign},
    time::Duration,
};

use compact_str::CompactString as Str;

use super::{
    clock::{OPERATOR_PATIENCE, PREEMPTION_PATIENCE, READ_EVERY},
    eligibility::{Method, Verdict, Wait},
    judge::Judge,
    phase::Phase,
    replacement::Health,
    retry::Attempt,
    workload::{Controller, Member, Reading},
};

/// What is counted over all the workloads.
#[derive(Clone, Copy)]
pub(super) enum Count {
    /// Pods that have yet to leave, and pods that have left and are not made good yet.
    Remaining,
    Unproven,
    /// Replacements, by their health.
    Available,
    Starting,
    Pending,
    Failing,
    /// Replacements that have found no room for a while.
    ShortOfRoom,
    /// Pods that are on their way, or whose replacement is not available yet.
    InFlight,
    /// Workloads that are down because of that.
    Down,
    /// Workloads that others depend on, and whose last pod is in flight.
    Alone,
    /// Workloads that can spare a replica: those that should soon move one, and those that have.
    Sparing,
    Spared,
    /// Workloads whose replacements are in a trouble that they may yet get out of.
    Troubled,
    /// Workloads that end the run.
    Failed,
    /// Workloads that still have an on-demand pod to move, or its replacement to wait for.
    OnDemand,
    /// Workloads that still have a pod to move, or a replacement to wait for.
    Unsettled,
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Tally([usize; Count::Unsettled as usize + 1]);

impl Index<Count> for Tally {
    type Output = usize;

    fn index(&self, count: Count) -> &usize {
        &self.0[count as usize]
    }
}

impl IndexMut<Count> for Tally {
    fn index_mut(&mut self, count: Count) -> &mut usize {
        &mut self.0[count as usize]
    }
}

impl AddAssign for Tally {
    fn add_assign(&mut self, other: Self) {
        self.0.iter_mut().zip(other.0).for_each(|(sum, count)| *sum += count);
    }
}

impl SubAssign for Tally {
    fn sub_assign(&mut self, other: Self) {
        self.0.iter_mut().zip(other.0).for_each(|(sum, count)| *sum -= count);
    }
}

/// What a workload loses while one of its pods is moved.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Loss {
    /// A replica that it can spare, or nothing if it is surged.
    SpareReplica,
    /// A pod that serves nobody, which is the next best canary.
    Nothing,
    /// Its only Ready replica, or a Job's work.
    Everything,
    /// The last backend of a webhook or an API, which the other pods may need in order to start.
    LastBackend,
}

/// A workload's place in the queue.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Turn {
    pub loss: Loss,
    /// A canary proves little if its workload is ill, promises no replacement, or is sent elsewhere.
    is_poor_canary: bool,
    holds_data: bool,
    /// The largest workloads take longest, so they start first.
    size: Reverse<usize>,
}

/// A pod that may go, by name, and how.
pub(super) type Move = (Str, Method);

#[derive(Debug, Default)]
pub(super) struct Assessment {
    pub tally: Tally,
    pub turn: Option<(Turn, Move)>,
    pub chore: Option<Move>,
    pub needs_reading: bool,
    /// The budgets that it has asked.
    pub budgets: Vec<usize>,
    /// When it runs out, if nothing happens before.
    pub wake_at: Option<Duration>,
}

impl<'a> Judge<'a> {
    pub fn assess(self) -> Assessment {
        let Self { workload, scene, census, .. } = self;
        let mut assessment =
            Assessment { needs_reading: self.needs_reading(), ..Default::default() };
        self.count_replacements(&mut assessment.tally);
        self.choose_moves(&mut assessment);

        let tally = &mut assessment.tally;
        let mut leaving = 0;
        for member in workload.to_move().filter(|member| !member.pod.is_terminating()) {
            let has_left = member.attempt == Some(Attempt::Accepted) && !member.is_being_released;
            tally[if has_left { Count::Unproven } else { Count::Remaining }] += 1;
            leaving += usize::from(self.is_in_flight(member));
        }
        let in_flight = leaving + census.awaited;
        let is_last = census.size <= 1 || census.released > 0 || census.available <= census.leaving;
        let may_return = census.scheduled < workload.desired
            && !self.clock.has_reached(workload.progress.may_return_until);
        let is_troubled = workload.is_worse_than_before(&census);
        tally[Count::Unproven] += census.awaited.saturating_sub(census.released);
        tally[Count::InFlight] = in_flight;
        for (count, is_so) in [
            (Count::Down, in_flight > 0 && census.size <= 1 && workload.treatment.surge.is_none()),
            (Count::Alone, in_flight > 0 && is_last && workload.treatment.is_depended_on),
            (Count::Spared, tally[Count::Sparing] > 0 && census.awaited > 0),
            (Count::Troubled, is_troubled),
            (Count::Failed, self.outage().is_some_and(|outage| outage.is_final)),
            (Count::OnDemand, self.keeps_spot_closed()),
            (
                Count::Unsettled,
                may_return || (census.awaited > 0 || is_troubled) && !scene.work.policy.no_wait,
            ),
        ] {
            tally[count] = tally[count].max(is_so.into());
        }
        Assessment { wake_at: self.clock.wake_at(), ..assessment }
    }

    /// Whether a pod that has left an on-demand node could still come back on spot.
    pub fn keeps_spot_closed(&self) -> bool {
        let Self { workload, scene, census, .. } = self;
        let progress = &workload.progress;
        let Some(left_at) = progress.left_on_demand_at else { return false };
        // A replacement that is lost before it is available has to be scheduled again.
        if census.awaited > 0 && !scene.work.policy.no_wait {
            return true;
        }
        // One that the run does not wait for still has to be scheduled.
        census.scheduled < progress.scheduled_before.min(census.size)
            && !progress.is_overdue
            && !self.clock.has_waited(left_at, scene.work.limits.scheduling_timeout())
    }

    fn needs_reading(&self) -> bool {
        let workload = self.workload;
        matches!(workload.controller, Controller::Replicated(_))
            && match workload.reading {
                Reading::Needed => true,
                Reading::Sent => false,
                Reading::At(read_at) => workload
                    .short_since
                    .is_some_and(|since| self.clock.has_waited(since.max(read_at), READ_EVERY)),
            }
    }

    fn count_replacements(&self, tally: &mut Tally) {
        for (pod, replacement) in self.workload.replacements() {
            tally[match replacement.health {
                Health::Ready => Count::Available,
                Health::Starting => Count::Starting,
                Health::Pending | Health::Unschedulable(_) => Count::Pending,
                Health::Doubtful(_) | Health::Failed(_) => Count::Failing,
            }] += 1;
            let is_short =
                pod.is_unschedulable() && replacement.has_waited(PREEMPTION_PATIENCE, &self.clock);
            tally[Count::ShortOfRoom] += usize::from(is_short);
        }
    }

    fn is_in_flight(&self, member: &Member) -> bool {
        match &member.attempt {
            _ if member.pod.is_finished() => false,
            Some(attempt) if attempt.may_be_leaving() => true,
            _ => member.cued_at.is_some_and(|at| !self.clock.has_waited(at, OPERATOR_PATIENCE)),
        }
    }

    /// Finds the next pod to go, and the next chore.
    fn choose_moves(&self, assessment: &mut Assessment) {
        let Self { workload, scene, .. } = *self;
        let is_soaking = matches!(scene.phase, Phase::Soak(..));
        // A rollback begins with the broken pods, whose replacements are its canaries.
        let clears_unready = scene.phase == Phase::Move || scene.work.scope.rollback.is_some();
        // A pod that has been refused is last.
        let mut members: Vec<_> = workload.to_move().collect();
        members.sort_by_key(|member| member.attempt.is_some());
        let mut settled: Option<&Member> = None;
        for member in members {
            let pod = &member.pod;
            let is_serving = pod.is_ready() && !pod.is_finished();
            let is_ordinary = is_serving && member.is_replica() && member.attempt.is_none();
            // Replicas that nothing tells apart get the same verdict, and there may be thousands.
            let is_alike = |other: &Member| {
                other.pod.labels() == pod.labels()
                    && scene.is_on_demand(&other.pod) == scene.is_on_demand(pod)
            };
            if is_ordinary && settled.is_some_and(is_alike) {
                continue;
            }
            let verdict = self.verdict(member);
            assessment.budgets.extend(verdict.budget());
            let tally = &mut assessment.tally;
            if !matches!(verdict, Verdict::Blocked(_)) {
                tally[Count::Unsettled] = 1;
                let is_replaced = pod.is_live() && !matches!(verdict, Verdict::Wait(Wait::Work));
                tally[Count::OnDemand] |= usize::from(is_replaced && scene.is_on_demand(pod));
            }
            // An operator, a webhook or a sibling that is down may take any time.
            let may_go_soon = match verdict {
                Verdict::Go(_) => !matches!(member.attempt, Some(Attempt::Deferred { .. })),
                Verdict::Wait(Wait::Budget(..) | Wait::Replacement | Wait::Terminating) => true,
                Verdict::Wait(_) | Verdict::Blocked(_) => false,
            };
            let loss = self.loss(member);
            tally[Count::Sparing] |=
                usize::from(may_go_soon && pod.is_live() && loss == Loss::SpareReplica);
            if is_ordinary && may_go_soon {
                settled = Some(member);
            }
            let Verdict::Go(method) = verdict else { continue };
            let step = (pod.metadata.name.clone(), method);
            // These have had their turn already.
            let is_under_way =
                member.cued_at.is_some() || member.may_be_leaving() || pod.released_by().is_some();
            if is_under_way && !is_soaking || !is_serving && clears_unready {
                assessment.chore.get_or_insert(step);
            } else if !is_under_way && assessment.turn.as_ref().is_none_or(|(it, _)| loss < it.loss)
            {
                assessment.turn = Some((self.turn(member, loss), step));
            }
        }
    }

    fn loss(&self, member: &Member) -> Loss {
        let Self { workload, census, .. } = self;
        let is_last = census.ready + census.awaited <= 1;
        if !member.pod.is_ready() {
            Loss::Nothing
        } else if is_last && workload.treatment.is_depended_on {
            Loss::LastBackend
        } else if workload.treatment.surge.is_some() || workload.is_service() && !is_last {
            Loss::SpareReplica
        } else {
            Loss::Everything
        }
    }

    fn turn(&self, member: &Member, loss: Loss) -> Turn {
        let Self { workload, census, .. } = self;
        Turn {
            loss,
            is_poor_canary: census.down_besides > 0
                || member.pod.restarts() > 1
                || !matches!(workload.controller, Controller::Replicated(_))
                || workload.treatment.leaves_targets,
            holds_data: member.pod.claim_names().next().is_some(),
            size: Reverse(census.size),
        }
    }
}
