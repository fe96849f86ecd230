//! What a machine's CPU, memory and GPUs each count for in its price.

/// A node's price is split between its resources as if they cost this much an hour: Compute
/// Engine's N1 rates. A GPU weighs its own list rate where that is known.
pub(super) const NOMINAL_VCPU: f64 = 0.031611;
pub(super) const NOMINAL_GIB: f64 = 0.004237;
pub(super) const NOMINAL_GPU: f64 = 1.0;

/// The weights of a machine's CPU, memory and GPUs, at the nominal rates.
pub(super) fn nominal_weights(vcpus: f64, memory_gib: f64, gpus: f64) -> [f64; 3] {
    [vcpus * NOMINAL_VCPU, memory_gib * NOMINAL_GIB, gpus * NOMINAL_GPU]
}
