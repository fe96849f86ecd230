//! What a pass of `rebalance` checks as it runs, because the cluster changes and the plan may rest on estimates.

use std::collections::BTreeMap;

use super::workload_key::WorkloadKey;
use crate::{
    Error, ErrorKind, Finding, Result, Snapshot, codes,
    cost::{self, NodeChange, Pricing, Rates},
    diagnostics::money,
    placement::{Budgets, Consent, spot},
    snapshot::{Node, Pod},
};

#[derive(Debug)]
pub(super) struct SpotGuard {
    /// Each workload in the cluster, with why it must stay on demand if it must.
    objections: BTreeMap<WorkloadKey, Option<&'static str>>,
    /// The nodes at the start and the least saving for each, if the new nodes are to be priced again.
    pricing: Option<(Snapshot, f64)>,
}

impl SpotGuard {
    pub fn new(snapshot: &Snapshot, consent: Consent<'_>) -> Self {
        let budgets = Budgets::new(snapshot);
        let mut objections = BTreeMap::new();
        let pods = snapshot.pods.iter().filter(|pod| pod.is_live() && pod.is_drainable());
        for pod in pods.filter(|pod| pod.released_by().is_none()) {
            let known: &mut Option<_> = objections.entry(WorkloadKey::of(pod)).or_default();
            if known.is_none() && !consent.allows(codes::LANDS_ON_SPOT, pod) {
                *known = spot::objection(snapshot, &budgets, pod);
            }
        }
        Self { objections, pricing: None }
    }

    pub fn price_again(&mut self, snapshot: &Snapshot, min_saving: f64) {
        let mut nodes = Snapshot::default();
        (nodes.nodes, nodes.naming) = (snapshot.nodes.clone(), snapshot.naming.clone());
        nodes.taken_at = Some(snapshot.time());
        self.pricing = Some((nodes, min_saving));
    }

    /// Why the pod must not go to spot, if it must not.
    pub fn objection(&self, pod: &Pod) -> Option<&'static str> {
        let known = self.objections.get(&WorkloadKey::of(pod));
        known.copied().unwrap_or(Some("it is newer than the plan"))
    }

    /// Fails unless the nodes that hold the placeholders are spot, and worth emptying `sources` for.
    pub fn check_reserved(
        &self,
        reserved: &[&Node],
        sources: &[String],
        pricing: &Pricing,
    ) -> Result<()> {
        if let Some(node) = reserved.iter().find(|node| !node.is_spot()) {
            return Err(not_reserved(&format!(
                "the node {} has come, and is not spot",
                node.name()
            )));
        }
        let Some((before, min_saving)) = &self.pricing else { return Ok(()) };
        let added = reserved.iter().filter(|node| before.node(node.name()).is_none());
        let change = NodeChange {
            removed: &Vec::from_iter(sources.iter().filter_map(|name| before.node(name))),
            added: added.map(|&node| (node, before.pool_of(node).unwrap_or_default(), 1)).collect(),
            is_complete: true,
            is_estimate: false,
        };
        let cost = cost::change(before, &Rates::new(pricing)?, &change);
        match cost.monthly_before.zip(cost.monthly_after) {
            Some((before, after)) if before - after >= min_saving * sources.len() as f64 => Ok(()),
            Some((before, after)) => Err(not_reserved(&format!(
                "with the nodes that have come, the bill would go from {} a month to {}",
                money(before),
                money(after)
            ))),
            None => Err(not_reserved("the nodes that have come have no price")),
        }
    }

    /// The error for placeholders that cannot be created. Without them a stock-out would take pods down.
    pub fn refusal(warning: Finding) -> Error {
        let error = not_reserved("the placeholders cannot be created");
        error.with_help(warning.help.clone().unwrap_or_default()).with_findings(vec![warning])
    }
}

fn not_reserved(cause: &str) -> Error {
    let message = format!("no cheaper room is reserved, so no pod is moved: {cause}");
    Error::new(ErrorKind::Incomplete, codes::NOT_RESERVED, message)
        .with_help("check what nodes the pool adds, or name another")
}
