//! Seeded rounds with faults and kills. `ROUNDS` says how many, and `FIRST_ROUND` where to start.
//!
//! The rounds take each command, each situation and simultaneous runs in turn, and a plain run
//! plays each once. Wherever pods move, unrelated ones are Pending and crashing.

mod commands;
mod kill;
mod others;
mod simultaneous;
mod situation;
mod situation_round;
mod user;

use std::{
    collections::BTreeMap,
    ops::Range,
    panic::{AssertUnwindSafe, catch_unwind},
    sync::Mutex,
    thread,
    time::Instant,
};

use poolwright_harness::ControlPlane;

use self::{
    commands::{COMMANDS, CommandRound},
    situation::{SITUATIONS, Script},
    situation_round::SituationRound,
};
use crate::how_many;

const KINDS: u64 = (COMMANDS.len() + SITUATIONS.len() + 1) as u64;
/// Rounds mostly wait, so several are played at once.
const PLANES: usize = 2;

#[test]
fn every_round_keeps_its_bounds_and_is_undone() {
    let first = how_many("FIRST_ROUND", 0);
    let seeds = Mutex::new(first..first + how_many("ROUNDS", KINDS));
    let tally = Mutex::new(Tally::default());
    thread::scope(|scope| {
        for _ in 0..PLANES {
            scope.spawn(|| play_rounds(&seeds, &tally));
        }
    });
    let Tally { rounds, kills, failed } = tally.into_inner().unwrap();
    for (name, count) in rounds {
        eprintln!("{count:4} passed: {name}");
    }
    for (place, count) in kills {
        eprintln!("{count:4} killed: {place}");
    }
    assert!(failed.is_empty(), "these rounds failed:\n{}", failed.join("\n"));
}

#[derive(Default)]
struct Tally {
    rounds: BTreeMap<String, usize>,
    kills: BTreeMap<String, usize>,
    failed: Vec<String>,
}

/// Plays rounds until no seed is left. One that fails does not stop the others.
fn play_rounds(seeds: &Mutex<Range<u64>>, tally: &Mutex<Tally>) {
    let mut idle_plane = None;
    for seed in std::iter::from_fn(|| seeds.lock().unwrap().next()) {
        let plane = idle_plane.take().unwrap_or_else(ControlPlane::start);
        let kind = Kind::of(seed);
        let start = Instant::now();
        let outcome = catch_unwind(AssertUnwindSafe(|| kind.play(&plane, seed)));
        let Ok(kill) = outcome else {
            tally.lock().unwrap().failed.push(format!("round {seed}: {kind:?}"));
            continue;
        };
        eprintln!("round {seed} passed in {:.1?}: {kind:?}", start.elapsed());
        // After a restart, the scheduler and the controllers may lag for minutes.
        if !matches!(kind, Kind::Command { has_restart: true, .. }) {
            plane.wipe();
            idle_plane = Some(plane);
        }
        let mut tally = tally.lock().unwrap();
        *tally.rounds.entry(kind.name()).or_default() += 1;
        *tally.kills.entry(kill).or_default() += 1;
    }
}

#[derive(Clone, Copy, Debug)]
enum Kind {
    Command { line: &'static str, has_restart: bool },
    Situation(Script),
    Simultaneous,
}

impl Kind {
    fn of(seed: u64) -> Self {
        let lap = (seed / KINDS) as usize;
        let index = (seed % KINDS) as usize;
        match COMMANDS.get(index) {
            Some(line) => {
                let has_restart = matches!((lap * COMMANDS.len() + index) % 23, 3 | 9);
                Self::Command { line, has_restart }
            }
            None => match SITUATIONS.get(index - COMMANDS.len()) {
                Some(situation) => Self::Situation(situation.script(lap)),
                None => Self::Simultaneous,
            },
        }
    }

    fn name(self) -> String {
        match self {
            Self::Command { line, .. } => line.into(),
            Self::Situation(script) => format!("{:?}", script.situation),
            Self::Simultaneous => "three drains at once".into(),
        }
    }

    /// Says where the kill landed.
    fn play(self, plane: &ControlPlane, seed: u64) -> String {
        match self {
            Self::Command { line, has_restart } => {
                CommandRound::new(plane, seed, line).play(has_restart);
                "after a random pause".into()
            }
            Self::Situation(script) => SituationRound::new(plane, seed, script).play(),
            Self::Simultaneous => {
                simultaneous::play(plane, seed);
                "after a random pause".into()
            }
        }
    }
}
