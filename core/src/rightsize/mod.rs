//! What containers should request, going by what they use, and which of those edits free nodes.

mod container;
mod explain;
mod outlook;
mod patches;
mod policy;
mod report;
mod shortlist;
mod sizing;
mod targets;

use schemars::JsonSchema;
use serde::Deserialize;

pub use self::report::{
    ContainerRecommendation, RequestAction, RequestChange, RequestEdit, RightsizeReport,
    TargetChange,
};
use self::{outlook::Outlook, shortlist::shortlist, sizing::Sizing};
use crate::{
    Error, Finding, Result, Snapshot, Text, codes,
    cost::{Bill, LaterSaving, Pricing, Rates},
    demand::Demand,
    diagnostics::{nearest, options::PROMETHEUS, shell_word},
    kustomize::Component,
    snapshot::{Kind, in_namespace},
};

/// Each try of a shorter list takes time in proportion to the pods, so a large cluster gets fewer.
const POD_BUDGET: usize = 500_000;

/// What to ask [`rightsize`].
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct RightsizeRequest {
    /// The namespace whose workloads may be edited; all when absent. The whole cluster is placed regardless.
    pub namespace: Option<String>,
    /// Prices and a discount, over the built-in rates.
    pub pricing: Pricing,
    /// Also give the edits as the files of a Kustomize component.
    pub patch_files: bool,
    /// What leads a printed command to the cluster, such as ` --context=prod`.
    #[doc(hidden)]
    #[serde(skip)]
    pub connection_flags: String,
}

crate::setters! {
    RightsizeRequest { namespace: text, pricing: value(Pricing), patch_files: switch }
}

/// Recommends requests from a snapshot's usage, and picks the few edits that free nodes.
///
/// ```
/// use poolwright_core::{Snapshot, rightsize::{RightsizeRequest, rightsize}};
///
/// let snapshot: Snapshot = "
/// - {kind: Node, metadata: {name: a}, status: {allocatable: {cpu: 4, memory: 8Gi, pods: 9}}}
/// - kind: Pod
///   metadata: {name: db-0, ownerReferences: [{kind: StatefulSet, name: db, controller: true}]}
///   spec: {nodeName: a, containers: [{name: main, resources: {requests: {memory: 1Gi}}}]}
/// - {kind: PodMetrics, metadata: {name: db-0}, containers: [{name: main, usage: {memory: 2Gi}}]}"
///     .parse()?;
/// let report = rightsize(&snapshot, &RightsizeRequest::default())?;
/// assert!(report.containers[0].memory_bytes.recommended > 2 << 30);
/// assert_eq!(report.edits[0].workload, "StatefulSet default/db");
/// # Ok::<(), poolwright_core::Error>(())
/// ```
pub fn rightsize(snapshot: &Snapshot, request: &RightsizeRequest) -> Result<RightsizeReport> {
    let sizings = sizings(snapshot, request.namespace.as_deref())?;
    let (rates, demand) = (Rates::new(&request.pricing)?, Demand::of(snapshot));
    let outlook = |edits: &[&Sizing<'_>]| Outlook::of(snapshot, &demand, &rates, edits);
    let untouched = outlook(&[])?;
    let bill = Bill::of(snapshot, &rates);
    // Where nodes have no price, the fewest are the cheapest.
    let cost = |edits: &[&Sizing<'_>]| {
        let outlook = outlook(edits)?;
        Ok(outlook
            .cost
            .monthly_after
            .filter(|_| bill.unpriced() == 0)
            .unwrap_or(-outlook.fewer_nodes() as f64))
    };
    let edits = shortlist(&sizings, POD_BUDGET / snapshot.pods.len().max(1), cost)?;
    let edited = outlook(&edits)?;

    let mut component = Component::default();
    edits.iter().filter(|_| request.patch_files).for_each(|edit| edit.add_to(&mut component));
    let spare_nodes =
        Vec::from_iter(edited.spare.iter().map(|&id| snapshot.nodes[id].name().to_owned()));
    let to_cents = |dollars: f64| (dollars * 100.0).round() / 100.0 + 0.0;
    let is_same = edited.spare == untouched.spare && edited.growth.is_empty();
    let saving = untouched
        .cost
        .monthly_after
        .zip(edited.cost.monthly_after)
        .map(|(without, with)| to_cents(without - with));
    let later =
        edited.cost.later_savings.iter().zip(&untouched.cost.later_savings).filter(|_| !is_same);
    let later = later.map(|(with, without)| LaterSaving {
        monthly_saving: to_cents(with.monthly_saving - without.monthly_saving),
        ..with.clone()
    });
    let drain = || {
        let names = Vec::from_iter(spare_nodes.iter().map(|name| shell_word(name)));
        let end_of_flags =
            if spare_nodes.iter().any(|name| name.starts_with('-')) { " --" } else { "" };
        format!("poolwright drain{}{end_of_flags} {}", request.connection_flags, names.join(" "))
    };
    let mut findings = explain::findings(snapshot, &sizings);
    findings.extend(edited.findings.iter().cloned());
    findings.extend(snapshot.missing_nodes().into_iter().chain(snapshot.unapplied_manifests()));
    findings.extend(rates.unused(snapshot, &bill));
    let method = "Each edit restarts its workload's pods. The autoscaler removes the emptied nodes, and the saving begins then.";
    let mut report = RightsizeReport {
        monthly_saving: if is_same { Some(0.0) } else { saving },
        monthly_before: edited.cost.monthly_before,
        monthly_after: edited.cost.monthly_after,
        later_savings: later.collect(),
        nodes_saved: edited.fewer_nodes() - untouched.fewer_nodes(),
        edits: edits.iter().map(|edit| edit.edit(&request.connection_flags)).collect(),
        drain: edited.spare.iter().any(|node| !untouched.spare.contains(node)).then(drain),
        containers: explain::containers(&sizings, &edits),
        patch_files: component.files(),
        headline: String::new(),
        summary: Vec::new(),
        notes: (!edits.is_empty())
            .then(|| Text::from(method))
            .into_iter()
            .chain(bill.notes())
            .collect(),
        growth: edited.growth,
        spare_nodes,
        findings,
    };
    explain::add_sentences(&mut report, &sizings, &untouched);
    Ok(report)
}

fn sizings<'a>(snapshot: &'a Snapshot, namespace: Option<&str>) -> Result<Vec<Sizing<'a>>> {
    snapshot.require(Kind::Node)?;
    snapshot.require_all_pods()?;
    if !snapshot.has_usage_history() && !snapshot.has(Kind::PodMetrics) {
        return Err(Error::input(codes::MISSING_OBJECTS, "the input holds no usage")
            .with_help(format!("give {PROMETHEUS}, here or when the snapshot is saved")));
    }
    let sizings = sizing::all(snapshot, namespace);
    match namespace
        .filter(|name| sizings.is_empty() && in_namespace(&snapshot.pods, name).is_empty())
    {
        None => Ok(sizings),
        Some(name) => {
            let known: std::collections::BTreeSet<_> =
                snapshot.pods.iter().map(|pod| pod.namespace()).collect();
            let help = nearest(name, known)
                .map_or("leave it out to see every namespace".into(), |it| {
                    format!("did you mean {it}?")
                });
            Err(Error::input(
                codes::INVALID_ARGUMENT,
                format!("no pod is in the namespace {name:?}"),
            )
            .with_help(help))
        }
    }
}

/// The edits for another search than that for spare nodes, and the cluster once they are made.
pub(crate) struct Rightsized {
    pub snapshot: Snapshot,
    pub edits: Vec<RequestEdit>,
    pub containers: Vec<ContainerRecommendation>,
    pub findings: Vec<Finding>,
}

impl Rightsized {
    /// Chooses the edits by `cost`, which is asked about `tries` clusters besides those of a binary search.
    pub fn choose(
        snapshot: &Snapshot,
        connection_flags: &str,
        tries: usize,
        cost: impl Fn(&Snapshot) -> Result<f64>,
    ) -> Result<Self> {
        let sizings = sizings(snapshot, None)?;
        let edits = shortlist(&sizings, tries, |edits| cost(&outlook::edited(snapshot, edits).0))?;
        Ok(Self {
            snapshot: outlook::edited(snapshot, &edits).0,
            edits: edits.iter().map(|edit| edit.edit(connection_flags)).collect(),
            containers: explain::containers(&sizings, &edits),
            findings: explain::findings(snapshot, &sizings),
        })
    }
}
