//! The two other inputs of addon-resizer 1.8: its `NannyConfiguration`, and the server's metrics.

use schemars::JsonSchema;
use serde::Deserialize;

use super::{ResizePolicy, policy::amount};
use crate::{
    Result,
    config_file::{
        document::Document,
        field::{InField, check_type},
    },
};

/// The metrics that count stored objects, the newest first.
const OBJECT_COUNTS: [&str; 3] =
    ["apiserver_resource_objects", "apiserver_storage_objects", "etcd_object_counts"];

/// Asks what a `NannyConfiguration` makes of a policy.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct NannyConfigRequest {
    /// The file's text.
    pub text: String,
    /// The policy that the flags give.
    pub policy: ResizePolicy,
}

impl NannyConfigRequest {
    /// Asks about a file with this text.
    pub fn new(text: impl Into<String>) -> Self {
        Self { text: text.into(), ..Self::default() }
    }
}

crate::setters! {
    NannyConfigRequest {
        policy: value(ResizePolicy),
    }
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase", expecting = "a map")]
struct NannyConfiguration {
    api_version: Option<String>,
    kind: Option<String>,
    #[serde(rename = "metadata")]
    _metadata: serde::de::IgnoredAny,
    #[serde(rename = "baseCPU")]
    base_cpu: Option<String>,
    cpu_per_node: Option<String>,
    base_memory: Option<String>,
    memory_per_node: Option<String>,
}

/// Lays a `NannyConfiguration` over a policy, field by field, as addon-resizer 1.8 does: an empty
/// field, a base of `MISSING` and an extra of exactly `0` leave the policy's own, and an extra
/// without a base is dropped.
///
/// ```
/// use poolwright_core::resizer::{NannyConfigRequest, apply_nanny_config};
/// let text = "{apiVersion: nannyconfig/v1alpha1, kind: NannyConfiguration, baseCPU: 40m}";
/// let policy = apply_nanny_config(&NannyConfigRequest::new(text))?;
/// assert_eq!(policy.cpu.as_deref(), Some("40m"));
/// # Ok::<(), poolwright_core::Error>(())
/// ```
pub fn apply_nanny_config(request: &NannyConfigRequest) -> Result<ResizePolicy> {
    let mut policy = request.policy.clone();
    let document = Document::read(&request.text)?;
    if !document.is_empty() {
        document.check(|file: NannyConfiguration| {
            check_type(&file.api_version, "nannyconfig/v1alpha1").in_field("apiVersion")?;
            check_type(&file.kind, "NannyConfiguration").in_field("kind")?;
            for (field, value, unset, target) in [
                ("baseCPU", file.base_cpu, "MISSING", &mut policy.cpu),
                ("cpuPerNode", file.cpu_per_node, "0", &mut policy.extra_cpu),
                ("baseMemory", file.base_memory, "MISSING", &mut policy.memory),
                ("memoryPerNode", file.memory_per_node, "0", &mut policy.extra_memory),
            ] {
                if let Some(value) = value.filter(|value| !value.is_empty() && value != unset) {
                    amount(&value).in_field(field)?;
                    *target = Some(value);
                }
            }
            Ok(())
        })?;
    }
    policy.check_fields()?;
    for (base, extra) in [
        (&policy.cpu, &mut policy.extra_cpu),
        (&policy.memory, &mut policy.extra_memory),
        (&policy.storage, &mut policy.extra_storage),
    ] {
        if base.is_none() {
            *extra = None;
        }
    }
    Ok(policy)
}

/// The number of nodes that the text of an API server's `/metrics` reports, if it reports one.
pub fn nodes_in_metrics(metrics: &str) -> Option<u32> {
    OBJECT_COUNTS.iter().find_map(|name| {
        metrics.lines().find_map(|line| {
            let (labels, value) = line.strip_prefix(name)?.strip_prefix('{')?.split_once('}')?;
            let mut labels = labels.split(',');
            // Other API groups have a resource called `nodes` too.
            let is_core = labels.clone().all(|l| !l.starts_with("group=") || l == r#"group="""#);
            let count: f64 = value.split_whitespace().next()?.parse().ok()?;
            let is_nodes = is_core && labels.any(|label| label == r#"resource="nodes""#);
            (is_nodes && count >= 0.0).then_some(count as u32)
        })
    })
}
