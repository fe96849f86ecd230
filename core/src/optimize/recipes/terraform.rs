//! The Terraform resource that creates a pool.

use serde::Serialize;

use super::{NewPool, effect_in_capitals};
use crate::machine_types::Provider;

/// The lines of a block.
#[derive(Default)]
struct Block(Vec<String>);

impl Block {
    /// JSON is valid in Terraform's language, but for `${` and `%{`, which start a template.
    fn set(mut self, name: &str, value: impl Serialize) -> Self {
        let json = serde_json::to_string(&value).unwrap_or_default();
        if !matches!(json.as_str(), "null" | "[]" | "{}") {
            self.0.push(format!("{name} = {}", json.replace("${", "$${").replace("%{", "%%{")));
        }
        self
    }

    fn block(mut self, heading: &str, body: Self) -> Self {
        self.0.push(format!("{heading} {{"));
        self.0.extend(body.0.iter().map(|line| format!("  {line}")));
        self.0.push("}".into());
        self
    }

    fn taints(self, pool: &NewPool<'_>) -> Self {
        pool.taints.iter().fold(self, |block, it| {
            block.block(
                "taint",
                Self::default()
                    .set("key", &it.key)
                    .set("value", &it.value)
                    .set("effect", effect_in_capitals(it)),
            )
        })
    }
}

pub(super) fn of(pool: &NewPool<'_>) -> String {
    let summary = &pool.summary;
    let (new, disk_gib) = (Block::default, pool.choice.config.disk_gib);
    let (kind, body) = match pool.choice.machine.provider {
        Provider::Gcp => {
            let config = new()
                .set("machine_type", &summary.machine_type)
                .set("spot", summary.spot)
                .set("disk_size_gb", disk_gib)
                .set("labels", &summary.labels)
                .taints(pool);
            let body = new()
                .set("name", &summary.name)
                .set("cluster", "CLUSTER")
                .set("location", "LOCATION")
                .set("node_locations", pool.zones())
                .set("max_pods_per_node", pool.max_pods())
                .block(
                    "autoscaling",
                    new()
                        .set("total_min_node_count", 0)
                        .set("total_max_node_count", pool.max_nodes()),
                )
                .block("node_config", config);
            ("google_container_node_pool", body)
        }
        Provider::Aws => {
            let body = new()
                .set("node_group_name", &summary.name)
                .set("cluster_name", "CLUSTER")
                .set("node_role_arn", "ROLE_ARN")
                .set("subnet_ids", ["SUBNETS"])
                .set("instance_types", [&summary.machine_type])
                .set("ami_type", pool.eks_image())
                .set("capacity_type", if summary.spot { "SPOT" } else { "ON_DEMAND" })
                .set("disk_size", disk_gib)
                .set("labels", &summary.labels)
                .taints(pool)
                .block(
                    "scaling_config",
                    new()
                        .set("min_size", 0)
                        .set("desired_size", 0)
                        .set("max_size", pool.max_nodes()),
                );
            ("aws_eks_node_group", body)
        }
        Provider::Azure => {
            let body = new()
                .set("name", &summary.name)
                .set("kubernetes_cluster_id", "CLUSTER_ID")
                .set("vm_size", &summary.machine_type)
                .set("mode", pool.is_azure_system_pool().then_some("System"))
                .set("priority", summary.spot.then_some("Spot"))
                .set("eviction_policy", summary.spot.then_some("Delete"))
                .set("zones", pool.azure_zones())
                .set("max_pods", pool.max_pods())
                .set("os_disk_size_gb", disk_gib)
                .set("node_labels", &summary.labels)
                .set("node_taints", &summary.taints)
                .set("auto_scaling_enabled", true)
                .set("min_count", usize::from(pool.is_azure_system_pool()))
                .set("max_count", pool.max_nodes());
            ("azurerm_kubernetes_cluster_node_pool", body)
        }
    };
    new().block(&format!("resource \"{kind}\" \"{}\"", summary.name), body).0.join("\n")
}
