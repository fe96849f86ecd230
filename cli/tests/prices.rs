//! `prices update`, against a stand-in for the Billing Catalog on loopback.
#![allow(clippy::unwrap_used)]

use std::{fs, thread::JoinHandle, time::Instant};

use poolwright_client::{
    Control,
    cost::{FetchPricesRequest, fetch_prices},
};
use poolwright_harness::{
    Program,
    catalog::{Reply, page, serve},
    poolwright,
};
use serde_json::json;

fn catalog(replies: Vec<Reply>) -> (Program, JoinHandle<Vec<String>>) {
    let (endpoint, server) = serve(replies);
    (poolwright!("prices update --endpoint").arg(endpoint), server)
}

#[test]
fn it_follows_pages_and_tries_again() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let (update, server) = catalog(vec![
        page("Autopilot Arm Pod CPU (r1)", ""),
        page("Nvidia L4 GPU running in X", "a+b/="),
        (503, json!({})),
        page("Nvidia Tesla T4 GPU running in X", ""),
    ]);
    update
        .arg(file.path())
        .env("GOOGLE_OAUTH_ACCESS_TOKEN", "s3cret\n")
        .exits(0)
        .stdout_has("Wrote 3 rates");
    assert!(fs::read_to_string(file).unwrap().ends_with("gpu/nvidia-tesla-t4,r1,1.25,\n"));
    let last = server.join().unwrap().pop().unwrap();
    assert!(
        last.contains("6F81-5844-456A/skus?") && last.contains("pageToken=a%2Bb%2F%3D"),
        "{last}"
    );
    assert!(last.contains("authorization: Bearer s3cret"));
}

#[test]
fn a_failure_leaves_the_old_file_and_never_shows_the_key() {
    let refusal = (403, json!({ "error": { "message": "the key s3cret is not valid" } }));
    let first = || page("Autopilot Arm Pod CPU (r1)", "again");
    for (replies, cause) in [
        (vec![first(), refusal], "is not valid"),
        (vec![first(), (200, json!({ "skus": "s3cret" }))], "invalid-catalog"),
        (vec![first(), first()], "never end"),
        (vec![(200, json!({})); 2], "no rate"),
    ] {
        let (file, (update, server)) = (tempfile::NamedTempFile::new().unwrap(), catalog(replies));
        fs::write(&file, "old").unwrap();
        let failed =
            update.arg(file.path()).line("-vv --api-key s3cret").exits(1).stderr_has(cause);
        assert!(
            !failed.stderr.contains("s3cret") && server.join().unwrap()[0].contains("&key=s3cret")
        );
        assert_eq!(fs::read(file).unwrap(), b"old");
    }
    catalog(Vec::new()).0.exits(2).stderr_has("no-credentials");
}

#[tokio::test]
async fn the_key_stays_out_of_a_program_that_logs_everything() {
    let log = tempfile::NamedTempFile::new().unwrap();
    let everything = tracing_subscriber::fmt().with_max_level(tracing::Level::TRACE);
    everything.with_writer(log.reopen().unwrap()).init();
    let (endpoint, _server) = serve(vec![page("Autopilot Arm Pod CPU (r1)", ""); 2]);
    let mut request = FetchPricesRequest::default();
    (request.api_key, request.endpoint) = (Some("s3cret".into()), Some(endpoint));
    fetch_prices(&request, &Control::default()).await.unwrap();
    let log = fs::read_to_string(log).unwrap();
    assert!(log.contains("DEBUG") && !log.contains("s3cret"), "{log}");
}

fn meter(sku: &str, product: &str, price: f64) -> serde_json::Value {
    json!({
        "armSkuName": "Standard_D4s_v5", "armRegionName": "uksouth", "skuName": sku,
        "productName": product, "retailPrice": price, "effectiveStartDate": "2026-03-01T00:00:00Z",
    })
}

#[test]
fn azures_pages_give_linux_rates_and_never_get_googles_credentials() {
    let linux = "Virtual Machines Dsv5 Series";
    let first = [meter("D4s v5", linux, 0.25), meter("D4s v5", &format!("{linux} Windows"), 0.5)];
    let second = [meter("D4s v5 Low Priority", linux, 0.01), meter("D4s v5 Spot", linux, 0.05)];
    let (update, server) = catalog(vec![
        (200, json!({ "Items": first, "NextPageLink": "https://other.test/prices?$skip=2" })),
        (429, json!({})),
        (200, json!({ "Items": second, "NextPageLink": null })),
    ]);
    let update = update.line("- --provider azure --region uksouth").env("GOOGLE_API_KEY", "s3cret");
    let began = Instant::now();
    let written = update.exits(0).stdout.to_lowercase();
    assert!(began.elapsed().as_secs() >= 2, "it did not pause for as long as it was asked to");
    assert!(written.ends_with("/standard_d4s_v5,uksouth,0.25,0.05\n"), "{written}");
    let requests = server.join().unwrap();
    assert!(requests[0].contains("uksouth") && !requests.concat().contains("s3cret"));
    assert!(requests[2].starts_with("GET /api/retail/prices?$skip=2 "), "{}", requests[2]);
}

#[test]
fn a_region_that_azure_does_not_know_is_named_and_the_old_file_stays() {
    let known = [meter("D4s v5", "Virtual Machines Dsv5 Series", 0.25)];
    let (update, _) =
        catalog(vec![(200, json!({ "Items": known })), (200, json!({ "Items": [] }))]);
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, "old").unwrap();
    let update =
        update.arg(file.path()).line("--provider azure --region UKSouth --region westeuorpe");
    update.exits(2).stderr_has("\"westeuorpe\"").stderr_has("did you mean westeurope?");
    assert_eq!(fs::read(file).unwrap(), b"old");
}

#[test]
fn saved_output_of_the_aws_command_gives_rates_that_machines_then_uses() {
    let product = |system: &str, price: &str| {
        let attributes = json!({ "instanceType": "m5.large", "regionCode": "eu-west-2", "operatingSystem": system });
        let term = json!({ "priceDimensions": { "a": { "pricePerUnit": { "USD": price } } } });
        json!({ "product": { "attributes": attributes }, "terms": { "OnDemand": { "a": term } } })
            .to_string()
    };
    let change = |zone: &str, day: u8, price: &str| {
        json!({
            "AvailabilityZone": format!("eu-west-2{zone}"), "InstanceType": "m5.large", "SpotPrice": price,
            "ProductDescription": "Linux/UNIX", "Timestamp": format!("2026-03-0{day}T10:00:00+00:00"),
        })
    };
    let history = [change("a", 2, "0.25"), change("a", 1, "9"), change("b", 1, "0.75")];
    let folder = tempfile::tempdir().unwrap();
    let [products, spot, prices] =
        ["a.json", "b.json", "prices.csv"].map(|name| folder.path().join(name));
    let list = json!({ "PriceList": [product("Windows", "7"), product("Linux", "2.0000")] });
    fs::write(&products, list.to_string()).unwrap();
    fs::write(&spot, json!({ "SpotPriceHistory": history }).to_string()).unwrap();

    poolwright!("prices update -f").arg(products).arg("-f").arg(spot).arg(&prices).exits(0);
    let list =
        poolwright!("machines --region eu-west-2 -o json --prices").arg(prices).exits(0).json();
    let machine = list["machines"]
        .as_array()
        .unwrap()
        .iter()
        .find(|it| it["machine_type"] == "m5.large")
        .unwrap();
    assert_eq!((&machine["hourly"], &machine["spot_hourly"]), (&json!(2.0), &json!(0.5)));
}
