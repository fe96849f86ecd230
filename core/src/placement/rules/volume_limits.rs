//! How many volumes a node can attach.

use crate::{machine_types::MachineType, placement::fit_error::FitError, snapshot::Node};

/// A volume that counts against a CSI driver's limit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Attachment<'a> {
    pub driver: &'a str,
    /// The namespace and name of the volume or its claim. Pods that have the same share it. `None`
    /// for one that each pod has to itself.
    pub volume: Option<(&'a str, &'a str)>,
}

/// What the node's CSINode says or, if the snapshot has none for it, its machine type.
pub(crate) fn limit(node: &Node, driver: &str) -> Option<i64> {
    match &node.volume_limits {
        Some(limits) => Some(limits.get(driver)?.units()),
        None => {
            let machine = MachineType::find(node.machine_type()?)?;
            (machine.provider.disk_driver() == driver).then_some(machine.volume_limit)
        }
    }
}

pub(crate) fn check(
    wanted: &[Attachment<'_>],
    attached: &[Attachment<'_>],
    node: &Node,
) -> Result<(), FitError<'static>> {
    let is_new = |it: &&Attachment<'_>| it.volume.is_none() || !attached.contains(it);
    for driver in wanted.iter().filter(is_new).map(|it| it.driver) {
        let Some(limit) = limit(node, driver) else { continue };
        let mut all: Vec<_> =
            wanted.iter().chain(attached).filter(|it| it.driver == driver).collect();
        all.sort_unstable();
        all.dedup_by(|a, b| a.volume.is_some() && a == b);
        if all.len() as i64 > limit {
            return Err(FitError::VolumeLimit);
        }
    }
    Ok(())
}
