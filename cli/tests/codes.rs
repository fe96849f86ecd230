//! Every code in `docs/reference/codes.md` has a case in `tests/codes` that makes poolwright give
//! it.
#![allow(clippy::unwrap_used, clippy::panic)]

use std::{
    collections::{BTreeMap, BTreeSet},
    fs, thread,
};

use poolwright_bindings::{call_pure, call_snapshot, in_python};
use poolwright_core::{Snapshot, Timestamp};
use poolwright_harness::{Program, case, fixtures::*, repository, snapshot::assert_snapshot};
use serde::Deserialize;
use serde_json::json;

const BINARY: &str = env!("CARGO_BIN_EXE_poolwright");
/// The files of cases that run here.
const ON_FILES: [&str; 10] = [
    "priorities",
    "plans",
    "moves",
    "scale-down",
    "karpenter",
    "cost",
    "optimize",
    "usage",
    "rebalance",
    "errors",
];
/// The files of cases that `tests/cluster/codes.rs` runs.
const ON_A_CLUSTER: [&str; 2] = ["cluster", "drains"];

/// A test that asserts a code which a case cannot provoke.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct NamedTest {
    file: String,
    test: String,
}

fn read(path: &str) -> String {
    fs::read_to_string(repository().join(path)).unwrap_or_else(|error| panic!("{path}: {error}"))
}

fn named_tests() -> BTreeMap<String, NamedTest> {
    serde_yaml::from_str(&read("tests/codes/named-tests.yaml")).unwrap()
}

/// The words in backticks in the first cell of each row.
fn documented_codes() -> BTreeSet<String> {
    let mut codes = BTreeSet::new();
    for row in read("docs/reference/codes.md").lines().filter(|line| line.starts_with('|')) {
        let first_cell = row.split('|').nth(1).unwrap();
        codes.extend(first_cell.split('`').skip(1).step_by(2).map(String::from));
    }
    codes
}

#[test]
fn every_documented_code_has_a_case_and_every_case_a_documented_code() {
    let mut covered: BTreeSet<_> = named_tests().into_keys().collect();
    for file in ON_FILES.iter().chain(&ON_A_CLUSTER) {
        covered.extend(case::load(&format!("tests/codes/{file}.yaml")).into_keys());
    }
    let documented = documented_codes();
    let missing: Vec<_> = documented.difference(&covered).collect();
    assert!(missing.is_empty(), "these codes have no case in tests/codes: {missing:?}");
    let unknown: Vec<_> = covered.difference(&documented).collect();
    assert!(unknown.is_empty(), "these codes are not in docs/reference/codes.md: {unknown:?}");
}

#[test]
fn each_case_gives_its_code() {
    // With a thread for each file, one failure does not hide the others.
    thread::scope(|scope| {
        for file in ON_FILES {
            scope.spawn(move || {
                let words = case::check_codes(file, |case| case.run_on_files(BINARY));
                assert_snapshot("tests/codes/snapshots", file, &words);
            });
        }
    });
}

/// The source of a Rust or JavaScript test, from its name up to the next test.
fn source_of<'a>(test: &str, file: &'a str) -> Option<&'a str> {
    let in_rust = file.split("#[test]").skip(1).find(|it| it.contains(&format!("fn {test}()")));
    in_rust.or_else(|| file.split("test(\"").find(|it| it.starts_with(&format!("{test}\""))))
}

#[test]
fn each_named_test_exists_and_holds_its_code() {
    for (code, NamedTest { file, test }) in named_tests() {
        let text = read(&file);
        let source = source_of(&test, &text).unwrap_or_else(|| panic!("{file} has no {test}"));
        let spellings = [format!("\"{code}\""), format!("[{code}]")];
        assert!(spellings.iter().any(|it| source.contains(it)), "{test} does not hold {code}");
    }
}

#[test]
fn the_library_gives_the_codes_that_no_command_can() {
    assert_eq!("noon".parse::<Timestamp>().unwrap_err().code(), "invalid-time");

    let snapshot: Snapshot = json!([node("a", "old"), pod("web")]).to_string().parse().unwrap();
    let no_pod = call_snapshot(&snapshot, "fit", r#"{"pod": "default/wbe"}"#, in_python);
    assert_eq!(no_pod.unwrap_err().code(), "unknown-pod");

    let wrong_type = call_pure("parse_quantity", r#"{"text": []}"#, in_python);
    assert_eq!(wrong_type.unwrap_err().code(), "invalid-request");
    assert_eq!(
        call_pure("no_such_operation", "{}", in_python).unwrap_err().code(),
        "internal-error"
    );
}

#[test]
#[cfg(unix)]
fn a_process_that_may_open_too_few_files_says_that_it_cannot_start() {
    // The runtime needs more than the one descriptor that this leaves beside the standard streams.
    let limited = Program::new("sh").arg("-c").arg(r#"ulimit -n 4 && exec "$0" pools"#);
    limited.arg(BINARY).exits(1).stderr_has("error[no-runtime]");
}
