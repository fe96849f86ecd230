//! A drain in batches reads only what each batch concerns, and misses nothing by that.

use poolwright_core::steps::{Action, Response};

use crate::{app, app_like, cluster::*, network::Network, objects::*, owned_by};

fn on(node: &str, mut objects: Vec<Value>) -> Vec<Value> {
    let pods = objects.iter_mut().filter(|object| object["kind"] == "Pod");
    pods.for_each(|pod| pod["spec"]["nodeName"] = node.into());
    objects
}

/// Four old nodes, each with a Deployment.
fn old_nodes() -> Vec<Value> {
    let apps = (0..4).flat_map(|at| on(&format!("old-{at}"), app(&format!("web{at}"), 2)));
    apps.chain(pool("old", 4).skip(1)).collect()
}

fn options() -> Value {
    json!({ "pools": ["old"], "batch": 1, "soak": "0s", "after_node": "upgrade" })
}

fn count(cluster: &Cluster, is_it: fn(&Action) -> bool) -> usize {
    cluster.actions.iter().filter(|(_, action)| is_it(action)).count()
}

fn listings(cluster: &Cluster) -> usize {
    count(cluster, |action| matches!(action, Action::Watch))
}

#[test]
fn all_pods_are_listed_only_as_it_begins_and_ends() {
    let mut cluster = Cluster::with_target(old_nodes());
    cluster.start_drain(options()).finish().unwrap();
    assert_eq!((listings(&cluster), cluster.pods_on("old").len()), (2, 0));
}

#[test]
fn they_are_listed_again_if_a_node_has_a_pod_that_the_watch_has_not_shown() {
    let mut cluster = Cluster::with_target(old_nodes());
    cluster.interceptor = Box::new(|action| {
        let Action::ReadNode(name) = action else { return None };
        let cordoned = node(name, "old").with(json!({ "spec": { "unschedulable": true } }));
        let (node, pods) = serde_json::from_value(json!([cordoned, [pod("late")]])).unwrap();
        (name == "old-1").then_some(Response::Node(node, pods))
    });
    cluster.start_drain(options()).finish().unwrap();
    assert_eq!(listings(&cluster), 3);
}

#[test]
fn a_later_batch_is_planned_with_the_daemons_that_have_come_since() {
    let only_new = json!({ "spec": { "nodeSelector": { "kubernetes.io/hostname": "new-0" } } });
    let picky = on("old-1", app_like("picky", 2, only_new));
    let mut cluster = Cluster::with_target([old_nodes(), picky].concat());
    cluster.start_drain(options()).until(|it| !it.evictions().is_empty());
    let agent = app_like("agent", 1, asking(json!({ "cpu": "1000" })));
    let agent = on("new-0", owned_by(agent, "apps/v1", "DaemonSet", "agent")).remove(0);
    cluster.put(agent.with(json!({ "metadata": { "uid": "agent" } })));
    assert_eq!(cluster.finish().unwrap_err().code(), "pods-remain");
    assert_eq!(count(&cluster, |action| matches!(action, Action::RunCommand { .. })), 1);
}

#[test]
fn whatever_the_delays_a_node_is_empty_when_its_command_runs() {
    for seed in 0..10 {
        let mut cluster = Cluster::with_target(old_nodes());
        cluster.network = Network::unreliable(seed);
        cluster.start_drain(options());
        for at in 0..4 {
            cluster
                .until(|it| count(it, |action| matches!(action, Action::RunCommand { .. })) > at);
            let is_there = |pod: &Value| pod["spec"]["nodeName"] == format!("old-{at}");
            assert!(!cluster.all("Pod").iter().any(is_there), "seed {seed}");
        }
        cluster.finish().unwrap();
        assert!(cluster.fewest_ready.values().all(|fewest| *fewest >= 1), "seed {seed}");
    }
}
