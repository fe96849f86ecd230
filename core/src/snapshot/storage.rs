//! Persistent volumes and their claims.

use compact_str::CompactString as Str;

use super::{Metadata, NodeSelector, lean::lean};

lean! {
    pub(crate) struct PersistentVolume {
        metadata: Metadata,
        spec: VolumeSpec,
    }

    pub(crate) struct VolumeSpec {
        node_affinity: VolumeAffinity,
    }

    pub(crate) struct VolumeAffinity {
        required: Option<NodeSelector>,
    }

    /// A PersistentVolumeClaim.
    pub(crate) struct Claim {
        metadata: Metadata,
        spec: ClaimSpec,
        status: ClaimStatus,
    }

    pub(crate) struct ClaimSpec {
        volume_name: Str,
        storage_class_name: Str,
        access_modes: Box<[Str]>,
    }

    pub(crate) struct ClaimStatus {
        phase: Str,
    }
}
