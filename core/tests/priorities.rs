//! The priorities, against Go's own answers; and edits of them.
#![allow(clippy::unwrap_used)]

mod objects;

use std::time::SystemTime;

use objects::*;
use poolwright_core::{
    priorities::{
        self, EditRequest, EditTextRequest, PoolPatternRequest, PrioritiesRequest, quote_meta,
    },
    snapshot::Kind,
    steps::{PriorityEditWork, UndoWork, Write},
};
use proptest::{prelude::*, test_runner::RngSeed};

fn lines(text: &str) -> impl Iterator<Item = Value> {
    text.lines().map(|line| serde_json::from_str(line).unwrap())
}

#[test]
fn patterns_are_accepted_matched_and_quoted_as_in_go() {
    let mut cases = lines(include_str!("vectors/regex.jsonl"));
    let ids = cases.next().unwrap()["ids"].take();
    for case in cases {
        let question = json!({ "text": format!("1: [{}]", case["pattern"]), "groups": ids });
        let ranking = priorities::rank(None, &request(question));
        assert_eq!(ranking.is_ok(), case["valid"], "{case}");
        if let Ok(ranking) = ranking {
            let matched = ranking.groups.iter().filter(|group| group.priority.is_some());
            let places =
                matched.map(|group| ids.as_array().unwrap().iter().position(|id| *id == group.id));
            assert_eq!(json!(Vec::from_iter(places)), case["matches"], "{case}");
        }
    }
    for case in lines(include_str!("vectors/regex-quote.jsonl")) {
        assert_eq!(quote_meta(case["text"].as_str().unwrap()), case["quoted"]);
    }
}

#[test]
fn both_dialects_read_as_the_autoscaler_does() {
    for case in lines(include_str!("vectors/priorities.jsonl")) {
        let manifest = priorities(case["yaml"].as_str().unwrap());
        let read = |version: Value| {
            let list = priorities::show(
                Some(&snapshot([manifest.clone()])),
                &request(json!({ "autoscaler_version": version })),
            );
            list.map_or(json!("invalid"), |list| json!(list.priorities))
        };
        assert_eq!(
            (read("1.34".into()), read("1.35".into())),
            (case["until_1_34"].clone(), case["from_1_35"].clone()),
            "{case}"
        );
        let is_refused = case["until_1_34"] == "invalid" || case["from_1_35"] == "invalid";
        assert_eq!(read(Value::Null) == "invalid", is_refused, "{case}");
    }
}

#[test]
fn lint_points_into_the_users_own_file() {
    let manifest = |key: &str, rules: &str| {
        let head = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: cluster-autoscaler-priority-expander\n";
        format!("{head}data:\n  {key}: |-\n    {}\n", rules.replace('\n', "\n    "))
    };
    for (text, code, place) in [
        (manifest("priorities", "10:\n- .*\n- 'é(('"), "invalid-pattern", (9, 7)),
        (manifest("priority", "10: [a]"), "wrong-data-key", (6, 3)),
        ("10:\n- *spot*".into(), "invalid-yaml", (2, 3)),
        ("10: [a\n".into(), "invalid-yaml", (0, 0)),
        ("'10': [.*]".into(), "quoted-priority", (1, 1)),
        ("10: [a]\n10: [.*]".into(), "repeated-priority", (2, 1)),
        ("10:\n  -\n".into(), "empty-pattern", (2, 3)),
        ("-2: [.*]".into(), "never-wins", (1, 1)),
        ("10: [.*, gpu]".into(), "unmatched-rule", (1, 10)),
        ("20: [.*]\n10: [spot]".into(), "shadowed-rule", (2, 6)),
        ("10: [spot]".into(), "unmatched-group", (0, 0)),
        ("10:\n- 010\n- .*".into(), "version-dependent", (2, 3)),
    ] {
        let findings = priorities::lint(
            None,
            &PrioritiesRequest::default().text(&text).groups(["spot-a", "base"]),
        )
        .unwrap()
        .findings;
        let found = findings.iter().find(|it| it.code == code);
        assert!(found.is_some_and(|it| it.help.is_some()), "{text}: {findings:?}");
        assert!(
            place == (0, 0)
                || found.unwrap().line == Some(place.0) && found.unwrap().column >= Some(place.1),
            "{text}: {found:?}"
        );
    }
}

#[test]
fn lint_knows_who_reads_and_who_owns_the_config_map() {
    let container = json!({ "name": "cluster-autoscaler", "args": ["--expander", "least-waste"] });
    let autoscaler =
        deployment("ca", 1).with_template(json!({ "spec": { "containers": [container] } }));
    let owned = priorities("10: [.*]")
        .with(json!({ "metadata": { "labels": { "app.kubernetes.io/managed-by": "Helm" } } }));
    let lint = priorities::lint(Some(&snapshot([autoscaler, owned])), &Default::default()).unwrap();
    assert_eq!(
        codes(&lint.findings),
        ["warning expander-not-priority", "warning managed-config-map"]
    );
}

#[test]
fn a_pools_pattern_matches_a_shortened_gke_name_and_no_other_pool() {
    let gke = |name: &str, pool| {
        node(name, pool)
            .with(json!({ "spec": { "providerID": format!("gce://p/us-east1-b/{name}") } }))
    };
    let cluster = snapshot([
        gke("gke-shop-primary-node-poo-f37b357d-x1y2", "primary-node-pool"),
        gke("gke-shop-pool-1-0a1b2c3d-abcd", "pool-1"),
        gke("gke-shop-pool-10-9f8e7d6c-abcd", "pool-10"),
    ]);
    for pool in ["primary-node-pool", "pool-1", "pool-10"] {
        let found =
            priorities::pattern_for(Some(&cluster), &PoolPatternRequest::new(pool)).unwrap();
        assert!(
            matches!(&found.matches[..], [only] if only.contains(&pool[..pool.len().min(16)])),
            "{found:?}"
        );
        assert_eq!(found.pattern == format!(".*{pool}.*"), pool == "pool-10");
    }
}

#[test]
fn an_empty_gke_group_goes_to_the_pool_that_lacks_one_in_its_zone() {
    let id = |zone, hash| {
        format!(
            "https://x/projects/p/zones/{zone}/instanceGroups/gke-primary-gke-clus-primary-node-poo-{hash}-grp"
        )
    };
    let ids = [id("a", "00000001"), id("b", "00000002"), id("a", "00000003")];
    let status: String = ids.iter().map(|id| format!("- name: {id}\n")).collect();
    let machine = "gce://p/a/gke-primary-gke-clus-primary-node-poo-00000001-x1y2";
    let cluster = snapshot([
        node("a", "primary-node-pool-1").with(json!({ "spec": { "providerID": machine } })),
        config_map(
            "cluster-autoscaler-status",
            json!({ "status": format!("nodeGroups:\n{status}") }),
        ),
    ]);
    let matches = |pool| {
        priorities::pattern_for(Some(&cluster), &PoolPatternRequest::new(pool)).unwrap().matches
    };
    assert_eq!(matches("primary-node-pool-1"), ids[..2]);
    assert_eq!(matches("primary-node-pool-2"), ids[2..]);
    let pools = poolwright_core::pools::pools(&cluster).unwrap().pools;
    assert_eq!(pools.last().unwrap().groups, ids[..2]);
}

#[test]
fn a_cluster_api_pools_pattern_matches_its_machine_deployment() {
    let owner = json!({ "cluster.x-k8s.io/owner-kind": "MachineSet", "cluster.x-k8s.io/owner-name": "md-0-abcde" });
    let cluster =
        snapshot([json!({ "kind": "Node", "metadata": { "name": "a", "annotations": owner } })]);
    let found = priorities::pattern_for(Some(&cluster), &PoolPatternRequest::new("md-0-abcde"));
    assert_eq!(found.unwrap().pattern, "^MachineDeployment/default/md-0$");
}

#[test]
fn a_namespace_flag_that_is_a_variable_means_the_autoscalers_own() {
    let container =
        json!({ "name": "cluster-autoscaler", "args": ["--namespace=$(POD_NAMESPACE)"] });
    let autoscaler =
        deployment("ca", 1).with_template(json!({ "spec": { "containers": [container] } }));
    let rules = priorities("10: [a]").with(json!({ "metadata": { "namespace": "default" } }));
    assert_eq!(snapshot([autoscaler, rules]).priorities_text(), Some("10: [a]"));
}

#[test]
fn an_edit_that_would_not_do_what_is_meant_says_so() {
    let groups = ["aks-spot-1-vmss", "aks-spotbig-2-vmss"];
    let edit = |text: &str| EditTextRequest::new(text).pools(["spot"]).groups(groups).priority(10);
    let shared = priorities::remove(None, &edit("10: [.*spot.*]")).unwrap();
    assert_eq!(
        (&*shared.text, codes(&shared.change.findings)),
        ("10: [.*spot.*]", vec!["warning no-such-rule".into()])
    );
    let lower = priorities::add(None, &edit("100: [.*spot.*]")).unwrap();
    assert_eq!(codes(&lower.change.findings), ["warning shadowed-rule"]);
    let misspelt =
        priorities("").with(json!({ "data": { "priorities": null, "priority": "5: [a]" } }));
    let refusal = priorities::add(None, &edit(&misspelt.to_string())).unwrap_err();
    assert_eq!(codes(refusal.findings()), ["error wrong-data-key"]);
}

#[test]
fn an_edit_of_a_manifest_changes_only_the_lines_concerned() {
    let before = "\u{feff}# top\r\nkind: ConfigMap\r\nmetadata: {name: cluster-autoscaler-priority-expander}\r\ndata:\r\n  priorities: |\r\n    10:   # low\r\n        - '.*a.*'\r\n  other: x\r\n";
    let added = priorities::add(None, &EditTextRequest::new(before).pools(["b"]).priority(10))
        .unwrap()
        .text;
    assert_eq!(added, before.replace("  other", "        - '.*b.*'\r\n  other"));
    assert_eq!(
        priorities::remove(None, &EditTextRequest::new(added).pools(["b"])).unwrap().text,
        before
    );
}

fn any_rules() -> impl Strategy<Value = String> {
    let item = r#"(\.\*[abc]\.\*|'\.\*[abc]\.\*'|"[abc]")"#;
    let list = format!(
        "( # note)?\n(# above\n)?(  - {item}( # why)?\n){{1,3}}\n?| \\[{item}(, {item})?\\]\n|\n"
    );
    let entry = move |key: u8| {
        proptest::option::of(proptest::string::string_regex(&format!("{key}:({list})")).unwrap())
    };
    (entry(100), entry(5), entry(20), "(# head\n|---\n)?", any::<[bool; 2]>()).prop_map(
        |(a, b, c, head, [crlf, trim])| {
            let text = head + &[a, b, c].into_iter().flatten().collect::<String>() + "1: [z]\n";
            let text = if trim { text.trim_end() } else { &text };
            text.replace('\n', if crlf { "\r\n" } else { "\n" })
        },
    )
}

fn apply(config_map: Value, write: Option<Write>) -> Value {
    match write {
        Some(Write::Patch(patch)) => config_map.with(patch),
        _ => config_map,
    }
}

/// The ConfigMap with a pool added or removed, and that operation's id.
fn edit(config_map: Value, pool: &str, is_adding: bool) -> (Value, String) {
    let before = snapshot([config_map.clone()]);
    let edit = EditRequest::default().pools([pool]);
    let plan = if is_adding { PriorityEditWork::add } else { PriorityEditWork::remove };
    let work = plan(&before, &edit, SystemTime::UNIX_EPOCH).unwrap();
    let write = work.operation.prioritize(&before, &work.change);
    (apply(config_map, write), work.operation.id().to_owned())
}

fn undo(config_map: Value, id: Option<String>) -> Value {
    let work = UndoWork::new(
        &snapshot([config_map.clone()]),
        &request(json!({ "id": id })),
        SystemTime::UNIX_EPOCH,
    );
    let reverted = work.unwrap().revert(Kind::ConfigMap, &config_map).unwrap();
    apply(config_map, reverted.map(|(write, _)| write))
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn an_edit_then_its_undo_is_the_identity(text in any_rules(), pool in "[abcd]", is_adding: bool, theirs in "(\n7: \\[gpu\\])?") {
        let (edited, _) = edit(priorities(&text), &pool, is_adding);
        let after = edited["data"]["priorities"].as_str().unwrap().to_owned();
        let undone = undo(edited.with(json!({ "data": { "priorities": after + &theirs } })), None);
        let rules = |text: &Value| {
            let mut rules = priorities::show(None, &request(json!({ "text": text }))).unwrap().priorities;
            rules.values_mut().for_each(|list| { list.sort(); list.dedup(); });
            rules
        };
        prop_assert_eq!(rules(&undone["data"]["priorities"]), rules(&json!(text.clone() + &theirs)));
        prop_assert!(!theirs.is_empty() || undone["data"]["priorities"] == text);
    }

    #[test]
    fn two_additions_are_undone_in_either_order(text in any_rules(), is_in_order: bool) {
        let text = text.trim_end().to_owned() + if text.contains('\r') { "\r\n" } else { "\n" };
        prop_assume!(is_in_order || text.lines().all(|line| line != "100:"));
        let (edited, first) = edit(priorities(&text), "x", true);
        let (edited, _) = edit(edited, "y", true);
        let undone = undo(undo(edited, (!is_in_order).then_some(first)), None);
        prop_assert_eq!(&undone["data"]["priorities"], &json!(text));
    }
}
