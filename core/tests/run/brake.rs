//! Stopping when a replacement fails.

use crate::{app, app_like, budgeted, cluster::*, mixed, objects::*, stateful};

#[test]
fn a_broken_target_costs_one_spare_replica_and_the_error_says_why() {
    for (behaviour, at, reason) in [
        (
            OnTarget::Waits("CrashLoopBackOff"),
            1,
            "is in CrashLoopBackOff, and last ended with OOMKilled (exit code 137)",
        ),
        (
            OnTarget::Waits("ImagePullBackOff"),
            1,
            "cannot run on new-0: container main is in ImagePullBackOff",
        ),
        (OnTarget::Waits("ErrImagePull"), 11, "ErrImagePull"),
        (OnTarget::Waits("ContainerCreating"), 300, "is not Ready after 5m on new-0"),
        (OnTarget::CrashesAfter(seconds(8)), 9, "was Ready, and then crashed"),
    ] {
        let mut cluster = Cluster::with_target(mixed());
        cluster.on_target = behaviour;
        let error = cluster.start(json!({})).finish().unwrap_err();
        assert_eq!(
            (error.code(), cluster.now.as_secs(), cluster.most_down),
            ("replacement-unhealthy", at, (1, 0))
        );
        assert!(
            error.message().starts_with("Deployment default/web0 has 5 of 6 replicas Ready"),
            "{error}"
        );
        assert!(error.message().contains(reason), "{error}");
        let operation = error.operation().unwrap();
        assert_eq!(
            (&operation.evicted[..], &operation.cordoned[..]),
            (&["default/web0-0".into()][..], &["old-0".into()][..])
        );
        assert_eq!(follow_up(&mut cluster), "stop");
    }
}

#[test]
fn a_second_run_evicts_nothing_while_the_first_ones_replacement_still_crashes() {
    let mut cluster = Cluster::with_target(app("solo", 1));
    cluster.on_target = OnTarget::Waits("CrashLoopBackOff");
    cluster.start(json!({ "no_surge": true })).finish().unwrap_err();
    cluster.wait(seconds(3600));
    assert_eq!(cluster.start(json!({})).finish().unwrap_err().code(), "replacement-unhealthy");

    cluster.on_target = OnTarget::Works;
    cluster.wait(seconds(60));
    assert_eq!(cluster.start(json!({})).finish().unwrap().evicted.len(), 0);
}

#[test]
fn a_replacement_that_fails_after_the_soak_stops_it_too() {
    let mut cluster = Cluster::with_target(mixed());
    cluster.on_target = OnTarget::CrashesAfter(seconds(5));
    let error = cluster.start(json!({ "soak": "2s", "no_surge": true })).finish().unwrap_err();
    assert_eq!((error.code(), error.operation().unwrap().phase), ("replacement-unhealthy", "move"));
    assert!(cluster.evictions().iter().all(|(_, pod)| pod.starts_with("web")));
}

#[test]
fn a_replacement_that_stops_being_ready_pauses_the_run_and_fails_a_soak() {
    for (soak, outcome) in [("0", Ok(54)), ("30s", Err("replacement-unhealthy"))] {
        let mut cluster = Cluster::with_target(mixed());
        cluster.start(json!({ "soak": soak })).until(|it| it.now > seconds(2));
        cluster.freeze("web0-r1");
        let healthy = cluster.get("Pod", "web0-r1");
        cluster.put(healthy.clone().with(not_ready()));
        if outcome.is_ok() {
            let before = cluster.evictions().len();
            assert_eq!(cluster.until(|it| it.now > seconds(60)).evictions().len(), before);
            cluster.put(healthy);
        }
        assert_eq!(
            cluster.finish().map(|done| done.evicted.len()).map_err(|error| error.code()),
            outcome
        );
    }
}

#[test]
fn a_lost_replacement_stops_it_and_a_deleted_one_does_not() {
    let soaking = || {
        let mut cluster = Cluster::with_target(app("web", 3));
        cluster.start(json!({})).until(|it| it.now > seconds(5));
        cluster
    };
    let mut cluster = soaking();
    cluster.delete("Node", "new-0");
    assert!(cluster.finish().unwrap_err().message().ends_with("is lost with its node new-0"));

    let mut cluster = soaking();
    cluster.replace("web-r1");
    assert_eq!((cluster.finish().unwrap().evicted.len(), cluster.fewest_ready["web"]), (3, 2));

    let mut cluster = soaking();
    let preempted =
        json!({ "type": "DisruptionTarget", "status": "True", "reason": "PreemptionByScheduler" });
    cluster.patch("Pod", "web-r1", json!({ "metadata": { "deletionTimestamp": cluster.clock() }, "status": { "conditions": [preempted] } }));
    assert!(
        cluster
            .finish()
            .unwrap_err()
            .message()
            .ends_with("was lost on new-0 (PreemptionByScheduler)")
    );

    let mut cluster = soaking();
    for (kind, name) in
        [("Pod", "web-1"), ("Pod", "web-2"), ("Pod", "web-r1"), ("Deployment", "web")]
    {
        cluster.delete(kind, name);
    }
    assert_eq!(cluster.finish().unwrap().evicted, ["default/web-0"]);

    let mut cluster = soaking();
    cluster.patch(
        "Deployment",
        "web",
        json!({ "metadata": { "generation": 2 }, "spec": { "replicas": 2 } }),
    );
    cluster.delete("Pod", "web-r1");
    assert_eq!(cluster.finish().unwrap().evicted.len(), 3);
}

#[test]
fn a_replacement_that_is_never_created_stops_it() {
    let mut cluster = Cluster::with_target(app("web", 3));
    cluster.unreplaced = vec!["web"];
    let error = cluster.start(json!({ "ready_timeout": "1m" })).finish().unwrap_err();
    assert!(error.message().contains("no replacement has been created"), "{error}");
    assert_eq!((cluster.evictions().len(), cluster.now.as_secs()), (1, 60));
}

#[test]
fn a_workload_that_was_as_unhealthy_before_stops_nothing_even_in_a_second_run() {
    let mut broken =
        app_like("broken", 2, json!({ "metadata": { "labels": { "broken": "true" } } }));
    for pod in &mut broken[..2] {
        *pod = pod.clone().with(not_ready());
    }
    let mut cluster = Cluster::with_target([broken, app("web", 6)].concat());
    cluster.start(json!({})).until(|it| it.now > seconds(34));
    assert_eq!(cluster.evictions()[0].1, "web-0");
    assert!(cluster.evictions().iter().any(|(_, pod)| pod == "broken-1"));
    cluster.wait(seconds(600));
    cluster.start(json!({})).finish().unwrap();
    assert!(cluster.pods_on("old").is_empty());
}

#[test]
fn an_old_pool_that_keeps_growing_stops_it() {
    let mut cluster = Cluster::with_target(app("web", 3));
    cluster.start(json!({}));
    for index in 1..=3 {
        cluster.until(|it| it.now > seconds(5 * index));
        cluster.put(node(&format!("old-{index}"), "old"));
    }
    let error = cluster.finish().unwrap_err();
    assert_eq!((error.code(), error.operation().unwrap().cordoned.len()), ("old-pool-grows", 3));
}

#[test]
fn a_workload_that_has_healed_before_its_turn_may_not_fail_afterwards() {
    let mut solo = app_like("solo", 1, json!({ "metadata": { "labels": { "broken": "true" } } }));
    let healthy = solo[0].clone();
    solo[0] = healthy.clone().with(not_ready());
    let mut cluster = Cluster::with_target([solo, app("web", 2)].concat());
    cluster.start(json!({})).until(|it| it.now > seconds(5));
    cluster.patch("Pod", "solo-0", healthy);
    assert_eq!(cluster.finish().unwrap_err().code(), "replacement-unhealthy");
}

#[test]
fn a_scale_down_while_the_nodes_boot_excuses_no_crash() {
    let mut cluster = Cluster::new(app("web", 10));
    cluster.node_comes_at = Some(seconds(15));
    cluster.on_target = OnTarget::Waits("CrashLoopBackOff");
    cluster.start(json!({})).until(|it| it.now > seconds(5));
    cluster.patch("Deployment", "web", json!({ "spec": { "replicas": 4 } }));
    for index in 4..10 {
        cluster.delete("Pod", &format!("web-{index}"));
    }
    assert_eq!(
        (cluster.finish().unwrap_err().code(), cluster.evictions().len()),
        ("replacement-unhealthy", 1)
    );
}

#[test]
fn a_second_run_soaks_the_first_ones_canary_and_misses_a_replica_that_was_never_created() {
    let mut cluster = Cluster::with_target(app("web", 3));
    cluster.on_target = OnTarget::CrashesAfter(seconds(8));
    cluster.start(json!({})).until(|it| it.now > seconds(3));
    assert_eq!(cluster.start(json!({})).finish().unwrap_err().code(), "replacement-unhealthy");
    assert!(cluster.evictions().is_empty());

    let mut cluster = Cluster::with_target(app("solo", 1));
    cluster.unreplaced = vec!["solo"];
    cluster.start(json!({ "no_surge": true })).until(|it| it.now > seconds(3));
    assert!(
        cluster
            .start(json!({}))
            .finish()
            .unwrap_err()
            .message()
            .contains("no replacement has been created")
    );
}

#[test]
fn an_old_pod_that_fails_after_its_workload_has_moved_holds_nothing_up() {
    let mut web = app("web", 3);
    web[2]["spec"]["nodeName"] = "new-0".into();
    let mut cluster = Cluster::with_target([web, app("solo", 1)].concat());
    cluster.start(json!({ "no_surge": true })).until(|it| {
        it.evictions().len() == 3
            && it.pods_on("new").iter().filter(|pod| is_ready(pod)).count() >= 3
    });
    cluster.patch("Pod", "web-2", not_ready());
    cluster.finish().unwrap();
}

#[test]
fn a_node_that_is_not_ready_for_a_moment_only_pauses_it() {
    let set_ready = |cluster: &mut Cluster, status: &str| {
        cluster.patch(
            "Node",
            "new-0",
            json!({ "status": { "conditions": [{ "type": "Ready", "status": status }] } }),
        );
    };
    for (back_at, is_ok) in [(10, true), (30, false)] {
        let mut cluster = Cluster::with_target(mixed());
        cluster.start(json!({ "soak": "0" })).until(|it| it.now > seconds(2));
        set_ready(&mut cluster, "Unknown");
        cluster.until(|it| it.now > seconds(back_at));
        if is_ok {
            set_ready(&mut cluster, "True");
        }
        assert_eq!(cluster.finish().is_ok(), is_ok);
    }
}

#[test]
fn a_stock_out_in_a_second_run_keeps_the_record_of_what_the_first_moved() {
    let mut cluster = Cluster::with_target(app_like("web", 3, asking(json!({ "cpu": "3" }))));
    cluster.start(json!({ "no_reserve": true })).until(|it| it.now > seconds(5));
    cluster.wait(seconds(60));
    cluster.patch("Node", "new-0", json!({ "spec": { "unschedulable": true } }));
    let error = cluster.start(json!({})).finish().unwrap_err();
    assert_eq!((error.code(), follow_up(&mut cluster)), ("no-capacity", "stop"));
}

#[test]
fn pods_that_it_did_not_move_stop_neither_a_second_run_nor_a_rollback() {
    for has_checkpoint in [true, false] {
        let mut cluster = Cluster::with_target(app("web", 3));
        cluster.start(json!({})).until(|it| it.now > seconds(5));
        cluster.wait(seconds(5));
        let broken = json!({ "metadata": { "labels": { "broken": "true" } } });
        let unschedulable = json!({ "spec": { "nodeSelector": { POOL_LABEL: "none" } } });
        for (name, template) in [("crashing", broken), ("pending", unschedulable)] {
            app_like(name, 1, template).into_iter().for_each(|object| cluster.put(object));
            cluster.replace(&format!("{name}-0"));
        }
        cluster.wait(seconds(600));
        cluster.wait(seconds(600));
        cluster.checkpoints.retain(|_, _| has_checkpoint);
        assert_eq!(cluster.start(json!({})).finish().unwrap().evicted.len(), 2);
        cluster.start_rollback(json!({})).unwrap().finish().unwrap();
        assert_eq!(cluster.pods_on("old").iter().filter(|pod| is_ready(pod)).count(), 3);
    }
}

#[test]
fn a_pod_that_a_scale_up_adds_is_no_replacement() {
    let mut cluster = Cluster::with_target(app("web", 3));
    cluster.start(json!({})).until(|it| it.now > seconds(5));
    let extra = json!({ "metadata": { "name": "web-x", "uid": "x" }, "spec": { "nodeName": null, "nodeSelector": { POOL_LABEL: "none" } } });
    cluster.put(cluster.get("Pod", "web-1").with(extra).with(not_ready()));
    assert_eq!(cluster.finish().unwrap().evicted.len(), 3);
}

#[test]
fn a_replacement_counts_once_it_is_available() {
    for objects in [app("web", 2), budgeted("web", 2, 1), app("web", 1), stateful("web", 2)] {
        let replicas = objects.iter().filter(|it| it["kind"] == "Pod").count() as u64;
        let slow = |it: Value| match it["spec"]["replicas"].is_null() {
            true => it,
            false => it.with(json!({ "spec": { "minReadySeconds": 30 } })),
        };
        let mut cluster = Cluster::with_target(objects.into_iter().map(slow).collect::<Vec<_>>());
        cluster.start(json!({ "soak": "0" })).finish().unwrap();
        assert_eq!(cluster.now.as_secs(), 31 * replicas);
    }
}
