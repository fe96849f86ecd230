//! Consent that covers some volumes or namespaces, and not others.

use poolwright_core::migration::plan_migration;
use serde_json::{Value, json};

use crate::{app, app_like, cluster::*, objects::*};

fn with_volumes(name: &str, volumes: &[&str]) -> Vec<Value> {
    let volumes = volumes.iter().map(|name| json!({ "name": name, "emptyDir": {} }));
    app_like(name, 2, json!({ "spec": { "volumes": Vec::from_iter(volumes) } }))
}

#[test]
fn only_the_named_emptydir_volumes_may_be_lost() {
    let apps = [with_volumes("web", &["mesh"]), with_volumes("metrics", &["mesh", "data"])];
    let mut cluster = Cluster::with_target(apps.concat());
    let options = json!({ "pools": ["old"], "to": ["new"], "delete_emptydir_volumes": ["mesh"] });
    let plan = plan_migration(&cluster.snapshot(), &request(options)).unwrap();
    let errors = plan.findings.iter().filter(|finding| finding.is_error());
    let errors: Vec<_> = errors.map(|finding| finding.message.as_str()).collect();
    assert_eq!(
        errors,
        ["eviction deletes the data in the emptyDir `data` (pod default/metrics-0 and 1 more)"]
    );

    let options = json!({ "delete_emptydir_volumes": ["mesh"], "skip_blocked": true });
    let done = cluster.start(options).finish().unwrap();
    assert_eq!(done.evicted, ["default/web-0", "default/web-1"]);
    assert_eq!(done.stayed, ["default/metrics-0", "default/metrics-1"]);
}

#[test]
fn the_pods_of_an_excluded_namespace_stay_and_block_nothing() {
    let elsewhere =
        |object: Value| object.with(json!({ "metadata": { "namespace": "monitoring" } }));
    let metrics = with_volumes("metrics", &["data"]).into_iter().map(elsewhere);
    let mut cluster = Cluster::with_target(metrics.chain(app("web", 2)).collect::<Vec<_>>());
    let done = cluster.start(json!({ "exclude_namespaces": ["monitoring"] })).finish().unwrap();
    assert_eq!(done.evicted, ["default/web-0", "default/web-1"]);
    assert_eq!((done.stayed.len(), cluster.pods_on("old").len()), (0, 2));
    assert!(codes(&done.findings).contains(&"info namespace-excluded".into()));
}

#[test]
fn consent_to_a_plan_does_not_cover_a_workload_that_turns_up_during_the_run() {
    let mut cluster = Cluster::with_target(with_volumes("web", &["data"]));
    cluster.prepare = approve;
    cluster.start(json!({ "delete_emptydir_data": true }));
    for object in with_volumes("late", &["data"]) {
        cluster.put(object);
    }
    let error = cluster.finish().unwrap_err();
    assert_eq!((error.code(), error.findings()[0].code), ("pods-remain", "emptydir-data"));
    assert_eq!(error.operation().unwrap().evicted, ["default/web-0", "default/web-1"]);
}

#[test]
fn a_plan_names_each_volume_and_keeps_names_from_becoming_markup() {
    let apps = ["a", "b", "c", "d", "e"].map(|name| with_volumes(name, &["<b>[x](y)"]));
    let cluster = Cluster::with_target(apps.concat());
    let options = json!({ "pools": ["old"], "to": ["new"], "delete_emptydir_data": true });
    let plan = plan_migration(&cluster.snapshot(), &request(options)).unwrap();
    assert_eq!(plan.grouped_findings().iter().filter(|it| it.code == "emptydir-data").count(), 5);
    let sentence = plan.summary.iter().find(|it| it.starts_with("5 workloads will lose emptyDir"));
    assert!(sentence.unwrap().ends_with("Deployment default/d, Deployment default/e."));
    assert!(plan.to_markdown().contains(r"\<b\>\[x\](y)"));
}

#[test]
fn a_plan_groups_the_findings_that_are_alike() {
    let apps = ["a", "b", "c", "d", "e"].map(|name| app(name, 1));
    let options = json!({ "pools": ["old"], "to": ["new"], "no_surge": true });
    let plan = plan_migration(&Cluster::with_target(apps.concat()).snapshot(), &request(options));
    let mut grouped = plan.unwrap().grouped_findings();
    grouped.retain(|finding| finding.code == "single-replica");
    assert_eq!(grouped.len(), 1);
    assert!(grouped[0].message.ends_with("Deployment default/d, Deployment default/e"));
}

#[test]
fn force_covers_only_the_last_replicas_that_an_approved_plan_showed() {
    let mut cluster = Cluster::with_target([app("dns", 2), app("web", 3)].concat());
    cluster.patch("Pod", "dns-1", json!({ "spec": { "nodeName": "new-0" } }));
    cluster.prepare = approve;
    cluster.start(json!({ "force": true, "no_surge": true })).until(|it| it.now > seconds(5));
    cluster.patch("Pod", "dns-1", not_ready());
    let error = cluster.finish().unwrap_err();
    assert_eq!((error.code(), error.findings()[0].code), ("pods-remain", "last-ready-replica"));
}
