//! Plans for the drains that real clusters need. The inputs are in `cases/`.
#![allow(clippy::unwrap_used)]

mod objects;

use objects::*;
use poolwright_core::{
    Finding, Snapshot,
    migration::{
        CordonRequest, DrainRequest, Migration, MigrationRequest, Plan, PlannedRequest,
        RollbackRequest, plan_cordon, plan_drain, plan_migration, plan_rollback,
    },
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
fn a_single_replica_is_surged_past_its_budget_and_under_an_autoscaler() {
    let snapshot = case("hpa-one-replica");
    let plan = plan_migration(&snapshot, &migrate()).unwrap();
    assert!(plan.require_clear().is_ok() && plan.surges == ["app/istiod"]);
    let plan = plan_migration(&snapshot, &migrate().no_surge(true)).unwrap();
    assert!(help(&plan, "budget-never-allows").contains("no_surge"));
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
    assert!(help(&plan, "surge-unsafe").starts_with("pass `.skip_blocked(true)`"));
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

#[test]
fn a_migration_that_ended_months_ago_is_not_carried_on() {
    let request = MigrationRequest::new(["blue"], ["green"]);
    assert_eq!(plan_migration(&case("old-nodepool-record"), &request).unwrap().id, "74841bd3-2");
}

#[test]
fn another_controllers_cordon_stays_in_a_dump_and_in_its_snapshot() {
    let dump = case("cordoned-by-kured");
    let mut saved = Vec::new();
    dump.save(&mut saved).unwrap();
    let saved: Snapshot = String::from_utf8(saved).unwrap().parse().unwrap();
    for snapshot in [dump, saved] {
        let back = plan_migration(&snapshot, &MigrationRequest::new(["green"], ["blue"])).unwrap();
        let rollback = plan_rollback(&snapshot, &RollbackRequest::default()).unwrap();
        assert!(back.uncordoned.is_empty() && rollback.migration.unwrap().uncordoned.is_empty());
    }
}

#[test]
fn karpenter_is_paused_and_its_cap_ends_with_a_run_that_leaves_pods() {
    let request = MigrationRequest::new(["blue"], ["green"]);
    let plan = plan_migration(&case("karpenter-consolidates"), &request).unwrap();
    assert_eq!(plan.paused, ["n0", "n1", "n2"]);

    let plan =
        plan_migration(&case("karpenter-skip-blocked"), &request.skip_blocked(true)).unwrap();
    assert!(plan.summary.iter().any(|it| it.ends_with("until the run ends with pods left there.")));
    let reverted = finding(&plan.findings, "node-pool-not-capped").unwrap();
    assert!(reverted.message.starts_with("Argo CD owns the NodePool"));
}

fn saved_drain(request: DrainRequest) -> Plan {
    let system = json!({ "kind": "Namespace", "metadata": { "name": "kube-system", "uid": "1" } });
    let snapshot = snapshot([node("old-0", "old"), node("new-0", "new"), system]);
    let preview = plan_drain(&snapshot, &request).unwrap();
    Plan::new(&PlannedRequest::Drain(request), &preview).unwrap()
}

#[test]
fn the_markdown_shows_the_command_verbatim_and_every_option_that_is_not_a_default() {
    let options = json!({ "nodes": ["old-0"], "soak": "0", "grace_period": 0, "after_node": "echo 'a'\nrm -r *\r" });
    let markdown = saved_drain(request(options)).markdown;
    assert!(
        markdown.contains("\n    poolwright drain old-0 --grace-period 0 --soak 0\n"),
        "{markdown}"
    );
    assert!(markdown.contains("\n    echo 'a'\n    rm -r *\\r\n"), "{markdown}");
    assert!(markdown.ends_with("### Verdict\n\nIt can run.\n"));
}

#[test]
fn a_plan_runs_only_if_its_request_is_what_its_markdown_shows() {
    let plan = saved_drain(DrainRequest::default().nodes(["old-0"]).after_node("true"));
    assert!(plan.spec().is_ok());
    for change in [
        json!({ "request": { "drain": { "force": true } } }),
        json!({ "request": { "drain": { "soak": "0" } } }),
        json!({ "request": { "drain": { "nodes": ["new-0"] } } }),
        json!({ "request": { "drain": { "after_node": "true\n\n### Summary\nreboot" } } }),
        json!({ "request": { "drain": { "after_node": null } } }),
        json!({ "pool_label": "team" }),
        json!({ "markdown": "## drain old-0\n" }),
    ] {
        let edited: Plan = json!(plan).with(change.clone()).to_string().parse().unwrap();
        assert_eq!(edited.spec().unwrap_err().code(), "plan-changed", "{change}");
    }
}
