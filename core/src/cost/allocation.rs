//! Splits a machine's price among its pods, by their requests.

use super::{
    GIB, Rates,
    market::Market,
    weights::{NOMINAL_GIB, NOMINAL_GPU, NOMINAL_VCPU},
};
use crate::{
    apimachinery::resources::{CPU, MEMORY, Resources},
    snapshot::{Node, Pod},
};

/// Cores, bytes and GPUs.
pub(super) type Taken = [f64; 3];

/// Each pod's share of its node, from 0 to 1, by what it takes.
pub(super) fn shares(node: &Node, taken: &[Taken], rates: &Rates) -> Vec<f64> {
    let market = Market { spot: false, ..node.market() };
    let gpu = node.accelerator().and_then(|model| rates.gpu(model, market));
    let gpu = gpu.map_or(NOMINAL_GPU, |quote| quote.hourly / rates.paid_share());
    let offered = node.offered_gpus();
    let gpus = if offered > 0.0 { node.gpus().unwrap_or(0.0) } else { 0.0 };
    let weights = [
        node.capacity_of(CPU) * NOMINAL_VCPU,
        node.capacity_of(MEMORY) / GIB * NOMINAL_GIB,
        gpus * gpu,
    ];
    shares_of(weights, [node.allocatable_of(CPU), node.allocatable_of(MEMORY), offered], taken)
}

/// Multi-instance GPUs are cut into so many slices.
const SLICES_PER_GPU: f64 = 7.0;

impl Node {
    pub(super) fn requested_by(&self, pod: &Pod) -> Taken {
        let requests = pod.held_requests();
        let [cpu, memory] = [CPU, MEMORY].map(|name| requests.amount(name).to_f64().max(0.0));
        [cpu, memory, self.gpus_in(&requests)]
    }

    /// What pods may ask for of its GPUs, in the unit of [`Self::gpus_in`].
    pub(super) fn offered_gpus(&self) -> f64 {
        let offered = self.gpus_in(&self.status.allocatable);
        if offered > 0.0 { offered } else { self.gpus_in(&self.status.capacity) }
    }

    /// The GPUs among some resources. A slice, or a turn at a shared one, is a part of one.
    fn gpus_in(&self, resources: &Resources) -> f64 {
        let replicas = self.label("nvidia.com/gpu.replicas").and_then(|it| it.parse::<u16>().ok());
        let size = |name: &str| {
            let whole = name.strip_suffix(".shared");
            let turns = whole.and(replicas).map_or(1.0, |it| f64::from(it.max(1)));
            let name = whole.unwrap_or(name);
            let Some(profile) = name.strip_prefix("nvidia.com/mig-") else {
                return (name.ends_with("/gpu")).then_some(1.0 / turns);
            };
            // Such as `3g.20gb`, or `1c.3g.20gb` for one compute slice of that.
            let slices: u8 = profile.split(['c', 'g']).next()?.parse().ok()?;
            Some(f64::from(slices) / SLICES_PER_GPU / turns)
        };
        resources.iter().filter_map(|(name, it)| Some(size(name)? * it.to_f64().max(0.0))).sum()
    }
}

/// Each request's share of a machine. Every array holds CPU, memory and GPUs. An overcommitted
/// resource is shared among its users, so that the shares never add up to more than 1.
pub(super) fn shares_of(
    weights: [f64; 3],
    allocatable: [f64; 3],
    requests: &[[f64; 3]],
) -> Vec<f64> {
    let whole: f64 = weights.iter().sum();
    let unit: [f64; 3] = std::array::from_fn(|at| {
        let allocatable = allocatable[at].max(requests.iter().map(|request| request[at]).sum());
        if allocatable > 0.0 && whole > 0.0 { weights[at] / whole / allocatable } else { 0.0 }
    });
    requests
        .iter()
        .map(|request| request.iter().zip(unit).map(|(n, unit)| n * unit).sum())
        .collect()
}
