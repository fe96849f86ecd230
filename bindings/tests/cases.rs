//! Runs `tests/cases.json` in Rust, and saves the whole answers for the other languages to match.

#![allow(clippy::unwrap_used)]

use poolwright_bindings::{Receiver, call_pure, call_snapshot, describe, reply};
use serde_json::{Map, Value};

fn cases() -> Vec<Value> {
    serde_json::from_str(include_str!("../../tests/cases.json")).unwrap()
}

#[test]
fn every_case_gives_what_it_expects() {
    let snapshot = include_str!("../../docs/examples/cluster.json").parse().unwrap();
    let mut replies = Vec::new();
    for case in cases() {
        let arguments =
            ["positional", "keywords"].into_iter().filter_map(|key| case[key].as_object());
        let request = Value::from(
            arguments.flatten().map(|(k, v)| (k.clone(), v.clone())).collect::<Map<_, _>>(),
        );
        let (name, request) = (case["call"].as_str().unwrap(), request.to_string());
        let text = reply(match case["snapshot"] == true {
            true => call_snapshot(&snapshot, name, &request),
            false => call_pure(name, &request),
        });
        let message: Value = serde_json::from_str(&text).unwrap();
        assert_eq!(message["error"]["code"], case["error"], "{case}\n{message}");
        for (pointer, expected) in case["expect"].as_object().into_iter().flatten() {
            assert_eq!(message["answer"].pointer(pointer), Some(expected), "{case}\n{message}");
        }
        replies.push(text);
    }
    let path = concat!(env!("CARGO_TARGET_TMPDIR"), "/replies.json");
    std::fs::write(path, format!("[{}]", replies.join(",\n"))).unwrap();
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
