//! Kubernetes I/O for poolwright.
