//! Consent that covers some volumes or namespaces, and not others.

use poolwright_core::migration::plan_migration;
use serde_json::{Value, json};

use crate::{app, app_like, cluster::Cluster, objects::*};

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
    assert_eq!(errors, ["eviction deletes the data in the emptyDir `data`"]);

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
