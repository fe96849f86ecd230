//! The labels that pin a pod to a few nodes, and an index of the nodes that have them.

use rustc_hash::FxHashMap;

use super::{
    fit_error::FitError,
    presence::NodeId,
    rules::{
        node_affinity::{NAME_FIELD, NodeRequirements},
        volumes::PodVolumes,
    },
};
use crate::snapshot::{Node, Pod};

/// Among more nodes than this, the buckets' own search is quicker.
const MOST_PINNED_NODES: usize = 16;

/// Labels of which a node must have one, and what the other nodes say.
#[derive(Debug)]
pub(crate) struct Pin<'a> {
    labels: Vec<(&'a str, &'a str)>,
    pub(super) refusal: FitError<'static>,
}

impl<'a> Pin<'a> {
    pub(super) fn all(pod: &'a Pod, volumes: &PodVolumes<'a>) -> Vec<Self> {
        if pod.is_daemon() {
            return Vec::new();
        }
        let own = NodeRequirements::of(&pod.spec)
            .needed_labels()
            .map(|labels| Self { labels, refusal: FitError::NodeAffinity });
        let affinities = volumes
            .bound
            .iter()
            .filter_map(|volume| volume.spec.node_affinity.required.as_ref()?.needed_labels());
        // The scheduler does not look at a volume's `matchFields`.
        let affinities =
            affinities.filter(|labels| labels.iter().all(|(key, _)| *key != NAME_FIELD));
        own.chain(affinities.map(|labels| Self { labels, refusal: FitError::VolumeAffinity }))
            .collect()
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
