//! The disruption budgets, and how much of each the run has used since it last saw their status.

use std::collections::BTreeMap;

use compact_str::CompactString as Str;
use rustc_hash::FxHashMap;

use crate::snapshot::{Budget, Pod};

#[derive(Debug)]
pub(super) struct TrackedBudget {
    pub budget: Budget,
    /// Evictions sent since its status was last seen.
    spent: i32,
    /// Evictions that have had no reply yet.
    unanswered: i32,
}

impl TrackedBudget {
    pub fn allows_eviction(&self) -> bool {
        self.budget.status.disruptions_allowed > self.spent.max(self.unanswered)
    }
}

/// By namespace, then name.
#[derive(Debug, Default)]
pub(super) struct Budgets(FxHashMap<Str, BTreeMap<Str, TrackedBudget>>);

impl Budgets {
    pub fn apply(&mut self, budget: Budget) {
        let in_namespace = self.0.entry(budget.metadata.namespace.clone()).or_default();
        let name = budget.metadata.name.clone();
        let unanswered = in_namespace.get(&name).map_or(0, |known| known.unanswered);
        in_namespace.insert(name, TrackedBudget { budget, spent: 0, unanswered });
    }

    pub fn delete(&mut self, budget: &Budget) {
        if let Some(in_namespace) = self.0.get_mut(&budget.metadata.namespace) {
            in_namespace.remove(&budget.metadata.name);
        }
    }

    pub fn covering<'a>(&'a self, pod: &'a Pod) -> impl Iterator<Item = &'a TrackedBudget> {
        let in_namespace = self.0.get(pod.namespace()).into_iter().flat_map(BTreeMap::values);
        in_namespace.filter(|tracked| tracked.budget.covers(pod))
    }

    pub fn charge(&mut self, namespace: &str, name: &str) {
        if let Some(tracked) = self.get_mut(namespace, name) {
            tracked.spent += 1;
            tracked.unanswered += 1;
        }
    }

    /// Takes in the reply to an eviction that was [charged](Self::charge).
    pub fn record_reply(&mut self, namespace: &str, name: &str, is_evicted: bool) {
        if let Some(tracked) = self.get_mut(namespace, name) {
            tracked.unanswered = (tracked.unanswered - 1).max(0);
            tracked.spent = (tracked.spent - i32::from(!is_evicted)).max(0);
        }
    }

    fn get_mut(&mut self, namespace: &str, name: &str) -> Option<&mut TrackedBudget> {
        self.0.get_mut(namespace)?.get_mut(name)
    }
}
