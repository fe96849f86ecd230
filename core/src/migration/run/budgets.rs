//! The disruption budgets, and how much of each the run has used since it last saw their status.

use compact_str::CompactString as Str;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::{
    migration::action::WatchEvent,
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
    /// Whether it allows one more eviction, if so many of its healthy pods are not counted.
    pub fn allows_eviction(&self, uncounted: usize) -> bool {
        let spare = self.budget.status.disruptions_allowed - self.spent.max(self.unanswered);
        usize::try_from(spare).is_ok_and(|spare| spare > uncounted)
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
    /// Takes in what the watch shows. Gives the budget's id if no more than its status has changed.
    pub fn observe(&mut self, event: WatchEvent<Budget>) -> Option<usize> {
        match event {
            WatchEvent::Apply(budget) => return self.apply(budget),
            WatchEvent::Delete(budget) => {
                let id = self.id_of(&budget);
                self.all[id] = None;
            }
            WatchEvent::List(budgets) => {
                let listed: FxHashSet<_> =
                    budgets.iter().map(|budget| self.id_of(budget)).collect();
                for (id, tracked) in self.all.iter_mut().enumerate() {
                    tracked.take_if(|_| !listed.contains(&id));
                }
                for budget in budgets {
                    self.apply(budget);
                }
            }
        }
        None
    }

    fn id_of(&mut self, budget: &Budget) -> usize {
        let key = (budget.metadata.namespace.clone(), budget.metadata.name.clone());
        *self.ids.entry(key).or_insert_with(|| {
            self.all.push(None);
            self.all.len() - 1
        })
    }

    fn apply(&mut self, budget: Budget) -> Option<usize> {
        let id = self.id_of(&budget);
        let known = self.all[id].take();
        let selects_the_same =
            known.as_ref().is_some_and(|it| it.budget.spec.selector == budget.spec.selector);
        if let Some(selector) = budget.spec.selector.as_ref().filter(|_| !selects_the_same) {
            self.index.insert(id, Some(budget.metadata.namespace()), selector);
        }
        let unanswered = known.map_or(0, |known| known.unanswered);
        self.all[id] = Some(TrackedBudget { budget, spent: 0, unanswered });
        selects_the_same.then_some(id)
    }

    pub fn covering<'a>(&'a self, pod: &Pod) -> impl Iterator<Item = (usize, &'a TrackedBudget)> {
        let candidates = self.index.candidates(&pod.metadata).into_iter();
        candidates
            .filter_map(|id| Some((id, self.all[id].as_ref()?)))
            .filter(|(_, tracked)| tracked.budget.covers(pod))
    }

    pub fn charge(&mut self, id: usize) -> Option<&TrackedBudget> {
        let tracked = self.all[id].as_mut()?;
        tracked.spent += 1;
        tracked.unanswered += 1;
        Some(tracked)
    }

    /// Takes in the reply to an eviction that was [charged](Self::charge).
    pub fn record_reply(&mut self, id: usize, is_evicted: bool) {
        if let Some(tracked) = &mut self.all[id] {
            tracked.unanswered = (tracked.unanswered - 1).max(0);
            tracked.spent = (tracked.spent - i32::from(!is_evicted)).max(0);
        }
    }
}
