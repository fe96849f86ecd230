//! The placement simulation against the real scheduler. `CASES` says how many pods to try.

use std::{collections::BTreeMap, thread::sleep, time::Duration};

use fastrand::Rng;
use poolwright_core::{
    Snapshot,
    placement::{FitRequest, FitVerdict, fit},
};
use poolwright_harness::{ControlPlane, fixtures::*, wait_until};
use serde_json::{Value, json};

use crate::how_many;

const PODS_PER_CLUSTER: u64 = 15;
const ZONE: &str = "topology.kubernetes.io/zone";
const HOST: &str = "kubernetes.io/hostname";
/// So many cases meet every rule.
const FULL_RUN: u64 = 500;
const RULES: [&str; 12] = [
    "cordon",
    "taint",
    "node-affinity",
    "host-port",
    "resources",
    "pod-count",
    "volume-affinity",
    "volume-zone",
    "topology-spread",
    "pod-affinity",
    "pod-anti-affinity",
    "existing-anti-affinity",
];

#[test]
fn we_agree_with_the_scheduler() {
    let (plane, cases) = (ControlPlane::lease(), how_many("CASES", 90));
    let overhead = json!({ "podFixed": { "cpu": "700m", "memory": "1Gi" } });
    let class =
        json!({ "apiVersion": "node.k8s.io/v1", "kind": "RuntimeClass", "handler": "heavy" });
    plane.create(class.with(json!({ "metadata": { "name": "heavy" }, "overhead": overhead })));
    let (mut refusals, mut placed) = (BTreeMap::<&str, usize>::new(), 0);
    for seed in 0..cases.div_ceil(PODS_PER_CLUSTER) {
        let mut dice = Dice(Rng::with_seed(seed));
        dice.cluster(&plane);
        for number in 0..PODS_PER_CLUSTER {
            let created = plane.create(dice.pod(&format!("probe-{number}")));
            let [namespace, name] =
                ["namespace", "name"].map(|key| created["metadata"][key].as_str().unwrap());
            let mut request = FitRequest::default();
            request.pod = Some(format!("{namespace}/{name}"));
            let ours = fit(&snapshot(&plane), &request).unwrap();
            let path = format!("/api/v1/namespaces/{namespace}/pods/{name}");
            let mut pod = Value::Null;
            wait_until("the scheduler decides", || {
                pod = plane.get(&path);
                pod["spec"]["nodeName"].is_string()
                    || pod["status"]["conditions"][0]["reason"] == "Unschedulable"
            });
            let agree = match pod["spec"]["nodeName"].as_str() {
                Some(node) => {
                    ours.verdict == FitVerdict::Fits && ours.nodes.iter().any(|it| it == node)
                }
                None => ours.verdict == FitVerdict::DoesNotFit,
            };
            assert!(
                agree,
                "cluster {seed}, pod {number}: {ours:#?}\n{}\n{}",
                pod["spec"], pod["status"]
            );
            ours.refusals
                .iter()
                .for_each(|refusal| *refusals.entry(refusal.rule).or_default() += 1);
            match ours.verdict {
                FitVerdict::Fits => placed += 1,
                _ => plane.delete(&path),
            }
        }
        plane.wipe();
    }
    eprintln!("no disagreement; {placed} pods were placed; nodes refused, by rule: {refusals:?}");
    assert!(placed > cases / 5 && placed < cases * 4 / 5);
    assert!(cases < FULL_RUN || RULES.iter().all(|rule| refusals.contains_key(rule)));
}

fn snapshot(plane: &ControlPlane) -> Snapshot {
    let kinds = ["nodes", "pods", "namespaces", "persistentvolumes", "persistentvolumeclaims"];
    kinds.map(|kind| plane.get(&format!("/api/v1/{kind}")).to_string()).join("\n").parse().unwrap()
}

struct Dice(Rng);

impl Dice {
    fn pick<T, const N: usize>(&mut self, options: [T; N]) -> T {
        options.into_iter().nth(self.0.usize(..N)).unwrap()
    }

    /// Something, so many times in a hundred.
    fn maybe(&mut self, percent: u8, make: impl FnOnce(&mut Self) -> Value) -> Value {
        if self.0.u8(..100) < percent { make(self) } else { Value::Null }
    }

    fn cluster(&mut self, plane: &ControlPlane) {
        plane.create(namespace("other").with(json!({ "metadata": { "labels": { "team": "x" } } })));
        let nodes = self.0.usize(2..=5);
        plane.create_all(Vec::from_iter((0..nodes).map(|index| self.node(&format!("n{index}")))));
        for index in 0..self.0.usize(2..=6) {
            let node = format!("n{}", self.0.usize(..nodes));
            plane.create(
                self.pod(&format!("resident-{index}"))
                    .with(json!({ "spec": { "nodeName": node } })),
            );
        }
        for (namespace, name) in
            ["default", "other"].into_iter().flat_map(|it| [(it, "pinned"), (it, "zonal")])
        {
            let (volume, zone) = (format!("{namespace}-{name}"), self.pick(["a", "b"]));
            let terms = json!([{ "matchExpressions": [{ "key": ZONE, "operator": "In", "values": [zone] }] }]);
            let place = match name {
                "pinned" => {
                    json!({ "spec": { "nodeAffinity": { "required": { "nodeSelectorTerms": terms } } } })
                }
                _ => json!({ "metadata": { "labels": { ZONE: self.pick(["a", "b", "a__c"]) } } }),
            };
            let (size, modes) = (json!({ "storage": "1Gi" }), ["ReadWriteMany"]);
            plane.create(place.with(json!({
                "apiVersion": "v1", "kind": "PersistentVolume", "metadata": { "name": volume },
                "spec": { "capacity": size, "accessModes": modes, "hostPath": { "path": "/data" } },
            })));
            plane.create(json!({
                "apiVersion": "v1", "kind": "PersistentVolumeClaim",
                "metadata": { "name": name, "namespace": namespace, "annotations": { "pv.kubernetes.io/bind-completed": "yes" } },
                "spec": { "accessModes": modes, "resources": { "requests": size }, "volumeName": volume },
            }));
        }
        // Nothing tells when the scheduler's several watches have caught up.
        sleep(Duration::from_millis(700));
    }

    fn node(&mut self, name: &str) -> Value {
        let size = json!({
            "cpu": self.pick(["2", "4", "8"]), "memory": self.pick(["4Gi", "16Gi"]), "pods": self.pick(["3", "110", "110"]),
            "ephemeral-storage": "10Gi", "example.test/gpu": self.maybe(40, |_| json!("2")),
        });
        let taint = |dice: &mut Self| json!([{ "key": "t", "value": dice.pick(["1", "2"]), "effect": dice.pick(["NoSchedule", "NoExecute", "PreferNoSchedule"]) }]);
        node(name, "pool").with(json!({
            "metadata": { "labels": {
                ZONE: self.maybe(90, |dice| dice.pick(["a", "b", "c"]).into()),
                "disk": self.maybe(70, |dice| dice.pick(["ssd", "hdd"]).into()),
                "rank": self.pick(["1", "5", "9"]),
            }},
            "spec": { "taints": self.maybe(30, taint), "unschedulable": self.maybe(12, |_| true.into()) },
            "status": { "capacity": size, "allocatable": size },
        }))
    }

    fn container(&mut self, name: &str) -> Value {
        let gpu = self.maybe(6, |_| json!({ "example.test/gpu": "1" }));
        let requests = json!({
            "cpu": self.pick(["0", "100m", "100m", "500m", "1500m"]), "memory": self.pick(["64Mi", "64Mi", "1Gi", "3Gi"]),
            "ephemeral-storage": self.maybe(10, |_| "6Gi".into()),
        });
        json!({}).with(json!({ "name": name, "image": "app", "resources": { "requests": requests, "limits": gpu } }))
    }

    fn pod(&mut self, name: &str) -> Value {
        let port = |dice: &mut Self| json!([{ "containerPort": 80, "hostPort": 80, "protocol": dice.pick(["TCP", "TCP", "UDP"]), "hostIP": dice.pick(["", "10.0.0.1", "10.0.0.2"]) }]);
        let init = |dice: &mut Self| {
            let mut one = |name| {
                dice.container(name)
                    .with(json!({ "restartPolicy": dice.maybe(50, |_| "Always".into()) }))
            };
            json!([one("first"), one("second")])
        };
        let toleration = |dice: &mut Self| {
            json!([dice.pick([
                json!({ "operator": "Exists" }),
                json!({ "key": "t", "value": "1" }),
                json!({ "key": "t", "operator": "Exists", "effect": "NoSchedule" }),
            ])])
        };
        let claim = |dice: &mut Self| json!([{ "name": "data", "persistentVolumeClaim": { "claimName": dice.pick(["pinned", "zonal"]) } }]);
        let required =
            |terms: Value| json!({ "requiredDuringSchedulingIgnoredDuringExecution": terms });
        let has_class = self.0.u8(..100) < 12;
        let spec = json!({
            "containers": [self.container("main").with(json!({ "ports": self.maybe(25, port) }))],
            "initContainers": self.maybe(20, init),
            "runtimeClassName": has_class.then_some("heavy"),
            "resources": self.maybe(8, |_| json!({ "requests": { "cpu": "4500m" } })),
            "tolerations": self.maybe(45, toleration),
            "nodeSelector": self.maybe(12, |dice| json!({ "disk": dice.pick(["ssd", "hdd"]) })),
            "volumes": self.maybe(18, claim),
            "topologySpreadConstraints": self.maybe(30, Self::spread),
            "affinity": {
                "nodeAffinity": self.maybe(22, |dice| required(json!({ "nodeSelectorTerms": [dice.node_term(), dice.node_term()] }))),
                "podAffinity": self.maybe(18, |dice| required(json!([dice.pod_term()]))),
                "podAntiAffinity": self.maybe(22, |dice| required(json!([dice.pod_term()]))),
            },
        });
        let labels = json!({ "app": self.pick(["x", "y", "z"]), "version": self.pick(["1", "2"]) });
        let metadata =
            json!({ "namespace": self.pick(["default", "default", "other"]), "labels": labels });
        pod(name).with(json!({ "metadata": metadata, "spec": spec }))
    }

    fn node_term(&mut self) -> Value {
        let test = |key, operator, values: &[&str]| json!({ "matchExpressions": [{ "key": key, "operator": operator, "values": values }] });
        self.pick([
            test(ZONE, "In", &["a", "b"]),
            test("disk", "NotIn", &["ssd"]),
            test("disk", "Exists", &[]),
            test("disk", "DoesNotExist", &[]),
            test("rank", "Gt", &["4"]),
            test("rank", "Lt", &["5"]),
            json!({ "matchFields": [{ "key": "metadata.name", "operator": "In", "values": ["n1"] }] }),
            json!({}),
        ])
    }

    fn selector(&mut self) -> Value {
        let app = self.pick(["x", "y", "z"]);
        let others =
            json!({ "matchExpressions": [{ "key": "app", "operator": "NotIn", "values": [app] }] });
        self.pick([json!({ "matchLabels": { "app": app } }), others])
    }

    fn pod_term(&mut self) -> Value {
        json!({ "labelSelector": self.selector(), "topologyKey": self.pick([ZONE, HOST]) }).with(
            self.pick([
                json!({}),
                json!({}),
                json!({ "namespaces": ["other"] }),
                json!({ "namespaceSelector": {} }),
                json!({ "namespaceSelector": { "matchLabels": { "team": "x" } } }),
                json!({ "matchLabelKeys": ["version"] }),
                json!({ "mismatchLabelKeys": ["version"] }),
            ]),
        )
    }

    fn spread(&mut self) -> Value {
        json!([json!({}).with(json!({
            "maxSkew": self.pick([1, 1, 2]),
            "topologyKey": self.pick([ZONE, HOST]),
            "whenUnsatisfiable": "DoNotSchedule",
            "labelSelector": self.selector(),
            "minDomains": self.maybe(20, |_| 3.into()),
            "nodeAffinityPolicy": self.pick(["Honor", "Ignore"]),
            "nodeTaintsPolicy": self.pick(["Honor", "Ignore"]),
            "matchLabelKeys": self.maybe(20, |_| json!(["version"])),
        }))])
    }
}
