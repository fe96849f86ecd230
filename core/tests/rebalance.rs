//! Which nodes a pass of `rebalance` takes, and when its controller makes one.
#![allow(clippy::unwrap_used, clippy::panic)]

mod objects;

use std::time::{Duration, SystemTime};

use objects::*;
use poolwright_core::{
    Error, ErrorKind, Finding, Snapshot, Timestamp,
    controllers::{
        ParseConfigRequest, RebalanceConfig, parse_controllers_config, parse_cost_manager_config,
    },
    migration::{Migration, plan_rebalance},
    snapshot::{SnapshotBuilder, SnapshotOptions},
    steps::{LiveFacts, OwnPod, RebalanceMemory, RebalanceStep, Rebalancer},
};

/// Midnight, UTC.
const START: u64 = 1_799_971_200;
const PRICES: &str = "item,hourly,spot_hourly\npool/general,0.2,\npool/spot,,0.05\n";

fn at(seconds: u64) -> SystemTime {
    SystemTime::UNIX_EPOCH + Duration::from_secs(START + seconds)
}

fn machine(name: &str) -> Value {
    let pool = name.split('-').next().unwrap();
    node(name, pool).with(json!({ "metadata": { "labels": {
        "node.kubernetes.io/instance-type": "n2-standard-4",
        "topology.kubernetes.io/region": "us-central1",
        "cloud.google.com/gke-spot": (pool == "spot").then_some("true"),
    }}}))
}

/// A node with a Deployment of two pods that fill most of it.
fn busy(name: &str) -> Vec<Value> {
    let app = format!("on-{name}");
    [vec![machine(name)], running(&app, 2, name, &asking(json!({ "cpu": "1500m" })))].concat()
}

fn cluster(on_demand: usize) -> Vec<Value> {
    (0..on_demand)
        .flat_map(|index| busy(&format!("general-{index}")))
        .chain(busy("spot-0"))
        .collect()
}

fn groups(sizes: &[(&str, u32, u32)]) -> Value {
    let group = |(pool, min, max): &(_, u32, u32)| json!({ "name": format!("gke-c-{pool}-0a1b2c3d-grp"), "health": { "minSize": min, "maxSize": max } });
    let status = json!({ "autoscalerStatus": "Running", "nodeGroups": Value::from_iter(sizes.iter().map(group)) });
    config_map("cluster-autoscaler-status", json!({ "status": status.to_string() }))
}

fn plan(objects: Vec<Value>, fields: Value) -> Migration {
    let fields = json!({ "pricing": { "prices": [PRICES] } }).with(fields);
    plan_rebalance(&snapshot(objects), &request(fields)).unwrap()
}

fn taken(plan: &Migration) -> Vec<&str> {
    plan.nodes.iter().map(|node| node.name.as_str()).collect()
}

fn skipped<'a>(plan: &'a Migration, node: &str) -> Option<&'a Finding> {
    plan.findings.iter().find(|it| it.object == Some(format!("Node {node}")))
}

#[test]
fn it_takes_nodes_up_to_its_cap_and_the_bill_is_what_they_save() {
    let plan = plan(cluster(3), json!({ "max_nodes": 2 }));
    assert_eq!(taken(&plan), ["general-0", "general-1"]);
    assert_eq!(skipped(&plan, "general-2").unwrap().code, "left-for-later");
    assert!(plan.moves.iter().all(|step| step.pool.as_deref() == Some("spot")));
    assert_eq!((plan.placeholders, plan.kept_out.len(), &plan.priorities), (4, 0, &None));
    let saving = plan.cost.monthly_before.unwrap() - plan.cost.monthly_after.unwrap();
    assert!((saving - 2.0 * 0.15 * 730.0).abs() < 0.01, "{saving}");
    assert_eq!((&*plan.id, &*plan.command), ("rebalance", "rebalance"));
}

#[test]
fn each_reason_to_leave_a_node_is_named() {
    let hashed = || json!({ "metadata": { "labels": { "pod-template-hash": "1" } } });
    let on_it =
        |name, replicas, template| running(name, replicas, "general-0", &hashed().with(template));
    let changed = |patch| vec![machine("general-0").with(patch)];
    let pinned = json!({ "spec": { "nodeSelector": { POOL_LABEL: "general" } } });
    let annotated = json!({ "metadata": { "annotations": { "cluster-autoscaler.kubernetes.io/scale-down-disabled": "true" } } });
    let new = json!({ "metadata": { "creationTimestamp": "2027-01-01T00:00:00Z" } });
    let used_up = budget("on-general-0", json!({ "minAvailable": 1 })).with(json!({
        "status": { "observedGeneration": 1, "disruptionsAllowed": 0, "currentHealthy": 1, "desiredHealthy": 1, "expectedPods": 2 },
    }));
    for (more, fields, code, words) in [
        (on_it("solo", 1, json!({})), json!({}), "needs-on-demand", "only one replica"),
        (on_it("pinned", 2, pinned), json!({}), "cannot-empty", "default/pinned"),
        (vec![used_up], json!({}), "cannot-empty", "used up"),
        (vec![], json!({ "exclude_namespaces": ["default"] }), "cannot-empty", "excluded"),
        (vec![groups(&[("general", 0, 9), ("spot", 0, 1)])], json!({}), "cannot-empty", "no place"),
        (vec![groups(&[("general", 1, 9), ("spot", 0, 9)])], json!({}), "node-kept", "minimum"),
        (vec![groups(&[("spot", 0, 9)])], json!({}), "node-kept", "groups"),
        (changed(annotated), json!({}), "node-kept", "scale-down-disabled"),
        (changed(json!({ "spec": { "unschedulable": true } })), json!({}), "node-kept", "cordoned"),
        (changed(new), json!({}), "left-for-later", "10m old"),
        (vec![], json!({ "min_saving": 110 }), "saves-too-little", "$110"),
    ] {
        let plan = plan([cluster(1), more].concat(), fields);
        let finding = skipped(&plan, "general-0").unwrap_or_else(|| panic!("{words}: {plan:?}"));
        assert!(finding.code == code && finding.message.contains(words), "{words}: {finding:?}");
        assert!(plan.is_idle() && plan.require_clear().is_ok(), "{words}");
    }
    let waived = plan(
        [cluster(1), on_it("solo", 1, json!({}))].concat(),
        json!({ "allow": ["lands-on-spot=default/solo"] }),
    );
    assert_eq!(
        (taken(&waived), &waived.surges[..]),
        (vec!["general-0"], &["default/solo".to_owned()][..])
    );
}

#[test]
fn nodes_that_pay_only_together_are_taken_together_and_an_empty_one_pays_for_nobody() {
    let small = |name: &str| {
        [vec![machine(name)], running(name, 2, name, &asking(json!({ "cpu": "900m" })))].concat()
    };
    let dear = json!({ "pricing": { "prices": ["item,hourly,spot_hourly\npool/general,0.2,\npool/spot,,0.3\n"] } });
    let one = [busy("spot-0"), small("general-0"), vec![machine("general-9")]].concat();
    assert_eq!(taken(&plan(one.clone(), dear.clone())), [""; 0]);
    assert_eq!(
        taken(&plan([one, small("general-1")].concat(), dear)),
        ["general-0", "general-1", "general-9"]
    );
}

#[test]
fn no_commitment_is_left_idle_even_by_nodes_that_an_earlier_pass_has_emptied() {
    // It covers one and a half nodes.
    let committed = "item,region,hourly,spot_hourly,count,discount,expires\ncommitted-use/n2/vcpu,us-central1,,,6,37,2099-01-01\n";
    let fields = json!({ "pricing": { "prices": [committed] } });
    let first = plan(cluster(4), fields.clone());
    assert_eq!(taken(&first), ["general-0", "general-1"]);
    assert!(skipped(&first, "general-2").unwrap().message.contains("commitment"));

    let emptied = machine("general-9").with(json!({ "spec": { "unschedulable": true } }));
    assert_eq!(taken(&plan([cluster(2), vec![emptied]].concat(), fields)), [""; 0]);
}

#[test]
fn a_target_must_be_spot_and_one_with_no_nodes_is_estimated() {
    let refusal =
        |objects, fields| plan_rebalance(&snapshot(objects), &request(fields)).unwrap_err().code();
    assert_eq!(refusal(cluster(1), json!({ "to": ["general"] })), "invalid-argument");
    assert_eq!(refusal(cluster(1), json!({ "to": ["sopt"] })), "unknown-pool");
    assert_eq!(refusal(cluster(1), json!({ "min_saving": -1 })), "invalid-argument");

    let empty = || [busy("general-0"), vec![groups(&[("general", 0, 9), ("spot", 0, 9)])]].concat();
    assert_eq!(codes(&plan(empty(), json!({})).findings), ["warning no-spot-pool"]);
    for fields in [json!({ "to": ["spot"] }), json!({ "pool_shapes": ["spot=n2-standard-8,spot"] })]
    {
        let plan = plan(empty(), fields);
        assert!(taken(&plan) == ["general-0"] && plan.cost.estimated, "{plan:?}");
    }
    assert_eq!(refusal(empty(), json!({ "to": ["spot"], "no_reserve": true })), "unknown-pool");
}

/// The cluster at that second, after a pass that ended so at second 0.
fn after(objects: Vec<Value>, pass: Option<Value>, second: u64) -> Snapshot {
    let mut builder = SnapshotBuilder::default();
    builder.read(json!(objects).to_string().as_bytes()).unwrap();
    builder.set_time(at(second).into());
    let mut snapshot = builder.finish(&SnapshotOptions::default()).unwrap();
    let time = Timestamp::from(at(0));
    let entry = json!({
        "format": 1, "at": START * 1000, "kind": "drain", "id": "rebalance", "command": "rebalance",
        "started": time, "updated": time, "moved": 2, "remaining": 0, "pools": [], "targets": [],
    });
    let log = pass.map(|pass| ("0".into(), entry.with(pass).to_string()));
    LiveFacts { operation_log: Some(log.into_iter().collect()), ..LiveFacts::default() }
        .attach(&mut snapshot);
    snapshot
}

fn cordoned_by_a_pass(name: &str) -> Value {
    let record = json!({ "format": 1, "kind": "drain", "command": "rebalance", "at": START * 1000, "cordon": { "was": false, "set": true } });
    machine(name).with(json!({
        "metadata": { "annotations": { "poolwright/undo.rebalance": record.to_string() } },
        "spec": { "unschedulable": true },
    }))
}

fn controller(fields: Value) -> Rebalancer {
    let config: RebalanceConfig =
        request(json!({ "pricing": { "prices": [PRICES] } }).with(fields));
    Rebalancer::new(&config, RebalanceMemory::read(""), at(0)).unwrap()
}

/// The next step in a few words.
fn next(controller: &mut Rebalancer, snapshot: &Snapshot, second: u64) -> String {
    let own_pod = OwnPod { namespace: Some("default".into()), name: "own-0".into() };
    match controller.step(snapshot, Some(&own_pod), at(second)) {
        RebalanceStep::Run(mut spec) => {
            spec.caller.own_pod = Some(own_pod);
            format!("run {}", taken(&spec.plan(snapshot).unwrap()).join(" "))
        }
        RebalanceStep::Undo { id, .. } => format!("undo {id}"),
        RebalanceStep::Leave(pod) => format!("evict {}", pod.name()),
        RebalanceStep::Stopped(error) => error.code().into(),
        RebalanceStep::Wait(until) => {
            format!("wait {}", until.duration_since(at(0)).unwrap().as_secs())
        }
    }
}

#[test]
fn the_controller_goes_on_from_however_the_last_pass_has_ended() {
    let unfinished = || [cluster(2), vec![cordoned_by_a_pass("general-1")]].concat();
    let failed =
        |error: &str, phase: &str| json!({ "outcome": "failed", "error": error, "phase": phase });
    for (pass, step) in [
        (Some(json!({ "outcome": "running" })), "run general-1"),
        (Some(json!({ "outcome": "cancelled" })), "run general-1"),
        (Some(failed("turn-lost: …", "move")), "run general-1"),
        (Some(failed("timeout: …", "move")), "undo rebalance"),
        (Some(failed("no-capacity: …", "reserve")), "undo rebalance"),
        (Some(failed("no-capacity: …", "move")), "rebalance-stopped"),
        (Some(failed("replacement-unhealthy: …", "canary")), "rebalance-stopped"),
        (None, "rebalance-stopped"),
    ] {
        let snapshot = after(unfinished(), pass.clone(), 60);
        assert_eq!(
            next(&mut controller(json!({ "schedule": "@daily" })), &snapshot, 60),
            step,
            "{pass:?}"
        );
    }
    // What a try has left unfinished is undone, unless somebody else has taken it up.
    for (second, step) in [(5, "run general-1"), (60, "undo rebalance")] {
        let mut controller = controller(json!({}));
        controller.record(
            None,
            Some(&Error::new(ErrorKind::Blocked, "migration-blocked", "")),
            at(0),
        );
        assert_eq!(
            next(
                &mut controller,
                &after(unfinished(), Some(json!({ "outcome": "running" })), second),
                second
            ),
            step
        );
    }
    // A brake outlives its nodes, until it is undone.
    let braked = after(cluster(1), Some(failed("replacement-unhealthy: …", "canary")), 90_000);
    assert_eq!(next(&mut controller(json!({})), &braked, 90_000), "rebalance-stopped");
    let undone = after(cluster(1), Some(json!({ "outcome": "undone" })), 90_000);
    assert_eq!(next(&mut controller(json!({})), &undone, 90_000), "run general-0");
}

#[test]
fn it_keeps_to_its_schedule_and_its_cool_down() {
    let mut nightly = controller(json!({ "schedule": "0/30 2 * * *" }));
    let steps =
        [0, 7200, 7201].map(|second| next(&mut nightly, &after(cluster(1), None, second), second));
    assert_eq!(steps, ["wait 7200", "run general-0", "wait 9000"]);

    let mut frequent = controller(json!({}));
    let moved = |second| after(cluster(1), Some(json!({ "outcome": "succeeded" })), second);
    let steps = [0, 600, 1200].map(|second| next(&mut frequent, &moved(second), second));
    assert_eq!(steps, ["wait 600", "wait 1200", "run general-0"]);
}

#[test]
fn a_stock_out_doubles_the_pause_and_a_hopeless_node_makes_way() {
    let mut controller =
        controller(json!({ "schedule": "@every 1s", "cool_down": "0", "max_nodes": 1 }));
    let mut passes = Vec::new();
    for second in (0..5000).step_by(100) {
        let snapshot = after(cluster(2), None, second);
        let RebalanceStep::Run(spec) = controller.step(&snapshot, None, at(second)) else {
            continue;
        };
        let plan = spec.plan(&snapshot).unwrap();
        let node = taken(&plan).concat();
        let finding = Finding::error("no-capacity", "").on(format!("Deployment default/on-{node}"));
        let error =
            Error::new(ErrorKind::Incomplete, "no-capacity", "").with_findings(vec![finding]);
        controller.record(Some(&plan), Some(&error), at(second));
        // Another leader takes over.
        controller.memory = RebalanceMemory::read(&json!(controller.memory).to_string());
        passes.push(format!("{second} {node}"));
    }
    assert_eq!(passes, ["0 general-0", "600 general-1", "1800 general-0", "4200 general-1"]);
}

#[test]
fn a_node_that_stays_is_uncordoned_and_after_three_times_is_left_for_good() {
    let mut controller = controller(json!({ "schedule": "@every 1s" }));
    let succeeded = Some(json!({ "outcome": "succeeded", "moved": 0 }));
    let stuck = |second| {
        after(
            [cluster(0), vec![cordoned_by_a_pass("general-0")]].concat(),
            succeeded.clone(),
            second,
        )
    };
    assert_eq!(next(&mut controller, &stuck(1799), 1799), "run ");
    let mut second = 1800;
    for later in ["run general-0", "run general-0", "run "] {
        assert_eq!(next(&mut controller, &stuck(second), second), "undo rebalance");
        assert_eq!(next(&mut controller, &after(cluster(1), None, second + 1), second + 1), "run ");
        second += 86_400;
        assert_eq!(next(&mut controller, &after(cluster(1), None, second), second), later);
    }
}

#[test]
fn its_own_node_comes_last_and_its_own_pod_after_that() {
    let own = |objects: Vec<Value>| [objects, running("own", 1, "general-0", &json!({}))].concat();
    let first_step =
        |objects, pass| next(&mut controller(json!({})), &after(own(objects), pass, 0), 0);
    assert_eq!(first_step(cluster(2), None), "run general-1");
    assert_eq!(first_step(cluster(1), None), "run general-0");
    let emptied = [cluster(0), vec![cordoned_by_a_pass("general-0")]].concat();
    assert_eq!(first_step(emptied, Some(json!({ "outcome": "succeeded" }))), "evict own-0");
}

#[test]
fn a_spot_pool_that_has_lost_every_node_is_remembered_while_the_autoscaler_lists_it() {
    let mut controller = controller(json!({ "schedule": "@every 1s" }));
    let (both, one) = (groups(&[("general", 0, 9), ("spot", 0, 9)]), groups(&[("general", 0, 9)]));
    let clusters = [(cluster(0), &both), (busy("general-0"), &both), (busy("general-0"), &one)];
    let steps = (0..).zip(clusters).map(|(second, (objects, groups))| {
        next(
            &mut controller,
            &after([objects, vec![groups.clone()]].concat(), None, second),
            second,
        )
    });
    assert_eq!(Vec::from_iter(steps), ["run ", "run general-0", "run "]);
}

#[test]
fn a_mistake_in_the_settings_is_refused_with_its_line() {
    for (text, line, words) in [
        ("rebalance:", 1, "on or off"),
        ("rebalance:\n  to: [spot]\n  schedule: '* * * * * *'", 3, "not a schedule"),
        ("rebalance:\n  schedule: 0 0 30 2 *", 2, "not a schedule"),
        ("rebalance:\n  schedule: CRON_TZ=Europe/London 0 2 * * *", 2, "UTC"),
        ("rebalance:\n  to: [spot]\n  cooldown: 1h", 3, "cooldown"),
        ("rebalance:\n  max_nodes: 0", 2, "max_nodes"),
        ("eviction_webhook:\n  tls_cert_file: a", 1, "tls_key_file"),
        ("eviction_webhook:\n  tls_cert_file: a\n  tls_key_file: b\n  max_wait: soon", 4, "soon"),
    ] {
        let error = parse_controllers_config(&ParseConfigRequest::new(text)).unwrap_err();
        assert!(
            error.position().unwrap().0 == line && error.message().contains(words),
            "{text}: {error}"
        );
    }
    let parse = |rest: &str| {
        let head = "apiVersion: cost-manager.io/v1alpha1\nkind: CostManagerConfiguration\ncontrollers: [spot-migrator]";
        parse_cost_manager_config(&ParseConfigRequest::new(format!(
            "{head}\ncloudProvider: {{name: gcp}}\n{rest}"
        )))
    };
    let config = parse("spotMigrator: {migrationSchedule: '@every 1m'}").unwrap();
    assert_eq!(
        (config.annotator, config.rebalance.unwrap().schedule),
        (None, Some("@every 1m".into()))
    );
    assert_eq!(
        parse("spotMigrator: {migrationSchedule: hourly}").unwrap_err().position().unwrap().0,
        5
    );
}
