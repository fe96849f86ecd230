use poolwright_core::{
    cost::cost,
    optimize::optimize,
    what_if::{Scenario, what_if},
};

use crate::*;

const NODES: [&str; 3] = ["main-a", "main-b", "main-c"];

/// A node in each of three zones, each zone's group having room for so many in all.
fn cluster(most: u32, more: Vec<Value>) -> Vec<Value> {
    [
        NODES.map(machine).into(),
        vec![groups(&["a", "b", "c"].map(|zone| ("main", zone, 0, most)))],
        more,
    ]
    .concat()
}

fn play(objects: Vec<Value>, fields: Value) -> Scenario {
    what_if(&snapshot(objects), &request(fields)).unwrap().scenarios.remove(0)
}

fn zone_a() -> Value {
    json!({ "lose_zone": "us-central1-a" })
}

fn fix(scenario: &Scenario) -> &str {
    scenario.findings[0].help.as_ref().unwrap()
}

/// A StatefulSet with a member on each of these nodes, each with a disk in its zone.
fn database(nodes: &[&str]) -> Vec<Value> {
    let member = |(at, node): (usize, &&str)| {
        let (name, claim) = (format!("db-{at}"), format!("data-db-{at}"));
        let zone = json!({ "key": ZONE_LABEL, "operator": "In", "values": [format!("us-central1-{}", &node[5..6])] });
        [
            pod("db").with(json!({
                "metadata": { "name": name, "ownerReferences": [{ "kind": "StatefulSet", "name": "db", "controller": true }] },
                "spec": { "nodeName": node, "volumes": [{ "name": "data", "persistentVolumeClaim": { "claimName": claim } }] },
            })),
            json!({ "kind": "PersistentVolumeClaim", "metadata": { "name": claim }, "spec": { "volumeName": name } }),
            json!({ "kind": "PersistentVolume", "metadata": { "name": name }, "spec": { "nodeAffinity": { "required": { "nodeSelectorTerms": [{ "matchExpressions": [zone] }] } } } }),
        ]
    };
    nodes.iter().enumerate().flat_map(member).chain([stateful_set("db", nodes.len())]).collect()
}

#[test]
fn the_other_zones_grow_within_their_bounds_and_the_lost_one_does_not() {
    let web = || spread("web", &NODES, &sized("3", "1Gi"));
    let report =
        what_if(&snapshot(cluster(2, web())), &request(json!({ "lose_zone": "each" }))).unwrap();
    assert_eq!(
        Vec::from_iter(report.scenarios.iter().map(|it| (it.survives, it.nodes_added))),
        [(true, 1); 3]
    );
    assert_near(report.scenarios[0].monthly_after, 3.0 * PRICE);

    let mut objects = cluster(1, web());
    objects.push(groups(&[("main", "a", 0, 9), ("main", "b", 0, 1), ("main", "c", 0, 1)]));
    let capped = play(objects, zone_a());
    assert_eq!(
        (capped.survives, capped.nodes_added, &capped.pending, capped.down.len()),
        (false, 0, &vec!["Deployment default/web".into()], 0)
    );
    assert_eq!(fix(&capped), "raise the maximum of pool main by 1 node");
    assert_near(capped.monthly_after, 2.0 * PRICE);
}

#[test]
fn what_is_down_at_once_is_told_from_what_stays_down() {
    let bare = pod("debug").with(json!({ "spec": { "nodeName": "main-a" } }));
    let scenario =
        play(cluster(1, [spread("mail", &["main-a"], &json!({})), vec![bare]].concat()), zone_a());
    assert_eq!(scenario.down_at_once, ["Deployment default/mail", "Pod default/debug"]);
    assert_eq!((scenario.down, scenario.pending.len()), (vec!["Pod default/debug".into()], 0));
}

#[test]
fn a_volume_is_lost_with_its_zone_and_a_set_with_its_majority() {
    let of = |nodes: &[&str], fields| play(cluster(9, database(nodes)), fields);
    let minority = of(&NODES, zone_a());
    assert_eq!(
        (minority.survives, minority.pending.len(), codes(&minority.findings)),
        (true, 1, vec!["warning stays-pending".into()])
    );
    for nodes in [&["main-a"][..], &["main-a", "main-b"], &["main-a", "main-a", "main-b"]] {
        let lost = of(nodes, zone_a());
        assert!(
            !lost.survives
                && lost.down == ["StatefulSet default/db"]
                && fix(&lost).contains("regional disk"),
            "{lost:#?}"
        );
    }
    let only_nodes = of(&["main-a", "main-a", "main-b"], json!({ "lose_nodes": 1 }));
    assert_eq!(
        (only_nodes.survives, only_nodes.down_at_once.len(), only_nodes.nodes_added),
        (true, 1, 1)
    );
}

#[test]
fn a_lost_zone_remains_a_domain_unless_the_constraint_honours_taints() {
    let of = |policy: &str| {
        let constraint = json!({ "labelSelector": { "matchLabels": { "app": "web" } }, "topologyKey": ZONE_LABEL, "maxSkew": 1, "whenUnsatisfiable": "DoNotSchedule", "nodeTaintsPolicy": policy });
        play(
            cluster(
                9,
                spread(
                    "web",
                    &NODES,
                    &json!({ "spec": { "topologySpreadConstraints": [constraint] } }),
                ),
            ),
            zone_a(),
        )
    };
    assert!(
        of("Honor").survives
            && !of("Ignore").survives
            && fix(&of("Ignore")).contains("nodeTaintsPolicy: Honor")
    );
}

#[test]
fn no_spot_node_comes_back_and_each_pod_is_told_its_own_way_out() {
    let of = |node: &str, selector: Value, fields: Value| {
        let pods = spread("web", &[node], &json!({ "spec": { "nodeSelector": selector } }));
        let mut objects = cluster(9, [vec![machine("spot-a"), machine("solo-a")], pods].concat());
        objects.retain(|it| it["kind"] != "ConfigMap");
        play(objects, fields)
    };
    let spot = || json!({ "lose_spot": true });
    assert!(of("spot-a", json!({}), spot()).survives);
    assert!(
        fix(&of("spot-a", json!({ "cloud.google.com/gke-spot": "true" }), spot()))
            .contains("a preference")
    );
    assert_eq!(
        fix(&of("solo-a", json!({ POOL_LABEL: "solo" }), zone_a())),
        "give pool solo another zone"
    );
    assert_eq!(
        fix(&of("solo-a", json!({ ZONE_LABEL: "us-central1-a" }), zone_a())),
        "widen its nodeSelector or affinity"
    );
}

#[test]
fn karpenter_replaces_spot_on_demand_within_its_limits() {
    let of = |markets: &[&str], cpu: u32| {
        let requirement =
            json!({ "key": "karpenter.sh/capacity-type", "operator": "In", "values": markets });
        let pool = json!({ "apiVersion": "karpenter.sh/v1", "kind": "NodePool", "metadata": { "name": "all" }, "spec": { "limits": { "cpu": cpu }, "template": { "spec": { "requirements": [requirement] } } } });
        let node = node("a", "").with(json!({ "metadata": { "labels": {
            POOL_LABEL: null, "karpenter.sh/nodepool": "all", "karpenter.sh/capacity-type": "spot", ZONE_LABEL: "us-east-1a",
            "node.kubernetes.io/instance-type": "m5.xlarge", "topology.kubernetes.io/region": "us-east-1",
        }}}));
        let scenario = play(
            [vec![pool, node], spread("web", &["a"], &sized("3", "1Gi"))].concat(),
            json!({ "lose_spot": true }),
        );
        (scenario.survives, scenario.nodes_added)
    };
    assert_eq!(
        [of(&["spot", "on-demand"], 4), of(&["spot", "on-demand"], 2), of(&["spot"], 99)],
        [(true, 1), (false, 0), (false, 0)]
    );
}

#[test]
fn the_worst_nodes_are_found_among_many() {
    let names = Vec::from_iter((0..60).map(|at| format!("main-a{at}")));
    let names = Vec::from_iter(names.iter().map(String::as_str));
    let pinned = |name, node| {
        spread(
            name,
            &[node],
            &json!({ "spec": { "nodeSelector": { "kubernetes.io/hostname": node } } }),
        )
    };
    let objects = [
        names.iter().map(|it| machine(it)).collect(),
        spread("web", &names[..20], &sized("3", "1Gi")),
        pinned("one", names[41]),
        pinned("two", names[57]),
    ];
    let scenario = play(objects.concat(), json!({ "lose_nodes": 2 }));
    assert_eq!(
        (scenario.nodes_lost, scenario.down.len()),
        (vec!["main-a41".into(), "main-a57".into()], 2)
    );
}

#[test]
fn autoscalers_reach_their_maxima_before_the_zone_is_lost() {
    let objects = |most| {
        cluster(
            most,
            [spread("web", &NODES, &sized("3", "1Gi")), vec![pod_autoscaler("web", 3, 6)]].concat(),
        )
    };
    let rush = play(objects(2), json!({ "hpa_max": true }));
    assert_eq!((rush.survives, rush.nodes_added), (true, 3));
    assert_near(rush.monthly_after, 6.0 * PRICE);
    let both = |most| play(objects(most), zone_a().with(json!({ "hpa_max": true })));
    assert_eq!(
        (both(2).name, fix(&both(2))),
        ("hpa-max,lose-zone=us-central1-a".into(), "raise the maximum of pool main by 2 nodes")
    );
    assert_eq!((both(3).survives, both(3).nodes_added), (true, 4));
}

#[test]
fn a_pod_that_only_holds_room_gives_way_and_real_work_that_is_preempted_is_named() {
    let of = |priority: i32| {
        let with =
            |priority: i32| sized("3", "1Gi").with(json!({ "spec": { "priority": priority } }));
        let objects =
            [spread("web", &NODES[..2], &with(100)), spread("low", &NODES[2..], &with(priority))]
                .concat();
        let scenario = play(cluster(1, objects), zone_a());
        (scenario.survives, scenario.pending, scenario.down.len())
    };
    assert_eq!(
        [of(-1), of(0)],
        [
            (true, vec!["Deployment default/low".into()], 0),
            (false, vec!["Deployment default/low".into()], 1)
        ]
    );
}

#[test]
fn a_manifest_adds_its_pods_or_takes_the_place_of_todays() {
    let mut objects = cluster(2, spread("web", &NODES, &sized("2", "1Gi")));
    // The running pods have a sidecar that their template lacks.
    for pod in objects.iter_mut().filter(|it| it["kind"] == "Pod") {
        pod["spec"]["containers"]
            .as_array_mut()
            .unwrap()
            .push(json!({ "name": "mesh", "resources": { "requests": { "cpu": "500m" } } }));
    }
    let apply = |manifest: Value| {
        let scenario = play(
            objects.clone(),
            json!({ "apply": [format!("---\n# Source: chart\n---\n{manifest}\n---\n")] }),
        );
        (scenario.survives, scenario.nodes_added)
    };
    let web = |replicas, cpu| requesting(deployment("web", replicas), cpu, "1Gi");
    assert_eq!(
        [apply(web(3, "2")), apply(web(4, "2")), apply(web(3, "3500m")), apply(web(3, "3600m"))],
        [(true, 0), (true, 1), (true, 0), (false, 0)]
    );
    assert_eq!(apply(web(1, "3").with(json!({ "spec": { "replicas": null } }))), (true, 0));
    let new = |replicas| requesting(deployment("search", replicas), "2", "1Gi");
    assert_eq!([apply(new(6)), apply(new(7))], [(true, 3), (false, 3)]);
    assert_eq!(
        [
            apply(requesting(daemon_set("logs"), "1", "1Gi")),
            apply(requesting(daemon_set("logs"), "2", "1Gi"))
        ],
        [(true, 0), (false, 0)]
    );
    assert_eq!(
        apply(requesting(job("load"), "3", "1Gi").with(json!({ "spec": { "parallelism": 2 } }))),
        (true, 2)
    );
}

#[test]
fn a_manifest_without_a_namespace_goes_where_it_is_told_and_gets_its_defaults() {
    let range = json!({ "kind": "LimitRange", "metadata": { "name": "all", "namespace": "shop" }, "spec": { "limits": [{ "type": "Container", "defaultRequest": { "cpu": "3" } }] } });
    let manifest = deployment("web", 4)
        .with_template(asking(json!({})))
        .with(json!({ "metadata": { "namespace": null } }))
        .to_string();
    let added = |namespace: Option<&str>| {
        play(
            cluster(9, vec![range.clone(), pod("any")]),
            json!({ "apply": [manifest], "namespace": namespace }),
        )
        .nodes_added
    };
    assert_eq!([added(None), added(Some("shop"))], [0, 1]);
}

#[test]
fn a_manifest_among_a_dump_is_named_and_not_ignored() {
    let running = cluster(9, spread("web", &NODES, &json!({})));
    let said = |more: &[Value]| {
        let cluster = snapshot([&running, more].concat());
        let all = [
            cost(&cluster, &request(json!({}))).unwrap().findings,
            optimize(&cluster, &request(json!({}))).unwrap().findings,
        ];
        all.map(|findings| {
            findings
                .iter()
                .any(|it| it.help.as_ref().is_some_and(|help| help.contains("what-if --apply")))
        })
    };
    assert_eq!([said(&[]), said(&[deployment("search", 3)])], [[false; 2], [true; 2]]);
}

#[test]
fn a_scenario_that_cannot_happen_is_refused() {
    let objects = cluster(
        9,
        [spread("web", &NODES, &json!({})), vec![pod_autoscaler("web", 1, 2_000_000_000)]].concat(),
    );
    let huge = deployment("huge", 2_000_000_000).to_string();
    for fields in [
        json!({}),
        json!({ "lose_zone": "us-central1-x" }),
        json!({ "lose_nodes": 0 }),
        json!({ "lose_nodes": 4 }),
        json!({ "apply": ["a: b"] }),
        json!({ "apply": [huge] }),
        json!({ "hpa_max": true }),
    ] {
        assert_eq!(
            what_if(&snapshot(objects.clone()), &request(fields.clone())).unwrap_err().kind(),
            poolwright_core::ErrorKind::Input,
            "{fields}"
        );
    }
}

#[test]
fn nothing_grows_while_the_autoscaler_itself_has_no_node() {
    let of = |priority: i32| {
        let container = json!({ "name": "cluster-autoscaler", "image": "cluster-autoscaler:v1.34.3", "resources": { "requests": { "cpu": "2" } } });
        let own = spread(
            "scaler",
            &NODES[..1],
            &json!({ "spec": { "containers": [container], "priority": priority } }),
        );
        play(cluster(9, [own, spread("web", &NODES[1..], &sized("3", "1Gi"))].concat()), zone_a())
    };
    assert!(fix(&of(0)).contains("system-cluster-critical") && of(0).nodes_added == 0);
    assert_eq!((of(1000).survives, of(1000).nodes_added), (true, 1));
}

#[test]
fn a_cluster_that_needs_luck_does_not_survive() {
    let of = |small: usize| {
        let lost = [
            spread("small", &vec!["main-a"; small], &sized("1", "1Gi")),
            spread("large", &["main-a"], &sized("2", "1Gi")),
        ];
        let scenario = play(
            cluster(1, [spread("web", &NODES[1..], &sized("2", "1Gi")), lost.concat()].concat()),
            zone_a(),
        );
        (scenario.survives, scenario.depends_on_order)
    };
    assert_eq!([of(1), of(2), of(3)], [(true, false), (false, true), (false, false)]);
}

#[test]
fn a_workload_of_an_unknown_kind_is_named() {
    let of_kind = |kind: &str| deployment("search", 1).with(json!({ "kind": kind }));
    let text = ["Rollout", "deployment", "Deployment"]
        .map(|kind| format!("---\n{}\n", of_kind(kind)))
        .concat();
    let report =
        what_if(&snapshot(cluster(9, vec![pod("any")])), &request(json!({ "apply": [text] })))
            .unwrap();
    let named = report.findings.iter().filter_map(|finding| finding.object.as_deref());
    assert_eq!(Vec::from_iter(named), ["Rollout search", "deployment search"]);
}
