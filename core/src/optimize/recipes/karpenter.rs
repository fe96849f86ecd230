//! The NodePool that stands for a pool: the old one, with other machines.

use serde_json::json;

use crate::{
    Quantity,
    apimachinery::resources::{CPU, MEMORY, Resources},
    machine_types::{ARCH, INSTANCE_TYPE, Provider, ZONE},
    optimize::{
        node_pool_rules::chooses_machines,
        pools::{NewPool, cpu_limit},
        scope::Scope,
    },
    parsing::yaml::to_yaml,
    snapshot::{CAPACITY_TYPE_LABEL, Kind, NodePoolRequirement, NodePoolSpec},
};

/// So many dearer types of the same size are allowed too, for when the cloud has none of the first.
const FALLBACK_TYPES: usize = 4;

pub(super) fn of(scope: &Scope<'_>, pool: &NewPool<'_>) -> String {
    let (summary, machine) = (&pool.summary, pool.offer.machine);
    let old = scope.snapshot.node_pool(pool.model);
    let mut spec = old.map(|old| old.spec.clone()).unwrap_or_default();
    upgrade(&mut spec, machine.provider);
    spec.limits = if old.is_some() { limits(scope, pool) } else { Resources::default() };
    if old.is_none() {
        spec.limits.set(CPU, Quantity::from_count((machine.vcpus * pool.limits.1 as f64) as i64));
    }
    spec.replicas = spec.replicas.map(|_| summary.nodes as i64);

    let template = &mut spec.template;
    template.metadata.labels =
        summary.labels.iter().map(|(key, value)| (key.as_str(), value.as_str())).collect();
    template.spec.taints = pool.taints.as_slice().into();
    let market = if summary.spot { "spot" } else { "on-demand" };
    let zones = if old.is_some() { Vec::new() } else { pool.zones.clone() };
    let own = [
        (INSTANCE_TYPE, machine_types(pool)),
        (ARCH, vec![machine.arch]),
        (CAPACITY_TYPE_LABEL, vec![market]),
        (ZONE, zones),
    ];
    let own = own.into_iter().filter(|(_, values)| !values.is_empty()).map(|(key, values)| {
        NodePoolRequirement {
            key: key.into(),
            operator: "In".into(),
            values: values.into_iter().map(Into::into).collect(),
            min_values: None,
        }
    });
    let kept = template.spec.requirements.iter().filter(|it| !chooses_machines(&it.key));
    // So few types may not have as many values of a label as the old ones did.
    let kept = kept.map(|it| NodePoolRequirement {
        min_values: it.min_values.filter(|_| it.key == ZONE),
        ..it.clone()
    });
    template.spec.requirements = own.chain(kept).collect();

    let manifest = json!({
        "apiVersion": Kind::NodePool.api_version(),
        "kind": "NodePool",
        "metadata": { "name": summary.name },
        "spec": spec,
    });
    format!("---\n{}", to_yaml(&manifest).unwrap_or_default().trim_end())
}

/// Fills in what `v1` requires and `v1beta1` did not, and moves what it has moved.
fn upgrade(spec: &mut NodePoolSpec, provider: Provider) {
    let (group, kind) = match provider {
        Provider::Gcp => ("karpenter.k8s.gcp", "GCENodeClass"),
        Provider::Aws => ("karpenter.k8s.aws", "EC2NodeClass"),
        Provider::Azure => ("karpenter.azure.com", "AKSNodeClass"),
    };
    let (template, disruption) = (&mut spec.template.spec, &mut spec.disruption);
    let expire_after = std::mem::take(&mut disruption.expire_after);
    let consolidate_after = if *disruption == Default::default() { "" } else { "0s" };
    let class = &mut template.node_class_ref;
    let fields = [
        (&mut class.group, group),
        (&mut class.kind, kind),
        (&mut class.name, "NODE_CLASS"),
        (&mut template.expire_after, &expire_after),
        (&mut disruption.consolidate_after, consolidate_after),
    ];
    for (field, value) in fields.into_iter().filter(|(field, _)| field.is_empty()) {
        *field = value.into();
    }
    if disruption.consolidation_policy == "WhenUnderutilized" {
        disruption.consolidation_policy = "WhenEmptyOrUnderutilized".into();
    }
    template.kubelet = None;
}

/// Those of the old NodePools together, and never too low for the proposed nodes.
fn limits(scope: &Scope<'_>, pool: &NewPool<'_>) -> Resources {
    let (machine, nodes) = (pool.offer.machine, pool.summary.nodes as f64);
    let old: Vec<_> =
        pool.summary.replaces.iter().filter_map(|name| scope.snapshot.node_pool(name)).collect();
    let mut limits = Resources::default();
    old.iter().for_each(|it| limits.add(&it.spec.limits));
    for (name, sum) in limits.clone().iter() {
        let least = match name {
            CPU => Quantity::from_count((machine.vcpus * nodes) as i64),
            MEMORY => Quantity::from_bytes(((machine.memory_gib * nodes).ceil() as i64) << 30),
            // Smaller nodes need a higher count for the same capacity.
            "nodes" => Quantity::from_count(
                (sum.to_f64() * todays_vcpus(scope, pool) / machine.vcpus).max(nodes).ceil() as i64,
            ),
            _ => Quantity::default(),
        };
        let sum = match name {
            CPU => cpu_limit(scope, &pool.summary.replaces)
                .map(|cpu| Quantity::from_millis((cpu * 1000.0) as i64)),
            _ => old.iter().all(|it| it.spec.limits.get(name).is_some()).then_some(sum),
        };
        match sum {
            Some(sum) => limits.set(name, sum.max(least)),
            None => limits.remove(name),
        }
    }
    limits
}

fn todays_vcpus(scope: &Scope<'_>, pool: &NewPool<'_>) -> f64 {
    let nodes = pool.solved.set.nodes.iter().map(|&id| &scope.snapshot.nodes[id]);
    nodes.map(|node| node.allocatable(CPU).to_f64().ceil()).fold(0.0, f64::max)
}

/// The chosen type, and then its fallbacks. Karpenter launches the cheapest that it can get.
fn machine_types<'p>(pool: &NewPool<'p>) -> Vec<&'p str> {
    let chosen = pool.offer;
    let mut others: Vec<_> = pool
        .solved
        .offers
        .offers
        .iter()
        .filter(|it| {
            it.hourly > chosen.hourly
                && (it.machine.arch, it.machine.vcpus)
                    == (chosen.machine.arch, chosen.machine.vcpus)
                && it.machine.memory_gib >= chosen.machine.memory_gib
        })
        .collect();
    others.sort_by_key(|it| it.hourly.to_bits());
    [chosen]
        .into_iter()
        .chain(others)
        .take(1 + FALLBACK_TYPES)
        .map(|it| it.machine.name.as_str())
        .collect()
}
