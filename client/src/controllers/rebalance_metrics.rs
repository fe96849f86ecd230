//! What the rebalancer has moved, saved and skipped.

use std::sync::atomic::AtomicU64;

use poolwright_core::migration::Migration;
use prometheus_client::{
    metrics::{counter::Counter, family::Family, gauge::Gauge},
    registry::Registry,
};

type ByWord<T> = Family<[(&'static str, &'static str); 1], T>;

#[derive(Default)]
pub(super) struct RebalanceMetrics {
    pub moved: Counter,
    pub emptied: Counter,
    pub uncordoned: Counter,
    pub is_stopped: Gauge,
    passes: ByWord<Counter>,
    skipped: ByWord<Gauge>,
    saved: Counter<f64, AtomicU64>,
    planned: Gauge<f64, AtomicU64>,
    /// cost-manager's two, which its alert goes by.
    successes: Counter,
    failures: Counter,
}

impl RebalanceMetrics {
    pub fn register(&self, registry: &mut Registry) {
        let ours = registry.sub_registry_with_prefix("poolwright_rebalance");
        ours.register("passes", "Passes, by outcome", self.passes.clone());
        ours.register("moved_pods", "Pods moved off on-demand nodes", self.moved.clone());
        ours.register("emptied_nodes", "On-demand nodes emptied", self.emptied.clone());
        ours.register(
            "uncordoned_nodes",
            "Nodes that had to be given back",
            self.uncordoned.clone(),
        );
        ours.register(
            "skipped_nodes",
            "Nodes that the last pass left, by code",
            self.skipped.clone(),
        );
        ours.register(
            "stopped",
            "Whether a brake waits for somebody to look",
            self.is_stopped.clone(),
        );
        ours.register("monthly_saving_dollars", "What the passes save a month", self.saved.clone());
        let help = "What the last pass planned to save a month";
        ours.register("planned_monthly_saving_dollars", help, self.planned.clone());

        let theirs = registry.sub_registry_with_prefix("cost_manager_spot_migrator_operation");
        let help = "Nodes emptied, and passes with nothing to do";
        theirs.register("success", help, self.successes.clone());
        theirs.register("failure", "Passes that failed or were stopped", self.failures.clone());
    }

    pub fn count_success(&self, done: &Migration, monthly_saving: f64) {
        let nodes = if done.dry_run { 0 } else { done.nodes.len() as u64 };
        let outcome = match nodes {
            _ if done.dry_run => "dry_run",
            0 => "idle",
            _ => "moved",
        };
        self.passes.get_or_create(&[("outcome", outcome)]).inc();
        self.planned.set(monthly_saving);
        self.successes.inc_by(nodes.max(1));
        if nodes > 0 {
            self.emptied.inc_by(nodes);
            self.moved.inc_by(done.evicted.len() as u64);
            self.saved.inc_by(monthly_saving.max(0.0));
        }
    }

    pub fn count_failure(&self, outcome: &'static str) {
        self.passes.get_or_create(&[("outcome", outcome)]).inc();
        self.failures.inc();
    }

    pub fn set_skipped(&self, codes: impl Iterator<Item = &'static str>) {
        self.skipped.clear();
        for code in codes {
            self.skipped.get_or_create(&[("code", code)]).inc();
        }
    }
}
