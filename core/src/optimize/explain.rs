//! The sentences and the findings of an answer.

use std::collections::{BTreeMap, BTreeSet};

use super::{
    answer::Optimization,
    pod_sets::{FORMER_POOL, SPOT_ONLY, is_pool_label},
    proposal::Proposal,
    recipes::NewPool,
    scope::Scope,
};
use crate::{
    Finding,
    apimachinery::resources::{CPU, MEMORY},
    codes,
    cost::unpriced_finding,
    diagnostics::{
        counted, money,
        options::{ARCH, MACHINE_TYPES, SPOT},
        some_of,
    },
    node_template::default_taints,
    placement::{Findings, NodeRequirements},
    snapshot::Kind,
};

pub(super) fn add_to(
    answer: &mut Optimization,
    scope: &Scope<'_>,
    proposal: &Proposal<'_>,
    pools: &[NewPool<'_>],
) {
    answer.headline = headline(answer);
    answer.summary = summary(answer, scope, proposal, pools);
    answer.findings = findings(answer, scope, proposal, pools);

    let headroom = match scope.request.headroom_percent() {
        0.0 => "With no headroom, the real scheduler may not find this packing".into(),
        percent => format!("{percent}% of each node's room is left free"),
    };
    answer.notes = vec![
        "It assumes that a vCPU is a vCPU on every machine type, and that the pods' requests are right.".into(),
        format!("{headroom}, and the room on new nodes is an estimate, on the low side."),
    ];
    if answer.worth_moving {
        answer.notes.push("The saving begins once the old pools are removed.".into());
        if proposal.sets.iter().any(|solved| solved.solution.packing.mix().len() > 1) {
            answer.notes.push("The autoscaler chooses which pool grows, so to get exactly this mix, scale the new pools to these sizes first.".into());
        }
    }
    let today =
        scope.nodes.iter().map(|&node| (&scope.snapshot.nodes[node], Some(scope.pool_of(node))));
    answer.notes.extend(
        scope
            .rates
            .notes(today.chain(pools.iter().map(|pool| (&pool.choice.templates[0].node, None)))),
    );
}

fn headline(answer: &Optimization) -> String {
    let after = money(answer.monthly_after);
    match answer.monthly_before {
        _ if answer.kept_nodes.len()
            == answer.current_pools.iter().map(|pool| pool.nodes).sum::<usize>() =>
        {
            "Leave the pools as they are: every node has a pod that cannot be placed elsewhere."
                .into()
        }
        None => format!("The proposed pools cost {after} a month; what today's cost is unknown."),
        Some(before) if answer.worth_moving => {
            let saving = before - answer.monthly_after;
            format!(
                "{} a month now, {after} with the proposed pools: {} less ({:.0}%).",
                money(before),
                money(saving),
                saving / before * 100.0
            )
        }
        Some(before) if before < answer.monthly_after => {
            format!(
                "Leave the pools as they are: they cost {} a month, and the best that was found costs {after}.",
                money(before)
            )
        }
        Some(before) => format!(
            "Leave the pools as they are: at {} a month they are within 5% of the best that was found, {after}.",
            money(before)
        ),
    }
}

fn summary(
    answer: &Optimization,
    scope: &Scope<'_>,
    proposal: &Proposal<'_>,
    pools: &[NewPool<'_>],
) -> Vec<String> {
    let mut sentences = Vec::new();
    if pools.is_empty() {
        return sentences;
    }
    if answer.worth_moving && answer.monthly_before.is_some() {
        sentences.extend(reasons(scope, proposal, pools));
    }
    sentences.push(format!(
        "No answer can cost less than {} a month, and this one is {:.1}% above that.",
        money(answer.monthly_lower_bound),
        answer.gap * 100.0
    ));
    if answer.monthly_before.is_some_and(|before| before < answer.monthly_lower_bound) {
        sentences.push("Today's pools cost less because they leave less headroom, or have types that were not allowed.".into());
    }
    let spare: usize = proposal.sets.iter().map(|solved| solved.solution.spare_nodes).sum();
    if spare > 0 {
        sentences.push(format!(
            "It has {} so that large pods find room in whatever order they come.",
            counted(spare, "spare node")
        ));
    }
    if answer.arm_monthly_saving > 0.0 {
        sentences.push(format!("Arm would save about {} a month more, if the images support it: give {ARCH} amd64,arm64.", whole_dollars(answer.arm_monthly_saving)));
    }
    if answer.spot_monthly_saving > 0.0 {
        sentences.push(format!(
            "Spot would save about {} a month more, for the pods that can stand it: pass {SPOT}.",
            whole_dollars(answer.spot_monthly_saving)
        ));
    }
    sentences
}

/// Cents would make an estimate look exact.
fn whole_dollars(amount: f64) -> String {
    money(amount.round()).trim_end_matches(".00").into()
}

/// Why the proposed pools are cheaper.
fn reasons(scope: &Scope<'_>, proposal: &Proposal<'_>, pools: &[NewPool<'_>]) -> Vec<String> {
    let snapshot = scope.snapshot;
    let replaced: Vec<_> =
        scope.nodes.iter().copied().filter(|node| !proposal.kept_nodes.contains(node)).collect();
    let on_nodes = snapshot.pods_by_node();
    let pods = || replaced.iter().flat_map(|&node| &on_nodes[node]);
    let requests: Vec<_> = pods().map(|pod| pod.held_requests()).collect();
    let [cpu, memory] = [CPU, MEMORY].map(|name| {
        let allocatable: f64 =
            replaced.iter().map(|&node| snapshot.nodes[node].allocatable(name).to_f64()).sum();
        let requested: f64 = requests.iter().map(|it| it.amount(name).to_f64()).sum();
        if allocatable > 0.0 { (1.0 - requested / allocatable).max(0.0) * 100.0 } else { 0.0 }
    });
    let mut sentences = vec![format!(
        "On the {} that it replaces, CPU was {cpu:.0}% idle and memory was {memory:.0}% idle.",
        counted(replaced.len(), "node")
    )];

    let old_vcpus: f64 = replaced
        .iter()
        .map(|&node| snapshot.nodes[node].status.capacity.amount(CPU).to_f64())
        .sum();
    let new_vcpus: f64 =
        pools.iter().map(|pool| pool.choice.machine.vcpus * pool.summary.nodes as f64).sum();
    let old_price = replaced.iter().filter_map(|&node| scope.hourly(node)).sum::<f64>() / old_vcpus;
    let new_price = proposal.sets.iter().map(|solved| solved.hourly).sum::<f64>() / new_vcpus;
    let cheaper = (1.0 - new_price / old_price) * 100.0;
    if old_vcpus > 0.0 && cheaper >= 5.0 {
        sentences.push(format!("The new machines cost {cheaper:.0}% less for each vCPU."));
    }
    sentences
}

fn findings(
    answer: &Optimization,
    scope: &Scope<'_>,
    proposal: &Proposal<'_>,
    pools: &[NewPool<'_>],
) -> Vec<Finding> {
    let snapshot = scope.snapshot;
    let mut findings = Findings::new(snapshot);
    findings.extend(snapshot.missing_nodes());
    if !answer.worth_moving {
        findings.add(Finding::info(
            codes::POOLS_ARE_FINE,
            "moving would save less than 5%, so leave the pools as they are",
        ));
    }
    for pool in answer.current_pools.iter().filter(|pool| pool.monthly.is_none()) {
        let what = if pool.machine_type.is_empty() {
            "no instance-type label".into()
        } else {
            format!("no rate for {}", pool.machine_type)
        };
        findings.add(unpriced_finding("pool", &what, std::slice::from_ref(&pool.name)));
    }
    for (pod, reason) in &proposal.staying {
        let finding = Finding::warning(
            codes::POD_STAYS,
            format!("it stays where it is, and so does its node, because {reason}"),
        );
        let help = if reason.contains("machine type") {
            format!("change the pod, or allow other types with {MACHINE_TYPES}")
        } else {
            "move it by hand".into()
        };
        findings.about(&snapshot.pods[pod.id], finding.with_help(help));
    }
    let mut on_demand = BTreeMap::<_, BTreeSet<_>>::new();
    for &(pod, reason) in &proposal.on_demand {
        on_demand.entry(reason).or_default().insert(snapshot.owner_of(&snapshot.pods[pod]));
    }
    for (reason, owner) in on_demand
        .iter()
        .flat_map(|(reason, owners)| owners.iter().map(move |owner| (reason, owner)))
    {
        findings.add(
            Finding::info(codes::STAYS_ON_DEMAND, format!("it stays on demand, because {reason}"))
                .on(owner),
        );
    }
    let pending: Vec<_> = snapshot
        .pods
        .iter()
        .filter(|pod| pod.is_live() && pod.node_name().is_none())
        .map(|pod| pod.metadata.full_name())
        .collect();
    if !pending.is_empty() {
        findings.add(Finding::warning(
            codes::NOT_CHECKED,
            format!("no room is planned for the pods that have no node: {}", some_of(&pending)),
        ));
    }
    findings.extend(without_requests(scope));
    if answer.worth_moving {
        report_changes(scope, proposal, pools, &mut findings);
        report_spot_changes(scope, proposal, &mut findings);
    }
    findings.finish()
}

fn without_requests(scope: &Scope<'_>) -> Option<Finding> {
    let pods = scope.pods.iter().map(|pod| &scope.snapshot.pods[pod.id]);
    let lacking: Vec<_> = pods
        .filter(|pod| [CPU, MEMORY].into_iter().any(|name| pod.requests(name).is_zero()))
        .map(|pod| pod.metadata.full_name())
        .collect();
    let message = format!(
        "no CPU or no memory is planned for {} without a request for it: {}",
        counted(lacking.len(), "pod"),
        some_of(&lacking)
    );
    let help = "give them requests first, or the proposed nodes may be too small";
    (!lacking.is_empty()).then(|| Finding::warning(codes::NOT_CHECKED, message).with_help(help))
}

/// What workloads need to get onto spot pools that are tainted to keep the others off.
fn report_spot_changes<'a>(
    scope: &Scope<'a>,
    proposal: &Proposal<'_>,
    findings: &mut Findings<'a>,
) {
    let sets = proposal.sets.iter().map(|solved| &solved.set);
    for pod in sets.filter(|set| proposal.needs_spot_taint(set)).flat_map(|set| &set.pods) {
        let finding = Finding::warning(
            codes::NEEDS_TOLERATION,
            "it is meant for the spot pools, which get a taint to keep the on-demand pods off",
        );
        let help = format!(
            "once they exist, and before you migrate, add `{SPOT_ONLY}: \"true\"` to its nodeSelector, and let it and the DaemonSets tolerate `{SPOT_ONLY}`"
        );
        findings.about(&scope.snapshot.pods[pod.id], finding.with_help(help));
    }
}

/// What workloads need before they can run on the new pools.
fn report_changes<'a>(
    scope: &Scope<'a>,
    proposal: &Proposal<'_>,
    pools: &[NewPool<'_>],
    findings: &mut Findings<'a>,
) {
    let snapshot = scope.snapshot;
    let named: BTreeSet<_> =
        proposal.sets.iter().flat_map(|solved| solved.set.role.names.iter().copied()).collect();
    let by_name = |spec| {
        let tests = NodeRequirements::of(spec).tests().filter(|(key, _)| is_pool_label(scope, key));
        let (key, pool) = tests
            .flat_map(|(key, values)| values.into_iter().map(move |value| (key, value)))
            .find(|label| named.contains(label))?;
        let help = format!(
            "once the new pools exist, write `{FORMER_POOL}: {pool}` in place of `{key}: {pool}` in its nodeSelector or node affinity"
        );
        Some(
            Finding::warning(
                codes::SELECTS_POOL,
                format!("it selects the pool {pool} by its name"),
            )
            .with_help(help),
        )
    };
    if !named.is_empty() {
        let moving = proposal
            .sets
            .iter()
            .flat_map(|solved| &solved.set.pods)
            .map(|pod| &snapshot.pods[pod.id]);
        for pod in moving.chain(
            snapshot.pods.iter().filter(|pod| pod.is_daemon() && !snapshot.has(Kind::DaemonSet)),
        ) {
            by_name(&pod.spec).into_iter().for_each(|finding| findings.about(pod, finding));
        }
        let daemon_sets = snapshot.workloads(Kind::DaemonSet).iter();
        findings.extend(daemon_sets.filter_map(|set| {
            Some(by_name(&set.spec.template.spec)?.on(set.metadata.describe(Kind::DaemonSet)))
        }));
    }

    for NewPool { summary, choice, set, .. } in pools {
        let object = format!("Pool {}", summary.name);
        if choice.machine.arch != set.role.arch {
            let message = format!(
                "its pods run on {} today, and its machines are {}",
                set.role.arch, choice.machine.arch
            );
            findings.add(
                Finding::warning(codes::PLATFORM_CHANGES, message)
                    .with_help("check that their images support that")
                    .on(&object),
            );
        }
        let added = default_taints(choice.machine, summary.spot)
            .filter(|taint| !set.role.is_karpenter && !set.role.node_taints().contains(taint));
        for taint in added {
            let finding = Finding::warning(
                codes::NEEDS_TOLERATION,
                format!("the platform gives its nodes the taint {taint}"),
            );
            findings.add(
                finding
                    .with_help("add a toleration for it to the workloads that are to move there")
                    .on(&object),
            );
        }
    }
}
