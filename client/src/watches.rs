//! The watches that runs follow. All the runs on one [`Cluster`](crate::Cluster) share them.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use futures::{StreamExt, future::join_all, stream::BoxStream};
use poolwright_core::{
    snapshot::Kind,
    steps::{Observation, WATCHED_KINDS, WatchEvent},
};
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};
use tokio_util::sync::CancellationToken;

use crate::api::{Api, Change, Failure, Path, Query, Watchable, backoff};

/// What the watches show and, for one that has broken, why.
pub(crate) type Update = (Observation, Option<Failure>);

#[derive(Clone, Default)]
pub(crate) struct SharedWatches(Arc<Mutex<Shared>>);

#[derive(Default)]
struct Shared {
    subscribers: Vec<UnboundedSender<Update>>,
    /// Ends the present watches.
    restart: CancellationToken,
}

impl SharedWatches {
    /// Starts the watches afresh, so a subscriber gets lists that are newer than its own reads. They
    /// end when the last receiver is dropped.
    pub(crate) fn subscribe(&self, api: &Api) -> UnboundedReceiver<Update> {
        let (sender, receiver) = unbounded_channel();
        let mut shared = self.lock();
        std::mem::take(&mut shared.restart).cancel();
        shared.subscribers.retain(|subscriber| {
            WATCHED_KINDS
                .iter()
                .all(|kind| subscriber.send((Observation::Broken(*kind), None)).is_ok())
        });
        shared.subscribers.push(sender);
        let (subscribers, restart) = (shared.subscribers.clone(), shared.restart.clone());
        let (this, mut updates) = (self.clone(), watch_all(api));
        tokio::spawn(async move {
            let forward = async {
                while let Some(update) = updates.next().await {
                    // Under the lock, nothing of these watches can follow the news of their restart.
                    let _shared = this.lock();
                    let current = subscribers.iter().filter(|_| !restart.is_cancelled());
                    for (subscriber, update) in
                        current.zip(std::iter::repeat_n(update, subscribers.len()))
                    {
                        let _ = subscriber.send(update);
                    }
                }
            };
            tokio::select! {
                () = forward => {}
                () = restart.cancelled() => {}
                _ = join_all(subscribers.iter().map(UnboundedSender::closed)) => {}
            }
        });
        receiver
    }

    fn lock(&self) -> MutexGuard<'_, Shared> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn watch_all(api: &Api) -> BoxStream<'static, Update> {
    futures::stream::select_all([
        watch(api, Kind::Node, Observation::Nodes),
        watch(api, Kind::Pod, Observation::Pods),
        watch(api, Kind::PodDisruptionBudget, Observation::Budgets),
    ])
    .boxed()
}

/// The state of one kind's watch.
struct Watch<T> {
    api: Api,
    kind: Kind,
    changes: Option<BoxStream<'static, Result<Change<T>, Failure>>>,
    /// How often it has failed lately.
    failures: u32,
}

fn watch<T: Watchable>(
    api: &Api,
    kind: Kind,
    observation: fn(WatchEvent<T>) -> Observation,
) -> BoxStream<'static, Update> {
    let watch = Watch::<T> { api: api.clone(), kind, changes: None, failures: 0 };
    let events =
        futures::stream::unfold(watch, async |mut watch| Some((watch.next().await?, watch)));
    let update = move |event| match event {
        Ok(event) => (observation(event), None),
        Err(failure) => (Observation::Broken(kind), Some(failure)),
    };
    events.map(update).boxed()
}

impl<T: Watchable> Watch<T> {
    /// A watch that merely resumes gives no sign that it has caught up, so a broken one is replaced.
    async fn next(&mut self) -> Option<Result<WatchEvent<T>, Failure>> {
        if self.changes.is_none() && self.failures > 0 {
            tokio::time::sleep(backoff(self.failures)).await;
        }
        let changes = self
            .changes
            .get_or_insert_with(|| self.api.watch(&Path::of(self.kind), &Query::default()));
        let mut listed = Vec::new();
        loop {
            match changes.next().await? {
                Ok(Change::Init) => listed.clear(),
                Ok(Change::InitApply(object)) => listed.push(object),
                Ok(Change::InitDone) => {
                    self.failures /= 2;
                    return Some(Ok(WatchEvent::List(listed)));
                }
                Ok(Change::Apply(object)) => return Some(Ok(WatchEvent::Apply(object))),
                Ok(Change::Delete(object)) => return Some(Ok(WatchEvent::Delete(object))),
                Err(failure) => {
                    self.changes = None;
                    self.failures += 1;
                    return Some(Err(failure));
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use std::{
        convert::Infallible,
        sync::atomic::{AtomicUsize, Ordering},
        time::Duration,
    };

    use super::*;

    /// A server whose lists are empty, and whose watches stay silent. It counts the lists.
    fn server(lists: Arc<AtomicUsize>) -> Api {
        let service = tower::service_fn(move |request: http::Request<kube::client::Body>| {
            let is_watch = request.uri().query().is_some_and(|query| query.contains("watch=true"));
            lists.fetch_add(usize::from(!is_watch), Ordering::Relaxed);
            async move {
                if is_watch {
                    std::future::pending::<()>().await;
                }
                let list = br#"{"metadata": {"resourceVersion": "1"}, "items": []}"#.to_vec();
                Ok::<_, Infallible>(http::Response::new(kube::client::Body::from(list)))
            }
        });
        Api::new(kube::Client::new(service, "default"), Duration::from_secs(30))
    }

    /// How many updates say that a watch is broken, before all three have listed.
    async fn breaks_before_lists(updates: &mut UnboundedReceiver<Update>) -> usize {
        let (mut breaks, mut lists) = (0, 0);
        while lists < WATCHED_KINDS.len() {
            match updates.recv().await.unwrap().0 {
                Observation::Broken(_) => breaks += 1,
                _ => lists += 1,
            }
        }
        breaks
    }

    #[tokio::test]
    async fn a_second_run_makes_one_set_of_watches_list_for_both() {
        let (lists, watches) = (Arc::default(), SharedWatches::default());
        let api = server(Arc::clone(&lists));
        let mut first = watches.subscribe(&api);
        assert_eq!(breaks_before_lists(&mut first).await, 0);
        let mut second = watches.subscribe(&api);
        assert_eq!(breaks_before_lists(&mut first).await, 3);
        assert_eq!(breaks_before_lists(&mut second).await, 0);
        assert_eq!(lists.load(Ordering::Relaxed), 6);
    }
}
