//! The harness's own autoscaler, kubelets and observations. Nothing here runs poolwright.

use std::time::Duration;

use poolwright_harness::{
    Api, Autoscaler, CRASH_AFTER_MS, CRASH_LOOP, ControlPlane, IMAGE_PULL_BACK_OFF, NEVER_READY,
    NodeGroup, READY_AFTER_MS, admission_policy_version, fixtures::*, wait_until,
};
use serde_json::{Value, json};

const PODS: &str = "/api/v1/namespaces/default/pods";
const REQUIRED: &str = "requiredDuringSchedulingIgnoredDuringExecution";

fn autoscaler(api: &Api, groups: impl IntoIterator<Item = NodeGroup>) -> Autoscaler {
    api.autoscaler_scanning(Duration::from_millis(100), groups)
}

fn labelled(object: Value, key: &str, value: &str) -> Value {
    object.with(json!({ "metadata": { "labels": { key: value } } }))
}

fn bound(name: &str, node: &str) -> Value {
    pod(name).with(json!({ "spec": { "nodeName": node } }))
}

fn status(api: &Api, pod: &str) -> Value {
    api.get(&format!("{PODS}/{pod}"))["status"].take()
}

fn condition(status: &Value, kind: &str) -> Value {
    let mut conditions = status["conditions"].as_array().into_iter().flatten();
    conditions.find(|it| it["type"] == kind).cloned().unwrap_or_default()
}

fn wait_until_unschedulable(api: &Api, count: usize) {
    wait_until("the scheduler has tried every pod", || {
        let reason = |pod: &Value| condition(&pod["status"], "PodScheduled")["reason"].take();
        api.list(PODS).iter().filter(|pod| reason(pod) == "Unschedulable").count() == count
    });
}

fn first_group_status(api: &Api) -> Value {
    let text = api.get(AUTOSCALER_STATUS)["data"]["status"].take();
    serde_yaml::from_str::<Value>(text.as_str().unwrap()).unwrap()["nodeGroups"][0].take()
}

fn priority_class(name: &str, value: i32) -> Value {
    json!({ "apiVersion": "scheduling.k8s.io/v1", "kind": "PriorityClass", "metadata": { "name": name }, "value": value })
}

#[test]
fn after_a_stock_out_one_scale_up_brings_all_the_nodes() {
    let plane = ControlPlane::lease();
    let group = NodeGroup::new("new").boot_time(Duration::from_secs(1)).max_size(9).stocked_out();
    let autoscaler = autoscaler(&plane, [group]);
    plane.create_all(mixed_workloads());
    wait_until_unschedulable(&plane, 54);
    autoscaler.wait_for_scans();
    assert_eq!(autoscaler.scale_ups(), 0);
    let group = first_group_status(&plane);
    assert_eq!(group["name"], "gke-c-new-0a1b2c3d-grp");
    assert_eq!(group["health"]["maxSize"], 9);
    assert_eq!(group["scaleUp"]["status"], "Backoff");
    assert_eq!(group["scaleUp"]["backoffInfo"]["errorCode"], "RESOURCE_POOL_EXHAUSTED");

    autoscaler.set_stock_out("new", false);
    plane.settle();
    autoscaler.wait_for_scans();
    assert_eq!((autoscaler.scale_ups(), autoscaler.nodes_added()), (1, 6));
    assert_eq!(first_group_status(&plane)["scaleUp"]["status"], "NoActivity");
}

#[test]
fn the_autoscaler_follows_priorities_maximums_and_what_pods_ask_for() {
    let plane = ControlPlane::lease();
    let term = json!({ "topologyKey": "kubernetes.io/hostname", "labelSelector": { "matchLabels": { "app": "apart" } } });
    let apart = json!({ "spec": { "affinity": { "podAntiAffinity": { REQUIRED: [term] } } } });
    let in_zone =
        json!({ "matchExpressions": [{ "key": ZONE_LABEL, "operator": "In", "values": ["b"] }] });
    let tolerant = json!({ "spec": {
        "tolerations": [{ "key": "gpu", "operator": "Exists" }],
        "affinity": { "nodeAffinity": { REQUIRED: { "nodeSelectorTerms": [in_zone] } } },
    } });
    let expendable =
        json!({ "spec": { "priorityClassName": "low", "nodeSelector": { POOL_LABEL: "idle" } } });
    plane.create_all([priorities("30: [gpu]\n20: ['.*-spot-.*']"), priority_class("low", -11)]);
    plane.create_all([
        deployment("apart", 3).with_template(apart),
        deployment("tolerant", 1).with_template(tolerant),
        deployment("expendable", 1).with_template(expendable),
    ]);
    wait_until_unschedulable(&plane, 5);
    let groups = [
        NodeGroup::new("plain"),
        NodeGroup::new("idle"),
        NodeGroup::new("spot").max_size(2),
        NodeGroup::new("gpu").zones(&["a", "b"]).taint("gpu", "yes", "NoSchedule"),
    ];
    let autoscaler = autoscaler(&plane, groups);
    wait_until("four pods are bound", || {
        plane.apps_on("plain").len() + plane.apps_on("spot").len() + plane.apps_on("gpu").len() == 4
    });
    autoscaler.wait_for_scans();
    assert_eq!(plane.apps_on("gpu"), ["tolerant"]);
    assert_eq!(plane.apps_on("spot"), ["apart", "apart"]);
    assert_eq!((autoscaler.scale_ups(), autoscaler.nodes_added()), (3, 4));
}

#[test]
fn labels_on_a_node_break_its_pods() {
    let plane = ControlPlane::lease();
    let cases = [
        ("slow", READY_AFTER_MS, "3600000", "Pending", json!("ContainerCreating"), 0),
        ("no-image", IMAGE_PULL_BACK_OFF, "", "Pending", json!("ImagePullBackOff"), 0),
        ("unready", NEVER_READY, "", "Running", Value::Null, 0),
        ("crash", CRASH_LOOP, "", "Running", json!("CrashLoopBackOff"), 1),
        ("late-crash", CRASH_AFTER_MS, "50", "Running", json!("CrashLoopBackOff"), 1),
    ];
    plane.create_all(
        cases.iter().map(|(name, key, value, ..)| labelled(node(name, "p"), key, value)),
    );
    // These outnumber the kubelet's concurrent requests.
    plane.create_all((0..70).map(|index| bound(&format!("waiting-{index}"), "slow")));
    let recording = plane.record(PODS);
    for (name, _, _, phase, reason, restarts) in cases {
        plane.create(bound(name, name));
        wait_until(name, || {
            let container = &status(&plane, name)["containerStatuses"][0];
            container["restartCount"] == restarts
                && container["state"]["waiting"]["reason"] == reason
        });
        let status = status(&plane, name);
        assert_eq!(status["phase"], phase, "{name}");
        assert_eq!(condition(&status, "Ready")["status"], "False", "{name}");
        assert_eq!(condition(&status, "PodScheduled")["status"], "True", "{name}");
    }
    let crash = &status(&plane, "late-crash")["containerStatuses"][0]["lastState"]["terminated"];
    assert_eq!((&crash["reason"], &crash["exitCode"]), (&json!("Error"), &json!(1)));
    wait_until("the late crash is seen to have been Ready", || {
        recording.events().iter().any(|event| {
            event["object"]["metadata"]["name"] == "late-crash"
                && condition(&event["object"]["status"], "Ready")["status"] == "True"
        })
    });
}

#[test]
fn a_finished_pod_completes_its_job() {
    let plane = ControlPlane::lease();
    plane.create_all([node("a", "p"), job("work")]);
    let running = || plane.list(&format!("{PODS}?fieldSelector=status.phase%3DRunning"));
    wait_until("the pod runs", || !running().is_empty());
    plane.finish_pod(&running()[0], 0);
    wait_until("the Job is complete", || {
        let job = plane.get("/apis/batch/v1/namespaces/default/jobs/work");
        condition(&job["status"], "Complete")["status"] == "True"
    });
}

#[test]
fn a_recording_counts_what_was_down_and_leaves_placeholders_out() {
    let plane = ControlPlane::lease();
    plane.create_all([
        node("a", "p"),
        deployment("web", 2),
        deployment("solo", 1),
        labelled(bound("held", "a"), PLACEHOLDER_LABEL, "x"),
        labelled(priority_class("held", -5), PLACEHOLDER_LABEL, "x"),
    ]);
    plane.settle();
    assert_eq!(plane.apps_on("a"), ["solo", "web", "web"]);
    assert_eq!(plane.placeholders(), ["pod/default/held", "priorityclass/held"]);
    let recording = plane.record(PODS);
    assert_eq!(recording.pod_seconds_down(), 0.0);

    plane.patch("/api/v1/nodes/a", labelled(json!({}), NEVER_READY, ""));
    plane.delete(PODS);
    wait_until("every deletion is seen", || {
        recording.events().iter().filter(|event| event["type"] == "DELETED").count() >= 4
    });
    assert_eq!((recording.most_pods_unavailable(), recording.most_apps_down()), (3, 2));
    assert_eq!(json!(recording.fewest_ready()), json!({ "solo": 0, "web": 0 }));
    assert!(recording.pod_seconds_down() > 0.0);
}

#[test]
fn wiping_removes_what_would_refuse_the_next_tests_pods() {
    const ADMISSION: &str = "admissionregistration.k8s.io/v1";
    let policies = admission_policy_version();
    let plane = ControlPlane::lease();
    let object = |api_version: &str, kind: &str| json!({ "apiVersion": api_version, "kind": kind, "metadata": { "name": "left" } });
    let rule = json!({ "apiGroups": [""], "apiVersions": ["v1"], "operations": ["CREATE"], "resources": ["secrets"] });
    let policy = json!({ "matchConstraints": { "resourceRules": [rule] }, "validations": [{ "expression": "false" }] });
    plane.create_all([
        priority_class("left", 1),
        object("v1", "ResourceQuota").with(json!({ "metadata": { "namespace": "default" } })),
        object(ADMISSION, "ValidatingWebhookConfiguration"),
        object(policies, "ValidatingAdmissionPolicy").with(json!({ "spec": policy })),
        object(policies, "ValidatingAdmissionPolicyBinding")
            .with(json!({ "spec": { "policyName": "left", "validationActions": ["Deny"] } })),
    ]);
    let default = "/api/v1/namespaces/default";
    plane.patch(default, labelled(json!({}), "pod-security.kubernetes.io/enforce", "restricted"));
    plane.wipe();
    for collection in [
        "/apis/scheduling.k8s.io/v1/priorityclasses".into(),
        format!("{default}/resourcequotas"),
        format!("/apis/{ADMISSION}/validatingwebhookconfigurations"),
        format!("/apis/{policies}/validatingadmissionpolicies"),
        format!("/apis/{policies}/validatingadmissionpolicybindings"),
    ] {
        assert_eq!(plane.find(&format!("{collection}/left")), None);
    }
    let labels = &plane.get(default)["metadata"]["labels"];
    assert_eq!(*labels, json!({ "kubernetes.io/metadata.name": "default" }));
}
