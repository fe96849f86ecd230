//! Taints, conditions and kubelet settings.

use poolwright_harness::{Action, ControlPlane, poolwright};
use serde_json::{Value, json};

use crate::{on, two_pools};

const NODE: &str = "/api/v1/nodes/old-0";

#[test]
fn sixteen_processes_tainting_one_node_lose_nothing() {
    let plane = ControlPlane::lease();
    two_pools(&plane, []);
    let running: Vec<_> = (0..16)
        .map(|n| on(&plane, &format!("node taint old-0 k{n}=v:NoSchedule")).start())
        .collect();
    running.into_iter().for_each(|one| drop(one.wait().exits(0)));
    assert_eq!(plane.get(NODE)["spec"]["taints"].as_array().unwrap().len(), 16);
}

#[test]
fn taints_are_idempotent_and_undone() {
    let plane = ControlPlane::lease();
    two_pools(&plane, []);
    plane.patch(
        NODE,
        json!({ "spec": { "taints": [{ "key": "a", "value": "1", "effect": "NoSchedule" }] } }),
    );
    let (before, proxy) = (plane.undoable_state(), plane.proxy(|_| Action::Forward));
    let taint = |line: &str| poolwright!(format!("node taint {line}")).on(&proxy.kubeconfig);
    taint("old-0 a=1:NoSchedule b-").exits(0);
    taint("--pool old a=2:NoSchedule").exits(2).stderr_has("--overwrite");
    taint("old-0 a=2:NoSchedul").exits(2).stderr_has("did you mean NoSchedule?");
    taint("old-7 a-").exits(2).stderr_has("unknown-node");
    taint("--pool old b:NoExecute --dry-run").exits(0);
    assert_eq!(proxy.writes().len(), 0);

    taint("--pool old a=2:NoSchedule --overwrite").exits(0);
    taint("-l kubernetes.io/hostname=old-0 a:PreferNoSchedule --replace-by-key").exits(0);
    assert_eq!(
        plane.get(NODE)["spec"]["taints"],
        json!([{ "key": "a", "effect": "PreferNoSchedule" }])
    );
    (0..2).for_each(|_| drop(on(&plane, "undo").exits(0)));
    assert_eq!(plane.undoable_state(), before);
}

#[test]
fn conflicts_are_retried_as_often_as_asked() {
    let plane = ControlPlane::lease();
    two_pools(&plane, []);
    let proxy = plane
        .proxy(|request| if request.is_write() { Action::Refuse(409) } else { Action::Forward });
    poolwright!("node taint old-0 a:NoSchedule --retries 2")
        .on(&proxy.kubeconfig)
        .exits(1)
        .stderr_has("conflict");
    assert_eq!(proxy.changes().len(), 3);
}

#[test]
fn a_conditions_transition_time_moves_only_with_its_status() {
    let plane = ControlPlane::lease();
    two_pools(&plane, []);
    let (long_ago, conditions) =
        ("2020-01-01T00:00:00Z", || plane.get(NODE)["status"]["conditions"].take());
    let own = || {
        conditions().as_array().unwrap().iter().find(|it| it["type"] == "Drained").unwrap().clone()
    };
    let kubelets = conditions();
    let seeded = json!([kubelets[0], { "type": "Drained", "status": "True", "lastTransitionTime": long_ago }]);
    plane.patch(&format!("{NODE}/status"), json!({ "status": { "conditions": seeded } }));

    let proxy = plane.proxy(|_| Action::Forward);
    let set =
        |line: &str| poolwright!(format!("node condition old-0 {line}")).on(&proxy.kubeconfig);
    (0..2).for_each(|_| drop(set("Drained=True --reason Done --message hi").exits(0)));
    assert_eq!(
        (own()["lastTransitionTime"].take(), own()["reason"].take()),
        (long_ago.into(), "Done".into())
    );
    set("Ready=False").exits(2).stderr_has("kubelet");
    assert_eq!(proxy.writes().len(), 1);
    set("Drained=False").exits(0);
    assert_eq!(
        (own()["lastTransitionTime"] == long_ago, own()["reason"].take()),
        (false, Value::Null)
    );
    set("Drained-").exits(0);
    assert_eq!(conditions(), kubelets);
}

#[test]
fn kubelet_settings_keep_unknown_fields_and_show_where_a_pool_differs() {
    let plane = ControlPlane::lease();
    two_pools(&plane, []);
    let proxy = plane.proxy(|request| match request.path.strip_suffix("/proxy/configz") {
        Some(node) if node.ends_with("new-1") => Action::Refuse(400),
        Some(node) => Action::Answer(
            json!({ "kubeletconfig": { "maxPods": 110, "novel": node.ends_with('0') } }),
        ),
        None => Action::Forward,
    });
    let read =
        |line: &str| poolwright!(format!("node kubelet-config {line}")).on(&proxy.kubeconfig);
    let one = read("old-0 -o json").exits(0).json()["nodes"]["old-0"].take();
    assert_eq!((&one["max_pods"], &one["settings"]["novel"]), (&json!(110), &json!(true)));
    assert!(!read("--pool old").exits(0).stdout_has("novel").stdout.contains("maxPods"));
    read("--pool new").exits(1).stdout_has("new-1");
}
