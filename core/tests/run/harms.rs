//! With default options, no work, quorum or market is lost, and no scaler carries on for the run.

use poolwright_core::steps::{Action, OwnPod};

use crate::{app, app_like, cluster::*, objects::*, owned_by, spot, stateful, unready};

const PAUSE: &str = "karpenter.sh/do-not-disrupt";

fn report() -> Vec<Value> {
    [owned_by(app("report", 1), "batch/v1", "Job", "report"), vec![job("report")]].concat()
}

fn paused(cluster: &Cluster) -> Vec<Value> {
    let nodes = cluster.all("Node").into_iter();
    let paused = nodes.filter(|node| node["metadata"]["annotations"][PAUSE] == "true");
    paused.map(|node| node["metadata"]["name"].clone()).collect()
}

#[test]
fn no_member_goes_while_another_is_down_however_long_that_has_been() {
    let mut objects = unready(stateful("db", 3));
    objects[0]["spec"]["nodeName"] = "new-0".into();
    let mut cluster = Cluster::with_target(objects);
    let error = cluster.start(json!({ "force": true })).finish().unwrap_err();
    assert_eq!((error.findings()[0].code, cluster.evictions().len()), ("quorum", 0));
    cluster.start(json!({ "allow": ["quorum=default/db"] })).finish().unwrap();
    assert_eq!(cluster.fewest_ready["db"], 1);
}

#[test]
fn work_is_waited_for_while_the_rest_moves_and_is_named_at_the_deadline() {
    let mut cluster = Cluster::with_target([report(), app("web", 2)].concat());
    let error = cluster.start(json!({ "timeout": "1m" })).finish().unwrap_err();
    assert_eq!((error.code(), error.findings()[0].code), ("timeout", "job-awaited"));
    assert_eq!(cluster.pods_on("old").len(), 1);

    cluster.start(json!({})).until(|it| it.now > seconds(90));
    cluster.patch(
        "Pod",
        "report-0",
        json!({ "status": { "phase": "Succeeded", "conditions": [] } }),
    );
    cluster.finish().unwrap();
    assert!(cluster.evictions().is_empty(), "its controller may not have seen it finish");
}

#[test]
fn work_is_evicted_if_it_says_so_or_the_user_does() {
    let says_so = json!({ "metadata": { "annotations": { "cluster-autoscaler.kubernetes.io/safe-to-evict": "true" } } });
    for (change, options) in [
        (says_so, json!({})),
        (json!({}), json!({ "allow": ["job-interrupted=default/report"] })),
        (json!({}), json!({ "force": true })),
    ] {
        let mut cluster = Cluster::with_target(report());
        cluster.patch("Pod", "report-0", change);
        assert_eq!(cluster.start(options).finish().unwrap().evicted, ["default/report-0"]);
    }
}

#[test]
fn a_job_that_starts_after_the_plan_was_approved_is_churn_and_is_not_forced() {
    let plan = |objects: Vec<Value>, approved| {
        let spec: poolwright_core::migration::MigrationRequest =
            request(json!({ "pools": ["old"], "to": ["new"], "force": true }));
        let snapshot = Cluster::with_target(objects).snapshot();
        let spec = poolwright_core::steps::RunSpec::from(spec);
        let mut work = spec.work(&snapshot, std::time::UNIX_EPOCH).unwrap();
        work.approved = approved;
        work.preview(&snapshot).unwrap().answer
    };
    let approved = plan(app("web", 2), None).approval;
    let fresh = plan([app("web", 2), report()].concat(), Some(approved.clone()));
    assert_eq!(
        (approved.check(&fresh.approval), fresh.awaited),
        (Ok(()), vec!["default/report-0".into()])
    );
}

#[test]
fn a_run_leaves_its_own_pod_and_says_so() {
    let mut cluster = Cluster::with_target([report(), app("web", 2)].concat());
    cluster.prepare = |work, snapshot| {
        work.set_own_pod(snapshot, OwnPod { namespace: None, name: "report-0".into() });
    };
    let done = cluster.start(json!({})).finish().unwrap();
    assert!(codes(&done.findings).contains(&"warning own-pod".into()));
    assert_eq!((done.evicted.len(), cluster.pods_on("old").len()), (2, 1));
}

#[test]
fn the_last_backend_of_a_webhook_moves_alone() {
    let service = json!({ "kind": "Service", "metadata": { "name": "guard" }, "spec": { "selector": { "app": "guard" } } });
    let webhook = json!({ "kind": "ValidatingWebhookConfiguration", "metadata": { "name": "guard" }, "webhooks": [{
        "name": "guard.example.com",
        "clientConfig": { "service": { "namespace": "default", "name": "guard" } },
        "rules": [{ "apiGroups": [""], "operations": ["CREATE"], "resources": ["pods"] }],
    }]});
    let apps = [app("guard", 1), app("solo", 1), app("web", 3), vec![service, webhook]];
    let mut cluster = Cluster::with_target(apps.concat());
    cluster.start(json!({ "max_unavailable": "100%" }));
    cluster.until(|it| is_released(&it.get("Pod", "guard-0")));
    assert_eq!(cluster.pods_on("new").iter().filter(|pod| is_ready(pod)).count(), 4);
    cluster.finish().unwrap();
    assert_eq!(cluster.fewest_ready["guard"], 1);
}

#[test]
fn on_demand_pods_stay_off_spot_unless_that_is_allowed() {
    for (options, on_spot) in [(json!({}), 0), (json!({ "allow": ["lands-on-spot"] }), 3)] {
        let mut cluster =
            Cluster::with_target([app("web", 3), vec![spot("cheap-0", "cheap")]].concat());
        let untouched = cluster.get("Node", "cheap-0")["spec"]["taints"].clone();
        cluster.start(options).finish().unwrap();
        assert_eq!(cluster.pods_on("cheap").len(), on_spot);
        assert_eq!(cluster.get("Node", "cheap-0")["spec"]["taints"], untouched);
    }
}

#[test]
fn spot_stays_closed_until_the_last_replacement_is_available() {
    let mut cluster =
        Cluster::with_target([app("web", 2), vec![spot("cheap-0", "cheap")]].concat());
    cluster.start(json!({})).until(|it| it.pods_on("new").len() == 2);
    cluster.replace("web-r2");
    cluster.finish().unwrap();
    assert_eq!((cluster.pods_on("new").len(), cluster.pods_on("cheap").len()), (2, 0));
}

#[test]
fn spot_stays_closed_until_a_pod_that_was_down_already_has_its_next_node() {
    let objects = [unready(app("web", 1)), vec![spot("cheap-0", "cheap")]].concat();
    for options in [json!({}), json!({ "no_wait": true })] {
        let mut cluster = Cluster::with_target(objects.clone());
        cluster.start_drain(json!({ "nodes": ["old-0"] }).with(options)).finish().unwrap();
        assert_eq!((cluster.pods_on("new").len(), cluster.pods_on("cheap").len()), (1, 0));
    }

    // It served nobody, so the run does not fail for want of its replacement.
    let mut cluster = Cluster::with_target(objects);
    cluster.unreplaced = vec!["web"];
    cluster.start(json!({ "capacity_timeout": "1m" })).until(|it| it.now > seconds(10));
    assert_eq!(cluster.run().main_obstacle().unwrap().code, "waiting-for-replacement");
    cluster.finish().unwrap();
    assert_eq!(cluster.now.as_secs(), 60);
}

#[test]
fn a_rerun_keeps_spot_closed_for_the_replacement_that_a_killed_run_left_pending() {
    for (options, on_spot) in [(json!({}), 0), (json!({ "allow": ["lands-on-spot"] }), 1)] {
        let mut cluster =
            Cluster::with_target([app("web", 2), vec![spot("cheap-0", "cheap")]].concat());
        let untouched = cluster.get("Node", "cheap-0")["spec"]["taints"].clone();
        cluster.start(json!({})).until(|it| it.evictions().len() == 2);
        // The target has no room for it for ten seconds.
        cluster.patch("Node", "new-0", json!({ "spec": { "unschedulable": true } }));
        cluster.node_comes_at = Some(cluster.now + seconds(10));
        cluster.start(options);
        cluster.finish().unwrap();
        assert_eq!(cluster.pods_on("cheap").len(), on_spot);
        assert_eq!(cluster.get("Node", "cheap-0")["spec"]["taints"], untouched);
    }
}

#[test]
fn pods_that_need_spot_move_once_the_on_demand_pods_have() {
    let needs_spot = json!({ "spec": { "nodeSelector": { POOL_LABEL: "cheap" } } });
    let mut batch = app_like("batch", 2, needs_spot);
    batch[..2].iter_mut().for_each(|pod| pod["spec"]["nodeName"] = "cheap-0".into());
    let nodes = vec![spot("cheap-0", "cheap"), spot("cheap-1", "cheap")];
    let mut cluster = Cluster::with_target([app("web", 2), batch, nodes].concat());
    cluster.start_drain(json!({ "nodes": ["old-0", "cheap-0"] })).finish().unwrap();
    assert_eq!((cluster.pods_on("new").len(), cluster.pods_on("cheap-1").len()), (2, 2));
}

#[test]
fn the_scalers_pause_for_the_run_and_stay_paused_after_a_brake() {
    let mut cluster = Cluster::new(app("web", 3));
    cluster.node_comes_at = Some(seconds(5));
    cluster.on_target = OnTarget::Waits("CrashLoopBackOff");
    cluster.start(json!({})).until(|it| it.now > seconds(1));
    assert_eq!(paused(&cluster), ["old-0"]);
    cluster.finish().unwrap_err();
    assert_eq!(paused(&cluster), ["new-0", "old-0"]);

    cluster.on_target = OnTarget::Works;
    cluster.wait(seconds(60));
    cluster.start(json!({})).finish().unwrap();
    assert!(paused(&cluster).is_empty());
    assert_eq!(cluster.get("Node", "new-0")["metadata"]["annotations"], json!({}));
}

#[test]
fn a_placeholder_stays_until_its_replacement_exists() {
    let mut cluster = Cluster::new(stateful("db", 1));
    cluster.node_comes_at = Some(seconds(1));
    cluster.unreplaced = vec!["db"];
    let member = cluster.get("Pod", "db-0");
    cluster.start(json!({})).until(|it| it.now > seconds(20));
    assert_eq!((cluster.evictions().len(), cluster.all("Pod").len()), (1, 1));
    cluster.put(member.with(
        json!({ "metadata": { "uid": "again" }, "spec": { "nodeName": null }, "status": null }),
    ));
    cluster.until(|it| it.now > seconds(21));
    assert_eq!(cluster.all("Pod").len(), 1);
    assert_eq!(cluster.pods_on("new").len(), 1);
}

#[test]
fn placeholders_keep_out_of_an_applications_quota() {
    let mut cluster = Cluster::new(app("web", 1));
    let quota = json!({ "metadata": { "name": "team" }, "spec": { "hard": { "cpu": "1" } } });
    cluster.rights.namespaces =
        vec![("default".into(), Some(vec![quota])), ("kube-system".into(), None)];
    cluster.start(json!({})).until(|it| it.all("Pod").len() == 2);
    assert_eq!(cluster.all("Pod")[0]["metadata"]["namespace"], "kube-system");
}

#[test]
fn a_roll_begins_no_batch_after_its_deadline_and_carries_on_from_there() {
    let mut second = app("api", 2);
    second[..2].iter_mut().for_each(|pod| pod["spec"]["nodeName"] = "old-1".into());
    let mut cluster =
        Cluster::with_target([app("web", 2), second, vec![node("old-1", "old")]].concat());
    let options =
        json!({ "pools": ["old"], "batch": 1, "after_node": "upgrade", "deadline": "20s" });
    let commands = |cluster: &Cluster| {
        let actions = cluster.actions.iter();
        Vec::from_iter(actions.filter_map(|(_, action)| match action {
            Action::RunCommand { node, .. } => Some(node.clone()),
            _ => None,
        }))
    };
    let error = cluster.start_drain(options.clone()).finish().unwrap_err();
    assert_eq!((error.code(), commands(&cluster)), ("deadline", vec!["old-0".into()]));
    assert!(paused(&cluster).is_empty());
    cluster.start_drain(options).finish().unwrap();
    assert_eq!((commands(&cluster), cluster.pods_on("old").len()), (vec!["old-1".into()], 0));
    assert!(cluster.checkpoints.is_empty());
}

#[test]
fn without_its_turn_it_moves_nothing() {
    let mut cluster = Cluster::with_target(app("web", 2));
    cluster.start(json!({})).run().set_turn(false);
    assert_eq!((cluster.finish().unwrap_err().code(), cluster.evictions().len()), ("timeout", 0));
}

#[test]
fn no_cap_outlives_a_run_that_leaves_pods() {
    let in_node_pool =
        json!({ "metadata": { "labels": { POOL_LABEL: null, "karpenter.sh/nodepool": "old" } } });
    let pool = json!({ "apiVersion": "karpenter.sh/v1", "kind": "NodePool", "metadata": { "name": "old" }, "spec": { "limits": { "cpu": "8" } } });
    let pinned = json!({ "metadata": { "annotations": { PAUSE: "true" } } });
    for (template, limit) in [(json!({}), "0"), (pinned, "8")] {
        let nodes = vec![node("old-0", "old").with(in_node_pool.clone()), pool.clone()];
        let mut cluster = Cluster::with_target([app_like("web", 2, template), nodes].concat());
        cluster.start(json!({ "skip_blocked": true })).finish().unwrap();
        assert_eq!(cluster.get("NodePool", "old")["spec"]["limits"]["cpu"], limit);
    }
}

#[test]
fn a_move_that_has_waited_for_the_checkpoint_is_decided_again() {
    for is_refused in [false, true] {
        let mut cluster = Cluster::with_target(stateful("db", 3));
        cluster.patch("Pod", "db-2", json!({ "spec": { "nodeName": "new-0" } }));
        (cluster.network.checkpoint_delay, cluster.network.refuses_checkpoint) =
            (seconds(10), is_refused);
        cluster.start(json!({})).until(|it| it.now > seconds(5)).patch("Pod", "db-2", not_ready());
        assert_eq!(cluster.finish().unwrap_err().findings()[0].code, "quorum");
        assert!(cluster.evictions().is_empty());
    }
}
