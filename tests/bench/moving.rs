//! Cordoning and draining, beside kubectl.

use std::time::Duration;

use futures::{StreamExt, stream};
use poolwright_harness::{ControlPlane, fixtures::*, poolwright};
use serde_json::{Value, json};

use crate::{
    Report,
    measure::{cpu_seconds, measure, median, timed, timed_until_ready},
    report::ratio,
};

/// Sixteen PATCHes at a time, with no reading, checking or recording.
fn bare_patches(plane: &ControlPlane, pool: &str, size: usize, unschedulable: bool) {
    let patch = json!({ "spec": { "unschedulable": unschedulable } });
    let send = async |index| {
        plane
            .send("PATCH".parse().unwrap(), &format!("/api/v1/nodes/{pool}-{index}"), &patch)
            .await
            .unwrap();
    };
    plane.block_on(stream::iter(0..size).for_each_concurrent(16, send));
}

pub fn cordon(report: &mut Report) {
    let plane = ControlPlane::start_bare();
    let ours = |pool: &str, size| {
        median(|| {
            let usage = measure(poolwright!(format!("cordon {pool}")).on(plane.kubeconfig()));
            assert_eq!(plane.cordoned().len(), size);
            poolwright!("undo").on(plane.kubeconfig()).exits(0);
            usage
        })
    };
    plane.create_all(pool("small", 200));
    let (us, peer) = (
        ours("small", 200).seconds,
        measure(plane.kubectl(&format!("cordon -l {POOL_LABEL}=small"))).seconds,
    );
    report.row(
        "Cordon 200 nodes",
        &format!("{us:.2} s"),
        &format!("`kubectl cordon -l`: {peer:.1} s"),
        &ratio(us, peer),
    );

    plane.wipe();
    plane.create_all(pool("large", 1000));
    let us = ours("large", 1000).seconds;
    let bare = median(|| {
        let usage = timed(|| bare_patches(&plane, "large", 1000, true));
        bare_patches(&plane, "large", 1000, false);
        usage
    });
    let peer = format!("Plain PATCH requests, 16 at a time: {:.2} s", bare.seconds);
    report.row("Cordon 1,000 nodes", &format!("{us:.2} s"), &peer, &ratio(us, bare.seconds));
}

/// Each app's pods in turn, all apps at once, asking again every 100 ms while a budget refuses.
fn bare_evictions(plane: &ControlPlane) {
    let pods = plane.list("/api/v1/pods");
    let evict = async |replicas: &[Value]| {
        for name in replicas.iter().map(|pod| pod["metadata"]["name"].as_str().unwrap()) {
            let path = format!("/api/v1/namespaces/default/pods/{name}/eviction");
            let body = json!({ "apiVersion": "policy/v1", "kind": "Eviction", "metadata": { "name": name } });
            while plane.send("POST".parse().unwrap(), &path, &body).await.is_err() {
                tokio::time::sleep(Duration::from_millis(100)).await;
            }
        }
    };
    bare_patches(plane, "old", 20, true);
    plane.block_on(stream::iter(pods.chunks(5)).for_each_concurrent(None, evict));
}

/// Each way of draining is timed until the last replacement is Ready.
pub fn drain(report: &mut Report) {
    let plane = ControlPlane::start();
    let run = |drain: &dyn Fn()| {
        plane.wipe();
        plane.create_all(pool("old", 20));
        for name in (0..40).map(|index| format!("app-{index}")) {
            plane.create_all([deployment(&name, 5), budget(&name, json!({ "maxUnavailable": 1 }))]);
        }
        plane.settle();
        plane.create_all(pool("new", 20));
        let pods = plane.record("/api/v1/pods");
        let usage = timed_until_ready(&pods, 200, drain);
        let fewest = pods.fewest_ready();
        assert!(fewest.values().all(|ready| *ready >= 4), "a budget was exceeded: {fewest:?}");
        usage
    };
    let migrate = || {
        measure(poolwright!("migrate old --to new --yes --soak 0").on(plane.kubeconfig()));
    };
    let us = median(|| run(&migrate)).seconds;
    let bare = median(|| run(&|| bare_evictions(&plane))).seconds;
    let kubectl = run(&|| kubectl_drain(&plane)).seconds;
    report.row(
        "Drain 20 nodes that run 40 Deployments of 5 replicas, each with `maxUnavailable: 1`, with `--soak 0`",
        &format!("{us:.1} s, with no budget exceeded"),
        &format!("`kubectl drain -l`: {kubectl:.1} s; plain eviction requests: {bare:.1} s"),
        &format!("{} than kubectl; {:.2}x the time of plain requests", ratio(us, kubectl), us / bare),
    );
}

/// How a live migration's own processor time grows with the number of pods.
pub fn cpu(report: &mut Report) {
    let migrate = |pods: usize| {
        let plane = ControlPlane::start();
        plane.create_all(pool("old", pods / 30));
        for name in (0..pods / 5).map(|index| format!("app-{index}")) {
            plane.create_all([deployment(&name, 5), budget(&name, json!({ "maxUnavailable": 1 }))]);
        }
        plane.settle();
        plane.create_all(pool("new", pods / 30));
        let seconds =
            cpu_seconds(poolwright!("migrate old --to new --yes --soak 0").on(plane.kubeconfig()));
        assert_eq!(plane.ready_apps_on("new").len(), pods);
        seconds
    };
    let [full, tenth] = [3000, 300].map(|pods| {
        let mut runs = [(); 3].map(|()| migrate(pods));
        runs.sort_by(f64::total_cmp);
        runs[1]
    });
    report.growth(
        "A live migration of 3,000 pods, in Deployments of 5 with `maxUnavailable: 1`",
        &format!("{full:.2} CPU seconds"),
        &format!("{tenth:.2} CPU seconds"),
        &format!("{:.1}x the CPU time", full / tenth),
    );
}

/// Drains the pool `old`, however long that takes.
pub fn kubectl_drain(plane: &ControlPlane) {
    measure(plane.kubectl(&format!("drain -l {POOL_LABEL}=old --ignore-daemonsets")));
}
