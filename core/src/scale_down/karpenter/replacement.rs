//! Karpenter may replace a node with one cheaper node, for the pods that fit nowhere else.

use crate::{
    Finding, Snapshot, codes,
    cost::{Bill, Rates, monthly},
    diagnostics::money,
    node_template::unmodelled_requirement,
    placement::{Candidate, Daemons, Offer, Offers, PodId, Simulation},
    scale_down::causes::Blocker,
    snapshot::Node,
};

/// The verdict on replacing one node.
pub(in crate::scale_down) struct Replacement {
    pub reason: Blocker,
    /// What the cheaper node would save an hour, if there is one.
    pub saving: Option<f64>,
}

impl Replacement {
    pub fn is_unknown(&self) -> bool {
        self.reason.finding.code == codes::PLACEMENT_UNKNOWN
    }
}

pub(in crate::scale_down) struct Replacements<'a> {
    snapshot: &'a Snapshot,
    rates: &'a Rates,
    bill: &'a Bill<'a>,
    offers: Offers<'a>,
    daemons: Daemons<'a>,
}

impl<'a> Replacements<'a> {
    /// `None` for a cluster with no NodePools.
    pub fn new(snapshot: &'a Snapshot, rates: &'a Rates, bill: &'a Bill<'a>) -> Option<Self> {
        (!snapshot.node_pools.is_empty()).then(|| Self {
            snapshot,
            rates,
            bill,
            offers: Offers::new(snapshot, rates),
            daemons: Daemons::of(snapshot),
        })
    }

    /// `None` if the node's price, or the types of its NodePool, are unknown.
    pub fn check(
        &mut self,
        node: &Node,
        pods: &[PodId],
        simulation: &Simulation<'_>,
    ) -> Option<Replacement> {
        let pool = self.snapshot.node_pool_of(node)?;
        // Karpenter goes by its own prices, in which a reserved node is all but free.
        let hourly = self.rates.hourly_in_pool(node, pool.name())?;
        let hourly = if node.is_reserved() { 0.0 } else { hourly };
        let spec = &simulation.pod(*pods.first()?).spec;
        if let Some(key) = unmodelled_requirement(pool) {
            let message = format!(
                "whether a cheaper type meets its NodePool's requirement on {key} is unknown"
            );
            let reason = Blocker::new(
                Finding::warning(codes::PLACEMENT_UNKNOWN, message),
                "what is unknown",
            );
            return Some(Replacement { reason, saving: None });
        }
        self.offers.has_any(pool).then_some(())?;

        // The node's own pods are off it, so these may share a new one as they shared the old.
        let first = Candidate::new(simulation, pods[0]);
        let is_cheaper = |offer: &Offer| offer.hourly() < hourly;
        let suits = |offer: &Offer| first.check_new(&offer.template.node, &offer.room).is_ok();
        let requests = pods.iter().map(|&pod| &simulation.profile(pod).requests).sum();
        let best = (self.offers.at_least(pool, spec, requests, &self.daemons))
            .take_while(is_cheaper)
            .find(|it| suits(it) && simulation.would_hold(&it.template.node, &it.room, pods));
        let best = best.filter(|_| {
            pool.spec.template.spec.requirements.iter().all(|it| it.min_values.is_none()) || {
                let offers = self.offers.of(pool, spec);
                let cheaper =
                    offers.all(&self.daemons).into_iter().filter(|it| is_cheaper(it) && suits(it));
                Offer::are_varied_enough(&Vec::from_iter(cheaper), pool)
            }
        });
        let Some(best) = best else {
            let message = "no one cheaper node of its NodePool holds the pods that fit nowhere else, and Karpenter never replaces a node with two";
            return Some(Replacement {
                reason: Blocker::new(
                    Finding::info(codes::NO_CHEAPER_NODE, message),
                    "the lack of a cheaper node",
                ),
                saving: None,
            });
        };

        let mut after = self.bill.clone();
        after.remove(node, Some(pool.name()));
        after.add(&best.template.node, Some(pool.name()), 1);
        let saving = self.bill.hourly() - after.hourly();
        let offer = format!(
            "{}, which would {} about {} a month",
            best.template.node.machine_type().unwrap_or_default(),
            if saving < 0.0 { "leave a commitment unused and add" } else { "save" },
            money(monthly(saving.abs()))
        );
        let reason = if node.is_spot() && best.template.node.is_spot() {
            let message = format!(
                "by default Karpenter does not replace a spot node with another, such as {offer}"
            );
            let help = "turn on its feature gate SpotToSpotConsolidation; the NodePool must then allow 15 cheaper types";
            Blocker::new(
                Finding::warning(codes::SPOT_TO_SPOT, message).with_help(help),
                "Karpenter's gate SpotToSpotConsolidation, if it is off",
            )
        } else {
            Blocker::new(
                Finding::info(
                    codes::CHEAPER_NODE,
                    format!("Karpenter can replace it with {offer}"),
                ),
                "its replacement",
            )
        };
        Some(Replacement { reason, saving: Some(saving) })
    }
}
