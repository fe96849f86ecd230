//! The canary, and how the run widens after it.

use crate::{app, budgeted, cluster::*, mixed, objects::*};

#[test]
fn the_canary_is_of_the_largest_workload_and_soaks_alone() {
    for (options, soak) in
        [(json!({}), 30), (json!({ "timeout": "100s" }), 10), (json!({ "soak": "2m" }), 120)]
    {
        let mut cluster = Cluster::with_target([app("a", 1), app("b", 2), app("c", 4)].concat());
        cluster.start(options).finish().unwrap();
        let evictions = cluster.evictions();
        assert_eq!(evictions[0].1, "c-0");
        assert_eq!((evictions[1].0 - evictions[0].0).as_secs(), 1 + soak);
    }
}

#[test]
fn even_a_single_pod_is_soaked_before_success() {
    let mut cluster = Cluster::with_target(app("solo", 1));
    cluster.start(json!({})).finish().unwrap();
    assert_eq!(cluster.now.as_secs(), 31);
}

#[test]
fn a_canary_that_lands_in_another_pool_does_not_count() {
    let mut cluster =
        Cluster::with_target([app("web", 6), vec![node("another-0", "another")]].concat());
    cluster.start(json!({})).until(|it| it.evictions().len() == 2);
    assert!(cluster.now < seconds(3));
    let done = cluster.finish().unwrap();
    assert!(codes(&done.findings).contains(&"warning outside-targets".into()));
    assert!(cluster.evictions()[3].0 > seconds(30));
}

#[test]
fn the_window_grows_with_proof_up_to_its_limit() {
    for (limit, most) in [(json!(null), 14), (json!(5), 5), (json!("10%"), 6)] {
        let mut cluster = Cluster::with_target(mixed());
        cluster
            .start(json!({ "soak": "0", "max_unavailable": limit, "no_surge": true }))
            .finish()
            .unwrap();
        let evictions = cluster.evictions();
        let waves: Vec<_> = evictions.chunk_by(|a, b| a.0 == b.0).map(<[_]>::len).collect();
        assert_eq!((&waves[..3], cluster.most_down.0), (&[1, 3, most.min(9)][..], most));
    }
}

#[test]
fn single_replicas_go_last_and_a_few_at_a_time() {
    let mut cluster = Cluster::with_target(mixed());
    let done = cluster.start(json!({ "no_surge": true })).finish().unwrap();
    assert!(cluster.evictions().iter().map(|(_, pod)| pod.starts_with("solo")).is_sorted());
    assert_eq!((done.evicted.len(), cluster.most_down.1), (54, 3));
    assert_eq!(cluster.fewest_ready["web0"], 4);
}

#[test]
fn a_workload_with_no_budget_loses_one_replica_at_a_time() {
    let mut cluster = Cluster::with_target(app("web", 5));
    cluster.start(json!({ "max_unavailable": "100%" })).finish().unwrap();
    assert_eq!(cluster.fewest_ready["web"], 4);
}

#[test]
fn a_generous_budget_still_leaves_one_ready_replica() {
    let mut cluster = Cluster::with_target([budgeted("web", 3, 3), app("first", 9)].concat());
    cluster.start(json!({ "max_unavailable": "100%" })).finish().unwrap();
    assert_eq!(cluster.fewest_ready["web"], 1);
}

/// One replica of `dns` has been down on another node since `made`.
fn with_sibling_down(replicas: usize, made: &str) -> Cluster {
    let mut objects = app("dns", replicas);
    let elsewhere =
        json!({ "metadata": { "creationTimestamp": made }, "spec": { "nodeName": "new-0" } });
    objects[1] = objects[1].clone().with(not_ready()).with(elsewhere);
    Cluster::with_target(objects)
}

#[test]
fn the_last_ready_replica_stays_however_long_its_sibling_has_been_down() {
    let mut cluster = with_sibling_down(2, "2025-01-01T00:00:00Z");
    let error = cluster.start(json!({ "no_surge": true })).finish().unwrap_err();
    assert_eq!((error.code(), error.findings()[0].code), ("pods-remain", "last-ready-replica"));
    assert!(cluster.evictions().is_empty());
    assert_eq!(
        cluster.start(json!({ "force": true, "no_surge": true })).finish().unwrap().evicted,
        ["default/dns-0"]
    );
}

#[test]
fn a_sibling_that_may_be_starting_is_waited_for_until_it_is_five_minutes_old() {
    for (made, expected) in [("2025-01-01T00:00:00Z", 0), ("2026-01-01T11:59:00Z", 240)] {
        let mut cluster = with_sibling_down(3, made);
        cluster.start(json!({})).finish().unwrap();
        assert_eq!(cluster.evictions()[0].0.as_secs(), expected, "{made}");
    }
}

#[test]
fn success_means_ready_unless_it_is_not_to_wait() {
    for no_wait in [false, true] {
        let mut cluster = Cluster::with_target(app("web", 2));
        let done = cluster.start(json!({ "no_wait": no_wait })).finish().unwrap();
        assert_eq!(cluster.all("Pod").iter().all(is_ready), !no_wait);
        assert_eq!(codes(&done.findings).contains(&"info replacements-starting".into()), no_wait);
    }
}

#[test]
fn progress_counts_the_pods_in_each_state() {
    let mut cluster = Cluster::new(app("web", 3));
    cluster.node_comes_at = Some(seconds(5));
    cluster.start(json!({ "no_reserve": true }));
    let mut counts_at =
        |millis| cluster.until(|it| it.now.as_millis() >= millis).run().pod_counts().to_string();
    assert_eq!(counts_at(4000), "0 moved, 0 starting, 1 Pending, 0 failing, 2 to go");
    assert_eq!(counts_at(5500), "0 moved, 1 starting, 0 Pending, 0 failing, 2 to go");
    assert_eq!(counts_at(9000), "1 moved, 0 starting, 0 Pending, 0 failing, 2 to go");
}
