//! Pools are sized for the workload, and not for this instant's requests.

use crate::*;

/// Ten nodes of 16 vCPUs and 64 GiB, each with ten such pods.
fn ten_nodes(template: &Value) -> Vec<Value> {
    let size = json!({ "cpu": "16", "memory": "64Gi" });
    let with_pods = |at| {
        let name = format!("main-{at}");
        let fields = json!({ "metadata": { "name": name }, "status": { "capacity": size, "allocatable": size } });
        [vec![machine("main-a").with(fields)], running(&format!("app{at}"), 10, &name, template)]
            .concat()
    };
    (0..10).flat_map(with_pods).collect()
}

fn using(mut objects: Vec<Value>, cpu: &str, memory: &str) -> Vec<Value> {
    let sample = |pod: &Value| {
        json!({
            "apiVersion": "metrics.k8s.io/v1beta1", "kind": "PodMetrics", "metadata": { "name": pod["metadata"]["name"] },
            "containers": [{ "name": "main", "usage": { "cpu": cpu, "memory": memory } }],
        })
    };
    objects.extend(Vec::from_iter(objects.iter().filter(|it| it["kind"] == "Pod").map(sample)));
    objects
}

/// The GiB that the pools keep even if the autoscaler removes all that it may.
fn held_gib(found: &Optimization) -> usize {
    found.pools.iter().map(|pool| gib(pool) * pool.min_nodes.unwrap()).sum()
}

fn usual_shapes() -> Value {
    json!({ "machine_types": ["e2-*", "n2-standard-*"] })
}

#[test]
fn pods_with_no_requests_keep_their_share_of_todays_room() {
    let found = answer(ten_nodes(&asking(json!(null))), usual_shapes());
    assert!(held_gib(&found) >= 640, "{:#?}", found.pools);
}

#[test]
fn a_pod_keeps_unrequested_memory_only_up_to_its_limit() {
    let resources =
        json!({ "requests": { "cpu": "100m", "memory": "256Mi" }, "limits": { "memory": "2Gi" } });
    let limited = json!({ "spec": { "containers": [{ "name": "main", "resources": resources }] } });
    let found = answer(ten_nodes(&limited), usual_shapes());
    assert!((200..300).contains(&held_gib(&found)), "{:#?}", found.pools);
}

#[test]
fn a_pod_is_planned_at_no_less_than_it_uses() {
    for template in [asking(json!(null)), asking(json!({ "cpu": "10m", "memory": "64Mi" }))] {
        let found = answer(using(ten_nodes(&template), "200m", "1Gi"), usual_shapes());
        assert!((111..220).contains(&held_gib(&found)), "{:#?}", found.pools);
    }
    let generous = ten_nodes(&asking(json!({ "cpu": "500m", "memory": "2Gi" })));
    assert_eq!(
        answer(using(generous.clone(), "1m", "1Mi"), json!({})).pools,
        answer(generous, json!({})).pools
    );
}

#[test]
fn workloads_with_no_pod_now_still_have_somewhere_to_run() {
    let resources = json!({ "requests": { "cpu": "1", "memory": "12Gi" } });
    let template = json!({ "spec": { "nodeSelector": { "batch": "yes" }, "containers": [{ "name": "main", "resources": resources }] } });
    let workload = |kind, version, spec| json!({ "apiVersion": version, "kind": kind, "metadata": { "name": "nightly" }, "spec": spec });
    let job = workload("Job", "batch/v1", json!({ "template": template }));
    let ended = job
        .clone()
        .with(json!({ "status": { "conditions": [{ "type": "Complete", "status": "True" }] } }));
    for (dormant, will_run) in [
        (
            workload(
                "CronJob",
                "batch/v1",
                json!({ "jobTemplate": { "spec": { "template": template } } }),
            ),
            true,
        ),
        (workload("Deployment", "apps/v1", json!({ "replicas": 0, "template": template })), true),
        (workload("StatefulSet", "apps/v1", json!({ "replicas": 0, "template": template })), true),
        (pod("waiting").with(template.clone()), true),
        (job, true),
        (ended, false),
    ] {
        let label = |it: Value| {
            if it["kind"] == "Node" {
                it.with(json!({ "metadata": { "labels": { "batch": "yes" } } }))
            } else {
                it
            }
        };
        let objects = cluster(vec![dormant.clone()]).into_iter().map(label);
        // What is saved has to tell as much.
        let mut saved = Vec::new();
        snapshot(objects).save(&mut saved).unwrap();
        let found =
            optimize(&String::from_utf8(saved).unwrap().parse().unwrap(), &request(usual_shapes()))
                .unwrap();
        let suits = |pool: &PoolSummary| pool.labels.contains_key("batch") && gib(pool) > 12;
        assert_eq!(found.pools.iter().any(suits), will_run, "{dormant}: {:#?}", found.pools);
    }
}

#[test]
fn the_ceiling_holds_the_autoscalers_maxima() {
    let found = answer(cluster(vec![pod_autoscaler("web", 2, 400)]), json!({}));
    let ceiling: usize = found.pools.iter().map(|pool| vcpus(pool) * pool.max_nodes.unwrap()).sum();
    assert!(ceiling >= 220, "{:#?}", found.pools);
}

#[test]
fn minimums_and_zones_are_kept() {
    let autoscaling = json!({ "enabled": true, "totalMinNodeCount": 3, "totalMaxNodeCount": 9 });
    let described = json!({ "name": "main", "config": { "machineType": "n2-standard-16" }, "autoscaling": autoscaling });
    let few = running("web", 3, "main-a", &asking(json!({ "cpu": "10m", "memory": "10Mi" })));
    let objects = [vec![machine("main-a"), machine("main-b"), machine("main-c")], few].concat();
    let [pool] = &answer(objects, json!({ "descriptions": [described.to_string()] })).pools[..]
    else {
        panic!()
    };
    assert_eq!((pool.nodes, pool.min_nodes, pool.zones.len()), (3, Some(3), 3));
}

#[test]
fn the_backend_of_a_webhook_stays_on_demand() {
    let hook = json!({
        "apiVersion": "admissionregistration.k8s.io/v1", "kind": "ValidatingWebhookConfiguration", "metadata": { "name": "policy" },
        "webhooks": [{ "name": "pods.policy.example", "rules": [{ "operations": ["CREATE"] }], "clientConfig": { "service": { "namespace": "default", "name": "policy" } } }],
    });
    let backend =
        running("policy", 2, "main-b", &asking(json!({ "cpu": "100m", "memory": "1Gi" })));
    let found =
        answer(cluster([backend, vec![hook, service("policy")]].concat()), json!({ "spot": true }));
    let is_spot = |app| {
        found.pools.iter().any(|pool| pool.spot && pools_of(&found, app).contains(&*pool.name))
    };
    assert_eq!((is_spot("web"), is_spot("policy")), (true, false));
}
