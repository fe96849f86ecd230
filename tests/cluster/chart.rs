//! The Helm chart, applied to a real API server.

use poolwright_harness::{
    ControlPlane, Program, fixtures::*, free_port, poolwright, tool, wait_until,
};
use serde_json::{Value, json};

use crate::{
    annotator::{owned, value},
    controllers::get,
    resizer::resources,
};

const CHART: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../deploy/chart");

fn render(plane: &ControlPlane, values: &Value) -> Program {
    let helm = Program::new(tool("helm")).line("template pw --namespace ops --values -").arg(CHART);
    helm.env("HOME", plane.folder()).stdin(values.to_string())
}

#[test]
fn the_controllers_run_under_the_charts_own_account_which_may_do_no_more() {
    let plane = ControlPlane::start_bare();
    let restricted =
        json!({ "metadata": { "labels": { "pod-security.kubernetes.io/warn": "restricted" } } });
    plane.create(namespace("ops").with(restricted));
    plane.create_all([deployment("addon", 0), node("a", "a"), owned("default", "a", "App")]);
    let resizer = json!({
        "namespace": "default", "deployment": "addon", "container": "main",
        "policy": { "estimator": "linear", "cpu": 1, "extra_cpu": "100m" },
    });
    let image = json!({ "repository": "poolwright" });
    let both = json!({ "image": image, "annotator": { "enabled": true, "namespaceSelector": "!frozen" }, "resizers": [resizer] });
    let apply = |values: &Value| {
        let manifests = render(&plane, values).exits(0).stdout;
        plane.kubectl("apply --warnings-as-errors -f -").stdin(manifests).exits(0);
    };
    apply(&both);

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

    let may = |what: &str| {
        plane
            .kubectl(&format!("auth can-i {what} --as system:serviceaccount:ops:pw-poolwright"))
            .run()
            .status
            == Some(0)
    };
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
    apply(&both.clone().with(json!({ "annotator": { "enabled": false } })));
    wait_until("the annotator's rights are gone", || !may("patch pods") && !may("list namespaces"));
    render(&plane, &json!({ "image": image })).exits(1).stderr_has("no controller is enabled");
}
