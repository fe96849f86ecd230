//! Small clusters like those of public reports. Each case is a file in `core/tests/cases`.
#![allow(clippy::unwrap_used)]

use std::{fs, path::PathBuf};

use poolwright_harness::{Program, poolwright, repository};

const MIGRATE: &str = "migrate old --to new";

fn case(name: &str) -> PathBuf {
    repository().join(format!("core/tests/cases/{name}.json"))
}

/// Runs a command on a case. Its output has to hold one text, and to lack another.
fn check(name: &str, line: &str, status: i32, present: &str, absent: &str) {
    let output =
        poolwright!(line).arg("-f").arg(case(name)).exits(status).stdout_has(present).stdout;
    assert!(!output.contains(absent), "{name}: {output}");
}

#[test]
fn replacements_go_where_the_scheduler_and_the_autoscaler_would_put_them() {
    check(
        "lasting-taint",
        MIGRATE,
        3,
        "untolerated taint {node.kubernetes.io/role",
        "needs-more-nodes",
    );
    check("resized-down", MIGRATE, 3, "Insufficient cpu", "needs-more-nodes");
    check("arm-target", MIGRATE, 0, "warning[platform-changes]", "(blocked)");
    check("placeholder-preemption", MIGRATE, 0, "[preempts-pods]", "no-room");
    check("expendable", MIGRATE, 0, "warning[expendable-pods]", "needs-more-nodes");
    check("multi-zone-group", MIGRATE, 0, "warning[placement-unknown]", "(new");
    check("pod-group", MIGRATE, 0, "its scheduling group", "(blocked)");
}

#[test]
fn karpenters_nodes_follow_karpenters_rules() {
    check(
        "karpenter-controller",
        "migrate old --to default",
        3,
        "error[unschedulable]",
        "priorities\n  @@",
    );
    check("karpenter-source", MIGRATE, 0, "warning[node-pool-not-capped]", "eks-old");
    check("karpenter-when-empty", "blockers", 0, "0 removable, 2 held", "cluster autoscaler");
}

#[test]
fn each_platform_has_its_own_pools_groups_and_defaults() {
    check("gke-emptydir", "blockers", 0, "with GKE's defaults", "0 removable");
    check("control-plane-removable", "blockers", 0, "not-autoscaled", "1 removable");
    check("flag-space", "blockers", 0, "warning[flag-value-ignored]", "1 removable");
    check("departing-node", "blockers", 0, "0 removable, 2 held", "(assumed)");
    check("starting-nodes", "blockers -o json", 0, "not-checked", "cluster-unhealthy");
    check("asg-name-minimum", "blockers --pool-label nodegroup", 0, "group-minimum", "1 removable");
    check(
        "self-managed-to-managed",
        "migrate workers --to new --pool-label nodegroup",
        0,
        "new-1",
        "(unknown)",
    );
    check("cluster-api", "migrate blue --to green", 0, "MachineDeployment/ns/green", "(unknown)");
    check("digitalocean", MIGRATE, 0, "^22222222-aaaa-4bbb-8ccc-000000000002$", ".*new.*");
    check("gk3", "blockers", 0, "group-minimum", "1 removable");
}

#[test]
fn spot_nodes_have_spot_prices_and_unpriced_ones_no_total() {
    check("gk3", "cost", 0, "Total: unknown", "$0");
    check("spot-labels", "cost --by node", 0, "Total: $0.1887 an hour", "$140");
    check("spot-target-cost", MIGRATE, 0, "$45.92 once", "$0 ");
}

#[test]
#[cfg(unix)]
fn a_dump_may_have_logs_in_it_or_be_gzipped_or_a_folder() {
    let expected =
        poolwright!("pools -f").arg(case("cluster-info-dump")).exits(0).stdout_has("main").stdout;
    let folder = tempfile::tempdir().unwrap();
    let nested = folder.path().join("kube-system");
    fs::create_dir(&nested).unwrap();
    fs::write(nested.join("logs.txt"), "no manifest").unwrap();
    fs::copy(case("cluster-info-dump"), nested.join("dump.json")).unwrap();
    assert_eq!(poolwright!("pools -f").arg(folder.path()).exits(0).stdout, expected);
    Program::new("gzip").arg(nested.join("dump.json")).exits(0);
    assert_eq!(poolwright!("pools -f").arg(nested.join("dump.json.gz")).exits(0).stdout, expected);
}
