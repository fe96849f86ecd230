//! What other people do to the cluster during a round.

use poolwright_harness::{Api, fixtures::*};
use serde_json::{Value, json};

pub const RULES: &str = "# ours\n100:\n- .*old.*  # today\n10: [.*]\n";
const THEIR_RULE: &str = "# theirs\n7:\n- gpu\n";

/// A node with no room for pods, which [`meddle`] deletes.
pub fn vanishing_node() -> Value {
    node("old-gone", "old").with(json!({ "status": { "allocatable": { "pods": "0" } } }))
}

/// A pod that stays Pending, and one that crashes on a node of its own. No run has to move them.
pub fn create_bystanders(plane: &Api) {
    let taint = json!({ "key": "aside", "effect": "NoSchedule" });
    let aside =
        json!({ "spec": { "nodeSelector": { POOL_LABEL: "aside" }, "tolerations": [taint] } });
    let [pending, crashing] = bystanders("other");
    let node = node("aside-0", "aside").with(json!({ "spec": { "taints": [taint] } }));
    plane.create_all([node, pending, crashing.with_template(aside)]);
}

/// Replaces the bystanders' pods with ones that are younger than the run, as replacements are.
pub fn renew_bystanders(plane: &Api) {
    plane.delete(
        "/api/v1/namespaces/default/pods?labelSelector=app+in+(other-pending,other-crashing)",
    );
}

/// Other people's edits, which must all survive, and things that vanish.
pub fn meddle(plane: &Api, expected: &mut Value) {
    renew_bystanders(plane);
    let edit = |path: &str, change: &dyn Fn(&Value) -> Value| loop {
        let object = plane.get(path);
        let guard =
            json!({ "metadata": { "resourceVersion": object["metadata"]["resourceVersion"] } });
        if plane.try_send("PATCH", path, &change(&object).with(guard)).is_ok() {
            break;
        }
    };
    let taint = json!({ "key": "theirs", "effect": "PreferNoSchedule" });
    edit("/api/v1/nodes/old-0", &|node| {
        let taints = node["spec"]["taints"].as_array().into_iter().flatten().chain([&taint]);
        json!({ "spec": { "taints": Vec::from_iter(taints) } })
    });
    expected["nodes"]["old-0"][0]["taints"] = json!([taint]);
    if !expected["priorities"].is_null() {
        edit(PRIORITIES, &|config_map| {
            let text = [THEIR_RULE, config_map["data"]["priorities"].as_str().unwrap()].concat();
            json!({ "data": { "priorities": text } })
        });
        expected["priorities"][0]["priorities"] = [THEIR_RULE, RULES].concat().into();
    }
    plane.delete("/api/v1/nodes/old-gone");
    expected["nodes"].as_object_mut().unwrap().remove("old-gone");
}
