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
    let (mut read, mut file) = (PrioritiesRequest::default(), EditTextRequest::default());
    (read.text, file.text, file.pools) = (Some(text.into()), text.into(), vec!["a".into()]);
    let _ = (priorities::lint(None, &read), priorities::add(None, &file));

    let metadata = json!({ "name": "cluster-autoscaler-priority-expander" });
    let object =
        json!({ "kind": "ConfigMap", "metadata": metadata, "data": { "priorities": text } });
    let before: Snapshot = object.to_string().parse().unwrap();
    let mut request = EditRequest::default();
    (request.pools, request.priority) = (vec!["a".into()], Some(1));
    for is_adding in [true, false] {
        let plan = if is_adding { PriorityEditWork::add } else { PriorityEditWork::remove };
        let Ok(work) = plan(&before, &request, SystemTime::UNIX_EPOCH)
        else {
            continue;
        };
        let change = work.change;
        let Some(Write::Patch(mut edited)) = work.operation.prioritize(&before, &change) else {
            continue;
        };
        (edited["kind"], edited["metadata"]["name"]) =
            ("ConfigMap".into(), metadata["name"].clone());
        let undo =
            UndoWork::new(&edited.to_string().parse().unwrap(), &Default::default()).unwrap();
        let Some((Write::Patch(undone), _)) = undo.revert(Kind::ConfigMap, &edited).unwrap() else {
            panic!()
        };
        assert_eq!(undone["data"]["priorities"], text);
    }
});
