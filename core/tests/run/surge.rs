//! Starting the replacement first.

use poolwright_core::{migration::plan_migration, steps::Action};

use crate::{app, app_like, budgeted, cluster::*, objects::*, unready};

fn is_surging(cluster: &Cluster) -> bool {
    cluster.all("Pod").iter().any(is_released)
}

#[test]
fn a_surged_canary_keeps_its_old_pod_through_the_soak() {
    let mut cluster = Cluster::with_target([app("a", 1), app("b", 1)].concat());
    let deployments = cluster.all("Deployment");
    cluster.start(json!({})).until(|it| it.now > seconds(30));
    assert_eq!((cluster.pods_on("old").len(), cluster.pods_on("new").len()), (2, 1));
    let done = cluster.finish().unwrap();
    assert_eq!((done.evicted.len(), done.surges.len(), cluster.most_down.1), (2, 2, 0));
    assert_eq!(cluster.all("Deployment"), deployments);
}

#[test]
fn the_last_ready_replica_and_those_under_a_shut_budget_are_surged_too() {
    let mut last = unready(app("web", 2));
    last[0]["spec"]["nodeName"] = "new-0".into();
    for (objects, fewest) in [(last, 1), (budgeted("web", 3, 0), 3)] {
        let mut cluster = Cluster::with_target(objects);
        cluster.start(json!({})).finish().unwrap();
        assert_eq!((cluster.fewest_ready["web"], cluster.pods_on("old").len()), (fewest, 0));
    }
}

#[test]
fn a_surge_that_fails_gives_its_pod_back_and_never_evicts_it() {
    let refuse: fn(&mut Cluster) = |cluster| {
        cluster.interceptor = Box::new(|action| {
            matches!(action, Action::Release { .. }).then(|| refusal(403, "Forbidden", "no"))
        });
    };
    for (fault, code) in [
        (refuse, "pods-remain"),
        (|cluster| cluster.unreplaced = vec!["solo"], "replacement-unhealthy"),
        (|cluster| cluster.on_target = OnTarget::CrashesAfter(seconds(5)), "replacement-unhealthy"),
    ] {
        let mut cluster = Cluster::with_target(app("solo", 1));
        let before = cluster.all("Pod");
        fault(&mut cluster);
        let error = cluster.start(json!({ "surge": true, "force": true })).finish().unwrap_err();
        assert_eq!((error.code(), cluster.evictions().len()), (code, 0));
        let identity =
            |pod: &Value| ["labels", "ownerReferences"].map(|it| pod["metadata"][it].clone());
        assert_eq!(Vec::from_iter(cluster.all("Pod").iter().map(identity)), [identity(&before[0])]);
    }
}

#[test]
fn a_replacement_that_is_never_created_gets_the_way_round_a_quota() {
    let mut cluster = Cluster::with_target(app("solo", 1));
    cluster.unreplaced = vec!["solo"];
    assert!(cluster.start(json!({})).finish().unwrap_err().help().unwrap().contains("no_surge"));
}

#[test]
fn any_later_run_sees_a_killed_ones_surge_through() {
    for has_checkpoint in [true, false] {
        let mut cluster = Cluster::with_target(app("solo", 1));
        cluster.start(json!({})).until(is_surging);
        cluster.checkpoints.retain(|_, _| has_checkpoint);
        cluster.start(json!({ "no_surge": true })).finish().unwrap();
        assert_eq!((cluster.all("Pod").len(), cluster.fewest_ready["solo"]), (1, 1));
    }
    let mut cluster = Cluster::with_target(app("solo", 1));
    cluster.start(json!({})).until(is_surging);
    cluster.start_drain(json!({ "nodes": ["old-0"] })).finish().unwrap();
    assert_eq!((cluster.all("Pod").len(), cluster.fewest_ready["solo"]), (1, 1));
}

#[test]
fn a_budget_that_is_open_only_for_a_killed_runs_surge_still_counts_as_shut() {
    let mut cluster = Cluster::with_target(budgeted("web", 2, 0));
    cluster.start(json!({})).until(|it| it.now > seconds(10));
    assert_eq!(cluster.get("PodDisruptionBudget", "web")["status"]["disruptionsAllowed"], 1);
    cluster.start(json!({})).finish().unwrap();
    assert_eq!((cluster.fewest_ready["web"], cluster.pods_on("old").len()), (2, 0));
}

#[test]
fn a_rollouts_extra_pod_does_not_hide_a_shut_budget() {
    for rule in [json!({ "minAvailable": 2 }), json!({ "maxUnavailable": 0 })] {
        let mut objects = [app("web", 3), vec![budget("web", rule), node("old-0", "old")]].concat();
        let deployment = objects.iter_mut().find(|it| it["kind"] == "Deployment").unwrap();
        deployment["spec"]["replicas"] = 2.into();
        objects.push(node("new-0", "new"));
        let request = request(json!({ "pools": ["old"], "to": ["new"] }));
        let plan = plan_migration(&snapshot(objects), &request).unwrap();
        assert_eq!(plan.surges.len(), 1);
    }
}

#[test]
fn a_pod_that_serves_nobody_is_evicted_without_one() {
    let broken = app_like("solo", 1, json!({ "metadata": { "labels": { "broken": "true" } } }));
    let mut cluster = Cluster::with_target(unready(broken));
    let done = cluster.start(json!({})).finish().unwrap();
    assert_eq!((done.evicted.len(), done.surges.len()), (1, 0));
}

#[test]
fn what_cannot_be_surged_is_named_or_refused() {
    let with = |change: Value| {
        let mut objects = app("solo", 1);
        objects[2] = objects[2].clone().with(change);
        objects
    };
    let selects_hash = json!({ "kind": "Service", "metadata": { "name": "solo" }, "spec": { "selector": { "pod-template-hash": "1" } } });
    for objects in [
        with(json!({ "spec": { "strategy": { "type": "Recreate" } } })),
        with(json!({ "spec": { "strategy": { "rollingUpdate": { "maxSurge": 0 } } } })),
        [app("solo", 1), vec![selects_hash]].concat(),
    ] {
        let snapshot = Cluster::with_target(objects).snapshot();
        let plan = |options: Value| {
            let options = json!({ "pools": ["old"], "to": ["new"] }).with(options);
            plan_migration(&snapshot, &request(options)).unwrap()
        };
        let named = "1 workload will be down briefly: Deployment default/solo.".to_owned();
        assert!(plan(json!({})).summary.contains(&named));
        assert!(plan(json!({})).require_clear().is_ok());
        assert!(plan(json!({ "surge": true })).require_clear().is_err());
        assert!(plan(json!({ "no_downtime": true })).require_clear().is_err());
        let allow = ["single-replica=default/solo"];
        assert!(plan(json!({ "no_downtime": true, "allow": allow })).require_clear().is_ok());
    }
}

#[test]
fn a_single_replica_that_turns_up_is_surged_or_else_stays() {
    for (strategy, outcome) in [("RollingUpdate", Ok(3)), ("Recreate", Err("single-replica"))] {
        let mut cluster = Cluster::with_target(app("web", 2));
        cluster.start(json!({})).until(|it| it.now > seconds(5));
        app("late", 1).into_iter().for_each(|object| cluster.put(object));
        cluster.patch(
            "Deployment",
            "late",
            json!({ "spec": { "strategy": { "type": strategy } } }),
        );
        let result = cluster.finish().map(|done| done.evicted.len());
        assert_eq!(result.map_err(|error| error.findings()[0].code), outcome);
        assert_eq!(cluster.fewest_ready["late"], 1);
    }
}
