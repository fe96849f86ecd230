//! Undoing an edit of the priorities after other operations, or their owner, have changed them.

use poolwright_harness::{ControlPlane, fixtures::*};
use serde_json::{Value, json};

use crate::{on, two_pools};

const RULES: &str = "# ours\n100:\n- .*old.*\n10:\n- .*\n";

fn rules(plane: &ControlPlane) -> Value {
    on(plane, "priorities show -o json").exits(0).json()["priorities"].take()
}

fn id_of(plane: &ControlPlane, command: &str) -> String {
    on(plane, &format!("{command} -o json")).exits(0).json()["id"].as_str().unwrap().into()
}

#[test]
fn a_rule_that_a_later_operation_relies_on_goes_with_that_one() {
    for existing in [Some(priorities(RULES)), None] {
        let plane = ControlPlane::lease();
        two_pools(&plane, existing.into_iter().chain(pool("batch", 1)));
        let before = plane.undoable_state();
        let first = id_of(&plane, "migrate old --to new --yes --soak 0");
        id_of(&plane, "migrate batch --to new --yes --soak 0");

        on(&plane, &format!("undo {first}")).exits(0).stdout_has("a later operation");
        assert!(rules(&plane)["100"].as_array().unwrap().contains(&json!(".*new.*")));
        assert_eq!(plane.cordoned(), ["batch-0"]);
        on(&plane, "undo").exits(0);
        assert_eq!(plane.undoable_state(), before);
    }
}

#[test]
fn a_pool_that_a_later_operation_also_cordoned_does_not_get_its_rule_back() {
    let plane = ControlPlane::lease();
    two_pools(&plane, pool("batch", 1).chain([priorities(RULES)]));
    let first = id_of(&plane, "cordon old --prioritize new");
    id_of(&plane, "cordon old --prioritize batch");
    on(&plane, &format!("undo {first}")).exits(0);
    assert_eq!(rules(&plane), json!({ "100": [".*batch.*"], "10": [".*"] }));
    on(&plane, "undo").exits(0);
    assert_eq!(rules(&plane), json!({ "100": [".*old.*"], "10": [".*"] }));
}

#[test]
fn a_later_operation_at_another_priority_does_not_keep_the_rule() {
    let plane = ControlPlane::lease();
    two_pools(&plane, pool("batch", 1).chain([priorities(RULES)]));
    let first = id_of(&plane, "cordon old --prioritize new");
    id_of(&plane, "cordon batch --prioritize new --priority 50");
    on(&plane, &format!("undo {first}")).exits(0);
    assert_eq!(rules(&plane), json!({ "100": [".*old.*"], "50": [".*new.*"], "10": [".*"] }));
}

#[test]
fn a_new_ranking_stands() {
    for theirs in ["50: [.*new.*]\n10: [.*]\n", "100: [.*new.*]\n50: [gpu]\n5: [.*old.*]\n"] {
        let plane = ControlPlane::lease();
        two_pools(&plane, [priorities(RULES)]);
        id_of(&plane, "cordon old --prioritize new");
        plane.patch(PRIORITIES, json!({ "data": { "priorities": theirs } }));
        on(&plane, "undo")
            .exits(0)
            .stdout_has("warning[ranking-replaced]")
            .stdout_has("`.*old.*` is not put back at priority 100");
        assert_eq!((plane.priorities().as_str(), plane.cordoned().len()), (theirs, 0));
        on(&plane, "undo").exits(0).stdout_has("nothing-to-undo");
    }
}

#[test]
fn a_lost_record_is_reported_only_if_the_rules_are_not_as_they_were() {
    for is_restored in [false, true] {
        let plane = ControlPlane::lease();
        two_pools(&plane, [priorities(RULES)]);
        id_of(&plane, "cordon old --prioritize new");
        let text = if is_restored { RULES.into() } else { plane.priorities() };
        let replaced =
            json!({ "metadata": { "annotations": null }, "data": { "priorities": text } });
        plane.patch(PRIORITIES, replaced);
        let undone = on(&plane, "undo -o json").exits(0).json();
        let findings = undone["findings"].as_array().unwrap();
        let messages: Vec<_> = findings.iter().map(|it| it["message"].as_str().unwrap()).collect();
        let lost = "it has lost the operation's record, so `.*new.*` stays at priority 100, and `.*old.*` is not put back at priority 100";
        assert_eq!(messages, if is_restored { vec![] } else { vec![lost] });
        assert_eq!((plane.priorities(), plane.cordoned().len()), (text, 0));
    }
}
