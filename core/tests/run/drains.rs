//! Operators, Jobs, webhooks and the autoscaler, as a drain meets them.

use std::cell::Cell;

use poolwright_core::steps::{Action, Event, Response};

use crate::{app, budgeted, cluster::*, objects::*, owned_by};

fn operators(name: &str, replicas: usize) -> Vec<Value> {
    owned_by(app(name, replicas), "example.com/v1", "Database", name)
}

fn refuse_eviction(
    pod: &'static str,
    response: impl Fn() -> Option<Response> + 'static,
) -> Interceptor {
    Box::new(move |action| match action {
        Action::Evict(eviction) if eviction.pod.name == pod => response(),
        _ => None,
    })
}

#[test]
fn an_operators_shut_budget_is_asked_slowly_and_a_pod_that_it_moves_counts() {
    let shut = budget("db", json!({ "maxUnavailable": 0 }));
    let mut cluster =
        Cluster::with_target([operators("db", 1), vec![shut], app("solo", 1)].concat());
    cluster.start(json!({ "soak": "0" })).until(|it| it.now > seconds(21));
    let asked = cluster.evictions().into_iter().filter(|(_, pod)| pod == "db-0").count();
    assert_eq!((asked, cluster.pods_on("old").len()), (4, 1));
    cluster.replace("db-0");
    assert_eq!(cluster.finish().unwrap().evicted, ["default/db-0", "default/solo-0"]);
}

#[test]
fn an_operators_pod_that_is_never_replaced_is_reported_and_holds_nothing_up() {
    let mut per_node = operators("manager", 3);
    for pod in &mut per_node {
        pod["metadata"]["labels"]["example.com/node"] = "old-0".into();
    }
    for pods in [operators("manager", 1), per_node] {
        let mut cluster = Cluster::with_target([pods, app("web", 2)].concat());
        cluster.unreplaced = vec!["manager"];
        let done = cluster.start(json!({ "soak": "0" })).finish().unwrap();
        assert!(codes(&done.findings).contains(&"warning not-replaced".into()));
        assert!(cluster.now < seconds(20), "{:?}", cluster.now);
    }
}

#[test]
fn an_operators_database_loses_no_second_replica_while_the_first_is_missing() {
    let mut cluster = Cluster::with_target([operators("db", 3), app("solo", 1)].concat());
    cluster.unreplaced = vec!["db"];
    let error = cluster.start(json!({})).finish().unwrap_err();
    assert_eq!((error.code(), cluster.pods_on("old").len()), ("pods-remain", 2));
    assert_eq!(error.operation().unwrap().evicted, ["default/db-0", "default/solo-0"]);
}

#[test]
fn a_webhooks_refusal_shows_at_once_and_holds_up_no_sibling() {
    for (status, outcome) in [(400, "pods-remain"), (429, "timeout"), (500, "timeout")] {
        let mut cluster = Cluster::with_target(app("web", 3));
        let message = "admission webhook \"guard\" denied the request: it leads";
        cluster.interceptor = refuse_eviction("web-0", move || Some(refusal(status, "", message)));
        cluster.start(json!({ "timeout": "1m" })).until(|it| !it.evictions().is_empty());
        assert!(
            cluster
                .events
                .iter()
                .any(|event| matches!(event, Event::Warning(it) if it.message == message))
        );
        assert_eq!(cluster.finish().unwrap_err().code(), outcome);
        assert_eq!(cluster.pods_on("new").len(), 2);
    }
}

#[test]
fn an_eviction_with_no_clear_reply_is_settled_before_a_sibling_goes() {
    let mut cluster = Cluster::with_target(app("web", 3));
    cluster.interceptor = refuse_eviction("web-0", || Some(refusal(503, "", "unavailable")));
    cluster.start(json!({ "timeout": "1m" })).finish().unwrap_err();
    assert!(cluster.evictions().iter().all(|(_, pod)| pod == "web-0"));
}

#[test]
fn a_404_is_tried_again_while_the_pod_is_there() {
    let mut cluster = Cluster::with_target(app("solo", 1));
    let tries = Cell::new(0);
    cluster.interceptor = refuse_eviction("solo-0", move || {
        (tries.replace(tries.get() + 1) < 5).then(|| refusal(404, "NotFound", "no"))
    });
    assert_eq!(cluster.start(json!({})).finish().unwrap().evicted, ["default/solo-0"]);
    assert_eq!(cluster.evictions().len(), 6);
}

#[test]
fn a_cordon_that_the_autoscaler_lifts_is_set_again_and_anybody_elses_uncordon_stops_the_run() {
    let taint =
        json!([{ "key": "ToBeDeletedByClusterAutoscaler", "value": "1", "effect": "NoSchedule" }]);
    for (taints, outcome) in [(taint, Ok(3)), (json!([]), Err("uncordoned-meanwhile"))] {
        let mut cluster = Cluster::with_target(budgeted("web", 3, 1));
        cluster.start(json!({})).until(|it| it.now > seconds(5));
        cluster.patch("Node", "old-0", json!({ "spec": { "taints": taints } }));
        cluster.patch("Node", "old-0", json!({ "spec": null }));
        assert_eq!(
            cluster.finish().map(|done| done.evicted.len()).map_err(|error| error.code()),
            outcome
        );
        assert_eq!(cluster.get("Node", "old-0")["spec"]["unschedulable"] == true, outcome.is_ok());
    }
}

#[test]
fn operators_are_given_their_cue_one_pod_at_a_time_until_the_target_has_proved_itself() {
    let machine = |name: &str| {
        [operators(name, 1), vec![budget(name, json!({ "maxUnavailable": 0 }))]].concat()
    };
    let mut cluster = Cluster::with_target([machine("a"), machine("b"), machine("c")].concat());
    cluster.start(json!({})).until(|it| it.now > seconds(50));
    assert!(
        cluster.evictions().len() > 5 && cluster.evictions().iter().all(|(_, pod)| pod == "a-0")
    );
}

#[test]
fn jobs_that_are_evicted_stop_at_a_broken_target_too() {
    let batch =
        |name: &str| [owned_by(app(name, 1), "batch/v1", "Job", name), vec![job(name)]].concat();
    let mut cluster = Cluster::with_target([batch("a"), batch("b"), batch("c")].concat());
    cluster.on_target = OnTarget::Waits("ImagePullBackOff");
    assert_eq!(
        (
            cluster.start(json!({ "force": true })).finish().unwrap_err().code(),
            cluster.evictions().len()
        ),
        ("replacement-unhealthy", 1)
    );
}
