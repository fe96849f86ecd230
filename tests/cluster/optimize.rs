//! The optimizer's default answers on the real scheduler. `CLUSTERS` says how many to try.

use poolwright_core::{
    Snapshot,
    cost::{MachinesRequest, machines},
    optimize::{OptimizeRequest, optimize},
};
use poolwright_harness::{ControlPlane, fixtures::*, seeded, wait_until};
use serde_json::{Value, json};

use crate::how_many;

#[test]
fn the_real_scheduler_places_every_pod_on_the_proposed_nodes() {
    let plane = ControlPlane::lease();
    for seed in 0..how_many("CLUSTERS", 3) {
        let cloud = &seeded::CLOUDS[seed as usize % 3];
        let pods = 60 + 20 * seed as usize;
        let deployments = seeded::deployments(seed, pods);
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
        plane.create_all(deployments);

        wait_until("every pod exists", || {
            plane.list("/api/v1/pods").len() == pods + answer.nodes.len()
        });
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
