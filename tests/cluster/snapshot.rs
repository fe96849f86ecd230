//! Reading a cluster.

use poolwright_harness::{Action, ControlPlane, fixtures::*, poolwright, shop};
use serde_json::{Value, json};

const KINDS: &str = "nodes,pods,ns,cm,pdb,deploy,rs,sts,ds,jobs,hpa,pv,pvc,svc,apiservices";

#[test]
fn a_cluster_and_kubectls_dumps_of_it_give_the_same_snapshot_with_no_secrets() {
    let plane = ControlPlane::lease();
    shop::create(&plane);
    let container = json!({
        "name": "main", "image": "app", "args": ["--password=s3cret"],
        "env": [{ "name": "KEY", "value": "s3cret" }],
    });
    let leaky = json!({ "metadata": { "annotations": { "note": "s3cret" } }, "spec": { "containers": [container] } });
    plane.create(deployment("leaky", 1).with_template(leaky));
    plane.create(config_map("settings", json!({ "key": "s3cret" })));
    plane.settle();

    let items = |saved: poolwright_harness::Finished| {
        assert!(!saved.stdout.contains("s3cret"));
        let mut items = saved.json()["items"].take();
        // kubectl leaves out who wrote what, and controllers keep touching their statuses.
        for item in items.as_array_mut().unwrap() {
            *item = item
                .take()
                .with(json!({ "metadata": { "managedFields": null, "resourceVersion": null } }));
        }
        items
    };
    let live = items(poolwright!("snapshot").on(plane.kubeconfig()).exits(0));
    assert!(live.as_array().unwrap().len() > 60);
    for format in ["json", "yaml"] {
        let dump = plane.kubectl(&format!("get {KINDS} -A -o {format}")).exits(0).stdout;
        assert_eq!(items(poolwright!("snapshot -f -").stdin(dump).exits(0)), live, "{format}");
    }
}

#[test]
fn a_list_that_expires_half_way_starts_again() {
    let plane = ControlPlane::lease();
    plane.create_all(pool("a", 2));
    let pages = std::sync::atomic::AtomicU32::new(0);
    let proxy = plane.proxy(move |request| {
        let page = json!({ "kind": "NodeList", "metadata": { "continue": "x" }, "items": [node("gone", "a")] });
        match request.path.ends_with("/nodes").then(|| pages.fetch_add(1, std::sync::atomic::Ordering::SeqCst)) {
            Some(0) => Action::Answer(page),
            Some(1) => Action::Refuse(410),
            _ => Action::Forward,
        }
    });
    let saved = poolwright!("snapshot").on(&proxy.kubeconfig).exits(0).json();
    let nodes = saved["items"].as_array().unwrap().iter().filter(|item| item["kind"] == "Node");
    assert_eq!(
        Value::from_iter(nodes.map(|node| node["metadata"]["name"].clone())),
        json!(["a-0", "a-1"])
    );
}

#[test]
fn a_kind_that_may_not_be_read_is_named_and_left_unknown() {
    let plane = ControlPlane::lease();
    let saved =
        poolwright!("snapshot").on(plane.kubeconfig_allowed(&[("list", "nodes pods")])).exits(0);
    assert_eq!(saved.json()["poolwright"]["complete"], json!(["Node", "Pod"]));
    saved.stderr_has("cannot list poddisruptionbudgets.policy");
    poolwright!("snapshot")
        .on(plane.kubeconfig_allowed(&[("list", "nodes")]))
        .exits(1)
        .stderr_has("list pods");
}
