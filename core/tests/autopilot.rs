//! Autopilot's classes, adjustments and prices.
#![allow(clippy::unwrap_used)]

mod objects;

use objects::*;
use poolwright_core::cost::{AutopilotReport, autopilot};

const CLASS: &str = "cloud.google.com/compute-class";

fn report(node_labels: Value, objects: Vec<Value>, question: Value) -> AutopilotReport {
    let labels = json!({ "topology.kubernetes.io/region": "us-central1" }).with(node_labels);
    let node = node("a", "p").with(json!({ "metadata": { "labels": labels } }));
    autopilot(&snapshot(objects.into_iter().chain([node])), &request(question)).unwrap()
}

fn pods(count: usize, cpu: &str, memory: &str, more: Value) -> Vec<Value> {
    let given = |amount: &str| (!amount.is_empty()).then(|| amount.to_owned());
    let requests = json!({}).with(json!({ "cpu": given(cpu), "memory": given(memory) }));
    running("web", count, "a", &asking(requests).with(more))
}

fn selecting(selector: Value) -> Value {
    json!({ "spec": { "nodeSelector": selector } })
}

fn close(ours: f64, right: f64) {
    assert!((ours - right).abs() < 1e-4, "{ours} is not {right}");
}

#[test]
fn googles_worked_example() {
    // 97.5 vCPU and 121 GiB in all.
    let report = report(json!({}), pods(4, "24375m", "30976Mi", json!({})), json!({}));
    let rest = report.cluster_fee_hourly + report.storage_hourly.unwrap();
    close(report.total_hourly.unwrap() - rest, 4.9344);
    close(report.one_year_hourly.unwrap() - rest, 3.5528);
    close(rest, 0.1 + 4.0 * 0.0001389);
}

#[test]
fn requests_are_adjusted_by_class() {
    let class = |name| selecting(json!({ CLASS: name }));
    let init = json!({ "spec": { "initContainers": [{ "name": "i", "resources": { "requests": { "cpu": "2" } } }] } });
    let kept = json!({ "metadata": { "annotations": { "cluster-autoscaler.kubernetes.io/safe-to-evict": "false" } } });
    for ((cpu, memory, more), expected) in [
        (("", "", json!({})), "General-purpose 500m 2Gi"),
        (("10m", "10Mi", json!({})), "General-purpose 50m 52Mi"),
        (("4", "1Gi", json!({})), "General-purpose 4 4Gi"),
        (("1", "13Gi", json!({})), "General-purpose 2 13Gi"),
        (("1", "", json!({})), "General-purpose 1 1Gi"),
        (("1", "1Gi", init), "General-purpose 2 2Gi"),
        (("100m", "128Mi", kept), "General-purpose 500m 512Mi"),
        (("1", "16Gi", class("Scale-Out")), "Scale-out 4 16Gi"),
        (("100m", "128Mi", class("Balanced")), "Balanced 250m 512Mi"),
        (("40", "80Gi", json!({})), "Balanced 40 80Gi"),
        (
            ("1", "4Gi", selecting(json!({ CLASS: "Scale-Out", "kubernetes.io/arch": "arm64" }))),
            "Scale-out arm64 1 4Gi",
        ),
    ] {
        let pod = &report(json!({}), pods(1, cpu, memory, more), json!({})).pods[0];
        assert_eq!(format!("{} {} {}", pod.class, pod.cpu, pod.memory), expected, "{pod:?}");
        assert!(pod.hourly > Some(0.0));
    }
}

#[test]
fn a_pod_with_no_selector_needs_the_class_of_where_it_runs() {
    let kind = |name| json!({ "node.kubernetes.io/instance-type": name });
    let one = |labels| report(labels, pods(1, "1", "4Gi", json!({})), json!({})).pods.remove(0);
    assert_eq!(one(json!({ "kubernetes.io/arch": "arm64" })).class.to_string(), "Scale-out arm64");
    assert_eq!(one(kind("c2-standard-60")).machine.as_deref(), Some("c2-standard-4"));
    let spot = one(json!({ "cloud.google.com/gke-preemptible": "true" }));
    assert!(spot.spot && spot.adjustments[0].contains("gke-spot"));
    close(spot.hourly.unwrap(), 0.0133 + 4.0 * 0.0014767 + 0.0001389);
}

#[test]
fn pods_that_share_a_machine_pay_for_it_once() {
    let total = |selector| {
        report(json!({}), pods(3, "1", "2Gi", selecting(selector)), json!({})).total_hourly.unwrap()
            - 0.1
    };
    let family = json!({ "cloud.google.com/machine-family": "c2" });
    let one_machine = 0.208808 + 4.0 * 0.004 + 16.0 * 0.0005;
    close(total(family.clone()), one_machine);
    close(total(family.with(json!({ CLASS: "Performance" }))), 3.0 * one_machine);

    let gpu = asking(json!({ "cpu": "2", "nvidia.com/gpu": "1" }))
        .with(selecting(json!({ "cloud.google.com/gke-accelerator": "nvidia-l4" })));
    let pod = &report(json!({}), running("web", 1, "a", &gpu), json!({})).pods[0];
    close(pod.hourly.unwrap(), 0.7068 + 4.0 * 0.003 + 16.0 * 0.00035 + 0.067);
}

#[test]
fn a_machine_has_room_for_the_systems_daemons_and_only_the_gpus_that_are_shared() {
    let machine = |objects: Vec<Value>, node: Value| {
        let cluster = snapshot(objects.into_iter().chain([node]));
        let report = autopilot(&cluster, &request(json!({ "region": "us-central1" }))).unwrap();
        (report.pods[0].machine.clone().unwrap(), report.total_hourly.unwrap() - 0.1)
    };
    let kind = |name| {
        node("a", "p")
            .with(json!({ "metadata": { "labels": { "node.kubernetes.io/instance-type": name } } }))
    };
    let mut objects = pods(1, "3800m", "1Gi", json!({}));
    assert_eq!(machine(objects.clone(), kind("c2-standard-8")).0, "c2-standard-4");
    let owner =
        json!({ "apiVersion": "apps/v1", "kind": "DaemonSet", "name": "logs", "controller": true });
    let system = json!({ "metadata": { "namespace": "kube-system", "ownerReferences": [owner] }, "spec": { "nodeName": "a" } });
    objects.push(pod("logs").with(asking(json!({ "cpu": "300m" }))).with(system));
    assert_eq!(machine(objects, kind("c2-standard-8")).0, "c2-standard-8");

    let gpu = asking(json!({ "nvidia.com/gpu": "1" }))
        .with(selecting(json!({ "cloud.google.com/gke-accelerator": "nvidia-l4" })));
    let shared =
        kind("g2-standard-4").with(json!({ "status": { "capacity": { "nvidia.com/gpu": "9" } } }));
    close(
        machine(running("web", 9, "a", &gpu), shared).1,
        0.7068 + 4.0 * 0.003 + 16.0 * 0.00035 + 0.067,
    );
}

#[test]
fn what_autopilot_rejects_or_we_cannot_price_is_never_free() {
    let term = json!({ "topologyKey": "kubernetes.io/hostname", "labelSelector": {} });
    let apart = json!({ "spec": { "affinity": { "podAntiAffinity": { "requiredDuringSchedulingIgnoredDuringExecution": [term] } } } });
    for objects in [
        pods(1, "60", "240Gi", selecting(json!({ CLASS: "Scale-Out" }))),
        pods(1, "100m", "128Mi", apart),
        pods(1, "1", "4Gi", selecting(json!({ CLASS: "Balanced", "kubernetes.io/arch": "arm64" }))),
        pods(1, "900", "1Ti", json!({})),
    ] {
        let report = report(json!({}), objects, json!({}));
        assert_eq!((report.rejected.len(), report.pods[0].hourly, report.partial), (1, None, true));
    }
    let abroad = |question| {
        report(
            json!({ "topology.kubernetes.io/region": "eu-west-1" }),
            pods(1, "1", "1Gi", json!({})),
            question,
        )
    };
    assert_eq!(
        (
            abroad(json!({})).unpriced.len(),
            abroad(json!({ "region": "europe-west4" })).unpriced.len()
        ),
        (1, 0)
    );
}

#[test]
fn usage_counts_only_when_asked_for_and_system_namespaces_only_when_allowed() {
    let usage = json!({
        "apiVersion": "metrics.k8s.io/v1beta1", "kind": "PodMetrics", "metadata": { "name": "web-0" },
        "containers": [{ "name": "main", "usage": { "cpu": "1500000000n", "memory": "1Gi" } }],
    });
    let ask = |more: &[Value], question| {
        report(json!({}), [&pods(1, "1", "2Gi", json!({})), more].concat(), question)
    };
    let size =
        |report: AutopilotReport| format!("{} {}", report.pods[0].cpu, report.pods[0].memory);
    assert_eq!(size(ask(std::slice::from_ref(&usage), json!({}))), "1 2Gi");
    assert_eq!(size(ask(&[usage], json!({ "usage": true }))), "1500m 2Gi");
    assert_eq!(codes(&ask(&[], json!({ "usage": true })).findings), ["warning no-usage"]);
    assert_eq!(ask(&[], json!({ "system_namespaces": ["def*"] })).system_pods, 1);
}
