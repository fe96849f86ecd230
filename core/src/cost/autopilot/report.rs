//! The request and the report of an Autopilot estimate.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    Finding, Quantity, Text,
    cost::{Pricing, monthly},
    diagnostics::{counted, hourly_money, money},
};

/// What to ask [`autopilot`](super::autopilot).
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct AutopilotRequest {
    /// Take the greater of each container's request and its measured usage.
    pub usage: bool,
    /// The namespaces that are not billed; a last `*` stands for any ending. When absent:
    /// `kube-system`, `gke-gmp-system`, `gmp-system` and `gke-managed-*`.
    pub system_namespaces: Option<Vec<String>>,
    /// The Google Cloud region to price in. That of each pod's node when absent.
    pub region: Option<String>,
    /// Prices and a discount, over the built-in rates.
    pub pricing: Pricing,
}

crate::setters! {
    AutopilotRequest {
        usage: switch,
        region: text,
        pricing: value(Pricing),
    }
}

impl AutopilotRequest {
    /// Sets [`system_namespaces`](#structfield.system_namespaces).
    #[must_use]
    pub fn system_namespaces(mut self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.system_namespaces = Some(names.into_iter().map(Into::into).collect());
        self
    }
}

/// An Autopilot compute class.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum ComputeClass {
    /// The default, on x86 or Arm. Billed by the pod.
    GeneralPurpose,
    /// For larger pods. Billed by the pod.
    Balanced,
    /// One thread a core, on x86. Billed by the pod.
    ScaleOut,
    /// The same on Arm.
    ScaleOutArm64,
    /// A chosen machine series. Billed by the node.
    Performance,
    /// GPUs and TPUs, including all that the retired GPU Pod class ran. Billed by the node.
    Accelerator,
}

impl std::fmt::Display for ComputeClass {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(match self {
            Self::GeneralPurpose => "General-purpose",
            Self::Balanced => "Balanced",
            Self::ScaleOut => "Scale-out",
            Self::ScaleOutArm64 => "Scale-out arm64",
            Self::Performance => "Performance",
            Self::Accelerator => "Accelerator",
        })
    }
}

/// What a cluster's pods would cost on GKE Autopilot, in US dollars an hour.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct AutopilotReport {
    /// The priced pods and the cluster fee. Null, like its parts, if no pod to bill has a price.
    pub total_hourly: Option<f64>,
    /// The same for 730 hours.
    pub total_monthly: Option<f64>,
    /// The total with a flexible commitment for one year.
    pub one_year_hourly: Option<f64>,
    /// The total with one for three years.
    pub three_year_hourly: Option<f64>,
    /// The part of the total that is Spot pods' CPU, memory and machines.
    pub spot_hourly: Option<f64>,
    /// The part that is ephemeral storage.
    pub storage_hourly: Option<f64>,
    /// The part that is the cluster fee.
    pub cluster_fee_hourly: f64,
    /// Whether a pod is unpriced, rejected or missing from the input, so that the real total is higher.
    pub partial: bool,
    /// Today's priced nodes and the same fee. Null if no node is priced.
    pub standard_hourly: Option<f64>,
    /// Whether one of today's nodes is unpriced.
    pub standard_partial: bool,
    /// The date of the oldest rate used.
    pub rates_date: String,
    /// Whether measured usage went into it.
    pub usage: bool,
    /// How many pods are in system namespaces, and so left out.
    pub system_pods: usize,
    /// Each billable pod, sorted by namespace and name.
    pub pods: Vec<AutopilotPod>,
    /// The pods that have no price, as `namespace/name`, apart from the rejected.
    pub unpriced: Vec<String>,
    /// The pods that Autopilot would reject, and why.
    pub rejected: Vec<Finding>,
    /// What else to know.
    pub findings: Vec<Finding>,
    /// The totals side by side: today's nodes, Autopilot, and Autopilot with each commitment.
    pub totals: Vec<AutopilotTotal>,
    /// What the totals rest on.
    pub notes: Vec<Text>,
}

/// One way to pay for the cluster.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct AutopilotTotal {
    /// What it is called.
    pub name: &'static str,
    /// What it costs. Null if that is unknown.
    pub hourly: Option<f64>,
    /// A month of it in words, such as `$140`, `at least $140` or `unknown`.
    pub monthly_text: String,
}

impl AutopilotReport {
    /// Fills in `totals` and `notes` from the other fields.
    pub(super) fn with_words(mut self) -> Self {
        let total = |name, hourly: Option<f64>, is_partial| {
            let at_least = if is_partial { "at least " } else { "" };
            let text = hourly.map(|hourly| format!("{at_least}{}", money(monthly(hourly))));
            AutopilotTotal { name, hourly, monthly_text: text.unwrap_or("unknown".into()) }
        };
        let pods = |name, hourly| total(name, hourly, self.partial);
        self.totals = vec![
            total("Standard", self.standard_hourly, self.standard_partial),
            pods("Autopilot", self.total_hourly),
            pods("1-year commitment", self.one_year_hourly),
            pods("3-year commitment", self.three_year_hourly),
        ];
        self.notes.insert(
            0,
            format!(
                "By {}, at the rates of {}; each with the {} cluster fee; {} left out.",
                if self.usage { "the greater of requests and usage" } else { "requests" },
                self.rates_date,
                hourly_money(self.cluster_fee_hourly),
                counted(self.system_pods, "system pod"),
            )
            .into(),
        );
        if self.pods.iter().any(|pod| pod.class == ComputeClass::Accelerator) {
            let note =
                "Google has retired the GPU Pod class; its pods are in the Accelerator class now.";
            self.notes.push(note.into());
        }
        self
    }
}

/// One pod on Autopilot.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct AutopilotPod {
    /// The pod, as `namespace/name`.
    pub pod: String,
    /// Its Deployment or other owner, such as `Deployment shop/web`.
    pub workload: String,
    /// The node that it is on today.
    pub node: String,
    /// How many containers it has, apart from init containers.
    pub containers: usize,
    /// The class that it selects, or needs.
    pub class: ComputeClass,
    /// Whether it is priced as a Spot pod.
    pub spot: bool,
    /// Its CPU request, as Autopilot would adjust it.
    pub cpu: Quantity,
    /// Its memory request, likewise.
    pub memory: Quantity,
    /// Its ephemeral storage request, likewise.
    pub ephemeral_storage: Quantity,
    /// How many GPUs it asks for.
    pub gpus: u32,
    /// Their model.
    pub accelerator: Option<String>,
    /// In a class that is billed by the node, the machine that it would pay its share of.
    pub machine: Option<String>,
    /// What it would cost. Null if it is unpriced or rejected.
    pub hourly: Option<f64>,
    /// What was adjusted or assumed, and why.
    pub adjustments: Vec<String>,
}
