//! Priorities in the values of the autoscaler's Helm chart, and bare ones made into a manifest.
#![allow(clippy::unwrap_used)]

use poolwright_core::priorities::{
    EditTextRequest, ManifestRequest, PrioritiesRequest, TextKind, add, lint, rank, remove, show,
    to_manifest,
};

const TEXT: &str = "replicaCount: 1\nexpanderPriorities: |-\n  10:\n    - .*base.*\nkind: x\n";
const MAP: &str = "ca:\n  expanderPriorities:\n    # ours\n    10:\n      - .*base.*\n  rbac: {}\n";

fn request(text: &str) -> PrioritiesRequest {
    PrioritiesRequest::default().text(text)
}

fn findings(request: &PrioritiesRequest) -> Vec<(&'static str, usize, usize)> {
    let findings = lint(None, request).unwrap().findings;
    findings.iter().map(|it| (it.code, it.line.unwrap(), it.column.unwrap())).collect()
}

fn with_spot(text: &str) -> String {
    add(None, &EditTextRequest::new(text).pools(["spot"])).unwrap().text
}

#[test]
fn every_layout_is_ranked_and_an_edit_can_be_taken_back() {
    for (layout, line) in [
        (TEXT, 4),
        (MAP, 5),
        ("expanderPriorities:\n  \"10\":\n  - .*base.*", 3),
        ("a:\n  b:\n    expanderPriorities: {10: [.*base.*]} # ours\n", 3),
        (r#"{"expanderPriorities": "10: ['.*base.*']"}"#, 1),
        (r#"{"expanderPriorities": {"10": [".*base.*"]}}"#, 1),
        ("off:\n  expanderPriorities: {}\non:\n  expanderPriorities:\n    10: [.*base.*]\n", 5),
        (
            "kind: HelmRelease\nspec:\n  values:\n    expanderPriorities: |\n      10: [.*base.*]\n",
            5,
        ),
    ] {
        for text in [layout.to_owned(), format!("\u{feff}{}", layout.replace('\n', "\r\n"))] {
            assert_eq!(TextKind::of(text.trim_start_matches('\u{feff}')), TextKind::HelmValues);
            let ranking = |text| rank(None, &request(text).groups(["base-1", "spot-1"])).unwrap();
            let best = &ranking(&text).groups[0];
            assert_eq!((&*best.id, best.line), ("base-1", Some(line)), "{text}");
            let edited = with_spot(&text);
            assert_eq!(ranking(&edited).winners, ["spot-1"], "{edited}");
            let back = remove(None, &EditTextRequest::new(edited).pools(["spot"])).unwrap();
            assert_eq!(back.text, text);
        }
    }
}

#[test]
fn an_edit_changes_only_the_rules() {
    assert_eq!(with_spot(TEXT), TEXT.replace("kind", "  100:\n    - .*spot.*\nkind"));
    assert_eq!(with_spot(MAP), MAP.replace("  rbac", "    100:\n      - .*spot.*\n  rbac"));
    let filled = "ca:\n  expanderPriorities: |- # none\n    100:\n    - .*spot.*\n  rbac: {}\n";
    for empty in [" {}", " \"\"", " ~", ""] {
        let text = format!("ca:\n  expanderPriorities:{empty} # none\n  rbac: {{}}\n");
        assert_eq!(findings(&request(&text)), [("no-priorities", 2, 3)]);
        assert_eq!(with_spot(&text), filled);
    }
    for text in [TEXT.into(), MAP.into(), MAP.replace("    # ours\n", "")] {
        let emptied = remove(None, &EditTextRequest::new(text).pools(["base"])).unwrap().text;
        assert!(show(None, &request(&emptied)).unwrap().priorities.is_empty(), "{emptied}");
    }
}

#[test]
fn findings_point_into_the_values() {
    assert_eq!(findings(&request(TEXT)), []);
    let glob = |text: &str| request(&text.replace(".*base.*", "'*a'")).autoscaler_version("1.35");
    assert_eq!(findings(&glob(TEXT)), [("invalid-pattern", 4, 7)]);
    assert_eq!(findings(&glob(MAP)), [("invalid-pattern", 5, 9)]);
    assert_eq!(findings(&request(MAP)), [("version-dependent", 2, 3)]);
    let unused = format!("extraArgs:\n  expander: least-waste\n{TEXT}");
    assert_eq!(findings(&request(&unused)), [("expander-not-priority", 2, 13)]);
}

#[test]
fn values_with_no_one_place_for_priorities_are_refused() {
    for (text, complaint) in [
        ("replicaCount: 1\nextraArgs: {v: 4}\n", "have no `expanderPriorities`"),
        ("a: {expanderPriorities: 'x'}\nb: {expanderPriorities: 'y'}\n", "more than one chart"),
        ("a: &rules {10: [x]}\nexpanderPriorities: *rules\n", "is an alias"),
    ] {
        let error = lint(None, &request(text)).unwrap_err();
        assert!(error.message().contains(complaint), "{error}");
    }
}

#[test]
fn a_manifest_holds_the_same_rules_as_the_bare_text() {
    for text in ["# ours\r\n10:\r\n- a\r\n", "  10: [a]", "\u{feff}---\n10: [a]\n", "\n10: [a]\n\n"]
    {
        let manifest = to_manifest(&ManifestRequest::new(text)).unwrap().unwrap();
        assert_eq!(TextKind::of(&manifest), TextKind::Manifest);
        assert_eq!(show(None, &request(&manifest)).unwrap().priorities[&10], ["a"]);
    }
    assert_eq!(to_manifest(&ManifestRequest::new(TEXT)).unwrap(), None);
}
