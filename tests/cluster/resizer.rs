//! The resizer.

use poolwright_harness::{Action, Api, ControlPlane, fixtures::*, poolwright, wait_until};
use serde_json::{Value, json};

use crate::on;

const ADDON: &str = "/apis/apps/v1/namespaces/default/deployments/addon";
const RESIZE: &str = "resize --deployment addon --container main";

pub fn resources(api: &Api) -> Value {
    api.get(ADDON)["spec"]["template"]["spec"]["containers"][0]["resources"].take()
}

fn set_resources(api: &Api, manager: &str, resources: &Value) {
    let containers = json!([{ "name": "main", "image": "app", "resources": resources }]);
    api.patch(
        &format!("{ADDON}?fieldManager={manager}"),
        json!({}).with_template(json!({ "spec": { "containers": containers } })),
    );
}

#[test]
fn one_change_is_one_write_and_other_resources_stay() {
    let plane = ControlPlane::lease();
    plane.create_all(pool("a", 3).chain([deployment("addon", 0)]));
    set_resources(
        &plane,
        "helm",
        &json!({ "requests": { "memory": "64Mi" }, "limits": { "example.test/gpu": "1" } }),
    );
    let proxy = plane.proxy(|_| Action::Forward);
    let resize = |flags: &str| poolwright!(RESIZE).line(flags).on(&proxy.kubeconfig);
    // The server rounds 100.6m up.
    let flags = "--cpu 100m --extra-cpu 0.2m --storage 1Gi --extra-storage 25Mi --threshold 0";
    resize(flags).line("--dry-run").exits(0).stdout_has("Would resize");
    resize(flags).exits(0).stdout_has("Resized");
    resize(flags).exits(0).stdout_has("nothing was changed");
    let limits = json!({ "cpu": "101m", "ephemeral-storage": "1099Mi", "example.test/gpu": "1" });
    let requests = json!({ "cpu": "101m", "ephemeral-storage": "1099Mi", "memory": "64Mi" });
    assert_eq!(resources(&plane), json!({ "limits": limits, "requests": requests }));

    resize("--cpu 1 --scale-up-delay 1h").exits(0).stdout_has("the delay");
    resize("--cpu 1x").exits(2).stderr_has("\"1x\"");
    resize("--cpu 1 --acceptance-offset 101").exits(2).stderr_has("101");
    resize("--cpu 1 --acceptance-offset 5").exits(2).stderr_has("below the recommendation");
    for watch in ["", "--watch"] {
        let missing = |names: &str| {
            poolwright!(format!("resize --cpu 1 {watch} {names}")).on(&proxy.kubeconfig).exits(2)
        };
        missing("--deployment nope --container main").stderr_has("default/nope");
        missing("--deployment addon --container nope").stderr_has("its containers are: main");
    }
    resize("--cpu 1 --nanny-config-map-name typo").exits(2).stderr_has("unknown-config-map");
    assert_eq!(proxy.writes().len(), 1);
}

#[test]
fn it_follows_the_cluster_without_listing_and_backs_off_from_a_fight() {
    let plane = ControlPlane::lease();
    plane.create_all(pool("a", 2).chain([deployment("addon", 0)]));
    let proxy = plane.proxy(|_| Action::Forward);
    let flags =
        "--watch --poll-period 50 --estimator linear --cpu 0 --extra-cpu 100m --requests-only";
    let running = poolwright!(RESIZE).line(flags).on(&proxy.kubeconfig).start();
    let has =
        |cpu: &str| wait_until("it is resized", || resources(&plane)["requests"]["cpu"] == cpu);
    has("200m");
    plane.create(node("b", "a"));
    has("300m");
    let passes = proxy.requests().len();
    wait_until("it has made more passes", || proxy.requests().len() > passes + 5);
    assert_eq!(
        (proxy.requests().iter().filter(|it| it.is_list()).count(), proxy.writes().len()),
        (1, 2)
    );

    let theirs = json!({ "requests": { "cpu": "10m" } });
    set_resources(&plane, "argocd", &theirs);
    has("300m");
    set_resources(&plane, "argocd", &theirs);
    wait_until("it backs off", || running.stderr().contains("backing off"));
    assert!(running.stderr().contains("manager=\"argocd\""), "{}", running.stderr());
    assert_eq!(resources(&plane), theirs);
}

#[test]
fn containers_can_be_counted_in_place_of_nodes() {
    let plane = ControlPlane::lease();
    plane.create_all([deployment("addon", 0), pod("a"), pod("b")]);
    let flags = "--cpu 1 --dry-run -o json --scaling-mode container-proportional";
    assert_eq!(on(&plane, RESIZE).line(flags).exits(0).json()["size"], 2);
}

#[test]
fn nodes_can_be_counted_from_the_servers_metrics() {
    // Kubernetes 1.34 counts from its watch cache, and reports -1 when that is behind etcd. With
    // conda-forge's etcd 3.4.16 it cannot catch up: kubernetes/kubernetes#134343.
    let plane =
        ControlPlane::start_bare_with("--watch-cache=false --etcd-count-metric-poll-period=1s");
    plane.create_all(pool("a", 3).chain([deployment("addon", 0)]));
    wait_until("the metrics count three nodes", || {
        let resize = on(&plane, RESIZE).line("--cpu 1 --dry-run -o json --use-metrics").run();
        resize.status == Some(0) && resize.json()["size"] == 3
    });

    let limited = plane.kubeconfig_allowed(&[("get patch", "deployments")]);
    poolwright!(RESIZE)
        .line("--cpu 1 --use-metrics --watch")
        .on(limited)
        .exits(1)
        .stderr_has("/metrics");
}

#[test]
fn compat_takes_the_flags_of_both_lines_and_a_nanny_configuration() {
    let plane = ControlPlane::lease();
    plane.create_all(pool("a", 10).chain([deployment("addon", 0)]));
    let folder = tempfile::tempdir().unwrap();
    let file = "apiVersion: nannyconfig/v1alpha1\nkind: NannyConfiguration\nbaseCPU: 400m\n";
    std::fs::write(folder.path().join("NannyConfiguration"), file).unwrap();
    let of_1_8 = format!(
        "--config-dir={} --minClusterSize=16 --estimator=exponential",
        folder.path().display()
    );
    for (flags, cpu) in [
        ("-acceptance-offset 20 -logtostderr", "190m"),
        (&*of_1_8, "560m"),
        ("--use-metrics=false", "200m"),
    ] {
        let common = "-deployment addon -container=main -pod x -cpu 100m -extra-cpu 10m -memory MISSING -extra-memory 1Mi";
        let running = on(&plane, "compat pod_nanny")
            .line(common)
            .line(flags)
            .env("MY_POD_NAMESPACE", "default")
            .start();
        wait_until("it is resized", || resources(&plane)["limits"]["cpu"] == cpu);
        running.signal("TERM");
        running.wait().exits(0);
    }
    assert_eq!(resources(&plane)["requests"]["memory"], "64Mi");
}
