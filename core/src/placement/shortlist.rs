//! The few nodes that could take a pod which is pinned to some, or which most pods repel.
//!
//! Buckets cannot rule nodes out by their hostname, so a search for such a pod would try them all.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use super::{
    fit_error::FitError,
    presence::NodeId,
    profile::PodProfile,
    rules::{
        node_affinity::{HOSTNAME, MISMATCH, NAME_FIELD, NodeRequirements},
        pod_affinity::TOO_NEAR,
        volumes::CONFLICT,
    },
};
use crate::snapshot::Node;

/// Among more nodes than this, the buckets' own search is quicker.
const MOST_PINNED_NODES: usize = 16;

/// Labels of which a node must have one, and what the other nodes say.
pub(super) struct Pin<'a> {
    labels: Vec<(&'a str, &'a str)>,
    refusal: FitError<'static>,
}

impl<'a> Pin<'a> {
    pub(super) fn all(PodProfile { pod, volumes, .. }: &PodProfile<'a>) -> Vec<Self> {
        if pod.is_daemon() {
            return Vec::new();
        }
        let own = NodeRequirements::of(&pod.spec)
            .needed_labels()
            .map(|labels| Self { labels, refusal: MISMATCH.error() });
        let affinities = volumes
            .bound
            .iter()
            .filter_map(|volume| volume.spec.node_affinity.required.as_ref()?.needed_labels());
        // The scheduler does not look at a volume's `matchFields`.
        let affinities =
            affinities.filter(|labels| labels.iter().all(|(key, _)| *key != NAME_FIELD));
        own.chain(affinities.map(|labels| Self { labels, refusal: CONFLICT.error() })).collect()
    }
}

/// The destinations that have each label that some pod is pinned by.
#[derive(Debug)]
pub(super) struct LabelIndex<'a>(FxHashMap<&'a str, FxHashMap<&'a str, Vec<NodeId>>>);

impl<'a> LabelIndex<'a> {
    pub fn new<'p>(pins: impl Iterator<Item = &'p Pin<'a>>) -> Self
    where
        'a: 'p,
    {
        let mut index = FxHashMap::<_, FxHashMap<_, _>>::default();
        for &(key, value) in pins.flat_map(|pin| &pin.labels) {
            index.entry(key).or_default().entry(value).or_default();
        }
        Self(index)
    }

    pub fn add(&mut self, id: NodeId, node: &Node) {
        for (key, value) in node.labels().iter().chain([(NAME_FIELD, node.name())]) {
            if let Some(nodes) = self.0.get_mut(key).and_then(|values| values.get_mut(value)) {
                nodes.push(id);
            }
        }
    }

    pub fn nodes(&self, pin: &Pin<'_>) -> Option<Vec<NodeId>> {
        let lists = pin.labels.iter().filter_map(|(key, value)| self.0.get(key)?.get(value));
        let mut nodes: Vec<_> = lists.flatten().copied().take(MOST_PINNED_NODES + 1).collect();
        (nodes.len() <= MOST_PINNED_NODES).then(|| {
            nodes.sort_unstable();
            nodes.dedup();
            nodes
        })
    }
}

/// Every node that could take a pod, and some that could not.
pub(super) struct Shortlist<'s> {
    first: Vec<NodeId>,
    then: Option<&'s BTreeSet<NodeId>>,
    /// What all the other nodes would say, if nothing else.
    pub refusal: FitError<'static>,
}

impl<'s> Shortlist<'s> {
    pub fn of(
        pins: &[Pin<'_>],
        index: &LabelIndex<'_>,
        open_nodes: Option<[&'s BTreeSet<NodeId>; 2]>,
    ) -> Option<Self> {
        let pinned = |pin: &Pin<'_>| {
            Some(Self { first: index.nodes(pin)?, then: None, refusal: pin.refusal })
        };
        pins.iter().find_map(pinned).or_else(|| {
            let [own, vacant] = open_nodes?;
            let first = own.iter().copied().collect();
            Some(Self { first, then: Some(vacant), refusal: TOO_NEAR.about(HOSTNAME) })
        })
    }

    pub fn nodes(&self) -> impl Iterator<Item = NodeId> {
        self.first.iter().chain(self.then.into_iter().flatten()).copied()
    }
}
