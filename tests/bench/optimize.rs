//! How cheap and how quick `optimize` is. `TRACE` may name a CSV file of real pods.

use std::{fs, path::Path};

use poolwright_core::{
    Quantity, Snapshot,
    cost::{Machine, MachinesRequest, machines},
    optimize::{Optimization, OptimizeRequest, optimize},
};
use poolwright_harness::{
    fixtures::{deployment, requesting},
    poolwright,
    seeded::{self, CLOUDS, Cloud},
};
use serde_json::Value;

use crate::{
    measure::{measure, median},
    report::Report,
};

const HOURS_A_MONTH: f64 = 730.0;
/// The search was tuned on the first five.
const SEEDS: [u64; 10] = [0, 1, 2, 3, 4, 200, 201, 202, 203, 204];
const MIB: i64 = 1 << 20;
/// What `seeded::daemon` asks for, in millicores, bytes and pods.
const DAEMON: [i64; 3] = [100, 200 * MIB, 1];

pub fn run(report: &mut Report) {
    for cloud in &CLOUDS {
        let types = allowed_types(cloud);
        let (mut gaps, mut gaps_by_totals) = (Vec::new(), Vec::new());
        for pods in [1000, 2000, 4000, 8000] {
            for seed in SEEDS {
                let deployments = seeded::deployments(seed, pods);
                let answer = without_headroom(cloud, &deployments);
                gaps.push(answer.gap);
                gaps_by_totals
                    .push(answer.monthly_after / bound_by_totals(&deployments, &types) - 1.0);
            }
        }
        report.row(
            &format!("`optimize --headroom 0` on 40 seeded clusters in {}", cloud.region),
            &format!("Above its bound: {}", mean_and_worst(&gaps)),
            &format!("Above the bound by totals: {}", mean_and_worst(&gaps_by_totals)),
            "",
        );
    }
    for (cloud, pods) in CLOUDS.iter().flat_map(|cloud| [(cloud, 10_000), (cloud, 150_000)]) {
        let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("seeded-{pods}.json"));
        fs::write(&path, Value::from(cloud.dump(&seeded::deployments(0, pods))).to_string())
            .unwrap();
        let usage = median(|| measure(poolwright!("optimize --max-pools 3 -f").arg(&path)));
        report.row(
            &format!("`optimize` on a dump of {pods} pods in {}", cloud.region),
            &usage.to_string(),
            "",
            "",
        );
    }
    if let Ok(path) = std::env::var("TRACE") {
        trace(report, &fs::read_to_string(path).unwrap());
    }
}

fn without_headroom(cloud: &Cloud, deployments: &[Value]) -> Optimization {
    let snapshot: Snapshot = Value::from(cloud.dump(deployments)).to_string().parse().unwrap();
    let answer =
        optimize(&snapshot, &OptimizeRequest::default().headroom(0.0).max_pools(3)).unwrap();
    assert!(answer.kept_nodes.is_empty(), "{:#?}", answer.findings);
    answer
}

fn mean_and_worst(gaps: &[f64]) -> String {
    let mean = gaps.iter().sum::<f64>() / gaps.len() as f64;
    let worst = gaps.iter().copied().fold(0.0, f64::max);
    format!("{:.1}% on average, {:.1}% at most", 100.0 * mean, 100.0 * worst)
}

fn allowed_types(cloud: &Cloud) -> Vec<Machine> {
    let mut types = machines(&MachinesRequest::new(cloud.region)).unwrap().machines;
    types.retain(|it| it.recommended && it.arch == "amd64" && it.hourly.is_some());
    types
}

fn room(machine: &Machine) -> [i64; 3] {
    let all = &machine.allocatable;
    [all.cpu_millicores - DAEMON[0], all.memory_bytes - DAEMON[1], all.pods - DAEMON[2]]
}

/// The monthly cost of the cheapest fractions of machines with the pods' total CPU, memory and count.
/// Any weighting of the three gives a bound, so this takes the best of a fine grid of weights.
fn bound_by_totals(deployments: &[Value], types: &[Machine]) -> f64 {
    const STEPS: u32 = 400;
    let mut demand = [0.0; 3];
    for spec in deployments.iter().map(|it| &it["spec"]) {
        let requests = &spec["template"]["spec"]["containers"][0]["resources"]["requests"];
        let asked = |name: &str| requests[name].as_str().unwrap().parse::<Quantity>().unwrap();
        let pod = [asked("cpu").millis() as f64, asked("memory").to_f64(), 1.0];
        demand = [0, 1, 2].map(|at| demand[at] + pod[at] * spec["replicas"].as_f64().unwrap());
    }
    let bound = |weights: [u32; 3]| {
        let cost = |it: &Machine| {
            let held = (0..3).map(|at| f64::from(weights[at]) * room(it)[at] as f64 / demand[at]);
            it.hourly.unwrap() * f64::from(STEPS) / held.sum::<f64>()
        };
        types.iter().map(cost).fold(f64::MAX, f64::min)
    };
    let grid = (0..=STEPS).flat_map(|a| (0..=STEPS - a).map(move |b| [a, b, STEPS - a - b]));
    grid.map(bound).fold(0.0, f64::max) * HOURS_A_MONTH
}

/// The file's first columns are millicores, MiB and GPUs. The pods with a GPU are left out.
fn trace(report: &mut Report, csv: &str) {
    let numbers = |line: &str| {
        Vec::from_iter(line.split(',').take(3).map(|cell| cell.parse::<i64>().unwrap()))
    };
    let rows = csv.lines().skip(1).map(numbers).filter(|row| row[2] == 0);
    let mut pods: Vec<_> = rows.map(|row| [row[0], row[1] * MIB, 1]).collect();
    pods.sort_by_key(|&pod| std::cmp::Reverse(pod));
    let workload = |(index, pod): (usize, &[i64; 3])| {
        requesting(
            deployment(&format!("app-{index}"), 1),
            &format!("{}m", pod[0]),
            &pod[1].to_string(),
        )
    };
    let deployments: Vec<_> = pods.iter().enumerate().map(workload).collect();
    for cloud in &CLOUDS {
        let answer = without_headroom(cloud, &deployments);
        let types = allowed_types(cloud);
        let single = types
            .chunks(1)
            .filter_map(|one| first_fit_decreasing(&pods, one))
            .fold(f64::MAX, f64::min);
        let mixed = first_fit_decreasing(&pods, &types).unwrap();
        let above =
            |monthly: f64| format!("{:.1}%", 100.0 * (monthly / answer.monthly_lower_bound - 1.0));
        report.row(
            &format!(
                "`optimize --headroom 0` on the trace's {} pods in {}",
                pods.len(),
                cloud.region
            ),
            &format!("{} above the bound", above(answer.monthly_after)),
            &format!(
                "The best single type: {}; first-fit-decreasing: {}",
                above(single),
                above(mixed)
            ),
            "",
        );
    }
}

/// The monthly cost if each pod takes the first node with room. A new node is of the type that
/// would hold all the remaining pods most cheaply, and any number of types may be used.
fn first_fit_decreasing(pods: &[[i64; 3]], types: &[Machine]) -> Option<f64> {
    let fits = |pod: &[i64; 3], room: &[i64; 3]| (0..3).all(|at| pod[at] <= room[at]);
    let (mut nodes, mut hourly) = (Vec::new(), 0.0);
    for (index, pod) in pods.iter().enumerate() {
        if !nodes.iter().any(|left| fits(pod, left)) {
            let rest =
                [0, 1, 2].map(|at| pods[index..].iter().map(|pod| pod[at] as f64).sum::<f64>());
            let cost = |it: &Machine| {
                it.hourly.unwrap()
                    * (0..3).map(|at| rest[at] / room(it)[at] as f64).fold(1.0, f64::max)
            };
            let best = types
                .iter()
                .filter(|it| fits(pod, &room(it)))
                .min_by(|a, b| cost(a).total_cmp(&cost(b)))?;
            hourly += best.hourly?;
            nodes.push(room(best));
        }
        let left = nodes.iter_mut().find(|left| fits(pod, left))?;
        *left = [0, 1, 2].map(|at| left[at] - pod[at]);
    }
    Some(hourly * HOURS_A_MONTH)
}
