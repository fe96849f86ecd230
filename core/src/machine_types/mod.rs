//! The clouds' machine types, and the room that a node of each has for pods.

mod labels;
mod pod_limit;
mod provider;
mod reservations;

use std::sync::LazyLock;

use compact_str::CompactString as Str;
use rustc_hash::FxHashMap;

pub use self::provider::Provider;
pub(crate) use self::{
    labels::{ARCH, INSTANCE_TYPE, OS, REGION, ZONE},
    pod_limit::PodLimit,
    reservations::{GKE_CPU, GKE_MEMORY, NodeConfig, reserved},
};
use crate::{Error, Result, codes, diagnostics::nearest};

/// `tools/rates/README.md` gives the layout of the list, and its sources.
static TYPES: LazyLock<Vec<MachineType>> =
    LazyLock::new(|| include_str!("types.txt").lines().filter_map(MachineType::read).collect());
static BY_NAME: LazyLock<FxHashMap<Str, &MachineType>> =
    LazyLock::new(|| TYPES.iter().map(|known| (known.name.to_lowercase(), known)).collect());

/// Compute Engine's general-purpose and compute families that are still being recommended.
const CURRENT_GCP_FAMILIES: [&str; 14] =
    ["e2", "n2", "n2d", "n4", "n4a", "n4d", "t2a", "t2d", "c2d", "c3", "c3d", "c4", "c4a", "c4d"];
/// AWS's and Azure's families are current from this generation on.
const FIRST_CURRENT_GENERATION: u32 = 5;

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct MachineType {
    pub provider: Provider,
    /// As its provider spells it.
    pub name: Str,
    /// `amd64` or `arm64`.
    pub arch: &'static str,
    pub vcpus: f64,
    pub memory_gib: f64,
    /// How many of its provider's disks can be attached for pods.
    pub volume_limit: i64,
    /// The model and the count of its built-in GPUs.
    pub gpus: Option<(&'static str, f64)>,
    aws: AwsDetails,
}

#[derive(Clone, Debug, Default, PartialEq)]
struct AwsDetails {
    /// How many pods its network interfaces have addresses for.
    addressable_pods: Option<u32>,
    cpu_maker: Option<&'static str>,
    hypervisor: Option<&'static str>,
    local_nvme_gb: Option<&'static str>,
}

impl MachineType {
    pub fn all(provider: Provider) -> impl Iterator<Item = &'static Self> {
        TYPES.iter().filter(move |known| known.provider == provider)
    }

    /// The predefined type of this name, in any case.
    pub fn listed(name: &str) -> Option<&'static Self> {
        BY_NAME.get(&Str::from(name).to_lowercase()).copied()
    }

    /// A predefined type, or a custom one of Compute Engine.
    pub fn find(name: &str) -> Option<Self> {
        Self::listed(name).cloned().or_else(|| Self::custom(name))
    }

    /// As [`find`](Self::find), for a name that the user gave.
    pub fn named(name: &str) -> Result<Self> {
        Self::find(name).ok_or_else(|| unknown_type(name))
    }

    fn read(line: &'static str) -> Option<Self> {
        let mut words = line.split(' ');
        let mut word = || words.next().filter(|word| *word != "-");
        Some(Self {
            provider: word()?.parse().ok()?,
            name: word()?.into(),
            arch: word()?,
            vcpus: word()?.parse().ok()?,
            memory_gib: word()?.parse().ok()?,
            volume_limit: word()?.parse().ok()?,
            gpus: word().zip(word().and_then(|count| count.parse().ok())),
            aws: AwsDetails {
                addressable_pods: word().and_then(|count| count.parse().ok()),
                cpu_maker: word(),
                hypervisor: word(),
                local_nvme_gb: word(),
            },
        })
    }

    /// Such as `n2-custom-4-8192`.
    fn custom(name: &str) -> Option<Self> {
        let (family, size) = name.split_once("custom-")?;
        let family = if family.is_empty() { "n1-" } else { family };
        let (vcpus, memory_mib) = size.strip_suffix("-ext").unwrap_or(size).split_once('-')?;
        let count = |text: &str| text.parse::<u32>().ok().filter(|count| *count > 0).map(f64::from);
        let sibling = Self::listed(&format!("{family}standard-4"))?;
        Some(Self {
            name: name.into(),
            vcpus: count(vcpus)?,
            memory_gib: count(memory_mib)? / 1024.0,
            ..sibling.clone()
        })
    }

    /// Such as `n2`, `m7i` or `Das_v5`.
    pub fn family(&self) -> String {
        match self.provider {
            Provider::Azure => {
                let (letters, features) = self.azure_name();
                [letters, features].concat()
            }
            _ => self.name.split(['-', '.']).next().unwrap_or_default().into(),
        }
    }

    /// The `D` and the `as_v5` of `Standard_D4as_v5`.
    fn azure_name(&self) -> (&str, &str) {
        let name = self.name.strip_prefix("Standard_").unwrap_or(&self.name);
        let (letters, rest) = name.split_at(name.find(is_digit).unwrap_or(name.len()));
        (letters, rest.trim_start_matches(|c| is_digit(c) || c == '-'))
    }

    /// The letters that tell what its family is for, such as `m` or `D`.
    fn category(&self) -> &str {
        match self.provider {
            Provider::Azure => self.azure_name().0,
            _ => self.name.split(|c| is_digit(c) || c == '-').next().unwrap_or_default(),
        }
    }

    pub fn generation(&self) -> u32 {
        let digits = match self.provider {
            Provider::Azure => self.name.rsplit_once("_v").map(|(_, version)| version),
            _ => self.name.split(|c| !is_digit(c)).find(|digits| !digits.is_empty()),
        };
        digits.and_then(|digits| digits.parse().ok()).unwrap_or(1)
    }

    fn is_shared_core(&self) -> bool {
        self.provider == Provider::Gcp
            && ["-micro", "-small", "-medium"].iter().any(|size| self.name.ends_with(size))
    }

    /// Whether local disks come with every machine of this type.
    pub fn has_local_disks(&self) -> bool {
        match self.provider {
            Provider::Gcp => self.name.ends_with("-lssd") || self.category() == "z",
            Provider::Aws => self.aws.local_nvme_gb.is_some(),
            Provider::Azure => self.category() == "L" || self.azure_name().1.contains('d'),
        }
    }

    /// Whether it is of a current general-purpose, compute or memory family, and neither burstable nor metal.
    pub fn is_recommended(&self) -> bool {
        let is_current = self.generation() >= FIRST_CURRENT_GENERATION;
        let is_of_such_a_family = match self.provider {
            Provider::Gcp => {
                CURRENT_GCP_FAMILIES.contains(&self.family().as_str())
                    && !self.is_shared_core()
                    && !self.name.contains("lssd")
            }
            Provider::Aws => {
                is_current
                    && matches!(self.category(), "m" | "c" | "r")
                    && !self.name.contains("-flex")
            }
            Provider::Azure => {
                let (category, features) = self.azure_name();
                // Without `s` it takes no premium disks, `i` is isolated, and `-` has vCPUs turned off.
                let is_plain =
                    features.contains('s') && !features.contains('i') && !self.name.contains('-');
                is_plain
                    && (is_current && matches!(category, "D" | "E" | "F")
                        || self.family() == "Fs_v2")
            }
        };
        is_of_such_a_family && self.vcpus >= 2.0 && !self.name.contains("metal")
    }
}

fn is_digit(character: char) -> bool {
    character.is_ascii_digit()
}

pub(crate) fn unknown_type(name: &str) -> Error {
    let help = match nearest(name, TYPES.iter().map(|known| known.name.as_str())) {
        Some(nearest) => format!("did you mean {nearest}?"),
        None => "`poolwright machines` lists them".into(),
    };
    Error::input(codes::UNKNOWN_MACHINE_TYPE, format!("no machine type is named {name:?}"))
        .with_help(help)
}
