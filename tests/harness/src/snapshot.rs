//! Comparing what a command printed with a committed snapshot.
//!
//! After a change that is meant, run the tests with `INSTA_UPDATE=always` and read the diff.

use crate::{Finished, repository};

/// Text that differs from run to run, or from system to system, and what stands in its place.
const UNSTABLE: &[(&str, &str)] = &[
    (r"127\.0\.0\.1:\d+", "127.0.0.1:[PORT]"),
    (r"[A-Z][a-z ]+ \(os error \d+\)", "[OS ERROR]"),
    // Fixtures are dated in 2020, so that only readings of the clock are hidden.
    (r"20(2[1-9]|[3-9]\d)-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?Z", "[TIME]"),
    (r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", "[UID]"),
    (r#""resourceVersion": ?"\d+""#, r#""resourceVersion":"[VERSION]""#),
    // A drain says what it waits for only if the cluster is slow.
    (r"(?m)^waiting: .*\n", ""),
    // The watch may report a node empty before the reply to its last eviction is read.
    (r"(?m)^(drained .*\n)(evicted .*\n)", "$2$1"),
];

/// A command line with its exit status and both of its streams, as a snapshot shows them.
pub fn transcript(line: &str, finished: &Finished) -> String {
    let status = finished.status.map_or("killed".into(), |status| status.to_string());
    format!("$ {line}\n--- status {status}{finished}\n")
}

/// Checks `text` against the file `NAME.snap` in a folder of the repository.
#[track_caller]
pub fn assert_snapshot(folder: &str, name: &str, text: &str) {
    let mut settings = insta::Settings::new();
    settings.set_snapshot_path(repository().join(folder));
    settings.set_prepend_module_to_snapshot(false);
    settings.set_omit_expression(true);
    settings.set_filters(UNSTABLE.iter().copied());
    settings.bind(|| insta::assert_snapshot!(name, text));
}
