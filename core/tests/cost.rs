//! Today's cost, price files and the Billing Catalog.
#![allow(clippy::unwrap_used)]

mod objects;

use objects::*;
use poolwright_core::cost::{self, CostReport};

fn machine(name: &str, kind: &str, region: &str, labels: Value) -> Value {
    let own = json!({ "node.kubernetes.io/instance-type": kind, "topology.kubernetes.io/region": region });
    node(name, "p").with(json!({ "metadata": { "labels": own.with(labels) } }))
}

fn report(objects: Vec<Value>, question: Value) -> poolwright_core::Result<CostReport> {
    cost::cost(&snapshot(objects), &request(question))
}

fn hourly(node: Value, prices: &str) -> Option<f64> {
    let prices = Vec::from_iter((!prices.is_empty()).then_some(prices));
    let pricing = json!({ "prices": prices, "no_sustained_use": true });
    report(vec![node], json!({ "pricing": pricing })).unwrap().nodes[0].hourly
}

#[test]
fn machines_cost_their_published_list_price() {
    let t4 = json!({ "cloud.google.com/gke-accelerator": "nvidia-tesla-t4", "cloud.google.com/gke-accelerator-count": "2" });
    for (kind, region, labels, listed) in [
        ("e2-standard-4", "us-central1", json!({}), 0.134023),
        ("e2-medium", "us-central1", json!({}), 0.033506),
        ("n2-custom-4-8192", "us-central1", json!({}), 4.0 * 0.033174 + 8.0 * 0.004446),
        ("n1-standard-4", "us-central1", t4, 0.189999 + 2.0 * 0.35),
        (
            "a2-highgpu-1g",
            "us-central1",
            json!({ "cloud.google.com/gke-accelerator": "nvidia-tesla-a100" }),
            3.673385,
        ),
        ("m7i.xlarge", "eu-west-1", json!({}), 0.2247),
        ("Standard_D2s_v5", "eastus", json!({}), 0.096),
    ] {
        let ours = hourly(machine("a", kind, region, labels), "").unwrap();
        assert!((ours / listed - 1.0).abs() < 0.01, "{kind}: {ours}");
    }
}

#[test]
fn what_is_unknown_is_unpriced_and_the_total_partial() {
    let spot = json!({ "kubernetes.azure.com/scalesetpriority": "spot" });
    let nodes = vec![
        machine("known", "m7i.xlarge", "us-east-1", json!({})),
        machine("region", "m7i.xlarge", "mars-1", json!({})),
        machine("spot", "Standard_D2s_v5", "brazilsouth", spot),
        machine("type", "m99.xlarge", "us-east-1", json!({})),
    ];
    let report = report(nodes, json!({})).unwrap();
    assert_eq!((report.total_hourly, report.partial), (Some(0.2016), true));
    assert_eq!(report.unpriced, ["region", "spot", "type"]);
}

#[test]
fn rows_and_idle_add_up_to_the_total_even_on_an_overcommitted_node() {
    let nodes = ["a", "b"].map(|name| machine(name, "e2-standard-4", "us-central1", json!({})));
    let pods =
        [running("x", 3, "a", &asking(json!({ "cpu": "2" }))), running("y", 1, "b", &json!({}))];
    for by in ["pool", "node", "namespace", "workload"] {
        let report = report([&nodes[..], &pods.concat()].concat(), json!({ "by": by })).unwrap();
        let sum = report.rows.iter().map(|row| row.hourly.unwrap()).sum::<f64>()
            + report.idle_hourly.unwrap();
        assert!(
            (sum - report.total_hourly.unwrap()).abs() < 1e-8 && report.idle_share > Some(0.5),
            "{report:?}"
        );
    }
}

#[test]
fn a_price_file_reads_however_it_was_saved_and_a_bad_one_names_its_place() {
    let node = machine("a", "rack", "dc1", json!({}));
    for text in [
        "item,hourly\nrack,1234.5",
        "item,monthly,memory\nrack,901185,128",
        "\u{feff}Prices\r\n\r\nMachine type;Region;Price ($/hour)\r\nrack;dc1;1.234,50\r\n;;\r\n",
        "# version: 1\nitem\tmonthly\npool/p\t\"$901,185.00\"\n",
        "version: 1\nprices:\n- {item: vcpu, hourly: 300}\n- {item: memory_gib, hourly: 2.15625}",
    ] {
        assert_eq!(hourly(node.clone(), text), Some(1234.5), "{text}");
    }
    for (text, place) in [
        ("item,region,hourly\na,,1\nb,,-2", (3, 3)),
        ("item,hourly\na,0,5", (2, 3)),
        ("item,hourly,spot_hourly,monthly\na,,0,089,", (2, 3)),
        ("item,hourly,note\na,0,31", (2, 2)),
        ("item,hourly,note\na,2,31,", (2, 2)),
        ("item,monthly,note\na,1,200", (2, 2)),
        ("item;monthly\na;1.200", (2, 2)),
        ("# version: 2\nitem,hourly\na,1", (1, 1)),
    ] {
        let error =
            report(vec![node.clone()], json!({ "pricing": { "prices": [text] } })).unwrap_err();
        assert_eq!((error.code(), error.position()), ("invalid-prices", Some(place)), "{text}");
    }
}

#[test]
fn a_pools_price_that_just_misses_is_pointed_out() {
    let spot = json!({ "cloud.google.com/gke-spot": "true", POOL_LABEL: "batch" });
    let node = machine("a", "e2-standard-4", "us-central1", spot);
    for (row, count) in [
        ("pool/batch,,,1", 0),
        ("pool/elsewhere,,1,", 0),
        ("pool/batch,,1,", 1),
        ("pool/btach,,,1", 1),
        ("pool/batch,us-central1-a,,1", 1),
    ] {
        let prices = [format!("item,region,hourly,spot_hourly\n{row}")];
        let report =
            report(vec![node.clone()], json!({ "pricing": { "prices": prices } })).unwrap();
        assert_eq!(
            report.findings.iter().filter(|it| it.code == "price-unused").count(),
            count,
            "{row}"
        );
    }
}

fn sku(description: &str, unit: &str, display: u32, tiers: &[(&str, u64)]) -> Value {
    let tiers = tiers.iter().map(|(units, nanos)| json!({ "unitPrice": { "currencyCode": "USD", "units": units, "nanos": nanos } }));
    let expression = json!({ "usageUnit": unit, "displayQuantity": display, "tieredRates": Value::from_iter(tiers) });
    json!({ "description": description, "serviceRegions": ["r1"], "pricingInfo": [{ "effectiveTime": "2026-03-04T07:00:00Z", "pricingExpression": expression }] })
}

#[test]
fn the_catalog_is_read_past_its_traps() {
    let cents = |n: u64| [("0", n * 10_000_000)];
    let skus = [
        sku("Autopilot Pod mCPU Requests (r1)", "h", 1000, &[("0", 44_000)]),
        sku("Autopilot Arm Spot Pod Memory", "GiBy.h", 1, &cents(1)),
        sku("Autopilot Local SSD Premium (r1)", "GiBy.mo", 1, &cents(73)),
        sku("Autopilot Nvidia L4 DWS Flex-Start Premium (r1)", "h", 1, &cents(9)),
        sku(
            "Nvidia H100 80GB Plus GPU attached to Spot Preemptible VMs running in X",
            "h",
            1,
            &[("0", 0), ("2", 500_000_000)],
        ),
        sku("Nvidia L4 GPU running in X", "h", 1, &[]),
        sku("C4D Instance Core running in X", "h", 1, &cents(3)),
        sku("C4D Instance Ram running in X", "GBy.h", 1, &cents(1)),
        sku("Spot Preemptible Custom Extended Instance Ram running in X", "GiBy.h", 1, &cents(2)),
        sku("C4D Sole Tenancy Instance Core running in X", "h", 1, &cents(9)),
        sku("DWS Defined Duration G2 Core running in X", "h", 1, &cents(9)),
        sku("Memory-optimized Instance Core running in X", "h", 1, &cents(4)),
        sku("Memory-optimized Instance Core running in Y", "h", 1, &cents(5)),
        sku("Memory-optimized Instance Ram running in X", "GiBy.h", 1, &cents(1)),
    ];
    let read = |yaml| {
        cost::parse_catalog(&request(
            json!({ "pages": [json!({ "skus": skus }).to_string(), "{}"], "yaml": yaml }),
        ))
        .unwrap()
    };
    let list = read(false);
    assert_eq!(
        Vec::from_iter(list.text.lines().skip(2)),
        [
            "# date: 2026-03-04",
            "item,region,hourly,spot_hourly",
            "autopilot/general-purpose-arm/memory_gib,r1,,0.01",
            "autopilot/general-purpose/vcpu,r1,0.044,",
            "autopilot/node-premium/local_ssd_gib,r1,0.001,",
            "family/c4d/memory_gib,r1,0.01073741824,",
            "family/c4d/vcpu,r1,0.03,",
            "family/n1-custom-extended/memory_gib,r1,,0.02",
            "gpu/nvidia-h100-mega-80gb,r1,,2.5",
        ]
    );
    assert_eq!(codes(&list.findings), ["warning rate-left-out"]);
    for text in [list.text, read(true).text] {
        assert_eq!(
            hourly(machine("a", "c4d-highcpu-2", "r1", json!({})), &text),
            Some(0.092212255)
        );
    }
}

#[test]
fn sliced_and_shared_gpus_are_charged_to_their_pods_as_whole_ones_are() {
    let sliced = include_str!("cases/gpu-mig.json");
    let idle = |resource| {
        let dump = sliced.replace(r#""nvidia.com/gpu":"0","#, "");
        let snapshot = dump.replace("nvidia.com/mig-3g.20gb", resource).parse().unwrap();
        cost::cost(&snapshot, &Default::default()).unwrap().idle_share.unwrap()
    };
    let whole = idle("nvidia.com/gpu");
    assert!(whole < 0.5, "{whole}");
    for resource in ["nvidia.com/mig-3g.20gb", "nvidia.com/gpu.shared", "amd.com/gpu"] {
        assert!((idle(resource) - whole).abs() < 1e-6, "{resource}");
    }
}
