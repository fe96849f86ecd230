//! The safe-to-evict annotator.

use poolwright_harness::{Action, Api, ControlPlane, fixtures::*, poolwright, wait_until};
use serde_json::{Value, json};

use crate::on;

const KEY: &str = "cluster-autoscaler.kubernetes.io/safe-to-evict";

/// A pod that stays unscheduled, under a controller that the control plane does not know.
pub fn owned(namespace: &str, name: &str, kind: &str) -> Value {
    let owner = json!({ "apiVersion": "example.test/v1", "kind": kind, "name": "o", "uid": "u", "controller": true });
    pod(name).with(json!({ "metadata": { "namespace": namespace, "ownerReferences": [owner] } }))
}

fn path(namespace: &str, name: &str) -> String {
    format!("/api/v1/namespaces/{namespace}/pods/{name}")
}

pub fn value(api: &Api, namespace: &str, name: &str) -> Value {
    api.get(&path(namespace, name))["metadata"]["annotations"][KEY].take()
}

#[test]
fn one_pass_spares_values_and_fragile_pods_and_undo_takes_only_ours() {
    let plane = ControlPlane::lease();
    let marked = |name, value| {
        owned("default", name, "App").with(json!({ "metadata": { "annotations": { KEY: value } } }))
    };
    plane.create_all([
        owned("default", "a", "App"),
        owned("default", "job", "Job"),
        pod("bare"),
        marked("no", "false"),
        marked("yes", "true"),
    ]);
    let values = || ["a", "job", "bare", "no", "yes"].map(|name| value(&plane, "default", name));
    let before = values();
    on(&plane, "annotate --dry-run")
        .exits(0)
        .stdout_has("default/a")
        .stdout_has("Skipped 2 pods: 1 bare, 1 Job");
    on(&plane, "annotate --namespace-selector")
        .arg("team in (")
        .exits(2)
        .stderr_has("invalid-selector");
    assert_eq!(values(), before);
    on(&plane, "annotate").exits(0);
    assert_eq!(json!(values()), json!(["true", null, null, "false", "true"]));
    on(&plane, "annotate --all-pods").exits(0);
    assert_eq!(json!(values()), json!(["true", "true", "true", "false", "true"]));
    on(&plane, "annotate --undo").exits(0);
    assert_eq!(values(), before);
}

#[test]
fn a_value_written_a_moment_before_ours_stays() {
    let plane = ControlPlane::lease();
    plane.create(owned("default", "a", "App"));
    let api = (**plane).clone();
    let proxy = plane.proxy(move |request| {
        if request.is_write() {
            api.patch(
                &path("default", "a"),
                json!({ "metadata": { "annotations": { KEY: "false" } } }),
            );
        }
        Action::Forward
    });
    poolwright!("annotate").on(&proxy.kubeconfig).exits(0).stdout_has("Annotated 0 pods");
    assert_eq!(value(&plane, "default", "a"), "false");
}

#[test]
fn relabelling_a_namespace_takes_effect_at_once() {
    let plane = ControlPlane::lease();
    plane.create_all([
        namespace("in").with(json!({ "metadata": { "labels": { "team": "a" } } })),
        namespace("out"),
    ]);
    plane.create(owned("out", "a", "App"));
    let running =
        on(&plane, "annotate --watch --namespace-selector").arg("team in (a,b),!frozen").start();
    plane.create(owned("in", "a", "App"));
    wait_until("the selected pod is annotated", || value(&plane, "in", "a") == "true");
    assert_eq!(value(&plane, "out", "a"), Value::Null);
    plane.patch("/api/v1/namespaces/out", json!({ "metadata": { "labels": { "team": "b" } } }));
    wait_until("the other is too", || value(&plane, "out", "a") == "true");
    running.signal("TERM");
    running.wait().exits(0);
}

#[test]
fn compat_runs_cost_managers_annotator() {
    let plane = ControlPlane::lease();
    plane.create(pod("bare"));
    let config = |controller: &str| {
        let head = "apiVersion: cost-manager.io/v1alpha1\nkind: CostManagerConfiguration";
        on(&plane, "compat cost-manager --config -")
            .stdin(format!("{head}\ncontrollers: [{controller}]"))
    };
    config("spot-migrator").exits(2).stderr_has("cloudProvider.name");
    let _running = config("pod-safe-to-evict-annotator").start();
    wait_until("the pod is annotated", || value(&plane, "default", "bare") == "true");
}
