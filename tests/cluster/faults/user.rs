//! Somebody who runs poolwright through a faulty proxy, and runs it again when it fails.

use std::{
    path::PathBuf,
    sync::{
        Mutex,
        atomic::{AtomicU32, Ordering},
    },
    thread::{self, sleep},
    time::Duration,
};

use fastrand::Rng;
use poolwright_harness::{Action, ControlPlane, Finished, Proxy, Running, poolwright};
use serde_json::{Value, json};

use super::kill::Gate;

/// Enough for bad luck, and few enough to notice a command that never can finish.
pub const TRIES: usize = 8;

pub struct User<'a> {
    plane: &'a ControlPlane,
    seed: u64,
    kubeconfig: PathBuf,
    /// In seconds. It starts short, so that a stalled reply costs the round little.
    request_timeout: AtomicU32,
    /// What the commands have printed, which is shown if the round fails.
    transcript: Mutex<String>,
    pub gate: Gate,
    _proxy: Proxy,
}

impl<'a> User<'a> {
    pub fn new(plane: &'a ControlPlane, seed: u64, rng: Rng) -> Self {
        let gate = Gate::default();
        let proxy = faulty(plane, rng, gate.clone());
        let kubeconfig = match seed % 5 {
            1 => plane.kubeconfig_through(&proxy, expiring_user(plane)),
            _ => proxy.kubeconfig.clone(),
        };
        let (request_timeout, transcript) = (1.into(), Mutex::default());
        Self { plane, seed, kubeconfig, request_timeout, transcript, gate, _proxy: proxy }
    }

    pub fn start(&self, line: &str) -> Running {
        let seconds = self.request_timeout.load(Ordering::Relaxed);
        poolwright!(line)
            .line(&format!("--request-timeout {seconds}s"))
            .on(&self.kubeconfig)
            .start()
    }

    /// Waits for a command. A fault may have kept it from giving up its turn, which then expires.
    pub fn finish(&self, running: Running) -> Finished {
        let process = running.id();
        let finished = running.wait();
        self.plane.age_turn_of(process);
        *self.transcript.lock().unwrap() += &finished.to_string();
        // The proxy hardly ever stalls one request three times, so the machine is busy. Do as the help says.
        if finished.stderr.contains("raise --request-timeout") {
            self.request_timeout.fetch_add(2, Ordering::Relaxed);
        }
        finished
    }

    /// Runs a command until it succeeds.
    pub fn insist(&self, line: &str) {
        self.repeat(line, |finished| finished.status == Some(0));
    }

    /// Runs a command until it fails with all these words. It must never succeed.
    pub fn insist_on_failure(&self, line: &str, words: &[&str]) {
        self.repeat(line, |finished| {
            finished.status == Some(1) && words.iter().all(|it| finished.stderr.contains(it))
        });
    }

    fn repeat(&self, line: &str, is_expected: impl Fn(&Finished) -> bool) {
        let mut failures = String::new();
        for _ in 0..TRIES {
            let finished = self.finish(self.start(line));
            if is_expected(&finished) {
                return;
            }
            let may_be_bad_luck =
                finished.status == Some(1) && !finished.stderr.contains("error[timeout]");
            assert!(
                may_be_bad_luck,
                "round {}: {line}: {:?}{finished}",
                self.seed, finished.status
            );
            failures += &finished.stderr;
        }
        panic!("round {}: {line} never ends as it should:\n{failures}", self.seed);
    }

    /// The ids of the operations whose command starts so, the latest first.
    pub fn operations(&self, start: &str) -> Vec<String> {
        let history = crate::on(self.plane, "history -o json").exits(0).json();
        let mut ids = Vec::new();
        for operation in history["operations"].as_array().unwrap() {
            if operation["command"].as_str().unwrap().starts_with(start) {
                ids.push(operation["id"].as_str().unwrap().to_owned());
            }
        }
        ids
    }

    /// Undoes an operation. The first try is killed after a pause.
    pub fn undo(&self, id: &String, rng: &mut Rng) {
        let line = format!("undo {id}");
        let doomed = self.start(&line);
        sleep(Duration::from_millis(rng.u64(..250)));
        self.plane.kill(doomed);
        let mut status = None;
        let mut tries = 0;
        while self.operations("").contains(id) {
            assert!(status != Some(0), "round {}: {line} left records", self.seed);
            assert!(tries < TRIES, "round {}: {line} never finishes", self.seed);
            status = self.finish(self.start(&line)).status;
            tries += 1;
        }
    }
}

impl Drop for User<'_> {
    fn drop(&mut self) {
        if thread::panicking() {
            eprintln!("round {} ran:{}", self.seed, self.transcript.get_mut().unwrap());
        }
    }
}

/// About one request in five goes wrong. Lists often come in small pages, so that they can break half way.
fn faulty(plane: &ControlPlane, rng: Rng, gate: Gate) -> Proxy {
    let rng = Mutex::new(rng);
    plane.proxy(move |request| {
        if is_expired(&request.token) {
            return Action::Refuse(401);
        }
        if let Some(action) = gate.intercept(request) {
            return action;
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
