//! Migrations to and from NodePools, beside a stand-in for Karpenter's provisioner.

use std::{
    sync::atomic::{AtomicBool, Ordering},
    thread,
    time::Duration,
};

use poolwright_harness::{ControlPlane, fixtures::*, wait_until};
use serde_json::{Value, json};

use crate::on;

const NODE_POOLS: &str = "/apis/karpenter.sh/v1/nodepools";
const NODE_POOL_LABEL: &str = "karpenter.sh/nodepool";

fn install_definitions(plane: &ControlPlane) {
    for (kind, plural) in [("NodePool", "nodepools"), ("NodeClaim", "nodeclaims")] {
        let schema = json!({ "openAPIV3Schema": { "type": "object", "x-kubernetes-preserve-unknown-fields": true } });
        plane.create(json!({
            "apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition",
            "metadata": { "name": format!("{plural}.karpenter.sh") },
            "spec": {
                "group": "karpenter.sh", "scope": "Cluster", "names": { "kind": kind, "plural": plural },
                "versions": [{ "name": "v1", "served": true, "storage": true, "schema": schema }],
            },
        }));
        wait_until("it is served", || {
            plane.find(&format!("/apis/karpenter.sh/v1/{plural}")).is_some()
        });
    }
}

fn node_pool(name: &str, weight: i64) -> Value {
    let types = json!({ "key": "node.kubernetes.io/instance-type", "operator": "In", "values": ["m5.xlarge"] });
    json!({
        "apiVersion": "karpenter.sh/v1", "kind": "NodePool", "metadata": { "name": name },
        "spec": { "weight": weight, "limits": { "cpu": "100" }, "template": { "spec": { "requirements": [types] } } },
    })
}

fn aws_node(name: &str, pool_label: &str, pool: &str) -> Value {
    node(name, pool).with(json!({ "metadata": { "labels": {
        POOL_LABEL: null, pool_label: pool, ZONE_LABEL: "us-east-1a",
        "topology.kubernetes.io/region": "us-east-1", "node.kubernetes.io/instance-type": "m5.xlarge",
    }}}))
}

/// Adds a node for an unschedulable pod, from the heaviest NodePool that suits it and has a limit
/// above zero.
fn provision(plane: &ControlPlane, number: usize) {
    let pending = plane.list("/api/v1/pods?fieldSelector=spec.nodeName%3D");
    let Some(pod) =
        pending.iter().find(|pod| pod["status"]["conditions"][0]["reason"] == "Unschedulable")
    else {
        return;
    };
    let rules = json!([pod["spec"]["nodeSelector"], pod["spec"]["affinity"]]).to_string();
    let suits = |pool: &&Value| {
        let is_selected = !rules.contains(NODE_POOL_LABEL)
            || rules.contains(&pool["metadata"]["name"].to_string());
        is_selected && pool["spec"]["limits"]["cpu"] != "0"
    };
    let pools = plane.list(NODE_POOLS);
    if let Some(pool) =
        pools.iter().filter(suits).max_by_key(|pool| pool["spec"]["weight"].as_i64())
    {
        let pool = pool["metadata"]["name"].as_str().unwrap();
        plane.create(aws_node(&format!("{pool}-{number}"), NODE_POOL_LABEL, pool));
    }
}

fn migrate_beside_the_provisioner(plane: &ControlPlane, line: &str) -> Value {
    let is_done = AtomicBool::new(false);
    let finished = thread::scope(|scope| {
        scope.spawn(|| {
            for number in (0..).take_while(|_| !is_done.load(Ordering::Relaxed)) {
                provision(plane, number);
                thread::sleep(Duration::from_secs(1));
            }
        });
        let finished = on(plane, line).line("--yes --soak 0 --timeout 90s -o json").run();
        is_done.store(true, Ordering::Relaxed);
        finished
    });
    finished.exits(0).json()
}

/// Makes every operation five months older, and so old that the log has dropped it.
fn backdate_records(plane: &ControlPlane) {
    plane.delete(crate::operation_log::LOG);
    for collection in ["/api/v1/nodes", NODE_POOLS] {
        for object in plane.list(collection) {
            let path = format!("{collection}/{}", object["metadata"]["name"].as_str().unwrap());
            let annotations = object["metadata"]["annotations"].as_object().into_iter().flatten();
            for (key, text) in annotations.filter(|(key, _)| key.starts_with("poolwright/undo.")) {
                let mut record: Value = serde_json::from_str(text.as_str().unwrap()).unwrap();
                record["at"] = (record["at"].as_u64().unwrap() - 150 * 86_400_000).into();
                plane.patch(
                    &path,
                    json!({ "metadata": { "annotations": { key: record.to_string() } } }),
                );
            }
        }
    }
}

#[test]
fn pods_move_from_a_node_group_to_a_node_pool_and_on_to_another() {
    // Wiping a shared control plane would leave the definitions behind.
    let plane = ControlPlane::start();
    install_definitions(&plane);
    plane.create(aws_node("group-0", "eks.amazonaws.com/nodegroup", "group"));
    plane.create_all([
        deployment("web", 3),
        deployment("solo", 1),
        node_pool("blue", 50),
        node_pool("green", 10),
    ]);
    plane.settle();
    let limit_of =
        |pool: &str| plane.get(&format!("{NODE_POOLS}/{pool}"))["spec"]["limits"]["cpu"].clone();

    let done = migrate_beside_the_provisioner(&plane, "migrate group --to blue");
    assert_eq!((done["placeholders"].as_u64(), plane.ready_apps_on("blue").len()), (Some(4), 4));
    assert_eq!((plane.find(PRIORITIES), limit_of("blue")), (None, json!("100")));

    // Blue has the greater weight, so only its cap keeps Karpenter from growing it again.
    let blue_nodes =
        || plane.list(&format!("/api/v1/nodes?labelSelector={NODE_POOL_LABEL}%3Dblue")).len();
    let before = blue_nodes();
    let id = migrate_beside_the_provisioner(&plane, "migrate blue --to green")["id"].take();
    assert_eq!((plane.ready_apps_on("green").len(), limit_of("blue")), (4, json!("0")));
    assert_eq!((plane.find(PRIORITIES), blue_nodes()), (None, before));
    assert_eq!(plane.placeholders().len(), 0);

    // Months later the NodePool still has the record, but the same command is a new operation.
    backdate_records(&plane);
    plane.create(aws_node("blue-later", NODE_POOL_LABEL, "blue"));
    let later = on(&plane, "migrate blue --to green --dry-run -o json").exits(0).json();
    assert_ne!(later["id"], id);

    on(&plane, "undo").arg(id.as_str().unwrap()).exits(0);
    let blue = plane.get(&format!("{NODE_POOLS}/blue"));
    assert_eq!(blue["spec"], node_pool("blue", 50)["spec"]);
    assert!(!blue["metadata"]["annotations"].to_string().contains("poolwright"), "{blue}");
    assert_eq!(plane.cordoned(), ["group-0"]);
}
