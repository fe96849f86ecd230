//! The question that `migrate` asks on a terminal.

use poolwright_harness::{
    Action, ControlPlane, Finished, Lease, Program, Terminal,
    fixtures::*,
    poolwright,
    snapshot::{assert_snapshot, transcript},
    wait_until,
};

use crate::on;

const MIGRATE: &str = "migrate old --to new --soak 0";
const QUESTION: &str = "Go ahead? [y/N] ";
const SNAPSHOTS: &str = "tests/output/prompt";
/// Ctrl-D.
const END_OF_INPUT: &str = "\u{4}";

fn one_pod_to_move() -> Lease {
    let plane = ControlPlane::lease();
    plane.create_all([node("old-0", "old"), stateful_set("db", 1)]);
    plane.settle();
    plane.create(node("new-0", "new"));
    plane
}

/// Types `keys` once the question is on the screen. Returns the exit status and the screen.
fn answer(program: Program, keys: &str) -> (Option<i32>, String) {
    let terminal = Terminal::open();
    let running = program.env("NO_COLOR", "1").start_on(&terminal);
    wait_until("it asks", || terminal.screen().ends_with(QUESTION));
    terminal.type_keys(keys);
    let status = running.wait().status;
    (status, terminal.close())
}

/// The same, but with stdout and stderr in files.
fn answer_with_output_redirected(mut program: Program, keys: &str) -> Finished {
    let terminal = Terminal::open();
    program.0.stdin(terminal.stdio());
    let running = program.start();
    wait_until("it asks", || running.stderr().ends_with(QUESTION));
    terminal.type_keys(keys);
    running.wait()
}

#[test]
fn anything_but_yes_changes_nothing() {
    let plane = one_pod_to_move();
    let proxy = plane.proxy(|_| Action::Forward);
    let migrate = || poolwright!(MIGRATE).on(&proxy.kubeconfig);

    let (status, screen) = answer(migrate(), "n\n");
    assert_eq!(status, Some(1), "{screen}");
    assert_snapshot(SNAPSHOTS, "no", &screen);
    for keys in ["\n", "yess\n", END_OF_INPUT] {
        let (status, screen) = answer(migrate(), keys);
        assert_eq!(status, Some(1), "{keys:?}: {screen}");
        assert!(screen.ends_with("error[cancelled]: nothing was changed\n"), "{keys:?}: {screen}");
    }
    assert_eq!(proxy.writes().len(), 0);
}

#[test]
fn the_plan_is_repeated_beside_the_question_when_stdout_is_not_the_terminal() {
    let plane = one_pod_to_move();
    let mut text = String::new();
    for line in [MIGRATE.to_owned(), format!("{MIGRATE} -o json")] {
        let finished = answer_with_output_redirected(on(&plane, &line), END_OF_INPUT);
        text += &transcript(&format!("poolwright {line}"), &finished);
    }
    assert_snapshot(SNAPSHOTS, "redirected", &text);
}

#[test]
fn yes_moves_the_pods_and_shows_the_plan_only_once() {
    for keys in ["y\n", " YES \n"] {
        let plane = one_pod_to_move();
        let (status, screen) = answer(on(&plane, MIGRATE), keys);
        assert_eq!(status, Some(0), "{screen}");
        assert_eq!(screen.matches("Move 1 pod").count(), 1, "{screen}");
        assert!(screen.contains("Moved 1 pod off old."), "{screen}");
        assert_eq!(plane.cordoned(), ["old-0"]);
        assert_eq!(plane.apps_on("old").len(), 0);
    }
}

#[test]
fn a_workload_that_starts_while_the_question_waits_is_shown_and_asked_about() {
    let plane = one_pod_to_move();
    let terminal = Terminal::open();
    let running = on(&plane, MIGRATE).line("--force").env("NO_COLOR", "1").start_on(&terminal);
    wait_until("it asks", || terminal.screen().ends_with(QUESTION));
    plane.create(pod("late").with(serde_json::json!({ "spec": { "nodeName": "old-0" } })));
    terminal.type_keys("y\n");
    wait_until("it asks again", || terminal.screen().matches(QUESTION).count() == 2);
    assert!(terminal.screen().contains("a new workload would move: Pod default/late"));
    terminal.type_keys("n\n");
    assert_eq!((running.wait().status, plane.cordoned().len()), (Some(1), 0));
}
