//! Bringing the new nodes up with placeholders, beside a stand-in autoscaler.

use std::time::Duration;

use poolwright_harness::{ControlPlane, NodeGroup, fixtures::*, poolwright, wait_until};
use serde_json::{Value, json};

use crate::{mixed_cluster, on};

const MIGRATE: &str = "migrate old --to new --yes --soak 0";

fn small_cluster(plane: &ControlPlane) {
    plane.create_all(pool("old", 1).chain([deployment("web", 3), deployment("solo", 1)]));
    plane.settle();
}

#[test]
fn a_stock_out_evicts_nothing_and_puts_everything_back() {
    let plane = ControlPlane::lease();
    mixed_cluster(&plane);
    let _autoscaler =
        plane.autoscaler([NodeGroup::new("old"), NodeGroup::new("new").stocked_out()]);
    let before = plane.undoable_state();
    let pods = plane.record("/api/v1/pods");
    let failed = on(&plane, MIGRATE)
        .line("--capacity-timeout 4s -o json")
        .exits(1)
        .stderr_has("error[no-capacity]")
        .stderr_has("scale-up-backoff")
        .stderr_has("Everything was put back")
        .json();
    let operation = &failed["error"]["operation"];
    assert_eq!(
        (&operation["phase"], &operation["evicted"], &operation["reverted"]),
        (&json!("reserve"), &json!([]), &json!(true))
    );
    assert_eq!((plane.undoable_state(), pods.most_pods_unavailable()), (before, 0));
    assert_eq!(plane.placeholders().len(), 0);
}

#[test]
fn the_nodes_come_in_one_scale_up_even_under_the_restricted_standard() {
    let plane = ControlPlane::lease();
    mixed_cluster(&plane);
    plane.create(namespace("strict").with(
        json!({ "metadata": { "labels": { "pod-security.kubernetes.io/enforce": "restricted" } } }),
    ));
    let mut kubeconfig: Value =
        serde_json::from_slice(&std::fs::read(plane.kubeconfig()).unwrap()).unwrap();
    kubeconfig["contexts"][0]["context"]["namespace"] = "strict".into();
    let path = plane.folder().join("strict-kubeconfig");
    std::fs::write(&path, kubeconfig.to_string()).unwrap();

    let groups = [NodeGroup::new("old"), NodeGroup::new("new").boot_time(Duration::from_secs(2))];
    // Scans far enough apart for a busy machine to create every placeholder between two of them.
    let autoscaler = plane.autoscaler_scanning(Duration::from_secs(2), groups);
    let pods = plane.record("/api/v1/pods");
    let done = poolwright!(MIGRATE).line("-o json").on(path).exits(0).json();
    assert!(!done["findings"].to_string().contains("reserve-refused"), "{}", done["findings"]);
    assert_eq!((done["placeholders"].as_u64(), plane.apps_on("new").len()), (Some(54), 54));
    assert_eq!((autoscaler.scale_ups(), autoscaler.nodes_added()), (1, 6));
    assert!(pods.most_pods_unavailable() <= 14 && pods.most_apps_down() <= 3);
    assert_eq!(plane.placeholders().len(), 0);
}

#[test]
fn no_placeholder_is_left_after_ctrl_c_nor_after_a_kill_and_a_rerun_or_an_undo() {
    let plane = ControlPlane::lease();
    // The priorities need no edit, so the placeholders are the operation's only trace.
    plane.create(priorities("100:\n- .*new.*\n"));
    small_cluster(&plane);
    let before = plane.undoable_state();
    for (signal, then) in [("INT", None), ("KILL", Some("undo")), ("KILL", Some(MIGRATE))] {
        let running = on(&plane, MIGRATE).start();
        // Four pods, and their PriorityClass.
        wait_until("they are there", || plane.placeholders().len() == 5);
        let process = running.id();
        running.signal(signal);
        running.wait();
        plane.age_turn_of(process);
        if then == Some(MIGRATE) {
            plane.create_all(pool("new", 1));
        }
        if let Some(line) = then {
            on(&plane, line).exits(0);
        }
        assert_eq!(plane.placeholders().len(), 0, "{signal} {then:?}");
        assert_eq!(plane.undoable_state() == before, then != Some(MIGRATE));
    }
}

#[test]
fn the_released_permissions_or_a_quota_only_cost_the_reservation() {
    let plane = ControlPlane::lease();
    let released = [
        ("list watch", "nodes pods poddisruptionbudgets"),
        ("get patch", "nodes"),
        ("get create patch", "configmaps"),
        ("create", "pods/eviction"),
    ];
    for has_quota in [false, true] {
        small_cluster(&plane);
        let kubeconfig =
            if has_quota { plane.kubeconfig() } else { plane.kubeconfig_allowed(&released) };
        // Placeholders may go in either of these. The real pods have no deadline.
        for namespace in ["default", "kube-system"].into_iter().filter(|_| has_quota) {
            let (root, none) = (format!("/api/v1/namespaces/{namespace}"), json!({ "pods": "0" }));
            let spec = json!({ "hard": none, "scopes": ["Terminating"] });
            plane.create(json!({ "apiVersion": "v1", "kind": "ResourceQuota", "metadata": { "name": "none", "namespace": namespace }, "spec": spec }));
            plane.patch(
                &format!("{root}/resourcequotas/none/status"),
                json!({ "status": { "hard": none, "used": none } }),
            );
            let probe = within(pod("probe"), namespace)
                .with(json!({ "spec": { "activeDeadlineSeconds": 9 } }));
            wait_until("it is enforced", || {
                plane.try_send("POST", &format!("{root}/pods?dryRun=All"), &probe).is_err()
            });
        }
        let autoscaler = plane.autoscaler([NodeGroup::new("new")]);
        poolwright!(MIGRATE).on(kubeconfig).exits(0).stdout_has("warning[reserve-refused]");
        assert_eq!((plane.apps_on("new").len(), plane.placeholders().len()), (4, 0));
        drop(autoscaler);
        plane.wipe();
    }
}
