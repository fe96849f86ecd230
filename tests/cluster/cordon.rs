//! Cordoning, editing the priorities, and undoing both.

use std::sync::atomic::{AtomicBool, Ordering};

use poolwright_harness::{Action, ControlPlane, fixtures::*, poolwright};
use serde_json::json;

use crate::{on, two_pools};

const RULES: &str = "# ours\r\n100:\r\n  - '.*old.*'   # today\r\n  - \"batch\"\r\n10: [.*]";

fn cordon_by_hand(plane: &ControlPlane, verb: &str, node: &str) {
    plane.kubectl(&format!("{verb} {node}")).exits(0);
}

#[test]
fn undo_gives_back_every_byte_and_leaves_another_persons_cordon() {
    let plane = ControlPlane::lease();
    two_pools(&plane, [priorities(RULES)]);
    cordon_by_hand(&plane, "cordon", "old-1");
    let before = plane.undoable_state();
    on(&plane, "cordon old --prioritize new --dry-run").exits(0).stdout_has(r#"+  - ".*new.*""#);
    assert_eq!(plane.undoable_state(), before);

    let done = on(&plane, "cordon old --prioritize new -o json").exits(0).json();
    assert_eq!(plane.cordoned(), ["old-0", "old-1"]);
    assert_eq!(
        on(&plane, "priorities show -o json").exits(0).json()["priorities"]["100"],
        json!(["batch", ".*new.*"])
    );
    let history = on(&plane, "history -o json").exits(0).json();
    assert_eq!(history["operations"][0]["id"], done["id"]);

    let proxy = plane.proxy(|_| Action::Forward);
    let again = poolwright!("cordon old --prioritize new -o json").on(&proxy.kubeconfig).exits(0);
    assert_eq!((&again.json()["id"], proxy.writes().len()), (&done["id"], 0));
    poolwright!("undo --dry-run")
        .on(&proxy.kubeconfig)
        .exits(0)
        .stdout_has("Node old-0: uncordoned");
    assert_eq!(proxy.writes().len(), 0);

    on(&plane, "undo").exits(0);
    assert_eq!(plane.undoable_state(), before);
    on(&plane, "undo").exits(0).stdout_has("nothing-to-undo");
    on(&plane, "undo 12345678").exits(2).stderr_has("unknown-operation");
}

#[test]
fn a_config_map_that_we_made_goes_again_whichever_operation_is_undone_first() {
    let plane = ControlPlane::lease();
    two_pools(&plane, []);
    let before = plane.undoable_state();
    let first = on(&plane, "cordon old --prioritize new -o json").exits(0).json();
    on(&plane, "priorities add batch --priority 5").exits(0);
    on(&plane, "cordon old").exits(0);
    on(&plane, "undo").arg(first["id"].as_str().unwrap()).exits(0);
    assert_eq!((plane.cordoned().len(), plane.priorities().contains("new")), (2, false));
    on(&plane, "undo").exits(0).stdout_has("cordon old");
    on(&plane, "undo").exits(0).stdout_has("deleted");
    assert_eq!(plane.undoable_state(), before);
}

#[test]
fn later_edits_by_others_survive_an_undo() {
    let plane = ControlPlane::lease();
    two_pools(&plane, [priorities("100:\n- .*old.*\n")]);
    on(&plane, "cordon old --prioritize new").exits(0);
    plane.patch(
        PRIORITIES,
        json!({ "data": { "priorities": plane.priorities() + "# theirs\n7:\n- gpu\n" } }),
    );
    cordon_by_hand(&plane, "uncordon", "old-0");
    cordon_by_hand(&plane, "cordon", "old-0");
    on(&plane, "undo").exits(0).stdout_has("stays cordoned by somebody else");
    assert_eq!(plane.priorities(), "100:\n- .*old.*\n# theirs\n7:\n- gpu\n");
    assert_eq!(plane.cordoned(), ["old-0"]);
    assert!(!plane.undoable_state().to_string().contains("poolwright"));
}

#[test]
fn a_command_that_was_reversed_meanwhile_is_a_new_operation() {
    let plane = ControlPlane::lease();
    two_pools(&plane, []);
    let before = plane.undoable_state();
    for line in ["cordon old", "uncordon old", "cordon old"] {
        on(&plane, line).exits(0);
    }
    for cordoned in [0, 2, 0] {
        on(&plane, "undo").exits(0);
        assert_eq!(plane.cordoned().len(), cordoned);
    }
    assert_eq!(plane.undoable_state(), before);
}

#[test]
fn the_priorities_are_restored_though_a_later_run_had_no_need_of_them() {
    let plane = ControlPlane::lease();
    plane.create_all(pool("old", 1));
    on(&plane, "cordon old --prioritize new").exits(0);
    // With no log to say that it has finished, the next run carries it on.
    plane.delete(crate::operation_log::LOG);
    let karpenters = json!({ "metadata": { "labels": { "karpenter.sh/nodepool": "new" } } });
    plane.create_all([node("old-9", "old"), node("new-0", "new").with(karpenters)]);
    on(&plane, "cordon old --prioritize new").exits(0).stdout_has("karpenter-pool");
    on(&plane, "undo").exits(0);
    assert_eq!((plane.cordoned().len(), plane.find(PRIORITIES)), (0, None));
}

#[test]
fn the_undo_command_that_is_printed_works() {
    let plane = ControlPlane::lease();
    let done = on(&plane, "priorities add batch --autoscaler-namespace default").exits(0);
    let (_, command) = done.stdout.split_once("To take this back: poolwright ").unwrap();
    on(&plane, command.trim()).exits(0).stdout_has("deleted");
}

#[test]
fn one_who_cannot_see_every_operation_must_name_the_one_to_undo() {
    let plane = ControlPlane::lease();
    two_pools(&plane, []);
    let done = on(&plane, "cordon old -o json").exits(0).json();
    on(&plane, "priorities add batch").exits(0);
    let (limited, id) =
        (plane.kubeconfig_allowed(&[("get list patch", "nodes")]), done["id"].as_str().unwrap());
    poolwright!("undo").on(&limited).exits(1).stderr_has(&format!("poolwright undo {id}"));
    assert_eq!(plane.cordoned().len(), 2);
    poolwright!("undo").arg(id).on(&limited).exits(0);
    assert_eq!(plane.cordoned().len(), 0);
}

#[test]
fn an_edit_that_comes_between_our_read_and_our_write_is_kept() {
    let plane = ControlPlane::lease();
    two_pools(&plane, [priorities("10:\n- a\n")]);
    let (api, is_first) = ((**plane).clone(), AtomicBool::new(true));
    let proxy = plane.proxy(move |request| {
        if request.is_write() && is_first.swap(false, Ordering::SeqCst) {
            api.patch(PRIORITIES, json!({ "data": { "priorities": "10:\n- a\n- b\n" } }));
        }
        Action::Forward
    });
    poolwright!("cordon old --prioritize new").on(&proxy.kubeconfig).exits(0);
    assert_eq!(plane.priorities(), "10:\n- a\n- b\n100:\n- .*new.*\n");
}

#[test]
fn bad_input_changes_nothing() {
    let plane = ControlPlane::lease();
    two_pools(&plane, [priorities("10:\n- '*spot*'\n")]);
    let before = plane.undoable_state();
    on(&plane, "cordon old --prioritize new").exits(3).stderr_has("invalid-pattern");
    on(&plane, "cordon odl").exits(2).stderr_has("did you mean old?");
    on(&plane, "cordon old --prioritize old").exits(2).stderr_has("same-pool");
    assert_eq!(plane.undoable_state(), before);

    plane.patch(PRIORITIES, json!({ "data": { "priorities": "10:\n- a\n" } }));
    let before = plane.undoable_state();
    let cordon = || poolwright!("cordon old --prioritize new");
    let reader = ("get list", "nodes deployments configmaps");
    cordon()
        .on(plane.kubeconfig_allowed(&[reader, ("patch", "configmaps")]))
        .exits(1)
        .stderr_has("patch nodes");
    cordon()
        .on(plane.kubeconfig_allowed(&[("get list patch", "nodes")]))
        .exits(1)
        .stderr_has("get configmaps");
    let proxy = plane.proxy(|_| Action::Reset);
    cordon().on(&proxy.kubeconfig).exits(1).stderr_has("unreachable");
    let broken = plane.folder().join("broken");
    std::fs::write(&broken, "users: [{token: s3cret").unwrap();
    assert!(
        !cordon().on(broken).exits(2).stderr_has("invalid-kubeconfig").stderr.contains("s3cret")
    );
    assert_eq!(plane.undoable_state(), before);
}

#[test]
fn a_partial_failure_lists_the_nodes_and_the_same_command_finishes() {
    let plane = ControlPlane::lease();
    two_pools(&plane, []);
    let before = plane.undoable_state();
    let proxy = plane.proxy(|request| match request.path.ends_with("/old-1") {
        true => Action::Refuse(422),
        false => Action::Forward,
    });
    poolwright!("cordon old").on(&proxy.kubeconfig).exits(1).stderr_has("1 of 2: Node old-1");
    on(&plane, "cordon old").exits(0);
    on(&plane, "undo").exits(0);
    assert_eq!(plane.undoable_state(), before);
}

#[test]
fn records_of_format_1_still_undo_and_a_later_format_is_refused() {
    let plane = ControlPlane::lease();
    let stored: serde_json::Value = serde_json::from_str(include_str!("records-v1.json")).unwrap();
    plane.try_send("POST", "/api/v1/nodes?fieldManager=poolwright", &stored["items"][0]).unwrap();
    plane.create_all([1, 2].map(|at| stored["items"][at].clone()));
    (0..2).for_each(|_| drop(on(&plane, "undo").exits(0)));
    let state = plane.undoable_state();
    assert_eq!(
        state["nodes"]["old-0"],
        json!([{ "taints": [{ "key": "a", "value": "1", "effect": "NoSchedule" }] }, null])
    );
    assert_eq!(state["priorities"], json!([{ "priorities": "100: # top\n- .*old.*\n" }, null]));
    assert_eq!(state["deployments"]["solo"], json!([1, false]));

    let later = json!({ "format": 2, "command": "teleport", "at": 1, "cordon": "?" }).to_string();
    plane.patch(
        "/api/v1/nodes/old-0",
        json!({ "metadata": { "annotations": { "poolwright/undo.x": later } } }),
    );
    on(&plane, "history").exits(0).stdout_has("teleport");
    on(&plane, "undo").exits(3).stderr_has("newer poolwright");
}

#[test]
fn compat_undoes_its_own_run_exactly_and_the_old_programs_as_far_as_it_can() {
    let plane = ControlPlane::lease();
    two_pools(&plane, [priorities("100:\n- .*old.*\n- .*new.*\n")]);
    cordon_by_hand(&plane, "cordon", "old-1");
    let (before, line) = (
        plane.undoable_state(),
        "compat k8s-nodepool-cordon -v 2 -cordon-np old, -prioritize-np=new,pool.2",
    );
    on(&plane, line).exits(0);
    assert_eq!(plane.priorities(), "100:\n- .*new.*\n- .*pool\\.2.*\n");
    for _ in 0..2 {
        on(&plane, line).arg("-undo").exits(0);
        assert_eq!(plane.undoable_state(), before);
    }

    // That program names itself to the ConfigMap, but to the nodes only through its file's name.
    for binary in ["k8s-nodepool-cordon", "main"] {
        let rules =
            json!({ "data": { "priorities": "10:\n- a\n100:\n- .*new.*\n- .*pool\\.2.*\n" } });
        plane.patch(&format!("{PRIORITIES}?fieldManager=k8s-nodepool-cordon"), rules);
        let cordon = json!({ "spec": { "unschedulable": true } });
        plane.patch(&format!("/api/v1/nodes/old-0?fieldManager={binary}"), cordon);
        on(&plane, line).arg("-undo").exits(0);
        assert_eq!(
            (plane.priorities(), plane.cordoned()),
            ("10:\n- a\n".into(), vec!["old-1".into()])
        );
    }
    on(&plane, "compat k8s-nodepool-cordon").exits(2).stderr_has("no pool is named");
}
