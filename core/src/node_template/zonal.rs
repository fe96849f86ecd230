//! One sort of node in each of several zones.

use std::{cell::OnceCell, ops::Index, rc::Rc};

use super::NodeTemplate;
use crate::machine_types::ZONE;

/// The labels by which an estimate tells its zone.
const ZONE_LABELS: [&str; 5] = [
    ZONE,
    "failure-domain.beta.kubernetes.io/zone",
    "topology.gke.io/zone",
    "topology.ebs.csi.aws.com/zone",
    "topology.disk.csi.azure.com/zone",
];

pub(crate) fn is_zone_label(key: &str) -> bool {
    ZONE_LABELS.contains(&key)
}

/// A template for each zone. Most machine types are ruled out by their first zone's alone, so the
/// others are made when they are asked for.
#[derive(Default)]
pub(crate) struct ZonalTemplates {
    first: Option<Box<NodeTemplate>>,
    other_zones: Rc<[String]>,
    others: OnceCell<Vec<NodeTemplate>>,
}

impl ZonalTemplates {
    /// `first` is an estimate from a machine type.
    pub fn new(first: NodeTemplate, other_zones: Rc<[String]>) -> Self {
        Self { first: Some(first.into()), other_zones, others: OnceCell::new() }
    }

    pub fn len(&self) -> usize {
        usize::from(self.first.is_some()) + self.other_zones.len()
    }

    pub fn iter(&self) -> impl Iterator<Item = &NodeTemplate> {
        (0..self.len()).map(|zone| &self[zone])
    }

    fn in_other_zones(&self, first: &NodeTemplate) -> Vec<NodeTemplate> {
        let in_zone = |zone: &String| {
            let mut template = first.clone();
            let relabel =
                |(key, value)| (key, if is_zone_label(key) { zone.as_str() } else { value });
            template.node.metadata.labels = first.node.labels().iter().map(relabel).collect();
            template
        };
        self.other_zones.iter().map(in_zone).collect()
    }
}

impl Index<usize> for ZonalTemplates {
    type Output = NodeTemplate;

    fn index(&self, zone: usize) -> &NodeTemplate {
        let first = self.first.as_deref().map_or(&[][..], std::slice::from_ref);
        match zone.checked_sub(1) {
            None => &first[0],
            Some(at) => &self.others.get_or_init(|| self.in_other_zones(&first[0]))[at],
        }
    }
}

impl From<Vec<NodeTemplate>> for ZonalTemplates {
    fn from(templates: Vec<NodeTemplate>) -> Self {
        let mut templates = templates.into_iter();
        let first = templates.next().map(Box::new);
        let zones = templates.as_slice().iter().map(|it| it.node.zone().unwrap_or_default().into());
        Self { first, other_zones: zones.collect(), others: Vec::from_iter(templates).into() }
    }
}
