//! Finds the selectors that may match a pod without trying them all.

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::{Selector, apimachinery::selector::Operator, snapshot::Metadata};

/// A label's key, and its value or none for any.
type Label<'a> = (&'a str, Option<&'a str>);

/// Files each selector under some labels, one of which every pod that it matches must have.
#[derive(Debug, Default)]
pub(crate) struct SelectorIndex {
    /// By the hash of a namespace and a label. A collision only adds a candidate.
    slots: FxHashMap<u64, Vec<usize>>,
    spans_namespaces: bool,
    has_bare_keys: bool,
}

/// No namespace, or no label, stands for any.
fn slot(namespace: Option<&str>, label: Option<Label<'_>>) -> u64 {
    FxBuildHasher.hash_one((namespace, label))
}

impl SelectorIndex {
    pub fn insert(&mut self, id: usize, namespace: Option<&str>, selector: &Selector) {
        let exact = selector.match_labels.iter().map(|(key, value)| vec![(key, Some(value))]);
        let tested = selector.match_expressions.iter().filter_map(|test| match test.operator {
            Operator::In => Some(
                test.values.iter().map(|value| (test.key.as_str(), Some(value.as_str()))).collect(),
            ),
            Operator::Exists => Some(vec![(test.key.as_str(), None)]),
            _ => None,
        });
        // The least used labels, so that one shared by many selectors does not gather them all.
        let crowding = |labels: &Vec<Label<'_>>| {
            let filed =
                labels.iter().filter_map(|&label| self.slots.get(&slot(namespace, Some(label))));
            (labels.iter().any(|(_, value)| value.is_none()), filed.map(Vec::len).sum::<usize>())
        };
        let labels: Vec<_> = match exact.chain(tested).min_by_key(crowding) {
            Some(labels) => labels.into_iter().map(Some).collect(),
            None => vec![None],
        };
        for label in labels {
            self.slots.entry(slot(namespace, label)).or_default().push(id);
            self.has_bare_keys |= matches!(label, Some((_, None)));
        }
        self.spans_namespaces |= namespace.is_none();
    }

    /// Every selector that matches the pod, and some that do not, in the order of their ids.
    pub fn candidates(&self, pod: &Metadata) -> Vec<usize> {
        let mut ids = Vec::new();
        if self.slots.is_empty() {
            return ids;
        }
        let any_namespace = self.spans_namespaces.then_some(None);
        for namespace in [Some(pod.namespace())].into_iter().chain(any_namespace) {
            let exact = pod.labels.iter().map(|(key, value)| (key, Some(value)));
            let bare = pod.labels.iter().filter(|_| self.has_bare_keys).map(|(key, _)| (key, None));
            for label in exact.chain(bare).map(Some).chain([None]) {
                ids.extend(self.slots.get(&slot(namespace, label)).into_iter().flatten());
            }
        }
        ids.sort_unstable();
        ids.dedup();
        ids
    }
}
