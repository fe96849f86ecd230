//! Where a pool is, as its cloud's command line names that.

use super::words::Command;
use crate::{machine_types::Provider, optimize::scope::Scope, snapshot::Node};

/// What is unknown is a word in capitals, or left out if the command line has a default for it.
pub(super) struct Place {
    pub provider: Provider,
    pub cluster: String,
    /// GKE's location, EKS's region or AKS's resource group.
    pub location: String,
    /// Google's project or Azure's subscription.
    pub account: Option<String>,
}

impl Place {
    pub fn of(scope: &Scope<'_>, provider: Provider, pool: &str) -> Self {
        let snapshot = scope.snapshot;
        let described = |path| snapshot.described_pool(pool)?.setting(path)?.as_str();
        let node = snapshot.nodes_in(pool).next();
        let label = |key| node.and_then(|node| node.label(key));
        let context = scope.request.command_line.context.as_deref().or(snapshot
            .live
            .cluster
            .context
            .as_deref());
        let (cluster, location, account) = match provider {
            Provider::Gcp => {
                let link = |key| segment(described("selfLink")?, key);
                // gcloud names a context `gke_PROJECT_LOCATION_CLUSTER`.
                let named = |at| part(context?.strip_prefix("gke_")?, 3, at);
                let of_node = || node?.spec.provider_id.strip_prefix("gce://")?.split('/').next();
                (
                    link("clusters").or(named(2)),
                    link("locations").or(link("zones")).or(named(1)),
                    link("projects").or(named(0)).or_else(of_node),
                )
            }
            Provider::Aws => {
                let named = context
                    .filter(|it| it.starts_with("arn:"))
                    .and_then(|it| Some(it.split_once(":cluster/")?.1));
                (
                    described("clusterName").or(label("alpha.eksctl.io/cluster-name")).or(named),
                    node.and_then(Node::region),
                    None,
                )
            }
            Provider::Azure => {
                let id = |key| segment(described("id")?, key);
                // The nodes' resource group is `MC_GROUP_CLUSTER_REGION` unless the user named it.
                let named =
                    |at| part(label("kubernetes.azure.com/cluster")?.strip_prefix("MC_")?, 3, at);
                (
                    id("managedClusters").or(named(1)),
                    id("resourceGroups").or(named(0)),
                    id("subscriptions"),
                )
            }
        };
        let unknown_location = if provider == Provider::Azure { "GROUP" } else { "LOCATION" };
        Self {
            provider,
            cluster: cluster.unwrap_or("CLUSTER").into(),
            location: location.unwrap_or(unknown_location).into(),
            account: account.map(String::from),
        }
    }

    /// The start of the command that does this to a pool. The verbs are gcloud's, aws's and az's.
    pub fn command(&self, [gcloud, aws, az]: [&str; 3], pool: &str) -> Command {
        match self.provider {
            Provider::Gcp => Command::new(&format!("gcloud container node-pools {gcloud}"))
                .operand(pool)
                .value("--cluster", &self.cluster)
                .value("--location", &self.location)
                .values("--project", &self.account),
            Provider::Aws => Command::new(&format!("aws eks {aws}"))
                .value("--nodegroup-name", pool)
                .value("--cluster-name", &self.cluster)
                .value("--region", &self.location),
            Provider::Azure => Command::new(&format!("az aks nodepool {az}"))
                .value("--name", pool)
                .value("--resource-group", &self.location)
                .value("--cluster-name", &self.cluster)
                .values("--subscription", &self.account),
        }
    }

    /// An AKS cluster's resource id.
    pub fn azure_id(&self) -> String {
        let Self { cluster, location, .. } = self;
        self.account.as_ref().map_or("CLUSTER_ID".into(), |subscription| {
            format!("/subscriptions/{subscription}/resourceGroups/{location}/providers/Microsoft.ContainerService/managedClusters/{cluster}")
        })
    }
}

/// What follows `key` in a resource's path.
fn segment<'t>(path: &'t str, key: &str) -> Option<&'t str> {
    path.split('/').skip_while(|it| !it.eq_ignore_ascii_case(key)).nth(1)
}

/// One part of a name that has exactly so many, with `_` between them.
fn part(name: &str, parts: usize, at: usize) -> Option<&str> {
    name.split('_').nth(at).filter(|_| name.split('_').count() == parts)
}
