//! What an edit changed among one node's taints, and how to take back only that.

use serde::{Deserialize, Serialize};

use super::Taint;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct TaintUndo {
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub added: Vec<Taint>,
    /// Each with its place in the old list, in order.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub removed: Vec<(usize, Taint)>,
}

impl TaintUndo {
    pub fn between(before: &[Taint], after: &[Taint]) -> Self {
        let added = after.iter().filter(|taint| !contains(before, taint));
        let removed =
            before.iter().cloned().enumerate().filter(|(_, taint)| !contains(after, taint));
        Self { added: added.cloned().collect(), removed: removed.collect() }
    }

    /// A taint that somebody has set, changed or removed since stays as they left it.
    pub fn revert(&self, current: &[Taint]) -> Vec<Taint> {
        let mut taints = current.to_vec();
        taints.retain(|taint| !contains(&self.added, taint));
        for (place, old) in &self.removed {
            let replacement = self.added.iter().find(|new| new.has_identity_of(old));
            let is_ours = replacement.is_none_or(|new| contains(current, new));
            if is_ours && !taints.iter().any(|taint| taint.has_identity_of(old)) {
                taints.insert(taints.len().min(*place), old.clone());
            }
        }
        taints
    }
}

/// Compares without the time, which the control plane may fill in.
fn contains(list: &[Taint], taint: &Taint) -> bool {
    list.iter().any(|other| other.has_identity_of(taint) && other.value == taint.value)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn list(text: &str) -> Vec<Taint> {
        text.split(' ').map(|pair| format!("{pair}:NoSchedule").parse().unwrap()).collect()
    }

    #[test]
    fn only_our_own_changes_are_taken_back() {
        let undo = TaintUndo::between(&list("a b=1 c d"), &list("new b=2 a d"));
        let undo: TaintUndo = serde_json::from_value(serde_json::json!(undo)).unwrap();
        for (current, reverted) in [
            ("new b=2 a d", "a b=1 c d"),
            ("a b=1 c d", "a b=1 c d"),
            ("new b=2 a d theirs", "a b=1 c d theirs"),
            ("new=theirs b=3 c=theirs", "new=theirs b=3 c=theirs"),
            ("new a d", "a d c"),
        ] {
            assert_eq!(undo.revert(&list(current)), list(reverted), "{current}");
        }
    }
}
