//! What the controllers report: logs, metrics, readiness and progress events.

use std::sync::atomic::{AtomicBool, Ordering};

use poolwright_core::{
    Error, Text,
    controllers::ControllersConfig,
    resizer::{ContainerResources, ResizeWait},
};
use prometheus_client::{
    metrics::{counter::Counter, family::Family, gauge::Gauge},
    registry::Registry,
};

use super::{ControllersReport, rebalance_metrics::RebalanceMetrics};
use crate::{Cluster, Control, Step, api::Failure, events::Notice, resizer::ResizeReport};

type Labels = Vec<(&'static str, String)>;

pub(super) struct Status {
    control: Control,
    dry_run: bool,
    registry: Registry,
    acting: Gauge,
    /// How many controllers have yet to make their first pass.
    starting: Gauge,
    is_standing_by: AtomicBool,
    annotated: Counter,
    resized: Counter,
    passes: Family<Labels, Counter>,
    sizes: Family<Labels, Gauge>,
    errors: Family<Labels, Counter>,
    evictions: Family<Labels, Counter>,
    abandoned_surges: Family<Labels, Counter>,
    pub rebalance: RebalanceMetrics,
}

/// Adds one to a gauge until it is dropped.
pub(super) struct GaugeGuard(Gauge);

impl Drop for GaugeGuard {
    fn drop(&mut self) {
        self.0.dec();
    }
}

impl Status {
    pub fn new(control: Control, config: &ControllersConfig) -> Self {
        let mut status = Self {
            control,
            dry_run: config.dry_run,
            registry: Registry::default(),
            acting: Gauge::default(),
            starting: Gauge::default(),
            is_standing_by: AtomicBool::new(false),
            annotated: Counter::default(),
            resized: Counter::default(),
            passes: Family::default(),
            sizes: Family::default(),
            errors: Family::default(),
            evictions: Family::default(),
            abandoned_surges: Family::default(),
            rebalance: RebalanceMetrics::default(),
        };
        if config.rebalance.is_some() {
            status.rebalance.register(&mut status.registry);
        }
        let registry = status.registry.sub_registry_with_prefix("poolwright");
        registry.register(
            "evictions",
            "The webhook's answers, by outcome",
            status.evictions.clone(),
        );
        let help = "Surges whose evictor went away, by outcome";
        registry.register("abandoned_surges", help, status.abandoned_surges.clone());
        registry.register("leader", "Whether this replica acts", status.acting.clone());
        registry.register("annotated_pods", "Pods marked safe to evict", status.annotated.clone());
        registry.register("resizer_passes", "Resizer passes, by outcome", status.passes.clone());
        registry.register(
            "resizer_cluster_size",
            "What a resizer last counted",
            status.sizes.clone(),
        );
        registry.register("errors", "Failures that will be tried again", status.errors.clone());
        status
    }

    pub fn acting(&self) -> GaugeGuard {
        self.acting.inc();
        GaugeGuard(self.acting.clone())
    }

    pub fn starting(&self) -> GaugeGuard {
        self.starting.inc();
        GaugeGuard(self.starting.clone())
    }

    pub fn set_standing_by(&self, is_standing_by: bool) {
        if !self.is_standing_by.swap(is_standing_by, Ordering::Relaxed) && is_standing_by {
            tracing::info!("another replica leads; standing by");
        }
    }

    /// A standby is ready too, or a rolling update would wait for ever.
    pub fn is_ready(&self) -> bool {
        let has_a_role = self.is_standing_by.load(Ordering::Relaxed) || self.acting.get() > 0;
        has_a_role && self.starting.get() == 0
    }

    pub fn metrics(&self) -> String {
        let mut text = String::new();
        // Writing to a string cannot fail.
        let _ = prometheus_client::encoding::text::encode(&mut text, &self.registry);
        text
    }

    pub fn report(&self) -> ControllersReport {
        ControllersReport {
            annotated: self.annotated.get(),
            resized: self.resized.get(),
            surged: self
                .evictions
                .get(&vec![("outcome", "surged".into())])
                .map_or(0, |it| it.get()),
            rebalanced: self.rebalance.emptied.get(),
        }
    }

    pub fn count_eviction(&self, outcome: &'static str) {
        self.evictions.get_or_create(&vec![("outcome", outcome.into())]).inc();
    }

    pub fn count_abandoned_surge(&self, outcome: &'static str) {
        self.abandoned_surges.get_or_create(&vec![("outcome", outcome.into())]).inc();
    }

    /// A control for one controller's runs, whose progress is logged and passed on.
    pub fn control_of(&self, controller: &'static str) -> Control {
        let caller = self.control.clone();
        self.control.child().on_progress(move |progress| {
            tracing::info!(controller, "{}", progress.message);
            caller.send(progress);
        })
    }

    pub fn annotated(&self, pod: &str) {
        if self.dry_run {
            return tracing::info!(pod, "would annotate");
        }
        tracing::info!(pod, "annotated");
        let count = (self.annotated.inc() as usize + 1, 0);
        self.control.report(
            Step::Changed,
            format!("Pod {pod}"),
            format!("annotated Pod {pod}"),
            count,
        );
    }

    pub fn resized(&self, report: &ResizeReport) {
        let ResizeReport { deployment, container, size, decision, .. } = report;
        let mut labels = vec![("deployment", deployment.clone()), ("container", container.clone())];
        self.sizes.get_or_create(&labels).set((*size).into());
        if decision.reverted {
            log_revert(report);
        }
        let outcome =
            match (decision.write.as_ref().map(ContainerResources::to_string), decision.wait) {
                (Some(to), _) if report.dry_run => {
                    tracing::info!(deployment, container, size, to, "would resize");
                    "dry_run"
                }
                (Some(to), _) => {
                    tracing::info!(deployment, container, size, to, "resized");
                    let object = format!("Deployment {deployment}");
                    let count = self.resized.inc() as usize + 1;
                    self.control.report(
                        Step::Changed,
                        object.clone(),
                        format!("resized {object} to {to}"),
                        (count, 0),
                    );
                    "resized"
                }
                (None, Some(ResizeWait::Backoff)) => "backing_off",
                (None, Some(_)) => "delayed",
                (None, None) => "unchanged",
            };
        labels.push(("outcome", outcome.into()));
        self.passes.get_or_create(&labels).inc();
    }

    pub fn spell(&self, help: Option<&Text>) -> Option<String> {
        help.map(|help| self.control.spell(help))
    }

    pub fn failed(&self, controller: &'static str, error: &Error) {
        let help = self.spell(error.help_text());
        tracing::error!(controller, code = error.code(), help, "{error}");
        self.errors.get_or_create(&vec![("controller", controller.into())]).inc();
    }

    pub fn watch_failed(&self, controller: &'static str, failure: Failure) {
        // The server has forgotten where the watch was, which is routine.
        if !failure.is(410) {
            self.failed(controller, &failure.into());
        }
    }
}

impl Cluster {
    /// Logs a notice, and leaves it as an Event.
    pub(super) async fn announce(&self, notice: &Notice) {
        notice.log();
        self.events.record(&self.api, notice).await;
    }
}

fn log_revert(report: &ResizeReport) {
    let ResizeReport { deployment, decision, managers, .. } = report;
    let manager = managers.first().map_or("unknown", String::as_str);
    if decision.wait == Some(ResizeWait::Backoff) {
        let seconds = decision.wait_ms.div_ceil(1000);
        tracing::warn!(
            deployment,
            manager,
            seconds,
            "another field manager keeps reverting the resize; backing off"
        );
    } else {
        tracing::warn!(deployment, manager, "another field manager reverted the resize");
    }
}
