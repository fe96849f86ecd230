//! A hash for names and records that are stored in a cluster.

/// The 64-bit FNV-1a hash. Undo records hold it, so it must never change.
pub(crate) fn fingerprint(text: &str) -> u64 {
    let step = |sum: u64, byte: u8| (sum ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
    text.bytes().fold(0xcbf2_9ce4_8422_2325, step)
}
