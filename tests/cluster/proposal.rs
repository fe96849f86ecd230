//! The bill that `optimize` promises, against the one that comes of following its steps.
//!
//! The stand-in autoscaler has the habits that make a real one overshoot: it grows whichever pool
//! it likes, keeps every surplus node, and sees only one zone of a node group of EKS.

use poolwright_harness::{ControlPlane, NodeGroup, fixtures::*, seeded};
use serde_json::{Value, json};

use crate::on;

/// Workloads short of CPU and others short of memory, which no one machine type suits.
fn unlike_workloads() -> Vec<Value> {
    let spread = json!({ "spec": { "topologySpreadConstraints": [{
        "labelSelector": { "matchLabels": { "app": "web" } },
        "topologyKey": ZONE_LABEL, "maxSkew": 1, "whenUnsatisfiable": "DoNotSchedule",
    }]}});
    vec![
        requesting(deployment("encoder", 16), "3", "2Gi"),
        requesting(deployment("cache", 8), "500m", "20Gi"),
        requesting(deployment("web", 6), "500m", "1Gi").with_template(spread),
    ]
}

/// The group that the recipe makes of a proposed pool.
pub fn group_of(pool: &Value, region: &str, machines: &Value) -> NodeGroup {
    let machine_type = &pool["machine_type"];
    let machine =
        machines.as_array().unwrap().iter().find(|it| it["machine_type"] == *machine_type);
    let room = &machine.unwrap()["allocatable"];
    let size = json!({
        "cpu": format!("{}m", room["cpu_millicores"]),
        "memory": room["memory_bytes"].to_string(),
        "pods": room["pods"].to_string(),
    });
    let zones = pool["zones"].as_array().unwrap().iter().map(|zone| zone.as_str().unwrap());
    NodeGroup::new(pool["name"].as_str().unwrap())
        .zones(&Vec::from_iter(zones))
        .max_size(pool["max_nodes"].as_u64().unwrap() as usize)
        .label("node.kubernetes.io/instance-type", machine_type.as_str().unwrap())
        .label("topology.kubernetes.io/region", region)
        .template(json!({ "status": { "capacity": size, "allocatable": size } }))
}

fn the_bill_is_the_promised_one(cloud: &seeded::Cloud, on_platform: fn(NodeGroup) -> NodeGroup) {
    let plane = ControlPlane::lease();
    // A dump has a node for every 15 pods.
    let dump = cloud.dump(&[deployment("filler", 9 * 15)]);
    plane.create_all(dump.into_iter().filter(|object| object["kind"] == "Node"));
    plane.create_all(unlike_workloads());
    plane.settle();

    let plan = plane.folder().join("proposal.json");
    let optimize = on(&plane, "optimize old --max-pools 2 --soak 0 -o json --save-plan");
    let answer = optimize.arg(&plan).exits(0).json();
    let pools = answer["pools"].as_array().unwrap();
    assert!(pools.iter().any(|it| it["machine_type"] != pools[0]["machine_type"]), "{pools:#?}");

    let machines = on(&plane, "machines -o json --region").arg(cloud.region).exits(0).json();
    let groups = pools.iter().map(|pool| group_of(pool, cloud.region, &machines["machines"]));
    let groups = groups.chain([NodeGroup::new("old")]).map(on_platform);
    let autoscaler = plane.autoscaler(groups).choosing_at_random(1);
    on(&plane, "apply").arg(&plan).exits(0);
    plane.settle();
    autoscaler.wait_for_scans();

    for node in plane.cordoned() {
        let path = format!("/api/v1/pods?fieldSelector=spec.nodeName%3D{node}");
        assert_eq!(plane.list(&path).len(), 0, "{node} is not empty");
        plane.delete(&format!("/api/v1/nodes/{node}"));
    }
    let cost = on(&plane, "cost -o json").exits(0).json();
    assert_eq!(cost["partial"], false);
    let [paid, promised] =
        [&cost["total_monthly"], &answer["monthly_after"]].map(|it| it.as_f64().unwrap());
    assert!((paid / promised - 1.0).abs() <= 0.05, "promised {promised}, paid {paid}");
}

#[test]
fn a_mix_of_types_costs_what_was_promised_on_gke() {
    the_bill_is_the_promised_one(&seeded::CLOUDS[0], |group| group);
}

#[test]
fn a_mix_of_types_costs_what_was_promised_on_eks() {
    the_bill_is_the_promised_one(&seeded::CLOUDS[1], NodeGroup::on_eks);
}
