//! The price of a whole set of nodes: automatic discounts, fees and commitments.
#![allow(clippy::unwrap_used)]

mod objects;

use objects::*;
use poolwright_core::{
    Result, Snapshot,
    cost::{CostChange, CostReport, CostRequest, Pricing, cost},
    fleet::{ClusterRow, Fleet},
    migration::{MigrationRequest, plan_migration},
    scale_down::{BlockersRequest, blockers},
};

const HEADER: &str = "item,region,hourly,spot_hourly,count,discount,expires,shared\n";
/// Round prices, so that ten m6i.xlarge cost 10.00 an hour.
const PRICES: &str = "m6i.xlarge,,1.0,0.3,,,,\nm6i.2xlarge,,2.0,,,,,\nm7g.xlarge,,0.8,,,,,\n";

fn machines(pool: &str, kind: &str, zone: &str, count: usize) -> Vec<Value> {
    let labels = json!({ "node.kubernetes.io/instance-type": kind, "topology.kubernetes.io/zone": zone, "topology.kubernetes.io/region": null });
    let metadata = json!({ "labels": labels, "creationTimestamp": "2026-12-01T00:00:00Z" });
    let one = |at| node(&format!("{pool}-{at}"), pool).with(json!({ "metadata": metadata }));
    (0..count).map(one).collect()
}

fn pricing(rows: &str) -> Pricing {
    Pricing::default().prices([format!("{HEADER}{PRICES}{rows}")])
}

fn report(snapshot: &Snapshot, pricing: Pricing) -> Result<CostReport> {
    cost(snapshot, &CostRequest::default().pricing(pricing))
}

fn hourly(nodes: Vec<Value>, rows: &str) -> f64 {
    cents(report(&snapshot(nodes), pricing(rows)).unwrap().total_hourly.unwrap())
}

fn cents(dollars: f64) -> f64 {
    (dollars * 100.0).round() / 100.0
}

fn m6i(count: usize) -> Vec<Value> {
    machines("a", "m6i.xlarge", "us-east-1a", count)
}

fn spot(nodes: Vec<Value>) -> Vec<Value> {
    let label = json!({ "metadata": { "labels": { "eks.amazonaws.com/capacityType": "SPOT" } } });
    nodes.into_iter().map(|node| node.with(label.clone())).collect()
}

#[test]
fn a_move_saves_what_the_commitments_leave_and_may_cost_more() {
    let plan = |fee| format!("savings-plan,,{fee},,,50,2027-06-30,");
    let reserved = "reservation/m6i.xlarge,us-east-1,0.45,,10,,2027-06-30,".to_owned();
    for (commitment, moved, before, after) in [
        (plan("5.0"), m6i(7), 5.0, 5.0),
        (plan("3.0"), m6i(7), 7.0, 4.0),
        (plan("4.0"), m6i(7), 6.0, 4.0),
        (plan("5.0"), spot(m6i(10)), 5.0, 8.0),
        (reserved, machines("a", "m7g.xlarge", "us-east-1a", 10), 4.5, 12.5),
    ] {
        let bills = [m6i(10), moved].map(|nodes| hourly(nodes, &commitment));
        assert_eq!(bills, [before, after], "{commitment}");
    }
}

#[test]
fn a_reservation_covers_its_family_in_its_region_or_else_its_type_in_its_zone() {
    let large = || machines("b", "m6i.2xlarge", "us-east-1a", 1);
    let reserved = |place| format!("reservation/m6i.xlarge,{place},,,3,40,2027-06-30,");
    for (place, nodes, bill) in [
        // The small machines first, and then half of the large one.
        ("us-east-1", [m6i(2), large()].concat(), 1.8 + 1.0),
        ("us-east-1a", [m6i(2), large()].concat(), 1.8 + 2.0),
        ("us-east-1b", m6i(2), 1.8 + 2.0),
        // Another cluster's.
        ("eu-west-1", m6i(2), 2.0),
    ] {
        assert_eq!(hourly(nodes, &reserved(place)), cents(bill), "{place}");
    }
}

#[test]
fn reservations_apply_before_plans_whatever_the_order_of_the_rows() {
    let rows = "savings-plan/aws,,1.0,,,50,2027-06-30,\n\
        reservation/m6i.xlarge,us-east-1,0.5,,2,,2027-06-30,";
    let nodes = [m6i(2), machines("b", "m7g.xlarge", "us-east-1a", 5)].concat();
    assert_eq!(hourly(nodes, rows), 1.0 + 1.0 + (4.0 - 2.0));
}

#[test]
fn what_others_use_of_a_shared_commitment_is_not_billed_and_an_expired_one_is_gone() {
    assert_eq!(hourly(m6i(4), "savings-plan,,5.0,,,50,2027-06-30,yes"), 2.0);
    let expired = report(&snapshot(m6i(4)), pricing("savings-plan,,5.0,,,50,2026-11-30,")).unwrap();
    assert_eq!(expired.total_hourly, Some(4.0));
    assert!(expired.findings.iter().any(|it| it.message == "savings-plan expired on 2026-11-30"));
}

#[test]
fn committed_use_covers_vcpus_and_memory_and_sustained_use_takes_the_rest() {
    let nodes = || machines("a", "n2-standard-4", "us-central1-a", 200);
    let rows = "committed-use/n2/vcpu,us-central1,,,400,55,2028-01-31,\n\
        committed-use/n2/memory_gib,us-central1,,,1600,55,2028-01-31,";
    let list = 19.4236;
    assert!((hourly(nodes(), rows) - list * (0.45 + 0.8)).abs() < 0.05);
}

#[test]
fn sustained_use_comes_off_list_prices_unless_it_is_turned_off() {
    let one = |kind| snapshot(machines("a", kind, "us-central1-a", 1));
    let price = |kind, pricing| report(&one(kind), pricing).unwrap().total_hourly.unwrap();
    for (kind, list, paid) in [
        ("e2-standard-4", 0.1340, 0.1340),
        ("n1-standard-4", 0.1900, 0.1330),
        ("n2d-standard-4", 0.1690, 0.1352),
        ("n2-standard-4", 0.1942, 0.1554),
        ("n4-standard-4", 0.1814, 0.1814),
    ] {
        assert!((price(kind, Pricing::default()) - paid).abs() < 1e-3, "{kind}");
        assert!((price(kind, Pricing::default().no_sustained_use(true)) - list).abs() < 1e-3);
    }
    let file = |mark| Pricing::default().prices([format!("{mark}item,hourly\nn1-standard-4,1")]);
    assert_eq!(price("n1-standard-4", file("")), 1.0);
    assert_eq!(price("n1-standard-4", file("# List prices in US dollars\n")), 0.7);

    let snapshot = include_str!("cases/sustained-use.json").parse().unwrap();
    let notes = report(&snapshot, Pricing::default()).unwrap().notes;
    assert!(notes[1].ends_with("gets none: pass `.no_sustained_use(true)`."), "{notes:?}");
}

#[test]
fn auto_mode_adds_its_fee() {
    let snapshot = include_str!("cases/auto-mode-fee.json").parse().unwrap();
    assert_eq!(report(&snapshot, Pricing::default()).unwrap().nodes[0].hourly, Some(0.43008));
}

#[test]
fn the_nodes_and_the_unused_fees_add_up_to_the_total() {
    let pods = running("web", 1, "a-0", &asking(json!({ "cpu": "1" })));
    let snapshot = snapshot([m6i(4), pods].concat());
    let report = report(&snapshot, pricing("savings-plan,,5.0,,,50,2027-06-30,")).unwrap();
    assert_eq!((report.nodes[0].hourly, report.unused_commitments_hourly), (Some(0.5), 3.0));
    assert_eq!(cents(report.rows[0].hourly.unwrap() + report.idle_hourly.unwrap()), 5.0);
}

fn emptying_three_of_ten(rows: &str) -> CostChange {
    let pods = running("web", 1, "a-0", &json!({}));
    let nodes = [m6i(7), machines("old", "m6i.xlarge", "us-east-1a", 3), pods].concat();
    let request = MigrationRequest::new(["old"], ["a"]).pricing(pricing(rows));
    plan_migration(&snapshot(nodes), &request).unwrap().cost
}

#[test]
fn a_plan_gives_its_saving_now_and_after_each_expiry() {
    let rows = "savings-plan,,1.0,,,50,2027-03-31,\nsavings-plan,,4.0,,,50,2028-06-30,";
    let cost = emptying_three_of_ten(rows);
    assert_eq!((cost.monthly_before, cost.monthly_after), (Some(3650.0), Some(3650.0)));
    let later = cost.later_savings.iter().map(|it| (it.date.as_str(), it.monthly_saving));
    assert_eq!(Vec::from_iter(later), [("2027-03-31", 1460.0), ("2028-06-30", 2190.0)]);
    assert!(cost.headline.contains("with your prices, 2 commitments"), "{}", cost.headline);
}

#[test]
fn a_fleet_pays_each_commitment_once() {
    let pricing = pricing("savings-plan,,5.0,,,50,2027-06-30,");
    let row = |count| ClusterRow::new("name", &snapshot(m6i(count)), &pricing, None);
    let fleet = Fleet::new(vec![row(2), row(4)]);
    let rows = fleet.clusters.iter().map(|row| row.monthly.unwrap());
    assert_eq!(Vec::from_iter(rows), [730.0, 1460.0]);
    assert_eq!((fleet.total_monthly, fleet.unused_commitments_monthly), (Some(3650.0), 1460.0));
}

#[test]
fn a_commitment_that_cannot_be_read_names_its_place_and_its_cause() {
    for (row, cause) in [
        ("savings-plan,,5.0,,,50,,", "expires: savings-plan has none"),
        ("savings-plan,,5.0,,,,2027-06-30,", "discount: savings-plan has none"),
        ("savings-plan,,5.0,,,0.27,2027-06-30,", "not a percentage"),
        ("savings-plan,,5.0,,,50,01/02/2027,", "can be read in two ways"),
        ("savings-plan/m6i,,5.0,,,50,2027-06-30,", "region:"),
        ("savings-plan,,5.0,,,50,2027-06-30,maybe", "not yes or no"),
        ("reservation/m6i.xlage,us-east-1,0.1,,1,,2027-06-30,", "no machine type"),
        ("reservation/m6i.xlarge,us-east-1,0.1,,,,2027-06-30,", "count:"),
        ("reservation/m6i.xlarge,us-east-1,,,1,,2027-06-30,", "hourly:"),
        ("reservation/m6i.xlarge,us-east-1,,0.1,1,,2027-06-30,", "covers no spot"),
        ("committed-use/m6i/vcpu,us-east-1,0.1,,1,,2027-06-30,", "no family"),
        ("committed-use/n2,us-central1,0.1,,1,,2027-06-30,", "not a commitment"),
    ] {
        let error = report(&snapshot(m6i(1)), pricing(row)).unwrap_err();
        assert_eq!(error.position().map(|(line, _)| line), Some(5), "{row}: {error}");
        assert!(error.message().contains(cause), "{row}: {error}");
    }
}

#[test]
fn an_error_in_a_text_of_prices_says_which_text_line_and_column() {
    let pricing = Pricing::default().prices(["item,hourly\na,1", "item,hourly\n\nm6i.xlarge,lots"]);
    let error = report(&snapshot(m6i(1)), pricing).unwrap_err().to_string();
    assert!(error.starts_with("price file 2, line 3, column 2: "), "{error}");
}

#[test]
fn the_columns_of_commitments_are_only_notes_in_a_row_of_prices() {
    let text = "item,hourly,count,qty,discount,expires\nm6i.xlarge,1.5,many,2,ask Sam,soon\n,,9,,,";
    let report = report(&snapshot(m6i(1)), Pricing::default().prices([text])).unwrap();
    assert_eq!(report.total_hourly, Some(1.5));
}

#[test]
fn a_date_reads_in_any_form_that_leaves_no_doubt() {
    for date in ["2026/12/13", "13.12.2026", "12/13/2026", "13 Dec 2026", "2026-12-13T10:00:00Z"] {
        let text = format!("date: {date}\nprices: [{{item: m6i.xlarge, hourly: 1}}]");
        let report = report(&snapshot(m6i(1)), Pricing::default().prices([text])).unwrap();
        assert_eq!(report.rates_date, "2026-12-13", "{date}");
    }
}

#[test]
fn a_row_that_can_never_apply_is_pointed_out_and_an_open_quote_refused() {
    let read = |rows| {
        let text = format!("item,region,hourly,note\n{rows}");
        report(&snapshot(m6i(1)), Pricing::default().prices([text]))
    };
    for (row, help) in [
        ("m5.2xlage,,1,", Some("did you mean m5.2xlarge?")),
        ("m5.2xlarge,us-east-1a,1,", Some("did you mean us-east-1?")),
        ("m5.2xlarge,eu-west-1,1,\"two\nlines\"", None),
    ] {
        let findings = read(row).unwrap().findings;
        let unused = findings.iter().find(|it| it.code == "price-unused");
        assert_eq!(unused.and_then(|it| it.help.as_deref()), help, "{row}");
    }
    let error = read("m5.large,,1,\"old\nm6i.xlarge,,2,\n").unwrap_err();
    assert_eq!(error.position(), Some((2, 4)));
}

#[test]
fn removing_nodes_saves_only_what_the_commitments_leave() {
    let ask = |snapshot: &Snapshot, pricing| {
        blockers(snapshot, &BlockersRequest::default().pricing(pricing)).unwrap()
    };
    let pods = running("web", 1, "a-0", &asking(json!({ "cpu": "3" })));
    let nine_empty = snapshot([m6i(10), pods].concat());
    assert_eq!(ask(&nine_empty, pricing("")).removable_monthly, Some(9.0 * 730.0));
    let plan = pricing("savings-plan,,4.0,,,50,2027-06-30,");
    assert_eq!(ask(&nine_empty, plan).removable_monthly, Some(2.0 * 730.0));

    let reserved = include_str!("cases/karpenter-reserved.json").parse().unwrap();
    let report = ask(&reserved, Pricing::default());
    assert_eq!((report.removable_monthly, report.replaceable_monthly), (Some(0.0), Some(0.0)));
}

#[test]
fn a_total_that_is_unknown_is_null() {
    let pods = running("web", 1, "a-0", &json!({}));
    let snapshot = snapshot([machines("a", "rack", "dc", 2), pods].concat());
    let report = report(&snapshot, Pricing::default()).unwrap();
    assert_eq!([report.total_hourly, report.total_monthly, report.idle_hourly], [None; 3]);
    assert_eq!(blockers(&snapshot, &Default::default()).unwrap().removable_monthly, None);
    let cost = plan_migration(&snapshot, &MigrationRequest::new(["a"], ["b"])).unwrap().cost;
    assert_eq!([cost.monthly_before, cost.monthly_after], [None; 2]);
}

#[test]
fn a_dump_of_two_namespaces_tells_the_total_but_not_what_is_idle_or_removable() {
    let snapshot = include_str!("cases/two-namespace-dump.json").parse().unwrap();
    let cost = report(&snapshot, Pricing::default()).unwrap();
    assert!(cost.total_hourly > Some(0.0) && cost.idle_share.is_none());
    let blockers = blockers(&snapshot, &Default::default()).unwrap();
    assert!(blockers.nodes.iter().all(|node| node.state.name() == "unknown"));
    assert_eq!(blockers.removable_monthly, None);
    for findings in [cost.findings, blockers.findings] {
        let mut helps = findings.iter().filter_map(|it| it.help.as_deref());
        assert!(helps.any(|help| help.contains("--all-namespaces")));
    }
}
