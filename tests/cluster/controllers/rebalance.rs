//! `rebalance`: once, as a controller, and as cost-manager's spot-migrator.

use std::{thread::sleep, time::Duration};

use poolwright_harness::{
    Action, Autoscaler, CRASH_LOOP, ControlPlane, NodeGroup, Program, Running, fixtures::*,
    free_port, poolwright, wait_until,
};
use serde_json::{Value, json};

use super::{eviction_webhook::events_of, get};
use crate::{found, how_many, label_pool, on, path_of};

const REBALANCE: &str = "rebalance --min-node-age 0 --soak 0";
const SPOT_LABEL: &str = "cloud.google.com/gke-spot";
const LEADER: &str = "/apis/coordination.k8s.io/v1/namespaces/default/leases/poolwright";

fn priced(machine_type: &str) -> Value {
    json!({ "metadata": { "labels": { "node.kubernetes.io/instance-type": machine_type, "topology.kubernetes.io/region": "us-central1" } } })
}

fn spot_group() -> NodeGroup {
    NodeGroup::new("spot").template(priced("n2-standard-4")).label(SPOT_LABEL, "true")
}

fn general_group() -> NodeGroup {
    NodeGroup::new("general").template(priced("n2-standard-4"))
}

/// Fills `general-0` and `general-1` with pods that can stand spot, `general-db` with one that
/// cannot, and `spot-0` with its own. The spot pool is the autoscaler's first choice.
pub fn after_a_stock_out(plane: &ControlPlane, spot: Option<NodeGroup>) -> Autoscaler {
    let sized = |name, replicas, cpu| requesting(deployment(name, replicas), cpu, "1Gi");
    let machine = |name, pool| node(name, pool).with(priced("n2-standard-4"));
    let on_spot =
        machine("spot-0", "spot").with(json!({ "metadata": { "labels": { SPOT_LABEL: "true" } } }));
    for objects in [
        vec![machine("general-db", "general"), sized("db", 1, "3500m")],
        vec![on_spot, sized("thumbnails", 4, "900m")],
        vec![
            machine("general-0", "general"),
            machine("general-1", "general"),
            sized("web", 6, "900m"),
            sized("cart", 2, "900m"),
            budget("web", json!({ "maxUnavailable": 1 })),
        ],
    ] {
        plane.create_all(objects);
        plane.settle();
    }
    plane.autoscaler([spot.unwrap_or_else(spot_group), general_group()])
}

fn nodes_of(plane: &ControlPlane, pool: &str) -> Vec<Value> {
    plane.list(&format!("/api/v1/nodes?labelSelector={POOL_LABEL}%3D{pool}"))
}

fn name(object: &Value) -> &str {
    object["metadata"]["name"].as_str().unwrap()
}

fn pods_on(plane: &ControlPlane, node: &str) -> Vec<Value> {
    plane.list(&format!("/api/v1/pods?fieldSelector=spec.nodeName%3D{node}"))
}

/// Removes the empty nodes that are not paused, as the autoscaler does while no pod is Pending.
fn scale_down(plane: &ControlPlane) {
    for node in plane.list("/api/v1/nodes") {
        let is_paused =
            node["metadata"]["annotations"].to_string().contains("scale-down-disabled\":\"true");
        if !is_paused && pods_on(plane, "").is_empty() && pods_on(plane, name(&node)).is_empty() {
            let options = json!({ "preconditions": { "resourceVersion": node["metadata"]["resourceVersion"] } });
            let _ = plane.try_send("DELETE", &format!("/api/v1/nodes/{}", name(&node)), &options);
        }
    }
}

fn bill(plane: &ControlPlane) -> f64 {
    on(plane, "cost -o json").exits(0).json()["total_hourly"].as_f64().unwrap() * 730.0
}

fn controller(plane: &ControlPlane, settings: Value) -> (Running, u16) {
    let (program, port) = configured(plane, settings);
    (program.start(), port)
}

fn configured(plane: &ControlPlane, settings: Value) -> (Program, u16) {
    let quick =
        json!({ "schedule": "@every 500ms", "cool_down": "0", "min_node_age": "0", "soak": "0" });
    let port = free_port();
    let config = json!({
        "listen": format!("127.0.0.1:{port}"),
        "leader_election": { "lease_duration": "4s", "renew_deadline": "3s", "retry_period": "250ms" },
        "rebalance": quick.with(settings),
    });
    (on(plane, "run --config -").stdin(config.to_string()), port)
}

/// The value of a metric, or zero.
fn metric(port: u16, name: &str) -> f64 {
    let text = get(port, "/metrics");
    text.lines().find_map(|line| line.strip_prefix(name)?.trim().parse().ok()).unwrap_or_default()
}

fn wait_for_passes(running: &mut Running, port: u16, outcome: &str) {
    let passes =
        || metric(port, &format!("poolwright_rebalance_passes_total{{outcome=\"{outcome}\"}}"));
    let enough = passes() + 3.0;
    running.runs_until(&format!("more passes are {outcome}"), || passes() >= enough);
}

#[test]
fn a_stock_out_evicts_nothing_and_afterwards_the_bill_falls_as_planned() {
    let plane = ControlPlane::lease();
    let autoscaler = after_a_stock_out(&plane, Some(spot_group().stocked_out()));
    let (before, meter, proxy) =
        (plane.undoable_state(), plane.meter(), plane.proxy(|_| Action::Forward));
    on(&plane, REBALANCE).exits(2).stderr_has("needs-confirmation");
    poolwright!(REBALANCE)
        .line("--yes --capacity-timeout 2s")
        .on(&proxy.kubeconfig)
        .exits(1)
        .stderr_has("no-capacity");
    assert!(proxy.writes().iter().all(|write| write.evicts().is_none()));
    assert_eq!((plane.undoable_state(), plane.placeholders()), (before.clone(), vec![]));

    autoscaler.set_stock_out("spot", false);
    let plan = plane.folder().join("rebalance.json");
    on(&plane, REBALANCE).line("--max-nodes 1 --save-plan").arg(&plan).exits(0);
    let first = on(&plane, "apply -o json").arg(&plan).exits(0).json();
    assert_eq!(found(&first, "needs-on-demand"), ["Node general-db"]);
    assert_eq!(plane.cordoned().len(), 1);
    let second = on(&plane, REBALANCE).line("--yes -o json").exits(0).json();
    assert_eq!(
        (plane.apps_on("general"), plane.cordoned()),
        (vec!["db".to_owned()], vec!["general-0".to_owned(), "general-1".into()])
    );
    assert_eq!(plane.undoable_state()["nodes"]["general-db"], before["nodes"]["general-db"]);
    let harm = meter.read();
    assert!(
        harm.down().is_empty() && harm.workloads["default/web"].fewest_available >= 5,
        "{harm}"
    );
    on(&plane, REBALANCE).exits(0).stdout_has("No on-demand node will be emptied");

    on(&plane, "undo").arg(second["id"].as_str().unwrap()).exits(0);
    assert_eq!(plane.cordoned().len(), 1);
    on(&plane, REBALANCE).line("--yes --uncordon-after 0").exits(0);
    assert_eq!(plane.cordoned(), [""; 0]);
    scale_down(&plane);
    let saving = |done: &Value| {
        done["cost"]["monthly_before"].as_f64().unwrap()
            - done["cost"]["monthly_after"].as_f64().unwrap()
    };
    let promised =
        first["cost"]["monthly_before"].as_f64().unwrap() - saving(&first) - saving(&second);
    assert!(bill(&plane) < promised + 0.01 && saving(&first) > 10.0, "{} {promised}", bill(&plane));
}

#[test]
fn no_pod_moves_unless_room_is_reserved_on_spot_nodes_that_lower_the_bill() {
    let plane = ControlPlane::lease();
    let is_untouched = |meter: &poolwright_harness::Meter| {
        let harm = meter.read();
        plane.cordoned().is_empty()
            && plane.paused().is_empty()
            && plane.placeholders().is_empty()
            && harm.workloads.values().all(|it| it.fewest_available == it.available_at_start)
    };
    drop(after_a_stock_out(&plane, None));
    let meter = plane.meter();
    let evictor = plane.kubeconfig_allowed(&[
        ("get list watch", "*"),
        ("patch", "nodes"),
        ("create", "pods/eviction"),
    ]);
    poolwright!(REBALANCE).line("--yes").on(evictor).exits(1).stderr_has("[not-reserved]");
    assert!(is_untouched(&meter));

    let dear = NodeGroup::new("dear").template(priced("n2-standard-64")).label(SPOT_LABEL, "true");
    let _autoscaler = plane.autoscaler([
        dear,
        NodeGroup::new("plain").template(priced("n2-standard-4")),
        general_group(),
    ]);
    for (pool, cause) in [("dear", "the bill would go from"), ("plain", "is not spot")] {
        on(&plane, REBALANCE).line("--yes --to").arg(pool).exits(1).stderr_has(cause);
        assert!(is_untouched(&meter), "{pool}");
    }
}

#[test]
fn after_a_brake_it_stays_stopped_through_a_restart_until_the_pass_is_undone() {
    let plane = ControlPlane::lease();
    let autoscaler = after_a_stock_out(&plane, Some(spot_group().label(CRASH_LOOP, "")));
    let (mut running, _) = controller(&plane, json!({}));
    running.says("replacement-unhealthy");
    plane.kill(running);
    drop(autoscaler);
    label_pool(&plane, "spot", CRASH_LOOP, Value::Null);
    for pod in
        plane.list("/api/v1/pods").iter().filter(|pod| pod.to_string().contains("CrashLoopBackOff"))
    {
        plane.delete(&path_of(pod));
    }
    plane.settle();
    let _autoscaler = plane.autoscaler([spot_group().label("generation", "2"), general_group()]);

    let on_demand = plane.apps_on("general");
    let (mut running, port) =
        controller(&plane, json!({ "capacity_timeout": "10s", "uncordon_after": "2s" }));
    wait_for_passes(&mut running, port, "stopped");
    assert!(running.stderr().contains("rebalance-stopped"));
    assert_eq!(
        (plane.apps_on("general"), metric(port, "poolwright_rebalance_stopped")),
        (on_demand, 1.0)
    );

    plane.delete("/api/v1/namespaces/kube-system/configmaps?fieldSelector=metadata.name%3Dpoolwright-rebalance");
    on(&plane, "undo rebalance").exits(0);
    running.runs_until("both nodes are emptied", || {
        metric(port, "poolwright_rebalance_emptied_nodes_total") >= 2.0
    });
    // Nothing removes them here.
    running.runs_until("they are uncordoned", || {
        metric(port, "poolwright_rebalance_uncordoned_nodes_total") >= 2.0
    });
    assert_eq!((plane.cordoned(), plane.apps_on("general")), (vec![], vec!["db".to_owned()]));
    let events = events_of(&plane, &plane.get("/api/v1/nodes/general-0"));
    assert!(
        ["Rebalanced", "RebalanceUndone"].iter().all(|it| events.contains(&(*it).into())),
        "{events:?}"
    );
}

#[test]
fn a_report_writes_nothing_and_spot_migrator_keeps_its_counters() {
    let plane = ControlPlane::lease();
    let _autoscaler = after_a_stock_out(&plane, None);
    let (port, proxy) = (free_port(), plane.proxy(|_| Action::Forward));
    let watch = poolwright!(REBALANCE)
        .line(&format!("--watch --dry-run --listen 127.0.0.1:{port} --schedule"));
    let mut reporting = watch.arg("@every 200ms").on(&proxy.kubeconfig).start();
    wait_for_passes(&mut reporting, port, "dry_run");
    assert!(metric(port, "poolwright_rebalance_planned_monthly_saving_dollars") > 20.0);
    assert_eq!(metric(port, "poolwright_rebalance_skipped_nodes{code=\"needs-on-demand\"}"), 1.0);
    assert!(metric(port, "cost_manager_spot_migrator_operation_success_total") >= 3.0);
    assert!(
        get(port, "/metrics").contains("\ncost_manager_spot_migrator_operation_failure_total 0\n")
    );
    reporting.signal("TERM");
    reporting.wait().exits(0).stderr_has("would be emptied");
    assert!(proxy.writes().is_empty());

    let config = "{apiVersion: cost-manager.io/v1alpha1, kind: CostManagerConfiguration, controllers: [spot-migrator],
        cloudProvider: {name: gcp}, spotMigrator: {migrationSchedule: '@every 1s'}}";
    let mut migrator = on(&plane, "compat cost-manager --config -").stdin(config).start();
    migrator.says("watching the canary");
    migrator.signal("TERM");
    migrator.wait().exits(0);
    assert_eq!((plane.placeholders(), plane.cordoned().len()), (vec![], 2));
    // Another process carries that pass on at once, though its own time has not come.
    let (mut running, _) = controller(&plane, json!({ "schedule": "@yearly" }));
    running.says("Rebalanced");
    assert_eq!(
        (plane.apps_on("general"), nodes_of(&plane, "general").len()),
        (vec!["db".to_owned()], 3)
    );
}

#[test]
fn a_pod_that_comes_during_the_reservation_and_cannot_stand_spot_stays() {
    let plane = ControlPlane::lease();
    let autoscaler = after_a_stock_out(&plane, Some(spot_group().stocked_out()));
    let mut running = on(&plane, REBALANCE).line("--yes").start();
    running.says("reserving room");
    plane.create(
        deployment("late", 1).with_template(json!({ "spec": { "nodeName": "general-0" } })),
    );
    plane.settle();
    let late = plane.pods_of("late");
    autoscaler.set_stock_out("spot", false);
    running.wait().exits(1).stderr_has("needs-on-demand");
    assert_eq!(
        (plane.pods_of("late"), plane.apps_on("general")),
        (late, vec!["db".into(), "late".into()])
    );
}

#[test]
fn the_controller_waits_for_a_persons_run_and_leaves_its_own_node_last() {
    let plane = ControlPlane::lease();
    let _autoscaler = after_a_stock_out(&plane, None);
    plane.create(
        deployment("own", 1)
            .with_template(json!({ "spec": { "nodeSelector": { "own": "true" } } })),
    );
    plane.kubectl("label node general-0 own=true").exits(0);
    plane.settle();
    plane.kubectl("label node spot-0 own=true").exits(0);
    let own = plane.pods_of("own").remove(0);
    let mut person = on(&plane, "migrate spot --to nowhere --yes --force").start();
    person.says("reserving room");

    let (program, _) = configured(&plane, json!({}));
    let mut running = program.env("POD_NAMESPACE", "default").env("POD_NAME", name(&own)).start();
    running.says("who is running `migrate spot");
    person.signal("TERM");
    person.wait().exits(1);
    running.runs_until("it has left its node", || plane.apps_on("general") == ["db"]);
    let log = running.stderr();
    let order = ["drained Node general-1", "drained Node general-0", "its own pod"]
        .map(|it| log.rfind(it).unwrap());
    assert!(order.is_sorted(), "{log}");
    assert_eq!(events_of(&plane, &plane.get("/api/v1/nodes/general-db")), ["RebalanceSkipped"]);
}

/// Takes away some of the spot nodes, or all, while there are no others to be had.
fn reclaim(plane: &ControlPlane, autoscaler: &Autoscaler, random: &mut fastrand::Rng) {
    autoscaler.set_stock_out("spot", true);
    let mut nodes = nodes_of(plane, "spot");
    random.shuffle(&mut nodes);
    nodes.truncate(random.usize(1..=nodes.len()));
    nodes.iter().for_each(|node| plane.delete(&format!("/api/v1/nodes/{}", name(node))));
    for pod in nodes.iter().flat_map(|node| pods_on(plane, name(node))) {
        plane.delete(&path_of(&pod));
    }
    wait_until("the pods run on demand", || plane.ready_apps_on("").len() == 13);
    plane.settle();
}

#[test]
fn the_bill_returns_to_its_spot_level_after_each_reclaim_though_the_leader_is_killed() {
    let plane = ControlPlane::lease();
    let autoscaler = after_a_stock_out(&plane, None);
    let start = || controller(&plane, json!({ "capacity_timeout": "10s", "max_nodes": 2 }));
    let mut replicas = vec![start(), start()];
    let leader = |replicas: &[(Running, u16)]| {
        let mut place = None;
        wait_until("one leads", || {
            let holder =
                plane.find(LEADER).unwrap_or_default()["spec"]["holderIdentity"].to_string();
            place = replicas.iter().position(|(it, _)| holder.contains(&format!("_{}_", it.id())));
            place.is_some()
        });
        place.unwrap()
    };
    let come_to_rest = |replicas: &mut [(Running, u16)]| {
        let (running, port) = &mut replicas[leader(replicas)];
        running.runs_until("only one node is on demand", || {
            scale_down(&plane);
            nodes_of(&plane, "general").len() == 1
        });
        wait_for_passes(running, *port, "idle");
        scale_down(&plane);
    };
    come_to_rest(&mut replicas);
    let spot_level = bill(&plane);

    for seed in 0..how_many("ROUNDS", 2) {
        let mut random = fastrand::Rng::with_seed(seed);
        reclaim(&plane, &autoscaler, &mut random);
        let (meter, peak) = (plane.meter(), bill(&plane));
        autoscaler.set_stock_out("spot", false);
        sleep(Duration::from_millis(random.u64(0..4000)));
        let (killed, _) = replicas.remove(leader(&replicas));
        let last_words = killed.stderr().lines().last().unwrap_or_default().to_owned();
        plane.kill(killed);
        replicas.push(start());
        come_to_rest(&mut replicas);

        let harm = meter.read();
        eprintln!("seed {seed}: ${peak:.0} to ${:.0}; killed after {last_words}", bill(&plane));
        assert!(
            peak > spot_level && bill(&plane) < spot_level + 0.01,
            "seed {seed}: {} over {spot_level}",
            bill(&plane)
        );
        assert!(
            harm.down().is_empty() && harm.workloads["default/web"].fewest_available >= 5,
            "seed {seed}: {harm}"
        );
        assert_eq!(
            (plane.placeholders(), plane.released(), plane.paused()),
            (vec![], vec![], vec![]),
            "seed {seed}"
        );
    }

    let (pods, place) = (plane.record("/api/v1/pods"), leader(&replicas));
    let (running, port) = &mut replicas[place];
    wait_for_passes(running, *port, "idle");
    assert_eq!(pods.events(), [] as [Value; 0]);
}
