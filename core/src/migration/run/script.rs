//! Writes that go in waves: one begins only when all those before it have been answered.

use std::collections::VecDeque;

use crate::migration::action::Action;

#[derive(Debug, Default)]
pub(super) struct Script {
    waves: VecDeque<Vec<Action>>,
    unanswered: usize,
}

impl Script {
    pub fn new(waves: impl IntoIterator<Item = Vec<Action>>) -> Self {
        Self { waves: waves.into_iter().filter(|wave| !wave.is_empty()).collect(), unanswered: 0 }
    }

    /// Up to `room` of the writes that are due.
    pub fn next(&mut self, room: usize) -> Vec<Action> {
        if self.unanswered == 0 {
            self.waves.pop_front_if(|wave| wave.is_empty());
        }
        let Some(wave) = self.waves.front_mut() else { return Vec::new() };
        let actions: Vec<_> = wave.drain(..room.min(wave.len())).collect();
        self.unanswered += actions.len();
        actions
    }

    pub fn record(&mut self) {
        self.unanswered = self.unanswered.saturating_sub(1);
    }

    pub fn is_done(&self) -> bool {
        self.unanswered == 0 && self.waves.iter().all(Vec::is_empty)
    }
}
