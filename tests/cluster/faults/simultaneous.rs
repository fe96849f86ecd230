//! A round in which three people drain a node each at the same time, and one of them is killed.

use std::{
    thread::{self, sleep},
    time::Duration,
};

use fastrand::Rng;
use poolwright_harness::{ControlPlane, fixtures::*};

use super::{
    others::{create_bystanders, renew_bystanders},
    user::User,
};
use crate::migrate::slow;

pub fn play(plane: &ControlPlane, seed: u64) {
    let mut rng = Rng::with_seed(seed);
    plane.create_all(pool("old", 3));
    // No budget keeps the runs in step.
    plane.create_all(
        [deployment("plain", 3), stateful_set("db", 3), deployment("solo", 1)].map(slow),
    );
    create_bystanders(plane);
    plane.settle();
    plane.create_all(pool("new", 2));
    let (before, meter) = (plane.undoable_state(), plane.meter());

    let (victim, pause) = (rng.usize(..3), Duration::from_millis(rng.u64(..2500)));
    let users = [(); 3].map(|()| User::new(plane, seed, rng.fork()));
    thread::scope(|scope| {
        for (index, user) in users.iter().enumerate() {
            scope.spawn(move || {
                let line = format!("drain old-{index} --yes --timeout 170s --soak 0");
                if index == victim {
                    let doomed = user.start(&line);
                    sleep(pause);
                    renew_bystanders(plane);
                    plane.kill(doomed);
                }
                user.insist(&line);
            });
        }
    });
    let harm = meter.read();
    let fewest = ["plain", "db", "solo"]
        .map(|app| harm.workloads[&format!("default/{app}")].fewest_available);
    assert_eq!((fewest, plane.ready_apps_on("new").len()), ([2, 2, 1], 7), "round {seed}:\n{harm}");

    let mut ids = users[0].operations("");
    assert_eq!(ids.len(), 3, "round {seed}: a rerun made a new operation");
    rng.shuffle(&mut ids);
    ids.iter().for_each(|id| users[0].undo(id, &mut rng));
    assert_eq!(plane.undoable_state(), before, "round {seed}");
}
