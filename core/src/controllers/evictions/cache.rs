//! What the webhook keeps of the cluster: no more than its answers need.

use std::sync::{Arc, LazyLock};

use serde::{Deserialize, de::DeserializeOwned};

use super::{EvictionGuard, has_opted_out};
use crate::{
    snapshot::{
        Budget, Claim, Kind, Metadata, Namespace, Node, Object, Pod, PodSpec, Service, Workload,
    },
    undo::release::TEMPLATE_HASH,
};

static NO_SPEC: LazyLock<Arc<PodSpec>> = LazyLock::new(Arc::default);

/// An object of a kind that the webhook watches.
pub trait Cached: Object + DeserializeOwned {
    /// That kind.
    const KIND: Kind;

    /// Takes it in as it is now.
    fn store(self, guard: &mut EvictionGuard);

    /// Takes in that it is gone.
    fn remove(&self, guard: &mut EvictionGuard);

    /// Forgets those of its kind that a fresh list has not shown.
    fn retain(guard: &mut EvictionGuard, was_listed: &dyn Fn(&Metadata) -> bool);
}

/// Declares, for each kind, where its objects are kept and what is kept of each.
macro_rules! cached {
    ($($name:ident($type:ty): $kind:ident, |$cluster:ident| $list:expr, $slim:expr;)*) => {$(
        #[doc = concat!("A ", stringify!($kind), ", on its way into an [`EvictionGuard`].")]
        #[derive(Clone, Debug, Deserialize)]
        #[serde(transparent)]
        pub struct $name($type);

        impl Object for $name {
            fn metadata(&self) -> &Metadata {
                &self.0.metadata
            }
        }

        impl Cached for $name {
            const KIND: Kind = Kind::$kind;

            fn store(mut self, guard: &mut EvictionGuard) {
                self.0.metadata.managed_fields = Box::default();
                let $cluster = &mut guard.cluster;
                let slim: fn($type) -> Option<$type> = $slim;
                let list = $list;
                let place = place_in(list, self.metadata());
                put(list, place, slim(self.0));
            }

            fn remove(&self, guard: &mut EvictionGuard) {
                let $cluster = &mut guard.cluster;
                let list = $list;
                let place = place_in(list, self.metadata());
                put(list, place, None);
            }

            fn retain(guard: &mut EvictionGuard, was_listed: &dyn Fn(&Metadata) -> bool) {
                let $cluster = &mut guard.cluster;
                $list.retain(|object| was_listed(&object.metadata));
            }
        }
    )*};
}

cached! {
    CachedPod(Pod): Pod, |cluster| &mut cluster.pods, slim_pod;
    CachedDeployment(Workload): Deployment,
        |cluster| cluster.workloads.entry(Kind::Deployment).or_default(), slim_deployment;
    CachedNode(Node): Node, |cluster| &mut cluster.nodes, leaving_node;
    CachedNamespace(Namespace): Namespace, |cluster| &mut cluster.namespaces,
        |it| has_opted_out(&it.metadata).then_some(it);
    CachedService(Service): Service, |cluster| &mut cluster.services,
        |it| it.spec.selector.get(TEMPLATE_HASH).is_some().then_some(it);
    CachedBudget(Budget): PodDisruptionBudget, |cluster| &mut cluster.budgets, Some;
    CachedClaim(Claim): PersistentVolumeClaim, |cluster| &mut cluster.claims, Some;
}

fn place_in<T: Object>(sorted: &[T], metadata: &Metadata) -> Result<usize, usize> {
    sorted.binary_search_by(|object| object.metadata().key().cmp(&metadata.key()))
}

fn put<T>(sorted: &mut Vec<T>, place: Result<usize, usize>, object: Option<T>) {
    match (place, object) {
        (Ok(at), Some(object)) => sorted[at] = object,
        (Err(at), Some(object)) => sorted.insert(at, object),
        (Ok(at), None) => drop(sorted.remove(at)),
        (Err(_), None) => {}
    }
}

/// Of a pod's spec, only its volumes and their mounts matter.
fn slim_pod(mut pod: Pod) -> Option<Pod> {
    if pod.spec.volumes.is_empty() {
        pod.spec = NO_SPEC.clone();
    }
    (pod.owner().kind == "Deployment").then_some(pod)
}

fn slim_deployment(mut deployment: Workload) -> Option<Workload> {
    deployment.spec.template.spec = NO_SPEC.clone();
    deployment.spec.template.metadata = Metadata::default();
    Some(deployment)
}

/// Only the nodes that somebody is emptying are kept, and only their names.
fn leaving_node(node: Node) -> Option<Node> {
    let Metadata { name, uid, .. } = node.metadata.clone();
    let metadata = Metadata { name, uid, ..Metadata::default() };
    node.is_being_emptied().then(|| Node { metadata, ..Node::default() })
}
