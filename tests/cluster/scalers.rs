//! What a run holds while it lasts: the scalers' pause, the spot pools, and the reserved room.

use poolwright_harness::{
    CRASH_LOOP, ControlPlane, NEVER_READY, NodeGroup, STOP_AFTER_MS, fixtures::*, wait_until,
};
use serde_json::{Value, json};

use crate::{label_pool, on, path_of, two_pools};

const MIGRATE: &str = "migrate old --to new --yes";
const SPOT: &str = "cloud.google.com/gke-spot";

/// It is so large that the scheduler prefers it.
fn spot_node() -> Value {
    let size = json!({ "cpu": "64", "memory": "256Gi" });
    node("spot-0", "spot").with(
        json!({ "metadata": { "labels": { SPOT: "true" } }, "status": { "allocatable": size } }),
    )
}

#[test]
fn the_scalers_pause_on_the_nodes_that_are_emptied_and_reserved_for_as_long_as_the_run() {
    let plane = ControlPlane::lease();
    let theirs = json!({ "metadata": { "annotations": { "cluster-autoscaler.kubernetes.io/scale-down-disabled": "false" } } });
    plane.create_all([node("old-0", "old").with(theirs), deployment("web", 3)]);
    plane.settle();
    plane.create(node("other-0", "other").with(json!({ "spec": { "unschedulable": true } })));
    let _autoscaler = plane.autoscaler([NodeGroup::new("new")]);
    let mut expected = plane.undoable_state();
    expected["nodes"]["new-auto-0"] = json!([{}, null]);
    let mut running = on(&plane, MIGRATE).line("--soak 2s").start();
    running.says("watching the canary");
    assert_eq!(plane.paused(), ["new-auto-0", "old-0"]);
    running.wait().exits(0);
    assert_eq!(plane.paused(), [""; 0]);
    on(&plane, "undo").exits(0);
    assert_eq!(plane.undoable_state(), expected);
}

#[test]
fn after_a_brake_they_stay_paused_until_undo_rollback_or_finish() {
    for way_out in ["undo", "rollback --yes --soak 0", "finish"] {
        let plane = ControlPlane::lease();
        two_pools(&plane, [deployment("web", 3)]);
        label_pool(&plane, "new", CRASH_LOOP, "");
        let failed = on(&plane, MIGRATE).line("-o json").exits(1).json();
        assert_eq!(plane.paused(), ["old-0", "old-1"]);
        if way_out == "finish" {
            label_pool(&plane, "new", CRASH_LOOP, Value::Null);
            plane.delete("/api/v1/namespaces/default/pods");
        }
        on(&plane, way_out).arg(failed["error"]["operation"]["id"].as_str().unwrap()).exits(0);
        let nodes = plane.undoable_state()["nodes"].take();
        assert!(
            nodes.as_object().unwrap().values().all(|it| it[1].is_null()),
            "{way_out}: {nodes}"
        );
    }
}

#[test]
fn on_demand_pods_stay_off_spot_unless_it_is_a_target() {
    let plane = ControlPlane::lease();
    two_pools(&plane, [deployment("web", 3), deployment("solo", 1)]);
    plane.create(spot_node());
    let before = plane.undoable_state();
    for (signal, then) in [("INT", None), ("KILL", Some("undo"))] {
        let mut running = on(&plane, MIGRATE).line("--soak 2m").start();
        running.says("watching the canary");
        assert_eq!(plane.tainted("NoSchedule"), ["spot-0"]);
        let process = running.id();
        running.signal(signal);
        running.wait();
        plane.age_turn_of(process);
        then.inspect(|line| drop(on(&plane, line).exits(0)));
        assert_eq!(plane.tainted("NoSchedule"), [""; 0], "{signal}");
    }
    assert_eq!(plane.undoable_state(), before);

    on(&plane, "drain --pool old --yes --soak 0").exits(0);
    assert_eq!((plane.ready_apps_on("new").len(), plane.tainted("NoSchedule").len()), (4, 0));
    on(&plane, "migrate new --to spot --yes --soak 0").exits(0);
    assert_eq!(plane.ready_apps_on("spot").len(), 4);
}

#[test]
fn spot_stays_closed_until_the_last_replacement_is_available_even_across_a_kill() {
    let plane = ControlPlane::lease();
    two_pools(&plane, [stateful_set("cache", 1)]);
    plane.create(spot_node());
    label_pool(&plane, "new", NEVER_READY, "");
    let mut doomed = on(&plane, MIGRATE).line("--soak 0").start();
    doomed.runs_until("the replacement runs", || {
        let is_on_target = |pod: &Value| pod["spec"]["nodeName"].to_string().contains("new-");
        plane
            .pods_of("cache")
            .iter()
            .any(|it| is_on_target(it) && it["status"]["phase"] == "Running")
    });
    plane.kill(doomed);

    let mut running = on(&plane, MIGRATE).line("--soak 0").start();
    running.says("1 starting");
    assert_eq!(plane.tainted("NoSchedule"), ["spot-0"]);
    label_pool(&plane, "new", NEVER_READY, Value::Null);
    plane.delete(&path_of(&plane.pods_of("cache")[0]));
    running.wait().exits(0);
    assert_eq!(plane.ready_apps_on("new"), ["cache"]);
    assert_eq!(plane.tainted("NoSchedule"), [""; 0]);
}

#[test]
fn a_pod_that_selects_spot_still_gets_there() {
    let plane = ControlPlane::lease();
    let spot_in = |pool| {
        node(&format!("{pool}-spot"), pool)
            .with(json!({ "metadata": { "labels": { SPOT: "true" } } }))
    };
    two_pools(&plane, [deployment("web", 2)]);
    let on_spot = json!({ "spec": { "nodeSelector": { SPOT: "true" } } });
    plane.create_all([spot_in("cheap"), deployment("worker", 2).with_template(on_spot)]);
    plane.settle();
    plane.create(spot_node());
    on(&plane, "drain old-0 old-1 cheap-spot --yes --soak 0 --timeout 30s").exits(0);
    assert_eq!(plane.ready_apps_on("spot"), ["worker"; 2]);
    assert_eq!(plane.ready_apps_on("new"), ["web"; 2]);
}

#[test]
fn a_placeholder_stays_until_the_replacement_exists_and_takes_none_of_its_quota() {
    let plane = ControlPlane::lease();
    plane.create_all(pool("old", 1).chain([labelled(
        stateful_set("db", 1),
        STOP_AFTER_MS,
        "1000",
    )]));
    plane.settle();
    // Nothing gives quota back here, so there is room for the replacement and for no other pod.
    let quota = json!({ "hard": { "pods": "2" } });
    plane.create(json!({ "apiVersion": "v1", "kind": "ResourceQuota", "metadata": { "name": "pods", "namespace": "default" }, "spec": quota }));
    let status = quota.with(json!({ "used": { "pods": "1" } }));
    plane.patch(
        "/api/v1/namespaces/default/resourcequotas/pods/status",
        json!({ "status": status }),
    );
    let _autoscaler = plane.autoscaler([NodeGroup::new("new")]);
    let pods = plane.record("/api/v1/pods");
    let done = on(&plane, MIGRATE).line("--soak 0 --timeout 30s -o json").exits(0).json();
    assert_eq!(
        (done["placeholders"].as_u64(), plane.ready_apps_on("new")),
        (Some(1), vec!["db".into()])
    );

    let position = |is_it: fn(&Value, &Value) -> bool| {
        pods.events().iter().position(|it| is_it(&it["type"], &it["object"]["metadata"]))
    };
    let placeholder_goes = || {
        position(|kind, pod| {
            pod["labels"][PLACEHOLDER_LABEL].is_string()
                && (kind == "DELETED" || pod["deletionTimestamp"].is_string())
        })
    };
    wait_until("the placeholder is seen to go", || placeholder_goes().is_some());
    assert!(
        position(|kind, pod| kind == "ADDED" && pod["name"] == "db-0").unwrap()
            < placeholder_goes().unwrap()
    );
}
