//! What the optimizer keeps, and what it may change.
#![allow(clippy::unwrap_used)]

mod objects;

use std::collections::BTreeSet;

use objects::*;
use poolwright_core::optimize::{Optimization, optimize};

/// An n2-standard-16 in the pool that its name begins with, and in the zone that it ends with.
fn machine(name: &str) -> Value {
    let (pool, zone) = name.split_once('-').unwrap();
    node(name, pool).with(json!({ "metadata": { "labels": {
        "node.kubernetes.io/instance-type": "n2-standard-16", "topology.kubernetes.io/region": "us-central1",
        ZONE_LABEL: format!("us-central1-{zone}"),
    }}}))
}

fn cluster(more: Vec<Value>) -> Vec<Value> {
    let web = running("web", 30, "main-a", &asking(json!({ "cpu": "500m", "memory": "1Gi" })));
    [vec![machine("main-a"), machine("main-b"), machine("main-c")], web, more].concat()
}

fn answer(objects: Vec<Value>, fields: Value) -> Optimization {
    optimize(&snapshot(objects), &request(fields)).unwrap()
}

/// The pools that hold the pods whose names begin so.
fn pools_of<'a>(answer: &'a Optimization, app: &str) -> BTreeSet<&'a str> {
    let holds = |pods: &[String]| pods.iter().any(|pod| pod.starts_with(&format!("default/{app}")));
    answer.nodes.iter().filter(|node| holds(&node.pods)).map(|node| node.pool.as_str()).collect()
}

#[test]
fn every_pod_has_a_place_in_todays_zones_whatever_the_order_of_the_input() {
    let found = answer(cluster(vec![]), json!({}));
    assert_eq!(found.nodes.iter().map(|node| node.pods.len()).sum::<usize>(), 30);
    assert_eq!(BTreeSet::from_iter(found.nodes.iter().map(|node| &node.zone)).len(), 3);
    assert!(
        found.worth_moving
            && found.monthly_lower_bound <= found.monthly_after
            && found.pools.len() <= 3
    );
    assert_eq!(found, answer(cluster(vec![]).into_iter().rev().collect(), json!({})));
}

#[test]
fn pods_that_a_taint_and_a_selector_set_apart_stay_apart() {
    let taints = json!([{ "key": "team", "value": "data", "effect": "NoSchedule" }]);
    let own = machine("data-a").with(
        json!({ "metadata": { "labels": { "team": "data" } }, "spec": { "taints": taints } }),
    );
    let apart = json!({ "spec": { "nodeSelector": { "team": "data" }, "tolerations": taints } });
    let found =
        answer(cluster([vec![own], running("db", 2, "data-a", &apart)].concat()), json!({}));
    assert!(pools_of(&found, "db").is_disjoint(&pools_of(&found, "web")));
    let pool =
        found.pools.iter().find(|pool| pools_of(&found, "db").contains(&*pool.name)).unwrap();
    assert_eq!((&*pool.labels["team"], &*pool.taints[0]), ("data", "team=data:NoSchedule"));
}

#[test]
fn spot_takes_only_what_can_stand_it_and_spreads_it_over_types() {
    let found = answer(cluster(running("solo", 1, "main-b", &json!({}))), json!({ "spot": true }));
    let spot: BTreeSet<_> =
        found.pools.iter().filter(|pool| pool.spot).map(|pool| &*pool.name).collect();
    assert!(
        spot.len() > 1
            && pools_of(&found, "web").is_subset(&spot)
            && pools_of(&found, "solo").is_disjoint(&spot)
    );
    assert!(codes(&found.findings).contains(&"info stays-on-demand".into()));

    // Nothing else would keep `solo` off the spot pools, or bring `web` to them.
    for pool in &found.pools {
        assert_eq!(pool.taints == ["poolwright/spot=true:NoSchedule"], pool.spot);
        assert_eq!(pool.labels.contains_key("poolwright/spot"), pool.spot);
    }
    assert!(codes(&found.findings).contains(&"warning needs-toleration".into()));
    let all_on_spot = answer(cluster(vec![]), json!({ "spot": true }));
    assert!(all_on_spot.pools.iter().all(|pool| pool.taints.is_empty()));
}

#[test]
fn spot_types_are_large_enough_for_the_pods() {
    for (replicas, max_pools) in [(2, 3), (4, 3), (12, 3), (12, 1)] {
        let large = running(
            "large",
            replicas,
            "main-b",
            &asking(json!({ "cpu": "3800m", "memory": "12Gi" })),
        );
        for objects in [cluster(large.clone()), [vec![machine("main-b")], large].concat()] {
            let found = answer(objects, json!({ "spot": true, "max_pools": max_pools }));
            assert!(found.kept_nodes.is_empty(), "{replicas}: {:#?}", found.findings);
        }
    }
}

#[test]
fn no_further_saving_is_more_than_todays_cost() {
    let found = answer(cluster(vec![]), json!({ "headroom": 98 }));
    assert!(!found.worth_moving && found.spot_monthly_saving < found.monthly_before.unwrap());
}

#[test]
fn pods_without_requests_are_named() {
    let is_warned = |more| {
        codes(&answer(cluster(more), json!({})).findings).contains(&"warning not-checked".into())
    };
    assert!(is_warned(running("bare", 2, "main-b", &asking(json!({ "cpu": "1" })))));
    assert!(!is_warned(vec![]));
}

#[test]
fn a_pod_that_fits_no_type_keeps_its_node_and_is_named() {
    let large = running("large", 1, "main-b", &asking(json!({ "cpu": "12" })));
    let found = answer(cluster(large), json!({ "machine_types": ["e2-standard-4"] }));
    assert_eq!(found.kept_nodes, ["main-b"]);
    assert!(
        found
            .findings
            .iter()
            .any(|it| it.code == "pod-stays" && it.message.contains("fits no machine type"))
    );
}

#[test]
fn the_options_narrow_the_answer() {
    let with = |fields| answer(cluster(vec![]), fields);
    assert_eq!(with(json!({ "max_pools": 1 })).pools.len(), 1);
    assert!(
        with(json!({ "headroom": 50 })).monthly_after
            > with(json!({ "headroom": 0 })).monthly_after * 1.5
    );
    assert!(
        with(json!({ "machine_types": ["n2d-*"] }))
            .pools
            .iter()
            .all(|pool| pool.machine_type.starts_with("n2d-"))
    );
    assert!(with(json!({ "emit": "terraform" })).create[0].contains("google_container_node_pool"));
    let nothing = request(json!({ "machine_types": ["e2-*"], "arch": ["arm64"] }));
    assert_eq!(
        optimize(&snapshot(cluster(vec![])), &nothing).unwrap_err().code(),
        "unknown-machine-type"
    );
}

/// Thirty replicas of each of these shapes, in millicores and MiB, beside those of `cluster`.
fn mixed(shapes: &[(u32, u32)]) -> Vec<Value> {
    let replicas = |(index, (cpu, memory)): (usize, &(u32, u32))| {
        let requests = json!({ "cpu": format!("{cpu}m"), "memory": format!("{memory}Mi") });
        running(&format!("app{index}"), 30, "main-b", &asking(requests))
    };
    cluster(shapes.iter().enumerate().flat_map(replicas).collect())
}

#[test]
fn pods_of_unlike_shapes_are_packed_to_within_three_percent_of_the_bound() {
    let ratios = [0.5, 1.0, 2.0, 4.0];
    let sizes = [100, 250, 500, 1000, 2000, 4000].into_iter();
    let shapes = sizes.flat_map(|cpu| ratios.map(|ratio| (cpu, (f64::from(cpu) * ratio) as u32)));
    let found = answer(mixed(&Vec::from_iter(shapes)), json!({ "headroom": 0 }));
    assert!((0.0..0.03).contains(&found.gap), "{}: {:#?}", found.gap, found.pools);
}

#[test]
fn the_bound_knows_that_a_large_pod_cannot_be_split() {
    // A node of four vCPUs holds only one of these, though by totals it would hold one and a half.
    let fields = json!({ "headroom": 0, "machine_types": ["e2-standard-4"] });
    let found = answer(mixed(&[(2500, 1024)]), fields);
    assert_eq!((found.nodes.len(), found.gap), (30, 0.0));
}

#[test]
fn the_saving_that_it_expects_of_spot_is_near_what_spot_then_saves() {
    let mut large = mixed(&[(250, 1024), (1000, 2048), (2000, 8192)]);
    large.extend((0..9).map(|index| machine(&format!("more{index}-a"))));
    for objects in [cluster(running("solo", 1, "main-b", &json!({}))), large] {
        let on_demand = answer(objects.clone(), json!({}));
        let saved =
            on_demand.monthly_after - answer(objects, json!({ "spot": true })).monthly_after;
        let expected = on_demand.spot_monthly_saving;
        assert!((expected / saved - 1.0).abs() < 0.25, "expected {expected}, saved {saved}");
    }
}
