//! The steps of one Deployment's surge.

use std::time::Duration;

use super::{
    Order,
    replicas::{Key, RECOUNT_EVERY, Replicas},
};
use crate::{
    migration::surge::DELETION_COST,
    snapshot::{Kind, Pod},
};

/// The new pod may be removed in place of the old one. So often, and we give up.
const ROUNDS: u8 = 3;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) enum Stage {
    #[default]
    Single,
    Raised,
    /// Somebody has set a count of their own, so only the record is left to remove.
    Rescaled,
    /// Scaled back, but the ReplicaSet has yet to remove a pod.
    Lowered,
}

#[derive(Debug, Default)]
pub(super) struct Surging {
    pub stage: Stage,
    pub is_busy: bool,
    /// Whether the Deployment may bear a record, and so a replica too many.
    pub is_recorded: bool,
    pub not_before: Duration,
    pub recount_at: Duration,
    pub rounds: u8,
    /// Why the server refused a step.
    pub refusal: Option<String>,
}

impl Surging {
    pub fn new(is_raised: bool) -> Self {
        let stage = if is_raised { Stage::Raised } else { Stage::Single };
        Self { stage, is_recorded: is_raised, ..Self::default() }
    }

    /// Why it will go no further, if so.
    pub fn failure(&self) -> Option<&str> {
        let is_spent = self.stage == Stage::Single && self.rounds >= ROUNDS;
        self.refusal.as_deref().or(is_spent.then_some("something keeps removing the extra replica"))
    }

    /// Whether it is under way.
    pub fn is_open(&self) -> bool {
        self.is_busy
            || matches!(self.stage, Stage::Raised | Stage::Rescaled) && self.refusal.is_none()
    }

    /// Takes in how many replicas the Deployment wants: others may scale it too.
    pub fn see_count(&mut self, count: usize) {
        if self.stage == Stage::Raised && !self.is_busy && count != 2 {
            self.stage = if count == 1 { Stage::Single } else { Stage::Rescaled };
        }
    }

    /// The next step. `old` are the live pods that are still on the pools.
    pub fn next(
        &mut self,
        key: &Key,
        replicas: &Replicas,
        old: &[&Pod],
        now: Duration,
    ) -> Option<Order> {
        if self.stage == Stage::Lowered && replicas.live().count() <= 1 {
            self.stage = Stage::Single;
        }
        if self.is_busy || now < self.not_before || self.failure().is_some() {
            return None;
        }
        let ready = replicas.live().filter(|pod| pod.is_ready()).count();
        let old_ready = old.iter().filter(|pod| pod.is_ready()).count();
        let lowest = i32::MIN.to_string();
        let unmarked =
            old.iter().find(|p| p.metadata.annotations.get(DELETION_COST) != Some(&lowest));
        let order = match (self.stage, unmarked) {
            (Stage::Single, _) if !old.is_empty() => Order::Raise(key.clone()),
            (Stage::Rescaled, _) => Order::Lower(key.clone(), 0),
            (Stage::Raised, _) if old.is_empty() => Order::Lower(key.clone(), 0),
            (Stage::Raised, Some(pod)) if ready > old_ready => {
                Order::Mark(key.clone(), Box::new((*pod).clone()))
            }
            // Ready is not enough where `minReadySeconds` is set, so the Deployment has the say.
            (Stage::Raised, None) if ready > old_ready => {
                Order::Lower(key.clone(), 1 + i32::from(old_ready > 0))
            }
            (Stage::Raised, _) if now >= self.recount_at => {
                self.recount_at = now + RECOUNT_EVERY;
                return Some(Order::Recount(key.clone(), Kind::Deployment));
            }
            _ => return None,
        };
        (self.is_busy, self.is_recorded) = (true, true);
        Some(order)
    }
}
