//! Runs `tests/cases.json` in Rust. Every language must give the answers in `tests/answers.json`,
//! which `UPDATE_GENERATED=1` writes anew.

#![allow(clippy::unwrap_used)]

use std::{env, fs};

use poolwright_bindings::{Mention, Receiver, call_pure, call_snapshot, describe, reply};
use poolwright_core::Snapshot;
use serde_json::{Map, Value};

const ANSWERS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../tests/answers.json");
const HINT: &str = "if that is meant, run: UPDATE_GENERATED=1 cargo test --workspace --test cases";

fn cases() -> Vec<Value> {
    serde_json::from_str(include_str!("../../tests/cases.json")).unwrap()
}

fn example() -> Snapshot {
    include_str!("../../docs/examples/cluster.json").parse().unwrap()
}

/// The message that ends a case's operation, with its `answer` or its `error`.
fn run(case: &Value, snapshot: &Snapshot) -> String {
    let mut arguments = Map::new();
    for key in ["positional", "keywords"] {
        arguments.extend(case[key].as_object().cloned().unwrap_or_default());
    }
    let name = case["call"].as_str().unwrap();
    let request = Value::from(arguments).to_string();
    let outcome = match case["snapshot"] == true {
        true => call_snapshot(snapshot, name, &request, Mention::in_rust),
        false => call_pure(name, &request, Mention::in_rust),
    };
    reply(outcome, Mention::in_rust)
}

/// Spreads compact JSON over lines. Parsing it to do so could change a number's last digit.
fn indent(json: &str) -> String {
    let mut text = String::new();
    let mut depth = 0;
    let mut is_in_string = false;
    let mut letters = json.chars().peekable();
    let new_line = |depth| format!("\n{}", "  ".repeat(depth));
    while let Some(letter) = letters.next() {
        if !is_in_string && matches!(letter, '}' | ']') {
            depth -= 1;
            text += &new_line(depth);
        }
        text.push(letter);
        match letter {
            '"' => is_in_string = !is_in_string,
            '\\' => text.extend(letters.next()),
            _ if is_in_string => {}
            '{' | '[' if matches!(letters.peek(), Some('}' | ']')) => text.extend(letters.next()),
            '{' | '[' => {
                depth += 1;
                text += &new_line(depth);
            }
            ',' => text += &new_line(depth),
            ':' => text.push(' '),
            _ => {}
        }
    }
    text + "\n"
}

#[test]
fn every_case_gives_what_it_expects() {
    let snapshot = example();
    for case in cases() {
        let message: Value = serde_json::from_str(&run(&case, &snapshot)).unwrap();
        assert_eq!(message["error"]["code"], case["error"], "{case}\n{message}");
        for (pointer, expected) in case["expect"].as_object().into_iter().flatten() {
            assert_eq!(message["answer"].pointer(pointer), Some(expected), "{case}\n{message}");
        }
    }
}

#[test]
fn every_case_gives_its_committed_answer() {
    let snapshot = example();
    let mut answers = Vec::new();
    for case in cases() {
        answers.push(format!(r#"{{"call":{},"reply":{}}}"#, case["call"], run(&case, &snapshot)));
    }
    let text = indent(&format!("[{}]", answers.join(",")));
    if env::var_os("UPDATE_GENERATED").is_some() {
        fs::write(ANSWERS, &text).unwrap();
    }
    let committed = fs::read_to_string(ANSWERS).unwrap();
    for (index, (new, old)) in text.lines().zip(committed.lines()).enumerate() {
        assert_eq!(new, old, "line {} of tests/answers.json has changed; {HINT}", index + 1);
    }
    assert_eq!(text.lines().count(), committed.lines().count(), "{HINT}");
}

#[test]
fn every_pure_operation_has_a_case() {
    let cases = cases();
    for entry in describe().iter().filter(|entry| entry.name != "dump") {
        let is_method = matches!(entry.receiver, Receiver::Snapshot { .. });
        let is_covered = cases
            .iter()
            .any(|it| it["call"] == entry.name && (it["snapshot"] == true) == is_method);
        assert!(is_covered || matches!(entry.receiver, Receiver::Cluster { .. }), "{}", entry.name);
    }
}
