//! The gcloud, aws and az commands that create a pool. It starts empty, as a migration reserves its nodes.

use super::{NewPool, argument, effect_in_capitals};
use crate::machine_types::Provider;

/// A command, built up a flag at a time.
struct Command(Vec<String>);

impl Command {
    fn new(start: &str) -> Self {
        Self(vec![start.into()])
    }

    /// A flag with no values is left out.
    fn values(mut self, flag: &str, values: impl IntoIterator<Item = impl ToString>) -> Self {
        let values: Vec<_> = values.into_iter().map(|value| argument(&value.to_string())).collect();
        self.0.extend((!values.is_empty()).then(|| format!("{flag} {}", values.join(" "))));
        self
    }

    fn value(self, flag: &str, value: impl ToString) -> Self {
        self.values(flag, [value])
    }

    fn list(self, flag: &str, values: impl IntoIterator<Item = impl ToString>) -> Self {
        let values: Vec<_> = values.into_iter().map(|value| value.to_string()).collect();
        self.values(flag, (!values.is_empty()).then(|| values.join(",")))
    }

    fn words(mut self, words: &str, is_wanted: bool) -> Self {
        self.0.extend(is_wanted.then(|| words.into()));
        self
    }
}

pub(super) fn of(pool: &NewPool<'_>) -> String {
    let (name, machine_type, spot) =
        (&pool.summary.name, &pool.summary.machine_type, pool.summary.spot);
    let labels = pool.summary.labels.iter().map(|(key, value)| format!("{key}={value}"));
    let disk_gib = pool.choice.config.disk_gib;
    let command = match pool.choice.machine.provider {
        Provider::Gcp => Command::new(&format!("gcloud container node-pools create {name} --cluster CLUSTER --location LOCATION"))
            .value("--machine-type", machine_type)
            .words("--spot", spot)
            .list("--node-locations", pool.zones())
            .list("--node-labels", labels)
            .list("--node-taints", &pool.taints)
            .value("--max-pods-per-node", pool.max_pods())
            .values("--disk-size", disk_gib)
            .value("--num-nodes 0 --enable-autoscaling --total-min-nodes 0 --total-max-nodes", pool.max_nodes()),
        Provider::Aws => Command::new(&format!("aws eks create-nodegroup --nodegroup-name {name} --cluster-name CLUSTER --node-role ROLE_ARN --subnets SUBNETS"))
            .value("--instance-types", machine_type)
            .value("--ami-type", pool.eks_image())
            .words("--capacity-type SPOT", spot)
            .list("--labels", labels)
            .values("--taints", pool.taints.iter().map(|it| format!("key={},value={},effect={}", it.key, it.value, effect_in_capitals(it))))
            .values("--disk-size", disk_gib)
            .value("--scaling-config", format!("minSize=0,maxSize={},desiredSize=0", pool.max_nodes())),
        Provider::Azure => {
            let least = usize::from(pool.is_azure_system_pool());
            Command::new(&format!("az aks nodepool add --name {name} --resource-group GROUP --cluster-name CLUSTER"))
                .value("--node-vm-size", machine_type)
                .words("--mode System", pool.is_azure_system_pool())
                .words("--priority Spot --eviction-policy Delete --spot-max-price -1", spot)
                .values("--zones", pool.azure_zones())
                .values("--labels", labels)
                .list("--node-taints", &pool.taints)
                .value("--max-pods", pool.max_pods())
                .values("--node-osdisk-size", disk_gib)
                .value(&format!("--node-count {least} --enable-cluster-autoscaler --min-count {least} --max-count"), pool.max_nodes())
        }
    };
    command.0.join(" ")
}
