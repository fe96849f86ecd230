//! The findings of an answer: what stays, what is unknown, and what has to change first.

use std::collections::{BTreeMap, BTreeSet};

use super::{
    answer::Optimization,
    labels::{Maker, SPOT_ONLY, is_pool_label},
    limits::holds_unrequested_room,
    outcome::{Outcome, SolvedSet},
    pools::{NewPool, Pools},
    proposal::Proposal,
    scope::{Reason, Scope, ScopedPod},
    settings::left_over,
};
use crate::{
    Finding, codes,
    cost::unpriced_finding,
    diagnostics::{
        counted,
        options::{DESCRIPTIONS, MACHINE_TYPES},
        some_of,
    },
    node_template::default_taints,
    placement::{Findings, NodeRequirements},
    snapshot::{Kind, PodSpec},
};

pub(super) fn of(
    answer: &Optimization,
    scope: &Scope<'_>,
    proposal: &Proposal<'_>,
    pools: &Pools<'_>,
) -> Vec<Finding> {
    let snapshot = scope.snapshot;
    if let Some(partial) = snapshot.partial_dump() {
        return vec![partial];
    }
    let mut findings = Findings::new(snapshot);
    report_unknown(answer, scope, &mut findings);
    report_staying(scope, proposal, &mut findings);
    if !answer.worth_moving {
        findings.add(Finding::info(
            codes::POOLS_ARE_FINE,
            "moving would save less than 5%, so leave the pools as they are",
        ));
        return findings.finish();
    }
    for solved in proposal.sets.iter().filter(|it| matches!(it.outcome, Outcome::Replace(_))) {
        report_selectors(scope, solved, &mut findings);
        report_spot(scope, solved, &mut findings);
    }
    for pool in &pools.new {
        findings.extend(
            about_machines(scope, pool)
                .into_iter()
                .map(|it| it.on(format_args!("Pool {}", pool.summary.name))),
        );
        findings.extend(
            about_settings(scope, pool)
                .into_iter()
                .map(|it| it.on(format_args!("Pool {}", pool.model))),
        );
    }
    findings.finish()
}

fn report_unknown(answer: &Optimization, scope: &Scope<'_>, findings: &mut Findings<'_>) {
    let snapshot = scope.snapshot;
    findings.extend(snapshot.missing_nodes());
    findings.extend(scope.rates.unused(snapshot, &scope.bill));
    for pool in answer.current_pools.iter().filter(|pool| pool.monthly.is_none()) {
        let what = match &*pool.machine_type {
            "" => "no instance-type label".into(),
            name => format!("no rate for {name}"),
        };
        findings.add(unpriced_finding("pool", &what, std::slice::from_ref(&pool.name)));
    }
    let pending = snapshot.pods.iter().filter(|pod| pod.is_live() && pod.node_name().is_none());
    let pending: Vec<_> = pending.map(|pod| pod.metadata.full_name()).collect();
    if !pending.is_empty() {
        let message =
            format!("no room is planned for the pods that have no node: {}", some_of(&pending));
        findings.add(Finding::warning(codes::NOT_CHECKED, message));
    }
    let is_guessed = |pod: &&ScopedPod| {
        let need = scope.demand.need(pod.id);
        !need.is_measured && need.requested.contains(&0.0)
    };
    let guessed: Vec<_> = scope
        .pods
        .iter()
        .filter(is_guessed)
        .map(|pod| snapshot.pods[pod.id].metadata.full_name())
        .collect();
    if !guessed.is_empty() {
        let message = format!(
            "a share of today's unrequested room is kept for {} with no request for CPU or memory, and no known usage: {}",
            counted(guessed.len(), "pod"),
            some_of(&guessed)
        );
        findings.add(
            Finding::warning(codes::NOT_CHECKED, message)
                .with_help("give them requests, or ask a cluster whose metrics API answers"),
        );
    }
}

fn report_staying<'a>(scope: &Scope<'a>, proposal: &Proposal<'_>, findings: &mut Findings<'a>) {
    let snapshot = scope.snapshot;
    for (pod, reason) in &proposal.staying {
        let (reason, help) = match reason {
            Reason::NoTypeFits(why) => (
                format!("it fits no machine type that is allowed: {why}"),
                format!("change the pod, or allow other types with {MACHINE_TYPES}").into(),
            ),
            Reason::Refused(codes, help) => (
                format!("a plan to move it would be refused ({codes})"),
                help.clone()
                    .unwrap_or_else(|| "see what `poolwright drain` says of its node".into()),
            ),
            Reason::Other(why) => (why.clone(), "move it by hand".into()),
        };
        let message = format!("it stays where it is, and so does its node, because {reason}");
        findings.about(
            &snapshot.pods[pod.id],
            Finding::warning(codes::POD_STAYS, message).with_help(help),
        );
    }
    for solved in proposal.sets.iter().filter(|solved| solved.has_no_offer) {
        let dormant: Vec<_> =
            solved.set.dormant.iter().map(|&at| scope.dormant[at].0.clone()).collect();
        let or_dormant = if dormant.is_empty() {
            String::new()
        } else {
            format!(", and suits {}", some_of(&dormant))
        };
        let message = format!(
            "it keeps its machines: no allowed type has their disks and settings, and room for its pods' memory limits{or_dormant}"
        );
        let finding = Finding::info(codes::MACHINES_KEPT, message)
            .with_help(format!("allow other types with {MACHINE_TYPES}"));
        findings.extend(
            solved
                .set
                .pools(scope)
                .into_keys()
                .map(|pool| finding.clone().on(format_args!("Pool {pool}"))),
        );
    }
    let on_demand = proposal
        .on_demand
        .iter()
        .map(|&(pod, reason)| (snapshot.owner_of(&snapshot.pods[pod]), reason));
    for (owner, reason) in BTreeSet::from_iter(on_demand) {
        findings.add(
            Finding::info(codes::STAYS_ON_DEMAND, format!("it stays on demand, because {reason}"))
                .on(owner),
        );
    }
}

/// The workloads that select a label which the new pools cannot have.
fn report_selectors<'a>(scope: &Scope<'a>, solved: &SolvedSet<'_>, findings: &mut Findings<'a>) {
    let (snapshot, role) = (scope.snapshot, &solved.set.role);
    let substitute = |&(key, value): &(&str, &str)| {
        Some((key.to_owned(), (value.to_owned(), role.maker.substitute(snapshot, key, value)?)))
    };
    let substitutes: BTreeMap<_, _> = role.labels.iter().filter_map(substitute).collect();
    if substitutes.is_empty() {
        return;
    }
    let change = |spec: &PodSpec| {
        NodeRequirements::of(spec).tests().find_map(|(key, values)| {
            let (value, (new_key, new_value)) = substitutes.get(key)?;
            let is_name = is_pool_label(snapshot, key);
            let message = match is_name {
                true => format!("it selects the pool {value} by its name"),
                false => format!("it selects the label {key}, which the platform gives no new pool"),
            };
            let help = format!("once the new pools exist, write `{new_key}: {new_value:?}` in place of `{key}: {value:?}` in its nodeSelector or node affinity");
            (values.contains(&value.as_str()) || values.is_empty() && !is_name).then(|| Finding::warning(codes::SELECTS_POOL, message).with_help(help))
        })
    };
    let daemons =
        snapshot.pods.iter().filter(|pod| pod.is_daemon() && !snapshot.has(Kind::DaemonSet));
    for pod in solved.set.pods.iter().map(|pod| &snapshot.pods[pod.id]).chain(daemons) {
        change(&pod.spec).into_iter().for_each(|finding| findings.about(pod, finding));
    }
    for set in snapshot.workloads(Kind::DaemonSet) {
        findings.extend(
            change(&set.spec.template.spec).map(|it| it.on(set.metadata.describe(Kind::DaemonSet))),
        );
    }
    for (workload, pod) in solved.set.dormant.iter().map(|&at| &scope.dormant[at]) {
        findings.extend(
            change(&scope.extra_pods[pod - snapshot.pods.len()].spec).map(|it| it.on(workload)),
        );
    }
}

/// What workloads need to get onto spot pools, which are tainted to keep the others off.
fn report_spot<'a>(scope: &Scope<'a>, solved: &SolvedSet<'_>, findings: &mut Findings<'a>) {
    let message =
        "it is meant for the spot pools, which get a taint to keep the on-demand pods off";
    let help = format!(
        "before the pods move, let it and the DaemonSets tolerate `{SPOT_ONLY}`, and give it a preferred node affinity for that label; it can then come back on demand"
    );
    let finding = Finding::warning(codes::NEEDS_TOLERATION, message).with_help(help);
    for pod in solved.set.pods.iter().filter(|_| solved.set.is_split_off) {
        findings.about(&scope.snapshot.pods[pod.id], finding.clone());
    }
}

fn about_machines(scope: &Scope<'_>, pool: &NewPool<'_>) -> Vec<Finding> {
    let (role, machine) = (&pool.solved.set.role, pool.offer.machine);
    let mut findings = Vec::new();
    if machine.arch != role.arch {
        let message =
            format!("its pods run on {} today, and its machines are {}", role.arch, machine.arch);
        findings.push(
            Finding::warning(codes::PLATFORM_CHANGES, message)
                .with_help("check that their images support that"),
        );
    }
    let is_karpenter = role.maker == Maker::Karpenter;
    for taint in default_taints(machine, role.spot)
        .filter(|taint| !is_karpenter && !role.node_taints().contains(taint))
    {
        let finding = Finding::warning(
            codes::NEEDS_TOLERATION,
            format!("the platform gives its nodes the taint {taint}"),
        );
        findings.push(
            finding.with_help("add a toleration for it to the workloads that are to move there"),
        );
    }
    if pool.is_node_pool && holds_unrequested_room(scope, pool.solved) {
        let message = "a NodePool has no minimum, so Karpenter may consolidate away the room that pods use and do not request";
        findings.push(
            Finding::warning(codes::NOT_CHECKED, message)
                .with_help("raise those pods' requests first"),
        );
    }
    findings
}

/// What the recipe cannot take over from the old pool.
fn about_settings(scope: &Scope<'_>, pool: &NewPool<'_>) -> Vec<Finding> {
    let lost = |message: String, help: &str| {
        Finding::warning(codes::SETTINGS_NOT_CARRIED, message).with_help(help)
    };
    if let Some(node_pool) = scope.snapshot.node_pool(pool.model) {
        let kubelet = node_pool.spec.template.spec.kubelet.as_ref();
        let message = || "the new NodePool has no place for its `kubelet` settings".to_owned();
        return Vec::from_iter(kubelet.map(|_| lost(message(), "move them to the node class")));
    }
    let Some(described) = pool.description(scope) else {
        let pod_limit = if pool.solved.hardware.has_own_pod_limit() {
            ", and what sets its limit of pods,"
        } else {
            ""
        };
        let message = format!(
            "its identity, network, image and limits{pod_limit} are unknown, so the new pools do not have them yet"
        );
        return vec![lost(
            message,
            &format!(
                "save its description, as the first step shows, and ask again with {DESCRIPTIONS}"
            ),
        )];
    };
    let mut findings = Vec::new();
    let left = left_over(pool.offer.machine.provider, described);
    if !left.is_empty() {
        findings.push(lost(
            format!("the new pools do not get its {}", left.join(", ")),
            "add those to the recipe by hand",
        ));
    }
    let is_custom_for_arch = described.setting("amiType").is_some_and(|it| it == "CUSTOM")
        && pool.offer.machine.arch != pool.solved.set.role.arch;
    if described.setting("launchTemplate").is_some()
        && (described.machine_types.is_empty() || is_custom_for_arch)
    {
        let message =
            "its launch template names a machine type or an image that the new pools cannot have";
        findings.push(lost(
            message.into(),
            "make a version of the template without it, and name that in the recipe",
        ));
    }
    findings
}
