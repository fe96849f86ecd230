//! Moving work off pools, and undoing it.
