//! What happens on a busy cluster at the worst moment of a run, and must not stop it.

use poolwright_harness::{ControlPlane, NEVER_READY, READY_AFTER_MS, fixtures::*, wait_until};
use serde_json::json;

use crate::{label_pool, on, path_of, two_pools};

const MIGRATE: &str = "migrate old --to new --yes --on-failure rollback";

#[test]
fn a_namespace_goes_while_its_pod_is_the_canary_or_is_being_replaced() {
    for (replicas, is_soaking) in [(4, true), (4, false), (1, false)] {
        let plane = ControlPlane::lease();
        plane.create(namespace("preview"));
        let prompt = labelled(deployment("web", 2), READY_AFTER_MS, "0");
        two_pools(&plane, [within(deployment("demo", replicas), "preview"), prompt]);
        if !is_soaking {
            label_pool(&plane, "new", READY_AFTER_MS, "600000");
        }
        let mut running =
            on(&plane, MIGRATE).line(if is_soaking { "--soak 2s" } else { "--soak 0" }).start();
        running
            .runs_until("the demo has a new pod", || plane.apps_on("new").contains(&"demo".into()));
        if is_soaking {
            running.says("watching the canary Pod preview/demo-");
        }
        plane.delete_namespace("preview");
        running.wait().exits(0);
        assert_eq!(
            (plane.ready_apps_on("new"), plane.cordoned().len()),
            (vec!["web".into(); 2], 2)
        );
    }
}

#[test]
fn somebody_deletes_the_canary_while_it_is_healthy() {
    let plane = ControlPlane::lease();
    two_pools(&plane, [deployment("web", 3)]);
    let meter = plane.meter();
    let mut running = on(&plane, MIGRATE).line("--soak 1500ms").start();
    running.says("watching the canary");
    let canary = plane
        .pods_of("web")
        .into_iter()
        .find(|pod| pod["spec"]["nodeName"].to_string().contains("new"));
    plane.delete(&path_of(&canary.unwrap()));
    running.wait().exits(0);
    assert_eq!(
        (plane.ready_apps_on("new").len(), meter.read().workloads["default/web"].fewest_available),
        (3, 2)
    );
}

#[test]
fn a_replacement_counts_only_once_it_is_available() {
    let plane = ControlPlane::lease();
    let patient = |workload: serde_json::Value| {
        workload
            .with(json!({ "spec": { "minReadySeconds": 2, "podManagementPolicy": "Parallel" } }))
    };
    two_pools(
        &plane,
        [deployment("web", 2), deployment("solo", 1), stateful_set("db", 2)].map(patient),
    );
    let meter = plane.meter();
    on(&plane, MIGRATE).line("--soak 0 --max-unavailable 100%").exits(0);
    let harm = meter.read();
    let outages = harm.workloads.values().map(|it| (it.fewest_available, it.available_now));
    assert_eq!(Vec::from_iter(outages), [(1, 2), (1, 1), (1, 2)], "{harm}");
}

#[test]
fn a_rerun_is_stopped_by_its_own_replacement_and_by_no_other_pod() {
    let plane = ControlPlane::lease();
    two_pools(&plane, [deployment("web", 3)]);
    label_pool(&plane, "new", NEVER_READY, "");
    let line = "migrate old --to new --yes --soak 0 --ready-timeout 2s";
    let mut doomed = on(&plane, line).start();
    doomed.runs_until("a pod has moved", || plane.apps_on("new") == ["web"]);
    plane.kill(doomed);
    plane.create_all(bystanders("late"));
    wait_until("the bystander has a node", || plane.apps_on("new").len() == 2);

    let failed = on(&plane, line)
        .exits(1)
        .stderr_has("error[replacement-unhealthy]: Deployment default/web");
    assert!(!failed.stderr.contains("late-"), "{failed}");
    assert_eq!(plane.apps_on("old").len(), 2);
    label_pool(&plane, "new", NEVER_READY, None::<&str>);
    plane.delete("/api/v1/namespaces/default/pods?fieldSelector=spec.nodeName!%3Dold-0,spec.nodeName!%3Dold-1");
    on(&plane, "migrate old --to new --yes --soak 0").exits(0);
}
