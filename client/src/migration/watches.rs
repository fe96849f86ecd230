//! The watches that a run follows. Each hands over its lists whole.

use futures::{StreamExt, stream::BoxStream};
use poolwright_core::{
    snapshot::{Budget, Kind, Node, Pod},
    steps::{Run, WatchEvent, Watched},
};

use crate::api::{Api, Change, Failure, Path, Query, Watchable, backoff};

pub(super) const WATCHED_KINDS: [Kind; 3] = [Kind::Node, Kind::Pod, Kind::PodDisruptionBudget];

/// Tells a run of one event.
pub(super) type Update = Box<dyn FnOnce(&mut Run) + Send>;

pub(super) enum WatchUpdate {
    Listed(Kind, Update),
    Changed(Update),
    /// The watch has broken, and starts again from a fresh list.
    Failed(Kind, Failure),
}

/// Lists and then follows the nodes, the pods and the budgets.
pub(super) fn watch_all(api: &Api) -> BoxStream<'static, WatchUpdate> {
    futures::stream::select_all([
        watch::<Node>(api, Kind::Node),
        watch::<Pod>(api, Kind::Pod),
        watch::<Budget>(api, Kind::PodDisruptionBudget),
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

fn watch<T: Watchable + Watched>(api: &Api, kind: Kind) -> BoxStream<'static, WatchUpdate> {
    let watch = Watch::<T> { api: api.clone(), kind, changes: None, failures: 0 };
    futures::stream::unfold(watch, async |mut watch| Some((watch.next().await?, watch))).boxed()
}

impl<T: Watchable + Watched> Watch<T> {
    /// A watch that merely resumes gives no sign that it has caught up, so a broken one is replaced.
    async fn next(&mut self) -> Option<WatchUpdate> {
        let update = |event: WatchEvent<T>| -> Update { Box::new(|run| run.apply(event)) };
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
                    return Some(WatchUpdate::Listed(self.kind, update(WatchEvent::List(listed))));
                }
                Ok(Change::Apply(object)) => {
                    return Some(WatchUpdate::Changed(update(WatchEvent::Apply(object))));
                }
                Ok(Change::Delete(object)) => {
                    return Some(WatchUpdate::Changed(update(WatchEvent::Delete(object))));
                }
                Err(failure) => {
                    self.changes = None;
                    self.failures += 1;
                    return Some(WatchUpdate::Failed(self.kind, failure));
                }
            }
        }
    }
}
