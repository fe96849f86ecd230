//! Benchmarks, each beside its peer: `tests/run bench [NAME]...`. Linux only, for `/proc`.
#![allow(clippy::unwrap_used, clippy::panic)]

mod autoscaled;
mod awkward;
mod dumps;
mod large_cluster;
mod measure;
mod moving;
mod optimize;
mod report;
mod shapes;
mod synthetic;
mod usage;
mod webhook;

use report::Report;

type Benchmark = fn(&mut Report);

const BENCHMARKS: &[(&str, Benchmark)] = &[
    ("cordon", moving::cordon),
    ("drain", moving::drain),
    ("cpu", moving::cpu),
    ("realistic", autoscaled::realistic),
    ("scale-up", autoscaled::scale_up),
    ("live", large_cluster::run),
    ("webhook", webhook::run),
    ("json", dumps::json),
    ("yaml", dumps::yaml),
    ("planning", dumps::planning),
    ("shapes", shapes::run),
    ("optimize", optimize::run),
    ("what-if", dumps::what_if),
    ("usage", usage::speed),
    ("trace", usage::trace),
];

fn main() {
    let wanted: Vec<_> = std::env::args().skip(1).filter(|word| !word.starts_with('-')).collect();
    for name in &wanted {
        assert!(BENCHMARKS.iter().any(|(known, _)| known == name), "no benchmark is named {name}");
    }
    let mut report = Report::default();
    for (name, benchmark) in BENCHMARKS {
        if wanted.is_empty() || wanted.iter().any(|wanted| wanted == name) {
            eprintln!("running {name}");
            benchmark(&mut report);
        }
    }
    report.print();
}
