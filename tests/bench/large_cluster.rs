//! A live cluster of 5,000 nodes and 10,000 pods: the snapshot, and the controllers' memory.

use std::{thread::sleep, time::Duration};

use poolwright_harness::{Action, ControlPlane, fixtures::*, poolwright, wait_until};

use crate::{
    Report,
    measure::{measure, median, peak_mib},
    report::ratio,
    synthetic,
};

const IDLE: Duration = Duration::from_secs(10);

pub fn run(report: &mut Report) {
    let plane = ControlPlane::start_bare();
    plane.create_all((0..synthetic::NAMESPACES).map(|index| namespace(&format!("team-{index}"))));
    plane.create_all((0..5000).map(|index| synthetic::node(index, 5000)));
    plane.create_all((0..10_000).map(|index| synthetic::pod(index, 5000)));
    plane.create(deployment("addon", 0));

    let us = median(|| measure(poolwright!("snapshot").on(plane.kubeconfig())));
    let peer = measure(plane.kubectl("get nodes,pods -A -o json"));
    report.row(
        "`snapshot` of 5,000 nodes and 10,000 pods",
        &us.to_string(),
        &format!("`kubectl get nodes,pods -A -o json`: {peer}"),
        &ratio(us.seconds, peer.seconds),
    );

    let resize = |cpu| {
        poolwright!("resize --watch --deployment addon --container main --extra-cpu 1m --poll-period 500 --cpu").arg(cpu)
    };
    let running = resize("1").on(plane.kubeconfig()).start();
    wait_until("it has resized", || running.stderr().contains("resized"));
    sleep(IDLE);
    let mib = peak_mib(&running).unwrap();
    drop(running);
    // Through the proxy there is no TLS, which would flatter its memory.
    let proxy = plane.proxy(|_| Action::Forward);
    let running = resize("20").line("--request-timeout 3s").on(&proxy.kubeconfig).start();
    wait_until("it has resized", || running.stderr().contains("resized"));
    let before = proxy.requests().len();
    sleep(IDLE);
    let lists = proxy.requests()[before..].iter().filter(|request| request.is_list()).count();
    drop(running);
    let ours = format!("{mib:.1} MiB, {lists} lists when idle");
    report.row("Resizer on 5,000 nodes", &ours, "", "");

    let running = poolwright!("annotate --watch").on(plane.kubeconfig()).start();
    wait_until("it has annotated them all", || {
        running.stderr().matches("annotated").count() == 10_000
    });
    let mib = peak_mib(&running).unwrap();
    report.row("Annotator on 10,000 pods", &format!("{mib:.1} MiB"), "", "");
}
