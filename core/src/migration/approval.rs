//! What a reviewer of a plan agrees to, and whether a later plan goes beyond that.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::request::MigrationRequest;
use crate::{
    Error, ErrorKind, Finding, Result, Snapshot, Timestamp, codes,
    node_groups::Groups,
    placement::{Consent, objections},
    snapshot::{ClusterIdentity, Kind, Node, NodePool, Pod},
};

/// The harm that a plan may do. It names workloads and not pods, so ordinary churn leaves it as it is.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Approval {
    /// The cluster that the plan was made on.
    pub cluster: ClusterIdentity,
    /// The workloads whose pods move, such as `Deployment shop/web`.
    pub workloads: Vec<String>,
    /// The findings that would be errors without the request's consent.
    pub waived: Vec<String>,
    /// The target pools that have nodes, or that the autoscaler or Karpenter knows.
    pub targets: Vec<String>,
    /// The nodes that a drain empties. A migration empties its pools, whichever nodes they have.
    pub nodes: Vec<String>,
}

impl Approval {
    /// `pods` are those that leave, and `waived_findings` those that `skip_blocked` or `force` has waived.
    pub(super) fn new(
        snapshot: &Snapshot,
        request: &MigrationRequest,
        pods: &[&Pod],
        waived_findings: &[Finding],
    ) -> Self {
        let running = || pods.iter().filter(|pod| pod.is_live());
        let owners: BTreeSet<_> = running().map(|pod| snapshot.owner_of(pod)).collect();
        let mut waived = BTreeSet::new();
        let now = snapshot.time();
        for pod in running().filter(|pod| objections(pod, request.consent(), now).is_empty()) {
            waived.extend(waivers(pod, now));
        }
        let nodes: BTreeSet<_> = running().map(|pod| pod.node_name.as_str()).collect();
        let nodes = nodes.into_iter().filter_map(|name| snapshot.node(name));
        for node in nodes.filter(|node| request.force && node.has_karpenter_protection()) {
            waived.insert(format!(
                "{}: {}",
                codes::DO_NOT_EVICT,
                node.metadata.describe(Kind::Node)
            ));
        }
        // Their messages count pods, which would make every change of replicas look new.
        for Finding { code, object, .. } in waived_findings {
            waived.insert(format!("{code}: {}", object.as_deref().unwrap_or("the plan")));
        }
        let groups = Groups::of(snapshot);
        let is_there = |pool: &&String| {
            let nodes = snapshot.nodes_of(pool).unwrap_or_default();
            nodes.into_iter().any(|node: &Node| !node.is_down())
                || snapshot.node_pool(pool).is_some_and(NodePool::provisions)
                || groups.all.iter().any(|group| {
                    group.pool.as_ref() == Some(pool) && group.status.max_size > Some(0)
                })
        };
        Self {
            cluster: snapshot.identity(),
            workloads: owners.iter().map(ToString::to_string).collect(),
            waived: Vec::from_iter(waived),
            targets: request.to.iter().filter(is_there).cloned().collect(),
            nodes: Vec::new(),
        }
    }

    /// Whether all that speaks against evicting this pod has been waived.
    pub(super) fn covers(&self, pod: &Pod, now: Timestamp) -> bool {
        waivers(pod, now).iter().all(|waiver| self.waived.contains(waiver))
    }

    /// Adds what another batch of the same drain may do.
    pub(super) fn extend(&mut self, other: Self) {
        let lists = [
            (&mut self.workloads, other.workloads),
            (&mut self.waived, other.waived),
            (&mut self.nodes, other.nodes),
        ];
        for (list, more) in lists {
            list.extend(more);
            list.sort();
            list.dedup();
        }
    }

    /// Fails with `wrong-cluster` unless the snapshot is of the cluster that was approved.
    #[doc(hidden)]
    pub fn check_cluster(&self, snapshot: &Snapshot) -> Result<()> {
        let current = snapshot.identity();
        if self.cluster.is_same_as(&current) {
            return Ok(());
        }
        let message =
            format!("the plan is for the cluster {}, and this is {current}", self.cluster);
        Err(Error::new(ErrorKind::Blocked, codes::WRONG_CLUSTER, message)
            .with_help("connect to that cluster, or make a plan on this one"))
    }

    /// Fails with `plan-changed`, and a finding for each difference, if `fresh` may do more harm.
    pub fn check(&self, fresh: &Self) -> Result<()> {
        let differences = [
            (&fresh.nodes, &self.nodes, "a new node would be drained"),
            (&fresh.workloads, &self.workloads, "a new workload would move"),
            (&fresh.waived, &self.waived, "a new finding would be waived"),
            (&self.targets, &fresh.targets, "a target is gone"),
        ];
        let mut findings = Vec::new();
        for (these, those, what) in differences {
            let those = BTreeSet::from_iter(those);
            let extra = these.iter().filter(|item| !those.contains(item));
            findings.extend(
                extra.map(|item| Finding::error(codes::PLAN_CHANGED, format!("{what}: {item}"))),
            );
        }
        if findings.is_empty() {
            return Ok(());
        }
        let message = "the cluster has changed since the plan was made, so nothing was done";
        Err(Error::new(ErrorKind::Blocked, codes::PLAN_CHANGED, message)
            .with_help("make a new plan, and review that")
            .with_findings(findings))
    }
}

fn waivers(pod: &Pod, now: Timestamp) -> Vec<String> {
    let objections = objections(pod, Consent::default(), now);
    objections.iter().map(|it| format!("{}: {}: {}", it.code, pod.owner(), it.message)).collect()
}
