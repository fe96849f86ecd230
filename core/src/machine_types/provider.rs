//! The clouds whose machines are known.

use std::{fmt, str::FromStr};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Error, Result, codes};

/// A cloud, with its managed Kubernetes.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Provider {
    /// Google Cloud and GKE.
    Gcp,
    /// AWS and EKS.
    Aws,
    /// Azure and AKS.
    Azure,
}

impl Provider {
    pub(crate) const ALL: [Self; 3] = [Self::Gcp, Self::Aws, Self::Azure];

    /// The label that names a pool of its managed Kubernetes.
    pub(crate) fn pool_label(self) -> &'static str {
        match self {
            Self::Gcp => "cloud.google.com/gke-nodepool",
            Self::Aws => "eks.amazonaws.com/nodegroup",
            Self::Azure => "kubernetes.azure.com/agentpool",
        }
    }

    /// The start of the labels that Karpenter derives from a machine type.
    pub(crate) fn karpenter_prefix(self) -> &'static str {
        match self {
            Self::Gcp => "karpenter.k8s.gcp/instance-",
            Self::Aws => "karpenter.k8s.aws/instance-",
            Self::Azure => "karpenter.azure.com/sku-",
        }
    }

    /// The CSI driver of its disks.
    pub(crate) fn disk_driver(self) -> &'static str {
        match self {
            Self::Gcp => "pd.csi.storage.gke.io",
            Self::Aws => "ebs.csi.aws.com",
            Self::Azure => "disk.csi.azure.com",
        }
    }
}

impl FromStr for Provider {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        Self::ALL.into_iter().find(|provider| provider.to_string() == text).ok_or_else(|| {
            Error::input(codes::INVALID_ARGUMENT, format!("{text:?} is not a provider"))
                .with_help("give gcp, aws or azure")
        })
    }
}

impl fmt::Display for Provider {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Gcp => "gcp",
            Self::Aws => "aws",
            Self::Azure => "azure",
        })
    }
}
