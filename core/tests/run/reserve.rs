//! Bringing the new nodes up first.

use poolwright_core::steps::Action;

use crate::{app, app_like, cluster::*, mixed, objects::*};

fn placeholders(cluster: &Cluster) -> Vec<Value> {
    let created = |(_, action): &(_, Action)| match action {
        Action::CreatePlaceholder(_, pod) => Some(pod.clone()),
        _ => None,
    };
    cluster.actions.iter().filter_map(created).collect()
}

fn is_cordon(action: &Action) -> bool {
    matches!(action, Action::HoldNode(_, holds) if holds.cordon)
}

#[test]
fn a_stock_out_evicts_and_cordons_nothing_and_is_undone() {
    for (options, limit) in [
        (json!({}), 600),
        (json!({ "timeout": "90s" }), 90),
        (json!({ "capacity_timeout": "20s" }), 20),
    ] {
        let mut cluster = Cluster::new(app("solo", 1));
        let error = cluster.start(options).finish().unwrap_err();
        assert_eq!((error.code(), cluster.now.as_secs()), ("no-capacity", limit));
        assert_eq!(error.findings()[0].object.as_deref(), Some("Deployment default/solo"));
        assert_eq!(follow_up(&mut cluster), "undo");
        assert!(
            cluster.evictions().is_empty() && !cluster.actions.iter().any(|(_, it)| is_cordon(it))
        );
    }
}

#[test]
fn every_pod_has_a_placeholder_until_its_own_eviction() {
    let mut cluster = Cluster::new(mixed());
    cluster.node_comes_at = Some(seconds(15));
    cluster.start(json!({ "soak": "0" })).until(|it| !it.evictions().is_empty());
    assert_eq!(placeholders(&cluster).len(), 54);
    assert!(cluster.actions.iter().all(|(at, action)| !is_cordon(action) || *at >= seconds(15)));
    assert_eq!(cluster.all("Pod").len(), 54 + 53);
    cluster.finish().unwrap();
    assert_eq!(cluster.all("Pod").len(), 54);
    assert!(cluster.now < seconds(30), "{:?}", cluster.now);
}

#[test]
fn there_are_none_if_the_target_has_room_or_none_is_wanted() {
    let mut with_room = Cluster::with_target(app("web", 2));
    with_room.start(json!({})).finish().unwrap();
    let mut unwanted = Cluster::new(app("web", 2));
    unwanted.node_comes_at = Some(seconds(5));
    unwanted.start(json!({ "no_reserve": true })).finish().unwrap();
    assert_eq!((placeholders(&with_room).len(), placeholders(&unwanted).len()), (0, 0));
}

#[test]
fn a_placeholder_is_shaped_like_its_pod() {
    let replicas = json!({ "matchLabels": { "app": "web" } });
    let template = asking(json!({ "cpu": "1", "nvidia.com/gpu": "1" })).with(json!({ "spec": {
        "nodeSelector": { "kubernetes.io/os": "linux" },
        "tolerations": [{ "key": "spot", "operator": "Exists" }],
        "affinity": { "podAntiAffinity": { "requiredDuringSchedulingIgnoredDuringExecution": [
            { "labelSelector": replicas, "topologyKey": "kubernetes.io/hostname" },
        ]}},
        "topologySpreadConstraints": [
            { "maxSkew": 1, "topologyKey": ZONE_LABEL, "whenUnsatisfiable": "DoNotSchedule", "labelSelector": replicas },
        ],
    }}));
    let in_zone =
        node("old-0", "old").with(json!({ "metadata": { "labels": { ZONE_LABEL: "b" } } }));
    let mut cluster =
        Cluster::new([app_like("web", 1, template), app("zoneless", 1), vec![in_zone]].concat());
    cluster.start(json!({})).until(|it| placeholders(it).len() == 2);
    let [web, zoneless] = &placeholders(&cluster)[..] else { panic!() };
    let spec = &web["spec"];
    assert_eq!(
        spec["nodeSelector"],
        json!({ POOL_LABEL: "new", ZONE_LABEL: "b", "kubernetes.io/os": "linux" })
    );
    assert_eq!(zoneless["spec"]["nodeSelector"], json!({ POOL_LABEL: "new" }));
    assert_eq!(
        spec["containers"][0]["resources"]["limits"],
        json!({ "cpu": "1", "nvidia.com/gpu": "1" })
    );
    assert_eq!(spec["tolerations"][0]["key"], "spot");
    let terms =
        &spec["affinity"]["podAntiAffinity"]["requiredDuringSchedulingIgnoredDuringExecution"];
    assert_eq!(terms[0]["namespaces"], json!(["default"]));
    let group = "poolwright/placeholder-group";
    assert_eq!(terms[1]["labelSelector"]["matchLabels"][group], web["metadata"]["labels"][group]);
    assert!(web["metadata"]["labels"]["app"].is_null(), "a Service could select it");
    assert_eq!(
        web["metadata"]["annotations"]["cluster-autoscaler.kubernetes.io/safe-to-evict"],
        "false"
    );
}

#[test]
fn their_priority_is_never_below_the_autoscalers_cutoff() {
    for (flag, expected) in [("--v=4", -1), ("--expendable-pods-priority-cutoff=5", 5)] {
        let container = json!({ "name": "cluster-autoscaler", "args": [flag] });
        let autoscaler = deployment("autoscaler", 1)
            .with_template(json!({ "spec": { "containers": [container] } }));
        let mut cluster = Cluster::new([app("web", 1), vec![autoscaler]].concat());
        cluster.start(json!({})).until(|it| !placeholders(it).is_empty());
        let class = cluster.actions.iter().find_map(|(_, action)| match action {
            Action::CreatePriorityClass(class) => Some(class),
            _ => None,
        });
        assert_eq!(class.unwrap()["value"], expected);
        assert_eq!(
            placeholders(&cluster)[0]["spec"]["priorityClassName"],
            class.unwrap()["metadata"]["name"]
        );
    }
}

#[test]
fn where_no_label_selects_the_pool_the_cordon_comes_first() {
    let owned = json!({ "metadata": { "labels": { POOL_LABEL: null }, "annotations": { "cluster.x-k8s.io/owner-name": "old" } } });
    let mut cluster =
        Cluster::new([app("web", 2), vec![node("old-0", "old").with(owned)]].concat());
    cluster.start(json!({})).until(|it| placeholders(it).len() == 2);
    let first = |test: fn(&Action) -> bool| {
        cluster.actions.iter().position(|(_, action)| test(action)).unwrap()
    };
    assert!(first(is_cordon) < first(|action| matches!(action, Action::CreatePlaceholder(..))));
    assert_eq!(placeholders(&cluster)[0]["spec"]["nodeSelector"], json!({}));
}

#[test]
fn a_refusal_is_a_warning_and_the_canary_goes_on() {
    for is_forbidden in [true, false] {
        let mut cluster = Cluster::new(app("web", 3));
        cluster.node_comes_at = Some(seconds(15));
        cluster.rights.namespaces.retain(|_| !is_forbidden);
        cluster.interceptor = Box::new(|action| {
            matches!(action, Action::CreatePlaceholder(..))
                .then(|| refusal(403, "Forbidden", "exceeded quota"))
        });
        let done = cluster.start(json!({})).finish().unwrap();
        assert_eq!(
            codes(&done.findings).iter().filter(|it| *it == "warning reserve-refused").count(),
            1
        );
        assert!(cluster.evictions()[1].0 > seconds(45));
    }
}

#[test]
fn they_wait_for_admission_to_learn_of_their_priority_class() {
    let mut cluster = Cluster::new(app("web", 3));
    let refusals = std::cell::Cell::new(0);
    cluster.interceptor = Box::new(move |action| {
        let is_refused = matches!(action, Action::CreatePlaceholder(..))
            && refusals.replace(refusals.get() + 1) < 6;
        is_refused.then(|| refusal(403, "Forbidden", "no PriorityClass with name x was found"))
    });
    let error = cluster.start(json!({ "capacity_timeout": "20s" })).finish().unwrap_err();
    assert_eq!((error.code(), cluster.evictions().len()), ("no-capacity", 0));
}

#[test]
fn without_placeholders_a_stock_out_costs_one_spare_replica_and_is_undone() {
    let mut cluster = Cluster::new(mixed());
    let error = cluster
        .start(json!({ "no_reserve": true, "capacity_timeout": "20s" }))
        .finish()
        .unwrap_err();
    assert_eq!((error.code(), cluster.most_down), ("no-capacity", (1, 0)));
    assert!(error.message().ends_with("fits on no node: 0/1 nodes are available"), "{error}");
    assert_eq!(follow_up(&mut cluster), "undo");
}

#[test]
fn a_second_run_deletes_the_placeholders_that_a_killed_one_left() {
    let mut cluster = Cluster::new(app("web", 2));
    cluster.start(json!({})).until(|it| placeholders(it).len() == 2);
    let id = cluster.run().operation().id().to_owned();
    cluster.put(node("new-0", "new"));
    cluster.wait(seconds(5));
    let done = cluster.start(json!({})).finish().unwrap();
    assert_eq!((done.id, cluster.all("Pod").len()), (id, 2));
}

#[test]
fn a_preempted_placeholder_is_made_again_and_a_deleted_one_stops_the_run() {
    let mut cluster = Cluster::new(app("web", 2));
    cluster.start(json!({})).until(|it| placeholders(it).len() == 2);
    let name = placeholders(&cluster)[0]["metadata"]["name"].as_str().unwrap().to_owned();
    let preempted =
        json!({ "type": "DisruptionTarget", "status": "True", "reason": "PreemptionByScheduler" });
    cluster.patch("Pod", &name, json!({ "status": { "conditions": [preempted] } }));
    cluster.delete("Pod", &name);
    cluster.until(|it| placeholders(it).len() == 3).delete("Pod", &name);
    assert_eq!(cluster.finish().unwrap_err().code(), "cancelled");
}

#[test]
fn they_all_give_way_to_a_replacement_that_finds_no_room() {
    let mut cluster = Cluster::new(app("web", 3));
    cluster.node_comes_at = Some(seconds(1));
    cluster.rights.priority_class = false;
    cluster.start(json!({})).until(|it| it.actions.iter().any(|(_, action)| is_cordon(action)));
    cluster.patch("Node", "new-0", json!({ "spec": { "unschedulable": true } }));
    let unschedulable = json!([{ "type": "PodScheduled", "status": "False" }]);
    cluster.patch("Pod", "web-r1", json!({ "status": { "conditions": unschedulable } }));
    cluster.until(|it| it.now > seconds(5));
    assert_eq!((cluster.evictions().len(), cluster.all("Pod").len()), (1, 3));
}
