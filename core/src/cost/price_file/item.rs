//! What a row of a price file can put a price on.

use super::Cell;
use crate::{Result, cost::card::CARD};

const FORMS: &str = "write a machine type, pool/NAME, gpu/MODEL, family/FAMILY/vcpu or memory_gib, \
    autopilot/CLASS/RESOURCE, vcpu, memory_gib or gpu alone, \
    or a commitment: reservation/TYPE, committed-use/FAMILY/RESOURCE or savings-plan";

/// The item in lower case, with `machine/` in front of a bare machine type.
pub(super) fn read(cell: &Cell) -> Result<String> {
    let item = cell.text.to_lowercase();
    let is_name = |name: &str| {
        !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
    };
    match item.split('/').collect::<Vec<_>>()[..] {
        ["vcpu" | "memory_gib" | "gpu" | "local_ssd_gib"] => Ok(item),
        [name] if is_name(name) => Ok(format!("machine/{name}")),
        ["machine" | "pool" | "gpu", name] | ["family", name, "vcpu" | "memory_gib"]
            if is_name(name) =>
        {
            Ok(item)
        }
        // Google adds accelerators more often than the card is made.
        ["autopilot", "accelerator-premium", name] if is_name(name) => Ok(item),
        ["autopilot", _, _] if CARD.lists(&item) => Ok(item),
        _ => Err(cell.error(format!("item: {:?} cannot be priced", cell.text)).with_help(FORMS)),
    }
}

/// The item that must be priced with this one, as the card has no rate to fall back on.
pub(super) fn partner(item: &str) -> Option<String> {
    let (family, resource) = item.split_at(item.rfind('/').map_or(0, |slash| slash + 1));
    let is_paired =
        family.is_empty() || family.starts_with("family/") && !family.contains("-custom");
    match resource {
        "vcpu" if is_paired => Some(format!("{family}memory_gib")),
        "memory_gib" if is_paired => Some(format!("{family}vcpu")),
        _ => None,
    }
}
