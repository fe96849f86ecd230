use poolwright_core::{
    Snapshot,
    cost::cost,
    rightsize::{RequestAction, RightsizeReport, rightsize},
};

use crate::*;

fn report(snapshot: &Snapshot) -> RightsizeReport {
    rightsize(snapshot, &request(json!({ "patch_files": true }))).unwrap()
}

/// The millicores and MiB for the first container.
fn first(snapshot: &Snapshot) -> (u64, u64) {
    let container = &report(snapshot).containers[0];
    (container.cpu_millicores.recommended, container.memory_bytes.recommended / MIB)
}

/// One pod with these resources, beside some more objects.
fn web(resources: Value, more: &[Value]) -> Vec<Value> {
    let template =
        json!({ "spec": { "containers": [{ "name": "main", "resources": resources }] } });
    [&spread("web", &["main-a"], &template), &[machine("main-a")][..], more].concat()
}

fn roomy(more: &[Value]) -> Vec<Value> {
    web(json!({ "requests": { "cpu": "1", "memory": "2Gi" } }), more)
}

#[test]
fn a_request_keeps_a_margin_above_the_usage_and_is_raised_if_it_is_below() {
    let of = |cpu, memory| first(&with_usage(roomy(&[]), [using("web", cpu, memory)]));
    assert_eq!(
        [of(200, 200), of(0, 6), of(850, 1300), of(1200, 3000)],
        [(230, 300), (10, 24), (1000, 2048), (1380, 3452)]
    );
}

#[test]
fn nothing_is_lowered_on_a_history_that_may_have_missed_the_peak() {
    let short = json!({ "cpu": { "hours": 167 }, "memory": { "hours": 167 } });
    for (change, expected) in [
        (short.clone(), (1000, 2048)),
        (json!({ "lastSeen": "2026-12-24T09:00:00Z" }), (1000, 2048)),
        (json!({ "container": "other" }), (1000, 2048)),
        (json!({ "cpu": null }), (1000, 300)),
        (json!({ "oomKilled": true }), (230, 2048)),
    ] {
        assert_eq!(
            first(&with_usage(roomy(&[]), [using("web", 200, 200).with(change.clone())])),
            expected,
            "{change}"
        );
    }
    let partial = with_history(
        roomy(&[]),
        json!({ "isPartial": true, "containers": [using("web", 200, 3000)] }),
    );
    assert_eq!(
        (first(&partial), codes(&report(&partial).findings)),
        ((1000, 3452), vec!["warning usage-unknown".into()])
    );

    let sample = json!({ "kind": "PodMetrics", "metadata": { "name": "web-0" }, "containers": [{ "name": "main", "usage": { "cpu": "3", "memory": "1000Mi" } }] });
    assert_eq!(
        first(&with_usage(roomy(std::slice::from_ref(&sample)), [using("web", 200, 200)])),
        (230, 1500)
    );
    assert_eq!(first(&snapshot(roomy(&[sample]))), (1000, 2048));
    assert_eq!(
        rightsize(&snapshot(roomy(&[])), &request(json!({}))).unwrap_err().code(),
        "missing-objects"
    );
}

#[test]
fn an_oom_kill_that_only_the_pod_tells_of_outlasts_a_saved_snapshot() {
    let mut objects = web(
        json!({ "requests": { "cpu": "1", "memory": "1Gi" }, "limits": { "memory": "2Gi" } }),
        &[],
    );
    let ended = json!({ "terminated": { "reason": "OOMKilled", "exitCode": 137 } });
    objects[0]["status"]["containerStatuses"] =
        json!([{ "name": "main", "restartCount": 1, "lastState": ended }]);
    let saved = json!(with_usage(objects, [using("web", 200, 200)])).to_string();
    assert_eq!(first(&saved.parse().unwrap()), (230, 2048));
}

#[test]
fn the_qos_class_and_the_limits_stay() {
    let (all, usage) =
        (json!({ "cpu": "1", "memory": "2Gi" }), |cpu, memory| [using("web", cpu, memory)]);
    assert_eq!(
        first(&with_usage(web(json!({ "limits": all }), &[]), usage(200, 200))),
        (1000, 2048)
    );
    let burstable =
        web(json!({ "requests": { "cpu": "100m", "memory": "1Gi" }, "limits": all }), &[]);
    assert_eq!(first(&with_usage(burstable, usage(990, 2000))), (990, 2048));
    let best_effort = with_usage(web(json!({}), &[]), usage(200, 200));
    assert_eq!(
        (first(&best_effort), codes(&report(&best_effort).findings)),
        ((0, 0), vec!["warning best-effort".into()])
    );
    let only_cpu = web(json!({ "requests": { "cpu": "1" } }), &[]);
    assert_eq!(first(&with_usage(only_cpu, usage(200, 200))), (230, 232));
}

#[test]
fn limit_ranges_are_obeyed() {
    let resources =
        json!({ "requests": { "cpu": "1", "memory": "2Gi" }, "limits": { "memory": "4Gi" } });
    let under = |item: Value, cpu| {
        let range = json!({ "kind": "LimitRange", "metadata": { "name": "all" }, "spec": { "limits": [item] } });
        first(&with_usage(web(resources.clone(), &[range]), [using("web", cpu, 200)]))
    };
    assert_eq!(
        under(
            json!({ "type": "Container", "min": { "cpu": "500m" }, "maxLimitRequestRatio": { "memory": "4" } }),
            200
        ),
        (500, 1024)
    );
    assert_eq!(under(json!({ "type": "Container", "max": { "cpu": "1500m" } }), 2000), (1500, 300));
    assert_eq!(under(json!({ "type": "Pod", "min": { "memory": "1Gi" } }), 200), (230, 2048));
}

#[test]
fn what_something_else_sets_is_left_alone() {
    let of = |objects| first(&with_usage(objects, [using("web", 200, 200)]));
    let vpa = |mode: Option<&str>| {
        let spec = json!({ "targetRef": { "kind": "Deployment", "name": "web" }, "updatePolicy": { "updateMode": mode } });
        roomy(&[
            json!({ "kind": "VerticalPodAutoscaler", "metadata": { "name": "v" }, "spec": spec }),
        ])
    };
    assert_eq!(
        [None, Some("Initial"), Some("Off")].map(|mode| of(vpa(mode))),
        [(1000, 2048), (1000, 2048), (230, 300)]
    );
    let operator = json!({ "metadata": { "ownerReferences": [{ "kind": "Shop", "name": "s", "controller": true }] } });
    let injected =
        json!({ "spec": { "template": { "spec": { "containers": [{ "name": "other" }] } } } });
    let mutated = json!({ "spec": { "template": sized("3", "2Gi") } });
    for change in [operator, injected, mutated] {
        let mut objects = roomy(&[]);
        objects[2] = objects[2].clone().with(change.clone());
        assert_eq!(of(objects), (1000, 2048), "{change}");
    }
}

#[test]
fn an_autoscaler_goes_on_scaling_at_the_same_usage() {
    let under = |scaler: Value, used| {
        let mut objects = spread("web", &["main-a", "main-b"], &sized("3", "2Gi"));
        objects.extend([
            machine("main-a"),
            machine("main-b"),
            pod_autoscaler("web", 2, 9).with(scaler),
        ]);
        let report = report(&with_usage(objects, [using("web", used, 2000)]));
        let target =
            report.edits.first().and_then(|edit| edit.targets.first()).map(|it| it.recommended);
        (report.containers[0].cpu_millicores.recommended, target)
    };
    let metric = |field: &str, target: Value| json!({ "spec": { "metrics": [{ field: { "name": "cpu", "container": (field != "resource").then_some("main"), "target": target } }] } });
    let percent = |field, target: u32| metric(field, json!({ "averageUtilization": target }));
    assert_eq!(under(percent("resource", 40), 1300), (1500, Some(80)));
    assert_eq!(under(percent("containerResource", 40), 1300), (1500, Some(80)));
    assert_eq!(
        under(json!({ "spec": { "targetCPUUtilizationPercentage": 40 } }), 1300),
        (1500, Some(80))
    );
    assert_eq!(under(percent("resource", 30), 100), (1000, Some(90)));
    assert_eq!(under(percent("resource", 60), 3130), (3600, Some(50)));
    assert_eq!(under(metric("resource", json!({ "averageValue": "1" })), 100), (120, None));
    let keda = json!({ "metadata": { "ownerReferences": [{ "kind": "ScaledObject", "name": "s", "controller": true }] } });
    assert_eq!(under(percent("resource", 40).with(keda), 100), (3000, None));
}

/// Three full nodes, of which `big` takes most. `hungry` asks for too little.
fn shop(more: &[Value]) -> Snapshot {
    let nodes = ["main-a1", "main-a2", "main-a3"];
    let mut objects = [&nodes.map(machine), more].concat();
    objects.extend(spread("big", &nodes, &sized("3", "1Gi")));
    objects.extend(spread("hungry", &nodes[..1], &sized("100m", "100Mi")));
    let small = Vec::from_iter((0..6).map(|at| format!("small-{at}")));
    objects.extend(
        small
            .iter()
            .zip(nodes.iter().cycle())
            .flat_map(|(name, node)| spread(name, &[node], &sized("200m", "1Gi"))),
    );
    with_usage(
        objects,
        small
            .iter()
            .map(|name| using(name, 20, 100))
            .chain([using("big", 400, 700), using("hungry", 90, 200)]),
    )
}

#[test]
fn the_saving_is_in_nodes_and_takes_only_the_edits_that_free_them() {
    let report = report(&shop(&[]));
    assert_eq!(
        Vec::from_iter(report.edits.iter().map(|it| &*it.workload)),
        ["Deployment default/hungry", "Deployment default/big"]
    );
    assert_near(report.monthly_saving, 2.0 * PRICE);
    assert_eq!((report.nodes_saved, report.patch_files.len()), (2, 3));
    let actions = Vec::from_iter(report.containers.iter().map(|it| it.action));
    assert_eq!(
        actions[..3],
        [RequestAction::Raise, RequestAction::Lower, RequestAction::SavesNothing]
    );
    assert!(
        report.to_markdown().contains("| Deployment default/big | main | 3 → 460m | 1Gi |"),
        "{}",
        report.to_markdown()
    );
}

#[test]
fn a_node_that_has_to_stay_or_could_go_anyway_is_no_saving() {
    let at_minimum = report(&shop(&[groups(&[("main", "a", 3, 9)])]));
    assert_eq!(
        (at_minimum.monthly_saving, at_minimum.edits.len(), at_minimum.drain),
        (Some(0.0), 1, None)
    );
    let with_spare = report(&shop(&[machine("main-a4")]));
    assert_near(with_spare.monthly_saving, 2.0 * PRICE);
    assert_eq!(with_spare.spare_nodes.len(), 3);

    let commitment = "item,region,count,discount,expires\ncommitted-use/e2/vcpu,us-central1,12,37,2027-06-30\ncommitted-use/e2/memory_gib,us-central1,48,37,2027-06-30";
    let committed =
        rightsize(&shop(&[]), &request(json!({ "pricing": { "prices": [commitment] } }))).unwrap();
    assert_eq!((committed.monthly_saving, committed.edits.len()), (Some(0.0), 1));
}

#[test]
fn a_pod_that_is_left_alone_keeps_the_room_that_it_uses() {
    let nodes = ["main-a1", "main-a2"];
    let objects = [
        nodes.map(machine).into(),
        spread("big", &nodes, &sized("3", "1Gi")),
        spread("free", &nodes, &asking(json!({}))),
    ]
    .concat();
    let saved = |mib| {
        report(&with_usage(objects.clone(), [using("big", 100, 700), using("free", 100, mib)]))
            .nodes_saved
    };
    assert_eq!([saved(1000), saved(9000)], [1, 0]);
}

#[test]
fn raised_requests_that_need_another_node_cost_money() {
    let objects =
        [vec![machine("main-a")], spread("web", &["main-a", "main-a"], &sized("1", "1Gi"))]
            .concat();
    let of =
        |more: &[Value]| report(&with_usage([&objects, more].concat(), [using("web", 2500, 1000)]));
    assert_near(of(&[]).monthly_saving, -PRICE);
    assert_eq!(codes(&of(&[groups(&[("main", "a", 0, 1)])]).findings), ["warning stays-pending"]);
}

#[test]
fn cost_tells_what_is_used_from_what_is_requested_and_takes_no_unknown_for_idle() {
    let objects =
        [vec![machine("main-a")], spread("web", &["main-a"], &sized("2", "8Gi"))].concat();
    let shares = |snapshot: &Snapshot| {
        let report = cost(snapshot, &request(json!({}))).unwrap();
        let percent = |hourly: Option<f64>| {
            hourly.map(|it| (it / report.total_hourly.unwrap() * 100.0).round() as u32)
        };
        (
            [report.used_hourly, report.requested_hourly, report.idle_hourly].map(percent),
            report.pods_without_usage,
        )
    };
    assert_eq!(
        shares(&with_usage(objects.clone(), [using("web", 800, 3277)])),
        ([Some(10), Some(50), Some(50)], 0)
    );
    assert_eq!(shares(&with_usage(objects.clone(), [])), ([Some(50), Some(50), Some(50)], 1));
    assert_eq!(shares(&snapshot(objects)).0[0], None);
}

#[test]
fn room_on_spot_frees_no_on_demand_node() {
    let on_spot = [
        vec![machine("spot-a")],
        spread(
            "batch",
            &["spot-a"],
            &json!({ "spec": { "nodeSelector": { POOL_LABEL: "spot" } } }),
        ),
    ];
    assert_eq!(report(&shop(&on_spot.concat())).spare_nodes.len(), 2);
}
