//! The Helm chart, applied to a real API server.

use std::{fs, path::PathBuf};

use poolwright_harness::{
    ControlPlane, Program, fixtures::*, free_port, poolwright, tool, wait_until,
};
use serde_json::{Value, json};

use crate::{
    annotator::{owned, value},
    controllers::{
        eviction_webhook::{evict, wait_until_called},
        get,
        rebalance::after_a_stock_out,
    },
    on,
    resizer::resources,
    two_pools,
};

const CHART: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../deploy/chart");

fn render(plane: &ControlPlane, values: &Value) -> Program {
    let helm = Program::new(tool("helm")).line("template pw --namespace ops --values -").arg(CHART);
    helm.env("HOME", plane.folder()).stdin(values.to_string())
}

fn apply(plane: &ControlPlane, values: &Value) {
    let manifests = render(plane, values).exits(0).stdout;
    plane.kubectl("apply --warnings-as-errors -f -").stdin(manifests).exits(0);
}

/// A control plane of its own, as roles outlive a wipe, with a namespace that is `restricted`.
fn with_namespace(plane: ControlPlane) -> ControlPlane {
    let restricted =
        json!({ "metadata": { "labels": { "pod-security.kubernetes.io/warn": "restricted" } } });
    plane.create(namespace("ops").with(restricted));
    plane
}

/// The kubeconfig that a pod of this account has.
fn kubeconfig_of(plane: &ControlPlane, account: &str) -> PathBuf {
    let path = plane.kubeconfig_of_account("ops", account);
    plane.kubectl("config set-context test --namespace ops --kubeconfig").arg(&path).exits(0);
    path
}

fn may(plane: &ControlPlane, account: &str, what: &str) -> bool {
    let line = format!("auth can-i {what} --as system:serviceaccount:ops:{account}");
    plane.kubectl(&line).run().status == Some(0)
}

#[test]
fn the_controllers_run_under_the_charts_own_account_which_may_do_no_more() {
    let plane = with_namespace(ControlPlane::start_bare());
    plane.create_all([deployment("addon", 0), node("a", "a"), owned("default", "a", "App")]);
    let resizer = json!({
        "namespace": "default", "deployment": "addon", "container": "main",
        "policy": { "estimator": "linear", "cpu": 1, "extra_cpu": "100m" },
    });
    let image = json!({ "repository": "poolwright" });
    let both = json!({ "image": image, "annotator": { "enabled": true, "namespaceSelector": "!frozen" }, "resizers": [resizer] });
    apply(&plane, &both);

    let config =
        plane.get("/api/v1/namespaces/ops/configmaps/pw-poolwright")["data"]["config.yaml"].take();
    let port = free_port();
    let run = poolwright!(format!("run --config - --listen 127.0.0.1:{port}"))
        .stdin(config.as_str().unwrap());
    let running = run.on(plane.kubeconfig_of_account("ops", "pw-poolwright")).start();
    wait_until("both controllers act", || {
        value(&plane, "default", "a") == "true" && resources(&plane)["limits"]["cpu"] == "1100m"
    });
    wait_until("it is ready", || get(port, "/readyz").contains("200 OK"));
    running.signal("TERM");
    assert!(!running.wait().exits(0).stderr.contains("ERROR"));

    let may = |what: &str| may(&plane, "pw-poolwright", what);
    assert!(may("patch pods") && may("patch deployment/addon"));
    for what in [
        "patch deployment/other",
        "delete pods",
        "patch nodes",
        "get secrets",
        "patch lease/other -n ops",
    ] {
        assert!(!may(what), "{what}");
    }
    apply(&plane, &both.clone().with(json!({ "annotator": { "enabled": false } })));
    wait_until("the annotator's rights are gone", || !may("patch pods") && !may("list namespaces"));
    render(&plane, &json!({ "image": image })).exits(1).stderr_has("no controller is enabled");
}

#[test]
fn the_webhook_and_rebalance_run_under_that_account_too() {
    let plane = with_namespace(ControlPlane::start());
    let _autoscaler = after_a_stock_out(&plane, None);
    let (service_port, port) = (free_port(), free_port());
    let values = json!({
        "image": { "repository": "poolwright" },
        // The test plays the one pod.
        "replicas": 0,
        "evictionWebhook": { "enabled": true, "servicePort": service_port },
        "rebalance": { "enabled": true, "min_node_age": 0, "soak": 0 },
    });
    apply(&plane, &values);
    for file in ["tls.crt", "tls.key"] {
        let template = format!("go-template={{{{index .data \"{file}\" | base64decode}}}}");
        let text =
            plane.kubectl("get secret pw-poolwright-tls -n ops -o").arg(template).exits(0).stdout;
        fs::write(plane.folder().join(file), text).unwrap();
    }
    let address =
        plane.get("/api/v1/namespaces/ops/services/pw-poolwright")["spec"]["clusterIP"].take();
    let config =
        plane.get("/api/v1/namespaces/ops/configmaps/pw-poolwright")["data"]["config.yaml"].take();
    let config = config
        .as_str()
        .unwrap()
        .replace(":8443", &format!("{}:{service_port}", address.as_str().unwrap()))
        .replace("/etc/poolwright-tls", plane.folder().to_str().unwrap());
    let run = poolwright!(format!("run --config - --listen 127.0.0.1:{port}")).stdin(config);
    let mut running = run.on(kubeconfig_of(&plane, "pw-poolwright")).start();
    running.says("Rebalanced");
    assert_eq!(plane.apps_on("general"), ["db"]);

    let (db, meter) = (plane.pods_of("db").remove(0), plane.meter());
    wait_until_called(&plane, &db, &[port]);
    assert_eq!(evict(&plane, &db, "", json!({})), 429);
    wait_until("it is let through", || evict(&plane, &db, "", json!({})) == 201);
    assert!(meter.read().down().is_empty());
    plane.kubectl("scale deployment pw-poolwright -n ops --replicas 2").exits(0);
    plane.settle();
    for own in plane.list("/api/v1/namespaces/ops/pods") {
        wait_until("its own pod is evicted", || evict(&plane, &own, "", json!({})) == 201);
    }
    running.signal("TERM");
    let log = running.wait().exits(0).stderr;
    assert!(!log.contains("ERROR") && !log.contains("WARN") && !log.contains("allowed"), "{log}");

    let may = |what: &str| may(&plane, "pw-poolwright", what);
    for what in [
        "delete pods",
        "create pods -n kube-system",
        "delete nodes",
        "patch deployments",
        "get secrets -n ops",
        "patch configmap/aws-auth -n kube-system",
    ] {
        assert!(!may(what), "{what}");
    }
    let reporting =
        json!({ "evictionWebhook": { "enabled": false }, "rebalance": { "dry_run": true } });
    apply(&plane, &values.clone().with(reporting));
    wait_until("it may only read", || {
        !may("patch nodes") && !may("create pods --subresource eviction")
    });

    let managed = values.with(json!({ "evictionWebhook": { "certManager": { "enabled": true } } }));
    let manifests =
        render(&plane, &managed).exits(0).stdout_has("inject-ca-from: \"ops/pw-poolwright\"");
    assert!(!manifests.stdout_has("kind: Certificate").stdout.contains("kind: Secret"));
}

#[test]
fn a_job_carries_on_when_its_pod_dies_and_not_when_its_plan_is_refused() {
    let plane = with_namespace(ControlPlane::start());
    // Its surge has to last long enough to be seen.
    let solo = labelled(deployment("solo", 1), poolwright_harness::READY_AFTER_MS, "2000");
    two_pools(&plane, [deployment("web", 3), solo]);
    let (plan, meter) = (plane.folder().join("plan.json"), plane.meter());
    on(&plane, "migrate old --to new --soak 2s --save-plan").arg(&plan).exits(0);
    let image = json!({ "image": { "repository": "poolwright" }, "nodeSelector": { POOL_LABEL: "old" }, "tolerations": [{ "operator": "Exists" }] });
    let with_job = |job| apply(&plane, &image.clone().with(json!({ "job": job })));
    // Plays the kubelet of the Job's next pod.
    let start = || {
        let running =
            || plane.list("/api/v1/namespaces/ops/pods?fieldSelector=status.phase%3DRunning");
        wait_until("the Job has a pod", || !running().is_empty());
        let pod = running().remove(0);
        let (spec, mut program) = (&pod["spec"], poolwright!());
        if let Some(name) = spec["volumes"][0]["configMap"]["name"].as_str() {
            let mounted = plane.get(&format!("/api/v1/namespaces/ops/configmaps/{name}"));
            fs::write(&plan, mounted["data"]["plan.json"].as_str().unwrap()).unwrap();
        }
        for argument in spec["containers"][0]["args"].as_array().unwrap() {
            program = program.arg(
                argument
                    .as_str()
                    .unwrap()
                    .replace("/etc/poolwright", plane.folder().to_str().unwrap()),
            );
        }
        for variable in spec["containers"][0]["env"].as_array().unwrap() {
            let field = variable["valueFrom"]["fieldRef"]["fieldPath"]
                .as_str()
                .and_then(|it| it.strip_prefix("metadata."));
            let value = field.map_or(&variable["value"], |field| &pod["metadata"][field]);
            program = program.env(variable["name"].as_str().unwrap(), value.as_str().unwrap());
        }
        (
            program.on(kubeconfig_of(&plane, spec["serviceAccountName"].as_str().unwrap())).start(),
            pod,
        )
    };
    let has_job = |condition: &str| {
        let jobs = plane.list("/apis/batch/v1/namespaces/ops/jobs");
        jobs.iter().any(|job| job["status"]["conditions"].to_string().contains(condition))
    };

    with_job(json!({ "plan": fs::read_to_string(&plan).unwrap() }));
    let (mut running, pod) = start();
    running.says("watching the canary");
    running.signal("TERM");
    running.wait().exits(75);
    plane.finish_pod(&pod, 75);
    let (mut running, pod) = start();
    running.runs_until("a pod is released", || !plane.released().is_empty());
    plane.kill(running);
    plane.finish_pod(&pod, 137);
    let (running, pod) = start();
    let done = running.wait().exits(0).stdout_has("own-pod");
    assert!(!done.to_string().contains("allowed"), "{done}");
    plane.finish_pod(&pod, 0);
    wait_until("the Job is complete", || has_job("\"Complete\""));
    assert_eq!((plane.ready_apps_on("old"), plane.released()), (vec![], vec![]));
    assert!(meter.read().down().is_empty());

    plane.create(
        poolwright_harness::fixtures::pod("debug").with(json!({ "spec": { "nodeName": "new-0" } })),
    );
    with_job(json!({ "args": ["migrate", "new", "--to", "old"] }));
    let (running, pod) = start();
    running.wait().exits(3).stdout_has("bare-pod");
    plane.finish_pod(&pod, 3);
    wait_until("the Job has failed", || has_job("PodFailurePolicy"));
}
