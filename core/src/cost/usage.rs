//! An hour of one machine, in the terms that commitments go by.

use compact_str::CompactString as Str;

use super::{card::CARD, weights::nominal_weights};
use crate::machine_types::{MachineType, Provider};

/// What Google bills apart. On the other clouds, a machine is all `Rest`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Part {
    Vcpus,
    Memory,
    Rest,
}

impl Part {
    pub const ALL: [Self; 3] = [Self::Vcpus, Self::Memory, Self::Rest];
}

/// Names are in lower case, and empty if unknown.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Usage {
    pub provider: Option<Provider>,
    pub machine_type: Str,
    pub family: Str,
    pub region: Str,
    pub zone: Str,
    /// Its size within its family. Zero if only a reservation of its own type covers it.
    pub size: f64,
    pub vcpus: f64,
    pub memory_gib: f64,
    /// Dollars for each [`Part`], before sustained use.
    pub on_demand: [f64; 3],
    /// The share that sustained use takes off whatever stays on demand.
    pub sustained_use: f64,
    /// Dollars that no commitment covers: a spot price, or a platform's fee.
    pub uncoverable: f64,
}

impl Usage {
    /// A machine type that costs this much on demand, of which so much is for its GPUs.
    pub fn of_type(machine: &MachineType, hourly: f64, for_gpus: f64) -> Self {
        let name = machine.name.to_lowercase();
        let priced = CARD.machine_type(&name);
        // Shared-core types are billed for less than they show.
        let vcpus = priced.and_then(|it| it.billed.as_ref()).map_or(machine.vcpus, |it| it.vcpus);
        let is_google = machine.provider == Provider::Gcp;
        let parts = if is_google { (hourly - for_gpus).max(0.0) } else { 0.0 };
        let [cpu, memory, _] = nominal_weights(vcpus, machine.memory_gib, 0.0);
        let is_flexible = !is_google && machine.gpus.is_none();
        Self {
            provider: Some(machine.provider),
            family: family_of(machine),
            size: priced.filter(|_| is_flexible).map_or(0.0, |it| it.size),
            machine_type: name,
            vcpus,
            memory_gib: machine.memory_gib,
            on_demand: [
                parts * cpu / (cpu + memory),
                parts * memory / (cpu + memory),
                hourly - parts,
            ],
            ..Self::default()
        }
    }

    /// How many of a reservation's machines it takes up, if the reservation covers it.
    pub fn counts_as(&self, reserved: &Self) -> Option<f64> {
        let is_regional = reserved.zone.is_empty();
        if self.machine_type == reserved.machine_type {
            return (is_regional || self.zone == reserved.zone).then_some(1.0);
        }
        (is_regional && self.size > 0.0 && reserved.size > 0.0).then(|| self.size / reserved.size)
    }

    pub fn amount(&self, part: Part) -> f64 {
        [self.vcpus, self.memory_gib, 1.0][part as usize]
    }
}

/// As commitments name it, such as `n2`, `m7i` or `das_v5`.
pub(super) fn family_of(machine: &MachineType) -> Str {
    match machine.family().as_str() {
        "custom" => "n1".into(),
        family => Str::from(family).to_lowercase(),
    }
}
