//! An edit of a cluster's priorities, kept in a form that can be planned again after a conflict.

use crate::{
    Result, Snapshot,
    priorities::{self, EditRequest, PriorityChange, RuleChange},
};

/// An edit of the cluster's priorities, which can be planned again on a newer snapshot.
#[derive(Clone, Debug)]
pub struct RuleEdit(Edit);

#[derive(Clone, Debug)]
enum Edit {
    ForCordon(RuleChange),
    Add(EditRequest),
    Remove(EditRequest),
}

impl RuleEdit {
    pub(super) fn for_cordon(change: RuleChange) -> Self {
        Self(Edit::ForCordon(change))
    }

    pub(super) fn add(request: &EditRequest) -> Self {
        Self(Edit::Add(request.clone()))
    }

    pub(super) fn remove(request: &EditRequest) -> Self {
        Self(Edit::Remove(request.clone()))
    }

    /// What the edit does to this snapshot's ConfigMap.
    pub fn plan(&self, snapshot: &Snapshot) -> Result<PriorityChange> {
        match &self.0 {
            Edit::ForCordon(change) => priorities::change(snapshot, change),
            Edit::Add(request) => priorities::edit_cluster(snapshot, request, true),
            Edit::Remove(request) => priorities::edit_cluster(snapshot, request, false),
        }
    }
}
