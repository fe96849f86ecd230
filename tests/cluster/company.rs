//! Runs on the company's cluster, with the default flags but for a shorter soak.
//!
//! The rule is the same for all: no work, data or quorum is lost, and only what cannot run a second
//! pod goes down.

use poolwright_harness::{
    Company, ControlPlane, Meter,
    company::{MUST_RESTART, POOLS},
    fixtures::*,
    wait_until,
};
use serde_json::{Value, json};

use crate::{found, on, path_of};

const MIGRATE: &str = "migrate general --to modern --soak 1s";

#[track_caller]
fn assert_unharmed(plane: &ControlPlane, company: &Company, meter: &Meter) {
    let harm = meter.read();
    for (name, outage) in &harm.workloads {
        assert!(
            outage.available_now >= outage.available_at_start,
            "{name} is still short:\n{harm}"
        );
        if !MUST_RESTART.contains(&name.as_str()) {
            let fewest = (outage.available_at_start - 1).max(1);
            assert!(outage.fewest_available >= fewest, "{name} was short:\n{harm}");
            assert_eq!(outage.seconds_down, 0.0, "{name}");
        }
    }
    assert!(harm.jobs_killed.is_empty() && harm.volumes_lost.is_empty(), "{harm}");
    assert_eq!((company.git_ops.reverted(), company.webhook.refusals()), (vec![], 0));
    assert_eq!((plane.released(), plane.placeholders()), (vec![], vec![]));
    assert_eq!(plane.tainted("NoSchedule"), [""; 0]);
    let mut on_spot = plane.apps_on("spot");
    on_spot.retain(|app| app != "node-agent");
    assert_eq!(on_spot, ["thumbnails"; 2]);
}

/// The pods on a pool that have not ended, but for the DaemonSet's.
fn left_on(plane: &ControlPlane, pool: &str) -> Vec<String> {
    let pods = plane.list(
        "/api/v1/pods?labelSelector=app!%3Dnode-agent&fieldSelector=status.phase!%3DSucceeded",
    );
    let here = pods
        .iter()
        .filter(|pod| pod["spec"]["nodeName"].as_str().is_some_and(|it| it.starts_with(pool)));
    here.map(|pod| pod["metadata"]["labels"]["app"].as_str().unwrap().into()).collect()
}

/// Starts a pod that stays Pending, and one that crashes on the pool `modern`.
fn add_bystanders(plane: &ControlPlane) {
    let on_modern = json!({ "spec": { "nodeSelector": { POOL_LABEL: "modern" } } });
    let [pending, crashing] = bystanders("late").map(|it| within(it, "sandbox"));
    plane.create_all([pending, crashing.with_template(on_modern)]);
    wait_until("they are in trouble", || {
        json!(plane.pods_of("late-pending")).to_string().contains("Unschedulable")
            && json!(plane.pods_of("late-crashing")).to_string().contains("CrashLoopBackOff")
    });
}

/// An eviction that is cut short holds its budget for two minutes. This makes that time pass.
fn age_unfinished_evictions(plane: &ControlPlane) {
    for budget in plane.list("/apis/policy/v1/poddisruptionbudgets") {
        let field = |key: &str| budget["metadata"][key].as_str().unwrap();
        let (namespace, name) = (field("namespace"), field("name"));
        let path = format!("/apis/policy/v1/namespaces/{namespace}/poddisruptionbudgets/{name}");
        for (pod, _) in budget["status"]["disruptedPods"].as_object().into_iter().flatten() {
            let aged = json!({ "status": { "disruptedPods": { pod: "2020-01-01T00:00:00Z" } } });
            plane.patch(&format!("{path}/status"), aged);
        }
    }
}

fn generations(plane: &ControlPlane) -> Vec<Value> {
    let deployments = plane.list("/apis/apps/v1/deployments");
    deployments.iter().map(|it| it["metadata"]["generation"].clone()).collect()
}

#[test]
fn a_migration_loses_nothing_and_nor_does_its_rollback_among_new_bystanders() {
    let plane = ControlPlane::lease();
    let company = Company::start(&plane);
    company.start_cron_job();
    let (before, generations_before, meter) =
        (plane.undoable_state(), generations(&plane), plane.meter());
    on(&plane, MIGRATE)
        .line("--yes --no-downtime")
        .exits(3)
        .stdout_has("shop/legacy")
        .stdout_has("data/cache");
    assert_eq!(plane.undoable_state(), before);

    let done =
        company.see_through(on(&plane, MIGRATE).line("--yes -o json").start()).exits(0).json();
    assert_unharmed(&plane, &company, &meter);
    assert_eq!(left_on(&plane, "general"), [""; 0]);
    assert_eq!(meter.read().down(), MUST_RESTART);
    for name in MUST_RESTART {
        assert!(done["summary"].to_string().contains(name), "{}", done["summary"]);
    }
    assert_eq!(found(&done, "job-awaited").len(), 2, "{}", done["findings"]);
    assert_eq!(generations(&plane), generations_before);

    add_bystanders(&plane);
    on(&plane, "rollback --yes --soak 1s").exits(0);
    assert_unharmed(&plane, &company, &meter);
    assert_eq!(left_on(&plane, "modern"), ["metrics", "late-crashing"]);
    assert_eq!(
        plane.undoable_state().with(json!({ "deployments": null })),
        before.with(json!({ "deployments": null }))
    );
}

#[test]
fn a_roll_of_every_pool_loses_nothing_though_it_is_resumed_among_new_bystanders() {
    let plane = ControlPlane::lease();
    let company = Company::start(&plane);
    company.start_cron_job();
    let meter = plane.meter();
    let roll = |pool: &str, condition: &str| {
        let uncordon = format!("{condition} && $KUBECTL uncordon $POOLWRIGHT_NODE");
        let line = format!("drain --pool {pool} --batch 1 --yes --soak 0 --after-node");
        let program =
            on(&plane, &line).arg(uncordon).env("KUBECTL", poolwright_harness::tool("kubectl"));
        company.see_through(program.env("HOME", plane.folder()).start())
    };
    roll("general", "test $POOLWRIGHT_NODE = general-a").exits(1).stderr_has("after-node-failed");
    add_bystanders(&plane);
    for pool in POOLS {
        roll(pool, "true").exits(0);
        assert_unharmed(&plane, &company, &meter);
    }
    assert_eq!(
        (plane.cordoned(), plane.paused(), plane.tainted("PreferNoSchedule")),
        (vec![], vec![], vec![])
    );
}

#[test]
fn three_drains_at_once_take_turns_and_one_of_them_runs_on_its_own_node() {
    let plane = ControlPlane::lease();
    let company = Company::start(&plane);
    let on_node = json!({ "spec": { "nodeName": "general-b" } });
    plane.create(within(job("upgrade"), "kube-system").with_template(on_node));
    wait_until("it runs", || plane.ready_apps_on("general-b").contains(&"upgrade".into()));
    let own_pod = plane.pods_of("upgrade").remove(0);
    let meter = plane.meter();

    let drains = ["a", "b", "c"].map(|zone| {
        let drain = on(&plane, &format!("drain general-{zone} --ignore-daemonsets --soak 0"));
        match zone {
            "b" => drain
                .env("POD_NAMESPACE", "kube-system")
                .env("POD_NAME", own_pod["metadata"]["name"].as_str().unwrap()),
            _ => drain,
        }
        .start()
    });
    let [a, b, c] = drains.map(|running| company.see_through(running).exits(0));
    let waited = [&a, &b, &c].map(|it| {
        it.stderr
            .lines()
            .any(|line| line.contains("waiting for") && line.contains("drain general-"))
    });
    assert_eq!(waited.iter().filter(|it| **it).count(), 2, "{a}{b}{c}");
    b.stdout_has("own-pod");
    assert_unharmed(&plane, &company, &meter);
    assert_eq!(left_on(&plane, "general"), ["upgrade"]);
    assert_eq!(plane.get(&path_of(&own_pod))["status"]["phase"], "Running");
}

#[test]
fn a_saved_plan_comes_through_a_cron_job_a_kill_and_whatever_others_delete() {
    let plane = ControlPlane::lease();
    let company = Company::start(&plane);
    let meter = plane.meter();
    let patient = deployment("wiki", 2).with(json!({ "spec": { "minReadySeconds": 2 } }));
    // The test deletes a blog pod after its move, when spot may be open again.
    let off_spot = json!({ "key": POOL_LABEL, "operator": "NotIn", "values": ["spot"] });
    let required = json!({ "nodeSelectorTerms": [{ "matchExpressions": [off_spot] }] });
    let blog = deployment("blog", 2).with_template(json!({ "spec": { "affinity": {
        "nodeAffinity": { "requiredDuringSchedulingIgnoredDuringExecution": required },
    }}}));
    plane
        .kubectl("taint nodes -l cloud.google.com/gke-nodepool!=general later:NoSchedule")
        .exits(0);
    plane.create(namespace("preview"));
    plane.create_all([patient, blog].map(|it| within(it, "sandbox")));
    plane.create(within(deployment("demo", 1), "preview"));
    plane.settle();
    plane.kubectl("taint nodes -l cloud.google.com/gke-nodepool!=general later-").exits(0);
    let late_meter = plane.meter();

    let plan = plane.folder().join("company-plan.json");
    on(&plane, MIGRATE).line("--on-failure rollback --save-plan").arg(&plan).exits(0);
    company.start_cron_job();
    let mut doomed = on(&plane, "apply").arg(&plan).start();
    doomed.runs_until("a pod is released", || !plane.released().is_empty());
    plane.kill(doomed);
    add_bystanders(&plane);
    age_unfinished_evictions(&plane);

    let mut running = on(&plane, "apply").arg(&plan).start();
    running.runs_until("the demo is surged", || {
        plane.pods_of("demo").len() != 1 || left_on(&plane, "modern").contains(&"demo".into())
    });
    running.runs_until("both blogs have moved", || {
        plane.ready_apps_on("modern").iter().filter(|it| *it == "blog").count() == 2
    });
    let mut blogs = plane.pods_of("blog");
    blogs.retain(|pod| pod["spec"]["nodeName"].to_string().contains("modern"));
    plane.delete(&path_of(&blogs[0]));
    plane.delete_namespace("preview");
    company.see_through(running).exits(0);
    let wiki = &late_meter.read().workloads["sandbox/wiki"];
    assert_eq!((wiki.fewest_available, wiki.available_now), (1, 2));

    plane.settle();
    let blog = &late_meter.read().workloads["sandbox/blog"];
    assert_eq!((blog.fewest_available, blog.available_now), (1, 2));
    assert_unharmed(&plane, &company, &meter);
    assert_eq!(left_on(&plane, "general"), [""; 0]);
}
