//! Whether each pod can be evicted, and what is lost if it is.

use std::{cell::OnceCell, collections::BTreeSet};

use rustc_hash::FxHashMap;

use super::{ForecastRequest, MoveOutcome, PodToMove, disruption::BudgetCheck, findings::Findings};
use crate::{
    Finding, Snapshot, Timestamp, codes,
    diagnostics::options::{FORCE, SURGE, TIMEOUT},
    placement::{consent::Consent, rules::taints},
    snapshot::{Kind, Node, Owner, Pod, find, in_namespace, protection::DO_NOT_DISRUPT},
};

const LONG_GRACE_SECONDS: i64 = 600;

pub(super) struct EvictionCheck<'a, 'r> {
    snapshot: &'a Snapshot,
    consent: Consent<'r>,
    budget_check: BudgetCheck<'a, 'r>,
    can_surge: &'r dyn Fn(&Pod) -> bool,
    /// How many pods of each Job are to move.
    job_pods: FxHashMap<Owner<'a>, usize>,
    now: OnceCell<Timestamp>,
    /// How many running pods use each claim, for the namespaces looked at so far.
    claim_users: FxHashMap<&'a str, FxHashMap<&'a str, usize>>,
}

impl<'a, 'r> EvictionCheck<'a, 'r> {
    pub fn new(
        snapshot: &'a Snapshot,
        request: &'r ForecastRequest<'r>,
        pods: &[PodToMove<'a>],
    ) -> Self {
        let mut job_pods = FxHashMap::default();
        for moving in pods.iter().filter(|moving| moving.pod.is_jobs() && moving.pod.is_live()) {
            *job_pods.entry(moving.pod.owner()).or_default() += 1;
        }
        Self {
            snapshot,
            consent: request.consent,
            budget_check: BudgetCheck::new(snapshot, request, pods),
            can_surge: request.can_surge,
            job_pods,
            now: OnceCell::new(),
            claim_users: FxHashMap::default(),
        }
    }

    /// Marks the pods that are blocked, and those that will not be replaced.
    pub fn check(mut self, pods: &mut [PodToMove<'a>], findings: &mut Findings<'a>) {
        let mut source_nodes = BTreeSet::new();
        for moving in pods.iter_mut() {
            let pod = moving.pod;
            if !pod.is_finished() {
                source_nodes.insert(moving.from);
            }
            if pod.is_finished() || pod.is_terminating() || self.is_namespace_ending(pod, findings)
            {
                moving.outcome = MoveOutcome::NotReplaced;
                continue;
            }
            if let Some(finding) = self.awaited_job(pod) {
                findings.about(pod, finding);
                moving.outcome = MoveOutcome::NotReplaced;
                continue;
            }
            let owner = self.snapshot.owner_of(pod);
            let unreplaced = self.consent.bare(pod).or_else(|| self.orphaned(pod));
            let is_replaced = unreplaced.is_none();
            let obstacles = [
                unreplaced,
                self.consent.protection(pod, &|| *self.now.get_or_init(|| self.snapshot.time())),
                self.consent.local_data(pod),
                self.pinning(pod),
                self.budget_check.check(moving, owner),
            ];
            let is_blocked = obstacles.iter().flatten().any(Finding::is_error)
                || !self.consent.force
                    && self.snapshot.nodes[moving.from].has_karpenter_protection();
            for finding in obstacles.into_iter().flatten() {
                findings.about(pod, finding);
            }
            if is_blocked {
                moving.outcome = MoveOutcome::Blocked;
            } else if is_replaced {
                self.report_side_effects(moving, owner, findings);
            } else {
                moving.outcome = MoveOutcome::NotReplaced;
            }
        }
        for node_id in source_nodes {
            self.check_node(&self.snapshot.nodes[node_id], findings);
        }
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

    fn check_node(&self, node: &Node, findings: &mut Findings<'a>) {
        let object = || node.metadata.describe(Kind::Node);
        if node.has_karpenter_protection() {
            let message = format!("the node has the annotation `{DO_NOT_DISRUPT}: \"true\"`");
            let finding = Finding::error(codes::DO_NOT_EVICT, message);
            findings.add(self.consent.unless_forced(finding, "remove the annotation").on(object()));
        }
        if node.is_down() {
            let message = "it is not Ready, so its evicted pods stay Terminating until it is back";
            let help = "if the machine is gone for good, delete the node";
            findings
                .add(Finding::warning(codes::NODE_NOT_READY, message).with_help(help).on(object()));
        }
    }

    fn awaited_job(&self, pod: &'a Pod) -> Option<Finding> {
        if self.consent.force || !pod.is_jobs() {
            return None;
        }
        let job = self.snapshot.controller_of(&pod.metadata)?;
        job.fails_if_evicted(pod, *self.job_pods.get(&pod.owner())?).then(|| {
            let message =
                "an eviction would fail the Job for good, so the migration waits for it to finish";
            Finding::warning(codes::JOB_AWAITED, message).with_help(format!(
                "allow for that in {TIMEOUT}, or pass {FORCE} to evict it regardless"
            ))
        })
    }

    fn orphaned(&self, pod: &Pod) -> Option<Finding> {
        let controller = pod.metadata.controller()?;
        let is_listed = controller.known_kind().is_some_and(|kind| {
            kind != Kind::Node && kind != Kind::Pod && self.snapshot.is_complete(kind)
        });
        (is_listed && self.snapshot.controller_of(&pod.metadata).is_none()).then(|| {
            let (kind, name) = (&controller.kind, &controller.name);
            let message = format!("the {kind} {name} is gone, so nothing will replace its pods");
            Finding::warning(codes::OWNER_GONE, message)
                .with_help("create it again first, if the pods are still needed")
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
    fn report_side_effects(
        &mut self,
        moving: &PodToMove<'a>,
        owner: Owner<'a>,
        findings: &mut Findings<'a>,
    ) {
        let pod = moving.pod;
        if pod.metadata.controller().is_some_and(|controller| controller.kind == "Job") {
            let message = "its running work is lost, and the eviction counts against the Job's \
                           backoffLimit unless a podFailurePolicy says otherwise";
            let help = "cordon the pool now, and migrate once the Job has finished";
            findings.about(pod, Finding::warning(codes::JOB_INTERRUPTED, message).with_help(help));
        } else if pod.is_healthy()
            && !moving.is_surged
            && self.budget_check.budgets.replicas(owner) == 1
        {
            let message = "it has one replica, so it will be down briefly, until that is replaced";
            let help = if (self.can_surge)(pod) {
                format!("pass {SURGE} to start the replacement first, or run two replicas")
            } else {
                "run two replicas, or migrate at a quiet time".into()
            };
            findings.about(pod, Finding::warning(codes::SINGLE_REPLICA, message).with_help(help));
        } else if pod.is_healthy()
            && !moving.is_surged
            && self.budget_check.budgets.is_down_to_one(owner)
        {
            findings.about(pod, self.last_ready_replica());
        }
        if taints::tolerates_cordon(&pod.spec.tolerations) {
            let message = "it tolerates the cordon, so a replacement may land on a drained node";
            let help = format!("narrow its tolerations so that none covers {}", taints::CORDON);
            findings.about(pod, Finding::warning(codes::TOLERATES_CORDON, message).with_help(help));
        }
        let grace = pod.spec.termination_grace_period_seconds;
        if let Some(seconds) = grace.filter(|seconds| *seconds > LONG_GRACE_SECONDS) {
            let message = format!("each pod may take up to {} minutes to stop", seconds / 60);
            let help = format!("allow for that in {TIMEOUT}");
            findings.about(pod, Finding::warning(codes::SLOW_SHUTDOWN, message).with_help(help));
        }
        for name in pod.claim_names().filter(|name| self.is_shared_disk(pod, name)) {
            let message = format!(
                "the claim {name} attaches to one node at a time and several pods use it, so a \
                 replacement cannot start until all of them have left"
            );
            let help = "scale those pods down and up again together, once the pool is cordoned";
            findings.about(pod, Finding::warning(codes::SHARED_VOLUME, message).with_help(help));
        }
    }

    fn last_ready_replica(&self) -> Finding {
        if self.consent.force {
            let message = "only one of its replicas is Ready, so it may be down briefly";
            return Finding::warning(codes::SINGLE_REPLICA, message)
                .with_help("get the others Ready first");
        }
        let message = "only one of its replicas is Ready, and that one stays until another is";
        Finding::warning(codes::LAST_READY_REPLICA, message)
            .with_help(format!("get the others Ready, or pass {FORCE} to evict it regardless"))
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
