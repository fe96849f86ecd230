//! The annotator's choices, the controllers' configuration files, and the election.
#![allow(clippy::unwrap_used)]

use std::time::Duration;

use poolwright_core::{
    Snapshot,
    annotator::*,
    controllers::*,
    steps::{Election, LeaseRecord},
};
use serde_json::{Value, json};

const SAFE_TO_EVICT: &str = "cluster-autoscaler.kubernetes.io/safe-to-evict";
const ADDED_MARK: &str = "poolwright/added-safe-to-evict";

#[test]
fn the_annotator_skips_what_eviction_would_destroy_and_undoes_only_its_own() {
    let pod = |name: &str, owner: &str, annotations: Value, phase: &str| {
        let owner = json!({ "kind": owner, "name": "o", "controller": !owner.is_empty() });
        let metadata = json!({ "name": name, "namespace": "n", "ownerReferences": [owner], "annotations": annotations });
        json!({ "apiVersion": "v1", "kind": "Pod", "metadata": metadata, "status": { "phase": phase } })
    };
    let items = [
        json!({ "apiVersion": "v1", "kind": "Namespace", "metadata": { "name": "n", "labels": { "team": "a" } } }),
        pod("bare", "", json!({}), "Running"),
        pod("daemon", "DaemonSet", json!({}), "Running"),
        pod("done", "ReplicaSet", json!({}), "Failed"),
        pod("empty", "ReplicaSet", json!({ SAFE_TO_EVICT: "" }), "Running"),
        pod("job", "Job", json!({}), "Running"),
        pod("mirror", "Node", json!({ "kubernetes.io/config.mirror": "x" }), "Running"),
        pod("ours", "ReplicaSet", json!({ SAFE_TO_EVICT: "true", ADDED_MARK: "v1" }), "Running"),
        pod("theirs", "ReplicaSet", json!({ SAFE_TO_EVICT: "true" }), "Running"),
        pod("web", "ReplicaSet", json!({}), "Running"),
    ];
    let snapshot: Snapshot = json!({ "kind": "List", "items": items }).to_string().parse().unwrap();
    let plan = |request| plan_annotations(&snapshot, &request).unwrap();

    let report = plan(AnnotateRequest::default().namespace_selector("team in (a, b), !off"));
    assert_eq!((report.changed, report.unchanged), (vec!["n/web".into()], 3));
    assert_eq!(
        json!(report.skipped),
        json!({ "bare": 1, "daemon_set": 1, "finished": 1, "job": 1, "mirror": 1 })
    );
    assert_eq!(plan(AnnotateRequest::default().all_pods(true)).changed.len(), 6);
    assert_eq!(plan(AnnotateRequest::default().undo(true)).changed, ["n/ours"]);
    assert!(plan(AnnotateRequest::default().namespace_selector("team=b")).changed.is_empty());
}

#[test]
fn a_bad_configuration_is_refused_with_its_line() {
    let resizer = "resizers:\n- deployment: d\n  container: c\n  policy:\n    cpu: 1\n";
    let config =
        parse_controllers_config(&ParseConfigRequest::new(format!("\u{feff}---\n{resizer}---\n")))
            .unwrap();
    assert_eq!(config.resizers[0].policy.cpu.as_deref(), Some("1"));
    for (more, line, word) in [
        ("    memory: 1GB", 6, "1GB"),
        ("    acceptance_offset: 101", 6, "101"),
        ("    threshold: many", 6, "many"),
        ("    cpus: 1", 6, "cpus"),
        ("    cpu: 2", 6, "line 5"),
        ("  poll_period: 0s", 6, "0s"),
        ("- {deployment: d, container: c, policy: {cpu: 2}}", 6, "same container"),
        ("- {container: c}", 6, "deployment"),
        ("version: 2", 6, "version"),
        ("listen: nowhere", 6, "nowhere"),
        ("annotator:", 6, "annotator: {}"),
        ("leader_election:\n  lease_duration: 5s", 6, "lease duration"),
        ("---\nversion: 1", 7, "second"),
        ("\tx: [", 6, "YAML"),
    ] {
        let error = parse_controllers_config(&ParseConfigRequest::new(format!("{resizer}{more}")))
            .unwrap_err();
        assert_eq!(error.position().unwrap().0, line, "{error}");
        assert!(format!("{error} {:?}", error.help()).contains(word), "{error}");
    }
    for (text, code) in [
        ("# nothing", "empty-input"),
        ("version: 1", "invalid-config"),
        (&("[".repeat(40) + &"]".repeat(40)), "input-too-large"),
        ("a: &a [*a]", "input-too-large"),
    ] {
        assert_eq!(
            parse_controllers_config(&ParseConfigRequest::new(text)).unwrap_err().code(),
            code,
            "{text}"
        );
    }
}

#[test]
fn cost_managers_file_gives_an_annotator_of_every_pod() {
    let parse = |rest: &str| {
        let head = "apiVersion: cost-manager.io/v1alpha1\nkind: CostManagerConfiguration";
        parse_cost_manager_config(&ParseConfigRequest::new(format!("{head}\n{rest}")))
    };
    let on = "controllers: [pod-safe-to-evict-annotator]\npodSafeToEvictAnnotator:\n  namespaceSelector:";
    let annotator = |selector| parse(&format!("{on} {selector}")).map(|c| c.annotator.unwrap());
    for everything in ["", "null", "{}"] {
        assert_eq!(
            json!(annotator(everything).unwrap()),
            json!({ "namespace_selector": null, "all_pods": true })
        );
    }
    let both = "{matchLabels: {a: b}, matchExpressions: [{key: c, operator: DoesNotExist}]}";
    let selector = annotator(both).unwrap().namespace_selector.unwrap();
    assert_eq!(selector.parse::<poolwright_core::Selector>(), "a in (b),!c".parse());
    let error = annotator("{matchExpressions: [{key: c, operator: In}]}").unwrap_err();
    assert_eq!((error.code(), error.position().unwrap().0), ("invalid-selector", 5));
    for (rest, word) in [
        ("controllers: [pod-safe-to-evict-annotator, spot-migrator]", "spot-migrator"),
        ("controllers: ['*']", "*"),
        ("controllers: []", "no controller"),
        ("Controllers: []", "Controllers"),
    ] {
        assert!(parse(rest).unwrap_err().message().contains(word), "{rest}");
    }
}

#[test]
fn a_lease_is_free_after_the_holders_deadline_and_within_its_duration() {
    let (times, seconds) = (LeaderElectionConfig::default().times().unwrap(), Duration::from_secs);
    let lease = |holder, version| Some(LeaseRecord { holder, version, duration: seconds(15) });
    let mut election = Election::new("me", times);
    assert_eq!(election.observe(lease("other", "1"), seconds(0)), seconds(15));
    // Renewed between the two looks, so at second 0 at the earliest and second 2 at the latest.
    assert_eq!(election.observe(lease("other", "2"), seconds(2)), seconds(13));
    assert_eq!(election.observe(None, seconds(14)), seconds(1));
    assert_eq!(election.observe(lease("other", "2"), seconds(15)), seconds(0));
    assert!(election.observe(lease("other", "3"), seconds(500)) > times.renew_deadline);
    assert_eq!(election.observe(lease("", "4"), seconds(501)), seconds(0));
}
