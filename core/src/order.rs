//! Stable sorting, compiled once.
//!
//! The standard sort is compiled anew for every type and comparison, which would take a tenth of
//! the Wasm module. Sorting indexes also spares large objects from being copied about.

use std::cmp::Ordering;

/// Collects into a `BTreeMap` or `BTreeSet`, whose own `collect` brings a sort for each type.
pub(crate) fn gather<T, C: Default + Extend<T>>(items: impl IntoIterator<Item = T>) -> C {
    let mut all = C::default();
    all.extend(items);
    all
}

pub(crate) trait Arrange<T> {
    /// By a key that is worked out once for each item and, where keys are equal, by `compare`.
    fn arrange_by_key_then<K: Ord>(
        &mut self,
        key: impl Fn(&T) -> K,
        compare: impl Fn(&T, &T) -> Ordering,
    );

    fn arrange_by_key<K: Ord>(&mut self, key: impl Fn(&T) -> K) {
        self.arrange_by_key_then(key, |_, _| Ordering::Equal);
    }

    fn arrange_by(&mut self, compare: impl Fn(&T, &T) -> Ordering) {
        self.arrange_by_key_then(|_| (), compare);
    }

    fn arrange(&mut self)
    where
        T: Ord,
    {
        self.arrange_by(T::cmp);
    }
}

impl<T> Arrange<T> for [T] {
    fn arrange_by_key_then<K: Ord>(
        &mut self,
        key: impl Fn(&T) -> K,
        compare: impl Fn(&T, &T) -> Ordering,
    ) {
        let keys: Vec<K> = self.iter().map(key).collect();
        let order = order(self.len(), &|a, b| {
            keys[a].cmp(&keys[b]).then_with(|| compare(&self[a], &self[b]))
        });
        permute(order, &mut |a, b| self.swap(a, b));
    }
}

fn order(length: usize, compare: &dyn Fn(usize, usize) -> Ordering) -> Vec<usize> {
    let mut order: Vec<usize> = (0..length).collect();
    order.sort_by(|a, b| compare(*a, *b));
    order
}

fn permute(mut order: Vec<usize>, swap: &mut dyn FnMut(usize, usize)) {
    for place in 0..order.len() {
        let mut at = place;
        while order[at] != place {
            let from = std::mem::replace(&mut order[at], at);
            swap(at, from);
            at = from;
        }
        order[at] = at;
    }
}

#[cfg(test)]
mod tests {
    use super::Arrange;

    #[test]
    fn it_is_a_stable_sort() {
        let mut words = ["ccc", "b", "dd", "a", "", "eee", "aa"];
        words.arrange_by_key(|word| word.len());
        assert_eq!(words, ["", "b", "a", "dd", "aa", "ccc", "eee"]);
    }
}
