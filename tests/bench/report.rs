//! The table that `docs/benchmarks.md` holds.

#[derive(Default)]
pub struct Report {
    rows: Vec<String>,
}

impl Report {
    /// Adds a row: what was done, our figure, the peer's, the target, and whether it was met.
    pub fn row(&mut self, work: &str, ours: &str, peer: &str, target: &str, is_met: bool) {
        let verdict = if is_met { "met" } else { "**missed**" };
        let row = format!("| {work} | {ours} | {peer} | {target} | {verdict} |");
        eprintln!("{row}");
        self.rows.push(row);
    }

    pub fn print(&self) {
        let processors = std::fs::read_to_string("/proc/cpuinfo").unwrap_or_default();
        let model =
            processors.lines().find_map(|line| line.strip_prefix("model name")?.split_once(": "));
        let cores = std::thread::available_parallelism().unwrap();
        println!(
            "Hardware: {cores} cores of {}.\n",
            model.map_or("an unknown processor", |(_, name)| name)
        );
        println!("| Work | poolwright | Peer | Target | |\n|---|---|---|---|---|");
        self.rows.iter().for_each(|row| println!("{row}"));
    }
}
