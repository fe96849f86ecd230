//! What has a say in a pod's requests and a workload's replicas, besides its template.

use compact_str::CompactString as Str;

use super::{Metadata, Owner, OwnerReference, Snapshot, in_namespace, lean::lean};
use crate::apimachinery::resources::Resources;

lean! {
    /// A HorizontalPodAutoscaler.
    pub(crate) struct Scaler {
        metadata: Metadata,
        spec: ScalerSpec,
    }

    pub(crate) struct ScalerSpec {
        scale_target_ref: OwnerReference,
        min_replicas: Option<i32>,
        max_replicas: i32,
        metrics: Box<[ScalerMetric]>,
        /// What `autoscaling/v1` has in place of the metrics.
        #[serde(rename = "targetCPUUtilizationPercentage")]
        target_cpu_utilization: Option<u32>,
    }

    /// One that goes by neither is kept empty, so that the others keep their places.
    pub(crate) struct ScalerMetric {
        resource: Option<ResourceMetric>,
        container_resource: Option<ResourceMetric>,
    }

    pub(crate) struct ResourceMetric {
        name: Str,
        container: Str,
        target: MetricTarget,
    }

    pub(crate) struct MetricTarget {
        average_utilization: Option<u32>,
    }

    /// A VerticalPodAutoscaler.
    pub(crate) struct VerticalScaler {
        metadata: Metadata,
        spec: VerticalScalerSpec,
    }

    pub(crate) struct VerticalScalerSpec {
        target_ref: OwnerReference,
        update_policy: UpdatePolicy,
    }

    pub(crate) struct UpdatePolicy {
        /// Unquoted in YAML, `Off` may arrive as a boolean.
        #[serde(deserialize_with = "crate::parsing::scalar::deserialize")]
        update_mode: Str,
    }

    pub(crate) struct LimitRange {
        metadata: Metadata,
        spec: LimitRangeSpec,
    }

    pub(crate) struct LimitRangeSpec {
        limits: Box<[LimitRangeItem]>,
    }

    pub(crate) struct LimitRangeItem {
        r#type: Str,
        min: Resources,
        max: Resources,
        default: Resources,
        default_request: Resources,
        max_limit_request_ratio: Resources,
    }
}

impl Owner<'_> {
    fn is(self, reference: &OwnerReference) -> bool {
        reference.kind == self.kind && reference.name == self.name
    }
}

impl Snapshot {
    pub(crate) fn scaler_of(&self, workload: Owner<'_>) -> Option<&Scaler> {
        let scalers = in_namespace(&self.scalers, workload.namespace);
        scalers.iter().find(|scaler| workload.is(&scaler.spec.scale_target_ref))
    }

    /// The VerticalPodAutoscaler that sets its pods' requests, and does not only recommend them.
    pub(crate) fn vertical_scaler_of(&self, workload: Owner<'_>) -> Option<&VerticalScaler> {
        in_namespace(&self.vertical_scalers, workload.namespace).iter().find(|scaler| {
            workload.is(&scaler.spec.target_ref)
                && !matches!(&*scaler.spec.update_policy.update_mode, "Off" | "false")
        })
    }

    /// A namespace's limits for each `Container`, or for each `Pod`.
    pub(crate) fn limit_ranges(&self, namespace: &str, of: &str) -> Vec<&LimitRangeItem> {
        let ranges = in_namespace(&self.limit_ranges, namespace).iter();
        ranges.flat_map(|range| &range.spec.limits).filter(|item| item.r#type == of).collect()
    }
}
