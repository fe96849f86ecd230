//! What rules keep count of as pods are bound and unbound, so that checking a node is a look-up.

use std::{cell::OnceCell, hash::Hash};

use compact_str::CompactString as Str;
use rustc_hash::FxHashMap;

use super::pod_query::PodQuery;
use crate::{
    Snapshot,
    placement::{presence::NodeId, profile::PodProfile, selector_index::SelectorIndex},
};

/// What the pods on each node take up, such as its ports.
pub(super) struct Taken<T>(FxHashMap<NodeId, Vec<T>>);

impl<T> Default for Taken<T> {
    fn default() -> Self {
        Self(FxHashMap::default())
    }
}

impl<T: Copy + PartialEq> Taken<T> {
    pub fn on(&self, node: Option<NodeId>) -> &[T] {
        node.and_then(|id| self.0.get(&id)).map_or(&[], Vec::as_slice)
    }

    pub fn count(&mut self, node: NodeId, items: &[T], change: i32) {
        for item in items {
            let list = self.0.entry(node).or_default();
            if change > 0 {
                list.push(*item);
            } else if let Some(position) = list.iter().position(|listed| listed == item) {
                list.swap_remove(position);
            }
        }
    }
}

/// A count for each topology domain that has any.
#[derive(Default)]
pub(super) struct DomainCounts {
    counts: FxHashMap<Str, u32>,
    least: OnceCell<u32>,
}

impl DomainCounts {
    pub fn get(&self, domain: &str) -> u32 {
        self.counts.get(domain).copied().unwrap_or_default()
    }

    pub fn len(&self) -> usize {
        self.counts.len()
    }

    pub fn least(&self) -> u32 {
        *self.least.get_or_init(|| self.counts.values().copied().min().unwrap_or_default())
    }

    pub fn add(&mut self, domain: Option<&str>, change: i32) {
        let Some(domain) = domain else { return };
        self.least.take();
        match self.get(domain).saturating_add_signed(change) {
            0 => self.counts.remove(domain),
            count => self.counts.insert(domain.into(), count),
        };
    }
}

/// Numbers the distinct groups of pods that terms or constraints are about. A group is the pods
/// that match all its queries, counted in the way that `K` stands for.
#[derive(Default)]
pub(super) struct GroupIds<'a, K>(FxHashMap<(Vec<PodQuery<'a>>, K), usize>);

impl<'a, K: Eq + Hash> GroupIds<'a, K> {
    /// A new group gets the next number, counting from 0.
    pub fn id(&mut self, queries: Vec<PodQuery<'a>>, counting: K) -> usize {
        let next = self.0.len();
        *self.0.entry((queries, counting)).or_insert(next)
    }

    /// Each group's way of counting, and the groups that each pod is in.
    pub fn finish(self, snapshot: &Snapshot, pods: &[PodProfile<'_>]) -> (Vec<K>, Vec<Vec<usize>>) {
        let mut groups = Vec::from_iter(self.0);
        groups.sort_unstable_by_key(|(_, id)| *id);
        let (queries, ways): (Vec<_>, Vec<_>) = groups.into_iter().map(|(key, _)| key).unzip();
        let mut index = SelectorIndex::default();
        for (id, queries) in queries.iter().enumerate() {
            let Some(query @ PodQuery { selector: Some(selector), .. }) = queries.first() else {
                continue;
            };
            let only_namespace = match (&query.namespaces[..], query.namespace_selector) {
                ([namespace], None) => Some(*namespace),
                _ => None,
            };
            index.insert(id, only_namespace, selector);
        }
        let groups_of = |PodProfile { pod, .. }: &PodProfile<'_>| {
            let mut ids = index.candidates(&pod.metadata);
            ids.retain(|&id| queries[id].iter().all(|query| query.matches(snapshot, pod)));
            ids
        };
        (ways, pods.iter().map(groups_of).collect())
    }
}
