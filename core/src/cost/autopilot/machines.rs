//! The machines that classes billed by the node pay for.

use crate::{
    cost::{Rates, card::CARD, market::Market, rates::Quote},
    machine_types::{GKE_CPU, GKE_MEMORY, MachineType, Provider, reserved},
};

/// GPUs that attach to N1 machines. Every other model comes with its own series.
const ATTACHED: &[&str] =
    &["nvidia-tesla-t4", "nvidia-tesla-p4", "nvidia-tesla-p100", "nvidia-tesla-v100"];

/// What has to fit on one machine.
pub(super) struct Need<'a> {
    pub market: Market<'a>,
    /// The series, unless there is a GPU model to go by.
    pub family: &'a str,
    pub accelerator: Option<&'a str>,
    /// vCPUs, GiB and GPUs.
    pub amounts: [f64; 3],
}

pub(super) struct Machine<'a> {
    pub name: String,
    pub quote: Quote<'a>,
    /// vCPUs, GiB and GPUs.
    pub amounts: [f64; 3],
}

pub(super) enum NoMachine {
    TooLarge,
    Unpriced(String),
}

/// The smallest predefined type that fits, with Autopilot's premiums on top.
pub(super) fn smallest<'a>(need: &Need<'_>, rates: &'a Rates) -> Result<Machine<'a>, NoMachine> {
    let market = need.market;
    let [vcpus, memory_gib, gpus] = need.amounts;
    let attached = need.accelerator.filter(|model| ATTACHED.contains(model));
    let gpus_of = |shape: &MachineType| match (attached, shape.gpus) {
        (Some(_), _) => f64::from((gpus as u32).clamp(1, 1 << 16).next_power_of_two()).min(8.0),
        (None, built_in) => built_in.map_or(0.0, |(_, count)| count),
    };
    let of_kind = |known: &'static MachineType| {
        CARD.machine_type(&known.name)?;
        let series = known.name.split('-').next()?;
        let is_right = match (attached, need.accelerator) {
            (Some(_), _) => series == "n1",
            (None, Some(model)) => known.gpus.is_some_and(|(own, _)| own == model),
            (None, None) => series == need.family,
        };
        is_right.then_some((known.name.as_str(), known))
    };
    let mut types: Vec<_> = MachineType::all(Provider::Gcp).filter_map(of_kind).collect();
    let what = need.accelerator.unwrap_or(need.family);
    if types.is_empty() {
        return Err(NoMachine::Unpriced(format!("no known machine for {what}")));
    }
    types.retain(|(_, shape)| {
        let (free_vcpus, free_gib) = allocatable(shape);
        free_vcpus >= vcpus && free_gib >= memory_gib && gpus_of(shape) >= gpus
    });
    if types.is_empty() {
        return Err(NoMachine::TooLarge);
    }
    let priced = types
        .into_iter()
        .filter_map(|(name, shape)| Some((name, shape, rates.machine(name, market)?)));
    let cheapest = priced.min_by(|a, b| a.2.hourly.total_cmp(&b.2.hourly));
    let lacks = |what: &str| NoMachine::Unpriced(market.missing_rate(what));
    let (name, shape, mut quote) =
        cheapest.ok_or_else(|| lacks(&format!("a machine for {what}")))?;

    let mut name = name.to_owned();
    let gpus = gpus_of(shape);
    if let Some(model) = attached {
        quote = quote + rates.gpu(model, market).ok_or_else(|| lacks(model))? * gpus;
        name = format!("{name} with {gpus} {model}");
    }
    let class = if need.accelerator.is_some() { "accelerator" } else { "performance" };
    let premiums = [("vcpu", shape.vcpus), ("memory_gib", shape.memory_gib)];
    for (resource, count) in premiums.into_iter().chain(need.accelerator.map(|model| (model, gpus)))
    {
        let item = format!("autopilot/{class}-premium/{resource}");
        quote = quote + rates.rate(&item, market).ok_or_else(|| lacks(&item))? * count;
    }
    Ok(Machine { name, quote, amounts: [shape.vcpus, shape.memory_gib, gpus] })
}

/// The vCPUs and GiB that are left after GKE's own reservations.
fn allocatable(shape: &MachineType) -> (f64, f64) {
    let vcpus = shape.vcpus - reserved(shape.vcpus * 1000.0, GKE_CPU) / 1000.0;
    let memory_gib = shape.memory_gib - reserved(shape.memory_gib, GKE_MEMORY) - 0.1;
    (vcpus, memory_gib)
}
