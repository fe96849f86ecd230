//! What the rules are told of a pod.

mod amounts;
mod volumes;
mod waiting_claims;

pub(crate) use self::{
    amounts::Amounts,
    volumes::{Attachment, PodVolumes},
    waiting_claims::can_bind,
};
use crate::snapshot::Pod;

/// What replicas have in common, worked out once.
pub(crate) struct PodProfile<'a> {
    /// Its place among the profiles of a simulation.
    pub id: usize,
    pub pod: &'a Pod,
    /// How many pods have it.
    pub replicas: usize,
    pub requests: Amounts,
    pub volumes: PodVolumes<'a>,
}
