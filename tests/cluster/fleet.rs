//! One report on several contexts.

use poolwright_harness::{ControlPlane, fixtures::*, poolwright};
use serde_json::{Value, json};

#[test]
fn each_context_is_a_row_and_one_that_fails_says_why() {
    let plane = ControlPlane::lease();
    let labels = json!({ "node.kubernetes.io/instance-type": "n2-standard-4", "topology.kubernetes.io/region": "us-central1" });
    plane.create_all(
        pool("old", 4).map(|node| node.with(json!({ "metadata": { "labels": labels } }))),
    );
    plane.create(deployment("web", 3));
    plane.settle();

    let mut kubeconfig: Value =
        serde_json::from_slice(&std::fs::read(plane.kubeconfig()).unwrap()).unwrap();
    let context = kubeconfig["contexts"][0].clone();
    kubeconfig["users"]
        .as_array_mut()
        .unwrap()
        .push(json!({ "name": "expired", "user": { "token": "s3cret" } }));
    kubeconfig["contexts"] = json!([
        context.clone().with(json!({ "name": "prod" })),
        context.with(json!({ "name": "staging", "context": { "user": "expired" } })),
    ]);
    let path = plane.folder().join("fleet-kubeconfig");
    std::fs::write(&path, kubeconfig.to_string()).unwrap();

    let report = poolwright!("fleet --all-contexts -o json").on(&path).exits(1).json();
    let (prod, staging) = (&report["clusters"][0], &report["clusters"][1]);
    let cost = poolwright!("cost --context prod -o json").on(&path).exits(0).json();
    assert_eq!(
        (&prod["name"], &prod["nodes"], &prod["monthly"]),
        (&json!("prod"), &json!(4), &cost["total_monthly"])
    );
    assert!(prod["optimize_saving_monthly"].as_f64().unwrap() > 0.0, "{prod}");
    assert!(staging["monthly"].is_null() && !staging["error"].is_null(), "{staging}");
    assert!(!report.to_string().contains("s3cret"));

    let csv =
        poolwright!("fleet prod staging -o csv").on(&path).exits(1).stdout_has("\nstaging,,,,,,,");
    assert_eq!(csv.stdout.lines().count(), 3);
    poolwright!("fleet prod").on(&path).exits(0);
}
