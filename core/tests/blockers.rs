//! The autoscaler's scale-down rules.
#![allow(clippy::unwrap_used)]

mod objects;

use objects::*;
use poolwright_core::scale_down::{BlockersReport, blockers};

const SAFE: &str = "cluster-autoscaler.kubernetes.io/safe-to-evict";

/// Node `a` has the objects, and `b` has room and may not go.
fn report(objects: Vec<Value>, flags: Value) -> BlockersReport {
    let kept = json!({ "metadata": { "annotations": { "cluster-autoscaler.kubernetes.io/scale-down-disabled": "true" } } });
    let nodes = [node("a", "p"), node("b", "p").with(kept)];
    let pricing = json!({ "prices": ["item,monthly\npool/p,100"] });
    blockers(
        &snapshot(nodes.into_iter().chain(objects)),
        &request(json!({ "flags": flags, "pricing": pricing })),
    )
    .unwrap()
}

fn web(template: Value) -> Vec<Value> {
    running("web", 1, "a", &template)
}

fn cache(medium: &str, annotations: Value) -> Value {
    json!({ "metadata": { "annotations": annotations }, "spec": { "volumes": [{ "name": "cache", "emptyDir": { "medium": medium } }] } })
}

#[test]
fn each_rule_holds_a_node_or_lets_it_go() {
    let bare = |more| vec![pod("x").with(json!({ "spec": { "nodeName": "a" } })).with(more)];
    let with_budget =
        |template| [web(template), vec![budget("web", json!({ "minAvailable": 1 }))]].concat();
    let marked = |value| json!({ "metadata": { "annotations": { SAFE: value } } });
    for (objects, expected) in [
        (web(json!({})), vec![]),
        (web(asking(json!({ "cpu": "2" }))), vec![]),
        (web(asking(json!({ "cpu": "2001m" }))), vec!["not-underused"]),
        (web(cache("", json!({}))), vec!["local-storage"]),
        (web(cache("Memory", json!({}))), vec![]),
        (web(cache("", json!({ SAFE: "true" }))), vec![]),
        (web(cache("", json!({ SAFE: "True" }))), vec!["local-storage"]),
        (web(cache("", json!({ format!("{SAFE}-local-volumes"): "x,cache" }))), vec![]),
        (
            web(cache("", json!({ format!("{SAFE}-local-volumes"): "x, cache" }))),
            vec!["local-storage"],
        ),
        (web(marked("false")), vec!["do-not-evict"]),
        (bare(json!({})), vec!["not-replicated"]),
        (bare(json!({ "spec": { "priority": -11 } })), vec![]),
        (bare(json!({ "status": { "phase": "Succeeded" } })), vec![]),
        (with_budget(json!({})), vec!["budget-never-allows"]),
        (with_budget(marked("true")), vec![]),
        (
            web(json!({ "spec": { "nodeSelector": { "kubernetes.io/hostname": "a" } } })),
            vec!["no-place"],
        ),
        // Its ReplicaSet is not in the dump, which does not mean that it is gone.
        (web(json!({}))[..1].into(), vec![]),
    ] {
        let node = &report(objects.clone(), json!({})).nodes[0];
        assert_eq!(
            Vec::from_iter(node.reasons.iter().map(|it| it.code)),
            expected,
            "{}",
            objects[0]
        );
        assert_eq!(node.removable, expected.is_empty());
    }
}

#[test]
fn a_cause_has_its_money_and_the_narrowest_fix() {
    let held = report(web(cache("", json!({}))), json!({}));
    let cause = held.causes.iter().find(|cause| cause.code == "local-storage").unwrap();
    assert_eq!(
        (&*cause.held_by, cause.monthly),
        ("the emptyDir `cache` of Deployment default/web", Some(100.0))
    );
    let patch: Value = serde_json::from_str(&cause.fix.as_ref().unwrap().patch).unwrap();
    let fixed = cache("", json!({})).with(patch["spec"]["template"].clone());
    assert_eq!(
        fixed["metadata"]["annotations"],
        json!({ format!("{SAFE}-local-volumes"): "cache" })
    );
    assert!(report(web(fixed), json!({})).nodes[0].removable);
}

#[test]
fn no_budget_is_advised_where_it_would_make_a_passing_block_last() {
    let has_fix = |medium| {
        let system = json!({ "metadata": { "namespace": "kube-system" } });
        let objects = web(cache(medium, json!({}))).into_iter().map(|it| it.with(system.clone()));
        let causes = report(objects.collect(), json!({})).causes;
        causes.iter().find(|cause| cause.code == "system-pod").unwrap().fix.is_some()
    };
    assert_eq!((has_fix("Memory"), has_fix("")), (true, false));
}

#[test]
fn karpenter_minds_pods_of_any_priority() {
    let template = json!({ "metadata": { "annotations": { "karpenter.sh/do-not-disrupt": "true" } }, "spec": { "priority": -100 } });
    let own =
        node("a", "p").with(json!({ "metadata": { "labels": { "karpenter.sh/nodepool": "p" } } }));
    let cluster = snapshot(web(template).into_iter().chain([own, node("b", "p")]));
    let report = blockers(&cluster, &Default::default()).unwrap();
    assert_eq!(codes(&report.nodes[0].reasons), ["warning do-not-evict"]);
}

#[test]
fn a_node_that_is_being_deleted_no_longer_counts_towards_its_groups_minimum() {
    let status = "nodeGroups:\n- name: gke-c-p-0a1b2c3d-grp\n  health: {status: Healthy, cloudProviderTarget: 2, minSize: 1, maxSize: 9}\n";
    let status = config_map("cluster-autoscaler-status", json!({ "status": status }));
    let taint = json!({ "key": "ToBeDeletedByClusterAutoscaler", "value": "1767268800", "effect": "NoSchedule" });
    let leaving = node("a", "p").with(json!({ "spec": { "taints": [taint] } }));
    let cluster = snapshot([status, leaving, node("b", "p")]);
    let report = blockers(&cluster, &request(json!({ "now": "2026-01-01T12:00:30Z" }))).unwrap();
    assert!(!report.nodes[1].removable, "{report:?}");
}

#[test]
fn flags_and_version_come_from_the_autoscalers_deployment() {
    let container = json!({ "name": "cluster-autoscaler", "image": "ca:v1.31.0", "args": ["--skip-nodes-with-local-storage=false"] });
    let autoscaler =
        deployment("ca", 1).with_template(json!({ "spec": { "containers": [container] } }));
    let with = |template, flags| report([web(template), vec![autoscaler.clone()]].concat(), flags);
    let lenient = with(cache("", json!({})), json!({}));
    assert!(lenient.nodes[0].removable && lenient.autoscaler.version == "1.31.0");
    assert!(
        !with(cache("", json!({})), json!({ "skip-nodes-with-local-storage": "true" })).nodes[0]
            .removable
    );
    // Before 1.32.6, exactly at the threshold is not below it.
    assert!(!with(asking(json!({ "cpu": "2" })), json!({})).nodes[0].removable);
}

#[test]
fn annotations_that_do_nothing_are_spotted() {
    let mut objects = web(cache("", json!({ SAFE: "True" })));
    objects.push(job("nightly").with(json!({ "metadata": { "annotations": { SAFE: "false" } } })));
    let found = codes(&report(objects, json!({})).findings);
    assert!(
        ["warning annotation-misplaced", "warning annotation-value"]
            .iter()
            .all(|it| found.contains(&it.to_string())),
        "{found:?}"
    );
}

#[test]
fn two_nodes_cannot_both_count_on_each_other() {
    let pods = ["a", "b"].into_iter().flat_map(|name| running(name, 1, name, &json!({})));
    let report =
        blockers(&snapshot(pods.chain([node("a", "p"), node("b", "p")])), &Default::default())
            .unwrap();
    assert_eq!(report.nodes.iter().filter(|node| node.removable).count(), 1);
}

#[test]
fn the_real_autoscaler_finds_the_same_nodes_unneeded() {
    for (index, line) in include_str!("vectors/scale-down.jsonl").lines().enumerate() {
        let case: Value = serde_json::from_str(line).unwrap();
        let texts = |key: &str| case[key].as_array().unwrap().iter().map(|it| it.as_str().unwrap());
        let flags = Value::from_iter(texts("flags").map(|flag| flag.split_once('=').unwrap()));
        let fields = json!({ "flags": flags });
        let container = json!({ "name": "main", "image": "cluster-autoscaler:v1.30.0" });
        let autoscaler = deployment("cluster-autoscaler", 1)
            .with_template(json!({ "spec": { "containers": [container] } }));
        let cluster = format!("{}\n{autoscaler}", case["snapshot"]).parse().unwrap();
        let report = blockers(&cluster, &request(fields)).unwrap();
        assert_eq!(report.nodes.len(), 32);
        assert_eq!(json!(report.autoscaler)["version"], "1.30.0");
        for node in
            report.nodes.iter().filter(|node| texts("order_dependent").all(|it| it != node.name))
        {
            let is_unneeded = texts("unneeded").any(|it| it == node.name);
            assert_eq!(node.removable, is_unneeded, "cluster {index}: {node:#?}");
        }
    }
}

#[test]
fn patches_mark_only_sidecars_volumes_and_only_if_that_frees_a_node() {
    let with = |volumes: &[&str]| {
        let volumes =
            Vec::from_iter(volumes.iter().map(|it| json!({ "name": it, "emptyDir": {} })));
        json!({ "spec": { "volumes": volumes } })
    };
    let patched = |objects: &[Vec<Value>]| {
        let busy = running("big", 1, "busy", &asking(json!({ "cpu": "3" })));
        let all = [vec![node("a", "p"), node("b", "p"), node("busy", "p")], busy, objects.concat()];
        let report = blockers(&snapshot(all.concat()), &request(json!({ "patch_files": true })));
        let files = report.unwrap().patch_files;
        assert!(files.iter().all(|file| !file.text.contains("spool")));
        Vec::from_iter(files.into_iter().map(|file| file.name))
    };
    let meshed = |name, node| running(name, 1, node, &with(&["istio-data"]));
    let mailer = |node| running("mailer", 1, node, &with(&["istio-data", "spool"]));

    assert_eq!(
        patched(&[meshed("web", "a"), mailer("b"), meshed("api", "busy")]),
        ["deployment_default_api.yaml", "deployment_default_web.yaml", "kustomization.yaml"]
    );
    assert_eq!(patched(&[meshed("web", "a"), mailer("a")]), [""; 0]);

    // Neither of the two would free the node alone.
    let pinned =
        running("kept", 1, "a", &json!({ "metadata": { "annotations": { SAFE: "false" } } }));
    assert_eq!(patched(&[meshed("web", "a"), pinned]).len(), 3);
}

/// The report on a cluster in `cases/`.
fn of_case(name: &str, question: Value) -> BlockersReport {
    let question = question.with(json!({ "now": "2026-06-01T00:00:00Z" }));
    let path = format!("{}/tests/cases/{name}.json", env!("CARGO_MANIFEST_DIR"));
    blockers(&std::fs::read_to_string(path).unwrap().parse().unwrap(), &request(question)).unwrap()
}

fn states(report: &BlockersReport) -> Value {
    report.nodes.iter().map(|node| json!(node.state)).collect()
}

#[test]
fn karpenter_keeps_to_preferences_unless_it_is_told_to_ignore_them() {
    let case = "karpenter-preferred-anti-affinity";
    let report = of_case(case, json!({}));
    assert_eq!(states(&report), json!(["held", "held", "held"]));
    assert_eq!(report.causes[0].held_by, "the scheduling preferences of Deployment app/web");
    let report = of_case(case, json!({ "flags": { "preference-policy": "Ignore" } }));
    assert_eq!(report.nodes.iter().filter(|node| node.removable).count(), 2);
}

#[test]
fn no_replacement_is_offered_that_would_never_be_launched() {
    assert_eq!(states(&of_case("bandwidth-requirement", json!({}))), json!(["unknown"]));
    assert_eq!(states(&of_case("auto-mode-false-replacement", json!({}))), json!(["busy"]));
}

#[test]
fn a_node_that_its_daemon_sets_fill_is_held_and_not_busy() {
    let report = of_case("daemons-above-threshold", json!({}));
    assert_eq!(states(&report), json!(["busy", "held", "held"]));
    assert!(report.causes[0].help.as_ref().unwrap().contains("--ignore-daemonsets-utilization"));
}

#[test]
fn among_many_tainted_pools_a_pod_finds_its_own_and_the_report_names_a_few() {
    let team = |index: usize| json!({ "key": "team", "value": format!("t{index}"), "effect": "NoSchedule" });
    let tainted = |name: &str, index| {
        node(name, &format!("t{index}")).with(json!({ "spec": { "taints": [team(index)] } }))
    };
    let report = |own: &[&str]| {
        let others = (0..20).map(|index| tainted(&format!("n{index}"), index));
        let busy = (0..20).flat_map(|index| {
            running(&format!("big{index}"), 1, &format!("n{index}"), &asking(json!({ "cpu": "3" })))
        });
        let own = own.iter().map(|name| tainted(name, 99));
        let pods = running("web", 1, "x", &json!({ "spec": { "tolerations": [team(99)] } }));
        let big = running("big", 1, "y", &asking(json!({ "cpu": "3" })));
        let all = snapshot(others.chain(busy).chain(own).chain(pods).chain(big));
        blockers(&all, &request(json!({ "only": ["x"] }))).unwrap()
    };
    assert!(report(&["x", "y"]).nodes[0].removable);
    assert_eq!(report(&["x"]).nodes[0].reasons[0].message.matches("untolerated taint").count(), 5);
}

#[test]
fn replicas_that_keep_apart_on_most_nodes_find_the_vacant_ones() {
    let term = json!({ "topologyKey": "kubernetes.io/hostname", "labelSelector": { "matchLabels": { "app": "web" } } });
    let apart = json!({ "spec": { "affinity": { "podAntiAffinity": { "requiredDuringSchedulingIgnoredDuringExecution": [term] } } } });
    let mut objects = running("web", 70, "", &apart);
    for (index, pod) in objects.iter_mut().take(70).enumerate() {
        pod["spec"]["nodeName"] = format!("n{index}").into();
    }
    objects.extend((0..72).map(|index| node(&format!("n{index}"), "p")));
    for index in 70..72 {
        let big = asking(json!({ "cpu": "3" }));
        objects.extend(running(&format!("big{index}"), 1, &format!("n{index}"), &big));
    }
    let report = blockers(&snapshot(objects), &request(json!({}))).unwrap();
    assert_eq!(report.nodes.iter().filter(|node| node.removable).count(), 2);
    assert_eq!(report.causes[0].held_by, "the pod affinity rules of Deployment default/web");
}
