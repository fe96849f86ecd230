//! The optimizer's answers on the real scheduler, and its plans beside a stand-in autoscaler.
//! `CLUSTERS` says how many seeded clusters to try.

use std::collections::BTreeSet;

use poolwright_core::{
    Quantity, Snapshot,
    cost::{MachinesRequest, machines},
    optimize::{OptimizeRequest, optimize},
};
use poolwright_harness::{ControlPlane, NodeGroup, fixtures::*, seeded, wait_until};
use serde_json::{Value, json};

use crate::{how_many, on};

#[test]
fn the_real_scheduler_places_every_pod_on_the_proposed_nodes() {
    let plane = ControlPlane::lease();
    for seed in 0..how_many("CLUSTERS", 3) {
        let cloud = &seeded::CLOUDS[seed as usize % 3];
        let pods = 60 + 20 * seed as usize;
        let mut deployments = seeded::deployments(seed, pods);
        let snapshot: Snapshot = Value::from(cloud.dump(&deployments)).to_string().parse().unwrap();
        let answer = optimize(&snapshot, &OptimizeRequest::default()).unwrap();
        assert!(answer.kept_nodes.is_empty(), "{:#?}", answer.findings);

        let types = machines(&MachinesRequest::new(cloud.region)).unwrap().machines;
        plane.create_all(answer.nodes.iter().map(|proposed| {
            let machine = types.iter().find(|it| it.machine_type == proposed.machine_type).unwrap();
            let room = &machine.allocatable;
            let size = json!({ "cpu": format!("{}m", room.cpu_millicores), "memory": room.memory_bytes, "pods": room.pods });
            node(&proposed.name, &proposed.pool).with(json!({
                "metadata": { "labels": { ZONE_LABEL: proposed.zone } },
                "status": { "capacity": size, "allocatable": size },
            }))
        }));
        plane.create(seeded::daemon());
        plane.settle();
        // The largest pods come once the others have spread, which is the hardest order.
        let last = take_largest(&mut deployments, ["cpu", "memory"][seed as usize % 2]);
        let late_pods = last["spec"]["replicas"].as_u64().unwrap() as usize;
        for (batch, to_come) in [(deployments, late_pods), (vec![last], 0)] {
            plane.create_all(batch);
            wait_until("every pod exists", || {
                plane.list("/api/v1/pods").len() + to_come == pods + answer.nodes.len()
            });
        }
        wait_until(&format!("cluster {seed} has no pod left over"), || {
            plane.list("/api/v1/pods?fieldSelector=spec.nodeName%3D").is_empty()
        });
        eprintln!(
            "cluster {seed}: {pods} pods on {} nodes, {:.1}% above the bound",
            answer.nodes.len(),
            answer.gap * 100.0
        );
        plane.wipe();
    }
}

fn take_largest(deployments: &mut Vec<Value>, resource: &str) -> Value {
    deployments.sort_by_key(|deployment| {
        let container = &deployment["spec"]["template"]["spec"]["containers"][0];
        container["resources"]["requests"][resource].as_str().unwrap().parse::<Quantity>().unwrap()
    });
    deployments.pop().unwrap()
}

/// Six large nodes in three zones, of which one has a pod that can run nowhere else.
fn oversized_pool(plane: &ControlPlane) -> Value {
    let labels = json!({ "node.kubernetes.io/instance-type": "n2-standard-16", "topology.kubernetes.io/region": "us-central1" });
    plane.create_all(pool("old", 6).zip(ZONES.iter().cycle()).map(|(node, zone)| {
        node.with(
            json!({ "metadata": { "labels": labels.clone().with(json!({ ZONE_LABEL: zone })) } }),
        )
    }));
    let pinned = json!({ "spec": { "nodeSelector": { "kubernetes.io/hostname": "old-0" } } });
    plane.create(deployment("pinned", 1).with_template(pinned));
    plane.create_all([
        requesting(deployment("web", 12), "500m", "1Gi"),
        requesting(deployment("api", 3), "1", "2Gi"),
    ]);
    plane.settle();
    labels
}

const ZONES: [&str; 3] = ["us-central1-a", "us-central1-b", "us-central1-c"];

/// Runs the printed commands that save the plan, and gives the answer and the one that applies it.
fn save_plan(plane: &ControlPlane, flags: &str) -> (Value, String) {
    let answer = on(plane, "optimize -o json").line(flags).exits(0).json();
    let file = plane.folder().join("plan.json");
    let step = |at: usize| {
        let command = answer["migrate"][at].as_str().unwrap().strip_prefix("poolwright ").unwrap();
        command.replace("plan.json", file.to_str().unwrap())
    };
    on(plane, &step(0)).line("--soak 0").exits(0);
    let apply = step(1);
    (answer, apply)
}

#[test]
fn a_saved_proposal_brings_up_exactly_its_nodes_and_leaves_the_kept_one_alone() {
    let plane = ControlPlane::lease();
    let labels = oversized_pool(&plane);
    let (answer, apply) = save_plan(&plane, "--machine-type e2-standard-4");
    assert_eq!(answer["kept_nodes"], json!(["old-0"]));
    let on_kept_node = || {
        let pods = plane.list("/api/v1/pods?fieldSelector=spec.nodeName%3Dold-0");
        BTreeSet::from_iter(pods.iter().map(|pod| pod["metadata"]["uid"].to_string()))
    };
    let staying = on_kept_node();

    let labels = labels.with(json!({ "node.kubernetes.io/instance-type": "e2-standard-4" }));
    let group = NodeGroup::new("old-e2")
        .zones(&ZONES)
        .template(json!({ "metadata": { "labels": labels } }));
    let _autoscaler = plane.autoscaler([NodeGroup::new("old"), group]);
    let done = on(&plane, &apply).line("-o json").exits(0).json();

    let nodes = plane.list("/api/v1/nodes");
    let sorted = |mut zones: Vec<String>| {
        zones.sort();
        zones
    };
    let added =
        nodes.iter().filter(|node| node["metadata"]["name"].as_str().unwrap().contains("-auto-"));
    assert_eq!(
        sorted(added.map(|node| node["metadata"]["labels"][ZONE_LABEL].to_string()).collect()),
        sorted(
            answer["nodes"]
                .as_array()
                .unwrap()
                .iter()
                .map(|node| node["zone"].to_string())
                .collect()
        )
    );
    let cordoned = nodes.iter().filter(|node| node["spec"]["unschedulable"] == true);
    assert_eq!(
        Vec::from_iter(cordoned.map(|node| &node["metadata"]["name"])),
        ["old-1", "old-2", "old-3", "old-4", "old-5"]
    );
    assert!(staying.is_subset(&on_kept_node()) && plane.placeholders().is_empty());

    on(&plane, "rollback --yes --soak 0").line(done["id"].as_str().unwrap()).exits(0);
    assert_eq!(plane.apps_on("old-e2").len(), 0);
}

#[test]
fn a_saved_proposal_that_only_resizes_adds_no_node() {
    let plane = ControlPlane::lease();
    oversized_pool(&plane);
    let (answer, apply) = save_plan(&plane, "--machine-type n2-standard-16");
    let autoscaler = plane.autoscaler([NodeGroup::new("old")]);
    on(&plane, &apply).exits(0);
    let open = plane
        .list("/api/v1/nodes")
        .into_iter()
        .filter(|node| node["spec"]["unschedulable"] != true);
    assert_eq!(
        (open.count(), autoscaler.nodes_added()),
        (answer["nodes"].as_array().unwrap().len() + 1, 0)
    );
}
