//! Usage from a real Prometheus, and the edits that follow from it on a real control plane.

use std::{collections::BTreeSet, fs, path::Path};

use poolwright_client::{Cluster, ConnectOptions, PrometheusOptions};
use poolwright_harness::{
    ControlPlane, Program, catalog,
    fixtures::*,
    free_port, poolwright,
    prometheus::{DAY, PASSWORD, Prometheus, Series, fill},
};
use serde_json::{Value, json};

use crate::{found, on};

const MIB: u64 = 1 << 20;
const FORTNIGHT: (i64, i64, i64) = (14 * DAY, 0, 60);
const APPS: [&str; 10] = [
    "web",
    "doubled",
    "restarted",
    "peaked",
    "young",
    "gappy",
    "silent",
    "killed",
    "renamed",
    "unseen",
];

fn labels(pod: &str, more: &str) -> String {
    format!(r#"cluster="prod",namespace="default",pod="{pod}",container="main"{more}"#)
}

fn steady(cores: f64, mib: f64) -> impl Fn(i64) -> Option<(f64, f64)> + Clone {
    move |_| Some((cores, mib))
}

/// Each workload has one of the things that make usage hard to read.
fn series() -> Vec<Series> {
    let pod = |app: &str| labels(&format!("{app}-5d9f8c7b6-x2x4z"), "");
    let with = |app: &str, more| labels(&format!("{app}-5d9f8c7b6-x2x4z"), more);
    let containers = [
        // An old ReplicaSet has the peak and half of the history, and a pod that only started up has the most CPU.
        Series::of_container(
            &labels("web-7c4b9d6f5-bq7lp", ""),
            (14 * DAY, 5 * DAY, 60),
            steady(0.2, 400.0),
        ),
        Series::of_container(
            &labels("web-7c4b9d6f5-zzzzz", ""),
            (6 * DAY, 6 * DAY - 900, 60),
            steady(0.9, 100.0),
        ),
        Series::of_container(&pod("web"), (5 * DAY, 0, 60), steady(0.1, 200.0)),
        // Neither the whole pod's cgroup, a namesake's pods nor another cluster's count.
        Series::of_container(&pod("web").replace("main", ""), (DAY, 0, 60), steady(5.0, 5000.0)),
        Series::of_container(&labels("web-agent-x2x4z", ""), (DAY, 0, 60), steady(5.0, 5000.0)),
        Series::of_container(
            &pod("web").replace("prod", "test"),
            (DAY, 0, 60),
            steady(5.0, 5000.0),
        ),
        Series::of_container(&with("doubled", r#",job="kubelet""#), FORTNIGHT, steady(0.2, 200.0)),
        Series::of_container(
            &with("doubled", r#",job="cadvisor""#),
            (14 * DAY - 7, 0, 60),
            steady(0.2, 200.0),
        ),
        Series::of_container(
            &with("restarted", r#",id="a""#),
            (14 * DAY, 3 * DAY - 300, 60),
            steady(0.2, 200.0),
        ),
        Series::of_container(
            &with("restarted", r#",id="b""#),
            (3 * DAY, 0, 60),
            steady(0.2, 200.0),
        ),
        Series::of_container(&pod("peaked"), FORTNIGHT, |ago| {
            Some(if ago == 9 * DAY + 120 { (3.0, 600.0) } else { (0.2, 200.0) })
        }),
        Series::of_container(&pod("young"), (6 * DAY, 0, 60), steady(0.2, 200.0)),
        Series::of_container(&pod("gappy"), FORTNIGHT, |ago| {
            (ago % 3600 < 1200).then_some((0.2, 200.0))
        }),
        Series::of_container(&pod("silent"), (14 * DAY, 2 * DAY, 60), steady(0.2, 200.0)),
        Series::of_container(&pod("killed"), FORTNIGHT, steady(0.2, 200.0)),
        Series::of_container(&labels("odd-name", ""), FORTNIGHT, steady(0.2, 200.0)),
    ];
    let reason = labels("killed-5d9f8c7b6-x2x4z", r#",reason="OOMKilled""#);
    let killed = Series::new("kube_pod_container_status_last_terminated_reason", &reason, |ago| {
        (ago / DAY == 8).then_some(1.0)
    });
    let owner = labels("odd-name", r#",owner_kind="ReplicaSet",owner_name="renamed-5d9f8c7b6""#);
    containers
        .into_iter()
        .flatten()
        .chain([killed, Series::new("kube_pod_owner", &owner, |_| Some(1.0))])
        .collect()
}

/// Each workload's recommended millicores and MiB.
fn recommended(answer: &Value) -> Value {
    let row = |it: &Value| {
        let name = it["workload"].as_str().unwrap().rsplit('/').next().unwrap().to_owned();
        (
            name,
            json!([
                it["cpu_millicores"]["recommended"],
                it["memory_bytes"]["recommended"].as_u64().unwrap() / MIB
            ]),
        )
    };
    answer["containers"]
        .as_array()
        .unwrap()
        .iter()
        .map(row)
        .collect::<serde_json::Map<_, _>>()
        .into()
}

fn asking(dump: &Path, address: &str) -> Program {
    poolwright!("rightsize -o json --prometheus-matcher cluster=prod -f")
        .arg(dump)
        .arg("--prometheus")
        .arg(address)
}

#[test]
fn a_real_prometheus_tells_each_workloads_usage_whatever_its_limits_and_its_guard() {
    let plane = ControlPlane::lease();
    plane.create_all(
        pool("old", 3).chain(APPS.map(|app| requesting(deployment(app, 1), "1", "2Gi"))),
    );
    plane.settle();
    let (store, dump) = (plane.folder().join("store"), plane.folder().join("usage.json"));
    fill(&store, series());
    let expected = json!({
        "web": [230, 600], "doubled": [230, 300], "restarted": [230, 300], "renamed": [230, 300], "peaked": [230, 900],
        "killed": [230, 2048], "young": [1000, 2048], "gappy": [1000, 2048], "silent": [1000, 2048], "unseen": [1000, 2048],
    });

    let server = Prometheus::start(&store, "");
    let saved = on(&plane, "snapshot --prometheus-matcher cluster=prod --prometheus")
        .arg(&server.url)
        .exits(0);
    fs::write(&dump, &saved.stdout).unwrap();
    let answer = poolwright!("rightsize -o json -f").arg(&dump).exits(0).json();
    assert_eq!(recommended(&answer), expected);
    assert_eq!(found(&answer, "oom-killed"), ["Deployment default/killed"]);
    let hostile = r#"--prometheus-matcher=cluster=x"} or container_memory_working_set_bytes{a=""#;
    let nothing = poolwright!("rightsize -o json -f")
        .arg(&dump)
        .arg("--prometheus")
        .arg(&server.url)
        .arg(hostile)
        .exits(0)
        .json();
    assert!(nothing["containers"].as_array().unwrap().iter().all(|it| it["history_hours"] == 0));
    drop(server);

    // A day of these series is 3,000 samples.
    let server = Prometheus::start(&store, "--query.max-samples=1200");
    assert_eq!(recommended(&asking(&dump, &server.url).exits(0).json()), expected);
    drop(server);
    let server = Prometheus::start(&store, "--query.max-samples=20");
    asking(&dump, &server.url).exits(1).stderr_has("too many samples");
    drop(server);

    let server = Prometheus::start_guarded(&store);
    let trusting =
        |address: &str| asking(&dump, address).arg("--prometheus-ca").arg(server.authority());
    let answer = trusting(&server.url)
        .line("--prometheus-user admin")
        .env("POOLWRIGHT_PROMETHEUS_PASSWORD", PASSWORD);
    assert_eq!(recommended(&answer.exits(0).json()), expected);
    let login = |password: &str| server.url.replace("://", &format!("://admin:{password}@"));
    trusting(&login("open%20sesame")).line("--history 1h").exits(0);
    let refused = trusting(&login("hunter2")).line("-vv").exits(1).stderr_has("401");
    let untrusted = asking(&dump, &login("hunter2")).line("-vv").exits(1).stderr_has("certificate");
    assert!(
        [refused, untrusted].iter().all(|it| !(it.stdout.clone() + &it.stderr).contains("hunter2"))
    );
    drop(server);

    // An API server does not proxy to loopback, so here Prometheus stands at that path itself.
    let server = Prometheus::start(
        &store,
        "--web.route-prefix=/api/v1/namespaces/monitoring/services/prom:web/proxy/sub",
    );
    let mut snapshot = poolwright_client::read_files(&[dump], &Default::default()).unwrap();
    plane.block_on(async {
        let cluster =
            Cluster::connect(&ConnectOptions::default().server(&server.url)).await.unwrap();
        let options = PrometheusOptions::new("monitoring/prom:web/sub").history("2d");
        poolwright_client::Prometheus::new(&options, Some(&cluster))
            .unwrap()
            .add_usage(&mut snapshot)
            .await
            .unwrap();
    });
    assert_eq!(json!(snapshot)["poolwright"]["usage"]["hours"], 48);
}

#[test]
fn a_service_takes_the_right_to_get_its_proxy_and_no_other() {
    let plane = ControlPlane::lease();
    plane.create_all([node("a", "old"), service("prom")]);
    let asking = |rules: &[(&str, &str)]| {
        let account =
            plane.kubeconfig_allowed(&[&[("list", "nodes"), ("list", "pods")], rules].concat());
        poolwright!("rightsize --prometheus default/prom:80").on(account).exits(1)
    };
    asking(&[]).stderr_has("services/proxy");
    asking(&[("get", "services/proxy")]).stderr_has("that it has a Ready pod");
}

#[test]
fn credentials_reach_the_server_and_no_error_and_a_partial_answer_lowers_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let (dump, token) = (
        poolwright_harness::repository().join("docs/examples/cluster.json"),
        folder.path().join("token"),
    );
    fs::write(&token, "s3cr3t\n").unwrap();
    let said =
        json!({ "status": "error", "errorType": "bad_data", "error": "no tenant k3y for s3cr3t" });
    let (url, heads) = catalog::serve(vec![(400, said)]);
    let asking = |url: &str| {
        asking(&dump, url)
            .line("--history 1h -vv --prometheus-header")
            .arg("X-Scope-OrgID: k3y")
            .arg("--prometheus-token-file")
            .arg(&token)
    };
    let refused = asking(&url).exits(1).stderr_has("no tenant");
    let head = heads.join().unwrap().concat().to_lowercase();
    assert!(
        head.contains("authorization: bearer s3cr3t\n") || head.ends_with("bearer s3cr3t"),
        "{head}"
    );
    assert!(head.contains("x-scope-orgid: k3y"), "{head}");
    let unreachable = asking(&format!("http://127.0.0.1:{}", free_port()))
        .exits(1)
        .stderr_has("cannot reach Prometheus");
    for printed in [refused, unreachable].map(|it| it.stdout + &it.stderr) {
        assert!(!printed.contains("s3cr3t") && !printed.contains("k3y"), "{printed}");
    }

    let partial =
        json!({ "status": "success", "data": { "result": [] }, "warnings": ["a store is down"] });
    let (url, _) = catalog::serve(vec![(200, partial)]);
    let saved = poolwright!("snapshot --history 1h -f")
        .arg(&dump)
        .arg("--prometheus")
        .arg(url)
        .exits(0)
        .json();
    assert_eq!(saved["poolwright"]["usage"]["isPartial"], true);
}

#[test]
fn the_printed_edits_and_the_component_make_the_same_change_and_then_the_drain_runs() {
    let plane = ControlPlane::lease();
    let metrics = json!({ "spec": { "metrics": [
        { "type": "Pods", "pods": { "metric": { "name": "requests" }, "target": { "type": "AverageValue", "averageValue": "9" } } },
        { "type": "Resource", "resource": { "name": "cpu", "target": { "type": "Utilization", "averageUtilization": 20 } } },
    ]}});
    let manifests =
        [requesting(deployment("web", 3), "3", "2Gi"), pod_autoscaler("web", 3, 3).with(metrics)];
    plane.create_all(pool("old", 3).chain(manifests.clone()));
    plane.settle();
    let folder = tempfile::tempdir().unwrap();
    let store = folder.path().join("store");
    fill(
        &store,
        Series::of_container(
            &labels("web-5d9f8c7b6-x2x4z", ""),
            (8 * DAY, 0, 300),
            steady(0.2, 200.0),
        )
        .into(),
    );
    let server = Prometheus::start(&store, "");
    let answer = on(&plane, "rightsize -o json --prometheus")
        .arg(&server.url)
        .arg("--write-patches")
        .arg(folder.path().join("edits"))
        .exits(0)
        .json();
    assert_eq!(answer["nodes_saved"], 2);

    fs::write(
        folder.path().join("all.json"),
        json!({ "apiVersion": "v1", "kind": "List", "items": manifests }).to_string(),
    )
    .unwrap();
    fs::write(
        folder.path().join("kustomization.yaml"),
        "resources: [all.json]\ncomponents: [edits]",
    )
    .unwrap();
    let built =
        plane.kubectl("apply --dry-run=server -o json -k").arg(folder.path()).exits(0).json();
    for command in answer["edits"][0]["commands"].as_array().unwrap() {
        let command = command.as_str().unwrap().replacen(
            "kubectl",
            &poolwright_harness::tool("kubectl").to_string_lossy(),
            1,
        );
        Program::new("sh").arg("-c").arg(command).on(plane.kubeconfig()).exits(0);
    }
    let live = [
        "/apis/apps/v1/namespaces/default/deployments/web",
        "/apis/autoscaling/v2/namespaces/default/horizontalpodautoscalers/web",
    ];
    let [web, scaler] = live.map(|path| plane.get(path));
    assert_eq!(
        [&web["spec"], &scaler["spec"]],
        [&built["items"][0]["spec"], &built["items"][1]["spec"]]
    );
    assert_eq!(
        web["spec"]["template"]["spec"]["containers"][0]["resources"]["requests"],
        json!({ "cpu": "670m", "memory": "300Mi" })
    );
    assert_eq!(scaler["spec"]["metrics"][1]["resource"]["target"]["averageUtilization"], 90);

    plane.settle();
    let drain =
        answer["drain"].as_str().unwrap().replacen("poolwright drain", "drain --yes --soak 0", 1);
    on(&plane, &drain).exits(0);
    let pods = plane.list("/api/v1/pods");
    let serving = pods.iter().filter(|pod| pod["metadata"]["deletionTimestamp"].is_null());
    assert_eq!(BTreeSet::from_iter(serving.map(|pod| pod["spec"]["nodeName"].as_str())).len(), 1);
}
