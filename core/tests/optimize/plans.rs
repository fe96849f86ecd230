//! The proposal is the plan.

use std::collections::BTreeMap;

use poolwright_core::{
    migration::{Migration, MigrationRequest, Plan, plan_migration},
    optimize::propose_optimization,
};

use crate::{seeded::CLOUDS, *};

/// The answer, and what `apply` would show of its plan once that has been saved.
fn promised_and_planned(snapshot: &Snapshot, fields: Value) -> (Optimization, Migration) {
    let plan = propose_optimization(snapshot, &request(fields.clone())).unwrap();
    let plan: Plan = json!(plan).to_string().parse().unwrap();
    (optimize(snapshot, &request(fields)).unwrap(), plan.preview(snapshot).unwrap())
}

#[track_caller]
fn assert_plan_keeps_promise(snapshot: &Snapshot, fields: Value) -> (Optimization, Migration) {
    let (found, plan) = promised_and_planned(snapshot, fields);
    plan.require_clear().unwrap();
    let planned = json!(plan.cost)["monthly_after"].as_f64().unwrap();
    assert!(
        (planned / found.monthly_after - 1.0).abs() < 0.02,
        "{} promised, {planned} planned: {:#?}",
        found.monthly_after,
        plan.findings
    );
    let proposed = found
        .pools
        .iter()
        .filter(|pool| pool.is_new && pool.nodes > 0)
        .map(|pool| (&pool.name, pool.nodes));
    let reserved = plan.growth.iter().map(|growth| (&growth.pool, growth.nodes as usize));
    assert_eq!(BTreeMap::from_iter(proposed), BTreeMap::from_iter(reserved));
    (found, plan)
}

#[test]
fn the_plan_costs_what_was_promised_on_seeded_clusters_of_each_cloud() {
    for (seed, cloud) in (0..6).zip(CLOUDS.iter().cycle()) {
        let deployments = seeded::deployments(seed, 50 + 15 * seed as usize);
        let mut objects = cloud.dump(&deployments);
        // With their Deployments in the dump, single replicas are surged.
        for deployment in deployments {
            let name = &deployment["metadata"]["name"];
            let owners = json!([{ "kind": "Deployment", "name": name, "controller": true }]);
            let set = json!({ "kind": "ReplicaSet", "metadata": { "ownerReferences": owners } });
            objects.extend([deployment.clone().with(set), deployment]);
        }
        // Spare nodes, so that there is something to save.
        let spare = |(at, node): (usize, &Value)| {
            let name = format!("spare-{at}");
            node.clone().with(json!({ "metadata": { "name": name, "labels": { "kubernetes.io/hostname": name } } }))
        };
        objects.extend(Vec::from_iter(
            objects.iter().filter(|it| it["kind"] == "Node").enumerate().map(spare),
        ));
        let fields = if seed < 3 { json!({}) } else { json!({ "max_pools": 3, "headroom": 0 }) };
        assert_plan_keeps_promise(&snapshot(objects), fields);
    }
}

#[test]
fn a_spread_pod_is_proposed_outside_the_zone_where_its_old_pod_waits_for_it() {
    for zone in ["a", "b", "c"] {
        let spread = json!({ "spec": { "topologySpreadConstraints": [{
            "labelSelector": { "matchLabels": { "app": "big" } },
            "topologyKey": ZONE_LABEL, "maxSkew": 1, "whenUnsatisfiable": "DoNotSchedule",
        }]}});
        let template = asking(json!({ "cpu": "6", "memory": "4Gi" })).with(spread);
        let objects = cluster(running("big", 1, &format!("main-{zone}"), &template));
        let (found, plan) = assert_plan_keeps_promise(&snapshot(objects), json!({}));
        let home = found.nodes.iter().find(|it| it.pods.contains(&"default/big-0".into()));
        assert_ne!(home.unwrap().zone, Some(format!("us-central1-{zone}")));
        assert_eq!(plan.surges, ["default/big"]);
    }
}

#[test]
fn the_plan_costs_what_was_promised_for_a_mix_a_node_pool_and_other_networking() {
    for name in [
        "mix-gke.json.gz",
        "mix-eks.json.gz",
        "auto-mode.json",
        "prefix-delegation.json",
        "gke-sandbox.json",
        "idle-pool.json",
        "ebs-one-group-per-zone.json",
    ] {
        assert_plan_keeps_promise(&dump(name), json!({}));
    }
}

#[test]
fn a_kept_node_is_left_alone() {
    let (found, plan) = assert_plan_keeps_promise(&dump("kept-node.json"), json!({}));
    assert_eq!(found.kept_nodes, ["m0"]);
    assert_eq!(Vec::from_iter(plan.nodes.iter().map(|node| &node.name)), ["m1", "m2", "m3"]);
    assert_eq!((plan.moves.len(), plan.placeholders), (6, 6 + 2));
}

#[test]
fn the_harms_that_need_consent_are_listed_and_in_the_command() {
    let bare = pod("debug").with(json!({ "spec": { "nodeName": "main-b" } }));
    let snapshot = snapshot(cluster(vec![bare]));
    let found = optimize(&snapshot, &request(json!({}))).unwrap();
    assert!(codes(&found.findings).contains(&"warning bare-pod".into()));
    assert_has(&found.migrate[0], &["--allow bare-pod=default/debug"]);
    assert_eq!(
        propose_optimization(&snapshot, &request(json!({}))).unwrap_err().code(),
        "migration-blocked"
    );
    assert_plan_keeps_promise(&snapshot, json!({ "allow": ["bare-pod=default/debug"] }));
}

#[test]
fn a_pod_that_no_plan_could_move_keeps_its_node() {
    let mut held = running("db", 2, "main-b", &asking(json!({ "cpu": "1", "memory": "1Gi" })));
    held.push(budget("db", json!({ "maxUnavailable": 0 })));
    let (found, _) =
        assert_plan_keeps_promise(&snapshot(cluster(held)), json!({ "no_surge": true }));
    assert_eq!(found.kept_nodes, ["main-b"]);
}

#[test]
fn a_plan_is_refused_until_the_workloads_have_been_changed() {
    let selecting = |key: &str| {
        snapshot(cluster(running(
            "own",
            2,
            "main-b",
            &json!({ "spec": { "nodeSelector": { key: "main" } } }),
        )))
    };
    let plan = propose_optimization(&selecting(POOL_LABEL), &request(json!({}))).unwrap();
    assert!(
        codes(&plan.preview(&selecting(POOL_LABEL)).unwrap().findings)
            .contains(&"error unschedulable".into())
    );
    plan.preview(&selecting("poolwright/pool")).unwrap().require_clear().unwrap();
}

#[test]
fn nodes_that_the_new_pool_has_already_count() {
    let before = cluster(vec![]);
    let found = answer(before.clone(), json!({}));
    let plan = propose_optimization(&snapshot(before), &request(json!({}))).unwrap();
    let [pool] = &found.pools[..] else { panic!("{:#?}", found.pools) };
    let size = json!({ "cpu": vcpus(pool), "memory": format!("{}Gi", gib(pool)) });
    let first = machine("new-a").with(json!({
        "metadata": { "labels": { POOL_LABEL: pool.name, "node.kubernetes.io/instance-type": pool.machine_type } },
        "status": { "allocatable": size },
    }));
    let later = plan.preview(&snapshot(cluster(vec![first]))).unwrap();
    assert_eq!(later.growth[0].nodes as usize, pool.nodes - 1);
}

#[test]
fn a_plan_whose_nodes_were_edited_is_refused() {
    let snapshot = snapshot(cluster(vec![]));
    let mut plan = propose_optimization(&snapshot, &request(json!({}))).unwrap();
    plan.request["proposal"]["layout"].as_array_mut().unwrap().pop();
    assert_eq!(plan.preview(&snapshot).unwrap_err().code(), "plan-changed");
}

#[test]
fn a_migration_to_an_empty_pool_packs_as_well_as_a_proposal() {
    for (name, machine_type) in
        [("mix-gke.json.gz", "e2-standard-16"), ("mix-eks.json.gz", "m6a.4xlarge")]
    {
        let snapshot = dump(name);
        let found = optimize(
            &snapshot,
            &request(json!({ "machine_types": [machine_type], "headroom": 0 })),
        )
        .unwrap();
        let migration = MigrationRequest::new(["old"], ["fresh"])
            .pool_shapes([format!("fresh={machine_type}")]);
        let plan = plan_migration(&snapshot, &migration).unwrap();
        assert!(
            plan.growth[0].nodes as usize <= found.nodes.len(),
            "{name}: {:?} for {}",
            plan.growth,
            found.nodes.len()
        );
    }
}
