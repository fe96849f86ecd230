//! `poolwright run`: the election, the probes, and outliving the API server.

pub mod eviction_webhook;
pub mod rebalance;

use std::{
    io::{Read, Write},
    net::TcpStream,
};

use poolwright_harness::{ControlPlane, Running, fixtures::*, free_port, wait_until};
use serde_json::Value;

use crate::{
    annotator::{owned, value},
    on,
    resizer::resources,
};

const LEASE: &str = "/apis/coordination.k8s.io/v1/namespaces/default/leases/poolwright";
const CONFIG: &str = "
version: 1
leader_election: {lease_duration: 4s, renew_deadline: 3s, retry_period: 250ms}
annotator: {}
resizers:
- deployment: addon
  container: main
  poll_period: 100ms
  policy: {estimator: linear, cpu: '0', extra_cpu: 100m}
";

/// The whole reply, or nothing if the port is closed.
pub fn get(port: u16, path: &str) -> String {
    let mut reply = String::new();
    let _ = TcpStream::connect(("127.0.0.1", port)).and_then(|mut socket| {
        write!(socket, "GET {path} HTTP/1.0\r\n\r\n")?;
        socket.read_to_string(&mut reply)
    });
    reply
}

fn start(plane: &ControlPlane) -> (Running, u16) {
    let port = free_port();
    let running = on(plane, &format!("run --config - --log-format json --listen 127.0.0.1:{port}"))
        .stdin(CONFIG)
        .start();
    wait_until("it is ready", || get(port, "/readyz").contains("200 OK"));
    (running, port)
}

fn acts(plane: &ControlPlane, name: &str, cpu: &str) {
    wait_until("both controllers act", || {
        value(plane, "default", name) == "true" && resources(plane)["limits"]["cpu"] == cpu
    });
}

#[test]
fn one_replica_acts_and_the_other_takes_over_when_it_dies() {
    let plane = ControlPlane::lease();
    let _ = plane.try_send("DELETE", LEASE, &Value::Null);
    plane.create_all([deployment("addon", 0), node("a", "a"), owned("default", "a", "App")]);
    let (first, first_port) = start(&plane);
    let (second, second_port) = start(&plane);
    acts(&plane, "a", "100m");
    wait_until("it is counted", || {
        get(first_port, "/metrics").contains("poolwright_annotated_pods_total 1")
    });
    assert!(get(second_port, "/metrics").contains("poolwright_leader 0"));
    assert!(get(second_port, "/healthz").contains("200 OK"));

    drop(first);
    plane.create_all([node("b", "a"), owned("default", "b", "App")]);
    acts(&plane, "b", "200m");
    // By the Lease's own count, the first held it once and the second once.
    assert_eq!(plane.get(LEASE)["spec"]["leaseTransitions"], 1);
    second.signal("TERM");
    let log = second.wait().exits(0).stderr;
    assert!(log.lines().all(|line| serde_json::from_str::<Value>(line).is_ok()), "{log}");
    assert_eq!(plane.get(LEASE)["spec"]["holderIdentity"], Value::Null);
}

#[test]
fn both_controllers_outlive_the_api_server() {
    let plane = ControlPlane::start_bare();
    plane.create_all([deployment("addon", 0), node("a", "a")]);
    let (mut running, _) = start(&plane);
    for (name, cpu, is_long) in [("b", "200m", false), ("c", "300m", true)] {
        let losses = running.stderr().matches("lost the Lease").count();
        plane.restart_api_server(|| {
            wait_until("the Lease is lost", || {
                !is_long || running.stderr().matches("lost the Lease").count() > losses
            });
        });
        plane.create_all([node(name, "a"), owned("default", name, "App")]);
        acts(&plane, name, cpu);
    }
    assert!(running.is_running());
}

#[test]
fn a_bad_config_is_refused_with_its_line() {
    let run =
        poolwright_harness::poolwright!("run --config -").stdin(CONFIG.replace("100m}", "ten}"));
    run.exits(2).stderr_has("stdin:9:");
}
