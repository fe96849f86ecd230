//! Cluster API's MachineDeployments and MachineSets, with the annotations for scaling from zero.

use compact_str::CompactString as Str;

use super::DescribedPool;
use crate::{
    Quantity,
    apimachinery::resources::{CPU, MEMORY},
    snapshot::{Metadata, NodeTaint, lean::lean},
};

const DEFAULT_MAX_PODS: i64 = 110;

lean! {
    /// A MachineDeployment or a MachineSet.
    pub(crate) struct MachineGroup {
        metadata: Metadata,
        spec: MachineGroupSpec,
    }

    pub(crate) struct MachineGroupSpec {
        template: MachineTemplate,
    }

    pub(crate) struct MachineTemplate {
        spec: MachineSpec,
    }

    pub(crate) struct MachineSpec {
        failure_domain: Str,
    }
}

impl MachineGroup {
    /// The pool that it stands for. A MachineSet of a MachineDeployment is no pool of its own.
    pub(in crate::snapshot) fn describe(&self) -> Option<DescribedPool> {
        if self.metadata.controller().is_some_and(|owner| owner.kind == "MachineDeployment") {
            return None;
        }
        let bound = |end| {
            let key = format!("cluster.x-k8s.io/cluster-api-autoscaler-node-group-{end}-size");
            self.metadata.annotations.get(&key)?.parse().ok()
        };
        let zone = Some(&self.spec.template.spec.failure_domain).filter(|zone| !zone.is_empty());
        let mut pool = DescribedPool {
            metadata: Metadata {
                name: self.metadata.name.clone(),
                labels: self.pairs("labels").collect(),
                ..Metadata::default()
            },
            source: super::CLUSTER_API.into(),
            taints: self.list("taints").filter_map(NodeTaint::parse).collect(),
            zones: zone.cloned().into_iter().collect(),
            is_autoscaled: bound("max").is_some(),
            min_size: bound("min"),
            max_size: bound("max"),
            ..DescribedPool::default()
        };
        // As for the autoscaler, the other annotations count only beside these two.
        if let (Some(cpu), Some(memory)) = (self.amount("cpu"), self.amount("memory")) {
            let pods = self.amount("maxPods").unwrap_or(Quantity::from_count(DEFAULT_MAX_PODS));
            let others = [
                ("ephemeral-storage", self.amount("ephemeral-disk")),
                (self.annotation("gpu-type").unwrap_or("nvidia.com/gpu"), self.amount("gpu-count")),
            ];
            let given = others.into_iter().filter_map(|(name, amount)| Some((name, amount?)));
            for (name, amount) in given.chain([(CPU, cpu), (MEMORY, memory), ("pods", pods)]) {
                pool.capacity.set(name, amount);
            }
        }
        for (driver, count) in self.pairs("csi-driver") {
            if let Ok(count) = count.parse() {
                pool.volume_limits.set(driver, count);
            }
        }
        Some(pool)
    }

    fn annotation(&self, name: &str) -> Option<&str> {
        self.metadata.annotations.get(&format!("capacity.cluster-autoscaler.kubernetes.io/{name}"))
    }

    fn amount(&self, name: &str) -> Option<Quantity> {
        self.annotation(name)?.parse().ok()
    }

    fn list(&self, name: &str) -> impl Iterator<Item = &str> {
        self.annotation(name).unwrap_or_default().split(',').map(str::trim)
    }

    fn pairs(&self, name: &str) -> impl Iterator<Item = (&str, &str)> {
        self.list(name).filter_map(|pair| pair.split_once('='))
    }
}
