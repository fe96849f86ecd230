//! Sizing a container by the size of the cluster.
