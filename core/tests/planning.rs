//! What a migration's plan foresees.
#![allow(clippy::unwrap_used)]

mod objects;

use objects::*;
use poolwright_core::migration::{Migration, plan_migration};

fn plan(objects: Vec<Value>, flags: Value) -> Migration {
    let base = [
        node("old-0", "old"),
        node("new-0", "new"),
        json!({ "kind": "Service", "metadata": { "name": "kubernetes" } }),
        json!({ "kind": "APIService", "metadata": { "name": "v1.apps" } }),
        budget("elsewhere", json!({})).with(json!({ "metadata": { "namespace": "x" } })),
    ];
    let question = json!({ "pools": ["old"], "to": ["new"] }).with(flags);
    let mut plan =
        plan_migration(&snapshot(base.into_iter().chain(objects)), &request(question)).unwrap();
    plan.findings.retain(|finding| finding.code != "no-autoscaler");
    plan
}

fn web(replicas: usize, template: Value, more: &[Value]) -> Vec<Value> {
    let template = template.with(json!({ "metadata": { "labels": { "pod-template-hash": "1" } } }));
    [running("web", replicas, "old-0", &template), more.into()].concat()
}

fn annotated(key: &str, value: &str) -> Value {
    json!({ "metadata": { "annotations": { key: value } } })
}

fn status(max: u32) -> Value {
    let group = |name, max| {
        format!(
            "- name: gke-c-{name}-0a1b2c3d-grp\n  health: {{status: Healthy, cloudProviderTarget: 1, minSize: 0, maxSize: {max}}}\n"
        )
    };
    config_map(
        "cluster-autoscaler-status",
        json!({ "status": format!("nodeGroups:\n{}{}", group("old", 9), group("new", max)) }),
    )
}

#[test]
fn each_case_gets_its_finding() {
    let (none, rule) = (json!({}), |rule| budget("web", rule));
    let used_up = json!({ "status": { "disruptionsAllowed": 0, "currentHealthy": 2, "desiredHealthy": 2, "expectedPods": 3 } });
    let everything = rule(json!({ "maxUnavailable": 1 })).with(
        json!({ "metadata": { "name": "all" }, "spec": { "selector": { "matchLabels": null } } }),
    );
    let selecting = |pool| json!({ "spec": { "nodeSelector": { POOL_LABEL: pool } } });
    let large = asking(json!({ "cpu": "3" }));
    for (objects, expected) in [
        (web(2, none.clone(), &[]), vec![]),
        (
            web(1, none.clone(), &[rule(json!({ "minAvailable": 1 }))]),
            vec!["error budget-never-allows"],
        ),
        (
            web(3, none.clone(), &[rule(json!({ "maxUnavailable": 0 }))]),
            vec!["error budget-never-allows"],
        ),
        (
            web(3, none.clone(), &[rule(json!({ "minAvailable": "70%" }))]),
            vec!["error budget-never-allows"],
        ),
        (
            web(2, none.clone(), &[rule(json!({ "maxUnavailable": 1 })), everything]),
            vec!["error overlapping-budgets"],
        ),
        (
            web(3, none.clone(), &[rule(json!({ "maxUnavailable": 1 })).with(used_up)]),
            vec!["warning budget-used-up"],
        ),
        (web(2, selecting("old"), &[]), vec!["error unschedulable"]),
        (web(2, asking(json!({ "cpu": "5" })), &[]), vec!["error unschedulable"]),
        (web(3, large.clone(), &[status(3)]), vec!["info needs-more-nodes"]),
        (web(3, large, &[status(2)]), vec!["error no-room", "error pool-at-maximum"]),
        (web(2, selecting("third"), &[node("third-0", "third")]), vec!["warning outside-targets"]),
        (
            web(2, annotated("cluster-autoscaler.kubernetes.io/safe-to-evict", "false"), &[]),
            vec!["error do-not-evict"],
        ),
        (web(2, annotated("karpenter.sh/do-not-disrupt", "true"), &[]), vec!["error do-not-evict"]),
        (web(1, none.clone(), &[]), vec!["warning single-replica"]),
        (
            web(2, none.clone(), &[budget("typo", json!({ "minAvailable": 1 }))]),
            vec!["warning budget-selects-nothing"],
        ),
        (
            web(2, json!({ "spec": { "schedulerName": "other" } }), &[]),
            vec!["warning placement-unknown"],
        ),
    ] {
        let plan = plan(objects, json!({ "no_surge": true }));
        assert_eq!(codes(&plan.findings), expected, "{:#?}", plan.findings);
        assert!(
            plan.findings
                .iter()
                .filter(|it| it.is_error())
                .all(|it| it.object.is_some() && it.help.is_some())
        );
    }
}

#[test]
fn new_nodes_are_counted_after_their_daemon_sets() {
    let agent = daemon_set("agent").with_template(asking(json!({ "cpu": "1500m" })));
    let added = |more: &[Value]| {
        plan(web(8, asking(json!({ "cpu": "1" })), more), json!({})).growth[0].nodes
    };
    assert_eq!((added(&[]), added(&[agent])), (1, 2));
}

#[test]
fn flags_overrule_only_what_they_name() {
    let solo = || {
        web(
            1,
            annotated("karpenter.sh/do-not-disrupt", "true"),
            &[budget("web", json!({ "minAvailable": 1 }))],
        )
    };
    let errors = |flags| {
        Vec::from_iter(
            plan(solo(), flags).findings.iter().filter(|it| it.is_error()).map(|it| it.code),
        )
    };
    assert_eq!(errors(json!({ "force": true, "no_surge": true })), ["budget-never-allows"]);
    assert_eq!(errors(json!({})), ["do-not-evict"]);
    assert_eq!(errors(json!({ "force": true })), [""; 0]);
    let skipping = plan(solo(), json!({ "skip_blocked": true }));
    assert!(skipping.require_clear().is_ok() && skipping.surges.is_empty());
    assert_eq!(skipping.stayed, ["default/web-0"]);
}

#[test]
fn a_surge_gets_past_one_budget_unless_that_wants_more_pods_than_there_are() {
    let errors = |budgets: &[Value]| {
        let findings = plan(web(2, json!({}), budgets), json!({})).findings;
        Vec::from_iter(findings.iter().filter(|it| it.is_error()).map(|it| it.code))
    };
    let at_least = |count| budget("web", json!({ "minAvailable": count }));
    assert_eq!(errors(&[at_least(2)]), [""; 0]);
    assert_eq!(errors(&[at_least(3)]), ["budget-never-allows"]);
    let second = at_least(1).with(json!({ "metadata": { "name": "second" } }));
    assert_eq!(errors(&[at_least(2), second]), ["overlapping-budgets"]);
}

#[test]
fn a_claim_is_safe_to_surge_with_only_if_two_nodes_may_use_it_alike() {
    let volume = json!({ "name": "data", "persistentVolumeClaim": { "claimName": "data" } });
    let surges = |modes: &[&str]| {
        let claim = json!({ "kind": "PersistentVolumeClaim", "metadata": { "name": "data", "namespace": "default" }, "spec": { "accessModes": modes, "volumeName": "disk" } });
        let objects = web(1, json!({ "spec": { "volumes": [volume] } }), &[claim]);
        plan(objects, json!({})).surges.len()
    };
    assert_eq!([surges(&["ReadOnlyMany"]), surges(&["ReadWriteOnce", "ReadWriteMany"])], [1, 1]);
    assert_eq!(surges(&["ReadWriteOnce", "ReadOnlyMany"]), 0);
}

#[test]
fn the_last_ready_replica_is_surged_or_warned_of() {
    let mut objects = web(2, json!({}), &[]);
    objects[1]["status"]["conditions"][0]["status"] = "False".into();
    let found = |flags: Value| codes(&plan(objects.clone(), flags).findings);
    assert_eq!(found(json!({})), [""; 0]);
    assert_eq!(found(json!({ "no_surge": true })), ["warning last-ready-replica"]);
    assert_eq!(found(json!({ "no_surge": true, "force": true })), ["warning single-replica"]);
}

#[test]
fn a_partial_dump_says_what_it_could_not_check() {
    let pods = running("web", 2, "old-0", &json!({})).into_iter().take(2);
    let cluster = snapshot(pods.chain([node("old-0", "old"), node("new-0", "new")]));
    let plan =
        plan_migration(&cluster, &request(json!({ "pools": ["old"], "to": ["new"] }))).unwrap();
    assert_eq!(plan.findings.iter().filter(|it| it.code == "not-checked").count(), 2);
    assert!(
        plan.require_clear().is_ok()
            && plan.moves.iter().all(|step| step.to.as_deref() == Some("new-0"))
    );
}

#[test]
fn moving_to_a_pool_with_no_nodes_is_not_taken_for_a_saving() {
    let pricing = json!({ "prices": ["item,monthly\npool/old,100\npool/new,30"] });
    let cost = |to| plan(web(2, json!({}), &[]), json!({ "to": [to], "pricing": pricing })).cost;
    let known = cost("new");
    assert_eq!(
        (known.monthly_before, known.monthly_after, known.difference_known),
        (Some(130.0), Some(30.0), true)
    );
    assert!(!cost("unborn").difference_known);
}

#[test]
fn a_target_with_no_nodes_is_normal_unless_it_is_nearly_anothers_name() {
    let cluster = snapshot([node("a", "old"), node("b", "spot-pool")]);
    let ask = |to, force| {
        plan_migration(&cluster, &request(json!({ "pools": ["old"], "to": [to], "force": force })))
    };
    assert!(codes(&ask("arm", false).unwrap().findings).contains(&"warning unknown-group".into()));
    assert!(
        ask("spot-pol", false).unwrap_err().help().unwrap().starts_with("did you mean spot-pool?")
    );
    assert!(ask("spot-pol", true).is_ok() && ask("spot", false).is_ok());
    let listed = snapshot([node("a", "old"), node("b", "spot-pool"), status(1)]);
    let short = plan_migration(&listed, &request(json!({ "pools": ["old"], "to": ["spot"] })));
    assert!(short.unwrap_err().help().unwrap().starts_with("did you mean spot-pool?"));
}
