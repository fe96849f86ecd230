//! The webhook that surges for everybody's evictions.

use poolwright_harness::{
    Company, ControlPlane, EvictionService, NEVER_READY, Running, company::MUST_RESTART,
    eviction_review, fixtures::*, free_port, wait_until,
};
use serde_json::{Value, json};

use super::get;
use crate::{label_pool, on, path_of, two_pools};

const DRAIN: &str = "drain --ignore-daemonsets --delete-emptydir-data";

/// Starts one replica, and gives it with the port of its metrics.
fn start(
    plane: &ControlPlane,
    service: &EvictionService,
    replica: usize,
    max_wait: &str,
) -> (Running, u16) {
    let port = free_port();
    let config = json!({
        "listen": format!("127.0.0.1:{port}"),
        "leader_election": { "lease_duration": "4s", "renew_deadline": "3s", "retry_period": "250ms" },
        "eviction_webhook": service.config(replica, max_wait),
    });
    let mut running = on(plane, "run --config -").stdin(config.to_string()).start();
    running.runs_until("it is ready", || get(port, "/readyz").contains("200 OK"));
    (running, port)
}

/// The status with which the API server answers an eviction.
pub fn evict(plane: &ControlPlane, pod: &Value, query: &str, options: Value) -> u16 {
    let eviction = json!({ "apiVersion": "policy/v1", "kind": "Eviction", "metadata": { "name": pod["metadata"]["name"] }, "deleteOptions": options });
    let outcome = plane.try_send("POST", &format!("{}/eviction{query}", path_of(pod)), &eviction);
    outcome.map_or_else(|error| poolwright_harness::status_of(&error), |_| 201)
}

/// Waits until the API server calls a webhook that has these ports for its metrics.
pub fn wait_until_called(plane: &ControlPlane, pod: &Value, ports: &[u16]) {
    wait_until("the API server calls the webhook", || {
        evict(plane, pod, "?dryRun=All", json!({}));
        ports.iter().any(|port| get(*port, "/metrics").contains("poolwright_evictions_total{"))
    });
}

/// The reasons of the Events about an object.
pub fn events_of(plane: &ControlPlane, object: &Value) -> Vec<String> {
    let uid = object["metadata"]["uid"].as_str().unwrap();
    let events = plane.list(&format!(
        "/api/v1/events?fieldSelector=involvedObject.uid%3D{uid},source%3Dpoolwright"
    ));
    events.iter().map(|event| event["reason"].as_str().unwrap().into()).collect()
}

#[test]
fn kubectl_drains_the_company_and_only_what_cannot_be_surged_goes_down() {
    let plane = ControlPlane::lease();
    let company = Company::start(&plane);
    let service = plane.eviction_service(2);
    let [first, second] = [0, 1].map(|replica| start(&plane, &service, replica, "5m"));
    wait_until_called(&plane, &plane.pods_of("cart")[0], &[first.1, second.1]);
    let meter = plane.meter();

    // Every node is cordoned first, as in an upgrade, so all of a workload's pods are asked for.
    plane
        .kubectl(DRAIN)
        .line(&format!("-l {POOL_LABEL}=general"))
        .exits(0)
        .stderr_has("replacement is started first");
    plane.settle();
    let harm = meter.read();
    eprintln!("{harm}");
    let mut down = harm.down();
    // kubectl asks for all three members at once, and a StatefulSet cannot be surged.
    down.retain(|name| *name != "data/db");
    assert_eq!(down, MUST_RESTART, "{harm}");
    assert_eq!((company.git_ops.reverted(), company.webhook.refusals()), (vec![], 0));
    assert_eq!(plane.released(), [""; 0]);
}

#[test]
fn dry_runs_opt_outs_and_planned_restarts_start_no_surge_and_a_dead_webhook_holds_nothing_up() {
    let plane = ControlPlane::lease();
    let opt_out = json!({ "metadata": { "labels": { "poolwright/surge": "false" } } });
    plane.create(namespace("free").with(opt_out.clone()));
    let apps = [
        deployment("solo", 1),
        deployment("opted", 1).with(opt_out),
        within(deployment("other", 1), "free"),
    ];
    two_pools(&plane, apps);
    let service = plane.eviction_service(1);
    let (running, port) = start(&plane, &service, 0, "5m");
    let solo = plane.pods_of("solo").remove(0);
    wait_until_called(&plane, &solo, &[port]);

    plane.kubectl(DRAIN).line("old-0 old-1 --dry-run=server").exits(0);
    assert_eq!(evict(&plane, &solo, "", json!({ "dryRun": ["All"] })), 201);
    for app in ["opted", "other"] {
        assert_eq!(evict(&plane, &plane.pods_of(app)[0], "", json!({})), 201, "{app}");
    }
    plane.settle();
    assert_eq!(plane.get(&path_of(&solo))["metadata"], solo["metadata"]);
    on(&plane, "migrate old --to new --yes --soak 0 --no-surge").exits(0);
    assert!(!get(port, "/metrics").contains("surged"));

    // It is killed with a surge under way, which the drain then ends.
    on(&plane, "undo").exits(0);
    assert_eq!(evict(&plane, &plane.pods_of("solo")[0], "", json!({})), 429);
    drop(running);
    let drained = plane.kubectl(DRAIN).line("new-0 new-1 --force").exits(0);
    assert!(!drained.stderr.contains("will retry"), "{drained}");
    assert_eq!((plane.released(), plane.apps_on("new")), (vec![], vec![]));
}

#[test]
fn a_surge_that_its_evictor_abandons_is_finished_or_cancelled_by_the_next_process() {
    let plane = ControlPlane::lease();
    two_pools(&plane, ["fine", "stuck", "patient"].map(|name| deployment(name, 1)));
    let [fine, stuck, patient] =
        ["fine", "stuck", "patient"].map(|app| plane.pods_of(app).remove(0));
    let service = plane.eviction_service(1);
    let (killed, port) = start(&plane, &service, 0, "6s");
    wait_until_called(&plane, &fine, &[port]);
    plane.kubectl("cordon old-0 old-1").exits(0);
    let meter = plane.meter();

    assert_eq!(evict(&plane, &fine, "", json!({})), 429);
    wait_until("its replacement is Ready", || plane.ready_apps_on("new") == ["fine"]);
    label_pool(&plane, "new", NEVER_READY, "");
    assert_eq!(evict(&plane, &stuck, "", json!({})), 429);
    drop(killed);

    let _next = start(&plane, &service, 0, "6s");
    assert_eq!(evict(&plane, &patient, "", json!({})), 429);
    wait_until("it is let through", || evict(&plane, &patient, "", json!({})) == 201);
    wait_until("no released pod is left, and each Event is there", || {
        let outcomes =
            [(&fine, "SurgeFinished"), (&stuck, "SurgeCancelled"), (&patient, "SurgeGaveUp")];
        plane.released().is_empty()
            && outcomes
                .iter()
                .all(|(pod, reason)| events_of(&plane, pod).iter().any(|it| it == reason))
    });
    wait_until("only the original is left", || plane.pods_of("stuck").len() == 1);
    assert_eq!(plane.pods_of("stuck")[0]["metadata"]["uid"], stuck["metadata"]["uid"]);
    assert_eq!(meter.read().down(), ["default/patient"]);
}

#[test]
fn bad_requests_are_refused_and_a_new_certificate_is_served() {
    let plane = ControlPlane::lease();
    let mut service = plane.eviction_service(1);
    let (mut running, _) = start(&plane, &service, 0, "5m");
    let review = eviction_review("default", "unknown");
    let is_served = |service: &EvictionService| {
        let answer = service.direct().try_send("POST", "/evictions", &review).unwrap();
        answer["response"]["allowed"] == true
            && answer["response"]["uid"] == review["request"]["uid"]
    };
    for (method, path, body, status) in [
        ("POST", "/evictions", json!("text"), 400),
        ("POST", "/evictions", review.clone().with(json!({ "request": null })), 400),
        ("GET", "/evictions", Value::Null, 405),
        ("POST", "/", review.clone(), 404),
    ] {
        let error = service.direct().try_send(method, path, &body).unwrap_err();
        assert_eq!(poolwright_harness::status_of(&error), status, "{error}");
    }
    // It does not read such a body, so the connection may break before its 413 is seen.
    let oversized = review.clone().with(json!({ "padding": "x".repeat(300_000) }));
    let status = poolwright_harness::status_of(
        &service.direct().try_send("POST", "/evictions", &oversized).unwrap_err(),
    );
    assert!(matches!(status, 413 | 0), "{status}");

    std::fs::write(service.file("tls.key"), "half written").unwrap();
    assert!(is_served(&service));
    running.says("invalid-certificate");
    service.renew_certificate();
    assert!(is_served(&service));
}
