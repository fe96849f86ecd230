//! Migrating to an empty pool, whose nodes the stand-in autoscaler has to bring up.

use std::{fmt, time::Duration};

use poolwright_harness::{ControlPlane, NodeGroup, READY_AFTER_MS, fixtures::*, poolwright};
use serde_json::{Value, json};

use crate::{
    Report,
    measure::{measure, timed_until_ready},
    moving::kubectl_drain,
    report::ratio,
};

const BOOT_TIME: Duration = Duration::from_secs(15);
const READY_AFTER: Duration = Duration::from_secs(3);
const NODES: usize = 40;
/// There are this many Deployments of four replicas, and as many of one. They fill the nodes.
const DEPLOYMENTS: usize = NODES * 4 / 5;
const MIGRATE: &str = "migrate old --to new --yes";

/// Default flags beside `kubectl drain`, once each.
pub fn realistic(report: &mut Report) {
    let target = NodeGroup::new("new")
        .boot_time(BOOT_TIME)
        .label(READY_AFTER_MS, &READY_AFTER.as_millis().to_string());
    let run = |drain: fn(&ControlPlane)| {
        let plane = start_cluster(NODES, realistic_workloads());
        move_pods(&plane, target.clone(), || drain(&plane))
    };
    let us = run(|plane| {
        measure(poolwright!(MIGRATE).on(plane.kubeconfig()));
    });
    eprintln!("poolwright took {us}; now kubectl");
    let kubectl = run(kubectl_drain);
    let work = format!(
        "Migrate {NODES} nodes to an empty pool, with {BOOT_TIME:?} to boot and {READY_AFTER:?} to \
         Ready: {DEPLOYMENTS} Deployments of 4 replicas with `maxUnavailable: 1`, and {DEPLOYMENTS} of one"
    );
    let comparison = format!("`kubectl drain -l`: {kubectl}");
    report.row(&work, &us.to_string(), &comparison, &ratio(us.seconds, kubectl.seconds));
}

/// How close a migration with no soak comes to the time that one node takes to boot.
pub fn scale_up(report: &mut Report) {
    let plane = start_cluster(6, mixed_workloads());
    let us = move_pods(&plane, NodeGroup::new("new").boot_time(BOOT_TIME), || {
        measure(poolwright!(MIGRATE).line("--soak 0").on(plane.kubeconfig()));
    });
    report.row(
        "Migrate 54 pods that need 6 nodes to an empty pool, with `--soak 0`",
        &us.to_string(),
        &format!("A node's boot: {BOOT_TIME:?}"),
        &format!("{:.2} boot times", us.seconds / BOOT_TIME.as_secs_f64()),
    );
}

fn realistic_workloads() -> Vec<Value> {
    let sized = |name: &str, replicas| requesting(deployment(name, replicas), "900m", "1Gi");
    let mut objects = Vec::new();
    for index in 0..DEPLOYMENTS {
        let web = format!("web-{index}");
        objects.extend([sized(&web, 4), budget(&web, json!({ "maxUnavailable": 1 }))]);
        objects.push(sized(&format!("solo-{index}"), 1));
    }
    objects
}

fn start_cluster(nodes: usize, workloads: Vec<Value>) -> ControlPlane {
    let plane = ControlPlane::start();
    plane.create_all(pool("old", nodes));
    plane.create_all(workloads);
    plane.settle();
    plane
}

/// What it took until every replacement was Ready.
struct Outcome {
    seconds: f64,
    pod_seconds_down: f64,
    scale_ups: usize,
    nodes_added: usize,
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { seconds, pod_seconds_down, scale_ups, nodes_added } = self;
        let plural = if *scale_ups == 1 { "" } else { "s" };
        write!(
            f,
            "{seconds:.1} s, {pod_seconds_down:.0} pod-seconds down, \
             {scale_ups} scale-up{plural}, {nodes_added} nodes added"
        )
    }
}

/// The autoscaler can grow only the target, since kubectl has no way to steer it.
fn move_pods(plane: &ControlPlane, target: NodeGroup, drain: impl FnOnce()) -> Outcome {
    let autoscaler = plane.autoscaler([target]);
    let pods = plane.record("/api/v1/pods");
    let usage = timed_until_ready(&pods, pods.initial.len(), drain);
    Outcome {
        seconds: usage.seconds,
        pod_seconds_down: pods.pod_seconds_down(),
        scale_ups: autoscaler.scale_ups(),
        nodes_added: autoscaler.nodes_added(),
    }
}
