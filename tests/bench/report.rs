//! The tables that `docs/benchmarks.md` holds.

#[derive(Default)]
pub struct Report {
    comparisons: Vec<String>,
    growth: Vec<String>,
}

impl Report {
    /// Adds what was done, our figure, what it is compared with, and the ratio of the two.
    pub fn row(&mut self, work: &str, ours: &str, comparison: &str, ratio: &str) {
        self.comparisons.push(announce([work, ours, comparison, ratio]));
    }

    /// Adds a row to the table of growth with the size of the cluster.
    pub fn growth(&mut self, work: &str, full: &str, tenth: &str, growth: &str) {
        self.growth.push(announce([work, full, tenth, growth]));
    }

    pub fn print(&self) {
        let processors = std::fs::read_to_string("/proc/cpuinfo").unwrap_or_default();
        let model =
            processors.lines().find_map(|line| line.strip_prefix("model name")?.split_once(": "));
        let cores = std::thread::available_parallelism().unwrap();
        println!(
            "Hardware: {cores} cores of {}.",
            model.map_or("an unknown processor", |(_, name)| name)
        );
        print_table("Work | poolwright | Compared with | Ratio of times", &self.comparisons);
        print_table("Work | Full size | A tenth of the size | Growth", &self.growth);
    }
}

/// Such as `8.9x faster` or `1.22x slower`, from the two times.
pub fn ratio(ours: f64, theirs: f64) -> String {
    if ours <= theirs {
        format!("{:.1}x faster", theirs / ours)
    } else {
        format!("{:.2}x slower", ours / theirs)
    }
}

/// Makes a row and shows it at once, since the tables come only at the end.
fn announce(cells: [&str; 4]) -> String {
    let row = format!("| {} |", cells.join(" | "));
    eprintln!("{row}");
    row
}

fn print_table(heading: &str, rows: &[String]) {
    if !rows.is_empty() {
        println!("\n| {heading} |\n|---|---|---|---|\n{}", rows.join("\n"));
    }
}
