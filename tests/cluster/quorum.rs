//! Groups with no budget, of which no member may go while another is down.

use poolwright_harness::{Action, ControlPlane, fixtures::*, poolwright, wait_until};
use serde_json::json;

use crate::{on, set_ready};

#[test]
fn no_member_goes_while_another_is_down_however_long_that_has_been() {
    let plane = ControlPlane::lease();
    plane.create_all(pool("old", 1).chain([stateful_set("db", 3)]));
    plane.settle();
    plane.create(node("new-0", "new"));
    // One member of each group is out of the run's reach.
    plane.kubectl("cordon old-0").exits(0);
    plane.delete("/api/v1/namespaces/default/pods/db-2");
    plane.create_all(
        [("kv-0", "old-0"), ("kv-1", "old-0"), ("kv-2", "new-0")]
            .map(|(name, node)| operators_pod(name, "kv", node)),
    );
    wait_until("all run", || {
        plane.ready_apps_on("new") == ["db", "kv"] && plane.ready_apps_on("old").len() == 4
    });
    let sick =
        ["db-2", "kv-2"].map(|name| plane.get(&format!("/api/v1/namespaces/default/pods/{name}")));
    sick.iter().for_each(|pod| set_ready(&plane, pod, false));

    let proxy = plane.proxy(|request| match request.path.ends_with("/pods") {
        true => Action::Backdate,
        false => Action::Forward,
    });
    for command in ["drain old-0", "migrate old --to new"] {
        let ended = poolwright!(command)
            .line("--yes --soak 0 --ready-timeout 1s --timeout 3s")
            .on(&proxy.kubeconfig)
            .run();
        assert!(matches!(ended.status, Some(1 | 3)), "{ended}");
        assert!(["db-2", "kv-2"].iter().all(|it| ended.to_string().contains(it)), "{ended}");
        assert_eq!(plane.ready_apps_on("old"), ["db", "db", "kv", "kv"]);
    }

    set_ready(&plane, &sick[0], true);
    let meter = plane.meter();
    on(&plane, "drain old-0 --yes --soak 0 --pod-selector app=db").exits(0);
    assert_eq!(meter.read().workloads["default/db"].fewest_available, 2);
}

#[test]
fn the_member_that_is_down_goes_first_and_the_others_only_once_it_is_back() {
    let plane = ControlPlane::lease();
    let set = stateful_set("db", 3).with(json!({ "spec": { "podManagementPolicy": "Parallel" } }));
    crate::two_pools(&plane, [crate::migrate::slow(set)]);
    set_ready(&plane, &plane.get("/api/v1/namespaces/default/pods/db-1"), false);
    let meter = plane.meter();
    on(&plane, "migrate old --to new --yes --soak 0 --max-unavailable 100%").exits(0);
    let db = &meter.read().workloads["default/db"];
    assert_eq!((db.fewest_available, db.available_now), (2, 3));
}
