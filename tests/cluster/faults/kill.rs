//! `kill -9` in a chosen phase of a run.

use std::{
    sync::{Arc, Mutex},
    thread::sleep,
    time::Duration,
};

use fastrand::Rng;
use poolwright_harness::{Action, Api, Finished, Request, Running};

const POLL: Duration = Duration::from_millis(20);
/// Lets the writes that have passed the gate land. An eviction that is cut short would hold its
/// budget for two minutes, which the rounds that kill after a random pause already cover.
const LAST_WRITES: Duration = Duration::from_millis(150);

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Phase {
    Steer,
    Reserve,
    Cordon,
    Canary,
    Soak,
    Move,
    Verify,
    /// The rollback that `--on-failure rollback` starts.
    RollbackOnFailure,
}

/// A place in the proxy that shuts at a chosen request, so that the run stays in its phase.
#[derive(Clone, Default)]
pub struct Gate(Arc<Mutex<GateState>>);

#[derive(Default)]
enum GateState {
    #[default]
    Open,
    /// It shuts at a request that `matches`, after letting so many of those through.
    Armed {
        matches: fn(&Request) -> bool,
        to_pass: usize,
    },
    Shut,
}

impl Gate {
    /// What becomes of a request, unless it passes.
    pub fn intercept(&self, request: &Request) -> Option<Action> {
        let mut state = self.0.lock().unwrap();
        match &mut *state {
            GateState::Shut => Some(Action::Stall),
            GateState::Armed { matches, to_pass: 0 } if matches(request) => {
                *state = GateState::Shut;
                // The write takes effect, and the run never learns of it.
                Some(Action::LoseReply)
            }
            GateState::Armed { matches, to_pass } if matches(request) => {
                *to_pass -= 1;
                None
            }
            _ => None,
        }
    }

    fn set(&self, state: GateState) {
        *self.0.lock().unwrap() = state;
    }

    fn arm(&self, matches: fn(&Request) -> bool, to_pass: usize) {
        self.set(GateState::Armed { matches, to_pass });
    }

    fn is_shut(&self) -> bool {
        matches!(*self.0.lock().unwrap(), GateState::Shut)
    }
}

pub struct Kill<'a> {
    pub api: &'a Api,
    pub gate: &'a Gate,
    pub phase: Phase,
    /// The pool that the run empties.
    pub source: &'a str,
}

impl Kill<'_> {
    /// Starts a run and kills it in the phase. If it ends before that, this says how.
    pub fn run(&self, rng: &mut Rng, start: impl FnOnce() -> Running) -> Result<(), Finished> {
        match self.phase {
            Phase::Steer => self.gate.arm(|it| it.is_write() && !it.path.contains("/leases"), 0),
            Phase::Reserve => self.gate.arm(creates_placeholder, rng.usize(..7)),
            Phase::Cordon => self.gate.arm(cordons, rng.usize(..2)),
            Phase::Canary => self.gate.arm(moves_pod, 0),
            _ => {}
        }
        let mut running = start();
        if self.phase == Phase::Move {
            poll(&mut running, has_begun_to_soak);
            self.gate.arm(moves_pod, rng.usize(..3));
        }
        poll(&mut running, |running| self.is_due(running));
        self.gate.set(GateState::Shut);
        sleep(LAST_WRITES);
        let process = running.id();
        let outcome = if running.is_running() {
            drop(running);
            Ok(())
        } else {
            Err(running.wait())
        };
        self.api.age_turn_of(process);
        self.gate.set(GateState::Open);
        outcome
    }

    fn is_due(&self, running: &Running) -> bool {
        match self.phase {
            Phase::Soak => has_begun_to_soak(running),
            Phase::Verify => has_begun_to_soak(running) && self.api.apps_on(self.source).is_empty(),
            Phase::RollbackOnFailure => running.stderr().contains("uncordoned"),
            _ => self.gate.is_shut(),
        }
    }
}

/// Waits until the condition holds or the run ends, which its own `--timeout` sees to.
fn poll(running: &mut Running, condition: impl Fn(&Running) -> bool) {
    while running.is_running() && !condition(running) {
        sleep(POLL);
    }
}

fn has_begun_to_soak(running: &Running) -> bool {
    running.stderr().contains("watching the canary")
}

fn creates_placeholder(request: &Request) -> bool {
    request.method == "POST" && request.path.ends_with("/pods")
}

fn cordons(request: &Request) -> bool {
    request.body["spec"]["unschedulable"] == true
}

fn moves_pod(request: &Request) -> bool {
    request.evicts().or(request.releases()).is_some()
}
