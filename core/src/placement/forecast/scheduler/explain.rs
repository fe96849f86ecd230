//! Says why a replacement cannot land on the targets, or anywhere.

use super::{OTHER, Scheduler, TARGET, Target};
use crate::{
    Finding,
    apimachinery::resources::EPHEMERAL_STORAGE,
    codes,
    diagnostics::{counted, options::POOL_SHAPES},
    node_template::NodeTemplate,
    placement::{
        candidate::Candidate,
        fit_error::FitError,
        forecast::{
            PodToMove,
            findings::Findings,
            scale_up::{Limits, Pools},
        },
        rules::{
            node_affinity::{MISMATCH, MayPass, NodeRequirements},
            resources::INSUFFICIENT,
            spread::NO_LABEL,
            taints::{CORDONED, TAINTED, untolerated_among},
            volumes::{BAD_CLAIM, CONFLICT},
        },
    },
    snapshot::platform::Platform,
};

impl<'a> Scheduler<'a> {
    /// A target that may add a node unlike any in the snapshot, which might take the pod.
    pub(super) fn target_with_unknown_nodes(
        &self,
        moving: &PodToMove<'_>,
        candidate: &Candidate<'_, 'a>,
    ) -> Option<&str> {
        let profile = self.simulation.profile(moving.replacement);
        let could_accept = |may_pass: MayPass<'_>| {
            profile.volumes.fault.is_none()
                && NodeRequirements::of(&profile.pod.spec).could_accept_if(may_pass)
                && profile.volumes.affinities().all(|required| required.could_accept_if(may_pass))
        };
        let rests_on_a_guess = |(template, error): &(&NodeTemplate, FitError<'_>)| match error {
            _ if error.is(&NO_LABEL) => !template.knows_label(error.subjects[0]),
            _ if error.is(&MISMATCH) || error.is(&CONFLICT) => {
                template.is_estimate()
                    && could_accept(&|key, test| {
                        !template.knows_label(key) || test(template.node.label(key))
                    })
            }
            _ if error.is(&INSUFFICIENT) => {
                template.is_estimate() && self.may_have_more(template, error.subjects[0])
            }
            _ => false,
        };
        let may_add_one = |target: &&Target<'_>| {
            let refusals = self.scale_up.refusals(candidate, &target.name);
            // Whatever else differs among a pool's nodes, their taints do not.
            let node_pool = self.snapshot.node_pool(&target.name);
            let is_tainted = refusals.iter().any(|(_, error)| error.is(&TAINTED))
                || node_pool.is_some_and(|pool| {
                    untolerated_among(
                        &profile.pod.spec.tolerations,
                        &pool.spec.template.spec.taints,
                    )
                    .is_some()
                });
            refusals.iter().any(rests_on_a_guess)
                || !is_tainted
                    && self.has_unknown_nodes(target)
                    && could_accept(&|key, test| self.may_pass(target, key, test))
        };
        self.targets.iter().find(may_add_one).map(|target| target.name.as_str())
    }

    /// Whether the real node may have more of a resource than its estimate.
    fn may_have_more(
        &self,
        NodeTemplate { pool, node, .. }: &NodeTemplate,
        resource: &str,
    ) -> bool {
        match resource {
            // The node class, which sizes the disk, is not read.
            EPHEMERAL_STORAGE => node.is_karpenter() && !self.snapshot.has_nodes_in(pool),
            // AWS gives each type its own number of pod interfaces and the like.
            _ => resource.starts_with("vpc.amazonaws.com/"),
        }
    }

    fn has_unknown_nodes(&self, target: &Target<'_>) -> bool {
        match target.sample {
            _ if target.is_told_by_node_pool => false,
            Some(node) => node.is_karpenter() || self.scale_up.has_unseen_group(&target.name),
            None => self.is_undescribed(target) && self.scale_up.maximum(&target.name) != Some(0),
        }
    }

    /// Whether nothing at all tells what the target's nodes are like.
    fn is_undescribed(&self, target: &Target<'_>) -> bool {
        target.sample.is_none()
            && !target.is_told_by_node_pool
            && self.scale_up.templates_of(&target.name).next().is_none()
    }

    /// Of the target's unknown nodes, only the labels that name pools are known.
    fn may_pass(
        &self,
        target: &Target<'_>,
        key: &str,
        test: &dyn Fn(Option<&str>) -> bool,
    ) -> bool {
        let is_given = self
            .snapshot
            .options
            .pool_label
            .as_ref()
            .is_some_and(|labels| labels.split(',').any(|label| label == key));
        match target.sample {
            _ if !is_given && !target.keys.contains(key) && Platform::with_key(key).is_none() => {
                true
            }
            Some(node) => test(node.label(key)),
            None if target.keys.contains(key) => {
                test(Some(&target.name)) || target.keys.len() > 1 && test(None)
            }
            None => test(None),
        }
    }

    /// The first target's objection, unless its new nodes would do.
    fn first_refusal<'s>(&self, candidate: &Candidate<'s, 'a>) -> Option<(&str, FitError<'s>)> {
        if self.scale_up.best_option(candidate, Pools::Targets, Limits::Ignored).is_some() {
            return None;
        }
        self.targets.iter().find_map(|Target { name, .. }| {
            Some((name.as_str(), self.scale_up.refusals(candidate, name).first()?.1))
        })
    }

    pub(super) fn outside_targets(&self, candidate: &Candidate<'_, 'a>) -> Finding {
        let (reason, help) = match self.first_refusal(candidate) {
            Some((pool, fit_error)) => {
                (format!(" (in pool {pool}, {fit_error})"), fit_error.remedy())
            }
            None if self
                .scale_up
                .best_option(candidate, Pools::Targets, Limits::Ignored)
                .is_some() =>
            {
                (", which are at their maximum".into(), "raise the target's maximum".into())
            }
            None => (String::new(), MISMATCH.remedy.into()),
        };
        let message = format!("it can only land outside the target pools{reason}");
        Finding::warning(codes::OUTSIDE_TARGETS, message).with_help(help)
    }

    /// Why no node takes a pod; `None` if nothing but a maximum is in the way.
    pub(super) fn diagnose(
        &self,
        moving: &PodToMove<'a>,
        candidate: &Candidate<'_, 'a>,
    ) -> Option<Finding> {
        if let Some(pool) = self.target_with_unknown_nodes(moving, candidate) {
            let message = format!(
                "whether it fits depends on the nodes that pool {pool} adds, which are unknown"
            );
            let help = match self.snapshot.node_pool(pool) {
                Some(_) => format!("move one such pod to {pool} by hand, and plan again"),
                None => format!(
                    "describe {pool} in full with {POOL_SHAPES}, or add one node to it and plan again"
                ),
            };
            return Some(Finding::warning(codes::PLACEMENT_UNKNOWN, message).with_help(help));
        }
        let sources = [Pools::Targets, Pools::Others];
        if sources.iter().any(|&pools| self.search(candidate, pools, Limits::Ignored).is_some()) {
            return None;
        }
        let profile = self.simulation.profile(moving.replacement);
        if !profile.pod.spec.affinity.pod_affinity.required.is_empty()
            && self.used_nodes.iter().any(|&at| candidate.fits_if_empty(at))
        {
            let message = "it must be near pods that move too, and fits only if the scheduler \
                           leaves room beside them";
            let help = "add spare nodes to the target first";
            return Some(Finding::warning(codes::PLACEMENT_UNKNOWN, message).with_help(help));
        }
        let mut refusals = candidate.diagnose(&[TARGET, OTHER]);
        refusals.add(CORDONED.error(), self.unschedulable_nodes);
        let when = if moving.is_surged { " while the old pod still runs" } else { "" };
        let summary = refusals.summary(self.snapshot.nodes.len());
        let mut message = format!("no node could take its replacement{when}: {summary}");
        let fit_error = match (self.first_refusal(candidate), &profile.volumes.fault) {
            (Some((pool, fit_error)), _) => {
                message += &format!("; nor could a new node of pool {pool}: {fit_error}");
                Some(fit_error)
            }
            (None, Some(fault)) => Some(BAD_CLAIM.about(fault)),
            (None, None) => self.reason_without_nodes(moving),
        };
        let otherwise = match self.targets[..] {
            [] => "add a node that can take it",
            _ => "raise the target's maximum above 0",
        };
        let help = fit_error.map_or(otherwise.into(), FitError::remedy);
        Some(Finding::error(codes::UNSCHEDULABLE, message).with_help(help))
    }

    /// What keeps a pod out of the targets when they have no nodes to say so.
    fn reason_without_nodes(&self, moving: &PodToMove<'_>) -> Option<FitError<'a>> {
        let can_grow = |target: &&Target<'_>| self.scale_up.maximum(&target.name) != Some(0);
        let target = self.targets.iter().find(can_grow)?;
        let spec = &self.simulation.pod(moving.replacement).spec;
        let taints =
            self.snapshot.node_pool(&target.name).map(|pool| &pool.spec.template.spec.taints);
        if let Some(taint) = taints.and_then(|taints| untolerated_among(&spec.tolerations, taints))
        {
            return Some(TAINTED.about(&taint.key).and(&taint.value));
        }
        let is_accepted = NodeRequirements::of(spec)
            .could_accept_if(&|key, test| self.may_pass(target, key, test));
        Some(if is_accepted { CONFLICT.error() } else { MISMATCH.error() })
    }

    pub(super) fn report_targets(&self, findings: &mut Findings<'a>) {
        if !self.pools_with_room.is_empty() {
            let message = format!(
                "the scheduler fills room in {} ({}) before any node is added, so some pods will \
                 land there and the targets may grow less",
                counted(self.pools_with_room.len(), "other pool"),
                Vec::from_iter(self.pools_with_room.iter().copied()).join(", "),
            );
            let help = "to keep the pods out of those pools, cordon them for the time being";
            findings.add(Finding::info(codes::ROOM_ELSEWHERE, message).with_help(help));
        }
        for Target { name, .. } in self.targets.iter().filter(|target| self.is_undescribed(target))
        {
            let message = format!(
                "pool {name} has no nodes, so their size, labels and taints, and how many it \
                 needs, are unknown"
            );
            let help = format!(
                "give its machine type with {POOL_SHAPES}, or add one node to it and plan again"
            );
            let finding = Finding::warning(codes::TARGET_EMPTY, message).with_help(help);
            findings.add(finding.on(format_args!("Pool {name}")));
        }
    }
}
