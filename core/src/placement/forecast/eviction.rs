//! Whether each pod can be evicted, and what is lost if it is.

use std::{cell::OnceCell, collections::BTreeSet};

use rustc_hash::FxHashMap;

use super::{Departure, MoveOutcome, Traveller, disruption::Disruptions, notes::Notes};
use crate::{
    Finding, Snapshot, Timestamp, codes,
    diagnostics::options::{SURGE, TIMEOUT},
    placement::{objections::Consent, rules::taints},
    snapshot::{Kind, Node, Owner, Pod, find, in_namespace, protection::DO_NOT_DISRUPT},
};

const LONG_GRACE_SECONDS: i64 = 600;

pub(super) struct Evictions<'a> {
    snapshot: &'a Snapshot,
    consent: Consent,
    disruptions: Disruptions<'a>,
    now: OnceCell<Timestamp>,
    /// How many running pods use each claim, for the namespaces looked at so far.
    claim_users: FxHashMap<&'a str, FxHashMap<&'a str, usize>>,
}

impl<'a> Evictions<'a> {
    pub fn new(snapshot: &'a Snapshot, departure: &Departure<'_>) -> Self {
        Self {
            snapshot,
            consent: Consent {
                force: departure.force,
                delete_emptydir_data: departure.delete_emptydir_data,
            },
            disruptions: Disruptions::new(snapshot),
            now: OnceCell::new(),
            claim_users: FxHashMap::default(),
        }
    }

    /// Marks the pods that are blocked, and those that will not be replaced.
    pub fn judge(mut self, travellers: &mut [Traveller<'a>], notes: &mut Notes<'a>) {
        let mut origins = BTreeSet::new();
        for traveller in travellers.iter_mut() {
            let pod = traveller.pod;
            if !pod.is_finished() {
                origins.insert(traveller.origin);
            }
            if pod.is_finished() || pod.is_terminating() || self.is_namespace_ending(pod, notes) {
                traveller.outcome = MoveOutcome::NotReplaced;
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
                self.disruptions.judge(traveller, owner),
            ];
            let is_blocked = obstacles.iter().flatten().any(Finding::is_error)
                || !self.consent.force
                    && self.snapshot.nodes[traveller.origin].has_karpenter_protection();
            obstacles.into_iter().flatten().for_each(|finding| notes.about(pod, finding));
            if is_blocked {
                traveller.outcome = MoveOutcome::Blocked;
            } else if is_replaced {
                self.note_side_effects(traveller, owner, notes);
            } else {
                traveller.outcome = MoveOutcome::NotReplaced;
            }
        }
        origins.into_iter().for_each(|host| self.note_node(&self.snapshot.nodes[host], notes));
        let namespaces = travellers.iter().map(|t| t.pod.metadata.namespace()).collect();
        notes.extend(self.disruptions.idle(&namespaces));
    }

    fn is_namespace_ending(&self, pod: &Pod, notes: &mut Notes<'a>) -> bool {
        let namespace = find(&self.snapshot.namespaces, "", &pod.metadata.namespace);
        let ending = namespace.filter(|namespace| namespace.metadata.deletion_timestamp.is_some());
        notes.extend(ending.map(|namespace| {
            let message = "it is being deleted, so its pods cannot be evicted and are waited for";
            Finding::warning(codes::NAMESPACE_TERMINATING, message)
                .with_help("if the deletion is stuck, see the namespace's status.conditions")
                .on(namespace.metadata.describe(Kind::Namespace))
        }));
        ending.is_some()
    }

    fn note_node(&self, node: &Node, notes: &mut Notes<'a>) {
        let object = || node.metadata.describe(Kind::Node);
        if node.has_karpenter_protection() {
            let message = format!("the node has the annotation `{DO_NOT_DISRUPT}: \"true\"`");
            let finding = Finding::error(codes::DO_NOT_EVICT, message);
            notes.add(self.consent.unless_forced(finding, "remove the annotation").on(object()));
        }
        if node.is_down() {
            let message = "it is not Ready, so its evicted pods stay Terminating until it is back";
            let help = "if the machine is gone for good, delete the node";
            notes
                .add(Finding::warning(codes::NODE_NOT_READY, message).with_help(help).on(object()));
        }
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
    fn note_side_effects(
        &mut self,
        traveller: &Traveller<'a>,
        owner: Owner<'a>,
        notes: &mut Notes<'a>,
    ) {
        let pod = traveller.pod;
        if pod.metadata.controller().is_some_and(|controller| controller.kind == "Job") {
            let message = "its running work is lost, and the eviction counts against the Job's \
                           backoffLimit unless a podFailurePolicy says otherwise";
            let help = "cordon the pool now, and migrate once the Job has finished";
            notes.about(pod, Finding::warning(codes::JOB_INTERRUPTED, message).with_help(help));
        } else if pod.is_healthy()
            && !traveller.is_surged
            && self.disruptions.budgets.replicas(owner) == 1
        {
            let message = "it has one replica, so it will be down briefly, until that is replaced";
            let help = match owner.kind {
                "Deployment" => {
                    format!("pass {SURGE} to start the replacement first, or run two replicas")
                }
                _ => "run two replicas, or migrate at a quiet time".into(),
            };
            notes.about(pod, Finding::warning(codes::SINGLE_REPLICA, message).with_help(help));
        } else if pod.is_healthy()
            && !traveller.is_surged
            && self.disruptions.budgets.is_down_to_one(owner)
            && self.disruptions.budgets.covering(pod).is_empty()
        {
            let message = "only one of its replicas is Ready, so it may be down briefly";
            let help = "get the others Ready first";
            notes.about(pod, Finding::warning(codes::SINGLE_REPLICA, message).with_help(help));
        }
        if taints::tolerates_cordon(&pod.spec.tolerations) {
            let message = "it tolerates the cordon, so a replacement may land on a drained node";
            let help = format!("narrow its tolerations so that none covers {}", taints::CORDON);
            notes.about(pod, Finding::warning(codes::TOLERATES_CORDON, message).with_help(help));
        }
        let grace = pod.spec.termination_grace_period_seconds;
        if let Some(seconds) = grace.filter(|seconds| *seconds > LONG_GRACE_SECONDS) {
            let message = format!("each pod may take up to {} minutes to stop", seconds / 60);
            let help = format!("allow for that in {TIMEOUT}");
            notes.about(pod, Finding::warning(codes::SLOW_SHUTDOWN, message).with_help(help));
        }
        for name in pod.claim_names().filter(|name| self.is_shared_disk(pod, name)) {
            let message = format!(
                "the claim {name} attaches to one node at a time and several pods use it, so a \
                 replacement cannot start until all of them have left"
            );
            let help = "scale those pods down and up again together, once the pool is cordoned";
            notes.about(pod, Finding::warning(codes::SHARED_VOLUME, message).with_help(help));
        }
    }

    fn is_shared_disk(&mut self, pod: &'a Pod, name: &str) -> bool {
        let (snapshot, namespace) = (self.snapshot, pod.metadata.namespace());
        let claim = find(&snapshot.claims, namespace, name);
        if claim.is_none_or(|claim| *claim.spec.access_modes != ["ReadWriteOnce"]) {
            return false;
        }
        let users = self.claim_users.entry(namespace).or_insert_with(|| {
            let mut users = FxHashMap::default();
            let pods = in_namespace(&snapshot.pods, namespace).iter();
            for pod in pods.filter(|pod| !pod.is_finished() && !pod.is_terminating()) {
                let names: BTreeSet<_> = pod.claim_names().collect();
                names.into_iter().for_each(|name| *users.entry(name).or_default() += 1);
            }
            users
        });
        users.get(name).is_some_and(|users| *users > 1)
    }
}
