//! The autoscaler's drainability rules: which pods keep their node from being removed.

use std::rc::Rc;

use super::{
    annotation_lint,
    causes::Blocker,
    fixes,
    keys::{DAEMONSET_POD, LOCAL_VOLUMES},
    settings::Settings,
};
use crate::{
    Finding, Snapshot, Timestamp, codes,
    placement::{Budgets, tolerates_key},
    snapshot::{
        DISRUPTED, Kind, Owner, Pod, Volume, Workload, find,
        operators::Operator,
        protection::{DO_NOT_DISRUPT, SAFE_TO_EVICT},
    },
};

const SYSTEM_NAMESPACE: &str = "kube-system";

/// Whether a pod, and any replica like it, lets its node be drained.
#[derive(Default)]
pub(super) struct Drainability {
    /// Every rule that blocks, although the autoscaler stops at the first.
    pub blockers: Vec<Rc<Blocker>>,
    pub needs_rescheduling: bool,
    pub budgets: Vec<usize>,
    /// Whether its node waits while one of those budgets allows nothing.
    pub waits_for_budgets: bool,
}

pub(super) struct PodRules<'s, 'a> {
    pub snapshot: &'a Snapshot,
    pub settings: &'s Settings,
    pub budgets: &'s Budgets<'a>,
    pub now: Timestamp,
}

pub(super) fn is_daemon(pod: &Pod) -> bool {
    pod.is_daemon() || pod.metadata.annotations.get(DAEMONSET_POD) == Some("true")
}

pub(super) fn is_long_terminating(pod: &Pod, now: Timestamp) -> bool {
    pod.metadata.deletion_timestamp.is_some_and(|deleted| {
        let grace = pod.spec.termination_grace_period_seconds.unwrap_or(30);
        now.unix_seconds() - deleted.unix_seconds() > grace.saturating_add(30)
    })
}

/// Whether two pods are sure to get the same result from every rule.
pub(super) fn are_alike(a: &Pod, b: &Pod) -> bool {
    let (this, that) = (&a.metadata, &b.metadata);
    a.is_replica_of(b)
        && this.controller().is_some()
        && this.controller() == that.controller()
        && this.annotations == that.annotations
        && this.deletion_timestamp == that.deletion_timestamp
        && a.is_healthy() == b.is_healthy()
        && (this.annotations.is_empty() || a.status.start_time == b.status.start_time)
        && (this.namespace != SYSTEM_NAMESPACE
            || this.creation_timestamp == that.creation_timestamp)
}

/// The kind of the pod's controller, if it is one that the autoscaler looks up.
pub(super) fn controller_kind(pod: &Pod) -> Option<Kind> {
    let controller = pod.metadata.controller()?;
    match Kind::find("", &controller.kind)? {
        kind @ (Kind::ReplicationController | Kind::ReplicaSet | Kind::Job) => Some(kind),
        Kind::StatefulSet | Kind::DaemonSet => controller.known_kind(),
        _ => None,
    }
}

pub(super) fn find_controller<'a>(snapshot: &'a Snapshot, pod: &Pod) -> Option<&'a Workload> {
    let all = snapshot.workloads(controller_kind(pod)?);
    find(all, &pod.metadata.namespace, &pod.metadata.controller()?.name)
}

impl<'a> PodRules<'_, 'a> {
    /// Follows the autoscaler's rules in their order, up to the first that lets the pod go.
    pub fn check(&self, pod: &'a Pod) -> Drainability {
        let mut drainability = Drainability::default();
        if pod.is_mirror() || is_long_terminating(pod, self.now) {
            return drainability;
        }
        let owner = self.snapshot.owner_of(pod);
        drainability.block(self.controller(pod, owner));
        if is_daemon(pod) {
            return drainability;
        }
        drainability.needs_rescheduling = true;
        drainability.budgets = self.budgets.covering(pod);
        let safe_to_evict = pod.metadata.annotations.get(SAFE_TO_EVICT);
        match safe_to_evict {
            Some("true") => return drainability,
            Some("on-completion") if self.settings.knows_on_completion() => {
                drainability.needs_rescheduling = false;
                drainability.block(Some(awaiting_completion(owner)));
                return drainability;
            }
            _ => {}
        }
        let with_lint = |blocker| self.with_annotation_lint(pod, blocker);
        drainability.block(self.unreplicated(pod, owner).map(with_lint));
        if self.settings.skips_system_pods
            && pod.metadata.namespace == SYSTEM_NAMESPACE
            && drainability.budgets.is_empty()
        {
            drainability.block(self.system_pod(pod, owner).map(with_lint));
            // Once the time-out has passed, the later rules are never reached.
            if self.settings.system_pod_timeout.is_some() {
                return drainability;
            }
        }
        if safe_to_evict == Some("false") {
            drainability.block(Some(self.do_not_evict(pod, SAFE_TO_EVICT)));
        }
        drainability.block(self.local_storage(pod, owner).map(with_lint));
        self.check_budgets(pod, &mut drainability);
        drainability
    }

    /// Karpenter respects only its own annotation, even on a DaemonSet's pod, and the budgets.
    pub fn check_for_karpenter(&self, pod: &'a Pod) -> Drainability {
        let mut drainability = Drainability::default();
        if pod.karpenter_protection(&|| self.now).is_some() {
            drainability.block(Some(self.do_not_evict(pod, DO_NOT_DISRUPT)));
        }
        drainability.needs_rescheduling = pod.is_drainable() && !pod.is_terminating();
        if pod.is_mirror()
            || pod.is_terminating()
            || tolerates_key(&pod.spec.tolerations, DISRUPTED)
        {
            return drainability;
        }
        drainability.budgets = self.budgets.covering(pod);
        match drainability.budgets[..] {
            [id] if !pod.is_healthy()
                && self.budgets.get(id).spec.unhealthy_pod_eviction_policy == "AlwaysAllow" =>
            {
                drainability.budgets.clear()
            }
            [_, _, ..] => {
                drainability.block(Some(self.overlapping_budgets(pod, &drainability.budgets)))
            }
            _ => {}
        }
        self.check_budgets(pod, &mut drainability);
        drainability
    }

    fn overlapping_budgets(&self, pod: &Pod, ids: &[usize]) -> Blocker {
        let owner = self.snapshot.owner_of(pod);
        let names: Vec<_> =
            ids.iter().map(|&id| self.budgets.get(id).metadata.full_name()).collect();
        let finding = Finding::warning(
            codes::OVERLAPPING_BUDGETS,
            format!("its pod is under several budgets: {}", names.join(", ")),
        )
        .with_help("delete all but one of them, or narrow their selectors");
        Blocker::new(finding.on(owner), format!("the overlapping budgets of {owner}"))
    }

    fn controller(&self, pod: &Pod, owner: Owner<'_>) -> Option<Blocker> {
        if !self.settings.skips_custom_controllers {
            return None;
        }
        let kind = controller_kind(pod)?;
        let Some(workload) = find_controller(self.snapshot, pod) else {
            let name = &pod.metadata.controller()?.name;
            return self.snapshot.is_complete(kind).then(|| {
                let message = format!("the {kind} {name} that controls its pod does not exist");
                let finding = Finding::warning(codes::CONTROLLER_NOT_FOUND, message)
                    .with_help("delete the pods that it left behind, or create it again");
                Blocker::new(finding.on(owner), format!("the orphaned pods of {owner}"))
            });
        };
        let replicas = workload.spec.replicas?;
        let least = self.settings.min_replicas;
        let is_counted = matches!(kind, Kind::ReplicaSet | Kind::ReplicationController);
        (is_counted && i64::from(replicas) < least).then(|| {
            let message = format!("its replica count, {replicas}, is below --min-replica-count");
            let finding = Finding::warning(codes::TOO_FEW_REPLICAS, message)
                .with_help(format!("run {least} replicas, or lower the autoscaler's flag"));
            Blocker::new(finding.on(owner), format!("the low replica count of {owner}"))
        })
    }

    fn unreplicated(&self, pod: &Pod, owner: Owner<'_>) -> Option<Blocker> {
        let (message, help, held_by) = match pod.metadata.controller().map(|c| c.kind.as_str()) {
            Some("ReplicationController" | "ReplicaSet" | "Job" | "StatefulSet") => return None,
            Some(_) if !self.settings.skips_custom_controllers => return None,
            Some(kind) => (
                format!("the autoscaler does not know whether a {kind} replaces its pods"),
                format!(
                    "if it does, annotate its pods `{SAFE_TO_EVICT}: \"true\"`, or run the \
                     autoscaler with --skip-nodes-with-custom-controller-pods=false"
                ),
                format!("the custom controller {owner}"),
            ),
            None => (
                "it has no controller, so nothing would replace it".into(),
                "put it under a controller, or delete it".into(),
                format!("the bare {owner}"),
            ),
        };
        let finding = Finding::warning(codes::NOT_REPLICATED, message).with_help(help);
        Some(Blocker::new(finding.on(owner), held_by))
    }

    fn system_pod(&self, pod: &Pod, owner: Owner<'_>) -> Option<Blocker> {
        let age = pod
            .metadata
            .creation_timestamp
            .map(|made| self.now.unix_seconds() - made.unix_seconds());
        let mut message = "it runs in kube-system with no PodDisruptionBudget".to_owned();
        match self.settings.system_pod_timeout {
            Some(timeout) if age.is_some_and(|age| age > timeout) => return None,
            Some(timeout) => {
                message += &format!(", which blocks until it is {} minutes old", timeout / 60);
            }
            None => {}
        }
        let finding = Finding::warning(codes::SYSTEM_POD, message).on(owner);
        let is_kept_later = pod.metadata.annotations.get(SAFE_TO_EVICT) == Some("false")
            || self.local_storage(pod, owner).is_some();
        if is_kept_later && self.settings.system_pod_timeout.is_some() {
            let help =
                "wait: with a budget, its annotation or its local storage would block for good";
            return Some(Blocker::new(finding.with_help(help), format!("the new pods of {owner}")));
        }
        let finding = finding.with_help("give it a PodDisruptionBudget that lets one pod go");
        let held_by = format!("the lack of a PodDisruptionBudget for {owner}");
        Some(Blocker::new(finding, held_by).fixed_by(fixes::new_budget(self.snapshot, pod)))
    }

    fn do_not_evict(&self, pod: &Pod, key: &str) -> Blocker {
        let owner = self.snapshot.owner_of(pod);
        let value = pod.metadata.annotations.get(key).unwrap_or_default();
        let message = format!("the annotation `{key}: {value:?}` asks not to be evicted");
        let finding = Finding::warning(codes::DO_NOT_EVICT, message)
            .with_help("remove it from the pod template; a PodDisruptionBudget limits evictions");
        let name = key.rsplit('/').next().unwrap_or(key);
        Blocker::new(finding.on(owner), format!("`{name}: {value:?}` on {owner}"))
            .fixed_by(fixes::annotate(self.snapshot, pod, key, None))
    }

    fn local_storage(&self, pod: &Pod, owner: Owner<'_>) -> Option<Blocker> {
        let local = pod.spec.volumes.iter().filter(|volume| volume.is_local());
        let exempt = pod.metadata.annotations.get(LOCAL_VOLUMES).unwrap_or_default();
        let describe = |volume: &Volume| {
            let sort = if volume.host_path.is_some() { "hostPath" } else { "emptyDir" };
            format!("the {sort} `{}`", volume.name)
        };
        let blocking = local.clone().filter(|v| !exempt.split(',').any(|name| name == v.name));
        if blocking.clone().next().is_none() || !self.settings.skips_local_storage {
            return None;
        }
        let sidecar = self.sidecar_of(pod, blocking.clone());
        let (scratch, data): (Vec<_>, Vec<_>) =
            blocking.partition(|volume| Operator::injecting(&volume.name).is_some());
        let named = if data.is_empty() { &scratch } else { &data };
        let named = named.iter().copied().map(describe).collect::<Vec<_>>().join(" and ");
        let names = local.map(|volume| volume.name.as_str()).collect::<Vec<_>>().join(",");
        let message = format!("eviction would lose the data in {named}");
        let finding = Finding::warning(codes::LOCAL_STORAGE, message).with_help(format!(
            "if that data can be lost, annotate the pod template `{LOCAL_VOLUMES}: {names:?}`"
        ));
        let mut fix = fixes::annotate(self.snapshot, pod, LOCAL_VOLUMES, Some(&names));
        // Only its owner can say that an application's data may be lost.
        if let Some(fix) = fix.as_mut().filter(|_| !data.is_empty()) {
            fix.manifest = None;
        }
        let held_by = format!("{named} of {}", sidecar.unwrap_or(owner.to_string()));
        Some(Blocker::new(finding.on(owner), held_by).fixed_by(fix))
    }

    /// What has injected these volumes, if none of them is the workload's own.
    fn sidecar_of<'v>(
        &self,
        pod: &Pod,
        mut volumes: impl Iterator<Item = &'v Volume> + Clone,
    ) -> Option<String> {
        let template = self
            .snapshot
            .controller_of(&pod.metadata)
            .map(|it| &it.spec.template.spec)
            .filter(|it| !it.containers.is_empty());
        let injector = |volume: &Volume| Operator::injecting(&volume.name);
        let is_injected = |volume: &Volume| {
            injector(volume).is_some()
                || template.is_some_and(|it| it.volumes.iter().all(|own| own.name != volume.name))
        };
        volumes.clone().all(is_injected).then(|| {
            volumes
                .find_map(injector)
                .map_or("an injected sidecar".into(), |it| format!("{}'s sidecar", it.name))
        })
    }

    fn check_budgets(&self, pod: &Pod, drainability: &mut Drainability) {
        drainability.waits_for_budgets = true;
        let blockers = drainability.budgets.iter().filter_map(|&id| self.budget(id, pod));
        drainability.blockers.extend(blockers.map(Rc::new));
    }

    fn budget(&self, id: usize, pod: &Pod) -> Option<Blocker> {
        let budget = self.budgets.get(id);
        let allowance = self.budgets.allowance(id);
        if allowance.now >= 1 {
            return None;
        }
        let object = budget.metadata.describe(Kind::PodDisruptionBudget);
        let rule = budget.rule();
        if allowance.ever {
            let message = format!(
                "the budget is used up for the moment ({} healthy, {} needed)",
                allowance.healthy, allowance.desired
            );
            let finding = Finding::warning(codes::BUDGET_USED_UP, message)
                .with_help("the node can go once more of the budget's pods are Ready");
            return Some(Blocker::new(finding.on(&object), format!("{object}, used up for now")));
        }
        if budget.is_operators(pod) {
            let name = Operator::guarding(budget, pod).map_or("an operator", |it| it.name);
            let message = format!("{name} keeps this budget shut on purpose, with `{rule}`");
            let help = "cordon or drain the node, which is the operator's cue to move the pod";
            let finding = Finding::warning(codes::OPERATOR_BUDGET, message).with_help(help);
            return Some(Blocker::new(
                finding.on(&object),
                format!("{object}, which an operator holds"),
            ));
        }
        let (help, fix) = if allowance.is_partial {
            (
                "it selects only some replicas, such as a primary: switch over to one on another node",
                None,
            )
        } else if allowance.is_uncountable {
            ("give it a whole number as minAvailable, below the number of pods", None)
        } else {
            (
                "run more replicas, or change it to `maxUnavailable: 1`",
                Some(fixes::allow_one_eviction(budget)),
            )
        };
        let message = format!("with `{rule}`, the budget never allows an eviction");
        let finding = Finding::warning(codes::BUDGET_NEVER_ALLOWS, message).with_help(help);
        Some(Blocker::new(finding.on(&object), format!("`{rule}` of {object}")).fixed_by(fix))
    }

    /// Points out an annotation that was meant to lift this blocker, and does not.
    fn with_annotation_lint(&self, pod: &Pod, mut blocker: Blocker) -> Blocker {
        for finding in annotation_lint::lint_pod_and_owner(self.snapshot, self.settings, pod) {
            blocker.finding.message += &format!("; {}", finding.message);
        }
        blocker
    }
}

impl Drainability {
    fn block(&mut self, blocker: Option<Blocker>) {
        self.blockers.extend(blocker.map(Rc::new));
    }
}

fn awaiting_completion(owner: Owner<'_>) -> Blocker {
    let message = format!("`{SAFE_TO_EVICT}: \"on-completion\"` keeps the node until the pod ends");
    let finding = Finding::info(codes::AWAITING_COMPLETION, message);
    Blocker::new(finding.on(owner), format!("the unfinished pods of {owner}"))
}
