//! What goes down, or is interrupted, when a pod is evicted.

use rustc_hash::FxHashMap;

use super::{ForecastRequest, PodToMove, quorum::Quorums};
use crate::{
    Finding, Snapshot, codes,
    diagnostics::options::{NO_SURGE, TIMEOUT},
    placement::{budgets::Budgets, consent::Consent, dependencies::depended_on, waiver::Waiver},
    snapshot::{Kind, Owner, Pod, in_namespace},
};

/// What tells which pods the API server depends on.
const DEPENDENCY_KINDS: [Kind; 4] = [
    Kind::Service,
    Kind::ValidatingWebhookConfiguration,
    Kind::MutatingWebhookConfiguration,
    Kind::APIService,
];

pub(super) struct DowntimeCheck<'a, 'r> {
    snapshot: &'a Snapshot,
    consent: Consent<'r>,
    can_surge: &'r dyn Fn(&Pod) -> bool,
    quorums: &'r mut Quorums<'a>,
    /// How many pods of each Job are to move.
    job_pods: FxHashMap<Owner<'a>, usize>,
    /// Whether a pod to move is the only Ready one of its workload, and so may be a last backend.
    has_met_only_replica: bool,
}

impl<'a, 'r> DowntimeCheck<'a, 'r> {
    pub fn new(
        snapshot: &'a Snapshot,
        quorums: &'r mut Quorums<'a>,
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
            can_surge: request.can_surge,
            quorums,
            job_pods,
            has_met_only_replica: false,
        }
    }

    /// The finding for a pod that is left to finish, if it is.
    pub fn awaited(&self, pod: &Pod) -> Option<Finding> {
        self.consent.awaits(pod, self.neighbours(pod)).then(|| {
            let message = "it runs to completion, so it is waited for while the other pods move";
            Finding::warning(codes::JOB_AWAITED, message).with_help(format!(
                "allow for that in {TIMEOUT}, or {} to evict it",
                Waiver::help(codes::JOB_INTERRUPTED, pod)
            ))
        })
    }

    /// What evicting the pod would do to its workload, and to those that depend on it.
    pub fn check(
        &mut self,
        moving: &PodToMove<'a>,
        owner: Owner<'a>,
        budgets: &Budgets<'a>,
    ) -> Vec<Finding> {
        let pod = moving.pod;
        if pod.runs_to_completion_among(self.neighbours(pod)) {
            return vec![self.interrupted(pod)];
        }
        if !pod.is_healthy() {
            return Vec::new();
        }
        let is_single = budgets.replicas(owner) == 1 || pod.is_ray_head();
        let is_last_ready = !is_single && budgets.is_down_to_one(owner);
        self.has_met_only_replica |= is_single || is_last_ready;
        if moving.is_surged {
            return Vec::new();
        }
        let of_workload = if is_single {
            Some(self.only_replica(pod))
        } else {
            is_last_ready.then(|| self.last_ready_replica(pod))
        };
        [of_workload, self.last_backend(pod), self.quorum(pod, budgets)]
            .into_iter()
            .flatten()
            .collect()
    }

    /// The warning that a last backend could not be told from any other pod, if that matters.
    pub fn gap(&self) -> Option<Finding> {
        // A plain dump cannot say that a cluster has no webhooks, but every cluster has APIServices.
        let snapshot = self.snapshot;
        let is_whole_dump = !snapshot.is_complete(Kind::Pod) && snapshot.has(Kind::APIService);
        let is_missing =
            |kind: &&Kind| !snapshot.has(**kind) && (**kind == Kind::Service || !is_whole_dump);
        let missing = DEPENDENCY_KINDS.iter().filter(is_missing);
        let missing: Vec<_> = missing.map(|kind| kind.plural()).collect();
        (self.has_met_only_replica && !missing.is_empty()).then(|| {
            let message = "whether a pod is the last backend of an admission webhook or of an \
                           aggregated API is not checked";
            Finding::warning(codes::NOT_CHECKED, message).with_help(format!(
                "add {} to the dump, or get the right to list them",
                missing.join(", ")
            ))
        })
    }

    /// The pods of its namespace, which are looked up only if they are needed.
    fn neighbours<'p>(&self, pod: &'p Pod) -> impl Iterator<Item = &'a Pod> + use<'a, 'p> {
        let pods = &self.snapshot.pods;
        std::iter::once(()).flat_map(move |()| in_namespace(pods, pod.namespace()))
    }

    fn interrupted(&self, pod: &Pod) -> Finding {
        let job = self.snapshot.controller_of(&pod.metadata).zip(self.job_pods.get(&pod.owner()));
        let effect = match job {
            Some((job, pods)) if job.fails_if_evicted(pod, *pods) => ", and the Job fails for good",
            _ => "",
        };
        if pod.may_be_evicted() {
            let message = format!("it says that it may be evicted, so its work is lost{effect}");
            return Finding::info(codes::JOB_INTERRUPTED, message);
        }
        Finding::warning(codes::JOB_INTERRUPTED, format!("its running work is lost{effect}"))
    }

    fn only_replica(&self, pod: &Pod) -> Finding {
        let (message, remedy) = if pod.is_ray_head() {
            let message = "its head restarts, and the Ray cluster is down until that is replaced";
            (message, "migrate at a quiet time".into())
        } else {
            let message = "it has one replica, so it will be down briefly, until that is replaced";
            (message, self.surge_or("run two replicas, or migrate at a quiet time", pod))
        };
        self.restart(pod, message, remedy)
    }

    fn last_ready_replica(&self, pod: &Pod) -> Finding {
        if self.consent.allows(codes::LAST_READY_REPLICA, pod) {
            let message = "only one of its replicas is Ready, so it may be down briefly";
            return self.restart(pod, message, "get the others Ready first".into());
        }
        let message = "only one of its replicas is Ready, and that one stays until another is";
        Finding::warning(codes::LAST_READY_REPLICA, message).with_help(format!(
            "get the others Ready, or {} to evict it regardless",
            Waiver::help(codes::LAST_READY_REPLICA, pod)
        ))
    }

    fn restart(&self, pod: &Pod, message: &str, remedy: String) -> Finding {
        if self.consent.no_downtime {
            let error = Finding::error(codes::SINGLE_REPLICA, message);
            return self.consent.unless_allowed(error, pod, &remedy);
        }
        Finding::warning(codes::SINGLE_REPLICA, message).with_help(remedy)
    }

    fn surge_or(&self, remedy: &str, pod: &Pod) -> String {
        if (self.can_surge)(pod) {
            return format!("leave out {NO_SURGE}, so that its replacement starts first");
        }
        remedy.into()
    }

    fn last_backend(&self, pod: &Pod) -> Option<Finding> {
        let dependency = depended_on(self.snapshot, pod).filter(|it| it.is_last_backend)?;
        let message = format!("it is the last backend of {}", dependency.what);
        if dependency.admits_own_pods {
            let message = message + ", which has to admit its replacement, so it would stay down";
            let remedy =
                self.surge_or("run two replicas, or exempt its own pods from the webhook", pod);
            let error = Finding::error(codes::LAST_BACKEND, message);
            return Some(self.consent.unless_allowed(error, pod, &remedy));
        }
        let message = message + ", so requests that need it fail until it is replaced";
        let help = self.surge_or("run two replicas", pod);
        Some(Finding::warning(codes::LAST_BACKEND, message).with_help(help))
    }

    fn quorum(&mut self, pod: &'a Pod, budgets: &Budgets<'a>) -> Option<Finding> {
        let fault = self.quorums.fault(pod).filter(|_| budgets.covering(pod).is_empty())?;
        if self.consent.allows(codes::QUORUM, pod) {
            let message = format!("{fault}, so evicting another member may break its quorum");
            return Some(Finding::warning(codes::QUORUM, message));
        }
        let message = format!(
            "{fault} and no budget says how many may be down, so the others stay until it is back"
        );
        Some(Finding::warning(codes::QUORUM, message).with_help(format!(
            "get that member Ready, or {} to evict the others regardless",
            Waiver::help(codes::QUORUM, pod)
        )))
    }
}
