//! The priority expander's ConfigMap.
