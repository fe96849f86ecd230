//! Plans for the drains that real clusters need. The inputs are in `cases/`.
#![allow(clippy::unwrap_used)]

mod objects;

use objects::*;
use poolwright_core::{
    Finding, Snapshot,
    migration::{CordonRequest, Migration, MigrationRequest, plan_cordon, plan_migration},
    scale_down::{BlockersRequest, blockers},
};

fn case(name: &str) -> Snapshot {
    let path = format!("{}/tests/cases/{name}.json", env!("CARGO_MANIFEST_DIR"));
    std::fs::read_to_string(path).unwrap().parse().unwrap()
}

fn migrate() -> MigrationRequest {
    MigrationRequest::new(["old"], ["new"])
}

fn finding<'a>(findings: &'a [Finding], code: &str) -> Option<&'a Finding> {
    findings.iter().find(|finding| finding.code == code)
}

fn help<'a>(plan: &'a Migration, code: &str) -> &'a str {
    finding(&plan.findings, code).unwrap().help.as_deref().unwrap()
}

#[test]
fn an_operators_budget_is_waited_for_and_nobody_is_told_to_loosen_it() {
    let snapshot = case("cnpg-primary");
    let plan = plan_migration(&snapshot, &migrate()).unwrap();
    assert!(plan.require_clear().is_ok() && finding(&plan.findings, "operator-budget").is_some());
    let report = json!(blockers(&snapshot, &BlockersRequest::default()).unwrap()).to_string();
    assert!(report.contains("operator-budget"));
    assert!(!(report + &json!(plan).to_string()).contains("maxUnavailable"));
}

#[test]
fn a_budget_on_the_primary_alone_needs_a_switchover() {
    let snapshot = case("primary-only-budget");
    let plan = plan_migration(&snapshot, &migrate()).unwrap();
    assert!(help(&plan, "budget-never-allows").starts_with("switch over"));
    assert!(
        json!(blockers(&snapshot, &BlockersRequest::default()).unwrap())
            .to_string()
            .contains("switch over")
    );
}

#[test]
fn the_advice_to_surge_works_under_an_autoscaler() {
    let snapshot = case("hpa-one-replica");
    assert!(
        help(&plan_migration(&snapshot, &migrate()).unwrap(), "budget-never-allows")
            .contains("surge")
    );
    let plan = plan_migration(&snapshot, &migrate().surge(true)).unwrap();
    assert!(plan.require_clear().is_ok() && plan.surges == ["app/istiod"]);
}

#[test]
fn no_advice_leads_to_another_refusal() {
    let mut objects = running("solo", 1, "old-0", &json!({}));
    objects[2] = objects[2].clone().with(json!({ "spec": { "strategy": { "type": "Recreate" } } }));
    let rest =
        [node("old-0", "old"), node("new-0", "new"), budget("solo", json!({ "minAvailable": 1 }))];
    let snapshot = snapshot(objects.into_iter().chain(rest));
    assert!(
        !help(&plan_migration(&snapshot, &migrate()).unwrap(), "budget-never-allows")
            .contains("surge")
    );
    let plan = plan_migration(&snapshot, &migrate().surge(true)).unwrap();
    assert!(help(&plan, "surge-unsafe").starts_with("it cannot be evicted either"));
}

#[test]
fn nodes_that_a_minimum_keeps_stay_in_the_cost() {
    let snapshot = case("old-pool-keeps-growing");
    let plan = plan_migration(&snapshot, &migrate()).unwrap();
    assert!(
        plan.cost.monthly_before > Some(0.0) && plan.cost.monthly_after == plan.cost.monthly_before
    );
    assert!(
        help(&plan, "old-pool-stays").contains("--nodegroup-name old --scaling-config minSize=0")
    );
    let cordon = plan_cordon(&snapshot, &CordonRequest::new(["old"])).unwrap();
    assert_eq!(codes(&cordon.findings), ["warning cordoned-pool-wins"]);
    assert!(plan_cordon(&snapshot, &CordonRequest::new(["new"])).unwrap().findings.is_empty());
}

#[test]
fn balancing_may_grow_the_old_pool() {
    let plan = plan_migration(&case("balance-similar"), &migrate()).unwrap();
    assert!(finding(&plan.findings, "balanced-groups").is_some());
}

#[test]
fn a_target_in_backoff_is_reported_though_it_has_no_nodes() {
    let status = "nodeGroups:
- name: gke-c-old-0a1b2c3d-grp
- name: gke-c-new-0a1b2c3d-grp
  scaleUp: {status: Backoff, backoffInfo: {errorMessage: no spot capacity}}";
    let snapshot = snapshot([
        node("old-0", "old"),
        config_map("cluster-autoscaler-status", json!({ "status": status })),
    ]);
    let plan = plan_migration(&snapshot, &migrate()).unwrap();
    assert!(
        finding(&plan.findings, "scale-up-backoff").unwrap().message.ends_with("no spot capacity")
    );
}

#[test]
fn limits_that_make_no_sense_are_refused() {
    for options in [
        json!({ "soak": "30m" }),
        json!({ "ready_timeout": "5" }),
        json!({ "capacity_timeout": "-1s" }),
    ] {
        let request: MigrationRequest =
            request(json!({ "pools": ["old"], "to": ["new"] }).with(options));
        assert_eq!(request.check().unwrap_err().code(), "invalid-duration");
    }
    for text in ["0", "0%", "101%", "-1", "half", ""] {
        assert!(text.parse::<poolwright_core::migration::MaxUnavailable>().is_err(), "{text}");
    }
}
