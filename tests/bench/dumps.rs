//! Reports on dumps of 5,000 nodes and 150,000 pods, and of a tenth of that.

use std::{
    fs::{self, File},
    io::{BufWriter, Write},
    path::{Path, PathBuf},
};

use poolwright_core::{
    migration::{MigrationRequest, plan_migration},
    scale_down::blockers,
};
use poolwright_harness::{Program, poolwright};

use crate::{
    Report,
    measure::{Usage, measure, median, timed},
    report::ratio,
    synthetic,
};

const COMMANDS: [&str; 3] = ["blockers", "cost", "migrate pool-0 --to pool-1"];

/// Written once, as kubectl would: with `items` before `kind`.
fn dump(nodes: usize, format: &str) -> PathBuf {
    let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("dump-{nodes}.{format}"));
    if path.exists() {
        return path;
    }
    let (draft, is_json) = (path.with_extension("draft"), format == "json");
    let mut out = BufWriter::new(File::create(&draft).unwrap());
    write!(
        out,
        "{}",
        if is_json { r#"{"apiVersion":"v1","items":["# } else { "apiVersion: v1\nitems:\n" }
    )
    .unwrap();
    for (index, object) in synthetic::objects(nodes).enumerate() {
        match is_json {
            true => writeln!(out, "{}{object}", if index == 0 { "" } else { "," }).unwrap(),
            false => serde_yaml::to_writer(&mut out, &[object]).unwrap(),
        }
    }
    writeln!(out, "{}", if is_json { r#"],"kind":"List"}"# } else { "kind: List" }).unwrap();
    out.flush().and_then(|()| fs::rename(draft, &path)).unwrap();
    path
}

fn megabytes(path: &Path) -> u64 {
    path.metadata().unwrap().len() / 1_000_000
}

fn ours(command: &str, path: &Path) -> Usage {
    median(|| measure(poolwright!(command).arg("-f").arg(path)))
}

fn growth(report: &mut Report, work: &str, full: Usage, tenth: Usage) {
    let [time, memory] = [full.seconds / tenth.seconds, full.mib / tenth.mib];
    let growth = format!("{time:.1}x the time, {memory:.1}x the memory");
    report.growth(work, &full.to_string(), &tenth.to_string(), &growth);
}

pub fn json(report: &mut Report) {
    let (full, tenth) = (dump(5000, "json"), dump(500, "json"));
    let jq = measure(Program::new("jq").arg(".items|length").arg(&full));
    for command in COMMANDS {
        let (us, name) = (ours(command, &full), command.split(' ').next().unwrap());
        let work = format!("`{name}` on a {} MB JSON dump", megabytes(&full));
        let comparison = format!("`jq '.items\\|length'`: {jq}");
        report.row(&work, &us.to_string(), &comparison, &ratio(us.seconds, jq.seconds));
        if name == "blockers" {
            growth(report, &work, us, ours(command, &tenth));
        }
    }
    let python = |code| Program::new("python3").arg("-c").arg(code).arg(&full);
    let us = median(|| {
        measure(python("import sys, poolwright; poolwright.Snapshot.load(sys.argv[1]).blockers()"))
    });
    let peer =
        measure(python("import sys, json, os; it = json.load(open(sys.argv[1])); os._exit(0)"));
    report.row(
        "`blockers` from Python",
        &us.to_string(),
        &format!("`json.load` alone: {peer}"),
        &ratio(us.seconds, peer.seconds),
    );
}

pub fn yaml(report: &mut Report) {
    let (full, tenth) = (dump(5000, "yaml"), dump(500, "yaml"));
    let work = format!("`blockers` on a {} MB YAML dump", megabytes(&full));
    growth(report, &work, measure(poolwright!("blockers -f").arg(full)), ours("blockers", &tenth));
}

pub fn planning(report: &mut Report) {
    let mut request = MigrationRequest::default();
    (request.pools, request.to) = (vec!["pool-0".into()], vec!["pool-1".into()]);
    let [full, tenth] = [5000, 500].map(|nodes| {
        let snapshot =
            poolwright_client::read_files(&[dump(nodes, "json")], &Default::default()).unwrap();
        let plan = median(|| {
            timed(|| {
                assert_eq!(plan_migration(&snapshot, &request).unwrap().moves.len(), nodes * 3)
            })
        });
        let held = median(|| {
            timed(|| {
                assert_eq!(blockers(&snapshot, &Default::default()).unwrap().nodes.len(), nodes)
            })
        });
        [plan.seconds, held.seconds]
    });
    for (at, work) in ["Planning a 500-node pool, already loaded", "`blockers`, already loaded"]
        .into_iter()
        .enumerate()
    {
        let (full, tenth) = (full[at], tenth[at]);
        let growth = format!("{:.1}x the time", full / tenth);
        report.growth(work, &format!("{full:.2} s"), &format!("{tenth:.3} s"), &growth);
    }
}

/// The time includes reading the dump.
pub fn what_if(report: &mut Report) {
    for flags in ["--lose-zone us-central1-a", "--lose-zone each", "--lose-nodes 10"] {
        let command = format!("what-if {flags}");
        report.row(
            &format!("`{command}` on 5,000 nodes"),
            &ours(&command, &dump(5000, "json")).to_string(),
            "",
            "",
        );
    }
}
