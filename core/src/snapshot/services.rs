//! Services, and the admission webhooks and aggregated APIs that the API server calls through them.

use compact_str::CompactString as Str;

use super::{Metadata, Pod, Snapshot, in_namespace, lean::lean};
use crate::{Labels, Selector};

lean! {
    pub(crate) struct Service {
        metadata: Metadata,
        spec: ServiceSpec,
    }

    pub(crate) struct ServiceSpec {
        selector: Labels,
        r#type: Str,
    }

    /// A ValidatingWebhookConfiguration or a MutatingWebhookConfiguration.
    pub(crate) struct WebhookConfiguration {
        metadata: Metadata,
        webhooks: Box<[Webhook]>,
    }

    pub(crate) struct Webhook {
        name: Str,
        failure_policy: Str,
        client_config: ServiceTarget,
        rules: Box<[WebhookRule]>,
        namespace_selector: Option<Selector>,
        object_selector: Option<Selector>,
    }

    pub(crate) struct WebhookRule {
        api_groups: Box<[Str]>,
        operations: Box<[Str]>,
        resources: Box<[Str]>,
        scope: Str,
    }

    pub(crate) struct ApiService {
        metadata: Metadata,
        spec: ServiceTarget,
    }

    /// Where the API server sends its calls. It has no Service if they go to a URL, or stay local.
    pub(crate) struct ServiceTarget {
        service: Option<ServiceReference>,
    }

    pub(crate) struct ServiceReference {
        namespace: Str,
        name: Str,
    }
}

impl Service {
    /// One with no selector has its endpoints managed by somebody else, and selects no pod.
    pub fn selects(&self, pod: &Pod) -> bool {
        let selector = &self.spec.selector;
        self.metadata.namespace == pod.metadata.namespace
            && !selector.is_empty()
            && selector.iter().all(|(key, value)| pod.labels().get(key) == Some(value))
    }
}

impl Webhook {
    /// Whether the requests that it is for are refused while it is down, as they are by default.
    pub fn fails_closed(&self) -> bool {
        self.failure_policy != "Ignore" && !self.rules.is_empty()
    }
}

impl WebhookRule {
    /// Whether it covers creating a pod, or binding one to its node.
    pub fn covers_new_pods(&self) -> bool {
        let has = |list: &[Str], wanted: &[&str]| list.iter().any(|it| wanted.contains(&&**it));
        has(&self.api_groups, &["", "*"])
            && has(&self.operations, &["CREATE", "*"])
            && has(&self.resources, &["pods", "*", "*/*", "pods/*", "pods/binding"])
            && self.scope != "Cluster"
    }
}

impl Snapshot {
    pub(crate) fn services_of<'a>(&'a self, pod: &'a Pod) -> impl Iterator<Item = &'a Service> {
        in_namespace(&self.services, pod.namespace()).iter().filter(|it| it.selects(pod))
    }

    /// Whether a Service or a PodDisruptionBudget selects the pod, and tests this label to do so.
    pub(crate) fn selects_by_label(&self, pod: &Pod, key: &str) -> bool {
        let tests_key = |selector: &Selector| {
            selector.match_labels.get(key).is_some()
                || selector.match_expressions.iter().any(|test| test.key == key)
        };
        let mut budgets = in_namespace(&self.budgets, pod.namespace()).iter();
        self.services_of(pod).any(|service| service.spec.selector.get(key).is_some())
            || budgets.any(|it| it.spec.selector.as_ref().is_some_and(tests_key) && it.covers(pod))
    }
}
