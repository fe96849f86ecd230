//! Plans for targets that have no nodes yet.
#![allow(clippy::unwrap_used, clippy::panic)]

mod objects;

use objects::*;
use poolwright_core::migration::plan_migration;

/// The plan for moving six pods of one CPU each to the pool `new`.
fn plan(region: &str, machine_type: &str, more: Vec<Value>, shapes: &[&str]) -> Value {
    let labels = json!({ "topology.kubernetes.io/region": region, "node.kubernetes.io/instance-type": machine_type });
    let old = node("a", "old").with(json!({ "metadata": { "labels": labels } }));
    let pods = running("web", 6, "a", &asking(json!({ "cpu": "1" })));
    let cluster = snapshot([old].into_iter().chain(pods).chain(more));
    let asked = request(json!({ "pools": ["old"], "to": ["new"], "pool_shapes": shapes }));
    json!(plan_migration(&cluster, &asked).unwrap())
}

fn on_gke(more: Vec<Value>, shapes: &[&str]) -> Value {
    plan("us-central1", "n2-standard-8", more, shapes)
}

fn has(plan: &Value, code: &str) -> bool {
    plan["findings"].as_array().unwrap().iter().any(|finding| finding["code"] == code)
}

fn new_nodes(plan: &Value) -> u64 {
    plan["growth"][0]["nodes"].as_u64().unwrap_or_else(|| panic!("{plan:#}"))
}

#[test]
fn a_shape_gives_a_count_and_a_cost_that_are_marked_as_estimates() {
    // The kubelet keeps some of the four vCPUs, so three pods fit.
    let on_demand = on_gke(vec![], &["new=e2-standard-4"]);
    assert_eq!((new_nodes(&on_demand), &on_demand["cost"]["estimated"]), (2, &json!(true)));
    assert!(!has(&on_demand, "placement-unknown") && !has(&on_demand, "unknown-target"));
    assert_eq!(new_nodes(&on_gke(vec![], &["new=e2-standard-8"])), 1);
    let after = |plan: &Value| plan["cost"]["monthly_after"].as_f64().unwrap();
    assert!(after(&on_gke(vec![], &["new=e2-standard-4,spot"])) < after(&on_demand));
    assert!(has(&on_gke(vec![], &[]), "unknown-target"));
}

#[test]
fn a_real_node_wins_over_a_shape() {
    let plan = on_gke(vec![node("b", "new")], &["new=e2-standard-32"]);
    assert!(has(&plan, "shape-unused") && new_nodes(&plan) == 1);
}

#[test]
fn each_clouds_description_gives_the_type_the_taints_and_the_maximum() {
    let gke = |most: u8, taints: Value| {
        json!({
            "name": "new", "locations": ["us-central1-a"], "config": { "machineType": "e2-standard-4", "taints": taints },
            "autoscaling": { "enabled": true, "maxNodeCount": most },
        })
    };
    let eks = |most: u8, taints: Value| {
        json!({ "nodegroup": {
            "nodegroupName": "new", "instanceTypes": ["m5.xlarge"], "taints": taints, "scalingConfig": { "maxSize": most },
        }})
    };
    let aks = |most: u8, taints: Value| {
        json!({
            "name": "new", "vmSize": "Standard_D4s_v5", "enableAutoScaling": true, "maxCount": most,
            "nodeTaints": taints.is_array().then_some(["gpu=yes:NoSchedule"]),
        })
    };
    let cluster_api = |most: u8, taints: Value| {
        json!({
            "apiVersion": "cluster.x-k8s.io/v1beta1", "kind": "MachineDeployment",
            "metadata": { "name": "new", "namespace": "default", "annotations": {
                "capacity.cluster-autoscaler.kubernetes.io/cpu": "3",
                "capacity.cluster-autoscaler.kubernetes.io/memory": "16G",
                "capacity.cluster-autoscaler.kubernetes.io/taints": if taints.is_array() { "gpu=yes:NoSchedule" } else { "" },
                "cluster.x-k8s.io/cluster-api-autoscaler-node-group-max-size": most.to_string(),
            }},
        })
    };
    type Describe = fn(u8, Value) -> Value;
    let clouds: [(_, _, Describe); 4] = [
        ("us-central1", "n2-standard-8", gke),
        ("eu-west-2", "m5.2xlarge", eks),
        ("uksouth", "Standard_D8s_v5", aks),
        ("eu-west-2", "m5.2xlarge", cluster_api),
    ];
    for (region, machine_type, describe) in clouds {
        let with = |most, taints| plan(region, machine_type, vec![describe(most, taints)], &[]);
        let taints = json!([{ "key": "gpu", "value": "yes", "effect": "NO_SCHEDULE" }]);
        assert_eq!(new_nodes(&with(5, Value::Null)), 2, "{region}");
        assert!(has(&with(1, Value::Null), "no-room"), "{region}");
        assert!(has(&with(5, taints), "unschedulable"), "{region}");
    }
}

#[test]
fn a_node_pool_offers_its_cheapest_types_within_its_limits_and_needs_no_priorities() {
    let with = |spec: Value| {
        let requirements = json!([{ "key": "node.kubernetes.io/instance-type", "operator": "In", "values": ["m5.xlarge", "c5.xlarge"] }]);
        let spec = json!({ "template": { "spec": { "requirements": requirements } } }).with(spec);
        let pool = json!({ "apiVersion": "karpenter.sh/v1", "kind": "NodePool", "metadata": { "name": "new" }, "spec": spec });
        plan("us-east-1", "m5.2xlarge", vec![pool], &[])
    };
    let open = with(json!({}));
    assert_eq!((new_nodes(&open), &open["priorities"]), (2, &Value::Null));
    assert!(open["growth"].to_string().contains("c5.xlarge"), "{}", open["growth"]);
    assert!(has(&with(json!({ "limits": { "cpu": "4" } })), "no-room"));
    let taints = json!([{ "key": "gpu", "effect": "NoSchedule" }]);
    assert!(has(&with(json!({ "template": { "spec": { "taints": taints } } })), "unschedulable"));
}

#[test]
fn the_cost_afterwards_is_unknown_if_a_pod_fits_nowhere() {
    let is_known = |shape| on_gke(vec![], &[shape])["cost"]["difference_known"] == true;
    assert!(is_known("new=e2-standard-8"));
    assert!(!is_known("new=e2-standard-8,taint:team=data:NoSchedule"));
}

#[test]
fn a_shape_of_another_cloud_is_refused() {
    let labels = json!({ "node.kubernetes.io/instance-type": "n2-standard-8" });
    let cluster = snapshot([node("a", "old").with(json!({ "metadata": { "labels": labels } }))]);
    let asked =
        request(json!({ "pools": ["old"], "to": ["new"], "pool_shapes": ["new=m7i.xlarge"] }));
    assert_eq!(plan_migration(&cluster, &asked).unwrap_err().code(), "unknown-machine-type");
}
