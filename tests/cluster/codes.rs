//! The cases of the codes that need a cluster.

use poolwright_harness::{ControlPlane, case::check_codes, snapshot::assert_snapshot};

use crate::BINARY;

#[test]
fn each_case_gives_its_code() {
    let plane = ControlPlane::lease();
    let words = check_codes("cluster", |case| case.run_on_cluster(BINARY, &plane));
    assert_snapshot("tests/codes/snapshots", "cluster", &words);
}

/// How long a drain takes shows in its words, so these have no snapshot.
#[test]
fn each_drain_gives_its_code() {
    let plane = ControlPlane::lease();
    check_codes("drains", |case| case.run_on_cluster(BINARY, &plane));
}
