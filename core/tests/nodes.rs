//! Taints, conditions, kubelet settings and topology.
#![allow(clippy::unwrap_used)]

use poolwright_core::{Result, Snapshot, conditions::*, kubelet::*, taints::*, topology::*};
use proptest::{prelude::*, test_runner::RngSeed};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

fn request<T: DeserializeOwned>(fields: Value) -> T {
    serde_json::from_value(fields).unwrap()
}

fn edit(taints: &str, specs: &str, option: Option<&str>) -> Result<(String, bool)> {
    let taints: Vec<Taint> = taints.split_whitespace().map(|text| text.parse().unwrap()).collect();
    let mut fields = json!({ "taints": taints, "specs": Vec::from_iter(specs.split(' ')) });
    if let Some(option) = option {
        fields[option] = true.into();
    }
    let diff = diff_taints(&request(fields))?;
    Ok((Vec::from_iter(diff.taints.iter().map(Taint::to_string)).join(" "), diff.changed))
}

#[test]
fn a_taints_identity_is_its_key_and_effect() {
    let old = "a=1:NoSchedule a=1:NoExecute b:NoSchedule";
    for (specs, option, new) in [
        ("a=1:NoSchedule b=:NoSchedule gone- a:PreferNoSchedule-", None, old),
        ("a=2:PreferNoSchedule", None, &*format!("a=2:PreferNoSchedule {old}")),
        ("a=2:NoExecute", Some("overwrite"), "a=2:NoExecute a=1:NoSchedule b:NoSchedule"),
        ("a=2:PreferNoSchedule", Some("replace_by_key"), "a=2:PreferNoSchedule b:NoSchedule"),
        ("a=other:NoExecute-", None, "a=1:NoSchedule b:NoSchedule"),
        ("a-", None, "b:NoSchedule"),
    ] {
        assert_eq!(edit(old, specs, option), Ok((new.into(), new != old)), "{specs}");
    }
    assert_eq!(edit(old, "a=2:NoExecute", None).unwrap_err().code(), "taint-exists");
}

#[test]
fn a_bad_spec_is_named() {
    let long = format!("{}:NoSchedule", "k".repeat(64));
    let bad = "a a=b a=b- - :NoSchedule a:noschedule a=b=c:NoSchedule a:b:NoSchedule a: é:NoExecute \
               /a:NoSchedule A.b/c:NoSchedule a=-b:NoSchedule a:NoSchedule--";
    for spec in bad.split(' ').chain(["", &long]) {
        let error = edit("", spec, None).unwrap_err();
        assert_eq!(error.code(), "invalid-taint", "{spec}");
        assert!(error.message().contains(&format!("{spec:?}")), "{error}");
    }
    for specs in ["a=1:NoSchedule a=2:NoSchedule", "a:NoSchedule a-"] {
        assert_eq!(edit("", specs, None).unwrap_err().code(), "conflicting-taints");
    }
}

#[test]
fn nodes_are_chosen_by_name_or_by_pool_and_label() {
    let node = |name, pool, zone| {
        let labels = json!({ "agentpool": pool, "zone": zone });
        json!({ "apiVersion": "v1", "kind": "Node", "metadata": { "name": name, "labels": labels } })
    };
    let items = [node("a", "x", "z1"), node("b", "x", "z2"), node("c", "y", "z2")];
    let snapshot: Snapshot = json!({ "kind": "List", "items": items }).to_string().parse().unwrap();
    for (mut fields, expected) in [
        (json!({ "nodes": ["c", "node/a", "a"] }), Ok("ac")),
        (json!({ "pools": ["x"] }), Ok("ab")),
        (json!({ "pools": ["x"], "selector": "zone=z2" }), Ok("b")),
        (json!({ "nodes": ["d"] }), Err("unknown-node")),
        (json!({ "selector": "zone=z3" }), Err("unknown-node")),
        (json!({ "pools": ["x", "w"] }), Err("unknown-pool")),
        (json!({ "selector": " " }), Err("invalid-argument")),
        (json!({ "nodes": ["a"], "pools": ["x"] }), Err("invalid-argument")),
        (json!({}), Err("invalid-argument")),
    ] {
        fields["specs"] = json!(["k:NoSchedule"]);
        let plan = plan_taints(&snapshot, &request(fields.clone())).map_err(|error| error.code());
        let names = plan.map(|plan| String::from_iter(plan.nodes.into_iter().map(|n| n.name)));
        assert_eq!(names, expected.map(String::from), "{fields}");
    }
}

#[test]
fn a_conditions_transition_time_moves_only_with_its_status() {
    let (then, now) = ("2026-01-01T00:00:00Z", "2026-01-02T00:00:00Z");
    let conditions = json!([
        { "type": "Sick", "status": "True", "reason": "Old", "lastHeartbeatTime": then, "lastTransitionTime": then },
        { "type": "Ready", "status": "True" },
    ]);
    let diff = |edit: Value| {
        diff_conditions(&request(json!({ "conditions": conditions, "edit": edit, "now": now })))
    };
    for (mut edit, expected) in [
        (json!({ "status": "true" }), json!([false, "Old", then, then])),
        (json!({ "status": "True", "reason": "New" }), json!([true, "New", now, then])),
        (json!({ "status": "True", "heartbeat": true }), json!([true, "Old", now, then])),
        (json!({ "status": "False" }), json!([true, "", now, now])),
    ] {
        edit["type"] = "Sick".into();
        let diff = diff(edit).unwrap();
        let new = &diff.conditions[0];
        let times = (new.last_heartbeat_time, new.last_transition_time);
        assert_eq!(json!([diff.changed, new.reason, times.0, times.1]), expected);
    }
    assert_eq!(diff(json!({ "type": "Sick", "remove": true })).unwrap().conditions.len(), 1);
    assert!(!diff(json!({ "type": "Absent", "remove": true })).unwrap().changed);
    for (edit, code) in [
        (json!({ "type": "Ready", "status": "False" }), "kubelet-condition"),
        (json!({ "type": "Sick", "status": "Maybe" }), "invalid-condition"),
        (json!({ "type": "Sick", "status": "True", "remove": true }), "invalid-condition"),
        (json!({ "type": "", "status": "True" }), "invalid-condition"),
    ] {
        assert_eq!(diff(edit).unwrap_err().code(), code);
    }
}

#[test]
fn kubelets_are_compared_setting_by_setting() {
    let nodes = json!({
        "a": { "kind": "KubeletConfiguration", "maxPods": 110, "evictionHard": { "memory.available": "1Gi" } },
        "b": { "maxPods": 110 },
        "c": { "maxPods": 110 },
    });
    let values =
        json!([{ "value": null, "nodes": ["b", "c"] }, { "value": "1Gi", "nodes": ["a"] }]);
    assert_eq!(
        json!(compare_kubelets(&request(json!({ "nodes": nodes }))).unwrap().differences),
        json!([{ "setting": "evictionHard.memory.available", "values": values }])
    );
    for text in ["<html>", "{}", r#"{"kubeletconfig": {"maxPods": "many"}}"#] {
        let error = parse_kubelet_config(&request(json!({ "text": text }))).unwrap_err();
        assert_eq!(error.code(), "invalid-kubelet-config");
    }
}

#[test]
fn topology_awareness_is_a_go_boolean() {
    for (value, aware) in [("1", Some(true)), ("False", Some(false)), ("yes", None), ("tRUE", None)]
    {
        let asked = request(json!({ "attributes": { AWARENESS_ATTRIBUTE: value } }));
        assert_eq!(topology_awareness(&asked).unwrap().aware, aware);
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn a_printed_taint_parses_to_itself(
        text in r"([a-z0-9]{1,5}(\.[a-z]{1,5})?/)?[a-zA-Z]([-_.a-z]{0,9}[0-9])?(=([A-Z]([-_.]{0,3}[0-9])?)?)?:(NoSchedule|PreferNoSchedule|NoExecute)"
    ) {
        let parsed: Taint = text.parse().unwrap();
        prop_assert_eq!(parsed.to_string(), text.replace("=:", ":"));
        prop_assert_eq!(parsed.to_string().parse(), Ok(parsed));
    }

    #[test]
    fn any_spec_is_refused_or_idempotent(spec in r"[ab]([aé=:/.-]|:NoSchedule|:NoExecute){0,3}") {
        match edit("a=1:NoSchedule b:NoExecute", &spec, Some("overwrite")) {
            Ok((once, _)) => prop_assert_eq!(edit(&once, &spec, None), Ok((once, false))),
            Err(error) => prop_assert_eq!(error.code(), "invalid-taint"),
        }
    }
}
