//! When a workload with no budget may lose a replica, on a clock that the test sets.
#![allow(clippy::unwrap_used)]

mod objects;

use std::time::{Duration, SystemTime};

use objects::*;
use poolwright_core::{
    migration::MigrationRequest,
    steps::{Drain, MigrationWork, Order, Reply, Write},
};

const NOW: &str = "2026-01-01T12:00:00Z";
const LONG_AGO: &str = "2025-01-01T12:00:00Z";

/// A drain of the pool `old`, which began at `NOW` and may carry on an earlier run.
fn drain(objects: Vec<Value>, is_resumed: bool) -> Drain {
    let request: MigrationRequest = request(json!({ "pools": ["old"], "to": ["new"] }));
    let now = SystemTime::UNIX_EPOCH + Duration::from_secs(1_767_268_800);
    let mut old = node("old-0", "old");
    let with = |old| {
        let newest = node("new-0", "new").with(json!({ "metadata": { "creationTimestamp": NOW } }));
        snapshot([old, newest].into_iter().chain(objects.clone()))
    };
    if is_resumed {
        let (first, node) = (with(old.clone()), serde_json::from_value(old.clone()).unwrap());
        let work = MigrationWork::new(&first, &request, now - Duration::from_secs(3600)).unwrap();
        if let Some(Write::Patch(patch)) = work.cordon.operation.cordon(&node, true) {
            old = old.with(patch);
        }
    }
    let cluster = with(old);
    Drain::new(&cluster, &MigrationWork::new(&cluster, &request, now).unwrap(), &request)
}

/// The seconds at which pods are evicted, in ten minutes with no replacement made.
fn evictions(objects: Vec<Value>, is_resumed: bool) -> Vec<u64> {
    let with_uid =
        |it: Value| it.clone().with(json!({ "metadata": { "uid": it["metadata"]["name"] } }));
    let (mut drain, mut times) =
        (drain(objects.into_iter().map(with_uid).collect(), is_resumed), Vec::new());
    for now in (0..600).map(Duration::from_secs) {
        for order in drain.orders(now, 16) {
            let Order::Evict(eviction) = &order else { continue };
            let gone = json!({ "metadata": { "uid": eviction.uid } });
            drain.hear(&order, Reply::Done, now);
            drain.lose_pod(&serde_json::from_value(gone).unwrap());
            times.push(now.as_secs());
        }
    }
    times
}

#[test]
fn an_operators_pods_are_waited_for_unless_they_run_to_an_end() {
    let owned = |policy| {
        let owner = json!({ "apiVersion": "example.com/v1", "kind": "Database", "name": "db", "controller": true });
        let change = json!({ "metadata": { "ownerReferences": [owner] }, "spec": { "restartPolicy": policy } });
        let pods = running("db", 3, "old-0", &json!({})).into_iter().take(3);
        pods.map(|pod| pod.with(change.clone())).collect()
    };
    assert_eq!(evictions(owned("Always"), false), [0]);
    assert_eq!(evictions(owned("Never"), false), [0, 10, 20]);
}

#[test]
fn a_replica_that_is_down_is_waited_for_only_if_it_may_be_a_replacement() {
    let with_one_pending = |made| {
        let mut objects = running("web", 2, "old-0", &json!({}));
        let pending = json!({ "metadata": { "creationTimestamp": made }, "spec": { "nodeName": null }, "status": null });
        objects[1] = objects[1].clone().with(pending);
        objects
    };
    for (made, is_resumed, expected) in [
        (LONG_AGO, false, vec![0]),
        (LONG_AGO, true, vec![0]),
        ("2026-01-01T11:59:00Z", false, vec![240]),
        ("2026-01-01T11:30:00Z", true, vec![]),
    ] {
        assert_eq!(evictions(with_one_pending(made), is_resumed), expected, "{made} {is_resumed}");
    }
}
