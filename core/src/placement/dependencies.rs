//! The pods that the API server itself calls: backends of admission webhooks and aggregated APIs.

use crate::{
    Selector, Snapshot,
    snapshot::{Kind, Pod, Service, ServiceTarget, Webhook, find, in_namespace},
};

/// Something that fails for the whole cluster while a Service has no backend.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Dependency {
    /// Such as `the webhook pods.policy.example` or `the API v1beta1.metrics.k8s.io`.
    pub what: String,
    pub service: Service,
    /// Whether no other pod behind the Service is Ready.
    pub is_last_backend: bool,
    /// Whether the pod's own replacement cannot be created while it is down.
    pub admits_own_pods: bool,
}

/// The fail-closed webhook or aggregated API that the pod backs. Of several, it is the one that
/// would suffer most from the pod's eviction.
pub(crate) fn depended_on(snapshot: &Snapshot, pod: &Pod) -> Option<Dependency> {
    let backed = |target: &ServiceTarget| {
        let named = target.service.as_ref().filter(|it| it.namespace == pod.namespace())?;
        find(&snapshot.services, &named.namespace, &named.name).filter(|it| it.selects(pod))
    };
    let dependency = |what, service: &Service, admits_own_pods| {
        let is_other_backend = |other: &Pod| {
            other.name() != pod.name()
                && other.is_live()
                && other.is_healthy()
                && service.selects(other)
        };
        let neighbours = in_namespace(&snapshot.pods, pod.namespace());
        let is_last_backend = !neighbours.iter().any(is_other_backend);
        Dependency { what, service: service.clone(), is_last_backend, admits_own_pods }
    };
    let webhooks = snapshot.webhooks.values().flatten().flat_map(|it| &it.webhooks);
    let webhooks = webhooks.filter(|webhook| webhook.fails_closed()).filter_map(|webhook| {
        let service = backed(&webhook.client_config)?;
        let what = format!("the webhook {}", webhook.name);
        Some(dependency(what, service, is_called_for(snapshot, webhook, pod)))
    });
    let apis = snapshot.api_services.iter().filter_map(|api| {
        let service = backed(&api.spec)?;
        Some(dependency(format!("the API {}", api.metadata.name), service, false))
    });
    webhooks.chain(apis).min_by_key(|it| (!it.is_last_backend, !it.admits_own_pods))
}

/// Whether the webhook may be asked to admit such a pod. Its `matchConditions` are taken to hold,
/// and so is a test of namespace labels that the snapshot does not have.
fn is_called_for(snapshot: &Snapshot, webhook: &Webhook, pod: &Pod) -> bool {
    let selects_namespace = |selector: &Selector| {
        !snapshot.has(Kind::Namespace) && selector.reads_namespace_labels()
            || snapshot.selects_namespace(selector, pod.namespace())
    };
    webhook.rules.iter().any(|rule| rule.covers_new_pods())
        && webhook.namespace_selector.as_ref().is_none_or(selects_namespace)
        && webhook.object_selector.as_ref().is_none_or(|it| it.matches(pod.labels()))
}
