//! Cordoning and draining, beside kubectl.

use std::time::Duration;

use futures::{StreamExt, stream};
use poolwright_harness::{ControlPlane, fixtures::*, poolwright, wait_until};
use serde_json::{Value, json};

use crate::{
    Report,
    measure::{Usage, measure, median, timed},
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
    let ratio = peer / us;
    report.row(
        "Cordon 200 nodes",
        &format!("{us:.2} s"),
        &format!("`kubectl cordon -l` {peer:.1} s"),
        &format!("40x faster: {ratio:.0}x"),
        ratio >= 40.0,
    );

    plane.wipe();
    plane.create_all(pool("large", 1000));
    let us = ours("large", 1000).seconds;
    let bare = median(|| {
        let usage = timed(|| bare_patches(&plane, "large", 1000, true));
        bare_patches(&plane, "large", 1000, false);
        usage
    });
    let (peer, ratio) =
        (format!("16 bare parallel PATCHes {:.2} s", bare.seconds), us / bare.seconds);
    report.row(
        "Cordon 1,000 nodes",
        &format!("{us:.2} s"),
        &peer,
        &format!("within 1.5x: {ratio:.2}x"),
        ratio <= 1.5,
    );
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
    wait_until("the pods are gone", || plane.apps_on("old").is_empty());
}

pub fn drain(report: &mut Report) {
    let plane = ControlPlane::start();
    let run = |drain: &dyn Fn() -> Usage| {
        plane.wipe();
        plane.create_all(pool("old", 20));
        for name in (0..40).map(|index| format!("app-{index}")) {
            plane.create_all([deployment(&name, 5), budget(&name, json!({ "maxUnavailable": 1 }))]);
        }
        plane.settle();
        plane.create_all(pool("new", 20));
        let pods = plane.record("/api/v1/pods");
        let usage = drain();
        assert_eq!(plane.apps_on("old").len(), 0);
        (usage, pods.fewest_ready().into_values().all(|fewest| fewest >= 4))
    };
    let mut are_kept = true;
    let us = median(|| {
        let (usage, is_kept) =
            run(&|| measure(poolwright!("migrate old --to new --yes").on(plane.kubeconfig())));
        are_kept &= is_kept;
        usage
    });
    let (peer, _) =
        run(&|| measure(plane.kubectl(&format!("drain -l {POOL_LABEL}=old --ignore-daemonsets"))));
    let (bare, _) = run(&|| timed(|| bare_evictions(&plane)));
    let (ratio, budgets) = (
        peer.seconds / us.seconds,
        if are_kept { "no budget exceeded" } else { "a budget exceeded" },
    );
    report.row(
        "Drain 20 nodes: 40 Deployments of 5, each with `maxUnavailable: 1`",
        &format!("{:.1} s, {budgets}", us.seconds),
        &format!("`kubectl drain -l` {:.1} s; bare evictions {:.1} s", peer.seconds, bare.seconds),
        &format!("5x faster: {ratio:.1}x"),
        ratio >= 5.0 && are_kept,
    );
}
