//! The clusters of awkward shapes, each beside a plain one of its size.

use std::{collections::BTreeMap, fs, path::Path};

use poolwright_harness::poolwright;

use crate::{
    awkward::{PLAIN, SHAPES},
    measure::{Usage, measure, median},
    report::Report,
};

pub fn run(report: &mut Report) {
    let [plain_dump, dump] =
        ["plain.json", "shape.json"].map(|name| Path::new(env!("CARGO_TARGET_TMPDIR")).join(name));
    fs::write(&plain_dump, PLAIN.dump()).unwrap();
    let mut on_plain = BTreeMap::new();
    for shape in &SHAPES {
        fs::write(&dump, shape.dump()).unwrap();
        let rows = shape.commands.iter().map(|&line| {
            // A drain in batches is compared with one that has none.
            let plain_line = line.trim_end_matches(" --batch 1");
            let plain =
                *on_plain.entry(plain_line).or_insert_with(|| usage(plain_line, &plain_dump));
            let ours = usage(line, &dump);
            eprintln!("{}: {line}: {ours}, against {plain}", shape.name);
            (line, ours, plain, [ours.seconds / plain.seconds, ours.mib / plain.mib])
        });
        let worse = |[time, memory]: [f64; 2]| time.max(memory);
        let (line, ours, plain, [time, memory]) =
            rows.max_by(|a, b| worse(a.3).total_cmp(&worse(b.3))).unwrap();
        report.row(
            &format!("`{line}`, with {}", shape.name),
            &ours.to_string(),
            &format!("A plain cluster: {plain}"),
            &format!("{time:.1}x the time, {memory:.1}x the memory"),
        );
    }
}

fn usage(line: &str, dump: &Path) -> Usage {
    median(|| measure(poolwright!(line).arg("-f").arg(dump)))
}
