//! Turns what a run has to tell into progress events.

use std::time::Duration;

use poolwright_core::{
    Finding, format_duration,
    migration::PodCounts,
    steps::{Event, Run},
    text::counted,
};

use crate::{Control, Progress, Step, operation_log::LiveEntry};

const SURVEY_EVERY: Duration = Duration::from_millis(100);
const QUIET_BEFORE_EXPLAINING: Duration = Duration::from_secs(5);
const EXPLAIN_EVERY: Duration = Duration::from_secs(30);

pub(super) struct Reporter<'a> {
    control: &'a Control,
    live_entry: &'a LiveEntry,
    /// How many pods the earlier batches of a drain have moved.
    moved_before: usize,
    survey_at: Duration,
    explain_at: Duration,
}

impl<'a> Reporter<'a> {
    pub fn new(control: &'a Control, live_entry: &'a LiveEntry) -> Self {
        Self {
            control,
            live_entry,
            moved_before: live_entry.moved(),
            survey_at: Duration::ZERO,
            explain_at: QUIET_BEFORE_EXPLAINING,
        }
    }

    /// Reports what has happened and, if nothing has for a while, what the run is waiting for.
    pub fn report(&mut self, run: &mut Run, now: Duration, is_done: bool) {
        if is_done || now >= self.survey_at {
            self.survey_at = now + SURVEY_EVERY;
            run.survey();
            self.update_log(run);
        }
        self.report_events(run, now);
        if now < self.explain_at {
            return;
        }
        self.explain_at = now + EXPLAIN_EVERY;
        if let Some(finding) = run.main_obstacle() {
            let pods = run.pod_counts();
            let message = format!("{pods}; {}", describe(&finding));
            let object = finding.object.unwrap_or_default();
            self.control.send(Progress {
                step: Step::Waiting,
                object,
                message,
                done: 0,
                total: pods.remaining,
                pods: Some(pods),
            });
        }
    }

    pub fn update_log(&self, run: &Run) {
        let pods = run.pod_counts();
        self.live_entry.update(|entry| {
            entry.phase = Some(run.phase_name().into());
            entry.moved = self.moved_before + pods.moved;
            entry.remaining = pods.remaining;
        });
    }

    pub fn report_events(&mut self, run: &mut Run, now: Duration) {
        let events = run.take_events();
        if events.is_empty() {
            return;
        }
        self.explain_at = now + QUIET_BEFORE_EXPLAINING;
        let pods = run.pod_counts();
        let total = run.evicted_count() + pods.remaining;
        for event in events {
            self.control.send(progress(event, pods, total));
        }
    }
}

/// `total` is how many pods there are to move in all.
fn progress(event: Event, pods: PodCounts, total: usize) -> Progress {
    let (step, message, object, (done, total)) = match event {
        Event::Reserving { scheduled, total } => {
            let message = format!("reserving room for {}", counted(total, "pod"));
            (Step::Reserving, message, String::new(), (scheduled, total))
        }
        Event::Uncordoned { node } => {
            (Step::Uncordoned, format!("uncordoned {node}"), node, (1, 0))
        }
        Event::Cordoned { node, done, total } => {
            (Step::Cordoned, format!("cordoned {node}"), node, (done, total))
        }
        Event::CordonedLate { node, reason } => {
            (Step::Cordoned, format!("cordoned {node}, {reason}"), node, (1, 0))
        }
        Event::Surged { deployment } => {
            (Step::Surged, format!("gave {deployment} an extra replica"), deployment, (1, 0))
        }
        Event::Left { pod, verb, count } => {
            (Step::Evicted, format!("{verb} {pod}"), pod, (count, total.max(count)))
        }
        Event::Soaking { pod, soak } => {
            let message = format!("watching the canary {pod} for {}", format_duration(soak));
            (Step::Soaking, message, pod, (0, 0))
        }
        Event::Ready { pod } => (Step::Ready, format!("{pod} is Ready"), pod, (pods.moved, total)),
        Event::Drained { node, done, total } => {
            (Step::Drained, format!("drained {node}"), node, (done, total))
        }
        Event::Warning(finding) => {
            (Step::Warning, describe(&finding), finding.object.unwrap_or_default(), (0, 0))
        }
    };
    Progress { step, object, message, done, total, pods: Some(pods) }
}

/// A finding on one line.
fn describe(finding: &Finding) -> String {
    let object = finding.object.iter().filter(|object| !finding.message.contains(*object));
    let subject: Vec<_> = object.chain([&finding.message]).map(String::as_str).collect();
    match &finding.help {
        Some(help) => format!("{}; {help:#}", subject.join(": ")),
        None => subject.join(": "),
    }
}
