//! A kubelet's running configuration, as `/configz` gives it, and where kubelets differ.

use std::collections::{BTreeMap, BTreeSet};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::{Error, Result, codes, parsing::json::without_rust_types};

/// Asks what a kubelet's `/configz` says.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct ParseKubeletConfigRequest {
    /// The body of the reply: `{"kubeletconfig": {…}}`.
    pub text: String,
}

impl ParseKubeletConfigRequest {
    /// Asks about a reply with this body.
    pub fn new(text: impl Into<String>) -> Self {
        Self { text: text.into() }
    }
}

/// A kubelet's configuration: typed fields for what bears on capacity and placement, and every
/// setting, known or not, under `settings`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct KubeletConfig {
    /// The most pods that it runs.
    pub max_pods: Option<i64>,
    /// The most pods that it runs for each core.
    pub pods_per_core: Option<i64>,
    /// `cgroupfs` or `systemd`.
    pub cgroup_driver: Option<String>,
    /// `none` or `static`.
    pub cpu_manager_policy: Option<String>,
    /// `None` or `Static`.
    pub memory_manager_policy: Option<String>,
    /// `none`, `best-effort`, `restricted` or `single-numa-node`.
    pub topology_manager_policy: Option<String>,
    /// `container` or `pod`.
    pub topology_manager_scope: Option<String>,
    /// The CPUs kept for the system, such as `0-1`.
    pub reserved_system_cpus: Option<String>,
    /// The resources kept for Kubernetes' daemons.
    pub kube_reserved: BTreeMap<String, String>,
    /// The resources kept for the system's daemons.
    pub system_reserved: BTreeMap<String, String>,
    /// The levels at which it evicts pods at once.
    pub eviction_hard: BTreeMap<String, String>,
    /// The levels at which it evicts pods after a grace period.
    pub eviction_soft: BTreeMap<String, String>,
    /// The feature gates that are set.
    pub feature_gates: BTreeMap<String, bool>,
    /// Every setting, under the kubelet's own names.
    pub settings: Map<String, Value>,
}

/// Asks in which settings some kubelets differ.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct CompareKubeletsRequest {
    /// Each node's `settings`, by node name.
    pub nodes: BTreeMap<String, Map<String, Value>>,
}

impl CompareKubeletsRequest {
    /// Compares these nodes, each given as its name and its kubelet's `settings`.
    pub fn new(nodes: impl IntoIterator<Item = (impl Into<String>, Map<String, Value>)>) -> Self {
        Self { nodes: nodes.into_iter().map(|(name, settings)| (name.into(), settings)).collect() }
    }
}

/// The settings in which some kubelets differ.
#[derive(Clone, Debug, Default, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct KubeletComparison {
    /// Sorted by setting.
    pub differences: Vec<KubeletDifference>,
}

/// One setting that is not the same on every node.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct KubeletDifference {
    /// Its path, joined with dots: `evictionHard.memory.available`.
    pub setting: String,
    /// Its values, the most common first.
    pub values: Vec<KubeletValue>,
}

/// One value of a setting, and who has it.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct KubeletValue {
    /// Null where the setting is absent.
    pub value: Value,
    /// The nodes with that value, sorted.
    pub nodes: Vec<String>,
}

/// Reads the reply of `/configz`.
///
/// ```
/// use poolwright_core::kubelet::{ParseKubeletConfigRequest, parse_kubelet_config};
/// let reply = r#"{"kubeletconfig": {"maxPods": 110, "fromTheFuture": true}}"#;
/// let config = parse_kubelet_config(&ParseKubeletConfigRequest::new(reply))?;
/// assert_eq!(config.max_pods, Some(110));
/// assert_eq!(config.settings["fromTheFuture"], true);
/// # Ok::<(), poolwright_core::Error>(())
/// ```
pub fn parse_kubelet_config(request: &ParseKubeletConfigRequest) -> Result<KubeletConfig> {
    #[derive(Deserialize)]
    #[serde(expecting = "an object with `kubeletconfig`")]
    struct Configz {
        kubeletconfig: Map<String, Value>,
    }
    let Configz { kubeletconfig: settings } =
        serde_json::from_str(request.text.trim_start_matches('\u{feff}'))
            .map_err(|error| invalid(error.to_string()).with_source(error))?;
    Ok(KubeletConfig {
        max_pods: typed(&settings, "maxPods")?,
        pods_per_core: typed(&settings, "podsPerCore")?,
        cgroup_driver: typed(&settings, "cgroupDriver")?,
        cpu_manager_policy: typed(&settings, "cpuManagerPolicy")?,
        memory_manager_policy: typed(&settings, "memoryManagerPolicy")?,
        topology_manager_policy: typed(&settings, "topologyManagerPolicy")?,
        topology_manager_scope: typed(&settings, "topologyManagerScope")?,
        reserved_system_cpus: typed(&settings, "reservedSystemCPUs")?,
        kube_reserved: typed(&settings, "kubeReserved")?,
        system_reserved: typed(&settings, "systemReserved")?,
        eviction_hard: typed(&settings, "evictionHard")?,
        eviction_soft: typed(&settings, "evictionSoft")?,
        feature_gates: typed(&settings, "featureGates")?,
        settings,
    })
}

fn typed<'a, T: Deserialize<'a> + Default>(
    settings: &'a Map<String, Value>,
    key: &str,
) -> Result<T> {
    match settings.get(key) {
        None | Some(Value::Null) => Ok(T::default()),
        Some(value) => T::deserialize(value)
            .map_err(|error| invalid(format!("{key}: {error}")).with_source(error)),
    }
}

fn invalid(why: String) -> Error {
    Error::input(
        codes::INVALID_KUBELET_CONFIG,
        format!("this is not a kubelet's configuration: {}", without_rust_types(&why)),
    )
    .with_help("it should be the reply to /api/v1/nodes/NAME/proxy/configz")
}

/// Finds the settings that are not the same on every node. A list counts as one value.
///
/// ```
/// use poolwright_core::kubelet::{CompareKubeletsRequest, compare_kubelets};
/// let settings = |max_pods: u32| [("maxPods".into(), max_pods.into())].into_iter().collect();
/// let request = CompareKubeletsRequest::new([("a", settings(110)), ("b", settings(32))]);
/// assert_eq!(compare_kubelets(&request)?.differences[0].setting, "maxPods");
/// # Ok::<(), poolwright_core::Error>(())
/// ```
pub fn compare_kubelets(request: &CompareKubeletsRequest) -> Result<KubeletComparison> {
    let nodes: Vec<_> = request.nodes.iter().map(|(node, all)| (node, leaves(all))).collect();
    let settings: BTreeSet<_> = nodes.iter().flat_map(|(_, leaves)| leaves.keys()).collect();
    let mut differences = Vec::new();
    for setting in settings {
        let mut groups = BTreeMap::new();
        for (node, leaves) in &nodes {
            let value = leaves.get(setting).copied().unwrap_or(&Value::Null);
            let empty = || KubeletValue { value: value.clone(), nodes: Vec::new() };
            groups.entry(value.to_string()).or_insert_with(empty).nodes.push(node.to_string());
        }
        if groups.len() > 1 {
            let mut values: Vec<_> = groups.into_values().collect();
            values.sort_by_key(|value| std::cmp::Reverse(value.nodes.len()));
            differences.push(KubeletDifference { setting: setting.clone(), values });
        }
    }
    Ok(KubeletComparison { differences })
}

impl KubeletConfig {
    /// Every setting by its path, joined with dots.
    pub fn by_path(&self) -> BTreeMap<String, &Value> {
        leaves(&self.settings)
    }
}

fn leaves(settings: &Map<String, Value>) -> BTreeMap<String, &Value> {
    // Only newer kubelets say what type their reply has; that is no setting.
    let roots = settings.iter().filter(|(key, _)| !matches!(key.as_str(), "kind" | "apiVersion"));
    let mut pending: Vec<_> = roots.map(|(key, value)| (key.clone(), value)).collect();
    let mut leaves = BTreeMap::new();
    while let Some((path, value)) = pending.pop() {
        match value {
            Value::Object(fields) => {
                pending.extend(fields.iter().map(|(key, value)| (format!("{path}.{key}"), value)));
            }
            _ => {
                leaves.insert(path, value);
            }
        }
    }
    leaves
}
