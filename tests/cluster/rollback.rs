//! Moving the pods back.

use std::sync::atomic::{AtomicBool, Ordering};

use poolwright_harness::{
    Action, CRASH_LOOP, ControlPlane, NodeGroup, fixtures::*, poolwright, wait_until,
};
use serde_json::{Value, json};

use crate::{mixed_cluster, on, two_pools};

const MIGRATE: &str = "migrate old --to new --yes --soak 0";
const ROLLBACK: &str = "rollback --yes --soak 0";

fn pool_labelled(name: &str, size: usize, label: &str, value: &str) -> Vec<Value> {
    pool(name, size)
        .map(|node| node.with(json!({ "metadata": { "labels": { label: value } } })))
        .collect()
}

fn history(plane: &ControlPlane) -> Value {
    on(plane, "history -o json").exits(0).json()["operations"].take()
}

#[test]
fn migrating_back_without_an_undo_works() {
    let plane = ControlPlane::lease();
    mixed_cluster(&plane);
    plane.create_all(pool("new", 6));
    let before = plane.undoable_state();
    let pods = plane.record("/api/v1/pods");
    on(&plane, MIGRATE).exits(0);
    on(&plane, "migrate new --to old --yes --soak 0").exits(0).stdout_has("Uncordon 6 nodes");
    assert_eq!(plane.apps_on("old").len(), 54);
    assert!(plane.cordoned().iter().all(|node| node.starts_with("new")));
    assert!(pods.most_pods_unavailable() <= 14 && pods.most_apps_down() <= 3);
    for _ in 0..2 {
        on(&plane, "undo").exits(0);
    }
    assert_eq!(plane.undoable_state(), before);
}

#[test]
fn a_target_that_others_have_cordoned_and_that_cannot_grow_is_an_error() {
    let plane = ControlPlane::lease();
    two_pools(&plane, [deployment("web", 2)]);
    plane.kubectl("cordon new-0 new-1").exits(0);
    on(&plane, MIGRATE).exits(3).stdout_has("error[target-cordoned]");
    let autoscaler = plane.autoscaler([NodeGroup::new("new")]);
    autoscaler.wait_for_scans();
    on(&plane, MIGRATE).exits(0).stdout_has("warning[target-cordoned]");
}

#[test]
fn a_rollback_brings_the_old_nodes_back_and_leaves_the_targets_own_pods() {
    let plane = ControlPlane::lease();
    plane.create_all(pool("new", 1).chain([deployment("resident", 2)]));
    plane.settle();
    plane.kubectl("cordon new-0").exits(0);
    plane.create_all(pool("old", 1).chain([deployment("web", 3), deployment("solo", 1)]));
    plane.settle();
    plane.kubectl("uncordon new-0").exits(0);
    on(&plane, "cordon old").exits(0);
    let id = on(&plane, MIGRATE).line("-o json").exits(0).json()["id"].take();
    plane.delete("/api/v1/nodes/old-0");

    let _autoscaler = plane.autoscaler([NodeGroup::new("old"), NodeGroup::new("new")]);
    let pods = plane.record("/api/v1/pods");
    let done = on(&plane, ROLLBACK).arg(id.as_str().unwrap()).line("-o json").exits(0).json();
    assert_eq!((&done["id"], &done["migration"]["placeholders"]), (&id, &json!(4)));
    assert_eq!((plane.apps_on("new"), plane.apps_on("old").len()), (vec!["resident".into(); 2], 4));
    assert_eq!(
        (plane.cordoned().len(), pods.fewest_ready()["web"], history(&plane)),
        (0, 2, json!([]))
    );
    on(&plane, ROLLBACK).exits(0).stdout_has("nothing-to-undo");
}

#[test]
fn a_rollback_counts_as_done_though_the_log_never_heard_of_its_undo() {
    let plane = ControlPlane::lease();
    two_pools(&plane, [deployment("web", 2)]);
    let id = on(&plane, MIGRATE).line("-o json").exits(0).json()["id"].take();
    on(&plane, ROLLBACK).exits(0);
    let path = "/api/v1/namespaces/kube-system/configmaps/poolwright-operations";
    let log = plane.get(path)["data"].take();
    let is_undo = |entry: &Value| entry.as_str().unwrap().contains(r#""outcome":"undone""#);
    let (key, _) = log.as_object().unwrap().iter().find(|(_, entry)| is_undo(entry)).unwrap();
    plane.patch(path, json!({ "data": { key: null } }));

    let status = on(&plane, "status -o json").arg(id.as_str().unwrap()).exits(0).json();
    assert_eq!(status["operations"][0]["outcome"], "undone");
    on(&plane, ROLLBACK).exits(0).stdout_has("nothing-to-undo");
}

#[test]
fn a_rollback_keeps_its_records_while_a_checkpoint_is_left() {
    let plane = ControlPlane::lease();
    two_pools(&plane, [deployment("web", 2)]);
    let before = plane.undoable_state();
    on(&plane, MIGRATE).exits(0);
    let proxy = plane.proxy(|request| {
        match request.method == "DELETE" && request.path.contains("checkpoint") {
            true => Action::Refuse(409),
            false => Action::Forward,
        }
    });
    poolwright!(ROLLBACK).on(&proxy.kubeconfig).exits(1);
    on(&plane, ROLLBACK).exits(0);
    assert_eq!(plane.undoable_state(), before);
}

#[test]
fn no_pod_moves_while_a_checkpoint_lacks_its_workload() {
    let plane = ControlPlane::lease();
    two_pools(&plane, [deployment("web", 2)]);
    let before = plane.undoable_state();
    let is_created = AtomicBool::new(false);
    let proxy = plane.proxy(move |request| {
        let has_name = |name: &str| name.contains("poolwright-checkpoint");
        let creates = request.body["metadata"]["name"].as_str().is_some_and(has_name);
        match is_created.fetch_or(creates, Ordering::Relaxed) && has_name(&request.path) {
            true => Action::Refuse(409),
            false => Action::Forward,
        }
    });
    poolwright!(MIGRATE).on(&proxy.kubeconfig).exits(1).stderr_has("cannot delete configmaps");
    assert_eq!(plane.apps_on("old").len(), 2);

    on(&plane, MIGRATE).exits(0);
    on(&plane, ROLLBACK).exits(0);
    assert_eq!((plane.undoable_state(), plane.apps_on("old").len()), (before, 2));
}

#[test]
fn on_failure_it_rolls_back_by_itself() {
    let plane = ControlPlane::lease();
    plane.create_all(pool("old", 1).chain([deployment("web", 3), deployment("solo", 1)]));
    plane.settle();
    plane.create_all(pool_labelled("new", 1, CRASH_LOOP, ""));
    let before = plane.undoable_state();
    on(&plane, MIGRATE)
        .line("--on-failure rollback")
        .exits(1)
        .stderr_has("error[replacement-unhealthy]")
        .stderr_has("Everything was put back");
    assert_eq!((plane.undoable_state(), plane.apps_on("old").len()), (before, 4));
}

#[test]
fn crashing_pods_that_a_budget_protects_need_an_explicit_flag() {
    let plane = ControlPlane::lease();
    two_pools(&plane, [deployment("web", 3), budget("web", json!({ "maxUnavailable": 1 }))]);
    let before = plane.undoable_state();
    on(&plane, MIGRATE).exits(0);
    for pod in plane.list("/api/v1/pods") {
        let path = format!(
            "/api/v1/namespaces/default/pods/{}/status",
            pod["metadata"]["name"].as_str().unwrap()
        );
        plane.patch(
            &path,
            json!({ "status": { "conditions": [{ "type": "Ready", "status": "False" }] } }),
        );
    }
    wait_until("the budget knows", || {
        plane.list("/apis/policy/v1/poddisruptionbudgets")[0]["status"]["currentHealthy"] == 0
    });
    on(&plane, ROLLBACK)
        .exits(3)
        .stdout_has("error[budget-protects-unhealthy]")
        .stdout_has("--delete-unhealthy-pods");
    on(&plane, ROLLBACK).line("--delete-unhealthy-pods").exits(0);
    assert_eq!((plane.undoable_state(), plane.apps_on("old").len()), (before, 3));
}

#[test]
fn one_that_fails_leaves_neither_pool_cordoned_and_can_be_run_again() {
    let plane = ControlPlane::lease();
    plane.create_all(pool("old", 1).chain([deployment("web", 3)]));
    plane.settle();
    plane.create_all(pool("new", 1));
    on(&plane, MIGRATE).exits(0);
    let set_crashing = |value: Value| {
        plane.patch(
            "/api/v1/nodes/old-0",
            json!({ "metadata": { "labels": { CRASH_LOOP: value } } }),
        )
    };
    set_crashing("".into());
    on(&plane, ROLLBACK).exits(1).stderr_has("error[replacement-unhealthy]");
    assert_eq!(plane.cordoned().len(), 0);

    set_crashing(Value::Null);
    plane.delete("/api/v1/namespaces/default/pods?fieldSelector=spec.nodeName%3Dold-0");
    plane.settle();
    on(&plane, ROLLBACK).exits(0);
    assert_eq!((plane.apps_on("old").len(), history(&plane)), (3, json!([])));
}

#[test]
fn rolling_back_a_migration_back_leaves_no_earlier_cordon_either() {
    let plane = ControlPlane::lease();
    two_pools(&plane, [deployment("web", 2)]);
    on(&plane, MIGRATE).exits(0);
    on(&plane, "migrate new --to old --yes --soak 0").exits(0);
    on(&plane, ROLLBACK).exits(0);
    assert_eq!((plane.cordoned().len(), plane.apps_on("new").len()), (0, 2));
}

#[test]
fn another_controllers_cordon_outlasts_a_rollback_and_a_migration_back() {
    for line in [ROLLBACK, "migrate new --to old --yes --soak 0"] {
        let plane = ControlPlane::lease();
        two_pools(&plane, [deployment("web", 2)]);
        on(&plane, MIGRATE).exits(0);
        for is_cordoned in [false, true] {
            let patch = json!({ "spec": { "unschedulable": is_cordoned } });
            plane.patch("/api/v1/nodes/old-0?fieldManager=kured", patch);
        }
        on(&plane, line).exits(0);
        assert!(plane.cordoned().contains(&"old-0".into()), "{line}");
        assert_eq!(plane.apps_on("old-1"), ["web", "web"], "{line}");
    }
}
