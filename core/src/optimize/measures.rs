//! What a set of pods demands and what a node supplies, in several measures. The supply must cover each.
//!
//! Totals alone would pair one node's spare CPU with another's spare memory, and split a large pod
//! over small nodes. Counting how many of a typical pod fit into a size rules out both.

use crate::packing::{Size, share, total};

/// How many pods stand for the set's ratios of memory to CPU, and how many for its sizes.
const RATIOS: usize = 7;
const SIZES: usize = 5;
/// The indexes of the two measures that are plain counts.
const PODS: usize = 2;
const NODES: usize = 3;
pub(super) const MEASURES: usize = 4 + RATIOS + SIZES;

/// An amount by each measure. The first are CPU, memory, pods and nodes.
pub(super) type Measured = [f64; MEASURES];

/// How many times `unit` fits into a size.
#[derive(Clone, Copy, PartialEq)]
struct Measure {
    unit: Size,
    is_whole: bool,
}

impl Measure {
    fn of(&self, size: &Size) -> f64 {
        let resources = (0..3).filter(|&at| self.unit[at] > 0.0);
        let times = resources.map(|at| size[at] / self.unit[at]).reduce(f64::min).unwrap_or(0.0);
        if self.is_whole { times.floor() } else { times }
    }
}

/// The measures that suit a set of pods, and the pods' total in each.
pub(super) struct Totals {
    measures: Vec<Measure>,
    amounts: Measured,
    /// The most that any one pod asks for of each resource.
    pub largest: Size,
}

impl Totals {
    pub fn new(mut pods: Vec<Size>) -> Self {
        let all = total(pods.iter());
        let units = [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0], [0.0; 3]];
        let mut measures = Vec::from(units.map(|unit| Measure { unit, is_whole: false }));

        pods.sort_by_cached_key(|pod| (pod[1] / pod[0].max(1.0)).to_bits());
        let of_ratios = typical(&pods, &all, RATIOS).map(|unit| Measure { unit, is_whole: false });
        measures.extend(of_ratios);
        pods.sort_by_cached_key(|pod| share(pod, &all).to_bits());
        measures.extend(typical(&pods, &all, SIZES).map(|unit| Measure { unit, is_whole: true }));
        measures.dedup();

        let mut amounts = [0.0; MEASURES];
        for (amount, measure) in amounts.iter_mut().zip(&measures) {
            *amount = pods.iter().map(|pod| measure.of(pod)).sum();
        }
        let largest = [0, 1, 2].map(|at| pods.iter().map(|pod| pod[at]).fold(0.0, f64::max));
        Self { measures, amounts, largest }
    }

    pub fn total(&self) -> Size {
        std::array::from_fn(|at| self.amounts[at])
    }

    /// What nodes have to supply, with a share more for what packing wastes.
    pub fn amounts(&self, slack: f64, least_nodes: usize) -> Measured {
        let mut amounts = self.amounts.map(|amount| amount * (1.0 + slack));
        amounts[PODS] = self.amounts[PODS];
        amounts[NODES] = least_nodes as f64;
        amounts
    }

    /// What one node with this room supplies.
    pub fn supply(&self, room: &Size) -> Measured {
        let mut supply =
            std::array::from_fn(|at| self.measures.get(at).map_or(0.0, |it| it.of(room)));
        supply[NODES] = 1.0;
        supply
    }
}

/// The CPU and memory of the pods at `count` evenly spaced quantiles, weighted by their requests.
fn typical(sorted: &[Size], all: &Size, count: usize) -> impl Iterator<Item = Size> {
    let step = share(all, all) / count as f64;
    let mut to_next = step / 2.0;
    let is_middle = move |pod: &&Size| {
        to_next -= share(pod, all);
        let has_passed = to_next < 0.0;
        to_next = to_next.rem_euclid(step);
        has_passed
    };
    sorted.iter().filter(is_middle).take(count).map(|pod| [pod[0], pod[1], 0.0])
}
