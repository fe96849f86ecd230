//! What is known of each platform: how it names pools and groups, and how it marks its nodes.

use super::Node;

/// Where a node carries a name.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Field {
    Label(&'static str),
    Annotation(&'static str),
    /// An annotation that names a Machine, as `NAMESPACE/MACHINESET-SUFFIX`. The name is the MachineSet's.
    MachineSetOf(&'static str),
}

/// How a platform's autoscaler spells the id of a node's group.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum GroupIdForm {
    /// Nothing is known of it.
    Unknown,
    /// `{pool}` stands for the pool's name, and `<…>` for what a node does not tell.
    Pattern(&'static str),
    /// Nodes carry it whole.
    Carried(Field),
}

/// One way of naming pools. In commands, `{pool}` and `{max}` are filled in, and words in capitals are the user's to fill.
#[derive(Debug, PartialEq)]
pub(crate) struct Platform {
    pub name: &'static str,
    pub pool: Field,
    pub group_id: GroupIdForm,
    /// The command that lets a pool shrink to nothing.
    pub lower_minimum: Option<&'static str>,
    /// The command that removes a pool.
    pub remove: Option<&'static str>,
    /// The defaults of an autoscaler that the provider runs, where they are not the autoscaler's own.
    pub managed_flags: &'static [(&'static str, &'static str)],
}

use self::{Field::*, GroupIdForm::*};

/// The label, and its value, on the nodes of EKS Auto Mode.
pub(crate) const AUTO_MODE: (&str, &str) = ("eks.amazonaws.com/compute-type", "auto");

const KARPENTER: &str = "Karpenter";
const OKE_POOL_ID: Field = Annotation("oci.oraclecloud.com/node-pool-id");
/// It names the node's MachineSet or MachinePool.
pub(crate) const CLUSTER_API_OWNER: &str = "cluster.x-k8s.io/owner-name";
pub(crate) const OPENSHIFT_MACHINE: &str = "machine.openshift.io/machine";
const IGNORES_LOCAL_STORAGE: &[(&str, &str)] = &[("skip-nodes-with-local-storage", "false")];

const AKS: Platform = Platform {
    lower_minimum: Some(
        "az aks nodepool update --resource-group GROUP --cluster-name CLUSTER --name {pool} --update-cluster-autoscaler --min-count 0 --max-count {max}",
    ),
    remove: Some(
        "az aks nodepool delete --name {pool} --cluster-name CLUSTER --resource-group GROUP",
    ),
    managed_flags: IGNORES_LOCAL_STORAGE,
    ..platform("AKS", Label("kubernetes.azure.com/agentpool"), Pattern("aks-{pool}-<digits>-vmss"))
};

/// The first that a node matches is its platform: Karpenter's nodes carry their cloud's label too.
const PLATFORMS: &[Platform] = &[
    Platform {
        remove: Some("kubectl delete nodepool {pool}"),
        ..platform(KARPENTER, Label(super::NODE_POOL_LABEL), Unknown)
    },
    platform(KARPENTER, Label("karpenter.sh/provisioner-name"), Unknown),
    Platform {
        lower_minimum: Some(
            "gcloud container node-pools update {pool} --cluster CLUSTER --enable-autoscaling --min-nodes 0 --max-nodes {max}",
        ),
        remove: Some(
            "gcloud container node-pools delete {pool} --cluster CLUSTER --location LOCATION",
        ),
        managed_flags: IGNORES_LOCAL_STORAGE,
        ..platform(
            "GKE",
            Label("cloud.google.com/gke-nodepool"),
            Pattern("gke-<cluster>-{pool}-<hash>-grp"),
        )
    },
    Platform {
        lower_minimum: Some(
            "aws eks update-nodegroup-config --cluster-name CLUSTER --nodegroup-name {pool} --scaling-config minSize=0",
        ),
        remove: Some("aws eks delete-nodegroup --nodegroup-name {pool} --cluster-name CLUSTER"),
        ..platform("EKS", Label("eks.amazonaws.com/nodegroup"), Pattern("eks-{pool}-<uuid>"))
    },
    Platform {
        lower_minimum: Some("eksctl scale nodegroup --cluster CLUSTER --name {pool} --nodes-min 0"),
        remove: Some("eksctl delete nodegroup --name {pool} --cluster CLUSTER"),
        ..platform(
            "eksctl",
            Label("alpha.eksctl.io/nodegroup-name"),
            Pattern("eksctl-<cluster>-nodegroup-{pool}-NodeGroup-<random>"),
        )
    },
    AKS,
    Platform { pool: Label("agentpool"), ..AKS },
    Platform {
        lower_minimum: Some("kops edit instancegroup {pool}"),
        remove: Some("kops delete instancegroup {pool} --name CLUSTER"),
        ..platform("kOps", Label("kops.k8s.io/instancegroup"), Pattern("{pool}.<cluster>"))
    },
    platform("Cluster API", Annotation(CLUSTER_API_OWNER), Unknown),
    platform(
        "DigitalOcean",
        Label("doks.digitalocean.com/node-pool"),
        Carried(Label("doks.digitalocean.com/node-pool-id")),
    ),
    platform(
        "Scaleway",
        Label("k8s.scaleway.com/pool-name"),
        Carried(Label("k8s.scaleway.com/pool")),
    ),
    platform("Hetzner", Label("hcloud/node-group"), Carried(Label("hcloud/node-group"))),
    platform("Gardener", Label("worker.gardener.cloud/pool"), Unknown),
    platform("OpenShift", MachineSetOf(OPENSHIFT_MACHINE), Unknown),
    platform("OKE", Label("name"), Carried(OKE_POOL_ID)),
    platform("OKE", OKE_POOL_ID, Carried(OKE_POOL_ID)),
];

/// Each label, and the value with which it marks a spot node. An empty one stands for any.
const SPOT_MARKERS: &[(&str, &str)] = &[
    ("cloud.google.com/gke-spot", "true"),
    ("cloud.google.com/gke-preemptible", "true"),
    ("cloud.google.com/gke-provisioning", "spot"),
    ("eks.amazonaws.com/capacityType", "spot"),
    ("kubernetes.azure.com/scalesetpriority", "spot"),
    ("kubernetes.azure.com/priority", "spot"),
    (super::CAPACITY_TYPE_LABEL, "spot"),
    ("node-lifecycle", "spot"),
    ("lifecycle", "Ec2Spot"),
    ("lifecycle", "spot"),
    ("node.kubernetes.io/lifecycle", "spot"),
    ("spotinst.io/node-lifecycle", "spot"),
    ("node-role.kubernetes.io/spot-worker", "true"),
    ("cluster.x-k8s.io/interruptible", ""),
    ("machine.openshift.io/interruptible-instance", ""),
];

/// The same for nodes that no autoscaler adds or removes, with what each is.
const UNSCALED_MARKERS: &[(&str, &str, &str)] = &[
    ("node-role.kubernetes.io/control-plane", "", "a control-plane node"),
    ("node-role.kubernetes.io/master", "", "a control-plane node"),
    ("eks.amazonaws.com/compute-type", "fargate", "a serverless node"),
    ("type", "virtual-kubelet", "a virtual node"),
    ("node-role.kubernetes.io/virtual-node", "", "a virtual node"),
];

const fn platform(name: &'static str, pool: Field, group_id: GroupIdForm) -> Platform {
    Platform { name, pool, group_id, lower_minimum: None, remove: None, managed_flags: &[] }
}

impl Field {
    pub fn key(self) -> &'static str {
        let (Label(key) | Annotation(key) | MachineSetOf(key)) = self;
        key
    }

    pub fn of(self, node: &Node) -> Option<&str> {
        let value = match self {
            Label(key) => node.label(key)?,
            Annotation(key) => node.metadata.annotations.get(key)?,
            MachineSetOf(key) => {
                node.metadata.annotations.get(key)?.rsplit('/').next()?.rsplit_once('-')?.0
            }
        };
        Some(value).filter(|value| !value.is_empty())
    }
}

impl Platform {
    /// The platform whose pools this label or annotation names.
    pub fn with_key(key: &str) -> Option<&'static Self> {
        PLATFORMS.iter().find(|platform| platform.pool.key() == key)
    }

    pub fn pool_of<'n>(&self, node: &'n Node) -> Option<&'n str> {
        // OKE's label is too common a word to mean anything by itself.
        let is_its_node = self.group_id != Carried(OKE_POOL_ID) || OKE_POOL_ID.of(node).is_some();
        self.pool.of(node).filter(|_| is_its_node)
    }
}

/// Whether pods can select a pool by this key, which they cannot if it is an annotation's.
pub(crate) fn is_label(key: &str) -> bool {
    Platform::with_key(key).is_none_or(|platform| matches!(platform.pool, Label(_)))
}

/// Whether some platform marks spot nodes with this label.
pub(crate) fn is_spot_label(key: &str) -> bool {
    SPOT_MARKERS.iter().any(|(marker, _)| *marker == key)
}

impl Node {
    /// Every platform that gives it a pool, the one that scales it first.
    pub(crate) fn platforms(&self) -> impl Iterator<Item = (&'static Platform, &str)> {
        PLATFORMS.iter().filter_map(|platform| Some((platform, platform.pool_of(self)?)))
    }

    pub(crate) fn platform(&self) -> Option<&'static Platform> {
        self.platforms().next().map(|(platform, _)| platform)
    }

    /// Its platform, if the node shows that the provider runs the cluster, and so its autoscaler.
    pub(crate) fn managed_platform(&self) -> Option<&'static Platform> {
        let provider_id = &self.spec.provider_id;
        let is_gke = self.status.node_info.kubelet_version.contains("-gke")
            || provider_id.starts_with("gce://")
                && (provider_id.contains("/gke-") || provider_id.contains("/gk3-"));
        let is_aks = provider_id.starts_with("azure://") || AKS.pool.of(self).is_some();
        self.platform().filter(|platform| !platform.managed_flags.is_empty() && (is_gke || is_aks))
    }

    /// Its availability zone.
    pub fn zone(&self) -> Option<&str> {
        let legacy = || self.label("failure-domain.beta.kubernetes.io/zone");
        self.label("topology.kubernetes.io/zone").or_else(legacy)
    }

    /// Whether its labels say that it is a spot or preemptible machine.
    pub fn is_spot(&self) -> bool {
        self.is_marked_spot || SPOT_MARKERS.iter().any(|(key, value)| self.has_marker(key, value))
    }

    /// What it is, if it is a node that no autoscaler adds or removes.
    pub(crate) fn unscaled_role(&self) -> Option<&'static str> {
        UNSCALED_MARKERS
            .iter()
            .find(|(key, value, _)| self.has_marker(key, value))
            .map(|(.., role)| *role)
    }

    /// Whether Karpenter, rather than the cluster autoscaler, adds and removes it.
    pub(crate) fn is_karpenter(&self) -> bool {
        PLATFORMS.iter().take_while(|it| it.name == KARPENTER).any(|it| it.pool.of(self).is_some())
    }

    pub(crate) fn is_auto_mode(&self) -> bool {
        self.has_marker(AUTO_MODE.0, AUTO_MODE.1)
    }

    /// Whether it belongs to a GKE Autopilot cluster.
    pub(crate) fn is_autopilot(&self) -> bool {
        self.name().starts_with("gk3-")
    }

    fn has_marker(&self, key: &str, wanted: &str) -> bool {
        self.label(key).is_some_and(|value| wanted.is_empty() || value.eq_ignore_ascii_case(wanted))
    }
}
