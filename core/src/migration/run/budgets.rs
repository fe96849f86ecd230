//! The disruption budgets, and how much of each the run has used since it last saw their status.

use compact_str::CompactString as Str;
use rustc_hash::FxHashMap;

use crate::{
    placement::SelectorIndex,
    snapshot::{Budget, Pod},
};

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

#[derive(Debug, Default)]
pub(super) struct Budgets {
    /// A budget that is deleted leaves a gap.
    all: Vec<Option<TrackedBudget>>,
    /// By namespace and name.
    ids: FxHashMap<(Str, Str), usize>,
    index: SelectorIndex,
}

impl Budgets {
    pub fn apply(&mut self, budget: Budget) {
        let key = (budget.metadata.namespace.clone(), budget.metadata.name.clone());
        let id = *self.ids.entry(key).or_insert_with(|| {
            self.all.push(None);
            self.all.len() - 1
        });
        let known = self.all[id].take();
        if let Some(selector) = &budget.spec.selector
            && known.as_ref().is_none_or(|known| known.budget.spec.selector != budget.spec.selector)
        {
            self.index.insert(id, Some(budget.metadata.namespace()), selector);
        }
        let unanswered = known.map_or(0, |known| known.unanswered);
        self.all[id] = Some(TrackedBudget { budget, spent: 0, unanswered });
    }

    pub fn delete(&mut self, budget: &Budget) {
        if let Some(&id) =
            self.ids.get(&(budget.metadata.namespace.clone(), budget.metadata.name.clone()))
        {
            self.all[id] = None;
        }
    }

    pub fn covering<'a>(&'a self, pod: &'a Pod) -> impl Iterator<Item = &'a TrackedBudget> {
        let candidates = self.index.candidates(&pod.metadata).into_iter();
        candidates
            .filter_map(|id| self.all[id].as_ref())
            .filter(|tracked| tracked.budget.covers(pod))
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
        self.all[*self.ids.get(&(namespace.into(), name.into()))?].as_mut()
    }
}
