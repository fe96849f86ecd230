//! What lets one piece of code handle every kind of object.

use super::Metadata;

/// An object of the lean model.
pub trait Object {
    /// Its name, labels and the like.
    fn metadata(&self) -> &Metadata;
}

macro_rules! objects {
    ($($type:ty),*) => {$(
        impl Object for $type {
            fn metadata(&self) -> &Metadata {
                &self.metadata
            }
        }
    )*};
}
objects!(
    super::Node,
    super::Pod,
    super::Namespace,
    super::ConfigMap,
    super::Budget,
    super::Workload,
    super::CronJob,
    super::Scaler,
    super::VerticalScaler,
    super::LimitRange,
    super::PersistentVolume,
    super::Claim,
    super::PodMetrics,
    super::StorageClass,
    super::CsiNode,
    super::CsiDriver,
    super::Service,
    super::WebhookConfiguration,
    super::ApiService,
    super::NodePool,
    super::NodeClaim,
    super::MachineGroup,
    super::DescribedPool
);
