//! Whatever reads as a plan can be saved and read again, and its request can be planned.
#![no_main]

use std::sync::LazyLock;

use poolwright_core::{
    Snapshot,
    migration::{Approval, Plan},
    steps::RunSpec,
};
use serde_json::{Value, json};

static CLUSTER: LazyLock<Snapshot> = LazyLock::new(|| {
    "- {kind: Node, metadata: {name: a, labels: {agentpool: old}}}
- {kind: Node, metadata: {name: b, labels: {agentpool: new}}}
- {kind: Pod, metadata: {name: web}, spec: {nodeName: a}}"
        .parse()
        .unwrap()
});

libfuzzer_sys::fuzz_target!(|text: &str| {
    check(text);
    // Few random texts are whole plans, so each is also tried as fields of a sound request.
    let Ok(Value::Object(fields)) = format!("{{{text}}}").parse() else { return };
    for (verb, mut request) in [
        ("migrate", json!({ "pools": ["old"], "to": ["new"] })),
        ("drain", json!({ "pools": ["old"] })),
    ] {
        request.as_object_mut().unwrap().extend(fields.clone());
        let plan = json!({
            "format": 1, "request": { verb: request }, "approval": Approval::default(),
            "summary": [], "markdown": "",
        });
        check(&plan.to_string());
    }
});

fn check(text: &str) {
    let Ok(plan) = text.parse::<Plan>() else { return };
    let saved = serde_json::to_string(&plan).unwrap();
    assert_eq!(saved.parse::<Plan>().unwrap().approval, plan.approval);
    let _ = plan.spec();
    let _ = RunSpec::from(plan.request().unwrap()).plan(&CLUSTER);
}
