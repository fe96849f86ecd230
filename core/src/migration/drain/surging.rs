//! The steps of one Deployment's surge.

use std::time::Duration;

use super::{
    Order,
    replicas::{Key, Replicas},
};
use crate::{migration::surge::DELETION_COST, snapshot::Pod};

/// A ReplicaSet may remove the new pod in place of the old one. So often, and we give up.
const ROUNDS: u8 = 3;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Stage {
    Single,
    Raised,
    /// Scaled back, but the ReplicaSet has yet to remove a pod.
    Lowered,
}

#[derive(Debug)]
pub(super) struct Surging {
    pub stage: Stage,
    pub is_busy: bool,
    pub not_before: Duration,
    pub rounds: u8,
    /// Why the server refused a step.
    pub refusal: Option<String>,
}

impl Surging {
    pub fn new(is_raised: bool) -> Self {
        let stage = if is_raised { Stage::Raised } else { Stage::Single };
        Self { stage, is_busy: false, not_before: Duration::ZERO, rounds: 0, refusal: None }
    }

    /// Why it will go no further, if so.
    pub fn failure(&self) -> Option<&str> {
        let is_spent = self.stage == Stage::Single && self.rounds >= ROUNDS;
        self.refusal
            .as_deref()
            .or(is_spent.then_some("the new pod was removed in place of the old"))
    }

    /// Whether the Deployment has, or may have, a replica too many.
    pub fn is_open(&self) -> bool {
        self.is_busy || self.stage == Stage::Raised && self.refusal.is_none()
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
            (Stage::Raised, _) if old.is_empty() => Order::Lower(key.clone(), 0),
            (Stage::Raised, Some(pod)) if ready > old_ready => {
                Order::Mark(key.clone(), Box::new((*pod).clone()))
            }
            // Ready is not enough where `minReadySeconds` is set, so the Deployment has the say.
            (Stage::Raised, None) if ready > old_ready => {
                Order::Lower(key.clone(), 1 + i32::from(old_ready > 0))
            }
            _ => return None,
        };
        self.is_busy = true;
        Some(order)
    }
}
