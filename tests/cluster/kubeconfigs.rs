//! Kubeconfigs behave as in kubectl.
