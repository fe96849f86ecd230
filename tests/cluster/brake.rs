//! Targets on which pods fail.

use poolwright_harness::{
    CRASH_AFTER_MS, CRASH_LOOP, ControlPlane, IMAGE_PULL_BACK_OFF, NEVER_READY, fixtures::*,
    wait_until,
};
use serde_json::{Value, json};

use crate::{mixed_cluster, on};

#[test]
fn a_broken_target_costs_one_spare_replica_and_no_workload() {
    let plane = ControlPlane::lease();
    mixed_cluster(&plane);
    plane.create_all(pool("new", 6));
    let before = plane.undoable_state();
    for (label, value, reason) in [
        (CRASH_LOOP, "", "CrashLoopBackOff"),
        (IMAGE_PULL_BACK_OFF, "", "ImagePullBackOff"),
        (CRASH_AFTER_MS, "1500", "CrashLoopBackOff"),
        (NEVER_READY, "", "is not Ready after 3s"),
    ] {
        let label_nodes = |value: Value| {
            for index in 0..6 {
                plane.patch(
                    &format!("/api/v1/nodes/new-{index}"),
                    json!({ "metadata": { "labels": { label: value } } }),
                );
            }
        };
        label_nodes(value.into());
        let pods = plane.record("/api/v1/pods");
        let migrate = "migrate old --to new --yes --ready-timeout 3s";
        for _ in 0..2 {
            on(&plane, migrate)
                .exits(1)
                .stderr_has("error[replacement-unhealthy]: Deployment default/web-0 has 5 of 6 replicas Ready")
                .stderr_has(reason)
                .stderr_has("poolwright rollback");
        }
        on(&plane, "rollback --yes --soak 0").exits(0).stdout_has("moved 1 pod back to old");
        assert_eq!((pods.most_pods_unavailable(), pods.most_apps_down()), (1, 0), "{label}");
        assert_eq!((plane.undoable_state(), plane.apps_on("old").len()), (before.clone(), 54));
        label_nodes(Value::Null);
        plane.settle();
    }
}

#[test]
fn a_second_attempt_leaves_the_last_ready_replica_alone() {
    let plane = ControlPlane::lease();
    let full = json!({ "status": { "allocatable": { "pods": "1" } } });
    plane.create_all([node("old-0", "old").with(full), deployment("dns", 2)]);
    wait_until("one replica is Ready", || {
        plane.get("/apis/apps/v1/deployments")["items"][0]["status"]["readyReplicas"] == 1
    });
    let pods = plane.record("/api/v1/pods");
    let line = "migrate old --to spot --yes --no-reserve --timeout 3s";
    on(&plane, line).line("--no-surge").exits(1).stdout_has("warning[last-ready-replica]");
    on(&plane, line).exits(1).stderr_has("error[waiting-for-replacement]");
    assert_eq!(pods.fewest_ready()["dns"], 1);
}

#[test]
fn an_old_pool_that_keeps_growing_stops_the_run() {
    let plane = ControlPlane::lease();
    crate::two_pools(&plane, [deployment("web", 3)]);
    let running = on(&plane, "migrate old --to new --yes").start();
    wait_until("it soaks", || running.stderr().contains("watching the canary"));
    plane.create_all((7..10).map(|index| node(&format!("old-{index}"), "old")));
    running.wait().exits(1).stderr_has("error[old-pool-grows]");
}
