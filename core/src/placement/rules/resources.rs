//! Requests and the pod count, against what a node has left.

use crate::{
    apimachinery::resources::{CPU, MEMORY},
    placement::rule::*,
};

pub(crate) static INSUFFICIENT: Reason = Reason {
    name: "resources",
    wording: "Insufficient $1",
    remedy: "request less $1, or move to a pool whose nodes have more",
    blame: "the lack of room on other nodes",
    relief: "lower the pods' requests, or use smaller nodes",
    yields_to_preemption: true,
    is_shared: |_, _, _| false,
};
pub(crate) static TOO_MANY_PODS: Reason = Reason {
    name: "pod-count",
    wording: "Too many pods",
    remedy: "move to a pool that allows more pods a node",
    ..INSUFFICIENT
};

#[derive(Default)]
pub(crate) struct Requests;

impl<'a> Rule<'a> for Requests {
    const SCOPE: Scope = Scope::Room;

    fn singles_out(&self, pod: &PodProfile<'a>) -> bool {
        pod.requests.other_names().next().is_some()
    }

    fn check<'s>(&'s self, pod: &'s PodProfile<'a>, site: &Site<'s, '_>) -> Verdict<'s> {
        check(&pod.requests, site.free)
    }

    fn holds(&self, pods: &[&PodProfile<'a>], site: &Site<'_, '_>) -> bool {
        all_fit(&pods.iter().map(|pod| &pod.requests).sum(), site.free)
    }
}

/// A resource that the pod does not ask for is not checked, even on an overcommitted node.
pub(crate) fn check<'a>(demand: &'a Amounts, free: &Amounts) -> Verdict<'a> {
    if free.pods < 1 {
        return Err(TOO_MANY_PODS.error());
    }
    let other = demand.other.iter().map(|(name, asked)| (name.as_str(), *asked, free.other(name)));
    [(CPU, demand.cpu, free.cpu), (MEMORY, demand.memory, free.memory)]
        .into_iter()
        .chain(other)
        .find(|&(_, asked, left)| asked > left.max(0))
        .map_or(Ok(()), |(name, ..)| Err(INSUFFICIENT.about(name)))
}

/// Whether the requests of several pods, added up, fit.
pub(crate) fn all_fit(demand: &Amounts, free: &Amounts) -> bool {
    demand.pods <= free.pods && check(demand, free).is_ok()
}
