//! The settings that a new pool takes over from the pool that it replaces.

mod tables;

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

pub(super) use self::tables::{Form, Setting};
use super::labels::{FROM_SETTINGS, is_pool_label};
use crate::{
    Snapshot,
    machine_types::{MachineType, Provider},
    snapshot::DescribedPool,
};

/// The tags and resource labels that a platform or eksctl gives each pool of its own accord.
const OWN_TAGS: [&str; 5] =
    ["goog-gke-", "aws:", "alpha.eksctl.io/nodegroup-", "eksctl.io/", "aks-managed-"];
/// The autoscaler's hints about an empty group's room, which describe the old machines.
const RESOURCE_TAGS: &str = "k8s.io/cluster-autoscaler/node-template/resources/";

/// The value of each setting, by its path.
#[derive(Clone, Debug)]
pub(super) struct Settings {
    provider: Provider,
    values: BTreeMap<&'static str, Value>,
}

impl Settings {
    /// Those of a description or, with none, those that the labels of a pool's nodes tell of.
    pub fn new(provider: Provider, pool: Option<&DescribedPool>, labels: &[(&str, &str)]) -> Self {
        let described = |it: &Setting| Some((it.path, pool?.setting(it.path)?.clone()));
        let mut settings =
            Self { provider, values: tables::of(provider).iter().filter_map(described).collect() };
        for (key, value, path, json) in FROM_SETTINGS {
            if labels.contains(&(key, value)) {
                settings.fill(path, serde_json::from_str(json).unwrap_or_default());
            }
        }
        // Google leaves out what is false or zero, though that is not what a new pool gets unasked.
        let zeros = [
            ("management", "management/autoRepair", json!(false)),
            ("management", "management/autoUpgrade", json!(false)),
            (
                "config/shieldedInstanceConfig",
                "config/shieldedInstanceConfig/enableIntegrityMonitoring",
                json!(false),
            ),
            ("upgradeSettings/maxUnavailable", "upgradeSettings/maxSurge", json!(0)),
            ("upgradeSettings/maxSurge", "upgradeSettings/maxUnavailable", json!(0)),
        ];
        for (shown_by, path, zero) in zeros.into_iter().filter(|_| provider == Provider::Gcp) {
            if pool.and_then(|it| it.setting(shown_by)).is_some() {
                settings.fill(path, zero);
            }
        }
        let is_for_empty_groups = |key: &str| {
            key.starts_with(RESOURCE_TAGS) && (key.ends_with("/cpu") || key.ends_with("/memory"))
        };
        for tags in settings.values.values_mut().filter_map(Value::as_object_mut) {
            tags.retain(|key, _| {
                !OWN_TAGS.iter().any(|own| key.starts_with(own)) && !is_for_empty_groups(key)
            });
        }
        settings
    }

    pub fn get(&self, path: &str) -> Option<&Value> {
        self.values.get(path)
    }

    fn text(&self, path: &str) -> &str {
        self.get(path).and_then(Value::as_str).unwrap_or_default()
    }

    pub fn set(&mut self, path: &'static str, value: impl Into<Value>) {
        self.values.insert(path, value.into());
    }

    /// Sets what has no value yet.
    pub fn fill(&mut self, path: &'static str, value: Value) {
        self.values.entry(path).or_insert(value);
    }

    pub fn add_tag(&mut self, key: &str, value: &str) {
        if let Value::Object(tags) = self.values.entry("tags").or_insert(json!({})) {
            tags.insert(key.into(), value.into());
        }
    }

    /// In the order of the platform's table.
    pub fn iter(&self) -> impl Iterator<Item = (&'static Setting, &Value)> {
        tables::of(self.provider).iter().filter_map(|it| Some((it, self.get(it.path)?)))
    }

    /// Changes those that the new machines, or their market, could not have.
    pub fn adapt_to(&mut self, machine: &MachineType, spot: bool) {
        match self.provider {
            Provider::Gcp => self.adapt_on_gke(machine, spot),
            Provider::Aws => self.adapt_on_eks(machine),
            Provider::Azure if spot => {
                self.fill("scaleSetEvictionPolicy", json!("Delete"));
                self.fill("spotMaxPrice", json!(-1));
                self.values.retain(|path, _| {
                    !path.starts_with("upgradeSettings/") && *path != "scaleDownMode"
                });
            }
            Provider::Azure => self
                .values
                .retain(|path, _| !["scaleSetEvictionPolicy", "spotMaxPrice"].contains(path)),
        }
    }

    fn adapt_on_gke(&mut self, machine: &MachineType, spot: bool) {
        let (disk, generation) = (self.text("config/diskType"), machine.generation());
        if !disk.is_empty() && generation >= 4 {
            self.set("config/diskType", "hyperdisk-balanced");
        } else if disk.starts_with("hyperdisk") && generation < 3
            || disk == "pd-standard" && generation == 3
        {
            self.set("config/diskType", "pd-balanced");
        }
        if let Some(Value::String(sandbox)) = self.values.get_mut("config/sandboxConfig/type") {
            sandbox.make_ascii_lowercase();
            self.fill("config/imageType", json!("COS_CONTAINERD"));
        }
        // Such a type has as many SSDs as it has, and refuses another count.
        if machine.has_local_disks() {
            self.values
                .iter_mut()
                .filter(|(path, _)| path.ends_with("/localSsdCount"))
                .for_each(|(_, count)| *count = Value::Null);
        }
        if spot {
            self.values.remove("autoscaling/locationPolicy");
        }
    }

    fn adapt_on_eks(&mut self, machine: &MachineType) {
        let todays = self.text("amiType").to_owned();
        let image = match (machine.arch, &*todays) {
            ("arm64", "") => "AL2023_ARM_64_STANDARD".into(),
            (_, "") => "AL2023_x86_64_STANDARD".into(),
            ("arm64", image) => image.replace("x86_64", "ARM_64"),
            (_, image) => image.replace("ARM_64", "x86_64"),
        };
        self.set("amiType", image);
        // The launch template then names the image, and EKS refuses to be told twice.
        if todays == "CUSTOM" {
            self.values.retain(|path, _| !["amiType", "version", "releaseVersion"].contains(path));
        }
        if let Some(Value::Object(template)) = self.values.get_mut("launchTemplate")
            && template.contains_key("id")
        {
            template.remove("name");
        }
    }
}

/// The settings of a description that no recipe has a flag for.
pub(super) fn left_over(provider: Provider, pool: &DescribedPool) -> Vec<String> {
    let is_known = |path: &str| {
        let mut known = tables::of(provider)
            .iter()
            .map(|it| it.path)
            .chain(tables::ACCOUNTED_FOR.iter().copied());
        known.any(|known| known.eq_ignore_ascii_case(path))
    };
    let (mut found, mut pending) = (Vec::new(), vec![(String::new(), &pool.description)]);
    while let Some((path, value)) = pending.pop() {
        let is_default =
            tables::DEFAULTS.iter().any(|(known, default)| *known == path && value == default);
        match value {
            _ if is_known(&path) || is_default => {}
            Value::Object(fields) => {
                let below = |key| {
                    if path.is_empty() { String::clone(key) } else { format!("{path}/{key}") }
                };
                pending.extend(fields.iter().map(|(key, field)| (below(key), field)));
            }
            _ if [json!(null), json!(false), json!(""), json!([]), json!(0)].contains(value) => {}
            _ => found.push(path.replace('/', ".")),
        }
    }
    found.sort();
    found
}

/// What two pools must have in common for one to take the place of both. It is empty if unknown.
pub(super) fn identity(snapshot: &Snapshot, name: &str, provider: Provider) -> String {
    if let Some(pool) = snapshot.node_pool(name) {
        return json!([pool.spec.template, pool.spec.disruption]).to_string();
    }
    let Some(pool) = snapshot.described_pool(name) else { return String::new() };
    let mut settings = Settings::new(provider, Some(pool), &[]).values;
    settings.retain(|path, _| !path.ends_with("ersion"));
    // One group for each zone is one pool to its users.
    if BTreeSet::from_iter(snapshot.nodes_in(name).map(|node| node.zone())).len() == 1 {
        settings.remove("subnets");
    }
    let labels = pool.metadata.labels.iter().filter(|(key, _)| !is_pool_label(snapshot, key));
    json!([settings, BTreeMap::from_iter(labels)]).to_string()
}
