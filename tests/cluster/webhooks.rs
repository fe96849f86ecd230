//! The last backend of a webhook or an aggregated API, which others depend on.

use poolwright_harness::{Action, ControlPlane, fixtures::*, poolwright};
use serde_json::json;

use crate::{migrate::slow, on, two_pools};

const MIGRATE: &str = "migrate old --to new --yes --soak 0 --max-unavailable 100%";
const API_SERVICE: &str = "/apis/apiregistration.k8s.io/v1/apiservices/v1.usage.example.com";

#[test]
fn a_last_backend_is_surged_and_moves_alone() {
    let plane = ControlPlane::lease();
    let apps = [("policy", 1), ("usage", 1), ("solo", 1), ("web", 3), ("cart", 2)];
    two_pools(&plane, apps.map(|(name, replicas)| slow(deployment(name, replicas))));
    let webhook = plane.webhook("default", "policy", &[]);
    plane.create(service("usage"));
    let backend = json!({ "namespace": "default", "name": "usage", "port": 80 });
    plane.create(json!({
        "apiVersion": "apiregistration.k8s.io/v1", "kind": "APIService", "metadata": { "name": "v1.usage.example.com" },
        "spec": { "group": "usage.example.com", "version": "v1", "groupPriorityMinimum": 100, "versionPriority": 100, "service": backend },
    }));
    let (meter, proxy) = (plane.meter(), plane.proxy(|_| Action::Forward));
    poolwright!(MIGRATE).on(&proxy.kubeconfig).exits(0);
    plane.delete(API_SERVICE);

    assert_eq!((meter.read().down().len(), webhook.refusals()), (0, 0));
    let writes = proxy.writes();
    let moves = writes.iter().filter_map(|write| write.releases().or(write.evicts()));
    let apps: Vec<_> = moves.map(|pod| pod.split('-').next().unwrap()).collect();
    for backend in ["policy", "usage"] {
        let own = &apps[apps.iter().position(|it| *it == backend).unwrap()
            ..=apps.iter().rposition(|it| *it == backend).unwrap()];
        assert!(own.len() >= 2 && own.iter().all(|it| *it == backend), "{apps:?}");
    }
}

#[test]
fn one_that_cannot_be_surged_restarts_alone_unless_it_could_not_come_back() {
    let plane = ControlPlane::lease();
    plane.create(namespace("guard"));
    let recreated = slow(deployment("policy", 1))
        .with(json!({ "spec": { "strategy": { "type": "Recreate" } } }));
    two_pools(
        &plane,
        [within(recreated, "guard"), slow(deployment("web", 3)), slow(deployment("solo", 1))],
    );
    let webhook = plane.webhook("guard", "policy", &[]);
    let before = plane.undoable_state();
    for flags in ["", "--no-surge"] {
        on(&plane, MIGRATE).line(flags).exits(3).stdout_has("Deployment guard/policy");
    }
    assert_eq!(plane.undoable_state(), before);

    const CONFIGURATION: &str =
        "/apis/admissionregistration.k8s.io/v1/mutatingwebhookconfigurations/policy";
    let mut configuration = plane.get(CONFIGURATION);
    configuration["webhooks"][0]["namespaceSelector"]["matchExpressions"][0]["values"] =
        json!(["guard"]);
    plane.patch(CONFIGURATION, configuration);
    let meter = plane.meter();
    on(&plane, MIGRATE).exits(0);
    assert_eq!((meter.read().down(), webhook.refusals()), (vec!["guard/policy"], 0));
}
