//! What `kubectl cluster-info dump` prints besides its lists: the containers' logs, and a closing line.

pub(super) const START: &str = "==== START logs for ";
pub(super) const END: &str = "==== END logs for ";
pub(super) const CLOSING: &str = "Cluster info dumped to ";

/// Goes through a text that comes in lots of whole lines.
#[derive(Default)]
pub(super) struct LogFilter {
    is_in_log: bool,
}

impl LogFilter {
    /// The lot with an empty line in place of each such line, so that errors keep their places.
    pub fn blank_out(&mut self, lot: &str) -> String {
        if !self.is_in_log && !lot.contains(START) && !lot.contains(CLOSING) {
            return lot.into();
        }
        let mut kept = String::new();
        for line in lot.split_inclusive('\n') {
            self.is_in_log |= line.starts_with(START);
            kept += if self.is_in_log || line.starts_with(CLOSING) { "\n" } else { line };
            // A log need not end with a line break.
            self.is_in_log &= !line.contains(END);
        }
        kept
    }
}
