//! Snapshots of what each command prints on a cluster.

use poolwright_harness::{ControlPlane, case, snapshot::assert_snapshot};

use crate::BINARY;

#[test]
fn each_command_prints_what_its_snapshot_holds() {
    let plane = ControlPlane::lease();
    for (name, case) in case::load("tests/output/cluster.yaml") {
        let outcomes = case.run_on_cluster(BINARY, &plane);
        assert_snapshot("tests/output/cluster", &name, &case::transcript(&outcomes));
    }
}
