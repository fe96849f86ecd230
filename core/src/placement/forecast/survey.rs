//! What the checks of evictions work out about the whole cluster, whichever pods are to move.

use std::cell::OnceCell;

use rustc_hash::FxHashMap;

use super::quorum::Quorums;
use crate::{Snapshot, Timestamp, placement::budgets::Budgets};

/// How many running pods use each claim, for the namespaces looked at so far.
pub(super) type ClaimUsers<'a> = FxHashMap<&'a str, FxHashMap<&'a str, usize>>;

pub(super) struct Survey<'a> {
    pub snapshot: &'a Snapshot,
    pub budgets: Budgets<'a>,
    pub quorums: Quorums<'a>,
    pub claim_users: ClaimUsers<'a>,
    pub now: OnceCell<Timestamp>,
}

impl<'a> Survey<'a> {
    pub fn new(snapshot: &'a Snapshot) -> Self {
        Self {
            snapshot,
            budgets: Budgets::new(snapshot),
            quorums: Quorums::new(snapshot),
            claim_users: ClaimUsers::default(),
            now: OnceCell::new(),
        }
    }
}
