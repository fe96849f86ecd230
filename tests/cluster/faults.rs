//! Seeded rounds of cordon, migrate and taint, with faults and kills. `ROUNDS` says how many, and
//! `FIRST_ROUND` where to start.

use std::{
    path::PathBuf,
    sync::Mutex,
    thread::sleep,
    time::{Duration, Instant},
};

use fastrand::Rng;
use poolwright_harness::{
    Action, ControlPlane, Proxy, READY_AFTER_MS, Running, fixtures::*, poolwright,
};
use serde_json::{Value, json};

use crate::{how_many, migrate::labelled};

const RULES: &str = "# ours\n100:\n- .*old.*  # today\n10: [.*]\n";
const THEIR_RULE: &str = "# theirs\n7:\n- gpu\n";
/// Enough for bad luck, and few enough to notice a command that never can finish.
const TRIES: usize = 8;
/// An eviction that is cut short can count against its budget for two minutes.
const COMMANDS: [&str; 4] = [
    "cordon old --prioritize new",
    "migrate old --to new --yes --timeout 170s --soak 0",
    "node taint --pool old a=2:NoSchedule b:PreferNoSchedule --overwrite",
    "migrate old --to new --yes --timeout 170s --soak 0 --surge",
];

#[test]
fn every_round_finishes_loses_nothing_and_is_undone() {
    let (mut plane, first) = (ControlPlane::start(), how_many("FIRST_ROUND", 0));
    for seed in first..first + how_many("ROUNDS", 8) {
        let start = Instant::now();
        Round::new(&plane, seed).play();
        eprintln!("round {seed} passed in {:.1?}", start.elapsed());
        if has_restart(seed) {
            // Its scheduler and controllers may lag for minutes, which is no part of the next round.
            plane = ControlPlane::start();
        } else {
            plane.wipe();
        }
    }
}

fn has_restart(seed: u64) -> bool {
    matches!(seed % 23, 7 | 9)
}

struct Round<'a> {
    plane: &'a ControlPlane,
    seed: u64,
    rng: Rng,
    command: &'static str,
    kubeconfig: PathBuf,
    _proxy: Proxy,
}

impl<'a> Round<'a> {
    fn new(plane: &'a ControlPlane, seed: u64) -> Self {
        let mut rng = Rng::with_seed(seed);
        let proxy = faulty(plane, rng.fork());
        let kubeconfig = match seed % 5 {
            1 => plane.kubeconfig_through(&proxy, expiring_user(plane)),
            _ => proxy.kubeconfig.clone(),
        };
        Self {
            plane,
            seed,
            rng,
            command: COMMANDS[seed as usize % COMMANDS.len()],
            kubeconfig,
            _proxy: proxy,
        }
    }

    fn play(mut self) {
        let (plane, is_migration) = (self.plane, self.command.starts_with("migrate"));
        self.populate(is_migration);
        let (mut expected, pods) =
            (plane.undoable_state(), is_migration.then(|| plane.record("/api/v1/pods")));
        // A rival on an overlapping pool. Without budgets nothing could keep two drains in step.
        let rival = match self.seed % 3 {
            0 if is_migration => Some("cordon old extra --prioritize new --priority 50"),
            0 => Some("cordon old extra --prioritize spare"),
            1 => Some("node taint --pool old,extra rival:PreferNoSchedule"),
            _ => None,
        };
        let rival_run = rival.map(|line| self.start(line));
        let doomed = self.start(self.command);
        self.pause();
        self.meddle(&mut expected, is_migration);
        self.pause();
        drop(doomed);

        // A restart breaks off the recording, so that has its own turn.
        let is_restarted = has_restart(self.seed);
        if is_restarted {
            pods.iter().for_each(|pods| self.check_availability(pods));
            let interrupted = self.start(self.command);
            self.pause();
            plane.restart_api_server(|| {});
            if interrupted.wait().status == Some(0) {
                self.check_finished();
            }
        }
        self.insist(self.command);
        self.check_finished();
        if let Some((line, run)) = rival.zip(rival_run)
            && run.wait().status != Some(0)
        {
            self.insist(line);
        }
        pods.iter().filter(|_| !is_restarted).for_each(|pods| self.check_availability(pods));
        self.undo_all();
        assert_eq!(plane.undoable_state(), expected, "round {}", self.seed);
    }

    fn populate(&mut self, is_migration: bool) {
        let plane = self.plane;
        let tainted =
            json!({ "spec": { "taints": [{ "key": "a", "value": "1", "effect": "NoSchedule" }] } });
        let cordoned = json!({ "spec": { "unschedulable": true } });
        let odd = [
            node("old-t", "old").with(tainted),
            node("old-c", "old").with(cordoned.clone()),
            node("old-gone", "old").with(json!({ "status": { "allocatable": { "pods": "0" } } })),
        ];
        plane.create_all(
            pool("old", 3).chain(odd).chain(self.rng.bool().then(|| priorities(RULES))),
        );
        if is_migration {
            let apps = [("web", 5), ("plain", 3), ("solo", 1), ("victim", 2)];
            plane.create_all(apps.map(|(name, replicas)| {
                labelled(deployment(name, replicas), READY_AFTER_MS, "60")
            }));
            plane.create(budget("web", json!({ "maxUnavailable": 2 })));
            plane.settle();
        }
        plane.create_all(pool("new", 2).chain([node("extra-0", "extra")]));
    }

    /// Other people's edits, which must all survive, and things that vanish.
    fn meddle(&mut self, expected: &mut Value, is_migration: bool) {
        let plane = self.plane;
        let edit = |path: &str, change: &dyn Fn(&Value) -> Value| loop {
            let object = plane.get(path);
            let guard =
                json!({ "metadata": { "resourceVersion": object["metadata"]["resourceVersion"] } });
            if plane.try_send("PATCH", path, &change(&object).with(guard)).is_ok() {
                break;
            }
        };
        let taint = json!({ "key": "theirs", "effect": "PreferNoSchedule" });
        edit("/api/v1/nodes/old-0", &|node| {
            let taints = node["spec"]["taints"].as_array().into_iter().flatten().chain([&taint]);
            json!({ "spec": { "taints": Vec::from_iter(taints) } })
        });
        expected["nodes"]["old-0"][0]["taints"] = json!([taint]);
        if !expected["priorities"].is_null() {
            edit(PRIORITIES, &|config_map| {
                let text =
                    [THEIR_RULE, config_map["data"]["priorities"].as_str().unwrap()].concat();
                json!({ "data": { "priorities": text } })
            });
            expected["priorities"][0]["priorities"] = [THEIR_RULE, RULES].concat().into();
        }
        plane.delete("/api/v1/nodes/old-gone");
        expected["nodes"].as_object_mut().unwrap().remove("old-gone");
        if is_migration {
            plane.delete("/api/v1/namespaces/default/pods?labelSelector=app%3Dvictim");
        }
    }

    fn undo_all(&mut self) {
        let ids = || {
            let history =
                poolwright!("history -o json").on(self.plane.kubeconfig()).exits(0).json();
            Vec::from_iter(
                history["operations"]
                    .as_array()
                    .unwrap()
                    .iter()
                    .map(|it| it["id"].as_str().unwrap().to_owned()),
            )
        };
        let mut all = ids();
        assert!(all.len() <= 2, "round {}: a rerun made a new operation: {all:?}", self.seed);
        self.rng.shuffle(&mut all);
        for id in all {
            let (line, pause) = (format!("undo {id}"), Duration::from_millis(self.rng.u64(..250)));
            let doomed = self.start(&line);
            sleep(pause);
            drop(doomed);
            for tries in 1.. {
                if !ids().contains(&id) {
                    break;
                }
                assert!(tries <= TRIES, "round {}: {line} never finishes", self.seed);
                let status = self.start(&line).wait().status;
                assert!(
                    status != Some(0) || !ids().contains(&id),
                    "round {}: {line} left records",
                    self.seed
                );
            }
        }
    }

    fn start(&self, line: &str) -> Running {
        poolwright!(line).line("--request-timeout 1s").on(&self.kubeconfig).start()
    }

    fn pause(&mut self) {
        let longest = if self.command.starts_with("migrate") { 900 } else { 150 };
        sleep(Duration::from_millis(self.rng.u64(..longest)));
    }

    fn insist(&self, line: &str) {
        let mut failures = String::new();
        for _ in 0..TRIES {
            let finished = self.start(line).wait();
            match finished.status {
                Some(0) => return,
                Some(1) if !finished.stderr.contains("error[timeout]") => {
                    failures += &finished.stderr
                }
                _ => panic!("round {}: {line}: {finished}", self.seed),
            }
        }
        panic!("round {}: {line} never finishes:\n{failures}", self.seed);
    }

    fn check_finished(&self) {
        let nodes = self.plane.list(&format!("/api/v1/nodes?labelSelector={POOL_LABEL}%3Dold"));
        let is_done = match self.command.split(' ').next() {
            Some("node") => nodes.iter().all(|node| {
                ["\"2\"", "\"b\""].iter().all(|it| node["spec"]["taints"].to_string().contains(it))
            }),
            _ => {
                nodes.iter().all(|node| node["spec"]["unschedulable"] == true)
                    && self.plane.priorities().contains(".*new.*")
                    && self.plane.apps_on("old").is_empty()
            }
        };
        assert!(
            is_done,
            "round {}: exit 0 with work left: {}",
            self.seed,
            self.plane.undoable_state()
        );
    }

    fn check_availability(&self, pods: &poolwright_harness::Recording) {
        let (fewest, solo) = (pods.fewest_ready(), usize::from(self.command.ends_with("--surge")));
        assert!(
            fewest["web"] >= 3 && fewest["plain"] >= 2 && fewest["solo"] >= solo,
            "round {}: {fewest:?}",
            self.seed
        );
    }
}

/// About one request in five goes wrong. Lists often come in small pages, so that they can break half way.
fn faulty(plane: &ControlPlane, rng: Rng) -> Proxy {
    let rng = Mutex::new(rng);
    plane.proxy(move |request| {
        if is_expired(&request.token) {
            return Action::Refuse(401);
        }
        let mut rng = rng.lock().unwrap();
        let is_list = request.is_list();
        match rng.u8(..70) {
            0 => Action::Refuse(429),
            1 | 2 => Action::Refuse(500),
            3 | 4 => Action::Refuse(503),
            5 | 6 => Action::Reset,
            7 => Action::Stall,
            8..=12 if request.is_write() => Action::LoseReply,
            13..=16 if request.is_write() => Action::Refuse(409),
            8..=16 if is_list && request.query.contains("continue=") => Action::Refuse(410),
            8..=30 if request.is_watch() => {
                Action::ExpireWatch(Duration::from_millis(rng.u64(..600)))
            }
            31.. if is_list => Action::ForwardInPages(4),
            _ => Action::Forward,
        }
    })
}

/// A user whose credential plugin hands out a new token each time, good for two seconds.
fn expiring_user(plane: &ControlPlane) -> Value {
    let script = r#"now=$(date +%s)
        printf '{"apiVersion":"client.authentication.k8s.io/v1","kind":"ExecCredential","status":{"token":"%s@%s","expirationTimestamp":"%s"}}' \
            "$0" $((now + 2)) "$(date -u -d @$((now + 2)) +%FT%TZ)""#;
    let arguments = json!(["-c", script, plane.admin_token]);
    json!({ "exec": { "apiVersion": "client.authentication.k8s.io/v1", "command": "sh", "args": arguments, "interactiveMode": "Never" } })
}

fn is_expired(token: &str) -> bool {
    let now = std::time::UNIX_EPOCH.elapsed().unwrap().as_secs();
    token.split_once('@').is_some_and(|(_, expiry)| expiry.parse::<u64>().unwrap() < now)
}
