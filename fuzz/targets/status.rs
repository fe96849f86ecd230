//! No status text, in either format, upsets a report.
#![no_main]

use poolwright_core::{Snapshot, pools::pools, scale_down::blockers};
use serde_json::json;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let node =
        json!({ "kind": "Node", "metadata": { "name": "a", "labels": { "agentpool": "a" } } });
    let metadata = json!({ "name": "cluster-autoscaler-status" });
    for head in ["nodeGroups:\n- name: ", "NodeGroups:\n  Name: "] {
        let data = json!({ "status": ([head, text].concat()) });
        let objects = json!([node, { "kind": "ConfigMap", "metadata": metadata, "data": data }]);
        let snapshot: Snapshot = objects.to_string().parse().unwrap();
        assert!(pools(&snapshot).is_ok() && blockers(&snapshot, &Default::default()).is_ok());
    }
});
