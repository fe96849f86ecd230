//! The order of a run's batches and phases, and what each waits for.

use std::time::Duration;

use compact_str::CompactString as Str;
use rustc_hash::FxHashSet;

use super::{
    Run,
    assessment::Count,
    clock::{Clock, SURVEY_EVERY},
    event::Event,
    nodes::NodeHealth,
    outage::outage_error,
    pacing::Pace,
    phase::Phase,
    replacement::Health,
    reservation::Reservation,
    script::Script,
};
use crate::{
    Error, ErrorKind, Finding, Result, Snapshot, codes,
    diagnostics::counted,
    format_duration,
    migration::{
        action::{Action, PodRef, WATCHED_KINDS},
        batch::Batch,
        placeholders::Placeholders,
        spot_guard::SpotGuard,
        workload_key::WorkloadKey,
    },
    snapshot::Pod,
    undo::operation::NodeEdit,
};

/// The scheduler may keep finding room in other pools. After so many canaries, one of those will do.
const CANARIES_OFF_TARGET: usize = 3;

/// How far one batch has come.
#[derive(Debug, Default)]
pub(super) struct BatchProgress {
    pub index: usize,
    /// When its time limit began to run.
    began: Duration,
    has_pods: bool,
    /// The spot nodes to taint, or `None` if no pod has to stay off spot.
    pub kept_out: Option<FxHashSet<Str>>,
    /// Whether the nodes are cordoned before the reservation, as no label selects the targets.
    cordons_first: bool,
    /// The nodes that placeholders have been put on.
    pub reserved: FxHashSet<Str>,
    /// Whether there has been nothing to do since the watches last listed.
    is_confirming: bool,
    /// Whether a fresh read has shown something that the watches have not.
    pub are_watches_behind: bool,
    /// What has been read for its plan, which waits for the watches if they are listing.
    pub unplanned: Option<Box<Snapshot>>,
    pub is_survey_due: bool,
    survey_at: Duration,
}

impl Run {
    pub(super) fn begin_batch(&mut self, snapshot: &Snapshot, mut batch: Batch) {
        let Self { scene, answer, .. } = self;
        let (index, id) = (self.batch.index, scene.work.operation.id());
        let placeholders = Placeholders::plan(snapshot, &scene.work, &batch);
        let refusal = placeholders.refusal.clone();
        let leftovers = snapshot.pods.iter().filter(|pod| pod.placeholder_of() == Some(id));
        let to_move = batch.answer.moves.len() - batch.answer.stayed.len();
        self.batch = BatchProgress {
            index,
            began: self.batch.began,
            has_pods: to_move > 0,
            kept_out: batch.kept_out,
            cordons_first: placeholders.needs_cordon_first && !placeholders.pods.is_empty(),
            is_confirming: index == 0,
            ..BatchProgress::default()
        };
        self.reservation = Reservation::new(placeholders, leftovers.map(PodRef::of).collect());
        let max_unavailable = scene.work.limits.max_unavailable.out_of(to_move);
        self.pace = Pace { max_unavailable, ..Pace::default() };
        self.journal.proven = 0;
        scene.skipped = batch.answer.stayed.into_iter().collect();
        scene.nodes.begin_batch(scene.work.batches().nth(index).unwrap_or_default(), &scene.work);
        let named = answer.approval.restarts.as_deref().unwrap_or_default();
        let treatment = |key: &WorkloadKey| {
            let mut treatment = batch.treatments.remove(key).unwrap_or_default();
            // Nobody has read the plan of a later batch.
            treatment.may_restart &= index == 0 || named.contains(&treatment.name);
            treatment
        };
        self.workloads.begin_batch(snapshot, treatment, scene);
        refusal.into_iter().for_each(|it| self.do_without_placeholders(it));
    }

    /// A migration still has its canary, but a rebalance is not worth one pod that finds no node.
    pub(super) fn do_without_placeholders(&mut self, refusal: Finding) {
        match self.scene.work.spot_guard {
            Some(_) => self.stop(SpotGuard::refusal(refusal)),
            None => self.journal.warn(refusal),
        }
    }

    /// Whether the room that is reserved will do. It is too soon to tell while a node is unseen.
    fn accepts_reservation(&self) -> Result<bool> {
        let (nodes, work) = (&self.scene.nodes, &self.scene.work);
        let Some(guard) = &work.spot_guard else { return Ok(true) };
        let names = self.batch.reserved.iter().filter(|it| nodes.health(it) != NodeHealth::Deleted);
        match names.map(|name| nodes.get(name)).collect::<Option<Vec<_>>>() {
            Some(reserved) => {
                guard.check_reserved(&reserved, &work.nodes, &work.pricing).map(|()| true)
            }
            None => Ok(false),
        }
    }

    /// Plans a later batch, and begins it.
    fn plan_batch(&mut self, snapshot: &mut Snapshot) -> Result<()> {
        self.checkpointer.set_soaked(false);
        self.add_watched_pods(snapshot)?;
        let work = &self.scene.work;
        let names = work.batches().nth(self.batch.index).unwrap_or_default();
        let batch = Batch::plan(snapshot, work, names)?;
        if let Err(blocked) = batch.answer.require_clear() {
            let message = "the next nodes cannot be drained as the cluster stands now";
            return Err(Error::new(ErrorKind::Incomplete, codes::PODS_REMAIN, message)
                .with_help("mend this, and run the same command again")
                .with_findings(blocked.findings().to_vec()));
        }
        self.begin_batch(snapshot, batch);
        Ok(())
    }

    /// Goes on to the phase that the run is in by now. An error ends it.
    pub(super) fn advance(&mut self, clock: &Clock) -> Result<()> {
        while !self.scene.phase.has_ended() {
            let limit = self.scene.work.limits.timeout.unwrap_or(Duration::MAX);
            // The command for a node has no time limit.
            let is_limited = !matches!(self.scene.phase, Phase::HandOver(_));
            if is_limited && clock.has_waited(self.batch.began, limit) {
                return Err(self.timed_out());
            }
            if !self.listing.is_empty() || !self.script.is_done() {
                break;
            }
            if let Some(mut snapshot) = self.batch.unplanned.take() {
                self.plan_batch(&mut snapshot)?;
                continue;
            }
            if self.scene.phase.is_emptying() {
                self.check(clock)?;
            }
            let Some(next) = self.next_phase(clock)? else { break };
            self.enter(next);
        }
        Ok(())
    }

    /// Brings the workloads up to date, and fails if the run must not go on.
    fn check(&mut self, clock: &Clock) -> Result<()> {
        let Self { scene, workloads, journal, .. } = self;
        scene.nodes.check(&scene.work)?;
        workloads.refresh(scene, journal);
        if scene.nodes.is_keeping_out()
            && scene.phase.has_cordoned()
            && workloads.tally[Count::OnDemand] == 0
        {
            scene.nodes.open_spot();
            workloads.reconsider_all(scene);
            workloads.refresh(scene, journal);
        }
        if self.batch.is_survey_due && clock.has_reached(self.batch.survey_at) {
            self.survey();
        }
        match self.workloads.tally[Count::Failed] {
            0 => Ok(()),
            _ => Err(outage_error(self.outages())),
        }
    }

    /// The phase that follows, if this one is over.
    fn next_phase(&mut self, clock: &Clock) -> Result<Option<Phase>> {
        let Self { scene, workloads, .. } = &*self;
        let (limits, policy) = (&scene.work.limits, &scene.work.policy);
        let is_over = workloads.tally[Count::Unsettled] == 0
            && scene.nodes.is_steady()
            && !scene.nodes.is_keeping_out();
        let next = match &scene.phase {
            Phase::Steer | Phase::Plan => {
                self.check_deadline(clock)?;
                Some(Phase::Reserve)
            }
            Phase::Reserve if self.reservation.is_complete() && self.accepts_reservation()? => {
                Some(Phase::Cordon)
            }
            Phase::Reserve if clock.has_waited(scene.phase_began, limits.capacity_timeout) => {
                return Err(self.no_capacity());
            }
            Phase::Cordon => scene.nodes.is_steady().then_some(Phase::Canary),
            Phase::Soak(..) if policy.no_wait && is_over => return self.confirm(),
            // It is gone for a good reason, such as a scale-down, or its workload was ill before.
            Phase::Soak(id, uid) if !self.is_healthy(*id, uid) => Some(Phase::Canary),
            Phase::Soak(..) => {
                clock.has_waited(scene.phase_began, limits.soak).then_some(Phase::Move)
            }
            Phase::Canary => match self.find_canary() {
                None if is_over => return self.confirm(),
                soak => soak,
            },
            Phase::Move if is_over => return self.confirm(),
            Phase::HandOver(nodes) if self.has_turn => return self.hand_over(nodes.clone(), clock),
            _ => None,
        };
        self.batch.is_confirming &= next.is_some();
        Ok(next)
    }

    fn enter(&mut self, phase: Phase) {
        if self.scene.phase == Phase::Reserve {
            self.survey();
        }
        let Self { scene, batch, .. } = self;
        match phase {
            Phase::Reserve => scene.nodes.begin_holds(batch.has_pods, batch.kept_out.take()),
            Phase::Move => self.checkpointer.set_soaked(true),
            _ => {}
        }
        if phase == Phase::Cordon || phase == Phase::Reserve && batch.cordons_first {
            scene.nodes.begin_cordon(&scene.work);
        }
        (scene.phase, scene.phase_began) = (phase, scene.now);
        self.pace.stalled_since = None;
        self.workloads.reconsider_all(scene);
    }

    fn check_deadline(&self, clock: &Clock) -> Result<()> {
        let work = &self.scene.work;
        let Some(deadline) = work.deadline.filter(|it| clock.now >= *it) else { return Ok(()) };
        let left = work.batches().skip(self.batch.index).map(<[_]>::len).sum();
        let (deadline, left) = (format_duration(deadline), counted(left, "node"));
        let message = format!("the deadline of {deadline} has passed, with {left} still to drain");
        Err(Error::new(ErrorKind::Incomplete, codes::DEADLINE, message)
            .with_help("run the same command again to carry on with those"))
    }

    fn is_healthy(&self, id: usize, uid: &str) -> bool {
        let mut replacements = self.workloads.get(id).replacements();
        replacements.any(|(pod, it)| pod.metadata.uid == uid && it.health == Health::Ready)
    }

    /// The soak of a replacement that is available on a target, if there is one.
    fn find_canary(&mut self) -> Option<Phase> {
        let available = self.workloads.tally[Count::Available];
        let is_on_target = |pod: &Pod| self.scene.nodes.is_target(&pod.node_name);
        let affected = (available > 0).then(|| self.workloads.affected())?;
        let candidates = affected.flat_map(|(id, workload)| {
            let ready = workload.replacements().filter(|(_, it)| it.health == Health::Ready);
            ready.map(move |(pod, _)| (id, pod))
        });
        let (id, pod) = candidates.min_by_key(|(_, pod)| !is_on_target(pod))?;
        if !is_on_target(pod) {
            if available < CANARIES_OFF_TARGET {
                return None;
            }
            let message = "the first replacements all landed outside the targets, so the canary does not test them";
            let help = "to keep the pods out of other pools, cordon those for the time being";
            self.journal.warn(Finding::warning(codes::OUTSIDE_TARGETS, message).with_help(help));
        }
        let soak = self.scene.work.limits.soak;
        if !soak.is_zero() {
            let pod = format!("Pod {}", pod.metadata.full_name());
            self.journal.events.push(Event::Soaking { pod, soak });
        }
        Some(Phase::Soak(id, pod.metadata.uid.clone()))
    }

    /// Ends the batch, once fresh reads show that there is nothing left to do.
    fn confirm(&mut self) -> Result<Option<Phase>> {
        let is_new = !std::mem::replace(&mut self.batch.is_confirming, true);
        let is_last = self.scene.work.batches().nth(self.batch.index + 1).is_none();
        let rechecks = if is_new && !is_last { self.rechecks() } else { Vec::new() };
        if !rechecks.is_empty() {
            self.script = Script::new([rechecks]);
            return Ok(None);
        }
        if std::mem::take(&mut self.batch.are_watches_behind) || is_new {
            self.script = Script::new([vec![Action::Watch]]);
            self.listing.extend(WATCHED_KINDS);
            return Ok(None);
        }
        self.survey();
        self.conclude_batch()?;
        let work = &self.scene.work;
        if work.roll.is_none() {
            self.succeed();
            return Ok(None);
        }
        let mut nodes = work.batches().nth(self.batch.index).unwrap_or_default().to_vec();
        nodes.reverse();
        let placeholders = self.reservation.has_written.then_some(Action::DeletePlaceholders);
        self.reservation = Reservation::default();
        self.script = Script::new([Vec::from_iter(placeholders), self.scene.nodes.release(false)]);
        Ok(Some(Phase::HandOver(nodes)))
    }

    /// Runs the command for the next emptied node and ends its turn, or goes on to the next batch.
    fn hand_over(&mut self, mut nodes: Vec<String>, clock: &Clock) -> Result<Option<Phase>> {
        let work = &self.scene.work;
        let Some(name) = nodes.pop() else {
            if work.batches().nth(self.batch.index + 1).is_none() {
                self.succeed();
                return Ok(None);
            }
            (self.batch.index, self.batch.began) = (self.batch.index + 1, clock.now);
            self.check_deadline(clock)?;
            self.script = Script::new([vec![Action::Read]]);
            return Ok(Some(Phase::Plan));
        };
        let Some(node) = self.scene.nodes.get(&name) else {
            return Ok(Some(Phase::HandOver(nodes)));
        };
        let command = work.roll.as_ref().and_then(|roll| roll.after_node.clone());
        let is_left = |pod: &Pod| pod.node_name == name && !pod.is_finished();
        if command.is_some() && (!node.is_unschedulable() || self.workloads.pods().any(is_left)) {
            let message =
                format!("the node {name} is not empty and cordoned, so its command was not run");
            return Err(Error::new(ErrorKind::Incomplete, codes::PODS_REMAIN, message)
                .with_help("run the drain again"));
        }
        let end_turn = Action::EditNode(Box::new(node.clone()), NodeEdit::EndTurn);
        let command = command.map(|command| Action::RunCommand { command, node: name });
        self.script = Script::new([Vec::from_iter(command), vec![end_turn]]);
        Ok(Some(Phase::HandOver(nodes)))
    }

    /// Adds events for the placeholders that have a node, or for the nodes that have fallen empty.
    fn survey(&mut self) {
        (self.batch.is_survey_due, self.batch.survey_at) = (false, self.scene.now + SURVEY_EVERY);
        if self.scene.phase == Phase::Reserve {
            return self.journal.events.extend(self.reservation.take_progress());
        }
        let to_move = self.workloads.affected().flat_map(|(_, workload)| workload.to_move());
        let occupied = to_move.map(|member| member.pod.node_name.as_str()).collect();
        self.journal.events.extend(self.scene.nodes.take_drained(&occupied));
    }
}
