//! The watches that a run follows. Each hands over its lists whole.

use futures::{StreamExt, future::ready, stream::BoxStream};
use poolwright_core::{
    snapshot::{Budget, Kind, Node, Pod},
    steps::{Run, WatchEvent, Watched},
};

use crate::api::{Api, Change, Failure, Path, Query, Watchable};

pub(super) const WATCHED_KINDS: [Kind; 3] = [Kind::Node, Kind::Pod, Kind::PodDisruptionBudget];

/// Tells a run of one event.
pub(super) type Update = Box<dyn FnOnce(&mut Run) + Send>;

pub(super) enum WatchUpdate {
    /// The first list of a kind, or a later one, has begun.
    Listing(Kind),
    Listed(Kind, Update),
    Changed(Update),
    Failed(Failure),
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

fn watch<T: Watchable + Watched>(api: &Api, kind: Kind) -> BoxStream<'static, WatchUpdate> {
    let update = |event: WatchEvent<T>| -> Update { Box::new(|run| run.apply(event)) };
    let mut listed = Vec::new();
    let translate = move |change| {
        ready(match change {
            Ok(Change::Init) => {
                listed.clear();
                Some(WatchUpdate::Listing(kind))
            }
            Ok(Change::InitApply(object)) => {
                listed.push(object);
                None
            }
            Ok(Change::InitDone) => Some(WatchUpdate::Listed(
                kind,
                update(WatchEvent::List(std::mem::take(&mut listed))),
            )),
            Ok(Change::Apply(object)) => {
                Some(WatchUpdate::Changed(update(WatchEvent::Apply(object))))
            }
            Ok(Change::Delete(object)) => {
                Some(WatchUpdate::Changed(update(WatchEvent::Delete(object))))
            }
            Err(failure) => Some(WatchUpdate::Failed(failure)),
        })
    };
    api.watch::<T>(&Path::of(kind), &Query::default()).filter_map(translate).boxed()
}
