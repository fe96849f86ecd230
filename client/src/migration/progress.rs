//! Turns what a run has to tell into progress events.

use std::time::Duration;

use poolwright_core::{
    Finding, format_duration,
    migration::PodCounts,
    steps::{Event, Run},
    text::counted,
};

use crate::{Control, Progress, Step, operation_log::LiveEntry};

const QUIET_BEFORE_EXPLAINING: Duration = Duration::from_secs(5);
const EXPLAIN_EVERY: Duration = Duration::from_secs(30);

pub(super) struct Reporter<'a> {
    control: &'a Control,
    live_entry: &'a LiveEntry,
    explain_at: Duration,
}

impl<'a> Reporter<'a> {
    pub fn new(control: &'a Control, live_entry: &'a LiveEntry) -> Self {
        Self { control, live_entry, explain_at: QUIET_BEFORE_EXPLAINING }
    }

    /// Reports what has happened and, if nothing has for a while, what the run is waiting for.
    /// Gives the time to call it again.
    pub fn report(&mut self, run: &mut Run, now: Duration) -> Duration {
        self.live_entry.update(|entry| run.update_entry(entry));
        let pods = run.pod_counts();
        for event in run.take_events() {
            self.explain_at = now + QUIET_BEFORE_EXPLAINING;
            self.control.send(progress(event, pods, run.evicted_count() + pods.remaining));
        }
        if now < self.explain_at {
            return self.explain_at;
        }
        self.explain_at = now + QUIET_BEFORE_EXPLAINING;
        if let Some(finding) = run.main_obstacle() {
            self.explain_at = now + EXPLAIN_EVERY;
            let message = format!("{pods}; {}", describe(&finding));
            let (object, total) = (finding.object.unwrap_or_default(), pods.remaining);
            let step = Step::Waiting;
            self.control.send(Progress { step, object, message, done: 0, total, pods: Some(pods) });
        }
        self.explain_at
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
            (Step::Surged, format!("started a replacement for {deployment}"), deployment, (1, 0))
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
