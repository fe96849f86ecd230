//! Why nodes will not scale down.
