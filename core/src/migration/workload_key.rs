//! How a run names a workload.

use std::fmt;

use compact_str::CompactString as Str;

use crate::snapshot::{Kind, Pod};

/// A pod's owner, as far as the pod alone tells.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct WorkloadKey {
    /// Its namespace.
    pub namespace: Str,
    pub(super) kind: Str,
    /// Its name.
    pub name: Str,
}

impl WorkloadKey {
    pub(crate) fn of(pod: &Pod) -> Self {
        let owner = pod.owner();
        Self { namespace: owner.namespace.into(), kind: owner.kind.into(), name: owner.name.into() }
    }

    pub(super) fn new(kind: Kind, namespace: &str, name: &str) -> Self {
        Self { namespace: namespace.into(), kind: kind.name().into(), name: name.into() }
    }
}

impl fmt::Display for WorkloadKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}/{}", self.kind, self.namespace, self.name)
    }
}

/// The kind of the workload behind `key`, if it is one of Kubernetes' own.
pub(super) fn built_in_kind(key: &WorkloadKey, pod: &Pod) -> Option<Kind> {
    if pod.released_by().is_none() {
        // An operator may have a StatefulSet of its own, in another API group.
        pod.metadata.controller()?.known_kind()?;
    }
    Kind::find("", &key.kind)
}
