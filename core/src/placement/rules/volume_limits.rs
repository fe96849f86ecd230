//! How many volumes a node can attach.

use super::counts::Taken;
use crate::{
    machine_types::MachineType,
    placement::{profile::Attachment, rule::*},
    snapshot::{AUTO_MODE_DRIVER, Node},
};

static TOO_MANY: Reason = Reason {
    name: "volume-limit",
    wording: "node(s) exceed max volume count",
    remedy: "move to a pool whose nodes attach more volumes, or that has more nodes",
    yields_to_preemption: true,
    ..super::volumes::ELSEWHERE
};

#[derive(Default)]
pub(crate) struct VolumeLimits<'a>(Taken<Attachment<'a>>);

impl<'a> Rule<'a> for VolumeLimits<'a> {
    const SCOPE: Scope = Scope::Room;

    fn singles_out(&self, pod: &PodProfile<'a>) -> bool {
        !pod.volumes.attachments.is_empty()
    }

    fn check<'s>(&'s self, pod: &'s PodProfile<'a>, site: &Site<'s, '_>) -> Verdict<'s> {
        let wanted = &pod.volumes.attachments;
        if wanted.is_empty() { Ok(()) } else { check(wanted, self.0.on(site.id), site.node) }
    }

    fn holds(&self, pods: &[&PodProfile<'a>], site: &Site<'_, '_>) -> bool {
        let wanted: Vec<_> = pods.iter().flat_map(|it| &it.volumes.attachments).copied().collect();
        check(&wanted, &[], site.node).is_ok()
    }

    fn count(&mut self, &Binding { profile, id, .. }: &Binding<'_, 'a>, change: i32) {
        self.0.count(id, &profile.volumes.attachments, change);
    }
}

/// What the node's CSINode says or, if the snapshot has none for it, its machine type.
pub(crate) fn limit(node: &Node, driver: &str) -> Option<i64> {
    match &node.volume_limits {
        Some(limits) => Some(limits.get(driver)?.units()),
        None => {
            let machine = MachineType::find(node.machine_type()?)?;
            [machine.provider.disk_driver(), AUTO_MODE_DRIVER]
                .contains(&driver)
                .then_some(machine.volume_limit)
        }
    }
}

fn check(wanted: &[Attachment<'_>], attached: &[Attachment<'_>], node: &Node) -> Verdict<'static> {
    let is_new = |it: &&Attachment<'_>| it.volume.is_none() || !attached.contains(it);
    for driver in wanted.iter().filter(is_new).map(|it| it.driver) {
        let Some(limit) = limit(node, driver) else { continue };
        let mut all: Vec<_> =
            wanted.iter().chain(attached).filter(|it| it.driver == driver).collect();
        all.sort_unstable();
        all.dedup_by(|a, b| a.volume.is_some() && a == b);
        if all.len() as i64 > limit {
            return Err(TOO_MANY.error());
        }
    }
    Ok(())
}
