//! The `kubelet` decisions.
