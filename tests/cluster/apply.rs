//! Saved plans: what was approved is what runs.

use std::{fs, path::PathBuf};

use poolwright_harness::{Action, ControlPlane, Program, fixtures::*, poolwright};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::{on, two_pools};

struct SavedPlan {
    path: PathBuf,
    _folder: TempDir,
}

impl SavedPlan {
    fn of(plane: &ControlPlane, command: &str) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("plan.json");
        let proxy = plane.proxy(|_| Action::Forward);
        poolwright!(command)
            .line("--soak 0 --yes --save-plan")
            .arg(&path)
            .on(&proxy.kubeconfig)
            .exits(0);
        assert_eq!(proxy.writes().len(), 0);
        Self { path, _folder: folder }
    }

    fn apply(&self, plane: &ControlPlane) -> Program {
        on(plane, "apply").arg(&self.path)
    }
}

fn with_scratch(workload: Value) -> Value {
    let volumes = json!({ "volumes": [{ "name": "scratch", "emptyDir": {} }] });
    workload.with(json!({ "spec": { "template": { "spec": volumes } } }))
}

/// Runs `create` while only the old pool takes pods.
fn on_old_pool(plane: &ControlPlane, create: impl FnOnce()) {
    plane.kubectl("cordon new-0 new-1").exits(0);
    create();
    plane.settle();
    plane.kubectl("uncordon new-0 new-1").exits(0);
}

#[test]
fn replaced_pods_and_more_replicas_are_accepted() {
    for command in ["migrate old --to new", "drain --pool old"] {
        let plane = ControlPlane::lease();
        two_pools(&plane, [with_scratch(deployment("web", 2))]);
        let plan = SavedPlan::of(&plane, &format!("{command} --delete-emptydir-volume scratch"));
        on_old_pool(&plane, || {
            plane.kubectl("delete pods --all --wait=false").exits(0);
            plane.kubectl("scale deployment web --replicas 3").exits(0);
        });
        plan.apply(&plane).exits(0).stdout_has("Moved 3 pods");
        assert_eq!(plane.apps_on("new").len(), 3);
    }
}

#[test]
fn more_harm_or_a_lost_target_is_refused_with_the_difference() {
    let plane = ControlPlane::lease();
    two_pools(&plane, [deployment("web", 2)]);
    let plan = SavedPlan::of(&plane, "migrate old --to new --delete-emptydir-data");
    on_old_pool(&plane, || drop(plane.create(with_scratch(deployment("cache", 1)))));
    plane.kubectl("delete nodes new-0 new-1").exits(0);
    let before = plane.undoable_state();
    plan.apply(&plane)
        .exits(3)
        .stderr_has("error[plan-changed]: a new workload would move: Deployment default/cache")
        .stderr_has("a new finding would be waived: emptydir-data: Deployment default/cache")
        .stderr_has("a target is gone: new");
    assert_eq!((plane.undoable_state(), plane.apps_on("old").len()), (before, 3));
}

#[test]
fn another_clusters_plan_or_a_damaged_or_newer_one_changes_nothing() {
    let plane = ControlPlane::lease();
    two_pools(&plane, [deployment("web", 2)]);
    let plan = SavedPlan::of(&plane, "migrate old --to new");
    let text = fs::read_to_string(&plan.path).unwrap();
    let changed = |patch| serde_json::from_str::<Value>(&text).unwrap().with(patch).to_string();
    let before = plane.undoable_state();
    for (text, status, message) in [
        (
            changed(json!({ "approval": { "cluster": { "uid": "other" } } })),
            3,
            "error[wrong-cluster]",
        ),
        (changed(json!({ "format": 2, "approval": 1 })), 2, "upgrade poolwright"),
        (changed(json!({ "approval": { "waived": null } })), 2, "missing field `waived`"),
        (changed(json!({ "request": { "migrate": { "force": "no" } } })), 2, "migrate.force"),
        (changed(json!({ "request": { "migrate": { "force": true } } })), 3, "Markdown shows"),
        (changed(json!({ "request": { "migrate": { "soak": "1h" } } })), 3, "Markdown shows"),
        (text[..text.len() / 2].to_owned(), 2, "error[invalid-plan]"),
    ] {
        fs::write(&plan.path, text).unwrap();
        plan.apply(&plane).exits(status).stderr_has(message);
    }
    assert_eq!(plane.undoable_state(), before);

    let saved_on_windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    fs::write(
        &plan.path,
        Vec::from_iter(saved_on_windows.encode_utf16().flat_map(u16::to_le_bytes)),
    )
    .unwrap();
    plan.apply(&plane).exits(0).stdout_has("Moved 2 pods");
}
