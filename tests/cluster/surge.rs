//! Moving a Deployment's only pod with no downtime, by releasing it from its ReplicaSet.

use poolwright_harness::{
    Action, CRASH_LOOP, ControlPlane, NEVER_READY, READY_AFTER_MS, Running, fixtures::*,
    poolwright, wait_until,
};
use serde_json::{Value, json};

use crate::{found, label_pool, migrate::slow, on, path_of, set_ready, two_pools};

const MIGRATE: &str = "migrate old --to new --yes --soak 0";
const SOLO: &str = "/apis/apps/v1/namespaces/default/deployments/solo";

/// Starts to migrate `solo`, and gives its old pod once the new one runs. That is never Ready.
fn half_surged(plane: &ControlPlane) -> (Running, Value) {
    two_pools(plane, [deployment("solo", 1)]);
    let original = plane.pods_of("solo").remove(0);
    label_pool(plane, "new", NEVER_READY, "");
    let mut running = on(plane, MIGRATE).with_default_signals().start();
    running.runs_until("the new pod runs", || replacement(plane).is_some());
    assert_eq!(plane.released(), ["solo"]);
    (running, original)
}

fn replacement(plane: &ControlPlane) -> Option<Value> {
    let is_it = |pod: &Value| {
        pod["spec"]["nodeName"].to_string().contains("new") && pod["status"]["phase"] == "Running"
    };
    plane.pods_of("solo").into_iter().find(is_it)
}

/// Checks that the original is its workload's only pod again, and bears no trace of the surge.
#[track_caller]
fn assert_given_back(plane: &ControlPlane, original: &Value) {
    let before = &original["metadata"];
    let app = before["labels"]["app"].as_str().unwrap();
    assert_eq!(plane.released(), [""; 0]);
    wait_until("one pod is left", || plane.pods_of(app).len() == 1);
    let after = plane.pods_of(app)[0]["metadata"].take();
    for field in ["uid", "labels", "annotations", "ownerReferences", "deletionTimestamp"] {
        assert_eq!(after[field], before[field], "{field}");
    }
}

#[test]
fn what_no_eviction_could_move_is_surged_and_its_deployment_is_not_touched() {
    let plane = ControlPlane::lease();
    two_pools(
        &plane,
        [
            slow(deployment("solo", 1)),
            budget("solo", json!({ "minAvailable": 1 })),
            slow(deployment("full", 2)),
            budget("full", json!({ "minAvailable": "100%" })),
            slow(deployment("strict", 2)),
            budget("strict", json!({ "maxUnavailable": 0 })),
            slow(deployment("pinned", 1)),
            pod_autoscaler("pinned", 1, 1),
        ],
    );
    let (meter, proxy) = (plane.meter(), plane.proxy(|_| Action::Forward));
    poolwright!(MIGRATE).line("--surge").on(&proxy.kubeconfig).exits(0).stdout_has("Moved 6 pods");
    let harm = meter.read();
    assert!(
        harm.workloads.values().all(|it| it.fewest_available == it.available_at_start),
        "{harm}"
    );
    assert_eq!((plane.apps_on("old").len(), plane.ready_apps_on("new").len()), (0, 6));
    assert!(
        proxy
            .writes()
            .iter()
            .all(|it| !it.path.contains("/apis/apps") && !it.path.contains("/apis/autoscaling"))
    );
    assert!(!plane.get("/api/v1/pods").to_string().contains("poolwright/"));
}

#[test]
fn a_cancel_or_a_kill_and_an_undo_gives_the_pod_back() {
    for (signal, then) in [
        ("INT", None),
        ("TERM", None),
        ("HUP", None),
        ("KILL", Some("undo")),
        ("KILL", Some("rollback --yes --soak 0")),
    ] {
        let plane = ControlPlane::lease();
        let (running, original) = half_surged(&plane);
        let process = running.id();
        running.signal(signal);
        assert_eq!(running.wait().status, then.is_none().then_some(1));
        plane.age_turn_of(process);
        if let Some(line) = then {
            // Now only its deletion cost makes the ReplicaSet remove the new pod.
            set_ready(&plane, &replacement(&plane).unwrap(), true);
            on(&plane, line).exits(0);
        }
        assert_given_back(&plane, &original);
    }
}

#[test]
fn after_a_kill_any_run_over_the_node_finishes_the_surge() {
    for line in [MIGRATE, "drain --pool old --yes --soak 0"] {
        let plane = ControlPlane::lease();
        let (doomed, _) = half_surged(&plane);
        let meter = plane.meter();
        plane.kill(doomed);
        let mut running = on(&plane, line).start();
        running.runs_until("it has its turn", || {
            on(&plane, "status -o json").exits(0).json()["operations"][0]["phase"].is_string()
                && plane.find(RUN_LEASE).is_some_and(|it| it["spec"]["leaseDurationSeconds"] != 1)
        });
        set_ready(&plane, &replacement(&plane).unwrap(), true);
        running.wait().exits(0);
        assert_eq!(
            (plane.apps_on(""), meter.read().down().len()),
            (vec!["solo".into()], 0),
            "{line}"
        );
        assert_eq!(plane.ready_apps_on("new"), ["solo"]);
    }
}

#[test]
fn a_rollout_a_scaling_or_a_deletion_meanwhile_leaves_no_released_pod() {
    let rollout =
        json!({ "spec": { "template": { "metadata": { "labels": { "version": "2" } } } } });
    let without_history = rollout.clone().with(json!({ "spec": { "revisionHistoryLimit": 0 } }));
    let scaled = |replicas: usize| json!({ "spec": { "replicas": replicas } });
    for (change, pods, is_killed) in [
        (Some(rollout.clone()), 1, false),
        (Some(rollout), 1, true),
        (Some(without_history), 1, true),
        (Some(scaled(3)), 3, false),
        (Some(scaled(0)), 0, false),
        (None, 0, false),
    ] {
        let plane = ControlPlane::lease();
        let (running, _) = half_surged(&plane);
        let (meter, first) = (plane.meter(), replacement(&plane).unwrap());
        let mut running = Some(running);
        if let Some(doomed) = running.take_if(|_| is_killed) {
            plane.kill(doomed);
        }
        label_pool(&plane, "new", NEVER_READY, Value::Null);
        match change.clone() {
            Some(change) => drop(plane.patch(SOLO, change)),
            None => plane.delete(SOLO),
        }
        if pods == 3 {
            set_ready(&plane, &first, true);
        }
        plane.settle();
        running.map_or_else(|| on(&plane, "undo").run(), Running::wait).exits(0);
        wait_until("only the Deployment's own pods are left", || {
            plane.pods_of("solo").len() == pods
        });
        assert_eq!(plane.ready_apps_on("new").len(), pods, "{change:?}");
        assert_eq!(meter.read().down().is_empty(), pods > 0, "{change:?}");
    }
}

#[test]
fn a_surge_that_fails_never_becomes_an_eviction_even_with_force() {
    let plane = ControlPlane::lease();
    two_pools(&plane, [deployment("solo", 1)]);
    let original = plane.pods_of("solo").remove(0);
    let fails = |is_refused: Option<u16>, flags: &str, code: &str| {
        let proxy = plane.proxy(move |request| match is_refused {
            Some(status) if request.releases().is_some() => Action::Refuse(status),
            _ => Action::Forward,
        });
        poolwright!(MIGRATE)
            .line("--force")
            .line(flags)
            .on(&proxy.kubeconfig)
            .exits(1)
            .stderr_has(code);
        assert!(proxy.writes().iter().all(|write| write.evicts().is_none()), "{flags}");
        assert_given_back(&plane, &original);
    };
    fails(Some(403), "", "surge-failed");
    fails(Some(422), "", "surge-failed");
    label_pool(&plane, "new", CRASH_LOOP, "");
    fails(None, "", "CrashLoopBackOff");
    label_pool(&plane, "new", CRASH_LOOP, Value::Null);
    label_pool(&plane, "new", READY_AFTER_MS, "600000");
    fails(None, "--ready-timeout 1s", "Deployment default/solo");
    fails(None, "--timeout 2s", "error[timeout]");

    // The quota has no room for a second pod, so the ReplicaSet never gets to create one.
    let full = json!({ "pods": "1" });
    plane.create(json!({ "apiVersion": "v1", "kind": "ResourceQuota", "metadata": { "name": "full", "namespace": "default" }, "spec": { "hard": full } }));
    plane.patch(
        "/api/v1/namespaces/default/resourcequotas/full/status",
        json!({ "status": { "hard": full, "used": full } }),
    );
    wait_until("it is enforced", || {
        plane.try_send("POST", "/api/v1/namespaces/default/pods?dryRun=All", &pod("probe")).is_err()
    });
    fails(None, "--ready-timeout 1s", "Deployment default/solo");
}

#[test]
fn a_failed_pod_that_was_left_behind_does_not_hold_it_up() {
    let plane = ControlPlane::lease();
    plane.create_all(pool("old", 1).chain([slow(deployment("solo", 1))]));
    plane.settle();
    let status = format!("{}/status", path_of(&plane.pods_of("solo")[0]));
    plane.patch(&status, json!({ "status": { "phase": "Failed" } }));
    wait_until("it is replaced", || plane.apps_on("old").len() == 2);
    plane.settle();
    plane.create_all(pool("new", 1));
    let meter = plane.meter();
    on(&plane, MIGRATE).exits(0);
    assert_eq!((plane.apps_on("old").len(), meter.read().down().len()), (0, 0));
}

#[test]
fn what_must_not_run_twice_restarts_and_is_named_or_else_refused() {
    let plane = ControlPlane::lease();
    let claim = json!({
        "apiVersion": "v1", "kind": "PersistentVolumeClaim",
        "metadata": { "name": "data", "namespace": "default", "annotations": { "pv.kubernetes.io/bind-completed": "yes" } },
        "spec": { "accessModes": ["ReadWriteOnce"], "resources": { "requests": { "storage": "1Gi" } }, "volumeName": "disk" },
    });
    let volume = json!({
        "apiVersion": "v1", "kind": "PersistentVolume", "metadata": { "name": "disk" },
        "spec": { "accessModes": ["ReadWriteOnce"], "capacity": { "storage": "1Gi" }, "csi": { "driver": "disk.example.test", "volumeHandle": "disk" } },
    });
    let volumes = json!([{ "name": "data", "persistentVolumeClaim": { "claimName": "data" } }]);
    let with_strategy =
        |name, strategy| deployment(name, 1).with(json!({ "spec": { "strategy": strategy } }));
    plane.create_all([volume, claim]);
    two_pools(
        &plane,
        [
            deployment("disk", 1).with_template(json!({ "spec": { "volumes": volumes } })),
            with_strategy("recreated", json!({ "type": "Recreate" })),
            with_strategy(
                "tight",
                json!({ "rollingUpdate": { "maxSurge": 0, "maxUnavailable": 1 } }),
            ),
            deployment("solo", 1),
        ],
    );
    let restarting = ["default/disk", "default/recreated", "default/tight"];
    let before = plane.undoable_state();
    let refused = on(&plane, MIGRATE).line("--no-downtime").exits(3);
    assert!(restarting.iter().all(|name| refused.stdout.contains(name)), "{refused}");
    assert_eq!(plane.undoable_state(), before);

    let (meter, proxy) = (plane.meter(), plane.proxy(|_| Action::Forward));
    let done = poolwright!(MIGRATE).line("-o json").on(&proxy.kubeconfig).exits(0).json();
    assert_eq!(meter.read().down(), restarting);
    assert!(
        restarting.iter().all(|name| done["summary"].to_string().contains(name)),
        "{}",
        done["summary"]
    );
    assert!(
        proxy.writes().iter().filter_map(|it| it.releases()).all(|pod| pod.starts_with("solo-"))
    );
}

#[test]
fn with_no_surge_or_without_the_right_to_patch_pods_the_plan_names_the_restart() {
    for may_patch in [true, false] {
        let plane = ControlPlane::lease();
        two_pools(&plane, [deployment("solo", 1)]);
        let program = match may_patch {
            true => on(&plane, MIGRATE).line("--no-surge"),
            false => poolwright!(MIGRATE).on(plane.kubeconfig_allowed(&[
                ("get list watch", "*"),
                ("patch", "nodes"),
                ("create patch", "configmaps"),
                ("create", "pods/eviction"),
            ])),
        };
        let meter = plane.meter();
        let done = program.line("-o json").exits(0).json();
        assert_eq!(found(&done, "single-replica"), ["Deployment default/solo"]);
        assert_eq!((meter.read().down(), &done["surges"]), (vec!["default/solo"], &json!([])));
    }
}

#[test]
fn a_surge_that_an_earlier_release_left_scaled_up_is_undone() {
    const AUTOSCALER: &str =
        "/apis/autoscaling/v2/namespaces/default/horizontalpodautoscalers/held";
    let plane = ControlPlane::lease();
    let stored: Value = serde_json::from_str(include_str!("surge-v1.json")).unwrap();
    plane.create_all(pool("old", 1).chain(stored["items"].as_array().unwrap().clone()));
    plane.settle();
    on(&plane, "undo")
        .exits(0)
        .stdout_has("extra replica removed")
        .stdout_has("minReplicas restored");
    let state = plane.undoable_state();
    assert_eq!(state["deployments"], json!({ "held": [1, false] }));
    let autoscaler = plane.get(AUTOSCALER);
    assert_eq!(
        json!([autoscaler["spec"]["minReplicas"], autoscaler["spec"]["maxReplicas"]]),
        json!([1, 1])
    );
    assert!(!autoscaler.to_string().contains("poolwright/"));
}
