//! Clusters on which a proposal can easily go wrong.

use crate::*;

fn types(found: &Optimization) -> Vec<&str> {
    found.pools.iter().map(|pool| &*pool.machine_type).collect()
}

#[test]
fn a_pod_is_in_the_zone_of_the_pod_that_it_requires_in_another_set() {
    let found = on_case("affinity-across-sets.json", json!({}));
    let zones = |app: &str| {
        let nodes = found.nodes.iter().filter(|node| node.pods.iter().any(|pod| pod.contains(app)));
        BTreeSet::from_iter(nodes.map(|node| &node.zone))
    };
    assert!(found.kept_nodes.is_empty() && zones("web").len() == 1);
    assert_eq!(zones("web"), zones("cache"));
}

#[test]
fn the_saving_of_an_idle_pool_has_a_step() {
    let found = on_case("idle-pool.json", json!({}));
    assert!(found.pools.iter().any(|pool| pool.name == "batch" && pool.nodes == 0));
    assert_has(&found.finish.join("\n"), &["node-pools update batch", "--total-min-nodes 0"]);
}

#[test]
fn no_node_is_smaller_than_a_pod_may_grow() {
    let found = on_case("limit-above-node.json", json!({}));
    assert!(found.pools.iter().all(|pool| gib(pool) > 24), "{:#?}", found.pools);
    let measured = r#"{"apiVersion": "metrics.k8s.io/v1beta1", "kind": "PodMetrics", "metadata": {"namespace": "app", "name": "notebook-5d9c-N"}, "containers": [{"usage": {"memory": "1Gi"}}]}"#;
    let samples = (0..6).map(|at| measured.replace('N', &at.to_string()));
    let snapshot = (text("limit-above-node.json") + &String::from_iter(samples)).parse().unwrap();
    let smaller = optimize(&snapshot, &request(json!({}))).unwrap();
    assert!(
        smaller.monthly_after < found.monthly_after
            && smaller.pools.iter().all(|pool| gib(pool) > 24)
    );
}

#[test]
fn a_dump_of_two_namespaces_gets_no_verdict_even_once_it_is_saved() {
    let mut saved = Vec::new();
    dump("two-namespace-dump.json").save(&mut saved).unwrap();
    for snapshot in
        [dump("two-namespace-dump.json"), String::from_utf8(saved).unwrap().parse().unwrap()]
    {
        let found = optimize(&snapshot, &request(json!({}))).unwrap();
        assert!(!found.worth_moving && found.monthly_saving.is_none() && found.pools.is_empty());
        assert_has(found.findings[0].help.as_ref().unwrap(), &["--all-namespaces"]);
    }
}

#[test]
fn discounts_and_reservations_leave_nothing_to_save() {
    for name in ["sustained-use.json", "karpenter-reserved.json"] {
        let found = on_case(name, json!({}));
        assert!(
            !found.worth_moving && found.monthly_saving <= Some(0.0),
            "{name}: {}",
            found.headline
        );
    }
}

#[test]
fn the_limit_of_pods_follows_todays_networking() {
    let fullest = |name| {
        let found = on_case(name, json!({ "machine_types": ["m6a.large"] }));
        (found.nodes.len(), found.nodes.iter().map(|node| node.pods.len()).max().unwrap())
    };
    let (nodes, pods) = fullest("custom-networking.json");
    assert!(nodes == 3 && pods <= 20, "{nodes} nodes, and {pods} pods on one");
    assert_eq!(fullest("prefix-delegation.json"), (1, 55));
}

#[test]
fn the_machines_can_attach_the_disks() {
    let found = on_case("hyperdisk-on-c3.json", json!({}));
    assert!(
        found.worth_moving
            && types(&found).iter().all(|name| ["c3", "c4", "n4"].contains(&&name[..2])),
        "{:?}",
        types(&found)
    );
    let found = on_case("pd-standard-to-c3.json", json!({ "machine_types": ["c3*"] }));
    assert!(!found.worth_moving && found.kept_nodes.len() == 3);
}

#[test]
fn local_disks_stay_local_on_every_cloud() {
    for (name, flag) in [
        ("local-ssd-scratch.json", "--ephemeral-storage-local-ssd count=1"),
        ("local-ssd-hostpath.json", "--local-ssd-count 1"),
    ] {
        let found = on_case(name, json!({}));
        assert!(types(&found).iter().all(|name| name.starts_with("n2")));
        assert_has(&found.create[0], &[flag, "--disk-size 100"]);
    }
    for (name, plain, local) in [
        ("eks-plain.json", "m5.2xlarge", "m5d.2xlarge"),
        ("aks-bare-taint.json", "D8s_v5", "D8ds_v5"),
    ] {
        let mut list: Value = serde_json::from_str(&text(name).replace(plain, local)).unwrap();
        for pod in list["items"].as_array_mut().unwrap().iter_mut().filter(|it| it["kind"] == "Pod")
        {
            pod["spec"]["volumes"] = json!([{ "name": "work", "emptyDir": {} }]);
        }
        let found = optimize(&list.to_string().parse().unwrap(), &request(json!({}))).unwrap();
        let has_disks = |name: &&str| {
            name.trim_start_matches("Standard_").split('.').next().unwrap().contains('d')
        };
        assert!(found.worth_moving && types(&found).iter().all(has_disks), "{:?}", types(&found));
    }
}

#[test]
fn the_steps_begin_with_the_description_and_the_zones() {
    let found = on_case("zone-without-type.json", json!({}));
    assert_has(
        &found.prepare[0],
        &["aws eks describe-nodegroup --nodegroup-name old", "> old.json"],
    );
    assert_has(
        &found.prepare[1],
        &["describe-instance-type-offerings", "us-east-1e", types(&found)[0]],
    );
}
