//! Counting a workload's pods: how it stood before, and what the run still has to wait for.

use super::{
    Scene,
    clock::{Clock, JOB_PATIENCE, LONGEST_RESTART_BACKOFF, REPLACEMENT_PATIENCE, YOUNG},
    event::Event,
    journal::Journal,
    replacement::{Health, Replacement},
    workload::{Controller, Member, Progress, Reading, WorkloadState, may_land_on_cordoned_node},
};
use crate::{Finding, codes, migration::checkpoint::Standing};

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

impl WorkloadState {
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
        self.progress.scheduled_before = census.scheduled;
        self.progress.standing = Some(standing);
    }
}
