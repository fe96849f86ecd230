//! Rounds of cordon, migrate, drain, apply and taint on a healthy cluster, killed after a random pause.

use std::{thread::sleep, time::Duration};

use fastrand::Rng;
use poolwright_harness::{ControlPlane, READY_AFTER_MS, Recording, fixtures::*};
use serde_json::json;

use super::{
    others::{RULES, create_bystanders, meddle, vanishing_node},
    user::User,
};
use crate::on;

/// An eviction that is cut short can count against its budget for two minutes.
pub const COMMANDS: [&str; 7] = [
    "cordon old --prioritize new",
    "migrate old --to new --yes --timeout 170s --soak 0",
    "node taint --pool old a=2:NoSchedule b:PreferNoSchedule --overwrite",
    "migrate old --to new --yes --timeout 170s --soak 0 --no-surge",
    "drain --pool old --yes --timeout 170s --soak 0",
    "drain --pool old --yes --timeout 170s --soak 0 --batch 2",
    "apply",
];
/// What `apply` is given.
const SAVED: &str = "migrate old --to new --timeout 170s --soak 0";

pub struct CommandRound<'a> {
    plane: &'a ControlPlane,
    seed: u64,
    rng: Rng,
    command: String,
    user: User<'a>,
}

impl<'a> CommandRound<'a> {
    pub fn new(plane: &'a ControlPlane, seed: u64, command: &str) -> Self {
        let mut rng = Rng::with_seed(seed);
        let user = User::new(plane, seed, rng.fork());
        Self { plane, seed, rng, command: command.into(), user }
    }

    pub fn play(mut self, has_restart: bool) {
        let (plane, moves_pods) = (self.plane, self.moves_pods());
        self.populate(moves_pods);
        if self.command == "apply" {
            let path = plane.folder().join(format!("plan-{}.json", self.seed));
            on(plane, SAVED).line("--save-plan").arg(&path).exits(0);
            self.command = format!("apply {}", path.display());
        }
        let (mut expected, pods) =
            (plane.undoable_state(), moves_pods.then(|| plane.record("/api/v1/pods")));
        // A rival on an overlapping pool.
        let rival = match self.seed % 3 {
            0 if moves_pods => Some("cordon old extra --prioritize new --priority 50"),
            0 => Some("cordon old extra --prioritize spare"),
            1 => Some("node taint --pool old,extra rival:PreferNoSchedule"),
            _ => None,
        };
        let rival_run = rival.map(|line| self.user.start(line));
        let doomed = self.user.start(&self.command);
        self.pause();
        meddle(plane, &mut expected);
        if moves_pods {
            plane.delete("/api/v1/namespaces/default/pods?labelSelector=app%3Dvictim");
        }
        self.pause();
        plane.kill(doomed);

        // A restart breaks off the recording, so that has its own turn.
        if has_restart {
            pods.iter().for_each(|pods| self.check_availability(pods));
            let interrupted = self.user.start(&self.command);
            self.pause();
            plane.restart_api_server(|| {});
            if interrupted.wait().status == Some(0) {
                self.check_finished();
            }
        }
        self.user.insist(&self.command);
        self.check_finished();
        if let Some((line, run)) = rival.zip(rival_run)
            && run.wait().status != Some(0)
        {
            self.user.insist(line);
        }
        pods.iter().filter(|_| !has_restart).for_each(|pods| self.check_availability(pods));
        self.undo_all();
        assert_eq!(plane.undoable_state(), expected, "round {}", self.seed);
    }

    fn moves_pods(&self) -> bool {
        !self.command.starts_with("cordon") && !self.command.starts_with("node")
    }

    fn populate(&mut self, moves_pods: bool) {
        let plane = self.plane;
        let tainted =
            json!({ "spec": { "taints": [{ "key": "a", "value": "1", "effect": "NoSchedule" }] } });
        let cordoned = json!({ "spec": { "unschedulable": true } });
        let odd = [
            node("old-t", "old").with(tainted),
            node("old-c", "old").with(cordoned.clone()),
            vanishing_node(),
        ];
        plane.create_all(
            pool("old", 3).chain(odd).chain(self.rng.bool().then(|| priorities(RULES))),
        );
        if moves_pods {
            let apps = [("web", 5), ("plain", 3), ("solo", 1), ("victim", 2)];
            plane.create_all(apps.map(|(name, replicas)| {
                labelled(deployment(name, replicas), READY_AFTER_MS, "60")
            }));
            plane.create(budget("web", json!({ "maxUnavailable": 2 })));
            create_bystanders(plane);
            plane.settle();
        }
        plane.create_all(pool("new", 2).chain([node("extra-0", "extra")]));
    }

    fn undo_all(&mut self) {
        let mut ids = self.user.operations("");
        assert!(ids.len() <= 2, "round {}: a rerun made a new operation: {ids:?}", self.seed);
        self.rng.shuffle(&mut ids);
        for id in ids {
            self.user.undo(&id, &mut self.rng);
        }
    }

    fn pause(&mut self) {
        let longest = if self.moves_pods() { 900 } else { 150 };
        sleep(Duration::from_millis(self.rng.u64(..longest)));
    }

    fn check_finished(&self) {
        let nodes = self.plane.list(&format!("/api/v1/nodes?labelSelector={POOL_LABEL}%3Dold"));
        let is_done = match self.command.split(' ').next() {
            Some("node") => nodes.iter().all(|node| {
                ["\"2\"", "\"b\""].iter().all(|it| node["spec"]["taints"].to_string().contains(it))
            }),
            verb => {
                nodes.iter().all(|node| node["spec"]["unschedulable"] == true)
                    && nodes.iter().all(|node| !node["spec"].to_string().contains("awaiting-drain"))
                    && (verb == Some("drain") || self.plane.priorities().contains(".*new.*"))
                    && self.plane.apps_on("old").is_empty()
                    && self.plane.placeholders().is_empty()
                    && self.plane.released().is_empty()
            }
        };
        assert!(
            is_done,
            "round {}: exit 0 with work left: {}",
            self.seed,
            self.plane.undoable_state()
        );
    }

    fn check_availability(&self, pods: &Recording) {
        let (fewest, solo) =
            (pods.fewest_ready(), usize::from(!self.command.ends_with("--no-surge")));
        assert!(
            fewest["web"] >= 3 && fewest["plain"] >= 2 && fewest["solo"] >= solo,
            "round {}: {fewest:?}",
            self.seed
        );
    }
}
