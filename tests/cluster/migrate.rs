//! Draining.

use std::sync::atomic::{AtomicBool, Ordering};

use poolwright_harness::{
    Action, ControlPlane, NEVER_READY, NEVER_STOPS, READY_AFTER_MS, fixtures::*, poolwright,
    wait_until,
};
use serde_json::{Value, json};

use crate::{on, two_pools};

const MIGRATE: &str = "migrate old --to new --yes --soak 0";
/// To a pool that never gets a node.
const TO_NOWHERE: &str = "migrate old --to spot --yes --soak 0 --no-reserve";

/// Its replicas take a moment to start, so that a second eviction too soon would show.
pub fn slow(workload: Value) -> Value {
    labelled(workload, READY_AFTER_MS, "250")
}

fn bound(name: &str, node: &str) -> Value {
    pod(name).with(json!({ "spec": { "nodeName": node } }))
}

#[test]
fn a_migration_keeps_to_budgets_takes_one_replica_at_a_time_and_is_undone() {
    let plane = ControlPlane::lease();
    let mirror = json!({ "metadata": { "annotations": { "kubernetes.io/config.mirror": "x" } } });
    two_pools(
        &plane,
        [
            slow(deployment("web", 6)),
            budget("web", json!({ "maxUnavailable": 2 })),
            slow(deployment("plain", 4)),
            slow(stateful_set("db", 3)),
            daemon_set("agent"),
            bound("static", "old-0").with(mirror),
        ],
    );
    plane.patch("/api/v1/nodes/old-1", json!({ "spec": { "unschedulable": true } }));
    let (before, pods, proxy) =
        (plane.undoable_state(), plane.record("/api/v1/pods"), plane.proxy(|_| Action::Forward));
    poolwright!("migrate old --to new")
        .on(&proxy.kubeconfig)
        .exits(2)
        .stderr_has("--yes")
        .stdout_has("Move 13 pods");
    assert_eq!(proxy.writes().len(), 0);

    let done = poolwright!(MIGRATE)
        .line("-o json --max-unavailable 100%")
        .on(&proxy.kubeconfig)
        .exits(0)
        .stderr_has("drained Node old-1")
        .json();
    assert_eq!(done["evicted"].as_array().unwrap().len(), 13);
    assert_eq!(plane.apps_on("old"), ["agent", "agent", "static"]);
    let fewest = pods.fewest_ready();
    assert_eq!([fewest["web"], fewest["plain"], fewest["db"]], [4, 3, 2]);
    let (writes, all_writes) = (proxy.changes(), proxy.writes());
    let first_eviction = writes.iter().position(|write| write.evicts().is_some()).unwrap();
    let last_cordon = writes.iter().rposition(|write| write.body["spec"]["unschedulable"] == true);
    assert!(last_cordon.unwrap() < first_eviction, "an eviction came before a cordon");
    assert!(writes[first_eviction].body["deleteOptions"]["preconditions"]["uid"].is_string());

    poolwright!(MIGRATE).on(&proxy.kubeconfig).exits(0).stdout_has("Moved 0 pods");
    assert_eq!(proxy.writes().len(), all_writes.len());
    on(&plane, "undo").exits(0).stdout_has("does not move pods back");
    assert_eq!(plane.undoable_state(), before);
}

#[test]
fn what_would_be_lost_stops_it_before_any_write_unless_allowed() {
    let plane = ControlPlane::lease();
    let scratch = json!({ "spec": { "volumes": [{ "name": "tmp", "emptyDir": {} }] } });
    two_pools(
        &plane,
        [
            bound("bare", "old-0"),
            deployment("cache", 1).with_template(scratch),
            stateful_set("solo", 1),
            budget("solo", json!({ "minAvailable": 1 })),
            deployment("web", 2),
        ],
    );
    let before = plane.undoable_state();
    on(&plane, MIGRATE)
        .exits(3)
        .stdout_has("bare-pod")
        .stdout_has("emptydir-data")
        .stdout_has("budget-never-allows");
    assert_eq!(
        on(&plane, MIGRATE).line("-o json").exits(3).json()["findings"][0]["severity"],
        "error"
    );
    assert_eq!(plane.undoable_state(), before);

    let done = on(&plane, MIGRATE).line("--skip-blocked -o json").exits(1).json();
    assert_eq!(
        (done["stayed"].as_array().unwrap().len(), plane.apps_on("old")),
        (3, ["bare", "cache", "solo"].map(String::from).into())
    );
    on(&plane, MIGRATE)
        .line("--skip-blocked --force --delete-emptydir-data")
        .exits(1)
        .stdout_has("1 pod stayed");
    assert_eq!(plane.apps_on("old"), ["solo"]);
}

#[test]
fn a_missing_permission_is_named_before_the_first_write() {
    let plane = ControlPlane::lease();
    two_pools(&plane, [deployment("web", 1)]);
    let before = plane.undoable_state();
    let mut rules = vec![
        ("list watch", "nodes pods poddisruptionbudgets"),
        ("get patch", "nodes"),
        ("get create", "configmaps"),
    ];
    poolwright!(MIGRATE)
        .on(plane.kubeconfig_allowed(&rules))
        .exits(1)
        .stderr_has("create pods/eviction");
    assert_eq!(plane.undoable_state(), before);
    rules.push(("create", "pods/eviction"));
    poolwright!(MIGRATE).on(plane.kubeconfig_allowed(&rules)).exits(0).stdout_has("not-checked");
}

/// Its replacements go to the node of this name.
fn preferring(workload: Value, node: &str) -> Value {
    let test = json!({ "key": "kubernetes.io/hostname", "operator": "In", "values": [node] });
    let preferred = json!([{ "weight": 100, "preference": { "matchExpressions": [test] } }]);
    let affinity =
        json!({ "nodeAffinity": { "preferredDuringSchedulingIgnoredDuringExecution": preferred } });
    workload.with_template(json!({ "spec": { "affinity": affinity } }))
}

#[test]
fn the_deadline_names_what_is_stuck_and_why() {
    let plane = ControlPlane::lease();
    two_pools(
        &plane,
        [
            preferring(labelled(deployment("sticky", 4), NEVER_STOPS, ""), "new-0"),
            preferring(deployment("plain", 2), "new-1"),
            preferring(deployment("guarded", 3), "new-1"),
            budget("guarded", json!({ "maxUnavailable": 1 })),
        ],
    );
    plane.patch("/api/v1/nodes/new-1", json!({ "metadata": { "labels": { NEVER_READY: "" } } }));
    on(&plane, MIGRATE)
        .line("--timeout 5s --max-unavailable 3")
        .exits(1)
        .stderr_has("error[timeout]")
        .stderr_has("error[waiting-for-budget]")
        .stderr_has("PodDisruptionBudget default/guarded allows no eviction")
        .stderr_has("error[waiting-for-replacement]")
        .stderr_has("Deployment default/plain is waiting for a replacement")
        .stderr_has("is starting on new-1")
        .stderr_has("error[pod-terminating]")
        .stderr_has("still stopping on old-");
}

#[test]
fn a_last_replacement_that_fits_nowhere_is_warned_of() {
    let plane = ControlPlane::lease();
    plane.create_all(pool("old", 1).chain([labelled(deployment("web", 1), NEVER_STOPS, "")]));
    plane.settle();
    let running = on(&plane, TO_NOWHERE).line("--no-wait").start();
    wait_until("it is refused a node", || {
        plane.get("/api/v1/pods").to_string().contains("Unschedulable")
    });
    plane.delete(
        "/api/v1/namespaces/default/pods?fieldSelector=spec.nodeName%3Dold-0&gracePeriodSeconds=0",
    );
    running.wait().exits(0).stdout_has("replacements-pending");
}

#[test]
fn a_budget_that_an_unfinished_eviction_still_holds_is_explained() {
    let plane = ControlPlane::lease();
    two_pools(&plane, [deployment("web", 2), budget("web", json!({ "maxUnavailable": 1 }))]);
    let pod = plane.list("/api/v1/pods")[0]["metadata"].take();
    let charged = json!({ pod["name"].as_str().unwrap(): pod["creationTimestamp"] });
    let status = json!({ "status": { "disruptionsAllowed": 0, "disruptedPods": charged } });
    plane.patch("/apis/policy/v1/namespaces/default/poddisruptionbudgets/web/status", status);
    on(&plane, MIGRATE).line("--timeout 3s").exits(1).stderr_has("an eviction that was cut short");
}

#[test]
fn a_node_that_joins_is_drained_too_and_a_bare_pod_on_it_is_not_lost() {
    let plane = ControlPlane::lease();
    two_pools(&plane, [slow(deployment("web", 3))]);
    let (api, is_first) = ((**plane).clone(), AtomicBool::new(true));
    let proxy = plane.proxy(move |request| {
        if request.path.ends_with("/eviction") && is_first.swap(false, Ordering::SeqCst) {
            api.create(node("old-9", "old"));
            api.create(bound("late", "old-9"));
        }
        Action::Forward
    });
    poolwright!(MIGRATE)
        .on(&proxy.kubeconfig)
        .exits(1)
        .stderr_has("old-9, which has joined")
        .stderr_has("bare-pod");
    assert_eq!((plane.cordoned().len(), plane.apps_on("old")), (3, vec!["late".into()]));
    on(&plane, "undo").exits(0);
    assert_eq!(plane.cordoned().len(), 0);
}

#[test]
fn after_ctrl_c_or_kill_the_same_command_carries_on_without_a_second_replica_down() {
    let plane = ControlPlane::lease();
    two_pools(&plane, [labelled(deployment("web", 4), READY_AFTER_MS, "700")]);
    let (before, pods) = (plane.undoable_state(), plane.record("/api/v1/pods"));
    for signal in ["INT", "KILL"] {
        let running = on(&plane, MIGRATE).start();
        wait_until("a pod is evicted", || running.stderr().contains("evicted"));
        let process = running.id();
        running.signal(signal);
        assert_eq!(running.wait().status, (signal == "INT").then_some(1));
        plane.age_turn_of(process);
    }
    on(&plane, MIGRATE).exits(0);
    assert_eq!((plane.apps_on("old").len(), pods.fewest_ready()["web"]), (0, 3));
    assert_eq!(
        on(&plane, "history -o json").exits(0).json()["operations"].as_array().unwrap().len(),
        1
    );
    on(&plane, "undo").exits(0);
    assert_eq!(plane.undoable_state(), before);
}

#[test]
fn pods_that_were_down_already_and_a_workload_that_shrinks_hold_nothing_up() {
    let plane = ControlPlane::lease();
    two_pools(&plane, [slow(deployment("web", 4))]);
    let stay = json!({ "spec": { "affinity": { "nodeAffinity": { "preferredDuringSchedulingIgnoredDuringExecution": [
        { "weight": 100, "preference": { "matchExpressions": [{ "key": POOL_LABEL, "operator": "In", "values": ["old"] }] } },
    ]}}}});
    plane.create(labelled(deployment("broken", 2), NEVER_READY, "").with_template(stay));
    wait_until("the broken pods run", || plane.apps_on("old").len() == 6);
    let (api, is_first) = ((**plane).clone(), AtomicBool::new(true));
    let proxy = plane.proxy(move |request| {
        if request.path.contains("/pods/web-") && is_first.swap(false, Ordering::SeqCst) {
            api.patch(
                "/apis/apps/v1/namespaces/default/deployments/web",
                json!({ "spec": { "replicas": 3 } }),
            );
        }
        Action::Forward
    });
    poolwright!(MIGRATE).on(&proxy.kubeconfig).exits(0);
    assert_eq!(plane.apps_on("old").len(), 0);
}

#[test]
fn an_undo_in_the_middle_stops_the_drain() {
    let plane = ControlPlane::lease();
    plane.create_all(pool("old", 1));
    plane.create(deployment("web", 2));
    plane.settle();
    let running = on(&plane, TO_NOWHERE).start();
    wait_until("a pod is evicted", || running.stderr().contains("evicted"));
    on(&plane, "undo").exits(0);
    running.wait().exits(1).stderr_has("uncordoned-meanwhile");
}

#[test]
fn pods_that_keep_coming_back_do_not_keep_it_going_for_ever() {
    let plane = ControlPlane::lease();
    plane.create_all(pool("old", 1));
    plane.create(
        deployment("web", 1)
            .with_template(json!({ "spec": { "tolerations": [{ "operator": "Exists" }] } })),
    );
    plane.settle();
    on(&plane, TO_NOWHERE).exits(1).stderr_has("keeps-returning");
}

#[test]
fn a_replacement_that_is_slow_to_land_on_the_old_pool_is_not_missed() {
    let plane = ControlPlane::lease();
    let set = stateful_set("db", 1)
        .with(json!({ "spec": { "updateStrategy": { "type": "OnDelete" } } }))
        .with_template(json!({ "spec": { "tolerations": [{ "operator": "Exists" }] } }));
    plane.create_all(pool("old", 1).chain([set]));
    plane.settle();
    let (set, pod) = (
        "/apis/apps/v1/namespaces/default/statefulsets/db",
        "/api/v1/namespaces/default/pods/db-0",
    );
    let gates = |gates| json!({ "spec": { "schedulingGates": gates } });
    let gated = gates(json!([{ "name": "example.com/slow" }]));
    let generation =
        &plane.patch(set, json!({ "spec": { "template": gated } }))["metadata"]["generation"];
    wait_until("it is seen", || &plane.get(set)["status"]["observedGeneration"] == generation);

    let running = on(&plane, TO_NOWHERE).start();
    wait_until("the node is empty", || running.stderr().contains("drained Node"));
    wait_until("it is replaced", || plane.find(pod).is_some());
    plane.patch(set, json!({ "spec": { "template": gates(json!(null)) } }));
    plane.patch(pod, gates(json!(null)));
    running.wait().exits(1).stderr_has("keeps-returning");
}
