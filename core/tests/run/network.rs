//! The way from the cluster to a run. With a seed, it delays events and replies and reorders them.

use std::{collections::VecDeque, mem::discriminant, time::Duration};

use poolwright_core::steps::{Action, Observation, Response};

#[derive(Default)]
pub struct Network {
    random: Option<fastrand::Rng>,
    /// How much longer it takes to save a checkpoint.
    pub checkpoint_delay: Duration,
    /// Whether saving one fails.
    pub refuses_checkpoint: bool,
    /// Each with the time that it arrives.
    events: VecDeque<(Duration, Observation)>,
    replies: Vec<(Duration, (Action, Response))>,
}

impl Network {
    pub fn unreliable(seed: u64) -> Self {
        Self { random: Some(fastrand::Rng::with_seed(seed)), ..Self::default() }
    }

    pub fn reset(&mut self) {
        self.restart_watches();
        self.drop_replies();
    }

    pub fn restart_watches(&mut self) {
        self.events.clear();
    }

    pub fn drop_replies(&mut self) {
        self.replies.clear();
    }

    /// Most take a moment, and some take seconds.
    fn delay(&mut self) -> Duration {
        let Some(random) = &mut self.random else { return Duration::ZERO };
        let longest = if random.u8(..8) == 0 { 4000 } else { 300 };
        Duration::from_millis(random.u64(..longest))
    }

    /// A watch keeps its own order, but no two watches keep in step.
    pub fn send_event(&mut self, event: Observation, now: Duration) {
        let of_its_watch =
            self.events.iter().rfind(|(_, it)| discriminant(it) == discriminant(&event));
        let not_before = of_its_watch.map_or(now, |(at, _)| *at);
        let at = not_before.max(now + self.delay());
        self.events.push_back((at, event));
    }

    /// A write that has gone through may still be answered with an error, as by a proxy.
    pub fn send_reply(&mut self, action: Action, mut response: Response, now: Duration) {
        let is_lost = self.random.as_mut().is_some_and(|random| random.u8(..10) == 0);
        let delay = match action {
            Action::Interrupt => return,
            Action::Watch => Duration::ZERO,
            Action::SaveCheckpoint(_) => self.checkpoint_delay + self.delay(),
            Action::Evict(_) if is_lost => {
                response = crate::cluster::refusal(504, "Timeout", "no reply in time");
                self.delay()
            }
            _ => self.delay(),
        };
        self.replies.push((now + delay, (action, response)));
    }

    pub fn deliver(&mut self, now: Duration) -> (Vec<Observation>, Vec<(Action, Response)>) {
        let (due, later): (VecDeque<_>, _) = self.events.drain(..).partition(|(at, _)| *at <= now);
        self.events = later;
        let replies = self.replies.extract_if(.., |(at, _)| *at <= now);
        (
            due.into_iter().map(|(_, event)| event).collect(),
            replies.map(|(_, reply)| reply).collect(),
        )
    }
}
