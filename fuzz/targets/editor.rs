//! An edit of any text is refused, or is undone byte for byte.
#![no_main]

use std::time::SystemTime;

use poolwright_core::{
    Snapshot,
    priorities::{self, EditRequest, EditTextRequest, PrioritiesRequest},
    snapshot::Kind,
    steps::{PriorityEditWork, UndoWork, Write},
};
use serde_json::json;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let _ = priorities::lint(None, &PrioritiesRequest::default().text(text));
    let _ = priorities::add(None, &EditTextRequest::new(text).pools(["a"]));

    let metadata = json!({ "name": "cluster-autoscaler-priority-expander" });
    let object =
        json!({ "kind": "ConfigMap", "metadata": metadata, "data": { "priorities": text } });
    let before: Snapshot = object.to_string().parse().unwrap();
    let request = EditRequest::default().pools(["a"]).priority(1);
    for is_adding in [true, false] {
        let plan = if is_adding { PriorityEditWork::add } else { PriorityEditWork::remove };
        let Ok(work) = plan(&before, &request, SystemTime::UNIX_EPOCH) else {
            continue;
        };
        let change = work.change;
        let Some(Write::Patch(mut edited)) = work.operation.prioritize(&before, &change) else {
            continue;
        };
        edited["kind"] = "ConfigMap".into();
        edited["metadata"]["name"] = metadata["name"].clone();
        let undo = UndoWork::new(
            &edited.to_string().parse().unwrap(),
            &Default::default(),
            SystemTime::UNIX_EPOCH,
        )
        .unwrap();
        let Some((Write::Patch(undone), _)) = undo.revert(Kind::ConfigMap, &edited).unwrap() else {
            panic!()
        };
        assert_eq!(undone["data"]["priorities"], text);
    }
});
