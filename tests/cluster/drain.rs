//! Draining chosen nodes, at once or in batches.

use std::fs;

use poolwright_harness::{Action, ControlPlane, fixtures::*, poolwright};
use serde_json::json;

use crate::{on, two_pools};

const AWAITING: &str = "poolwright/awaiting-drain";

fn awaiting(plane: &ControlPlane) -> Vec<String> {
    let nodes = plane.list("/api/v1/nodes");
    let tainted = nodes.iter().filter(|node| node["spec"].to_string().contains(AWAITING));
    tainted.map(|node| node["metadata"]["name"].as_str().unwrap().into()).collect()
}

#[test]
fn a_kubectl_command_line_drains_within_budgets_and_is_undone() {
    let plane = ControlPlane::lease();
    let apps =
        [deployment("web", 4), budget("web", json!({ "maxUnavailable": 1 })), daemon_set("agent")];
    two_pools(&plane, apps);
    let before = plane.undoable_state();
    let pods = plane.record("/api/v1/pods");
    let proxy = plane.proxy(|_| Action::Forward);
    let drain =
        |flags: &str| poolwright!("drain node/old-0 old-1").line(flags).on(&proxy.kubeconfig);

    drain("--force").exits(2).stderr_has("needs-confirmation");
    drain("--ignore-daemonsets --dry-run=client").exits(0).stdout_has("Move 4 pods");
    drain("--ignore-daemonsets --disable-eviction").exits(2).stderr_has("disruption budgets");
    assert_eq!(proxy.writes().len(), 0);

    drain(
        "--ignore-daemonsets=true --delete-local-data --force=false --grace-period=7 --timeout=10s",
    )
    .exits(0)
    .stdout_has("Moved 4 pods off 2 nodes");
    assert_eq!((plane.apps_on("old"), pods.fewest_ready()["web"]), (vec!["agent".into(); 2], 3));
    let writes = proxy.writes();
    let eviction = writes.iter().find(|write| write.path.ends_with("/eviction")).unwrap();
    assert_eq!(eviction.body["deleteOptions"]["gracePeriodSeconds"], 7);
    assert_eq!(plane.find(PRIORITIES), None);
    on(&plane, "undo").exits(0);
    assert_eq!(plane.undoable_state(), before);
}

#[test]
fn nodes_are_chosen_by_zone_and_pods_by_label() {
    let plane = ControlPlane::lease();
    let in_zone = |name, zone| {
        node(name, "old")
            .with(json!({ "metadata": { "labels": { "topology.kubernetes.io/zone": zone } } }))
    };
    plane.create_all([in_zone("old-0", "a"), deployment("web", 2), deployment("db", 2)]);
    plane.settle();
    plane.create(in_zone("old-1", "b"));
    on(&plane, "drain --zone a),x --yes").exits(2).stderr_has("invalid-name");
    on(&plane, "drain --zone c --yes").exits(2).stderr_has("unknown-node");
    on(&plane, "drain --zone a --pod-selector app=web --yes --soak 0").exits(0);
    assert_eq!(
        (plane.cordoned(), plane.apps_on("old-0")),
        (vec!["old-0".into()], vec!["db".into(); 2])
    );
}

#[test]
fn a_drain_whose_new_nodes_do_not_come_evicts_nothing() {
    let plane = ControlPlane::lease();
    plane.create_all([node("old-0", "old"), deployment("web", 2)]);
    plane.settle();
    let before = plane.undoable_state();
    on(&plane, "drain old-0 --yes --capacity-timeout 1s")
        .exits(1)
        .stderr_has("error[no-capacity]: the cluster did not get")
        .stderr_has("0 pods evicted");
    assert_eq!((plane.undoable_state(), plane.apps_on("old").len()), (before, 2));
}

#[test]
fn a_roll_does_not_list_every_pod_for_each_node() {
    let plane = ControlPlane::lease();
    plane.create_all(pool("old", 8).chain([deployment("web", 8), daemon_set("agent")]));
    plane.settle();
    plane.create(node("new-0", "new"));
    let proxy = plane.proxy(|_| Action::Forward);
    poolwright!("drain --pool old --batch 1 --yes --soak 0").on(&proxy.kubeconfig).exits(0);
    let mut lists = proxy.requests();
    lists.retain(|it| it.is_list() && it.path == "/api/v1/pods" && !it.query.contains("Selector"));
    // For the plan, and as the run begins and ends. A watch that is caught lagging adds one.
    assert!((3..6).contains(&lists.len()), "{} lists", lists.len());
}

#[test]
fn a_roll_moves_each_pod_once_stops_at_a_failed_command_and_carries_on_from_there() {
    let plane = ControlPlane::lease();
    plane.create_all(pool("old", 3).chain([deployment("web", 6)]));
    plane.settle();
    plane.create(node("new-0", "new"));
    let before = plane.undoable_state();
    let folder = tempfile::tempdir().unwrap();
    let log = folder.path().join("log");
    let roll = |condition: &str| {
        let command = format!("echo $POOLWRIGHT_NODE | tee -a {}; {condition}", log.display());
        on(&plane, "drain --pool old --batch 1 --yes --soak 0 -o json --after-node").arg(command)
    };

    let failed =
        roll("test $POOLWRIGHT_NODE != old-1").exits(1).stderr_has("after-node-failed").json();
    assert_eq!(plane.cordoned(), ["old-0", "old-1"]);
    assert_eq!(awaiting(&plane), ["old-1", "old-2"]);
    assert_eq!(plane.apps_on("new").len(), 4);

    // A node that has come to replace a drained one is not drained in its turn.
    plane.create(node("old-9", "old"));
    let done = roll("true").exits(0).json();
    assert_eq!(done["id"], failed["error"]["operation"]["id"]);
    assert_eq!(fs::read_to_string(&log).unwrap(), "old-0\nold-1\nold-1\nold-2\n");
    assert_eq!((plane.cordoned().len(), awaiting(&plane).len()), (3, 0));
    assert_eq!(done["evicted"].as_array().unwrap().len(), 2);
    plane.delete("/api/v1/nodes/old-9");
    on(&plane, "undo").exits(0);
    assert_eq!(plane.undoable_state()["nodes"], before["nodes"]);
}

#[test]
fn undoing_an_unfinished_roll_removes_its_taints_too() {
    let plane = ControlPlane::lease();
    two_pools(&plane, []);
    let before = plane.undoable_state();
    on(&plane, "drain --pool old --batch 1 --yes --after-node false")
        .exits(1)
        .stderr_has("poolwright undo");
    assert_eq!((plane.cordoned().len(), awaiting(&plane).len()), (1, 2));
    on(&plane, "undo").exits(0);
    assert_eq!(plane.undoable_state(), before);
}

#[test]
fn a_roll_whose_drained_nodes_were_replaced_leaves_the_new_ones_alone() {
    let plane = ControlPlane::lease();
    two_pools(&plane, []);
    on(&plane, "drain --pool old --batch 1 --yes --after-node false").exits(1);
    plane.delete("/api/v1/nodes/old-0");
    plane.create(node("old-9", "old"));
    on(&plane, "drain --pool old --batch 1 --yes --after-node true").exits(0);
    assert_eq!(plane.cordoned(), ["old-1"]);
}

#[test]
fn the_command_runs_only_for_a_node_that_is_empty_and_cordoned() {
    let plane = ControlPlane::lease();
    two_pools(&plane, []);
    for flags in
        ["--pod-selector a=b", "--exclude-namespace db", "--no-wait", "--on-failure rollback"]
    {
        on(&plane, "drain old-0 --yes --after-node true")
            .line(flags)
            .exits(2)
            .stderr_has("cannot run");
    }
    let folder = tempfile::tempdir().unwrap();
    let signal = folder.path().join("signal");
    let wait = format!("until test -e {}; do sleep 0.05; done", signal.display());
    let running = on(&plane, "drain --pool old --yes --after-node").arg(wait).start();
    poolwright_harness::wait_until("it runs", || {
        running.stderr().contains("command for Node old-0")
    });
    plane.kubectl("uncordon old-1").exits(0);
    fs::write(signal, "").unwrap();
    let finished = running.wait();
    assert!(finished.stderr.contains("old-1 is not empty and cordoned"), "{finished}");
}

#[test]
fn a_signal_reaches_the_command_for_a_node_which_is_waited_for() {
    let plane = ControlPlane::lease();
    two_pools(&plane, []);
    let folder = tempfile::tempdir().unwrap();
    let log = folder.path().join("log");
    // The shell that runs the command is not the script, which is its child.
    let script = folder.path().join("upgrade.sh");
    let text = "trap 'sleep 0.5; echo stopped >> $LOG; exit 1' TERM INT
        echo $POOLWRIGHT_NODE >> $LOG
        for _ in $(seq 200); do sleep 0.1; done
        echo ran on >> $LOG";
    fs::write(&script, text).unwrap();
    for command in ["sh $SCRIPT", "sh $SCRIPT && echo uncordon >> $LOG"] {
        fs::write(&log, "").unwrap();
        let roll = on(&plane, "drain --pool old --batch 1 --yes --after-node").arg(command);
        let mut running = roll.env("LOG", &log).env("SCRIPT", &script).start();
        running.runs_until("the script runs", || fs::read(&log).unwrap() == b"old-0\n");
        running.signal("TERM");
        running.wait().exits(1).stderr_has("cancelled");
        assert_eq!(fs::read_to_string(&log).unwrap(), "old-0\nstopped\n", "{command}");
        assert_eq!(awaiting(&plane), ["old-0", "old-1"]);
    }
}

#[test]
fn after_the_deadline_the_batch_is_finished_and_no_other_begins() {
    let plane = ControlPlane::lease();
    two_pools(&plane, [deployment("web", 4)]);
    let folder = tempfile::tempdir().unwrap();
    let log = folder.path().join("log");
    let roll = |seconds: u32| {
        let command = format!("sleep {seconds}; echo $POOLWRIGHT_NODE >> {}", log.display());
        on(&plane, "drain --pool old --batch 1 --yes --soak 0 --after-node").arg(command)
    };
    roll(4).line("--deadline 4s").exits(1).stderr_has("error[deadline]");
    assert_eq!(fs::read_to_string(&log).unwrap(), "old-0\n");
    assert_eq!((plane.cordoned(), awaiting(&plane)), (vec!["old-0".into()], vec!["old-1".into()]));
    assert_eq!(plane.ready_apps_on("").len(), 4);

    roll(0).line("--deadline 1h").exits(0);
    assert_eq!(fs::read_to_string(&log).unwrap(), "old-0\nold-1\n");
}
