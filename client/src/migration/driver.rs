//! The loop between a cluster and the core's `Run`.

use std::{collections::BTreeSet, time::Duration};

use futures::{
    FutureExt, StreamExt,
    future::{BoxFuture, try_join_all},
    stream::FuturesUnordered,
};
use poolwright_core::{
    Error, ErrorKind, Result,
    snapshot::Kind,
    steps::{Action, Operation, Response, Run},
};
use tokio::time::{Instant, sleep, timeout};

use super::{
    deadline::Deadline,
    progress::Reporter,
    watches::{WATCHED_KINDS, WatchUpdate, watch_all},
};
use crate::{
    Cluster, Control,
    api::{Path, Query},
    operation_log::LiveEntry,
};

/// Events drive the run. This only wakes it for pauses that have run out.
const TICK: Duration = Duration::from_millis(100);
const EVENTS_PER_DECISION: usize = 4096;
/// How long to wait for the replies to what has been sent, when a run is cancelled or has failed.
const LAST_REPLIES_ON_CANCEL: Duration = Duration::from_millis(400);
const LAST_REPLIES: Duration = Duration::from_secs(5);
/// An admission webhook may take this long over a pod.
const LAST_PLACEHOLDERS: Duration = Duration::from_secs(30);
/// Enough to delete thousands of placeholders. It bounds the wait for a server that is gone.
const CLEAN_UP: Duration = Duration::from_secs(60);

enum Reply {
    To(Box<Action>, Response),
    /// Whether the server still answers.
    Probe(Result<()>),
}

pub(super) struct Driver<'a> {
    cluster: &'a Cluster,
    run: &'a mut Run,
    operation: &'a Operation,
    control: &'a Control,
    reporter: Reporter<'a>,
    sent: FuturesUnordered<BoxFuture<'a, Reply>>,
    is_probing: bool,
    began: Instant,
}

impl<'a> Driver<'a> {
    pub fn new(
        cluster: &'a Cluster,
        run: &'a mut Run,
        operation: &'a Operation,
        control: &'a Control,
        live_entry: &'a LiveEntry,
    ) -> Self {
        Self {
            cluster,
            run,
            operation,
            control,
            reporter: Reporter::new(control, live_entry),
            sent: FuturesUnordered::new(),
            is_probing: false,
            began: Instant::now(),
        }
    }

    /// Drives the run to its end, its failure, its deadline or its cancellation, and then removes
    /// its placeholders and surges.
    pub async fn drive(mut self, deadline: &Deadline) -> Result<()> {
        let control = self.control;
        let outcome = match control
            .run(async { deadline.within(self.run_until_done()).await.transpose() })
            .await
        {
            Ok(Some(())) => Ok(()),
            Ok(None) => Err(self.run.timed_out(self.began.elapsed())),
            Err(error) => Err(error),
        };
        // An eviction that is cut short would hold its budget for two minutes.
        let is_cancelled =
            outcome.as_ref().is_err_and(|error| error.kind() == ErrorKind::Cancelled);
        let patience = match is_cancelled {
            // A placeholder that is created after the cleaning up would be left.
            _ if self.run.is_writing_placeholders() => LAST_PLACEHOLDERS,
            true => LAST_REPLIES_ON_CANCEL,
            false => LAST_REPLIES,
        };
        let _ = timeout(patience, self.take_last_replies()).await;
        self.sent.clear();
        self.reporter.report_events(self.run, self.began.elapsed());
        self.reporter.update_log(self.run);
        // Should this fail, the records are there for the next run, or for `undo`.
        let cleaned_up = Deadline::new(Some(CLEAN_UP)).bound(self.clean_up()).await;
        if let Err(error) = cleaned_up.as_ref().map_err(Error::message) {
            tracing::warn!(
                "placeholders or extra replicas may be left, which `undo` removes: {error}"
            );
        }
        outcome.and(cleaned_up)
    }

    /// Goes on until fresh lists, and not just a watch that may lag, show nothing left to do.
    async fn run_until_done(&mut self) -> Result<()> {
        while !self.follow_fresh_watches().await? {}
        Ok(())
    }

    /// Says whether the first lists already showed nothing to do.
    async fn follow_fresh_watches(&mut self) -> Result<bool> {
        let mut updates = watch_all(&self.cluster.api).ready_chunks(EVENTS_PER_DECISION);
        let mut listing = BTreeSet::from(WATCHED_KINDS);
        let mut is_first_look = true;
        loop {
            if listing.is_empty() {
                self.send_next_actions()?;
                let is_done = self.run.is_done() && self.sent.is_empty();
                self.reporter.report(self.run, self.began.elapsed(), is_done);
                if is_done {
                    return Ok(is_first_look);
                }
                is_first_look = false;
            }
            tokio::select! {
                Some(batch) = updates.next() => for update in batch {
                    self.apply(update, &mut listing)?;
                },
                Some(reply) = self.sent.next() => {
                    self.record(reply)?;
                    // One decision serves all the replies that have come.
                    while let Some(reply) = self.sent.next().now_or_never().flatten() {
                        self.record(reply)?;
                    }
                }
                () = sleep(TICK) => {}
            }
        }
    }

    fn send_next_actions(&mut self) -> Result<()> {
        let Self { cluster, operation, control, .. } = *self;
        let room = cluster.concurrency.saturating_sub(self.sent.len());
        for action in self.run.next_actions(self.began.elapsed(), room)? {
            let send = async move {
                let response = cluster.execute(&action, operation, control).await;
                Reply::To(Box::new(action), response)
            };
            self.sent.push(send.boxed());
        }
        Ok(())
    }

    fn apply(&mut self, update: WatchUpdate, listing: &mut BTreeSet<Kind>) -> Result<()> {
        match update {
            WatchUpdate::Listed(kind, update) => {
                listing.remove(&kind);
                update(self.run);
            }
            WatchUpdate::Changed(update) => update(self.run),
            WatchUpdate::Failed(_, failure) if failure.is(403) => return Err(failure.into()),
            WatchUpdate::Failed(kind, failure) => {
                // Nothing is decided on what a broken watch last showed.
                listing.insert(kind);
                tracing::debug!(action = failure.action, "watching again");
                if !std::mem::replace(&mut self.is_probing, true) {
                    self.sent.push(probe(self.cluster).map(Reply::Probe).boxed());
                }
            }
        }
        Ok(())
    }

    fn record(&mut self, reply: Reply) -> Result<()> {
        match reply {
            Reply::To(action, response) => self.run.record(&action, response, self.began.elapsed()),
            Reply::Probe(outcome) => {
                self.is_probing = false;
                outcome?;
            }
        }
        Ok(())
    }

    async fn take_last_replies(&mut self) {
        while let Some(reply) = self.sent.next().await {
            // The run has ended already, so a failed probe adds nothing.
            let _ = self.record(reply);
        }
    }

    async fn clean_up(&mut self) -> Result<()> {
        let cluster = self.cluster;
        let run = &*self.run;
        let id = self.operation.id();
        let is_resumed = self.operation.is_resumed();
        let surges = async {
            let is_old_node = |name: &str| run.is_source_node(name);
            let cancellations: Vec<_> =
                run.open_surges().map(|key| cluster.cancel_surge(key, &is_old_node)).collect();
            let has_surged = !cancellations.is_empty();
            try_join_all(cancellations).await?;
            if has_surged || is_resumed {
                cluster.release_autoscalers(id, None).await?;
            }
            Ok(())
        };
        let placeholders = async {
            if run.may_have_placeholders() {
                return cluster.delete_placeholders(id).await;
            }
            // An earlier run may have been killed before its first placeholder.
            cluster.delete_priority_classes(&|class_id| class_id == id).await
        };
        let (surges, placeholders) = tokio::join!(surges, placeholders);
        surges.and(placeholders)
    }
}

/// A watch retries for ever. This fails if the server stays away, and the run with it.
async fn probe(cluster: &Cluster) -> Result<()> {
    let query = Query {
        fields: Some("metadata.name=none".into()),
        metadata_only: true,
        ..Query::default()
    };
    Ok(cluster.api.pages(&Path::of(Kind::Node), &query, |_| Ok(())).await?)
}
