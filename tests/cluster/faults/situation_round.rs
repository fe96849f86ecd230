//! A round in which a migration or a rollback meets a situation, and is killed in a chosen phase.

use std::{
    thread::{self, sleep},
    time::Duration,
};

use fastrand::Rng;
use poolwright_harness::{Autoscaler, ControlPlane, Recording, fixtures::priorities};
use serde_json::{Value, json};

use super::{
    kill::{Kill, Phase},
    others::{RULES, meddle},
    situation::{NODES_NEEDED, PODS, Recovery, Script, Situation},
    user::{TRIES, User},
};
use crate::on;

const MAX_UNAVAILABLE: usize = 2;
const MIGRATE: &str = "migrate old --to new";
const RIVAL: &str = "node taint --pool old rival:PreferNoSchedule";
const SHORT_SOAK: &str = "200ms";
/// A crash or a kill always cuts this short.
const LONG_SOAK: &str = "60s";
const TOO_LATE: &str = "nowhere, as the run ended first";
const PUT_BACK: &str = "Everything was put back";
const UNHEALTHY: &str = "error[replacement-unhealthy]";

pub struct SituationRound<'a> {
    plane: &'a ControlPlane,
    seed: u64,
    rng: Rng,
    script: Script,
    user: User<'a>,
}

impl<'a> SituationRound<'a> {
    pub fn new(plane: &'a ControlPlane, seed: u64, script: Script) -> Self {
        let mut rng = Rng::with_seed(seed);
        let user = User::new(plane, seed, rng.fork());
        Self { plane, seed, rng, script, user }
    }

    /// Says where the kill landed.
    pub fn play(mut self) -> String {
        let plane = self.plane;
        let situation = self.script.situation;
        plane.create_all(self.rng.bool().then(|| priorities(RULES)));
        let autoscaler = situation.populate(plane);
        let mut expected = plane.undoable_state();
        let pods = plane.record("/api/v1/pods");
        if situation.follows_a_migration() {
            on(plane, &with_limits(MIGRATE, "0")).exits(0);
            self.check_ready_on("new");
        }

        // The rival has a proxy of its own, so that its writes do not set off the kill.
        let rival = User::new(plane, self.seed, self.rng.fork());
        let has_rival = self.rng.u8(..3) == 0;
        let pause = Duration::from_millis(self.rng.u64(..900));
        let (kill, is_put_back) = thread::scope(|scope| {
            scope.spawn(|| {
                sleep(pause);
                meddle(plane, &mut expected);
                if has_rival {
                    rival.insist(RIVAL);
                }
            });
            (self.kill(), self.recover())
        });
        self.check_no_placeholder();
        self.undo_all("node taint");
        if !is_put_back {
            self.put_back();
        }

        self.check_availability(&pods);
        if let Some(autoscaler) = autoscaler {
            self.check_growth(autoscaler, &mut expected);
        }
        self.check_no_placeholder();
        assert_eq!(plane.undoable_state(), expected, "round {}", self.seed);
        kill
    }

    fn command(&self, soak: &str) -> String {
        let command = match self.script.situation {
            Situation::StockOut => &format!("{MIGRATE} --capacity-timeout 1s"),
            Situation::RollbackOnFailure => &format!("{MIGRATE} --on-failure rollback"),
            Situation::MigrateBack => "migrate new --to old",
            Situation::Rollback => "rollback",
            _ => MIGRATE,
        };
        with_limits(command, soak)
    }

    fn soak(&self) -> &'static str {
        if self.script.situation == Situation::CrashAfterReady { LONG_SOAK } else { SHORT_SOAK }
    }

    /// The pool that the command empties, and the one that it fills.
    fn pools(&self) -> (&'static str, &'static str) {
        if self.script.situation.follows_a_migration() { ("new", "old") } else { ("old", "new") }
    }

    /// Runs the command until the kill lands, and says where that was.
    fn kill(&mut self) -> String {
        let Script { situation, kill_in: phase, .. } = self.script;
        let line = self.command(if phase == Phase::Soak { LONG_SOAK } else { self.soak() });
        let (source, target) = self.pools();
        let kill = Kill { api: self.plane, gate: &self.user.gate, phase, source };
        let mut failures = String::new();
        for _ in 0..TRIES {
            match kill.run(&mut self.rng, || self.user.start(&line)) {
                Ok(()) if situation == Situation::Rollback => {
                    return format!("Rollback, in {phase:?}");
                }
                Ok(()) => return format!("{phase:?}"),
                Err(finished) if finished.status == Some(0) => {
                    self.check_ready_on(target);
                    return TOO_LATE.into();
                }
                // A broken watch can hide the canary until it has crashed, so that it is never soaked.
                Err(finished) if phase == Phase::Soak && finished.stderr.contains(UNHEALTHY) => {
                    return TOO_LATE.into();
                }
                Err(finished) => failures += &finished.exits(1).stderr,
            }
        }
        panic!("round {}: {line} never reaches {phase:?}:\n{failures}", self.seed);
    }

    /// Says whether that should have put everything back.
    fn recover(&mut self) -> bool {
        match self.script.recovery {
            Recovery::Rerun => return self.rerun(),
            Recovery::Undo => {
                self.undo_all("rollback");
                self.undo_all("migrate");
            }
            Recovery::Rollback if self.script.situation == Situation::MigrateBack => {
                self.roll_back_to("new");
                // The first migration is still on record.
                return false;
            }
            Recovery::Rollback => self.roll_back_to("old"),
        }
        true
    }

    /// Says whether the command itself should have put everything back.
    fn rerun(&self) -> bool {
        let line = self.command(self.soak());
        let situation = self.script.situation;
        match situation {
            Situation::StockOut => {
                self.user.insist_on_failure(&line, &["error[no-capacity]", PUT_BACK]);
                true
            }
            Situation::CrashOnStart | Situation::CrashAfterReady => {
                for _ in 0..2 {
                    self.user.insist_on_failure(&line, &[UNHEALTHY, "CrashLoopBackOff"]);
                }
                false
            }
            Situation::RollbackOnFailure => {
                self.user.insist_on_failure(&line, &[UNHEALTHY, PUT_BACK]);
                self.check_ready_on("old");
                true
            }
            Situation::SlowBoot | Situation::MigrateBack | Situation::Rollback => {
                self.user.insist(&line);
                self.check_ready_on(self.pools().1);
                situation == Situation::Rollback
            }
        }
    }

    fn put_back(&mut self) {
        if self.script.situation != Situation::MigrateBack && self.rng.bool() {
            self.roll_back_to("old");
        } else {
            self.undo_all("migrate");
        }
    }

    fn roll_back_to(&self, pool: &str) {
        self.user.insist(&with_limits("rollback", SHORT_SOAK));
        self.check_ready_on(pool);
    }

    /// Undoes the operations whose command starts so, the latest first.
    fn undo_all(&mut self, start: &str) {
        for id in self.user.operations(start) {
            self.user.undo(&id, &mut self.rng);
        }
    }

    #[track_caller]
    fn check_ready_on(&self, pool: &str) {
        let ready = self.plane.ready_apps_on(pool);
        assert_eq!(ready.len(), PODS, "round {}: only {ready:?} are Ready on {pool}", self.seed);
    }

    #[track_caller]
    fn check_no_placeholder(&self) {
        let left = self.plane.placeholders();
        assert!(left.is_empty(), "round {}: {left:?} are left", self.seed);
    }

    fn check_availability(&self, pods: &Recording) {
        let Self { seed, script: Script { situation, .. }, .. } = *self;
        let unavailable = pods.most_pods_unavailable();
        let fewest = pods.fewest_ready();
        let is_within_bounds = match situation {
            Situation::StockOut => unavailable == 0,
            _ if situation.has_broken_target() => {
                // A pod that is Ready on the target is about to crash, so it is as good as lost.
                let kept = self.plane.apps_on("old").len();
                unavailable <= 1 && pods.most_apps_down() == 0 && kept >= PODS - 1
            }
            _ => {
                unavailable <= MAX_UNAVAILABLE
                    && fewest["web"] >= 2
                    && fewest["plain"] >= 1
                    && fewest["solo"] == 1
            }
        };
        assert!(
            is_within_bounds,
            "round {seed}: {unavailable} unavailable at once, fewest Ready {fewest:?}, on new {:?}",
            self.plane.apps_on("new")
        );
    }

    /// The nodes that were added must be few, and bear no trace of poolwright.
    fn check_growth(&self, autoscaler: Autoscaler, expected: &mut Value) {
        drop(autoscaler);
        let nodes = self.plane.list("/api/v1/nodes");
        let names = nodes.iter().map(|node| node["metadata"]["name"].as_str().unwrap());
        let added: Vec<_> = names.filter(|name| name.contains("-auto-")).collect();
        assert!(added.len() <= NODES_NEEDED + 1, "round {}: {added:?} were added", self.seed);
        for name in added {
            expected["nodes"][name] = json!([{}, null]);
        }
    }
}

/// An eviction that is cut short can count against its budget for two minutes.
fn with_limits(command: &str, soak: &str) -> String {
    format!("{command} --yes --timeout 170s --soak {soak} --max-unavailable {MAX_UNAVAILABLE}")
}
