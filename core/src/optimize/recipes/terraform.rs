//! The Terraform resource that creates a pool, laid out as `terraform fmt` would.

use serde::Serialize;
use serde_json::{Value, json};

use super::draft::{Draft, effect_in_capitals};
use crate::{machine_types::Provider, node_template::default_taints, optimize::settings::Form};

/// Terraform's names for the keys of EKS's nested settings, where they are not those keys in snake case.
const RENAMED: [(&str, &str); 1] = [("sourceSecurityGroups", "source_security_group_ids")];

#[derive(Default)]
struct Block {
    /// Each attribute, with its expression.
    attributes: Vec<(String, String)>,
    blocks: Vec<(String, Block)>,
}

impl Block {
    /// Sets the attribute at a path such as `node_config.spot`, unless the value is empty.
    fn set(&mut self, path: &str, value: impl Serialize) -> &mut Self {
        let value = json!(value);
        if ![json!(null), json!([]), json!({}), json!("")].contains(&value) {
            self.write(path, expression(&value));
        }
        self
    }

    fn write(&mut self, path: &str, expression: String) {
        let Some((name, rest)) = path.split_once('.') else {
            return self.attributes.push((path.into(), expression));
        };
        let at =
            self.blocks.iter().position(|(known, _)| known == name).unwrap_or(self.blocks.len());
        if at == self.blocks.len() {
            self.blocks.push((name.into(), Self::default()));
        }
        self.blocks[at].1.write(rest, expression);
    }

    fn add_taints(&mut self, draft: &Draft<'_>) {
        for taint in &draft.pool.taints {
            let mut block = Self::default();
            block.set("key", &taint.key);
            // Google's provider requires a value, and AWS's refuses an empty one.
            if draft.place.provider == Provider::Gcp || !taint.value.is_empty() {
                block.write("value", expression(&json!(taint.value)));
            }
            block.set("effect", effect_in_capitals(taint));
            self.blocks.push(("taint".into(), block));
        }
    }

    fn lines(&self, heading: &str) -> Vec<String> {
        let width = self.attributes.iter().map(|(name, _)| name.len()).max().unwrap_or_default();
        let mut body: Vec<_> =
            self.attributes.iter().map(|(name, it)| format!("{name:width$} = {it}")).collect();
        for (name, block) in &self.blocks {
            body.extend((!body.is_empty()).then(String::new));
            body.extend(block.lines(name));
        }
        let indented =
            body.into_iter().map(|line| if line.is_empty() { line } else { format!("  {line}") });
        [format!("{heading} {{")].into_iter().chain(indented).chain(["}".into()]).collect()
    }
}

/// JSON's strings are Terraform's, but for `${` and `%{`, which start a template.
fn expression(value: &Value) -> String {
    match value {
        Value::Array(items) => {
            format!("[{}]", Vec::from_iter(items.iter().map(expression)).join(", "))
        }
        Value::Object(fields) => {
            let entries = fields
                .iter()
                .map(|(key, field)| format!("{} = {}", expression(&json!(key)), expression(field)));
            format!("{{ {} }}", Vec::from_iter(entries).join(", "))
        }
        _ => value.to_string().replace("${", "$${").replace("%{", "%%{"),
    }
}

fn snake_case(key: &str) -> String {
    let renamed = RENAMED.iter().find(|(known, _)| *known == key).map(|(_, name)| (*name).into());
    let spell = |c: char| {
        if c.is_ascii_uppercase() { format!("_{}", c.to_ascii_lowercase()) } else { c.into() }
    };
    renamed.unwrap_or_else(|| key.chars().filter(char::is_ascii_alphanumeric).map(spell).collect())
}

pub(super) fn of(draft: &Draft<'_>) -> String {
    let mut body = Block::default();
    let kind = match draft.place.provider {
        Provider::Gcp => on_gke(draft, &mut body),
        Provider::Aws => on_eks(draft, &mut body),
        Provider::Azure => on_aks(draft, &mut body),
    };
    for (setting, value) in draft.settings.iter() {
        match value {
            Value::Object(fields) if setting.form == Form::Json => {
                fields.iter().for_each(|(key, field)| {
                    _ = body.set(&format!("{}.{}", setting.terraform, snake_case(key)), field)
                });
            }
            // The count that the machine type comes with.
            Value::Null => _ = body.set(setting.terraform, 0),
            _ => _ = body.set(setting.terraform, value),
        }
    }
    if draft.place.provider == Provider::Aws {
        if draft.settings.get("launchTemplate").is_some_and(|it| it.get("version").is_none()) {
            body.set("launch_template.version", "$Default");
        }
        // The autoscaler changes this number, and the next apply would set it back.
        body.write("lifecycle.ignore_changes", "[scaling_config[0].desired_size]".into());
    }
    body.lines(&format!("resource \"{kind}\" \"{}\"", draft.pool.summary.name)).join("\n")
}

fn on_gke(draft: &Draft<'_>, body: &mut Block) -> &'static str {
    let (summary, (least, most)) = (&draft.pool.summary, draft.pool.limits);
    let mut config = Block::default();
    config
        .set("machine_type", &summary.machine_type)
        .set("spot", summary.spot)
        .set("disk_size_gb", draft.disk_gib)
        .set("labels", &summary.labels)
        .add_taints(draft);
    body.set("name", &summary.name)
        .set("project", &draft.place.account)
        .set("cluster", &draft.place.cluster)
        .set("location", &draft.place.location)
        .set("node_locations", &draft.zones)
        .set("max_pods_per_node", draft.max_pods)
        .set("autoscaling.total_min_node_count", least)
        .set("autoscaling.total_max_node_count", most);
    body.blocks.push(("node_config".into(), config));
    "google_container_node_pool"
}

fn on_eks(draft: &Draft<'_>, body: &mut Block) -> &'static str {
    let (summary, (least, most)) = (&draft.pool.summary, draft.pool.limits);
    body.set("node_group_name", &summary.name)
        .set("cluster_name", &draft.place.cluster)
        .set("instance_types", [&summary.machine_type])
        .set("capacity_type", if summary.spot { "SPOT" } else { "ON_DEMAND" })
        .set("disk_size", draft.disk_gib)
        .set("labels", &summary.labels)
        .set("scaling_config.min_size", least)
        .set("scaling_config.desired_size", least)
        .set("scaling_config.max_size", most)
        .add_taints(draft);
    "aws_eks_node_group"
}

fn on_aks(draft: &Draft<'_>, body: &mut Block) -> &'static str {
    let (summary, (least, most)) = (&draft.pool.summary, draft.pool.limits);
    // AKS gives a spot pool a label and a taint. Unless they are written out, every plan replaces the pool.
    let (mut labels, mut taints) = (summary.labels.clone(), summary.taints.clone());
    for taint in default_taints(draft.pool.offer.machine, summary.spot) {
        labels.insert(taint.key.to_string(), taint.value.to_string());
        taints.push(taint.to_string());
    }
    body.set("name", &summary.name)
        .set("kubernetes_cluster_id", draft.place.azure_id())
        .set("vm_size", &summary.machine_type)
        .set("mode", draft.pool.solved.set.role.is_aks_system().then_some("System"))
        .set("priority", summary.spot.then_some("Spot"))
        .set("zones", &draft.zones)
        .set("max_pods", draft.max_pods)
        .set("os_disk_size_gb", draft.disk_gib)
        .set("node_labels", labels)
        .set("node_taints", taints)
        .set("auto_scaling_enabled", true)
        .set("min_count", least)
        .set("max_count", most);
    "azurerm_kubernetes_cluster_node_pool"
}
