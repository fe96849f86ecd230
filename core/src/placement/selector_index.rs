//! Finds the selectors that may match a pod without trying them all.

use rustc_hash::FxHashMap;

use crate::{Selector, apimachinery::selector::Operator, snapshot::Metadata};

/// A namespace, or none for any; and a label, or none for any.
type Slot<'a> = (Option<&'a str>, Option<(&'a str, &'a str)>);

/// Files each selector under one label that every pod it matches must have.
#[derive(Debug, Default)]
pub(super) struct SelectorIndex<'a> {
    slots: FxHashMap<Slot<'a>, Vec<usize>>,
    spans_namespaces: bool,
}

impl<'a> SelectorIndex<'a> {
    pub fn insert(&mut self, id: usize, namespace: Option<&'a str>, selector: &'a Selector) {
        let single = selector.match_expressions.iter().filter_map(|test| {
            let [value] = test.values.as_slice() else { return None };
            (test.operator == Operator::In).then_some((test.key.as_str(), value.as_str()))
        });
        // The least used label, so that one shared by many selectors does not gather them all.
        let label = selector
            .match_labels
            .iter()
            .chain(single)
            .min_by_key(|&label| self.slots.get(&(namespace, Some(label))).map_or(0, Vec::len));
        self.slots.entry((namespace, label)).or_default().push(id);
        self.spans_namespaces |= namespace.is_none();
    }

    /// Every selector that matches the pod, and some that do not, in the order of their ids.
    pub fn candidates(&self, pod: &'a Metadata) -> Vec<usize> {
        let mut ids = Vec::new();
        let any_namespace = self.spans_namespaces.then_some(None);
        for namespace in [Some(pod.namespace())].into_iter().chain(any_namespace) {
            for label in pod.labels.iter().map(Some).chain([None]) {
                ids.extend(self.slots.get(&(namespace, label)).into_iter().flatten());
            }
        }
        ids.sort();
        ids
    }
}
