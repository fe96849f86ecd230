//! Names for new pools, which the platform accepts and no other pool has.

use std::collections::BTreeSet;

use crate::{
    Snapshot,
    machine_types::{MachineType, Provider},
    node_groups::Groups,
};

/// AKS allows 12 letters and digits, which leaves two for a number.
const AKS_STEM: usize = 10;

pub(super) struct PoolNames(BTreeSet<String>);

impl PoolNames {
    pub fn new(snapshot: &Snapshot) -> Self {
        let mut taken: BTreeSet<_> = snapshot.pool_names().into_iter().map(String::from).collect();
        taken.extend(Groups::of(snapshot).all.into_iter().filter_map(|group| group.pool));
        taken.extend(snapshot.node_pools.iter().map(|pool| pool.name().into()));
        taken.extend(snapshot.described_pools.iter().map(|pool| pool.name().into()));
        Self(taken)
    }

    /// Such as `e2-standard-8`, `m7i-2xlarge-spot` or `d8asv5`, with a number if that is taken.
    pub fn next(&mut self, machine: &MachineType, spot: bool) -> String {
        let name = machine.name.to_lowercase();
        let (stem, joint) = match machine.provider {
            Provider::Azure => {
                let short = name
                    .trim_start_matches("standard_")
                    .chars()
                    .filter(char::is_ascii_alphanumeric)
                    .take(AKS_STEM - 1);
                (short.chain(spot.then_some('s')).collect(), "")
            }
            _ => (name.replace('.', "-") + if spot { "-spot" } else { "" }, "-"),
        };
        let mut names = std::iter::once(stem.clone())
            .chain((2..).map(|number| format!("{stem}{joint}{number}")));
        names.find(|name| self.0.insert(name.clone())).unwrap_or_default()
    }
}
