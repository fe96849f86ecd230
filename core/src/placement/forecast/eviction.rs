//! Whether each pod can be evicted, and what is lost if it is.

use std::{
    cell::OnceCell,
    collections::{BTreeMap, BTreeSet},
};

use rustc_hash::FxHashMap;

use super::{
    ForecastRequest, MoveOutcome, PodToMove,
    disruption::BudgetCheck,
    downtime::DowntimeCheck,
    findings::Findings,
    survey::{ClaimUsers, Survey},
};
use crate::{
    Finding, Severity, Snapshot, Timestamp, codes,
    diagnostics::options::{ALLOW, TIMEOUT},
    placement::{consent::Consent, rules::taints},
    snapshot::{HostPath, Kind, Node, Pod, Volume, find, in_namespace, protection::DO_NOT_DISRUPT},
};

const LONG_GRACE_SECONDS: i64 = 600;

pub(super) struct EvictionCheck<'a, 'r> {
    snapshot: &'a Snapshot,
    consent: Consent<'r>,
    budget_check: BudgetCheck<'a, 'r>,
    downtime: DowntimeCheck<'a, 'r>,
    now: &'r OnceCell<Timestamp>,
    claim_users: &'r mut ClaimUsers<'a>,
}

impl<'a, 'r> EvictionCheck<'a, 'r> {
    pub fn new(
        Survey { snapshot, budgets, quorums, claim_users, now }: &'r mut Survey<'a>,
        request: &'r ForecastRequest<'r>,
        pods: &[PodToMove<'a>],
    ) -> Self {
        Self {
            snapshot,
            consent: request.consent,
            budget_check: BudgetCheck::new(snapshot, budgets, request, pods),
            downtime: DowntimeCheck::new(snapshot, quorums, request, pods),
            now,
            claim_users,
        }
    }

    /// Marks the pods that are blocked, and those that will not be replaced.
    pub fn check(mut self, pods: &mut [PodToMove<'a>], findings: &mut Findings<'a>) {
        // Each node that has pods to lose, and, if it asks to keep them, whether that blocks one.
        let mut source_nodes = BTreeMap::new();
        for moving in pods.iter_mut() {
            let pod = moving.pod;
            if !pod.is_finished() {
                source_nodes.entry(moving.from).or_insert(None);
            }
            if !pod.is_live() || self.is_namespace_ending(pod, findings) {
                moving.outcome = MoveOutcome::NotReplaced;
                continue;
            }
            if let Some(finding) = self.downtime.awaited(pod) {
                findings.about(pod, finding);
                (moving.outcome, moving.is_awaited) = (MoveOutcome::NotReplaced, true);
                continue;
            }
            let mut is_blocked = false;
            if self.snapshot.nodes[moving.from].has_karpenter_protection() {
                is_blocked = !self.consent.allows(codes::DO_NOT_EVICT, pod);
                *source_nodes.entry(moving.from).or_default().get_or_insert(false) |= is_blocked;
            }
            self.check_pod(moving, is_blocked, findings);
        }
        for (node_id, is_refused) in source_nodes {
            check_node(&self.snapshot.nodes[node_id], is_refused, findings);
        }
        findings.extend(self.downtime.gap());
        let namespaces = pods.iter().map(|t| t.pod.metadata.namespace()).collect();
        findings.extend(self.budget_check.idle(&namespaces));
    }

    fn is_namespace_ending(&self, pod: &Pod, findings: &mut Findings<'a>) -> bool {
        let namespace = find(&self.snapshot.namespaces, "", &pod.metadata.namespace);
        let ending = namespace.filter(|namespace| namespace.metadata.deletion_timestamp.is_some());
        findings.extend(ending.map(|namespace| {
            let message = "it is being deleted, so its pods cannot be evicted and are waited for";
            Finding::warning(codes::NAMESPACE_TERMINATING, message)
                .with_help("if the deletion is stuck, see the namespace's status.conditions")
                .on(namespace.metadata.describe(Kind::Namespace))
        }));
        ending.is_some()
    }

    fn check_pod(
        &mut self,
        moving: &mut PodToMove<'a>,
        mut is_blocked: bool,
        findings: &mut Findings<'a>,
    ) {
        let pod = moving.pod;
        let owner = self.snapshot.owner_of(pod);
        let unreplaced = self.consent.bare(pod).or_else(|| self.orphaned(pod));
        let is_replaced = unreplaced.is_none();
        let obstacles = [
            unreplaced,
            self.consent.protection(pod, &|| *self.now.get_or_init(|| self.snapshot.time())),
            self.consent.empty_dirs(pod),
            self.consent.host_paths(pod, |volume| self.host_path(pod, volume)),
            self.pinning(pod),
            self.shared_disks(pod).filter(|_| is_replaced),
            self.budget_check.check(moving, owner),
        ];
        let mut harms = self.downtime.check(moving, owner, self.budget_check.budgets);
        // That nothing replaces it has been said.
        harms.retain(|it| is_replaced || it.code != codes::SINGLE_REPLICA);
        is_blocked |= obstacles.iter().flatten().chain(&harms).any(Finding::is_error);
        // A pod that stays does no harm, but one run shows every error.
        harms.retain(|it| !is_blocked || it.is_error());
        for finding in obstacles.into_iter().flatten().chain(harms) {
            findings.about(pod, finding);
        }
        if is_blocked {
            moving.outcome = MoveOutcome::Blocked;
        } else if is_replaced {
            self.report_side_effects(pod, findings);
        } else {
            moving.outcome = MoveOutcome::NotReplaced;
        }
    }

    /// A PersistentVolume with a node affinity keeps its pod near the data, as a scheduler rule.
    fn host_path(&self, pod: &Pod, volume: &'a Volume) -> Option<&'a HostPath> {
        let Some(source) = &volume.persistent_volume_claim else {
            return volume.host_path.as_ref();
        };
        let claim = find(&self.snapshot.claims, pod.namespace(), &source.claim_name)?;
        let bound = &find(&self.snapshot.volumes, "", &claim.spec.volume_name)?.spec;
        bound.host_path.as_ref().filter(|_| bound.node_affinity.required.is_none())
    }

    fn orphaned(&self, pod: &Pod) -> Option<Finding> {
        let controller = pod.metadata.controller()?;
        let is_listed = controller.known_kind().is_some_and(|kind| {
            kind != Kind::Node && kind != Kind::Pod && self.snapshot.is_complete(kind)
        });
        (is_listed && self.snapshot.controller_of(&pod.metadata).is_none()).then(|| {
            let (kind, name) = (&controller.kind, &controller.name);
            let message = format!("the {kind} {name} is gone, so nothing will replace its pods");
            // One that is still starting may be newer than the list of its controller's kind.
            if !pod.is_healthy() {
                return Finding::warning(codes::OWNER_GONE, message);
            }
            let error = Finding::error(codes::OWNER_GONE, message);
            self.consent.unless_allowed(error, pod, "create it again first")
        })
    }

    fn pinning(&self, pod: &Pod) -> Option<Finding> {
        let template = &self.snapshot.controller_of(&pod.metadata)?.spec.template.spec;
        (template.node_name == pod.node_name).then(|| {
            let message = format!(
                "the pod template says `nodeName: {}`, so replacements go back there despite the \
                 cordon",
                template.node_name
            );
            Finding::error(codes::PINNED_TO_NODE, message)
                .with_help("remove nodeName from the pod template")
        })
    }

    /// What happens to a pod that does get evicted and replaced.
    fn report_side_effects(&self, pod: &'a Pod, findings: &mut Findings<'a>) {
        if taints::tolerates_cordon(&pod.spec.tolerations) {
            let message = "it tolerates the cordon, so a replacement may land on a drained node";
            let help = format!("narrow its tolerations so that none covers {}", taints::CORDON);
            findings.about(pod, Finding::warning(codes::TOLERATES_CORDON, message).with_help(help));
        }
        if !pod.spec.eviction_responders.is_empty() {
            let message = "it has eviction responders, and a plain eviction gives them no turn";
            let help = "if they must run, move this pod with an EvictionRequest first";
            let finding = Finding::warning(codes::EVICTION_RESPONDERS, message);
            findings.about(pod, finding.with_help(help));
        }
        let grace = pod.spec.termination_grace_period_seconds;
        if let Some(seconds) = grace.filter(|seconds| *seconds > LONG_GRACE_SECONDS) {
            let message = format!("each pod may take up to {} minutes to stop", seconds / 60);
            let help = format!("allow for that in {TIMEOUT}");
            findings.about(pod, Finding::warning(codes::SLOW_SHUTDOWN, message).with_help(help));
        }
    }

    fn shared_disks(&mut self, pod: &'a Pod) -> Option<Finding> {
        let names = Vec::from_iter(pod.claim_names().filter(|name| self.is_shared_disk(pod, name)));
        (!names.is_empty()).then(|| {
            let message = format!(
                "the claim {} attaches to one node at a time and several pods use it, so a \
                 replacement cannot start until all of them have left",
                names.join(", ")
            );
            let remedy = "scale those pods down and up again together, once the pool is cordoned";
            self.consent.unless_allowed(Finding::error(codes::SHARED_VOLUME, message), pod, remedy)
        })
    }

    fn is_shared_disk(&mut self, pod: &'a Pod, name: &str) -> bool {
        let snapshot = self.snapshot;
        let namespace = pod.metadata.namespace();
        let claim = find(&snapshot.claims, namespace, name);
        if claim.is_none_or(|claim| *claim.spec.access_modes != ["ReadWriteOnce"]) {
            return false;
        }
        let users = self.claim_users.entry(namespace).or_insert_with(|| {
            let mut users = FxHashMap::default();
            let pods = in_namespace(&snapshot.pods, namespace).iter();
            for pod in pods.filter(|pod| !pod.is_finished() && !pod.is_terminating()) {
                let names: BTreeSet<_> = pod.claim_names().collect();
                for name in names {
                    *users.entry(name).or_default() += 1;
                }
            }
            users
        });
        users.get(name).is_some_and(|users| *users > 1)
    }
}

/// `is_refused` is there if the node asks to keep pods that would be evicted.
fn check_node(node: &Node, is_refused: Option<bool>, findings: &mut Findings<'_>) {
    let object = || node.metadata.describe(Kind::Node);
    if let Some(is_refused) = is_refused {
        let message = format!("the node has the annotation `{DO_NOT_DISRUPT}: \"true\"`");
        let finding = Finding::error(codes::DO_NOT_EVICT, message).on(object());
        let waiver = ALLOW.with(codes::DO_NOT_EVICT);
        findings.add(if is_refused {
            finding.with_help(format!("remove the annotation, or pass {waiver} to accept that"))
        } else {
            Finding { severity: Severity::Warning, ..finding }
        });
    }
    if node.is_down() {
        let message = "it is not Ready, so its evicted pods stay Terminating until it is back";
        let help = "if the machine is gone for good, delete the node";
        findings.add(Finding::warning(codes::NODE_NOT_READY, message).with_help(help).on(object()));
    }
}
