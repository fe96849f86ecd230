//! A NodePool's disruption budgets, which limit how many nodes may go at once.

use chrono::DateTime;
use croner::Cron;
use serde_json::json;

use super::{is_leaving, of_pool};
use crate::{
    Finding, Snapshot, Timestamp, codes, parse_duration,
    scale_down::{causes::Blocker, fixes},
    snapshot::{CountOrPercent, NodeBudget, NodePool},
};

pub(super) const EMPTY: &str = "Empty";
pub(super) const UNDERUTILIZED: &str = "Underutilized";

/// The first budget that lets no node go for this reason now. One that lets some go only sets the pace.
pub(super) fn check(
    snapshot: &Snapshot,
    pool: &NodePool,
    reason: &str,
    now: Timestamp,
) -> Option<Blocker> {
    let default = [NodeBudget { nodes: "10%".into(), ..NodeBudget::default() }];
    let budgets = pool.spec.disruption.budgets.as_deref().unwrap_or(&default);
    let nodes: Vec<_> = snapshot.nodes_in(pool.name()).collect();
    let disrupted = nodes.iter().filter(|node| node.is_down() || is_leaving(node)).count() as i64;

    for (at, budget) in budgets.iter().enumerate() {
        if !budget.reasons.is_empty() && !budget.reasons.iter().any(|it| it == reason) {
            continue;
        }
        let amount = budget
            .nodes
            .parse()
            .map_or(CountOrPercent::Percent(budget.nodes.clone()), CountOrPercent::Count);
        let allowed = amount.out_of(nodes.len() as i32).unwrap_or_default();
        let setting = format!("the budget `nodes: {:?}`", budget.nodes);
        let (problem, help) =
            match is_active(budget, now) {
                None => (
                    "has a schedule that cannot be read, and so allows nothing".into(),
                    "correct its schedule and duration",
                ),
                Some(false) => continue,
                Some(true) if allowed > disrupted => continue,
                Some(true) if allowed > 0 => (
                    format!("is used up by {disrupted} unready or departing nodes"),
                    "repair or delete those nodes",
                ),
                Some(true) if !budget.schedule.is_empty() => (
                    format!(
                        "lets no node go for {} after each `{}` (UTC)",
                        budget.duration, budget.schedule
                    ),
                    "wait, or shorten its duration",
                ),
                Some(true) => {
                    let mut widened = budgets.to_vec();
                    widened[at].nodes = "1".into();
                    let finding =
                        Finding::warning(codes::NODE_BUDGET, format!("{setting} lets no node go"))
                            .with_help("let one node go at a time");
                    return Some(of_pool(pool, finding, &setting).fixed_by(Some(
                        fixes::set_disruption(pool, &json!({ "budgets": widened })),
                    )));
                }
            };
        return Some(of_pool(
            pool,
            Finding::warning(codes::NODE_BUDGET, format!("{setting} {problem}")).with_help(help),
            &setting,
        ));
    }
    None
}

/// Whether its schedule has come round within its duration. `None` if either cannot be read.
fn is_active(budget: &NodeBudget, now: Timestamp) -> Option<bool> {
    if budget.schedule.is_empty() {
        return Some(true);
    }
    let seconds = i64::try_from(parse_duration(&budget.duration).ok()?.as_secs()).ok()?;

    let schedule: Cron = budget.schedule.parse().ok()?;
    let next = schedule
        .find_next_occurrence(&DateTime::from_timestamp(now.unix_seconds() - seconds, 0)?, false);
    Some(next.is_ok_and(|next| next.timestamp() <= now.unix_seconds()))
}
