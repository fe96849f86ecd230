//! A watch that hands over each list whole, so that nothing is decided on half of one.

use futures::{StreamExt, future::ready, stream::BoxStream};
use poolwright_core::{
    snapshot::{Budget, Kind, Node, Pod},
    steps::Drain,
};

use crate::api::{Api, Change, Failure, Path, Query};

/// What a watch has to tell a drain.
pub(super) enum News {
    /// The first list of a kind, or a later one, has begun.
    Listing(Kind),
    Listed(Kind, Update),
    Changed(Update),
    Failed(Failure),
}

pub(super) type Update = Box<dyn FnOnce(&mut Drain) + Send>;

pub(super) const KINDS: [Kind; 3] = [Kind::Node, Kind::Pod, Kind::PodDisruptionBudget];

/// Lists and then follows the nodes, the pods and the budgets.
pub(super) fn follow(api: &Api) -> BoxStream<'static, News> {
    futures::stream::select_all([
        mirror::<Node>(api, KINDS[0], Drain::list_nodes, Drain::see_node, Drain::lose_node),
        mirror::<Pod>(api, KINDS[1], Drain::list_pods, Drain::see_pod, Drain::lose_pod),
        mirror::<Budget>(api, KINDS[2], Drain::list_budgets, Drain::see_budget, Drain::lose_budget),
    ])
    .boxed()
}

fn mirror<T: crate::api::Watchable>(
    api: &Api,
    kind: Kind,
    list: fn(&mut Drain, Vec<T>),
    see: fn(&mut Drain, T),
    lose: fn(&mut Drain, &T),
) -> BoxStream<'static, News> {
    let mut listed = Vec::new();
    let translate = move |change| {
        ready(match change {
            Ok(Change::Init) => {
                listed.clear();
                Some(News::Listing(kind))
            }
            Ok(Change::InitApply(object)) => {
                listed.push(object);
                None
            }
            Ok(Change::InitDone) => {
                let all = std::mem::take(&mut listed);
                Some(News::Listed(kind, Box::new(move |drain| list(drain, all))))
            }
            Ok(Change::Apply(object)) => {
                Some(News::Changed(Box::new(move |drain| see(drain, object))))
            }
            Ok(Change::Delete(object)) => {
                Some(News::Changed(Box::new(move |drain| lose(drain, &object))))
            }
            Err(failure) => Some(News::Failed(failure)),
        })
    };
    api.watch::<T>(&Path::of(kind), &Query::default()).filter_map(translate).boxed()
}
