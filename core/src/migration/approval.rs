//! What a reviewer of a plan agrees to, and whether a later plan goes beyond that.

use std::{cell::LazyCell, collections::BTreeSet};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    Error, ErrorKind, Finding, Result, Severity, Snapshot, Timestamp, codes,
    node_groups::Groups,
    placement::{Consent, Waiver, objections},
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
    /// The workloads that are down while their only pod is replaced. Null in a plan that does not tell.
    #[serde(default)]
    pub restarts: Option<Vec<String>>,
    /// The target pools that have nodes, or that the autoscaler or Karpenter knows.
    pub targets: Vec<String>,
    /// The nodes that a drain empties. A migration empties its pools, whichever nodes they have.
    pub nodes: Vec<String>,
}

impl Approval {
    /// `pods` are those that leave, and `waived_findings` those of `findings` that the policy has waived.
    pub(super) fn new(
        snapshot: &Snapshot,
        consent: Consent<'_>,
        targets: &[String],
        now: Timestamp,
        pods: &[&Pod],
        waived_findings: &[Finding],
        findings: &[Finding],
    ) -> Self {
        let running = || pods.iter().filter(|pod| pod.is_live());
        // Jobs come and go. Interrupting one takes a waiver, and that is compared.
        let lasting = running().filter(|pod| !pod.runs_to_completion());
        let owners: BTreeSet<_> = lasting.map(|pod| snapshot.owner_of(pod).to_string()).collect();
        let restarting = findings.iter().filter(|it| it.code == codes::SINGLE_REPLICA);
        let restarts: BTreeSet<_> = restarting.filter_map(|it| it.object.clone()).collect();
        let mut waived = BTreeSet::new();
        for pod in running().filter(|pod| objections(pod, consent, now).is_empty()) {
            waived.extend(waivers(pod, now));
        }
        let nodes: BTreeSet<_> = running().map(|pod| pod.node_name.as_str()).collect();
        let nodes = nodes.into_iter().filter_map(|name| snapshot.node(name));
        for node in nodes.filter(|node| node.has_karpenter_protection()) {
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
        let groups = LazyCell::new(|| Groups::of(snapshot));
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
            restarts: Some(restarts.intersection(&owners).cloned().collect()),
            workloads: Vec::from_iter(owners),
            waived: Vec::from_iter(waived),
            targets: targets.iter().filter(is_there).cloned().collect(),
            nodes: Vec::new(),
        }
    }

    /// The findings that name a harm which the policy accepts, or which a reviewer must have seen.
    pub(super) fn waived_among(findings: &[Finding], consent: Consent<'_>) -> Vec<Finding> {
        let names = |waiver: &Waiver, finding: &Finding| {
            let code = finding_for(waiver.code());
            let object = finding.object.as_deref().unwrap_or_default();
            code == finding.code
                && waiver
                    .workload()
                    .is_none_or(|(ns, name)| object.ends_with(&format!(" {ns}/{name}")))
        };
        let is_waived = |finding: &&Finding| match finding.code {
            _ if finding.severity != Severity::Warning => false,
            codes::PREEMPTS_PODS | codes::JOB_INTERRUPTED => true,
            codes::SINGLE_REPLICA | codes::OWNER_GONE | codes::SHARED_VOLUME if consent.force => {
                true
            }
            _ => consent.allow.iter().any(|waiver| names(waiver, finding)),
        };
        findings.iter().filter(is_waived).cloned().collect()
    }

    /// Whether it accepts the harm of this code to an object such as `Deployment shop/web`.
    pub(super) fn waives(&self, code: &str, object: &str) -> bool {
        self.waived.contains(&format!("{}: {object}", finding_for(code)))
    }

    /// An entry is `CODE: OBJECT`, and may go on to quote volumes or an annotation in backticks.
    fn has_waiver(&self, entry: &str) -> bool {
        let subject = |entry| str::splitn(entry, 3, ": ").take(2);
        let quoted = |entry| str::split(entry, '`').skip(1).step_by(2);
        self.waived.iter().any(|approved| {
            subject(approved).eq(subject(entry))
                && quoted(entry).all(|name| quoted(approved).any(|it| it == name))
        })
    }

    /// Whether all that speaks against evicting this pod has been waived.
    pub(super) fn covers(&self, pod: &Pod, now: Timestamp) -> bool {
        waivers(pod, now).iter().all(|waiver| self.has_waiver(waiver))
    }

    /// Adds what another batch of the same drain may do.
    pub(super) fn extend(&mut self, other: Self) {
        (self.cluster, self.targets) = (other.cluster, other.targets);
        let lists = [
            (self.restarts.get_or_insert_default(), other.restarts.unwrap_or_default()),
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
        let mut waived = fresh.waived.clone();
        waived.retain(|entry| !self.has_waiver(entry));
        let unknown = Vec::new();
        let (restarts, approved_restarts) =
            fresh.restarts.as_ref().zip(self.restarts.as_ref()).unwrap_or((&unknown, &unknown));
        let differences = [
            (&fresh.nodes, &self.nodes, "a new node would be drained"),
            (&fresh.workloads, &self.workloads, "a new workload would move"),
            (&waived, &self.waived, "a new finding would be waived"),
            (restarts, approved_restarts, "a new workload would be down briefly"),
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

/// The finding that a plan has in place of the error, once that is waived.
fn finding_for(code: &str) -> &str {
    if code == codes::LAST_READY_REPLICA { codes::SINGLE_REPLICA } else { code }
}

fn waivers(pod: &Pod, now: Timestamp) -> Vec<String> {
    let objections = objections(pod, Consent::default(), now);
    objections.iter().map(|it| format!("{}: {}: {}", it.code, pod.owner(), it.message)).collect()
}
