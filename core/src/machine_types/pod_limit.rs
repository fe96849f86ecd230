//! How many pods an EKS node takes, which depends on how the cluster gives out addresses.

use super::MachineType;

/// The addresses that one interface has for pods, on each size of machine. Where several divide a
/// type's total, the first is the right one.
const ADDRESSES_PER_INTERFACE: [u32; 11] = [49, 29, 14, 11, 9, 5, 19, 3, 63, 39, 1];
/// The pods on the host's network that the limit allows for.
const HOST_PODS: u32 = 2;
const MOST_INTERFACES: u32 = 24;

/// The rule behind a node's limit of pods.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum PodLimit {
    /// The first interface is in another subnet, and has no pods.
    CustomNetworking,
    /// The pool sets a limit below what the interfaces allow.
    AtMost(u32),
    /// One pod for each address of each interface.
    ByAddresses,
    /// Prefix delegation, or another network plugin, lifts the limit to this.
    Lifted(u32),
}

impl PodLimit {
    /// What a node of this type shows, which takes so many pods.
    pub fn shown_by(machine: &MachineType, pods: u32, has_eni_config: bool) -> Self {
        let Some(addressable) = machine.aws.addressable_pods else { return Self::ByAddresses };
        if pods > addressable {
            Self::Lifted(pods)
        } else if has_eni_config || machine.pods_without_first_interface() == Some(pods) {
            Self::CustomNetworking
        } else if pods < machine.default_max_pods() {
            Self::AtMost(pods)
        } else {
            Self::ByAddresses
        }
    }

    /// The limit on a node of another type, under the same rule.
    pub fn on(self, machine: &MachineType) -> u32 {
        let default = machine.default_max_pods();
        match self {
            Self::CustomNetworking => {
                machine.pods_without_first_interface().unwrap_or(default).min(default)
            }
            Self::AtMost(pods) => pods.min(default),
            // Only Nitro machines can be given prefixes.
            Self::Lifted(pods) if machine.aws.hypervisor != Some("xen") => {
                pods.min(machine.most_managed_pods())
            }
            Self::Lifted(_) | Self::ByAddresses => default,
        }
    }
}

impl MachineType {
    fn pods_without_first_interface(&self) -> Option<u32> {
        let addresses = self.aws.addressable_pods?.checked_sub(HOST_PODS)?;
        let divides = |each: &u32| {
            addresses % each == 0 && (2..=MOST_INTERFACES).contains(&(addresses / each))
        };
        Some(addresses - ADDRESSES_PER_INTERFACE.into_iter().find(divides)? + HOST_PODS)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_rule_of_one_type_gives_the_limit_of_another() {
        let named = |name| MachineType::named(name).unwrap();
        for (pods, large, huge) in [(58, 29, 250), (44, 20, 250), (110, 110, 110), (25, 25, 25)] {
            let rule = PodLimit::shown_by(&named("m5.2xlarge"), pods, false);
            assert_eq!(
                [rule.on(&named("c6a.large")), rule.on(&named("c6a.24xlarge"))],
                [large, huge]
            );
        }
        assert_eq!(PodLimit::CustomNetworking.on(&named("m8i.large")), 40);
    }
}
