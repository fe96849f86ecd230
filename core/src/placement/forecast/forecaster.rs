//! Makes forecasts on one simulation, which takes longer to set up than a few nodes take to empty.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use super::{
    Forecast, ForecastRequest, PodToMove, eviction::EvictionCheck, findings::Findings, gaps::Gaps,
    id_of, scheduler::Scheduler, survey::Survey,
};
use crate::{Snapshot, placement::presence::PodId, snapshot::Pod};

/// The replacements that the scheduler could tell from the pods that they replace.
#[derive(Default)]
pub(crate) struct Replacements {
    pods: Vec<Pod>,
    /// By the old pod's id. A simulation numbers them after the snapshot's pods.
    ids: FxHashMap<PodId, PodId>,
}

impl Replacements {
    pub fn of(snapshot: &Snapshot, pods: &[&Pod]) -> Self {
        let old: BTreeSet<_> = pods.iter().filter_map(|pod| id_of(snapshot, pod)).collect();
        let new = snapshot.replacements(old.iter().map(|&id| &snapshot.pods[id]));
        let mut all = Self::default();
        for (id, pod) in old.into_iter().zip(new).filter_map(|(id, pod)| Some((id, pod?))) {
            all.ids.insert(id, snapshot.pods.len() + all.pods.len());
            all.pods.push(pod);
        }
        all
    }
}

pub(crate) struct Forecaster<'a> {
    snapshot: &'a Snapshot,
    replacements: &'a Replacements,
    gaps: Gaps<'a>,
    survey: Survey<'a>,
    scheduler: Scheduler<'a>,
}

impl<'a> Forecaster<'a> {
    /// The request's pools, targets, layout and nodes hold for every forecast.
    pub fn new(
        snapshot: &'a Snapshot,
        request: &ForecastRequest<'a>,
        replacements: &'a Replacements,
    ) -> Self {
        let scheduler = Scheduler::new(snapshot, request, &replacements.pods);
        let (gaps, survey) = (Gaps::new(snapshot), Survey::new(snapshot));
        Self { snapshot, replacements, gaps, survey, scheduler }
    }

    /// The forecast for one batch of a drain, after which the cluster is as it was. Its cost does
    /// not grow with the size of the cluster.
    pub fn try_batch(&mut self, request: &ForecastRequest<'_>) -> Forecast {
        self.scheduler.set_aside(request.nodes);
        let forecast = self.run(request);
        self.scheduler.take_back();
        forecast
    }

    pub(super) fn run(&mut self, request: &ForecastRequest<'_>) -> Forecast {
        let Self { snapshot, replacements, gaps, survey, scheduler } = self;
        let mut pods: Vec<_> =
            request.pods.iter().filter_map(|pod| PodToMove::new(snapshot, request, pod)).collect();
        pods.sort_by_key(|moving| moving.id);
        for moving in &mut pods {
            moving.replacement = replacements.ids.get(&moving.id).copied().unwrap_or(moving.id);
        }

        let mut findings = Findings::new(snapshot);
        gaps.report(&pods, &mut findings);
        EvictionCheck::new(survey, request, &pods).check(&mut pods, &mut findings);
        scheduler.place_all(&mut pods, request.consent, &mut findings);
        scheduler.report_daemons_left(request, &mut findings);

        let (growth, added) = scheduler.growth(&mut findings);
        let moves = pods.iter().map(|moving| moving.describe(snapshot, scheduler)).collect();
        let expectations = pods.iter().filter_map(|moving| scheduler.expectation(moving)).collect();
        let awaited = pods.iter().filter(|moving| moving.is_awaited);
        let awaited = awaited.map(|moving| moving.pod.metadata.full_name()).collect();
        Forecast { moves, growth, expectations, awaited, added, findings: findings.finish() }
    }
}
