//! The loop between a cluster and the core's drain.

use std::{collections::BTreeSet, time::Duration};

use futures::{
    FutureExt, StreamExt,
    future::{BoxFuture, join_all},
    stream::FuturesUnordered,
};
use poolwright_core::{
    Error, ErrorKind, Finding, Result, codes,
    migration::Migration,
    snapshot::{Kind, Object},
    steps::{Drain, Operation, Order, Reply, Verdict},
    text::counted,
};
use tokio::time::{Instant, sleep, timeout};

use super::mirror::{
    News, {self},
};
use crate::{
    Cluster, Control, Step,
    api::{Path, Query},
};

/// Events drive the drain. This only wakes it for pauses that have run out.
const TICK: Duration = Duration::from_millis(100);
const QUIET_BEFORE_EXPLAINING: Duration = Duration::from_secs(5);
const EXPLAIN_EVERY: Duration = Duration::from_secs(30);
const EVENTS_PER_DECISION: usize = 4096;
/// For each of the two steps of winding up. A cancelled migration must stop within a second.
const WIND_UP_ON_CANCEL: Duration = Duration::from_millis(400);
const WIND_UP: Duration = Duration::from_secs(5);

pub(super) struct Draining<'a> {
    cluster: &'a Cluster,
    drain: Drain,
    operation: &'a Operation,
    control: &'a Control,
    running: FuturesUnordered<BoxFuture<'a, Answer>>,
    began: Instant,
    report_at: Duration,
    explain_at: Duration,
    /// How many pods there are to move in all.
    total: usize,
}

/// An order's reply or, with no order, whether the server still answers.
type Answer = (Option<Order>, Result<Reply>);

impl<'a> Draining<'a> {
    pub fn new(
        cluster: &'a Cluster,
        drain: Drain,
        operation: &'a Operation,
        control: &'a Control,
    ) -> Self {
        Self {
            cluster,
            drain,
            operation,
            control,
            running: FuturesUnordered::new(),
            began: Instant::now(),
            report_at: Duration::ZERO,
            total: 0,
            explain_at: QUIET_BEFORE_EXPLAINING,
        }
    }

    /// Goes on until fresh lists, and not just a watch that may lag, show nothing left to do.
    pub async fn run(&mut self) -> Result<()> {
        while !self.follow().await? {}
        Ok(())
    }

    /// Drains from fresh lists, and says whether those already showed nothing to do.
    async fn follow(&mut self) -> Result<bool> {
        let mut news = mirror::follow(&self.cluster.api).ready_chunks(EVENTS_PER_DECISION);
        let mut listing = BTreeSet::from(mirror::KINDS);
        let (mut was_idle, mut is_probing) = (true, false);
        loop {
            if listing.is_empty() {
                self.drain.check_cordons()?;
                let now = self.began.elapsed();
                let is_over = self.running.is_empty() && self.drain.verdict(now) == Verdict::Over;
                if is_over || now >= self.report_at {
                    self.report_state(now);
                }
                if is_over {
                    return Ok(was_idle);
                }
                was_idle = false;
                let (cluster, operation) = (self.cluster, self.operation);
                for order in
                    self.drain.orders(now, cluster.concurrency.saturating_sub(self.running.len()))
                {
                    self.running.push(
                        async move {
                            let reply = cluster.obey(&order, operation).await;
                            (Some(order), reply)
                        }
                        .boxed(),
                    );
                }
            }
            tokio::select! {
                Some(batch) = news.next() => for item in batch {
                    match item {
                        News::Listing(kind) => drop(listing.insert(kind)),
                        News::Listed(kind, update) => {
                            listing.remove(&kind);
                            self.explain_at = self.began.elapsed() + QUIET_BEFORE_EXPLAINING;
                            update(&mut self.drain);
                        }
                        News::Changed(update) => update(&mut self.drain),
                        News::Failed(failure) if failure.is(403) => return Err(failure.into()),
                        News::Failed(failure) => {
                            tracing::debug!(action = failure.action, "watching again");
                            if !std::mem::replace(&mut is_probing, true) {
                                self.running.push(probe(self.cluster).boxed());
                            }
                        }
                    }
                },
                Some(answers) = next_answers(&mut self.running) => {
                    for (order, reply) in answers {
                        match (order, reply?) {
                            (Some(order), reply) => self.hear(&order, reply),
                            (None, _) => is_probing = false,
                        }
                    }
                }
                () = sleep(TICK) => {}
            }
        }
    }

    fn hear(&mut self, order: &Order, reply: Reply) {
        let (now, is_done) = (self.began.elapsed(), reply == Reply::Done);
        if let Some(pod) = self.drain.hear(order, reply, now).map(|pod| format!("Pod {pod}")) {
            let done = self.drain.evicted().len();
            let verb = if matches!(order, Order::Evict(_)) { "evicted" } else { "replaced" };
            self.control.report(
                Step::Evicted,
                pod.clone(),
                format!("{verb} {pod}"),
                (done, self.total.max(done)),
            );
            self.explain_at = now + QUIET_BEFORE_EXPLAINING;
        }
        match order {
            Order::Cordon(node) => {
                let node = format!("Node {}", node.metadata().name());
                self.control.report(
                    Step::Cordoned,
                    node.clone(),
                    format!("cordoned {node}, which has joined"),
                    (1, 0),
                );
            }
            Order::Raise(key) if is_done => {
                self.control.report(
                    Step::Surged,
                    key.to_string(),
                    format!("gave {key} an extra replica"),
                    (1, 0),
                );
            }
            _ => {}
        }
    }

    /// This looks at every pod, so it is not done at every event.
    fn report_state(&mut self, now: Duration) {
        (self.report_at, self.total) = (now + TICK, self.drain.evicted().len() + self.drain.left());
        for (name, count) in self.drain.take_drained() {
            self.control.report(
                Step::Drained,
                format!("Node {name}"),
                format!("drained Node {name}"),
                count,
            );
        }
        if now < self.explain_at {
            return;
        }
        self.explain_at = now + EXPLAIN_EVERY;
        let obstacles = self.drain.obstacles(now);
        if let Some((pod, finding)) = obstacles.iter().find(|(_, finding)| finding.is_error()) {
            let message =
                format!("{} left; Pod {pod}: {}", counted(obstacles.len(), "pod"), finding.message);
            let message = finding.help.iter().fold(message, |text, help| format!("{text}; {help}"));
            self.control.report(Step::Waiting, format!("Pod {pod}"), message, (0, obstacles.len()));
        }
    }

    /// Fills in the result or, if the drain fell short, says what is stuck and why.
    pub async fn finish(mut self, outcome: Result<()>, answer: &mut Migration) -> Result<()> {
        let (pods, findings): (Vec<_>, Vec<Finding>) =
            self.drain.obstacles(self.began.elapsed()).into_iter().unzip();
        if let Err(error) = outcome {
            let is_cancelled = error.kind() == ErrorKind::Cancelled;
            let limit = if is_cancelled { WIND_UP_ON_CANCEL } else { WIND_UP };
            // An eviction that is cut short would hold its budget for two minutes.
            let answered = async {
                while let Some((order, reply)) = self.running.next().await {
                    if let Some((order, reply)) = order.zip(reply.ok()) {
                        self.hear(&order, reply);
                    }
                }
            };
            let _ = timeout(limit, answered).await;
            // Should this fail, the records are there for the next run, or for `undo`.
            let _ = timeout(limit, self.lower_surges()).await;
            return Err(if is_cancelled { error } else { error.with_findings(findings) });
        }
        // A surge that was given up on still has its extra replica.
        for outcome in self.lower_surges().await {
            outcome.map_err(|error| error.with_findings(findings.clone()))?;
        }
        if !self.drain.may_leave(&findings) {
            let message = format!("{} could not be moved", counted(pods.len(), "pod"));
            return Err(Error::new(ErrorKind::Incomplete, codes::PODS_REMAIN, message)
                .with_help("the rest have moved; mend these, and run the same command again")
                .with_findings(findings));
        }
        answer.evicted = self.drain.evicted().to_vec();
        answer.evicted.sort();
        answer.stayed = pods;
        answer.findings.extend(self.drain.parting_notes(findings));
        Ok(())
    }

    fn lower_surges(&self) -> impl Future<Output = Vec<Result<Reply>>> {
        join_all(self.drain.open_surges().map(|place| self.cluster.lower(place, 0)))
    }
}

/// All the answers that have come, so that one decision serves them all.
async fn next_answers(
    running: &mut FuturesUnordered<BoxFuture<'_, Answer>>,
) -> Option<Vec<Answer>> {
    let mut answers = vec![running.next().await?];
    answers.extend(std::iter::from_fn(|| running.next().now_or_never()?));
    Some(answers)
}

/// A watch retries for ever. This fails if the server stays away, and the drain with it.
async fn probe(cluster: &Cluster) -> Answer {
    let query = Query {
        fields: Some("metadata.name=none".into()),
        metadata_only: true,
        ..Query::default()
    };
    let outcome = cluster.api.pages(&Path::of(Kind::Node), &query, |_| Ok(())).await;
    (None, outcome.map(|()| Reply::Done).map_err(Error::from))
}
