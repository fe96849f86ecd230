//! The kinds of object that a snapshot holds.

use std::fmt;

use serde::{Deserialize, Serialize};

macro_rules! kinds {
    ($($kind:ident: $api_version:literal, $plural:literal;)*) => {
        /// A kind of object that a [`Snapshot`](super::Snapshot) holds.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        #[non_exhaustive]
        pub enum Kind {
            $(#[doc = concat!("`", $plural, "` in `", $api_version, "`.")] $kind,)*
        }

        impl Kind {
            /// Every kind.
            pub const ALL: &[Self] = &[$(Self::$kind),*];

            /// The object's `kind`.
            pub fn name(self) -> &'static str {
                match self { $(Self::$kind => stringify!($kind),)* }
            }

            fn named(name: &str) -> Option<Self> {
                match name { $(stringify!($kind) => Some(Self::$kind),)* _ => None }
            }

            /// The object's `apiVersion`.
            pub fn api_version(self) -> &'static str {
                match self { $(Self::$kind => $api_version,)* }
            }

            /// The name of its resource, as in a URL or a Role.
            pub fn plural(self) -> &'static str {
                match self { $(Self::$kind => $plural,)* }
            }
        }
    };
}

kinds! {
    Node: "v1", "nodes";
    Pod: "v1", "pods";
    Namespace: "v1", "namespaces";
    ConfigMap: "v1", "configmaps";
    PodDisruptionBudget: "policy/v1", "poddisruptionbudgets";
    Deployment: "apps/v1", "deployments";
    ReplicaSet: "apps/v1", "replicasets";
    StatefulSet: "apps/v1", "statefulsets";
    DaemonSet: "apps/v1", "daemonsets";
    Job: "batch/v1", "jobs";
    ReplicationController: "v1", "replicationcontrollers";
    HorizontalPodAutoscaler: "autoscaling/v2", "horizontalpodautoscalers";
    VerticalPodAutoscaler: "autoscaling.k8s.io/v1", "verticalpodautoscalers";
    LimitRange: "v1", "limitranges";
    PersistentVolume: "v1", "persistentvolumes";
    PersistentVolumeClaim: "v1", "persistentvolumeclaims";
    PodMetrics: "metrics.k8s.io/v1beta1", "pods";
    StorageClass: "storage.k8s.io/v1", "storageclasses";
    CSINode: "storage.k8s.io/v1", "csinodes";
    CSIDriver: "storage.k8s.io/v1", "csidrivers";
    Service: "v1", "services";
    ValidatingWebhookConfiguration: "admissionregistration.k8s.io/v1", "validatingwebhookconfigurations";
    MutatingWebhookConfiguration: "admissionregistration.k8s.io/v1", "mutatingwebhookconfigurations";
    APIService: "apiregistration.k8s.io/v1", "apiservices";
    CronJob: "batch/v1", "cronjobs";
    NodePool: "karpenter.sh/v1", "nodepools";
    NodeClaim: "karpenter.sh/v1", "nodeclaims";
    MachineDeployment: "cluster.x-k8s.io/v1beta1", "machinedeployments";
    MachineSet: "cluster.x-k8s.io/v1beta1", "machinesets";
}

impl Kind {
    /// Its API group; empty for the core group.
    pub fn group(self) -> &'static str {
        group_of(self.api_version())
    }

    /// Looks at the group too: custom resources reuse names such as `Node` and `Job`.
    pub(crate) fn find(api_version: &str, name: &str) -> Option<Self> {
        let kind = Self::named(name)?;
        (api_version.is_empty()
            || api_version == kind.api_version()
            || group_of(api_version) == kind.group())
        .then_some(kind)
    }

    pub(crate) fn is_namespaced(self) -> bool {
        !matches!(self, Self::Node | Self::Namespace | Self::PersistentVolume)
            && !matches!(self.group(), "storage.k8s.io" | "karpenter.sh")
            && !self.extends_the_api()
    }

    fn extends_the_api(self) -> bool {
        matches!(self.group(), "admissionregistration.k8s.io" | "apiregistration.k8s.io")
    }

    /// Whether only some clusters have it.
    fn is_custom_resource(self) -> bool {
        matches!(self.group(), "karpenter.sh" | "cluster.x-k8s.io" | "autoscaling.k8s.io")
    }

    /// Whether it is read in passing: an answer that needs it says so, and others never miss it.
    #[doc(hidden)]
    pub fn is_optional(self) -> bool {
        self.is_custom_resource()
            || self.extends_the_api()
            || matches!(self, Self::Service | Self::CronJob | Self::PodMetrics | Self::LimitRange)
            || self.group() == "storage.k8s.io"
    }

    /// The command, for a POSIX shell, that dumps every kind. kubectl refuses a kind that the server
    /// lacks, so it first asks which of the others are there. `with_karpenter` insists on those two.
    #[doc(hidden)]
    pub fn dump_command(with_karpenter: bool) -> String {
        let (mut always, mut if_served) = (Vec::new(), Vec::new());
        for kind in Self::ALL {
            let full_name = format!("{}.{}", kind.plural(), kind.group());
            if with_karpenter && kind.group() == "karpenter.sh" {
                always.push(full_name);
            } else if kind.is_custom_resource() || *kind == Self::PodMetrics {
                if_served.push(full_name);
            } else {
                always.push(kind.plural().into());
            }
        }
        let (always, if_served) = (always.join(","), if_served.join("|"));
        let served = format!("kubectl api-resources -o name | grep -xE '{if_served}'");
        format!(
            "kubectl get {always}$({served} | sed 's/^/,/' | tr -d '\\n') -A -o json > cluster.json"
        )
    }
}

fn group_of(api_version: &str) -> &str {
    api_version.split_once('/').map_or("", |(group, _)| group)
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}
