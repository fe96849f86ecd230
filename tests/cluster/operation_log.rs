//! The operation log, Events, `status` and `finish`.

use poolwright_harness::{Action, CRASH_LOOP, ControlPlane, fixtures::*, poolwright, wait_until};
use serde_json::{Value, json};

use crate::{label_pool, on, two_pools};

pub const LOG: &str = "/api/v1/namespaces/kube-system/configmaps/poolwright-operations";
const MIGRATE: &str = "migrate old --to new --yes --soak 0";

fn answer(plane: &ControlPlane, command: &str) -> Value {
    on(plane, command).line("-o json").exits(0).json()
}

fn id_of(plane: &ControlPlane, command: &str) -> String {
    answer(plane, command)["id"].as_str().unwrap().into()
}

fn outcomes(plane: &ControlPlane) -> Vec<Value> {
    let log = answer(plane, "history")["log"].take();
    log.as_array().unwrap().iter().map(|entry| entry["outcome"].clone()).collect()
}

#[test]
fn a_run_shows_in_another_terminal_warns_those_that_overlap_and_is_seen_to_have_died() {
    let plane = ControlPlane::lease();
    two_pools(&plane, [deployment("web", 2)]);
    let running = on(&plane, "migrate old --to new --yes --soak 2m").start();
    let status = || answer(&plane, "status")["operations"][0].clone();
    wait_until("it soaks", || status()["phase"] == "soak");
    let entry = status();
    assert_eq!(
        (&entry["outcome"], &entry["moved"], &entry["remaining"]),
        (&json!("running"), &json!(1), &json!(1))
    );
    assert!(entry["user"].is_string());
    let id = entry["id"].as_str().unwrap();
    on(&plane, "drain new-0 --dry-run")
        .exits(0)
        .stdout_has("warning[operation-running]")
        .stdout_has(id);
    on(&plane, &format!("finish {id}")).exits(3).stderr_has("still running");

    plane.kill(running);
    let (key, text) =
        plane.get(LOG)["data"].as_object().unwrap().clone().into_iter().next().unwrap();
    let stored: Value = serde_json::from_str(text.as_str().unwrap()).unwrap();
    let silent = stored.with(json!({ "updated": "2020-01-01T00:00:00Z" }));
    plane.patch(LOG, json!({ "data": { key: silent.to_string() } }));
    on(&plane, &format!("status {id}")).exits(0).stdout_has("It died");
    assert_eq!(id_of(&plane, MIGRATE), id);
    assert_eq!(outcomes(&plane), ["succeeded", "died"]);
}

#[test]
fn finish_needs_an_empty_pool_and_leaves_only_the_log() {
    let plane = ControlPlane::lease();
    two_pools(&plane, [deployment("web", 2)]);
    let cordon = id_of(&plane, "cordon old-0 old-1 --pool-label kubernetes.io/hostname");
    on(&plane, &format!("finish {cordon}")).exits(3).stderr_has("still run 2 pods");
    on(&plane, "undo").exits(0);

    let id = id_of(&plane, MIGRATE);
    let rules = plane.priorities();
    on(&plane, &format!("finish {id}"))
        .exits(0)
        .stdout_has("gcloud container node-pools delete old");
    assert!(!plane.undoable_state().to_string().contains("poolwright/undo"));
    on(&plane, "undo").exits(0).stdout_has("nothing-to-undo");
    assert_eq!((plane.priorities(), plane.cordoned().len()), (rules, 2));
    assert_eq!(outcomes(&plane), ["finished", "succeeded", "undone", "succeeded"]);
}

#[test]
fn cordons_and_evictions_leave_events() {
    let plane = ControlPlane::lease();
    two_pools(&plane, [stateful_set("db", 1)]);
    let objects = ["/api/v1/nodes/old-0", "/api/v1/namespaces/default/pods/db-0"];
    let uids = objects.map(|path| plane.get(path)["metadata"]["uid"].as_str().unwrap().to_owned());
    let id = id_of(&plane, MIGRATE);
    for (uid, reason) in uids.iter().zip(["Cordoned", "Evicted"]) {
        let events = plane.list(&format!(
            "/api/v1/events?fieldSelector=involvedObject.uid%3D{uid},reason%3D{reason}"
        ));
        assert_eq!(events.len(), 1);
        assert!(events[0]["message"].as_str().unwrap().contains(&id));
    }
}

#[test]
fn a_namespace_that_refuses_events_does_not_stop_those_in_others() {
    let plane = ControlPlane::lease();
    let in_shop = json!({ "metadata": { "namespace": "shop" } });
    two_pools(&plane, [namespace("shop"), deployment("web", 2).with(in_shop)]);
    let proxy = plane.proxy(|request| match request.path.ends_with("/default/events") {
        true => Action::Refuse(403),
        false => Action::Forward,
    });
    poolwright!(MIGRATE).on(&proxy.kubeconfig).exits(0);
    let evictions = proxy.writes().into_iter().filter(|write| write.body["reason"] == "Evicted");
    assert_eq!(evictions.count(), 2);
}

#[test]
fn without_the_right_to_keep_the_log_a_command_works_and_says_so() {
    let plane = ControlPlane::lease();
    two_pools(&plane, [deployment("web", 2)]);
    let proxy = plane.proxy(|request| match request.is_bookkeeping() {
        true => Action::Refuse(403),
        false => Action::Forward,
    });
    poolwright!(MIGRATE)
        .on(&proxy.kubeconfig)
        .exits(0)
        .stderr_has("the operation log will not show this");
    poolwright!("undo").on(&proxy.kubeconfig).exits(0);
    assert_eq!((plane.cordoned().len(), plane.find(LOG)), (0, None));
}

#[test]
fn the_log_keeps_its_latest_hundred_entries() {
    let plane = ControlPlane::lease();
    two_pools(&plane, []);
    let old = (0..100).map(|number| (format!("{number:013}.x"), json!("damaged")));
    plane.create(config_map("poolwright-operations", Value::from_iter(old)));
    on(&plane, "cordon old").exits(0);
    let data = plane.get(LOG)["data"].take();
    assert_eq!((data.as_object().unwrap().len(), data.get("0000000000000.x")), (100, None));
    assert_eq!(outcomes(&plane), ["succeeded"]);
}

#[test]
fn undo_means_the_migration_whose_nodes_are_gone_and_not_an_older_cordon() {
    let plane = ControlPlane::lease();
    two_pools(&plane, pool("faulty", 1).chain([priorities("100: [.*new.*]")]));
    on(&plane, "cordon faulty").exits(0);
    plane.kubectl("cordon new-0 new-1").exits(0);
    plane.create(deployment("web", 2));
    plane.settle();
    plane.kubectl("uncordon new-0 new-1").exits(0);
    let id = id_of(&plane, MIGRATE);
    plane.kubectl("delete nodes old-0 old-1").exits(0);
    on(&plane, "rollback --yes").exits(3).stderr_has("nothing-left");
    on(&plane, "undo").exits(0).stdout_has(&id).stdout_has("info[nothing-left]");
    assert_eq!(plane.cordoned(), ["faulty-0"]);
    on(&plane, "undo").exits(0).stdout_has("cordon faulty");
}

#[test]
fn new_work_for_a_finished_command_is_a_new_operation() {
    for is_old_node_kept in [true, false] {
        let plane = ControlPlane::lease();
        two_pools(&plane, []);
        let first = id_of(&plane, MIGRATE);
        assert_eq!(id_of(&plane, MIGRATE), first);
        if !is_old_node_kept {
            plane.kubectl("delete nodes old-0 old-1").exits(0);
        }
        plane.create(node("old-9", "old"));
        let second = id_of(&plane, MIGRATE);
        assert_ne!(second, first);
        on(&plane, &format!("undo {second}")).exits(0);
        assert_eq!(plane.cordoned().len(), if is_old_node_kept { 2 } else { 0 });
        assert!(plane.priorities().contains("new"));
    }
}

#[test]
fn the_id_of_a_command_that_changed_nothing_undoes_nothing() {
    let plane = ControlPlane::lease();
    two_pools(&plane, []);
    plane.kubectl("taint node old-0 a=b:NoSchedule").exits(0);
    on(&plane, "cordon old").exits(0);
    let id = id_of(&plane, "node taint old-0 a=b:NoSchedule");
    on(&plane, &format!("undo {id}")).exits(0).stdout_has("nothing-to-undo");
    assert_eq!(plane.cordoned().len(), 2);
}

#[test]
fn a_record_in_another_namespace_is_not_taken_for_gone() {
    let plane = ControlPlane::lease();
    two_pools(&plane, []);
    let id = id_of(&plane, "priorities add new --autoscaler-namespace default");
    on(&plane, &format!("undo {id}")).exits(2).stderr_has("--autoscaler-namespace");
    on(&plane, "undo --autoscaler-namespace default").exits(0).stdout_has("deleted");
}

#[test]
fn pods_left_behind_show_in_the_exit_the_status_and_the_history_alike() {
    let plane = ControlPlane::lease();
    two_pools(&plane, [deployment("web", 2), pod("bare")]);
    let id = on(&plane, MIGRATE).line("--skip-blocked -o json").exits(1).json()["id"].take();
    let entry = answer(&plane, "status")["operations"][0].take();
    assert_eq!(
        json!([entry["outcome"], entry["moved"], entry["remaining"]]),
        json!(["incomplete", 2, 1])
    );
    let history = on(&plane, "history").exits(0).stdout_has("incomplete");
    assert_eq!(history.stdout.matches(id.as_str().unwrap()).count(), 1, "{history}");
}

#[test]
fn a_failed_run_rerun_and_rollback_each_count_the_nodes_that_are_cordoned() {
    let plane = ControlPlane::lease();
    two_pools(&plane, [deployment("web", 3)]);
    for pool in ["old", "new"] {
        label_pool(&plane, pool, CRASH_LOOP, "");
    }
    for (line, cordons) in [(MIGRATE, 2), (MIGRATE, 2), ("rollback --yes --soak 0", 0)] {
        let failed = on(&plane, line).line("-o json").exits(1);
        let failed = failed.stderr_has(&format!("with {cordons} nodes cordoned")).json();
        assert_eq!(failed["error"]["operation"]["cordoned"], json!(plane.cordoned()), "{line}");
        assert_eq!(answer(&plane, "status")["operations"][0]["outcome"], "failed", "{line}");
    }
    assert_eq!(outcomes(&plane), ["undone", "failed", "failed", "failed"]);
}
