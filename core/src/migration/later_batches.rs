//! The preview of a drain's batches after the first. There may be one for each node, so they share
//! their simulations.

use std::cell::{LazyCell, RefCell};

use rustc_hash::FxHashMap;

use super::{
    batch::{Draft, Spot},
    keep_out,
    plan::Migration,
    planner::Planner,
};
use crate::{
    placement::{ForecastRequest, Forecaster, Replacements},
    snapshot::Node,
};

/// Their plans as one, if there are any. Each is planned as if the nodes before it had come back.
/// Only a drain has several batches, and it has neither targets nor a layout.
pub(super) fn plan<'n>(
    planner: &Planner<'_>,
    batches: impl Iterator<Item = &'n [String]>,
) -> Option<Migration> {
    let loads: Vec<_> = batches.map(|names| planner.load(names)).collect();
    // Which spot nodes are closed goes by what a batch's pods tolerate, so most batches agree.
    let mut by_closed = FxHashMap::<Vec<*const Node>, (_, Vec<_>)>::default();
    for (at, load) in loads.iter().enumerate() {
        let closed = keep_out::nodes(&planner.spot_nodes, &load.on_demand);
        let key = closed.iter().map(|&node| std::ptr::from_ref(node)).collect();
        by_closed.entry(key).or_insert((closed, Vec::new())).1.push(at);
    }

    let pods: Vec<_> = loads.iter().flat_map(|load| &load.pods).copied().collect();
    let replacements = Replacements::of(planner.snapshot, &pods);
    let request = planner.request();
    let open =
        LazyCell::new(|| RefCell::new(Forecaster::new(&planner.steered, &request, &replacements)));
    let mut answers = vec![Migration::default(); loads.len()];
    for (closed, batches) in by_closed.values() {
        let tainted = LazyCell::new(|| keep_out::tainted(&planner.steered, closed));
        let shut =
            LazyCell::new(|| RefCell::new(Forecaster::new(&tainted, &request, &replacements)));
        let forecasts = &|spot, request: &ForecastRequest<'_>| match spot {
            Spot::Open => open.borrow_mut().try_batch(request),
            Spot::Closed => shut.borrow_mut().try_batch(request),
        };
        for &at in batches {
            answers[at] = Draft { planner, load: &loads[at], closed, forecasts }.answer();
        }
    }
    join(answers)
}

/// By halves, as adding a plan takes time for all that is there already.
fn join(mut plans: Vec<Migration>) -> Option<Migration> {
    if plans.len() < 2 {
        return plans.pop();
    }
    let later = plans.split_off(plans.len() / 2);
    let mut joined = join(plans)?;
    joined.add(join(later)?);
    Some(joined)
}
