//! The loop between a cluster and the core's `Run`. It sleeps until an event, a reply or the run's
//! own time wakes it.

use std::time::Duration;

use futures::{FutureExt, StreamExt, future::BoxFuture, stream::FuturesUnordered};
use poolwright_core::{
    Error, ErrorKind, Result, codes,
    snapshot::Kind,
    steps::{Action, Response, Run},
};
use tokio::{
    sync::{
        mpsc::{UnboundedReceiver, unbounded_channel},
        watch,
    },
    time::{Instant, sleep},
};

use super::{actions::Executor, progress::Reporter};
use crate::{
    Cluster,
    api::{Path, Query},
    control::cancelled,
    watches::Update,
};

const EVENTS_PER_STEP: usize = 4096;

type Replies<'a> = FuturesUnordered<BoxFuture<'a, (Action, Response)>>;

/// Drives the run until it is over. Its times count from `began`, and `turn` says until when no
/// other run can have the turn.
pub(super) async fn drive(
    run: &mut Run,
    executor: &Executor<'_>,
    mut reporter: Reporter<'_>,
    mut turn: watch::Receiver<Option<Instant>>,
    began: Instant,
) {
    let Executor { cluster, control, .. } = *executor;
    let mut updates: UnboundedReceiver<Update> = unbounded_channel().1;
    // A command outlives an interruption, as it is waited for.
    let (mut requests, mut commands) = (Replies::new(), Replies::new());
    let mut probes = FuturesUnordered::new();
    let mut is_cancelled = false;
    let mut batch = Vec::new();
    loop {
        match *turn.borrow_and_update() {
            Some(sure_until) => run.set_turn(Instant::now() < sure_until),
            None => run.stop(turn_lost()),
        }
        let step = run.step(began.elapsed(), cluster.concurrency.saturating_sub(requests.len()));
        let mut wake_at = step.wake_at.unwrap_or(Duration::MAX);
        for action in step.actions {
            match action {
                Action::Watch => {
                    updates.close();
                    updates = cluster.watches.subscribe(&cluster.api);
                    run.record(&action, Response::Done, began.elapsed());
                    wake_at = Duration::ZERO;
                }
                Action::Interrupt => {
                    requests.clear();
                    executor.stop_command.cancel();
                }
                Action::RunCommand { .. } => commands.push(executor.execute(action).boxed()),
                _ => requests.push(executor.execute(action).boxed()),
            }
        }
        wake_at = wake_at.min(reporter.report(run, began.elapsed()));
        if run.is_over() {
            return;
        }
        tokio::select! {
            biased;
            () = control.cancelled(), if !is_cancelled => {
                is_cancelled = true;
                run.stop(cancelled());
            }
            Ok(()) = turn.changed() => {}
            Some(Err(error)) = probes.next() => run.stop(error),
            Some((action, response)) = commands.next() => run.record(&action, response, began.elapsed()),
            Some((action, response)) = requests.next() => run.record(&action, response, began.elapsed()),
            1.. = updates.recv_many(&mut batch, EVENTS_PER_STEP) => {}
            () = sleep(wake_at.saturating_sub(began.elapsed())) => {}
        }
        // One step serves all that has come.
        while let Some((action, response)) = requests.next().now_or_never().flatten() {
            run.record(&action, response, began.elapsed());
        }
        batch.extend(std::iter::from_fn(|| updates.try_recv().ok()).take(EVENTS_PER_STEP));
        for (observation, failure) in batch.drain(..) {
            run.observe(observation, began.elapsed());
            match failure {
                Some(failure) if failure.is(403) => run.stop(failure.into()),
                Some(failure) if probes.is_empty() => {
                    tracing::debug!(action = failure.action, "watching again");
                    probes.push(probe(cluster));
                }
                _ => {}
            }
        }
    }
}

fn turn_lost() -> Error {
    let message = "another run took the turn while this one could not renew its Lease";
    Error::new(ErrorKind::Incomplete, codes::TURN_LOST, message)
        .with_help("run the same command again to carry on")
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
