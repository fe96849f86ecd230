//! Stages seeded scenarios on the real scheduler, and compares what `what-if` said of them.
//! `SCENARIOS` says how many.

use std::{collections::BTreeSet, fs};

use fastrand::Rng;
use poolwright_harness::{ControlPlane, fixtures::*, wait_until};
use serde_json::{Value, json};

use crate::{how_many, on, path_of};

const SPOT: &str = "cloud.google.com/gke-spot";

/// Six nodes in three zones, the last two on spot. The autoscaler manages none of them.
fn nodes() -> Vec<Value> {
    let labels = |at: usize| json!({ ZONE_LABEL: (["a", "b", "c"][at % 3]), SPOT: (at >= 4).then_some("true") });
    let status = "autoscalerStatus: Running\nnodeGroups:\n- name: other\n  health: {minSize: 0, maxSize: 0}\n";
    let status = config_map("cluster-autoscaler-status", json!({ "status": status }));
    let nodes = pool("main", 6)
        .enumerate()
        .map(|(at, node)| node.with(json!({ "metadata": { "labels": labels(at) } })));
    nodes.chain([status]).collect()
}

/// Deployments that ask for about so many millicores in all, a few of them with a rule.
fn workloads(rng: &mut Rng, prefix: &str, mut millicores: i64) -> Vec<Value> {
    let mut all = Vec::new();
    while millicores > 0 {
        let name = format!("{prefix}-{}", all.len());
        let (replicas, size) = (rng.usize(1..=4), rng.choice([200, 400, 500, 700]).unwrap());
        let selector = json!({ "matchLabels": { "app": name } });
        let spread = |policy| {
            json!({ "topologySpreadConstraints": [
                { "labelSelector": selector, "topologyKey": ZONE_LABEL, "maxSkew": 1, "whenUnsatisfiable": "DoNotSchedule", "nodeTaintsPolicy": policy },
            ]})
        };
        let rules = match rng.u8(..24) {
            0 => spread("Ignore"),
            1..=3 => spread("Honor"),
            4..=5 => {
                json!({ "affinity": { "podAntiAffinity": { "requiredDuringSchedulingIgnoredDuringExecution": [
                    { "labelSelector": selector, "topologyKey": "kubernetes.io/hostname" },
                ]}}})
            }
            6 => json!({ "nodeSelector": { SPOT: "true" } }),
            _ => json!({}),
        };
        all.push(
            requesting(deployment(&name, replicas), &format!("{size}m"), "64Mi")
                .with_template(json!({ "spec": rules })),
        );
        millicores -= size * replicas as i64;
    }
    all
}

/// Waits until every pod has a node or has been refused, and gives the Deployments of the refused ones.
fn pending(plane: &ControlPlane) -> BTreeSet<String> {
    let is_waiting = |pod: &&Value| pod["spec"]["nodeName"].is_null();
    let mut pods = Vec::new();
    wait_until("the scheduler has seen every pod", || {
        let wanted: u64 = plane
            .list("/apis/apps/v1/deployments")
            .iter()
            .filter_map(|it| it["spec"]["replicas"].as_u64())
            .sum();
        let before = std::mem::replace(&mut pods, plane.list("/api/v1/pods"));
        let is_refused = |pod: &Value| pod["status"]["conditions"][0]["reason"] == "Unschedulable";
        // A pod that waited for its siblings to spread is tried again after a second's back-off.
        let is_done = pods.len() as u64 == wanted && pods.iter().filter(is_waiting).all(is_refused);
        if is_done && pods.iter().any(|pod| is_waiting(&pod)) && before != pods {
            std::thread::sleep(std::time::Duration::from_millis(2500));
            return false;
        }
        is_done
    });
    pods.iter()
        .filter(is_waiting)
        .map(|pod| {
            format!("Deployment default/{}", pod["metadata"]["labels"]["app"].as_str().unwrap())
        })
        .collect()
}

#[test]
fn the_real_scheduler_leaves_pods_pending_just_where_a_cluster_does_not_survive() {
    let plane = ControlPlane::lease();
    let (mut verdicts, mut disagreements) = (BTreeSet::new(), Vec::new());
    let count = how_many("SCENARIOS", 5);
    for seed in (20_u64.saturating_sub(count)..).take(count as usize) {
        let mut rng = Rng::with_seed(seed);
        let load = rng.i64(8_000..18_000);
        let running = workloads(&mut rng, "app", load);
        let maximum = |it: &Value| it["spec"]["replicas"].as_u64().unwrap() as usize * 3 / 2;
        plane.create_all(nodes());
        plane.create_all(running.clone());
        // What is Pending before the scenario is not its doing.
        for name in pending(&plane) {
            plane.delete(&format!(
                "/apis/apps/v1/namespaces/default/deployments/{}",
                name.rsplit('/').next().unwrap()
            ));
        }
        plane.settle();
        pending(&plane);
        let running = plane.list("/apis/apps/v1/deployments");

        let (release, file) =
            (workloads(&mut rng, "new", 9_000), plane.folder().join("release.json"));
        let scalers = running
            .iter()
            .map(|it| pod_autoscaler(it["metadata"]["name"].as_str().unwrap(), 1, maximum(it)));
        let dump = on(&plane, "snapshot").exits(0).stdout + &Value::from_iter(scalers).to_string();
        fs::write(&file, Value::from(release.clone()).to_string()).unwrap();
        let apply = format!("--apply {}", file.display());
        let flags = ["--lose-zone b", "--lose-nodes 2", "--lose-spot", "--hpa-max", &apply]
            [seed as usize % 5];
        let said = poolwright_harness::poolwright!("what-if -o json -f -")
            .line(flags)
            .stdin(dump)
            .run()
            .json()["scenarios"][0]
            .take();

        let lost: Vec<_> =
            said["nodes_lost"].as_array().unwrap().iter().map(|it| it.as_str().unwrap()).collect();
        for name in &lost {
            let (path, out) = (
                format!("/api/v1/nodes/{name}"),
                json!({ "key": "node.kubernetes.io/unreachable", "effect": "NoSchedule" }),
            );
            if seed % 5 == 0 {
                drop(plane.patch(&path, json!({ "spec": { "taints": [out] } })))
            } else {
                plane.delete(&path)
            }
        }
        for pod in plane
            .list("/api/v1/pods")
            .iter()
            .filter(|pod| lost.contains(&pod["spec"]["nodeName"].as_str().unwrap_or_default()))
        {
            plane.delete(&format!("{}?gracePeriodSeconds=0", path_of(pod)));
        }
        for it in running.iter().filter(|_| seed % 5 == 3) {
            let path = format!(
                "/apis/apps/v1/namespaces/default/deployments/{}",
                it["metadata"]["name"].as_str().unwrap()
            );
            plane.patch(&path, json!({ "spec": { "replicas": maximum(it) } }));
        }
        plane.create_all(release.into_iter().filter(|_| seed % 5 == 4));

        let real = pending(&plane);
        let [name, survives, depends] =
            ["name", "survives", "depends_on_order"].map(|key| &said[key]);
        eprintln!(
            "scenario {seed}, {name}: survives {survives}, depends on order {depends}; Pending: {real:?}"
        );
        disagreements.extend((*survives != real.is_empty() && *depends == false).then_some(seed));
        verdicts.insert(real.is_empty());
        plane.wipe();
    }
    assert_eq!((disagreements, verdicts.len()), (vec![], 2));
}
