//! Pods that run to completion, which a run waits for.

use poolwright_harness::{ControlPlane, fixtures::*, wait_until};
use serde_json::json;

use crate::{found, on, two_pools};

const MIGRATE: &str = "migrate old --to new --yes --soak 0";

#[test]
fn a_job_on_its_last_try_is_left_to_finish() {
    let plane = ControlPlane::lease();
    two_pools(
        &plane,
        [job("report").with(json!({ "spec": { "backoffLimit": 0 } })), deployment("web", 2)],
    );
    let running = on(&plane, MIGRATE).start();
    wait_until("it says what it waits for", || running.stderr().contains("left to finish"));
    let pods = plane.list("/api/v1/pods?labelSelector=app%3Dreport");
    assert!(pods[0]["metadata"]["deletionTimestamp"].is_null());
    plane.finish_pod(&pods[0], 0);
    running.wait().exits(0).stdout_has("warning[job-awaited]");
    wait_until("it has succeeded", || {
        plane.list("/apis/batch/v1/jobs")[0]["status"]["succeeded"] == 1
    });
}

#[test]
fn work_is_waited_for_whoever_owns_it_and_is_named_at_the_timeout() {
    let plane = ControlPlane::lease();
    let restarting = |policy| json!({ "spec": { "restartPolicy": policy } });
    let may_go = json!({ "metadata": { "annotations": { "cluster-autoscaler.kubernetes.io/safe-to-evict": "true" } } });
    two_pools(
        &plane,
        [
            job("export"),
            job("import").with_template(restarting("OnFailure")),
            operators_pod("step-1", "workflow", "old-0").with(restarting("Never")),
            job("resumable").with_template(may_go),
            deployment("web", 2),
        ],
    );
    wait_until("all run", || plane.ready_apps_on("old").len() == 6);
    let meter = plane.meter();
    let failed =
        on(&plane, MIGRATE).line("--timeout 4s -o json").exits(1).stderr_has("job-awaited");
    let failed = failed.stderr_has("export").stderr_has("import").stderr_has("step-1");
    assert_eq!(found(&failed.json(), "job-awaited").len(), 3, "{failed}");
    assert_eq!(plane.ready_apps_on("old"), ["export", "import", "workflow"]);

    let mut running = on(&plane, MIGRATE).start();
    running.says("left to finish");
    for (app, exit_code) in [("export", 0), ("import", 0), ("workflow", 1)] {
        plane.finish_pod(&plane.pods_of(app)[0], exit_code);
    }
    running.wait().exits(0);
    let killed = Vec::from_iter(meter.read().jobs_killed);
    assert!(matches!(&killed[..], [only] if only.starts_with("default/resumable-")), "{killed:?}");
}

#[test]
fn a_waiver_gives_up_one_job_and_no_other() {
    let plane = ControlPlane::lease();
    two_pools(&plane, [job("export"), job("import")]);
    wait_until("both run", || plane.ready_apps_on("old").len() == 2);
    let mut running = on(&plane, MIGRATE).line("--allow job-interrupted=default/import").start();
    running.runs_until("one has moved", || plane.ready_apps_on("new") == ["import"]);
    running.says("left to finish");
    assert_eq!(plane.ready_apps_on("old"), ["export"]);
    plane.finish_pod(&plane.pods_of("export")[0], 0);
    running.wait().exits(0);
}
