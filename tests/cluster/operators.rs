//! Draining pods that operators, webhooks and the autoscaler have a say in.

use std::sync::atomic::{AtomicUsize, Ordering};

use poolwright_harness::{
    Action, ControlPlane, admission_policy_version, fixtures::*, poolwright, wait_until,
};
use serde_json::json;

use crate::{on, two_pools};

const MIGRATE: &str = "migrate old --to new --yes --soak 0";

#[test]
fn an_operator_that_waits_to_be_asked_is_asked_and_its_move_counts() {
    let plane = ControlPlane::lease();
    two_pools(
        &plane,
        [operators_pod("db-1", "db", "old-0"), budget("db", json!({ "minAvailable": 1 }))],
    );
    let proxy = plane.proxy(|_| Action::Forward);
    let running = poolwright!(MIGRATE).line("-o json").on(&proxy.kubeconfig).start();
    wait_until("it is asked", || {
        proxy.writes().iter().any(|write| write.path.ends_with("/eviction"))
    });
    plane.create(operators_pod("db-2", "db", "new-0"));
    plane.delete("/api/v1/namespaces/default/pods/db-1");
    let done = running.wait().exits(0).json();
    assert_eq!(done["evicted"], json!(["default/db-1"]));
    assert!(done["findings"].to_string().contains("operator-budget"));
}

#[test]
fn an_operators_pod_that_is_never_replaced_is_reported() {
    let plane = ControlPlane::lease();
    two_pools(&plane, [operators_pod("manager-a", "manager", "old-0"), deployment("web", 2)]);
    on(&plane, MIGRATE).exits(0).stdout_has("warning[not-replaced]");
}

#[test]
fn a_policys_refusal_shows_at_once_and_holds_up_no_sibling() {
    let plane = ControlPlane::lease();
    two_pools(&plane, [stateful_set("db", 3)]);
    let rule = json!({ "apiGroups": [""], "apiVersions": ["v1"], "operations": ["CREATE"], "resources": ["pods/eviction"] });
    let named = |kind, spec| json!({ "apiVersion": admission_policy_version(), "kind": kind, "metadata": { "name": "guard" }, "spec": spec });
    let validations =
        json!([{ "expression": "request.name != 'db-0'", "message": "db-0 is the leader" }]);
    let policy = named(
        "ValidatingAdmissionPolicy",
        json!({ "matchConstraints": { "resourceRules": [rule] }, "validations": validations }),
    );
    plane.create(policy);
    plane.create(named(
        "ValidatingAdmissionPolicyBinding",
        json!({ "policyName": "guard", "validationActions": ["Deny"] }),
    ));
    let eviction = json!({ "apiVersion": "policy/v1", "kind": "Eviction", "metadata": { "name": "db-0" }, "deleteOptions": { "dryRun": ["All"] } });
    wait_until("it is enforced", || {
        plane.try_send("POST", "/api/v1/namespaces/default/pods/db-0/eviction", &eviction).is_err()
    });

    let failed = on(&plane, MIGRATE).exits(1).stderr_has("error[eviction-refused]");
    let shown_at = |text| failed.stderr.find(text).unwrap();
    assert!(shown_at("db-0 is the leader") < shown_at("evicted Pod default/db-1"));
    assert_eq!(plane.apps_on("old").len(), 1);
}

#[test]
fn a_404_is_tried_again_and_a_cordon_that_the_autoscaler_lifts_is_set_again() {
    let plane = ControlPlane::lease();
    two_pools(&plane, [deployment("web", 2)]);
    let api = (**plane).clone();
    let evictions = AtomicUsize::new(0);
    let proxy = plane.proxy(move |request| {
        if !request.path.ends_with("/eviction") || evictions.fetch_add(1, Ordering::SeqCst) > 0 {
            return Action::Forward;
        }
        let taint = json!({ "key": "ToBeDeletedByClusterAutoscaler", "value": "1", "effect": "NoSchedule" });
        api.patch("/api/v1/nodes/old-0", json!({ "spec": { "taints": [taint] } }));
        api.patch("/api/v1/nodes/old-0", json!({ "spec": { "taints": null, "unschedulable": null } }));
        Action::Refuse(404)
    });
    poolwright!(MIGRATE)
        .on(&proxy.kubeconfig)
        .exits(0)
        .stderr_has("which the autoscaler had uncordoned");
    assert_eq!((plane.cordoned().len(), plane.apps_on("old").len()), (2, 0));
}
