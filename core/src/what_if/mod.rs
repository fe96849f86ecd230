//! Whether a cluster survives the loss of nodes, a rush of pods or a new release, and what it costs then.

mod arrivals;
mod census;
mod report;
mod scenario;
mod verdict;
mod worst_nodes;

use std::{borrow::Cow, collections::BTreeSet};

use schemars::JsonSchema;
use serde::Deserialize;

pub use self::report::{Scenario, WhatIfReport};
pub(crate) use self::scenario::Events;
use self::{census::Service, verdict::Moments};
use crate::{
    Error, Finding, Result, Snapshot, Text, codes,
    cost::{Bill, Pricing, Rates, monthly},
    diagnostics::{
        counted, money,
        options::{APPLY, HPA_MAX, LOSE_NODES, LOSE_SPOT, LOSE_ZONE},
    },
    placement::{Luck, NodeId, Outage, Rescheduler, Reshaping, Stage},
    snapshot::{Kind, Node, unfollowed_workloads},
};

/// What to ask [`what_if`]. All that it names happens together: first the manifests are applied,
/// then the autoscalers reach their maxima, and then the nodes are lost.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct WhatIfRequest {
    /// A zone to lose, or `each` for a scenario for each zone.
    pub lose_zone: Option<String>,
    /// How many nodes to lose. The worst that can be found are chosen.
    pub lose_nodes: Option<usize>,
    /// Lose every spot node, with no new ones to be had.
    pub lose_spot: bool,
    /// Scale every workload that has a HorizontalPodAutoscaler to its maximum.
    pub hpa_max: bool,
    /// The text of manifests to apply, new or changed.
    pub apply: Vec<String>,
    /// The namespace of the manifests that name none. `default` when absent.
    pub namespace: Option<String>,
    /// Prices and a discount, over the built-in rates.
    pub pricing: Pricing,
    /// The paths of the manifests, for errors.
    #[doc(hidden)]
    #[serde(skip)]
    pub manifest_files: Vec<String>,
}

crate::setters! {
    WhatIfRequest {
        lose_zone: text,
        lose_nodes: some(usize),
        lose_spot: switch,
        hpa_max: switch,
        apply: texts,
        namespace: text,
        pricing: value(Pricing),
    }
}

/// Changes the cluster, places the pods as the scheduler and the autoscalers would, and says what
/// is down or Pending then.
///
/// ```
/// use poolwright_core::{Snapshot, what_if::{WhatIfRequest, what_if}};
///
/// let snapshot: Snapshot = "
/// - {kind: Node, metadata: {name: a}, status: {allocatable: {cpu: 4, memory: 8Gi, pods: 9}}}
/// - {kind: Node, metadata: {name: b}, status: {allocatable: {cpu: 4, memory: 8Gi, pods: 9}}}
/// - {kind: Pod, metadata: {name: debug}, spec: {nodeName: b}}"
///     .parse()?;
/// let report = what_if(&snapshot, &WhatIfRequest::default().lose_nodes(1))?;
/// assert_eq!(report.scenarios[0].nodes_lost, ["b"]);
/// assert_eq!(report.scenarios[0].down, ["Pod default/debug"]);
/// # Ok::<(), poolwright_core::Error>(())
/// ```
pub fn what_if(snapshot: &Snapshot, request: &WhatIfRequest) -> Result<WhatIfReport> {
    let events = request.events()?;
    snapshot.require(Kind::Node)?;
    snapshot.require_all_pods()?;
    let rates = Rates::new(&request.pricing)?;
    let mut findings = gaps(snapshot, &events);
    let mut changed = Cow::Borrowed(snapshot);
    if let Some(manifests) = request.manifests()? {
        findings.extend(arrivals::apply(changed.to_mut(), manifests)?);
        findings.extend(request.apply.iter().flat_map(|text| unfollowed_workloads(text)));
    }
    let trials = trials(&changed, &rates, &Reshaping::default(), &events)?;
    let mut scenarios: Vec<_> = trials.into_iter().map(|trial| trial.scenario).collect();
    for scenario in scenarios.iter_mut().filter(|_| !request.apply.is_empty()) {
        scenario.name = format!("apply,{}", scenario.name).trim_end_matches(',').into();
    }
    let bill = Bill::of(snapshot, &rates);
    findings.extend(rates.unused(snapshot, &bill));
    let monthly_before = bill.known_hourly().map(monthly);
    let assumption = "Pods are placed by their requests, and the clouds are taken to have the machines that are asked for.";
    Ok(WhatIfReport {
        survives: scenarios.iter().all(|scenario| scenario.survives),
        headline: headline(&scenarios, monthly_before),
        notes: [Text::from(assumption)].into_iter().chain(bill.notes()).collect(),
        monthly_before,
        scenarios,
        findings,
    })
}

impl WhatIfRequest {
    /// Checks all that can be checked without a cluster.
    pub fn check(&self) -> Result<()> {
        self.events().and(self.manifests()).map(drop)
    }

    fn events(&self) -> Result<Events> {
        let Self { hpa_max, lose_spot, lose_nodes, .. } = *self;
        let events = Events { hpa_max, lose_zone: self.lose_zone.clone(), lose_spot, lose_nodes };
        if events == Events::default() && self.apply.is_empty() {
            let help = format!("give {LOSE_ZONE}, {LOSE_NODES}, {LOSE_SPOT}, {HPA_MAX} or {APPLY}");
            return Err(
                Error::input(codes::INVALID_ARGUMENT, "nothing is to happen").with_help(help)
            );
        }
        Ok(events)
    }

    /// All of them together. Of two objects with one name, the later wins.
    fn manifests(&self) -> Result<Option<Snapshot>> {
        let mut all = None::<Snapshot>;
        for (at, text) in self.apply.iter().enumerate() {
            let name =
                || self.manifest_files.get(at).cloned().unwrap_or(format!("manifest {}", at + 1));
            let read = Snapshot::of_manifests(text, self.namespace.as_deref())
                .map_err(|error| error.in_file(name()))?;
            all.get_or_insert_default().merge(read);
        }
        Ok(all)
    }
}

/// A scenario, with what the optimizer needs to mend it.
pub(crate) struct Trial {
    pub scenario: Scenario,
    /// The pools that some pod needs in another zone.
    pub one_zone_pools: BTreeSet<String>,
    pending_pods: usize,
}

/// Plays these events on a cluster, once for each zone that they stand for.
pub(crate) fn trials(
    snapshot: &Snapshot,
    rates: &Rates,
    reshaping: &Reshaping,
    events: &Events,
) -> Result<Vec<Trial>> {
    let workers = snapshot.nodes.iter().filter(|node| node.unscaled_role().is_none());
    if let Some(count) =
        events.lose_nodes.filter(|count| !(1..=workers.clone().count()).contains(count))
    {
        let message =
            format!("a cluster of {} cannot lose {count}", counted(workers.count(), "worker"));
        return Err(Error::input(codes::INVALID_ARGUMENT, message)
            .with_help("give a number from 1 to that"));
    }
    let scenarios = events.for_zones(&workers.filter_map(Node::zone).collect())?;
    let stage = Stage::new(
        snapshot,
        rates,
        if events.hpa_max { arrivals::at_maxima(snapshot)? } else { Vec::new() },
    );
    let play = Play { stage: &stage, reshaping, services: census::services(&stage) };
    Ok(scenarios.iter().map(|events| play.worst(events)).collect())
}

struct Play<'a> {
    stage: &'a Stage<'a>,
    reshaping: &'a Reshaping,
    services: Vec<Service<'a>>,
}

impl<'a> Play<'a> {
    fn worst(&self, events: &Events) -> Trial {
        let outage = Outage { zone: events.lose_zone.clone(), spot: events.lose_spot };
        let choices = events.lose_nodes.iter().flat_map(|&count| {
            worst_nodes::candidates(
                self.stage,
                &self.with_new_pods(Luck::Best).0,
                &self.services,
                &outage,
                count,
            )
        });
        let harm = |Trial { scenario, pending_pods, .. }: &Trial| {
            (
                (!scenario.survives, !scenario.survives && !scenario.depends_on_order),
                scenario.down.len(),
                *pending_pods,
                scenario.down_at_once.len(),
                scenario.nodes_added,
            )
        };
        let trials = choices.map(|nodes| self.trial(events, &outage, &nodes));
        let worst =
            trials.reduce(|worst, other| if harm(&other) > harm(&worst) { other } else { worst });
        worst.unwrap_or_else(|| self.trial(events, &outage, &[]))
    }

    /// The cluster before any loss, and where its pods were before the new ones came.
    fn with_new_pods(&self, luck: Luck) -> (Rescheduler<'a>, Vec<Option<NodeId>>) {
        let mut cluster = Rescheduler::new(self.stage, self.reshaping);
        cluster.luck = luck;
        let new_pods = self.stage.pods().enumerate().filter(|(_, pod)| arrivals::is_new(pod));
        cluster.create(&Vec::from_iter(new_pods.map(|(id, _)| id)));
        let at_first = cluster.locations();
        cluster.settle();
        (cluster, at_first)
    }

    /// A cluster that needs luck does not survive.
    fn trial(&self, events: &Events, outage: &Outage, nodes: &[NodeId]) -> Trial {
        let lucky = self.play(events, outage, nodes, Luck::Best);
        let unlucky =
            lucky.scenario.survives.then(|| self.play(events, outage, nodes, Luck::Worst));
        let Some(mut trial) = unlucky.filter(|it| !it.scenario.survives) else { return lucky };
        trial.scenario.depends_on_order = true;
        for finding in trial.scenario.findings.iter_mut().filter(|it| it.is_error()) {
            finding.message.insert_str(0, "if the pods come in an unlucky order, ");
        }
        trial
    }

    fn play(&self, events: &Events, outage: &Outage, nodes: &[NodeId], luck: Luck) -> Trial {
        let (mut cluster, at_first) = self.with_new_pods(luck);
        let before_loss = cluster.locations();
        let nodes_lost = cluster.lose(nodes, outage);
        let moments = Moments { at_first, before_loss, at_loss: cluster.locations(), nodes_lost };
        cluster.settle();
        verdict::of(events.to_string(), self.stage, &self.services, moments, cluster.finish())
    }
}

/// What a partial dump leaves unchecked.
pub(crate) fn gaps(snapshot: &Snapshot, events: &Events) -> Vec<Finding> {
    let has_claims = snapshot.pods.iter().any(|pod| pod.claim_names().next().is_some());
    let volumes =
        [Kind::PersistentVolumeClaim, Kind::PersistentVolume].into_iter().filter(|_| has_claims);
    let mut findings = Vec::from_iter(
        volumes.filter_map(|kind| snapshot.gap(kind, "which volumes would be lost is unknown")),
    );
    findings.extend(
        snapshot
            .gap(Kind::HorizontalPodAutoscaler, "no workload is scaled up")
            .filter(|_| events.hpa_max),
    );
    findings.extend(snapshot.missing_nodes());
    findings.extend(snapshot.unapplied_manifests());
    findings
}

fn headline(scenarios: &[Scenario], monthly_before: Option<f64>) -> String {
    let failing = scenarios.iter().filter(|scenario| !scenario.survives).count();
    let verdict = match (scenarios.len(), failing) {
        (1, 0) => "The cluster survives".into(),
        (1, _) => "The cluster does not survive".into(),
        (all, 0) => format!("The cluster survives all {all} scenarios"),
        (all, _) => format!("The cluster does not survive {failing} of the {all} scenarios"),
    };
    match (scenarios, monthly_before) {
        ([Scenario { monthly_after: Some(after), .. }], Some(before)) => {
            format!(
                "{verdict}. Its nodes cost {} a month now, and {} then.",
                money(before),
                money(*after)
            )
        }
        (_, Some(before)) => format!("{verdict}. Its nodes cost {} a month now.", money(before)),
        _ => format!("{verdict}."),
    }
}
