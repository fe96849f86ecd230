//! `rightsize` on a real Prometheus: its speed, and how its advice fares on a recorded trace.

use std::{
    collections::BTreeMap,
    env, fs,
    path::{Path, PathBuf},
    rc::Rc,
};

use poolwright_harness::{
    fixtures::*,
    poolwright,
    prometheus::{DAY, Prometheus, Series, fill},
};
use serde_json::{Value, json};

use crate::{
    Report,
    measure::{measure, median},
};

const CONTAINERS: usize = 1000;
const REPLICAS: usize = 2;
const HASH: &str = "5d9f8c7b6";
const MIB: f64 = 1048576.0;

fn pod_name(app: &str, replica: usize) -> String {
    format!("{app}-{HASH}-x2x4{replica}")
}

/// A dump of Deployments with these requests, eight pods to a node.
fn dump(name: &str, apps: &[(String, String, String)], replicas: usize) -> PathBuf {
    let mut objects = Vec::from_iter(pool("main", (apps.len() * replicas).div_ceil(8)));
    for (at, (app, cpu, memory)) in apps.iter().enumerate() {
        let workload = requesting(deployment(app, replicas), cpu, memory);
        let owner =
            json!({ "kind": "ReplicaSet", "name": format!("{app}-{HASH}"), "controller": true });
        objects.extend((0..replicas).map(|replica| {
            pod(app).with(workload["spec"]["template"].clone()).with(json!({
                "metadata": { "name": pod_name(app, replica), "labels": { "pod-template-hash": HASH }, "ownerReferences": [owner] },
                "spec": { "nodeName": format!("main-{}", (at * replicas + replica) / 8) },
            }))
        }));
        objects.push(workload);
    }
    let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
    fs::write(&path, Value::from(objects).to_string()).unwrap();
    path
}

/// Two weeks of scrapes, one a minute. Writing them takes minutes, so they are kept for the next run that day.
pub fn speed(report: &mut Report) {
    let apps = Vec::from_iter(
        (0..CONTAINERS / REPLICAS).map(|at| (format!("app-{at}"), "400m".into(), "1Gi".into())),
    );
    let day = jiff::Timestamp::now().strftime("%F");
    let store = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("prometheus-{day}"));
    if !store.exists() {
        let mut all = Vec::new();
        for (at, (app, ..)) in apps.iter().enumerate() {
            let set = format!(
                r#"namespace="default",replicaset="{app}-{HASH}",owner_kind="Deployment",owner_name="{app}""#
            );
            all.push(Series::new("kube_replicaset_owner", &set, |_| Some(1.0)));
            for pod in (0..REPLICAS)
                .map(|replica| format!(r#"namespace="default",pod="{}""#, pod_name(app, replica)))
            {
                let usage = move |ago: i64| {
                    let load = (ago as f64 / DAY as f64 * std::f64::consts::TAU + at as f64).sin()
                        + (ago / 60 * 7919 % 101) as f64 / 200.0;
                    Some((0.1 + 0.05 * load, (200.0 + 40.0 * load).round()))
                };
                all.extend(Series::of_container(
                    &format!(r#"{pod},container="main""#),
                    (14 * DAY, 0, 60),
                    usage,
                ));
                all.push(Series::new(
                    "kube_pod_owner",
                    &format!(r#"{pod},owner_kind="ReplicaSet",owner_name="{app}-{HASH}""#),
                    |_| Some(1.0),
                ));
            }
        }
        let draft = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
        fill(draft.path(), all);
        fs::rename(draft.keep(), &store).unwrap();
    }
    let (server, dump) = (Prometheus::start(&store, ""), dump("usage.json", &apps, REPLICAS));
    let ours = median(|| {
        measure(poolwright!("rightsize -f").arg(&dump).arg("--prometheus").arg(&server.url))
    });
    report.row(
        "`rightsize` of 1,000 containers, with 14 days of samples",
        &ours.to_string(),
        "",
        "",
    );
}

/// Fits on days 1 to 14 and judges on the rest. `USAGE_TRACE` names a folder with `requests.csv`
/// (machine, millicores, MiB) and `usage.csv` (machine, second, millicores, MiB), sampled every five minutes.
pub fn trace(report: &mut Report) {
    let Some(folder) = env::var_os("USAGE_TRACE").map(PathBuf::from) else {
        return eprintln!("USAGE_TRACE names no folder, so there is no trace to judge on");
    };
    let rows = |name: &str| {
        let text = fs::read_to_string(folder.join(name)).unwrap();
        Vec::from_iter(
            text.lines()
                .skip(1)
                .map(|line| Vec::from_iter(line.split(',').map(|it| it.parse::<i64>().unwrap()))),
        )
    };
    let mut samples = BTreeMap::<i64, BTreeMap<i64, (f64, f64)>>::new();
    for row in rows("usage.csv") {
        samples.entry(row[0]).or_default().insert(row[1], (row[2] as f64 / 1000.0, row[3] as f64));
    }
    let samples: BTreeMap<_, _> =
        samples.into_iter().map(|(machine, own)| (machine, Rc::new(own))).collect();
    let series = samples.iter().flat_map(|(machine, own)| {
        let labels = format!(
            r#"namespace="default",pod="{}",container="main""#,
            pod_name(&format!("vm-{machine}"), 0)
        );
        let own = Rc::clone(own);
        Series::of_container(&labels, (14 * DAY - 300, 0, 300), move |ago| {
            own.get(&(14 * DAY - 300 - ago)).copied()
        })
    });
    let store = tempfile::tempdir().unwrap();
    fill(store.path(), series.collect());
    let server = Prometheus::start(store.path(), "");
    let apps =
        Vec::from_iter(rows("requests.csv").iter().map(|row| {
            (format!("vm-{}", row[0]), format!("{}m", row[1]), format!("{}Mi", row[2]))
        }));
    let answer = poolwright!("rightsize -o json --history 15d -f")
        .arg(dump("trace.json", &apps, 1))
        .arg("--prometheus")
        .arg(&server.url)
        .exits(0)
        .json();
    let recommended = |machine: i64| {
        let mut all = answer["containers"].as_array().unwrap().iter();
        let own =
            all.find(|it| it["workload"] == format!("Deployment default/vm-{machine}")).unwrap();
        own["memory_bytes"]["recommended"].as_f64().unwrap() / MIB
    };

    for (half, skip) in [("tuned on", 0), ("held out", 1)] {
        let (mut passed, mut memory) = ([0; 2], [0.0; 2]);
        for (&machine, own) in samples.iter().skip(skip).step_by(2) {
            let peak = |times: std::ops::Range<i64>| {
                own.range(times).map(|(_, usage)| usage.1).fold(0.0, f64::max)
            };
            let krr = (peak(0..14 * DAY) * 1.15).ceil().max(100.0);
            for (at, mib) in [recommended(machine), krr].into_iter().enumerate() {
                passed[at] += usize::from(peak(14 * DAY..i64::MAX) > mib);
                memory[at] += mib;
            }
        }
        let [ours, theirs] =
            [0, 1].map(|at| format!("{} pass it, of {:.0} MiB in all", passed[at], memory[at]));
        report.row(
            &format!("Memory on the half that was {half}"),
            &ours,
            &format!("KRR's formula: {theirs}"),
            &format!("{:.3}x the memory", memory[0] / memory[1]),
        );
    }
}
