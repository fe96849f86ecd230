//! What the search keeps, and what it may change.

use crate::*;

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
fn spot_takes_only_what_can_stand_it_and_on_demand_can_take_it_back() {
    let found = answer(cluster(running("solo", 1, "main-b", &json!({}))), json!({ "spot": true }));
    let spot: BTreeSet<_> =
        found.pools.iter().filter(|pool| pool.spot).map(|pool| &*pool.name).collect();
    assert!(
        pools_of(&found, "web").is_subset(&spot) && pools_of(&found, "solo").is_disjoint(&spot)
    );
    assert!(codes(&found.findings).contains(&"info stays-on-demand".into()));

    // Nothing else would keep `solo` off the spot pools, or bring `web` to them.
    for pool in &found.pools {
        assert_eq!(pool.taints == ["poolwright/spot=true:NoSchedule"], pool.spot);
        assert_eq!(pool.labels.contains_key("poolwright/spot"), pool.spot);
    }
    assert!(codes(&found.findings).contains(&"warning needs-toleration".into()));
    assert!(
        found.findings.iter().all(|it| !it
            .help
            .as_deref()
            .unwrap_or_default()
            .contains("nodeSelector"))
    );
    let all_on_spot = answer(cluster(vec![]), json!({ "spot": true }));
    for found in [found, all_on_spot] {
        let on_demand = found.pools.iter().filter(|pool| !pool.spot);
        let ceiling: usize = on_demand.map(|pool| vcpus(pool) * pool.max_nodes.unwrap_or(3)).sum();
        assert!(ceiling >= 48, "{:#?}", found.pools);
    }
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
    let found = answer(mixed(&Vec::from_iter(shapes)), json!({ "headroom": 0, "max_pools": 3 }));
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
fn the_further_savings_are_what_spot_and_arm_then_save() {
    let objects = mixed(&[(250, 1024)]);
    let plain = answer(objects.clone(), json!({}));
    let saved = |fields| plain.monthly_after - answer(objects.clone(), fields).monthly_after;
    assert!(plain.spot_monthly_saving > 0.0);
    assert!((plain.spot_monthly_saving - saved(json!({ "spot": true }))).abs() < 0.02);
    assert!((plain.arm_monthly_saving - saved(json!({ "arch": ["amd64", "arm64"] }))).abs() < 0.02);
}

#[test]
fn a_stricter_request_is_never_cheaper_nor_a_lower_price_dearer() {
    for name in ["spare-nodes.json.gz", "mix-gke.json.gz", "mix-eks.json.gz"] {
        let snapshot = dump(name);
        let with = |fields| optimize(&snapshot, &request(fields)).unwrap();
        let total = |found: Optimization| found.monthly_after + found.disks_monthly_after;
        let [one, two, three] = [1, 2, 3].map(|most| total(with(json!({ "max_pools": most }))));
        let default = total(with(json!({})));
        assert!(
            three <= two && two <= one && default <= one,
            "{name}: {one} {two} {three} {default}"
        );

        let (family, other) =
            if name.contains("eks") { ("m6a.*", "c6a.xlarge") } else { ("n2d-*", "e2-highmem-8") };
        assert!(total(with(json!({ "max_pools": 1, "machine_types": [family] }))) >= one);
        let prices = format!("item,hourly\nmachine/{other},0.12");
        assert!(total(with(json!({ "max_pools": 1, "pricing": { "prices": [prices] } }))) <= one);
    }
}

#[test]
fn a_further_pool_has_to_be_worth_having() {
    let example = include_str!("../../../docs/examples/cluster.json").parse().unwrap();
    let found = optimize(&example, &request(json!({}))).unwrap();
    assert!(found.pools.len() <= 3, "{:#?}", found.pools);
    assert!(found.pools.iter().all(|pool| pool.name.starts_with(&pool.replaces[0])));
}

#[test]
fn a_pool_of_the_right_type_is_only_resized_and_its_pods_stay_put() {
    let small = json!({ "metadata": { "labels": { "node.kubernetes.io/instance-type": "e2-standard-4" } } });
    let mut objects = Vec::new();
    for at in 0..9 {
        let name = format!("main-{}{at}", ["a", "b", "c"][at % 3]);
        let named = json!({ "metadata": { "name": name } });
        objects.push(machine(&name[..6]).with(small.clone()).with(named));
        objects.extend(running(
            &format!("app{at}"),
            2,
            &name,
            &asking(json!({ "cpu": "850m", "memory": "3Gi" })),
        ));
    }
    let found = answer(objects, json!({}));
    let [pool] = &found.pools[..] else { panic!("{:#?}", found.pools) };
    assert_eq!((&*pool.name, pool.is_new, pool.nodes, pool.zones.len()), ("main", false, 5, 3));
    assert!(found.worth_moving && found.create.is_empty());
    for node in &found.nodes {
        assert!(node.pods.contains(&format!("default/app{}-0", &node.name[6..])), "{node:?}");
    }
}

#[test]
fn an_unpriced_node_that_stays_neither_hides_the_saving_nor_vanishes() {
    let odd = machine("odd-a")
        .with(json!({ "metadata": { "labels": { "node.kubernetes.io/instance-type": "rack" } } }));
    let pinned = running("own", 1, "odd-a", &json!({ "spec": { "schedulerName": "other" } }));
    let found = answer(cluster([vec![odd], pinned].concat()), json!({}));
    assert_eq!(found.monthly_saving, answer(cluster(vec![]), json!({})).monthly_saving);
    assert_eq!(
        (&found.unpriced_nodes[..], found.kept_pools[0].monthly),
        (&["odd-a".to_owned()][..], None)
    );
    assert_has(&found.headline, &["besides 1 node with no price", "less"]);
}
