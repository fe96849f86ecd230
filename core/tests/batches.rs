//! The batches of a drain share one simulation, and must come out as if each had its own.
#![allow(clippy::unwrap_used)]

mod objects;

use std::collections::BTreeSet;

use objects::*;
use poolwright_core::migration::{Migration, plan_drain};

/// Nearly full nodes in a pool that can hardly grow, in a NodePool and on spot.
fn cluster(seed: u64) -> (Vec<Value>, Vec<String>) {
    let mut random = fastrand::Rng::with_seed(seed);
    let (mut objects, mut names) = (Vec::new(), Vec::new());
    for (pool, labels) in [
        ("a", json!({ "eks.amazonaws.com/nodegroup": "a" })),
        ("b", json!({ "karpenter.sh/nodepool": "b" })),
        (
            "c",
            json!({ "eks.amazonaws.com/nodegroup": "c", "eks.amazonaws.com/capacityType": "SPOT" }),
        ),
    ] {
        let labels = labels.with(json!({
            "node.kubernetes.io/instance-type": "m5.xlarge", "topology.kubernetes.io/region": "us-east-1", ZONE_LABEL: "us-east-1a",
        }));
        for name in (0..3).map(|index| format!("{pool}-{index}")) {
            let labelled = node(&name, pool).with(json!({ "metadata": { "labels": labels } }));
            objects.push(labelled.with(json!({ "metadata": { "labels": { POOL_LABEL: null } } })));
            for app in (0..[1, 3, 3, 3, 3, 3, 3, 3][random.usize(..8)])
                .map(|index| format!("{name}-app{index}"))
            {
                let cpu = format!("{}m", random.usize(10..14) * 100);
                let template = asking(json!({ "cpu": cpu })).with(constraint(&mut random, &name));
                objects.extend(running(&app, 1, &name, &template));
            }
            names.push(name);
        }
    }
    let only_m5 =
        json!([{ "key": "karpenter.k8s.aws/instance-family", "operator": "In", "values": ["m5"] }]);
    let limit = [12, 16, 100][random.usize(..3)];
    let spec =
        json!({ "limits": { "cpu": limit }, "template": { "spec": { "requirements": only_m5 } } });
    objects.push(json!({ "apiVersion": "karpenter.sh/v1", "kind": "NodePool", "metadata": { "name": "b" }, "spec": spec }));
    let scaling = json!({ "minSize": 0, "maxSize": random.usize(3..5) });
    objects.push(json!({ "nodegroup": { "nodegroupName": "a", "instanceTypes": ["m5.xlarge"], "scalingConfig": scaling } }));
    (objects, names)
}

fn constraint(random: &mut fastrand::Rng, node: &str) -> Value {
    let apart = json!([{ "topologyKey": "kubernetes.io/hostname", "labelSelector": { "matchLabels": { "apart": "1" } } }]);
    let in_a = json!({ "eks.amazonaws.com/nodegroup": "a" });
    match random.u8(..8) {
        0 => json!({ "spec": { "nodeSelector": { "kubernetes.io/hostname": node } } }),
        1 => json!({ "spec": { "nodeSelector": in_a, "priority": 10 } }),
        2 => json!({ "spec": { "nodeSelector": in_a, "priority": -1 } }),
        3 => json!({ "spec": { "nodeSelector": { "karpenter.sh/nodepool": "b" } } }),
        4 => json!({
            "metadata": { "labels": { "apart": "1" } },
            "spec": { "affinity": { "podAntiAffinity": { "requiredDuringSchedulingIgnoredDuringExecution": apart } } },
        }),
        _ => json!({}),
    }
}

fn findings(plans: &[Migration]) -> BTreeSet<String> {
    plans.iter().flat_map(|plan| &plan.findings).map(|it| json!(it).to_string()).collect()
}

#[test]
fn each_batch_is_planned_as_a_drain_of_its_nodes_alone() {
    let cases = std::env::var("CASES").map_or(20, |cases| cases.parse().unwrap());
    let mut codes = BTreeSet::new();
    for seed in 0..cases {
        let (objects, names) = cluster(seed);
        let (snapshot, size) = (snapshot(objects), seed as usize % 2 + 1);
        let plan = |fields| plan_drain(&snapshot, &request(fields)).unwrap();
        let rolled = plan(json!({ "nodes": names, "batch": size }));
        let alone = Vec::from_iter(names.chunks(size).map(|nodes| plan(json!({ "nodes": nodes }))));
        let moves = Vec::from_iter(alone.iter().flat_map(|plan| plan.moves.clone()));
        assert_eq!(rolled.moves, moves, "seed {seed}");
        codes.extend(rolled.findings.iter().map(|finding| finding.code));
        assert_eq!(findings(&[rolled]), findings(&alone), "seed {seed}");
    }
    for code in ["needs-more-nodes", "unschedulable", "no-room", "preempts-pods", "lands-on-spot"] {
        assert!(codes.contains(code), "no case has {code}: {codes:?}");
    }
}
