//! The containers' logs that `kubectl cluster-info dump` prints between its lists.

use std::borrow::Cow;

pub(super) const START: &str = "==== START logs for ";
pub(super) const END: &str = "==== END logs for ";

/// The text with an empty line in place of each line of the logs, so that errors keep their places.
pub(super) fn blank_out(text: &str) -> Cow<'_, str> {
    if !text.contains(START) {
        return text.into();
    }
    let mut kept = String::new();
    let mut is_in_log = false;
    for line in text.split_inclusive('\n') {
        is_in_log |= line.starts_with(START);
        kept += if is_in_log { "\n" } else { line };
        // A log need not end with a line break.
        is_in_log &= !line.contains(END);
    }
    kept.into()
}
