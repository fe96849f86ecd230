//! The scheduler's default preference for spreading a workload's replicas, in nodes and zones.

use rustc_hash::FxHashMap;

/// PodTopologySpread weighs twice as much as each of the plugins that score resources.
const PLUGIN_WEIGHT: f64 = 2.0;
/// What the default constraints add to every node's count: their `maxSkew` of 3 and 5, less one each.
const TOLERATED_SKEW: f64 = 6.0;

/// How many of a workload's pods each node and each zone has, by their indexes.
#[derive(Default)]
pub(super) struct Replicas {
    on_nodes: FxHashMap<usize, f64>,
    in_zones: Vec<f64>,
}

/// What each replica that is there already takes off a node's score.
pub(super) struct Crowding<'r> {
    replicas: &'r Replicas,
    on_node: f64,
    in_zone: f64,
}

impl Replicas {
    pub fn add(&mut self, node: usize, zone: usize) {
        *self.on_nodes.entry(node).or_default() += 1.0;
        self.in_zones.resize(self.in_zones.len().max(zone + 1), 0.0);
        self.in_zones[zone] += 1.0;
    }

    /// The plugin scales its scores by the highest, which is about that of a node with one replica in the fullest zone.
    pub fn crowding(&self, nodes: usize, zones: usize) -> Crowding<'_> {
        let fullest_zone = self.in_zones.iter().copied().fold(0.0, f64::max);
        let highest = TOLERATED_SKEW + weight(nodes) + weight(zones) * fullest_zone;
        let scale = PLUGIN_WEIGHT / highest;
        Crowding { replicas: self, on_node: weight(nodes) * scale, in_zone: weight(zones) * scale }
    }
}

impl Crowding<'_> {
    pub fn penalty(&self, node: usize, zone: usize) -> f64 {
        let Replicas { on_nodes, in_zones } = self.replicas;
        self.on_node * on_nodes.get(&node).unwrap_or(&0.0)
            + self.in_zone * in_zones.get(zone).unwrap_or(&0.0)
    }
}

/// The plugin's weight is `ln(domains + 2)`. This approximates it, as `ln` may differ between platforms.
fn weight(domains: usize) -> f64 {
    f64::from((domains + 2).ilog2()) * std::f64::consts::LN_2
}
