use poolwright_core::optimize::{Optimization, optimize, propose_optimization};

use crate::*;

const NODES: [&str; 6] = ["main-a1", "main-a2", "main-b1", "main-b2", "main-c1", "main-c2"];

fn cluster(template: &Value, more: Vec<Value>) -> Vec<Value> {
    [NODES.map(machine).into(), spread("web", &NODES, template), more].concat()
}

#[test]
fn a_pod_is_planned_at_no_less_than_its_history() {
    let after = |mib| {
        let cluster = with_usage(cluster(&sized("100m", "100Mi"), vec![]), [using("web", 50, mib)]);
        optimize(&cluster, &request(json!({}))).unwrap().monthly_after
    };
    assert!(after(9000) > 2.0 * after(90));
}

#[test]
fn requests_and_machines_are_chosen_together_and_the_edits_come_first() {
    let tiny = spread("tiny", &NODES[..1], &sized("50m", "64Mi"));
    let cluster = with_usage(
        cluster(&sized("3", "12Gi"), tiny),
        [using("web", 200, 500), using("tiny", 5, 10)],
    );
    let [plain, both] = [false, true]
        .map(|rightsize| optimize(&cluster, &request(json!({ "rightsize": rightsize }))).unwrap());
    assert!(
        plain.edits.is_empty()
            && both.monthly_after < plain.monthly_after / 2.0
            && both.monthly_before == plain.monthly_before
    );
    assert_eq!(
        Vec::from_iter(both.edits.iter().map(|it| &*it.workload)),
        ["Deployment default/web"]
    );
    assert!(!both.migrate[0].contains("--rightsize"));
    assert_eq!(
        propose_optimization(&cluster, &request(json!({ "rightsize": true }))).unwrap_err().code(),
        "nothing-to-plan"
    );
}

fn surviving(objects: Vec<Value>, scenarios: &[&str], fields: Value) -> Optimization {
    optimize(&snapshot(objects), &request(fields.with(json!({ "survive": scenarios })))).unwrap()
}

#[test]
fn a_pool_gets_the_ceiling_that_a_scenario_needs() {
    let limits = groups(&["a", "b", "c"].map(|zone| ("main", zone, 0, 2)));
    let objects = cluster(&sized("1", "1Gi"), vec![pod_autoscaler("web", 6, 40), limits]);
    for types in ["e2-standard-4", "t2d-standard-2"] {
        let of =
            |scenarios| surviving(objects.clone(), scenarios, json!({ "machine_types": [types] }));
        let (plain, safe) = (of(&[]), of(&["hpa-max,lose-zone"]));
        assert!(
            safe.scenarios.len() == 3 && safe.scenarios.iter().all(|it| it.survives),
            "{:#?}",
            safe.scenarios
        );
        assert!(
            safe.scenarios[0].monthly_after.unwrap() > 2.0 * safe.monthly_after
                && safe.monthly_after == plain.monthly_after
        );
        let most = safe.pools[0].max_nodes.unwrap();
        assert!(most >= safe.scenarios[0].nodes_added && most >= plain.pools[0].max_nodes.unwrap());
        assert!(
            [safe.create, safe.finish]
                .concat()
                .concat()
                .contains(&format!("--total-max-nodes {most}"))
        );
    }
}

#[test]
fn a_pool_of_one_zone_is_given_the_others_and_what_no_pool_can_mend_is_told() {
    let own = json!({ "metadata": { "labels": { "team": "data" } } });
    let pinned = |selector: Value| {
        sized("100m", "1Gi").with(json!({ "spec": { "nodeSelector": selector } }))
    };
    let of = |selector, scenarios| {
        let more = [
            vec![machine("solo-a").with(own.clone())],
            spread("data", &["solo-a"], &pinned(selector)),
        ]
        .concat();
        surviving(cluster(&sized("1", "1Gi"), more), scenarios, json!({ "pools": ["solo"] }))
    };
    let zones = |answer: &Optimization| {
        answer.create[0].contains("us-central1-a,us-central1-b,us-central1-c")
    };
    let (plain, safe) = (
        of(json!({ "team": "data" }), &[]),
        of(json!({ "team": "data" }), &["lose-zone=us-central1-a"]),
    );
    assert!(!zones(&plain) && zones(&safe) && safe.scenarios[0].survives, "{:#?}", safe.scenarios);
    assert!(safe.migrate[0].contains("--survive lose-zone=us-central1-a"));
    let stuck = of(json!({ ZONE_LABEL: "us-central1-a" }), &["lose-zone=us-central1-a"]);
    assert_eq!(stuck.scenarios[0].down, ["Deployment default/data"]);
}
