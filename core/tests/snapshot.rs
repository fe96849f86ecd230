//! Reading dumps, and finding the pools in them.
#![allow(clippy::unwrap_used)]

mod objects;

use objects::*;
use poolwright_core::{Snapshot, pools::pools, snapshot::SnapshotBuilder};

const EXAMPLE: &str = include_str!("../../docs/examples/cluster.json");

fn read(bytes: &[u8]) -> poolwright_core::Result<Snapshot> {
    let mut builder = SnapshotBuilder::default();
    builder.read(bytes)?;
    builder.finish(&Default::default())
}

#[test]
fn every_way_of_saving_a_dump_reads_the_same() {
    let whole: Value = serde_json::from_str(EXAMPLE).unwrap();
    let items = whole["items"].as_array().unwrap();
    let yaml = |value: &Value| serde_yaml::to_string(value).unwrap();
    let utf16 = |text: &str| {
        Vec::from_iter(
            format!("\u{feff}{text}")
                .replace('\n', "\r\n")
                .encode_utf16()
                .flat_map(u16::to_le_bytes),
        )
    };
    let expected = json!(read(EXAMPLE.as_bytes()).unwrap())["items"].take();
    assert_eq!(expected, whole["items"], "a snapshot of format 1 must read back whole");
    for bytes in [
        format!("\u{feff}{whole:#}").into_bytes(),
        format!("{whole}\nCluster info dumped to standard output\n").into_bytes(),
        format!("{whole}\r\nCluster info dumped to standard output").into_bytes(),
        format!("{}Cluster info dumped to standard output\n", yaml(&whole)).into_bytes(),
        utf16(EXAMPLE),
        utf16(&yaml(&whole)),
        items.iter().map(|item| format!("{item}\n")).collect::<String>().into_bytes(),
        items
            .iter()
            .map(|item| format!("---\n# one\n{}", yaml(item)))
            .collect::<String>()
            .into_bytes(),
    ] {
        assert_eq!(json!(read(&bytes).unwrap())["items"], expected);
    }
    let typed = r#"{"items": [{"metadata": {"name": "a", "labels": null}}], "kind": "NodeList"}"#;
    assert_eq!(read(typed.as_bytes()).unwrap().nodes().len(), 1);
}

#[test]
fn characters_that_straddle_the_readers_window_stay_whole() {
    for padding in ["", " ", "  ", "   "] {
        let text = format!("1: [a] # {}", "😀".repeat(200_000));
        let dump = format!("{padding}{}", json!([priorities(&text)]));
        assert!(read(dump.as_bytes()).unwrap().priorities_text() == Some(&text));
    }
}

#[test]
fn a_long_yaml_dump_keeps_its_characters_and_the_places_of_its_faults() {
    let text = format!("1: [a] # {}", "😀".repeat(1000));
    let item = serde_yaml::to_string(&[priorities(&text)]).unwrap();
    let start = format!("apiVersion: v1\nitems:\n{}", item.repeat(300));
    let read = |end: &[u8]| read(&[start.as_bytes(), end].concat());
    assert!(read(b"kind: List\n").unwrap().priorities_text() == Some(&text));
    for (end, code) in [
        (&b"- kind: Node\n  metadata: {name: \"a"[..], "truncated-input"),
        (b"- kind: Node\n  a: \xe9\n", "invalid-encoding"),
        (b"- kind: Node\n  a: @\nkind: List\n", "invalid-yaml"),
    ] {
        let error = read(end).unwrap_err();
        assert_eq!((error.code(), error.position().unwrap().0), (code, start.lines().count() + 2));
    }
}

#[test]
fn merge_keys_count_in_a_list_of_objects() {
    let text = "- {kind: Node, metadata: &a {name: a, labels: {agentpool: p}}}
- {kind: Node, metadata: {<<: *a, name: b}}";
    assert_eq!(read(text.as_bytes()).unwrap().nodes_of("p").unwrap().len(), 2);
}

#[test]
fn over_a_million_objects_are_refused() {
    for start in [r#"{"items": ["#, r#"{"kind": "NamespaceList", "items": ["#] {
        let error = read(format!("{start}{}", "{},".repeat(1_000_010)).as_bytes()).unwrap_err();
        assert_eq!(error.message(), "the input holds over a million objects");
    }
}

#[test]
fn a_wrong_file_is_told_for_what_it_is() {
    let bomb: String = (1..40).map(|n| format!("a{n}: &a{n} [*a{0}, *a{0}]\n", n - 1)).collect();
    for (text, code) in [
        (" \n", "empty-input"),
        ("NAME   STATUS\nnode-1 Ready\n", "kubectl-table"),
        ("kind: Pod\nmetadata:\n  name: {{ .Values.name }}\n", "unrendered-template"),
        ("```yaml\nkind: Pod\n```\n", "pasted-text"),
        ("kind:\u{a0}Pod\n", "pasted-text"),
        ("kind: Node\n", "invalid-object"),
        (&EXAMPLE[..9000], "truncated-input"),
        ("apiVersion: v1\nitems:\n- kind: Node\n  metadata: {name: a}\n", "truncated-input"),
        (r#"{"poolwright": {"format": 2}, "kind": "List", "items": []}"#, "newer-format"),
        (&format!("a0: &a0 x\n{bomb}"), "input-too-large"),
        (&format!(r#"{{"x": [{}0]}}"#, "0,".repeat(1_000_000)), "input-too-large"),
        (&format!("x: [{}]", "0,".repeat(1_000_000)), "input-too-large"),
        (&"- ".repeat(200), "input-too-large"),
        (&format!(r#"{{"a": [{0}0], "b": [{0}0]}}"#, "0,".repeat(500_000)), "input-too-large"),
    ] {
        assert_eq!(read(text.as_bytes()).unwrap_err().code(), code, "{text:.200}");
    }
    let error =
        read(pod("a").with(asking(json!({ "cpu": "1e9999999999" }))).to_string().as_bytes())
            .unwrap_err();
    assert!(
        error.message().starts_with("Pod a, at spec.containers[0].resources.requests.cpu: "),
        "{error}"
    );
}

#[test]
fn pools_say_so_when_the_priorities_are_invalid() {
    let found = |more: &[Value]| {
        codes(&pools(&snapshot([&[node("a", "p"), pod("x")], more].concat())).unwrap().findings)
    };
    assert_eq!(found(&[priorities("10: ['*']")]), ["warning invalid-priorities"]);
    assert!(found(&[]).is_empty());
}

#[test]
fn every_providers_pool_label_and_spot_marker_is_known() {
    for metadata in [
        json!({ "labels": { "cloud.google.com/gke-nodepool": "p", "cloud.google.com/gke-provisioning": "spot" } }),
        json!({ "labels": { "eks.amazonaws.com/nodegroup": "p", "eks.amazonaws.com/capacityType": "SPOT" } }),
        json!({ "labels": { "alpha.eksctl.io/nodegroup-name": "p", "node-lifecycle": "spot" } }),
        json!({ "labels": { "kubernetes.azure.com/agentpool": "p", "kubernetes.azure.com/scalesetpriority": "spot" } }),
        json!({ "labels": { "agentpool": "p", "kubernetes.azure.com/priority": "spot" } }),
        json!({ "labels": { "kops.k8s.io/instancegroup": "p", "node-role.kubernetes.io/spot-worker": "true" } }),
        json!({ "labels": { "karpenter.sh/nodepool": "p", "agentpool": "x", "karpenter.sh/capacity-type": "spot" } }),
        json!({ "labels": { "cluster.x-k8s.io/interruptible": "" }, "annotations": { "cluster.x-k8s.io/owner-name": "p" } }),
    ] {
        let node =
            json!({ "kind": "Node", "metadata": metadata.clone().with(json!({ "name": "a" })) });
        let pool = pools(&snapshot([node])).unwrap().pools.remove(0);
        assert_eq!(
            (pool.name.as_deref(), pool.spot, pool.cpu.requested),
            (Some("p"), 1, None),
            "{metadata}"
        );
    }
}
