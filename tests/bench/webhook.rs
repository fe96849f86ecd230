//! The eviction webhook on 10,000 pods: how soon it lets an eviction through, and its memory.

use std::{thread, time::Instant};

use poolwright_harness::{Api, ControlPlane, eviction_review, fixtures::*, poolwright, wait_until};
use serde_json::{Value, json};

use crate::{Report, measure::peak_mib, synthetic};

const NODES: usize = 334;
const PODS: usize = 10_000;

pub fn run(report: &mut Report) {
    let plane = ControlPlane::start_bare();
    plane.create_all((0..synthetic::NAMESPACES).map(|index| namespace(&format!("team-{index}"))));
    plane.create_all((0..NODES).map(|index| synthetic::node(index, NODES)));
    let pods: Vec<_> = (0..PODS).map(|index| synthetic::pod(index, NODES)).collect();
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    let names = |pod: &Value| (text(&pod["metadata"]["namespace"]), text(&pod["metadata"]["name"]));
    plane.create_all(pods.iter().step_by(10).map(|pod| {
        within(deployment(&text(&pod["metadata"]["labels"]["app"]), 10), &names(pod).0)
    }));
    plane.create_all(pods.clone());
    // The server drops the status of a pod that it creates.
    let set_status = |pod: &Value| {
        let (namespace, name) = names(pod);
        let path = format!("/api/v1/namespaces/{namespace}/pods/{name}/status");
        plane.patch(&path, json!({ "status": pod["status"] }));
    };
    thread::scope(|scope| {
        for share in pods.chunks(PODS / 8) {
            scope.spawn(|| share.iter().for_each(set_status));
        }
    });

    let service = plane.eviction_service(1);
    let config = json!({ "eviction_webhook": service.config(0, "5m") });
    let running =
        poolwright!("run --config -").stdin(config.to_string()).on(plane.kubeconfig()).start();
    let is_allowed = |client: &Api, pod: &Value| {
        let (namespace, name) = names(pod);
        let answer = client.try_send("POST", "/evictions", &eviction_review(&namespace, &name));
        answer.ok().map(|answer| answer["response"]["allowed"] == true)
    };
    // It holds the last of a Deployment's pods only once it has listed them all.
    let client = service.direct();
    wait_until("it has listed the pods", || {
        pods[..10].iter().any(|pod| is_allowed(&client, pod) == Some(false))
    });

    let evicted = || pods[10..].iter().step_by(2);
    let milliseconds = |client: &Api, pod| {
        let start = Instant::now();
        assert_eq!(is_allowed(client, pod), Some(true));
        start.elapsed().as_secs_f64() * 1000.0
    };
    let kept_open = evicted().map(|pod| milliseconds(&client, pod)).collect();
    let each_new = evicted().take(1000).map(|pod| milliseconds(&service.direct(), pod)).collect();
    let ours = format!(
        "{}; {} with a TLS handshake each; {:.1} MiB",
        percentiles(kept_open),
        percentiles(each_new),
        peak_mib(&running).unwrap()
    );
    report.row("Webhook on 10,000 pods, for an eviction that it lets through", &ours, "", "");
}

fn percentiles(mut times: Vec<f64>) -> String {
    times.sort_by(f64::total_cmp);
    format!(
        "{:.2} ms median, {:.2} ms at the 99th percentile",
        times[times.len() / 2],
        times[times.len() * 99 / 100]
    )
}
