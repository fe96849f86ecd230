//! The NodePool that stands for a pool.

use serde_json::json;

use super::NewPool;
use crate::{
    machine_types::{INSTANCE_TYPE, Provider, ZONE},
    optimize::scope::Scope,
    snapshot::{CAPACITY_TYPE_LABEL, Kind},
};

pub(super) fn of(pool: &NewPool<'_>, scope: &Scope<'_>) -> String {
    let summary = &pool.summary;
    let (group, kind) = match pool.choice.machine.provider {
        Provider::Gcp => ("karpenter.k8s.gcp", "GCENodeClass"),
        Provider::Aws => ("karpenter.k8s.aws", "EC2NodeClass"),
        Provider::Azure => ("karpenter.azure.com", "AKSNodeClass"),
    };
    let old_pool = summary.replaces.iter().find_map(|name| scope.snapshot.node_pool(name));
    let old_class = old_pool
        .map(|pool| &pool.spec.template.spec.node_class_ref)
        .filter(|class| !class.name.is_empty());
    let market = if summary.spot { "spot" } else { "on-demand" };
    let requirements = [
        (INSTANCE_TYPE, vec![summary.machine_type.as_str()]),
        (CAPACITY_TYPE_LABEL, vec![market]),
        (ZONE, pool.zones()),
    ];
    let requirements = requirements.iter().filter(|(_, values)| !values.is_empty());

    let mut template = json!({ "spec": {
        "nodeClassRef": old_class.map_or(json!({ "group": group, "kind": kind, "name": "NODE_CLASS" }), |class| json!(class)),
        "requirements": Vec::from_iter(requirements.map(|(key, values)| json!({ "key": key, "operator": "In", "values": values }))),
    }});
    if !summary.labels.is_empty() {
        template["metadata"]["labels"] = json!(summary.labels);
    }
    if !pool.taints.is_empty() {
        template["spec"]["taints"] = json!(pool.taints);
    }
    let most_cpu = pool.choice.machine.vcpus * pool.max_nodes() as f64;
    let manifest = json!({
        "apiVersion": Kind::NodePool.api_version(),
        "kind": "NodePool",
        "metadata": { "name": summary.name },
        "spec": { "template": template, "limits": { "cpu": most_cpu.to_string() } },
    });
    format!("---\n{}", serde_yaml::to_string(&manifest).unwrap_or_default().trim_end())
}
