//! The sentences of an answer.

use super::{
    answer::Optimization,
    limits::holds_unrequested_room,
    offers::Offer,
    outcome::{Outcome, SolvedSet},
    pools::Pools,
    proposal::Proposal,
    scope::Scope,
};
use crate::{
    Text,
    apimachinery::resources::{CPU, MEMORY},
    diagnostics::{
        counted, money,
        options::{ARCH, SPOT},
    },
};

/// A further saving below this share of the cost is not worth a sentence.
const LEAST_FURTHER_SAVING: f64 = 0.02;

pub(super) fn add_to(
    answer: &mut Optimization,
    scope: &Scope<'_>,
    proposal: &Proposal<'_>,
    pools: &Pools<'_>,
) {
    answer.headline = headline(answer, scope, pools);
    if !answer.pools.is_empty() {
        answer.summary = summary(answer, scope, proposal, pools);
    }
    answer.notes = notes(answer, scope, proposal);
}

fn headline(answer: &Optimization, scope: &Scope<'_>, pools: &Pools<'_>) -> String {
    const LEAVE: &str = "Leave the pools as they are";
    if scope.snapshot.partial_dump().is_some() {
        return "What the pools should be is unknown: the dump has only some of the pods.".into();
    }
    if answer.pools.is_empty() {
        return format!(
            "{LEAVE}: every node is reserved, or has a pod that cannot be placed elsewhere."
        );
    }
    let after = money(answer.monthly_after);
    let unpriced = match answer.unpriced_nodes.len() {
        0 => String::new(),
        count => format!(", besides {} with no price", counted(count, "node")),
    };
    let Some(saving) = answer.monthly_saving else {
        return format!(
            "The proposed pools cost {after} a month{unpriced}; what today's cost is unknown."
        );
    };
    let before = money(answer.monthly_after + saving);
    if answer.worth_moving {
        let percent = saving / (answer.monthly_after + saving) * 100.0;
        format!(
            "{before} a month now, {after} with the proposed pools{unpriced}: {} less ({percent:.0}%).",
            money(saving)
        )
    } else if saving < 0.0 {
        format!(
            "{LEAVE}: they cost {before} a month{unpriced}, and the best that was found costs {after}."
        )
    } else if saving == 0.0 && pools.new.is_empty() {
        format!(
            "{LEAVE}: they cost {before} a month{unpriced}, and no change would be worth its while."
        )
    } else {
        format!(
            "{LEAVE}: at {before} a month{unpriced}, they are within 5% of the best that was found, {after}."
        )
    }
}

fn summary(
    answer: &Optimization,
    scope: &Scope<'_>,
    proposal: &Proposal<'_>,
    pools: &Pools<'_>,
) -> Vec<String> {
    let mut sentences = Vec::new();
    if answer.worth_moving && answer.monthly_saving.is_some() {
        sentences.extend(reasons(scope, proposal, pools));
        sentences.push(format!(
            "The nodes' disks cost about {} a month now, and {} then.",
            money(answer.disks_monthly_before),
            money(answer.disks_monthly_after)
        ));
    }
    sentences.extend(answer.later_savings.iter().map(ToString::to_string));
    if answer.monthly_before.is_some_and(|before| before < answer.monthly_lower_bound) {
        sentences.push("Today's pools cost less because they leave less headroom, or have types that were not allowed.".into());
    }
    let packings = proposal.sets.iter().filter_map(|solved| match &solved.outcome {
        Outcome::Replace(packing) => Some(packing),
        Outcome::Resize(_) => None,
    });
    let spare: usize = packings.map(|packing| packing.spare_nodes).sum();
    if spare > 0 {
        sentences.push(format!(
            "It has {} so that large pods find room in whatever order they come.",
            counted(spare, "spare node")
        ));
    }
    let is_notable = |saving: f64| saving > answer.monthly_after * LEAST_FURTHER_SAVING;
    if is_notable(answer.arm_monthly_saving) {
        sentences.push(format!(
            "Arm would save {} a month more, if the images support it.",
            money(answer.arm_monthly_saving)
        ));
    }
    if is_notable(answer.spot_monthly_saving) {
        sentences.push(format!(
            "Spot would save {} a month more, for the pods that can stand it.",
            money(answer.spot_monthly_saving)
        ));
    }
    sentences
}

fn notes(answer: &Optimization, scope: &Scope<'_>, proposal: &Proposal<'_>) -> Vec<Text> {
    let measured = scope.pods.iter().filter(|pod| scope.demand.need(pod.id).is_measured).count();
    let known = if scope.snapshot.has_usage_history() { "the history" } else { "one sample" };
    let usage = match measured {
        0 => "No pod's usage is known".into(),
        _ => format!("It has {known} of usage for {}", counted(measured, "pod")),
    };
    let headroom = match scope.request.headroom_percent() {
        0.0 => "With no headroom, the real scheduler may not find this packing".into(),
        percent => format!("{percent}% of each node's room is left free"),
    };
    let mut notes = vec![
        format!("{usage}, and a vCPU is taken to be a vCPU on every machine type."),
        format!("{headroom}, and the room on new nodes is an estimate, on the low side."),
    ];
    if answer.worth_moving {
        if proposal.sets.iter().any(|solved| holds_unrequested_room(scope, solved)) {
            notes.push("Some pods need room that they do not request. The autoscaler counts only requests, so their pools' minimums hold it.".into());
        }
        notes.push("The saving begins once the emptied nodes are gone.".into());
    }
    if !answer.further_savings_known || answer.arm_monthly_saving + answer.spot_monthly_saving > 0.0
    {
        notes.push(format!(
            "To see the proposal for spot or for Arm, pass {SPOT}, or give {ARCH} amd64,arm64."
        ));
    }
    notes.into_iter().map(Text::from).chain(proposal.bill.notes()).collect()
}

/// Why the proposed pools are cheaper.
fn reasons(scope: &Scope<'_>, proposal: &Proposal<'_>, pools: &Pools<'_>) -> Vec<String> {
    let snapshot = scope.snapshot;
    let changed = proposal.sets.iter().filter(|solved| match &solved.outcome {
        Outcome::Replace(_) => !solved.set.is_split_off,
        Outcome::Resize(nodes) => nodes.len() < solved.set.nodes.len(),
    });
    let nodes: Vec<_> = changed.flat_map(|solved| &solved.set.nodes).copied().collect();
    let names: rustc_hash::FxHashSet<_> =
        nodes.iter().map(|&node| snapshot.nodes[node].name()).collect();
    let on_them = snapshot
        .pods
        .iter()
        .zip(0..)
        .filter(|(pod, _)| pod.is_live() && names.contains(pod.node_name.as_str()));
    let needs: Vec<_> = on_them.map(|(_, id)| scope.demand.need(id)).collect();
    let [cpu, memory] = [(0, CPU, 1000.0), (1, MEMORY, 1.0)].map(|(at, name, scale)| {
        let allocatable: f64 =
            nodes.iter().map(|&node| snapshot.nodes[node].allocatable(name).to_f64() * scale).sum();
        let planned: f64 = needs.iter().map(|need| need.planned[at]).sum();
        if allocatable > 0.0 { (1.0 - planned / allocatable).max(0.0) * 100.0 } else { 0.0 }
    });
    let mut sentences = vec![format!(
        "On the {} of the pools that change, CPU is {cpu:.0}% idle and memory is {memory:.0}% idle.",
        counted(nodes.len(), "node")
    )];

    let is_replaced = |solved: &&SolvedSet<'_>| matches!(solved.outcome, Outcome::Replace(_));
    let replaced = || proposal.sets.iter().filter(is_replaced).flat_map(|solved| &solved.set.nodes);
    let old_vcpus: f64 =
        replaced().map(|&node| snapshot.nodes[node].status.capacity.amount(CPU).to_f64()).sum();
    let old_price = replaced().filter_map(|&node| scope.hourly(node)).sum::<f64>() / old_vcpus;
    let of_new = |amount: fn(&Offer) -> f64| {
        pools.new.iter().map(|it| amount(it.offer) * it.summary.nodes as f64).sum::<f64>()
    };
    let cheaper =
        (1.0 - of_new(|it| it.hourly) / of_new(|it| it.machine.vcpus) / old_price) * 100.0;
    if old_vcpus > 0.0 && cheaper >= 5.0 {
        sentences.push(format!("The new machines cost {cheaper:.0}% less for each vCPU."));
    }
    sentences
}
