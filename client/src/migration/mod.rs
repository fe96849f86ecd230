//! Applies the plans that move work off pools, and undoes them.
