//! Moving single replicas with no downtime.

use poolwright_harness::{
    Action, ControlPlane, READY_AFTER_MS, fixtures::*, poolwright, wait_until,
};
use serde_json::{Value, json};

use crate::{migrate::slow, on, two_pools};

const SURGE: &str = "migrate old --to new --yes --surge --soak 0 --no-reserve";
const SOLO: &str = "/apis/apps/v1/namespaces/default/deployments/solo";

#[test]
fn available_replicas_never_reach_zero_even_across_a_kill() {
    let plane = ControlPlane::lease();
    let solo = labelled(deployment("solo", 1), READY_AFTER_MS, "800")
        .with(json!({ "spec": { "minReadySeconds": 1 } }));
    two_pools(
        &plane,
        [solo, budget("solo", json!({ "minAvailable": 1 })), slow(deployment("other", 1))],
    );
    let (before, pods) = (plane.undoable_state(), plane.record("/api/v1/pods"));
    let deployments = plane.record("/apis/apps/v1/deployments");
    let running = on(&plane, SURGE).start();
    wait_until("it is surged", || plane.get(SOLO)["spec"]["replicas"] == 2);
    drop(running);
    on(&plane, SURGE).exits(0);
    plane.settle();

    assert_eq!((plane.apps_on("old").len(), plane.apps_on("new").len()), (0, 2));
    assert!(pods.fewest_ready().values().all(|fewest| *fewest == 1));
    let available = deployments
        .events()
        .into_iter()
        .map(|it| it["object"]["status"]["availableReplicas"].as_i64());
    assert_eq!(available.min(), Some(Some(1)));
    assert_eq!(plane.undoable_state()["deployments"], before["deployments"]);
    // A rollback would bring back whatever the ReplicaSet had been given.
    assert!(!plane.get("/apis/apps/v1/replicasets").to_string().contains("poolwright/"));
}

#[test]
fn a_surge_that_somebody_has_scaled_back_is_begun_again() {
    let plane = ControlPlane::lease();
    plane.create_all(pool("old", 1).chain([deployment("solo", 1)]));
    plane.settle();
    let running = on(&plane, SURGE).start();
    wait_until("it is surged", || plane.apps_on("").len() == 2);
    drop(running);
    plane.patch(SOLO, json!({ "spec": { "replicas": 1 } }));
    wait_until("it is scaled back", || plane.apps_on("").len() == 1);
    plane.create_all(pool("new", 1));
    on(&plane, SURGE).exits(0).stdout_has("an extra replica");
    assert_eq!(plane.undoable_state()["deployments"]["solo"], json!([1, false]));
}

#[test]
fn a_step_that_the_server_refuses_is_named_and_leaves_no_extra_replica() {
    let plane = ControlPlane::lease();
    for status in [403, 422] {
        two_pools(&plane, [deployment("solo", 1)]);
        let proxy = plane.proxy(move |request| match request.path.contains("/pods/solo-") {
            true => Action::Refuse(status),
            false => Action::Forward,
        });
        poolwright!(SURGE).on(&proxy.kubeconfig).exits(1).stderr_has("surge-failed");
        assert_eq!(plane.undoable_state()["deployments"]["solo"], json!([1, false]));
        plane.wipe();
    }
}

#[test]
fn the_extra_replica_goes_at_the_deadline_or_with_undo() {
    let plane = ControlPlane::lease();
    plane.create_all(pool("old", 1).chain([deployment("solo", 1)]));
    plane.settle();
    let (before, line) =
        (plane.undoable_state(), "migrate old --to spot --yes --surge --no-reserve");
    on(&plane, line).line("--timeout 2s").exits(1).stderr_has("fits on no node");
    assert_eq!(plane.undoable_state()["deployments"], before["deployments"]);

    let running = on(&plane, line).start();
    wait_until("it is surged", || plane.get(SOLO)["spec"]["replicas"] == 2);
    drop(running);
    on(&plane, "undo").exits(0).stdout_has("extra replica removed");
    assert_eq!(plane.undoable_state(), before);
}

#[test]
fn a_failed_pod_left_behind_or_a_scaling_by_somebody_else_does_not_hold_it_up() {
    let plane = ControlPlane::lease();
    plane.create_all(pool("old", 1).chain([slow(deployment("solo", 1))]));
    plane.settle();
    let name = plane.list("/api/v1/pods")[0]["metadata"]["name"].take();
    let status = format!("/api/v1/namespaces/default/pods/{}/status", name.as_str().unwrap());
    plane.patch(&status, json!({ "status": { "phase": "Failed" } }));
    wait_until("it is replaced", || plane.apps_on("old").len() == 2);
    plane.settle();

    let running = on(&plane, SURGE).start();
    wait_until("it is surged", || plane.get(SOLO)["spec"]["replicas"] == 2);

    plane.patch(SOLO, json!({ "spec": { "replicas": 3 } }));
    plane.create_all(pool("new", 1));
    running.wait().exits(0);
    assert_eq!(plane.apps_on("old").len(), 0);
    assert_eq!(plane.undoable_state()["deployments"]["solo"], json!([3, false]));
}

#[test]
fn it_is_refused_where_two_replicas_are_unsafe() {
    let plane = ControlPlane::lease();
    let claim = json!({
        "apiVersion": "v1", "kind": "PersistentVolumeClaim", "metadata": { "name": "data", "namespace": "default" },
        "spec": { "accessModes": ["ReadWriteOnce"], "resources": { "requests": { "storage": "1Gi" } } },
    });
    let volumes = json!([{ "name": "data", "persistentVolumeClaim": { "claimName": "data" } }]);
    two_pools(
        &plane,
        [
            claim,
            deployment("disk", 1)
                .with_template(json!({ "spec": { "volumes": volumes, "nodeName": "old-0" } })),
            deployment("solo", 1).with(json!({ "spec": { "strategy": { "type": "Recreate" } } })),
        ],
    );
    let before = plane.undoable_state();
    on(&plane, SURGE)
        .exits(3)
        .stdout_has("its strategy is Recreate")
        .stdout_has("its claim data is ReadWriteOnce");
    assert_eq!(plane.undoable_state(), before);
}

fn autoscaler(max_replicas: u32) -> Value {
    json!({
        "apiVersion": "autoscaling/v2", "kind": "HorizontalPodAutoscaler",
        "metadata": { "name": "solo", "namespace": "default" },
        "spec": { "scaleTargetRef": { "apiVersion": "apps/v1", "kind": "Deployment", "name": "solo" }, "maxReplicas": max_replicas },
    })
}

#[test]
fn an_autoscaler_is_held_at_two_replicas_and_gets_its_bounds_back() {
    const AUTOSCALER: &str =
        "/apis/autoscaling/v2/namespaces/default/horizontalpodautoscalers/solo";
    let plane = ControlPlane::lease();
    let bounds =
        || ["minReplicas", "maxReplicas"].map(|key| plane.get(AUTOSCALER)["spec"][key].clone());
    for (max_replicas, appears_midway, is_killed) in
        [(5, false, false), (1, true, false), (5, false, true)]
    {
        plane.create_all(
            pool("old", 1)
                .chain([deployment("solo", 1), budget("solo", json!({ "minAvailable": 1 }))]),
        );
        plane.create_all((!appears_midway).then(|| autoscaler(max_replicas)));
        plane.settle();
        let pods = plane.record("/api/v1/pods");
        let running = on(&plane, SURGE).start();
        if appears_midway {
            wait_until("it is surged", || plane.get(SOLO)["spec"]["replicas"] == 2);
            // As the autoscaler's controller would, with no load to go by.
            plane.create(autoscaler(max_replicas));
            plane.patch(SOLO, json!({ "spec": { "replicas": 1 } }));
        }
        wait_until("it is held", || bounds() == [2, max_replicas.max(2)]);
        if is_killed {
            drop(running);
            on(&plane, "undo").exits(0).stdout_has("minReplicas restored");
        } else {
            plane.create_all(pool("new", 1));
            running.wait().exits(0).stdout_has("Moved 1 pod");
        }
        assert_eq!((bounds(), pods.fewest_ready()["solo"]), ([json!(1), json!(max_replicas)], 1));
        assert!(!plane.get(AUTOSCALER).to_string().contains("poolwright/"));
        plane.wipe();
    }
}

#[test]
fn a_surge_that_is_cancelled_removes_its_new_pod() {
    let plane = ControlPlane::lease();
    for signal in ["INT", "HUP", "KILL"] {
        // Its old pod is marked for removal once the new one is Ready, long before that is available.
        two_pools(&plane, [deployment("solo", 1)]);
        plane.patch(SOLO, json!({ "spec": { "minReadySeconds": 500 } }));
        let running = on(&plane, SURGE).with_default_signals().start();
        wait_until("the old pod is marked", || {
            plane.get("/api/v1/pods").to_string().contains("pod-deletion-cost")
        });
        running.signal(signal);
        if running.wait().status.is_none() {
            assert_eq!(signal, "KILL");
            on(&plane, "undo").exits(0);
        }
        wait_until("one pod is left", || plane.apps_on("").len() == 1);
        assert_eq!(plane.apps_on("old"), ["solo"], "{signal}");
        assert!(!plane.get("/api/v1/pods").to_string().contains("pod-deletion-cost"));
        plane.wipe();
    }
}
