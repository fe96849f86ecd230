//! Attach limits, unbound claims and preemption against the real scheduler, in clusters where no
//! other rule hides them. The test plays the volume controllers. `CASES` says how many pods to try.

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
const DRIVER: &str = "disk.example.test";
const STORAGE: &str = "storage.k8s.io/v1";
const CLAIMS: &str = "/api/v1/namespaces/default/persistentvolumeclaims";
const VOLUMES: &str = "/api/v1/persistentvolumes";
const CSI_NODES: &str = "/apis/storage.k8s.io/v1/csinodes";
/// Nothing tells when the scheduler's several watches have caught up.
const WATCH_LAG: Duration = Duration::from_millis(200);

#[test]
fn we_agree_with_the_scheduler_on_volumes_and_preemption() {
    let plane = ControlPlane::start();
    let mut seen = BTreeMap::<&str, usize>::new();
    for seed in 0..how_many("CASES", 90).div_ceil(PODS_PER_CLUSTER) {
        let mut rng = Rng::with_seed(seed);
        create_storage_classes(&plane);
        create_cluster(&mut rng, &plane);
        for number in 0..PODS_PER_CLUSTER {
            let name = format!("probe-{seed}-{number}");
            let probe = probe(&mut rng, &plane, &name);
            let mut request = FitRequest::default();
            request.manifest = Some(probe.to_string());
            let ours = fit(&snapshot(&plane), &request).unwrap();

            let pod = schedule(&plane, probe);
            let node = pod["spec"]["nodeName"].as_str();
            let is_listed = |nodes: &[String]| nodes.iter().any(|it| Some(it.as_str()) == node);
            let outcome = match ours.verdict {
                FitVerdict::Fits if is_listed(&ours.nodes) => "placed",
                FitVerdict::Fits if is_listed(&ours.by_preemption) => "preempted",
                FitVerdict::DoesNotFit if node.is_none() => "unschedulable",
                _ => panic!("{name}: {ours:#?}\n{}\n{}", pod["spec"], pod["status"]),
            };
            for what in ours.refusals.iter().map(|refusal| refusal.rule).chain([outcome]) {
                *seen.entry(what).or_default() += 1;
            }
            if node.is_none() {
                plane.delete(&format!("/api/v1/namespaces/default/pods/{name}"));
            }
        }
        plane.wipe();
        plane.delete(CSI_NODES);
    }
    eprintln!("no disagreement: {seen:?}");
    for what in ["placed", "preempted", "unschedulable", "volume-limit", "volume-binding"] {
        assert!(seen.contains_key(what), "no case was {what}");
    }
}

fn snapshot(plane: &ControlPlane) -> Snapshot {
    let paths = [
        "/api/v1/nodes",
        "/api/v1/pods",
        CLAIMS,
        VOLUMES,
        CSI_NODES,
        "/apis/storage.k8s.io/v1/storageclasses",
    ];
    paths.map(|path| plane.get(path).to_string()).join("\n").parse().unwrap()
}

fn create_storage_classes(plane: &ControlPlane) {
    let zone_a = json!([{ "matchLabelExpressions": [{ "key": ZONE_LABEL, "values": ["a"] }] }]);
    for (name, provisioner, topologies) in [
        ("anywhere", DRIVER, Value::Null),
        ("zone-a", DRIVER, zone_a),
        ("local", "kubernetes.io/no-provisioner", Value::Null),
    ] {
        plane.create(json!({
            "apiVersion": STORAGE, "kind": "StorageClass", "metadata": { "name": name },
            "provisioner": provisioner, "allowedTopologies": topologies, "volumeBindingMode": "WaitForFirstConsumer",
        }));
    }
}

fn create_cluster(rng: &mut Rng, plane: &ControlPlane) {
    for value in 0..3 {
        plane.create(json!({
            "apiVersion": "scheduling.k8s.io/v1", "kind": "PriorityClass",
            "metadata": { "name": format!("rank-{value}") }, "value": value,
        }));
    }
    for name in (0..rng.usize(2..=3)).map(|index| format!("n{index}")) {
        let labels = json!({ ZONE_LABEL: rng.choice(["a", "b"]) });
        plane.create(node(&name, "pool").with(json!({ "metadata": { "labels": labels } })));
        let driver =
            json!({ "name": DRIVER, "nodeID": name, "allocatable": { "count": rng.u8(1..=3) } });
        plane.create(json!({ "apiVersion": STORAGE, "kind": "CSINode", "metadata": { "name": name }, "spec": { "drivers": [driver] } }));
        let here = json!({ "matchExpressions": [{ "key": "kubernetes.io/hostname", "operator": "In", "values": [name] }] });
        plane.create(volume(&format!("local-{name}"), "local", rng.choice(["1Gi", "5Gi"]).unwrap()).with(json!({
            "spec": { "local": { "path": "/data" }, "nodeAffinity": { "required": { "nodeSelectorTerms": [here] } } },
        })));
        plane.patch(
            &format!("{VOLUMES}/local-{name}/status"),
            json!({ "status": { "phase": "Available" } }),
        );
    }
    sleep(WATCH_LAG);
}

fn volume(name: &str, class: &str, size: &str) -> Value {
    json!({
        "apiVersion": "v1", "kind": "PersistentVolume", "metadata": { "name": name },
        "spec": { "storageClassName": class, "capacity": { "storage": size }, "accessModes": ["ReadWriteOnce"] },
    })
}

fn claim(name: &str, spec: &Value) -> Value {
    json!({ "apiVersion": "v1", "kind": "PersistentVolumeClaim", "metadata": { "name": name, "namespace": "default" }, "spec": spec })
}

/// A pod with up to two volumes. The claims of those that are not ephemeral are created here.
fn probe(rng: &mut Rng, plane: &ControlPlane, name: &str) -> Value {
    let mut volumes = Vec::new();
    for volume in (0..rng.usize(..=2)).map(|index| format!("data-{index}")) {
        let class = rng.choice(["anywhere", "anywhere", "zone-a", "local"]).unwrap();
        let spec = json!({
            "storageClassName": class, "accessModes": ["ReadWriteOnce"],
            "resources": { "requests": { "storage": rng.choice(["1Gi", "3Gi"]) } },
        });
        // An ephemeral volume that no driver provisions is not simulated.
        volumes.push(if class != "local" && rng.bool() {
            json!({ "name": volume, "ephemeral": { "volumeClaimTemplate": { "spec": spec } } })
        } else {
            let name = format!("{name}-own-{volume}");
            plane.create(claim(&name, &spec));
            json!({ "name": volume, "persistentVolumeClaim": { "claimName": name } })
        });
    }
    let (priority, cpu) = (rng.u8(..3), rng.choice(["100m", "1", "2500m"]));
    pod(name).with(json!({ "spec": {
        "priority": priority, "priorityClassName": format!("rank-{priority}"), "volumes": volumes,
        "containers": [{ "name": "main", "image": "app", "resources": { "requests": { "cpu": cpu } } }],
    }}))
}

/// Gives the pod once it has a node, or the scheduler has found neither a node nor victims.
fn schedule(plane: &ControlPlane, probe: Value) -> Value {
    let gate = json!({ "spec": { "schedulingGates": [{ "name": "example.test/claims" }] } });
    let mut pod = plane.create(probe.with(gate));
    let name = pod["metadata"]["name"].as_str().unwrap().to_owned();
    let owner = json!({ "apiVersion": "v1", "kind": "Pod", "name": name, "uid": pod["metadata"]["uid"], "controller": true });
    for volume in pod["spec"]["volumes"].as_array().into_iter().flatten() {
        if let Some(spec) = volume.pointer("/ephemeral/volumeClaimTemplate/spec") {
            let claim = claim(&format!("{name}-{}", volume["name"].as_str().unwrap()), spec);
            plane.create(claim.with(json!({ "metadata": { "ownerReferences": [owner] } })));
        }
    }
    sleep(WATCH_LAG);
    let path = format!("/api/v1/namespaces/default/pods/{name}");
    plane.patch(&path, json!({ "spec": { "schedulingGates": null } }));
    wait_until("the scheduler decides", || {
        bind_claims(plane);
        pod = plane.get(&path);
        let is_refused = pod["status"]["conditions"][0]["reason"] == "Unschedulable";
        pod["spec"]["nodeName"].is_string()
            || is_refused && pod["status"]["nominatedNodeName"].is_null()
    });
    pod
}

/// Provisions and binds the claims for which the scheduler has chosen a node or a volume.
fn bind_claims(plane: &ControlPlane) {
    let volumes = plane.list(VOLUMES);
    for claim in plane.list(CLAIMS).iter().filter(|claim| claim["spec"]["volumeName"].is_null()) {
        let name = claim["metadata"]["name"].as_str().unwrap();
        let chosen = match volumes.iter().find(|volume| volume["spec"]["claimRef"]["name"] == name)
        {
            Some(volume) => volume.clone(),
            None if claim["metadata"]["annotations"]["volume.kubernetes.io/selected-node"]
                .is_string() =>
            {
                let spec = json!({ "csi": { "driver": DRIVER, "volumeHandle": name }, "claimRef": { "namespace": "default", "name": name } });
                plane.create(
                    volume(name, claim["spec"]["storageClassName"].as_str().unwrap(), "3Gi")
                        .with(json!({ "spec": spec })),
                )
            }
            None => continue,
        };
        plane.patch(
            &format!("{CLAIMS}/{name}"),
            json!({
                "metadata": { "annotations": { "pv.kubernetes.io/bind-completed": "yes" } },
                "spec": { "volumeName": chosen["metadata"]["name"] },
            }),
        );
    }
}
