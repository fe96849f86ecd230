//! Moving the pods back.

use poolwright_core::steps::Action;

use crate::{app, app_like, budgeted, cluster::*, objects::*};

fn apps_on(cluster: &Cluster, start: &str) -> Vec<Value> {
    cluster.pods_on(start).iter().map(|pod| pod["metadata"]["labels"]["app"].clone()).collect()
}

#[test]
fn only_the_pods_that_the_migration_brought_go_back() {
    let resident = running("resident", 1, "new-0", &json!({}));
    let mut cluster = Cluster::with_target([app("web", 2), resident].concat());
    cluster.start(json!({})).finish().unwrap();
    let made_for_it = json!({ "spec": { "nodeSelector": { POOL_LABEL: "new" } } });
    for object in app_like("later", 1, made_for_it) {
        let on_target = json!({ "metadata": { "uid": "later", "creationTimestamp": cluster.clock() }, "spec": { "nodeName": "new-0" } });
        cluster.put(object.with(on_target));
    }
    cluster.start_rollback(json!({})).unwrap().finish().unwrap();
    assert_eq!(apps_on(&cluster, "new"), ["later", "resident"]);
    assert_eq!((apps_on(&cluster, "old").len(), cluster.fewest_ready["web"]), (2, 1));
}

#[test]
fn broken_pods_go_first_and_their_replacements_are_the_canaries() {
    let mut cluster = Cluster::with_target([app("a", 4), app("b", 2)].concat());
    cluster.start(json!({})).finish().unwrap();
    let broken = cluster.pods_on("new").pop().unwrap();
    let name = broken["metadata"]["name"].as_str().unwrap();
    cluster.freeze(name);
    cluster.put(broken.clone().with(not_ready()));
    cluster.start_rollback(json!({})).unwrap().finish().unwrap();
    let evictions = cluster.evictions();
    assert_eq!((evictions[0].1.as_str(), evictions.len()), (name, 6));
    assert!(evictions[1].0 > seconds(30));
    assert!(cluster.pods_on("old").iter().all(is_ready));
}

#[test]
fn a_budget_that_protects_crashing_pods_needs_an_explicit_option() {
    let mut cluster = Cluster::with_target(budgeted("web", 3, 1));
    cluster.start(json!({})).finish().unwrap();
    cluster.on_target = OnTarget::Waits("CrashLoopBackOff");
    cluster.wait(seconds(60));
    let Err(error) = cluster.start_rollback(json!({})) else { panic!() };
    assert_eq!(error.findings()[0].code, "budget-protects-unhealthy");
    assert!(error.findings()[0].help.as_ref().unwrap().contains("delete_unhealthy_pods"));

    cluster.start_rollback(json!({ "delete_unhealthy_pods": true })).unwrap().finish().unwrap();
    assert_eq!(cluster.pods_on("old").iter().filter(|pod| is_ready(pod)).count(), 3);
}

#[test]
fn a_rollback_that_is_killed_after_its_undo_is_found_again() {
    let mut cluster = Cluster::with_target(app("web", 3));
    let id = cluster.start(json!({})).finish().unwrap().id;
    let has_undone =
        |it: &Cluster| it.actions.iter().any(|(_, action)| matches!(action, Action::Undo(_)));
    cluster.start_rollback(json!({})).unwrap().until(has_undone);
    cluster.start_rollback(json!({ "id": id })).unwrap().finish().unwrap();
    assert_eq!(apps_on(&cluster, "old").len(), 3);
}

#[test]
fn a_migration_that_follows_its_unfinished_rollback_sees_the_broken_canary() {
    let mut cluster = Cluster::with_target([app("a", 4), app("b", 4)].concat());
    cluster.on_target = OnTarget::Waits("CrashLoopBackOff");
    cluster.start(json!({})).finish().unwrap_err();
    let has_undone =
        |it: &Cluster| it.actions.iter().any(|(_, action)| matches!(action, Action::Undo(_)));
    cluster.start_rollback(json!({})).unwrap().run().set_turn(false);
    cluster.until(has_undone);
    let error = cluster.start(json!({})).finish().unwrap_err();
    assert_eq!((error.code(), cluster.evictions().len()), ("replacement-unhealthy", 0));
}

#[test]
fn it_follows_a_failure_if_asked_but_never_a_deliberate_stop() {
    let mut cluster = Cluster::with_target(app("web", 3));
    cluster.on_target = OnTarget::Waits("CrashLoopBackOff");
    cluster.start(json!({ "on_failure": "rollback" })).finish().unwrap_err();
    assert_eq!(follow_up(&mut cluster), "roll back");

    let mut cluster = Cluster::with_target(app("web", 3));
    cluster.start(json!({ "on_failure": "rollback" })).until(|it| it.now > seconds(5));
    cluster.patch("Node", "old-0", json!({ "spec": null }));
    cluster.finish().unwrap_err();
    assert_eq!(follow_up(&mut cluster), "stop");
}

#[test]
fn migrating_back_lifts_our_own_cordon() {
    let mut cluster = Cluster::with_target(app("web", 3));
    cluster.start(json!({})).finish().unwrap();
    let done = cluster.start(json!({ "pools": ["new"], "to": ["old"] })).finish().unwrap();
    assert_eq!((done.uncordoned, done.placeholders), (vec!["old-0".into()], 0));
    assert_eq!((apps_on(&cluster, "old").len(), cluster.fewest_ready["web"]), (3, 2));
}
