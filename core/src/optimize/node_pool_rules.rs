//! What the requirements of a NodePool leave open, once its machine types are chosen anew.

use compact_str::CompactString as Str;

use crate::{
    Snapshot,
    machine_types::{ARCH, INSTANCE_TYPE, MachineType},
    node_template::follows_from_machine,
    snapshot::{CAPACITY_TYPE_LABEL, Node, NodePool, NodePoolRequirement},
};

/// The label of EKS Auto Mode's nodes.
pub(super) const AUTO_MODE: (&str, &str) = ("eks.amazonaws.com/compute-type", "auto");
/// The labels, after their prefix, that do no more than choose a type.
const CHOOSING_A_TYPE: [&str; 9] =
    ["category", "family", "series", "generation", "version", "name", "size", "cpu", "memory"];

/// The limits on the types that take the place of some of Karpenter's nodes. Other nodes set none.
pub(super) struct NodePoolRules<'a> {
    pool: Option<&'a NodePool>,
    pub is_auto_mode: bool,
    todays: Vec<MachineType>,
}

impl<'a> NodePoolRules<'a> {
    pub fn of(snapshot: &'a Snapshot, nodes: &[&Node]) -> Self {
        let pool = nodes.iter().find_map(|node| snapshot.node_pool_of(node));
        let is_of_auto_mode =
            |pool: &NodePool| pool.spec.template.spec.node_class_ref.group == "eks.amazonaws.com";
        let mut todays: Vec<_> =
            nodes.iter().filter(|_| pool.is_some()).filter_map(|it| it.machine_type()).collect();
        todays.sort_unstable();
        todays.dedup();
        Self {
            pool,
            is_auto_mode: pool.is_some_and(is_of_auto_mode)
                || nodes.iter().any(|node| node.label(AUTO_MODE.0) == Some(AUTO_MODE.1)),
            todays: todays.into_iter().filter_map(MachineType::find).collect(),
        }
    }

    fn prefix(&self, machine: &MachineType) -> &'static str {
        if self.is_auto_mode {
            "eks.amazonaws.com/instance-"
        } else {
            machine.provider.karpenter_prefix()
        }
    }

    /// The labels that a node of this type would get from it.
    pub fn labels_of(&self, machine: &MachineType) -> impl Iterator<Item = (Str, Str)> {
        let prefix = self.prefix(machine);
        let labels = machine.karpenter_labels().into_iter();
        labels.filter_map(move |(name, value)| {
            Some((format!("{prefix}{name}").into(), value?.into()))
        })
    }

    /// Whether a type meets the requirements that are kept.
    pub fn allows(&self, machine: &MachineType) -> bool {
        let is_too_small = machine.vcpus < 2.0
            || [".nano", ".micro", ".small"].iter().any(|size| machine.name.ends_with(size));
        let requirements = self.pool.iter().flat_map(|pool| &pool.spec.template.spec.requirements);
        let meets = |requirement: &NodePoolRequirement| {
            let Some(name) = requirement.key.strip_prefix(self.prefix(machine)) else {
                return true;
            };
            match machine.karpenter_labels().into_iter().find(|(known, _)| *known == name) {
                Some((_, value)) => requirement.matches(value.as_deref()),
                // Of a label that is not known here, only today's nodes show who has it. An amount,
                // such as a bandwidth, goes by the size too.
                None => self.todays.iter().any(|today| {
                    let is_of_any_size =
                        requirement.values.iter().all(|it| it.parse::<i64>().is_err());
                    today.family() == machine.family()
                        && (is_of_any_size || today.vcpus == machine.vcpus)
                }),
            }
        };
        !(self.is_auto_mode && is_too_small)
            && requirements.filter(|it| !chooses_machines(&it.key)).all(meets)
    }
}

/// Whether a requirement on this label is one that a proposal replaces.
pub(super) fn chooses_machines(key: &str) -> bool {
    let name =
        key.split_once("/instance-").or_else(|| key.split_once("/sku-")).map(|(_, name)| name);
    [INSTANCE_TYPE, "beta.kubernetes.io/instance-type", ARCH, CAPACITY_TYPE_LABEL].contains(&key)
        || follows_from_machine(key) && name.is_some_and(|name| CHOOSING_A_TYPE.contains(&name))
}
