//! The values that Kubernetes objects are made of, as in Go's `k8s.io/apimachinery`.

pub(crate) mod backoff;
pub(crate) mod hash;
pub(crate) mod labels;
pub(crate) mod names;
pub(crate) mod quantity;
pub(crate) mod resources;
pub(crate) mod selector;
mod setters;
pub(crate) mod time;
pub(crate) mod timeout;
pub(crate) mod write;
