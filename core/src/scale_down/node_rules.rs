//! The checks that the autoscaler makes on a node before it looks at the pods.

use super::{
    causes::{Blocker, Reasons},
    fixes,
    keys::{SCALE_DOWN_DISABLED, TO_BE_DELETED},
    settings::Settings,
    utilization::Utilization,
};
use crate::{
    Finding, Snapshot, Timestamp, codes,
    snapshot::{Kind, Node},
};

const DELETION_SECONDS: i64 = 5 * 60;
const STARTUP_SECONDS: i64 = 15 * 60;

const UNREADY_TAINTS: [&str; 3] = [
    "node.kubernetes.io/not-ready",
    "node.kubernetes.io/disk-pressure",
    "node.kubernetes.io/network-unavailable",
];

/// What stops every removal in the cluster.
pub(super) fn cluster_blockers(
    snapshot: &Snapshot,
    settings: &Settings,
    now: Timestamp,
) -> Vec<Blocker> {
    let mut blockers = Vec::new();
    if !settings.is_enabled {
        let finding = Finding::warning(codes::SCALE_DOWN_OFF, "scale-down is turned off")
            .with_help("remove --scale-down-enabled=false from the autoscaler's command line");
        blockers.push(Blocker::new(finding, "the autoscaler's --scale-down-enabled=false"));
    }
    let total = snapshot.nodes.len();
    let unready: Vec<_> = snapshot.nodes.iter().filter(|node| is_unready(node)).collect();
    let unready = unready.len() - count_starting(snapshot, &unready, now);
    if unready as i64 > settings.tolerated_unready
        && unready as f64 > settings.max_unready_percent / 100.0 * total as f64
    {
        let message = format!("the autoscaler halts while {unready} of {total} nodes are unready");
        let finding = Finding::warning(codes::CLUSTER_UNHEALTHY, message)
            .with_help("repair or delete the unready nodes");
        blockers.push(Blocker::new(finding, "too many unready nodes"));
    }
    blockers
}

pub(super) fn check(
    node: &Node,
    utilization: Option<Utilization>,
    settings: &Settings,
    now: Timestamp,
    reasons: &mut Reasons<'_>,
) {
    if is_being_deleted(node, now) {
        reasons.add(being_deleted(), None);
    }
    if node.metadata.annotations.get(SCALE_DOWN_DISABLED) == Some("true") {
        reasons.add(disabled_by_annotation(node, SCALE_DOWN_DISABLED), None);
    }
    let mut keep = |finding, held_by: &str| reasons.add(Blocker::new(finding, held_by), None);
    if utilization.is_none() {
        let finding =
            Finding::warning(codes::NO_ALLOCATABLE, "it reports no allocatable CPU or memory");
        keep(finding.with_help("check its kubelet"), "missing allocatable CPU or memory");
    }
    if !settings.removes_unready && is_unready(node) {
        let finding =
            Finding::warning(codes::UNREADY_KEPT, "it is unready, and such nodes are kept")
                .with_help("repair or delete it, or remove --scale-down-unready-enabled=false");
        keep(finding, "the autoscaler's --scale-down-unready-enabled=false");
    }
    let is_busy = |used: &Utilization| {
        used.share > used.threshold
            || used.share == used.threshold && !settings.removes_at_threshold()
    };
    if let Some(Utilization { resource, share, threshold, is_daemons_only }) =
        utilization.filter(is_busy)
    {
        let message = format!(
            "{:.1}% of its {resource} is requested, and the threshold is {:.1}%",
            share * 100.0,
            threshold * 100.0
        );
        if is_daemons_only && share > 0.0 {
            let message = format!("it runs only DaemonSets, but {message}");
            let finding = Finding::warning(codes::DAEMONSET_REQUESTS, message);
            keep(finding.with_help(daemons_help(settings)), "the requests of DaemonSets");
        } else {
            keep(Finding::info(codes::NOT_UNDERUSED, message), "its utilization");
        }
    }
}

fn daemons_help(settings: &Settings) -> String {
    let setting = match settings.provider {
        None => "run the autoscaler with --ignore-daemonsets-utilization",
        Some("AKS") => "set ignore-daemonsets-utilization=true in the cluster autoscaler profile",
        // GKE has no such setting.
        Some(_) => "use larger nodes",
    };
    format!("lower the DaemonSets' requests, or {setting}")
}

pub(super) fn being_deleted() -> Blocker {
    Blocker::new(Finding::info(codes::BEING_DELETED, "it is being deleted already"), "its deletion")
}

pub(super) fn disabled_by_annotation(node: &Node, key: &str) -> Blocker {
    let object = node.metadata.describe(Kind::Node);
    let finding = Finding::warning(
        codes::SCALE_DOWN_DISABLED,
        format!("it has the annotation `{key}: \"true\"`"),
    )
    .with_help("remove the annotation, if the node need not stay");
    Blocker::new(finding.on(&object), format!("the annotation `{key}` on {object}"))
        .fixed_by(Some(fixes::annotate_node(node.name(), key)))
}

pub(super) fn is_being_deleted(node: &Node, now: Timestamp) -> bool {
    let taints = node.spec.taints.iter().filter(|taint| taint.key == TO_BE_DELETED);
    let mut times = taints.filter_map(|taint| taint.value.parse::<i64>().ok());
    times.any(|since| now.unix_seconds().saturating_sub(since) < DELETION_SECONDS)
}

fn is_unready(node: &Node) -> bool {
    let is_set = |name| node.status.conditions.iter().any(|c| c.r#type == name && c.is_true());
    node.is_down()
        || is_set("DiskPressure")
        || is_set("NetworkUnavailable")
        || node.spec.taints.iter().any(|taint| UNREADY_TAINTS.contains(&&*taint.key))
}

/// The autoscaler gives a new node time to become Ready.
fn count_starting(snapshot: &Snapshot, unready: &[&Node], now: Timestamp) -> usize {
    let created = |node: &Node| node.metadata.creation_timestamp;
    let is_new_at = |node: &Node, time: Timestamp| {
        created(node).is_some_and(|at| time.unix_seconds() - at.unix_seconds() < STARTUP_SECONDS)
    };
    if unready.is_empty() {
        return 0;
    }
    // A plain dump may be read long after it was made, and then only its newest objects tell when that was.
    let (dumped, oldest) = (snapshot.time(), snapshot.nodes.iter().map(created).min().flatten());
    unready
        .iter()
        .filter(|node| is_new_at(node, now) || is_new_at(node, dumped) && created(node) > oldest)
        .count()
}

/// For a node that no autoscaler adds or removes, so that there is nothing to advise.
pub(super) fn unmanaged(role: &str) -> Blocker {
    let message = format!("it is {role}, which no autoscaler removes");
    Blocker {
        is_unmanaged: true,
        ..Blocker::new(Finding::info(codes::NOT_AUTOSCALED, message), role)
    }
}
