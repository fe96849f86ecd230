//! The company's cluster and the meter, tried with careless kubectl. Nothing here runs poolwright.

use poolwright_harness::{Company, ControlPlane, fixtures::*, wait_until};
use serde_json::json;

#[test]
fn the_company_fights_back_and_the_meter_counts_each_harm() {
    let plane = ControlPlane::lease();
    let company = Company::start(&plane);
    company.start_cron_job();
    assert_eq!(plane.pods_of("cart")[0]["spec"]["containers"][1]["name"], "istio-proxy");
    let meter = plane.meter();
    let calm = meter.read();
    assert_eq!(
        (calm.workloads.len(), calm.down().len(), calm.jobs_killed.len()),
        (15, 0, 0),
        "{calm}"
    );
    assert_eq!(company.git_ops.reverted(), [""; 0]);

    // Git says how many mailers there are, and an autoscaler how many checkouts.
    plane.kubectl("scale -n shop deployment mailer checkout --replicas 2").exits(0);
    wait_until("both are scaled back", || {
        let replicas = |name| {
            plane.get(&format!("/apis/apps/v1/namespaces/shop/deployments/{name}"))["spec"]["replicas"].take()
        };
        replicas("mailer") == 1
            && replicas("checkout") == 1
            && !company.git_ops.reverted().is_empty()
    });
    assert!(company.git_ops.reverted().iter().all(|it| it == "Deployment shop/mailer"));

    let export = plane.pods_of("export")[0]["metadata"]["name"].take();
    plane.finish_pod(&plane.pods_of("invoices")[0], 0);
    plane
        .kubectl("delete pods -A --wait=false -l")
        .arg("app in (istiod,cart,reports,export,invoices)")
        .exits(0);
    plane.kubectl("delete pod -n data db-1 --wait=false").exits(0);
    wait_until("the webhook refuses a pod", || company.webhook.refusals() > 0);
    wait_until("all are back", || {
        meter.read().workloads.values().all(|it| it.available_now >= it.available_at_start)
    });
    let harm = meter.read();
    assert_eq!(harm.down(), ["istio-system/istiod", "shop/cart", "shop/reports"]);
    assert!(harm.workloads["shop/cart"].seconds_down >= 1.0, "{harm}");
    let db = &harm.workloads["data/db"];
    assert_eq!((db.fewest_available, db.seconds_down), (2, 0.0));
    assert_eq!(Vec::from_iter(harm.jobs_killed), [format!("batch/{}", export.as_str().unwrap())]);
    assert_eq!(harm.volumes_lost.len(), 0);
}

#[test]
fn the_meter_knows_lost_data_and_a_replica_that_is_ready_but_not_yet_available() {
    let plane = ControlPlane::lease();
    let spool = json!({ "spec": { "volumes": [{ "name": "spool", "emptyDir": {} }] } });
    let set = stateful_set("queue", 1).with(json!({ "spec": { "minReadySeconds": 2 } }));
    plane.create_all([node("a", "p"), set.with_template(spool)]);
    plane.settle();
    let meter = plane.meter();
    plane.delete("/api/v1/namespaces/default/pods/queue-0");
    wait_until("it is back", || meter.read().workloads["default/queue"].available_now == 1);
    let harm = meter.read();
    // Kubernetes rounds the time of becoming Ready down to a second.
    assert!(harm.workloads["default/queue"].seconds_down > 0.9, "{harm}");
    assert_eq!(Vec::from_iter(harm.volumes_lost), ["default/queue-0/spool"]);
}
