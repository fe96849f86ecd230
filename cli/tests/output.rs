//! Snapshots of what each command prints with no cluster, and the check that no command lacks one.
#![allow(clippy::unwrap_used)]

use std::{collections::BTreeSet, fs, thread};

use poolwright_harness::{case, repository, snapshot::assert_snapshot};

#[test]
fn each_command_prints_what_its_snapshot_holds() {
    // With a thread for each case, one failure does not hide the others.
    thread::scope(|scope| {
        for (name, case) in case::load("tests/output/files.yaml") {
            scope.spawn(move || {
                let outcomes = case.run_on_files(env!("CARGO_BIN_EXE_poolwright"));
                assert_snapshot("tests/output/files", &name, &case::transcript(&outcomes));
            });
        }
    });
}

/// The commands in the reference, such as `node taint`. Another test holds that to the program.
fn commands() -> BTreeSet<String> {
    let reference = fs::read_to_string(repository().join("docs/reference/commands.md")).unwrap();
    let headings = reference.lines().filter_map(|line| line.strip_prefix("## poolwright "));
    headings.map(String::from).collect()
}

/// The command that a line runs: `cost autopilot --usage` runs `cost autopilot`, and not `cost`.
fn command_of<'a>(line: &str, commands: &'a BTreeSet<String>) -> Option<&'a String> {
    let starts_line = |command: &&String| format!("{line} ").starts_with(&format!("{command} "));
    commands.iter().filter(starts_line).max_by_key(|command| command.len())
}

#[test]
fn every_command_has_a_snapshot() {
    let commands = commands();
    assert!(commands.contains("node taint"), "docs/reference/commands.md has another layout");
    let mut missing = commands.clone();
    for place in ["files", "cluster"] {
        for (name, case) in case::load(&format!("tests/output/{place}.yaml")) {
            let snapshot = format!("tests/output/{place}/{name}.snap");
            assert!(repository().join(&snapshot).exists(), "{snapshot} is missing");
            for command in case.run.lines().filter_map(|line| command_of(line, &commands)) {
                missing.remove(command);
            }
        }
    }
    assert!(missing.is_empty(), "these commands have no case in tests/output: {missing:?}");
}
