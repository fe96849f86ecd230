//! Whether a node can attach a pod's volumes at all: it needs their CSI driver, and a machine that
//! takes their type of disk. The scheduler checks neither. It binds the pod, which never starts.

use crate::{
    Snapshot,
    machine_types::Provider,
    placement::rule::*,
    snapshot::{AUTO_MODE_DRIVER, Node, find},
};

static NO_DRIVER: Reason = Reason {
    name: "volume-driver",
    wording: "node(s) didn't have the CSI driver $1",
    remedy: "run the driver $1 on the target's nodes, or move the data to a volume that they can mount",
    ..super::volumes::ELSEWHERE
};
static WRONG_TYPE: Reason = Reason {
    name: "disk-type",
    wording: "node(s) of type $2 can't attach a $1 disk",
    remedy: "choose machines that take $1 disks, or move the data to a type of disk that $2 takes",
    ..NO_DRIVER
};

/// GKE's nodes may say which types they take, with this before the type's name.
const GKE_DISK_LABEL: &str = "disk-type.gke.io/";
// From `deploy/disk_type_labels.sh` of the Compute Engine driver. N4 and C4A are listed there as
// taking some Persistent Disks, but users report refusals.
const WITHOUT_HYPERDISK: [&str; 10] =
    ["a2", "c2", "c2d", "e2", "g2", "n1", "n2", "n2d", "t2a", "t2d"];
const WITHOUT_PD_STANDARD: [&str; 4] = ["a3", "c3", "c3d", "z3"];
const ONLY_HYPERDISK: [&str; 8] = ["a4", "c4", "c4a", "c4d", "g4", "n4", "n4a", "n4d"];

/// A CSI driver, and the type of the disk if that is known.
pub(crate) type Disk<'a> = (&'a str, Option<&'a str>);

#[derive(Default)]
pub(crate) struct Disks<'a> {
    /// The distinct ones of each pod.
    wanted: Vec<Vec<Disk<'a>>>,
}

impl<'a> Disks<'a> {
    pub fn of(&self, pod: &PodProfile<'_>) -> &[Disk<'a>] {
        self.wanted.get(pod.id).map_or(&[], Vec::as_slice)
    }
}

impl<'a> Rule<'a> for Disks<'a> {
    const SCOPE: Scope = Scope::Node;

    fn prepare(&mut self, snapshot: &'a Snapshot, pods: &[PodProfile<'a>]) {
        let disks_of = |PodProfile { pod, volumes, .. }: &PodProfile<'a>| {
            let inline =
                pod.spec.volumes.iter().filter_map(|it| Some((&*it.csi.as_ref()?.driver, None)));
            let attached = volumes.attachments.iter().map(|it| (it.driver, it.disk_type));
            let mut disks: Vec<_> = attached.chain(inline).collect();
            disks.sort_unstable();
            disks.dedup();
            // A pod that runs where it seemingly could not shows that the input misleads.
            disks.retain(|disk| {
                let running = find(&snapshot.pods, pod.namespace(), pod.name());
                let node =
                    running.filter(|it| it.is_ready()).and_then(|it| snapshot.node(&it.node_name));
                node.is_none_or(|node| check(&[*disk], node).is_ok())
            });
            disks
        };
        self.wanted = pods.iter().map(disks_of).collect();
    }

    fn singles_out(&self, pod: &PodProfile<'a>) -> bool {
        !self.of(pod).is_empty()
    }

    fn check<'s>(&'s self, pod: &'s PodProfile<'a>, site: &Site<'s, '_>) -> Verdict<'s> {
        check(self.of(pod), site.node)
    }
}

pub(crate) fn check<'s>(disks: &[Disk<'s>], node: &'s Node) -> Verdict<'s> {
    for &(driver, disk_type) in disks {
        if !has_driver(node, driver) {
            return Err(NO_DRIVER.about(driver));
        }
        if let Some(disk_type) = disk_type
            && let Some(machine) = node.machine_type()
            && !takes(node, machine, driver, disk_type)
        {
            return Err(WRONG_TYPE.about(disk_type).and(machine));
        }
    }
    Ok(())
}

/// Without a CSINode, only the two drivers of EKS are known to exclude each other.
fn has_driver(node: &Node, driver: &str) -> bool {
    match &node.csi_drivers {
        Some(drivers) => drivers.iter().any(|it| it == driver),
        None if driver == AUTO_MODE_DRIVER => node.is_auto_mode(),
        None => driver != Provider::Aws.disk_driver() || !node.is_auto_mode(),
    }
}

/// A machine or a disk that is not known is taken to suit.
fn takes(node: &Node, machine: &str, driver: &str, disk_type: &str) -> bool {
    if driver == Provider::Azure.disk_driver() {
        let is_premium =
            ["premium", "ultra"].iter().any(|it| disk_type.to_lowercase().starts_with(it));
        // The `D8s` of `Standard_D8s_v5`.
        return !is_premium
            || machine.split('_').nth(1).is_none_or(|size| size.contains(['s', 'S']));
    }
    if driver != Provider::Gcp.disk_driver() {
        return true;
    }
    let is_pd = disk_type.starts_with("pd-");
    let labels = node.labels().iter().filter(|(_, value)| *value == "true");
    let mut listed = labels.filter_map(|(key, _)| key.strip_prefix(GKE_DISK_LABEL)).peekable();
    if listed.peek().is_some() && (is_pd || disk_type.starts_with("hyperdisk-")) {
        return listed.any(|it| it == disk_type);
    }
    // The custom types of N1 do not name their series.
    let series = machine.split('-').next().filter(|it| *it != "custom").unwrap_or("n1");
    !(is_pd && ONLY_HYPERDISK.contains(&series)
        || disk_type == "pd-standard" && WITHOUT_PD_STANDARD.contains(&series)
        || disk_type.starts_with("hyperdisk-balanced") && WITHOUT_HYPERDISK.contains(&series))
}
