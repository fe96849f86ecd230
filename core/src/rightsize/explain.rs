//! The rows, the findings and the sentences of an answer.

use std::cmp::Reverse;

use super::{
    container::ContainerSize,
    outlook::Outlook,
    policy::quantity,
    report::{ContainerRecommendation, RequestAction, RequestChange, RightsizeReport},
    sizing::Sizing,
};
use crate::{
    Finding, Snapshot, codes,
    diagnostics::{
        counted, money,
        options::{HISTORY, PROMETHEUS},
        some_of,
    },
    snapshot::Kind,
};

pub(super) fn containers(
    sizings: &[Sizing<'_>],
    edits: &[&Sizing<'_>],
) -> Vec<ContainerRecommendation> {
    let chosen: rustc_hash::FxHashSet<_> = edits.iter().map(|edit| edit.workload).collect();
    let mut sizings = Vec::from_iter(sizings);
    sizings.sort_by_key(|sizing| Reverse(sizing.freed()));
    let row = |sizing: &Sizing<'_>, size: &ContainerSize<'_>| {
        let [cpu_millicores, memory_bytes] = [0, 1].map(|at| RequestChange {
            current: size.current[at],
            recommended: size.recommended[at],
            used: size.observed.used(at),
            mean: size.observed.history[at].map(|it| it.mean),
            limit: size.limits[at],
        });
        let targets = sizing
            .retargets
            .iter()
            .filter(|target| size.recommended[target.at] != size.current[target.at]);
        let mut evidence = size.observed.describe();
        evidence.extend(size.reasons.iter().cloned());
        evidence
            .extend(targets.map(|it| format!("HPA target {}% → {}%", it.current, it.recommended)));
        ContainerRecommendation {
            workload: sizing.workload.to_string(),
            container: size.name.into(),
            replicas: sizing.replicas,
            action: match size.is_changed() {
                _ if size.is_raised() => RequestAction::Raise,
                true if chosen.contains(&sizing.workload) => RequestAction::Lower,
                true => RequestAction::SavesNothing,
                false => RequestAction::Keep,
            },
            cpu_millicores,
            memory_bytes,
            history_hours: size.observed.hours(),
            evidence: evidence.join("; "),
        }
    };
    let mut rows: Vec<_> = sizings
        .iter()
        .flat_map(|sizing| sizing.containers.iter().map(|size| row(sizing, size)))
        .collect();
    rows.sort_by_key(|row| row.action);
    rows
}

pub(super) fn findings(snapshot: &Snapshot, sizings: &[Sizing<'_>]) -> Vec<Finding> {
    let (mut findings, mut unknown) = (Vec::new(), Vec::new());
    for sizing in sizings {
        for size in &sizing.containers {
            findings
                .extend(size.observed.is_oom_killed.then(|| oom_killed(size).on(sizing.workload)));
            let shortcoming =
                (0..2).find_map(|at| size.observed.shortcoming(at)).filter(|_| sizing.replicas > 0);
            unknown.extend(shortcoming.map(|why| (why, sizing.workload.to_string())));
        }
        findings.extend(sizing.is_best_effort.then(|| best_effort(sizing)));
    }
    unknown.sort();
    unknown.dedup();
    for alike in unknown.chunk_by(|a, b| a.0 == b.0) {
        let names = Vec::from_iter(alike.iter().map(|(_, workload)| workload.clone()));
        let message = format!("{}, so these are not lowered: {}", alike[0].0, some_of(&names));
        let help = match &snapshot.usage {
            None => format!("one sample can only raise a request; give {PROMETHEUS} for the history"),
            Some(all) if all.containers.is_empty() => "check that it scrapes this cluster's cAdvisor, with the labels namespace, pod and container".into(),
            Some(all) if all.is_partial => "read the usage again once all of its stores answer".into(),
            Some(_) => format!("wait until Prometheus has a week of them, and give a {HISTORY} that covers it"),
        };
        findings.push(Finding::warning(codes::USAGE_UNKNOWN, message).with_help(help));
    }
    if sizings.iter().any(Sizing::is_changed) {
        findings.extend(
            snapshot.gap(Kind::HorizontalPodAutoscaler, "no target is changed with its requests"),
        );
        findings
            .extend(snapshot.gap(Kind::LimitRange, "a new request may be one that they refuse"));
        let kinds = [Kind::Deployment, Kind::StatefulSet, Kind::DaemonSet].into_iter();
        let edited = kinds.filter(|kind| {
            sizings.iter().any(|it| it.is_changed() && it.workload.kind == kind.name())
        });
        findings.extend(edited.filter_map(|kind| {
            snapshot.gap(kind, "injected containers cannot be told from their own")
        }));
    }
    findings
}

fn oom_killed(size: &ContainerSize<'_>) -> Finding {
    let message = format!(
        "container {} was killed for lack of memory, so it may need more than was seen",
        size.name
    );
    let help = match size.limits[1] {
        Some(limit) => {
            format!("raise its memory limit of {}, or find what it leaks", quantity(limit, 1))
        }
        None => {
            "its node ran out of memory: give the pods there requests that cover their use".into()
        }
    };
    Finding::warning(codes::OOM_KILLED, message).with_help(help)
}

fn best_effort(sizing: &Sizing<'_>) -> Finding {
    let wanted = |size: &ContainerSize<'_>| {
        let amounts = (0..2)
            .map(|at| (at, size.observed.wanted(at, 0, None)))
            .filter(|(_, amount)| *amount > 0);
        let amounts =
            Vec::from_iter(amounts.map(|(at, amount)| {
                format!("{} of {}", quantity(amount, at), ["CPU", "memory"][at])
            }));
        (!amounts.is_empty()).then(|| format!("{} for {}", amounts.join(" and "), size.name))
    };
    let wanted = Vec::from_iter(sizing.containers.iter().filter_map(wanted)).join(", and ");
    Finding::warning(
        codes::BEST_EFFORT,
        "it has no requests, so its pods are the first to be evicted from a full node",
    )
    .with_help(format!("to make it Burstable, request {wanted}"))
    .on(sizing.workload)
}

/// `untouched` is what could be had with no edit.
pub(super) fn add_sentences(
    report: &mut RightsizeReport,
    sizings: &[Sizing<'_>],
    untouched: &Outlook,
) {
    let (edits, saved) = (report.edits.len(), report.nodes_saved);
    let these = |verb: &str| {
        if edits == 1 { format!("1 edit {verb}s") } else { format!("{edits} edits {verb}") }
    };
    let nodes = counted(saved.unsigned_abs() as usize, "node");
    let amount = report.monthly_saving.map(|saving| match saving {
        0.0 => ", which changes nothing on the bill".into(),
        ..0.0 => format!(": {} a month more", money(-saving)),
        _ => format!(": {} a month less", money(saving)),
    });
    let amount = amount.unwrap_or(", at a price that is unknown".into());
    report.headline = match saved {
        _ if edits == 0 => "No edit would free a node.".into(),
        1.. => format!("{} {nodes}{amount}.", these("free")),
        ..0 => format!("{} {nodes} more{amount}.", these("need")),
        0 if report.monthly_saving == Some(0.0) => {
            format!("{} requests, and no edit would free a node.", these("raise"))
        }
        0 => format!("{} which nodes are needed{amount}.", these("change")),
    };

    let idle = sizings.iter().filter(|it| it.is_changed()).count() - edits;
    let other = if edits == 0 { "" } else { "other " };
    let more = if saved > 0 { " more" } else { "" };
    if idle > 0 {
        report.summary.push(format!(
            "Lowering the requests of {} would save nothing{more}.",
            counted(idle, &format!("{other}workload"))
        ));
    }
    if !untouched.spare.is_empty() {
        report.summary.push(format!(
            "{} could go even with no edit, which is not counted.",
            counted(untouched.spare.len(), "node")
        ));
    }
    report.summary.extend(report.later_savings.iter().map(ToString::to_string));
}
